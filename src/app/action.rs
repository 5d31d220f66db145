//! What a key or a control of the panel asks the window to do, and which key asks for what.

use std::path::PathBuf;

use glam::DVec2;
use winit::keyboard::KeyCode;

use super::RulerEdit;
use crate::geo::places::Landmark;
use crate::scene::ViewMode;

pub enum Action {
    TogglePanel,
    ToggleFreeze,
    ToggleWalking,
    ToggleRecording,
    TogglePlaying,
    /// To this time of the path, in seconds.
    Seek(f64),
    GoHome,
    GoToPlace(Landmark),
    GoToCoordinates(DVec2),
    /// A factor on the speed of flying and walking.
    SetSpeed(f64),
    /// In degrees.
    SetRoll(f64),
    SetMode(ViewMode),
    ToggleFullScreen,
    /// Shows the dialog for opening a file.
    Browse,
    /// Puts the cursor into a field of the panel.
    AskFor(Field),
    Open(PathBuf),
    UndoEdits,
    /// Shows the ruler, and once it shows, changes between a line and a polygon.
    Measure,
    EditRuler(RulerEdit),
    SaveMeasurement,
    SaveView,
    TakeScreenshot,
    TakeCapture,
}

/// A text field of the panel that a key leads to.
pub enum Field {
    Place,
    File,
}

/// The key of each view mode, along the row of digits, with its label on a US keyboard.
pub const MODE_KEYS: &[(KeyCode, &str, ViewMode)] = &[
    (KeyCode::Digit1, "1", ViewMode::Shaded),
    (KeyCode::Digit2, "2", ViewMode::Lambert),
    (KeyCode::Digit3, "3", ViewMode::Wireframe),
    (KeyCode::Digit4, "4", ViewMode::Lod),
    (KeyCode::Digit5, "5", ViewMode::Morph),
    (KeyCode::Digit6, "6", ViewMode::Quadrants),
    (KeyCode::Digit7, "7", ViewMode::Tiles),
    (KeyCode::Digit8, "8", ViewMode::Normals),
    (KeyCode::Digit9, "9", ViewMode::Bounds),
    (KeyCode::Digit0, "0", ViewMode::Error),
    (KeyCode::Minus, "-", ViewMode::Triangles),
    (KeyCode::Equal, "=", ViewMode::Overdraw),
];

/// What the panel says of the keys below, and of those that `Controls` follows.
pub const KEY_HELP: &[(&str, &str)] = &[
    ("left drag", "spin a globe, orbit a plane"),
    ("middle or Ctrl drag", "tilt a globe, slide a plane"),
    ("right drag", "look"),
    ("wheel", "zoom to the cursor"),
    ("double click", "fly there"),
    ("W A S D, Q E", "fly; Shift is faster"),
    ("G", "walk or fly"),
    ("Home", "back to the start"),
    ("T", "go to a place"),
    ("M", "measure: click a line; again, a polygon"),
    ("Backspace, Delete, J", "undo a point, clear, save as GeoJSON"),
    ("Space", "play the path, and pause"),
    ("1 to 9, 0, -, =", "view mode"),
    ("F", "freeze the selection"),
    ("Ctrl+O; O", "choose a file; type its name"),
    ("Ctrl+S or P", "save the view as a scene"),
    ("R", "record a flight, and stop"),
    ("F2", "screenshot"),
    ("F11", "full screen"),
    ("F12", "RenderDoc capture"),
    ("H", "hide this panel"),
    ("Esc", "save what is unsaved, and quit"),
];

impl Action {
    /// With Ctrl, or with Cmd on macOS.
    pub fn of_shortcut(key: KeyCode) -> Option<Self> {
        match key {
            KeyCode::KeyO => Some(Self::Browse),
            KeyCode::KeyS => Some(Self::SaveView),
            _ => None,
        }
    }

    pub fn of_key(key: KeyCode) -> Option<Self> {
        Some(match key {
            KeyCode::KeyH | KeyCode::F1 => Self::TogglePanel,
            KeyCode::KeyF => Self::ToggleFreeze,
            KeyCode::KeyG => Self::ToggleWalking,
            KeyCode::KeyR => Self::ToggleRecording,
            KeyCode::Space => Self::TogglePlaying,
            KeyCode::Home => Self::GoHome,
            KeyCode::KeyT => Self::AskFor(Field::Place),
            KeyCode::KeyM => Self::Measure,
            KeyCode::Backspace => Self::EditRuler(RulerEdit::Undo),
            KeyCode::Delete => Self::EditRuler(RulerEdit::Clear),
            KeyCode::KeyJ => Self::SaveMeasurement,
            KeyCode::KeyO => Self::AskFor(Field::File),
            KeyCode::KeyP => Self::SaveView,
            KeyCode::F2 => Self::TakeScreenshot,
            KeyCode::F11 => Self::ToggleFullScreen,
            KeyCode::F12 => Self::TakeCapture,
            _ => MODE_KEYS.iter().find_map(|&(code, _, mode)| (code == key).then_some(Self::SetMode(mode)))?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Choice;

    #[test]
    fn every_view_mode_has_a_key_of_its_own() {
        for &mode in ViewMode::ALL {
            let &(code, ..) = MODE_KEYS.iter().find(|&&(.., own)| own == mode).expect("a key");
            assert!(matches!(Action::of_key(code), Some(Action::SetMode(set)) if set == mode), "{mode:?}");
        }
    }
}
