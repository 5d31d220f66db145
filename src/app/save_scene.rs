//! Saves a view or a flight as a scene that is fit to commit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::scene::{SavedScene, Scene};
use crate::support::{write_file, write_numbered};

/// Holds the keys whose URLs may have secrets. It tells git to ignore it.
const PRIVATE_FOLDER: &str = ".tharsis-private";

/// Into a new, numbered file in the current folder, which it returns.
pub fn save(kind: &str, scene: &Scene) -> Result<PathBuf> {
    let folder = Path::new(PRIVATE_FOLDER);
    let SavedScene { mut open, private } = scene.saved(Path::new(""), folder)?;
    if !private.is_empty() {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {PRIVATE_FOLDER}"))?;
        write_text(&folder.join(".gitignore"), "*\n")?;
        let text = toml::to_string(&private)?;
        let urls = write_numbered(&format!("{PRIVATE_FOLDER}/urls"), "toml", |path| write_text(path, &text))?;
        open.insert("extends".to_owned(), urls.to_string_lossy().as_ref().into());
    }
    let text = toml::to_string(&open)?;
    write_numbered(kind, "toml", |path| write_text(path, &text))
}

fn write_text(path: &Path, text: &str) -> Result<()> {
    write_file(path, |out| Ok(out.write_all(text.as_bytes())?))
}
