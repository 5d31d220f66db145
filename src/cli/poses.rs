//! Tables of poses, for `tharsis render --poses`.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;
use glam::DQuat;
use rayon::prelude::*;

use super::tables::{given_point, read_table};
use crate::formats::vector::Declared;
use crate::formats::{Place, PlaceTable};
use crate::geo::{Body, Pose};
use crate::scene::{LONGEST_PATH_S, MAX_METRES, is_unit_quaternion, metres_per};
use crate::support::{bad_input, is_bad_input, refuse};
use crate::tools::figure::film::MAX_FRAMES;
use crate::world::{Shot, World};

const HEIGHT_NAMES: &[&str] = &["z", "height", "alt", "altitude"];
const OVER_GROUND_NAMES: &[&str] = &["above", "agl"];
const RADIANS: [&str; 2] = ["rad", "radians"];
/// What may follow a column's name, beside a unit of length. With any other word, as in `pitch_rate`, it is another column.
const QUALIFIERS: [&str; 12] =
    ["above", "ground", "agl", "angle", "deg", "degrees", "rad", "radians", "s", "seconds", "time", "utc"];
const ANGLE_NAMES: [&str; 3] = ["heading", "pitch", "roll"];
const QUATERNION_NAMES: [&str; 4] = ["qx", "qy", "qz", "qw"];
/// Radians that were rounded may lie just past a right angle.
const STEEPEST_PITCH_DEG: f64 = 90.01;

/// Which of a table's columns hold what.
struct Columns {
    /// The height; the angles, or else the quaternion; and any time.
    numbers: Vec<usize>,
    /// From each of those to metres, degrees or seconds.
    factors: Vec<f64>,
    is_over_ground: bool,
    has_quaternion: bool,
    has_time: bool,
    sun_time: Option<usize>,
}

/// The rows that `chosen` picks from their count, each with its number. A bad one is refused before anything is drawn.
pub fn read_poses(
    path: &Path,
    world: &World,
    chosen: impl FnOnce(usize) -> Result<RangeInclusive<usize>>,
) -> Result<Vec<(usize, Shot)>> {
    let (table, name) = read_table(path, false)?;
    let columns = Columns::of(&table, &name)?;
    if columns.sun_time.is_some() && world.terrain().known_body().is_none_or(|body| body == Body::Other) {
        refuse!("{name} has sun_time, but the terrain is not known to be on Mars, the Moon or Earth");
    }
    let places = table.places(&columns.numbers, columns.sun_time, MAX_FRAMES)?;
    if places.is_empty() {
        refuse!("{name} has no poses");
    }
    let by_line = |place: &Place, error: anyhow::Error| match is_bad_input(&error) {
        true => bad_input!("{name}, line {}: {error}", place.line),
        false => error,
    };
    let mut shots = Vec::new();
    for place in &places {
        let given =
            (place.declared != Declared::Nothing && place.point.is_finite()).then(|| given_point(place, &name, world));
        shots.push(columns.shot_of(place, given.transpose()?, &table, world).map_err(|error| by_line(place, error))?);
    }
    // Finding the ground takes far longer than all the rest.
    let over_ground = |number: usize| {
        let mut shot = shots[number];
        if columns.is_over_ground {
            shot.pose.position = world.over_ground(shot.pose.position)?;
        }
        world.exactly(shot)
    };
    let numbered = |number| Ok((number, over_ground(number).map_err(|error| by_line(&places[number], error))?));
    // Collected in order first, so that the error is always that of the first bad row.
    let checked: Vec<Result<_>> = chosen(shots.len())?.into_par_iter().map(numbered).collect();
    checked.into_iter().collect()
}

