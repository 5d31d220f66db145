//! Rows of x, y and height, in any order, that lie on a regular grid.

use anyhow::Result;
use glam::{DAffine2, DVec2, UVec2};

use super::header::{is_planetographic, speaks_of_degrees, unit_in};
use super::{Cells, counts_backward, words};
use crate::formats::gdal::{place_in_given_crs, vertical_of_given_crs};
use crate::formats::{MAX_SAMPLES, Notes, Options, Raster, Values, check_size};
use crate::geo::{Crs, Georef, is_foot};
use crate::scene::{TerrainShape, metres_per_unit_in};
use crate::support::refuse;

/// Points that fill less of their grid than one in this many are scattered.
const SPARSEST: u64 = 16;
const REMEDY: &str = "resample it to a regular grid first, with gdal_grid for one";

/// The titles of a table's columns, in lower case, and empty where there is none.
pub struct Titles<'a> {
    pub x: &'a str,
    pub y: &'a str,
    pub height: &'a str,
    /// The unit of coordinates whose titles give none.
    pub map_unit: Option<&'a str>,
}

/// Whether a column and the next hold each place of a grid at most once, and most of them.
pub fn form_a_grid(cells: &Cells, x_column: usize) -> bool {
    let coordinates = || cells.column(x_column).zip(cells.column(x_column + 1));
    if x_column + 2 >= cells.columns || !coordinates().all(|(x, y)| is_sane(x) && is_sane(y)) {
        return false;
    }
    let x = Axis::fit(cells.column(x_column));
    let y = Axis::fit(cells.column(x_column + 1));
    let count = cells.lines.len();
    if x.count.min(y.count) < 2 || x.count.saturating_mul(y.count) >= 2 * count as u64 {
        return false;
    }
    let mut places: Vec<_> = coordinates().filter_map(|(east, north)| x.index(east).zip(y.index(north))).collect();
    places.sort_unstable();
    places.dedup();
    places.len() == count
}

fn is_sane(coordinate: f64) -> bool {
    coordinate.abs() < 1e12
}

pub fn read(name: &str, cells: &Cells, columns: [usize; 3], options: &Options, notes: &mut Notes) -> Result<Raster> {
    let point = |row: usize| columns.map(|column| cells.at(column, row));
    for (row, line) in cells.lines.iter().enumerate() {
        let [east, north, _] = point(row);
        if !is_sane(east) || !is_sane(north) {
            refuse!("{name}, line {line}: x or y is missing or absurd; complete or remove the row");
        }
    }
    let x = Axis::fit(cells.column(columns[0]));
    let y = Axis::fit(cells.column(columns[1]));
    if x.count.saturating_mul(y.count) > SPARSEST * cells.lines.len() as u64 {
        refuse!("{name}: its x and y columns do not form a grid; {REMEDY}");
    }
    let size = check_size(name, x.count, y.count, MAX_SAMPLES)?;
    let mut heights = vec![f64::NAN; size.element_product() as usize];
    for (row, line) in cells.lines.iter().enumerate() {
        let [east, north, height] = point(row);
        let (Some(column), Some(row_from_south)) = (x.index(east), y.index(north)) else {
            refuse!(
                "{name}, line {line}: {east}, {north} is off the grid of steps {} and {}; correct it, or {REMEDY}",
                x.step,
                y.step
            );
        };
        let cell = &mut heights[(size.y as usize - 1 - row_from_south) * size.x as usize + column];
        if !cell.is_nan() && *cell != height {
            refuse!("{name}, line {line}: a second, different height for {east}, {north}; remove one");
        }
        *cell = height;
    }

    let height_at = move |_, at: UVec2| heights[(at.y * size.x + at.x) as usize];
    let mut raster = Raster::new(name.to_owned(), size, Values::Floats, height_at);
    let grid = Georef::from_first_sample(DVec2::new(x.first, y.last()), DVec2::new(x.step, -y.step), size, Crs::Local);
    let [x, y, height] = columns.map(|column| cells.header.title(column));
    place(&mut raster, grid, Titles { x, y, height, map_unit: cells.preamble.map_unit.as_deref() }, options, notes)?;
    Ok(raster)
}

