//! The pyramid that a selection was culled by.

use glam::{DVec2, DVec3};

use super::FrozenView;
use super::view::GroundLine;
use crate::lod::Ground;

/// Rays along each side of the frame.
const RAYS_ON_A_SIDE: u32 = 48;

pub struct Frustum {
    /// In world space.
    pub edges: Vec<[DVec3; 2]>,
    /// Where its sides meet the ground.
    pub footprint: GroundLine,
}

impl Frustum {
    pub fn new(frozen_view: &FrozenView, ground: Ground) -> Self {
        let view = &frozen_view.view;
        let size_px = view.lens.size_px.as_dvec2();
        let corners_px = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y].map(|corner| corner * size_px);

        // An edge ends on the ground, or else as far off as the farthest patch.
        let length_m = |pixel| ground.pick(view, pixel).map_or(frozen_view.farthest_m, |hit| hit.distance(view.eye));
        let lengths_m = corners_px.map(length_m);
        // It has no far plane, so a rectangle halfway down its shortest edge shows its shape.
        let to_rectangle_m = 0.5 * lengths_m.into_iter().fold(f64::INFINITY, f64::min);
        let along = |pixel, distance_m: f64| view.eye + view.ray(pixel) * distance_m;

        let mut edges = Vec::new();
        let mut footprint = Vec::new();
        for (index, corner_px) in corners_px.into_iter().enumerate() {
            let next_px = corners_px[(index + 1) % corners_px.len()];
            edges.push([view.eye, along(corner_px, lengths_m[index])]);
            edges.push([along(corner_px, to_rectangle_m), along(next_px, to_rectangle_m)]);
            for step in 0..=RAYS_ON_A_SIDE {
                let pixel = corner_px.lerp(next_px, f64::from(step) / f64::from(RAYS_ON_A_SIDE));
                let position = ground.pick(view, pixel).map(|hit| ground.shape.position_of(hit));
                footprint.push(position.map(|position| position.with_z(position.z / ground.exaggeration)));
            }
        }
        Self { edges, footprint }
    }
}
