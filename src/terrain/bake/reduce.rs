//! Filters the tiles of one level into a tile of the level above.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, IVec2};

use crate::geo::{FacePoint, Node, Shape, union};
use crate::terrain::tile::{APRON, CELLS, SAMPLES, sample_index};

/// Fine samples that the filter reads on each side of a coarse one.
const REACH: usize = 2;
/// From a window's first sample to the one under its tile's corner.
pub const WINDOW_MARGIN: usize = 2 * APRON + REACH;
/// Samples along a side of a window.
pub const WINDOW: usize = 2 * CELLS + 1 + 2 * WINDOW_MARGIN;

/// A square of samples: a tile, or the window of finer ones under it.
pub struct Planes {
    /// NaN where there is nothing.
    pub channels: Vec<Vec<f32>>,
    /// From 0 to 1; `None` is 1 throughout.
    pub coverage: Option<Vec<f32>>,
}

impl Planes {
    pub fn covers_anything(&self) -> bool {
        self.coverage.as_ref().is_none_or(|shares| shares.iter().any(|&share| share > 0.0))
    }

    /// Copies a run of `tile` into this window, from index `to` on. A tile that is not stored covers nothing.
    fn copy_run(&mut self, to: usize, tile: Option<&Planes>, run: &Run) {
        let from = run.first_index..run.first_index + run.length;
        let to = to..to + run.length;
        let Some(tile) = tile else {
            self.window_coverage()[to].fill(0.0);
            return;
        };
        // A tile's last channel stands in for any that it lacks.
        for (index, own) in self.channels.iter_mut().enumerate() {
            let theirs = &tile.channels[index.min(tile.channels.len() - 1)];
            own[to.clone()].copy_from_slice(&theirs[from.clone()]);
        }
        if let Some(shares) = &tile.coverage {
            self.window_coverage()[to].copy_from_slice(&shares[from]);
        }
    }

    fn window_coverage(&mut self) -> &mut [f32] {
        self.coverage.get_or_insert_with(|| vec![1.0; WINDOW * WINDOW])
    }
}

/// The last sample of a level along each axis of a face.
pub fn last_sample(shape: &Shape, level: u8) -> IVec2 {
    (shape.extent_uv() * f64::from((CELLS as u32) << level)).ceil().as_ivec2()
}

/// Samples that lie side by side both in a window and in one tile.
struct Run {
    owner: Node,
    first_index: usize,
    length: usize,
}

/// The run that starts at sample `at` of a face's level. Off the face, it is the one sample that stands in.
fn run_at(shape: &Shape, level: u8, mut face: u8, mut at: IVec2, last: IVec2) -> Run {
    let cells = CELLS as i32;
    let is_plane = shape.radius_m().is_none();
    // Above and below a plane, its edge rows repeat whole.
    let in_order = (0..=last.x).contains(&at.x) && (is_plane || (0..=last.y).contains(&at.y));
    if is_plane {
        at = at.clamp(IVec2::ZERO, last);
    } else if !in_order {
        let face_cells = f64::from(cells << level);
        let wrapped = shape.wrap(FacePoint { face, uv: at.as_dvec2() / face_cells });
        face = wrapped.face;
        at = (wrapped.uv * DVec2::splat(face_cells)).round().as_ivec2();
    }
    let tile = (at / cells).min((last - 1) / cells);
    let within = at - tile * cells;
    let length = if in_order { (cells - within.x).min(last.x - at.x).max(1) } else { 1 };
    Run {
        owner: Node { level, face, x: tile.x as u32, y: tile.y as u32 },
        first_index: sample_index(within.x as usize, within.y as usize),
        length: length as usize,
    }
}

