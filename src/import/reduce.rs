//! Filters the tiles of one level into a tile of the level above.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, IVec2};

use crate::geo::{FacePoint, Node, Shape};
use crate::tiles::{APRON, CELLS, SAMPLES, sample_index};

/// Fine samples that the filter reads on each side of a coarse one.
const REACH: usize = 2;
/// From a window's first sample to the one under its tile's corner.
pub const WINDOW_MARGIN: usize = 2 * APRON + REACH;
pub const WINDOW: usize = 2 * CELLS + 1 + 2 * WINDOW_MARGIN;

/// A square of samples: a tile, or the window of finer ones under it.
pub struct Planes {
    /// NaN where there is nothing.
    pub channels: Vec<Vec<f32>>,
    /// From 0 to 1; `None` is 1 throughout.
    pub coverage: Option<Vec<f32>>,
}

/// The last sample of a level along each axis of a face.
pub fn last_sample(shape: &Shape, level: u8) -> IVec2 {
    (shape.extent_uv() * f64::from((CELLS as u32) << level)).ceil().as_ivec2()
}

/// The next level's samples under `node` and its apron. `tile` returns `None` where none is stored.
pub fn window(
    shape: &Shape,
    node: Node,
    channels: usize,
    mut tile: impl FnMut(Node) -> Result<Arc<Option<Planes>>>,
) -> Result<Planes> {
    let (level, cells) = (node.level + 1, CELLS as i32);
    let (last, span) = (last_sample(shape, level), f64::from(cells << level));
    let first = node.xy().as_ivec2() * 2 * cells - WINDOW_MARGIN as i32;
    let (mut values, mut coverage) = (vec![vec![f32::NAN; WINDOW * WINDOW]; channels], None);
    let mut known: Vec<(Node, Arc<Option<Planes>>)> = Vec::new();
    for y in 0..WINDOW {
        let mut x = 0;
        while x < WINDOW {
            let (mut face, mut at) = (node.face, first + IVec2::new(x as i32, y as i32));
            let in_order = (0..=last.x).contains(&at.x) && ((0..=last.y).contains(&at.y) || shape.radius_m().is_none());
            if shape.radius_m().is_none() {
                at = at.clamp(IVec2::ZERO, last);
            } else if !in_order {
                let wrapped = shape.wrap(FacePoint { face, uv: at.as_dvec2() / span });
                (face, at) = (wrapped.face, (wrapped.uv * DVec2::splat(span)).round().as_ivec2());
            }
            let owner = (at / cells).min((last - 1) / cells);
            let within = at - owner * cells;
            let run =
                if in_order { ((cells - within.x).min(last.x - at.x).max(1) as usize).min(WINDOW - x) } else { 1 };
            let owner = Node { level, face, x: owner.x as u32, y: owner.y as u32 };
            let place = match known.iter().position(|(node, _)| *node == owner) {
                Some(place) => place,
                None => {
                    known.push((owner, tile(owner)?));
                    known.len() - 1
                }
            };
            let (from, to) = (sample_index(within.x as usize, within.y as usize), y * WINDOW + x);
            let planes = known[place].1.as_ref().as_ref();
            for (out, channel) in values.iter_mut().zip(planes.iter().flat_map(|planes| &planes.channels)) {
                out[to..to + run].copy_from_slice(&channel[from..from + run]);
            }
            if planes.is_none_or(|planes| planes.coverage.is_some()) {
                let out = &mut coverage.get_or_insert_with(|| vec![1.0; WINDOW * WINDOW])[to..to + run];
                match planes.and_then(|planes| planes.coverage.as_ref()) {
                    Some(shares) => out.copy_from_slice(&shares[from..from + run]),
                    None => out.fill(0.0),
                }
            }
            x += run;
        }
    }
    Ok(Planes { channels: values, coverage })
}

/// The low-pass half of the 5/3 wavelet (Le Gall and Tabatabai, 1988). Lines between its samples fit the
/// fine ones far better than lines between every other sample do, which saves triangles at any error.
/// It is held to the range of its inputs, so that a cliff does not ring.
pub fn fit_lines([a, b, c, d, e]: [f32; 5]) -> f32 {
    let fitted = c + ((b - c) + (d - c)) * 0.25 - ((a - c) + (e - c)) * 0.125;
    let [low, high] = [a, b, d, e].into_iter().fold([c; 2], |range, value| crate::tiles::union(range, [value; 2]));
    if fitted < low {
        low
    } else if fitted > high {
        high
    } else {
        fitted
    }
}

pub fn tent([_, b, c, d, _]: [f32; 5]) -> f32 {
    (b + d) * 0.25 + c * 0.5
}

/// For coverage. A coarse sample spreads to the fine ones beside it, so it may take an overlay's value only where
/// they all do; otherwise the overlay would leak past its edge into tiles derived from their parents.
fn least([_, b, c, d, _]: [f32; 5]) -> f32 {
    b.min(c).min(d)
}

/// Halves a window. Nothing is filtered across the edge of a face, so both faces get the same edge.
pub fn reduce(shape: &Shape, node: Node, window: &Planes, filter: impl Fn([f32; 5]) -> f32) -> Planes {
    Planes {
        channels: window.channels.iter().map(|fine| halve(shape, node, fine, &filter)).collect(),
        coverage: window.coverage.as_ref().map(|fine| halve(shape, node, fine, least)),
    }
}

fn halve(shape: &Shape, node: Node, fine: &[f32], filter: impl Fn([f32; 5]) -> f32) -> Vec<f32> {
    let last = last_sample(shape, node.level + 1);
    let first = node.xy().as_ivec2() * CELLS as i32 - APRON as i32;
    let on_edge = |axis: usize, index: usize| {
        let wraps = axis == 0 && matches!(shape, Shape::Equirectangular { .. });
        !wraps && [0, last[axis]].contains(&(2 * (first[axis] + index as i32)))
    };
    let or_centre = |near: [f32; 5]| Some(filter(near)).filter(|value| !value.is_nan()).unwrap_or(near[REACH]);
    let edge_columns: Vec<usize> = (0..SAMPLES).filter(|&x| on_edge(0, x)).collect();
    let (mut coarse, mut line) = (Vec::with_capacity(SAMPLES * SAMPLES), vec![0.0; WINDOW]);
    for y in 0..SAMPLES {
        let [a, b, c, d, e] = std::array::from_fn(|row| &fine[(2 * y + row) * WINDOW..][..WINDOW]);
        if on_edge(1, y) {
            line.copy_from_slice(c);
        } else {
            line.iter_mut()
                .enumerate()
                .take(WINDOW)
                .for_each(|(x, out)| *out = or_centre([a[x], b[x], c[x], d[x], e[x]]));
        }
        let line = &line[..WINDOW];
        coarse.extend((0..SAMPLES).map(|x| or_centre(std::array::from_fn(|step| line[2 * x + step]))));
        edge_columns.iter().for_each(|&x| coarse[y * SAMPLES + x] = line[2 * x + REACH]);
    }
    coarse
}
