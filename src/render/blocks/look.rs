//! Sun, air and colours, as shaders read them.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::{DAffine2, DMat3, DVec2, DVec3, IVec3, Vec2, Vec3, Vec3Swizzles};

use super::camera::anchor_coordinates;
use crate::constants::{LATTICE_BITS, RAMP_STOPS};
use crate::geo::{Body, Pose, WorldShape, frame_under};
use crate::plan::{FramePlan, LayerLook, Terrain};
use crate::render::air::{Air, Vantage};
use crate::render::look::{linear, ramp, ramp_range_m, to_sun};
use crate::render::stars::{star_gain, world_to_stars};
use crate::render::{RenderSettings, reflectance};
use crate::scene::{Color, Style};

/// With the sun high. Like the other numbers of the exposure, it was chosen by eye.
const DAYLIGHT_EXPOSURE: f64 = 1.55;

/// On the air's floor, the rays that meet it would have no length.
const LEAST_EYE_ALTITUDE_M: f64 = 0.1;

/// As `shaders/common/pattern.glsl` has it.
const WORLD_TO_PATTERN: DMat3 = DMat3::from_cols(
    DVec3::new(2.0 / 7.0, 3.0 / 7.0, 6.0 / 7.0),
    DVec3::new(3.0 / 7.0, -6.0 / 7.0, 2.0 / 7.0),
    DVec3::new(6.0 / 7.0, 2.0 / 7.0, -3.0 / 7.0),
);

block!(Look {
    to_sun: Vec3,
    exposure: f32,
    rock_color: Vec3,
    aerial_perspective: f32,
    ramp: [[f32; 4]; RAMP_STOPS as usize],
    ramp_range_m: Vec2,
    contour_m: f32,
    graticule: f32,
    normal_strength: f32,
    detail: f32,
    highest_m: f32,
    grain: f32,
    rayleigh_scattering: Vec3,
    rayleigh_height_m: f32,
    aerosol_scattering: Vec3,
    aerosol_height_m: f32,
    aerosol_extinction: Vec3,
    air_radius_m: f32,
    aerosol_asymmetry: Vec3,
    air_depth_m: f32,
    ground_albedo: Vec3,
    eye_altitude_m: f32,
    sun_bearing: Vec3,
    eye_over_floor_m: f32,
    horizon_angle: f32,
    air_rim_angle: f32,
    sun_radius: f32,
    coarsest_grain_bits: i32,
    eye_in_pattern_m: IVec3,
    deepest_data_level: i32,
    eye_in_pattern_fraction: Vec3,
    base_level: i32,
    background: [f32; 4],
    eye_up: Vec3,
    water_level_m: f32,
    grid_per_step: [f32; 4],
    grid_at_anchor: Vec2,
    polar_stretch: f32,
    latitude_sin: f32,
    world_to_stars: [[f32; 4]; 3],
    star_gain: f32,
    time_s: f32,
    hapke_phase: Vec2,
    hapke_albedo: f32,
    hapke_gain: f32,
    surge_height: f32,
    surge_width: f32,
    roughness_tan: f32,
    roughness_chi: f32,
    deepest_possible_level: i32,
    padding: f32,
});

