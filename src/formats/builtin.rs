//! The bodies inside the binary. `scripts/make_mars.py`, `make_mars_color.py` and `make_moon.py` make their files.

use anyhow::Result;

use super::raster::Datum;
use super::{Notes, Raster, apply_height_range, picture};
use crate::geo::{Body, Georef, MARS_RADIUS_M, MOON_RADIUS_M};

/// The height of code 0, on both.
const LOWEST_M: f64 = -10_000.0;

struct Files {
    name: &'static str,
    radius_m: f64,
    datum: Datum,
    metres_per_code: f64,
    heights: &'static [u8],
    color: &'static [u8],
}

impl Files {
    fn of(body: Body) -> Self {
        if body == Body::Moon {
            return Self {
                name: "the built-in Moon",
                radius_m: MOON_RADIUS_M,
                datum: Datum::Ellipsoid { radius_m: MOON_RADIUS_M, flattening: 0.0 },
                metres_per_code: 16.0,
                heights: include_bytes!("../../assets/moon/heights.png"),
                color: include_bytes!("../../assets/moon/color.jpg"),
            };
        }
        Self {
            name: "the built-in Mars",
            radius_m: MARS_RADIUS_M,
            datum: Datum::Areoid,
            metres_per_code: 1.0,
            heights: include_bytes!("../../assets/mars/heights.png"),
            color: include_bytes!("../../assets/mars/color.jpg"),
        }
    }

    fn placed(&self, raster: Raster) -> Raster {
        let georef = Georef { radius_m: Some(self.radius_m), ..Georef::whole_globe(raster.size, -180.0) };
        Raster { georef: Some(georef), ..raster }
    }
}

pub fn builtin_heights(body: Body) -> Result<Raster> {
    let files = Files::of(body);
    let mut raster = picture::heights_of(files.name.to_owned(), image::load_from_memory(files.heights)?);
    let highest_m = LOWEST_M + files.metres_per_code * f64::from(u16::MAX);
    apply_height_range(&mut raster, [LOWEST_M, highest_m], &mut Notes::default())?;
    raster.vertical.datum = Some(files.datum.clone());
    Ok(files.placed(raster))
}

pub fn builtin_color(body: Body) -> Result<Raster> {
    let files = Files::of(body);
    Ok(files.placed(picture::color_of("the built-in colour".to_owned(), image::load_from_memory(files.color)?)))
}
