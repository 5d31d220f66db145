//! A tilted disc with a thickness, which bounds some ground. On a hillside it is far tighter than a box.

use glam::DVec3;

#[derive(Clone, Copy)]
pub struct Slab {
    pub centre: DVec3,
    /// A unit vector, out of the ground.
    pub normal: DVec3,
    pub radius_m: f64,
    pub half_thickness_m: f64,
}

impl Slab {
    /// Holds anything, and is still small enough to square.
    pub const BOUNDLESS: Self = Self { centre: DVec3::ZERO, normal: DVec3::Z, radius_m: 1e30, half_thickness_m: 1e30 };

    pub fn point(centre: DVec3, normal: DVec3) -> Self {
        Self { centre, normal, radius_m: 0.0, half_thickness_m: 0.0 }
    }

    /// `None` round nothing.
    pub fn around(parts: impl Iterator<Item = Self> + Clone) -> Option<Self> {
        let count = parts.clone().count();
        let middle = parts.clone().map(|part| part.centre).sum::<DVec3>() / count as f64;
        let normal = parts.clone().map(|part| part.normal).sum::<DVec3>().normalize_or(DVec3::Z);
        let mut low_m = f64::INFINITY;
        let mut high_m = f64::NEG_INFINITY;
        let mut radius_m: f64 = 0.0;
        for part in parts {
            let over_m = (part.centre - middle).dot(normal);
            let reach_m = part.reach_m(normal, 1.0);
            low_m = low_m.min(over_m - reach_m);
            high_m = high_m.max(over_m + reach_m);
            let leaning_m = part.half_thickness_m * part.normal.cross(normal).length();
            radius_m = radius_m.max((part.centre - middle - normal * over_m).length() + part.radius_m + leaning_m);
        }
        let centre = middle + normal * low_m.midpoint(high_m);
        (count > 0).then_some(Self { centre, normal, radius_m, half_thickness_m: (high_m - low_m) / 2.0 })
    }

    /// The most by which the dot product of `way` with any of its points exceeds that with its centre.
    #[inline]
    pub fn reach_m(&self, way: DVec3, length_squared: f64) -> f64 {
        let along_normal = way.dot(self.normal);
        // Rounding must not shrink it.
        let across = (length_squared * (1.0 + 1e-14) - along_normal * along_normal).abs().sqrt();
        self.half_thickness_m * along_normal.abs() + self.radius_m * across
    }

    /// No less than [`Slab::reach_m`] for a unit vector, and about as much for one that lies along the ground.
    #[inline]
    pub fn level_reach_m(&self, way: DVec3) -> f64 {
        self.half_thickness_m * way.dot(self.normal).abs() + self.radius_m
    }
}
