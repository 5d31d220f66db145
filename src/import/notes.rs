//! What an import read, assumed and doubts. The notes are kept in the store and shown whenever it opens.

use std::path::Path;

use crate::tiles::{FileStamp, Note, NoteKind};

#[derive(Default)]
pub struct Notes {
    pub notes: Vec<Note>,
    pub sources: Vec<FileStamp>,
}

impl Notes {
    pub fn read(&mut self, text: String) {
        self.add(NoteKind::Read, text);
    }

    pub fn assumed(&mut self, text: String) {
        self.add(NoteKind::Assumed, text);
    }

    pub fn warn(&mut self, text: String) {
        self.add(NoteKind::Warning, text);
    }

    /// Call before reading the file, so that a change during the import shows as a change afterwards.
    pub fn depend_on(&mut self, path: &Path) {
        if self.sources.iter().all(|source| source.path != path) {
            self.sources.push(FileStamp::of(path));
        }
    }

    fn add(&mut self, kind: NoteKind, text: String) {
        let note = Note { kind, text };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
