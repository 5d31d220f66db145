//! `tharsis cache`

use std::io::Write;

use anyhow::{Context, Result};

use crate::scene::has_extension;

#[derive(clap::Args)]
pub struct Arguments {
    /// Delete the cached stores; each is imported again when it is next used
    #[arg(long)]
    clear: bool,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let folder = crate::import::cache_folder().context("this system names no cache folder")?;
    // A folder that is not there yet is an empty cache.
    let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
    let files = entries.map(|entry| entry.path());
    let mut bytes = 0;
    for file in files.filter(|file| has_extension(file, &["tiles", "partial"])) {
        bytes += file.metadata()?.len();
        if arguments.clear {
            std::fs::remove_file(&file).with_context(|| format!("cannot delete {}", file.display()))?;
        }
    }
    let size = indicatif::HumanBytes(bytes);
    let done = if arguments.clear { " deleted" } else { "" };
    Ok(writeln!(out, "{}: {size}{done}", folder.display())?)
}
