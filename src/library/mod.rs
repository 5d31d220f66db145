//! What other programs use. Each public type is a thin face on the type that the command and the window run on.

mod camera;
mod error;
mod offscreen;
mod planner;
mod renderer;
mod settings;
mod terrain;

pub use camera::Camera;
pub use error::Error;
pub use offscreen::{Offscreen, Picture};
pub use planner::{Loading, Plan, Planner};
pub use renderer::{Renderer, Requirements, Target};
pub use settings::Settings;
pub use terrain::{Hit, Ray, Terrain};
