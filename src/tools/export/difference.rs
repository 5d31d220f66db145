//! A second terrain, whose heights are subtracted from the first one's.

use anyhow::Result;
use glam::DVec2;

use crate::formats::{DatumShift, is_another_body};
use crate::support::refuse;
use crate::terrain::Manifest;
use crate::tools::grid::Grid;
use crate::world::World;

pub struct OtherTerrain {
    pub world: World,
    /// From its datum to the first terrain's, where both are stated and they differ.
    datum_shift: Option<DatumShift>,
}

impl OtherTerrain {
    /// `name` is what messages call it.
    pub fn new(first: &World, world: World, name: &str) -> Result<Self> {
        let [own, other] = [first, &world].map(World::manifest);
        match (own.ellipsoid(), other.ellipsoid()) {
            (Some(own), Some(other)) if is_another_body(own.radius_m, other.radius_m) => {
                refuse!("{name} is of a body of radius {} m, and the terrain's is {} m", other.radius_m, own.radius_m)
            }
            (Some(_), None) | (None, Some(_)) => {
                refuse!("only one of {name} and the terrain says where on a body it lies; georeference both")
            }
            (None, None) if !can_align(own, other) => {
                refuse!(
                    "{name} and the terrain do not both say where they lie, and are not plain maps of one size; georeference them"
                )
            }
            _ => {}
        }
        let datum_shift = DatumShift::between(other.datum.as_ref(), own.datum.as_ref());
        Ok(Self { world, datum_shift })
    }

    /// At columns and rows of a grid of the first terrain, on that one's datum.
    pub fn heights_m(&self, grid: &Grid, cells: Vec<DVec2>) -> Result<Vec<f32>> {
        let mut heights_m = grid.heights_at(&self.world, cells.clone())?;
        if let Some(shift) = &self.datum_shift {
            let mut places = cells;
            grid.georef.to_lon_lat(&mut places)?;
            for (height_m, shift_m) in heights_m.iter_mut().zip(shift.metres_at(&places)?) {
                *height_m += shift_m as f32;
            }
        }
        Ok(heights_m)
    }

    /// The first terrain's heights less these.
    pub fn differences_m(&self, first: &World, grid: &Grid, cells: Vec<DVec2>) -> Result<Vec<f32>> {
        let own_m = grid.heights_at(first, cells.clone())?;
        Ok(own_m.into_iter().zip(self.heights_m(grid, cells)?).map(|(own_m, other_m)| own_m - other_m).collect())
    }
}

/// Whether two terrains that lie on no body are both georeferenced, or else are plain maps of one size.
fn can_align(one: &Manifest, other: &Manifest) -> bool {
    match (&one.georef, &other.georef) {
        (Some(_), Some(_)) => true,
        (None, None) => one.shape.extent_m().abs_diff_eq(other.shape.extent_m(), 1e-6),
        _ => false,
    }
}
