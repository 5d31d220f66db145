//! Several georeferenced files as one raster, on the grid of the finest.

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::mosaic_part::Part;
use super::raster::map_window;
use super::{MAX_SAMPLES, Notes, Raster, Reader, Values, check_size, seams, sparse_boxes};
use crate::geo::{Crs, Georef, MARS_RADIUS_M, SampleBox};
use crate::support::refuse;

/// A position this close to a sample is that sample.
const SNAP: f64 = 1e-3;
/// Fine parts become insets where their grid would blow coarser parts up by this factor, to at least so many samples.
const WASTEFUL_FACTOR: f64 = 8.0;
const WASTEFUL_SAMPLES: f64 = 4e6;

pub struct Joined {
    pub whole: Raster,
    /// Small, fine parts that lie within the whole, and are laid over it at their own level.
    pub insets: Vec<Raster>,
}

struct Mosaic {
    grid: Georef,
    /// Finest last, so that it wins.
    parts: Vec<Part>,
}

pub fn join(mut rasters: Vec<Raster>, notes: &mut Notes) -> Result<Joined> {
    if rasters.len() == 1 {
        return Ok(Joined { whole: rasters.remove(0), insets: Vec::new() });
    }
    let count = rasters.len();
    let datum = rasters.iter().find_map(|raster| raster.vertical.datum.clone());
    for raster in &mut rasters {
        super::datum::convert_datum(raster, datum.as_ref(), super::step::MOSAIC_REMEDY, notes)?;
    }
    let mut parts = coarsest_first(rasters)?;
    let grid = place_on_finest(&mut parts)?;
    seams::check(&parts, &grid, notes)?;
    notes.read(format!("the mosaic of {count} files; where they overlap, the finest wins, then the last"));
    let mut insets = Vec::new();
    while let Some(first_inset) = first_inset(&parts) {
        insets.splice(0..0, parts.drain(first_inset..).map(|part| part.raster));
        place_on_finest(&mut parts)?;
    }
    let whole = if parts.len() == 1 { parts.remove(0).raster } else { as_raster(parts)? };
    Ok(Joined { whole, insets })
}

/// For parts that are known to fit together.
pub fn on_one_grid(rasters: Vec<Raster>) -> Result<Raster> {
    as_raster(coarsest_first(rasters)?)
}

fn coarsest_first(rasters: Vec<Raster>) -> Result<Vec<Part>> {
    let mut parts: Vec<Part> = Vec::new();
    for raster in rasters {
        let name = &raster.name;
        let Some(georef) = raster.georef.clone() else {
            refuse!(
                "{name} does not say where it lies, so it cannot join a mosaic; \
                 georeference it, or name all the tiles as in map_x0_y0"
            );
        };
        if parts.first().is_some_and(|first| (first.georef.crs == Crs::Local) != (georef.crs == Crs::Local)) {
            refuse!(
                "only one of {name} and {} names a coordinate system; give that of both in terrain.crs",
                parts[0].raster.name
            );
        }
        let spacing_m = georef.spacing_m(georef.radius_m.unwrap_or(MARS_RADIUS_M))?.y;
        if !spacing_m.is_finite() {
            refuse!("{name} lies outside its own coordinate system; name the right one in terrain.crs");
        }
        parts.push(Part { cells: raster.cells(), raster, georef, spacing_m });
    }
    // The tiles of one product differ a little on the ground, and must still keep their order.
    for index in 1..parts.len() {
        let step = parts[index].georef.step().y;
        let is_alike = |other: &&Part| {
            other.georef.crs == parts[index].georef.crs && (other.georef.step().y / step - 1.0).abs() < 1e-6
        };
        if let Some(alike) = parts[..index].iter().find(is_alike) {
            parts[index].spacing_m = alike.spacing_m;
        }
    }
    parts.sort_by(|a, b| b.spacing_m.total_cmp(&a.spacing_m));
    Ok(parts)
}