impl Look {
    pub fn new(
        settings: &RenderSettings,
        plan: &FramePlan,
        terrain: &Terrain,
        layers: &[LayerLook],
        air: Option<Air>,
        fitted_ramp_m: Option<[f64; 2]>,
    ) -> Self {
        let view = &settings.view;
        let pose = &plan.view.pose;
        let body = terrain.body();
        let to_sun = to_sun(&settings.sun, plan.sun_time, terrain, pose);
        let ground = ramp(Style::Natural, body);
        let star_gain = star_gain(plan, terrain, air.as_ref(), to_sun);
        let to_stars = world_to_stars(settings, plan, terrain).as_mat3();
        // Light bounces off the ground with no air too.
        let air = air.unwrap_or(Air { ground_albedo: linear(ground[3]), ..Air::default() });
        let eye_altitude_m = pose.position.z - air.floor_m;
        let shape = &terrain.shape;
        // Air and water are worked out in the space where the body is a sphere.
        let to_sphere = shape.body.map_or(DVec3::ONE, |body| body.to_sphere());
        let eye = plan.view.eye * to_sphere;
        let eye_up = shape.body.map_or(DVec3::Z, |_| eye.normalize());
        let floor = shape.to_world(pose.position.with_z(air.floor_m)) * to_sphere;
        let eye_over_floor_m = (eye - floor).dot(eye_up).max(LEAST_EYE_ALTITUDE_M);
        let to_grid = DAffine2::from_scale(DVec2::splat(view.graticule.recip())) * terrain.graticule.from_terrain;
        let metres_per_step = shape.root_size_m() / f64::from(1 << LATTICE_BITS);
        let anchor_in_grid = to_grid.transform_point2(anchor_coordinates(shape, plan));
        let adaptation = adaptation(&terrain.shape, pose, eye_altitude_m, to_sun);
        let sun_time = plan.sun_time.or(settings.sun.time).filter(|_| terrain.known_body().is_some());
        let exposure = if settings.is_physical { 1.0 } else { DAYLIGHT_EXPOSURE * adaptation * view.exposure.exp2() };
        let hapke = reflectance::hapke_of(view, body);
        let (roughness_tan, roughness_chi) = reflectance::roughness(&hapke);
        let eye_in_pattern = WORLD_TO_PATTERN * plan.view.eye;
        Self {
            to_sun: to_sun.as_vec3(),
            exposure: exposure as f32,
            rock_color: if body == Body::Earth { linear([112, 104, 96]) } else { linear(ground[2]) * 0.6 },
            aerial_perspective: view.aerial_perspective as f32,
            ramp: ramp(view.style, body).map(|stop| linear(stop).extend(1.0).into()),
            ramp_range_m: DVec2::from(ramp_range_m(&settings.view, terrain, fitted_ramp_m)).as_vec2(),
            contour_m: view.contours as f32,
            graticule: view.graticule as f32,
            normal_strength: view.normal_strength as f32,
            detail: terrain.detail as f32,
            highest_m: (plan.highest_m * plan.exaggeration) as f32,
            grain: settings.grain as f32,
            rayleigh_scattering: air.rayleigh_scattering,
            rayleigh_height_m: air.rayleigh_height_m,
            aerosol_scattering: air.aerosol_scattering,
            aerosol_height_m: air.aerosol_height_m,
            aerosol_extinction: air.aerosol_extinction,
            air_radius_m: air.radius_m,
            aerosol_asymmetry: air.aerosol_asymmetry,
            air_depth_m: air.depth_m,
            ground_albedo: air.ground_albedo,
            eye_altitude_m: eye_altitude_m as f32,
            sun_bearing: to_sun.reject_from_normalized(eye_up).normalize_or(frame_under(eye_up).x_axis).as_vec3(),
            eye_over_floor_m: eye_over_floor_m as f32,
            horizon_angle: rim_angle(air.radius_m.into(), eye_over_floor_m) as f32,
            air_rim_angle: rim_angle(f64::from(air.radius_m + air.depth_m), eye_over_floor_m - f64::from(air.depth_m))
                as f32,
            sun_radius: body.sun_radius(sun_time) as f32,
            coarsest_grain_bits: coarsest_grain_bits(terrain, layers),
            eye_in_pattern_m: eye_in_pattern.floor().as_ivec3(),
            deepest_data_level: terrain.deepest_data_level.into(),
            eye_in_pattern_fraction: eye_in_pattern.fract_gl().as_vec3(),
            base_level: terrain.base_level.into(),
            background: view.background.as_ref().map(premultiplied).unwrap_or_default(),
            water_level_m: settings.water.as_ref().map_or(0.0, |water| water.level as f32),
            eye_up: eye_up.as_vec3(),
            grid_per_step: to_grid.matrix2.mul_diagonal_scale(metres_per_step).as_mat2().to_cols_array(),
            grid_at_anchor: anchor_in_grid.fract_gl().as_vec2(),
            polar_stretch: to_sphere.z as f32,
            latitude_sin: terrain.body_to_world.map_or(FRAC_1_SQRT_2, |to_world| to_world.z_axis.z) as f32,
            world_to_stars: [0, 1, 2].map(|axis| to_stars.col(axis).extend(0.0).into()),
            star_gain: star_gain as f32,
            time_s: plan.time_s as f32,
            hapke_phase: DVec2::new(hapke.b, hapke.c).as_vec2(),
            hapke_albedo: hapke.w as f32,
            hapke_gain: reflectance::gain(&hapke) as f32,
            surge_height: hapke.b0 as f32,
            surge_width: hapke.h as f32,
            roughness_tan: roughness_tan as f32,
            roughness_chi: roughness_chi as f32,
            deepest_possible_level: plan.deepest_possible_level.into(),
            padding: 0.0,
        }
    }

    pub fn are_stars_bright(&self) -> bool {
        self.star_gain > 0.0
    }

    pub fn vantage(&self) -> Vantage {
        Vantage {
            over_floor_m: self.eye_over_floor_m,
            rim_angles: [self.horizon_angle, self.air_rim_angle],
            up: self.eye_up,
            to_sun: self.to_sun,
            sun_bearing: self.sun_bearing,
        }
    }
}

/// sRGB from 0 to 1, times its alpha.
fn premultiplied(color: &Color) -> [f32; 4] {
    let [red, green, blue, alpha] = color.rgba().map(|code| f32::from(code) / 255.0);
    [red * alpha, green * alpha, blue * alpha, alpha]
}

/// From the nadir to the rim of a sphere that lies `over_m` under the eye. From inside, it is all round.
fn rim_angle(radius_m: f64, over_m: f64) -> f64 {
    if over_m <= 0.0 { std::f64::consts::PI } else { (radius_m / (radius_m + over_m)).asin() }
}

/// Like an eye, the camera opens up as the sun sinks, unless it is high enough to see full day as well.
fn adaptation(shape: &WorldShape, pose: &Pose, altitude_m: f64, to_sun: DVec3) -> f64 {
    let sun_height = to_sun.dot(shape.local_frame(pose.position.xy()).z_axis);
    let dusk = (0.75 / (sun_height.max(0.0) + 0.22)).max(1.0).ln();
    let near_ground = shape.curve_radius_m().map_or(1.0, |radius_m| (-altitude_m.max(0.0) / (0.05 * radius_m)).exp());
    1.0 + near_ground * dusk * 1.3
}

/// Over measured data, grain stays smaller than a sample, so that it cannot pass for a feature.
fn coarsest_grain_bits(terrain: &Terrain, layers: &[LayerLook]) -> i32 {
    let pictures = layers.iter().filter(|layer| !layer.holds_values).map(|layer| layer.deepest_level);
    let finest_level = pictures.chain(terrain.deepest_color_level).max().unwrap_or(terrain.deepest_data_level);
    let level = if terrain.detail > 0.0 { 0 } else { finest_level };
    (terrain.cell_size_m(level.into()) / 2.0).log2().floor() as i32
}
