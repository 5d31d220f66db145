//! `tharsis import`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use indicatif::HumanBytes;

use crate::formats::NoteKind;
use crate::scene::{OneOrMany, SceneSource, Source, is_url};
use crate::support::{check_writable, is_stream};
use crate::terrain::{MAX_TILE_LEVEL, Region, import_region, import_to_file, network_for};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// More files of a mosaic
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,
    /// The store to write
    #[arg(short, long, value_name = "OUT.tiles")]
    output: PathBuf,
    /// Save only this region in full; in the coordinates that `probe` takes
    #[arg(long, value_name = "W,S,E,N", allow_hyphen_values = true, value_parser = super::values::parse_bounds)]
    bounds: Option<[f64; 4]>,
    /// Save no tiles deeper than this level, which `info` lists
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=i64::from(MAX_TILE_LEVEL)))]
    level: Option<u8>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let mut scene = arguments.scene.load()?;
    if scene.is_mars_online() {
        scene = scene.with_online_mars();
    }
    let mut sources = scene.terrain.source.to_vec();
    for name in &arguments.more {
        sources.push(Source::Name(if is_url(&name.to_string_lossy()) {
            name.clone()
        } else {
            std::path::absolute(name)?
        }));
    }
    scene.terrain.source = OneOrMany::Many(sources);
    let _network = network_for(&scene.streaming).enter();

    let Arguments { bounds, level, .. } = *arguments;
    let imported = if bounds.is_some() || level.is_some() {
        check_writable(&arguments.output, scene.files())?;
        import_region(&scene, Region { bounds, level }, &arguments.output)?
    } else {
        import_to_file(&scene, &arguments.output)?
    };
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
