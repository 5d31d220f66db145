//! `tharsis probe`

use std::io::Write;

use anyhow::Result;
use glam::DVec2;

use super::{SceneArguments, parse_point};
use crate::world::{HeightReader, World};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneArguments,
    /// Longitude and latitude where the source is georeferenced, else metres east and north
    #[arg(long, value_name = "X,Y", required = true, allow_hyphen_values = true, value_parser = parse_point)]
    at: Vec<DVec2>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let world = World::open(arguments.scene.source().load()?)?;
    let places = arguments.at.iter().map(|&at| locate(&world, at)).collect::<Result<Vec<_>>>()?;
    if world.scene.terrain.is_store() {
        tracing::info!("these heights are resampled into the store's tiles; probe its source for the source's own");
    }
    let mut reader = HeightReader::new(&world)?;
    let mut lines = String::new();
    for (at, coordinates) in arguments.at.iter().zip(places) {
        let height = reader.at(coordinates)?;
        if let Some(caveat) = height.as_ref().and_then(|height| height.caveat) {
            tracing::info!("the height at {},{} is {caveat}", at.x, at.y);
        }
        lines += &height.map_or("nodata\n".to_owned(), |height| format!("{}\n", height.metres));
    }
    world.source.check_unchanged()?;
    Ok(out.write_all(lines.as_bytes())?)
}

/// In the terrain's own coordinates.
fn locate(world: &World, at: DVec2) -> Result<DVec2> {
    world.locator().check_given("--at", at)?;
    world.locator().point_to_terrain(at)
}
