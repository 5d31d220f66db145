//! Turns a file's values into metres above the terrain's zero.

use anyhow::Result;

use super::body::is_another_body;
use super::markers;
use super::notes::Notes;
use super::options::Options;
use super::raster::{Raster, Values};
use crate::geo::{Crs, Georef, MARS_RADIUS_M};
use crate::scene::{HeightUnit, TerrainShape, metres_per_unit_in};
use crate::support::refuse;

/// On a smaller body, heights could be as large as radii.
const LEAST_RADIUS_M: f64 = 5e4;
/// Fewer distinct codes may be evenly spaced by design.
const LEAST_CODES_OF_TERRACES: usize = 16;

/// Grids in metres are seldom finer than this, and grids in degrees mostly are.
const FINEST_USUAL_STEP_M: f64 = 0.05;

/// Codes stay as they are unless the scene gives their range or their unit.
pub fn convert(raster: &mut Raster, options: &Options, notes: &mut Notes) -> Result<()> {
    if let Some(range_m) = options.height_range {
        notes.used("terrain.height_range");
        return apply_height_range(raster, range_m, notes);
    }
    if let Values::Codes { high } = raster.values {
        if options.unit.is_none() && raster.vertical.unit.is_none() {
            return Ok(());
        }
        raster.values = Values::Integers { low: 0.0, high };
    }
    let unit = unit_of(raster, options, notes)?;
    let downward = unit.downward.unwrap_or(raster.vertical.downward);
    let factor = if downward { -unit.metres } else { unit.metres };
    raster.scale *= factor;
    raster.offset *= factor;
    markers::settle(raster, options.terrain, notes)?;
    let name = &raster.name;
    if raster.scale != 1.0 || raster.offset != 0.0 {
        notes.read(format!("{name}: metres are value x {} + {}", raster.scale, raster.offset + 0.0));
    }
    if let Some(datum) = &raster.vertical.datum {
        notes.read(format!("datum: {}", datum.name()));
    }

    let values = raster.some_values()?;
    let (Some(&lowest), Some(&highest)) = (values.first(), values.last()) else { return Ok(()) };
    if downward && unit.downward.is_none() && lowest >= 0.0 && highest > 0.0 {
        refuse!(
            "{name} says that it holds depths, but they are negative, as heights would be; \
             set terrain.unit = \"m up\" if they are heights, or \"m down\""
        );
    }
    if raster.values == Values::Floats && raster.georef.is_none() && lowest >= 0.0 && highest <= 1.0 {
        notes.assumed(format!("the values of {name} are metres, though they lie from 0 to 1 (terrain.height_range)"));
    }
    warn_of_terraces(raster, &values, notes);
    Ok(())
}

fn unit_of(raster: &Raster, options: &Options, notes: &mut Notes) -> Result<HeightUnit> {
    let name = &raster.name;
    let stated = raster.vertical.unit.as_deref();
    let stated_metres = stated.and_then(metres_per_unit_in);
    if let Some(given) = options.unit.filter(|given| given.corrects || stated_metres.is_none())
        && let Some(unit) = HeightUnit::parse(given.text)
    {
        notes.used(given.key);
        notes.read(format!("{name}: its unit is {:?}, by {}", given.text, given.key));
        return Ok(unit);
    }
    let metres = match (stated, stated_metres) {
        (_, Some(metres)) => metres,
        (Some(stated), None) => {
            refuse!(
                "{name} gives its unit as {stated:.40?}, which is no known length; set terrain.unit, as to \"m\" or \"ft\""
            )
        }
        (None, None) if raster.vertical.map_in_feet => refuse!(
            "{name} is a map in feet and gives no unit for its heights; set terrain.unit to \"ft\", \"us-ft\" or \"m\""
        ),
        (None, None) => 1.0,
    };
    Ok(HeightUnit { metres, downward: None })
}

/// Coordinates that have no unit are metres, unless they might as well be degrees.
pub fn check_map_unit(raster: &Raster, options: &Options, notes: &mut Notes) -> Result<()> {
    let Some(georef) = raster.georef.as_ref().filter(|georef| georef.crs == Crs::Local) else { return Ok(()) };
    // On a globe they can only be degrees.
    if raster.vertical.has_map_unit || options.terrain.shape == Some(TerrainShape::Globe) {
        return Ok(());
    }
    let name = &raster.name;
    if georef.fits_degrees() {
        let values_m = raster.some_values()?;
        let relief_m = values_m.last().zip(values_m.first()).map_or(0.0, |(high_m, low_m)| f64::from(high_m - low_m));
        let step = georef.step().max_element();
        let is_taller_than_wide = relief_m > (georef.step() * georef.size.as_dvec2()).max_element();
        let could_be_a_globe = Georef { crs: Crs::Degrees, ..georef.clone() }.covers_globe();
        if step < FINEST_USUAL_STEP_M || step < 1.0 && is_taller_than_wide || could_be_a_globe {
            refuse!(
                "the coordinates of {name} look like degrees, but it does not say what they are; \
                 set terrain.crs to \"EPSG:4326\" for degrees on Earth, to another system, or to \"local\" for metres"
            );
        }
    }
    notes.inferred("that coordinates with no system are metres, as they do not suit degrees (terrain.crs)".to_owned());
    Ok(())
}