/// The next level's samples under `node` and its apron. `load` returns `None` where no tile is stored.
pub fn window(
    shape: &Shape,
    node: Node,
    channels: usize,
    mut load: impl FnMut(Node) -> Result<Arc<Option<Planes>>>,
) -> Result<Planes> {
    let level = node.level + 1;
    let last = last_sample(shape, level);
    let first = node.xy().as_ivec2() * 2 * CELLS as i32 - WINDOW_MARGIN as i32;
    let mut window = Planes { channels: vec![vec![f32::NAN; WINDOW * WINDOW]; channels], coverage: None };
    // At most 16, so a search is quicker than a hash.
    let mut loaded_nodes = Vec::new();
    let mut loaded_tiles = Vec::new();
    for y in 0..WINDOW {
        let mut x = 0;
        while x < WINDOW {
            let mut run = run_at(shape, level, node.face, first + IVec2::new(x as i32, y as i32), last);
            run.length = run.length.min(WINDOW - x);
            let place = loaded_nodes.iter().position(|&loaded| loaded == run.owner).unwrap_or(loaded_nodes.len());
            if place == loaded_nodes.len() {
                loaded_nodes.push(run.owner);
                loaded_tiles.push(load(run.owner)?);
            }
            window.copy_run(y * WINDOW + x, Option::as_ref(&loaded_tiles[place]), &run);
            x += run.length;
        }
    }
    Ok(window)
}

/// The low-pass half of the 5/3 wavelet (Le Gall and Tabatabai, 1988). Lines between its samples fit the
/// fine ones far better than lines between every other sample do, which saves triangles at any error.
/// It is held to the range of its inputs, so that a cliff does not ring.
#[inline]
pub fn fit_lines([a, b, c, d, e]: [f32; 5]) -> f32 {
    let fitted = c + ((b - c) + (d - c)) * 0.25 - ((a - c) + (e - c)) * 0.125;
    let [low, high] = [a, b, d, e].into_iter().fold([c; 2], |range, value| union(range, [value; 2]));
    // Unlike `clamp`, this lets NaN through with no check.
    if fitted < low {
        low
    } else if fitted > high {
        high
    } else {
        fitted
    }
}

/// The filter for colour.
#[inline]
pub fn tent([_, b, c, d, _]: [f32; 5]) -> f32 {
    (b + d) * 0.25 + c * 0.5
}

/// Filters coverage. A coarse sample spreads to the fine ones beside it, so it may take an overlay's value only where
/// they all do; otherwise the overlay would leak past its edge into tiles derived from their parents.
#[inline]
fn least([_, b, c, d, _]: [f32; 5]) -> f32 {
    b.min(c).min(d)
}

/// Halves the first `channels` of a window. Nothing is filtered across the edge of a face, so both faces get the same edge.
pub fn reduce(shape: &Shape, node: Node, window: &Planes, channels: usize, filter: impl Fn([f32; 5]) -> f32) -> Planes {
    Planes {
        channels: window.channels[..channels].iter().map(|fine| halve(shape, node, fine, &filter)).collect(),
        coverage: window.coverage.as_ref().map(|fine| halve(shape, node, fine, least)),
    }
}

/// Filters down the columns into one line, and then along that line.
fn halve(shape: &Shape, node: Node, fine: &[f32], filter: impl Fn([f32; 5]) -> f32) -> Vec<f32> {
    let last = last_sample(shape, node.level + 1);
    let first = node.xy().as_ivec2() * CELLS as i32 - APRON as i32;
    let on_edge = |axis: usize, index: usize| {
        let wraps = axis == 0 && matches!(shape, Shape::Equirectangular { .. });
        let fine_sample = 2 * (first[axis] + index as i32);
        !wraps && (fine_sample == 0 || fine_sample == last[axis])
    };
    // Beside a missing sample, the middle one stands alone.
    let filter_or_middle = |near: [f32; 5]| {
        let filtered = filter(near);
        if filtered.is_nan() { near[REACH] } else { filtered }
    };
    let edge_columns: Vec<usize> = (0..SAMPLES).filter(|&x| on_edge(0, x)).collect();
    let mut coarse = Vec::with_capacity(SAMPLES * SAMPLES);
    let mut line = [0.0; WINDOW];
    for y in 0..SAMPLES {
        let [a, b, c, d, e] = std::array::from_fn(|row| &fine[(2 * y + row) * WINDOW..][..WINDOW]);
        if on_edge(1, y) {
            line.copy_from_slice(c);
        } else {
            for x in 0..WINDOW {
                line[x] = filter_or_middle([a[x], b[x], c[x], d[x], e[x]]);
            }
        }
        let around = |x: usize| [line[x], line[x + 1], line[x + 2], line[x + 3], line[x + 4]];
        coarse.extend((0..SAMPLES).map(|x| filter_or_middle(around(2 * x))));
        for &x in &edge_columns {
            coarse[y * SAMPLES + x] = line[2 * x + REACH];
        }
    }
    coarse
}
