//! What a job reads and what it will write, so that no output harms an input or another output.
//!
//! Readers and writers meet in one ledger, so a clash is refused in every command, whichever of them comes first.
//! A command is one job on many threads, and uses the ledger of the process. A call of the library enters its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;

use crate::support::scoped::{Scope, Slot};
use crate::support::{has_extension, lock, refuse};

/// A clone shares its entries.
#[derive(Clone, Default)]
pub struct Ledger(Arc<Mutex<Entries>>);

/// Every path has its links resolved.
#[derive(Clone, Default)]
struct Entries {
    /// Files that are read, and sidecars that would be if they appeared.
    inputs: BTreeSet<PathBuf>,
    /// Folders that are read as mosaics, with the extensions of the files that would join them.
    mosaics: BTreeMap<PathBuf, Vec<&'static str>>,
    /// The names and lengths of the files that a store was made from. A store does not know their folders.
    store_sources: BTreeSet<(OsString, u64)>,
    outputs: BTreeSet<PathBuf>,
}

static OF_PROCESS: LazyLock<Ledger> = LazyLock::new(Ledger::default);

thread_local! {
    static ENTERED: Slot<Ledger> = Slot::default();
}

impl Ledger {
    /// The one that this thread has entered, or else that of the process.
    pub fn current() -> Self {
        ENTERED.with_borrow(Option::clone).unwrap_or_else(|| OF_PROCESS.clone())
    }

    pub fn enter(&self) -> Scope<Self> {
        Scope::enter(&ENTERED, self.clone())
    }

    /// One that starts with these entries. It is for a job whose outputs may be written again by the next.
    #[cfg(feature = "python")]
    pub fn fork(&self) -> Self {
        Self(Arc::new(Mutex::new(lock(&self.0).clone())))
    }
}

/// The path with its links resolved. The file need not exist, but its folder must.
fn real_path(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    })
}

impl Entries {
    fn check(&self, output: &Path) -> Result<()> {
        let shown = output.display();
        let bytes = output.metadata().ok().map(|found| found.len());
        let name = output.file_name().unwrap_or_default().to_owned();
        let is_input = self.inputs.contains(output);
        if is_input && bytes.is_none() {
            refuse!("{shown} would be read as a sidecar of an input; choose another name");
        }
        if is_input || bytes.is_some_and(|bytes| self.store_sources.contains(&(name, bytes))) {
            refuse!("writing {shown} would replace an input; choose another name");
        }
        let joining = output.parent().and_then(|folder| self.mosaics.get(folder));
        if joining.is_some_and(|extensions| has_extension(output, extensions)) {
            refuse!("{shown} would become a part of the mosaic that its folder holds; choose another folder");
        }
        Ok(())
    }

    fn check_outputs(&self) -> Result<()> {
        self.outputs.iter().try_for_each(|output| self.check(output))
    }
}

/// Marks a file as read, so that no output may replace it or take its place.
pub fn protect(input: &Path) -> Result<()> {
    let Some(real) = real_path(input) else { return Ok(()) };
    let ledger = Ledger::current();
    let mut ledger = lock(&ledger.0);
    ledger.inputs.insert(real.clone());
    if ledger.outputs.contains(&real) { ledger.check(&real) } else { Ok(()) }
}

/// Marks a folder as a mosaic, so that no output with one of these extensions may lie in it.
pub fn protect_mosaic(folder: &Path, extensions: Vec<&'static str>) -> Result<()> {
    let ledger = Ledger::current();
    let mut ledger = lock(&ledger.0);
    ledger.mosaics.extend(real_path(folder).map(|real| (real, extensions)));
    ledger.check_outputs()
}

/// Marks any file of this name and length as the source of a store that is read.
pub fn protect_store_source(source: &Path, bytes: u64) -> Result<()> {
    let ledger = Ledger::current();
    let mut ledger = lock(&ledger.0);
    ledger.store_sources.extend(source.file_name().map(|name| (name.to_owned(), bytes)));
    ledger.check_outputs()
}

/// For a file of the cache, which this process may have read before and is meant to replace.
pub fn release(input: &Path) {
    if let Some(real) = real_path(input) {
        lock(&Ledger::current().0).inputs.remove(&real);
    }
}

/// Refuses an output that would harm what has been read so far.
pub fn check_not_an_input(destination: &Path) -> Result<()> {
    real_path(destination).map_or(Ok(()), |real| lock(&Ledger::current().0).check(&real))
}

/// Notes that a file will be written, so that it is also held against what is read from now on.
pub fn add_output(destination: &Path) -> Result<()> {
    check_not_an_input(destination)?;
    if real_path(destination).is_some_and(|real| !lock(&Ledger::current().0).outputs.insert(real)) {
        refuse!("two outputs would both be written to {}; give each a name of its own", destination.display());
    }
    Ok(())
}
