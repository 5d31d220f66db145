//! Scores a drawn frame against the terrain's finest data, because a coarser mesh always wins on time.

mod mesh;
#[cfg(test)]
mod tests;

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3Swizzles};

use rayon::prelude::*;

use self::mesh::Patches;
use super::report::percentile;
use crate::engine::Engine;
use crate::geo::{Node, View};
use crate::lod::Ground;
use crate::render::Picture;
use crate::terrain::MAX_TILE_LEVEL;
use crate::world::World;

/// Errors are measured at about this many pixels.
const MOST_PIXELS: usize = 40_000;
/// A thread looks up so many neighbouring points at a time.
const POINTS_IN_A_RUN: usize = 64;
/// A pixel that sees this much farther than a neighbour may be looking through a crack.
const GAP_RATIO: f32 = 1.02;
const MOST_GAPS: usize = 50_000;
/// A gap's ray is tried at this many points, out to this multiple of the distance of that neighbour.
const GAP_STEPS: u32 = 6;
const GAP_REACH: f32 = 1.5;
/// A ray has gone through the ground when it is this far under it, as seen from the side.
const MARGIN_PX: f64 = 2.0;
/// Carries a point on the terrain's rim inside it, whatever the rounding.
const PAST_THE_RIM: f64 = 1.0 + 1e-9;

pub struct Score {
    /// How far pixels would move if each were put on the data. `None` if no terrain shows.
    pub p99_px: Option<f64>,
    /// Pixels that see through the ground.
    pub holes: usize,
}

/// Scores a picture of the engine's current plan, which was read back with its distances.
pub fn score(world: &World, engine: &mut Engine, picture: &Picture) -> Result<Score> {
    let plan = &engine.current().plan;
    let patches = Patches::new(&plan.selection);
    let view = &plan.view.clone();
    let judge = Judge { world, view, width: picture.size.x as usize, distances_m: &picture.distance_m };
    let errors = judge.errors()?;

    let mut holes = judge.sky_where_ground_must_be();
    let gaps = judge.entered_from_above(judge.gaps(), errors.worst_px)?;
    holes.extend(judge.through_the_mesh(&gaps, &patches, engine.ground()?));
    holes.sort_unstable();
    holes.dedup();
    Ok(Score { p99_px: errors.p99_px, holes: holes.len() })
}

/// A frame and what it should show. Pixels are named by their index in `distances_m`.
struct Judge<'a> {
    world: &'a World,
    view: &'a View,
    width: usize,
    distances_m: &'a [f32],
}

struct Errors {
    p99_px: Option<f64>,
    /// The greatest error in height, as large as it would look from the side.
    worst_px: f64,
}

/// A point on a pixel's ray.
struct RayPoint {
    pixel: usize,
    distance_m: f32,
}

/// A pixel that sees farther than a neighbour.
struct Gap {
    pixel: usize,
    neighbour_m: f32,
}

/// The data straight above or below a point.
#[derive(Clone, Copy, Default)]
struct Truth {
    world: DVec3,
    /// How far under it the point lies; 0 off the map.
    depth_m: f64,
}

