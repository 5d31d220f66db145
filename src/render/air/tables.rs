//! Tables of the light that reaches a point in the air, by its altitude (y) and the sun's height (x).
//!
//! Both axes go by a square root, which puts most texels near the floor and near the horizon.

use std::f32::consts::PI;

use glam::{UVec2, Vec2, Vec3};
use rayon::prelude::*;

use super::Air;
use crate::constants::{SCATTERING_SIDE, TRANSMITTANCE_HEIGHT, TRANSMITTANCE_WIDTH};

const TRANSMITTANCE_STEPS: u32 = 32;
/// Scattered light is gathered along this many rays, over the half of the sphere to one side of the sun.
const RINGS: u32 = 14;
const SECTORS: u32 = 4;
const GATHER_STEPS: u32 = 10;

pub struct Table {
    pub size: UVec2,
    pub texels: Vec<Vec3>,
}

/// `texel` gets shares from 0 to 1.
fn tabulate<T: Send>(size: UVec2, texel: impl Fn(Vec2) -> T + Sync) -> Vec<T> {
    let share_of = |index: u32| UVec2::new(index % size.x, index / size.x).as_vec2() / (size.as_vec2() - 1.0);
    (0..size.element_product()).into_par_iter().map(|index| texel(share_of(index))).collect()
}

impl Table {
    fn sample(&self, share: Vec2) -> Vec3 {
        let at = share.clamp(Vec2::ZERO, Vec2::splat(0.99999)) * (self.size.as_vec2() - 1.0);
        let width = self.size.x as usize;
        let first = at.y as usize * width + at.x as usize;
        let along_row = |first: usize| self.texels[first].lerp(self.texels[first + 1], at.x.fract());
        along_row(first).lerp(along_row(first + width), at.y.fract())
    }
}

pub struct Tables {
    /// The share of sunlight that arrives.
    pub transmittance: Table,
    /// Light that has been scattered more than once, from all round.
    pub multiple_scattering: Table,
    /// The sky's light on level ground.
    pub skylight: Table,
}

impl Tables {
    pub fn new(air: Air) -> Self {
        let sunlit = SunlitAir::new(air);
        let size = UVec2::splat(SCATTERING_SIDE);
        let gathered = tabulate(size, |share| {
            let root = 2.0 * share.x - 1.0;
            sunlit.gather(share.y * share.y * air.depth_m, root * root.abs())
        });
        Self {
            transmittance: sunlit.transmittance,
            multiple_scattering: Table {
                size,
                texels: gathered.iter().map(|light| light.multiple_scattering).collect(),
            },
            skylight: Table { size, texels: gathered.iter().map(|light| light.skylight).collect() },
        }
    }

    /// One texel each, to fill the bindings where there is no air.
    pub fn unread() -> Self {
        let black = || Table { size: UVec2::ONE, texels: vec![Vec3::ZERO] };
        Self { transmittance: black(), multiple_scattering: black(), skylight: black() }
    }
}

struct SunlitAir {
    air: Air,
    transmittance: Table,
}

struct Gathered {
    multiple_scattering: Vec3,
    skylight: Vec3,
}

/// What comes along a ray, or a weighted sum of rays.
#[derive(Clone, Copy, Default)]
struct Incoming {
    /// Sunlight that has been scattered once.
    light: Vec3,
    /// The share of an even light, all through the air, that would be scattered this way.
    returned: Vec3,
}

impl Incoming {
    fn add(&mut self, other: Self, weight: f32) {
        self.light += other.light * weight;
        self.returned += other.returned * weight;
    }
}

impl SunlitAir {
    fn new(air: Air) -> Self {
        let size = UVec2::new(TRANSMITTANCE_WIDTH, TRANSMITTANCE_HEIGHT);
        let texels = tabulate(size, |share| {
            let altitude_m = share.y * share.y * air.depth_m;
            let horizon_cos = air.horizon_cos(altitude_m);
            let sun_cos = horizon_cos + share.x * share.x * (1.0 - horizon_cos);
            let steps = air.march(altitude_m, sun_cos, TRANSMITTANCE_STEPS);
            let optical_depth: Vec3 = steps.map(|step| air.medium(step.altitude_m).extinction * step.length_m).sum();
            (-optical_depth).exp()
        });
        Self { air, transmittance: Table { size, texels } }
    }

    fn sunlight(&self, altitude_m: f32, sun_cos: f32) -> Vec3 {
        let horizon_cos = self.air.horizon_cos(altitude_m);
        let share = Vec2::new((sun_cos - horizon_cos) / (1.0 - horizon_cos), altitude_m / self.air.depth_m);
        if share.x < 0.0 { Vec3::ZERO } else { self.transmittance.sample(share.map(f32::sqrt)) }
    }

