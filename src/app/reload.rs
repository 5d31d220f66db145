//! Opens the window's scene: at the start, and off the frame thread when its files change or another is asked for.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use winit::event_loop::ActiveEventLoop;

use super::screen::size_on_monitor;
use super::{BackgroundJob, Screen};
use crate::engine::gpu;
use crate::render::{RenderSettings, Shaders};
use crate::scene::{Scene, SceneSource};
use crate::support::FileStamp;
use crate::world::{Shot, World};

const POLL: Duration = Duration::from_millis(250);

/// Polls some files for changes.
pub struct Watch {
    /// The files as they were when last read.
    read: Vec<FileStamp>,
    /// As they were when last looked at.
    seen: Vec<FileStamp>,
    looked: Instant,
}

impl Watch {
    pub fn new(read: Vec<FileStamp>) -> Self {
        Self { seen: read.clone(), read, looked: Instant::now() }
    }

    pub fn of_shaders(scene: &Scene) -> Self {
        let paths = Shaders::watched_paths(&RenderSettings::of(scene));
        Self::new(paths.iter().map(|path| FileStamp::of(path)).collect())
    }

    /// True once for a change, when the files have stopped changing.
    pub fn changed(&mut self) -> bool {
        if self.looked.elapsed() < POLL {
            return false;
        }
        self.looked = Instant::now();
        let now: Vec<_> = self.seen.iter().map(|stamp| FileStamp::of(&stamp.path)).collect();
        let still_changing = now != self.seen;
        self.seen = now;
        if still_changing || self.seen == self.read {
            return false;
        }
        self.read = self.seen.clone();
        true
    }
}

/// The outcome of [`load`].
pub struct Loaded {
    pub attempt: Attempt,
    pub opened: Result<Opened>,
}

/// What a load set out to do, and how far it came.
pub struct Attempt {
    source: SceneSource,
    /// Every file that was read, or tried.
    files: Vec<FileStamp>,
    /// Whether the files of the scene that is shown have changed, rather than the user asking for one.
    pub is_reload: bool,
}

impl Attempt {
    fn new(source: SceneSource, is_reload: bool) -> Self {
        Self { source, files: Vec::new(), is_reload }
    }

    pub fn name(&self) -> String {
        self.source.file.as_ref().map_or("the scene".to_owned(), |file| file.display().to_string())
    }
}

pub struct Opened {
    pub world: World,
    /// Finding it reads the ground, so it is part of the load.
    pub first_shot: Shot,
}

/// Opens a scene, and notes the files to watch even if that fails.
pub fn load(source: SceneSource, is_reload: bool) -> Loaded {
    let mut attempt = Attempt::new(source, is_reload);
    let opened = open_noting_files(&attempt.source, &mut attempt.files);
    Loaded { attempt, opened }
}

fn open_noting_files(source: &SceneSource, files: &mut Vec<FileStamp>) -> Result<Opened> {
    files.extend(source.file.as_deref().map(FileStamp::of));
    let (scene, scene_files) = source.load_with_files()?;
    files.extend(scene_files.iter().chain(scene.files()).map(|path| FileStamp::of(path)));
    let world = World::open(scene)?;
    world.warn_of_keys_for_pictures();
    // Such as the data that a label points to. A store that was named does not follow its sources.
    if !world.scene.terrain.is_store() {
        files.extend(world.manifest().sources.iter().cloned());
    }
    let first_shot = world.opening_shot()?;
    Ok(Opened { world, first_shot })
}

/// Loads the scene again when its files change, or another one when asked. One load runs at a time.
pub struct Reloader {
    /// Where the scene that is shown came from.
    source: SceneSource,
    watch: Watch,
    loading: BackgroundJob<Loaded>,
    /// A file that the user has asked for, and that waits for its turn.
    asked_for: Option<PathBuf>,
}

impl Reloader {
    pub fn new(shown: Attempt) -> Self {
        Self {
            source: shown.source,
            watch: Watch::new(shown.files),
            loading: BackgroundJob::default(),
            asked_for: None,
        }
    }

    /// Asks for another file; a later [`Reloader::poll`] returns it.
    pub fn open(&mut self, file: PathBuf) {
        self.asked_for = Some(file);
    }

