//! Invented rocks: their shapes, and how many there are of each size.
//!
//! Rocks that are wider than D metres cover k exp(-q D) of the ground, where k is what all of them cover and
//! q = 1.79 + 0.152 / k (Golombek and Rapp, 1997). `shaders/meshes/scatter.glsl` draws their sizes from that.

use std::collections::HashMap;

use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;

use super::{add_shape, lods, plain_rule, root_cell_m};
use crate::constants::{MAX_SCATTER_RULES, MAX_SCATTERS};
use crate::geo::Body;
use crate::plan::{Mesh, MeshLibrary, MeshMaterial, MeshTriangle, MeshVertex, ScatterRule};
use crate::terrain::{Description, Dice, Seed, Stream, smooth_noise};

/// Between the rock fields, and in the thickest. On Mars those are about as at the landing sites of Phoenix and Viking 2.
const COVER: [f64; 2] = [0.035, 0.17];
const LUNAR_COVER: [f64; 2] = [0.008, 0.08];

/// Each tile level has the rocks from this many of its cells across to twice that.
const LEAST_WIDTH_CELLS: f64 = 1.5;

/// The least widths of the levels that have any. Smaller stones are left to the ground's shader.
const WIDTHS_M: std::ops::Range<f64> = 0.014..3.0;

/// They show this share as far out as their level does, where the least are two pixels across.
const REACH_SHARE: f64 = 0.72;

const SHAPE_COUNT: i32 = 10;

/// Cells along each face of the cube that is shrunk onto a rock.
const GRID: i32 = 18;

/// A rock is what is left of a ball after so many breaks, and so many chips.
const BREAKS: usize = 13;
const CHIPS: usize = 26;

pub fn add_rocks(library: &mut MeshLibrary, description: &Description) {
    let first = library.shapes.len();
    let meshes: Vec<_> = (0..SHAPE_COUNT).into_par_iter().map(rock_mesh).map(|mesh| (lods::of(&mesh), mesh)).collect();
    for (coarser, mesh) in meshes {
        add_shape(library, mesh, coarser);
    }

    let terrain = &description.terrain;
    let cover =
        if terrain.body() == Body::Moon { LUNAR_COVER } else { COVER }.map(|share| share * terrain.detail.min(2.0));
    let least_width_m = |level: i32| LEAST_WIDTH_CELLS * root_cell_m(&terrain.shape) * 0.5f64.powi(level);
    let levels = (0..40).filter(|&level| WIDTHS_M.contains(&least_width_m(level)));
    for level in levels.take((MAX_SCATTER_RULES - MAX_SCATTERS) as usize) {
        let width_m = least_width_m(level);
        // As many as there would be if all of them were as common, for their area, as the smallest.
        let count_per_m2 = cover_per_m(cover[1], width_m) / (std::f64::consts::FRAC_PI_2 * width_m);
        let rule = plain_rule(description, first..library.shapes.len(), count_per_m2, REACH_SHARE * 0.5f64.powi(level));
        let scales = [width_m, 2.0 * width_m];
        library.scatters.push(ScatterRule { scales, size_m: scales[1], aligns: true, rock_cover: Some(cover), ..rule });
    }
}

/// The share of the ground that rocks of a width cover, for each metre of width. `rockCoverPerM` is its twin in GLSL.
fn cover_per_m(whole_cover: f64, width_m: f64) -> f64 {
    let steepness = 1.79 + 0.152 / whole_cover;
    whole_cover * steepness * (-steepness * width_m).exp()
}

fn random_direction(dice: &mut Dice) -> Vec3 {
    let height = dice.between(-1.0, 1.0);
    (glam::Vec2::from_angle(dice.between(0.0, std::f32::consts::TAU)) * (1.0 - height * height).sqrt()).extend(height)
}

/// One metre across, round its origin. The numbers were chosen by eye.
fn rock_mesh(number: i32) -> Mesh {
    let seed = Seed::new(Stream::Rocks, number);
    let mut dice = seed.at(IVec3::ZERO);

    // Each plane is its normal over its distance, so the rock ends where any dot product reaches 1.
    let mut planes: Vec<Vec3> = (0..BREAKS).map(|_| random_direction(&mut dice) / dice.between(0.5, 0.8)).collect();
    let reach = |planes: &[Vec3], way: Vec3| planes.iter().map(|plane| plane.dot(way)).fold(0.9, f32::max).recip();
    for _ in 0..CHIPS {
        let way = random_direction(&mut dice);
        planes.push(way / (reach(&planes, way) * dice.between(0.9, 1.05)));
    }

    // A joint, along which one side has broken off a little.
    let joint = random_direction(&mut dice);
    let joint_at = dice.between(-0.3, 0.3);
    let point_towards = |way: Vec3| {
        let point = way * reach(&planes, way);
        let noise = |waves: f64| smooth_noise(seed, point.as_dvec3() * waves + DVec3::splat(waves));
        let past_joint = point.dot(joint) - joint_at + 0.12 * noise(2.3);
        let step = 0.07 * (past_joint * 14.0).tanh() + 0.05 * (-(past_joint * 14.0).powi(2)).exp();
        point * (1.0 - step + 0.05 * noise(1.9) + 0.03 * noise(4.3).abs() + 0.012 * noise(9.0))
    };

    let mut mesh = cube_shrunk_onto(point_towards);
    let width =
        mesh.vertices.iter().map(|vertex| vertex.position.length()).sum::<f32>() * 2.0 / mesh.vertices.len() as f32;
    mesh.vertices.iter_mut().for_each(|vertex| vertex.position /= width);
    mesh
}

/// `point_towards` takes a unit vector.
fn cube_shrunk_onto(point_towards: impl Fn(Vec3) -> Vec3) -> Mesh {
    let mut mesh = Mesh { materials: vec![MeshMaterial::MATTE], ..Mesh::default() };
    let mut numbers = HashMap::new();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
        for cell in 0..GRID * GRID {
            let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(x, y)| {
                let mut corner = IVec3::splat(side * GRID);
                corner[(axis + 1) % 3] = side * (2 * (cell % GRID + x) - GRID);
                corner[(axis + 2) % 3] = 2 * (cell / GRID + y) - GRID;
                *numbers.entry(corner).or_insert_with(|| {
                    let position = point_towards(corner.as_vec3().normalize());
                    mesh.vertices.push(MeshVertex { position, color: [u8::MAX; 4], ..MeshVertex::default() });
                    mesh.vertices.len() as u32 - 1
                })
            });
            // The diagonal that bulges keeps the rock's edges sharp.
            let bulge =
                |ends: [u32; 2]| ends.iter().map(|&end| mesh.vertices[end as usize].position).sum::<Vec3>().length();
            let halves = if bulge([a, c]) > bulge([b, d]) { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] };
            mesh.triangles.extend(halves.map(|corners| MeshTriangle { corners, material: 0 }));
        }
    }
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.corners.map(|corner| mesh.vertices[corner as usize].position);
        triangle.corners.iter().for_each(|&corner| mesh.vertices[corner as usize].normal += (b - a).cross(c - a));
    }
    mesh.vertices.iter_mut().for_each(|vertex| vertex.normal = vertex.normal.normalize());
    mesh
}
