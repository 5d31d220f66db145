//! Works out the light of the tiles that the cache has chosen: first their far horizons, and then the rest.

use anyhow::Result;
use glam::UVec2;

use crate::constants::{FAR_HORIZON_SAMPLES, FAR_HORIZONS_BINDING, LIGHT_SAMPLES, LIGHT_TARGET_BINDING};
use crate::render::frame::{Frame, Setup, workgroups_over};
use crate::vulkan::{Commands, ComputePipeline, Resource, Usage};

pub const NAME: &str = "shadows";

pub struct ShadowPass {
    far_horizon: ComputePipeline,
    tile_light: ComputePipeline,
}

impl ShadowPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        Ok(Self {
            far_horizon: setup.compute("shadows/far_horizon.comp")?,
            tile_light: setup.compute("shadows/tile_light.comp")?,
        })
    }

    pub fn record(&self, commands: &mut Commands, frame: &Frame) {
        let far_horizons = &frame.light.far_horizons.image;
        let light = &frame.light.tiles.image;
        let own = [
            (FAR_HORIZONS_BINDING, Resource::StorageImage(far_horizons)),
            (LIGHT_TARGET_BINDING, Resource::StorageImage(light)),
        ];
        let job_count = frame.light.jobs.len() as u32;
        // A frame with no jobs still has the pass, so that its mean time is that of all frames.
        commands.pass(NAME, |commands| {
            let steps = [(&self.far_horizon, FAR_HORIZON_SAMPLES), (&self.tile_light, LIGHT_SAMPLES)];
            for (pipeline, side) in steps.into_iter().filter(|_| job_count > 0) {
                commands.barrier(&[far_horizons.to(Usage::Storage), light.to(Usage::Storage)]);
                let workgroups = workgroups_over(UVec2::splat(side)).with_z(job_count);
                commands.compute(pipeline, &[frame.shared, &own]).dispatch(&(), workgroups);
            }
        });
    }
}
