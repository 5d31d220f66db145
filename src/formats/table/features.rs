//! A table of places: a point a row, or any geometry in a column of WKT.

use anyhow::Result;
use wkt::TryFromWkt;

use super::{Place, PlaceTable, Row};
use crate::formats::LocalFile;
use crate::formats::vector::{Declared, Edges, Features, MAX_VERTICES};
use crate::support::refuse;

/// The parser of WKT recurses into each collection, so their number is limited.
const MOST_COLLECTIONS: usize = 16;

pub fn read_features(file: &LocalFile, features: &mut Features) -> Result<()> {
    let table = PlaceTable::read(file.open()?, &file.name, false)?;
    let label_column = features.find_label_field(table.titles().iter().map(String::as_str));
    if let Some(column) = table.wkt_column() {
        features.begin_layer(Declared::Nothing, Edges::Straight);
        for row in table.rows() {
            let row = row?;
            let label = label_column.and_then(|column| row.cells.get(column));
            features.add(geometry(&row, column, &file.name)?.as_ref(), label)?;
        }
        return Ok(());
    }
    for Place { point, declared, text, .. } in table.places(&[], label_column, MAX_VERTICES)? {
        features.begin_layer(declared, Edges::Straight);
        let geometry = (!point.is_nan()).then(|| geo_types::Point::new(point.x, point.y).into());
        features.add(geometry.as_ref(), text.as_deref())?;
    }
    Ok(())
}

/// `None` for a row that has no place.
fn geometry(row: &Row, column: usize, name: &str) -> Result<Option<geo_types::Geometry>> {
    let cell = row.cells.get(column).unwrap_or_default();
    if cell.is_empty() {
        return Ok(None);
    }
    if cell.to_uppercase().matches("COLLECTION").count() > MOST_COLLECTIONS {
        refuse!("{name}, line {}: the WKT has over the limit of {MOST_COLLECTIONS} collections", row.line);
    }
    match geo_types::Geometry::try_from_wkt_str(cell) {
        Ok(geometry) => Ok(Some(geometry)),
        Err(error) => refuse!("{name}, line {}: {cell:.40?} is not WKT ({error}); correct it", row.line),
    }
}
