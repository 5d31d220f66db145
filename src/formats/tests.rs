//! Small files whose heights follow a formula, opened as a scene's source would be.

use std::path::PathBuf;

use anyhow::Result;
use glam::{DVec2, UVec2};
use tempfile::TempDir;

use super::options::options_of;
use super::{NoteKind, Notes, Options, Raster, elevation};
use crate::scene::{Source, TerrainSettings};
use crate::support::is_bad_input;

/// The range under which a 16-bit code is one metre.
const CODES_AS_METRES: &str = "height_range = [0, 65535]";

/// A raster is read from its files on demand, so their folder lives as long.
struct Opened {
    raster: Raster,
    notes: Notes,
    _folder: TempDir,
}

/// Opens the files as one source, with these keys of `[terrain]`.
fn open(files: &[(&str, Vec<u8>)], keys: &str) -> Result<Opened> {
    let folder = tempfile::tempdir()?;
    let mut sources = Vec::new();
    for (name, bytes) in files {
        let path: PathBuf = folder.path().join(name);
        std::fs::write(&path, bytes)?;
        sources.push(Source::Name(path));
    }
    let terrain: TerrainSettings = toml::from_str(keys)?;
    let options = Options { height_range: terrain.height_range, ..options_of(&terrain, true, None, false) };
    let mut notes = Notes::default();
    let raster = elevation(&sources, &options, &mut notes)?.whole;
    Ok(Opened { raster, notes, _folder: folder })
}

fn open_table(text: &str, keys: &str) -> Opened {
    open(&[("a.csv", text.into())], keys).unwrap()
}

/// The message of a file that is refused as the user's mistake, when it is opened or when it is read.
fn refusal(name: &str, bytes: impl Into<Vec<u8>>, keys: &str) -> String {
    let read = |opened: Opened| opened.raster.read(0, UVec2::ZERO, opened.raster.size);
    let error = open(&[(name, bytes.into())], keys).and_then(read).unwrap_err();
    assert!(is_bad_input(&error), "{error:#}");
    error.to_string()
}

impl Opened {
    /// `height_m` takes a column and a row, and gives NaN for a void.
    fn assert_grid(&self, columns: u32, rows: u32, height_m: impl Fn(u32, u32) -> f64) {
        let size = UVec2::new(columns, rows);
        assert_eq!(self.raster.size, size);
        for (found_m, (x, y)) in self.raster.read(0, UVec2::ZERO, size).unwrap().into_iter().zip(places(columns, rows))
        {
            let (found_m, wanted_m) = (f64::from(found_m), height_m(x, y));
            let agrees = (found_m - wanted_m).abs() < 1e-3 || found_m.is_nan() && wanted_m.is_nan();
            assert!(agrees, "{found_m} for {wanted_m} at {x}, {y}");
        }
    }

    fn place_of(&self, sample: DVec2) -> DVec2 {
        self.raster.georef.as_ref().unwrap().sample_to_crs.transform_point2(sample)
    }

    fn has_inferred(&self, words: &str) -> bool {
        self.notes.notes.iter().any(|note| note.kind == NoteKind::Inferred && note.text.contains(words))
    }
}

/// Columns and rows, row by row.
fn places(columns: u32, rows: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..rows).flat_map(move |y| (0..columns).map(move |x| (x, y)))
}

/// A slope that differs along the two axes, so that a transposed or flipped grid shows.
fn slope(x: u32, y: u32) -> f64 {
    f64::from(1000 + 3 * x + 50 * y)
}

fn raw<const BYTES: usize>(columns: u32, rows: u32, sample: impl Fn(u32, u32) -> [u8; BYTES]) -> Vec<u8> {
    places(columns, rows).flat_map(|(x, y)| sample(x, y)).collect()
}

fn png(image: impl Into<image::DynamicImage>) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// The slope's points from `first_column` on, 10 m apart, with row 0 in the north.
fn points(first_column: u32, columns: u32, rows: u32) -> String {
    let row = |(x, y)| format!("{},{},{}\n", 10 * (first_column + x), 500 - 10 * y, slope(first_column + x, y));
    format!("x (m),y (m),height\n{}", places(columns, rows).map(row).collect::<String>())
}

#[test]
fn a_raw_file_is_a_square_whose_codes_span_the_height_range() {
    let bytes = raw(9, 9, |x, y| (slope(x, y) as u16).to_le_bytes());
    let opened = open(&[("a.r16", bytes)], "height_range = [-100, 100]").unwrap();
    opened.assert_grid(9, 9, |x, y| -100.0 + 200.0 * slope(x, y) / 65535.0);
    assert!(opened.has_inferred("size 9 x 9"));
}

#[test]
fn a_big_endian_raw_file_is_told_by_being_smoother_that_way() {
    let opened = open(&[("a.r16", raw(9, 9, |x, y| (slope(x, y) as u16).to_be_bytes()))], CODES_AS_METRES).unwrap();
    opened.assert_grid(9, 9, slope);
    assert!(opened.has_inferred("big-endian"));
}

