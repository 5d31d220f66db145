//! Compiles anew the shaders that a user's files change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::glsl::{Compiled, RECIPES, Recipe};
use super::shader_sources::Sources;
use super::shaders::{Shaders, built_in};
use crate::support::{bad_input, refuse};
use crate::vulkan::ShaderInterface;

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
