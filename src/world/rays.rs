//! Where a ray first meets the ground.
//!
//! A ray skips every square of a tile's MinMax pyramid that it clears by more than finer data could add. So fine tiles
//! are made only where it comes close. Within the last square it takes steps of a quarter of a sample.

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3Swizzles};

use super::{Surface, World};
use crate::constants::TILE_BITS;
use crate::geo::{FacePoint, Node};
use crate::support::cancel::Token;
use crate::terrain::{Heights, MAX_TILE_LEVEL, TileSource, invented_relief_m};

const STEPS_A_SAMPLE: f64 = 4.0;
/// Each halving doubles the precision of a hit.
const HALVINGS: u32 = 30;
/// A ray's track over a body is curved, so a step goes only this share of the way to a square's edge, and at most that
/// share of the body's radius.
const SHARE_TO_EDGE: f64 = 0.9;
const MOST_RADII_A_STEP: f64 = 0.005;
/// All that is invented under a tile level is no taller than the relief of so many of its cells.
const INVENTED_CELLS: f64 = 2.0;

/// A ray at one point of its way.
struct RayPoint {
    place: FacePoint,
    height_m: f64,
    /// These two are for each metre along it.
    climb: f64,
    uv_rate: DVec2,
}

/// What the tiles say of a ray's next step.
enum NextStep {
    Clear { for_m: f64 },
    Close,
}

impl World {
    /// `origin` and the unit `direction` are in world space. A ray that starts underground meets the ground at once.
    pub fn distance_to_ground_m(
        &self,
        origin: DVec3,
        direction: DVec3,
        surface: Surface,
        token: &Token,
    ) -> Result<Option<f64>> {
        let shape = self.shape();
        let position_at = |along_m: f64| shape.position_of(origin + direction * along_m);
        let middle = if shape.is_globe() { DVec3::ZERO } else { shape.to_world((shape.extent_m() / 2.0).extend(0.0)) };
        let [low_m, high_m] = self.terrain().height_range_m.map(|height_m| height_m * self.exaggeration_of(surface));
        let top_m = high_m + self.slack_m(0, surface);
        let bound_m = shape.radius_m().unwrap_or(shape.extent_m().length()) + top_m.abs().max(low_m.abs());
        // The part of the ray inside a sphere that holds all the ground.
        let nearest_m = (middle - origin).dot(direction);
        let half_chord_m = (bound_m.powi(2) - (origin + direction * nearest_m).distance_squared(middle)).sqrt();
        let mut along_m = (nearest_m - half_chord_m).max(0.0);

        let least_step_m = self.cell_size_m(self.source.description().deepest_level) / STEPS_A_SAMPLE;
        let mut above_at_m = None;
        while along_m <= nearest_m + half_chord_m {
            token.check()?;
            let position = position_at(along_m);
            let outside_m = if shape.is_globe() {
                0.0
            } else {
                position.xy().distance(position.xy().clamp(DVec2::ZERO, shape.extent_m()))
            };
            if outside_m > least_step_m * 1e-3 || outside_m.is_nan() {
                // A map's metres are not quite the ground's.
                along_m += (outside_m / 2.0).max(position.z - top_m).max(least_step_m).max(along_m * 1e-6);
                above_at_m = None;
                continue;
            }
            let point = self.ray_point(position, position_at(along_m + least_step_m), least_step_m);
            if let NextStep::Clear { for_m } = self.next_step(&point, surface)? {
                above_at_m = Some(along_m);
                along_m += for_m.max(position.z - top_m).max(least_step_m);
                continue;
            }
            let sample = self.sample_at(position.xy(), surface)?;
            let clearance_m = position.z - sample.height_m;
            if clearance_m <= 0.0 {
                // From a void or from beside a map, a ray can get under the ground without meeting it.
                let Some(above_at_m) = above_at_m else { return Ok((along_m == 0.0).then_some(0.0)) };
                return self.crossing_m(&position_at, [above_at_m, along_m], surface);
            }
            above_at_m = (clearance_m > 0.0).then_some(along_m);
            let step_m = (sample.spacing_m / STEPS_A_SAMPLE).max(least_step_m);
            let level_share = (1.0 - point.climb.powi(2)).max(0.0).sqrt();
            along_m += step_m.max((step_m / level_share).min(clearance_m.max(step_m)));
        }
        Ok(None)
    }

    /// How far a position lies under the ground as it is drawn, if it does.
    pub fn depth_underground_m(&self, position: DVec3) -> Result<Option<f64>> {
        let depth_m = self.ground_under_m(position, 1.0)? - position.z;
        Ok((depth_m > 0.0 && self.shape().covers(position.xy(), 0.0)).then_some(depth_m))
    }

