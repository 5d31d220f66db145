//! From the command line to a window with its terrain opened.

use anyhow::Result;
use winit::event_loop::ActiveEventLoop;

use super::reload::{self, Loaded, Reloader};
use super::screen::Screen;
use crate::scene::{Scene, SceneSource};
use crate::tiles::FileStamp;
use crate::vulkan::renderdoc;
use crate::world::World;

pub struct Launch {
    source: SceneSource,
    scene: Scene,
    opened: Option<(World, Vec<FileStamp>)>,
}

fn open(source: &SceneSource) -> Result<(World, Vec<FileStamp>)> {
    let Loaded { world, files } = reload::load(source);
    Ok((world?, files))
}

impl Launch {
    /// The user's files are read now, so that bad input fails, and a long import runs, with no window.
    pub fn new(source: SceneSource) -> Result<Self> {
        let scene = source.load()?;
        let opened = scene.terrain.files().next().map(|_| open(&source)).transpose()?;
        Ok(Self { source, scene, opened })
    }

    /// The built-in Mars opens while the driver starts.
    pub fn finish(self, event_loop: &ActiveEventLoop) -> Result<(Screen, World, Reloader)> {
        let Self { source, mut scene, opened } = self;
        scene.gpu.validation &= renderdoc::allows_validation(scene.gpu.validation);
        let (screen, opened) = std::thread::scope(|scope| {
            let opening = scope.spawn(|| opened.map_or_else(|| open(&source), Ok));
            (Screen::new(event_loop, &scene), opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let (mut world, files) = opened?;
        world.scene.gpu.validation = scene.gpu.validation;
        Ok((screen?, world, Reloader::new(source, files)))
    }
}
