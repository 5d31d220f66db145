//! The tiles that a view asks for: from a store where there is one, and else from the stack.

mod describe;
mod estimate;
mod outline;
mod terrain_tiles;
mod world_shape;

pub use outline::measured_places;
pub use terrain_tiles::TerrainTiles;
