//! Scenes: every setting, where it comes from, and whether it makes sense.

mod load;
mod settings;
mod validate;

pub use load::{BUILTIN_MARS, SceneSource, has_extension};
pub use settings::*;
pub use validate::MAX_LEVEL;
