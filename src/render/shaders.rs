//! The compiled shaders, by name.

use std::borrow::Cow;

use super::variant::Variant;
use crate::vulkan::Shader;

/// What `build.rs` compiled.
pub const BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/shaders.rs"));

pub struct Shaders {
    spirv: Vec<(&'static str, Cow<'static, [u8]>)>,
}

impl Shaders {
    pub fn built_in() -> Self {
        Self { spirv: BUILT_IN.iter().map(|&(name, spirv)| (name, spirv.into())).collect() }
    }

    /// Compiles the shaders of the checkout that this was built in.
    #[cfg(feature = "shader-reload")]
    pub fn recompiled() -> anyhow::Result<Self> {
        let compiled = super::glsl::compile_all(env!("CARGO_MANIFEST_DIR").as_ref()).map_err(anyhow::Error::msg)?;
        Ok(Self { spirv: compiled.into_iter().map(|(name, spirv)| (name, spirv.into())).collect() })
    }

    /// `name` is one that `glsl.rs` lists.
    pub fn get(&self, name: &str, variant: &Variant) -> Shader {
        let (_, spirv) = self.spirv.iter().find(|(known, _)| *known == name).expect("glsl.rs lists every shader");
        // SAFETY: this is shaderc's output for our own GLSL, and tests hold it to core capabilities and to the blocks
        // in `blocks`. It indexes images only by pixels inside `camera.sizePx`, which is the size of every target, and
        // the page table only modulo its length, and the lists of patches and pieces only under their counts. The product's tests run each pass under the validation layer.
        unsafe { Shader::new(name, spirv, &variant.constants) }
    }
}

/// The files that [`Shaders::recompiled`] reads.
#[cfg(feature = "shader-reload")]
pub fn source_files() -> Vec<std::path::PathBuf> {
    let list = |folder: std::path::PathBuf| std::fs::read_dir(folder).into_iter().flatten().flatten();
    let passes = list(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders").into());
    passes.flat_map(|pass| list(pass.path())).map(|file| file.path()).collect()
}
