//! The atmosphere's presets and lookup tables (Hillaire, 2020). `shaders/air.glsl` reads them.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use half::f16;
use rayon::prelude::*;

use crate::constants::{SCATTERING_SIDE, TRANSMITTANCE_HEIGHT, TRANSMITTANCE_WIDTH};
use crate::scene::Atmosphere;

/// A shell of gas and dust over a sphere. Coefficients are per metre at its floor, for red, green and blue.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Air {
    pub radius_m: f32,
    pub depth_m: f32,
    pub rayleigh_scattering: Vec3,
    pub rayleigh_height_m: f32,
    pub aerosol_scattering: Vec3,
    pub aerosol_extinction: Vec3,
    pub aerosol_asymmetry: Vec3,
    pub aerosol_height_m: f32,
    pub ground_albedo: Vec3,
}

impl Air {
    /// The floor lies `floor_m` above the preset's datum. Exaggeration makes the air taller and thinner alike.
    pub fn new(preset: Atmosphere, radius_m: f64, floor_m: f64, exaggeration: f64, haze: f64) -> Option<Self> {
        let earth_rayleigh = Vec3::new(5.802e-6, 13.558e-6, 33.1e-6);
        let (rayleigh, rayleigh_height_m, extinction, albedo, aerosol_asymmetry, aerosol_height_m, ground_albedo) =
            match preset {
                Atmosphere::None => return None,
                Atmosphere::Earth => (
                    earth_rayleigh,
                    8000.0,
                    Vec3::splat(8e-6),
                    Vec3::splat(0.9),
                    Vec3::splat(0.8),
                    1200.0,
                    Vec3::new(0.1, 0.12, 0.1),
                ),
                // Dust of optical depth 0.25 absorbs blue, which makes the day butterscotch, and scatters
                // blue most tightly forward, which makes the sunset blue.
                Atmosphere::Mars => (
                    earth_rayleigh * 0.015,
                    11_100.0,
                    Vec3::new(2.35e-5, 2.27e-5, 2.15e-5),
                    Vec3::new(0.97, 0.81, 0.64),
                    Vec3::new(0.6, 0.7, 0.78),
                    11_000.0,
                    Vec3::new(0.33, 0.17, 0.08),
                ),
            };
        let stretch = exaggeration as f32;
        // A floor far under the datum is no planet's; it would only make the air solid.
        let at_floor = |height_m: f32| (-floor_m as f32 / height_m).min(1.0).exp() / stretch;
        let aerosol_extinction = extinction * at_floor(aerosol_height_m) * haze as f32;
        Some(Self {
            radius_m: (radius_m + floor_m * exaggeration) as f32,
            depth_m: 9.0 * rayleigh_height_m * stretch,
            rayleigh_scattering: rayleigh * at_floor(rayleigh_height_m),
            rayleigh_height_m: rayleigh_height_m * stretch,
            aerosol_scattering: aerosol_extinction * albedo,
            aerosol_extinction,
            aerosol_asymmetry,
            aerosol_height_m: aerosol_height_m * stretch,
            ground_albedo,
        })
    }

    /// Rayleigh scattering, aerosol scattering and extinction.
    fn medium(&self, altitude_m: f32) -> [Vec3; 3] {
        let (rayleigh, aerosol) = (
            self.rayleigh_scattering * (-altitude_m / self.rayleigh_height_m).exp(),
            (-altitude_m / self.aerosol_height_m).exp(),
        );
        [rayleigh, self.aerosol_scattering * aerosol, rayleigh + self.aerosol_extinction * aerosol]
    }

    fn horizon_cos(&self, altitude_m: f32) -> f32 {
        -(altitude_m * (altitude_m + 2.0 * self.radius_m)).sqrt() / (altitude_m + self.radius_m)
    }

