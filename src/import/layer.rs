//! A raster placed on the terrain, and resampled into tiles.
//!
//! A sample's value depends on its place alone, never on the tile that asks, so shared samples are identical.

use std::sync::Arc;

use anyhow::Result;
use glam::{DAffine2, DVec2, IVec2, UVec2};

use super::fill::Grid;
use super::memo::Memo;
use super::raster::Raster;
use super::survey::Survey;
use crate::geo::{FacePoint, Georef, Node, Shape};
use crate::tiles::{APRON, CELLS, SAMPLES};

const BLOCK_BITS: i32 = 8;
/// A block has one sample before it and two after, so that a cubic's samples lie in one block.
const BLOCK_SIDE: usize = (1 << BLOCK_BITS) + 3;
const BLOCK_CACHE_BYTES: usize = 200 << 20;
/// Data this far round a block shapes the filling of its voids.
const FILL_MARGIN: usize = 31;
/// Positions in the raster are computed every so many cells and interpolated between...
const MESH_CELLS: i32 = 16;
/// ...unless that would be off by more than this many of its samples.
const MESH_TOLERANCE: f64 = 0.02;

/// How a point of the terrain finds its place in a raster.
pub enum Placement {
    /// Straight from face coordinates.
    Affine(DAffine2),
    /// By longitude and latitude, on a globe.
    OnGlobe,
    /// Through the map coordinates of a plane: from face coordinates to its samples, and from those on.
    OnPlane(DAffine2, Georef),
}

pub struct Layer {
    pub raster: Raster,
    pub survey: Survey,
    pub placement: Placement,
    /// The first tile level that is as fine as the raster.
    pub level: u8,
    /// Samples over which it fades in from its edges and large voids; `None` if it lies under everything.
    pub feather: Option<f32>,
    blocks: Memo<IVec2, Vec<Vec<f32>>>,
}

/// One tile's worth of a layer.
pub struct Resampled {
    pub channels: Vec<Vec<f32>>,
    /// For an overlay its feathered weight; for the ground, whether there is data.
    pub weights: Vec<f32>,
}

impl Layer {
    pub fn new(raster: Raster, survey: Survey, placement: Placement, level: u8, feather: Option<f32>) -> Self {
        let blocks = Memo::new(BLOCK_CACHE_BYTES / (BLOCK_SIDE * BLOCK_SIDE * 4 * raster.channels));
        Self { raster, survey, placement, level, feather, blocks }
    }

    pub fn release_memory(&self) {
        self.blocks.clear();
    }

    /// Columns and rows of the raster, or NaN.
    pub fn locate(&self, shape: &Shape, points: impl Iterator<Item = FacePoint>) -> Result<Vec<DVec2>> {
        let points = points.map(|point| shape.wrap(point));
        let mut found: Vec<DVec2> = match &self.placement {
            Placement::Affine(affine) | Placement::OnPlane(affine, _) => {
                points.map(|point| affine.transform_point2(point.uv)).collect()
            }
            Placement::OnGlobe => points.map(|point| shape.coordinates(point)).collect(),
        };
        if let Placement::OnPlane(_, plane) = &self.placement {
            plane.to_lon_lat(&mut found)?;
        }
        if let Some(georef) = self.raster.georef.as_ref().filter(|_| !matches!(self.placement, Placement::Affine(_))) {
            georef.to_samples(&mut found)?;
        }
        Ok(found)
    }

    /// False only if the tile and its apron hold none of the layer.
    pub fn may_touch(&self, shape: &Shape, node: Node) -> Result<bool> {
        // Tiles this large bend too much in a map's coordinates to be bounded by a few points.
        if self.feather.is_none() || node.level < 3 {
            return Ok(true);
        }
        let share = |at: i32| DVec2::new(f64::from(at % 9), f64::from(at / 9)) / 8.0 * 1.04 - 0.02;
        let found = self.locate(shape, (0..81).map(|at| node.point(share(at))))?;
        let finite = || found.iter().copied().filter(|point| point.is_finite());
        let (low, high) = (finite().fold(DVec2::INFINITY, DVec2::min), finite().fold(DVec2::NEG_INFINITY, DVec2::max));
        Ok(low.is_finite() && self.survey.has_data_between(low - (high - low) * 0.05, high + (high - low) * 0.05))
    }

    pub fn weight(&self, sample: DVec2) -> f32 {
        let Some(feather) = self.feather else { return f32::from(self.survey.clearance(sample) > 0.0) };
        let mut inside = (sample + 0.5).min(self.raster.size.as_dvec2() - 0.5 - sample);
        match &self.raster.georef {
            Some(georef) if georef.covers_globe() => inside = DVec2::INFINITY,
            Some(georef) if georef.columns_per_turn().is_some() => inside.x = f64::INFINITY,
            _ => {}
        }
        let share = ((inside.min_element() as f32).min(self.survey.clearance(sample)) / feather).clamp(0.0, 1.0);
        if sample.is_finite() { share * share * (3.0 - 2.0 * share) } else { 0.0 }
    }

    /// Values are NaN where an overlay has no weight.
    pub fn resample(&self, shape: &Shape, node: Node, cubic: bool) -> Result<Resampled> {
        self.sample(&self.positions(shape, node)?, cubic)
    }

