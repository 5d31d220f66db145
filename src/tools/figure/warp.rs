//! Distortion, and pixels that are not square. The GPU draws a pinhole that takes in all that the camera sees, with finer
//! pixels. Each of the camera's pixels is then looked up where its ray crosses that.

use anyhow::Result;
use glam::{DVec2, IVec2, UVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::average::{light_of, pixel_of};
use crate::geo::{Lens, Optics};
use crate::render::Picture;
use crate::support::{bad_input, refuse};

/// The pinhole's pixels are at least this many times finer than the camera's, so that looking them up blurs little.
pub const OVERSAMPLING: f64 = 1.5;
/// Two steps of depth that go opposite ways are both edges, unless one is under this share of the other.
const THIN_SHARE: f64 = 0.25;
const MARGIN_PX: f64 = 4.0;
/// More margin, as a share of the field, since an edge may bulge between the points at which that was surveyed.
const BULGE_SHARE: f64 = 0.002;
const MOST_PINHOLE_PIXELS: f64 = (1u64 << 28) as f64;

pub struct Warp {
    pub optics: Optics,
    pub pinhole: Lens,
    /// By pixel of the camera: where its centre's ray crosses the pinhole's frame.
    pub sources_px: Vec<DVec2>,
}

impl Warp {
    pub fn new(optics: Optics) -> Result<Self> {
        let folded = || bad_input!("camera.distortion folds over within the frame");
        let field = optics.field().ok_or_else(folded)?;
        let focal_px = field.px_per_tangent * OVERSAMPLING;
        let margin_px = MARGIN_PX + BULGE_SHARE * focal_px * (field.high - field.low);
        let size_px = (focal_px * (field.high - field.low) + 2.0 * margin_px).ceil();
        if size_px.element_product() > MOST_PINHOLE_PIXELS {
            refuse!("this camera needs {size_px} undistorted pixels, over the limit of 2^28; lower window.size");
        }
        let pinhole = Lens { size_px: size_px.as_uvec2(), focal_px, principal_px: margin_px - focal_px * field.low };
        let source_px = |index: u32| {
            let centre_px = UVec2::new(index % optics.size_px.x, index / optics.size_px.x).as_dvec2() + 0.5;
            Some(pinhole.principal_px + focal_px * optics.tangents_at(centre_px)?)
        };
        let sources_px: Option<Vec<DVec2>> =
            (0..optics.size_px.element_product()).into_par_iter().map(source_px).collect();
        Ok(Self { optics, pinhole, sources_px: sources_px.ok_or_else(folded)? })
    }

    /// From the pinhole's picture to the camera's.
    pub fn apply(&self, drawn: &Picture) -> Picture {
        let radiance_in =
            |pixels: &[[f32; 3]], at: Vec2| self.bilinear(at, |index| Vec3::from(pixels[index]).extend(0.0));
        let color_at = |at: Vec2| self.bilinear(at, |index| light_of(drawn.rgba[index]).into());
        Picture {
            size: self.optics.size_px,
            rgba: self.each(&drawn.rgba, |index, _| pixel_of(self.mean_over(index, color_at).into(), 1.0)),
            distance_m: self.each(&drawn.distance_m, |_, at| self.distance_m(&drawn.distance_m, at)),
            normal: self.each(&drawn.normal, |_, at| drawn.normal[self.index_of(at.as_ivec2())]),
            label: self.each(&drawn.label, |_, at| drawn.label[self.index_of(at.as_ivec2())]),
            radiance: self.each(&drawn.radiance, |_, at| radiance_in(&drawn.radiance, at.as_vec2()).truncate().into()),
            mean_radiance: self.each(&drawn.mean_radiance, |index, _| {
                self.mean_over(index, |at| radiance_in(&drawn.mean_radiance, at)).truncate().into()
            }),
        }
    }

    /// A channel that was not drawn stays empty.
    fn each<T: Send>(&self, drawn: &[T], value_at: impl Fn(usize, DVec2) -> T + Sync) -> Vec<T> {
        let sources_px = if drawn.is_empty() { &[][..] } else { &self.sources_px };
        sources_px.par_iter().enumerate().map(|(index, &at)| value_at(index, at)).collect()
    }

    fn index_of(&self, pixel: IVec2) -> usize {
        let size_px = self.pinhole.size_px;
        let pixel = pixel.clamp(IVec2::ZERO, size_px.as_ivec2() - 1).as_uvec2();
        pixel.y as usize * size_px.x as usize + pixel.x as usize
    }

    fn bilinear(&self, at: Vec2, value_of: impl Fn(usize) -> Vec4) -> Vec4 {
        let corner = (at - 0.5).floor();
        let share = at - 0.5 - corner;
        let value = |x, y| value_of(self.index_of(corner.as_ivec2() + IVec2::new(x, y)));
        value(0, 0).lerp(value(1, 0), share.x).lerp(value(0, 1).lerp(value(1, 1), share.x), share.y)
    }

    /// Over one of the camera's pixels. Where that spans more of the pinhole's than one lookup does, it takes four.
    fn mean_over(&self, index: usize, value_at: impl Fn(Vec2) -> Vec4) -> Vec4 {
        let width = self.optics.size_px.x as usize;
        let here = self.sources_px[index];
        let beside = if index.is_multiple_of(width) { index + usize::from(width > 1) } else { index - 1 };
        let above = if index < width { index + width } else { index - width };
        let [across, down] = [beside, above].map(|other| {
            let step = self.sources_px.get(other).map_or(DVec2::ZERO, |there| there - here);
            (step.normalize_or_zero() * (step.length() - OVERSAMPLING).max(0.0) / 3.0).as_vec2()
        });
        let taps = [across + down, across - down, down - across, -across - down];
        taps.into_iter().map(|offset| value_at(here.as_vec2() + offset)).sum::<Vec4>() / 4.0
    }

    /// Across a plane, the inverse of the depth along the axis changes evenly. Of its steps to the pixels on either side,
    /// the smaller is that of the nearest pixel's own surface, so nothing is blended across an edge.
    fn distance_m(&self, distances_m: &[f32], at: DVec2) -> f32 {
        let secant = |at: DVec2| ((at - self.pinhole.principal_px) / self.pinhole.focal_px).extend(1.0).length();
        let nearest = at.as_ivec2();
        let inverse_depth =
            |pixel: IVec2| secant(pixel.as_dvec2() + 0.5) / f64::from(distances_m[self.index_of(pixel)]);
        let own = inverse_depth(nearest);
        let slope = |way: IVec2| {
            let [before, after] = [own - inverse_depth(nearest - way), inverse_depth(nearest + way) - own];
            let [smaller, larger] = if before.abs() < after.abs() { [before, after] } else { [after, before] };
            // Something one pixel wide has an edge on both sides.
            let is_thin = before * after < 0.0 && smaller.abs() > THIN_SHARE * larger.abs();
            if is_thin { 0.0 } else { smaller.clamp(-0.9 * own, 0.9 * own) }
        };
        let offset = at - nearest.as_dvec2() - 0.5;
        (secant(at) / (own + offset.dot(DVec2::new(slope(IVec2::X), slope(IVec2::Y))))) as f32
    }
}
