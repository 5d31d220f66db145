//! Stands in for `recompile.rs` in a build without a shader compiler, and refuses what would need one.

use anyhow::Result;

use super::RenderSettings;
use super::shaders::Shaders;
use crate::support::refuse;

impl Shaders {
    pub fn load(settings: &RenderSettings) -> Result<Self> {
        if settings.gpu.shaders.is_some() || !settings.pass.is_empty() {
            refuse!("gpu.shaders and [[pass]] need a build with the `shader-compiler` feature");
        }
        Ok(Self::default())
    }
}
