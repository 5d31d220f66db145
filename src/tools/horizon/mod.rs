//! The horizon engine: how high does the ground stand, from here, that way?
//!
//! Shadows, viewsheds, skylines and light over time all ask that. Rays are straight in the body's space, and meet each
//! raster on its own grid, bilinear between its samples, as far as there is data.
//!
//! ```text
//! relief   a tree of bounds over each raster, read as rays need it    mesh_block  its leaves
//! tracer   one ray against that tree                                  slab        its bounds
//! skyline  all the rays round one place
//! light    all the rays round many places, against a sun that moves   near_field  their first cells, side by side
//! ```

mod light;
mod mesh_block;
mod near_field;
mod observer;
mod relief;
mod sky;
mod skyline;
mod slab;
mod tracer;

pub use light::{Light, light_on};
pub use observer::Observer;
pub use relief::Relief;
pub use sky::{Period, Sky, SkyTarget};
pub use skyline::Skyline;
pub use tracer::Tracer;
