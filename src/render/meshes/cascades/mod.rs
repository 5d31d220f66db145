//! Fits the meshes' shadow maps to a view.
//!
//! Each *cascade* serves one range of depths, and covers only where that slice of the view and the casters overlap, as
//! the sun sees them. Models have cascades of their own, which fit them far more tightly.
//!
//! Scattered meshes stand still. So while the camera and the sun move little, each of their cascades is drawn in only one
//! frame of four.

#[cfg(test)]
mod tests;

use glam::{DMat3, DVec2, DVec3, UVec2, Vec3Swizzles};

use crate::constants::{KEPT_DEPTH_PERCENT, MOST_CASCADES, MOST_SCATTER_CASCADES};
use crate::geo::{Lens, OrientedBox, View};
use crate::plan::FramePlan;
use crate::render::blocks::Cascade;

/// Each cascade reaches at least this many times as far as the one before.
const LEAST_RATIO: f64 = 2.5;

/// Round a cascade's contents, for the filter and for snapping.
const MARGIN_TEXELS: f64 = 3.0;

/// A low sun stretches texels over the ground. They are shortened to match, but by no more than this.
const LEAST_SHORTENING: f64 = 0.3;

/// Texels take so many sizes in an octave, and lie on a grid from a point of the world that changes only after so many
/// metres. Shadows then hold still as the camera moves.
const SIZES_AN_OCTAVE: f64 = 4.0;
const ORIGIN_STEP_M: f64 = 1024.0;

/// A cascade is drawn at least once in so many frames, since rocks grow as their tiles fade in.
const MOST_FRAMES_KEPT: usize = 4;
/// A cascade is drawn again once the sun has moved by this. It is under half a texel at the tip of a long shadow.
const MOST_SUN_ROTATION_RAD: f64 = 0.002;
/// A cascade is drawn again once the camera has rotated by this, or by that share of a long lens's field. They were chosen
/// by eye; more costs sharpness.
const MOST_CAMERA_ROTATION_RAD: f64 = 0.017;
const MOST_ROTATED_SHARE: f64 = 0.015;
/// A cascade is drawn again once the eye has moved by this share of [`Fitted::depth_m`]. It was chosen by eye.
const MOST_MOVED_SHARE: f64 = 0.012;
/// Antialiasing shifts the lens by less than this. The next piece of a large picture shifts it by far more.
const MOST_LENS_SHIFT_PX: f64 = 2.0;

const _: () = assert!(MOST_CAMERA_ROTATION_RAD + LEAST_RATIO * MOST_MOVED_SHARE < KEPT_DEPTH_PERCENT as f64 / 100.0);

/// Beyond any ground.
const FAR_M: f64 = 1e30;

#[derive(Default)]
pub struct Cascades {
    pub all: Vec<Cascade>,
    /// What each shadow map holds after this frame.
    fitted: Vec<Fitted>,
    /// What each held after the frame before.
    earlier: Vec<Fitted>,
    frame: usize,
    /// So many cascades, at the start, are of what is scattered.
    pub scatter_count: usize,
    /// The corners of a box round each caster, from the eye along the sun's axes.
    casters: Vec<[DVec3; 2]>,
}

/// Where a cascade lies, and the frame that it was fitted to.
#[derive(Clone, Copy)]
struct Fitted {
    /// As [`SunView::axes`].
    sun_axes: DMat3,
    /// Its first corner along those, from the eye.
    corner: DVec3,
    /// The size of a texel, and the whole range of depths.
    texel_m: DVec3,
    size: UVec2,
    serves_m: [f64; 2],
    view: View,
    /// The depth that the eye's movement is measured against, since nearer ground shifts more.
    depth_m: f64,
}

