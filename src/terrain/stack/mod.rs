//! A scene's rasters: opened, checked, placed on the terrain, and put in order.

pub mod blend;
pub mod contents;
pub mod ground;
pub mod index;
pub mod input_checks;
pub mod inputs;
pub mod islands;
pub mod layout;
pub mod masks;
pub mod open;
pub mod overlays;
pub mod pictures;
pub mod placed;
pub mod placement;
pub mod reach;
pub mod split;
pub mod unused;
