//! Sources of many files: folders, archives, VRTs, and what they cost.

use crate::support::*;

const MARS: &str = "-a_srs '+proj=longlat +R=3396190'";

/// An ESRI grid of 4 x 4 samples 10 m apart, which needs no tool to write.
fn esri_grid(west: usize, height: f64) -> String {
    let rows = format!("{height} {height} {height} {height}\n").repeat(4);
    format!("ncols 4\nnrows 4\nxllcorner {west}\nyllcorner 5000\ncellsize 10\nNODATA_value -9999\n{rows}")
}

#[test]
fn every_member_of_a_folder_is_read_or_named() {
    let lab = Lab::with_no_cache();
    std::fs::create_dir_all(lab.path("tiles/more")).unwrap();
    for (index, name) in ["tiles/a.asc", "tiles/b.txt", "tiles/c.asc", "d.asc", "e.asc"].into_iter().enumerate() {
        lab.write(name, esri_grid(1000 + 40 * index, 1.0 + index as f64));
    }
    lab.ok("gzip tiles/c.asc");
    lab.ok("python3 -m zipfile -c tiles/d.zip d.asc");
    lab.ok("tar czf tiles/e.tar.gz e.asc");
    lab.write("tiles/README.txt", "Five tiles.");
    lab.write("tiles/f.xyzzy", "?");
    let points = [0.0, 1.0, 2.0, 3.0, 4.0].map(|tile| [10.0 + 40.0 * tile, 10.0]);
    assert_eq!(lab.probe("tiles", &points), [1.0, 2.0, 3.0, 4.0, 5.0]);
    let warnings = lab.warnings("tiles");
    assert_has(&warnings, &["f.xyzzy", "more", "terrain.source"]);
    assert!(!warnings.contains("README"), "{warnings}");
    assert_eq!(lab.files("tiles").len(), 8);
}

#[test]
fn a_packed_file_opens_in_any_format_and_a_cut_one_is_refused() {
    let lab = Lab::with_no_cache();
    lab.write("N31E035.hgt", 250i16.to_be_bytes().repeat(1201 * 1201));
    Grid::new(4, 4, |x, _| 248.0 + x).save(&lab, "map.csv");
    lab.ok("python3 -m zipfile -c tile.zip N31E035.hgt");
    lab.ok("gzip N31E035.hgt map.csv");
    for (name, at) in [("N31E035.hgt.gz", [35.5, 31.5]), ("tile.zip", [35.5, 31.5]), ("map.csv.gz", [2.0, 1.0])] {
        assert_eq!(lab.probe(name, &[at]), [250.0]);
    }
    Grid::fractal(100, 1, 1.0).save(&lab, "cut.csv");
    lab.ok("gzip cut.csv");
    for name in ["cut.csv.gz", "tile.zip"] {
        let whole = lab.read(name);
        lab.write(name, &whole[..whole.len() / 2]);
        lab.refuses(&format!("tharsis info {name}"), &[name]);
    }
}

#[test]
fn parts_that_disagree_get_a_warning_and_a_steep_slope_does_not() {
    let lab = Lab::with_no_cache();
    let slope = |first: f64| Grid::new(30, 30, move |x, _| first + 20.0 * x);
    slope(0.0).translate(&lab, "west.tif", "-a_srs EPSG:32631 -a_ullr 500000 4000900 500900 4000000");
    let scene = "--set 'terrain.source=[\"west.tif\",\"east.tif\"]'";
    let east = "-a_srs EPSG:32631 -a_ullr 500900 4000900 501800 4000000";
    slope(600.0).translate(&lab, "east.tif", east);
    assert_eq!(lab.warnings(scene), "");
    slope(700.0).translate(&lab, "east.tif", east);
    assert_has(&lab.warnings(scene), &["east.tif lies +120 m from", "west.tif", "offset"]);
}

#[test]
fn a_globe_stays_a_small_globe_when_a_fine_tile_joins_it() {
    let lab = Lab::with_no_cache();
    Grid::globe(90, |_, _| 7.0).translate(&lab, "mars.tif", &format!("{MARS} -a_ullr -180 90 180 -90"));
    Grid::level(50, 9.0).translate(&lab, "site.tif", &format!("{MARS} -a_ullr 10 2.05 10.05 2"));
    lab.ok("tharsis import site.tif mars.tif -o both.tiles");
    assert_eq!(lab.info("both.tiles")["shape"], "globe");
    assert_near(&lab.probe("both.tiles", &[[10.002, 2.02], [-170.0, 89.0]]), &[9.0, 7.0], 0.01);
    assert!(lab.read("both.tiles").len() < 3 << 20);
}

