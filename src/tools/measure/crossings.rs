//! Where a line crosses the edges of the cells that it passes, since its heights turn only there.

use anyhow::Result;
use glam::{DVec2, FloatExt};

use super::line::Station;
use crate::geo::{Course, SampleBox};
use crate::tools::grid::RasterGrid;
use crate::world::World;

/// A point this many cells from an edge lies on it, but for rounding.
const ON_EDGE: f64 = 1e-6;

/// Stations, each with the raster whose edge it lies on. They have no heights yet, and are in no order.
///
/// `guides` lie so close that the line is straight between them on any grid. `None` if there are more than `most`.
pub fn crossings(
    world: &World,
    rasters: &[RasterGrid],
    guides: &[Station],
    most: usize,
) -> Result<Option<Vec<(Station, u32)>>> {
    let geodesy = world.geodesy();
    let mut found = Vec::new();
    for RasterGrid { grid, raster, extent, .. } in rasters {
        let mut cells: Vec<DVec2> = guides.iter().map(|guide| guide.point).collect();
        grid.given_to_cells(world, &mut cells)?;
        let turn = grid.georef.units_per_turn().map(|turn| turn / grid.georef.step().x);
        let goes_round = grid.georef.columns_per_turn().is_some();
        let reach = extent.grown_by(DVec2::new(if goes_round { f64::INFINITY } else { 0.0 }, 0.0));
        for (ends, &[from, mut to]) in guides.windows(2).zip(cells.array_windows()) {
            to.x -= turn.map_or(0.0, |turn| ((to.x - from.x) / turn).round() * turn);
            let own = SampleBox { low: from.min(to), high: from.max(to) };
            let Some(within) = own.intersection(reach).filter(|_| from.is_finite() && to.is_finite()) else { continue };
            let course = geodesy.course(ends[0].point, ends[1].point);
            for axis in (0..2).filter(|&axis| own.extent()[axis] > ON_EDGE) {
                let edges = (within.low[axis] - ON_EDGE).ceil() as i64..=(within.high[axis] + ON_EDGE).floor() as i64;
                for share in edges.map(|edge| ((edge as f64 - from[axis]) / (to - from)[axis]).clamp(0.0, 1.0)) {
                    let point = geodesy.follow(ends[0].point, Course { length_m: course.length_m * share, ..course });
                    let distance_m = ends[0].distance_m.lerp(ends[1].distance_m, share);
                    found.push((Station { distance_m, point, height_m: f32::NAN }, *raster));
                    if found.len() > most {
                        return Ok(None);
                    }
                }
            }
        }
    }
    Ok(Some(found))
}
