//! A camera, as changes to a scene's own.

use anyhow::Result;
use serde::Serialize;
use toml::{Table, Value};

use super::Error;
use super::settings::toml_of;
use crate::support::{bad_input, refuse};
use crate::world::{Shot, World};

/// A key that is given takes the place of these keys of the scene's, which would override it or change its meaning.
const REPLACED_KEYS: [(&str, &[&str]); 7] = [
    ("position", &["place", "above_ground"]),
    ("heading", &["target", "orientation"]),
    ("pitch", &["target", "orientation"]),
    ("roll", &["orientation"]),
    ("target", &["orientation"]),
    ("orientation", &["heading", "pitch", "roll", "target"]),
    ("fov", &["intrinsics"]),
];
/// One key of each pair would go unheeded.
const CLASHING_KEYS: [[&str; 2]; 5] = [
    ["orientation", "heading"],
    ["orientation", "pitch"],
    ["orientation", "roll"],
    ["orientation", "target"],
    ["intrinsics", "fov"],
];

/// The scene's own camera, with any keys of `[camera]` changed. A position that is given here is never lifted.
///
/// ```
/// use tharsis::Camera;
///
/// let camera = Camera::at([137.4, -4.6, 2.0]).set("above_ground", true).heading(120.0).pitch(-6.0);
/// let on_path = Camera::new().time(2.5).size([640, 360]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Camera {
    keys: Table,
    /// The error of the first value that no scene can hold. It is returned when the camera is used.
    problem: Option<Error>,
    size: Option<[u32; 2]>,
    time_s: Option<f64>,
}

impl Camera {
    /// The scene's own.
    pub fn new() -> Self {
        Self::default()
    }

    /// As `camera.position`: east, north and height, or on a globe longitude, latitude and height.
    pub fn at(position: [f64; 3]) -> Self {
        Self::new().set("position", position)
    }

    /// Degrees clockwise from north.
    #[must_use]
    pub fn heading(self, degrees: f64) -> Self {
        self.set("heading", degrees)
    }

    /// Degrees; negative looks down.
    #[must_use]
    pub fn pitch(self, degrees: f64) -> Self {
        self.set("pitch", degrees)
    }

    /// Degrees; the right side dips.
    #[must_use]
    pub fn roll(self, degrees: f64) -> Self {
        self.set("roll", degrees)
    }

    /// Any key of `[camera]`, such as `fov`, `target`, `orientation`, `intrinsics` or `distortion`.
    #[must_use]
    pub fn set(mut self, key: &str, value: impl Serialize) -> Self {
        match toml_of(key, value) {
            Ok(value) => drop(self.keys.insert(key.to_owned(), value)),
            Err(problem) => drop(self.problem.get_or_insert(problem)),
        }
        self
    }

    /// Columns and rows, in place of `window.size`.
    #[must_use]
    pub fn size(self, size: [u32; 2]) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Seconds on the clock that moves models and waves. With no position given, the camera follows the scene's path.
    #[must_use]
    pub fn time(self, seconds: f64) -> Self {
        Self { time_s: Some(seconds), ..self }
    }

    /// The world with this as its camera, and the shot that it then gives.
    pub(super) fn shot_in(&self, world: &World) -> Result<(World, Shot)> {
        if let Some(problem) = &self.problem {
            return Err(problem.clone().into());
        }
        if let Some([one, other]) =
            CLASHING_KEYS.iter().find(|pair| pair.iter().all(|key| self.keys.contains_key(*key)))
        {
            refuse!("the camera has both {one} and {other}; give one");
        }
        let mut keys = Table::try_from(&world.scene.camera)?;
        for (_, replaced) in REPLACED_KEYS.iter().filter(|(key, _)| self.keys.contains_key(*key)) {
            keys.retain(|key, _| !replaced.contains(&key));
        }
        keys.extend(self.keys.clone());

        let mut world = world.clone();
        let scene = &mut world.scene;
        scene.camera = Value::Table(keys)
            .try_into()
            .map_err(|error| bad_input!("in the camera: {}", error.to_string().trim_end()))?;
        scene.window.size = self.size.unwrap_or(scene.window.size);
        if self.gives_position() || self.keys.contains_key("place") {
            scene.path.clear();
        }
        scene.check()?;
        world.check_against_terrain()?;
        let is_left_open = self.gives_position() && !self.keys.contains_key("in_degrees");
        if is_left_open && world.scene.camera.position.is_some_and(|position| world.may_be_in_degrees(position)) {
            refuse!(
                "the position lies on this map as longitude and latitude, and as metres; set in_degrees to say which"
            );
        }
        let shot = world.shot_at_time(self.time_s)?;
        let clearance_m = shot.clearance_m.filter(|_| !self.gives_position());
        Ok((world, Shot { clearance_m, ..shot }))
    }

    pub(super) fn gives_position(&self) -> bool {
        self.keys.contains_key("position")
    }
}
