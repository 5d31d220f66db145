//! Failures, by what a caller can do about them.

use crate::engine::gpu::explain_failure;
use crate::support::{hidden, is_bad_input, is_unavailable};

/// Why a call failed. Each message names its cause and its cure, and holds no key from a URL.
///
/// ```
/// use tharsis::{Error, Settings, Terrain};
///
/// let opened = Terrain::open("no such file.png", &Settings::new());
/// assert!(matches!(opened, Err(Error::Input(_))));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file, a setting or an argument must change.
    #[error("{0}")]
    Input(String),
    /// A server or the network failed. It may pass.
    #[error("{0}")]
    Unavailable(String),
    /// The GPU is lost, hangs or is out of memory. What was made on it is of no further use.
    #[error("{0}")]
    Gpu(String),
    /// Anything else, such as a full disk or a missing driver.
    #[error("{0}")]
    Other(String),
}

#[doc(hidden)]
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        if let Some(own) = error.downcast_ref::<Self>() {
            return own.clone();
        }
        let message = hidden(&format!("{error:#}"));
        match explain_failure(&error) {
            Some(explanation) => Self::Gpu(explanation.to_owned()),
            None if is_bad_input(&error) => Self::Input(message),
            None if is_unavailable(&error) => Self::Unavailable(message),
            None => Self::Other(message),
        }
    }
}
