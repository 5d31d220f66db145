//! `tharsis horizon`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use glam::DVec2;

use super::study::{During, USUAL_EYE_M, parse_height, parse_refraction};
use super::values::parse_point;
use crate::scene::SceneSource;
use crate::support::{check_writable, is_stream, refuse, write_file};
use crate::tools::horizon::{Relief, Skyline};
use crate::world::World;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// Where the observer stands, as for probe
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, value_parser = parse_point)]
    at: DVec2,
    /// The eye's height over the ground
    #[arg(long, value_name = "M", default_value_t = USUAL_EYE_M, value_parser = parse_height)]
    eye_height: f64,
    /// The share of the body's curve that air takes away; Earth's is about 0.143
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = parse_refraction)]
    refraction: f64,
    /// Write azimuth_deg, elevation_deg and distance_m here; with no output, they are printed
    #[arg(long, value_name = "OUT")]
    csv: Option<PathBuf>,
    /// Write a chart, with the sun's track
    #[arg(long, value_name = "OUT")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    track: During,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let Arguments { csv, svg, track, .. } = arguments;
    let period = track.period()?;
    let asks_for_track = period.is_some() || track.towards.is_some();
    if asks_for_track && svg.is_none() {
        refuse!("--during and --towards choose the track in the chart; give --svg");
    }
    let scene = arguments.scene.load()?;
    for output in csv.iter().chain(svg) {
        check_writable(output, arguments.scene.file.iter().chain(scene.files()))?;
    }
    let world = World::open_to_measure(scene)?;
    world.locator().check_given("--at", arguments.at)?;
    let time = world.scene.sun.time;
    let sky = match track.sky(&world, if asks_for_track { "a track in the chart" } else { "sun.time" }) {
        Err(error) if asks_for_track || time.is_some() && svg.is_some() => return Err(error),
        outcome => outcome.ok(),
    };
    let skyline = Skyline::at(&Relief::of(&world)?, arguments.at, arguments.eye_height, arguments.refraction)?;
    if csv.is_none() && svg.is_none() {
        return skyline.write_csv(out);
    }
    if let Some(path) = csv {
        write_file(path, |out| skyline.write_csv(out))?;
    }
    if let Some(path) = svg {
        write_file(path, |out| Ok(out.write_all(skyline.svg(sky, period, time).as_bytes())?))?;
    }
    // What goes to a pipe must stay of one format.
    if !csv.iter().chain(svg).any(|output| is_stream(output)) {
        writeln!(out, "{}", skyline.summary())?;
    }
    Ok(())
}
