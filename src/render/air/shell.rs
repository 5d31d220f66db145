//! The air as a shell of gas and dust over a sphere, and rays through it.

use glam::Vec3;

use crate::geo::EARTH_RADIUS_M;
use crate::plan::Terrain;
use crate::render::RenderSettings;
use crate::render::look::atmosphere_of;
use crate::scene::{Atmosphere, ViewMode};

/// Coefficients are per metre at the datum, for red, green and blue.
struct Preset {
    rayleigh_scattering: Vec3,
    rayleigh_height_m: f32,
    aerosol_extinction: Vec3,
    aerosol_albedo: Vec3,
    aerosol_asymmetry: Vec3,
    aerosol_height_m: f32,
    ground_albedo: Vec3,
}

const EARTH: Preset = Preset {
    rayleigh_scattering: Vec3::new(5.802e-6, 13.558e-6, 33.1e-6),
    rayleigh_height_m: 8000.0,
    aerosol_extinction: Vec3::splat(8e-6),
    aerosol_albedo: Vec3::splat(0.9),
    aerosol_asymmetry: Vec3::splat(0.8),
    aerosol_height_m: 1200.0,
    ground_albedo: Vec3::new(0.1, 0.12, 0.1),
};

/// Dust of optical depth 0.25 absorbs blue, which makes the day butterscotch, and scatters blue most tightly forward,
/// which makes the sunset blue. Its colours were tuned by eye.
const MARS: Preset = Preset {
    rayleigh_scattering: Vec3::new(5.802e-6 * 0.015, 13.558e-6 * 0.015, 33.1e-6 * 0.015),
    rayleigh_height_m: 11_100.0,
    aerosol_extinction: Vec3::new(2.35e-5, 2.27e-5, 2.15e-5),
    aerosol_albedo: Vec3::new(0.97, 0.81, 0.64),
    aerosol_asymmetry: Vec3::new(0.6, 0.7, 0.78),
    aerosol_height_m: 11_000.0,
    ground_albedo: Vec3::new(0.33, 0.17, 0.08),
};

/// The shell ends where the gas has thinned by this many factors of e.
const SCALE_HEIGHTS: f32 = 9.0;

/// Coefficients are per metre at the shell's floor, for red, green and blue. Altitudes count from that floor.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Air {
    /// The floor's exaggerated height, and its distance from the sphere's centre.
    pub floor_m: f64,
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

/// The air at one altitude, per metre.
pub struct Medium {
    pub rayleigh_scattering: Vec3,
    pub aerosol_scattering: Vec3,
    pub extinction: Vec3,
}

/// A stretch of a ray. Its distance and altitude are those of its middle.
pub struct Step {
    pub distance_m: f32,
    pub length_m: f32,
    pub altitude_m: f32,
}

impl Air {
    /// `None` where the scene has no air, or its view shows none. The floor is the terrain's lowest point.
    pub fn of(settings: &RenderSettings, terrain: &Terrain) -> Option<Self> {
        if settings.view.mode != ViewMode::Shaded || !settings.view.is_lit() {
            return None;
        }
        // Under a plane lies a sphere so large that it is nearly flat across it.
        let body_radius_m = terrain.body_radius_m.unwrap_or(EARTH_RADIUS_M);
        let under_plane_m = body_radius_m.max(30.0 * terrain.shape.extent_m().max_element());
        let radius_m = terrain.shape.curve_radius_m().unwrap_or(under_plane_m);
        let kind = atmosphere_of(&settings.view, terrain);
        Self::new(kind, radius_m, terrain.height_range_m[0], settings.exaggeration, settings.view.haze)
    }

