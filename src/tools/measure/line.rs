//! Heights along a line.

use anyhow::Result;
use glam::DVec2;

use super::heights_at;
use crate::geo::{Course, Geodesy, Route};
use crate::support::refuse;
use crate::world::World;

pub const MAX_STATIONS: f64 = 1e6;
/// Unless a step is given, a long line has no more.
const USUAL_MOST_STATIONS: f64 = 20_000.0;

pub struct Profile {
    /// They are joined by the shortest ways.
    pub points: Vec<DVec2>,
    /// From each corner to the next.
    pub legs: Vec<Course>,
    /// Every corner is among them.
    pub stations: Vec<Station>,
}

#[derive(Clone, Copy)]
pub struct Station {
    pub distance_m: f64,
    pub point: DVec2,
    /// NaN where nothing was measured.
    pub height_m: f32,
}

impl Profile {
    /// By default the stations lie about as far apart as the finest samples.
    pub fn along(world: &World, route: &Route, step_m: Option<f64>) -> Result<Self> {
        let geodesy = world.geodesy();
        let whole =
            |pieces: Vec<Course>| Course { length_m: pieces.iter().map(|piece| piece.length_m).sum(), ..pieces[0] };
        let legs: Vec<Course> = edges_of(route).map(|points| whole(legs_between(&geodesy, points))).collect();
        let length_m: f64 = legs.iter().map(|leg| leg.length_m).sum();
        if length_m == 0.0 {
            refuse!("a line needs two different points");
        }
        let step_m = step_m.unwrap_or(world.finest_spacing_m().max(length_m / USUAL_MOST_STATIONS));
        if length_m / step_m > MAX_STATIONS {
            refuse!("a line of {length_m:.0} m would have over {MAX_STATIONS} heights; give a longer step");
        }
        let mut stations = stations_on(&geodesy, route, step_m);
        let points = stations.iter().map(|station| station.point).collect();
        let heights_m = heights_at(world, points)?;
        world.source.check_unchanged()?;
        for (station, height_m) in stations.iter_mut().zip(heights_m) {
            station.height_m = height_m;
        }
        Ok(Self { points: route.points.clone(), legs, stations })
    }

    /// At height 0.
    pub fn length_m(&self) -> f64 {
        self.legs.iter().map(|leg| leg.length_m).sum()
    }

    /// The stretches that have heights.
    pub fn runs(&self) -> impl Iterator<Item = &[Station]> {
        self.stations.split(|station| station.height_m.is_nan()).filter(|run| !run.is_empty())
    }

    /// `None` if it has no heights.
    pub fn height_range_m(&self) -> Option<[f64; 2]> {
        let heights_m = || self.runs().flatten().map(|station| f64::from(station.height_m));
        Some([heights_m().reduce(f64::min)?, heights_m().reduce(f64::max)?])
    }

    /// All that it climbs and all that it descends, but for across voids.
    pub fn ascent_and_descent_m(&self) -> [f64; 2] {
        let mut ascent_m = 0.0;
        let mut descent_m = 0.0;
        for pair in self.runs().flat_map(|run| run.windows(2)) {
            let rise_m = f64::from(pair[1].height_m - pair[0].height_m);
            ascent_m += rise_m.max(0.0);
            descent_m += (-rise_m).max(0.0);
        }
        [ascent_m, descent_m]
    }
}

/// About so many points along a line, with its corners among them.
pub fn points_along(geodesy: &Geodesy, corners: &[DVec2], count: u32) -> Vec<DVec2> {
    let length_m: f64 = legs_between(geodesy, corners).iter().map(|leg| leg.length_m).sum();
    stations_on(geodesy, &Route::of_corners(corners), length_m / f64::from(count))
        .iter()
        .map(|station| station.point)
        .collect()
}

pub(super) fn legs_between(geodesy: &Geodesy, corners: &[DVec2]) -> Vec<Course> {
    corners.windows(2).map(|ends| geodesy.course(ends[0], ends[1])).collect()
}

/// The points of each edge, from one corner to the next.
fn edges_of(route: &Route) -> impl Iterator<Item = &[DVec2]> {
    route.corners.windows(2).map(|ends| &route.points[ends[0]..=ends[1]])
}

/// With no heights yet. Each edge is cut into equal steps.
fn stations_on(geodesy: &Geodesy, route: &Route, step_m: f64) -> Vec<Station> {
    let station = |distance_m, point| Station { distance_m, point, height_m: f32::NAN };
    let mut stations = vec![station(0.0, route.points[0])];
    let mut behind_m = 0.0;
    for points in edges_of(route) {
        let pieces = legs_between(geodesy, points);
        let edge_m: f64 = pieces.iter().map(|piece| piece.length_m).sum();
        let steps = (edge_m / step_m).round() as u32;
        let mut piece = 0;
        let mut piece_start_m = 0.0;
        for index in 1..steps {
            let along_m = edge_m * f64::from(index) / f64::from(steps);
            while along_m > piece_start_m + pieces[piece].length_m {
                piece_start_m += pieces[piece].length_m;
                piece += 1;
            }
            let course = Course { length_m: along_m - piece_start_m, ..pieces[piece] };
            stations.push(station(behind_m + along_m, geodesy.follow(points[piece], course)));
        }
        behind_m += edge_m;
        stations.extend((edge_m > 0.0).then(|| station(behind_m, points[points.len() - 1])));
    }
    stations
}
