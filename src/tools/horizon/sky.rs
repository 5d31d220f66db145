//! Where the sun stands, or Earth, in the space that the engine works in.

use anyhow::Result;
use glam::{DVec2, DVec3};

use crate::geo::{Body, Time, direction_of, earth_from_moon_m, frame_under};
use crate::render::look;
use crate::support::refuse;
use crate::tools::grid::Grid;
use crate::world::World;

/// Eleven years at six minutes.
const MAX_TIMES: f64 = 1e6;
/// The sun's parallax is under a thousandth of a degree, so any large distance will do for it.
const SUN_DISTANCE_M: f64 = 1e15;

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum SkyTarget {
    Sun,
    /// From the Moon
    Earth,
}

/// Moments that lie a step apart, from the start up to the end but without it.
#[derive(Clone, Copy)]
pub struct Period {
    pub start: Time,
    pub step_s: f64,
    pub count: usize,
}

impl Period {
    pub fn new([start, end]: [Time; 2], step_s: f64) -> Result<Self> {
        let count = (end.seconds_since(start) / step_s - 1e-9).ceil();
        if count < 1.0 {
            refuse!("--during ends at {end}, which is not after its start");
        }
        if count > MAX_TIMES {
            refuse!("that is {count} moments, over the limit of {MAX_TIMES}; shorten --during, or raise --every");
        }
        Ok(Self { start, step_s, count: count as usize })
    }

    pub fn times(self) -> impl Iterator<Item = Time> {
        (0..self.count).map(move |index| self.start.after(index as f64 * self.step_s))
    }
}

/// A target whose path over the terrain's body is known.
#[derive(Clone, Copy)]
pub struct Sky {
    pub body: Body,
    pub target: SkyTarget,
}

impl Sky {
    /// `wanted_by` is the key or option that needs it.
    pub fn of(world: &World, target: SkyTarget, wanted_by: &str) -> Result<Self> {
        let body = world.terrain().known_body().unwrap_or(Body::Other);
        if body == Body::Other {
            refuse!(
                "{wanted_by} needs a terrain that is known to be on Mars, the Moon or Earth, where the sun's path is known"
            );
        }
        if target == SkyTarget::Earth && body != Body::Moon {
            refuse!("--towards earth needs a terrain on the Moon");
        }
        Ok(Self { body, target })
    }

    /// From the body's centre.
    pub fn position_at(self, time: Time) -> DVec3 {
        match self.target {
            SkyTarget::Sun => {
                direction_of(self.body.beneath_sun_deg(time).expect("its body is known")) * SUN_DISTANCE_M
            }
            SkyTarget::Earth => earth_from_moon_m(time),
        }
    }

    /// A unit vector towards the scene's own sun. Its azimuth and elevation hold at the middle of a map or a plane, and
    /// on a globe at the middle of the grid.
    pub fn scene_sun(world: &World, grid: &Grid) -> Result<DVec3> {
        let sun = &world.scene.sun;
        if sun.time.is_some() {
            Self::of(world, SkyTarget::Sun, "sun.time")?;
        }
        if let Some(beneath_deg) = look::beneath_sun_deg(sun, None, &world.terrain()) {
            return Ok(direction_of(beneath_deg));
        }
        if sun.position.is_some() {
            refuse!("sun.position needs a terrain that is georeferenced; set sun.azimuth and sun.elevation");
        }
        let local = direction_of(DVec2::new(90.0 - sun.azimuth, sun.elevation));
        if grid.body.is_none() {
            return Ok(local);
        }
        let grid =
            if world.shape().is_globe() { grid.clone() } else { Grid::on(world, world.manifest().source_grid()) };
        Ok(frame_under(grid.plumbs_at(vec![grid.georef.middle_sample()])?[0].up) * local)
    }
}
