//! What the planner is asked.

use crate::geo::{Lens, Pose, Time};
use crate::residency::Arrivals;

/// A frame to plan.
#[derive(Clone, Debug)]
pub struct FrameRequest {
    pub pose: Pose,
    pub lens: Lens,
    /// Lifts the camera to at least this far above the ground.
    pub clearance_m: Option<f64>,
    /// It is handed on to the plan.
    pub sun_time: Option<Time>,
    /// On the clock of the paths. It places the models, and is handed on too.
    pub time_s: f64,
    pub streaming: Streaming,
}

/// What becomes of the tiles before the frame's patches are selected.
#[derive(Clone, Debug)]
pub enum Streaming {
    /// Waits for every tile. The result depends on the camera alone, not on earlier frames.
    Settle,
    /// One frame of streaming, `elapsed_s` after the last.
    Step { elapsed_s: f64, arrivals: Arrivals },
    /// They stay as they are, because they were streamed ahead.
    Hold,
    /// They stay as they are, and so does the selection, to be looked at from elsewhere.
    Freeze,
}
