//! The equi-angular cube: equal steps along a face's axis turn through equal angles.
//!
//! Faces 0 to 5 look along -x, +x, -y, +y, -z and +z. Both axes of every face grow along a world axis,
//! so the two faces at an edge agree on which of its vertices are odd. Negative faces swap the
//! two axes, which keeps every face's winding outward.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, DVec3};

use super::FacePoint;

/// The world axes along a face's u, v and normal.
pub fn axes(face: u8) -> [usize; 3] {
    let normal = usize::from(face / 2);
    let next = (normal + 1) % 3;
    let last = (normal + 2) % 3;
    let positive = face % 2 == 1;
    if positive { [next, last, normal] } else { [last, next, normal] }
}

/// The face that looks along a world axis.
fn face_along(axis: usize, positive: bool) -> u8 {
    axis as u8 * 2 + u8::from(positive)
}

/// Coordinates from 0 to 1 in the cube's volume, which are equal for a point that two faces share.
pub fn volume_coordinates(point: FacePoint) -> DVec3 {
    let [u, v, normal] = axes(point.face);
    let mut volume = DVec3::ZERO;
    volume[u] = point.uv.x;
    volume[v] = point.uv.y;
    volume[normal] = f64::from(point.face % 2);
    volume
}

/// From volume coordinates onto the cube from -1 to 1.
pub fn warp(volume: DVec3) -> DVec3 {
    volume.map(|share| {
        // The tangent of 45 degrees does not round to 1, and faces must meet exactly.
        if share == 0.0 || share == 1.0 {
            return share * 2.0 - 1.0;
        }
        let angle = (share - 0.5) * FRAC_PI_2;
        angle.tan()
    })
}

/// The unit vector from the centre through a point.
pub fn direction(point: FacePoint) -> DVec3 {
    warp(volume_coordinates(point)).normalize()
}

/// The inverse of [`direction`], for a vector of any length.
pub fn locate(direction: DVec3) -> FacePoint {
    let normal = direction.abs().max_position();
    let face = face_along(normal, direction[normal] > 0.0);
    let [u, v, _] = axes(face);
    let warped = DVec2::new(direction[u], direction[v]) / direction[normal].abs();
    let uv = warped.map(|tangent| (tangent.atan() / FRAC_PI_2 + 0.5).clamp(0.0, 1.0));
    FacePoint { face, uv }
}

/// Folds a point that lies past one edge of its face onto the next face, keeping its place along the edge.
/// Past a corner there is no face.
pub fn fold(point: FacePoint) -> Option<FacePoint> {
    let [u, v, normal] = axes(point.face);
    let mut volume = volume_coordinates(point);
    let outside = |axis: usize| !(0.0..=1.0).contains(&volume[axis]);
    let crossed = match (outside(u), outside(v)) {
        (false, false) => return Some(point),
        (true, true) => return None,
        (true, false) => u,
        (false, true) => v,
    };
    let positive = volume[crossed] > 1.0;
    let beyond = if positive { volume[crossed] - 1.0 } else { -volume[crossed] };
    // What lay beyond the edge now leads away from the old face, whether that is at 0 or at 1.
    volume[normal] = (volume[normal] - beyond).abs();
    let face = face_along(crossed, positive);
    let [u, v, _] = axes(face);
    Some(FacePoint { face, uv: DVec2::new(volume[u], volume[v]) })
}
