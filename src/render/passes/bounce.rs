//! Lights airless ground by the sunlit ground that it sees.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Result;
use glam::UVec2;

use super::shade::RADIANCE_FORMAT;
use crate::constants::{BOUNCE_BINDING, BOUNCE_TEXEL_PX, DEPTH_BINDING, RADIANCE_BINDING};
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Commands, ComputePipeline, Gpu, Image, Resource, Usage};

pub const NAME: &str = "bounce";

pub struct BouncePass {
    gather: ComputePipeline,
    spread: ComputePipeline,
    gathered: Target,
    /// The plan that it holds the light of. All the samples of a picture share that.
    plan_number: Cell<Option<u64>>,
}

impl BouncePass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        Ok(Self {
            gather: setup.compute("bounce/gather.comp")?,
            spread: setup.compute("bounce/spread.comp")?,
            gathered: Target::new("bounced light", RADIANCE_FORMAT, &[Usage::Storage]),
            plan_number: Cell::new(None),
        })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.plan_number.set(None);
        self.gathered.resize(gpu, texels_over(size))
    }

    pub fn record(&self, commands: &mut Commands, frame: &Frame, depth: &Image, radiance: &Image) {
        let gathered = self.gathered.image();
        let bindings = [
            (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
            (BOUNCE_BINDING, Resource::StorageImage(gathered)),
            (RADIANCE_BINDING, Resource::StorageImage(radiance)),
        ];
        commands.pass(NAME, |commands| {
            commands.barrier(&[depth.to(Usage::ShaderRead)]);
            if self.plan_number.replace(Some(frame.plan_number)) != Some(frame.plan_number) {
                commands.barrier(&[gathered.discarded_to(Usage::Storage)]);
                frame.for_each_texel(commands, &self.gather, &bindings, texels_over(frame.size()));
            }
            commands.barrier(&[gathered.to(Usage::Storage), radiance.to(Usage::Storage)]);
            frame.for_each_pixel(commands, &self.spread, &bindings);
        });
    }
}

fn texels_over(size: UVec2) -> UVec2 {
    size.map(|side| side.div_ceil(BOUNCE_TEXEL_PX))
}
