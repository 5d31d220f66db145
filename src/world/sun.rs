//! Where the sun stands for a camera.

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::{Shot, World};
use crate::geo::{Time, lon_lat_of};
use crate::render::look;

pub struct Sun {
    pub time: Option<Time>,
    /// The longitude and latitude under it. `None` unless the terrain is georeferenced.
    pub beneath_deg: Option<DVec2>,
    /// A unit vector, in east, north and up at the camera.
    pub direction: DVec3,
    pub distance_au: f64,
}

impl Sun {
    pub fn azimuth_deg(&self) -> f64 {
        let level = self.direction.xy();
        // Straight overhead, rounding would choose.
        if level.length() < 1e-9 { 0.0 } else { level.x.atan2(level.y).to_degrees().rem_euclid(360.0) }
    }

    pub fn elevation_deg(&self) -> f64 {
        self.direction.z.atan2(self.direction.xy().length()).to_degrees()
    }
}

impl World {
    pub fn sun_for(&self, shot: Shot) -> Sun {
        let terrain = self.terrain();
        let to_sun = look::to_sun(&self.scene.sun, shot.sun_time, &terrain, &shot.pose);
        let time = shot.sun_time.or(self.scene.sun.time);
        Sun {
            time,
            beneath_deg: terrain.body_to_world.map(|body_to_world| lon_lat_of(body_to_world.transpose() * to_sun)),
            direction: terrain.shape.local_frame(shot.pose.position.xy()).transpose() * to_sun,
            distance_au: terrain.body().sun_distance_au(time.filter(|_| terrain.known_body().is_some())),
        }
    }
}
