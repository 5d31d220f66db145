//! Poses that show a whole terrain, or one feature of it. Their angles and margins were chosen by eye.

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};

use crate::geo::{Lens, Pose, SampleBox, WorldShape};
use crate::plan::Terrain;
use crate::scene::CameraSettings;

/// East, north and up from a feature to its camera.
const FROM_THE_SOUTH: DVec3 = DVec3::new(0.0, -0.62, 0.78);
/// A larger feature is framed as if it were this wide, or the planet's curve would hide it.
const WIDEST_FEATURE_M: f64 = 2.2e6;
/// Data that reaches this many of the globe's radii from its centre covers a hemisphere.
const WIDEST_REGION_RADII: f64 = std::f64::consts::SQRT_2;

/// A map that spans more of its body's radii is seen from steeply above, or its far side would lie behind the curve.
const WIDE_MAP_RADII: f64 = 0.5;

/// `target` is in coordinates and exaggerated height.
pub fn feature(shape: &WorldShape, target: DVec3, diameter_m: f64, fov_deg: f64) -> Pose {
    let away = FROM_THE_SOUTH * diameter_m.min(WIDEST_FEATURE_M) / (fov_deg.to_radians() / 2.0).tan() * 0.62;
    let position = shape.position_of(shape.to_world(target) + shape.local_frame(target.xy()) * away);
    Pose::looking_at(shape, position, shape.to_world(target), 0.0)
}

/// The places of a globe that have data, in world space. `None` if they are spread too widely to be seen at once.
pub fn region(terrain: &Terrain, places: &[DVec3], fov_deg: f64, exaggeration: f64) -> Option<Pose> {
    let radius_m = terrain.shape.radius_m()?;
    let centre = places.iter().sum::<DVec3>().try_normalize()? * radius_m;
    let reach_m = places.iter().map(|place| place.distance(centre)).fold(0.0, f64::max);
    if reach_m > WIDEST_REGION_RADII * radius_m {
        return None;
    }
    let [low_m, high_m] = terrain.height_range_m.map(|height_m| height_m * exaggeration);
    let target = terrain.shape.coordinates_under(centre).extend(low_m.midpoint(high_m));
    let diameter_m =
        (2.0 * reach_m).max(2.0 * (high_m - low_m)).max(terrain.cell_size_m(terrain.deepest_data_level.into()));
    if diameter_m <= WIDEST_FEATURE_M {
        return Some(feature(&terrain.shape, target, diameter_m, fov_deg));
    }
    let height_m = high_m + reach_m / (fov_deg.to_radians() / 2.0).tan();
    Some(Pose { position: target.with_z(height_m), heading_deg: 0.0, pitch_deg: -90.0, roll_deg: 0.0 })
}

/// `low_m` is the exaggerated height of the lowest thing that is drawn. A plane is seen along any heading and downward pitch
/// that `camera` has.
pub fn whole(terrain: &Terrain, camera: &CameraSettings, lens: Lens, exaggeration: f64, low_m: f64) -> Pose {
    let high_m = terrain.height_range_m[1] * exaggeration;
    if let Some(radius_m) = terrain.shape.radius_m() {
        let half_angle = (f64::from(lens.size_px.min_element()) / 2.0 / lens.focal_px).atan();
        let height_m = (radius_m + high_m) / (0.9 * half_angle).sin() - radius_m;
        // On Mars, this side has Valles Marineris and the Tharsis volcanoes.
        return Pose { position: DVec3::new(-82.0, -4.0, height_m), heading_deg: 0.0, pitch_deg: -90.0, roll_deg: 0.0 };
    }

    // Back from the map's centre along the view, until its corners are all in it.
    let shape = &terrain.shape;
    let middle = (shape.extent_m() / 2.0).extend(low_m.midpoint(high_m));
    let target = shape.to_world(middle);
    let is_wide =
        shape.curve_radius_m().is_some_and(|radius_m| shape.extent_m().max_element() > WIDE_MAP_RADII * radius_m);
    let pitch_deg = camera.pitch.filter(|&pitch_deg| pitch_deg < 0.0).unwrap_or(if is_wide { -75.0 } else { -38.0 });
    let (sin, cos) = (-pitch_deg).to_radians().sin_cos();
    let view_axes = DMat3::from_cols(DVec3::X, DVec3::new(0.0, sin, cos), DVec3::new(0.0, cos, -sin));
    // Straight down, the heading is north unless it is given.
    let heading_deg = camera.heading.or((pitch_deg == -90.0).then_some(0.0));
    let level_axes = match heading_deg {
        Some(heading_deg) => shape.local_frame(middle.xy()) * DMat3::from_rotation_z(-heading_deg.to_radians()),
        None => shape.grid_frame(middle.xy()),
    };
    let axes = level_axes * view_axes;
    let half_view_tangents = lens.size_px.as_dvec2() / 2.0 / lens.focal_px * 0.94;
    let mut back_m: f64 = 0.0;
    for coordinates in (SampleBox { low: DVec2::ZERO, high: shape.extent_m() }).points(9) {
        for height_m in [low_m, high_m] {
            let in_view = axes.transpose() * (shape.to_world(coordinates.extend(height_m)) - target);
            back_m = back_m.max((in_view.xy().abs() / half_view_tangents).max_element() - in_view.z);
        }
    }
    Pose::looking_at(shape, shape.position_of(target - axes.z_axis * back_m), target, 0.0)
}
