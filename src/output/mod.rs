//! Writes files so that no half-written one ever stands under its final name, and no input is ever replaced.
//!
//! Whatever reads a file names it to [`protect`], and whatever will write one names it to [`check_writable`]. The
//! two meet in one ledger, so a clash is refused in every command, whichever of them comes first.

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "unix.rs")]
mod system;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

pub use system::prepare_sqlite;

use crate::error::{bad_input, refuse};

const SUFFIX: &str = ".partial";
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The files that this process deals with. Inputs and outputs have their links resolved.
struct Ledger {
    inputs: BTreeSet<PathBuf>,
    outputs: BTreeSet<PathBuf>,
    unfinished: Vec<PathBuf>,
}

static LEDGER: Mutex<Ledger> =
    Mutex::new(Ledger { inputs: BTreeSet::new(), outputs: BTreeSet::new(), unfinished: Vec::new() });

fn ledger() -> MutexGuard<'static, Ledger> {
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Marks a file as read, so that no output may replace it.
pub fn protect(input: &Path) -> Result<()> {
    let Ok(real) = input.canonicalize() else { return Ok(()) };
    let mut ledger = ledger();
    if ledger.outputs.contains(&real) {
        return Err(would_replace(input));
    }
    ledger.inputs.insert(real);
    Ok(())
}

/// Fails now, rather than after a long run, if `destination` cannot be written, or is an input or another output.
pub fn check_writable<'a>(destination: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    for input in inputs {
        protect(input)?;
    }
    let Target::File(real) = Target::of(destination)? else { return Ok(()) };
    PartialFile::create(destination)?;
    if !ledger().outputs.insert(real) {
        refuse!("two outputs would both be written to {}; give each a name of its own", destination.display());
    }
    Ok(())
}

/// A cheaper check than [`check_writable`], for each of many files.
pub fn check_not_an_input(destination: &Path) -> Result<()> {
    if destination.canonicalize().is_ok_and(|real| ledger().inputs.contains(&real)) {
        return Err(would_replace(destination));
    }
    Ok(())
}

fn would_replace(path: &Path) -> anyhow::Error {
    bad_input!("writing {} would replace an input; choose another name", path.display())
}

fn cannot_write(destination: &Path, error: &std::io::Error) -> anyhow::Error {
    bad_input!("cannot write {}: {error}; choose another place", destination.display())
}

/// Whether an output is a device or a pipe, whose name says nothing of its format.
pub fn is_stream(destination: &Path) -> bool {
    matches!(Target::of(destination), Ok(Target::Stream))
}

/// What an output's name leads to.
enum Target {
    /// Written in place, since renaming over it would replace it.
    Stream,
    /// By its real path. It need not exist yet.
    File(PathBuf),
}

impl Target {
    fn of(destination: &Path) -> Result<Self> {
        if destination.is_dir() {
            refuse!("cannot write {}: it is a folder; give a file name", destination.display());
        }
        if destination.metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(Self::Stream);
        }
        // Links are followed one by one, because the last may point to a file that is yet to be made.
        let mut path = std::path::absolute(destination).map_err(|error| cannot_write(destination, &error))?;
        for _ in 0..MAX_LINKS {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { break };
            let folder = folder.canonicalize().map_err(|error| cannot_write(destination, &error))?;
            // This is how /dev/stdout leads to a file that the shell holds open.
            if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
                return Ok(Self::Stream);
            }
            let real = folder.join(name);
            match real.read_link() {
                Ok(linked) => path = folder.join(linked),
                Err(_) => return Ok(Self::File(real.canonicalize().unwrap_or(real))),
            }
        }
        refuse!("cannot write {}: it leads to no file; choose another name", destination.display())
    }
}

fn open_stream(destination: &Path) -> std::io::Result<File> {
    File::options().append(true).open(destination)
}

/// A file being written beside its destination. Dropping it uncommitted removes it.
pub struct PartialFile {
    file: tempfile::NamedTempFile,
    destination: PathBuf,
    target: Target,
    _guard: system::Guard,
}

impl PartialFile {
    /// For a file of the cache, which this process may have read before and is meant to replace.
    pub fn create_replaceable(destination: &Path) -> Result<Self> {
        if let Ok(real) = destination.canonicalize() {
            ledger().inputs.remove(&real);
        }
        Self::create(destination)
    }

