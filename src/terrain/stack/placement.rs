//! Finds where the points of a terrain lie in a raster.

use anyhow::Result;
use glam::{DAffine2, DVec2, IVec2};

use crate::geo::{FacePoint, Georef, Node, Shape};
use crate::terrain::tile::{APRON, CELLS, SAMPLES};

/// Positions in the raster are computed every so many cells, at the knots of a mesh, and interpolated between...
const MESH_CELLS: i32 = 8;
/// ...unless that would be off by more than this many of its samples.
const MESH_TOLERANCE: f64 = 0.02;
/// Knots beyond each edge of a tile: one to cover the apron, and one to tell how much that one bends.
const KNOT_MARGIN: usize = 2;
const KNOTS: usize = CELLS / MESH_CELLS as usize + 1 + 2 * KNOT_MARGIN;

/// How a point of the terrain finds its column and row in a raster.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "there is one for each raster")]
pub enum Placement {
    /// Straight from face coordinates.
    Affine(DAffine2),
    /// By longitude and latitude, on a globe.
    OnGlobe { raster: Georef },
    /// From face coordinates to a plane's samples, and from those by longitude and latitude.
    OnPlane { uv_to_plane: DAffine2, plane: Georef, raster: Georef },
}

impl Placement {
    /// Columns and rows of the raster, or NaN.
    pub fn locate(&self, shape: &Shape, points: impl Iterator<Item = FacePoint>) -> Result<Vec<DVec2>> {
        let points = points.map(|point| shape.wrap(point));
        match self {
            Self::Affine(uv_to_raster) => Ok(points.map(|point| uv_to_raster.transform_point2(point.uv)).collect()),
            Self::OnGlobe { raster } => {
                let mut found: Vec<DVec2> = points.map(|point| shape.coordinates(point)).collect();
                raster.to_samples(&mut found)?;
                Ok(found)
            }
            Self::OnPlane { uv_to_plane, plane, raster } => {
                let mut found: Vec<DVec2> = points.map(|point| uv_to_plane.transform_point2(point.uv)).collect();
                plane.to_lon_lat(&mut found)?;
                raster.to_samples(&mut found)?;
                Ok(found)
            }
        }
    }

    /// The reverse of [`Placement::locate`], as the terrain's coordinates. They may lie off a plane.
    pub fn coordinates_of(&self, shape: &Shape, mut samples: Vec<DVec2>) -> Result<Vec<DVec2>> {
        let samples_to_uv = match self {
            Self::Affine(uv_to_raster) => uv_to_raster.inverse(),
            Self::OnGlobe { raster } => {
                raster.to_lon_lat(&mut samples)?;
                return Ok(samples);
            }
            Self::OnPlane { uv_to_plane, plane, raster } => {
                raster.to_lon_lat(&mut samples)?;
                plane.to_samples(&mut samples)?;
                uv_to_plane.inverse()
            }
        };
        Ok(samples.into_iter().map(|sample| samples_to_uv.transform_point2(sample) * shape.root_size_m()).collect())
    }

    /// Where each sample of a tile lies in the raster, apron included.
    pub fn locate_tile(&self, shape: &Shape, node: Node) -> Result<Vec<DVec2>> {
        let corner = node.xy().as_ivec2() * CELLS as i32;
        let face_cells = (CELLS as i32) << node.level;
        let point_at =
            |cell: IVec2| FacePoint { face: node.face, uv: (corner + cell).as_dvec2() / f64::from(face_cells) };
        let knots = self.locate(shape, (0..KNOTS * KNOTS).map(|knot| point_at(cell_of_knot(knot))))?;
        // The next face has another mesh, so the edge between them takes neither.
        let on_face_edge = |cell: i32| cell & (face_cells - 1) == 0;

        let cells = -(APRON as i32)..(CELLS + APRON + 1) as i32;
        let index_of = |cell: IVec2| (cell.y - cells.start) as usize * SAMPLES + (cell.x - cells.start) as usize;
        let mut positions = vec![DVec2::NAN; SAMPLES * SAMPLES];
        let mut exact_cells = Vec::new();
        for knot_row in 1..KNOTS - 2 {
            for knot in knot_row * KNOTS + 1..(knot_row + 1) * KNOTS - 2 {
                let straight = is_straight(&knots, knot);
                let first = cell_of_knot(knot);
                for y in first.y.max(cells.start)..(first.y + MESH_CELLS).min(cells.end) {
                    let share = f64::from(y - first.y) / f64::from(MESH_CELLS);
                    let on_column = |knot: usize| knots[knot] + (knots[knot + KNOTS] - knots[knot]) * share;
                    let left = on_column(knot);
                    let step = (on_column(knot + 1) - left) / f64::from(MESH_CELLS);
                    for x in first.x.max(cells.start)..(first.x + MESH_CELLS).min(cells.end) {
                        let cell = IVec2::new(x, y);
                        if straight && !on_face_edge(corner.x + x) && !on_face_edge(corner.y + y) {
                            positions[index_of(cell)] = left + step * f64::from(x - first.x);
                        } else {
                            exact_cells.push(cell);
                        }
                    }
                }
            }
        }
        let exact = self.locate(shape, exact_cells.iter().map(|&cell| point_at(cell)))?;
        for (cell, position) in exact_cells.into_iter().zip(exact) {
            positions[index_of(cell)] = position;
        }
        Ok(positions)
    }
}

/// Counted from the tile's corner.
fn cell_of_knot(knot: usize) -> IVec2 {
    let in_mesh = IVec2::new((knot % KNOTS) as i32, (knot / KNOTS) as i32);
    (in_mesh - KNOT_MARGIN as i32) * MESH_CELLS
}

/// Whether the square of the mesh that starts at knot `first` may be interpolated.
fn is_straight(knots: &[DVec2], first: usize) -> bool {
    // A chord misses its curve by an eighth of the second difference.
    let bends_little = |knot: usize, step: usize| {
        (knots[knot - step] + knots[knot + step] - 2.0 * knots[knot]).length() < 8.0 * MESH_TOLERANCE
    };
    let corners = [first, first + 1, first + KNOTS, first + KNOTS + 1];
    corners.into_iter().all(|knot| bends_little(knot, 1) && bends_little(knot, KNOTS))
}
