//! Judges the difference between two sets of heights for the same ground.

/// Sound surveys of one place differ by up to this much, and by this share of the coarser one's cell. Both are
/// chosen so that geoid against ellipsoid shows on 30 m data, and sound Mars DTMs on the global grid do not.
const USUAL_M: f32 = 5.0;
const USUAL_SHARE_OF_CELL: f32 = 0.002;

pub struct Step {
    pub median_m: f32,
    /// Whether it is too large and too even to be the ground's own: another datum or unit, most likely.
    pub is_suspect: bool,
}

impl Step {
    /// `relief_m` is how much of a difference the coarser data's own relief could explain. `None` if all is NaN.
    pub fn of(differences_m: Vec<f32>, cell_m: f64, relief_m: f32) -> Option<Self> {
        let median_m = median(differences_m.clone())?;
        let scatter_m = median(differences_m.iter().map(|each| (each - median_m).abs()).collect())?;
        let explained_m = USUAL_M + USUAL_SHARE_OF_CELL * cell_m as f32 + relief_m;
        Some(Self { median_m, is_suspect: median_m.abs() > explained_m.max(2.0 * scatter_m) })
    }
}

/// Of the values that are not NaN.
pub fn median(mut values: Vec<f32>) -> Option<f32> {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}
