//! A scene with its terrain opened, and the cameras that the two give.

mod cameras;
mod framing;
mod opened;

pub use cameras::Shot;
pub use opened::World;