    /// The steps of a ray to the floor or the top, shortest where it is lowest: each one's distance, length and altitude.
    fn march(&self, altitude_m: f32, zenith_cos: f32, steps: u32) -> impl Iterator<Item = [f32; 3]> {
        let (floor_m, start_m) = (f64::from(self.radius_m), f64::from(self.radius_m) + f64::from(altitude_m));
        let lowest_at_m = -start_m * f64::from(zenith_cos);
        let half_chord_m =
            |radius_m: f64| (lowest_at_m * lowest_at_m - start_m * start_m + radius_m * radius_m).max(0.0).sqrt();
        let hits_floor = zenith_cos < self.horizon_cos(altitude_m);
        let end_m = if hits_floor {
            lowest_at_m - half_chord_m(floor_m)
        } else {
            lowest_at_m + half_chord_m(floor_m + f64::from(self.depth_m))
        }
        .max(0.0);
        let densest_m = lowest_at_m.clamp(0.0, end_m);
        let (before, after) = (-densest_m.sqrt(), (end_m - densest_m).sqrt());
        (0..steps).map(move |step| {
            let [from_m, to_m] = [step, step + 1]
                .map(|at| before + (after - before) * f64::from(at) / f64::from(steps))
                .map(|root| root * root.abs());
            let at_m = densest_m + (from_m + to_m) / 2.0;
            [at_m, to_m - from_m, ((start_m * start_m + at_m * (at_m - 2.0 * lowest_at_m)).sqrt() - floor_m).max(0.0)]
                .map(|metres| metres as f32)
        })
    }
}

struct Table {
    size: [u32; 2],
    texels: Vec<Vec3>,
}

impl Table {
    /// `texel` gets shares from 0 to 1.
    fn fill<T: Send>(size: [u32; 2], texel: impl Fn(Vec2) -> T + Sync) -> Vec<T> {
        let last = Vec2::new(size[0] as f32, size[1] as f32) - 1.0;
        (0..size[0] * size[1])
            .into_par_iter()
            .map(|at| texel(Vec2::new((at % size[0]) as f32, (at / size[0]) as f32) / last))
            .collect()
    }

    fn sample(&self, share: Vec2) -> Vec3 {
        let at =
            share.clamp(Vec2::ZERO, Vec2::splat(0.99999)) * (Vec2::new(self.size[0] as f32, self.size[1] as f32) - 1.0);
        let first = at.y as usize * self.size[0] as usize + at.x as usize;
        let along = |first: usize| self.texels[first].lerp(self.texels[first + 1], at.x.fract());
        along(first).lerp(along(first + self.size[0] as usize), at.y.fract())
    }
}

pub struct Tables {
    air: Air,
    transmittance: Table,
    /// Multiple scattering, and the sky's light on level ground.
    scattering: Vec<[Vec3; 2]>,
}

impl Tables {
    pub fn new(air: Air) -> Self {
        let size = [TRANSMITTANCE_WIDTH, TRANSMITTANCE_HEIGHT];
        let texels = Table::fill(size, |share| {
            let altitude_m = share.y * share.y * air.depth_m;
            let horizon_cos = air.horizon_cos(altitude_m);
            let steps = air.march(altitude_m, horizon_cos + share.x * share.x * (1.0 - horizon_cos), 32);
            (-steps.map(|[_, length_m, altitude_m]| air.medium(altitude_m)[2] * length_m).sum::<Vec3>()).exp()
        });
        let mut tables = Self { air, transmittance: Table { size, texels }, scattering: Vec::new() };
        tables.scattering = Table::fill([SCATTERING_SIDE; 2], |share| {
            let root = 2.0 * share.x - 1.0;
            tables.gather_light(share.y * share.y * air.depth_m, root * root.abs())
        });
        tables
    }

    fn sun_transmittance(&self, altitude_m: f32, sun_cos: f32) -> Vec3 {
        let horizon_cos = self.air.horizon_cos(altitude_m);
        let share = Vec2::new((sun_cos - horizon_cos) / (1.0 - horizon_cos), altitude_m / self.air.depth_m);
        if share.x < 0.0 { Vec3::ZERO } else { self.transmittance.sample(share.map(f32::sqrt)) }
    }