    pub fn sample(&self, positions: &[DVec2], cubic: bool) -> Result<Resampled> {
        let whole = self.feather.is_none() && self.survey.large_void_samples == 0;
        let weights =
            if whole { vec![1.0; positions.len()] } else { positions.iter().map(|&at| self.weight(at)).collect() };
        let mut channels = vec![vec![f32::NAN; positions.len()]; self.raster.channels];
        let (mut block_at, mut block) = (IVec2::MIN, Arc::default());
        let limit = self.raster.size.as_dvec2();
        for (index, position) in positions.iter().enumerate() {
            if self.feather.is_some() && weights[index] == 0.0 {
                continue;
            }
            // Shifted to be positive, where truncation is `floor` without a call.
            let shifted = position.clamp(DVec2::NEG_ONE, limit) + 1.0;
            let cell = shifted.as_ivec2();
            let share = (shifted - cell.as_dvec2()).as_vec2();
            if cell >> BLOCK_BITS != block_at {
                block_at = cell >> BLOCK_BITS;
                block = self.blocks.get(block_at, || self.read_block(block_at))?;
            }
            let within = (cell - (block_at << BLOCK_BITS)).as_usizevec2();
            for (out, values) in channels.iter_mut().zip(block.iter()) {
                let near = &values[within.y * BLOCK_SIDE + within.x..][..3 * BLOCK_SIDE + 4];
                out[index] = if cubic {
                    catmull_rom(
                        [0, 1, 2, 3].map(|y| catmull_rom([0, 1, 2, 3].map(|x| near[y * BLOCK_SIDE + x]), share.x)),
                        share.y,
                    )
                } else {
                    let along = |at: usize| near[at] + (near[at + 1] - near[at]) * share.x;
                    along(BLOCK_SIDE + 1) + (along(2 * BLOCK_SIDE + 1) - along(BLOCK_SIDE + 1)) * share.y
                };
            }
        }
        Ok(Resampled { channels, weights })
    }

    /// Where each sample of a tile lies in the raster.
    fn positions(&self, shape: &Shape, node: Node) -> Result<Vec<DVec2>> {
        const KNOTS: usize = CELLS / MESH_CELLS as usize + 5;
        let (corner, span) = (node.xy().as_ivec2() * CELLS as i32, (CELLS as i32) << node.level);
        let point = |cell: IVec2| FacePoint { face: node.face, uv: (corner + cell).as_dvec2() / f64::from(span) };
        let knot_cell = |at: usize| (IVec2::new((at % KNOTS) as i32, (at / KNOTS) as i32) - 2) * MESH_CELLS;
        let knots = self.locate(shape, (0..KNOTS * KNOTS).map(|at| point(knot_cell(at))))?;
        let is_straight = |at: usize, step: usize| {
            (knots[at - step] + knots[at + step] - 2.0 * knots[at]).length() < 8.0 * MESH_TOLERANCE
        };

        let (mut positions, mut exact) = (vec![DVec2::NAN; SAMPLES * SAMPLES], Vec::new());
        let cells = -(APRON as i32)..(CELLS + APRON + 1) as i32;
        for at in (1..KNOTS - 2).flat_map(|y| (1..KNOTS - 2).map(move |x| y * KNOTS + x)) {
            let straight =
                [at, at + 1, at + KNOTS, at + KNOTS + 1].iter().all(|&at| is_straight(at, 1) && is_straight(at, KNOTS));
            let first = knot_cell(at);
            for y in first.y.max(cells.start)..(first.y + MESH_CELLS).min(cells.end) {
                let share = f64::from(y - first.y) / f64::from(MESH_CELLS);
                let [left, right] = [at, at + 1].map(|at| knots[at] + (knots[at + KNOTS] - knots[at]) * share);
                let step = (right - left) / f64::from(MESH_CELLS);
                for x in first.x.max(cells.start)..(first.x + MESH_CELLS).min(cells.end) {
                    let index = (y - cells.start) as usize * SAMPLES + (x - cells.start) as usize;
                    // The next face has another mesh, so the edge between them takes neither.
                    if straight && (corner.x + x) & (span - 1) != 0 && (corner.y + y) & (span - 1) != 0 {
                        positions[index] = left + step * f64::from(x - first.x);
                    } else {
                        exact.push((index, IVec2::new(x, y)));
                    }
                }
            }
        }
        for ((index, _), position) in exact.iter().zip(self.locate(shape, exact.iter().map(|&(_, cell)| point(cell)))?)
        {
            positions[*index] = position;
        }
        Ok(positions)
    }

    fn read_block(&self, block: IVec2) -> Result<Vec<Vec<f32>>> {
        // One for the shift in `sample`, one for the cubic's reach.
        let corner = (block << BLOCK_BITS) - 2;
        let read_channel = |channel| {
            let values = self.raster.read_padded(channel, corner, UVec2::splat(BLOCK_SIDE as u32))?;
            if !values.iter().fold(false, |found, value| found | value.is_nan()) {
                return Ok(values);
            }
            let (corner, side) = (corner - FILL_MARGIN as i32, BLOCK_SIDE + 2 * FILL_MARGIN);
            let size = UVec2::splat(side as u32);
            let mut grid = Grid { size, values: self.raster.read_padded(channel, corner, size)? };
            grid.fill(3, &|at| self.survey.guess(channel, corner.as_dvec2() + at.as_dvec2()));
            let rows = grid.values.chunks_exact(side).skip(FILL_MARGIN).take(BLOCK_SIDE);
            Ok(rows.flat_map(|row| &row[FILL_MARGIN..][..BLOCK_SIDE]).copied().collect())
        };
        (0..self.raster.channels).map(read_channel).collect()
    }
}

fn catmull_rom([a, b, c, d]: [f32; 4], t: f32) -> f32 {
    let (a, c, d) = (a - b, c - b, d - b);
    b + 0.5 * t * (c - a + t * (2.0 * a + 4.0 * c - d + t * (d - a - 3.0 * c)))
}
