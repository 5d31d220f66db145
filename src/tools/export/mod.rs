//! Rasters and meshes for other programs, from measured heights alone.

mod difference;
#[cfg_attr(not(feature = "gdal"), path = "without_gdal.rs")]
mod geotiff;
mod mesh;
mod picture;
mod product;

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::grid::{Block, Detail, Grid, RasterGrid};
use crate::support::Progress;
use crate::world::World;

pub use difference::OtherTerrain;
pub use geotiff::check_available as check_geotiff_available;
pub use product::{Product, Viewshed};

/// Cells along a block, which is made whole and then written.
const BLOCK_SIDE: u32 = 256;

/// Returns a line that says what was written. Only a few blocks are in memory at a time.
pub fn export(world: &World, grid: &Grid, product: &Product, path: &Path) -> Result<String> {
    let detail = Detail::of(&RasterGrid::all_of(world)?, grid)?;
    if let Product::Mesh { error_m } = product {
        return mesh::export(world, grid, &detail, *error_m, path);
    }
    let label = product.label();
    let mut file = geotiff::GeoTiff::create(path, grid, &label)?;
    let progress = Progress::new("exporting");
    progress.add_work(Block::whole(grid.size()).cell_count() as u64);
    let mut has_data = false;
    let mut write = |block: Block, values: Vec<f32>| {
        has_data |= values.iter().any(|value| !value.is_nan());
        progress.advance(block.cell_count() as u64)?;
        file.write(block, values)
    };
    if let Product::Picture = product {
        picture::draw(world, grid, &mut write)?;
    } else {
        let values_of = product.maker(world, grid, &detail)?;
        let mut blocks = Block::whole(grid.size()).parts(BLOCK_SIDE).peekable();
        while blocks.peek().is_some() {
            let batch: Vec<Block> = blocks.by_ref().take(2 * rayon::current_num_threads()).collect();
            let made = batch.par_iter().map(|&block| values_of(block)).collect::<Result<Vec<_>>>()?;
            batch.into_iter().zip(made).try_for_each(|(block, values)| write(block, values))?;
        }
    }
    progress.finish();
    world.source.check_unchanged()?;
    if let Product::Difference(other) = product {
        other.world.source.check_unchanged()?;
    }
    if !has_data {
        tracing::warn!("no cell of {} has data", path.display());
    }
    file.commit()?;
    let size = grid.size();
    let cell_m = grid.cell_lengths_m(grid.georef.middle_sample())?.y as f32;
    Ok(format!("{} x {} cells of {cell_m} m: {}", size.x, size.y, label.meaning))
}
