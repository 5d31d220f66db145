//! Judges the difference between two sets of heights for the same ground.

use anyhow::Result;

use super::notes::Notes;
use super::raster::Vertical;
use crate::support::refuse;

/// Sound surveys of one place differ by up to this much, and by this share of the coarser one's cell. Both are
/// chosen so that geoid against ellipsoid shows on 30 m data, and sound Mars DTMs on the global grid do not.
const USUAL_M: f32 = 5.0;
const USUAL_SHARE_OF_CELL: f32 = 0.002;
/// No cliff is this high. A sphere and the areoid of Mars lie further apart than this in its high latitudes.
const IMPOSSIBLE_M: f32 = 7000.0;
const FEET_PER_METRE: f32 = 3.2808;

pub struct Step {
    pub median_m: f32,
    /// Whether it is too large and too even to be the ground's own.
    is_suspect: bool,
    /// Whether the one's heights are the other's in feet.
    is_of_feet: bool,
}

/// Two sets of heights, for messages: an overlay and the ground beneath it, or two files of a mosaic.
pub struct Pair<'a> {
    pub names: [&'a str; 2],
    pub verticals: [&'a Vertical; 2],
    /// How to say what the first one's heights need.
    pub remedy: &'a str,
}

pub const MOSAIC_REMEDY: &str = "move one to terrain.overlays and give it an offset";
pub const OVERLAY_REMEDY: &str = "give that overlay an offset: metres to add, \"match\" to remove the difference, or 0";

impl Step {
    /// `heights_m` has both heights at each place, and `relief_m` is how much of a difference the coarser data's own
    /// relief could explain. `None` if no place has both.
    pub fn of(heights_m: &[[f32; 2]], cell_m: f64, relief_m: f32) -> Option<Self> {
        let median_of =
            |value: &dyn Fn(f32, f32) -> f32| median(heights_m.iter().map(|&[own, other]| value(own, other)).collect());
        let median_m = median_of(&|own, other| own - other)?;
        let scatter_m = median_of(&|own, other| (own - other - median_m).abs())?;
        let explained_m = USUAL_M + USUAL_SHARE_OF_CELL * cell_m as f32 + relief_m;
        let ratio = median_of(&|own, other| own / other).unwrap_or(1.0);
        let is_of_feet =
            (ratio.max(ratio.recip()) / FEET_PER_METRE - 1.0).abs() < 0.015 && median_m.abs() > explained_m;
        Some(Self { median_m, is_suspect: median_m.abs() > explained_m.max(2.0 * scatter_m), is_of_feet })
    }

    /// Refuses a step that shows another unit or datum. Any other is the files' own, and a large one gets a warning.
    pub fn check(&self, pair: &Pair, notes: &mut Notes) -> Result<()> {
        let Pair { names: [name, other], verticals: [own, others], remedy } = pair;
        let lies = format!("{name} lies {:+.0} m from {other}", self.median_m);
        if self.is_of_feet {
            refuse!("{lies}, as if one of them were in feet; set the unit of that one, or {remedy}");
        }
        let has_open_datum =
            own.were_radii != others.were_radii && own.datum.as_ref().and(others.datum.as_ref()).is_none();
        if self.is_suspect && (has_open_datum || self.median_m.abs() > IMPOSSIBLE_M) {
            refuse!("{lies}, so they count from different datums; {remedy}");
        }
        if self.is_suspect {
            notes.warn(format!("{lies}. Each keeps its own heights; if they have different datums, {remedy}"));
        }
        Ok(())
    }
}

/// Of the values that are not NaN.
pub fn median(mut values: Vec<f32>) -> Option<f32> {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}
