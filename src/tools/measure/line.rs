//! Heights along a line.

use anyhow::Result;
use glam::DVec2;

use super::crossings::crossings;
use crate::geo::{Course, Geodesy, Route};
use crate::support::{bad_input, refuse};
use crate::tools::grid::RasterGrid;
use crate::world::World;

pub const MAX_STATIONS: f64 = 1e6;
/// A line is first cut into at most so many even steps, between which it is straight on any grid.
const MOST_GUIDES: f64 = 20_000.0;
/// Stations that lie nearer together than this share of the finest cell are one.
const SAME_STATION: f64 = 1e-4;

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
    /// Without a step, there is a station wherever the line crosses an edge between the finest samples there.
    pub fn along(world: &World, route: &Route, step_m: Option<f64>) -> Result<Self> {
        let geodesy = world.geodesy();
        let whole =
            |pieces: Vec<Course>| Course { length_m: pieces.iter().map(|piece| piece.length_m).sum(), ..pieces[0] };
        let legs: Vec<Course> = edges_of(route).map(|points| whole(legs_between(&geodesy, points))).collect();
        let length_m: f64 = legs.iter().map(|leg| leg.length_m).sum();
        if length_m == 0.0 {
            refuse!("a line needs two different points");
        }
        let too_many =
            || bad_input!("a line of {length_m:.0} m would have over {MAX_STATIONS} heights; give a longer step");
        let rasters = RasterGrid::all_of(world)?;
        let even_m = step_m.unwrap_or(finest_spacing_m(world, &rasters).max(length_m / MOST_GUIDES));
        if length_m / even_m > MAX_STATIONS {
            return Err(too_many());
        }
        let mut stations = stations_on(&geodesy, route, even_m);
        let guides_sources = measure(world, stations.iter_mut())?;
        if step_m.is_none() {
            let mut crossings = crossings(world, &rasters, &stations, MAX_STATIONS as usize)?.ok_or_else(too_many)?;
            let sources = measure(world, crossings.iter_mut().map(|(station, _)| station))?;
            let mut kept = stations_on(&geodesy, route, f64::INFINITY);
            measure(world, kept.iter_mut())?;
            // Heights jump where one raster gives way to another.
            for (pair, [one, other]) in stations.windows(2).zip(guides_sources.array_windows()) {
                kept.extend(pair.iter().filter(|_| one != other));
            }
            // Where there is no data there are no edges. Nor are those of an old store's overlays known.
            let has_no_edges = |station: &Station| station.height_m.is_nan() || rasters[0].raster == 0;
            kept.extend(stations.into_iter().filter(has_no_edges));
            let is_of_finest =
                |((station, raster), source): &((Station, u32), u32)| raster == source || station.height_m.is_nan();
            kept.extend(crossings.into_iter().zip(sources).filter(is_of_finest).map(|((station, _), _)| station));
            kept.sort_by(|one, other| one.distance_m.total_cmp(&other.distance_m));
            let same_m = (SAME_STATION * finest_spacing_m(world, &rasters)).min(length_m / 2.0);
            kept.dedup_by(|later, earlier| later.distance_m - earlier.distance_m < same_m);
            stations = kept;
        }
        world.source.check_unchanged()?;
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

/// Gives the stations their heights, and returns the raster that each is from.
fn measure<'a>(world: &World, stations: impl Iterator<Item = &'a mut Station>) -> Result<Vec<u32>> {
    let stations: Vec<_> = stations.collect();
    let mut points: Vec<DVec2> = stations.iter().map(|station| station.point).collect();
    world.locator().to_terrain(&mut points)?;
    let measured = world.source.measured(&points)?;
    for (station, measured) in stations.into_iter().zip(&measured) {
        station.height_m = measured.height_m;
    }
    Ok(measured.into_iter().map(|measured| measured.raster).collect())
}

/// Between the rows of the finest heights anywhere. An old store has its overlays only as tiles.
fn finest_spacing_m(world: &World, rasters: &[RasterGrid]) -> f64 {
    let manifest = world.manifest();
    let has_tiled_overlays = rasters[0].raster == 0 && manifest.deepest_level() > manifest.base_level;
    let of_tiles_m =
        if has_tiled_overlays { manifest.cell_size_m(manifest.deepest_level().into()) } else { f64::INFINITY };
    rasters.iter().map(|raster| raster.spacing_m).fold(of_tiles_m, f64::min)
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
