//! The compiled shaders, by name: those from `build.rs`, with any that the user has changed compiled anew.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::UVec2;

use super::variant::Variant;
use crate::scene::PassPlace;
use crate::vulkan::Shader;

/// What `build.rs` made of a recipe.
pub struct BuiltIn {
    pub name: &'static str,
    pub spirv: &'static [u8],
    /// Those that went into it.
    pub files: &'static [&'static str],
}

pub const BUILT_IN: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/shaders.rs"));

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Shaders {
    pub(super) recompiled: BTreeMap<&'static str, Arc<[u8]>>,
    pub(super) passes: Vec<UserPass>,
    /// The files in use that are not the built-in ones, by name, each with a hash of its text.
    pub changed_files: BTreeMap<String, String>,
}

/// A `[[pass]]`, compiled.
#[derive(Clone)]
pub(super) struct UserPass {
    pub name: String,
    pub after: PassPlace,
    pub spirv: Arc<[u8]>,
    pub workgroup: UVec2,
    pub reads_neighbours: bool,
}

impl UserPass {
    pub fn shader(&self) -> Shader {
        // SAFETY: this is shaderc's output, and has been held to the interface of `user/blank_pass.comp`. Robust access
        // bounds its indices.
        unsafe { Shader::new(&self.name, &self.spirv, &[]) }
    }
}

impl Shaders {
    /// `name` is one that `glsl.rs` lists.
    pub fn get(&self, name: &str, variant: &Variant) -> Shader {
        let spirv = match self.recompiled.get(name) {
            Some(spirv) => spirv,
            None => built_in(name).spirv,
        };
        // SAFETY: this is shaderc's output, and tests hold the built-in GLSL to core capabilities and to the blocks in
        // `blocks`. It indexes images only by pixels inside `camera.sizePx`, which is the size of every target, the
        // page table only modulo its length, and the lists of patches and pieces only under their counts. The
        // product's tests run each pass under the validation layer. A user's shader has been held to the built-in
        // one's interface, and robust access bounds its indices.
        unsafe { Shader::new(name, spirv, &variant.constants) }
    }
}

pub fn built_in(name: &str) -> &'static BuiltIn {
    BUILT_IN.iter().find(|shader| shader.name == name).expect("glsl.rs lists every shader")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether any result is decorated `NoContraction`, which is what `precise` compiles to.
    fn has_precise_arithmetic(spirv: &[u8]) -> bool {
        const DECORATE_WITH_NO_OPERAND: u32 = 3 << 16 | 71;
        const NO_CONTRACTION: u32 = 42;
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(spirv);
        words.windows(3).any(|words| words[0] == DECORATE_WITH_NO_OPERAND && words[2] == NO_CONTRACTION)
    }

    #[test]
    fn only_shaders_that_place_vertices_are_precise() {
        let precise = BUILT_IN.iter().filter(|shader| has_precise_arithmetic(shader.spirv));
        let names: Vec<&str> = precise.map(|shader| shader.name).collect();
        assert!(!names.is_empty() && names.iter().all(|name| !name.starts_with("shade/")), "{names:?}");
    }
}