    pub fn create(destination: &Path) -> Result<Self> {
        check_not_an_input(destination)?;
        let target = Target::of(destination)?;
        let beside = match &target {
            Target::File(real) => real.clone(),
            Target::Stream => std::env::temp_dir().join("tharsis"),
        };
        let folder = beside.parent().context("a file lies in a folder")?;
        let prefix = prefix_for(&beside);
        let guard = system::sweep_and_guard(folder, || leftovers_in(folder, &prefix));
        // Held throughout, so that Ctrl-C finds every file that exists in the list.
        let mut ledger = ledger();
        let file = tempfile::Builder::new()
            .prefix(&prefix)
            .suffix(SUFFIX)
            .make_in(folder, |path| File::create_new(path))
            .map_err(|error| cannot_write(destination, &error))?;
        ledger.unfinished.push(file.path().to_owned());
        Ok(Self { file, destination: destination.to_owned(), target, _guard: guard })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Gives the file its final name, replacing what stood there.
    pub fn commit(self) -> Result<()> {
        let failure = || format!("cannot write {}", self.destination.display());
        let Target::File(real) = &self.target else {
            let mut stream = open_stream(&self.destination).with_context(failure)?;
            std::io::copy(&mut self.file.reopen()?, &mut stream).with_context(failure)?;
            return Ok(());
        };
        self.file.as_file().sync_all().with_context(failure)?;
        // Held until the file has its name, for the same reason as in `create`.
        let mut ledger = ledger();
        ledger.unfinished.retain(|path| path != self.file.path());
        system::replace(self.file, real).with_context(failure)
    }
}

/// Has `write` fill a file, which appears only if that succeeds.
pub fn write_file(destination: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let failure = || format!("cannot write {}", destination.display());
    if is_stream(destination) {
        check_not_an_input(destination)?;
        let mut stream = open_stream(destination).with_context(failure)?;
        return write(&mut stream).with_context(failure);
    }
    let partial = PartialFile::create(destination)?;
    let mut writer = BufWriter::new(partial.file.as_file());
    write(&mut writer).with_context(failure)?;
    writer.flush().with_context(failure)?;
    drop(writer);
    partial.commit()
}

/// Has `write` make a file, which then becomes the first of `KIND-1.EXTENSION`, `KIND-2.EXTENSION` and so on that the
/// current folder does not have. It replaces nothing, even where another process saves at the same moment.
pub fn write_numbered(kind: &str, extension: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let numbered = (1..).map(|number| PathBuf::from(format!("{kind}-{number}.{extension}")));
    let mut free_names = numbered.filter(|name| name.symlink_metadata().is_err());
    let mut next_name = || free_names.next().expect("numbers do not run out");
    let mut name = next_name();
    let partial = PartialFile::create(&name)?;
    write(partial.path())?;
    let mut draft = partial.file.into_temp_path();
    loop {
        let Err(failed) = draft.persist_noclobber(&name) else { return Ok(name) };
        if failed.error.kind() != std::io::ErrorKind::AlreadyExists {
            return Err(cannot_write(&name, &failed.error));
        }
        draft = failed.path;
        name = next_name();
    }
}

pub fn write_json(destination: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_file(destination, |out| {
        let json = serde_json::to_string_pretty(value)?;
        Ok(writeln!(out, "{}", crate::secrets::hidden(&json))?)
    })
}

/// For a process that is about to exit without unwinding.
pub fn remove_unfinished() {
    let mut ledger = ledger();
    for path in ledger.unfinished.drain(..) {
        std::fs::remove_file(path).ok();
    }
    // It stays locked, so that no other thread begins a file before the process ends.
    std::mem::forget(ledger);
}

/// How the names of a file's partial files start.
fn prefix_for(file: &Path) -> String {
    format!(".{}.", file.file_name().unwrap_or_default().to_string_lossy())
}

/// Partial files, whether their process is alive or not.
fn leftovers_in(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let is_partial = |entry: &std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        name.starts_with(prefix) && name.ends_with(SUFFIX)
    };
    std::fs::read_dir(folder).into_iter().flatten().flatten().filter(is_partial).map(|entry| entry.path()).collect()
}
