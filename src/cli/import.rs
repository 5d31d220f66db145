//! `tharsis import`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use indicatif::HumanBytes;

use super::SceneArguments;
use crate::import::import_to_file;
use crate::output::is_stream;
use crate::scene::Paths;
use crate::tiles::NoteKind;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneArguments,
    /// More files of a mosaic
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,
    /// The store to write
    #[arg(short, long, value_name = "OUT.tiles")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let mut terrain = arguments.scene.source().load()?.terrain;
    let more = arguments.more.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
    terrain.source = Paths::Many([&terrain.source[..], &more].concat());
    let imported = import_to_file(&terrain, &arguments.output)?;
    let manifest = &imported.manifest;
    let name = arguments.output.display();
    let size = HumanBytes(imported.bytes);
    let deepest_level = manifest.deepest_level();
    let [low_m, high_m] = manifest.height_range_m.map(|height_m| height_m as f32);
    let mut summary = format!("{name}: {size}, levels 0 to {deepest_level}, heights from {low_m} to {high_m} m");
    for note in manifest.notes.iter().filter(|note| note.kind == NoteKind::Read) {
        summary += "\n";
        summary += &note.text;
    }
    // Standard output may be where the store went.
    if is_stream(&arguments.output) {
        tracing::info!("{summary}");
        return Ok(());
    }
    Ok(writeln!(out, "{summary}")?)
}
