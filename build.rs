//! Compiles the GLSL in `shaders/` to SPIR-V, and puts both into the binary.

#[allow(dead_code, reason = "the build needs only the macros")]
#[path = "src/constants.rs"]
mod constants;
#[path = "src/render/glsl.rs"]
mod glsl;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use shaderc::ResolvedInclude;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=shaders");
    // A GDAL that was chosen comes first, since shaderc's folder may hold another.
    if let Ok(folder) = std::env::var("GDAL_LIB_DIR") {
        println!("cargo::rustc-link-search=native={folder}");
    }
    println!("cargo::rerun-if-env-changed=GDAL_LIB_DIR");
    // gdal-sys puts the system's folder on the link path, where another shaderc would win. Ours are searched first.
    if let Ok(folder) = std::env::var("SHADERC_LIB_DIR").or_else(|_| pkg_config::get_variable("shaderc", "libdir")) {
        println!("cargo::rustc-link-search=native={folder}");
    }
    println!("cargo::rerun-if-env-changed=SHADERC_LIB_DIR");
    // Exported, our SQLite would serve libgdal while libspatialite used the system's, on one and the same handle.
    if std::env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rustc-link-arg=-Wl,--exclude-libs,ALL");
    }
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let product_files = write_shaders(&out)?;
    Ok(write_sources(&out, &product_files)?)
}

/// Writes the table of compiled shaders. Returns the files that went into those that are not for tests.
fn write_shaders(out: &Path) -> Result<BTreeSet<String>, Box<dyn std::error::Error>> {
    let mut table = String::new();
    let mut product_files = BTreeSet::new();
    for recipe in glsl::RECIPES {
        let compiled = recipe.compile(&read_source).unwrap_or_else(|message| {
            eprintln!("{message}");
            std::process::exit(1)
        });
        let name = recipe.name;
        let spirv_file = format!("{}.spv", name.replace('/', "_"));
        std::fs::write(out.join(&spirv_file), compiled.spirv)?;
        let files = Vec::from_iter(compiled.files);
        write!(table, "BuiltIn {{ name: {name:?}, spirv: include_bytes!({spirv_file:?}), files: &{files:?} }},")?;
        if !name.starts_with("tests/") {
            product_files.extend(files);
        }
    }
    std::fs::write(out.join("shaders.rs"), format!("&[{table}]"))?;
    Ok(product_files)
}

fn write_sources(out: &Path, files: &BTreeSet<String>) -> std::io::Result<()> {
    let mut table = Vec::new();
    for file in files {
        table.push((file, std::fs::read_to_string(Path::new("shaders").join(file))?));
    }
    std::fs::write(out.join("shader_sources.rs"), format!("&{table:?}"))
}

fn read_source(file: &str) -> Result<ResolvedInclude, String> {
    let resolved_name = format!("shaders/{file}");
    match std::fs::read_to_string(&resolved_name) {
        Ok(content) => Ok(ResolvedInclude { resolved_name, content }),
        Err(error) => Err(format!("{resolved_name}: {error}")),
    }
}