/// Sets each part's `cells` on the grid of the finest, which it returns.
fn place_on_finest(parts: &mut [Part]) -> Result<Georef> {
    let grid = parts[parts.len() - 1].georef.clone();
    for part in parts {
        let Some(cells) = cells_on(&grid, part)? else {
            refuse!("{} lies too far from the finest file of its mosaic to share its map", part.raster.name);
        };
        part.cells = cells;
    }
    Ok(grid)
}

fn cells_on(grid: &Georef, part: &Part) -> Result<Option<SampleBox>> {
    let mut points: Vec<DVec2> = part.raster.cells().points(17).collect();
    part.georef.convert_to(grid, &mut points)?;
    let Some(turn) = grid.units_per_turn() else { return Ok(SampleBox::around(&points)) };

    // A part stays in one piece, whichever side of the date line its ends fall on.
    let turn_columns = turn / grid.step().x;
    let middle = points[points.len() / 2].x;
    for point in &mut points {
        point.x -= ((point.x - middle) / turn_columns).round() * turn_columns;
    }
    let mut goes_round = part.georef.columns_per_turn().is_some();
    for latitude in [-90.0, 90.0] {
        let mut in_part = [DVec2::new(0.0, latitude)];
        let mut in_grid = in_part;
        part.georef.to_samples(&mut in_part)?;
        if part.georef.units_per_turn().is_none() && part.raster.cells().contains(in_part[0]) {
            grid.to_samples(&mut in_grid)?;
            points.push(DVec2::new(middle, in_grid[0].y));
            goes_round = true;
        }
    }
    let mut cells = SampleBox::around(&points);
    if let Some(cells) = cells.as_mut().filter(|_| goes_round) {
        cells.low.x = middle - turn_columns / 2.0;
        cells.high.x = middle + turn_columns / 2.0;
    }
    Ok(cells)
}

/// Where the finest parts start, if they should be insets and can be.
fn first_inset(parts: &[Part]) -> Option<usize> {
    let finest_m = parts[parts.len() - 1].spacing_m;
    if let Some(globe) = parts.iter().rposition(|part| part.georef.covers_globe()) {
        return Some(globe + 1).filter(|&first| first < parts.len());
    }
    let first = parts.iter().position(|part| part.spacing_m < 1.5 * finest_m)?;
    let (coarse, fine) = parts.split_at(first);
    let bounds = coarse.iter().map(|part| part.cells).reduce(SampleBox::union)?;
    let lie_within = fine.iter().all(|part| bounds.grown(1.0).union(part.cells) == bounds.grown(1.0));
    let own_samples: f64 = parts.iter().map(|part| part.raster.cells().area()).sum();
    let is_wasteful = bounds.area() > (WASTEFUL_FACTOR * own_samples).max(WASTEFUL_SAMPLES);
    (lie_within && is_wasteful).then_some(first)
}

fn as_raster(mut parts: Vec<Part>) -> Result<Raster> {
    let finest = place_on_finest(&mut parts)?;
    let cells = parts.iter().map(|part| part.cells).fold(parts[0].cells, SampleBox::union);
    let first = (cells.low + SNAP).ceil();
    let mut size = (cells.high - SNAP).floor() - first + 1.0;
    if let Some(turn) = finest.units_per_turn() {
        size.x = size.x.min((turn / finest.step().x).round() + 1.0);
    }
    let name = format!("the mosaic of {} files", parts.len());
    // Only the data of a sparse mosaic counts towards the limit on samples.
    let size = check_size(&name, size.x as u64, size.y as u64, u64::MAX)?;
    let grid = finest.window(first, size);
    for part in &mut parts {
        part.cells = part.cells.moved(-first);
    }
    let mut vertical = parts[0].raster.vertical.clone();
    vertical.doubtful_markers = parts.iter().flat_map(|part| part.raster.vertical.doubtful_markers.clone()).collect();
    let unresampled = by_grid(&parts)?;
    let mosaic = Raster::new(name, size, Values::Floats, Mosaic { grid: grid.clone(), parts });
    if sparse_boxes(&mosaic).is_none() {
        check_size(&mosaic.name, size.x.into(), size.y.into(), MAX_SAMPLES)?;
    }
    Ok(Raster { georef: Some(grid), vertical, unresampled, ..mosaic })
}

