//! A file that is written beside its destination, and takes that name only once it is whole.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempPath};

use super::target::cannot_write;
use super::{Target, check_not_an_input, open_stream, system};
use crate::support::lock;

pub const PREFIX: &str = ".tharsis-";
pub const SUFFIX: &str = ".partial";

/// The partial files of this process, for Ctrl-C to remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// The folders that have been cleared of what killed processes left. Once is enough, and a film's is long to list.
static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
/// Its folder of drafts holds this process's temporary files.
static SCRATCH: Mutex<Option<PartialFile>> = Mutex::new(None);

/// Dropping it uncommitted removes it.
pub struct PartialFile {
    file: NamedTempFile,
    listing: Listing,
    destination: PathBuf,
    target: Target,
    _guard: system::Guard,
}

/// A partial file's place among the unfinished ones.
struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        std::fs::remove_dir_all(drafts_of(&self.0)).ok();
        lock(&UNFINISHED).retain(|path| *path != self.0);
    }
}

impl PartialFile {
    pub fn create(destination: &Path) -> Result<Self> {
        check_not_an_input(destination)?;
        Self::with_target(destination, Target::of(destination)?)
    }

    fn with_target(destination: &Path, target: Target) -> Result<Self> {
        let refusal = |error| cannot_write(destination, &error);
        let folder = match &target {
            Target::File(real) => real.with_file_name(""),
            Target::Stream => std::env::temp_dir(),
        };
        let guard = system::sweep_and_guard(&folder, || leftovers_in(&folder), remove);
        // Held throughout, so that Ctrl-C finds every file that exists in the list.
        let mut unfinished = lock(&UNFINISHED);
        let mut builder = tempfile::Builder::new();
        let file = builder.prefix(PREFIX).suffix(SUFFIX).make_in(folder, |path| File::create_new(path));
        let file = file.map_err(refusal)?;
        unfinished.push(file.path().to_owned());
        drop(unfinished);
        let listing = Listing(file.path().to_owned());
        let partial = Self { file, listing, destination: destination.to_owned(), target, _guard: guard };
        partial.inherit_access(partial.as_file()).map_err(refusal)?;
        Ok(partial)
    }

    /// Gives a file the owner and permissions of the one that it is to replace.
    fn inherit_access(&self, heir: &File) -> std::io::Result<()> {
        let Target::File(real) = &self.target else { return system::keep_private(heir) };
        // A rename would replace even a file that its owner has made read-only.
        match File::options().write(true).open(real) {
            Ok(old) => system::copy_access(&old.metadata()?, heir),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => Err(error),
            Err(_absent_or_busy) => Ok(()),
        }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn as_file(&self) -> &File {
        self.file.as_file()
    }

    /// A private folder that goes when this file does, for a writer that makes its files itself.
    pub fn folder_for_drafts(&self) -> Result<PathBuf> {
        let folder = drafts_of(self.path());
        let _unfinished = lock(&UNFINISHED);
        system::create_private_folder(&folder).map_err(|error| cannot_write(&self.destination, &error))?;
        Ok(folder)
    }

    /// Gives the file its final name, replacing what stood there.
    pub fn commit(self) -> Result<()> {
        let own = self.path().to_owned();
        self.commit_draft(&own)
    }

    /// Gives the final name to a file from [`PartialFile::folder_for_drafts`] instead.
    pub fn commit_draft(self, draft: &Path) -> Result<()> {
        let failure = format!("cannot write {}", self.destination.display());
        self.move_into_place(draft).context(failure)
    }

    fn move_into_place(self, draft: &Path) -> std::io::Result<()> {
        let Target::File(real) = &self.target else {
            return std::io::copy(&mut File::open(draft)?, &mut open_stream(&self.destination)?).map(drop);
        };
        let written = File::options().write(true).open(draft)?;
        self.inherit_access(&written)?;
        written.sync_all()?;
        // Held until the file has its name, for the same reason as when it was made.
        let _unfinished = lock(&UNFINISHED);
        system::replace(TempPath::try_from_path(draft)?, real)
    }

    /// Gives the file the first of `names` that is free, even where another process saves at the same moment.
    pub fn commit_as_new(self, names: impl Iterator<Item = PathBuf>) -> Result<PathBuf> {
        let Self { file, listing: _listing, _guard, .. } = self;
        let mut draft = file.into_temp_path();
        for name in names {
            let Err(failed) = draft.persist_noclobber(&name) else { return Ok(name) };
            if failed.error.kind() != std::io::ErrorKind::AlreadyExists {
                return Err(cannot_write(&name, &failed.error));
            }
            draft = failed.path;
        }
        anyhow::bail!("no name is free")
    }
}

/// A temporary file that Ctrl-C removes too, and that the next run removes after a kill.
pub fn scratch_file() -> Result<NamedTempFile> {
    let mut scratch = lock(&SCRATCH);
    let partial = match scratch.take() {
        Some(partial) => partial,
        None => PartialFile::with_target(&std::env::temp_dir(), Target::Stream)?,
    };
    let folder = scratch.insert(partial).folder_for_drafts()?;
    NamedTempFile::new_in(&folder).with_context(|| format!("cannot write in {}", folder.display()))
}

/// Call as the process ends.
pub fn remove_scratch() {
    lock(&SCRATCH).take();
}

/// For a process that is about to exit without unwinding.
pub fn remove_unfinished() {
    let unfinished = lock(&UNFINISHED);
    unfinished.iter().for_each(|path| remove(path));
    // It stays locked, so that no other thread begins a file before the process ends.
    std::mem::forget(unfinished);
}

fn drafts_of(partial: &Path) -> PathBuf {
    partial.with_added_extension("drafts")
}

fn remove(partial: &Path) {
    std::fs::remove_dir_all(drafts_of(partial)).ok();
    std::fs::remove_file(partial).ok();
}

/// Partial files, whether their process is alive or not. A folder gives them only once.
fn leftovers_in(folder: &Path) -> Vec<PathBuf> {
    if !lock(&SWEPT).insert(folder.to_owned()) {
        return Vec::new();
    }
    let is_partial = |entry: &std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        name.starts_with(PREFIX) && name.ends_with(SUFFIX)
    };
    std::fs::read_dir(folder).into_iter().flatten().flatten().filter(is_partial).map(|entry| entry.path()).collect()
}
