//! `tharsis probe`

use std::io::Write;

use anyhow::Result;
use glam::DVec2;

use super::SceneArguments;
use crate::error::refuse;
use crate::tiles::Probe;
use crate::world::World;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneArguments,
    /// Longitude and latitude where the source is georeferenced, else metres east and north
    #[arg(long, value_name = "X,Y", required = true, allow_hyphen_values = true, value_parser = parse_point)]
    at: Vec<DVec2>,
}

fn parse_point(text: &str) -> Result<DVec2, &'static str> {
    let point =
        text.split_once(',').and_then(|(x, y)| Some(DVec2::new(x.trim().parse().ok()?, y.trim().parse().ok()?)));
    point.filter(|point| point.is_finite()).ok_or("expected two numbers with a comma between, as in 137.4,-4.6")
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let world = World::open(arguments.scene.source().load()?)?;
    let (shape, measured) = (world.shape(), world.measured());
    // A georeferenced sample stands for the cell around it.
    let margin_m = world.manifest().cell_size_m(world.manifest().base_level.into())
        * if world.manifest().georef.is_some() { 0.5 } else { 1e-6 };
    let mut probe = Probe::new(&measured);
    let mut lines = String::new();
    for &at in &arguments.at {
        let located = world.coordinates_of(at)?;
        if located.is_some() && (at.y.abs() > 90.0 || at.x.abs() > 720.0) {
            refuse!(
                "--at {},{}: this terrain is georeferenced, so give longitude and then latitude, in degrees",
                at.x,
                at.y
            );
        }
        let coordinates = Some(located.unwrap_or(at))
            .filter(|&coordinates| coordinates.is_finite() && shape.covers(coordinates, margin_m));
        lines += &match coordinates.map(|coordinates| probe.read(shape.locate(coordinates))).transpose()? {
            Some(reading) if reading.is_data => format!("{}\n", reading.height_m as f32),
            _ => "nodata\n".to_owned(),
        };
    }
    Ok(out.write_all(lines.as_bytes())?)
}
