//! Notices changed files, and opens them again off the frame thread.

use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::scene::SceneSource;
use crate::tiles::FileStamp;
use crate::world::World;

const POLL: Duration = Duration::from_millis(250);

pub struct Watch {
    /// As they were when last read, and when last looked at.
    read: Vec<FileStamp>,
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
        let settled = std::mem::replace(&mut self.seen, now) == self.seen;
        settled && std::mem::replace(&mut self.read, self.seen.clone()) != self.seen
    }
}

pub struct Loaded {
    pub world: Result<World>,
    /// Every file that was read, or tried.
    pub files: Vec<FileStamp>,
}

pub fn load(source: &SceneSource) -> Loaded {
    let mut files: Vec<_> = source.file.iter().map(|path| FileStamp::of(path)).collect();
    let world = source.load_with_files().and_then(|(scene, scene_files)| {
        files.extend(scene_files.iter().chain(scene.terrain.files()).map(|path| FileStamp::of(path)));
        World::open(scene)
    });
    // Such as the data that a label points to. A store that was named does not follow its sources.
    if let Some(world) = world.as_ref().ok().filter(|world| !world.scene.terrain.is_store()) {
        files.extend(world.manifest().sources.iter().cloned());
    }
    Loaded { world, files }
}

pub struct Reloader {
    pub source: SceneSource,
    watch: Watch,
    loading: Option<(SceneSource, JoinHandle<Loaded>)>,
    dropped: Option<PathBuf>,
}

impl Reloader {
    pub fn new(source: SceneSource, files: Vec<FileStamp>) -> Self {
        Self { source, watch: Watch::new(files), loading: None, dropped: None }
    }

    pub fn open(&mut self, file: PathBuf) {
        self.dropped = Some(file);
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some()
    }

    /// A finished load, with whether it is of another file than before.
    pub fn poll(&mut self) -> Option<Result<(World, bool)>> {
        if self.loading.is_none() {
            let dropped = self.dropped.take().map(|file| SceneSource { file: Some(file), overrides: Vec::new() });
            let source = dropped.or_else(|| self.watch.changed().then(|| self.source.clone()))?;
            self.loading = Some((source.clone(), std::thread::spawn(move || load(&source))));
        }
        let (source, thread) = self.loading.take_if(|(_, thread)| thread.is_finished())?;
        let Ok(Loaded { world, mut files }) = thread.join() else { return Some(Err(anyhow!("loading hit a bug"))) };
        let is_other = source.file != self.source.file;
        if world.is_ok() {
            (self.source, self.watch) = (source, Watch::new(files));
        } else if !is_other {
            // What could not be reached this time may hold the cure.
            let unreached: Vec<_> =
                self.watch.read.iter().filter(|old| files.iter().all(|new| new.path != old.path)).cloned().collect();
            files.extend(unreached);
            self.watch = Watch::new(files);
        }
        Some(world.map(|world| (world, is_other)))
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
            let outcome = std::iter::repeat_with(|| reloader.poll()).flatten().next().unwrap();
            (outcome.map(|(_, is_other)| is_other), reloader.source.file.clone())
        };
        let (outcome, file) = drop_file(store.clone());
        assert_eq!((outcome.unwrap(), file), (true, Some(store.clone())));
        let (outcome, file) = drop_file(folder.path().join("missing.toml"));
        assert!(outcome.unwrap_err().to_string().contains("missing.toml"));
        assert_eq!(file, Some(store));
    }
}
