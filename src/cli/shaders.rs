//! `tharsis shaders`

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use crate::render::BUILT_IN_SOURCES;
use crate::support::{bad_input, write_file};

/// A file that is there already may hold the user's work, so it stays.
pub fn run(folder: &Path, out: &mut dyn Write) -> Result<()> {
    let mut written = 0;
    for (name, text) in BUILT_IN_SOURCES {
        let path = folder.join(name);
        if path.exists() {
            if !std::fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
                tracing::warn!("kept {}, which differs from the built-in one", path.display());
            }
            continue;
        }
        let parent = path.parent().unwrap_or(folder);
        std::fs::create_dir_all(parent)
            .map_err(|error| bad_input!("cannot make the folder {}: {error}; choose another", parent.display()))?;
        write_file(&path, |file| Ok(file.write_all(text.as_bytes())?))?;
        written += 1;
    }
    let setting = format!("gpu.shaders={}", toml::Value::from(folder.to_string_lossy().as_ref()));
    let command = super::values::shell_command(&["tharsis".to_owned(), "--set".to_owned(), setting])?;
    writeln!(out, "wrote {written} files; start with hooks/material.glsl, and see it with: {command}")?;
    Ok(())
}
