//! Options that several of the commands which give numbers share.

use std::path::Path;

use anyhow::Result;

use super::values::parse_number;
use crate::geo::{DAY_S, HOUR_S, Time};
use crate::scene::{SceneSource, VectorSettings, file_name_of};
use crate::support::protect;
use crate::tools::export::OtherTerrain;
use crate::tools::horizon::{Period, Sky, SkyTarget};
use crate::world::World;

/// Of a person, or of a small lander's camera.
pub const USUAL_EYE_M: f64 = 2.0;

/// When, and towards what, light is looked for.
#[derive(clap::Args)]
pub struct During {
    /// The span of time, as in 2027-01-01,2028-01-01 or with times of day in UTC
    #[arg(long, value_name = "START,END", value_parser = parse_span)]
    pub during: Option<[Time; 2]>,
    /// The step between moments, as in 30s, 10min, 1h or 2d [default: 1h]
    #[arg(long, value_name = "STEP", requires = "during", value_parser = parse_step)]
    every: Option<f64>,
    /// What is looked for in the sky [default: sun]
    #[arg(long, value_name = "TARGET", ignore_case = true)]
    pub towards: Option<SkyTarget>,
}

impl During {
    pub fn period(&self) -> Result<Option<Period>> {
        self.during.map(|span| Period::new(span, self.every.unwrap_or(HOUR_S))).transpose()
    }

    pub fn sky(&self, world: &World, wanted_by: &str) -> Result<Sky> {
        Sky::of(world, self.towards.unwrap_or(SkyTarget::Sun), wanted_by)
    }
}

fn parse_span(text: &str) -> Result<[Time; 2], String> {
    let (start, end) =
        text.split_once(',').ok_or("expected two times with a comma between, as in 2027-01-01,2028-01-01")?;
    Ok([start.parse()?, end.parse()?])
}

/// In seconds.
fn parse_step(text: &str) -> Result<f64, &'static str> {
    const EXPECTED: &str = "expected a step of a second or more with its unit, as in 30s, 10min, 1h or 2d";
    let text = text.trim().to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit_s = match &text[number.len()..] {
        "s" | "sec" | "second" | "seconds" => 1.0,
        "m" | "min" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hour" | "hours" => HOUR_S,
        "d" | "day" | "days" => DAY_S,
        _ => return Err(EXPECTED),
    };
    parse_number(number).ok().map(|count| count * unit_s).filter(|&step_s| step_s >= 1.0).ok_or(EXPECTED)
}

pub fn parse_refraction(text: &str) -> Result<f64, &'static str> {
    parse_number(text)
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a share from 0 to 1, such as 0.143")
}

pub fn parse_height(text: &str) -> Result<f64, &'static str> {
    parse_number(text).ok().filter(|&metres| metres >= 0.0).ok_or("expected metres over the ground, from 0 up")
}

/// The terrain that `--against` names. It is a file or a scene, and `--set` does not apply to it.
pub fn other_terrain(world: &World, file: &Path) -> Result<OtherTerrain> {
    let scene = SceneSource { file: Some(file.to_owned()), overrides: Vec::new() }.load()?;
    protect(file)?;
    OtherTerrain::new(world, World::open_to_measure(scene)?, &file_name_of(file))
}

/// With the keys that the scene gives the same file, if it does.
pub fn vector_at(file: &Path, world: &World) -> Result<VectorSettings> {
    let source = std::path::absolute(file)?;
    let in_scene = world.scene.vector.iter().find(|vector| vector.source == source).cloned();
    Ok(in_scene.unwrap_or_else(|| VectorSettings::of(source)))
}
