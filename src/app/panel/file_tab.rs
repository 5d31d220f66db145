//! Opening a file, saving what is shown, and how that differs from the scene's own files.

use std::path::PathBuf;

use egui::Ui;

use super::{Readings, TextField};
use crate::app::edits::Edit;
use crate::app::{Action, edits};
use crate::scene::Scene;

pub fn show(ui: &mut Ui, name: &mut TextField, readings: &Readings, scene: &Scene, actions: &mut Vec<Action>) {
    let is_entered = name.show(ui, "a scene, an elevation file, a URL, builtin:mars or builtin:moon");
    ui.horizontal(|ui| {
        if ui.button("open").clicked() || is_entered {
            actions.extend(file_named(&name.text).map(Action::Open));
        }
        if ui.button("browse (Ctrl+O)").clicked() {
            actions.push(Action::Browse);
        }
    });
    ui.separator();
    ui.horizontal(|ui| {
        let recording = if readings.is_recording { "stop recording (R)" } else { "record a flight (R)" };
        let buttons = [
            ("screenshot (F2)", Action::TakeScreenshot),
            ("save view (P)", Action::SaveView),
            (recording, Action::ToggleRecording),
        ];
        for (title, action) in buttons {
            if ui.button(title).clicked() {
                actions.push(action);
            }
        }
    });
    ui.weak("Each goes to a new file in the current folder.");

    let mut changed: Vec<String> = edits::between(readings.last_read, scene).iter().map(Edit::key).collect();
    // Whoever reads this has the panel open.
    changed.retain(|key| key != "window.panel");
    if !changed.is_empty() {
        ui.separator();
        ui.label(format!("Changed here, and kept on a reload: {}", changed.join(", ")));
        if ui.button("undo these").clicked() {
            actions.push(Action::UndoEdits);
        }
    }
}

/// No shell has read the text, so the quotes that file managers copy and a leading `~/` are dealt with here.
fn file_named(text: &str) -> Option<PathBuf> {
    let mut name = text.trim();
    for quote in ['"', '\''] {
        name = name.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)).unwrap_or(name);
    }
    if let Some(in_home) = name.strip_prefix("~/")
        && let Some(home) = dirs::home_dir()
    {
        return Some(home.join(in_home));
    }
    (!name.is_empty()).then(|| name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_and_built_in_names_pass_unchanged_and_quotes_go() {
        let named = |text| file_named(text).map(|file| file.into_os_string().into_string().unwrap());
        for text in ["builtin:mars", "http://127.0.0.1:8//a/../{z}/{y}/{x}.png?key='~/'", "my map.tif"] {
            assert_eq!(named(text).unwrap(), text);
        }
        assert_eq!(named(" \"my map.tif\" ").unwrap(), "my map.tif");
        assert_eq!(file_named("~/a.tif"), dirs::home_dir().map(|home| home.join("a.tif")));
        assert_eq!(named("  "), None);
    }
}
