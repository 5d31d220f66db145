//! The surfaces that heights count from, and the way from one to another.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::gdal;
use super::notes::Notes;
use super::raster::{Datum, Raster, Reader, Values};
use crate::geo::{Crs, Ellipsoid, MARS_RADIUS_M, SampleBox, position_of, range_of};
use crate::support::{bad_input, refuse};

/// A raster's shift is worked out at points about this many degrees apart, which is finer than any geoid's grid...
const SHIFT_STEP_DEG: f64 = 0.01;
/// ...but at no more than so many each way.
const MOST_SHIFT_POINTS: f64 = 1025.0;
const LEAST_SHIFT_POINTS: f64 = 17.0;

/// From one datum's heights to another's.
pub struct DatumShift {
    from: Datum,
    to: Datum,
}

impl Datum {
    /// From the body's centre to its zero, at longitudes and latitudes. NaN where that is not known.
    fn radii_m(&self, places: &[DVec2]) -> Result<Vec<f64>> {
        let on = |body: Ellipsoid| places.iter().map(move |&place| body.point(body.normal_at(place), 0.0).length());
        match *self {
            Self::System { ref wkt, .. } => {
                let over_wgs84_m = gdal::zero_over_wgs84_m(wkt, places)?;
                Ok(on(Ellipsoid::WGS84).zip(over_wgs84_m).map(|(radius_m, over_m)| radius_m + over_m).collect())
            }
            Self::Ellipsoid { radius_m, flattening } => {
                Ok(on(Ellipsoid { radius_m, flattening, is_planetocentric: true }).collect())
            }
            Self::Areoid => areoid_radii_m(places),
        }
    }
}

impl DatumShift {
    /// `None` unless both are stated, and differ.
    pub fn between(from: Option<&Datum>, to: Option<&Datum>) -> Option<Self> {
        let (from, to) = from.zip(to).filter(|(from, to)| from.name() != to.name())?;
        Some(Self { from: from.clone(), to: to.clone() })
    }

    /// What to add to the heights at longitudes and latitudes, or NaN where that is not known. It fails if all are NaN.
    pub fn metres_at(&self, places: &[DVec2]) -> Result<Vec<f64>> {
        let [from_m, to_m] = [&self.from, &self.to].map(|datum| datum.radii_m(places).unwrap_or_default());
        let shifts_m: Vec<f64> = from_m.into_iter().zip(to_m).map(|(from_m, to_m)| from_m - to_m).collect();
        if shifts_m.iter().all(|shift_m| shift_m.is_nan()) && !places.is_empty() {
            refuse!(
                "PROJ cannot convert heights from {} to {}; install its grids, as Debian's proj-data has them",
                self.from.name(),
                self.to.name()
            );
        }
        Ok(shifts_m)
    }
}

/// `scripts/make_mars.py` makes the picture: a sample for each degree from 90 N and 0 E, in metres over the least radius.
fn areoid_radii_m(places: &[DVec2]) -> Result<Vec<f64>> {
    const LEAST_RADIUS_M: f64 = 3_370_000.0;
    let codes = image::load_from_memory(include_bytes!("../../assets/mars/areoid.png"))?.into_luma16();
    let size = UVec2::from(codes.dimensions());
    let areoid =
        Raster::new(String::new(), size, Values::Floats, move |_, at: UVec2| f64::from(codes.get_pixel(at.x, at.y)[0]));
    let sample = |place: &DVec2| DVec2::new(place.x.rem_euclid(360.0), (90.0 - place.y).clamp(0.0, 180.0));
    let over_least_m = areoid.resample(0, &places.iter().map(sample).collect::<Vec<_>>())?;
    Ok(over_least_m.into_iter().map(|over_m| LEAST_RADIUS_M + over_m).collect())
}

/// Has a raster give its heights over `datum`, if both that and its own are stated. `remedy` ends a refusal.
pub fn convert_datum(raster: &mut Raster, datum: Option<&Datum>, remedy: &str, notes: &mut Notes) -> Result<()> {
    let Some(shift) = DatumShift::between(raster.vertical.datum.as_ref(), datum) else { return Ok(()) };
    let Some(georef) = raster.georef.as_ref().filter(|georef| georef.crs != Crs::Local) else { return Ok(()) };
    let radius_m = georef.radius_m.unwrap_or(MARS_RADIUS_M);
    let span_m = georef.row_spacing_m(radius_m) * raster.cells().extent().max_element();
    let span_deg = (span_m / radius_m).to_degrees();
    let across = (span_deg / SHIFT_STEP_DEG).clamp(LEAST_SHIFT_POINTS, MOST_SHIFT_POINTS) as u32;
    let mut places: Vec<DVec2> = SampleBox::of_size(raster.size).points(across).collect();
    georef.to_lon_lat(&mut places)?;
    let name = &raster.name;
    let shifts_m = shift.metres_at(&places).map_err(|error| bad_input!("{name}: {error}, or {remedy}"))?;
    let [low_m, high_m] = range_of(&shifts_m.iter().map(|&shift_m| shift_m as f32).collect::<Vec<_>>());
    notes.read(format!(
        "{name}: heights over {} are put on {}, which adds {low_m:+.2} to {high_m:+.2} m",
        shift.from.name(),
        shift.to.name()
    ));

    let shift_at = move |_, at: UVec2| shifts_m[(at.y * across + at.x) as usize];
    let shifts = Raster::new(String::new(), UVec2::splat(across), Values::Floats, shift_at);
    let own = raster.clone();
    let shifted = |size: UVec2, reader: &Arc<dyn Reader>| -> Arc<dyn Reader> {
        let to_shifts = f64::from(across - 1) / (size.as_dvec2() - 1.0).max(DVec2::ONE);
        Arc::new(Shifted { own: Raster { reader: reader.clone(), ..own.clone() }, shifts: shifts.clone(), to_shifts })
    };
    raster.reader = shifted(own.size, &own.reader);
    for overview in raster.storage.iter_mut().flat_map(|storage| &mut storage.overviews) {
        overview.reader = shifted(overview.size, &overview.reader);
    }
    for part in &mut raster.unresampled {
        convert_datum(part, datum, remedy, &mut Notes::default())?;
    }
    // The new readers give metres, and NaN for every void.
    (raster.scale, raster.offset, raster.values, raster.file_grid) = (1.0, 0.0, Values::Floats, None);
    raster.nodata.clear();
    raster.inferred_markers.clear();
    raster.vertical.datum = Some(shift.to);
    Ok(())
}

/// Reads one level of a raster, and adds the shift.
struct Shifted {
    own: Raster,
    shifts: Raster,
    /// From its columns and rows to those of `shifts`.
    to_shifts: DVec2,
}

impl Reader for Shifted {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let within = SampleBox::of_size(self.shifts.size);
        let place = |index| within.nearest_to((corner + position_of(index, size)).as_dvec2() * self.to_shifts);
        let shifts_m = self.shifts.resample(0, &(0..size.element_product() as usize).map(place).collect::<Vec<_>>())?;
        let heights_m = self.own.read(channel, corner, size)?;
        Ok(heights_m.into_iter().zip(shifts_m).map(|(height_m, shift_m)| f64::from(height_m) + shift_m).collect())
    }

    fn holds(&self, sample: UVec2) -> Result<bool> {
        self.own.reader.holds(sample)
    }

    fn data_boxes(&self) -> Option<Vec<SampleBox>> {
        self.own.reader.data_boxes()
    }
}
