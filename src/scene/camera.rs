//! The keys of the camera, of its path and of its sensor.

use glam::{DVec2, UVec2};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::table;
use crate::geo::{Lens, Optics, Time};

table! {
    CameraSettings {
        /// Vertical, in degrees.
        fov: f64 = 60.0,
        /// East, north and height, or longitude, latitude and height. By default it frames the terrain.
        position: Option<[f64; 3]> = None,
        /// Degrees clockwise from north.
        heading: Option<f64> = None,
        /// Degrees; negative looks down.
        pitch: Option<f64> = None,
        /// Degrees; the camera's right side dips.
        roll: Option<f64> = None,
        /// A quaternion x, y, z, w that turns OpenCV's axes into east, north and up, in place of heading, pitch and roll.
        orientation: Option<[f64; 4]> = None,
        /// OpenCV's camera matrix, in place of `fov`.
        intrinsics: Option<Intrinsics> = None,
        /// OpenCV's k1, k2, p1, p2 and k3. The last may be left out.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        distortion: Vec<f64> = Vec::new(),
        /// A point to look at, in place of a heading and a pitch. Without a height, it lies on the ground.
        target: Option<Target> = None,
        /// On a georeferenced plane, takes positions and targets, also the path's, as longitude and latitude.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        in_degrees: bool = false,
        /// A named feature of Mars or the Moon, or a vector's label, to look at in place of a position.
        place: Option<String> = None,
        /// Counts the height of `position` from the ground.
        above_ground: bool = false,
    }
}

/// In pixels. The centre of the top left one is 0, 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Intrinsics {
    pub fx: f64,
    pub fy: f64,
    pub cx: f64,
    pub cy: f64,
}

impl CameraSettings {
    pub fn optics(&self, size: [u32; 2]) -> Optics {
        let size_px = UVec2::from(size);
        let Lens { focal_px, principal_px, .. } = Lens::new(size_px, self.fov);
        let (focal_px, principal_px) = match self.intrinsics {
            Some(Intrinsics { fx, fy, cx, cy }) => (DVec2::new(fx, fy), DVec2::new(cx, cy) + 0.5),
            None => (DVec2::splat(focal_px), principal_px),
        };
        let distortion = std::array::from_fn(|index| self.distortion.get(index).copied().unwrap_or(0.0));
        Optics { size_px, focal_px, principal_px, distortion }
    }

    pub fn is_calibrated(&self) -> bool {
        self.intrinsics.is_some() || !self.distortion.is_empty()
    }
}

table! {
    SensorSettings {
        /// The standard deviation of a Gaussian blur, in pixels.
        blur: f64 = 0.0,
        /// The share of the full well that an I/F of 1 fills, at the body's mean distance from the sun.
        exposure: f64 = 2.0,
        /// The electrons that give the highest count.
        full_well: f64 = 20_000.0,
        /// Whether electrons arrive at random, as Poisson's distribution has it.
        shot_noise: bool = true,
        /// The standard deviation of reading a pixel, in electrons.
        read_noise: f64 = 10.0,
        /// Of each count, up to 16.
        bits: u32 = 12,
        /// With the camera's pose and the time, it sets the noise.
        seed: u32 = 0,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Target {
    OnGround([f64; 2]),
    AtHeight([f64; 3]),
}

impl<'de> Deserialize<'de> for Target {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Vec::<f64>::deserialize(deserializer)?[..] {
            [x, y] => Ok(Self::OnGround([x, y])),
            [x, y, height] => Ok(Self::AtHeight([x, y, height])),
            _ => Err(serde::de::Error::custom("expected two coordinates, or those and a height")),
        }
    }
}

impl Target {
    pub fn numbers(&self) -> &[f64] {
        match self {
            Self::OnGround(numbers) => numbers,
            Self::AtHeight(numbers) => numbers,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PathPose {
    /// Seconds.
    pub time: f64,
    /// As `camera.position`.
    pub position: [f64; 3],
    /// Degrees clockwise from north.
    #[serde(default)]
    pub heading: f64,
    /// Degrees; negative looks down.
    #[serde(default)]
    pub pitch: f64,
    /// Degrees; the camera's right side dips.
    pub roll: Option<f64>,
    /// As `camera.orientation`.
    pub orientation: Option<[f64; 4]>,
    /// Counts the height of `position` from the ground.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub above_ground: bool,
    /// As `camera.target`.
    pub target: Option<Target>,
    /// By default `camera.fov`.
    pub fov: Option<f64>,
    /// As `sun.time`. It runs evenly between the poses that have one.
    pub sun_time: Option<Time>,
}
