//! `tharsis measure`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use glam::DVec2;

use super::study::{other_terrain, vector_at};
use super::values::{parse_number, parse_point};
use crate::scene::SceneSource;
use crate::support::{Progress, check_writable, write_file};
use crate::tools::measure::{Area, MeasuredFeature, Measurement, Reference};
use crate::world::World;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// A corner of the polygon, as for probe; give three or more
    #[arg(long, value_name = "X,Y", required_unless_present = "within")]
    #[arg(allow_hyphen_values = true, value_parser = parse_point)]
    around: Vec<DVec2>,
    /// Measure each polygon of a vector file
    #[arg(long, value_name = "POLYGONS", conflicts_with_all = ["around", "geojson"])]
    within: Option<PathBuf>,
    /// The field that names each of those polygons [default: name, if there is one]
    #[arg(long, value_name = "FIELD", conflicts_with = "around")]
    label: Option<String>,
    /// The height that volumes count from [default: the plane that best fits the outline]
    #[arg(long, value_name = "M", allow_hyphen_values = true, value_parser = parse_number)]
    base: Option<f64>,
    /// Count heights and volumes from another terrain
    #[arg(long, value_name = "OTHER", conflicts_with = "base")]
    against: Option<PathBuf>,
    /// For --within, write a row for each polygon here; with no output, they are printed
    #[arg(long, value_name = "OUT", conflicts_with = "around")]
    csv: Option<PathBuf>,
    /// For --around, also write the polygon and its figures
    #[arg(long, value_name = "OUT")]
    geojson: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let scene = arguments.scene.load()?;
    for output in arguments.geojson.iter().chain(&arguments.csv) {
        check_writable(output, arguments.scene.file.iter().chain(scene.files()).chain(&arguments.within))?;
    }
    let world = World::open_to_measure(scene)?;
    let other = arguments.against.as_ref().map(|file| other_terrain(&world, file)).transpose()?;
    let reference = Reference::of(other.as_ref(), arguments.base);
    let check_other = || other.iter().try_for_each(|other| other.world.source.check_unchanged());
    if let Some(file) = &arguments.within {
        let mut polygons = vector_at(file, &world)?;
        polygons.label = arguments.label.clone().or(polygons.label);
        let features = MeasuredFeature::all_in(&world, &polygons, reference)?;
        check_other()?;
        if let Some(MeasuredFeature { number, .. }) = features.iter().find(|feature| feature.area.volumes.is_none()) {
            tracing::warn!("feature {number} has no volumes, as most of its outline has no heights; give --base");
        }
        let Some(path) = &arguments.csv else { return MeasuredFeature::write_csv(&features, out) };
        return write_file(path, |out| MeasuredFeature::write_csv(&features, out));
    }
    for &corner in &arguments.around {
        world.locator().check_given("--around", corner)?;
    }
    let measurement =
        Measurement::Polygon(Area::around(&world, &arguments.around, reference, Progress::new("measuring"))?);
    check_other()?;
    if let Some(path) = &arguments.geojson {
        write_file(path, |out| measurement.write_geojson(&world, out))?;
    }
    measurement.write_text(out)
}
