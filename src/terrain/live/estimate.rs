//! Estimates each level's error before the level is read, from a few small windows.
//!
//! The roughest places of the survey are measured first. Each level then goes on in the roughest quarters of the
//! windows above it, whose finer samples have just been fetched. The choice depends on the data alone, so the ranges
//! are the same in every run.

use anyhow::Result;
use glam::{DVec2, IVec2, USizeVec2, UVec2};

use crate::geo::{Node, Shape, position_of, range_of, union};
use crate::support::cancel::side_by_side;
use crate::support::is_unavailable;
use crate::terrain::bake::reduce::last_sample;
use crate::terrain::raster::{Sampling, value_of};
use crate::terrain::sampler::{DrawnRaster, TileHeights};
use crate::terrain::store::{Level, Manifest, Tail};
use crate::terrain::tile::{CELLS, Errors, Measured, SAMPLES, STRIDES, sample_index};

const WINDOW_CELLS: usize = 32;
/// A window is a node this much deeper than its tile.
const WINDOW_DEPTH: u8 = (CELLS / WINDOW_CELLS).ilog2() as u8;
/// On the first levels, and then on every other.
const WINDOW_COUNTS: [usize; 4] = [16, 12, 6, 4];
/// What a level's error is of the one above, where it cannot be measured. Real ground has 0.4 to 0.7.
const USUAL_RATIO: f64 = 0.6;
/// Takes the tail of the windows to that of a whole level. It was fitted, to keep `lod.pixel_error` on maps of the
/// Moon, Puget Sound and the Pyrenees.
const TAIL_MARGIN: f64 = 1.3;
/// Somewhere outside the windows, the greatest error and relief are larger. The factor is a guess.
const EXTREME_MARGIN: f64 = 2.0;

struct Estimate {
    /// From the root down. Those above the first that was measured are empty.
    pub levels: Vec<Level>,
    /// Of all the samples that were seen.
    pub range_m: [f32; 2],
}

/// What one window shows.
#[derive(Default)]
struct Findings {
    /// By quadrant.
    against_finer: [Errors; 4],
    twist: Errors,
    bend: Errors,
    range_m: [f32; 2],
}

/// Gives a manifest the errors and the range of heights of the rasters that are read on demand.
pub fn add_estimates(live: &TileHeights, manifest: &mut Manifest) -> Result<()> {
    let mut range_m = manifest.height_range_m.map(|height_m| height_m as f32);
    for raster in live.on_demand() {
        let found = estimate(raster, &live.shape, raster.first_estimated_level(manifest.base_level))?;
        raise_to(&mut manifest.levels, &found.levels);
        range_m = union(range_m, found.range_m.map(|height_m| height_m + raster.placed.offset_m));
    }
    manifest.height_range_m = range_m.map(f64::from);

    let cells = last_sample(&live.shape, 0).min(IVec2::splat(CELLS as i32)).as_usizevec2();
    let mut strides: [Errors; 4] = Default::default();
    for root in live.shape.roots() {
        let measured = Measured { samples_m: &live.tile(root, None, None)?.heights_m, cells, row_step: 1 };
        for (errors, stride) in strides.iter_mut().zip(STRIDES) {
            errors.merge(&measured.against_stride(stride));
        }
    }
    manifest.stride_errors_m = strides.each_ref().map(Errors::typical_m);
    let mut tail = manifest.levels[0].tail_or_estimate(manifest.stride_errors_m);
    tail.stride_errors_m = strides.each_ref().map(Errors::tail_m);
    manifest.levels[0].tail = Some(tail);
    Ok(())
}

fn estimate(raster: &DrawnRaster, shape: &Shape, first_level: u8) -> Result<Estimate> {
    let mut estimate = Estimate { levels: vec![Level::default(); first_level.into()], range_m: raster.survey.range };
    let mut windows = first_windows(raster, shape, first_level)?;
    for level in first_level..=raster.placed.depth {
        windows.truncate(WINDOW_COUNTS[usize::from(level - first_level).min(WINDOW_COUNTS.len() - 1)]);
        let findings = match side_by_side(&windows, |&window| measure(raster, shape, window)) {
            // The view can be drawn without these, and will report whatever it lacks itself.
            Err(error) if is_unavailable(&error) && level > first_level => Vec::new(),
            outcome => outcome?,
        };
        estimate.range_m = findings.iter().map(|each| each.range_m).fold(estimate.range_m, union);
        let above = estimate.levels.last().cloned().unwrap_or_default();
        estimate.levels.push(level_of(&findings, &above, level == raster.placed.depth));
        windows = roughest_quarters(&windows, &findings, shape);
    }
    Ok(estimate)
}

fn first_windows(raster: &DrawnRaster, shape: &Shape, level: u8) -> Result<Vec<Node>> {
    let places = raster.placed.placement.coordinates_of(shape, raster.survey.places_by_roughness())?;
    let mut windows = Vec::new();
    for place in places.into_iter().filter(|&place| place.is_finite() && shape.covers(place, 0.0)) {
        let window = shape.node_at(shape.locate(place), level + WINDOW_DEPTH);
        if !windows.contains(&window) && windows.len() < WINDOW_COUNTS[0] {
            windows.push(window);
        }
    }
    Ok(windows)
}

fn roughest_quarters(windows: &[Node], findings: &[Findings], shape: &Shape) -> Vec<Node> {
    let mut quarters = Vec::new();
    for (window, found) in windows.iter().zip(findings) {
        quarters.extend(window.children().into_iter().zip(found.against_finer.iter().map(Errors::weight)));
    }
    quarters.retain(|&(node, weight)| weight > 0.0 && shape.contains(node));
    quarters.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    quarters.into_iter().map(|(node, _)| node).collect()
}

