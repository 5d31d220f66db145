//! The camera of a picture, for programs that work with its geometry.

use anyhow::Result;
use glam::{DMat3, DQuat};
use serde::Serialize;

use crate::world::{Shot, World};

/// A [`Picture`](crate::Picture)'s camera as it was drawn, in OpenCV's conventions. `render` writes it as JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DrawnCamera {
    /// Columns and rows.
    pub size: [u32; 2],
    /// The rows of the camera matrix. The centre of the top left pixel is 0, 0.
    #[serde(rename = "K")]
    pub matrix: [[f64; 3]; 3],
    /// k1, k2, p1, p2 and k3.
    pub distortion: [f64; 5],
    /// In the coordinates of `camera.position`.
    pub position: [f64; 3],
    /// A quaternion x, y, z, w that turns right, down and forward into east, north and up at that position.
    pub orientation: [f64; 4],
    /// The same as heading, pitch and roll, in degrees.
    pub angles: [f64; 3],
    /// The position in Cartesian metres: the body's own, or those of a flat plane.
    pub world_position: [f64; 3],
    /// The orientation, into those axes.
    pub world_orientation: [f64; 4],
    /// Seconds on the clock that moves models and waves.
    pub time: f64,
    /// Where the sun stood.
    pub sun: DrawnSun,
}

/// The sun, as a [`DrawnCamera`] saw it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DrawnSun {
    /// A unit vector towards it: east, north and up at the camera.
    pub direction: [f64; 3],
    /// Degrees clockwise from north.
    pub azimuth: f64,
    /// Degrees above the horizontal.
    pub elevation: f64,
    /// In astronomical units.
    pub distance: f64,
    /// In UTC, if the scene gave one.
    pub time: Option<String>,
}

impl DrawnCamera {
    pub(crate) fn of(world: &World, shot: Shot) -> Result<Self> {
        let pose = shot.pose;
        let mut camera = world.scene.camera.clone();
        camera.fov = shot.fov_deg.unwrap_or(camera.fov);
        let optics = camera.optics(world.scene.window.size);
        let centre_px = optics.principal_px - 0.5;
        let mut position = [pose.position.into()];
        world.as_written(&mut position)?;
        let axes = pose.axes(world.shape());
        let sun = world.sun_for(shot);
        Ok(Self {
            size: optics.size_px.into(),
            matrix: [[optics.focal_px.x, 0.0, centre_px.x], [0.0, optics.focal_px.y, centre_px.y], [0.0, 0.0, 1.0]],
            distortion: optics.distortion,
            position: position[0],
            orientation: pose.orientation().to_array(),
            angles: [pose.heading_deg, pose.pitch_deg, pose.roll_deg],
            world_position: world.shape().to_world(pose.position).into(),
            world_orientation: DQuat::from_mat3(&DMat3::from_cols(axes.x_axis, -axes.y_axis, axes.z_axis)).to_array(),
            time: shot.time_s,
            sun: DrawnSun {
                direction: sun.direction.into(),
                azimuth: sun.azimuth_deg(),
                elevation: sun.elevation_deg(),
                distance: sun.distance_au,
                time: sun.time.map(|time| time.to_string()),
            },
        })
    }
}