/// One raster for each run of parts that share a grid. Empty if all share one.
fn by_grid(parts: &[Part]) -> Result<Vec<Raster>> {
    let runs: Vec<&[Part]> = parts.chunk_by(share_a_grid).collect();
    let join = |run: &&[Part]| match run {
        [only] => Ok(only.raster.clone()),
        _ => on_one_grid(run.iter().map(|part| part.raster.clone()).collect()),
    };
    if runs.len() == 1 { Ok(Vec::new()) } else { runs.iter().map(join).collect() }
}

fn share_a_grid(one: &Part, other: &Part) -> bool {
    let mut points = [DVec2::ZERO, DVec2::X, DVec2::Y, one.raster.size.as_dvec2() - 1.0];
    let is_even = |part: &Part| part.raster.file_grid.is_none();
    is_even(one)
        && is_even(other)
        && one.georef.convert_to(&other.georef, &mut points).is_ok()
        && points.iter().all(|point| point.abs_diff_eq(point.round(), SNAP))
        && (one.georef.step() / other.georef.step()).abs_diff_eq(DVec2::ONE, SNAP)
}

impl Mosaic {
    /// The boxes of the grid that a part may reach: on a grid of angles, a turn east and west too.
    fn reaches(&self, part: &Part) -> Vec<SampleBox> {
        let mut boxes = vec![part.cells];
        if let Some(turn) = self.grid.units_per_turn() {
            let one_turn = DVec2::X * turn / self.grid.step().x;
            boxes.extend([part.cells.moved(one_turn), part.cells.moved(-one_turn)]);
        }
        boxes
    }

    /// The part's values at samples of the grid, NaN where it has none.
    fn resample(&self, part: &Part, targets: &[UVec2]) -> Result<Vec<f64>> {
        let mut points: Vec<DVec2> = targets.iter().map(|target| target.as_dvec2()).collect();
        self.grid.convert_to(&part.georef, &mut points)?;
        let samples = SampleBox::of_size(part.raster.size);
        for point in &mut points {
            let nearest = samples.nearest_to(point.round());
            let off = (*point - nearest).abs().max_element();
            // A part's cells reach half a step past its samples, which closes the gaps between parts.
            *point = if !point.is_finite() || off > 0.5 + SNAP {
                DVec2::NAN
            } else if off < SNAP {
                nearest
            } else {
                samples.nearest_to(*point)
            };
        }
        part.raster.resample(0, &points)
    }
}

impl Reader for Mosaic {
    fn read(&self, _channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let mut values = vec![f64::NAN; size.element_product() as usize];
        for part in &self.parts {
            for reach in self.reaches(part) {
                // Its edges may bulge between the points that bounded them.
                let reach = reach.grown(2.0).moved(-corner.as_dvec2());
                let Some((first, count)) = reach.window_in(size) else { continue };
                let targets = map_window(corner + first, count, |target| target);
                for (target, value) in targets.iter().zip(self.resample(part, &targets)?) {
                    let in_window = target - corner;
                    if !value.is_nan() {
                        values[(in_window.y * size.x + in_window.x) as usize] = value;
                    }
                }
            }
        }
        Ok(values)
    }

    fn data_boxes(&self) -> Option<Vec<SampleBox>> {
        let mut boxes = Vec::new();
        for reach in self.parts.iter().flat_map(|part| self.reaches(part)) {
            if let Some((corner, size)) = reach.window_in(self.grid.size) {
                boxes.push(SampleBox::of_size(size).moved(corner.as_dvec2()));
            }
        }
        Some(boxes)
    }
}
