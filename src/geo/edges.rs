//! Cuts an edge into pieces so short that straight in degrees and shortest over the ground are the same.

use anyhow::Result;
use glam::DVec2;

use super::direction_of;

/// How far the two may lie apart, in radians: 10 cm on Mars, and 19 cm on Earth.
const TOLERANCE: f64 = 3e-8;
/// Where a map tears, or a geodesic crosses a pole, no piece is ever short enough.
const MOST_HALVINGS: u32 = 17;
/// Halfway, an edge that bends both ways about the equator would seem straight.
const TESTED_SHARE: f64 = 1.0 / 3.0;

/// A line of longitudes and latitudes, or of metres, whose points are joined by the shortest ways.
#[derive(Clone, Default)]
pub struct Route {
    pub points: Vec<DVec2>,
    /// The places among them of the corners that the user gave. The others only bend its edges.
    pub corners: Vec<usize>,
}

impl Route {
    pub fn of_corners(corners: &[DVec2]) -> Self {
        Self { points: corners.to_vec(), corners: (0..corners.len()).collect() }
    }

    pub fn push_corner(&mut self, point: DVec2) {
        self.corners.push(self.points.len());
        self.points.push(point);
    }

    /// Goes on to the end of a curve that starts at the last point, and has `point_at` each share of its way.
    pub fn follow(&mut self, point_at: &dyn Fn(f64) -> Result<DVec2>) -> Result<()> {
        self.extend(point_at, &|[from, to], _| point_at(from + (to - from) * TESTED_SHARE))
    }

    /// The same for a geodesic, with pieces that may then be drawn straight in degrees. Longitudes never jump.
    pub fn follow_geodesic(&mut self, point_at: &dyn Fn(f64) -> DVec2) -> Result<()> {
        let first = self.points.len();
        self.extend(&|share| Ok(point_at(share)), &|_, [from, to]| Ok(from.lerp(beside(to, from), TESTED_SHARE)))?;
        self.unwrap_longitudes(first);
        Ok(())
    }

    /// Moves each point from the `first` on by whole turns, to lie beside the one before it.
    pub fn unwrap_longitudes(&mut self, first: usize) {
        for index in first.max(1)..self.points.len() {
            self.points[index] = beside(self.points[index], self.points[index - 1]);
        }
    }

    /// `tested` gives the point that must lie on the shortest way, from the shares and the points at a piece's ends.
    fn extend(
        &mut self,
        point_at: &dyn Fn(f64) -> Result<DVec2>,
        tested: &dyn Fn([f64; 2], [DVec2; 2]) -> Result<DVec2>,
    ) -> Result<()> {
        let mut share = 0.0;
        // The ends that are yet to be reached, the nearest last.
        let mut ahead = vec![(1.0, point_at(1.0)?)];
        while let Some(&(end_share, end)) = ahead.last() {
            let start = *self.points.last().expect("a curve starts at a point");
            let is_at_limit = end_share - share <= 0.5f64.powi(MOST_HALVINGS as i32);
            if is_at_limit || !strays(start, tested([share, end_share], [start, end])?, end) {
                self.points.push(end);
                share = end_share;
                ahead.pop();
            } else {
                let middle = share.midpoint(end_share);
                ahead.push((middle, point_at(middle)?));
            }
        }
        self.corners.push(self.points.len() - 1);
        Ok(())
    }
}

fn beside(point: DVec2, other: DVec2) -> DVec2 {
    point.with_x(point.x - ((point.x - other.x) / 360.0).round() * 360.0)
}

/// Whether a point lies off the shortest way between two others. False where any is NaN.
fn strays(from: DVec2, point: DVec2, to: DVec2) -> bool {
    let [from, point, to] = [from, point, to].map(direction_of);
    let aside = from.cross(to - from).normalize_or_zero().dot(point - from).abs();
    // An edge may also go the long way round its own great circle.
    let detour = from.distance(point) + point.distance(to) - 1.01 * from.distance(to);
    aside > TOLERANCE || detour > TOLERANCE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parallel_keeps_its_length_however_far_round_it_goes() {
        crate::terrain::tests::for_seeded(20, (-85.0..85.0, 1.0..360.0), |(lat, width): (f64, f64)| {
            let mut route = Route::of_corners(&[DVec2::new(-170.0, lat)]);
            route.follow(&|share| Ok(DVec2::new(-170.0 + share * width, lat))).unwrap();
            let arc = |ends: &[DVec2]| 2.0 * (direction_of(ends[0]).distance(direction_of(ends[1])) / 2.0).asin();
            let length: f64 = route.points.windows(2).map(arc).sum();
            assert!((length / (width.to_radians() * lat.to_radians().cos()) - 1.0).abs() < 1e-6);
            assert_eq!(route.corners, [0, route.points.len() - 1]);
        });
    }
}