impl Columns {
    fn of(table: &PlaceTable, name: &str) -> Result<Self> {
        let titles = table.titles();
        let says = |column: usize, wanted: &[&str]| words_of(&titles[column]).any(|word| wanted.contains(&&*word));
        let is_plain = |column: &usize| {
            words_of(&titles[*column]).skip(1).all(|word| QUALIFIERS.contains(&&*word) || metres_per(&word).is_some())
        };
        let called = |names: &[&str]| {
            let columns: Vec<usize> = table.columns_called(names).into_iter().filter(is_plain).collect();
            match columns[..] {
                [] => Ok(None),
                [column] => Ok(Some(column)),
                [one, other, ..] => Err(bad_input!("{name} has both {} and {}; keep one", titles[one], titles[other])),
            }
        };
        let all_of =
            |names: &[&str]| names.iter().filter_map(|name| called(&[name]).transpose()).collect::<Result<Vec<_>>>();
        let Some(height) = called(&[HEIGHT_NAMES, OVER_GROUND_NAMES].concat())? else {
            refuse!("{name} has no column of heights; title it z, or above_ground");
        };
        let angles = all_of(&ANGLE_NAMES)?;
        let quaternion = all_of(&QUATERNION_NAMES)?;
        let rotation = match (angles.len(), quaternion.len()) {
            (3, 0) => &angles,
            (0, 4) => &quaternion,
            _ => refuse!("{name} needs the columns heading, pitch and roll, or else qx, qy, qz and qw"),
        };
        let to_degrees = |&column: &usize| if says(column, &RADIANS) { 1f64.to_degrees() } else { 1.0 };
        let time = called(&["time"])?;
        let sun_time = called(&["sun", "suntime"])?;
        if let Some(other) = table.columns_called(&["sun"]).into_iter().find(|&column| !says(column, &["time"])) {
            refuse!("{name} has {}, but a table can move the sun only by sun_time; remove that column", titles[other]);
        }
        Ok(Self {
            numbers: [height].iter().chain(rotation).chain(&time).copied().collect(),
            factors: [table.metres_in(height)]
                .into_iter()
                .chain(rotation.iter().map(to_degrees))
                .chain([1.0])
                .collect(),
            is_over_ground: says(height, &["above", "ground", "agl"]),
            has_quaternion: angles.is_empty(),
            has_time: time.is_some(),
            sun_time,
        })
    }

    /// `degrees` is the row's point, where the table says that it is in those. Otherwise it is as `camera.position`.
    fn shot_of(&self, place: &Place, degrees: Option<glam::DVec2>, table: &PlaceTable, world: &World) -> Result<Shot> {
        let numbers: Vec<f64> =
            place.numbers.iter().zip(&self.factors).map(|(number, factor)| number * factor).collect();
        let is_usable = |number: f64| number.abs() <= MAX_METRES;
        if !is_usable(place.point.x) || !is_usable(place.point.y) {
            refuse!("a coordinate is empty, or too large");
        }
        if let Some(index) = numbers.iter().position(|&number| !is_usable(number)) {
            refuse!("{} is empty, or too large", table.titles()[self.numbers[index]]);
        }
        let written = place.point.extend(numbers[0]);
        let position = match degrees {
            Some(degrees) => world.locator().point_to_terrain(degrees)?.extend(written.z),
            None => world.placed(written.into())?,
        };
        if degrees.is_none() || world.shape().is_globe() {
            world.check_position("the position", &written.to_array())?;
        }
        if !position.is_finite() {
            refuse!("the terrain's map projection does not reach the position");
        }

        let pose = match numbers[1..] {
            [x, y, z, w, ..] if self.has_quaternion => {
                if !is_unit_quaternion([x, y, z, w]) {
                    refuse!("the quaternion's length is not 1");
                }
                Pose::oriented(position, DQuat::from_xyzw(x, y, z, w))
            }
            [heading_deg, pitch_deg, roll_deg, ..] if pitch_deg.abs() < STEEPEST_PITCH_DEG => {
                Pose { position, heading_deg, pitch_deg: pitch_deg.clamp(-90.0, 90.0), roll_deg }
            }
            _ => refuse!("the pitch is {}; give a number from -90 to 90", numbers[2]),
        };
        let mut shot = world.shot_at(pose);
        if self.has_time {
            shot.time_s = numbers[numbers.len() - 1];
            if !(0.0..=LONGEST_PATH_S).contains(&shot.time_s) {
                refuse!("the time is {}; give seconds from 0 to {LONGEST_PATH_S}, or rename the column", shot.time_s);
            }
        }
        if self.sun_time.is_some() {
            let text = place.text.as_deref().unwrap_or_default();
            shot.sun_time = Some(text.parse().map_err(|problem: String| bad_input!("{problem}"))?);
        }
        Ok(shot)
    }
}

fn words_of(title: &str) -> impl Iterator<Item = String> {
    title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}
