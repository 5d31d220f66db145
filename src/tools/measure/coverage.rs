//! Cuts a polygon into the parts of a grid's squares that it covers, with the exact area of each.

use glam::DVec2;

use crate::geo::SampleBox;

/// A square counts as covered, or as empty, within this share of its area.
const ROUNDING: f64 = 1e-10;

/// A polygon, or its part in some box. Outlines run anticlockwise and holes clockwise, and neither repeats its start.
#[derive(Default)]
pub struct Rings(pub Vec<Vec<DVec2>>);

/// The part of a small square that a polygon covers. With no area, it is a point at which the ground may peak.
#[derive(Clone, Copy)]
pub struct Piece {
    pub centroid: DVec2,
    pub area: f64,
}

impl Rings {
    pub fn push(&mut self, ring: Vec<DVec2>, is_hole: bool) {
        let mut own = Self(vec![ring]);
        if (own.area() < 0.0) != is_hole {
            own.0[0].reverse();
        }
        self.0.extend(own.0);
    }

    pub fn bounds(&self) -> Option<SampleBox> {
        self.0.iter().filter_map(|ring| SampleBox::around(ring)).reduce(SampleBox::union)
    }

    pub fn area(&self) -> f64 {
        self.as_piece().area
    }

    fn edges(&self) -> impl Iterator<Item = (DVec2, DVec2)> {
        self.0.iter().flat_map(|ring| ring.iter().copied().zip(ring.iter().copied().cycle().skip(1)))
    }

    fn as_piece(&self) -> Piece {
        let origin = self.edges().next().map_or(DVec2::ZERO, |(from, _)| from);
        let mut area = 0.0;
        let mut moment = DVec2::ZERO;
        for (from, to) in self.edges().map(|(from, to)| (from - origin, to - origin)) {
            area += from.perp_dot(to) / 2.0;
            moment += (from + to) * from.perp_dot(to) / 6.0;
        }
        Piece { centroid: origin + moment / area, area }
    }

    fn holds(&self, point: DVec2) -> bool {
        let passes_right = |&(from, to): &(DVec2, DVec2)| {
            (from.y < point.y) != (to.y < point.y) && from.lerp(to, (point.y - from.y) / (to.y - from.y)).x > point.x
        };
        self.edges().filter(passes_right).count() % 2 == 1
    }

    /// By the method of Sutherland and Hodgman (1974).
    pub fn clipped_to(&self, within: SampleBox) -> Self {
        let sides =
            [(0, within.low.x, 1.0), (0, within.high.x, -1.0), (1, within.low.y, 1.0), (1, within.high.y, -1.0)];
        let clipped = |ring: &Vec<DVec2>| {
            sides.iter().fold(ring.clone(), |ring, &(axis, at, inward)| inside_of(&ring, axis, at, inward))
        };
        Self(self.0.iter().map(clipped).filter(|ring| ring.len() >= 3).collect())
    }

    /// Adds the pieces of rings that have been clipped to `square`. Both sides are powers of two. Every sample inside the
    /// polygon is among them, and every place where its outline crosses from one piece to the next.
    pub fn cut(&self, square: SampleBox, piece_side: f64, pieces: &mut Vec<Piece>) {
        let own = self.as_piece();
        let point = |centroid| Piece { centroid, area: 0.0 };
        if own.area <= ROUNDING * square.area() {
            return;
        }
        let across = (square.extent().x / piece_side) as u32;
        if own.area >= (1.0 - ROUNDING) * square.area() {
            for index in 0..across * across {
                let corner = square.low + DVec2::new((index % across).into(), (index / across).into()) * piece_side;
                pieces.push(Piece { centroid: corner + piece_side / 2.0, area: piece_side * piece_side });
                pieces.extend((corner == corner.round()).then(|| point(corner)));
            }
            // The outline may run along the square's sides.
            for along in (0..=across).map(|step| f64::from(step) * piece_side) {
                let near = [DVec2::X, DVec2::Y].map(|way| square.low + way * along);
                let far = [DVec2::X, DVec2::Y].map(|way| square.high - way * along);
                pieces.extend(near.into_iter().chain(far).map(point));
            }
        } else if across > 1 {
            for quarter in square.quarters_at(square.middle()) {
                self.clipped_to(quarter).cut(quarter, piece_side, pieces);
            }
        } else {
            pieces.push(own);
            // Clipping also leaves vertices at the square's corners, which may lie outside the polygon.
            let is_on_outline = |vertex: &DVec2| !(vertex.cmpeq(square.low) | vertex.cmpeq(square.high)).all();
            pieces.extend(self.0.iter().flatten().copied().filter(is_on_outline).map(point));
            pieces.extend(square.points(2).filter(|corner| self.holds(corner.lerp(square.middle(), 1e-6))).map(point));
        }
    }
}

/// What lies on one side of the line where an axis has a value.
fn inside_of(ring: &[DVec2], axis: usize, at: f64, inward: f64) -> Vec<DVec2> {
    let mut kept = Vec::with_capacity(ring.len() + 2);
    for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        let [from_inside, to_inside] = [from, to].map(|end| (end[axis] - at) * inward);
        if from_inside >= 0.0 {
            kept.push(from);
        }
        if from_inside * to_inside < 0.0 {
            let mut crossing = from + (to - from) * (from_inside / (from_inside - to_inside));
            crossing[axis] = at;
            kept.push(crossing);
        }
    }
    kept
}
