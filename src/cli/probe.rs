//! `tharsis probe`

use std::io::Write;

use anyhow::Result;
use glam::DVec2;

use super::SceneArguments;
use crate::error::refuse;
use crate::geo::FacePoint;
use crate::import::{SourceHeight, SourceProbe};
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
    const EXPECTED: &str = "expected two numbers with a comma between, as in 137.4,-4.6";
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or(EXPECTED);
    let (x, y) = text.split_once(',').ok_or(EXPECTED)?;
    Ok(DVec2::new(number(x)?, number(y)?))
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let world = World::open(arguments.scene.source().load()?)?;
    let points = arguments.at.iter().map(|&at| locate(&world, at)).collect::<Result<Vec<_>>>()?;
    let terrain = &world.scene.terrain;
    let mut in_files = None;
    if terrain.is_store() {
        tracing::info!("these heights are resampled into the store's tiles; probe its source for the source's own");
    } else {
        in_files = Some(SourceProbe::open(terrain, world.manifest())?);
    }
    let measured = world.measured();
    let mut in_store = Probe::new(&measured);

    let mut lines = String::new();
    for (at, point) in arguments.at.iter().zip(points) {
        let height_m = match point {
            Some(point) => height_m(point, *at, in_files.as_mut(), &mut in_store)?,
            None => None,
        };
        lines += &height_m.map_or("nodata\n".to_owned(), |height_m| format!("{height_m}\n"));
    }
    Ok(out.write_all(lines.as_bytes())?)
}

/// `None` if the point lies off the terrain.
fn locate(world: &World, at: DVec2) -> Result<Option<FacePoint>> {
    let located = world.coordinates_of(at)?;
    if located.is_some() && (at.y.abs() > 90.0 || at.x.abs() > 720.0) {
        refuse!(
            "--at {},{}: this terrain is georeferenced, so give longitude and then latitude, in degrees",
            at.x,
            at.y
        );
    }
    let coordinates = located.unwrap_or(at);
    let manifest = world.manifest();
    let spacing_m = manifest.shape.extent_m() / (manifest.size.as_dvec2() - 1.0);
    // A georeferenced sample stands for the cell around it.
    let margin_m = spacing_m.max_element() * if manifest.georef.is_some() { 0.5 } else { 1e-6 };
    let is_inside = coordinates.is_finite() && manifest.shape.covers(coordinates, margin_m);
    Ok(is_inside.then(|| manifest.shape.locate(coordinates)))
}

/// From the files where they say, and otherwise from the store.
fn height_m(point: FacePoint, at: DVec2, files: Option<&mut SourceProbe>, store: &mut Probe) -> Result<Option<f32>> {
    let caveat = match files.map(|files| files.read(point)).transpose()? {
        Some(SourceHeight::Metres(height_m)) => return Ok(Some(height_m)),
        Some(SourceHeight::Outside) => return Ok(None),
        Some(SourceHeight::Blended) => Some("blended: it lies in an overlay's rim, which feather = 0 would remove"),
        Some(SourceHeight::Void) => Some("resampled: the source has a void there, which was filled"),
        None => None,
    };
    let reading = store.read(point)?;
    if !reading.is_data {
        return Ok(None);
    }
    if let Some(caveat) = caveat {
        tracing::info!("the height at {},{} is {caveat}", at.x, at.y);
    }
    Ok(Some(reading.height_m as f32))
}
