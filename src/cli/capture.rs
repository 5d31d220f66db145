//! `tharsis capture`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::SceneSource;
use crate::engine::{Engine, gpu};
use crate::render::Destination;
use crate::residency::Arrivals;
use crate::support::{Progress, check_writable, refuse, write_json};
use crate::vulkan::renderdoc::RenderDoc;
use crate::world::World;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// The frame of the benchmark, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    frame: usize,
    /// The capture to write
    #[arg(short, long, value_name = "OUT.rdc")]
    output: PathBuf,
    #[command(flatten)]
    script: super::timing::ScriptArguments,
    /// Also write the frame's patches, in the order that they are drawn
    #[arg(long, value_name = "OUT.json")]
    selection: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let mut scene = arguments.scene.load()?;
    for output in [&arguments.output].into_iter().chain(&arguments.selection) {
        check_writable(output, arguments.scene.file.iter().chain(scene.files()))?;
    }
    gpu::suit_to_renderdoc(&mut scene.gpu);
    let world = World::open(scene)?;
    let script = arguments.script.read(&world, Arrivals::Lockstep)?;
    let frame = arguments.frame;
    if frame >= script.frame_count() {
        refuse!("--frame is {frame}, and the benchmark has frames 0 to {}", script.frame_count() - 1);
    }
    let mut engine = Engine::headless(world.source.clone(), &world.scene)?;
    let mut renderdoc = RenderDoc::attach()?;
    engine.allocate_for(&script.request(0))?;
    // A frame's light, its history and its band of depths all build on those before it.
    let progress = Progress::new("replaying");
    progress.add_work(frame as u64);
    for before in 0..frame {
        engine.plan(script.request(before))?;
        engine.draw(None, Destination::Nowhere)?;
        progress.advance(1)?;
    }
    progress.finish();
    engine.plan(script.request(frame))?;
    renderdoc.capture(&arguments.output, || {
        engine.draw(None, Destination::Nowhere)?;
        engine.finish()
    })?;
    if let Some(path) = &arguments.selection {
        write_json(path, &engine.current().plan.selection.patches)?;
    }
    let open =
        super::values::shell_command(&["qrenderdoc".to_owned(), super::values::path_argument(&arguments.output)])?;
    Ok(writeln!(out, "{open}")?)
}
