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
    pub lens: Lens,
    pub fps: f64,
    pub arrivals: Arrivals<ArrivalLog>,
}

impl Script {
    pub fn new(world: &World, fps: f64, arrivals: Arrivals<ArrivalLog>) -> Result<Self> {
        let flight = match world.flight() {
            Some(flight) => flight,
            None => {
                let pose = world.opening_shot()?.pose;
                let keys = [0.0, HOLD_S].map(|time_s| Keyframe::new(time_s, pose));
                Flight::new(*world.shape(), keys.into(), |position| position.z)
            }
        };
        Ok(Self { flight, lens: world.lens(), fps, arrivals })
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
        Shot::along(&self.flight, time_s).request(self.lens, streaming)
    }

    pub fn request(&self, frame: usize) -> FrameRequest {
        let arrivals = match &self.arrivals {
            Arrivals::Live => Arrivals::Live,
            Arrivals::Lockstep => Arrivals::Lockstep,
            Arrivals::Replay(log) => Arrivals::Replay(log.get(&frame).cloned().unwrap_or_default()),
        };
        self.request_at(self.time_s(frame), Streaming::Step { elapsed_s: self.fps.recip(), arrivals })
    }

    /// Plans `frames` without drawing them, which brings the tiles to where the last of them has them.
    pub fn skip(&self, engine: &mut Engine, frames: std::ops::Range<usize>) -> Result<()> {
        for frame in frames {
            engine.plan(self.request(frame))?;
        }
        Ok(())
    }
}
