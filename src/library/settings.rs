//! Keys of a scene, as a program gives them.

use std::path::PathBuf;

use serde::Serialize;

use super::Error;

/// Keys of a scene, as `--set` takes them. `docs/scenes.md` lists them all. They are checked when they are used.
///
/// ```
/// let settings = tharsis::Settings::new().set("sun.elevation", 10).set("view.style", "height");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    assignments: Vec<Result<String, Error>>,
    pub(super) cache_folder: Option<PathBuf>,
}

impl Settings {
    /// With no key set.
    pub fn new() -> Self {
        Self::default()
    }

    /// `key` is `SECTION.KEY`, or the name of a list such as `model`. Paths count from the current folder.
    #[must_use]
    pub fn set(mut self, key: &str, value: impl Serialize) -> Self {
        self.assignments.push(toml_of(key, value).map(|value| format!("{key}={value}")));
        self
    }

    /// Keeps imports and downloads there, and not in the user's own cache.
    #[must_use]
    pub fn cache_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache_folder: Some(folder.into()), ..self }
    }

    pub(super) fn assignments(&self) -> Result<Vec<String>, Error> {
        self.assignments.iter().cloned().collect()
    }
}

pub(super) fn toml_of(key: &str, value: impl Serialize) -> Result<toml::Value, Error> {
    toml::Value::try_from(value)
        .map_err(|error| Error::Input(format!("{key} has a value that no scene can hold: {error}")))
}
