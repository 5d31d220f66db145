//! PNG and RAW heightmaps, voids, and files that are wrong.

use glam::DVec3;

use crate::support::*;

#[test]
fn the_lowest_and_highest_codes_are_the_ends_of_the_range_and_nothing_is_stretched() {
    let lab = Lab::new();
    Grid::new(2, 2, |x, _| x * 65535.0).save(&lab, "full.png");
    Grid::new(2, 2, |x, _| 13107.0 + x * 26214.0).save(&lab, "half.R16");
    let corners = [[0.0, 0.0], [1.0, 1.0], [1.5, 0.0]];
    assert_near(
        &lab.probe("full.png --set terrain.height_range=[-100,900]", &corners),
        &[-100.0, 900.0, f64::NAN],
        0.0,
    );
    assert_near(
        &lab.probe("half.R16 --set terrain.height_range=[-100,900]", &corners),
        &[100.0, 500.0, f64::NAN],
        1e-4,
    );
}

#[test]
fn any_size_keeps_its_aspect_and_its_last_row_and_column() {
    let lab = Lab::new();
    for (columns, rows) in [(2, 2), (1009, 1009), (4096, 4096), (3, 700), (20_000, 4)] {
        let [east, north] = [columns, rows].map(|count| count as f64 - 1.0);
        Grid::new(columns, rows, |x, y| 3000.0 + 8.0 * f64::from(x == east) + 4.0 * f64::from(y == north))
            .save(&lab, "map.r16");
        let scene = format!(
            "map.r16 --set terrain.size=[{columns},{rows}] --set terrain.height_range=[0,6553.5] --set terrain.spacing=10"
        );
        assert_eq!(numbers(&lab.info(&scene)["extent"]), [east * 10.0, north * 10.0]);
        let corners = [[0.0, 0.0], [east * 10.0, 0.0], [0.0, north * 10.0], [east * 10.0, north * 10.0]];
        assert_near(&lab.probe(&scene, &corners), &[300.0, 300.8, 300.4, 301.2], 1e-3);

        let camera = Camera::new([east * 10.0, north * 10.0, 330.0], 0.0, -90.0);
        let frame = lab.render(&format!("{scene} {camera} --set window.size=[64,64] --set view.mode=lambert"));
        let inside =
            |at: DVec3| at.x < east * 10.0 + 0.01 && at.y < north * 10.0 + 0.01 && (299.9..301.3).contains(&at.z);
        assert!(frame.ground_pixels().all(|pixel| inside(frame.seen(camera, pixel))), "{columns} x {rows}");
        assert!(frame.ground_pixels().count() >= if columns == 2 { 18 * 18 } else { 32 * 32 });
    }
}

#[test]
fn a_raised_letter_reads_correctly_from_above_in_every_plain_format() {
    let lab = Lab::new();
    let camera = Camera::new([50.0, 50.0, 200.0], 0.0, -90.0);
    for name in ["f.png", "f.r16", "f.raw", "f.r32", "f.csv"] {
        Grid::new(101, 101, |x, y| 5.0 * f64::from(letter_f(x / 100.0, y / 100.0))).save(&lab, name);
        let range =
            if name.ends_with("32") || name.ends_with("csv") { "" } else { "--set terrain.height_range=[0,65535]" };
        let frame = lab.render(&format!("{name} {range} {camera} --set window.size=[96,96] --set view.mode=lambert"));
        let raised = [[70.0, 80.0], [30.0, 20.0], [70.0, 20.0], [70.0, 50.0]]
            .map(|[x, y]| frame.seen(camera, frame.project(camera, DVec3::new(x, y, 0.0))).z);
        assert_near(&raised, &[5.0, 5.0, 0.0, 0.0], 0.3);
    }
}

#[test]
fn eight_bit_heights_load_with_a_warning_that_gives_the_step() {
    let lab = Lab::new();
    image::GrayImage::from_fn(4, 4, |x, _| [x as u8 * 85].into()).save(lab.path("map.png")).unwrap();
    let outcome = lab.ok("tharsis probe map.png --set terrain.height_range=[0,1020] --at 3,0");
    assert_eq!(outcome.out, "1020\n");
    assert_has(&outcome.err, &["warning", "8-bit", "4 m"]);
}