    /// The floor lies `floor_m` above the preset's datum. Exaggeration makes the air taller and thinner alike.
    pub fn new(kind: Atmosphere, radius_m: f64, floor_m: f64, exaggeration: f64, haze: f64) -> Option<Self> {
        let preset = match kind {
            Atmosphere::None => return None,
            Atmosphere::Earth => EARTH,
            Atmosphere::Mars => MARS,
        };
        let stretch = exaggeration as f32;
        // A floor far under the datum is no planet's; it would only make the air solid.
        let density_at_floor = |scale_height_m: f32| (-floor_m as f32 / scale_height_m).min(1.0).exp() / stretch;
        let aerosol_extinction = preset.aerosol_extinction * density_at_floor(preset.aerosol_height_m) * haze as f32;
        Some(Self {
            floor_m: floor_m * exaggeration,
            radius_m: (radius_m + floor_m * exaggeration) as f32,
            depth_m: SCALE_HEIGHTS * preset.rayleigh_height_m * stretch,
            rayleigh_scattering: preset.rayleigh_scattering * density_at_floor(preset.rayleigh_height_m),
            rayleigh_height_m: preset.rayleigh_height_m * stretch,
            aerosol_scattering: aerosol_extinction * preset.aerosol_albedo,
            aerosol_extinction,
            aerosol_asymmetry: preset.aerosol_asymmetry,
            aerosol_height_m: preset.aerosol_height_m * stretch,
            ground_albedo: preset.ground_albedo,
        })
    }

    pub(super) fn medium(&self, altitude_m: f32) -> Medium {
        let rayleigh_scattering = self.rayleigh_scattering * (-altitude_m / self.rayleigh_height_m).exp();
        let aerosol_density = (-altitude_m / self.aerosol_height_m).exp();
        Medium {
            rayleigh_scattering,
            aerosol_scattering: self.aerosol_scattering * aerosol_density,
            extinction: rayleigh_scattering + self.aerosol_extinction * aerosol_density,
        }
    }

    /// The cosine of the angle from the zenith to the floor's horizon.
    pub(super) fn horizon_cos(&self, altitude_m: f32) -> f32 {
        -(altitude_m * (altitude_m + 2.0 * self.radius_m)).sqrt() / (altitude_m + self.radius_m)
    }

    /// A ray as far as the floor or the top, in steps that are shortest where it is lowest.
    pub(super) fn march(&self, altitude_m: f32, zenith_cos: f32, steps: u32) -> impl Iterator<Item = Step> {
        let floor_radius_m = f64::from(self.radius_m);
        let start_radius_m = floor_radius_m + f64::from(altitude_m);
        let lowest_at_m = -start_radius_m * f64::from(zenith_cos);
        let half_chord_m = |radius_m: f64| {
            (lowest_at_m * lowest_at_m - start_radius_m * start_radius_m + radius_m * radius_m).max(0.0).sqrt()
        };
        let end_m = if zenith_cos < self.horizon_cos(altitude_m) {
            lowest_at_m - half_chord_m(floor_radius_m)
        } else {
            lowest_at_m + half_chord_m(floor_radius_m + f64::from(self.depth_m))
        };
        let end_m = end_m.max(0.0);
        // Steps are even in the signed square root of the distance from the densest point.
        let densest_m = lowest_at_m.clamp(0.0, end_m);
        let first_root = -densest_m.sqrt();
        let last_root = (end_m - densest_m).sqrt();
        let past_densest_m = move |step: u32| {
            let root = first_root + (last_root - first_root) * f64::from(step) / f64::from(steps);
            root * root.abs()
        };
        (0..steps).map(move |step| {
            let from_m = past_densest_m(step);
            let to_m = past_densest_m(step + 1);
            let distance_m = densest_m + (from_m + to_m) / 2.0;
            let radius_m = (start_radius_m * start_radius_m + distance_m * (distance_m - 2.0 * lowest_at_m)).sqrt();
            Step {
                distance_m: distance_m as f32,
                length_m: (to_m - from_m) as f32,
                altitude_m: (radius_m - floor_radius_m).max(0.0) as f32,
            }
        })
    }
}
