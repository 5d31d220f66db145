//! The mean height of each cell, so that a grid which is coarser than its data makes up no waves of its own.

use anyhow::Result;
use glam::DVec2;

use super::cells::Block;
use super::detail::Detail;
use crate::geo::SampleBox;
use crate::terrain::MeasuredHeight;

/// Data is finer than a cell only past this many samples along it. Less is rounding, or a map's scale.
pub const FINER: f64 = 1.01;
/// Heights are read so many at a time.
const BATCH: usize = 1 << 16;
/// A part of a cell that has more samples than this is cut in four, since its fine data may be only a corner of it.
const MOST_SAMPLES_UNCUT: f64 = 4096.0;
/// A cell has a mean if this share of it has heights: a half, less rounding.
const LEAST_COVERED_SHARE: f64 = 0.499;

/// For the cells round `centres`. Where the data is no finer, it is the height at the centre. A cell that is mostly void
/// has NaN. `measured_at` takes columns and rows.
pub fn cell_means_m(
    centres: &[DVec2],
    detail: &Detail,
    measured_at: &dyn Fn(Vec<DVec2>) -> Result<Vec<MeasuredHeight>>,
) -> Result<Vec<f32>> {
    let Some(area) = SampleBox::around(centres).map(|bounds| bounds.grown(0.5)) else { return Ok(Vec::new()) };
    let detail = detail.within(area);
    let at_centres_m = measured_at(centres.to_vec())?.into_iter().map(|measured| measured.height_m);
    if detail.samples_per_cell_in(area).max_element() <= FINER {
        return Ok(at_centres_m.collect());
    }
    // A fine raster may have a void there, through which a coarse one shows.
    let mut has_finer_data = vec![false; centres.len()];
    // Of each cell: the sum of its heights times their shares of it, and the sum of those shares.
    let mut sums = vec![DVec2::ZERO; centres.len()];
    let mut points = Vec::new();
    let mut shares = Vec::new();
    let mut parts: Vec<_> =
        centres.iter().map(|&at| SampleBox { low: at, high: at }.grown(0.5)).enumerate().rev().collect();
    while let Some((cell, part)) = parts.pop() {
        let count = sample_count(part, &detail);
        if count.element_product() > MOST_SAMPLES_UNCUT {
            let middle = part.low + part.extent() * (count / 2.0).floor() / count;
            let quarters = part.quarters_at(middle).into_iter().filter(|quarter| quarter.area() > 0.0);
            parts.extend(quarters.map(|quarter| (cell, quarter)));
            continue;
        }
        let step = part.extent() / count;
        points.extend(Block::whole(count.as_uvec2()).cells().map(|at| part.low + (at.as_dvec2() + 0.5) * step));
        shares.resize(points.len(), (cell, step.element_product()));
        if points.len() >= BATCH || parts.is_empty() {
            let samples = shares.drain(..).zip(measured_at(std::mem::take(&mut points))?);
            for ((cell, share), sample) in samples.filter(|(_, sample)| !sample.height_m.is_nan()) {
                sums[cell] += DVec2::new(sample.height_m.into(), 1.0) * share;
                has_finer_data[cell] |= !detail.is_no_finer_than_cells(sample.raster);
            }
        }
    }
    let mean_m = |sum: DVec2| if sum.y < LEAST_COVERED_SHARE { f32::NAN } else { (sum.x / sum.y) as f32 };
    let of_cell_m = |(cell, at_centre_m)| if has_finer_data[cell] { mean_m(sums[cell]) } else { at_centre_m };
    Ok(at_centres_m.enumerate().map(of_cell_m).collect())
}

/// How many heights to take along each side of a part of a cell.
fn sample_count(part: SampleBox, detail: &Detail) -> DVec2 {
    let exact = part.extent() * detail.samples_per_cell_in(part);
    // A whole number of samples must stay whole, so that each is met exactly.
    let is_whole = exact.abs_diff_eq(exact.round(), 1e-6);
    let count = if is_whole { exact.round() } else { (exact / FINER).ceil() };
    count.max(DVec2::ONE)
}
