//! Writes files so that no half-written one ever stands under its final name.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};

use crate::error::{bad_input, refuse};

const SUFFIX: &str = ".partial";

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A file being written beside its destination. Dropping it uncommitted removes it.
pub struct PartialFile {
    file: tempfile::NamedTempFile,
    destination: PathBuf,
    /// Held while the file is alive, which tells it from one that a killed process left.
    _folder_lock: Option<File>,
}

impl PartialFile {
    pub fn create(destination: &Path) -> Result<Self> {
        let Some(name) = destination.file_name().filter(|_| !destination.is_dir()) else {
            refuse!("cannot write {}: it is a folder; give a file name", destination.display());
        };
        let folder = destination.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let prefix = format!(".{}.", name.to_string_lossy());
        let folder_lock = File::open(folder).ok();
        if let Some(lock) = &folder_lock {
            if lock.try_lock().is_ok() {
                remove_leftovers(folder, &prefix);
            }
            // Where folders cannot be locked, leftovers merely stay.
            lock.lock_shared().ok();
        }
        let file = tempfile::Builder::new()
            .prefix(&prefix)
            .suffix(SUFFIX)
            .make_in(folder, |path| File::create_new(path))
            .map_err(|error| bad_input!("cannot write {}: {error}; choose another place", destination.display()))?;
        unfinished().push(file.path().to_owned());
        Ok(Self { file, destination: destination.to_owned(), _folder_lock: folder_lock })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Gives the file its final name, replacing what stood there.
    pub fn commit(self) -> Result<()> {
        let failure = || format!("cannot write {}", self.destination.display());
        self.file.as_file().sync_all().with_context(failure)?;
        unfinished().retain(|path| path != self.file.path());
        self.file.persist(&self.destination).map_err(|failed| failed.error).with_context(failure)?;
        Ok(())
    }
}

pub fn write_file(destination: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let failure = || format!("cannot write {}", destination.display());
    // Renaming over a device or a pipe would replace it.
    if destination.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return write(&mut File::create(destination).with_context(failure)?).with_context(failure);
    }
    let partial = PartialFile::create(destination)?;
    let mut writer = BufWriter::new(partial.file.as_file());
    write(&mut writer).and_then(|()| Ok(writer.flush()?)).with_context(failure)?;
    drop(writer);
    partial.commit()
}

pub fn write_json(destination: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_file(destination, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        Ok(writeln!(out)?)
    })
}

/// Fails now, rather than after a long run, if `destination` cannot be written or is one of the `inputs`.
pub fn check_writable<'a>(destination: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    if let Ok(real) = destination.canonicalize()
        && inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == real))
    {
        refuse!("writing {} would replace an input; choose another name", destination.display());
    }
    if destination.exists() && !destination.is_dir() { Ok(()) } else { PartialFile::create(destination).map(drop) }
}

/// For a process that is about to exit without unwinding.
pub fn remove_unfinished() {
    for path in unfinished().drain(..) {
        std::fs::remove_file(path).ok();
    }
}

fn unfinished() -> std::sync::MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn remove_leftovers(folder: &Path, prefix: &str) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(prefix) && name.ends_with(SUFFIX)) {
            std::fs::remove_file(entry.path()).ok();
        }
    }
}
