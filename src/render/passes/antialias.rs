//! Temporal antialiasing: each frame looks through another part of its pixels, and the last few are averaged.

use std::rc::Rc;

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::resolve::{PICTURE_FORMAT, picture_target};
use crate::constants::{
    ANTIALIASED_BINDING, DEPTH_BINDING, HISTORY_BINDING, HISTORY_FRAMES, PICTURE_BINDING, REPROJECTION_BINDING,
};
use crate::geo::View;
use crate::render::blocks::Reprojection;
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Commands, ComputePipeline, Gpu, HostBuffer, Image, Resource, Usage};

pub const NAME: &str = "antialias";

const LAYERS: usize = HISTORY_FRAMES as usize;
/// In sixteenths of a pixel. No two share a row or a column.
const JITTERS: [[i8; 2]; LAYERS] = [[-7, -3], [1, 5], [5, -7], [-3, 1], [7, 3], [-1, -5], [-5, 7], [3, -1]];

/// How far to move the lens of a frame.
pub fn jitter_px(frame_number: u64) -> DVec2 {
    DVec2::from(JITTERS[frame_number as usize % LAYERS].map(f64::from)) / 16.0
}

pub struct AntialiasPass {
    pipeline: ComputePipeline,
    /// By turn.
    reprojections: Vec<HostBuffer>,
    /// A layer for each of the last frames.
    history: Target,
    /// Of the layers that have been filled.
    views: Vec<View>,
    next_layer: usize,
    antialiased: Target,
}

impl AntialiasPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let gpu = setup.frames.gpu();
        let block = |turn| HostBuffer::for_shaders(gpu, &format!("reprojection {turn}"), size_of::<Reprojection>());
        Ok(Self {
            reprojections: (0..setup.frames.count()).map(block).collect::<Result<_>>()?,
            pipeline: setup.compute("antialias/antialias.comp")?,
            history: Target::new("history", PICTURE_FORMAT, &[Usage::Storage]).with_layers(HISTORY_FRAMES),
            views: Vec::with_capacity(LAYERS),
            next_layer: 0,
            antialiased: picture_target(),
        })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.views.clear();
        self.next_layer = 0;
        self.history.resize(gpu, size)?;
        self.antialiased.resize(gpu, size)
    }

    /// The view's lens has been moved by `jitter_px`.
    pub fn prepare(&mut self, turn: usize, view: View, jitter_px: DVec2) -> Result<()> {
        let layer = self.next_layer;
        self.next_layer = (layer + 1) % LAYERS;
        match self.views.get_mut(layer) {
            Some(oldest) => *oldest = view,
            None => self.views.push(view),
        }
        self.reprojections[turn].write(0, &[Reprojection::new(&self.views, layer, jitter_px)])
    }

    /// Returns the antialiased picture.
    pub fn record(&self, commands: &mut Commands, frame: &Frame, depth: &Image, picture: &Image) -> &Image {
        let history = self.history.image();
        let antialiased = self.antialiased.image();
        commands.pass(NAME, |commands| {
            commands.barrier(&[
                depth.to(Usage::ShaderRead),
                picture.to(Usage::Storage),
                history.to(Usage::Storage),
                antialiased.discarded_to(Usage::Storage),
            ]);
            let bindings = [
                (REPROJECTION_BINDING, Resource::Uniforms(&self.reprojections[frame.turn])),
                (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
                (PICTURE_BINDING, Resource::StorageImage(picture)),
                (HISTORY_BINDING, Resource::StorageImage(history)),
                (ANTIALIASED_BINDING, Resource::StorageImage(antialiased)),
            ];
            frame.for_each_pixel(commands, &self.pipeline, &bindings);
        });
        antialiased
    }
}
