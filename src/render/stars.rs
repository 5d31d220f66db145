//! The stars that an eye can see, sorted into cells of the sky. `shaders/shade/space.glsl` reads them.

use anyhow::Result;
use glam::{DMat3, DVec2, DVec3, Vec3};

use super::air::Air;
use crate::constants::{STAR_COLUMNS, STAR_ROWS};
use crate::geo::{Time, direction_of, frame_under};
use crate::plan::{FramePlan, Terrain};
use crate::render::RenderSettings;

/// Without a time, the stars stand as they did at this one.
const USUAL_TIME: &str = "2000-01-01T12:00:00Z";

/// Like the other numbers here, chosen by eye: the light at the middle of a star of magnitude 0, at the usual lens.
const BRIGHTNESS: f64 = 0.9;
const USUAL_FOCAL_PX: f64 = 935.0;

/// A screen cannot show the true range of magnitudes, so each is worth this power of its true factor.
const CONTRAST: f32 = 0.75;

/// Beside sunlit ground, only the brightest show.
const SHARE_BY_DAY: f64 = 0.06;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Star {
    pub direction: Vec3,
    pub brightness: f32,
    pub color: Vec3,
    pub padding: f32,
}

/// For each cell and one more, the index of its first star. Then the stars, from the next multiple of 16 bytes.
pub fn star_table() -> Result<Vec<u8>> {
    let mut stars = Vec::new();
    for row in csv::Reader::from_reader(&include_bytes!("../../assets/stars.csv")[..]).into_deserialize() {
        let (magnitude, right_ascension_deg, declination_deg, b_minus_v): (f32, f64, f64, f32) = row?;
        let redness = (b_minus_v - 0.5).clamp(-0.7, 1.2);
        let star = Star {
            direction: direction_of(DVec2::new(right_ascension_deg, declination_deg)).as_vec3(),
            brightness: 10f32.powf(-0.4 * CONTRAST * magnitude),
            color: Vec3::new(1.0 + 0.3 * redness, 1.0, 1.0 - 0.45 * redness),
            padding: 0.0,
        };
        let row = ((declination_deg / 180.0 + 0.5) * f64::from(STAR_ROWS)) as u32;
        let column = (right_ascension_deg / 360.0 * f64::from(STAR_COLUMNS)) as u32;
        stars.push((row.min(STAR_ROWS - 1) * STAR_COLUMNS + column % STAR_COLUMNS, star));
    }
    stars.sort_by_key(|&(cell, _)| cell);
    let first_of = |cell| stars.partition_point(|&(own, _)| own < cell) as u32;
    let firsts: Vec<u32> = (0..STAR_ROWS * STAR_COLUMNS + 4).map(first_of).collect();
    let stars: Vec<Star> = stars.into_iter().map(|(_, star)| star).collect();
    Ok([bytemuck::cast_slice(&firsts), bytemuck::cast_slice::<_, u8>(&stars)].concat())
}

/// From world space to the celestial frame. A terrain on no known body gets Earth's sky at 45 N.
pub fn world_to_stars(settings: &RenderSettings, plan: &FramePlan, terrain: &Terrain) -> DMat3 {
    static USUAL: std::sync::LazyLock<Time> = std::sync::LazyLock::new(|| USUAL_TIME.parse().expect("it is a time"));
    let time = plan.sun_time.or(settings.sun.time).unwrap_or(*USUAL);
    let to_body = terrain.known_body().and_then(|body| body.turn_from_celestial(time)).unwrap_or(DMat3::IDENTITY);
    let to_world = terrain.body_to_world.unwrap_or_else(|| frame_under(direction_of(DVec2::Y * 45.0)).transpose());
    (to_world * to_body).transpose()
}

/// How bright they are drawn. The sky's own light hides them until well after sunset.
pub fn star_gain(plan: &FramePlan, terrain: &Terrain, air: Option<&Air>, to_sun: DVec3) -> f64 {
    let position = plan.view.pose.position;
    let sun_height = to_sun.dot(terrain.shape.up_at(position.truncate()));
    // From 0 at `from` to 1 at `to`.
    let ramp = |from: f64, to: f64, value: f64| ((value - from) / (to - from)).clamp(0.0, 1.0).powi(2);
    let in_space = SHARE_BY_DAY + (1.0 - SHARE_BY_DAY) * ramp(0.15, -0.02, sun_height);
    let under_air = ramp(-0.04, -0.2, sun_height);
    let air_share =
        air.map_or(0.0, |air| ramp(air.depth_m.into(), 0.5 * f64::from(air.depth_m), position.z - air.floor_m));
    // A star is a point, so a longer lens gathers it against less sky.
    let by_lens = (plan.view.lens.focal_px / USUAL_FOCAL_PX).min(2.0).powf(1.5);
    BRIGHTNESS * by_lens * (in_space + (under_air - in_space) * air_share)
}
