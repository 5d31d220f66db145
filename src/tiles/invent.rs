//! Invented relief: each level past the data adds one octave of roughness, craters and rocks.
//!
//! It is added to tiles as they load, so bounds, collision, normals and shadows see it like any
//! other height. Every value follows from the sample's place and its parent, so neighbours agree.

use glam::{DVec2, IVec2, Vec2};

use super::derive::{COARSE, quadrant_start, subdivide};
use super::{APRON, CELLS, SAMPLES, sample_index};
use crate::geo::{Node, Shape, cube};
use crate::scene::Interpolation;

/// An octave's height on level ground, in cells.
const PLAIN_ROUGHNESS: f32 = 0.022;
/// What each unit of slope adds to that: cliffs are rougher than plains.
const SLOPE_ROUGHNESS: f32 = 0.30;
const STEEPEST_SLOPE: f32 = 0.55;
/// Larger craters would be mistaken for real ones.
const CRATER_CELLS_M: std::ops::Range<f32> = 0.5..1400.0;
const ROCK_CELLS_M: std::ops::Range<f32> = 0.0..0.7;

/// About how far a level's triangles lie from all the relief that is invented below it.
pub fn invented_error_m(cell_m: f64, strength: f64) -> f64 {
    cell_m * strength * 0.05
}

pub fn add_relief(samples_m: &mut [f32], parent_m: &[f32], shape: &Shape, node: Node, strength: f32) {
    let cell_m = (shape.root_size_m() * node.size_uv() / CELLS as f64).as_vec2();
    add_roughness(samples_m, parent_m, shape, node, cell_m, strength);

    let squeeze = Vec2::new(width_share(shape, node.point(DVec2::splat(0.5)).uv.y), 1.0);
    let stretch = cell_m * squeeze / (cell_m * squeeze).min_element();
    let size_m = (cell_m * squeeze).min_element();
    if CRATER_CELLS_M.contains(&size_m) {
        scatter(node, 32, 0.16, |centre, [size, age]| {
            let radius = 3.0 + 5.0 * size * size;
            let depth_m = (0.34 * radius * size_m).min(9.0 * (radius * size_m).sqrt()) * (0.12 + 0.88 * age.powi(3));
            stamp(samples_m, centre(radius * 1.7), radius * 1.7, stretch, |share| {
                crater(share * 1.7) * depth_m * strength
            });
        });
    }
    if ROCK_CELLS_M.contains(&size_m) {
        scatter(node, 16, 0.2 - 0.25 * size_m, |centre, [size, height]| {
            let radius = 1.3 + 1.6 * size * size;
            let height_m = radius * size_m * (0.25 + 0.45 * height) * strength;
            stamp(samples_m, centre(radius), radius, stretch, |share| (1.0 - share.powi(3)) * height_m);
        });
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

fn add_roughness(samples_m: &mut [f32], parent_m: &[f32], shape: &Shape, node: Node, cell_m: Vec2, strength: f32) {
    let span = (CELLS as i32 / 2) << node.level;
    let first = node.xy().as_ivec2() * (CELLS as i32 / 2) - APRON as i32;
    let parent_m = &parent_m[quadrant_start(node.quadrant())..];
    let on_cube = matches!(shape, Shape::Cube { .. });
    let (mut noise, mut amplitude_m) = (vec![0.0; COARSE * COARSE], vec![0.0; COARSE * COARSE]);
    for y in 0..COARSE {
        let width = width_share(shape, f64::from(first.y + y as i32) / f64::from(span));
        let scale_m = strength * cell_m.y.min(cell_m.x * width);
        for x in 0..COARSE {
            let at = first + IVec2::new(x as i32, y as i32);
            noise[y * COARSE + x] = unit(hash(place(shape, node.face, at, span), node.level.into())) * 2.0 - 1.0;
            if x.min(y) == 0 || x.max(y) == COARSE - 1 {
                continue;
            }
            // Two faces see different slopes across the edge they share, so only the slope along it counts.
            let rise = |coordinate: i32, step: usize| match on_cube && (coordinate == 0 || coordinate == span) {
                true => 0.0,
                false => parent_m[y * SAMPLES + x + step] - parent_m[y * SAMPLES + x - step],
            };
            let slope = (Vec2::new(rise(at.x, 1), rise(at.y, SAMPLES)) / (cell_m * 4.0)).length();
            amplitude_m[y * COARSE + x] = scale_m * (PLAIN_ROUGHNESS + SLOPE_ROUGHNESS * slope.min(STEEPEST_SLOPE));
        }
    }
    let noise = subdivide(&noise, COARSE, Interpolation::Cubic);
    let amplitude_m = subdivide(&amplitude_m, COARSE, Interpolation::Linear);
    for ((sample, noise), amplitude_m) in samples_m.iter_mut().zip(noise).zip(amplitude_m) {
        *sample += noise * amplitude_m;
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
fn scatter(node: Node, plot_cells: usize, chance: f32, mut feature: impl FnMut(&dyn Fn(f32) -> Vec2, [f32; 2])) {
    let plots = (CELLS / plot_cells) as i32;
    for plot in (0..plots * plots).map(|index| IVec2::new(index % plots, index / plots)) {
        let at = node.xy().as_ivec2() * plots + plot;
        let random = |draw: u32| {
            unit(hash([at.x, at.y, node.face.into()], u32::from(node.level) + 32 * (draw + plot_cells as u32)))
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
