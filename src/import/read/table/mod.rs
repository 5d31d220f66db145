//! A table of numbers as a grid: rows of x, y and height in any order, or a bare matrix.

use std::path::Path;

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::super::notes::Notes;
use super::super::raster::{MAX_SAMPLES, Raster, Values, check_size};
use super::csv_cells::{self, Cells};
use crate::error::refuse;
use crate::geo::{Crs, Georef};
use crate::scene::{TerrainSettings, TerrainShape};

const X_NAMES: &[&str] = &["x", "e", "east", "easting", "eastings", "lon", "long", "lng", "longitude"];
const Y_NAMES: &[&str] = &["y", "n", "north", "northing", "northings", "lat", "latitude"];
const HEIGHT_NAMES: &[&str] = &[
    "z",
    "h",
    "height",
    "heights",
    "elevation",
    "elev",
    "ele",
    "alt",
    "altitude",
    "topography",
    "topo",
    "radius",
    "value",
];

pub fn open(path: &Path, terrain: &TerrainSettings, notes: &mut Notes) -> Result<Raster> {
    let name = path.display().to_string();
    let cells = csv_cells::read(path, named_columns)?;
    let used = |column: usize| cells.values.iter().skip(column).step_by(cells.columns).any(|value| !value.is_nan());
    // Spreadsheets leave separators after the last column.
    let width = (1..=cells.columns).rev().find(|&width| used(width - 1)).unwrap_or(0);
    match named_columns(&cells.header) {
        Some(columns) => points(name, &cells, columns, terrain, notes),
        None if cells.header.iter().any(|title| [X_NAMES, Y_NAMES].iter().any(|names| is_called(title, names)))
            && width != 3 =>
        {
            refuse!(
                "{name}: cannot tell x, y and height among the columns {:?}; name them x, y and height",
                cells.header
            )
        }
        None if width == 3 && cells.lines.len() > 3 => {
            notes.assumed(format!("the columns of {name} are x, y and height"));
            points(name, &cells, [0, 1, 2], terrain, notes)
        }
        None => matrix(name, cells, width),
    }
}