    /// As drawn, to within a share of the position's height over it. So only a position that lies close needs fine tiles.
    pub(super) fn ground_under_m(&self, position: DVec3, error_share: f64) -> Result<f64> {
        let tiles = self.as_drawn();
        let place = self.shape().locate(position.xy());
        let mut ground_m = 0.0;
        for (node, share) in tiles.tiles_at(place, MAX_TILE_LEVEL) {
            ground_m = tiles.read_tile(node, |heights| heights.at(share))? * self.scene.terrain.exaggeration;
            if self.slack_m(node.level, Surface::Drawn) < error_share * (position.z - ground_m) {
                break;
            }
        }
        Ok(ground_m)
    }

    fn ray_point(&self, position: DVec3, ahead: DVec3, apart_m: f64) -> RayPoint {
        let [place, next] = [position, ahead].map(|position| self.shape().locate(position.xy()));
        let uv_rate = if place.face == next.face { (next.uv - place.uv) / apart_m } else { DVec2::INFINITY };
        RayPoint { place, height_m: position.z, climb: (ahead.z - position.z) / apart_m, uv_rate }
    }

    fn next_step(&self, point: &RayPoint, surface: Surface) -> Result<NextStep> {
        let tiles = self.tiles_of(surface);
        let longest_m = self.shape().curve_radius_m().map_or(f64::INFINITY, |radius_m| radius_m * MOST_RADII_A_STEP);
        for (tile, _) in tiles.tiles_at(point.place, MAX_TILE_LEVEL) {
            let slack_m = self.slack_m(tile.level, surface);
            let clear_for_m = |heights: &Heights, depth: u8| {
                let square = self.shape().node_at(point.place, tile.level + depth);
                let top_m =
                    f64::from(heights.bounds_m(tile.level, square)[1]) * self.exaggeration_of(surface) + slack_m;
                // Over a body, a ray falls ever more slowly.
                let falling_m = (point.height_m - top_m) / (-point.climb).max(f64::MIN_POSITIVE);
                (point.height_m > top_m).then(|| falling_m.min(SHARE_TO_EDGE * point.to_edge_m(square)))
            };
            let depths = (0..=TILE_BITS as u8).step_by(2);
            let longest = |heights: &Heights| depths.filter_map(|depth| clear_for_m(heights, depth)).reduce(f64::max);
            if let Some(for_m) = tiles.read_tile(tile, longest)? {
                return Ok(NextStep::Clear { for_m: for_m.min(longest_m) });
            }
        }
        Ok(NextStep::Close)
    }

    /// Between a distance at which the ray is above the ground, and one at which it is under it.
    fn crossing_m(
        &self,
        position_at: &impl Fn(f64) -> DVec3,
        [mut above_m, mut under_m]: [f64; 2],
        surface: Surface,
    ) -> Result<Option<f64>> {
        let mut is_from_void = false;
        for _ in 0..HALVINGS {
            let middle_m = above_m.midpoint(under_m);
            let position = position_at(middle_m);
            let height_m = self.sample_at(position.xy(), surface)?.height_m;
            if position.z <= height_m {
                under_m = middle_m;
            } else {
                above_m = middle_m;
                is_from_void = height_m.is_nan();
            }
        }
        Ok((!is_from_void).then_some(under_m))
    }

    fn sample_at(&self, place: DVec2, surface: Surface) -> Result<super::queries::Sample> {
        match surface {
            Surface::Measured => Ok(self.measured_samples(&[place])?[0]),
            Surface::Drawn => Ok(self.drawn_samples(&[place], &Token::current())?[0]),
        }
    }

    /// How far the surface may stand over the tiles of a level. A cell's width covers curves and resampling.
    fn slack_m(&self, tile_level: u8, surface: Surface) -> f64 {
        let description = self.source.description();
        let finer_data_m: f64 = description.levels.iter().skip(tile_level.into()).map(|level| level.max_error_m).sum();
        let cell_m = self.cell_size_m(tile_level);
        let detail = if surface == Surface::Drawn { description.terrain.detail } else { 0.0 };
        (finer_data_m + cell_m + invented_relief_m(INVENTED_CELLS * cell_m, detail)) * self.exaggeration_of(surface)
    }

    fn exaggeration_of(&self, surface: Surface) -> f64 {
        if surface == Surface::Drawn { self.scene.terrain.exaggeration } else { 1.0 }
    }
}

impl RayPoint {
    fn to_edge_m(&self, square: Node) -> f64 {
        let low = square.xy().as_dvec2() * square.size_uv();
        let edges = DVec2::select(self.uv_rate.cmpgt(DVec2::ZERO), low + square.size_uv(), low);
        ((edges - self.place.uv).abs() / self.uv_rate.abs().max(DVec2::splat(f64::MIN_POSITIVE))).min_element()
    }
}
