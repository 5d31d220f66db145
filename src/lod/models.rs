//! Where the models stand at one moment, and where a ray meets them.

use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3, Vec3, Vec3Swizzles};

use super::Ground;
use crate::geo::OrientedBox;
use crate::plan::{MeshLibrary, MeshShape, ModelKey, ModelTrack, PlacedModel, TRIANGLES_IN_A_RUN};

/// From glTF's axes to east, north and up, for a model that faces north.
const FACING_NORTH: DMat3 = DMat3::from_cols(DVec3::NEG_X, DVec3::Z, DVec3::Y);

pub fn place(library: &MeshLibrary, index: usize, ground: Ground, time_s: f64) -> PlacedModel {
    let track = &library.models[index];
    let (position, angles_deg) = pose_at(track, ground, time_s);
    let [low, high] = library.shapes[track.shape].bounds.map(|corner| corner.as_dvec3() * track.scale);
    let origin = ground.shape.to_world(position);

    let [heading, pitch, roll] = angles_deg.to_array().map(f64::to_radians);
    let mut frame = ground.shape.local_frame(position.xy()) * DMat3::from_rotation_z(-heading);
    if track.aligns {
        let half_size_m = ((high - low).xz() / 2.0).max(DVec2::splat(0.01));
        frame *= tilt(ground, origin, frame, half_size_m);
    }
    let axes = frame * DMat3::from_rotation_x(pitch) * DMat3::from_rotation_y(roll) * FACING_NORTH;
    let to_local = axes.transpose();
    PlacedModel {
        index,
        shape: track.shape,
        to_world: DAffine3::from_mat3_translation(axes * track.scale, origin),
        bounds: OrientedBox { to_local, low: to_local * origin + low, high: to_local * origin + high },
    }
}

/// Its coordinates and height, and its angles. It moves evenly from key to key, and turns the shorter way.
fn pose_at(track: &ModelTrack, ground: Ground, time_s: f64) -> (DVec3, DVec3) {
    let next = track.keys.partition_point(|key| key.time_s <= time_s);
    let [from, to] = [next.saturating_sub(1), next.min(track.keys.len() - 1)].map(|index| track.keys[index]);
    let share = if to.time_s > from.time_s { (time_s - from.time_s) / (to.time_s - from.time_s) } else { 0.0 };

    let shape = ground.shape.faces;
    let between = shape.plain_point(from.coordinates).lerp(shape.plain_point(to.coordinates), share);
    let coordinates = if share == 0.0 { from.coordinates } else { shape.coordinates_under(between) };
    let height_m = |key: ModelKey| key.height_m.unwrap_or_else(|| ground.height_m(coordinates));
    let turn_deg = (to.angles_deg - from.angles_deg + 180.0).rem_euclid(DVec3::splat(360.0)) - 180.0;
    (coordinates.extend(height_m(from) + (height_m(to) - height_m(from)) * share), from.angles_deg + turn_deg * share)
}

/// Leans a frame to the ground under the four sides of a model.
fn tilt(ground: Ground, origin: DVec3, frame: DMat3, half_size_m: DVec2) -> DMat3 {
    let height_m =
        |aside_m: DVec2| ground.height_m(ground.shape.position_of(origin + frame * aside_m.extend(0.0)).xy());
    let rise_m = |way: DVec2| height_m(way * half_size_m) - height_m(-way * half_size_m);
    let slope = DVec2::new(rise_m(DVec2::X), rise_m(DVec2::Y)) / (2.0 * half_size_m);
    DMat3::from_quat(DQuat::from_rotation_arc(DVec3::Z, (-slope).extend(1.0).normalize()))
}

/// How far along a unit vector a ray first meets a model.
pub fn distance_to(library: &MeshLibrary, model: &PlacedModel, from: DVec3, way: DVec3) -> Option<f64> {
    let to_model = model.to_world.inverse();
    let from = to_model.transform_point3(from);
    let way = to_model.transform_vector3(way);
    let meets_box = |bounds: [Vec3; 2]| {
        let [to_low, to_high] = bounds.map(|corner| (corner.as_dvec3() - from) / way);
        to_low.min(to_high).max_element().max(0.0) <= to_low.max(to_high).min_element()
    };
    let MeshShape { bounds, run_bounds, lods } = &library.shapes[model.shape];
    if !meets_box(*bounds) {
        return None;
    }
    let finest = &library.mesh.triangles[lods[0].triangles.start as usize..lods[0].triangles.end as usize];
    let runs = finest.chunks(TRIANGLES_IN_A_RUN).zip(run_bounds).filter(|(_, bounds)| meets_box(**bounds));
    let along = runs.flat_map(|(run, _)| run).filter_map(|triangle| {
        let [a, b, c] =
            triangle.corners.map(|corner| library.mesh.vertices[corner as usize].position.as_dvec3() - from);
        // The volume between the ray and each edge is the weight of the opposite corner.
        let weights = DVec3::new(way.dot(b.cross(c)), way.dot(c.cross(a)), way.dot(a.cross(b)));
        let is_inside = weights.min_element() >= 0.0 || weights.max_element() <= 0.0;
        is_inside.then(|| a.dot(b.cross(c)) / weights.element_sum())
    });
    along.filter(|&along| along > 0.0).reduce(f64::min)
}
