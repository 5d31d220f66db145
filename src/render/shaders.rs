//! The compiled shaders, by name: those from `build.rs`, with any that the user has changed compiled anew.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::glsl::{Compiled, RECIPES, Recipe};
use super::shader_sources::Sources;
use super::variant::Variant;
use crate::support::{bad_input, refuse};
use crate::vulkan::{Shader, ShaderInterface};

/// What `build.rs` made of a recipe.
pub struct BuiltIn {
    pub name: &'static str,
    pub spirv: &'static [u8],
    /// Those that went into it.
    files: &'static [&'static str],
}

pub const BUILT_IN: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/shaders.rs"));

/// Cheap to clone.
#[derive(Clone)]
pub struct Shaders {
    recompiled: BTreeMap<&'static str, Arc<[u8]>>,
    /// The files in use that are not the built-in ones, by name, each with a hash of its text.
    pub changed_files: BTreeMap<String, String>,
}

impl Shaders {
    /// The files of `folder` replace the built-in ones of the same name.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let sources = Sources::read(folder)?;
        let is_outdated = |recipe: &&Recipe| built_in(recipe.name).files.iter().any(|file| sources.is_changed(file));
        let in_product = RECIPES.iter().filter(|recipe| !recipe.name.starts_with("tests/"));
        let outdated: Vec<&Recipe> = in_product.filter(is_outdated).collect();
        let outcomes: Vec<_> = outdated.par_iter().map(|recipe| recompile(recipe, &sources)).collect();

        let mut recompiled = BTreeMap::new();
        let mut used_files = BTreeSet::new();
        for (recipe, outcome) in outdated.iter().zip(outcomes) {
            let compiled = outcome?;
            recompiled.insert(recipe.name, compiled.spirv.into());
            used_files.extend(compiled.files);
        }
        sources.warn_of_strays(&used_files);
        Ok(Self { recompiled, changed_files: sources.hashes_of_changed(&used_files) })
    }

    /// The files and folders whose change can change what [`Shaders::load`] gives.
    pub fn watched_paths(folder: Option<&Path>) -> Vec<PathBuf> {
        Sources::watched_paths(folder)
    }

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

fn built_in(name: &str) -> &'static BuiltIn {
    BUILT_IN.iter().find(|shader| shader.name == name).expect("glsl.rs lists every shader")
}

fn recompile(recipe: &Recipe, sources: &Sources) -> Result<Compiled> {
    let compiled = recipe.compile(&|file| sources.find(file)).map_err(|lines| bad_input!("{lines}"))?;
    let original = ShaderInterface::of(built_in(recipe.name).spirv);
    if let Some(misfit) = ShaderInterface::of(&compiled.spirv).misfit_in_place_of(&original) {
        let changed: Vec<String> = sources.hashes_of_changed(&compiled.files).into_keys().collect();
        refuse!(
            "with your {}, the shader {} {misfit}; compare with what `tharsis shaders` writes to a new folder",
            changed.join(" and "),
            recipe.name
        );
    }
    Ok(compiled)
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
