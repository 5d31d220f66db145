//! Stands in for `recompile.rs` in a build without a shader compiler, and refuses what would need one.

use std::path::Path;

use anyhow::Result;

use super::shaders::Shaders;
use crate::support::refuse;

impl Shaders {
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        if folder.is_some() {
            refuse!("gpu.shaders needs a build with the `shader-compiler` feature");
        }
        Ok(Self::default())
    }
}
