//! Compiles the user's passes, and anew the shaders that a user's files change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use shaderc::ResolvedInclude;

use super::glsl::{Compiled, RECIPES, Recipe};
use super::shader_sources::{Sources, read_source};
use super::shaders::{Shaders, UserPass, built_in};
use super::user_glsl::{self, INPUTS_FILE, ISOLATION_FILE, PARAMS_BLOCK, RENAMED_PREFIX};
use super::{PASS_NAMES, RenderSettings};
use crate::constants::{BEFORE_BINDING, FIRST_USER_TEXTURE_BINDING, PARAMS_BINDING};
use crate::scene::{PassPlace, PassSettings, ShaderSettings, file_name_of};
use crate::support::{bad_input, has_extension, refuse};
use crate::vulkan::ShaderInterface;

/// It declares all that a pass may.
const BLANK_PASS: &str = "user/blank_pass.comp";
const HASH_DIGITS: usize = 16;

/// Words of a compiler's first error, each with the usual cure.
const HINTS: [(&str, &str); 6] = [
    ("[shader]:", "GLSL or user/pass.glsl has that name already; rename it in the scene's [shader]"),
    ("'before' : undeclared", "put #define READS_NEIGHBOURS above the #include"),
    ("'picture' : undeclared", "only a pass after \"resolve\" has `picture`; the others have `radiance`"),
    ("'radiance' : undeclared", "a pass must #include \"user/pass.glsl\"; after \"resolve\" its image is `picture`"),
    ("'isInFrame' : no matching", "a pass must #include \"user/pass.glsl\", and give isInFrame an ivec2"),
    ("'params' : undeclared", "the scene has no shader.params, or this file lacks #include \"user/inputs.glsl\""),
];

/// What the shaders of one scene are compiled from.
struct Compilation<'a> {
    sources: Sources,
    shader: &'a ShaderSettings,
    inputs: String,
    /// What the hook gets for [`ISOLATION_FILE`].
    hook_isolation: String,
}

impl Shaders {
    /// The files of `gpu.shaders` replace the built-in ones of the same name.
    pub fn load(settings: &RenderSettings) -> Result<Self> {
        let compilation = Compilation::new(settings)?;
        let sources = &compilation.sources;
        let is_outdated = |recipe: &&Recipe| built_in(recipe.name).files.iter().any(|file| sources.is_changed(file));
        let in_product = RECIPES.iter().filter(|recipe| !recipe.name.starts_with("tests/"));
        let outdated: Vec<&Recipe> = in_product.filter(is_outdated).collect();
        let outcomes: Vec<_> = outdated.par_iter().map(|recipe| compilation.replacement(recipe)).collect();

        let mut shaders = Self::default();
        let mut used_files = BTreeSet::new();
        for (recipe, outcome) in outdated.iter().zip(outcomes) {
            let compiled = outcome?;
            shaders.recompiled.insert(recipe.name, compiled.spirv.into());
            used_files.extend(compiled.files);
        }
        // The user's files that are in use, by name.
        let mut texts = BTreeMap::new();
        for pass in &settings.pass {
            shaders.passes.push(compilation.pass(pass, &mut used_files, &mut texts)?);
        }
        sources.warn_of_strays(&used_files);
        texts.extend(sources.changed_among(&used_files).map(|(name, text)| (name.to_owned(), text.to_owned())));
        warn_of_unused_inputs(&settings.shader, &texts);
        for (name, text) in texts {
            shaders.changed_files.insert(name, blake3::hash(text.as_bytes()).to_hex()[..HASH_DIGITS].to_owned());
        }
        Ok(shaders)
    }

    /// The files and folders whose change can change what [`Shaders::load`] gives.
    pub fn watched_paths(settings: &RenderSettings) -> Vec<PathBuf> {
        let mut paths = Sources::watched_paths(settings.gpu.shaders.as_deref());
        for pass in &settings.pass {
            let beside = std::fs::read_dir(folder_of(pass)).into_iter().flatten().flatten();
            paths.extend(beside.map(|entry| entry.path()).filter(|path| has_extension(path, &["glsl"])));
            paths.push(pass.shader.clone());
        }
        paths
    }
}

impl<'a> Compilation<'a> {
    fn new(settings: &'a RenderSettings) -> Result<Self> {
        let sources = Sources::read(settings.gpu.shaders.as_deref())?;
        let shader = &settings.shader;
        let mut users_names: BTreeSet<&str> = shader.textures.keys().map(String::as_str).collect();
        users_names.extend(sources.texts_for_hook().flat_map(user_glsl::global_names));
        let hook_isolation = if sources.is_all_built_in() { String::new() } else { user_glsl::isolation(&users_names) };
        Ok(Self { inputs: user_glsl::inputs(shader), hook_isolation, sources, shader })
    }

    fn find(&self, file: &str, isolation: &str) -> Result<ResolvedInclude, String> {
        match file {
            INPUTS_FILE => Ok(ResolvedInclude { resolved_name: "[shader]".to_owned(), content: self.inputs.clone() }),
            ISOLATION_FILE => Ok(ResolvedInclude { resolved_name: file.to_owned(), content: isolation.to_owned() }),
            _ => self.sources.find(file),
        }
    }

