//! Values such as -9999 that mark voids in a file whose tags do not say so.

use std::sync::Arc;

use anyhow::Result;

use super::raster::InferredMarker;
use super::{Notes, Raster, Values};
use crate::scene::{Nodata, TerrainSettings};
use crate::support::bad_input;

const USUAL_MARKERS: [f64; 8] = [-999.0, -9999.0, -99999.0, -999999.0, -32767.0, -32768.0, 32767.0, 65535.0];
/// Ground that the first look missed might reach a marker above this one, so that is a void only once it has been seen.
const HIGHEST_TAKEN_UNSEEN: f64 = -9999.0;
/// A marker lies apart from the ground if the gap is wider than the ground's own range, and than this many stored units.
const LEAST_GAP: f64 = 500.0;
/// Amid the ground, a marker is suspect if it is this many times as common as the two values on each side together.
const SUSPECT_RATIO: usize = 10;

/// Makes voids of the markers that lie apart from all the ground, and refuses those that might be either.
/// The raster's scale must be that of metres by now.
pub fn settle(raster: &mut Raster, terrain: &TerrainSettings, notes: &mut Notes) -> Result<()> {
    if let Some(Nodata::Rule(_none)) = terrain.nodata {
        notes.used("terrain.nodata");
        return Ok(());
    }
    let can_hold =
        |marker: &f64| !matches!(raster.values, Values::Integers { low, high } if !(low..=high).contains(marker));
    let markers = USUAL_MARKERS.into_iter().filter(can_hold).filter(|marker| !raster.nodata.contains(marker));
    let markers: Vec<(f64, f32)> = markers.map(|marker| (marker, raster.scaled(marker))).collect();
    let is_marker = |height_m: &f32| markers.iter().any(|(_, marker_m)| marker_m == height_m);
    let (marked_m, ground_m): (Vec<f32>, Vec<f32>) = raster.some_values()?.into_iter().partition(is_marker);
    let unit_m = raster.scale.abs() as f32;

    for (marker, marker_m) in markers {
        let count = marked_m.iter().filter(|&&height_m| height_m == marker_m).count();
        let lies_apart = ground_m.first().zip(ground_m.last()).is_none_or(|(low_m, high_m)| {
            (low_m - marker_m).max(marker_m - high_m) > (high_m - low_m).max(LEAST_GAP as f32 * unit_m)
        });
        if lies_apart && (count > 0 || marker <= HIGHEST_TAKEN_UNSEEN) {
            let is_met = Arc::default();
            let name = &raster.name;
            let text =
                format!("that {marker} marks voids in {name}, as it lies far from all other ground (terrain.nodata)");
            notes.inferred_if(Arc::clone(&is_met), text);
            raster.inferred_markers.push(InferredMarker { value: marker, is_met });
            continue;
        }
        // Heights that were stretched over the range of their type reach its ends.
        let is_end_of_type = marker > 0.0 || marker.abs() >= 32767.0 && raster.scale.abs() != 1.0;
        if terrain.nodata.is_some() || is_end_of_type {
            continue;
        }
        let beside = ground_m.iter().filter(|&&height_m| (height_m - marker_m).abs() <= 2.0 * unit_m).count();
        if count > SUSPECT_RATIO * beside.max(1) {
            return Err(open_question(&raster.name, marker));
        }
        raster.vertical.doubtful_markers.push((marker, marker_m));
    }
    Ok(())
}

pub fn open_question(name: &str, marker: f64) -> anyhow::Error {
    bad_input!(
        "{name} holds {marker}, which usually marks a void, but could be ground there; \
         set terrain.nodata = {marker}, or terrain.nodata = \"none\""
    )
}