fn measure(raster: &DrawnRaster, shape: &Shape, window: Node) -> Result<Findings> {
    let level = window.level - WINDOW_DEPTH;
    let own_m = read_window(raster, shape, window, level)?;
    let cells = USizeVec2::splat(WINDOW_CELLS);
    let own = Measured { samples_m: &own_m, cells, row_step: 1 };
    let mut findings =
        Findings { twist: own.twist(), bend: own.bend(), range_m: range_of(&own_m), ..Findings::default() };
    if level < raster.placed.depth {
        let finer_m = read_window(raster, shape, window, level + 1)?;
        findings.against_finer = std::array::from_fn(|quadrant| {
            let first = USizeVec2::new(quadrant & 1, quadrant >> 1) * WINDOW_CELLS;
            Errors::gather(cells, 1, |x, y| {
                finer_m[sample_index(first.x + x, first.y + y)] - own.between_samples_m(first.x + x, first.y + y)
            })
        });
    }
    Ok(findings)
}

fn level_of(findings: &[Findings], above: &Level, is_deepest: bool) -> Level {
    let merged = |errors_of: fn(&Findings) -> &[Errors]| {
        let mut all = Errors::default();
        findings.iter().flat_map(errors_of).for_each(|errors| all.merge(errors));
        all
    };
    let error = merged(|each| &each.against_finer);
    let twist = merged(|each| std::slice::from_ref(&each.twist));
    let bend = merged(|each| std::slice::from_ref(&each.bend));
    let tail_above = above.tail.unwrap_or_default();
    let or_usual = |found_m: f64, above_m: f64| if found_m > 0.0 { found_m } else { above_m * USUAL_RATIO };
    let to_finer = |found_m: f64, above_m: f64| if is_deepest { 0.0 } else { or_usual(found_m, above_m) };

    let reliefs_m = findings.iter().map(|each| f64::from(each.range_m[1] - each.range_m[0]));
    let window_relief_m = or_usual(reliefs_m.fold(0.0, f64::max) * EXTREME_MARGIN, above.relief_m[3].into());
    // A node twice as wide has at most twice the relief.
    let relief_m = |depth: usize| window_relief_m as f32 * 2f32.powi(i32::from(WINDOW_DEPTH) - depth as i32).max(1.0);
    Level {
        error_m: to_finer(error.typical_m(), above.error_m),
        max_error_m: to_finer(f64::from(error.max_m) * EXTREME_MARGIN, above.max_error_m),
        twist_m: or_usual(twist.typical_m(), above.twist_m),
        bend_m: or_usual(bend.typical_m(), above.bend_m),
        relief_m: std::array::from_fn(relief_m),
        tail: Some(Tail {
            error_m: to_finer(error.tail_m() * TAIL_MARGIN, tail_above.error_m),
            twist_m: or_usual(twist.tail_m() * TAIL_MARGIN, tail_above.twist_m),
            bend_m: or_usual(bend.tail_m() * TAIL_MARGIN, tail_above.bend_m),
            stride_errors_m: [0.0; 4],
        }),
        ..Level::default()
    }
}

/// The samples that a tile level has in a window and in a ring round it, in the corner of a tile. The rest is NaN.
fn read_window(raster: &DrawnRaster, shape: &Shape, window: Node, level: u8) -> Result<Vec<f32>> {
    let cells = (CELLS << level) >> window.level;
    let size = UVec2::splat(cells as u32 + 3);
    let point = |index| window.point((position_of(index, size).as_dvec2() - 1.0) / cells as f64);
    let placed = &raster.placed;
    let mut positions = placed.placement.locate(shape, (0..size.element_product() as usize).map(point))?;
    for (index, position) in positions.iter_mut().enumerate() {
        let is_off_plane = !shape.is_globe() && point(index).uv.cmpgt(shape.extent_uv()).any();
        if is_off_plane || placed.inside_by(*position) < 0.0 {
            *position = DVec2::NAN;
        }
    }
    let mut samples_m = vec![f32::NAN; SAMPLES * SAMPLES];
    for (index, sum) in placed.sample(&positions, level, Sampling::PLAIN)?.into_iter().enumerate() {
        let at = position_of(index, size).as_usizevec2();
        samples_m[sample_index(at.x, at.y) - SAMPLES - 1] = if sum.w > 0.999 { value_of(sum) } else { f32::NAN };
    }
    Ok(samples_m)
}

/// Makes each of `levels` at least what `others` has.
fn raise_to(levels: &mut Vec<Level>, others: &[Level]) {
    levels.resize(levels.len().max(others.len()), Level::default());
    for (level, other) in levels.iter_mut().zip(others).filter(|(_, other)| other.tail.is_some()) {
        let tail = level.tail_or_estimate([0.0; 4]);
        let other_tail = other.tail.unwrap_or_default();
        *level = Level {
            error_m: level.error_m.max(other.error_m),
            max_error_m: level.max_error_m.max(other.max_error_m),
            twist_m: level.twist_m.max(other.twist_m),
            bend_m: level.bend_m.max(other.bend_m),
            relief_m: std::array::from_fn(|depth| level.relief_m[depth].max(other.relief_m[depth])),
            tail: Some(Tail {
                error_m: tail.error_m.max(other_tail.error_m),
                twist_m: tail.twist_m.max(other_tail.twist_m),
                bend_m: tail.bend_m.max(other_tail.bend_m),
                ..tail
            }),
            ..*level
        };
    }
}
