//! The tiles that a view asks for: from a store where there is one, and else from the stack.

pub mod estimate;
pub mod live_heights;
pub mod outline;
pub mod terrain_tiles;
