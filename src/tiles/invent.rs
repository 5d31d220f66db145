//! Invented relief: each level past the data adds one octave of roughness, gullies, craters and rocks.
//!
//! It is added to tiles as they load, so bounds, collision, normals and shadows see it like any
//! other height. Every value follows from the sample's place and its parent, so neighbours agree.

use glam::{DVec2, IVec2, Vec2, Vec2Swizzles, Vec4};

use super::derive::{COARSE, quadrant_start, subdivide};
use super::{APRON, CELLS, SAMPLES, sample_index};
use crate::geo::{Node, Shape, cube};
use crate::scene::Interpolation;

/// An octave's height on level ground, in cells.
const PLAIN_ROUGHNESS: f32 = 0.022;
/// What each unit of slope adds to that: cliffs are rougher than plains.
const SLOPE_ROUGHNESS: f32 = 0.30;
const STEEPEST_SLOPE: f32 = 0.55;
/// The slope of a gully's sides, as a share of the slope that it runs down.
const GULLY_STEEPNESS: f32 = 0.8;
const GULLY_SPACING_CELLS: f32 = 5.5;
/// Gullies keep their phase within plots of this many cells, and blend from one to the next.
const GULLY_PLOT_CELLS: i32 = 8;
/// Larger craters would be mistaken for real ones.
const CRATER_CELLS_M: std::ops::Range<f32> = 0.5..1400.0;
const ROCK_CELLS_M: std::ops::Range<f32> = 0.0..0.7;

/// About how far a level's triangles lie from all the relief that is invented below it.
pub fn invented_error_m(cell_m: f64, strength: f64) -> f64 {
    cell_m * strength * 0.08
}

pub fn add_relief(samples_m: &mut [f32], parent_m: &[f32], shape: &Shape, node: Node, strength: f32) {
    let cell_m = (shape.root_size_m() * node.size_uv() / CELLS as f64).as_vec2();
    let slopes = parent_slopes(parent_m, shape, node, cell_m);
    add_roughness(samples_m, &slopes, shape, node, cell_m, strength);
    add_gullies(samples_m, &slopes, shape, node, cell_m, strength);

    let squeeze = Vec2::new(width_share(shape, node.point(DVec2::splat(0.5)).uv.y), 1.0);
    let stretch = cell_m * squeeze / (cell_m * squeeze).min_element();
    let size_m = (cell_m * squeeze).min_element();
    if CRATER_CELLS_M.contains(&size_m) {
        scatter(node, 32, 0, (0.1 + size_m / 200.0).min(0.5), |centre, [size, age]| {
            let radius = 3.0 + 5.0 * size * size;
            let depth_m = (0.34 * radius * size_m).min(9.0 * (radius * size_m).sqrt()) * (0.12 + 0.88 * age.powi(3));
            stamp(samples_m, centre(radius * 1.7), radius * 1.7, stretch, |share| {
                crater(share * 1.7) * depth_m * strength
            });
        });
    }
    if ROCK_CELLS_M.contains(&size_m) {
        for seed in 1..=3 {
            scatter(node, 16, seed, (0.035 / size_m).powf(1.2), |centre, [size, height]| {
                let radius = 1.2 + 3.0 * size.powi(4);
                let height_m = radius * size_m * (0.2 + 0.4 * height) * strength;
                let squash = stretch * (1.0 + 0.5 * Vec2::new((size * 64.0).fract(), (height * 64.0).fract()));
                stamp(samples_m, centre(radius), radius, squash, |share| (1.0 - share.powi(4)) * height_m);
            });
        }
    }
}

/// How much narrower than at the equator a cell is.
fn width_share(shape: &Shape, v: f64) -> f32 {
    match shape {
        Shape::Equirectangular { .. } if v <= 0.0 || v >= 1.0 => 0.0,
        Shape::Equirectangular { .. } => (v * std::f64::consts::PI).sin() as f32,
        _ => 1.0,
    }
}

/// The first of the parent's samples under a tile's apron, and how many of them span a face.
fn coarse_frame(node: Node) -> (IVec2, i32) {
    (node.xy().as_ivec2() * (CELLS as i32 / 2) - APRON as i32, (CELLS as i32 / 2) << node.level)
}

