//! Casts rays from the camera onto the ground.

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use crate::geo::View;
use crate::lod::Ground;
use crate::world::World;

/// Rays across the picture's longer side.
const RAYS_ACROSS: f64 = 32.0;

/// Ground that is nearer than a point by less than this share does not hide it.
const HIDING_SHARE: f64 = 0.02;

/// A point is looked for this far above itself, so that the ground on which it lies does not hide it.
const LIFT_PX: f64 = 2.0;

/// On a globe, a point is round the back once the cosine between its up and the way to the eye falls to this.
pub const FAR_SIDE_COS: f64 = -0.2;

/// The ground from one camera.
#[derive(Clone, Copy)]
pub struct Viewpoint<'a> {
    pub world: &'a World,
    pub ground: Ground<'a>,
    pub view: &'a View,
    /// Of egui's points.
    pub pixels_per_point: f64,
}

impl Viewpoint<'_> {
    /// In world space, as drawn.
    pub fn on_ground(&self, coordinates: DVec2) -> DVec3 {
        self.ground.shape.to_world(coordinates.extend(self.ground.height_m(coordinates)))
    }

    pub fn up_at(&self, point: DVec3) -> DVec3 {
        self.ground.shape.local_frame(self.ground.shape.position_of(point).xy()).z_axis
    }

    /// The cosine between a point's up and the way to the eye.
    pub fn facing_cos(&self, point: DVec3) -> f64 {
        self.up_at(point).dot((self.view.eye - point).normalize())
    }

    pub fn metres_per_pixel_at(&self, point: DVec3) -> f64 {
        (point - self.view.eye).dot(self.view.axes.z_axis) / self.view.lens.focal_px
    }

    /// `None` outside the picture.
    pub fn pixel_of(&self, point: DVec3) -> Option<DVec2> {
        let size_px = self.view.lens.size_px.as_dvec2();
        self.view.project(point).filter(|pixel| pixel.min_element() >= 0.0 && pixel.cmplt(size_px).all())
    }

    pub fn sees(&self, point: DVec3) -> bool {
        let lifted = point + self.up_at(point) * LIFT_PX * self.metres_per_pixel_at(point);
        let Some(pixel) = self.view.project(lifted) else { return false };
        let least_m = lifted.distance(self.view.eye) * (1.0 - HIDING_SHARE);
        // From far off, that share would reach round a globe.
        let faces_eye = !self.ground.shape.is_globe() || self.facing_cos(point) > FAR_SIDE_COS;
        faces_eye && self.ground.pick(self.view, pixel).is_none_or(|met| met.distance(self.view.eye) >= least_m)
    }
}

/// Where the ray through a pixel meets the ground.
#[derive(Clone, Copy)]
pub struct GroundHit {
    pub pixel: DVec2,
    /// Coordinates, and the height before exaggeration.
    pub position: DVec3,
}

/// A grid of hits over the picture, row by row. The sky has none.
pub struct GroundHits {
    size: UVec2,
    all: Vec<Option<GroundHit>>,
}

impl GroundHits {
    pub(super) fn take(viewpoint: Viewpoint) -> Self {
        let size_px = viewpoint.view.lens.size_px.as_dvec2();
        let size = (size_px / size_px.max_element() * RAYS_ACROSS).ceil().as_uvec2();
        let hit_at = |index: u32| {
            let pixel = (UVec2::new(index % size.x, index / size.x).as_dvec2() + 0.5) / size.as_dvec2() * size_px;
            let position = viewpoint.ground.shape.position_of(viewpoint.ground.pick(viewpoint.view, pixel)?);
            // A ray that passes under a plane's rim meets its side.
            let height_m = viewpoint.ground.height_m(position.xy()) / viewpoint.ground.exaggeration;
            Some(GroundHit { pixel, position: position.with_z(height_m) })
        };
        Self { size, all: (0..size.element_product()).map(hit_at).collect() }
    }

    pub fn height_range_m(&self) -> Option<[f64; 2]> {
        let heights_m = || self.all.iter().flatten().map(|hit| hit.position.z);
        Some([heights_m().reduce(f64::min)?, heights_m().reduce(f64::max)?])
    }

    /// Each with the one to its right, and with the one under it.
    pub fn neighbours(&self) -> Vec<[GroundHit; 2]> {
        let width = self.size.x as usize;
        let beside = self.all.chunks(width).flat_map(|row| row.iter().zip(&row[1..]));
        let under = self.all.iter().zip(&self.all[width..]);
        beside.chain(under).filter_map(|(first, second)| Some([(*first)?, (*second)?])).collect()
    }
}
