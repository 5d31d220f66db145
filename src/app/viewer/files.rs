//! Choosing a file to open, and keeping what would be lost with the one that is shown.

use std::path::PathBuf;

use anyhow::Result;
use egui_file_dialog::{DialogState, FileDialog};

use super::Viewer;
use crate::app::edits::{self, Edit};

/// These show the scene in another way, and are nothing to keep.
const PASSING_KEYS: [&str; 5] = ["window.panel", "window.continuous", "view.mode", "view.time", "gpu.present_mode"];

/// Made at its first use, since it asks the system for its disks.
#[derive(Default)]
pub struct OpenDialog(Option<FileDialog>);

impl OpenDialog {
    pub fn open(&mut self, folder: PathBuf) {
        // A link keeps its name, since its sidecars lie beside it.
        let new = || {
            FileDialog::new()
                .title("Open")
                .anchor(egui::Align2::CENTER_CENTER, egui::Vec2::ZERO)
                .initial_directory(folder)
                .canonicalize_paths(false)
                .show_new_folder_button(false)
        };
        self.0.get_or_insert_with(new).pick_file();
    }

    pub fn is_open(&self) -> bool {
        self.0.as_ref().is_some_and(|dialog| *dialog.state() == DialogState::Open)
    }

    /// Returns the file, once it is chosen.
    pub fn show(&mut self, context: &egui::Context) -> Option<PathBuf> {
        let dialog = self.0.as_mut()?;
        dialog.update(context);
        dialog.take_picked()
    }
}

impl Viewer {
    pub(super) fn browse(&mut self) {
        let shown = self.reloader.file().and_then(|file| std::path::absolute(file).ok()).filter(|file| file.exists());
        let folder = shown.and_then(|file| Some(file.parent()?.to_owned()));
        self.dialog.open(folder.or_else(|| std::env::current_dir().ok()).unwrap_or_default());
    }

    /// What has been changed in the window that is worth keeping.
    pub(super) fn lasting_edits(&self) -> Vec<Edit> {
        let path = &self.last_read.path;
        let is_played = |key: &str| match key {
            "camera.fov" => path.iter().any(|pose| pose.fov.is_some()),
            "sun.time" => path.iter().any(|pose| pose.sun_time.is_some()),
            _ => false,
        };
        let mut edits = edits::between(&self.last_read, &self.world.scene);
        edits.retain(|edit| !PASSING_KEYS.contains(&edit.key().as_str()) && !is_played(&edit.key()));
        edits
    }

    /// Saves a flight that is being recorded, changed settings and a measurement, unless they have been saved.
    pub(super) fn save_unsaved(&mut self) -> Result<()> {
        if self.recording.is_some() {
            self.toggle_recording()?;
        }
        if self.lasting_edits().iter().any(|edit| !self.saved_edits.contains(edit)) {
            self.save_view()?;
        }
        self.ruler.finish(&self.world)?;
        if !self.ruler.is_saved && matches!(self.ruler.outcome, Some(Ok(_))) {
            self.save_measurement()?;
        }
        Ok(())
    }

    /// Whether the window may close. If its work cannot be saved, it says so, and closes when it is asked again.
    pub(super) fn may_close(&mut self) -> bool {
        if self.has_failed_to_save && self.panel.error.is_some() {
            self.is_discarding = true;
            return true;
        }
        let outcome = self.save_unsaved().map_err(|error| error.context("not saved; quit again to lose it"));
        self.has_failed_to_save = outcome.is_err();
        self.report(outcome);
        !self.has_failed_to_save
    }

    /// The system may also close the window unasked.
    pub fn close(mut self) -> Result<()> {
        let saved = if self.is_discarding { Ok(()) } else { self.save_unsaved() };
        if let Some(screenshot) = self.screenshot.wait() {
            tracing::info!("saved {}", screenshot?.display());
        }
        saved
    }
}