    /// Sums once-scattered light from all round a point. Taking later bounces as even makes them a geometric series.
    fn gather(&self, altitude_m: f32, sun_cos: f32) -> Gathered {
        // Up is z, and the sun stands over x.
        let to_sun = Vec3::new((1.0 - sun_cos * sun_cos).max(0.0).sqrt(), 0.0, sun_cos);
        let share = 1.0 / (RINGS * SECTORS) as f32;
        let mut mean = Incoming::default();
        let mut on_level_ground = Incoming::default();
        for ring in 0..RINGS {
            let zenith_cos = (ring as f32 + 0.5) / RINGS as f32 * 2.0 - 1.0;
            for sector in 0..SECTORS {
                let bearing = Vec2::from_angle((sector as f32 + 0.5) / SECTORS as f32 * PI);
                let ray = (bearing * (1.0 - zenith_cos * zenith_cos).sqrt()).extend(zenith_cos);
                let incoming = self.incoming(altitude_m, ray, to_sun);
                mean.add(incoming, share);
                on_level_ground.add(incoming, share * 4.0 * PI * zenith_cos.max(0.0));
            }
        }
        let multiple_scattering = mean.light / (1.0 - mean.returned).max(Vec3::splat(0.05));
        Gathered {
            multiple_scattering,
            skylight: on_level_ground.light + on_level_ground.returned * multiple_scattering,
        }
    }

    fn incoming(&self, altitude_m: f32, ray: Vec3, to_sun: Vec3) -> Incoming {
        let air = &self.air;
        // So few rays need a wider lobe than the true one: this is Henyey and Greenstein's for an asymmetry of 0.5.
        let aerosol_phase = 0.75 / (1.25 - ray.dot(to_sun)).powf(1.5);
        let sun_cos_at = |distance_m: f32, there_m: f32| {
            ((air.radius_m + altitude_m) * to_sun.z + distance_m * ray.dot(to_sun)) / (air.radius_m + there_m)
        };
        let mut incoming = Incoming::default();
        let mut through = Vec3::ONE;
        let mut end_m = 0.0;
        for step in air.march(altitude_m, ray.z, GATHER_STEPS) {
            let medium = air.medium(step.altitude_m);
            let kept = (-medium.extinction * step.length_m).exp();
            let seen_length_m = through * (1.0 - kept) / medium.extinction.max(Vec3::splat(1e-20));
            let sunlight = self.sunlight(step.altitude_m, sun_cos_at(step.distance_m, step.altitude_m));
            let towards_eye = medium.rayleigh_scattering + medium.aerosol_scattering * aerosol_phase;
            incoming.light += seen_length_m * towards_eye * sunlight / (4.0 * PI);
            incoming.returned += seen_length_m * (medium.rayleigh_scattering + medium.aerosol_scattering);
            through *= kept;
            end_m = step.distance_m;
        }
        if ray.z < air.horizon_cos(altitude_m) {
            let ground_cos = sun_cos_at(end_m, 0.0).max(0.0);
            incoming.light += through * air.ground_albedo * self.sunlight(0.0, ground_cos) * ground_cos / PI;
        }
        incoming
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, DVec3};

    use super::*;
    use crate::scene::Atmosphere;

    fn integrated_transmittance(air: &Air, altitude_m: f64, ray: DVec2) -> DVec3 {
        const STEP_M: f64 = 20.0;
        let mut optical_depth = DVec3::ZERO;
        let mut at = DVec2::new(0.0, f64::from(air.radius_m) + altitude_m) + ray * STEP_M / 2.0;
        while at.length() < f64::from(air.radius_m + air.depth_m) {
            let density =
                |scale_height_m: f32| ((f64::from(air.radius_m) - at.length()) / f64::from(scale_height_m)).exp();
            optical_depth += STEP_M * air.rayleigh_scattering.as_dvec3() * density(air.rayleigh_height_m);
            optical_depth += STEP_M * air.aerosol_extinction.as_dvec3() * density(air.aerosol_height_m);
            at += ray * STEP_M;
        }
        (-optical_depth).exp()
    }

    #[test]
    fn transmittance_agrees_with_a_direct_integration() {
        for (kind, radius_m) in [(Atmosphere::Mars, 3_396_190.0), (Atmosphere::Earth, 6_371_000.0)] {
            let air = Air::new(kind, radius_m, -400.0, 1.0, 1.0).unwrap();
            let sunlit = SunlitAir::new(air);
            for (altitude_m, elevation_deg) in
                [(0.0, 90.0), (0.0, 5.0), (2500.0, 30.0), (9000.0, 0.5), (30_000.0, -3.0f64)]
            {
                let ray = DVec2::from_angle(elevation_deg.to_radians());
                let expected = integrated_transmittance(&air, altitude_m, ray);
                let found = sunlit.sunlight(altitude_m as f32, ray.y as f32).as_dvec3();
                assert!(
                    found.abs_diff_eq(expected, 0.003),
                    "{kind:?} {altitude_m} {elevation_deg}: {found} {expected}"
                );
            }
        }
    }
}
