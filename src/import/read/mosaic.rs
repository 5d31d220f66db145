//! Several georeferenced files as one raster, on the grid of the finest.

use anyhow::Result;
use glam::{DAffine2, DVec2, UVec2};

use super::super::notes::Notes;
use super::super::raster::{MAX_SAMPLES, Raster, Reader, Values, check_size};
use crate::error::refuse;
use crate::geo::{Crs, Georef, MARS_RADIUS_M};

/// A position this close to a sample is that sample.
const SNAP: f64 = 1e-3;

struct Part {
    raster: Raster,
    georef: Georef,
    /// Its first and last sample on the mosaic's grid.
    bounds: [DVec2; 2],
}

struct Mosaic {
    georef: Georef,
    /// Finest last, so that it wins.
    parts: Vec<Part>,
}

pub fn join(mut rasters: Vec<Raster>, notes: &mut Notes) -> Result<Raster> {
    if rasters.len() == 1 {
        return Ok(rasters.remove(0));
    }
    let mut parts = Vec::new();
    for raster in rasters {
        let Some(georef) = raster.georef.clone() else {
            refuse!("{} does not say where it lies, so it cannot join a mosaic; georeference it", raster.name);
        };
        parts.push(Part { raster, georef, bounds: [DVec2::ZERO; 2] });
    }
    // Compared down the columns, where degrees do not shrink with latitude.
    let coarseness = |part: &Part| part.georef.spacing_m(part.georef.radius_m.unwrap_or(MARS_RADIUS_M)).y as f32;
    parts.sort_by(|a, b| coarseness(b).total_cmp(&coarseness(a)));
    let mut georef = parts[parts.len() - 1].georef.clone();
    for part in &mut parts {
        if (part.georef.crs == Crs::Local) != (georef.crs == Crs::Local) {
            refuse!(
                "{} and another file of the mosaic do not both name a coordinate system; give each one",
                part.raster.name
            );
        }
        part.bounds = bounds_on(&georef, &part.georef)?;
    }
    let first = (parts.iter().map(|part| part.bounds[0]).fold(DVec2::INFINITY, DVec2::min) - SNAP).ceil();
    let mut size =
        (parts.iter().map(|part| part.bounds[1]).fold(DVec2::NEG_INFINITY, DVec2::max) + SNAP).floor() - first + 1.0;
    if georef.crs == Crs::Degrees {
        size.x = size.x.min((360.0 / georef.step().x).round() + 1.0);
    }
    let name = format!("the mosaic of {} files", parts.len());
    georef.size = check_size(&name, size.x as u64, size.y as u64, MAX_SAMPLES)?;
    georef.sample_to_crs *= DAffine2::from_translation(first);
    parts.iter_mut().for_each(|part| part.bounds = part.bounds.map(|corner| corner - first));
    notes.read(format!("{name}; where they overlap, the finest wins, then the last"));
    let raster = Raster::new(name, georef.size, Values::Floats, Mosaic { georef: georef.clone(), parts });
    Ok(Raster { georef: Some(georef), ..raster })
}

fn bounds_on(grid: &Georef, part: &Georef) -> Result<[DVec2; 2]> {
    let last = part.size.as_dvec2() - 1.0;
    let mut points: Vec<_> =
        (0..17 * 17).map(|at| DVec2::new(f64::from(at % 17), f64::from(at / 17)) / 16.0 * last).collect();
    convert(part, grid, &mut points)?;
    if grid.crs == Crs::Degrees {
        // A part stays in one piece, whichever side of the date line its ends fall on.
        let (turn, middle) = (360.0 / grid.step().x, points[points.len() / 2].x);
        points.iter_mut().for_each(|point| point.x -= ((point.x - middle) / turn).round() * turn);
    }
    Ok(span(&points))
}

fn span(points: &[DVec2]) -> [DVec2; 2] {
    let finite = points.iter().filter(|point| point.is_finite());
    finite.fold([DVec2::INFINITY, DVec2::NEG_INFINITY], |[low, high], &point| [low.min(point), high.max(point)])
}

fn convert(from: &Georef, to: &Georef, points: &mut [DVec2]) -> Result<()> {
    if from.crs == to.crs && from.crs != Crs::Degrees {
        let direct = to.sample_to_crs.inverse() * from.sample_to_crs;
        points.iter_mut().for_each(|point| *point = direct.transform_point2(*point));
        return Ok(());
    }
    from.to_lon_lat(points)?;
    to.to_samples(points)
}

impl Reader for Mosaic {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let mut values = vec![f64::NAN; size.element_product() as usize];
        for Part { raster, georef, bounds } in &self.parts {
            // A part's cells reach half a step past its samples, which closes the gaps between parts.
            let margin = ((bounds[1] - bounds[0]) / (raster.size.as_dvec2() - 1.0)).ceil();
            let low = (bounds[0] - margin).max(corner.as_dvec2()).as_uvec2();
            let high = (bounds[1] + margin + 1.0).min((corner + size).as_dvec2()).as_uvec2();
            let targets: Vec<UVec2> =
                (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| UVec2::new(x, y))).collect();
            let mut points: Vec<DVec2> = targets.iter().map(|target| target.as_dvec2()).collect();
            convert(&self.georef, georef, &mut points)?;
            let last = raster.size.as_dvec2() - 1.0;
            for point in &mut points {
                let nearest = point.round().clamp(DVec2::ZERO, last);
                *point = match (*point - nearest).abs().max_element() {
                    off if off < SNAP => nearest,
                    off if off <= 0.5 + SNAP => point.clamp(DVec2::ZERO, last),
                    _ => DVec2::NAN,
                };
            }
            let [first, end] = span(&points);
            if !first.is_finite() {
                continue;
            }
            let (first, extent) = (first.as_uvec2(), end.ceil().as_uvec2() - first.as_uvec2() + 1);
            let window = raster.read(channel, first, extent)?;
            for (target, point) in targets.iter().zip(points).filter(|(_, point)| point.is_finite()) {
                let at =
                    |x: f64, y: f64| f64::from(window[((y as u32 - first.y) * extent.x + x as u32 - first.x) as usize]);
                let along = |y: f64| at(point.x, y) + (at(point.x.ceil(), y) - at(point.x, y)) * point.x.fract();
                let value = along(point.y) + (along(point.y.ceil()) - along(point.y)) * point.y.fract();
                if !value.is_nan() {
                    values[((target.y - corner.y) * size.x + target.x - corner.x) as usize] = value;
                }
            }
        }
        Ok(values)
    }
}
