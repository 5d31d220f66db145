//! The camera of a frozen selection.

use glam::DVec3;

use crate::geo::View;
use crate::lod::Planned;
use crate::plan::Metric;
use crate::scene::RangeRule;

/// What is kept of a plan, so that its ground can be asked for next.
pub struct FrozenView {
    pub view: View,
    pub metric: Metric,
    pub rule: RangeRule,
    pub farthest_m: f64,
    /// By LOD. The coarsest never ends.
    pub range_ends_m: Vec<f64>,
}

impl FrozenView {
    pub fn of(planned: &Planned, rule: RangeRule) -> Self {
        let selection = &planned.plan.selection;
        let mut range_ends_m: Vec<f64> = planned.ranges.bands.iter().map(|band| band.end_m).collect();
        range_ends_m.pop();
        Self { view: selection.view, metric: selection.metric, rule, farthest_m: selection.farthest_m, range_ends_m }
    }
}

/// Coordinates and heights before exaggeration, which may change while frozen. `None` is a gap.
pub type GroundLine = Vec<Option<DVec3>>;