impl Fitted {
    /// Whether its map will do in place of that of a `newer` one.
    fn can_stand_for(&self, newer: &Self) -> bool {
        let rotation_rad =
            |from: DMat3, to: DMat3| (0..3).map(|axis| from.col(axis).distance(to.col(axis))).fold(0.0, f64::max);
        self.serves_m == newer.serves_m
            && self.view.lens.size_px == newer.view.lens.size_px
            && self.view.lens.focal_px == newer.view.lens.focal_px
            && self.view.lens.principal_px.distance(newer.view.lens.principal_px) < MOST_LENS_SHIFT_PX
            && self.view.eye.distance(newer.view.eye) < MOST_MOVED_SHARE * self.depth_m
            && rotation_rad(self.view.axes, newer.view.axes) < most_rotation_rad(&self.view.lens)
            && self.sun_axes.z_axis.distance(newer.sun_axes.z_axis) < MOST_SUN_ROTATION_RAD
    }

    fn seen_from(&self, eye: DVec3, is_due: bool) -> Cascade {
        let corner = self.corner + self.sun_axes.transpose() * (self.view.eye - eye);
        Cascade::new(self.sun_axes, corner, self.texel_m, self.size, self.serves_m, is_due)
    }
}

/// How far the camera may rotate while a cascade is kept.
fn most_rotation_rad(lens: &Lens) -> f64 {
    let field_rad = f64::from(lens.size_px.min_element()) / lens.focal_px;
    MOST_CAMERA_ROTATION_RAD.min(MOST_ROTATED_SHARE * field_rad)
}

/// How the sun sees one frame.
struct SunView<'a> {
    view: &'a View,
    /// Columns level, upward, and towards the sun.
    axes: DMat3,
    shortening: f64,
    side: f64,
}

impl Cascades {
    /// Drops every cascade, so that the next frame draws them all.
    pub fn forget(&mut self) {
        self.all.clear();
        self.fitted.clear();
        self.scatter_count = 0;
        self.frame = 0;
    }

    pub fn fit(&mut self, plan: &FramePlan, to_sun: DVec3, up: DVec3, side: u32) {
        let level = up.cross(to_sun).try_normalize().unwrap_or_else(|| to_sun.any_orthonormal_vector());
        let sun = SunView {
            view: &plan.view,
            axes: DMat3::from_cols(level, to_sun.cross(level), to_sun),
            shortening: to_sun.dot(up).max(LEAST_SHORTENING),
            side: side.into(),
        };
        std::mem::swap(&mut self.fitted, &mut self.earlier);
        self.fitted.clear();
        let earlier_scatter_count = self.scatter_count;
        let nearest_m = plan.selection.metric.height_m;
        self.add(&sun, plan.meshes.plots.iter().map(|plot| &plot.bounds), nearest_m, MOST_SCATTER_CASCADES);
        self.scatter_count = self.fitted.len();
        let models = plan.meshes.models.iter().map(|model| &model.bounds);
        self.add(&sun, models, nearest_m, MOST_CASCADES - MOST_SCATTER_CASCADES);
        self.keep_or_draw(plan.view.eye, earlier_scatter_count.min(self.scatter_count));
    }

    /// Chooses the cascades to draw. Only the first `keepable_count` may be kept.
    fn keep_or_draw(&mut self, eye: DVec3, keepable_count: usize) {
        self.frame += 1;
        self.all.clear();
        for (index, fitted) in self.fitted.iter_mut().enumerate() {
            let is_scheduled = (self.frame + index).is_multiple_of(MOST_FRAMES_KEPT);
            let is_due = index >= keepable_count || is_scheduled || !self.earlier[index].can_stand_for(fitted);
            if !is_due {
                *fitted = self.earlier[index];
            }
            self.all.push(fitted.seen_from(eye, is_due));
        }
    }

