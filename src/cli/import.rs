//! `tharsis import`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::SceneArguments;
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
    terrain.source = crate::scene::Paths::Many([&terrain.source[..], &more].concat());
    let store = crate::import::import_to_file(&terrain, &arguments.output)?;
    let [low_m, high_m] = store.manifest.height_range_m.map(|height_m| height_m as f32);
    let size = indicatif::HumanBytes(arguments.output.metadata()?.len());
    writeln!(
        out,
        "{}: {size}, levels 0 to {}, heights from {low_m} to {high_m} m",
        store.name,
        store.manifest.deepest_level()
    )?;
    Ok(store
        .manifest
        .notes
        .iter()
        .filter(|note| note.kind == NoteKind::Read)
        .try_for_each(|note| writeln!(out, "{}", note.text))?)
}
