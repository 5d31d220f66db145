//! An eye over the measured ground, where rays start and end.

use anyhow::Result;
use glam::{DVec2, DVec3};

use crate::support::refuse;
use crate::tools::grid::{Block, Grid, Plumb};
use crate::world::World;

#[derive(Clone, Copy)]
pub struct Observer {
    pub plumb: Plumb,
    pub ground_m: f64,
    /// Over the ground.
    pub eye_m: f64,
}

impl Observer {
    /// At a point in the coordinates that users give. It must have a height.
    pub fn at(world: &World, point: DVec2, eye_m: f64) -> Result<Self> {
        let locator = world.locator();
        let coordinates = locator.point_to_terrain(point)?;
        let ground_m = world.source.measured_m(&[coordinates])?[0];
        if ground_m.is_nan() {
            let place = if locator.has_cell_at(coordinates) { "in a void" } else { "off the terrain" };
            refuse!("the observer at {},{} stands {place}", point.x, point.y);
        }
        let mut place = [point];
        if !locator.is_on_a_body() {
            locator.terrain_to_file(&mut place)?;
        }
        Ok(Self { plumb: Plumb::at(place[0], world.manifest().ellipsoid()), ground_m: ground_m.into(), eye_m })
    }

    /// On the centre of each cell, row by row. The ground is NaN where nothing was measured.
    pub fn on_cells(world: &World, grid: &Grid, block: Block, eye_m: f64) -> Result<Vec<Self>> {
        let heights_m = grid.heights_at(world, block.centres(0))?;
        let plumbs = grid.plumbs_at(block.centres(0))?;
        Ok(plumbs
            .into_iter()
            .zip(heights_m)
            .map(|(plumb, ground_m)| Self { plumb, ground_m: ground_m.into(), eye_m })
            .collect())
    }

    pub fn eye(&self) -> DVec3 {
        self.plumb.at_height(self.ground_m + self.eye_m)
    }
}
