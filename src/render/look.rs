//! What a scene leaves to its terrain: by its body, its colours, its sun and its kind of air.

use glam::{DVec2, DVec3, Vec3};

use crate::constants::RAMP_STOPS;
use crate::geo::{Body, Pose, Time, direction_of};
use crate::plan::Terrain;
use crate::scene::{Atmosphere, Style, SunSettings, ViewSettings};

/// As a share of the map's longer side.
const USUAL_BASE_DEPTH: f64 = 0.04;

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

/// The colours of a style: by slope for the slope style, and else by height.
pub fn ramp(style: Style, body: Body) -> Ramp {
    match (style, body) {
        (Style::Height, _) => HEIGHT_RAMP,
        (Style::Slope, _) => SLOPE_RAMP,
        (_, Body::Mars) => MARS_GROUND,
        (_, Body::Earth) => EARTH_GROUND,
        (_, Body::Moon | Body::Other) => BARE_GROUND,
    }
}

/// The heights at the two ends of the ramp. They differ even on level ground.
pub fn ramp_range_m(view: &ViewSettings, terrain: &Terrain, fitted_m: Option<[f64; 2]>) -> [f64; 2] {
    let [low_m, high_m] = fitted_m.or(view.ramp).unwrap_or(terrain.height_range_m);
    [low_m, high_m.max(low_m + 1e-3 * low_m.abs().max(1.0))]
}

/// The longitude and latitude beneath the sun, if the scene fixes those. `path_time` is a path's `sun_time`.
pub fn beneath_sun_deg(sun: &SunSettings, path_time: Option<Time>, terrain: &Terrain) -> Option<DVec2> {
    let body = terrain.known_body()?;
    path_time.or(sun.time).and_then(|time| body.beneath_sun_deg(time)).or(sun.position.map(DVec2::from))
}

/// A unit vector in world space, for a camera at `pose`.
pub fn to_sun(sun: &SunSettings, path_time: Option<Time>, terrain: &Terrain, pose: &Pose) -> DVec3 {
    match beneath_sun_deg(sun, path_time, terrain).zip(terrain.body_to_world) {
        Some((beneath_deg, body_to_world)) => body_to_world * direction_of(beneath_deg),
        None => {
            // A map has one sun wherever the camera goes, or near a pole its shadows would swing round.
            let position =
                terrain.shape.map.as_ref().map_or(pose.position, |_| (terrain.shape.extent_m() / 2.0).extend(0.0));
            Pose { position, heading_deg: sun.azimuth, pitch_deg: sun.elevation, roll_deg: 0.0 }
                .axes(&terrain.shape)
                .z_axis
        }
    }
}

/// The scene's choice, or else the body's own.
pub fn atmosphere_of(view: &ViewSettings, terrain: &Terrain) -> Atmosphere {
    view.atmosphere.unwrap_or(match terrain.body() {
        Body::Mars => Atmosphere::Mars,
        Body::Earth => Atmosphere::Earth,
        Body::Moon | Body::Other => Atmosphere::None,
    })
}

/// The height, as drawn, of the bottom of the block that a plane stands on, if it does.
pub fn base_bottom_m(view: &ViewSettings, exaggeration: f64, terrain: &Terrain) -> Option<f64> {
    let depth_m = view.base_depth.unwrap_or(USUAL_BASE_DEPTH * terrain.shape.extent_m().max_element());
    let has_base = view.base && !terrain.shape.is_globe();
    has_base.then_some(terrain.height_range_m[0] * exaggeration - depth_m)
}

/// From sRGB codes to linear light.
pub(super) fn linear(srgb: [u8; 3]) -> Vec3 {
    srgb.map(egui::ecolor::linear_f32_from_gamma_u8).into()
}