    /// Adds up to `most` cascades for some casters. No ground is much nearer than `nearest_m`.
    fn add<'a>(&mut self, sun: &SunView, casters: impl Iterator<Item = &'a OrientedBox>, nearest_m: f64, most: u32) {
        let eye = sun.view.eye;
        self.casters.clear();
        let mut near_m = FAR_M;
        let mut far_m: f64 = 0.0;
        for bounds in casters {
            let centre = sun.axes.transpose() * (bounds.centre() - eye);
            let half = (bounds.to_local * sun.axes).transpose().abs() * (bounds.high - bounds.low) / 2.0;
            self.casters.push([centre - half, centre + half]);
            let distance_m = bounds.distance_m(eye);
            near_m = near_m.min(distance_m);
            far_m = far_m.max(distance_m + bounds.low.distance(bounds.high).min(distance_m + nearest_m));
        }
        if self.casters.is_empty() {
            return;
        }

        let near_m = near_m.max(nearest_m).max(far_m * 1e-5).max(1e-3);
        let even_ratio = (far_m / near_m).powf(f64::from(most).recip());
        // The ratio is rounded up to a half and the splits to its powers, so that they seldom move.
        let ratio = ((even_ratio * 2.0).ceil() / 2.0).max(LEAST_RATIO);
        let mut from_m = 0.0;
        let mut until_m = ratio.powf((1.2 * near_m).log(ratio).ceil());
        for count in 1..=most {
            let is_last = count == most || until_m >= far_m;
            let serves_m = [from_m, if is_last { FAR_M } else { until_m }];
            self.fitted.extend(sun.cascade(&self.casters, serves_m, from_m.max(0.7 * near_m)));
            if is_last {
                break;
            }
            (from_m, until_m) = (until_m, until_m * ratio);
        }
    }
}

impl SunView<'_> {
    /// `None` if nothing casts a shadow on those depths. Its texels need be no smaller than a pixel at `sharpest_at_m`.
    fn cascade(&self, casters: &[[DVec3; 2]], serves_m: [f64; 2], sharpest_at_m: f64) -> Option<Fitted> {
        let depth_m = serves_m[1].min(LEAST_RATIO * sharpest_at_m);
        let [seen_low, seen_high] = self.slice(serves_m, MOST_MOVED_SHARE * depth_m);
        let overlaps = |[low, high]: &&[DVec3; 2]| low.xy().cmplt(seen_high.xy()).all() && high.cmpgt(seen_low).all();
        let [low, high] = casters.iter().filter(overlaps).copied().reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])?;
        let first = low.xy().max(seen_low.xy());
        let extent_m = high.xy().min(seen_high.xy()) - first;

        let wanted_m = DVec2::new(1.0, self.shortening) * sharpest_at_m / self.view.lens.focal_px;
        let texel_m = wanted_m.max(extent_m / (self.side - 2.0 * MARGIN_TEXELS - 2.0));
        let texel_m = texel_m.map(|texel_m| ((texel_m.log2() * SIZES_AN_OCTAVE).ceil() / SIZES_AN_OCTAVE).exp2());
        let eye = self.view.eye;
        let origin_in_world = (eye / ORIGIN_STEP_M).round() * ORIGIN_STEP_M;
        let origin = (self.axes.transpose() * (origin_in_world - eye)).xy();
        let corner = origin + (((first - origin) / texel_m).floor() - MARGIN_TEXELS) * texel_m;
        let size = ((extent_m / texel_m).ceil() + 2.0 * MARGIN_TEXELS + 1.0).min(DVec2::splat(self.side));
        let depths_m = (high.z - low.z).max(texel_m.x);
        Some(Fitted {
            sun_axes: self.axes,
            corner: corner.extend(low.z),
            texel_m: texel_m.extend(depths_m),
            size: size.as_uvec2(),
            serves_m,
            view: *self.view,
            depth_m,
        })
    }

    /// The corners of a box round the view between two depths, with room for the camera to rotate, and to move by
    /// `most_moved_m`, while its cascade is kept.
    fn slice(&self, depths_m: [f64; 2], most_moved_m: f64) -> [DVec3; 2] {
        let size_px = self.view.lens.size_px.as_dvec2();
        let mut bounds = [DVec3::MAX, DVec3::MIN];
        for corner in [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE] {
            let ray = self.view.ray(corner * size_px);
            let per_depth = self.axes.transpose() * ray / ray.dot(self.view.axes.z_axis);
            for point in depths_m.map(|depth_m| per_depth * depth_m) {
                let room_m = most_rotation_rad(&self.view.lens) * point.length() + most_moved_m;
                bounds = [bounds[0].min(point - room_m), bounds[1].max(point + room_m)];
            }
        }
        bounds
    }
}