    /// Sums once-scattered light from all round a point. Taking later bounces as isotropic makes them a geometric series.
    fn gather_light(&self, altitude_m: f32, sun_cos: f32) -> [Vec3; 2] {
        const RINGS: u32 = 14;
        const SECTORS: u32 = 4;
        let (air, to_sun) = (&self.air, Vec3::new((1.0 - sun_cos * sun_cos).max(0.0).sqrt(), 0.0, sun_cos));
        let (mut mean_light, mut mean_return, mut skylight, mut sky_return) =
            (Vec3::ZERO, Vec3::ZERO, Vec3::ZERO, Vec3::ZERO);
        for (ring, sector) in (0..RINGS * SECTORS).map(|at| (at / SECTORS, at % SECTORS)) {
            let zenith_cos = (ring as f32 + 0.5) / RINGS as f32 * 2.0 - 1.0;
            let ray = (Vec2::from_angle((sector as f32 + 0.5) / SECTORS as f32 * PI)
                * (1.0 - zenith_cos * zenith_cos).sqrt())
            .extend(zenith_cos);
            // So few rays need a wider lobe than the true one.
            let aerosol_phase = 0.75 / (1.25 - ray.dot(to_sun)).powf(1.5);
            let sun_cos_at = |at_m: f32, altitude: f32| {
                ((air.radius_m + altitude_m) * sun_cos + at_m * ray.dot(to_sun)) / (air.radius_m + altitude)
            };
            let (mut light, mut returned, mut through, mut end_m) = (Vec3::ZERO, Vec3::ZERO, Vec3::ONE, 0.0);
            for [at_m, length_m, altitude] in air.march(altitude_m, zenith_cos, 10) {
                let [rayleigh, aerosol, extinction] = air.medium(altitude);
                let kept = (-extinction * length_m).exp();
                let weight = through * (1.0 - kept) / extinction.max(Vec3::splat(1e-20));
                light += weight
                    * (rayleigh + aerosol * aerosol_phase)
                    * self.sun_transmittance(altitude, sun_cos_at(at_m, altitude))
                    / (4.0 * PI);
                returned += weight * (rayleigh + aerosol);
                (through, end_m) = (through * kept, at_m);
            }
            if zenith_cos < air.horizon_cos(altitude_m) {
                let ground_cos = sun_cos_at(end_m, 0.0).max(0.0);
                light += through * air.ground_albedo * self.sun_transmittance(0.0, ground_cos) * ground_cos / PI;
            }
            let (share, projected) = (1.0 / (RINGS * SECTORS) as f32, 4.0 * PI * zenith_cos.max(0.0));
            (mean_light, mean_return) = (mean_light + light * share, mean_return + returned * share);
            (skylight, sky_return) = (skylight + light * share * projected, sky_return + returned * share * projected);
        }
        let multiple = mean_light / (1.0 - mean_return).max(Vec3::splat(0.05));
        [multiple, skylight + sky_return * multiple]
    }

    /// RGBA16F texels of the transmittance table and of the two scattering layers.
    pub fn texels(&self) -> [Vec<[f16; 4]>; 3] {
        let pack = |texel: &Vec3| texel.extend(1.0).to_array().map(f16::from_f32);
        let layer = |layer: usize| self.scattering.iter().map(|texels| pack(&texels[layer])).collect();
        [self.transmittance.texels.iter().map(pack).collect(), layer(0), layer(1)]
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, DVec3};

    use super::*;

    #[test]
    fn transmittance_agrees_with_a_direct_integration() {
        for (preset, radius_m) in [(Atmosphere::Mars, 3_396_190.0), (Atmosphere::Earth, 6_371_000.0)] {
            let air = Air::new(preset, radius_m, -400.0, 1.0, 1.0).unwrap();
            let tables = Tables::new(air);
            for (altitude_m, elevation_deg) in
                [(0.0, 90.0), (0.0, 5.0), (2500.0, 30.0), (9000.0, 0.5), (30_000.0, -3.0f64)]
            {
                let (start, ray) = (
                    DVec2::new(0.0, f64::from(air.radius_m) + altitude_m),
                    DVec2::from_angle(elevation_deg.to_radians()),
                );
                let altitudes =
                    (0..).map(|step| (start + ray * (f64::from(step) + 0.5) * 20.0).length() - f64::from(air.radius_m));
                let depth: DVec3 = altitudes
                    .take_while(|&at| at < air.depth_m.into())
                    .map(|at| {
                        20.0 * (air.rayleigh_scattering.as_dvec3() * (-at / f64::from(air.rayleigh_height_m)).exp()
                            + air.aerosol_extinction.as_dvec3() * (-at / f64::from(air.aerosol_height_m)).exp())
                    })
                    .sum();
                let from_table = tables.sun_transmittance(altitude_m as f32, ray.y as f32).as_dvec3();
                assert!(
                    from_table.abs_diff_eq((-depth).exp(), 0.003),
                    "{preset:?} {altitude_m} {elevation_deg}: {from_table} {}",
                    (-depth).exp()
                );
            }
        }
    }
}