/// Makes the lowest and the highest code that the file's type can hold the two ends of the range.
pub fn apply_height_range(raster: &mut Raster, [low_m, high_m]: [f64; 2], notes: &mut Notes) -> Result<()> {
    let [low, high] = match raster.values {
        Values::Integers { low, high } => [low, high],
        Values::Codes { high } => [0.0, high],
        Values::Floats | Values::Shares => [0.0, 1.0],
    };
    if raster.values == Values::Floats {
        let values = raster.some_values()?;
        if values.get(values.len() / 2).is_some_and(|median| !(0.0..=1.0).contains(median)) {
            refuse!("{} holds heights, not codes or values from 0 to 1; remove terrain.height_range", raster.name);
        }
        raster.values = Values::Shares;
    } else {
        raster.values = Values::Integers { low, high };
    }
    if raster.scale != 1.0 || raster.offset != 0.0 || raster.vertical.unit.is_some() {
        notes.read(format!("{} gives its own scale or unit, which terrain.height_range replaces", raster.name));
    }
    raster.scale = (high_m - low_m) / (high - low);
    raster.offset = low_m - low * raster.scale;
    warn_of_terraces(raster, &raster.some_values()?, notes);
    Ok(())
}

/// Of 8-bit heights, and of those that were 8-bit before they were saved with 16.
fn warn_of_terraces(raster: &Raster, sorted_values: &[f32], notes: &mut Notes) {
    let name = &raster.name;
    let code_m = raster.scale.abs();
    match raster.values {
        Values::Integers { high: 255.0, .. } => notes.warn(format!(
            "{name} has 8-bit heights in steps of {} m, which show as terraces; 16 bits would not",
            code_m as f32
        )),
        Values::Integers { low, high } if high - low == 65535.0 => {
            let gaps = sorted_values.windows(2).map(|pair| (f64::from(pair[1] - pair[0]) / code_m).round() as u32);
            let gaps: Vec<u32> = gaps.filter(|&gap| gap > 0).collect();
            let is_step = |step: &u32| gaps.len() >= LEAST_CODES_OF_TERRACES && gaps.iter().all(|gap| gap % step == 0);
            if let Some(step) = [257, 256].into_iter().find(is_step) {
                notes.warn(format!(
                    "{name} holds 8-bit heights in 16 bits, in steps of {} m, which show as terraces; \
                     export it from its origin with 16",
                    (f64::from(step) * code_m) as f32
                ));
            }
        }
        _ => {}
    }
}

/// Planetary products often hold the distance from the centre. All parts of a terrain must lose the same radius, and
/// that must be the one which any parts that hold heights count from.
pub fn subtract_radii(parts: &mut [Raster], body_radius_m: Option<f64>, notes: &mut Notes) -> Result<()> {
    let mut hold_radii = Vec::new();
    for part in parts.iter() {
        hold_radii.push(holds_radii(part, body_radius_m)?);
    }
    let of_heights = parts.iter().zip(&hold_radii).filter(|(_, radii)| !**radii).find_map(|(part, _)| part.radius_m());
    let zero_m = body_radius_m.or(of_heights).or(parts[0].radius_m()).unwrap_or(MARS_RADIUS_M);
    for (part, holds_radii) in parts.iter_mut().zip(hold_radii) {
        if holds_radii {
            let own_m = part.radius_m().filter(|&own_m| is_another_body(own_m, zero_m));
            let radius_m = own_m.unwrap_or(zero_m);
            part.offset -= radius_m;
            part.vertical.were_radii = true;
            part.vertical.datum = Some(super::raster::Datum::Ellipsoid { radius_m, flattening: 0.0 });
            if let Some(georef) = part.georef.as_mut().filter(|georef| georef.radius_m.is_some()) {
                georef.radius_m = Some(radius_m);
            }
            notes.inferred(format!(
                "radii from values near the body's radius, so the datum is a sphere of {radius_m} m"
            ));
        } else if part.vertical.datum.is_none() && !matches!(part.values, Values::Codes { .. }) {
            notes.read("datum: heights are above the file's own zero".to_owned());
        }
    }
    Ok(())
}

fn holds_radii(raster: &Raster, body_radius_m: Option<f64>) -> Result<bool> {
    if matches!(raster.values, Values::Codes { .. }) {
        return Ok(false);
    }
    let values = raster.some_values()?;
    let Some(&median) = values.get(values.len() / 2) else { return Ok(false) };
    let is_near = |radius_m: f64| radius_m > LEAST_RADIUS_M && (f64::from(median) / radius_m - 1.0).abs() < 0.1;
    Ok(match (raster.radius_m(), body_radius_m) {
        (None, None) => is_near(MARS_RADIUS_M),
        (own_m, body_m) => own_m.is_some_and(is_near) || body_m.is_some_and(is_near),
    })
}
