//! Sun, air and colours: from a scene's settings to the block that shaders read.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::atmosphere::Air;
use super::blocks::Look;
use crate::constants::{LATTICE_BITS, RAMP_STOPS, TILE_BITS};
use crate::geo::{MARS_RADIUS_M, Pose, Shape, direction_of};
use crate::lod::Planner;
use crate::scene::{Atmosphere, Scene, Style, SunSettings, ViewMode};
use crate::tiles::Manifest;

const EARTH_RADIUS_M: f64 = 6_371_000.0;
/// As `STEEPEST_SHOWN_DEGREES` in `shaders/material.glsl`.
pub const STEEPEST_SHOWN_DEG: f64 = 45.0;

/// Evenly spaced sRGB colours.
pub type Ramp = [[u8; 3]; RAMP_STOPS as usize];

const HEIGHT_RAMP: Ramp = [
    [54, 44, 125],
    [40, 105, 190],
    [45, 170, 175],
    [110, 190, 95],
    [232, 220, 95],
    [226, 135, 60],
    [168, 78, 62],
    [245, 240, 238],
];
const SLOPE_RAMP: Ramp = [
    [244, 244, 226],
    [240, 226, 150],
    [243, 190, 90],
    [236, 140, 62],
    [214, 86, 62],
    [166, 48, 84],
    [104, 30, 98],
    [44, 20, 66],
];
const EARTH_GROUND: Ramp = [
    [84, 112, 70],
    [92, 118, 64],
    [116, 124, 74],
    [138, 126, 90],
    [136, 120, 102],
    [146, 138, 130],
    [222, 222, 226],
    [242, 243, 247],
];
const MARS_GROUND: Ramp = [
    [184, 134, 96],
    [172, 118, 80],
    [150, 102, 72],
    [166, 112, 76],
    [182, 128, 88],
    [190, 138, 98],
    [188, 142, 106],
    [184, 146, 116],
];
const BARE_GROUND: Ramp = [
    [104, 102, 100],
    [112, 110, 108],
    [122, 120, 117],
    [132, 130, 127],
    [142, 140, 136],
    [150, 148, 144],
    [158, 156, 152],
    [166, 164, 160],
];

/// Known by its radius. Terrain that names no body is taken for Earth's, unless it is over 1000 km wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body {
    Mars,
    Earth,
    Other,
}

impl Body {
    pub fn of(manifest: &Manifest) -> Self {
        let is = |radius_m: f64| (manifest.body_radius_m.unwrap_or(EARTH_RADIUS_M) / radius_m - 1.0).abs() < 0.01;
        let vast = manifest.body_radius_m.is_none() && manifest.shape.extent_m().max_element() > 1e6;
        if is(MARS_RADIUS_M) {
            Self::Mars
        } else if is(EARTH_RADIUS_M) && !vast {
            Self::Earth
        } else {
            Self::Other
        }
    }
}

pub fn ramp(style: Style, body: Body) -> Ramp {
    match (style, body) {
        (Style::Height, _) => HEIGHT_RAMP,
        (Style::Slope, _) => SLOPE_RAMP,
        (_, Body::Mars) => MARS_GROUND,
        (_, Body::Earth) => EARTH_GROUND,
        (_, Body::Other) => BARE_GROUND,
    }
}

pub fn ramp_range_m(scene: &Scene, manifest: &Manifest) -> [f64; 2] {
    let [low_m, high_m] = scene.view.ramp.unwrap_or(manifest.height_range_m);
    [low_m, high_m.max(low_m + 1e-3 * low_m.abs().max(1.0))]
}

fn linear(srgb: [u8; 3]) -> Vec3 {
    srgb.map(egui::ecolor::linear_f32_from_gamma_u8).into()
}

pub fn to_sun(sun: &SunSettings, shape: &Shape, pose: &Pose) -> DVec3 {
    match sun.position.filter(|_| shape.radius_m().is_some()) {
        Some(beneath) => direction_of(DVec2::from(beneath)),
        None => Pose { heading_deg: sun.azimuth, pitch_deg: sun.elevation, ..*pose }.axes(shape).z_axis,
    }
}

