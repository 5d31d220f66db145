//! Quadtrees that tell any point of the ground whether it lies in a polygon.
//!
//! Each leaf knows how many polygons hold one point inside it, its *reference*, and which edges touch it. A shader
//! counts the edges between the reference and its own point, so a fill is exact at any distance.
//!
//! A plane has one root. A globe has six, on the faces of a cube, where great circles are straight.

use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::ops::Range;

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::constants::VERTEX_JOINS_NEXT;
use crate::geo::{Locator, SampleBox, Shape, direction_of};
use crate::plan::{FillNode, VectorGeometry, VectorVertex, split_metres};

/// Where a reference lies in its node. It is no round share, so that no edge that a user draws passes through it.
const REFERENCE: DVec2 = DVec2::new(0.493_718_6, 0.508_413_1);
/// A shader finds its leaf in f32, so edges count from this share of a root outside it.
const MARGIN: f64 = 2e-6;
const SMALLEST_NODE: f64 = 1.0 / 65536.0;
const MOST_EDGES_A_LEAF: usize = 6;
/// Edges that lie on each other never part, so the trees also stop at a size: so many nodes for each edge, and in all.
const NODES_AN_EDGE: usize = 4;
const MAX_NODES: usize = 2_500_000;
const MAX_LISTED_EDGES: usize = 24_000_000;

pub struct Ring {
    pub inside: Inside,
    pub is_hole: bool,
    /// Those that lie on the terrain.
    pub vertices: Range<usize>,
}

/// A node that has yet to become a leaf or a parent.
struct Open {
    index: usize,
    root: usize,
    /// In shares of the root.
    area: SampleBox,
    edges: Vec<u32>,
}

/// Returns the index of the first root.
pub fn add_trees(locator: Locator, rings: &[Ring], geometry: &mut VectorGeometry) -> Result<u32> {
    let VectorGeometry { vertices, fill_nodes: nodes, fill_edges, .. } = geometry;
    let ground = Ground { shape: locator.shape, vertices };
    let starts = rings.iter().flat_map(|ring| ring.vertices.clone());
    let edges: Vec<u32> =
        starts.filter(|&start| vertices[start].role == VERTEX_JOINS_NEXT).map(|start| start as u32).collect();
    let first_root = nodes.len();
    let most_nodes = (first_root + NODES_AN_EDGE * edges.len()).min(MAX_NODES);

    let mut open = VecDeque::new();
    for root in 0..if ground.shape.is_globe() { 6 } else { 1 } {
        let area = SampleBox { low: DVec2::ZERO, high: DVec2::ONE };
        let reference = ground.reference(root, area);
        let given = locator.point_to_given(ground.shape.coordinates_under(reference))?;
        let holding = rings.iter().filter(|ring| ring.inside.holds(given));
        open.push_back(Open { index: nodes.len(), root, area, edges: ground.touching(root, area, &edges) });
        nodes.push(node_at(reference, holding.map(|ring| if ring.is_hole { -1 } else { 1 }).sum()));
    }
    let mut listed_count = fill_edges.len() + open.iter().map(|node| node.edges.len()).sum::<usize>();
    while let Some(Open { index, root, area, edges }) = open.pop_front() {
        let has_room = nodes.len() < most_nodes && listed_count < MAX_LISTED_EDGES;
        if edges.len() <= MOST_EDGES_A_LEAF || area.extent().x <= SMALLEST_NODE || !has_room {
            nodes[index].first_edge = fill_edges.len() as u32;
            nodes[index].edge_count = edges.len() as u32;
            fill_edges.extend(edges);
            continue;
        }
        nodes[index].first_child = nodes.len() as u32;
        listed_count -= edges.len();
        let half = area.extent() / 2.0;
        for corner in [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE] {
            let quarter = SampleBox { low: area.low, high: area.low + half }.moved(corner * half);
            let reference = ground.reference(root, quarter);
            let winding = nodes[index].winding + ground.entered(ground.reference(root, area), reference, &edges);
            let touching = ground.touching(root, quarter, &edges);
            listed_count += touching.len();
            open.push_back(Open { index: nodes.len(), root, area: quarter, edges: touching });
            nodes.push(node_at(reference, winding));
        }
    }
    Ok(first_root as u32)
}

fn node_at(reference: DVec3, winding: i32) -> FillNode {
    let (whole_m, fraction_m) = split_metres(reference);
    FillNode { whole_m, fraction_m, winding, ..FillNode::default() }
}

/// World space at height 0.
struct Ground<'a> {
    shape: Shape,
    vertices: &'a [VectorVertex],
}

