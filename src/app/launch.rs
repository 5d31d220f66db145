//! From the command line to a window with its terrain opened.

use anyhow::Result;
use winit::event_loop::ActiveEventLoop;

use super::{Loaded, Opened, Reloader, Screen, reload};
use crate::engine::gpu;
use crate::scene::{Scene, SceneSource};

/// What can be done before there is an event loop.
pub struct Launch {
    source: SceneSource,
    scene: Scene,
    /// `None` for the built-in Mars, which opens later, while the driver starts.
    opened: Option<(Opened, Reloader)>,
}

fn open(source: &SceneSource) -> Result<(Opened, Reloader)> {
    let Loaded { attempt, opened } = reload::load(source.clone(), false);
    Ok((opened?, Reloader::new(attempt)))
}

impl Launch {
    /// The user's files are read now, so that bad input fails, and a long import runs, with no window.
    pub fn new(source: SceneSource) -> Result<Self> {
        let scene = source.load()?;
        let reads_files = scene.files().next().is_some();
        let opened = if reads_files { Some(open(&source)?) } else { None };
        Ok(Self { source, scene, opened })
    }

    pub fn finish(self, event_loop: &ActiveEventLoop) -> Result<(Screen, Opened, Reloader)> {
        let Self { source, mut scene, opened } = self;
        gpu::suit_to_renderdoc(&mut scene.gpu);
        let opening = std::thread::spawn(move || opened.map_or_else(|| open(&source), Ok));
        let screen = Screen::new(event_loop, &scene);
        let (mut opened, reloader) = opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        opened.world.scene.gpu.validation = scene.gpu.validation;
        Ok((screen?, opened, reloader))
    }
}
