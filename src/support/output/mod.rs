//! Writes files so that no half-written one ever stands under its final name, and no input is ever harmed.
//!
//! Whatever reads a file names it to [`protect`], and whatever will write one names it to [`check_writable`].

mod ledger;
mod partial;
mod pipe;
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "unix.rs")]
mod system;
mod target;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use ledger::{Ledger, check_not_an_input, protect, protect_mosaic, protect_store_source, release};
pub use partial::{PartialFile, remove_scratch, remove_unfinished, scratch_file};
pub use pipe::UntilUnread;
pub use system::prepare_sqlite;
pub use target::is_stream;

use self::target::{Target, open_stream};

/// Fails now, rather than after a long run, if `destination` cannot be written, or is an input or another output.
pub fn check_writable<'a>(destination: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    for input in inputs {
        protect(input)?;
    }
    let Target::File(real) = Target::of(destination)? else { return Ok(()) };
    PartialFile::create(destination)?;
    ledger::add_output(&real)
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
    let mut writer = BufWriter::new(partial.as_file());
    write(&mut writer).with_context(failure)?;
    writer.flush().with_context(failure)?;
    drop(writer);
    partial.commit()
}

/// Has `write` make a file, which then becomes the first of `KIND-1.EXTENSION`, `KIND-2.EXTENSION` and so on that the
/// current folder does not have.
pub fn write_numbered(kind: &str, extension: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let numbered = (1..).map(|number| PathBuf::from(format!("{kind}-{number}.{extension}")));
    let mut free_names = numbered.filter(|name| name.symlink_metadata().is_err()).peekable();
    let partial = PartialFile::create(free_names.peek().expect("numbers do not run out"))?;
    write(partial.path())?;
    partial.commit_as_new(free_names)
}

pub fn write_json(destination: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_file(destination, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        Ok(writeln!(out)?)
    })
}
