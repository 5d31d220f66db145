//! What an import read, assumed and doubts. The notes are kept in the store and shown whenever it opens.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::tiles::{FileStamp, Note, NoteKind};

/// Named in a message, before "and so many more".
const MOST_LISTED: usize = 8;

#[derive(Default)]
pub struct Notes {
    pub notes: Vec<Note>,
    pub sources: Vec<FileStamp>,
    /// Those of `sources`, and the members of archives.
    paths: HashSet<PathBuf>,
    used_keys: HashSet<&'static str>,
}

impl Notes {
    pub fn read(&mut self, text: String) {
        self.add(NoteKind::Read, text);
    }

    /// The text follows the word "assumed", and names the key that settles it.
    pub fn assumed(&mut self, text: String) {
        self.add(NoteKind::Assumed, text);
    }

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
