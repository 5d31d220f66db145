//! Brings each material's mask onto the whole terrain, as the shaders read it.

use anyhow::Result;
use glam::{DVec2, UVec2};
use image::GrayImage;

use super::contents::Stack;
use super::pictures::Role;
use crate::formats;
use crate::formats::options::options_of;
use crate::formats::{LARGEST_MASK_SIDE, Raster, Values};
use crate::geo::SampleBox;
use crate::scene::Mask;
use crate::terrain::raster::Sampling;

impl Stack<'_> {
    /// The result covers a plane with north up, and a globe from 180 W.
    pub fn open_mask(&mut self, mask: &Mask) -> Result<GrayImage> {
        let picture = formats::read_mask(mask)?;
        let options = options_of(self.terrain, false, self.layout.body_radius_m, false);
        let Some(georef) = formats::georef_of_picture(mask.source(), &options, &mut self.notes)? else {
            return Ok(picture);
        };
        let size = UVec2::from(picture.dimensions());
        let code_at = move |_, at: UVec2| f64::from(picture.get_pixel(at.x, at.y)[0]);
        let name = crate::scene::file_name_of(mask.source());
        let raster = Raster { georef: Some(georef), ..Raster::new(name, size, Values::Floats, code_at) };
        let placed = self.place_picture(raster, Role::Color, false)?;

        let shape = self.layout.shape;
        let whole = match shape.radius_m() {
            Some(_) => SampleBox { low: DVec2::new(-180.0, -90.0), high: DVec2::new(180.0, 90.0) },
            None => SampleBox { low: DVec2::ZERO, high: shape.extent_m() },
        };
        let metres_per_unit = shape.radius_m().map_or(1.0, f64::to_radians);
        let own_size = whole.extent() * metres_per_unit / placed.spacing_m();
        let size = own_size.round().clamp(DVec2::ONE, DVec2::splat(LARGEST_MASK_SIDE.into()));
        let shrinking = (own_size / size).max_element();
        if shrinking > 2.0 {
            let name = &placed.raster().name;
            self.notes.warn(format!(
                "{name} is drawn {shrinking:.0} times coarser than it is, since a mask spans the terrain"
            ));
        }
        let level = placed.pyramid.level_for(shrinking);
        let mut codes = Vec::new();
        for row in (0..size.y as u32).rev() {
            let point =
                |column| shape.locate(whole.low + (UVec2::new(column, row).as_dvec2() + 0.5) / size * whole.extent());
            let mut positions = placed.placement.locate(&shape, (0..size.x as u32).map(point))?;
            for position in positions.iter_mut().filter(|position| placed.inside_by(**position) < 0.0) {
                *position = DVec2::NAN;
            }
            let sums = placed.pyramid.sample(&positions, |_| level, Sampling::PLAIN)?;
            codes.extend(sums.into_iter().map(|sum| (sum.x + 0.5) as u8));
        }
        Ok(GrayImage::from_vec(size.x as u32, size.y as u32, codes).expect("there is a code for each pixel"))
    }
}
