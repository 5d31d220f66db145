//! Which tiles a raster has a part in. It is asked while frames are planned, so it is one distance between spheres.

use glam::{DVec2, DVec3};

use crate::geo::{Node, Shape};

/// Covers what a few points miss of a map's outline, and how far a globe's nodes stray from their usual size.
const MARGIN: f64 = 1.2;

#[derive(Clone, Copy)]
pub struct Reach {
    shape: Shape,
    /// In world space, at height 0.
    pub centre: DVec3,
    /// Infinite for a raster that may lie anywhere.
    pub radius_m: f64,
}

/// The most node radii from a raster at which a node is near it.
pub const NEAR_RADII: f64 = 3.0;

/// The middle of a node in world space at height 0, and a radius that holds the node and its apron.
pub fn sphere_of(shape: &Shape, node: Node) -> (DVec3, f64) {
    let middle = shape.coordinates(node.point(DVec2::splat(0.5)));
    (shape.plain_point(middle), node_radius_m(shape, node.level))
}

fn node_radius_m(shape: &Shape, level: u8) -> f64 {
    shape.root_size_m().length() / 2.0 * MARGIN * 0.5f64.powi(level.into())
}

impl Reach {
    pub fn everywhere(shape: Shape) -> Self {
        Self { shape, centre: DVec3::ZERO, radius_m: f64::INFINITY }
    }

    /// `coordinates` are spread evenly over the raster, its corners included.
    pub fn around(shape: Shape, coordinates: &[DVec2]) -> Self {
        if !coordinates.iter().all(|point| point.is_finite()) {
            return Self::everywhere(shape);
        }
        let points: Vec<DVec3> = coordinates.iter().map(|&point| shape.plain_point(point)).collect();
        let centre = points.iter().sum::<DVec3>() / points.len() as f64;
        let radius_m = points.iter().map(|point| point.distance(centre)).fold(0.0, f64::max);
        Self { shape, centre, radius_m: radius_m * MARGIN }
    }

    /// False only if the node and its apron hold none of the raster.
    pub fn touches(&self, node: Node) -> bool {
        self.is_within(node, 1.0)
    }

    /// Also true of the neighbours of a node that it touches, without which that node would not show in full. If it is
    /// true of a node, it is of its parent.
    pub fn is_near(&self, node: Node) -> bool {
        self.is_within(node, NEAR_RADII)
    }

    /// No fewer than the nodes down to a level that are near.
    pub fn count_down_to(&self, deepest_level: u8) -> u64 {
        let at_level = |level: u8| {
            let all = self.shape.nodes_across(level).as_u64vec2().element_product() * self.shape.roots().count() as u64;
            let narrowest_m = self.shape.root_size_m().min_element() * 0.5f64.powi(level.into()) / MARGIN;
            let across = 2.0 * (self.radius_m + NEAR_RADII * node_radius_m(&self.shape, level)) / narrowest_m + 1.0;
            // Equirectangular nodes narrow towards the poles without end.
            if matches!(self.shape, Shape::Equirectangular { .. }) { all } else { all.min((across * across) as u64) }
        };
        (0..=deepest_level).map(at_level).sum()
    }

    fn is_within(&self, node: Node, node_radii: f64) -> bool {
        if self.radius_m.is_infinite() {
            return true;
        }
        let (middle, node_radius_m) = sphere_of(&self.shape, node);
        middle.distance(self.centre) <= self.radius_m + node_radii * node_radius_m
    }
}