pub fn atmosphere_of(scene: &Scene, manifest: &Manifest) -> Atmosphere {
    scene.view.atmosphere.unwrap_or(match Body::of(manifest) {
        Body::Mars => Atmosphere::Mars,
        Body::Earth => Atmosphere::Earth,
        Body::Other => Atmosphere::None,
    })
}

/// The air of a scene, and the height of its floor.
pub(super) fn air(scene: &Scene, manifest: &Manifest) -> Option<(Air, f64)> {
    let preset = atmosphere_of(scene, manifest);
    // Under a plane lies a sphere so large that it is nearly flat across it.
    let under_plane_m =
        manifest.body_radius_m.unwrap_or(EARTH_RADIUS_M).max(30.0 * manifest.shape.extent_m().max_element());
    let (floor_m, exaggeration) = (manifest.height_range_m[0], scene.terrain.exaggeration);
    let air =
        Air::new(preset, manifest.shape.radius_m().unwrap_or(under_plane_m), floor_m, exaggeration, scene.view.haze);
    air.filter(|_| scene.view.mode == ViewMode::Shaded).map(|air| (air, floor_m * exaggeration))
}

pub(super) fn look_block(scene: &Scene, planner: &Planner, air: Option<(Air, f64)>) -> Look {
    let (manifest, view, pose) = (&planner.source.store.manifest, &scene.view, &planner.plan.view.pose);
    let (body, to_sun) = (Body::of(manifest), to_sun(&scene.sun, &planner.shape, pose));
    let ground = ramp(Style::Natural, body);
    let (air, floor_m) = air.unwrap_or((Air { ground_albedo: linear(ground[3]), ..Air::default() }, 0.0));
    // Like an eye, the camera opens up as the sun sinks, unless it is high enough to see full day as well.
    let sun_height = to_sun.dot(planner.shape.local_frame(pose.position.xy()).z_axis);
    let near_ground = planner
        .shape
        .radius_m()
        .map_or(1.0, |radius_m| (-(pose.position.z - floor_m).max(0.0) / (0.05 * radius_m)).exp());
    let adaptation = 1.0 + near_ground * (0.75 / (sun_height.max(0.0) + 0.22)).max(1.0).ln() * 1.3;
    let detail = planner.source.refinement.detail;
    let finest_level = planner.source.deepest_color_level.unwrap_or(manifest.deepest_level());
    Look {
        to_sun: to_sun.as_vec3(),
        exposure: (1.55 * adaptation * view.exposure.exp2()) as f32,
        rock_color: if body == Body::Earth { linear([112, 104, 96]) } else { linear(ground[2]) * 0.6 },

        ramp: ramp(view.style, body).map(|stop| linear(stop).extend(1.0).into()),
        ramp_range_m: DVec2::from(ramp_range_m(scene, manifest)).as_vec2(),
        contour_m: view.contours as f32,
        graticule: view.graticule as f32,
        normal_strength: view.normal_strength as f32,
        detail: detail as f32,
        highest_m: (manifest.height_range_m[1] * planner.exaggeration) as f32,

        rayleigh_scattering: air.rayleigh_scattering,
        rayleigh_height_m: air.rayleigh_height_m,
        aerosol_scattering: air.aerosol_scattering,
        aerosol_height_m: air.aerosol_height_m,
        aerosol_extinction: air.aerosol_extinction,
        air_radius_m: air.radius_m,
        aerosol_asymmetry: air.aerosol_asymmetry,
        air_depth_m: air.depth_m,
        ground_albedo: air.ground_albedo,
        eye_altitude_m: (pose.position.z - floor_m) as f32,
        sun_cos_radius: if body == Body::Mars { 0.175f32 } else { 0.267 }.to_radians().cos(),
        aerial_perspective: view.aerial_perspective as f32,
        grain: view.grain as f32,
        // Over measured data, grain stays smaller than a sample, so that it cannot pass for a feature.
        coarsest_grain_bits: (LATTICE_BITS - TILE_BITS) as i32 - 1 - if detail > 0.0 { 0 } else { finest_level.into() },
        padding: glam::Vec2::ZERO,
    }
}
