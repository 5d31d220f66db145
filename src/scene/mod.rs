//! Scenes: every setting, where it comes from, and whether it makes sense.

mod declare;
mod load;
mod settings;
mod terrain;
mod validate;

pub use declare::Choice;
pub use load::{BUILTIN_MARS, SceneSource, has_extension};
pub use settings::*;
pub use terrain::*;
pub use validate::MAX_LEVEL;
