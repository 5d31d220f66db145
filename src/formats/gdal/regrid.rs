//! Resamples a grid whose axes are uneven or transposed onto even ones that run east and north.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::axes::Axes;
use crate::formats::notes::Notes;
use crate::formats::raster::{FileGrid, Raster, Reader, Values};
use crate::formats::regridding::Regridding;
use crate::geo::position_of;
struct Regridded {
    /// With its voids marked and its values unscaled.
    stored: Raster,
    regridding: Regridding,
}

/// The raster's `georef` is that of the even grid already.
pub fn onto_even_axes(mut stored: Raster, axes: Axes, notes: &mut Notes) -> Raster {
    if axes.is_plain() {
        return stored;
    }
    let size = axes.size();
    let regridding =
        Regridding::Axes { east: axes.east.places(), north: axes.north.places(), transposed: axes.transposed };
    let file_grid = FileGrid { size: stored.size, reader: stored.reader.clone(), regridding: regridding.clone() };
    let mut even = Raster { size, storage: None, georef: stored.georef.take(), ..stored.clone() };
    if !axes.east.is_even() || !axes.north.is_even() {
        notes.read(format!("{} has an uneven axis, and is drawn as {} x {} even samples", even.name, size.x, size.y));
        even.values = Values::Floats;
        even.file_grid = Some(file_grid);
    }
    even.reader = Arc::new(Regridded { stored: Raster { scale: 1.0, offset: 0.0, ..stored }, regridding });
    even
}

impl Reader for Regridded {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let in_file = |index| self.regridding.to_file((corner + position_of(index, size)).as_dvec2());
        let positions: Vec<DVec2> = (0..size.element_product() as usize).map(in_file).collect();
        self.stored.resample(channel, &positions)
    }
}
