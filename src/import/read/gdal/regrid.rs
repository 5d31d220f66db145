//! Resamples a grid whose axes are uneven or transposed onto even ones that run east and north.

use anyhow::Result;
use glam::{DVec2, UVec2, Vec2Swizzles};

use super::axes::Axes;
use crate::import::notes::Notes;
use crate::import::raster::{Raster, Reader, Values};

struct Regridded {
    /// With its voids marked and its values unscaled.
    stored: Raster,
    axes: Axes,
    /// For each even column and row, its position along the file's axis.
    columns: Vec<f64>,
    rows: Vec<f64>,
}

/// The raster's `georef` is that of the even grid already.
pub fn onto_even_axes(mut stored: Raster, axes: Axes, notes: &mut Notes) -> Raster {
    if axes.is_plain() {
        return stored;
    }
    let name = stored.name.clone();
    let size = axes.size();
    let mut values = stored.values;
    if !axes.east.is_even() || !axes.north.is_even() {
        notes.read(format!("{name} has an uneven axis, and is resampled to {} x {} even samples", size.x, size.y));
        values = Values::Floats;
    }
    let georef = stored.georef.take();
    let Raster { channels, scale, offset, .. } = stored;
    let vertical = stored.vertical.clone();
    let stored = Raster { scale: 1.0, offset: 0.0, ..stored };
    let reader = Regridded { stored, columns: axes.east.positions(), rows: axes.north.positions(), axes };
    Raster { channels, georef, vertical, scale, offset, ..Raster::new(name, size, values, reader) }
}

impl Regridded {
    fn in_file(&self, east: f64, north: f64) -> DVec2 {
        let position = DVec2::new(east, north);
        if self.axes.transposed { position.yx() } else { position }
    }
}

impl Reader for Regridded {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let columns = &self.columns[corner.x as usize..][..size.x as usize];
        let rows = &self.rows[corner.y as usize..][..size.y as usize];
        let first = self.in_file(columns[0], rows[0]).as_uvec2();
        let last = self.in_file(columns[columns.len() - 1], rows[rows.len() - 1]).ceil().as_uvec2();
        let extent = last - first + 1;
        let window = self.stored.read(channel, first, extent)?;
        let at = |x: f64, y: f64| {
            f64::from(window[(y as u32 - first.y) as usize * extent.x as usize + (x as u32 - first.x) as usize])
        };
        let mut values = Vec::with_capacity(columns.len() * rows.len());
        for &row in rows {
            for &column in columns {
                let DVec2 { x, y } = self.in_file(column, row);
                let along_row = |y: f64| at(x, y) + (at(x.ceil(), y) - at(x, y)) * x.fract();
                values.push(along_row(y) + (along_row(y.ceil()) - along_row(y)) * y.fract());
            }
        }
        Ok(values)
    }

    fn original_at(&self, sample: DVec2) -> Result<Option<f64>> {
        let in_file = self.in_file(self.axes.east.exact_position(sample.x), self.axes.north.exact_position(sample.y));
        Ok(Some(self.stored.height_at(in_file)?.into()))
    }
}
