//! Spares most frames their depth clear, which takes a quarter of a frame on GPUs that have no fast clear.
//!
//! Depth is `near / distance` in a float, and one view needs only a few of a float's exponents. Each frame takes the
//! next band of them, so all that earlier frames left counts as farther than anything in this one, and as sky.
//! Bands differ by powers of two, so the picture is the same in every one.

use crate::geo::WorldShape;
use crate::plan::FramePlan;

/// The slopes of depth across a triangle need the exponents under this.
const LOWEST_DEPTH: f64 = 1.0 / (1u128 << 96) as f64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthBand {
    pub near_m: f64,
    /// Depths up to this are sky; 0 if the frame starts with a clear.
    pub floor: f64,
    /// The depth at the near plane.
    pub ceiling: f64,
}

impl DepthBand {
    /// After a clear, with depths as a debugger expects them.
    pub fn whole(shape: &WorldShape) -> Self {
        Self { near_m: (shape.extent_m().max_element() * 1e-4).min(0.05), floor: 0.0, ceiling: 1.0 }
    }

    /// The band above the `last` one in the same image, or the lowest if there is no room.
    pub fn next(last: Option<Self>, plan: &FramePlan, shape: &WorldShape, has_skirts: bool) -> Self {
        let selection = &plan.selection;
        // The eye is elsewhere if the selection is frozen.
        let moved_m = plan.view.eye.distance(selection.view.eye);
        let farthest_m = selection.farthest_m + moved_m;
        // Skirts hang outside their patches' boxes.
        let nearest_m = if has_skirts { 0.0 } else { selection.nearest_m.min(selection.farthest_m) - moved_m };

        // Depth goes along the view's axis, so in a corner of the frame it is less than the distance.
        let lens = plan.view.lens;
        let corner_px = lens.principal_px.abs().max((lens.size_px.as_dvec2() - lens.principal_px).abs());
        let corner_cos = lens.focal_px / corner_px.extend(lens.focal_px).length();
        // Both ends keep a factor of two in hand.
        let least_near_m = Self::whole(shape).near_m;
        let near_gain = (nearest_m * corner_cos / 2.0 / least_near_m).max(1.0);
        let near_m = least_near_m * near_gain.log2().floor().exp2();
        let width = (2.0 * farthest_m / near_m).max(2.0).log2().ceil().exp2();
        match last {
            Some(last) if last.ceiling * width <= 1.0 => {
                Self { near_m, floor: last.ceiling, ceiling: last.ceiling * width }
            }
            _ => Self { near_m, floor: 0.0, ceiling: (LOWEST_DEPTH * width).min(1.0) },
        }
    }

    pub fn starts_with_clear(&self) -> bool {
        self.floor == 0.0
    }

    /// Along the view's axis; infinite for the sky.
    #[inline]
    pub fn metres(&self, depth: f32) -> f64 {
        if f64::from(depth) > self.floor { self.near_m * self.ceiling / f64::from(depth) } else { f64::INFINITY }
    }
}
