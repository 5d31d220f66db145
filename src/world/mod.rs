//! A scene with its terrain opened, and the cameras that the two give.

mod cameras;
mod framing;
mod opened;
mod queries;
mod rays;
mod sun;

pub use cameras::Shot;
pub use opened::World;
pub use queries::Surface;
