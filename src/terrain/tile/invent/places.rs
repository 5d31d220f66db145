//! Where the samples of a square grid lie in world space, at height 0.
//!
//! A place comes out bit for bit the same from every tile, level and face that has it.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, IVec2};

use crate::geo::{Shape, cube};

/// Samples are looked up in squares of this many each way.
const BLOCK_SIDE: usize = 12;

/// A square grid over the whole face, and the part of it that is wanted.
#[derive(Clone, Copy)]
pub struct Window {
    pub first: IVec2,
    /// Samples each way.
    pub side: usize,
    /// The grid's steps across a face: a power of two.
    pub span: i32,
}

pub struct Places {
    pub window: Window,
    /// Row by row.
    pub all: Vec<DVec3>,
    /// The corners of a box round them.
    pub bounds: [DVec3; 2],
    blocks: Vec<Block>,
}

/// A square of samples, and a sphere round it.
struct Block {
    first_column: usize,
    first_row: usize,
    centre: DVec3,
    radius_m: f64,
}

impl Places {
    pub fn new(shape: &Shape, face: u8, window: Window) -> Self {
        let shares =
            |first: i32| (0..window.side as i32).map(move |step| f64::from(first + step) / f64::from(window.span));
        let columns: Vec<DVec2> = shares(window.first.x).map(|u| column_terms(shape, u)).collect();
        let rows: Vec<DVec2> = shares(window.first.y).map(|v| row_terms(shape, v)).collect();
        let axes = cube::axes(face);
        let mut all = Vec::with_capacity(window.side * window.side);
        for row in &rows {
            all.extend(columns.iter().map(|column| match *shape {
                Shape::Plane { .. } => DVec3::new(column.x, row.x, 0.0),
                Shape::Equirectangular { radius_m } => (*column * row.x).extend(row.y) * radius_m,
                Shape::Cube { radius_m } => {
                    let mut warp = DVec3::ZERO;
                    warp[axes[0]] = column.x;
                    warp[axes[1]] = row.x;
                    warp[axes[2]] = f64::from(face % 2) * 2.0 - 1.0;
                    warp * (radius_m / warp.length())
                }
            }));
        }
        let bounds = box_round(all.iter().copied());
        let mut places = Self { window, all, bounds, blocks: Vec::new() };
        for first_row in (0..window.side).step_by(BLOCK_SIDE) {
            for first_column in (0..window.side).step_by(BLOCK_SIDE) {
                let [low, high] = box_round(places.in_block(first_column, first_row).map(|index| places.all[index]));
                let radius_m = low.distance(high) / 2.0;
                places.blocks.push(Block { first_column, first_row, centre: low.midpoint(high), radius_m });
            }
        }
        places
    }

    fn in_block(&self, first_column: usize, first_row: usize) -> impl Iterator<Item = usize> + use<> {
        let side = self.window.side;
        let rows = first_row..(first_row + BLOCK_SIDE).min(side);
        rows.flat_map(move |row| {
            (first_column..(first_column + BLOCK_SIDE).min(side)).map(move |column| row * side + column)
        })
    }

    /// Calls `visit` with the index of each sample within `reach_m` of `centre`, and its offset from there.
    pub fn for_each_near(&self, centre: DVec3, reach_m: f64, mut visit: impl FnMut(usize, DVec3)) {
        for block in &self.blocks {
            if block.centre.distance_squared(centre) > (block.radius_m + reach_m).powi(2) {
                continue;
            }
            for index in self.in_block(block.first_column, block.first_row) {
                let offset = self.all[index] - centre;
                if offset.length_squared() < reach_m * reach_m {
                    visit(index, offset);
                }
            }
        }
    }
}

fn box_round(points: impl Iterator<Item = DVec3>) -> [DVec3; 2] {
    points.fold([DVec3::MAX, DVec3::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

/// What a column's places have in common: metres east, the cube's warp, or the longitude's cosine and sine.
fn column_terms(shape: &Shape, u: f64) -> DVec2 {
    match shape {
        Shape::Plane { root_size_m, .. } => DVec2::splat(u * root_size_m.x),
        Shape::Cube { .. } => cube::warp(DVec3::splat(u)).truncate(),
        Shape::Equirectangular { .. } => DVec2::from_angle((u.rem_euclid(1.0) - 0.5) * TAU),
    }
}

fn row_terms(shape: &Shape, v: f64) -> DVec2 {
    match shape {
        Shape::Plane { root_size_m, .. } => DVec2::splat(v * root_size_m.y),
        Shape::Cube { .. } => cube::warp(DVec3::splat(v)).truncate(),
        // The cosine of a right angle does not round to 0, and a pole must be one place.
        Shape::Equirectangular { .. } if v == 0.0 || v == 1.0 => DVec2::new(0.0, v * 2.0 - 1.0),
        Shape::Equirectangular { .. } => DVec2::from_angle((v - 0.5) * PI),
    }
}
