//! The Mars inside the binary. `scripts/make_mars.py` makes its files.

use anyhow::Result;

use super::{Notes, Raster, apply_height_range, picture};
use crate::geo::{Georef, MARS_RADIUS_M};

/// A code is one metre.
const HEIGHT_RANGE_M: [f64; 2] = [-10_000.0, 55_535.0];

pub fn mars_heights() -> Result<Raster> {
    let image = image::load_from_memory(include_bytes!("../../assets/mars/heights.png"))?;
    let mut raster = picture::heights_of("the built-in Mars".to_owned(), image);
    apply_height_range(&mut raster, HEIGHT_RANGE_M, &mut Notes::default())?;
    raster.vertical.datum = Some(super::raster::Datum::Areoid);
    Ok(on_mars(raster))
}

pub fn mars_color() -> Result<Raster> {
    let image = image::load_from_memory(include_bytes!("../../assets/mars/color.jpg"))?;
    Ok(on_mars(picture::color_of("the built-in colour".to_owned(), image)))
}

fn on_mars(raster: Raster) -> Raster {
    let georef = Georef { radius_m: Some(MARS_RADIUS_M), ..Georef::whole_globe(raster.size, -180.0) };
    Raster { georef: Some(georef), ..raster }
}