impl Ground<'_> {
    /// Root `2 * axis` lies on the negative side of that axis and the next on the positive. Their u and v are the axes after it.
    fn reference(&self, root: usize, area: SampleBox) -> DVec3 {
        let uv = area.low + area.extent() * REFERENCE;
        let Some(radius_m) = self.shape.radius_m() else { return (uv * self.shape.extent_m()).extend(0.0) };
        let axis = root / 2;
        let mut on_cube = DVec3::ZERO;
        on_cube[axis] = if root % 2 == 1 { 1.0 } else { -1.0 };
        on_cube[(axis + 1) % 3] = 2.0 * uv.x - 1.0;
        on_cube[(axis + 2) % 3] = 2.0 * uv.y - 1.0;
        on_cube.normalize() * radius_m
    }

    /// NaN on the far side of a globe.
    fn uv(&self, root: usize, point: DVec3) -> DVec2 {
        if !self.shape.is_globe() {
            return point.xy() / self.shape.extent_m();
        }
        let axis = root / 2;
        let outward_m = if root % 2 == 1 { point[axis] } else { -point[axis] };
        let across = DVec2::new(point[(axis + 1) % 3], point[(axis + 2) % 3]) / outward_m;
        if outward_m > 0.0 { across * 0.5 + 0.5 } else { DVec2::NAN }
    }

    fn ends(&self, edge: u32) -> [DVec3; 2] {
        [self.vertices[edge as usize].point(), self.vertices[edge as usize + 1].point()]
    }

    /// Edges are short, so their boxes will do.
    fn touching(&self, root: usize, area: SampleBox, edges: &[u32]) -> Vec<u32> {
        let touches = |&edge: &u32| {
            let own = SampleBox::around(&self.ends(edge).map(|end| self.uv(root, end)));
            own.and_then(|own| own.intersection(area.grown(MARGIN))).is_some()
        };
        edges.iter().copied().filter(touches).collect()
    }

    fn is_left_of(&self, from: DVec3, to: DVec3, point: DVec3) -> bool {
        let up = if self.shape.is_globe() { from } else { DVec3::Z };
        (to - from).cross(point - from).dot(up) > 0.0
    }

    /// How many more polygons hold `to` than `from`. A polygon lies to the left of its edges.
    fn entered(&self, from: DVec3, to: DVec3, edges: &[u32]) -> i32 {
        let entered_by = |&edge: &u32| {
            let [start, end] = self.ends(edge);
            let lies_across = self.is_left_of(from, to, start) != self.is_left_of(from, to, end);
            let change = i32::from(self.is_left_of(start, end, to)) - i32::from(self.is_left_of(start, end, from));
            if lies_across { change } else { 0 }
        };
        edges.iter().map(entered_by).sum()
    }
}

/// Which side of a ring is its inside.
pub enum Inside {
    /// As on a flat map of these metres or degrees. With degrees, the map repeats each turn.
    OnMap { corners: Vec<DVec2>, repeats: bool },
    /// The smaller side of the sphere, for a ring of geodesics or one round a pole. These are unit vectors.
    Smaller(Vec<DVec3>),
}

impl Inside {
    /// `ring` is in the coordinates that users give.
    pub fn of(locator: Locator, ring: &[DVec2], has_straight_edges: bool) -> Self {
        let repeats = locator.is_on_a_body();
        let goes_round = (ring[0].x - ring[ring.len() - 1].x).abs() > 180.0;
        if repeats && (goes_round || !has_straight_edges) {
            Self::Smaller(ring.iter().copied().map(direction_of).collect())
        } else {
            Self::OnMap { corners: ring.to_vec(), repeats }
        }
    }

    /// Whether the ring runs anticlockwise round it.
    pub fn lies_to_the_left(&self) -> bool {
        match self {
            Self::OnMap { corners, .. } => {
                corners.windows(2).map(|edge| (edge[0] - corners[0]).perp_dot(edge[1] - corners[0])).sum::<f64>() > 0.0
            }
            Self::Smaller(ring) => {
                let area = area_away_from(-ring[0], ring);
                (area > 0.0) == (area.abs() < TAU)
            }
        }
    }

    fn holds(&self, given: DVec2) -> bool {
        match self {
            Self::OnMap { corners, repeats } => {
                let turns: &[f64] = if *repeats { &[-720.0, -360.0, 0.0, 360.0, 720.0] } else { &[0.0] };
                turns.iter().any(|turn| is_inside_on_map(given + DVec2::X * turn, corners))
            }
            Self::Smaller(ring) => area_away_from(direction_of(given), ring).abs() > TAU,
        }
    }
}

/// By the count of edges that pass east of the point.
fn is_inside_on_map(point: DVec2, ring: &[DVec2]) -> bool {
    let passes_east = |edge: &&[DVec2]| {
        let lies_across = (edge[0].y < point.y) != (edge[1].y < point.y);
        lies_across && edge[0].lerp(edge[1], (point.y - edge[0].y) / (edge[1].y - edge[0].y)).x > point.x
    };
    ring.windows(2).filter(passes_east).count() % 2 == 1
}

/// Of the side of a ring on which a point does not lie; positive if the ring runs anticlockwise round that side.
fn area_away_from(point: DVec3, ring: &[DVec3]) -> f64 {
    // The triangle from the point's antipode to an edge, by the formula of Van Oosterom and Strackee (1983).
    let triangle = |edge: &[DVec3]| {
        let from = edge[0] - point;
        let to = edge[1] - point;
        2.0 * (-point).dot(from.cross(to - from)).atan2(from.dot(to))
    };
    ring.windows(2).map(triangle).sum()
}
