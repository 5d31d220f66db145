//! Tells the user's mistakes (exit status 2) from every other failure (exit status 1).

use std::fmt::Display;
use std::path::Path;

/// An error that the user can cure by changing a file, a setting or the command line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);

/// Builds a [`BadInput`] error from a format string.
macro_rules! bad_input {
    ($($format:tt)*) => { anyhow::Error::new($crate::support::BadInput(format!($($format)*))) };
}

/// Returns a [`BadInput`] error from the enclosing function.
macro_rules! refuse {
    ($($format:tt)*) => { return Err($crate::support::bad_input!($($format)*)) };
}

pub trait ReadingFile<T> {
    /// Blames a failure on the user's file.
    fn reading(self, path: &Path) -> anyhow::Result<T>;
}

impl<T, E: Display> ReadingFile<T> for Result<T, E> {
    fn reading(self, path: &Path) -> anyhow::Result<T> {
        self.map_err(|error| {
            bad_input!("cannot read {}: {error}; check the path, and that the file is complete", path.display())
        })
    }
}

pub fn is_bad_input(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| cause.is::<BadInput>())
}

/// A failure of the network or of a server, which may pass.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);

/// Builds an [`Unavailable`] error from a format string.
macro_rules! unavailable {
    ($($format:tt)*) => { anyhow::Error::new($crate::support::Unavailable(format!($($format)*))) };
}

pub(crate) use {bad_input, refuse, unavailable};

pub fn is_unavailable(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| cause.is::<Unavailable>())
}