/// Along x and along y, at the parent's samples.
fn parent_slopes(parent_m: &[f32], shape: &Shape, node: Node, cell_m: Vec2) -> [Vec<f32>; 2] {
    let ((first, span), parent_m) = (coarse_frame(node), &parent_m[quadrant_start(node.quadrant())..]);
    [(0, 1), (1, SAMPLES)].map(|(axis, step)| {
        let mut slopes = vec![0.0; COARSE * COARSE];
        for [x, y] in (1..COARSE - 1).flat_map(|y| (1..COARSE - 1).map(move |x| [x, y])) {
            // Two faces see different slopes across the edge they share, so only the slope along it counts.
            if !matches!(shape, Shape::Cube { .. }) || ![0, span].contains(&(first[axis] + [x, y][axis] as i32)) {
                let at = y * SAMPLES + x;
                slopes[y * COARSE + x] = (parent_m[at + step] - parent_m[at - step]) / (4.0 * cell_m[axis]);
            }
        }
        slopes
    })
}

fn add_roughness(
    samples_m: &mut [f32],
    slopes: &[Vec<f32>; 2],
    shape: &Shape,
    node: Node,
    cell_m: Vec2,
    strength: f32,
) {
    let (first, span) = coarse_frame(node);
    let (mut noise, mut amplitude_m) = (vec![0.0; COARSE * COARSE], vec![0.0; COARSE * COARSE]);
    for y in 0..COARSE {
        let width = width_share(shape, f64::from(first.y + y as i32) / f64::from(span));
        let scale_m = strength * cell_m.y.min(cell_m.x * width);
        for (x, index) in (y * COARSE..(y + 1) * COARSE).enumerate() {
            let at = first + IVec2::new(x as i32, y as i32);
            noise[index] = unit(hash(place(shape, node.face, at, span), node.level.into())) * 2.0 - 1.0;
            let slope = Vec2::new(slopes[0][index], slopes[1][index]).length();
            amplitude_m[index] = scale_m * (PLAIN_ROUGHNESS + SLOPE_ROUGHNESS * slope.min(STEEPEST_SLOPE));
        }
    }
    let noise = subdivide(&noise, COARSE, Interpolation::Cubic);
    let amplitude_m = subdivide(&amplitude_m, COARSE, Interpolation::Linear);
    for ((sample, noise), amplitude_m) in samples_m.iter_mut().zip(noise).zip(amplitude_m) {
        *sample += noise * amplitude_m;
    }
}

/// Spurs and gullies that run straight downhill. The next octave runs down their sides, so they branch.
fn add_gullies(samples_m: &mut [f32], slopes: &[Vec<f32>; 2], shape: &Shape, node: Node, cell_m: Vec2, strength: f32) {
    const PLOTS: usize = CELLS / GULLY_PLOT_CELLS as usize + 3;
    // Up close a slope is scree, and far off the real shapes must still show.
    let strength = strength * (cell_m.y / 60.0).sqrt().min(800.0 / cell_m.y).min(1.0);
    let (corner, span) = (node.xy().as_ivec2() * CELLS as i32, (CELLS as i32) << node.level);
    let phase = |index: usize| {
        let plot = corner / GULLY_PLOT_CELLS + IVec2::new((index % PLOTS) as i32, (index / PLOTS) as i32) - 1;
        unit(hash(place(shape, node.face, plot, span / GULLY_PLOT_CELLS), u32::from(node.level) + 32))
    };
    let phases: Vec<f32> = (0..PLOTS * PLOTS).map(phase).collect();
    let slopes = slopes.each_ref().map(|slopes| subdivide(slopes, COARSE, Interpolation::Linear));
    for y in 0..SAMPLES {
        let width = width_share(shape, f64::from(corner.y + y as i32 - APRON as i32) / f64::from(span));
        let scale_m = strength * cell_m.y.min(cell_m.x * width) * GULLY_STEEPNESS * GULLY_SPACING_CELLS / 4.0;
        for (x, index) in (y * SAMPLES..(y + 1) * SAMPLES).enumerate() {
            let uphill = Vec2::new(slopes[0][index], slopes[1][index]);
            let (slope, at) = (uphill.length(), IVec2::new(x as i32, y as i32) - APRON as i32);
            // Plains have none, and cliffs get no steeper.
            let mut steepness = (1.5 * (slope - 0.05)).min(slope).min(0.6 * (0.85 - slope));
            if matches!(shape, Shape::Cube { .. }) {
                // Two faces would not agree on the way downhill.
                steepness *= ((corner + at).min(span - corner - at).min_element() as f32 / 2.0).clamp(0.0, 1.0);
            }
            if steepness <= 0.0 {
                continue;
            }
            let (plot, within) =
                ((at + GULLY_PLOT_CELLS) / GULLY_PLOT_CELLS, (at + GULLY_PLOT_CELLS) % GULLY_PLOT_CELLS);
            let (across, within) = (uphill.perp() / (slope * GULLY_SPACING_CELLS), within.as_vec2());
            let [from_x, from_y] = [within.x, within.y].map(|cells| Vec2::new(cells, cells - GULLY_PLOT_CELLS as f32));
            let [from_x, from_y] = [from_x.xyxy(), from_y.xxyy()];
            let first = plot.y as usize * PLOTS + plot.x as usize;
            let turns = Vec4::from([0, 1, PLOTS, PLOTS + 1].map(|step| phases[first + step]))
                + from_x * across.x
                + from_y * across.y;
            let weights =
                (1.0 - from_x.abs() / GULLY_PLOT_CELLS as f32) * (1.0 - from_y.abs() / GULLY_PLOT_CELLS as f32);
            let zigzag = (turns - turns.floor() - 0.5).abs() * 4.0 - 1.0;
            samples_m[index] += zigzag.dot(weights) / weights.length() * steepness * scale_m;
        }
    }
}

