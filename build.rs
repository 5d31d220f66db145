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
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let shaders = glsl::compile_all(Path::new(".")).unwrap_or_else(|message| {
        eprintln!("{message}");
        std::process::exit(1)
    });
    let mut table = String::new();
    for (name, spirv) in shaders {
        std::fs::write(out.join(format!("{name}.spv")), spirv)?;
        write!(table, "({name:?}, include_bytes!(\"{name}.spv\")),")?;
    }
    Ok(std::fs::write(out.join("shaders.rs"), format!("&[{table}]"))?)
}
