//! `tharsis measure`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use glam::DVec2;

use super::SceneSource;
use super::values::{parse_number, parse_point};
use crate::support::{check_writable, write_file};
use crate::tools::measure::{Area, Measurement};
use crate::world::World;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// A corner of the polygon, as for probe; give three or more
    #[arg(long, value_name = "X,Y", required = true, allow_hyphen_values = true, value_parser = parse_point)]
    around: Vec<DVec2>,
    /// The height that volumes count from [default: the plane that best fits the outline]
    #[arg(long, value_name = "M", allow_hyphen_values = true, value_parser = parse_number)]
    base: Option<f64>,
    /// Also write the polygon and its figures
    #[arg(long, value_name = "OUT")]
    geojson: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let scene = arguments.scene.load()?;
    if let Some(output) = &arguments.geojson {
        check_writable(output, arguments.scene.file.iter().chain(scene.files()))?;
    }
    let world = World::open_to_measure(scene)?;
    for &corner in &arguments.around {
        world.locator().check_given("--around", corner)?;
    }
    let measurement = Measurement::Polygon(Area::inside(&world, &arguments.around, arguments.base)?);
    if let Some(path) = &arguments.geojson {
        write_file(path, |out| measurement.write_geojson(&world, out))?;
    }
    measurement.write_text(out)
}
