//! What the panel is told in each frame.

use glam::{DVec2, DVec3};

use crate::app::{Playhead, Ruler};
use crate::geo::places::Landmark;
use crate::geo::{Lens, Pose, View};
use crate::lod::{Ground, Planned};
use crate::plan::{LayerFacts, Terrain};
use crate::scene::{PresentMode, Scene};
use crate::vulkan::Gpu;

pub struct Readings<'a> {
    pub gpu: &'a Gpu,
    /// The present modes that the display offers.
    pub present_modes: &'a [PresentMode],
    pub terrain: &'a Terrain,
    pub layers: &'a [LayerFacts],
    /// The scene as its files gave it.
    pub last_read: &'a Scene,
    pub last_planned: &'a Planned,
    pub whereabouts: Whereabouts,
    pub landmarks: &'a [Landmark],
    pub ruler: &'a Ruler,
    pub speed: f64,
    pub playhead: Option<Playhead>,
    pub is_frozen: bool,
    pub is_loading: bool,
    pub is_recording: bool,
}

/// Where the camera and the cursor are. It is read off the ground before the worker takes that away to plan.
#[derive(Clone, Copy)]
pub struct Whereabouts {
    pub(super) pose: Pose,
    pub(super) clearance_m: f64,
    /// Coordinates, and the height before exaggeration.
    pub(super) under_cursor: Option<DVec3>,
}

impl Whereabouts {
    pub fn find(ground: Ground, pose: Pose, lens: Lens, cursor: Option<DVec2>) -> Self {
        let view = View::new(ground.shape, pose, lens);
        let picked = cursor.and_then(|cursor| ground.pick_with_models(&view, cursor));
        let exaggeration = DVec3::new(1.0, 1.0, ground.exaggeration);
        let under_cursor = picked.map(|point| ground.shape.position_of(point) / exaggeration);
        Self { pose, clearance_m: ground.clearance_m(pose.position), under_cursor }
    }
}