    /// A shader's interface, less the parameters and textures of `[shader]`.
    fn interface_of(&self, compiled: &Compiled) -> ShaderInterface {
        let textures = FIRST_USER_TEXTURE_BINDING..FIRST_USER_TEXTURE_BINDING + self.shader.textures.len() as u32;
        ShaderInterface::of(&compiled.spirv).without(PARAMS_BLOCK, PARAMS_BINDING, textures)
    }

    fn replacement(&self, recipe: &Recipe) -> Result<Compiled> {
        let compiled = recipe.compile(&|file| self.find(file, &self.hook_isolation));
        let compiled = compiled.map_err(|lines| refusal(self.with_suspects(lines, recipe)))?;
        let original = ShaderInterface::of(built_in(recipe.name).spirv);
        let own = self.interface_of(&compiled);
        if let Some(misfit) = own.misfit_in_place_of(&original).or_else(|| own.other_workgroup_than(&original)) {
            let changed: Vec<&str> = self.sources.changed_among(&compiled.files).map(|(name, _)| name).collect();
            refuse!(
                "with your {}, the shader {} {misfit}; compare with what `tharsis shaders` writes to a new folder",
                changed.join(" and "),
                recipe.name
            );
        }
        Ok(compiled)
    }

    /// An open brace, or a function that has gone, shows only in one of our files.
    fn with_suspects(&self, lines: String, recipe: &Recipe) -> String {
        let mut suspects = built_in(recipe.name).files.to_vec();
        suspects.retain(|file| self.sources.is_changed(file));
        if !lines.starts_with("shaders/") || suspects.iter().any(|file| lines.contains(file)) {
            return lines;
        }
        let cause = "has an open brace, or lacks something that the built-in one has";
        format!("your {} {cause}:\n{lines}", suspects.join(" or "))
    }

    /// Adds the files that it takes from the shaders' folder to `used_files`, and those that lie beside it to `texts`.
    fn pass(
        &self,
        pass: &PassSettings,
        used_files: &mut BTreeSet<String>,
        texts: &mut BTreeMap<String, String>,
    ) -> Result<UserPass> {
        let name = pass.name();
        let path = pass.shader.display();
        if PASS_NAMES.contains(&name.as_str()) {
            refuse!("the pass of {path} is called {name:?}, as a built-in one is; give it a name of its own");
        }
        if has_extension(&pass.shader, &["vert", "frag"]) {
            refuse!("{path} is no compute shader, which a [[pass]] must be");
        }
        let own_file = file_name_of(&pass.shader);
        let isolation = user_glsl::isolation(&BTreeSet::new());
        let beside = std::cell::RefCell::new(BTreeMap::new());
        let read = |file: &str| {
            let path = folder_of(pass).join(file);
            if file != own_file && (file.starts_with("user/") || !path.is_file()) {
                return self.find(file, &isolation);
            }
            let found = read_source(&path)?;
            beside.borrow_mut().insert(file.to_owned(), found.content.clone());
            Ok(found)
        };
        let define = (pass.after == PassPlace::Resolve).then_some("AFTER_RESOLVE");
        let compiled = Recipe { name: &name, file: &own_file, define }.compile(&read).map_err(refusal)?;

        let interface = self.interface_of(&compiled);
        if let Some(misfit) = interface.misfit_in_place_of(&ShaderInterface::of(built_in(BLANK_PASS).spirv)) {
            refuse!("{path} {misfit}; a pass has what user/pass.glsl and [shader] give it");
        }
        let Some(workgroup) = interface.workgroup.filter(|size| size.z == 1) else {
            refuse!("{path} must give its workgroup as local_size_x and local_size_y, with no local_size_z");
        };
        for (file, text) in beside.into_inner() {
            crate::support::protect(&folder_of(pass).join(&file))?;
            let reported_as = if file == own_file { file } else { format!("{name}: {}", file_name_of(file.as_ref())) };
            texts.insert(reported_as, text);
        }
        used_files.extend(compiled.files);
        Ok(UserPass {
            name,
            after: pass.after,
            spirv: compiled.spirv.into(),
            workgroup: workgroup.truncate(),
            reads_neighbours: interface.declares(BEFORE_BINDING),
        })
    }
}

fn folder_of(pass: &PassSettings) -> &Path {
    pass.shader.parent().unwrap_or(Path::new("."))
}

fn refusal(lines: String) -> anyhow::Error {
    let first = lines.lines().next().unwrap_or_default();
    let hint = HINTS.iter().find(|(words, _)| first.contains(words)).map(|(_, hint)| format!("\n{hint}"));
    bad_input!("{}{}", lines.replace(RENAMED_PREFIX, ""), hint.unwrap_or_default())
}

/// A mistyped name would otherwise seem to have been tried, and to make no difference.
fn warn_of_unused_inputs(shader: &ShaderSettings, texts: &BTreeMap<String, String>) {
    let words: BTreeSet<&str> =
        texts.values().flat_map(|text| text.split(|letter| !user_glsl::is_in_name(letter))).collect();
    let params = shader.params.keys().map(|name| ("params", name));
    for (table, name) in params.chain(shader.textures.keys().map(|name| ("textures", name))) {
        if !words.contains(name.as_str()) {
            tracing::warn!("shader.{table}.{name} has no effect: no shader of yours names it");
        }
    }
}
