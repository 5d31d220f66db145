//! `tharsis profile`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glam::DVec2;

use super::SceneSource;
use super::values::{parse_length, parse_point};
use crate::geo::Route;
use crate::geo::places::Form;
use crate::support::{check_writable, is_stream, refuse, write_file};
use crate::tools::measure::plot::Mark;
use crate::tools::measure::{Measurement, Profile, plot};
use crate::vectors::only_line_in;
use crate::world::World;

/// A labelled point is marked if it lies within this share of the line's length from it.
const NEAR_SHARE: f64 = 0.005;
const MOST_MARKS: usize = 99;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// A point of the line, as for probe; give two or more
    #[arg(long, value_name = "X,Y", required_unless_present = "follow")]
    #[arg(allow_hyphen_values = true, value_parser = parse_point)]
    along: Vec<DVec2>,
    /// Take the line from a vector file that holds one
    #[arg(long, value_name = "FILE", conflicts_with = "along")]
    follow: Option<PathBuf>,
    /// Metres between heights [default: one wherever the line crosses the edge of a cell]
    #[arg(long, value_name = "M", value_parser = parse_length)]
    step: Option<f64>,
    /// Write distance_m, x, y and height_m here; with no output, they are printed
    #[arg(long, value_name = "OUT")]
    csv: Option<PathBuf>,
    /// Write a chart
    #[arg(long, value_name = "OUT")]
    svg: Option<PathBuf>,
    /// Write the line and its figures
    #[arg(long, value_name = "OUT")]
    geojson: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    if arguments.along.len() == 1 {
        refuse!("a line needs two points; give --along again");
    }
    let scene = arguments.scene.load()?;
    let outputs: Vec<&PathBuf> = [&arguments.csv, &arguments.svg, &arguments.geojson].into_iter().flatten().collect();
    for output in &outputs {
        check_writable(output, arguments.scene.file.iter().chain(scene.files()).chain(&arguments.follow))?;
    }
    let world = World::open_to_measure(scene)?;
    for &corner in &arguments.along {
        world.locator().check_given("--along", corner)?;
    }
    let route = match &arguments.follow {
        Some(file) => line_in(file, &world)?,
        None => Route::of_corners(&arguments.along),
    };
    let profile = Profile::along(&world, &route, arguments.step)?;
    if profile.height_range_m().is_none() {
        tracing::warn!("the line has no heights: it lies off the terrain, or in a void");
    }
    let marks = marks_on(&profile, &world)?;
    if outputs.is_empty() {
        return plot::write_csv(&profile, &marks, out);
    }
    if let Some(path) = &arguments.csv {
        write_file(path, |out| plot::write_csv(&profile, &marks, out))?;
    }
    if let Some(path) = &arguments.svg {
        write_file(path, |out| Ok(out.write_all(plot::svg(&profile, &marks).as_bytes())?))?;
    }
    let measurement = Measurement::Line(profile);
    if let Some(path) = &arguments.geojson {
        write_file(path, |out| measurement.write_geojson(&world, out))?;
    }
    // What goes to a pipe must stay of one format.
    if outputs.iter().any(|output| is_stream(output)) { Ok(()) } else { measurement.write_text(out) }
}

fn line_in(file: &Path, world: &World) -> Result<Route> {
    only_line_in(&super::study::vector_at(file, world)?, world.manifest())
}

/// The labelled points of the scene's vectors, in their order along the line.
fn marks_on(profile: &Profile, world: &World) -> Result<Vec<Mark>> {
    let shape = world.shape();
    let mut stations: Vec<DVec2> = profile.stations.iter().map(|station| station.point).collect();
    world.locator().to_terrain(&mut stations)?;
    let stations: Vec<_> = stations.into_iter().map(|at| shape.to_world(at.extend(0.0))).collect();
    // A point on the line may lie halfway between two stations.
    let gaps_m = profile.stations.windows(2).map(|pair| pair[1].distance_m - pair[0].distance_m);
    let near_m = (profile.length_m() * NEAR_SHARE).hypot(gaps_m.fold(0.0, f64::max) / 2.0);
    let stations = stations.iter().enumerate().filter(|(_, at)| at.is_finite());
    let stations = rstar::RTree::bulk_load(
        stations.map(|(index, at)| rstar::primitives::GeomWithData::new(at.to_array(), index)).collect(),
    );
    let mut marks = Vec::new();
    for landmark in world.source.landmarks.iter().filter(|landmark| landmark.form == Form::Point) {
        let at = shape.to_world(landmark.coordinates.extend(0.0));
        let near = stations.locate_within_distance(at.to_array(), near_m * near_m);
        let distance_m = |station: &[f64; 3]| at.distance((*station).into());
        if let Some(nearest) = near.min_by(|one, other| distance_m(one.geom()).total_cmp(&distance_m(other.geom()))) {
            let station = nearest.data;
            marks.push(Mark { station, label: landmark.name.clone() });
        }
        if marks.len() == MOST_MARKS {
            tracing::warn!("only the first {MOST_MARKS} labelled points on the line are marked");
            break;
        }
    }
    marks.sort_by_key(|mark| mark.station);
    Ok(marks)
}
