//! Compiles the GLSL in `shaders/` to SPIR-V.

#[allow(dead_code, reason = "the build needs only the macros")]
#[path = "src/constants.rs"]
mod constants;
#[path = "src/render/glsl.rs"]
mod glsl;

use std::fmt::Write;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=shaders");
    // gdal-sys puts the system's folder on the link path, where another shaderc would win. Ours are searched first.
    if let Ok(folder) = std::env::var("SHADERC_LIB_DIR") {
        println!("cargo::rustc-link-search=native={folder}");
    }
    println!("cargo::rerun-if-env-changed=SHADERC_LIB_DIR");
    // Exported, our SQLite would serve libgdal while libspatialite used the system's, on one and the same handle.
    if std::env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rustc-link-arg=-Wl,--exclude-libs,ALL");
    }
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let shaders = glsl::compile_all(Path::new(".")).unwrap_or_else(|message| {
        eprintln!("{message}");
        std::process::exit(1)
    });
    let mut table = String::new();
    for (name, spirv) in shaders {
        let file = format!("{}.spv", name.replace('/', "_"));
        std::fs::write(out.join(&file), spirv)?;
        write!(table, "({name:?}, include_bytes!({file:?})),")?;
    }
    Ok(std::fs::write(out.join("shaders.rs"), format!("&[{table}]"))?)
}
