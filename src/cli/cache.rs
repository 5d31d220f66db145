//! `tharsis cache`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::support::has_extension;

#[derive(clap::Args)]
pub struct Arguments {
    /// Delete the cached stores and downloads; each is made again when it is next used
    #[arg(long)]
    clear: bool,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let folder = crate::terrain::cache_folder(&Default::default()).context("this system names no cache folder")?;
    // A folder that is not there yet is an empty cache.
    let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
    let files = entries.map(|entry| entry.path());
    let mut bytes = 0;
    let names = [crate::formats::net::CACHE_FILE, super::bench::LAST_REPORT];
    let is_ours =
        |file: &PathBuf| has_extension(file, &["tiles", "partial"]) || names.iter().any(|name| file.ends_with(name));
    for file in files.filter(is_ours) {
        bytes += file.metadata()?.len();
        if arguments.clear {
            std::fs::remove_file(&file).with_context(|| format!("cannot delete {}", file.display()))?;
        }
    }
    let size = indicatif::HumanBytes(bytes);
    let done = if arguments.clear { " deleted" } else { "" };
    Ok(writeln!(out, "{}: {size}{done}", folder.display())?)
}
