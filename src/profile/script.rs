//! What each frame of a benchmark shows. The camera advances by frame number, never by the clock.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::geo::{Flight, Keyframe, Lens, Node};
use crate::lod::{FrameRequest, Pace, Streaming};
use crate::render::Engine;
use crate::world::{Shot, World};

/// A scene with no path holds its camera this long.
const HOLD_S: f64 = 2.0;

/// The tiles that arrived in each frame in which any did.
pub type ArrivalLog = BTreeMap<usize, Vec<Node>>;

#[derive(Clone)]
pub enum Tiles {
    Live,
    Lockstep,
    Replay(ArrivalLog),
}

pub struct Script {
    flight: Flight,
    pub lens: Lens,
    pub fps: f64,
    pub tiles: Tiles,
}

impl Script {
    pub fn new(world: &World, fps: f64, tiles: Tiles) -> Result<Self> {
        let flight = match world.flight() {
            Some(flight) => flight,
            None => {
                let pose = world.opening_shot()?.pose;
                Flight::new(world.shape(), [0.0, HOLD_S].map(|time_s| Keyframe { time_s, pose }).into(), |position| {
                    position.z
                })
            }
        };
        Ok(Self { flight, lens: world.lens(), fps, tiles })
    }

    pub fn frame_count(&self) -> usize {
        self.flight.frame_count(self.fps)
    }

    pub fn time_s(&self, frame: usize) -> f64 {
        self.flight.frame_time_s(frame, self.fps)
    }

    /// Each pose of the path, with its time.
    pub fn poses(&self, world: &World) -> impl Iterator<Item = (f64, Shot)> {
        self.flight
            .keys()
            .iter()
            .take(world.scene.path.len().max(1))
            .map(|key| (key.time_s, Shot { pose: key.pose, clearance_m: None }))
    }

    pub fn request(&self, frame: usize) -> FrameRequest {
        let pace = match &self.tiles {
            Tiles::Live => Pace::Live,
            Tiles::Lockstep => Pace::Lockstep,
            Tiles::Replay(log) => Pace::Replay(log.get(&frame).cloned().unwrap_or_default()),
        };
        Shot::along(&self.flight, self.time_s(frame))
            .request(self.lens, Streaming::Step { elapsed_s: self.fps.recip(), pace })
    }

    /// Streams a cold engine through `frames` without drawing them.
    pub fn skip(&self, engine: &mut Engine, frames: std::ops::Range<usize>) -> Result<()> {
        frames.into_iter().try_for_each(|frame| engine.plan(self.request(frame)).map(drop))
    }
}
