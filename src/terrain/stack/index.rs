//! Finds the rasters that lie near a place, without a look at the others.

use glam::DVec3;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::reach::{NEAR_RADII, Reach, sphere_of};
use crate::geo::{Node, Shape};

/// Stands for infinity, which an R-tree cannot hold.
const FAR_M: f64 = 1e18;

/// An R-tree of boxes in world space, each with its raster's place in a list.
#[derive(Clone, Default)]
pub struct RasterIndex(RTree<GeomWithData<Rectangle<[f64; 3]>, usize>>);

impl RasterIndex {
    pub fn of(reaches: impl Iterator<Item = Reach>) -> Self {
        let entry = |(place, reach): (usize, Reach)| {
            GeomWithData::new(Rectangle::from_aabb(cube(reach.centre, reach.radius_m.min(FAR_M))), place)
        };
        Self(RTree::bulk_load(reaches.enumerate().map(entry).collect()))
    }

    /// The places of the rasters that may be [near](Reach::is_near) a node, in no order.
    pub fn near(&self, shape: &Shape, node: Node) -> impl Iterator<Item = usize> {
        let (middle, radius_m) = sphere_of(shape, node);
        self.0.locate_in_envelope_intersecting(cube(middle, NEAR_RADII * radius_m)).map(|found| found.data)
    }

    /// The places of the rasters that may hold any of the points, in rising order.
    pub fn around(&self, points: &[DVec3]) -> Vec<usize> {
        let low = points.iter().copied().fold(DVec3::splat(FAR_M), DVec3::min);
        let high = points.iter().copied().fold(DVec3::splat(-FAR_M), DVec3::max);
        let found = self.0.locate_in_envelope_intersecting(AABB::from_corners(low.to_array(), high.to_array()));
        let mut places: Vec<usize> = found.map(|found| found.data).collect();
        places.sort_unstable();
        places
    }
}

fn cube(centre: DVec3, radius_m: f64) -> AABB<[f64; 3]> {
    AABB::from_corners((centre - radius_m).to_array(), (centre + radius_m).to_array())
}