#[test]
fn a_raw_file_is_inferred_or_refused_with_both_sizes() {
    let lab = Lab::new();
    let mut bytes = Grid::new(4097, 4097, |x, y| x * 3.0 + y * 7.0).r16();
    lab.write("map.r16", &bytes);
    let outcome = lab.ok("tharsis info map.r16");
    assert_has(&outcome.err, &["inferred size 4097 x 4097", "terrain.spacing", "terrain.height_range"]);
    assert!(!outcome.err.contains("warning"), "{}", outcome.err);
    bytes.pop();
    lab.write("map.r16", &bytes);
    lab.refuses("tharsis info map.r16", &["33570817", "33570818", "terrain.size"]);
}

#[test]
fn swapped_bytes_are_read_in_the_order_that_gives_terrain() {
    let lab = Lab::new();
    let grid = Grid::new(64, 64, |x, y| 900.0 + x * 3.0 + y * 7.0);
    for (name, mut bytes, width, range) in
        [("map.r16", grid.r16(), 2, "--set terrain.height_range=[0,65535]"), ("map.r32", grid.r32(), 4, "")]
    {
        bytes.chunks_mut(width).for_each(<[u8]>::reverse);
        lab.write(name, bytes);
        assert_has(&lab.run(&format!("tharsis info {name}")).err, &["terrain.byte_order"]);
        for order in ["", "--set terrain.byte_order=big"] {
            assert_near(&lab.probe(&format!("{name} {range} {order}"), &[[2.0, 1.0]]), &[913.0], 0.0);
        }
    }
}

#[test]
fn a_rim_of_markers_leaves_no_pit_at_any_level() {
    let lab = Lab::new();
    let void = |x: f64, y: f64| x < 40.0 + 20.0 * (y / 30.0).sin() || (x - 300.0).hypot(y - 300.0) < 1.5;
    Grid::new(600, 600, |x, y| if void(x, y) { -9999.0 } else { 500.0 + x / 100.0 }).save(&lab, "map.r32");
    let outcome = lab.ok("tharsis import map.r32 -o map.tiles");
    assert_has(&outcome.err, &["inferred that -9999 marks voids", "terrain.nodata"]);
    assert_has(&outcome.out, &["filled 9 samples"]);
    assert_near(
        &lab.probe("map.tiles", &[[300.0, 300.0], [5.0, 300.0], [100.0, 100.0]]),
        &[f64::NAN, f64::NAN, 501.0],
        0.01,
    );
    let store = rusqlite::Connection::open(lab.path("map.tiles")).unwrap();
    let bounds: (f64, f64) =
        store.query_row("SELECT min(min_m), max(max_m) FROM heights", [], |row| row.try_into()).unwrap();
    assert!(bounds.0 >= 500.0 && bounds.1 <= 506.0, "{bounds:?}");
}

#[test]
fn bad_files_are_refused_by_name() {
    let lab = Lab::new();
    Grid::fractal(64, 1, 90.0).save(&lab, "whole.png");
    lab.write("cut.png", &lab.read("whole.png")[..1000]);
    lab.write("empty.r16", "");
    lab.write("text.png", "not a picture");
    lab.write("text.tiles", "not a store");
    Grid::new(3, 3, |_, _| f64::NAN).save(&lab, "void.r32");
    image::RgbImage::from_pixel(4, 4, [9, 99, 199].into()).save(lab.path("photo.png")).unwrap();
    for name in ["missing.png", "cut.png", "empty.r16", "text.png", "text.tiles", "void.r32", "photo.png"] {
        lab.refuses(&format!("tharsis info {name}"), &[name]);
    }
}

#[test]
fn an_absurd_header_is_refused_within_a_memory_cap() {
    let lab = Lab::new();
    for side in [16_000, 2_000_000] {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, side, side);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &[0x78, 0x9c]).unwrap();
        lab.write("huge.png", bytes);
        lab.refuses("prlimit --as=2000000000 tharsis info huge.png", &["huge.png", &side.to_string()]);
    }
    lab.write("small.r16", [0; 8]);
    lab.refuses(
        "prlimit --as=2000000000 tharsis info small.r16 --set terrain.size=[4000000000,4000000000]",
        &["small.r16"],
    );
}

