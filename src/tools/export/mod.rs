//! Rasters and meshes for other programs, from measured heights alone.

mod bands;
mod cells;
#[cfg_attr(not(feature = "gdal"), path = "without_gdal.rs")]
mod gdal;
mod grid;
mod mesh;
mod nodata;
mod picture;
mod shadow;
mod slope;
mod viewshed;

use std::path::Path;

use anyhow::Result;

pub use cells::Observer;
pub use gdal::check_available as check_geotiff_available;
pub use grid::Grid;

use self::bands::Bands;
use self::gdal::write_geotiff;
use self::nodata::NO_ANGLE;
use crate::world::World;

pub enum Product {
    Height,
    Slope,
    Aspect,
    Shadow,
    Viewshed(Observer),
    Picture,
    Mesh { error_m: Option<f64> },
}

impl Product {
    /// As `--what` has it.
    fn name(&self) -> &'static str {
        match self {
            Self::Height => "height",
            Self::Slope => "slope",
            Self::Aspect => "aspect",
            Self::Shadow => "shadow",
            Self::Viewshed(_) => "viewshed",
            Self::Picture => "picture",
            Self::Mesh { .. } => "mesh",
        }
    }
}

/// Returns a line that says what was written.
pub fn export(world: &World, grid: &Grid, product: &Product, path: &Path) -> Result<String> {
    let (bands, meaning) = match product {
        Product::Mesh { error_m } => return mesh::export(world, grid, *error_m, path),
        Product::Height => (Bands::Numbers(grid.heights(world)?.values_m, f32::MIN), "heights in metres"),
        Product::Slope => (Bands::Numbers(slope::slopes_deg(world, grid)?, NO_ANGLE), "slopes in degrees"),
        Product::Aspect => {
            (Bands::Numbers(slope::aspects_deg(world, grid)?, NO_ANGLE), "aspects in degrees, clockwise from up")
        }
        Product::Shadow => (Bands::Answers(shadow::shadows(world, grid)?), "1 in shadow, 0 in the sun"),
        Product::Viewshed(observer) => {
            (Bands::Answers(viewshed::viewshed(world, grid, observer)?), "1 where visible, 0 where hidden")
        }
        Product::Picture => (Bands::Colors(picture::orthographic(world, grid)?), "the picture from straight above"),
    };
    if bands.is_all_void() {
        tracing::warn!("no cell of {} has data", path.display());
    }
    write_geotiff(path, grid, bands, product.name(), meaning)?;
    let size = grid.size();
    Ok(format!("{} x {} cells of {} m: {meaning}", size.x, size.y, grid.spacing_m() as f32))
}
