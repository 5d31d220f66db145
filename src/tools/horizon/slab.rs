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

    pub fn around_points(points: &[DVec3], normal: DVec3) -> Self {
        let middle = points.iter().sum::<DVec3>() / points.len() as f64;
        let mut low_m = f64::INFINITY;
        let mut high_m = f64::NEG_INFINITY;
        let mut radius_m2: f64 = 0.0;
        for from_middle in points.iter().map(|point| point - middle) {
            let over_m = from_middle.dot(normal);
            low_m = low_m.min(over_m);
            high_m = high_m.max(over_m);
            radius_m2 = radius_m2.max(from_middle.length_squared() - over_m * over_m);
        }
        let centre = middle + normal * low_m.midpoint(high_m);
        // A ray along the very edge of the ground must still meet it.
        Self { centre, normal, radius_m: radius_m2.sqrt() * (1.0 + 1e-6), half_thickness_m: (high_m - low_m) / 2.0 }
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
            let reach_m = part.reach_m(normal);
            low_m = low_m.min(over_m - reach_m);
            high_m = high_m.max(over_m + reach_m);
            let leaning_m = part.half_thickness_m * part.normal.cross(normal).length();
            radius_m = radius_m.max((part.centre - middle - normal * over_m).length() + part.radius_m + leaning_m);
        }
        let centre = middle + normal * low_m.midpoint(high_m);
        (count > 0).then_some(Self { centre, normal, radius_m, half_thickness_m: (high_m - low_m) / 2.0 })
    }

    /// The farthest that it reaches from its centre along a unit vector.
    pub fn reach_m(&self, way: DVec3) -> f64 {
        self.half_thickness_m * way.dot(self.normal).abs() + self.radius_m * way.cross(self.normal).length()
    }
}