fn words(title: &str) -> impl Iterator<Item = &str> {
    title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_called(title: &str, names: &[&str]) -> bool {
    // In "east longitude" or "latitude (N)" the long word decides.
    let decisive = words(title).find(|word| word.starts_with("lon") || word.starts_with("lat")).or(words(title).next());
    decisive.is_some_and(|word| names.contains(&word))
}

fn named_columns(header: &[String]) -> Option<[usize; 3]> {
    let only = |names| match (0..header.len()).filter(|&column| is_called(&header[column], names)).collect::<Vec<_>>()[..]
    {
        [column] => Some(column),
        _ => None,
    };
    let (x, y) = (only(X_NAMES)?, only(Y_NAMES)?);
    Some([x, y, only(HEIGHT_NAMES).or((header.len() == 3).then(|| 3 - x - y))?])
}

fn matrix(name: String, cells: Cells, width: usize) -> Result<Raster> {
    let size = check_size(&name, width as u64, cells.lines.len() as u64, MAX_SAMPLES)?;
    let at = move |x: usize, y: usize| cells.values[y * cells.columns + x];
    let steps_evenly = |values: Vec<f64>| {
        values.len() > 3
            && values[1] != values[0]
            && values.windows(3).all(|near| (near[0] + near[2] - 2.0 * near[1]).abs() < 1e-9)
    };
    let row = |y: usize| (1..width).map(|x| at(x, y)).collect();
    let column = |x: usize| (1..size.y as usize).map(|y| at(x, y)).collect();
    let counts = |first: f64, second: f64| first.is_nan() || (first == 0.0 || first == 1.0) && second == first + 1.0;
    if steps_evenly(row(0)) && !steps_evenly(row(1)) && counts(at(0, 0), at(1, 0)) {
        refuse!(
            "{name}: the first row looks like column numbers or coordinates; remove it, so that only heights are left"
        );
    }
    if steps_evenly(column(0)) && !steps_evenly(column(1)) && counts(at(0, 0), at(0, 1)) {
        refuse!(
            "{name}: the first column looks like row numbers or coordinates; remove it, so that only heights are left"
        );
    }
    Ok(Raster::new(name, size, Values::Floats, move |_, sample: UVec2| at(sample.x as usize, sample.y as usize)))
}

fn points(
    name: String,
    cells: &Cells,
    columns: [usize; 3],
    terrain: &TerrainSettings,
    notes: &mut Notes,
) -> Result<Raster> {
    let rows =
        || cells.values.chunks_exact(cells.columns).map(|row| columns.map(|column| row[column])).zip(&cells.lines);
    if let Some((_, line)) = rows().find(|([x, y, _], _)| !(x.abs() < 1e12 && y.abs() < 1e12)) {
        refuse!("{name}, line {line}: x or y is missing or absurd; complete or remove the row");
    }
    let (x, y) = (Axis::fit(rows().map(|(row, _)| row[0])), Axis::fit(rows().map(|(row, _)| row[1])));
    let remedy = "resample it to a regular grid first, with gdal_grid for one";
    if x.count.saturating_mul(y.count) > 16 * cells.lines.len() as u64 {
        refuse!("{name}: its x and y columns do not form a grid; {remedy}");
    }
    let size = check_size(&name, x.count, y.count, MAX_SAMPLES)?;
    let mut heights = vec![f64::NAN; size.element_product() as usize];
    for ([east, north, height], line) in rows() {
        let (Some(column), Some(row)) = (x.index(east), y.index(north)) else {
            refuse!(
                "{name}, line {line}: {east}, {north} is off the grid of steps {} and {}; correct it, or {remedy}",
                x.step,
                y.step
            );
        };
        let cell = &mut heights[(size.y as usize - 1 - row) * size.x as usize + column];
        if !cell.is_nan() && *cell != height {
            refuse!("{name}, line {line}: a second, different height for {east}, {north}; remove one");
        }
        *cell = height;
    }

    let title = |axis: usize| cells.header.get(columns[axis]).map_or("", String::as_str);
    let unit = |axis: usize| words(title(axis)).skip(1).find_map(super::metres_per).unwrap_or(1.0);
    let mut georef =
        Georef::from_first_sample(DVec2::new(x.first, y.last()), DVec2::new(x.step, -y.step), size, Crs::Degrees);
    let fits_degrees = y.first >= -90.0 && y.last() <= 90.0 && x.last() - x.first <= 360.0;
    let named_degrees =
        words(title(0)).any(|word| ["lon", "long", "lng", "longitude", "deg", "degrees"].contains(&word));
    if named_degrees && !fits_degrees {
        refuse!("{name}: its latitudes or longitudes are out of range; check that the columns are not swapped");
    }
    if !named_degrees && fits_degrees && (georef.covers_globe() || terrain.shape == Some(TerrainShape::Globe)) {
        notes.assumed(format!("x and y in {name} are longitude and latitude"));
    } else if !named_degrees {
        georef.crs = Crs::Local;
        georef.sample_to_crs = glam::DAffine2::from_scale(DVec2::new(unit(0), unit(1))) * georef.sample_to_crs;
    }
    let raster = Raster::new(name, size, Values::Floats, move |_, at: UVec2| heights[(at.y * size.x + at.x) as usize]);
    Ok(Raster { georef: Some(georef), scale: unit(2), ..raster })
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
        let (first, span) = (distinct[0], distinct[distinct.len() - 1] - distinct[0]);
        distinct.dedup_by(|later, earlier| *later - *earlier <= span * 1e-9);
        let gaps = || distinct.windows(2).map(|pair| pair[1] - pair[0]);
        let mut sorted: Vec<f64> = gaps().collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let usual = sorted.get(sorted.len().saturating_sub(1) / 2).copied().unwrap_or(1.0);
        let steps: f64 = gaps().map(|gap| (gap / usual).round()).sum();
        Self { first, step: span / steps.max(1.0), count: (steps as u64).saturating_add(1) }
    }

    fn last(&self) -> f64 {
        self.first + self.step * (self.count - 1) as f64
    }

    fn index(&self, value: f64) -> Option<usize> {
        let place = (value - self.first) / self.step;
        ((place - place.round()).abs() < 0.1).then_some(place.round() as usize)
    }
}