/// Gives the raster its place and its unit. `grid` is in the table's own coordinates.
pub fn place(raster: &mut Raster, grid: Georef, titles: Titles, options: &Options, notes: &mut Notes) -> Result<()> {
    let name = &raster.name;
    let named_degrees = speaks_of_degrees(titles.x);
    let first = grid.sample_to_crs.translation;
    let last = grid.sample_to_crs.transform_point2(grid.size.as_dvec2() - 1.0);
    let fits_degrees = first.y.abs() <= 90.0 && last.y.abs() <= 90.0 && (last.x - first.x).abs() <= 360.0;
    if named_degrees && !fits_degrees {
        refuse!("{name}: its latitudes or longitudes are out of range; check that the columns are not swapped");
    }
    let signs = DVec2::from([titles.x, titles.y].map(|title| if counts_backward(title) { -1.0 } else { 1.0 }));
    let eastward = Georef { sample_to_crs: DAffine2::from_scale(signs) * grid.sample_to_crs, ..grid.clone() };
    let in_degrees = Georef { crs: Crs::Degrees, ..eastward.clone() };
    let given_crs = options.crs.filter(|given| given.corrects || !named_degrees);
    if is_planetographic(titles.y) && given_crs.is_none() {
        refuse!(
            "{name} has planetographic latitudes; name their ellipsoid in terrain.crs, \
             which for Mars is \"+proj=longlat +a=3396190 +b=3376200\""
        );
    }
    let units = [titles.x, titles.y].map(|title| unit_in(title).or(titles.map_unit.map(str::to_owned)));
    let is_local = given_crs.is_some_and(|given| given.is_local());
    let wants_globe =
        in_degrees.covers_globe() && units[0].is_none() || options.terrain.shape == Some(TerrainShape::Globe);
    let georef = if let Some(given) = given_crs.filter(|_| !is_local) {
        raster.vertical = vertical_of_given_crs(given)?;
        // A system whose longitudes run west says so itself.
        let runs_west = given.text.contains("+axis=w") || given.text.starts_with("IAU") && given.text.ends_with("01");
        place_in_given_crs(if named_degrees && !runs_west { eastward } else { grid }, given, name, notes)?
    } else if named_degrees && !is_local {
        in_degrees
    } else if fits_degrees && wants_globe && !is_local {
        notes.inferred(format!("that x and y in {name} are longitude and latitude, since it is a globe"));
        in_degrees
    } else {
        given_crs.inspect(|given| notes.used(given.key));
        let metres_in = |unit: &Option<String>| match unit.as_deref().map(|unit| (unit, metres_per_unit_in(unit))) {
            Some((unit, None)) if !is_local => {
                refuse!(
                    "{name} gives a coordinate's unit as {unit:.40?}; name its system in terrain.crs, or \"local\" for metres"
                )
            }
            known => Ok(known.and_then(|(_, metres)| metres).unwrap_or(1.0)),
        };
        let units_m = DVec2::new(metres_in(&units[0])?, metres_in(&units[1].clone().or(units[0].clone()))?);
        raster.vertical.map_in_feet = is_foot(units_m.x);
        raster.vertical.has_map_unit = is_local || units[0].is_some();
        Georef { sample_to_crs: DAffine2::from_scale(units_m) * grid.sample_to_crs, ..grid }
    };
    raster.georef = Some(georef);
    raster.vertical.unit = unit_in(titles.height).or(raster.vertical.unit.take());
    raster.vertical.downward |= words(titles.height).any(|word| word == "depth");
    Ok(())
}

/// Evenly spaced coordinates, some of which may be absent and all of which were rounded to text.
struct Axis {
    first: f64,
    step: f64,
    count: u64,
}

impl Axis {
    fn fit(values: impl Iterator<Item = f64>) -> Self {
        let mut distinct: Vec<f64> = values.collect();
        distinct.sort_unstable_by(f64::total_cmp);
        let first = distinct[0];
        let span = distinct[distinct.len() - 1] - first;
        distinct.dedup_by(|later, earlier| *later - *earlier <= span * 1e-9);
        let mut gaps: Vec<f64> = distinct.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.sort_unstable_by(f64::total_cmp);
        let usual_gap = gaps.get(gaps.len().saturating_sub(1) / 2).copied().unwrap_or(1.0);
        let steps: f64 = gaps.iter().map(|gap| (gap / usual_gap).round()).sum();
        Self { first, step: span / steps.max(1.0), count: (steps as u64).saturating_add(1) }
    }

    fn last(&self) -> f64 {
        self.first + self.step * (self.count - 1) as f64
    }

    /// `None` for a value that is off the grid.
    fn index(&self, value: f64) -> Option<usize> {
        let place = (value - self.first) / self.step;
        ((place - place.round()).abs() < 0.1).then_some(place.round() as usize)
    }
}
