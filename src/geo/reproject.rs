//! Asks PROJ, through GDAL, for the longitudes and latitudes of a map's coordinates, and back.
//!
//! On Earth they are those of WGS 84, so that maps on different datums meet. Elsewhere they are geodetic on the
//! map's own ellipsoid.

use anyhow::Result;
use glam::DVec2;

#[derive(Clone, Copy, PartialEq)]
pub enum Towards {
    Degrees,
    Map,
}

#[cfg(not(feature = "gdal"))]
pub fn reproject(_wkt: &str, _points: &mut [DVec2], _towards: Towards) -> Result<()> {
    crate::support::refuse!("this terrain is in a map projection, which needs a build with the `gdal` feature")
}

/// A point that has no counterpart becomes NaN.
#[cfg(feature = "gdal")]
pub fn reproject(wkt: &str, points: &mut [DVec2], towards: Towards) -> Result<()> {
    let _quiet = proj::Quiet::new();
    proj::KNOWN.with_borrow_mut(|known| {
        if !known.contains_key(wkt) {
            known.insert(wkt.to_owned(), proj::Transforms::new(wkt)?);
        }
        let transform = match towards {
            Towards::Degrees => &known[wkt].to_degrees,
            Towards::Map => &known[wkt].to_map,
        };
        let mut xs: Vec<f64> = points.iter().map(|point| if point.is_finite() { point.x } else { 0.0 }).collect();
        let mut ys: Vec<f64> = points.iter().map(|point| if point.is_finite() { point.y } else { 0.0 }).collect();
        let mut succeeded = vec![0; points.len()];
        // SAFETY: the handle lives as long as `transform`, the three arrays have the count that is given, and GDAL
        // takes null for heights. The safe wrapper would lose the whole batch for one point that fails.
        unsafe {
            let (handle, count) = (transform.to_c_hct(), points.len().try_into()?);
            gdal_sys::OCTTransformEx(
                handle,
                count,
                xs.as_mut_ptr(),
                ys.as_mut_ptr(),
                std::ptr::null_mut(),
                succeeded.as_mut_ptr(),
            );
        }
        for (index, point) in points.iter_mut().enumerate() {
            let found = DVec2::new(xs[index], ys[index]);
            *point = if point.is_finite() && succeeded[index] != 0 && found.is_finite() { found } else { DVec2::NAN };
        }
        Ok(())
    })
}

#[cfg(feature = "gdal")]
mod proj {
    use std::cell::RefCell;
    use std::collections::HashMap;

    use anyhow::Result;
    use gdal::spatial_ref::{AxisMappingStrategy, CoordTransform, SpatialRef};
    use gdal_sys::OGRAxisOrientation::{OAO_North, OAO_West};

    thread_local! {
        /// By WKT. Transforms are slow to make and cannot be shared between threads.
        pub static KNOWN: RefCell<HashMap<String, Transforms>> = RefCell::default();
    }

    /// While it lives, GDAL prints no error of this thread's. A point that has no counterpart is no fault here.
    pub struct Quiet;

    impl Quiet {
        pub fn new() -> Self {
            // SAFETY: the handler is GDAL's own, and `drop` pops it.
            unsafe { gdal_sys::CPLPushErrorHandler(Some(gdal_sys::CPLQuietErrorHandler)) };
            Self
        }
    }

    impl Drop for Quiet {
        fn drop(&mut self) {
            // SAFETY: `new` pushed a handler, in the same call of `reproject`.
            unsafe { gdal_sys::CPLPopErrorHandler() };
        }
    }

    pub struct Transforms {
        pub to_degrees: CoordTransform,
        pub to_map: CoordTransform,
    }

    impl Transforms {
        pub fn new(wkt: &str) -> Result<Self> {
            let mut map = SpatialRef::from_wkt(wkt)?;
            let radius_m = map.semi_major()?;
            let mut degrees = if crate::geo::is_earth(radius_m) {
                SpatialRef::from_epsg(4326)?
            } else {
                SpatialRef::from_proj4(&format!("+proj=longlat +a={radius_m} +b={}", map.semi_minor()?))?
            };
            put_longitude_first(&mut map);
            put_longitude_first(&mut degrees);
            Ok(Self { to_degrees: CoordTransform::new(&map, &degrees)?, to_map: CoordTransform::new(&degrees, &map)? })
        }
    }

    fn put_longitude_first(crs: &mut SpatialRef) {
        crs.set_axis_mapping_strategy(AxisMappingStrategy::TraditionalGisOrder);
        // That leaves latitude first where longitude runs west.
        let points = |axis, way| crs.axis_orientation("GEOGCS", axis).is_ok_and(|found| found == way);
        if crs.is_geographic() && points(0, OAO_North) && points(1, OAO_West) {
            let mapping = [2, 1];
            // SAFETY: the handle lives as long as `crs`, and GDAL copies the two numbers.
            unsafe { gdal_sys::OSRSetDataAxisToSRSAxisMapping(crs.to_c_hsrs(), 2, mapping.as_ptr()) };
        }
    }
}

/// Whether a body of this equatorial radius is Earth. Venus, the nearest in size, has 6052 km.
pub fn is_earth(radius_m: f64) -> bool {
    (6.35e6..6.40e6).contains(&radius_m)
}