/// Coordinates that are equal wherever two faces, or the two sides of a seam, meet.
fn place(shape: &Shape, face: u8, at: IVec2, span: i32) -> [i32; 3] {
    match shape {
        Shape::Plane { .. } => [at.x, at.y, 0],
        Shape::Equirectangular { .. } => [at.x & (span - 1), at.y, 0],
        Shape::Cube { .. } => {
            let ([u, v, normal], mut place) = (cube::axes(face), [0; 3]);
            (place[u], place[v], place[normal]) = (at.x, at.y, span * i32::from(face % 2));
            place
        }
    }
}

/// Gives a `chance` of the tile's plots one feature each. `feature` gets two random shares, and a function
/// from its reach to a centre that keeps it inside the plot, and so out of every neighbour's apron.
fn scatter(
    node: Node,
    plot_cells: usize,
    seed: u32,
    chance: f32,
    mut feature: impl FnMut(&dyn Fn(f32) -> Vec2, [f32; 2]),
) {
    let plots = (CELLS / plot_cells) as i32;
    for plot in (0..plots * plots).map(|index| IVec2::new(index % plots, index / plots)) {
        let at = node.xy().as_ivec2() * plots + plot;
        let random = |draw: u32| {
            unit(hash([at.x, at.y, node.face.into()], u32::from(node.level) + 32 * (draw + 8 * (seed + 1))))
        };
        if random(0) < chance {
            let centre = |reach: f32| {
                let margin = reach + APRON as f32;
                plot.as_vec2() * plot_cells as f32
                    + margin
                    + Vec2::new(random(1), random(2)) * (plot_cells as f32 - 2.0 * margin)
            };
            feature(&centre, [random(3), random(4)]);
        }
    }
}

/// Adds a round `profile`, a function of the share of `reach` from the centre.
fn stamp(samples_m: &mut [f32], centre: Vec2, reach: f32, stretch: Vec2, profile: impl Fn(f32) -> f32) {
    let (low, high) = ((centre - reach).ceil().as_uvec2(), (centre + reach).floor().as_uvec2());
    for y in low.y..=high.y {
        for x in low.x..=high.x {
            let share = ((Vec2::new(x as f32, y as f32) - centre) * stretch).length() / reach;
            if share < 1.0 {
                samples_m[sample_index(x as usize, y as usize)] += profile(share);
            }
        }
    }
}

/// A bowl of depth 1 inside a raised rim, at a distance in radii.
fn crater(distance: f32) -> f32 {
    const RIM: f32 = 0.25;
    if distance < 1.0 { distance.powf(2.5) - 1.0 + RIM } else { RIM * ((1.7 - distance) / 0.7).powi(2) }
}

fn hash([x, y, z]: [i32; 3], seed: u32) -> u32 {
    let mix = |state: u32, word: u32| {
        let product = (state ^ word).wrapping_mul(0x9E37_79B1);
        product ^ product >> 15
    };
    [seed, x as u32, y as u32, z as u32, 0].into_iter().fold(0x5EED_1234, mix)
}

fn unit(hash: u32) -> f32 {
    (hash >> 8) as f32 / (1 << 24) as f32
}
