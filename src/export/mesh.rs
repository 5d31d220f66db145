//! Right triangles, halved until they pass within an error of every sample (Evans and others, 2001).
//!
//! A triangle splits at the middle of its long side. That sample's flag is shared with the triangle across the side,
//! and is set if a smaller triangle's is, so neighbours always meet at whole edges.

use std::path::Path;

use anyhow::Result;
use glam::{DMat3, DVec2, DVec3, I64Vec2, UVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::glb::{self, Mesh};
use super::grid::{Block, Grid, index_in};
use crate::error::refuse;
use crate::world::World;

/// 8193 x 8193.
const MAX_SAMPLES: u64 = 8193 * 8193;
/// Well within the 4 GB of a glTF file.
const MAX_TRIANGLES: usize = 50_000_000;
/// As a share of the spacing.
const USUAL_ERROR: f64 = 0.1;

/// The right angle is at `apex`, and the three run anticlockwise seen from above.
#[derive(Clone, Copy)]
struct Triangle {
    apex: I64Vec2,
    ends: [I64Vec2; 2],
}

struct Samples {
    size: UVec2,
    /// Metres east, north and up, as the file will hold them. NaN for a void.
    positions: Vec<Vec3>,
    /// Whether the first and last columns are one meridian, and the first and last rows are the poles.
    is_whole_globe: bool,
    splits: Vec<bool>,
}

/// Returns a line that says what was written.
pub fn export(world: &World, grid: &Grid, error_m: Option<f64>, path: &Path) -> Result<String> {
    let size = grid.size();
    if u64::from(size.x) * u64::from(size.y) > MAX_SAMPLES {
        refuse!(
            "{} x {} samples are over a mesh's limit of 8193 x 8193; narrow --bounds, or raise --resolution",
            size.x,
            size.y
        );
    }
    let error_m = error_m.unwrap_or(USUAL_ERROR * grid.spacing_m());
    let (mut samples, origin) = Samples::read(world, grid)?;
    samples.mark_splits(error_m);
    let mesh = samples.mesh()?;
    let extras = serde_json::json!({ "error_m": error_m, "origin": origin });
    crate::output::write_file(path, |out| glb::write(&mesh, extras, out))?;
    Ok(format!("{} triangles, within {} m of {} x {} samples", mesh.triangles.len(), error_m as f32, size.x, size.y))
}

impl Triangle {
    fn middle(self) -> I64Vec2 {
        (self.ends[0] + self.ends[1]) / 2
    }

    /// Half of one cell.
    fn is_smallest(self) -> bool {
        (self.ends[0] - self.apex).abs().element_sum() == 1
    }

    fn halves(self) -> [Self; 2] {
        let apex = self.middle();
        [Self { apex, ends: [self.apex, self.ends[0]] }, Self { apex, ends: [self.ends[1], self.apex] }]
    }

    fn corners(self) -> [I64Vec2; 3] {
        [self.apex, self.ends[0], self.ends[1]]
    }

    fn low(self) -> I64Vec2 {
        self.apex.min(self.ends[0]).min(self.ends[1])
    }

    fn high(self) -> I64Vec2 {
        self.apex.max(self.ends[0]).max(self.ends[1])
    }
}

impl Samples {
    /// Also returns words for where the origin lies.
    fn read(world: &World, grid: &Grid) -> Result<(Self, String)> {
        let shape = world.shape();
        let is_whole_globe = shape.is_globe() && grid.georef.covers_globe();
        let mut grid = grid.clone();
        if is_whole_globe {
            let rows = (180.0 / grid.georef.step().y).round().max(2.0) as u32;
            grid.georef = crate::geo::Georef::whole_globe(UVec2::new(2 * rows + 1, rows + 1), -180.0);
        }
        let mut middle = [grid.georef.middle_sample()];
        grid.to_terrain(world, &mut middle)?;
        let (origin, axes, words) = if is_whole_globe {
            (DVec3::ZERO, DMat3::IDENTITY, "the body's centre".to_owned())
        } else if shape.is_globe() {
            let words = format!("height 0 at longitude {}, latitude {}", middle[0].x, middle[0].y);
            (shape.to_world(middle[0].extend(0.0)), shape.local_frame(middle[0]), words)
        } else {
            (DVec3::ZERO, DMat3::IDENTITY, "height 0 at the terrain's south-west sample".to_owned())
        };

        let heights = grid.heights(world)?;
        let size = heights.size;
        let mut positions = Vec::with_capacity(heights.values_m.len());
        for row in 0..size.y {
            let cells = Block { corner: UVec2::new(0, row), size: UVec2::new(size.x, 1) };
            let mut coordinates: Vec<DVec2> = cells.cells().map(|cell| cell.as_dvec2()).collect();
            grid.to_terrain(world, &mut coordinates)?;
            for (cell, at) in cells.cells().zip(coordinates) {
                let ground = shape.to_world(at.extend(heights.at(cell).into()));
                positions.push((axes.transpose() * (ground - origin)).as_vec3());
            }
        }
        Ok((Self { size, splits: vec![false; positions.len()], positions, is_whole_globe }, words))
    }

    fn last(&self) -> I64Vec2 {
        self.size.as_i64vec2() - 1
    }

    /// `None` past the grid. Samples that are one place on a globe have one index.
    fn index(&self, sample: I64Vec2) -> Option<usize> {
        let last = self.last();
        if sample.cmpgt(last).any() {
            return None;
        }
        let is_doubled = sample.x == last.x || sample.y == 0 || sample.y == last.y;
        let column = if self.is_whole_globe && is_doubled { 0 } else { sample.x };
        Some(index_in(self.size, sample.with_x(column).as_uvec2()))
    }

    fn position(&self, sample: I64Vec2) -> DVec3 {
        self.index(sample).map_or(DVec3::NAN, |index| self.positions[index].as_dvec3())
    }

    /// Two halves of a square that holds the grid, whose side is a power of two.
    fn roots(&self) -> [Triangle; 2] {
        let side = i64::from((self.size.max_element() - 1).next_power_of_two());
        let diagonal = [I64Vec2::ZERO, I64Vec2::splat(side)];
        [
            Triangle { apex: I64Vec2::X * side, ends: diagonal },
            Triangle { apex: I64Vec2::Y * side, ends: [diagonal[1], diagonal[0]] },
        ]
    }

    fn is_outside(&self, triangle: Triangle) -> bool {
        triangle.low().cmpge(self.last()).any()
    }

    /// One whose middle lies past the grid is partly outside it, and so must split.
    fn is_split(&self, triangle: Triangle) -> bool {
        let middle = triangle.middle();
        let is_past_grid = middle.cmpgt(self.last()).any();
        !triangle.is_smallest() && (is_past_grid || self.splits[index_in(self.size, middle.as_uvec2())])
    }

    /// One size of triangle at a time, from the smallest up.
    fn mark_splits(&mut self, error_m: f64) {
        let depth_of_smallest = 2 * self.roots()[0].apex.x.ilog2();
        for depth in (0..depth_of_smallest).rev() {
            for root in self.roots() {
                self.mark_below(root, depth, error_m);
            }
        }
    }

    fn mark_below(&mut self, triangle: Triangle, depth: u32, error_m: f64) {
        if self.is_outside(triangle) {
            return;
        }
        if depth > 0 {
            return triangle.halves().into_iter().for_each(|half| self.mark_below(half, depth - 1, error_m));
        }
        if self.is_split(triangle) {
            return;
        }
        let has_split_half = triangle.halves().into_iter().any(|half| self.is_split(half));
        if has_split_half || self.is_on_seam(triangle) || !self.fits(triangle, error_m) {
            self.splits[index_in(self.size, triangle.middle().as_uvec2())] = true;
        }
    }

    /// Both sides of a globe's seam keep every sample, so that they meet.
    fn is_on_seam(&self, triangle: Triangle) -> bool {
        let [first, second] = triangle.ends;
        self.is_whole_globe && first.x == second.x && (first.x == 0 || first.x == self.last().x)
    }

    /// Whether it passes within the error of every sample in it, or else holds nothing but voids.
    fn fits(&self, triangle: Triangle, error_m: f64) -> bool {
        let [apex, first, second] = triangle.corners().map(|corner| self.position(corner));
        let is_void = apex.is_nan();
        let legs = triangle.ends.map(|end| end - triangle.apex);
        let leg_squared = legs[0].length_squared();
        for y in triangle.low().y..=triangle.high().y {
            for x in triangle.low().x..=triangle.high().x {
                let sample = I64Vec2::new(x, y);
                let [along_first, along_second] = legs.map(|leg| leg.dot(sample - triangle.apex));
                if along_first < 0 || along_second < 0 || along_first + along_second > leg_squared {
                    continue;
                }
                let across = (first - apex) * along_first as f64 + (second - apex) * along_second as f64;
                let own = self.position(sample);
                let is_near = own.distance_squared(apex + across / leg_squared as f64) <= error_m * error_m;
                if !(is_near || is_void && own.is_nan()) {
                    return false;
                }
            }
        }
        true
    }

    fn mesh(&self) -> Result<Mesh> {
        let mut mesh = Mesh::default();
        let mut vertices = FxHashMap::default();
        let mut open = self.roots().to_vec();
        while let Some(triangle) = open.pop() {
            if self.is_outside(triangle) {
                continue;
            }
            if self.is_split(triangle) {
                open.extend(triangle.halves());
                continue;
            }
            let corners = triangle.corners();
            let [a, b, c] = corners.map(|corner| self.index(corner));
            let is_flat_at_pole = a == b || b == c || c == a;
            if is_flat_at_pole || corners.iter().any(|&corner| self.position(corner).is_nan()) {
                continue;
            }
            if mesh.triangles.len() == MAX_TRIANGLES {
                refuse!("the mesh would have over {MAX_TRIANGLES} triangles; raise --error");
            }
            let vertex_of = |corner: I64Vec2| {
                *vertices
                    .entry(self.vertex_key(corner))
                    .or_insert_with(|| mesh.add_vertex(self.position(corner).as_vec3(), self.place_in_picture(corner)))
            };
            let indices = corners.map(vertex_of);
            mesh.triangles.push(indices);
        }
        if mesh.triangles.is_empty() {
            refuse!("there is no cell with heights at its corners, so the mesh would be empty");
        }
        Ok(mesh)
    }

    /// A globe's seam has two vertices in each place, for the two ends of its picture.
    fn vertex_key(&self, sample: I64Vec2) -> usize {
        index_in(self.size, sample.as_uvec2())
    }

    /// In the picture that is exported with the same bounds.
    fn place_in_picture(&self, sample: I64Vec2) -> Vec2 {
        let sample = sample.as_vec2();
        if self.is_whole_globe { sample / self.last().as_vec2() } else { (sample + 0.5) / self.size.as_vec2() }
    }
}