#[test]
fn two_small_tiles_far_apart_cost_little_and_keep_every_sample() {
    let lab = Lab::with_no_cache();
    for (name, corners, first) in [("a.tif", "0 0.03 0.03 0", 100.0), ("b.tif", "6 6.03 6.03 6", 900.0)] {
        Grid::new(100, 100, |x, y| first + x + y).translate(&lab, name, &format!("{MARS} -a_ullr {corners}"));
    }
    lab.ok("gdalbuildvrt -q -vrtnodata -9999 both.vrt a.tif b.tif");
    let points = [[0.00015, 0.00015], [0.02985, 0.02985], [6.00015, 6.00015], [0.0306, 0.02], [3.0, 3.0]];
    for source in ["a.tif b.tif", "both.vrt"] {
        lab.ok(&format!("tharsis import {source} -o both.tiles"));
        assert!(lab.read("both.tiles").len() < 4 << 20);
        assert_eq!(numbers(&lab.info("both.tiles")["size"]), [20100.0; 2]);
        assert_near(&lab.probe("both.tiles", &points), &[100.0, 298.0, 900.0, f64::NAN, f64::NAN], 0.02);
    }

    // From above the first tile's far corner, the ground runs on with no wall.
    let camera = Camera::new([1750.0, 1750.0, 1200.0], 0.0, -90.0);
    let frame = lab.render(&format!("both.tiles {camera} --set window.size=[64,64] --set view.mode=lambert"));
    assert_eq!(frame.ground_pixels().count(), 64 * 64);
    assert!(frame.pixels().all(|pixel| (225.0..305.0).contains(&frame.seen(camera, pixel).z)));
}

#[test]
fn a_mosaic_may_have_more_files_than_can_be_open_at_once() {
    let lab = Lab::with_no_cache();
    std::fs::create_dir(lab.path("tiles")).unwrap();
    for index in 0..300 {
        lab.write(&format!("tiles/{index}.asc"), esri_grid(1000 + 40 * index, index as f64));
    }
    assert_eq!(lab.ok("prlimit --nofile=256 tharsis probe tiles --at 11970,10").out, "299\n");
}

/// The member is level at height 1.
fn assert_follows(lab: &Lab, source: &str, member: &str, place: &str) {
    assert_eq!(numbers(&lab.info(source)["height_range"]), [1.0; 2]);
    Grid::level(9, 2.0).translate(lab, member, place);
    assert_eq!(numbers(&lab.info(source)["height_range"]), [2.0; 2]);
    lab.refuses(&format!("tharsis bench {source} --json {member}"), &["would replace an input"]);
}

#[test]
fn the_cache_follows_a_netcdf_variable_in_a_vrt() {
    let lab = Lab::with_no_cache();
    let place = format!("{MARS} -a_ullr 0 1 1 0");
    Grid::level(9, 1.0).translate(&lab, "b.nc", &place);
    lab.ok("gdal_translate -q -of VRT NETCDF:b.nc:Band1 variable.vrt");
    assert_follows(&lab, "variable.vrt", "b.nc", &place);
}

#[test]
fn the_cache_follows_every_file_of_a_source() {
    let lab = Lab::with_no_cache();
    let place = format!("{MARS} -a_ullr 0 1 1 0");
    Grid::level(9, 1.0).translate(&lab, "a.tif", &place);
    lab.ok("gdalbuildvrt -q inner.vrt a.tif");
    lab.ok("gdalbuildvrt -q outer.vrt inner.vrt");
    assert_follows(&lab, "outer.vrt", "a.tif", &place);

    Grid::level(9, 1.0).translate(&lab, "plain.tif", "");
    let spacing = || numbers(&lab.info("plain.tif")["spacing"])[0];
    assert_eq!(spacing(), 1.0);
    lab.write("plain.TFW", "10\n0\n0\n-10\n0\n0\n");
    assert_eq!(spacing(), 10.0);
    std::fs::remove_file(lab.path("plain.TFW")).unwrap();
    assert_eq!(spacing(), 1.0);
}
