//! Slope and aspect by Horn's method (1981), with the true lengths and angles of the ground at its own height.

use anyhow::Result;
use glam::{DMat2, DMat3, DVec2, IVec2, UVec2, Vec3Swizzles};

use super::cells::{Block, Heights, index_in};
use super::cut::Grid;
use super::detail::Detail;
use super::means::{FINER, cell_means_m};
use crate::world::World;

/// Those of a block's cells, row by row.
pub struct Slopes {
    /// The rise in a metre, east and north as the map's coordinates have those. NaN beside a void, an edge or a seam.
    gradients: Vec<DVec2>,
}

impl Slopes {
    /// Two rasters may differ by a step that is in neither, so no slope is taken across the seam between them.
    pub fn of(world: &World, grid: &Grid, detail: &Detail, block: Block) -> Result<Self> {
        let centres = block.centres(1);
        let size = block.size + 2;
        let samples = grid.measured_at(world, centres.clone())?;
        let heights_m = if detail.samples_per_cell_in(block.area().grown(1.0)).max_element() > FINER {
            cell_means_m(&centres, detail, &|cells| grid.measured_at(world, cells))?
        } else {
            samples.iter().map(|sample| sample.height_m).collect()
        };
        let heights = Heights { size, values_m: heights_m };
        let plumbs = grid.plumbs_at(centres)?;
        let map_north = grid.georef.sample_to_map().matrix2.inverse() * DVec2::Y;

        let gradient = |cell: UVec2| {
            let index = |x, y| index_in(size, cell.saturating_add_signed(IVec2::new(x, y)));
            let raster = samples[index(0, 0)].raster;
            let height_m = f64::from(heights.at(cell));
            if (-1..=1).any(|y| (-1..=1).any(|x| samples[index(x, y)].raster != raster)) || height_m.is_nan() {
                return DVec2::NAN;
            }
            let at = |x, y| f64::from(heights.values_m[index(x, y)]);
            let column = |x| at(x, -1) + 2.0 * at(x, 0) + at(x, 1);
            let row = |y| at(-1, y) + 2.0 * at(0, y) + at(1, y);
            let rise_per_cell_m = DVec2::new(column(1) - column(-1), row(1) - row(-1)) / 8.0;

            let own = plumbs[index(0, 0)];
            let step = |x, y| {
                let [ahead, behind] = [index(x, y), index(-x, -y)].map(|index| plumbs[index].at_height(height_m));
                let way = (ahead - behind).reject_from_normalized(own.up).normalize();
                way * (ahead.distance(own.at_height(height_m)) + behind.distance(own.at_height(height_m))) / 2.0
            };
            let [along_row, down_column] = [step(1, 0), step(0, 1)];
            let north = (along_row * map_north.x + down_column * map_north.y).normalize();
            let to_level = DMat3::from_cols(north.cross(own.up), north, own.up).transpose();
            let steps_m = DMat2::from_cols((to_level * along_row).xy(), (to_level * down_column).xy());
            steps_m.transpose().inverse() * rise_per_cell_m
        };
        Ok(Self { gradients: (Block { corner: UVec2::ONE, size: block.size }).cells().map(gradient).collect() })
    }

    pub fn slopes_deg(&self) -> Vec<f32> {
        self.gradients.iter().map(|gradient| gradient.length().atan().to_degrees() as f32).collect()
    }

    /// The way downhill, clockwise from the north of the map's coordinates. Level ground has none.
    pub fn aspects_deg(&self) -> Vec<f32> {
        let aspect_deg = |gradient: &DVec2| ((-gradient.x).atan2(-gradient.y).to_degrees() + 360.0) as f32 % 360.0;
        self.gradients
            .iter()
            .map(|gradient| if *gradient == DVec2::ZERO { f32::NAN } else { aspect_deg(gradient) })
            .collect()
    }
}
