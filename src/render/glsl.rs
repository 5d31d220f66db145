//! GLSL to SPIR-V, for `build.rs` and for reloading shaders while running.

use std::path::Path;

use shaderc::{CompileOptions, Compiler, EnvVersion, ResolvedInclude, ShaderKind, TargetEnv};

/// One shader to compile.
struct Recipe {
    /// What passes ask for it by.
    name: &'static str,
    /// Under `shaders/`.
    file: &'static str,
    /// A macro that selects one of the file's forms.
    define: Option<&'static str>,
}

const fn plain(file: &'static str) -> Recipe {
    Recipe { name: file, file, define: None }
}

const RECIPES: &[Recipe] = &[
    plain("terrain/terrain.vert"),
    Recipe { name: "forward/terrain.vert", file: "terrain/terrain.vert", define: Some("FORWARD") },
    plain("forward/terrain.frag"),
    plain("forward/sky.vert"),
    plain("forward/sky.frag"),
    plain("raster/clear.comp"),
    plain("raster/blocks.comp"),
    Recipe { name: "raster/batched_blocks.comp", file: "raster/blocks.comp", define: Some("BATCHED") },
    plain("raster/pieces.comp"),
    plain("shadows/shadows.comp"),
    plain("shade/shade.comp"),
    Recipe { name: "shade/debug_view.comp", file: "shade/shade.comp", define: Some("TO_PICTURE") },
    plain("atmosphere/tables.comp"),
    plain("atmosphere/atmosphere.comp"),
    plain("resolve/resolve.comp"),
    plain("overdraw/count.frag"),
    plain("overdraw/tint.comp"),
    plain("overlay/overlay.vert"),
    plain("overlay/overlay.frag"),
    plain("tests/parity.comp"),
];

/// Compiles `shaders/` under `root` into names and their SPIR-V. An error starts with the file and the line.
pub fn compile_all(root: &Path) -> Result<Vec<(&'static str, Vec<u8>)>, String> {
    let compiler = Compiler::new().map_err(|error| error.to_string())?;
    let mut compiled = Vec::new();
    for recipe in RECIPES {
        let source = read(root, recipe.file)?;
        let spirv = compile(&compiler, root, recipe, &source).map_err(|error| error.to_string())?;
        compiled.push((recipe.name, spirv));
    }
    Ok(compiled)
}

fn compile(compiler: &Compiler, root: &Path, recipe: &Recipe, source: &ResolvedInclude) -> shaderc::Result<Vec<u8>> {
    let mut options = CompileOptions::new()?;
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_1 as u32);
    // Drivers optimise anyway. Left as written, a capture shows the source and every member's name.
    options.set_generate_debug_info();
    options.set_warnings_as_errors();
    options.set_include_callback(|file, _, _, _| read(root, file));
    for (name, value) in crate::constants::shader_macros() {
        options.add_macro_definition(name, Some(&value.to_string()));
    }
    if let Some(name) = recipe.define {
        options.add_macro_definition(name, None);
    }
    let kind = match recipe.file.rsplit('.').next() {
        Some("vert") => ShaderKind::Vertex,
        Some("frag") => ShaderKind::Fragment,
        _ => ShaderKind::Compute,
    };
    let spirv = compiler.compile_into_spirv(&source.content, kind, &source.resolved_name, "main", Some(&options))?;
    Ok(spirv.as_binary_u8().to_vec())
}

fn read(root: &Path, file: &str) -> Result<ResolvedInclude, String> {
    let resolved_name = format!("shaders/{file}");
    match std::fs::read_to_string(root.join(&resolved_name)) {
        Ok(content) => Ok(ResolvedInclude { resolved_name, content }),
        Err(error) => Err(format!("{resolved_name}: {error}")),
    }
}
