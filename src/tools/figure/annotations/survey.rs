//! What annotations need to know of the ground in view. It takes hundreds of rays, so it is kept between frames.

use super::labels::Label;
use super::numbers::Number;
use super::viewpoint::{GroundHits, Viewpoint};
use super::{labels, numbers};
use crate::scene::Style;
use crate::tools::chart::round_step;
use crate::world::World;

/// A fitted ramp ends at multiples of about this share of its range, so that it does not shimmer.
const RAMP_ROUNDING: f64 = 0.03;

#[derive(Default)]
pub struct Survey {
    pub labels: Vec<Label>,
    pub numbers: Vec<Number>,
    /// `None` unless the ramp is fitted to the view.
    pub ramp_m: Option<[f64; 2]>,
}

impl Survey {
    pub fn is_needed_in(world: &World) -> bool {
        labels::are_shown(world) || numbers::are_shown(world) || fits_ramp(world)
    }

    pub fn take(viewpoint: Viewpoint) -> Self {
        let mut survey = Self { labels: labels::in_sight(viewpoint), ..Self::default() };
        if numbers::are_shown(viewpoint.world) || fits_ramp(viewpoint.world) {
            let hits = GroundHits::take(viewpoint);
            survey.numbers = numbers::in_sight(viewpoint, &hits);
            survey.ramp_m = hits.height_range_m().filter(|_| fits_ramp(viewpoint.world)).map(rounded_outwards);
        }
        survey
    }
}

fn fits_ramp(world: &World) -> bool {
    world.scene.view.fit_ramp && world.scene.view.style == Style::Height
}

fn rounded_outwards([low_m, high_m]: [f64; 2]) -> [f64; 2] {
    let step_m = round_step(((high_m - low_m) * RAMP_ROUNDING).max(1e-3));
    [(low_m / step_m).floor() * step_m, (high_m / step_m).ceil() * step_m]
}
