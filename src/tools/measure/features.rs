//! The polygons of a vector file, each measured, as a table.

use std::io::Write;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::area::{Area, Polygon, Reference, Ring};
use super::integral::Integrator;
use super::plot::{as_text, rounded};
use crate::scene::VectorSettings;
use crate::support::Progress;
use crate::vectors::{Outlines, outlines_in};
use crate::world::World;

const COLUMNS: [&str; 10] = [
    "feature",
    "name",
    "area_m2",
    "mean_m",
    "min_m",
    "max_m",
    "mean_slope_deg",
    "volume_above_m3",
    "volume_below_m3",
    "void_m2",
];

/// One feature, with all its outlines and holes.
pub struct MeasuredFeature {
    /// Counted from 1, among all the file's features.
    pub number: usize,
    pub name: String,
    pub area: Area,
}

impl MeasuredFeature {
    pub fn all_in(world: &World, file: &VectorSettings, reference: Reference) -> Result<Vec<Self>> {
        let outlines = outlines_in(file, world.manifest())?;
        let polygon_of = |outline: &Outlines| Polygon {
            rings: outline
                .rings
                .iter()
                .map(|(points, is_hole)| Ring { points: points.clone(), is_hole: *is_hole })
                .collect(),
        };
        let geodesy = world.geodesy();
        let progress = Progress::new("measuring");
        progress.add_work(outlines.iter().map(|outline| polygon_of(outline).area_m2(&geodesy)).sum::<f64>() as u64);
        let integrator = Integrator::new(world, reference.terrain(), progress.clone())?;
        let measure = |outline: &Outlines| {
            let number = outline.feature + 1;
            let area = Area::inside(&integrator, &polygon_of(outline), reference)
                .with_context(|| format!("feature {number}"))?;
            Ok(Self { number, name: outline.label.clone(), area })
        };
        let features = outlines.par_iter().map(measure).collect::<Result<_>>()?;
        progress.finish();
        world.source.check_unchanged()?;
        Ok(features)
    }

    /// What is not known has an empty cell.
    pub fn write_csv(features: &[Self], out: &mut dyn Write) -> Result<()> {
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(COLUMNS)?;
        for Self { number, name, area } in features {
            let [low_m, high_m] = [0, 1].map(|end| area.range_m.map(|range_m| f64::from(range_m[end])));
            let above_m3 = area.volumes.as_ref().map(|volumes| volumes.above_m3);
            let below_m3 = area.volumes.as_ref().map(|volumes| volumes.below_m3);
            let numbers = [
                Some(area.area_m2),
                area.mean_m,
                low_m,
                high_m,
                area.mean_slope_deg,
                above_m3,
                below_m3,
                Some(area.void_m2),
            ];
            let numbers = numbers.map(|number| number.map_or_else(String::new, |number| rounded(number, 4)));
            table.write_record([number.to_string(), as_text(name.clone())].into_iter().chain(numbers))?;
        }
        Ok(out.write_all(&table.into_inner()?)?)
    }
}
