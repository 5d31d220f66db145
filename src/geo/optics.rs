//! A calibrated camera, in OpenCV's model.
//!
//! A ray's *tangents* are how far it goes right and down for each step forward. Distortion bends them, and the focal
//! lengths then scale them to pixels.

use glam::{DMat2, DVec2, UVec2};

use super::Lens;

const MOST_NEWTON_STEPS: usize = 40;
const SETTLED_PX: f64 = 1e-6;
/// The frame is surveyed on a grid of so many cells each way, and a ray's way from the axis at so many points.
const SURVEY_CELLS: u32 = 32;
const FOLD_PROBES: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Optics {
    pub size_px: UVec2,
    pub focal_px: DVec2,
    /// From the frame's top left corner, so half a pixel more than OpenCV's.
    pub principal_px: DVec2,
    /// k1, k2, p1, p2 and k3.
    pub distortion: [f64; 5],
}

/// What a frame takes in.
pub struct Field {
    /// The box round the tangents of all its rays.
    pub low: DVec2,
    pub high: DVec2,
    /// Where the picture is most stretched: the pixels to a unit of tangent, and to a radian.
    pub px_per_tangent: f64,
    pub px_per_radian: f64,
}

impl Optics {
    /// Whether a [`Lens`] draws it as it is.
    pub fn is_pinhole(&self) -> bool {
        self.focal_px.x == self.focal_px.y && self.distortion == [0.0; 5]
    }

    /// With square pixels and no distortion.
    pub fn lens(&self) -> Lens {
        Lens { size_px: self.size_px, focal_px: self.focal_px.y, principal_px: self.principal_px }
    }

    /// The same lens for a window of another size, which keeps its vertical field.
    pub fn lens_for(&self, size_px: UVec2) -> Lens {
        let scale = f64::from(size_px.y) / f64::from(self.size_px.y);
        let off_middle_px = (self.principal_px - self.size_px.as_dvec2() / 2.0) * scale;
        Lens { size_px, focal_px: self.focal_px.y * scale, principal_px: size_px.as_dvec2() / 2.0 + off_middle_px }
    }

    pub fn vertical_fov_deg(&self) -> f64 {
        2.0 * (f64::from(self.size_px.y) / 2.0 / self.focal_px.y).atan().to_degrees()
    }

    /// Where a ray lands, and how that moves with its tangents.
    fn project(&self, tangents: DVec2) -> (DVec2, DMat2) {
        let [k1, k2, p1, p2, k3] = self.distortion;
        let DVec2 { x, y } = tangents;
        let square = tangents.length_squared();
        let radial = 1.0 + square * (k1 + square * (k2 + square * k3));
        let decentring =
            DVec2::new(2.0 * p1 * x * y + p2 * (square + 2.0 * x * x), p1 * (square + 2.0 * y * y) + 2.0 * p2 * x * y);

        let growth = 2.0 * (k1 + square * (2.0 * k2 + square * 3.0 * k3));
        let shear = growth * x * y + 2.0 * (p1 * x + p2 * y);
        let per_x = DVec2::new(radial + growth * x * x + 2.0 * p1 * y + 6.0 * p2 * x, shear);
        let per_y = DVec2::new(shear, radial + growth * y * y + 6.0 * p1 * y + 2.0 * p2 * x);
        let pixel = self.principal_px + self.focal_px * (tangents * radial + decentring);
        (pixel, DMat2::from_cols(self.focal_px * per_x, self.focal_px * per_y))
    }

    /// Of the ray that lands on a point, by Newton's method.
    pub fn tangents_at(&self, pixel: DVec2) -> Option<DVec2> {
        let mut tangents = (pixel - self.principal_px) / self.focal_px;
        for _ in 0..MOST_NEWTON_STEPS {
            let (landed, jacobian) = self.project(tangents);
            if landed.distance(pixel) < SETTLED_PX {
                return Some(tangents);
            }
            // A whole step could leap a fold, to a ray that the lens does not see.
            tangents += (jacobian.inverse() * (pixel - landed)).clamp_length_max(0.5 * tangents.length().max(0.1));
        }
        None
    }

    /// `None` if the distortion folds over within the frame, so that some pixel has no ray of its own.
    pub fn field(&self) -> Option<Field> {
        let mut field = Field { low: DVec2::MAX, high: DVec2::MIN, px_per_tangent: 0.0, px_per_radian: 0.0 };
        let shares = || (0..=SURVEY_CELLS).map(|cell| f64::from(cell) / f64::from(SURVEY_CELLS));
        for share in shares().flat_map(|y| shares().map(move |x| DVec2::new(x, y))) {
            let tangents = self.tangents_at(share * self.size_px.as_dvec2())?;
            let on_the_way = |probe| self.project(tangents * f64::from(probe) / f64::from(FOLD_PROBES)).1;
            if (1..=FOLD_PROBES).any(|probe| on_the_way(probe).determinant() <= 0.0) {
                return None;
            }
            let per_tangent = self.project(tangents).1;
            let outward = tangents.normalize_or(DVec2::X);
            let secant_squared = 1.0 + tangents.length_squared();
            let per_radian = DMat2::from_cols(outward * secant_squared, outward.perp() * secant_squared.sqrt());
            field.low = field.low.min(tangents);
            field.high = field.high.max(tangents);
            field.px_per_tangent = field.px_per_tangent.max(largest_stretch(per_tangent));
            field.px_per_radian = field.px_per_radian.max(largest_stretch(per_tangent * per_radian));
        }
        Some(field)
    }
}

/// Its larger singular value.
fn largest_stretch(matrix: DMat2) -> f64 {
    let half_sum = (matrix.x_axis.length_squared() + matrix.y_axis.length_squared()) / 2.0;
    (half_sum + (half_sum.powi(2) - matrix.determinant().powi(2)).max(0.0).sqrt()).sqrt()
}
