//! GLSL to SPIR-V, for `build.rs` and for reloading shaders while running.

use std::path::Path;

use shaderc::{CompileOptions, Compiler, EnvVersion, ResolvedInclude, ShaderKind, TargetEnv};

/// Each shader's name, its file, and a macro that selects a variant.
const SHADERS: [(&str, &str, Option<&str>); 10] = [
    ("depth.vert", "terrain.vert", Some("DEPTH_ONLY")),
    ("terrain.vert", "terrain.vert", None),
    ("terrain.frag", "terrain.frag", None),
    ("sky.vert", "sky.vert", None),
    ("sky.frag", "sky.frag", None),
    ("shadows.comp", "shadows.comp", None),
    ("shade.comp", "shade.comp", None),
    ("atmosphere.comp", "atmosphere.comp", None),
    ("overlay.vert", "overlay.vert", None),
    ("overlay.frag", "overlay.frag", None),
];

/// Compiles `shaders/` under `root`. An error starts with the file and the line.
pub fn compile_all(root: &Path) -> Result<Vec<(&'static str, Vec<u8>)>, String> {
    let compiler = Compiler::new().map_err(|error| error.to_string())?;
    let read = |file: &str| {
        let resolved_name = format!("shaders/{file}");
        let content =
            std::fs::read_to_string(root.join(&resolved_name)).map_err(|error| format!("{resolved_name}: {error}"))?;
        Ok(ResolvedInclude { resolved_name, content })
    };
    let compile = |(name, file, variant): (&'static str, &str, Option<&str>)| {
        let mut options = CompileOptions::new().map_err(|error| error.to_string())?;
        options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_1 as u32);
        // Drivers optimise anyway. Left as written, a capture shows the source and every member's name.
        options.set_generate_debug_info();
        options.set_warnings_as_errors();
        options.set_include_callback(|file, _, _, _| read(file));
        for (constant, value) in crate::constants::SHADER_MACROS {
            options.add_macro_definition(constant, Some(&value.to_string()));
        }
        variant.inspect(|variant| options.add_macro_definition(variant, None));
        let kind = match file.rsplit('.').next() {
            Some("vert") => ShaderKind::Vertex,
            Some("frag") => ShaderKind::Fragment,
            _ => ShaderKind::Compute,
        };
        let source = read(file)?;
        let spirv = compiler.compile_into_spirv(&source.content, kind, &source.resolved_name, "main", Some(&options));
        Ok((name, spirv.map_err(|error| error.to_string())?.as_binary_u8().to_vec()))
    };
    SHADERS.into_iter().map(compile).collect()
}
