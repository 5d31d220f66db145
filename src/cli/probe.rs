//! `tharsis probe`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use glam::DVec2;

use super::SceneSource;
use super::tables::{given_point, read_table};
use super::values::parse_point;
use crate::formats::vector::MAX_VERTICES;
use crate::{Surface, Terrain};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// Longitude and latitude where the source is georeferenced, else metres east and north
    #[arg(long, value_name = "X,Y", required_unless_present = "points")]
    #[arg(allow_hyphen_values = true, value_parser = parse_point)]
    at: Vec<DVec2>,
    /// Take the points from a table, or with - from standard input; each row gives a line
    #[arg(long, value_name = "IN.csv", conflicts_with = "at")]
    points: Option<PathBuf>,
    /// Give the ground as it is drawn, with its interpolation, invented relief and exaggeration
    #[arg(long)]
    drawn: bool,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let table = arguments.points.as_deref().map(|path| read_table(path, true)).transpose()?;
    let terrain = Terrain::of_scene(arguments.scene.load()?);
    let surface = if arguments.drawn { Surface::Drawn } else { Surface::Measured };
    let world = terrain.world_of(surface)?;
    let mut points = Vec::new();
    for &at in &arguments.at {
        world.locator().check_given("--at", at)?;
        points.push(at.into());
    }
    if let Some((table, name)) = table {
        for place in table.places(&[], None, MAX_VERTICES)? {
            points.push(given_point(&place, &name, &world)?.into());
        }
    }
    let line = |height_m: f64| if height_m.is_nan() { "nodata\n".to_owned() } else { format!("{}\n", height_m as f32) };
    let lines: String = terrain.heights(&points, surface)?.into_iter().map(line).collect();
    Ok(out.write_all(lines.as_bytes())?)
}
