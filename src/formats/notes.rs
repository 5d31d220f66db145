//! What an import read, inferred and assumed, and the files that it read. The notes are kept in the store and shown
//! whenever it opens, so they name files without their folders.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::kinds::extensions_joining;
use crate::support::{FileStamp, protect, protect_mosaic};

/// The `tracing` target of notes on what was assumed, by which Python raises them to warnings.
pub const ASSUMED_TARGET: &str = "tharsis::assumed";

/// Named in a message, before "and so many more".
const MOST_LISTED: usize = 8;

#[derive(Default)]
pub struct Notes {
    pub notes: Vec<Note>,
    pub sources: Vec<FileStamp>,
    /// Those of `sources`, and the members of archives.
    paths: HashSet<PathBuf>,
    used_keys: HashSet<&'static str>,
    /// Inferences that matter only once their flag has been set.
    pending: Vec<(Arc<AtomicBool>, String)>,
}

impl Notes {
    pub fn read(&mut self, text: String) {
        self.add(NoteKind::Read, text);
    }

    /// For the one sensible reading of the evidence. The text follows the word "inferred", and gives that evidence.
    pub fn inferred(&mut self, text: String) {
        self.add(NoteKind::Inferred, text);
    }

    /// For an inference that is worth a note only if reading the file sets the flag.
    pub fn inferred_if(&mut self, flag: Arc<AtomicBool>, text: String) {
        self.pending.push((flag, text));
    }

    /// Call once the files have been read.
    pub fn add_pending(&mut self) {
        for (flag, text) in std::mem::take(&mut self.pending) {
            if flag.load(Ordering::Relaxed) {
                self.inferred(text);
            }
        }
    }

    /// Only for a file that has no true scale. The text follows the word "assumed", and names the key that sets one.
    pub fn assumed(&mut self, text: String) {
        self.add(NoteKind::Assumed, text);
    }

    /// Only for a result that is right. A reading that is open is refused instead.
    pub fn warn(&mut self, text: String) {
        self.add(NoteKind::Warning, text);
    }

    /// Records that a key of `[terrain]` had its effect.
    pub fn used(&mut self, key: &'static str) {
        self.used_keys.insert(key);
    }

    pub fn has_used(&self, key: &str) -> bool {
        self.used_keys.contains(key)
    }

    /// Call before reading the file, so that a change during the import shows as a change afterwards.
    pub fn depend_on(&mut self, path: &Path) {
        if !self.paths.insert(path.to_owned()) {
            return;
        }
        match archive_holding(path) {
            Some(archive) => self.depend_on(&archive),
            None => self.sources.push(FileStamp::of(path)),
        }
    }

    pub fn depends_on(&self, path: &Path) -> bool {
        self.paths.contains(path)
    }

    /// For a sidecar that would count if it appeared.
    pub fn watch_for(&mut self, path: &Path) {
        // A folder's stamp changes when anything appears in it.
        let folder_is_stamped = path.parent().is_some_and(|folder| self.depends_on(folder));
        if path.exists() || !folder_is_stamped && archive_holding(path).is_none() {
            self.depend_on(path);
        }
    }

    fn add(&mut self, kind: NoteKind, text: String) {
        let note = Note { kind, text };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

/// Keeps outputs off the files that were read, off their sidecars, and out of the folders that are mosaics.
pub fn protect_sources(sources: &[FileStamp]) -> Result<()> {
    for source in sources {
        protect(&source.path)?;
        if source.path.is_dir() {
            let members = sources.iter().filter(|member| member.path.parent() == Some(&source.path));
            protect_mosaic(&source.path, extensions_joining(members.map(|member| member.path.as_path())))?;
        }
    }
    Ok(())
}

pub fn show_notes(notes: &[Note]) {
    for note in notes {
        match note.kind {
            NoteKind::Read => {}
            NoteKind::Inferred => tracing::info!("inferred {}", note.text),
            NoteKind::Assumed => tracing::info!(target: ASSUMED_TARGET, "assumed {}", note.text),
            NoteKind::Warning => tracing::warn!("{}", note.text),
        }
    }
}

/// The file on disk behind one of GDAL's paths into an archive, such as `/vsizip/{a.zip}/b.tif`.
fn archive_holding(path: &Path) -> Option<PathBuf> {
    let text = path.to_str()?;
    let inner = ["/vsizip/", "/vsitar/", "/vsigzip/"].iter().find_map(|prefix| text.strip_prefix(prefix))?;
    if let Some((archive, _member)) = inner.strip_prefix('{').and_then(|braced| braced.rsplit_once('}')) {
        return Some(archive.into());
    }
    let inner = Path::new(inner);
    Some(inner.ancestors().find(|ancestor| ancestor.is_file()).unwrap_or(inner).to_owned())
}

/// The first few items, for a message.
pub fn listed(items: &[impl ToString]) -> String {
    let shown: Vec<String> = items.iter().take(MOST_LISTED).map(ToString::to_string).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Something that an import has to tell the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub kind: NoteKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    /// What a file or a key states.
    Read,
    /// What the evidence leaves as the one sensible reading.
    Inferred,
    /// A scale for a file that has no true one.
    Assumed,
    /// What is right, but costly, coarse or without effect.
    Warning,
}
