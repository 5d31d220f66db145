//! The slopes of a tile's parent, which decide how rough the tile is and which way its gullies run.

use glam::{DVec3, IVec2, Vec2};

use super::Site;
use crate::geo::Shape;
use crate::terrain::tile::SAMPLES;
use crate::terrain::tile::subdivide::COARSE;

/// At the `COARSE` x `COARSE` samples of the parent that lie under the tile. The outermost stay 0.
pub struct Slopes {
    /// Rise over run.
    pub steepness: Vec<f32>,
    /// How many metres one of the tile's cells leads along the contour: a step in x, and one in y.
    pub along_contour_m: [Vec<f32>; 2],
}

/// From one neighbour of a sample to the opposite one.
struct Chord {
    run: DVec3,
    rise_m: f64,
}

impl Slopes {
    pub fn of_parent(under_tile_m: &[f32], site: &Site) -> Self {
        let window = site.coarse.window;
        let blank = || vec![0.0; COARSE * COARSE];
        let mut slopes = Self { steepness: blank(), along_contour_m: [blank(), blank()] };
        for y in 1..COARSE - 1 {
            for x in 1..COARSE - 1 {
                let index = y * COARSE + x;
                let in_parent = y * SAMPLES + x;
                let chord = |step: usize, parent_step: usize| Chord {
                    run: site.coarse.all[index + step] - site.coarse.all[index - step],
                    rise_m: f64::from(under_tile_m[in_parent + parent_step] - under_tile_m[in_parent - parent_step]),
                };
                let chords = [chord(1, 1), chord(COARSE, SAMPLES)];
                match shared_axes(site, window.first + IVec2::new(x as i32, y as i32)) {
                    [true, true] => {
                        let (steepness, along_contour_m) = slope_of(&chords);
                        slopes.steepness[index] = steepness;
                        slopes.along_contour_m[0][index] = along_contour_m.x;
                        slopes.along_contour_m[1][index] = along_contour_m.y;
                    }
                    [true, false] => slopes.steepness[index] = steepness_along_edge(&chords[0]),
                    [false, true] => slopes.steepness[index] = steepness_along_edge(&chords[1]),
                    [false, false] => {}
                }
            }
        }
        slopes
    }
}

/// Whether every tile that has this sample has the same neighbours of it, in x and in y.
fn shared_axes(site: &Site, on_face: IVec2) -> [bool; 2] {
    let is_inside = |step: i32| step != 0 && step != site.coarse.window.span;
    match site.shape {
        Shape::Plane { .. } => [true, true],
        Shape::Cube { .. } => [is_inside(on_face.x), is_inside(on_face.y)],
        Shape::Equirectangular { .. } => [is_inside(on_face.y); 2],
    }
}

/// On average, a slope is steeper by this than it is along any one line.
fn steepness_along_edge(chord: &Chord) -> f32 {
    (chord.rise_m.abs() / chord.run.length() * std::f64::consts::FRAC_PI_2) as f32
}

/// The chords need be neither of one length nor at a right angle.
fn slope_of([x, y]: &[Chord; 2]) -> (f32, Vec2) {
    // This runs along the contour, and is as long as the steepness times the area between the chords.
    let contour = x.run * y.rise_m - y.run * x.rise_m;
    let steepness = contour.length() / x.run.cross(y.run).length();
    let direction = contour.normalize_or_zero();
    // A chord spans four of the tile's cells.
    let along_contour_m = Vec2::new(direction.dot(x.run) as f32, direction.dot(y.run) as f32) / 4.0;
    (steepness as f32, along_contour_m)
}