    /// The one that is shown. The built-in Mars has none.
    pub fn file(&self) -> Option<&Path> {
        self.source.file.as_deref()
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_under_way() || self.asked_for.is_some()
    }

    /// A finished load. Its attempt goes back to [`Reloader::conclude`].
    pub fn poll(&mut self) -> Option<Loaded> {
        if !self.loading.is_under_way() {
            self.start_loading();
        }
        let panicked = |error| Loaded { attempt: Attempt::new(self.source.clone(), false), opened: Err(error) };
        Some(self.loading.poll()?.unwrap_or_else(panicked))
    }

    /// A scene that has loaded may still fail on the GPU, so only the caller knows whether it `is_shown`.
    pub fn conclude(&mut self, attempt: Attempt, is_shown: bool) {
        if is_shown {
            self.source = attempt.source;
            self.watch = Watch::new(attempt.files);
        } else if attempt.is_reload {
            self.watch_after_failure(attempt.files);
        }
    }

    fn start_loading(&mut self) {
        if let Some(file) = self.asked_for.take() {
            let source = SceneSource { file: Some(file), overrides: Vec::new() };
            self.loading.start(move || Ok(load(source, false)));
        } else if self.watch.changed() {
            let source = self.source.clone();
            self.loading.start(move || Ok(load(source, true)));
        }
    }

    /// Goes on watching the files that a failed load did not reach, because they may hold the cure.
    fn watch_after_failure(&mut self, reached: Vec<FileStamp>) {
        let mut missed = self.watch.read.clone();
        missed.retain(|old| reached.iter().all(|new| new.path != old.path));
        self.watch = Watch::new([reached, missed].concat());
    }
}

/// The first scene, opened as far as it can be before there is an event loop.
pub struct Launch {
    source: SceneSource,
    scene: Scene,
    /// `None` for the built-in Mars, which opens later, while the driver starts.
    opened: Option<(Opened, Reloader)>,
}

fn open_first(source: &SceneSource) -> Result<(Opened, Reloader)> {
    let Loaded { attempt, opened } = load(source.clone(), false);
    Ok((opened?, Reloader::new(attempt)))
}

impl Launch {
    /// The user's files are read now, so that bad input fails, and a long import runs, with no window.
    pub fn new(source: SceneSource) -> Result<Self> {
        let scene = source.load()?;
        let reads_files = scene.files().next().is_some();
        let opened = if reads_files { Some(open_first(&source)?) } else { None };
        Ok(Self { source, scene, opened })
    }

    pub fn finish(self, event_loop: &ActiveEventLoop) -> Result<(Screen, Opened, Reloader)> {
        let Self { source, mut scene, opened } = self;
        gpu::suit_to_renderdoc(&mut scene.gpu);
        let file = source.file.clone();
        let opening = std::thread::spawn(move || opened.map_or_else(|| open_first(&source), Ok));
        scene.window.size = size_on_monitor(event_loop, scene.window.size);
        let screen = Screen::new(event_loop, &scene, file.as_deref());
        let (mut opened, reloader) = opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        opened.world.scene.gpu.validation = scene.gpu.validation;
        Ok((screen?, opened, reloader))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_file_opens_and_a_bad_one_leaves_the_old_source() {
        let folder = tempfile::tempdir().unwrap();
        let store = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/format1.tiles");
        let mut reloader = Reloader::new(Attempt::new(SceneSource::default(), false));
        let mut drop_file = |file: PathBuf| {
            reloader.open(file);
            let Loaded { attempt, opened } = loop {
                if let Some(loaded) = reloader.poll() {
                    break loaded;
                }
            };
            let outcome = opened.map(|_| attempt.is_reload);
            reloader.conclude(attempt, outcome.is_ok());
            (outcome, reloader.source.file.clone())
        };
        let (outcome, file) = drop_file(store.clone());
        assert_eq!((outcome.unwrap(), file), (false, Some(store.clone())));
        let (outcome, file) = drop_file(folder.path().join("missing.toml"));
        assert!(outcome.unwrap_err().to_string().contains("missing.toml"));
        assert_eq!(file, Some(store));
    }
}
