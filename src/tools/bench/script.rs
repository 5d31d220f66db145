//! What each frame of a benchmark shows. The camera advances by frame number, never by the clock.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::engine::Engine;
use crate::geo::{Flight, Keyframe, Lens, Node};
use crate::lod::{FrameRequest, Streaming};
use crate::residency::Arrivals;
use crate::world::{Shot, World};

/// A scene with no path holds its camera this long.
const HOLD_S: f64 = 2.0;

/// The tiles that arrived in each frame in which any did.
pub type ArrivalLog = BTreeMap<usize, Vec<Node>>;

/// A camera path, cut into frames.
pub struct Script {
    flight: Flight,
    /// A path's poses are met exactly, but a scene's camera is lifted to this.
    key_clearance_m: Option<f64>,
    pub lens: Lens,
    pub fps: f64,
    pub arrivals: Arrivals<ArrivalLog>,
}

impl Script {
    pub fn new(world: &World, fps: f64, arrivals: Arrivals<ArrivalLog>) -> Result<Self> {
        let (flight, key_clearance_m) = match world.flight() {
            Some(flight) => (flight, None),
            None => {
                let shot = world.opening_shot()?;
                let keys = [0.0, HOLD_S].map(|time_s| Keyframe::new(time_s, shot.pose));
                let flight = Flight::new(*world.shape(), keys.into(), |position| position.z - world.clearance_m());
                (flight, shot.clearance_m)
            }
        };
        Ok(Self { flight, key_clearance_m, lens: world.lens(), fps, arrivals })
    }

    pub fn frame_count(&self) -> usize {
        self.flight.frame_count(self.fps)
    }

    pub fn time_s(&self, frame: usize) -> f64 {
        self.flight.frame_time_s(frame, self.fps)
    }

    /// Each pose of the path, or the one pose of a scene that has none.
    pub fn keys(&self, world: &World) -> Vec<Keyframe> {
        self.flight.keys()[..world.scene.path.len().max(1)].to_vec()
    }

    pub fn request_at(&self, time_s: f64, streaming: Streaming) -> FrameRequest {
        let shot = Shot::along(&self.flight, time_s);
        Shot { clearance_m: shot.clearance_m.or(self.key_clearance_m), ..shot }.request(self.lens, streaming)
    }

    pub fn request(&self, frame: usize) -> FrameRequest {
        let arrivals = match &self.arrivals {
            Arrivals::Live => Arrivals::Live,
            Arrivals::Lockstep => Arrivals::Lockstep,
            Arrivals::Replay(log) => Arrivals::Replay(log.get(&frame).cloned().unwrap_or_default()),
        };
        let time_s = self.time_s(frame);
        let request = self.request_at(time_s, Streaming::Step { elapsed_s: self.fps.recip(), arrivals });
        FrameRequest { clearance_m: Some(self.flight.kept_clearance_m(time_s)), ..request }
    }

    /// Plans `frames` without drawing them, which brings the tiles to where the last of them has them.
    pub fn skip(&self, engine: &mut Engine, frames: std::ops::Range<usize>) -> Result<()> {
        for frame in frames {
            engine.plan(self.request(frame))?;
        }
        Ok(())
    }
}
