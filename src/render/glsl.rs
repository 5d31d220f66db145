//! GLSL to SPIR-V, for `build.rs` and for users' shaders while running.

use std::cell::RefCell;
use std::collections::BTreeSet;

use shaderc::{CompileOptions, Compiler, EnvVersion, ResolvedInclude, ShaderKind, TargetEnv};

/// Only a file that includes itself goes deeper.
const DEEPEST_INCLUDE: usize = 32;

/// One shader to compile.
pub struct Recipe<'a> {
    /// What passes ask for it by.
    pub name: &'a str,
    /// Under `shaders/`.
    pub file: &'a str,
    /// A macro that selects one of the file's forms.
    pub define: Option<&'a str>,
}

const fn plain(file: &str) -> Recipe<'_> {
    Recipe { name: file, file, define: None }
}

pub const RECIPES: &[Recipe] = &[
    plain("terrain/cull.comp"),
    plain("terrain/terrain.vert"),
    Recipe { name: "forward/terrain.vert", file: "terrain/terrain.vert", define: Some("FORWARD") },
    plain("forward/terrain.frag"),
    plain("forward/sky.vert"),
    plain("forward/sky.frag"),
    plain("raster/clear.comp"),
    plain("raster/blocks.comp"),
    Recipe { name: "raster/batched_blocks.comp", file: "raster/blocks.comp", define: Some("BATCHED") },
    plain("raster/pieces.comp"),
    plain("meshes/clear.comp"),
    plain("meshes/place.comp"),
    Recipe { name: "meshes/count.comp", file: "meshes/place.comp", define: Some("COUNTS") },
    plain("meshes/start.comp"),
    Recipe { name: "meshes/shadow_triangles.comp", file: "meshes/triangles.comp", define: Some("TO_SHADOWS") },
    Recipe { name: "meshes/shadow_pieces.comp", file: "raster/pieces.comp", define: Some("TO_SHADOWS") },
    Recipe { name: "meshes/depth_triangles.comp", file: "meshes/triangles.comp", define: Some("TO_MESH_DEPTH") },
    Recipe { name: "meshes/depth_pieces.comp", file: "raster/pieces.comp", define: Some("TO_MESH_DEPTH") },
    Recipe { name: "meshes/tag_triangles.comp", file: "meshes/triangles.comp", define: Some("TO_TAGS") },
    Recipe { name: "meshes/tag_pieces.comp", file: "raster/pieces.comp", define: Some("TO_TAGS") },
    plain("meshes/quads.comp"),
    Recipe { name: "meshes/lambert_quads.comp", file: "meshes/quads.comp", define: Some("TO_PICTURE") },
    plain("meshes/shade.comp"),
    Recipe { name: "meshes/lambert.comp", file: "meshes/shade.comp", define: Some("TO_PICTURE") },
    plain("shadows/far_horizon.comp"),
    plain("shadows/tile_light.comp"),
    plain("shade/shade.comp"),
    Recipe { name: "shade/debug_view.comp", file: "shade/shade.comp", define: Some("TO_PICTURE") },
    plain("bounce/gather.comp"),
    plain("bounce/spread.comp"),
    plain("truth/ground.comp"),
    plain("truth/meshes.comp"),
    plain("truth/water.comp"),
    plain("atmosphere/tables.comp"),
    plain("atmosphere/atmosphere.comp"),
    plain("scenery/scenery.comp"),
    plain("resolve/resolve.comp"),
    Recipe { name: "resolve/veil_and_resolve.comp", file: "resolve/resolve.comp", define: Some("VEILS") },
    plain("vectors/fills.comp"),
    plain("vectors/strokes.comp"),
    plain("vectors/ink.comp"),
    plain("antialias/antialias.comp"),
    plain("overdraw/count.frag"),
    plain("overdraw/tint.comp"),
    plain("overlay/overlay.vert"),
    plain("overlay/overlay.frag"),
    plain("output/host.frag"),
    plain("user/blank_pass.comp"),
    plain("tests/parity.comp"),
];

pub struct Compiled {
    pub spirv: Vec<u8>,
    /// Every file that went into it, by its name under `shaders/`.
    pub files: BTreeSet<String>,
}

/// Finds a file by its name under `shaders/`. Errors and captures call the file by its `resolved_name`.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<ResolvedInclude, String>;

impl Recipe<'_> {
    /// Each line of an error starts with the file and the line.
    pub fn compile(&self, read: ReadFile) -> Result<Compiled, String> {
        let files = RefCell::new(BTreeSet::new());
        let read_and_note = |file: &str| {
            files.borrow_mut().insert(file.to_owned());
            read(file)
        };
        let source = read_and_note(self.file)?;
        // Given none, the compiler prints thousands of lines.
        if !source.content.lines().any(|line| line.replace([' ', '\t'], "").starts_with("#version4")) {
            return Err(format!("{} must begin with #version 450", source.resolved_name));
        }
        match self.compile_source(&source, &read_and_note) {
            Ok(spirv) => Ok(Compiled { spirv, files: files.take() }),
            Err(shaderc::Error::CompilationError(_, lines)) => Err(lines.trim_end().to_owned()),
            Err(error) => Err(format!("{}: {error}", source.resolved_name)),
        }
    }

    fn compile_source(&self, source: &ResolvedInclude, read: ReadFile) -> shaderc::Result<Vec<u8>> {
        let mut options = CompileOptions::new()?;
        options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_1 as u32);
        // Drivers optimise anyway. Left as written, a capture has the source, its lines and every local's name.
        options.set_generate_debug_info();
        options.set_warnings_as_errors();
        options.set_include_callback(|file, _, _, depth| {
            if depth > DEEPEST_INCLUDE {
                Err(format!("{file} includes itself; guard it with #ifndef"))
            } else {
                read(file)
            }
        });
        for (name, value) in crate::constants::shader_macros() {
            options.add_macro_definition(name, Some(&value.to_string()));
        }
        if let Some(name) = self.define {
            options.add_macro_definition(name, None);
        }
        let kind = match self.file.rsplit('.').next() {
            Some("vert") => ShaderKind::Vertex,
            Some("frag") => ShaderKind::Fragment,
            _ => ShaderKind::Compute,
        };
        let compiler = Compiler::new()?;
        let spirv =
            compiler.compile_into_spirv(&source.content, kind, &source.resolved_name, "main", Some(&options))?;
        Ok(spirv.as_binary_u8().to_vec())
    }
}
