//! Notices changed files, and opens them again off the frame thread.

use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::scene::SceneSource;
use crate::tiles::FileStamp;
use crate::world::World;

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
    pub world: Result<World>,
    /// Every file that was read, or tried.
    pub files: Vec<FileStamp>,
}

/// Opens a scene, and notes the files to watch even if that fails.
pub fn load(source: &SceneSource) -> Loaded {
    let mut files = Vec::new();
    let world = open_noting_files(source, &mut files);
    Loaded { world, files }
}

fn open_noting_files(source: &SceneSource, files: &mut Vec<FileStamp>) -> Result<World> {
    if let Some(path) = &source.file {
        files.push(FileStamp::of(path));
    }
    let (scene, scene_files) = source.load_with_files()?;
    for path in scene_files.iter().chain(scene.terrain.files()) {
        files.push(FileStamp::of(path));
    }
    let world = World::open(scene)?;
    // Such as the data that a label points to. A store that was named does not follow its sources.
    if !world.scene.terrain.is_store() {
        files.extend(world.manifest().sources.iter().cloned());
    }
    Ok(world)
}

/// A load that runs on its own thread.
struct Loading {
    source: SceneSource,
    thread: JoinHandle<Loaded>,
}

/// Loads the scene again when its files change, or another one when asked. One load runs at a time.
pub struct Reloader {
    /// Of the scene that is shown.
    pub source: SceneSource,
    watch: Watch,
    loading: Option<Loading>,
    /// A file that was dropped on the window, and waits for its turn.
    dropped: Option<PathBuf>,
}

impl Reloader {
    pub fn new(source: SceneSource, files: Vec<FileStamp>) -> Self {
        Self { source, watch: Watch::new(files), loading: None, dropped: None }
    }

    /// Asks for another file; a later [`Reloader::poll`] returns it.
    pub fn open(&mut self, file: PathBuf) {
        self.dropped = Some(file);
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some()
    }

    /// A finished load, with whether it is of another file than before.
    pub fn poll(&mut self) -> Option<Result<(World, bool)>> {
        if self.loading.is_none() {
            self.loading = self.start_loading();
        }
        let Loading { source, thread } = self.loading.take_if(|loading| loading.thread.is_finished())?;
        let Ok(Loaded { world, files }) = thread.join() else {
            return Some(Err(anyhow!("loading hit a bug")));
        };
        let is_other = source.file != self.source.file;
        match world {
            Ok(world) => {
                self.source = source;
                self.watch = Watch::new(files);
                Some(Ok((world, is_other)))
            }
            Err(error) => {
                if !is_other {
                    self.watch_after_failure(files);
                }
                Some(Err(error))
            }
        }
    }

    /// `None` if nothing needs loading.
    fn start_loading(&mut self) -> Option<Loading> {
        let source = if let Some(file) = self.dropped.take() {
            SceneSource { file: Some(file), overrides: Vec::new() }
        } else if self.watch.changed() {
            self.source.clone()
        } else {
            return None;
        };
        let for_thread = source.clone();
        let thread = std::thread::spawn(move || load(&for_thread));
        Some(Loading { source, thread })
    }

    /// Goes on watching the files that a failed load did not reach, because they may hold the cure.
    fn watch_after_failure(&mut self, reached: Vec<FileStamp>) {
        let mut files = reached.clone();
        for old in &self.watch.read {
            let was_reached = reached.iter().any(|new| new.path == old.path);
            if !was_reached {
                files.push(old.clone());
            }
        }
        self.watch = Watch::new(files);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_file_opens_and_a_bad_one_leaves_the_old_source() {
        let folder = tempfile::tempdir().unwrap();
        let store = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/format1.tiles");
        let mut reloader = Reloader::new(SceneSource::default(), Vec::new());
        let mut drop_file = |file: PathBuf| {
            reloader.open(file);
            let outcome = loop {
                if let Some(outcome) = reloader.poll() {
                    break outcome;
                }
            };
            (outcome.map(|(_, is_other)| is_other), reloader.source.file.clone())
        };
        let (outcome, file) = drop_file(store.clone());
        assert_eq!((outcome.unwrap(), file), (true, Some(store.clone())));
        let (outcome, file) = drop_file(folder.path().join("missing.toml"));
        assert!(outcome.unwrap_err().to_string().contains("missing.toml"));
        assert_eq!(file, Some(store));
    }
}
