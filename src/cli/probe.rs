//! `tharsis probe`

use std::io::Write;

use anyhow::Result;
use glam::DVec2;

use super::SceneSource;
use super::values::parse_point;
use crate::world::World;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// Longitude and latitude where the source is georeferenced, else metres east and north
    #[arg(long, value_name = "X,Y", required = true, allow_hyphen_values = true, value_parser = parse_point)]
    at: Vec<DVec2>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let world = World::open_to_measure(arguments.scene.load()?)?;
    let places = arguments.at.iter().map(|&at| locate(&world, at)).collect::<Result<Vec<_>>>()?;
    let line = |height_m: f32| if height_m.is_nan() { "nodata\n".to_owned() } else { format!("{height_m}\n") };
    let lines: String = world.source.measured_m(&places)?.into_iter().map(line).collect();
    world.source.check_unchanged()?;
    Ok(out.write_all(lines.as_bytes())?)
}

/// In the terrain's own coordinates.
fn locate(world: &World, at: DVec2) -> Result<DVec2> {
    world.locator().check_given("--at", at)?;
    world.locator().point_to_terrain(at)
}
