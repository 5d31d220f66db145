//! Culls ground that nearer ground hides.
//!
//! The view is cut into upright columns. Each keeps the steepest line of sight that is known to have gone underground, and
//! by what distance. What lies lower and farther cannot be seen. Nodes come near to far, so little is kept.
//!
//! ```text
//!                    ____
//!   eye - - - - - - /----\ - - - - - - -      the line through a node's lowest height
//!     \____________/ node \    __hidden__
//!                          \__/
//! ```

use std::hint::select_unpredictable;
use std::ops::Range;

use glam::{DMat3, DVec3, Mat3A, Vec2, Vec3A, Vec3Swizzles};

use super::Ground;
use crate::geo::{OrientedBox, View};

const COLUMNS: usize = 128;

/// The columns span this many times the view's own width, which fans out as it tilts, up to a tangent.
const WIDTH_SHARE: f64 = 1.2;
const WIDEST_TANGENT: f64 = 3.0;

/// Slopes are lowered by this, which covers all rounding.
const MARGIN: f32 = 1e-4;

/// On a body, a box is a little wider than the ground in it, by less than this share.
const CORNER_INSET: f32 = 0.01;

pub struct Skyline {
    eye: DVec3,
    /// Rows: right and ahead along the level, and up.
    to_level: Mat3A,
    columns_per_tangent: f32,
    /// For each column, a rise over the distance ahead, and the distance by which that line is underground.
    slopes: [f32; COLUMNS],
    beyond_m: [f32; COLUMNS],
}

/// A box as the eye has it: right, ahead and up.
#[derive(Clone, Copy)]
pub struct BoxFromEye {
    centre: Vec3A,
    /// From there to the middles of three sides. The last leads to its top.
    half_axes: Mat3A,
}

impl Skyline {
    /// `None` unless the eye stands over the ground, since a line of sight could else get under it unseen.
    pub fn new(view: &View, ground: Ground) -> Option<Self> {
        let position = view.pose.position;
        if !ground.shape.covers(position.xy(), 0.0) || ground.clearance_m(position) <= 0.0 {
            return None;
        }
        let up = ground.shape.up_at(position.xy());
        let right = view.axes.x_axis.reject_from_normalized(up).try_normalize()?;
        let ahead = up.cross(right) * up.cross(right).dot(view.axes.z_axis).signum();
        let lens = view.lens;
        let half_width_px = lens.principal_px.x.abs().max((f64::from(lens.size_px.x) - lens.principal_px.x).abs());
        let tangent = (WIDTH_SHARE * half_width_px / lens.focal_px).min(WIDEST_TANGENT);
        Some(Self {
            eye: view.eye,
            to_level: DMat3::from_cols(right, ahead, up).transpose().as_mat3().into(),
            columns_per_tangent: (COLUMNS as f64 / 2.0 / tangent) as f32,
            slopes: [f32::MIN; COLUMNS],
            beyond_m: [0.0; COLUMNS],
        })
    }

    #[inline]
    pub fn box_from_eye(&self, bounds: &OrientedBox) -> BoxFromEye {
        let from_local = self.to_level * Mat3A::from(bounds.to_local.as_mat3()).transpose();
        let centre = (bounds.low + bounds.high) / 2.0 - bounds.to_local * self.eye;
        let half = ((bounds.high - bounds.low) / 2.0).as_vec3();
        let half_axes =
            Mat3A::from_cols(from_local.x_axis * half.x, from_local.y_axis * half.y, from_local.z_axis * half.z);
        BoxFromEye { centre: from_local * centre.as_vec3a(), half_axes }
    }

    fn column_of(&self, tangent: f32) -> f32 {
        tangent * self.columns_per_tangent + COLUMNS as f32 / 2.0
    }

    pub fn hides(&self, BoxFromEye { centre, half_axes }: &BoxFromEye) -> bool {
        let half = half_axes.abs() * Vec3A::ONE;
        let [low, high] = [centre - half, centre + half];
        if low.y <= 0.0 {
            return false;
        }
        let slope = (high.z / low.y).max(high.z / high.y);
        let first = self.column_of((low.x / low.y).min(low.x / high.y));
        let last = self.column_of((high.x / low.y).max(high.x / high.y));
        let is_hidden_in = |column: usize| slope < self.slopes[column] && low.y >= self.beyond_m[column];
        first >= 0.0 && last < COLUMNS as f32 && (first as usize..last as usize + 1).all(is_hidden_in)
    }

    /// Takes a node whose ground is drawn. Both diagonals of its box's floor lie under that, however its edges curve.
    pub fn add(&mut self, BoxFromEye { centre, half_axes }: &BoxFromEye, corners: [Vec2; 4]) {
        let [a, b, c, d] =
            corners.map(|corner| centre + half_axes * (corner * (1.0 - CORNER_INSET)).extend(-1.0).to_vec3a());
        self.add_line(a, c);
        self.add_line(b, d);
    }

    /// A straight line stays one, in columns and slopes.
    fn add_line(&mut self, from: Vec3A, to: Vec3A) {
        if from.y.min(to.y) <= 0.0 {
            return;
        }
        let [from_column, to_column] = [from, to].map(|end| self.column_of(end.x / end.y));
        let columns = whole_columns(from_column.min(to_column), from_column.max(to_column));
        let per_column = (to.z / to.y - from.z / from.y) / (to_column - from_column);
        // At the lower of a column's two sides.
        let mut slope =
            from.z / from.y + (columns.start as f32 - from_column) * per_column + per_column.min(0.0) - MARGIN;
        let far_m = from.y.max(to.y);
        for column in columns {
            // A branch here would be mispredicted half the time.
            let is_higher = slope > self.slopes[column];
            self.slopes[column] = select_unpredictable(is_higher, slope, self.slopes[column]);
            self.beyond_m[column] = select_unpredictable(is_higher, far_m, self.beyond_m[column]);
            slope += per_column;
        }
    }
}

/// The columns that lie wholly between two fractional ones.
fn whole_columns(first: f32, last: f32) -> Range<usize> {
    // A conversion rounds towards 0, and is much faster than `floor`.
    ((first + 1.0) as usize)..(last as usize).min(COLUMNS)
}
