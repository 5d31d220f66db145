//! Where the ground is, as it is drawn just now: for picking, and for keeping a camera above it.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::models;
use crate::geo::{FacePoint, Pose, View, WorldShape};
use crate::plan::{MeshLibrary, PlacedModel};
use crate::residency::ResidentTiles;
use crate::terrain::MAX_TILE_LEVEL;

/// The places round the eye that count towards its distance from the terrain.
const PLACES_AROUND: u32 = 6;
/// A camera keeps this share of its clearance from a wall, which keeps the near plane out of the wall.
const ELBOW_ROOM: f64 = 0.4;
const MOST_ELBOW_ROOM_M: f64 = 0.4;
/// Each halving doubles the precision of a picked point.
const PICK_HALVINGS: u32 = 24;

#[derive(Clone, Copy)]
pub struct Ground<'a> {
    pub shape: &'a WorldShape,
    pub exaggeration: f64,
    pub(super) tiles: &'a ResidentTiles,
    /// The tile level of the finest patches.
    pub(super) meshed_level: i32,
    pub(super) library: &'a MeshLibrary,
    /// As the last plan had them.
    pub(super) models: &'a [PlacedModel],
}

impl Ground<'_> {
    /// Exaggerated. The mesh may be coarser than the tiles, so this is the higher of the two.
    pub fn height_m(&self, coordinates: DVec2) -> f64 {
        let point = self.shape.locate(coordinates);
        let finest_m = self.unexaggerated_m(point, MAX_TILE_LEVEL.into());
        let meshed_m = self.unexaggerated_m(point, self.meshed_level.min(MAX_TILE_LEVEL.into()).into());
        finest_m.max(meshed_m) * self.exaggeration
    }

    /// The height that the tiles give down to a level, which may be fractional.
    pub fn unexaggerated_m(&self, point: FacePoint, tile_level: f64) -> f64 {
        self.tiles.height_m(point, tile_level)
    }

    /// How far a position lies over the ground; negative under it.
    pub fn clearance_m(&self, position: DVec3) -> f64 {
        position.z - self.height_m(position.xy())
    }

    /// The pose, raised if need be to `clearance_m` over the ground, and clear of any wall beside it.
    pub fn lifted(&self, mut pose: Pose, clearance_m: f64) -> Pose {
        let coordinates = pose.position.xy();
        pose.position.z = pose.position.z.max(self.height_m(coordinates) + clearance_m);
        let eye = self.shape.to_world(pose.position);
        let to_world = self.shape.local_frame(coordinates);
        let aside_m = (ELBOW_ROOM * clearance_m).min(MOST_ELBOW_ROOM_M);
        for index in 0..PLACES_AROUND {
            let direction = DVec2::from_angle(f64::from(index) * TAU / f64::from(PLACES_AROUND));
            let place = self.shape.position_of(eye + to_world * (direction * aside_m).extend(0.0));
            pose.position.z = pose.position.z.max(self.height_m(place.xy()));
        }
        pose
    }

    /// As [`Ground::pick`], unless a model stands in the way.
    pub fn pick_with_models(&self, view: &View, pixel: DVec2) -> Option<DVec3> {
        let ray = view.ray(pixel);
        let to_models_m =
            self.models.iter().filter_map(|model| models::distance_to(self.library, model, view.eye, ray));
        let to_ground_m = self.pick(view, pixel).map(|hit| hit.distance(view.eye));
        to_models_m.chain(to_ground_m).reduce(f64::min).map(|along_m| view.eye + ray * along_m)
    }

    /// Where the ray through a pixel first meets the ground, in world space.
    pub fn pick(&self, view: &View, pixel: DVec2) -> Option<DVec3> {
        let ray = view.ray(pixel);
        let position_at = |along_m: f64| self.shape.position_of(view.eye + ray * along_m);
        let origin = if self.shape.is_globe() { DVec3::ZERO } else { self.shape.to_world(DVec3::ZERO) };
        let reach_m = view.eye.distance(origin) + self.shape.extent_m().length();
        let mut above_at_m = 0.0;
        let mut is_under_rim = false;
        let mut along_m = 0.0;
        loop {
            if along_m >= reach_m {
                return None;
            }
            let position = position_at(along_m);
            let clearance_m = self.clearance_m(position);
            if clearance_m < 0.0 && self.shape.covers(position.xy(), 0.0) {
                break;
            }
            above_at_m = along_m;
            is_under_rim = clearance_m < 0.0;
            // Steps shrink towards the ground, but not so far that a grazing ray takes for ever.
            along_m += (0.5 * clearance_m).max(0.02 * along_m).max(reach_m * 1e-9);
        }
        // From beside a map, a ray can slip under its edge, where nothing is drawn.
        if is_under_rim {
            return None;
        }

        let mut below_at_m = along_m;
        for _ in 0..PICK_HALVINGS {
            let middle_m = (above_at_m + below_at_m) / 2.0;
            if self.clearance_m(position_at(middle_m)) < 0.0 {
                below_at_m = middle_m;
            } else {
                above_at_m = middle_m;
            }
        }
        Some(view.eye + ray * below_at_m)
    }

    /// The distance from the eye to the terrain, from its height over a few places around it. It is
    /// continuous in the eye's position and in every tile's fade, so ranges never jump.
    pub(super) fn distance_from_m(&self, view: &View) -> f64 {
        let position = view.pose.position;
        let height_over_m = |coordinates: DVec2| {
            let ground_m = self.unexaggerated_m(self.shape.locate(coordinates), MAX_TILE_LEVEL.into());
            (position.z - ground_m * self.exaggeration).abs()
        };
        let straight_down_m = height_over_m(position.xy());
        let to_world = self.shape.local_frame(position.xy());
        let mut nearest_m = straight_down_m;
        for index in 0..PLACES_AROUND {
            let direction = DVec2::from_angle(f64::from(index) * TAU / f64::from(PLACES_AROUND));
            let aside_m = direction * straight_down_m * 0.5;
            let place = self.shape.position_of(view.eye + to_world * aside_m.extend(0.0));
            nearest_m = nearest_m.min(height_over_m(place.xy()).hypot(aside_m.length()));
        }
        nearest_m
    }
}
