//! Profiles, measures and exports, by the code of the commands.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use clap::Parser;
use glam::DVec2;
use serde_json::{Value, json};

use crate::cli::export::{Options, check, export_scene};
use crate::cli::study::{other_terrain, vector_at};
use crate::geo::Route;
use crate::lod::Ranges;
use crate::support::{Progress, bad_input, refuse};
use crate::terrain::TileSource;
use crate::tools::measure::{Area, MeasuredFeature, Profile, Reference};
use crate::world::World;
use crate::{Surface, Terrain};

pub fn info(terrain: &Terrain) -> Result<String> {
    let world = terrain.world_of(Surface::Drawn)?;
    let ranges = Ranges::for_scene(world.source.description(), &world.scene);
    Ok(crate::cli::info::as_json(&world, &ranges)?.to_string())
}

pub fn profile(terrain: &Terrain, corners: &[[f64; 2]], step_m: Option<f64>) -> Result<Vec<f64>> {
    if corners.len() < 2 || step_m.is_some_and(|step_m| !(1e-6..=1e12).contains(&step_m)) {
        refuse!("a profile needs two or more points, and a step of over 0 m");
    }
    let world = terrain.to_measure()?;
    let stations = Profile::along(&world, &Route::of_corners(&checked(&world, corners)?), step_m)?.stations;
    Ok(stations.iter().flat_map(|at| [at.distance_m, at.point.x, at.point.y, at.height_m.into()]).collect())
}

pub fn measure(
    terrain: &Terrain,
    corners: &[[f64; 2]],
    within: Option<&Path>,
    base_m: Option<f64>,
    against: Option<&Path>,
) -> Result<String> {
    if base_m.is_some_and(|base_m| !base_m.is_finite() || against.is_some()) {
        refuse!("base must be a number of metres, and cannot go with against");
    }
    let world = terrain.to_measure()?;
    let other = against.map(|file| other_terrain(&world, file)).transpose()?;
    let reference = Reference::of(other.as_ref(), base_m);
    let figures: Vec<Value> = match within {
        Some(file) => {
            let features = MeasuredFeature::all_in(&world, &vector_at(file, &world)?, reference)?;
            features.iter().map(|feature| figures_of(feature.number, &feature.name, &feature.area)).collect()
        }
        None => {
            vec![figures_of(1, "", &Area::around(&world, &checked(&world, corners)?, reference, Progress::hidden())?)]
        }
    };
    other.iter().try_for_each(|other| other.world.source.check_unchanged())?;
    Ok(Value::from(figures).to_string())
}

pub fn export(terrain: &Terrain, options: Vec<OsString>) -> Result<String> {
    let options = Options::try_parse_from(std::iter::once("export".into()).chain(options)).map_err(|error| {
        let message = error.to_string();
        bad_input!("{}", message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    check(&options)?;
    export_scene(terrain.scene().clone(), &options)
}

fn checked(world: &World, corners: &[[f64; 2]]) -> Result<Vec<DVec2>> {
    let corners: Vec<DVec2> = corners.iter().copied().map(DVec2::from).collect();
    for &corner in &corners {
        if !corner.is_finite() {
            refuse!("the point {corner} is not two numbers");
        }
        world.locator().check_given("the point", corner)?;
    }
    Ok(corners)
}

/// The columns of `measure --within`, by their names, and the perimeter.
fn figures_of(number: usize, name: &str, area: &Area) -> Value {
    json!({
        "feature": number,
        "name": name,
        "area_m2": area.area_m2,
        "perimeter_m": area.perimeter_m,
        "mean_m": area.mean_m,
        "min_m": area.range_m.map(|[low_m, _]| low_m),
        "max_m": area.range_m.map(|[_, high_m]| high_m),
        "mean_slope_deg": area.mean_slope_deg,
        "volume_above_m3": area.volumes.as_ref().map(|volumes| volumes.above_m3),
        "volume_below_m3": area.volumes.as_ref().map(|volumes| volumes.below_m3),
        "void_m2": area.void_m2,
    })
}
