//! Veils each pixel's radiance with the air in front of it.
//!
//! Rays are marched only for two small tables, which the pixels then read: the sky view, for rays that meet no ground,
//! and the aerial perspective, which has a slice for each step along the way. Frames that keep light keep these too,
//! until the eye or the sun rises or sinks.

use anyhow::Result;
use ash::vk;
use glam::{UVec2, UVec3};

use crate::constants::{
    AERIAL_PERSPECTIVE_BINDING, AIR_RAYS_A_WORKGROUP, AIR_VIEW_COLUMNS, AIR_VIEW_ROWS, AIR_VIEW_STEPS, DEPTH_BINDING,
    RADIANCE_BINDING, SKY_VIEW_BINDING,
};
use crate::render::air::Vantage;
use crate::render::frame::{Frame, Setup, workgroups_over};
use crate::vulkan::{Binding, Commands, ComputePipeline, Image, ImageDescription, Resource, Usage};

pub const NAME: &str = "atmosphere";

const TABLE_SIZE: UVec2 = UVec2::new(AIR_VIEW_COLUMNS, AIR_VIEW_ROWS);

pub struct AtmospherePass {
    table_pipeline: ComputePipeline,
    /// `None` where the resolve does its work.
    pixel_pipeline: Option<ComputePipeline>,
    sky_view: Image,
    aerial_perspective: Image,
    /// What the tables are made for.
    vantage: Option<Vantage>,
    are_tables_due: bool,
}

impl AtmospherePass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        // Each veil is two layers: the light that it adds, and the share that it takes.
        let table = |name, veils: u32| {
            let usages = &[Usage::Storage, Usage::ShaderRead];
            let description = ImageDescription::array(vk::Format::R16G16B16A16_SFLOAT, TABLE_SIZE, 2 * veils, usages);
            Image::new(setup.frames.gpu(), name, description)
        };
        let veils_here = !setup.veils_in_resolve();
        Ok(Self {
            sky_view: table("sky view", 1)?,
            aerial_perspective: table("aerial perspective", AIR_VIEW_STEPS)?,
            table_pipeline: setup.compute("atmosphere/tables.comp")?,
            pixel_pipeline: veils_here.then(|| setup.compute("atmosphere/atmosphere.comp")).transpose()?,
            vantage: None,
            are_tables_due: true,
        })
    }

    pub fn forget_tables(&mut self) {
        self.vantage = None;
    }

    /// The very same vantage would give the very same tables, so even a picture's samples share them.
    pub fn prepare(&mut self, vantage: Vantage, keeps_light: bool) {
        let will_do = |kept: Vantage| kept == vantage || keeps_light && kept.is_like(vantage);
        self.are_tables_due = !self.vantage.is_some_and(will_do);
        if self.are_tables_due {
            self.vantage = Some(vantage);
        }
    }

    /// Returns the sky view.
    pub fn record_tables(&self, commands: &mut Commands, frame: &Frame) -> &Image {
        let Self { sky_view, aerial_perspective, .. } = self;
        // A frame that keeps the tables still has the pass, so that its mean time is that of all frames.
        commands.pass(NAME, |commands| {
            if !self.are_tables_due {
                return;
            }
            commands.barrier(&[sky_view.discarded_to(Usage::Storage), aerial_perspective.discarded_to(Usage::Storage)]);
            let bindings = [
                (SKY_VIEW_BINDING, Resource::StorageImage(sky_view)),
                (AERIAL_PERSPECTIVE_BINDING, Resource::StorageImage(aerial_perspective)),
            ];
            let workgroups = UVec3::new(AIR_VIEW_COLUMNS / AIR_RAYS_A_WORKGROUP, AIR_VIEW_ROWS, 1);
            commands.compute(&self.table_pipeline, &[frame.shared, &bindings]).dispatch(&(), workgroups);
        });
        sky_view
    }

    /// Returns the tables for the resolve, where that is to veil the pixels.
    pub fn record_veil<'a>(
        &'a self,
        commands: &mut Commands,
        frame: &'a Frame,
        depth: &Image,
        radiance: &Image,
    ) -> Option<[Binding<'a>; 2]> {
        let Self { sky_view, aerial_perspective, .. } = self;
        commands.barrier(&[sky_view.to(Usage::ShaderRead), aerial_perspective.to(Usage::ShaderRead)]);
        let tables = [
            (SKY_VIEW_BINDING, Resource::Sampled(sky_view, &frame.samplers.linear)),
            (AERIAL_PERSPECTIVE_BINDING, Resource::Sampled(aerial_perspective, &frame.samplers.linear)),
        ];
        let Some(pipeline) = &self.pixel_pipeline else { return Some(tables) };
        commands.pass(NAME, |commands| {
            commands.barrier(&[depth.to(Usage::ShaderRead), radiance.to(Usage::Storage)]);
            let own = [
                (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
                (RADIANCE_BINDING, Resource::StorageImage(radiance)),
            ];
            commands.compute(pipeline, &[frame.shared, &own, &tables]).dispatch(&(), workgroups_over(frame.size()));
        });
        None
    }
}
