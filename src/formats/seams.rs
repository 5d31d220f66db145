//! Checks the parts of a mosaic against each other, as overlays are checked against the ground.

use anyhow::Result;
use glam::DVec2;

use super::body::is_another_body;
use super::mosaic_part::Part;
use super::notes::Notes;
use super::step::{Pair, Step, median};
use crate::geo::{Georef, SampleBox};
use crate::support::refuse;

/// Two parts are compared at so many points each way.
const POINTS_ACROSS: u32 = 7;
/// Each part is compared with at most so many of the earlier ones that it meets.
const MOST_NEIGHBOURS: usize = 8;

/// `parts` come coarsest first, with their `cells` on `grid`.
pub fn check(parts: &[Part], grid: &Georef, notes: &mut Notes) -> Result<()> {
    check_statements(parts)?;
    for (index, fine) in parts.iter().enumerate() {
        let meeting = parts[..index].iter().filter_map(|coarse| Some((coarse, where_they_meet(coarse, fine)?)));
        for (coarse, common) in meeting.take(MOST_NEIGHBOURS) {
            if let Some(step) = step_between(coarse, fine, common, grid)? {
                step.check(&pair_of(fine, coarse), notes)?;
            }
        }
    }
    Ok(())
}

fn pair_of<'a>(part: &'a Part, other: &'a Part) -> Pair<'a> {
    Pair {
        names: [&part.raster.name, &other.raster.name],
        verticals: [&part.raster.vertical, &other.raster.vertical],
        remedy: super::step::MOSAIC_REMEDY,
    }
}

/// What the files say of their bodies.
fn check_statements(parts: &[Part]) -> Result<()> {
    let mut bodies = parts.iter().filter_map(|part| Some((&part.raster.name, part.georef.radius_m?)));
    if let Some((first, first_m)) = bodies.next()
        && let Some((other, other_m)) = bodies.find(|&(_, radius_m)| is_another_body(radius_m, first_m))
    {
        refuse!(
            "{other} is of a body of radius {other_m} m, and {first} of one of {first_m} m; remove one, or set terrain.crs"
        );
    }
    Ok(())
}

/// Their overlap, or the seam along which they touch. A corner is too little to judge by.
fn where_they_meet(coarse: &Part, fine: &Part) -> Option<SampleBox> {
    let common = coarse.cells.grown(0.25).intersection(fine.cells.grown(0.25))?;
    (common.extent().max_element() > 2.0).then_some(common)
}

fn step_between(coarse: &Part, fine: &Part, common: SampleBox, grid: &Georef) -> Result<Option<Step>> {
    let mut heights_m = Vec::new();
    let mut reliefs_m = Vec::new();
    // A seam is a line, and needs no more than one row of points.
    let is_seam = common.extent().min_element() < 2.0;
    let every = if is_seam { POINTS_ACROSS as usize + 1 } else { 1 };
    for point in common.points(POINTS_ACROSS).step_by(every) {
        let Some(in_coarse) = sample_near(coarse, grid, point)? else { continue };
        let Some(in_fine) = sample_near(fine, grid, point)? else { continue };
        let coarse_m = coarse.raster.height_at(in_coarse)?;
        heights_m.push([fine.raster.height_at(in_fine)?, coarse_m]);
        let mut relief_m = 0.0f32;
        for way in [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y] {
            relief_m = relief_m.max((coarse.raster.height_at(in_coarse + way)? - coarse_m).abs());
        }
        reliefs_m.push(relief_m);
    }
    let relief_m = 2.0 * median(reliefs_m).unwrap_or(0.0);
    Ok(Step::of(&heights_m, coarse.spacing_m, relief_m))
}

/// The position among a part's samples that is nearest to a point of the grid, if that is within a cell of it.
fn sample_near(part: &Part, grid: &Georef, point: DVec2) -> Result<Option<DVec2>> {
    let mut in_part = [point];
    grid.convert_to(&part.georef, &mut in_part)?;
    let samples = SampleBox::of_size(part.raster.size);
    Ok(samples.grown(1.0).contains(in_part[0]).then(|| samples.nearest_to(in_part[0])))
}