#[cfg(not(feature = "gdal"))]
#[test]
fn a_build_without_gdal_names_the_feature() {
    let lab = Lab::new();
    lab.write("map.tif", "II*");
    lab.refuses("tharsis info map.tif", &["map.tif", "`gdal` feature"]);
}

#[test]
fn an_exr_heightmap_spans_its_range() {
    let lab = Lab::new();
    let share = |x: usize, y: usize| (x + 4 * y) as f32 / 16.0;
    exr::prelude::write_rgb_file(lab.path("grey.exr"), 4, 4, |x, y| (share(x, y), share(x, y), share(x, y))).unwrap();
    exr::prelude::write_rgb_file(lab.path("red.exr"), 4, 4, |x, y| (share(x, y), 0.0f32, 0.0f32)).unwrap();
    for name in ["grey.exr", "red.exr"] {
        let scene = format!("{name} --set terrain.height_range=[0,160]");
        assert_eq!(lab.probe(&scene, &[[1.0, 3.0], [3.0, 0.0]]), [10.0, 150.0]);
    }
    lab.write("cut.exr", &lab.read("grey.exr")[..200]);
    lab.refuses("tharsis info cut.exr", &["cut.exr"]);
}

#[test]
fn a_grey_picture_saved_as_colour_opens_and_a_packed_one_opens_as_advised() {
    let lab = Lab::new();
    let nearly_grey = |x: u32, y: u32| [50 * x as u8, (50 * x + y % 2) as u8, 50 * x as u8].into();
    image::RgbImage::from_fn(4, 4, nearly_grey).save(lab.path("grey.png")).unwrap();
    assert_eq!(lab.probe("grey.png --set terrain.height_range=[0,255]", &[[3.0, 0.0]]), [150.0]);

    image::RgbImage::from_pixel(4, 4, [129, 134, 160].into()).save(lab.path("packed.png")).unwrap();
    lab.refuses("tharsis info packed.png", &["terrain.encoding", "\"terrain-rgb\"", "\"terrarium\""]);
    for (encoding, metres) in [("terrain-rgb", 838_860.8), ("terrarium", 390.625)] {
        assert_near(
            &lab.probe(&format!("packed.png --set terrain.encoding={encoding}"), &[[1.0, 1.0]]),
            &[metres],
            0.01,
        );
    }
}

#[test]
fn eight_bit_heights_in_sixteen_bits_get_a_warning_and_signed_codes_are_inferred() {
    let lab = Lab::new();
    Grid::new(64, 64, |x, y| 257.0 * (x + y)).save(&lab, "map.png");
    assert_has(&lab.warnings("map.png --set terrain.height_range=[0,510]"), &["8-bit", "steps of 2 m"]);
    Grid::new(64, 64, |x, y| (x + y - 60.0).rem_euclid(65536.0)).save(&lab, "map.r16");
    assert_has(&lab.info("map.r16")["inferred"].to_string(), &["signed"]);
    let [low, high] = lab.probe("map.r16", &[[0.0, 0.0], [63.0, 63.0]])[..] else { panic!("two points were probed") };
    assert_eq!([low, high], [-60.0, 66.0]);
}

#[test]
fn numbered_tiles_join_whichever_way_they_count_and_overlap() {
    for (pitch, counts_north) in [(8.0, false), (8.0, true), (7.0, false), (7.0, true)] {
        let lab = Lab::new();
        std::fs::create_dir(lab.path("tiles")).unwrap();
        for [east, north] in [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]] {
            let y = if counts_north { north } else { 1.0 - north };
            let tile = Grid::new(8, 8, |x, y| (x + east * pitch) + 100.0 * (y + north * pitch));
            tile.save(&lab, &format!("tiles/map_x{east}_y{y}.png"));
        }
        let scene = "tiles --set terrain.height_range=[0,65535]";
        assert_eq!(numbers(&lab.info(scene)["size"]), [pitch + 8.0; 2]);
        assert_eq!(lab.probe(scene, &[[2.0, 3.0], [12.0, 10.0]]), [302.0, 1012.0]);
        std::fs::remove_file(lab.path("tiles/map_x1_y1.png")).unwrap();
        assert_has(&lab.warnings(scene), &["missing", "x1_y1"]);
    }
}