impl Judge<'_> {
    fn centre_px(&self, pixel: usize) -> DVec2 {
        let column = pixel % self.width;
        let row = pixel / self.width;
        DVec2::new(column as f64, row as f64) + 0.5
    }

    fn ray(&self, pixel: usize) -> DVec3 {
        self.view.ray(self.centre_px(pixel))
    }

    fn in_world(&self, point: &RayPoint) -> DVec3 {
        self.view.eye + self.ray(point.pixel) * f64::from(point.distance_m)
    }

    /// How large a length looks at a point, seen from the side.
    fn apparent_px(&self, length_m: f64, point: &RayPoint) -> f64 {
        length_m / f64::from(point.distance_m) * self.view.lens.focal_px
    }

    fn errors(&self) -> Result<Errors> {
        // An odd step keeps samples from lining up in the columns of an even width.
        let step = (self.distances_m.len() / MOST_PIXELS) | 1;
        let mut seen = Vec::new();
        for (pixel, &distance_m) in self.distances_m.iter().enumerate().step_by(step) {
            if distance_m.is_finite() {
                seen.push(RayPoint { pixel, distance_m });
            }
        }
        let drawn: Vec<DVec3> = seen.iter().map(|point| self.in_world(point)).collect();
        let grounds = self.grounds(&drawn)?;

        let mut errors_px = Vec::new();
        let mut worst_px = 0.0f64;
        for (index, point) in seen.iter().enumerate() {
            let truth = grounds[index].world;
            if let Some(truth_px) = self.view.project(truth) {
                errors_px.push(truth_px.distance(self.centre_px(point.pixel)));
            }
            worst_px = worst_px.max(self.apparent_px(truth.distance(drawn[index]), point));
        }
        errors_px.sort_unstable_by(f64::total_cmp);
        let p99_px = if errors_px.is_empty() { None } else { Some(percentile(&errors_px, 0.99)) };
        Ok(Errors { p99_px, worst_px })
    }

    fn sky_where_ground_must_be(&self) -> Vec<usize> {
        let is_hole = |&pixel: &usize| self.distances_m[pixel].is_infinite() && self.must_hit(self.ray(pixel));
        (0..self.distances_m.len()).into_par_iter().filter(is_hole).collect()
    }

    /// Whether a ray passes `MARGIN_PX` under the terrain's lowest point while it is over the terrain.
    fn must_hit(&self, ray: DVec3) -> bool {
        let shape = self.world.shape();
        let eye = self.view.eye;
        let margin_per_m = MARGIN_PX / self.view.lens.focal_px;
        let lowest_m = self.world.manifest().height_range_m[0] * self.world.scene.terrain.exaggeration;
        if let Some(body) = shape.body.filter(|_| shape.is_globe()) {
            let along_m = (-ray.dot(eye)).max(0.0);
            let nearest_to_centre = eye + ray * along_m;
            return nearest_to_centre.length() < body.polar_radius_m() + lowest_m - margin_per_m * along_m;
        }
        let position = self.view.pose.position;
        let along_m = (position.z - lowest_m) / (-ray.dot(shape.up_at(position.xy())) - margin_per_m);
        if along_m <= 0.0 || !shape.covers(position.xy(), 0.0) {
            return false;
        }
        // A map falls away under the ray, which may then not get there.
        let reached = shape.position_of(eye + ray * along_m);
        reached.z < lowest_m - margin_per_m * along_m / 2.0 && shape.covers(reached.xy(), 0.0)
    }

    fn gaps(&self) -> Vec<Gap> {
        (0..self.distances_m.len()).filter_map(|pixel| self.gap_at(pixel)).take(MOST_GAPS).collect()
    }

    fn gap_at(&self, pixel: usize) -> Option<Gap> {
        let column = pixel % self.width;
        let left = (column > 0).then(|| pixel - 1);
        let right = (column + 1 < self.width).then_some(pixel + 1);
        let neighbours = [left, right, pixel.checked_sub(self.width), Some(pixel + self.width)];
        let distances_m = neighbours.into_iter().filter_map(|neighbour| self.distances_m.get(neighbour?).copied());
        let neighbour_m = distances_m.fold(f32::INFINITY, f32::min);
        (self.distances_m[pixel] > neighbour_m * GAP_RATIO).then_some(Gap { pixel, neighbour_m })
    }

    /// From beside a plane, a ray can slip under its rim without passing through the surface. This drops those.
    fn entered_from_above(&self, gaps: Vec<Gap>, worst_px: f64) -> Result<Vec<Gap>> {
        let entries: Vec<DVec3> = gaps.iter().map(|gap| self.entry(self.ray(gap.pixel))).collect();
        let grounds = self.grounds(&entries)?;
        let mut kept = Vec::new();
        for (index, gap) in gaps.into_iter().enumerate() {
            let worst_m = (worst_px + MARGIN_PX) * entries[index].distance(self.view.eye) / self.view.lens.focal_px;
            let clearance_m = -grounds[index].depth_m;
            if clearance_m >= worst_m {
                kept.push(gap);
            }
        }
        Ok(kept)
    }

    /// Where a ray first is over the terrain, if it ever is.
    fn entry(&self, ray: DVec3) -> DVec3 {
        let shape = self.world.shape();
        let eye = self.view.eye;
        if shape.covers(self.view.pose.position.xy(), 0.0) {
            return eye;
        }
        let from = self.view.pose.position.xy();
        let per_m = shape.position_of(eye + ray).xy() - from;
        let to_low_edges_m = -from / per_m;
        let to_high_edges_m = (shape.extent_m() - from) / per_m;
        let to_rim_m = to_low_edges_m.min(to_high_edges_m).max_element();
        eye + ray * to_rim_m * PAST_THE_RIM
    }

    /// The pixels whose rays go under the mesh before they end.
    fn through_the_mesh(&self, gaps: &[Gap], patches: &Patches, ground: Ground) -> Vec<usize> {
        let goes_through = |&&Gap { pixel, neighbour_m }: &&Gap| {
            let end_m = self.distances_m[pixel].min(neighbour_m * GAP_REACH);
            let is_under_at = |step: u32| {
                // The first steps are short, so that they find a thin ridge.
                let share = (step as f32 / (GAP_STEPS + 1) as f32).powi(2);
                let point = RayPoint { pixel, distance_m: neighbour_m + (end_m - neighbour_m) * share };
                let depth_m = patches.least_depth_m(ground, self.in_world(&point));
                self.apparent_px(depth_m, &point) > MARGIN_PX
            };
            (1..=GAP_STEPS).any(is_under_at)
        };
        gaps.par_iter().filter(goes_through).map(|gap| gap.pixel).collect()
    }

    /// The ground at each of some points of world space.
    fn grounds(&self, points: &[DVec3]) -> Result<Vec<Truth>> {
        let shape = self.world.shape();
        let positions: Vec<DVec3> = points.iter().map(|&point| shape.position_of(point)).collect();
        // In the order of the tree, points that share a tile come together.
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by_cached_key(|&index| {
            let node = Node::containing(shape.locate(positions[index].xy()), MAX_TILE_LEVEL);
            (node.face, node.index())
        });

        let probe = self.world.as_drawn();
        let truth_at = |&index: &usize| {
            let position = positions[index];
            let level = self.finest_useful_level(points[index]);
            let height_m = probe.height_m(shape.locate(position.xy()), level)? * self.world.scene.terrain.exaggeration;
            let depth_m = if shape.covers(position.xy(), 0.0) { height_m - position.z } else { 0.0 };
            Ok(Truth { world: shape.to_world(position.with_z(height_m)), depth_m })
        };
        let truths: Vec<Truth> = order.par_iter().with_max_len(POINTS_IN_A_RUN).map(truth_at).collect::<Result<_>>()?;
        let mut grounds = vec![Truth::default(); points.len()];
        for (index, truth) in order.into_iter().zip(truths) {
            grounds[index] = truth;
        }
        Ok(grounds)
    }

    /// Samples under a pixel apart add nothing that a pixel could show, and there are far too many.
    fn finest_useful_level(&self, point: DVec3) -> u8 {
        let root_cell_m = self.world.manifest().cell_size_m(0);
        let root_cell_px = root_cell_m * self.view.lens.focal_px / point.distance(self.view.eye);
        (root_cell_px.log2().ceil() as u8).min(MAX_TILE_LEVEL)
    }
}