#[test]
fn raw_floats_take_the_given_size_unit_and_marker_of_voids() {
    let bytes = raw(5, 3, |x, y| if (x, y) == (2, 1) { -1.0 } else { slope(x, y) as f32 }.to_le_bytes());
    let opened = open(&[("a.r32", bytes)], "size = [5, 3]\nunit = 'ft'\nnodata = -1").unwrap();
    opened.assert_grid(5, 3, |x, y| if (x, y) == (2, 1) { f64::NAN } else { 0.3048 * slope(x, y) });
}

#[test]
fn a_raw_file_that_is_no_square_asks_for_its_size() {
    let message = refusal("a.r16", vec![0; 30], "");
    assert!(message.contains("has 30 bytes") && message.contains("terrain.size"), "{message}");
}

#[test]
fn a_16_bit_png_keeps_every_code() {
    let image = image::ImageBuffer::from_fn(6, 4, |x, y| image::Luma([slope(x, y) as u16]));
    open(&[("a.png", png(image))], CODES_AS_METRES).unwrap().assert_grid(6, 4, slope);
}

#[test]
fn a_colour_png_gives_heights_only_by_its_encoding() {
    let packed = |x, y| {
        let [_, red, green, blue] = (((slope(x, y) + 10_000.0) * 10.0) as u32).to_be_bytes();
        image::Rgb([red, green, blue])
    };
    let bytes = png(image::RgbImage::from_fn(6, 4, packed));
    open(&[("a.png", bytes.clone())], "encoding = 'terrain-rgb'").unwrap().assert_grid(6, 4, slope);
    assert!(refusal("a.png", bytes, "").contains("terrain.encoding"));
}

#[test]
fn a_png_that_is_cut_short_is_refused_by_name() {
    let bytes = png(image::GrayImage::from_fn(16, 16, |x, y| image::Luma([(x * y) as u8])));
    assert!(refusal("cut.png", &bytes[..bytes.len() / 2], "").contains("cut.png"));
}

#[test]
fn points_in_any_order_form_a_grid_with_north_at_the_top() {
    let table = points(0, 4, 3);
    let mut lines: Vec<&str> = table.lines().collect();
    lines[1..].reverse();
    lines.swap(2, 7);
    let opened = open_table(&lines.join("\n"), "");
    opened.assert_grid(4, 3, slope);
    assert_eq!(opened.place_of(DVec2::new(3.0, 2.0)), DVec2::new(30.0, 480.0));
}

#[test]
fn a_missing_point_is_a_void() {
    let table = points(0, 4, 3).replace("10,490,1053\n", "");
    open_table(&table, "").assert_grid(4, 3, |x, y| if (x, y) == (1, 1) { f64::NAN } else { slope(x, y) });
}

#[test]
fn titles_give_the_units_and_the_direction() {
    let opened = open_table(&points(0, 4, 3).replace("x (m),y (m),height", "x (km),y (km),depth (fathoms)"), "");
    opened.assert_grid(4, 3, |x, y| -1.8288 * slope(x, y));
    assert_eq!(opened.place_of(DVec2::X), DVec2::new(10_000.0, 500_000.0));
}

#[test]
fn a_matrix_may_have_semicolons_and_decimal_commas() {
    let row = |y| (0..5).map(|x| format!("{},25", slope(x, y))).collect::<Vec<_>>().join(";");
    let table = (0..4).map(row).collect::<Vec<_>>().join("\r\n");
    open_table(&table, "").assert_grid(5, 4, |x, y| slope(x, y) + 0.25);
}

#[test]
fn a_faulty_row_is_refused_by_its_line() {
    for (row, complaint) in
        [("0,500,7", "a second, different height"), ("0,470,high", "is not a number"), ("0,470", "2 cells")]
    {
        let message = refusal("a.csv", points(0, 4, 3) + row, "");
        assert!(message.contains("line 14") && message.contains(complaint), "{message}");
    }
}

#[test]
fn placed_files_side_by_side_are_one_mosaic() {
    let opened = open(&[("east.csv", points(4, 3, 4).into()), ("west.csv", points(0, 4, 4).into())], "").unwrap();
    opened.assert_grid(7, 4, slope);
    assert_eq!(opened.place_of(DVec2::ZERO), DVec2::new(0.0, 500.0));
}

#[test]
fn numbered_tiles_that_share_their_edges_are_joined_without_doubling_them() {
    let tile = |first_column: u32| raw(5, 5, |x, y| (slope(first_column + x, y) as u16).to_le_bytes());
    let opened = open(&[("map_x0_y0.r16", tile(0)), ("map_x1_y0.r16", tile(4))], CODES_AS_METRES).unwrap();
    opened.assert_grid(9, 5, slope);
}
