//! Tables of points and of poses, as options name them.

use std::path::Path;

use anyhow::Result;
use glam::DVec2;

use crate::formats::vector::Declared;
use crate::formats::{Place, PlaceTable};
use crate::geo::{Body, MARS_POLAR_RADIUS_M, MARS_RADIUS_M, scale_tangents_of_latitude};
use crate::scene::file_name_of;
use crate::support::{ReadingFile, protect, refuse};
use crate::world::World;

/// From a file, or for `-` from standard input. Also returns what messages call it.
pub fn read_table(path: &Path, may_be_bare: bool) -> Result<(PlaceTable, String)> {
    if path == "-" {
        let name = "standard input";
        return Ok((PlaceTable::read(std::io::stdin(), name, may_be_bare)?, name.to_owned()));
    }
    protect(path)?;
    let name = file_name_of(path);
    Ok((PlaceTable::read(std::fs::File::open(path).reading(path)?, &name, may_be_bare)?, name))
}

/// A row's point, in the coordinates that `probe` takes.
pub fn given_point(place: &Place, name: &str, world: &World) -> Result<DVec2> {
    let locator = world.locator();
    if place.declared != Declared::Nothing && !locator.is_on_a_body() {
        refuse!(
            "{name} is in degrees and the terrain is not georeferenced; set terrain.crs, or give x and y in metres"
        );
    }
    let mut point = [place.point];
    if place.declared == Declared::Planetographic && world.terrain().known_body() == Some(Body::Mars) {
        scale_tangents_of_latitude(&mut point, (MARS_POLAR_RADIUS_M / MARS_RADIUS_M).powi(2));
    }
    // The first check spares every good row the making of its name.
    if locator.check_given("", place.point).is_err() {
        locator.check_given(&format!("{name}, line {}:", place.line), place.point)?;
    }
    Ok(point[0])
}
