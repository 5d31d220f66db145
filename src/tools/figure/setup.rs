//! What a scene's pictures are drawn with, which is not quite the scene.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, UVec2};
use rayon::prelude::*;

use super::piece::Piece;
use super::warp::{OVERSAMPLING, Warp};
use crate::geo::{Body, Lens, View};
use crate::render::RenderSettings;
use crate::scene::{Antialiasing, MAX_DOT_PX, MAX_LINE_PX, Scene};
use crate::world::{Shot, World};

pub struct Setup {
    /// As it was given.
    pub world: Arc<World>,
    /// What the engine draws. Its camera comes with each request.
    pub scene: Scene,
    pub physical: RenderSettings,
    /// What the annotations go by.
    pub annotated: World,
    /// What the GPU draws through.
    pub lens: Lens,
    pub warp: Option<Arc<Warp>>,
    pub pieces: Vec<Piece>,
}

impl Setup {
    /// It takes the `last` warp again if that still fits.
    pub fn new(world: World, last: Option<Arc<Warp>>) -> Result<Self> {
        let optics = world.scene.optics();
        let warp = match last.filter(|warp| warp.optics == optics) {
            None if !optics.is_pinhole() => Some(Arc::new(Warp::new(optics)?)),
            kept => kept,
        };
        let lens = warp.as_ref().map_or(optics.lens(), |warp| warp.pinhole);
        let pieces = Piece::all_of(lens.size_px);

        let mut scene = Scene { camera: Default::default(), path: Vec::new(), ..world.scene.clone() };
        // A picture is the plain average of its samples, whatever was drawn before it.
        scene.view.antialiasing = Some(Antialiasing::None);
        scene.gpu.keep_light.get_or_insert(false);
        // Each piece would have ranges of its own, and silhouettes would step where two meet.
        scene.lod.local &= pieces.len() == 1;
        // The error is an angle. A calibrated camera keeps it even where its pixels are narrowest.
        if let Some(field) = world.scene.camera.is_calibrated().then(|| optics.field()).flatten() {
            scene.lod.pixel_error *= lens.focal_px / field.px_per_radian;
        }
        let mut annotated = world.clone();
        if warp.is_some() {
            scene.lod.texel_pixels *= OVERSAMPLING;
            for vector in &mut scene.vector {
                vector.width = (vector.width * OVERSAMPLING).min(MAX_LINE_PX);
                vector.size = (vector.size * OVERSAMPLING).min(MAX_DOT_PX);
            }
            // These sit in the frame's corners, which the warp cuts off.
            let view = &mut annotated.scene.view;
            [view.legend, view.scale_bar, view.credits, view.color_key] = [false; 4];
        }
        let physical = RenderSettings::physical(&scene);
        scene.view.bounce.get_or_insert(world.terrain().body() == Body::Moon);
        Ok(Self { world: Arc::new(world), scene, physical, annotated, lens, warp, pieces })
    }

    pub fn view_of(&self, shot: Shot) -> View {
        View::new(self.world.shape(), shot.pose, shot.lens(self.lens))
    }

    /// In the coordinates of `camera.position`, from the distances of a finished picture.
    pub fn positions(&self, shot: Shot, distances_m: &[f32]) -> Result<Vec<[f64; 3]>> {
        let view = self.view_of(shot);
        let shape = self.world.shape();
        let width = view.lens.size_px.x;
        let centre_px = |index: usize| UVec2::new(index as u32 % width, index as u32 / width).as_dvec2() + 0.5;
        let position = |(index, &distance_m): (usize, &f32)| {
            let pixel: DVec2 = self.warp.as_ref().map_or_else(|| centre_px(index), |warp| warp.sources_px[index]);
            let point = view.eye + view.ray(pixel) * f64::from(distance_m);
            if distance_m.is_finite() { shape.position_of(point).into() } else { [f64::NAN; 3] }
        };
        let mut positions: Vec<[f64; 3]> = distances_m.par_iter().enumerate().map(position).collect();
        self.world.as_written(&mut positions)?;
        Ok(positions)
    }
}
