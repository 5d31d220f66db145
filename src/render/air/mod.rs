//! The atmosphere (Hillaire, 2020): what it is made of, and tables of how light crosses it.

mod shell;
mod tables;

use anyhow::Result;
use ash::vk;
use glam::Vec3;
use half::f16;

pub use shell::Air;

use self::tables::{Table, Tables};
use super::frame::Samplers;
use crate::constants::{SCATTERING_BINDING, TRANSMITTANCE_BINDING};
use crate::vulkan::{Binding, Frames, Image, ImageDescription, Resource, Usage};

/// The tables that depend on the air alone, on the GPU. `shaders/common/air_tables.glsl` reads them.
pub struct AirTables {
    pub air: Option<Air>,
    transmittance: Image,
    /// Layer 0 is multiple scattering, and layer 1 the sky's light on level ground.
    scattering: Image,
}

impl AirTables {
    pub fn new(frames: &mut Frames, air: Option<Air>) -> Result<Self> {
        let tables = air.map_or_else(Tables::unread, Tables::new);
        Ok(Self {
            air,
            transmittance: upload(frames, "transmittance table", &[&tables.transmittance])?,
            scattering: upload(frames, "scattering tables", &[&tables.multiple_scattering, &tables.skylight])?,
        })
    }

    pub fn bindings<'a>(&'a self, samplers: &'a Samplers) -> [Binding<'a>; 2] {
        [
            (TRANSMITTANCE_BINDING, Resource::Sampled(&self.transmittance, &samplers.linear)),
            (SCATTERING_BINDING, Resource::Sampled(&self.scattering, &samplers.linear)),
        ]
    }
}

/// What the air in view depends on, besides the settings.
#[derive(Clone, Copy, PartialEq)]
pub struct Vantage {
    pub over_floor_m: f32,
    /// From the nadir to the floor's rim, and to the air's.
    pub rim_angles: [f32; 2],
    pub up: Vec3,
    pub to_sun: Vec3,
    pub sun_bearing: Vec3,
}

impl Vantage {
    /// Whether the air looks the same from both, to well within one code of the picture.
    pub fn is_like(self, other: Self) -> bool {
        const MOST_RISE_SHARE: f32 = 0.002;
        const MOST_SUN_RISE: f32 = 5e-5;
        (self.over_floor_m / other.over_floor_m - 1.0).abs() < MOST_RISE_SHARE
            && (self.up.dot(self.to_sun) - other.up.dot(other.to_sun)).abs() < MOST_SUN_RISE
    }
}

/// Several tables, of one size, become the layers of an array.
fn upload(frames: &mut Frames, name: &str, tables: &[&Table]) -> Result<Image> {
    let usages = &[Usage::CopyTarget, Usage::ShaderRead];
    let mut description = ImageDescription::plain(vk::Format::R16G16B16A16_SFLOAT, tables[0].size, usages);
    description.layers = (tables.len() > 1).then_some(tables.len() as u32);
    let pack = |texel: &Vec3| texel.extend(1.0).to_array().map(f16::from_f32);
    let texels: Vec<[f16; 4]> = tables.iter().flat_map(|table| &table.texels).map(pack).collect();
    frames.filled_image(name, description, bytemuck::cast_slice(&texels))
}
