//! What a file states is used, what its evidence settles is inferred and said, and what stays open is refused.

use crate::support::*;

const ALPS: &str = "-a_srs EPSG:4326 -a_ullr 7 46.032 7.032 46";
const UTM: &str = "-a_srs EPSG:32633 -a_ullr 500000 5000320 500320 5000000";

fn range_m(lab: &Lab, scene: &str) -> Vec<f64> {
    numbers(&lab.info(scene)["height_range"])
}

#[test]
fn an_untagged_marker_is_a_void_far_from_the_ground_and_a_question_near_it() {
    let lab = Lab::new();
    // No row that is looked at first crosses the one sample.
    let with = |marker: f64, lowest_m: f64, side: f64| {
        Grid::new(32, 32, move |x, y| if x < side && y < side { marker } else { lowest_m + 100.0 * x })
    };
    for (marker, side, kind) in [(-9999.0, 12.0, "Float32"), (-32768.0, 1.0, "Int16"), (65535.0, 12.0, "UInt16")] {
        with(marker, 1000.0, side).translate(&lab, "a.tif", &format!("{ALPS} -ot {kind}"));
        let info = lab.info("a.tif");
        assert_eq!(numbers(&info["height_range"]), [1000.0, 4100.0]);
        assert_has(&info["inferred"].to_string(), &[&format!("{marker} marks voids")]);
    }
    for side in [1.0, 12.0] {
        with(-9999.0, -9000.0, side).translate(&lab, "sea.tif", ALPS);
        lab.refuses("tharsis info sea.tif", &["terrain.nodata = -9999", "\"none\""]);
        assert_eq!(range_m(&lab, "sea.tif --set terrain.nodata=-9999")[0], -9000.0);
        assert_eq!(range_m(&lab, "sea.tif --set terrain.nodata=none")[0], -9999.0);
    }
}

#[test]
fn a_band_is_chosen_by_the_scene_or_by_its_name_and_alpha_marks_voids() {
    let lab = Lab::new();
    Grid::level(32, 2.5).translate(&lab, "first.tif", ALPS);
    Grid::level(32, 1500.0).translate(&lab, "second.tif", ALPS);
    lab.ok("gdalbuildvrt -q -separate both.vrt first.tif second.tif");
    lab.refuses("tharsis info both.vrt", &["bands 1, 2", "set band"]);
    lab.refuses("tharsis info both.vrt --set terrain.band=3", &["terrain.band", "1, 2"]);
    assert_eq!(range_m(&lab, "both.vrt --set terrain.band=2"), [1500.0; 2]);
    let describe = |xml: String, (number, name)| {
        xml.replace(&format!("band=\"{number}\">"), &format!("band=\"{number}\"><Description>{name}</Description>"))
    };
    lab.write("named.vrt", [(1, "uncertainty"), (2, "Elevation")].into_iter().fold(lab.text("both.vrt"), describe));
    assert_eq!(range_m(&lab, "named.vrt"), [1500.0; 2]);
    assert_eq!(range_m(&lab, "named.vrt --set terrain.band=uncertainty"), [2.5; 2]);
    let overlay = "first.tif --set 'terrain.overlays=[{source=\"both.vrt\",band=2,offset=0}]'";
    assert_eq!(lab.probe(overlay, &[[7.016, 46.016]]), [1500.0]);
    let layer = lab.info("first.tif --set 'layer=[{source=\"both.vrt\",band=2}]'");
    assert_eq!(numbers(&layer["layers"][0]["range"])[0], 1500.0);

    Grid::new(32, 32, |x, _| if x < 16.0 { -1.0 } else { 700.0 }).translate(&lab, "whole.tif", ALPS);
    lab.ok("gdalwarp -q -srcnodata -1 -dstnodata None -dstalpha whole.tif alpha.tif");
    assert_near(&lab.probe("alpha.tif", &[[7.005, 46.016], [7.025, 46.016]]), &[f64::NAN, 700.0], 0.0);
}

#[test]
fn control_points_place_a_grid_that_fits_them_and_warp_only_a_picture() {
    let lab = Lab::new();
    let points = |last: u32| {
        format!(
            "-a_srs EPSG:32633 -gcp 0 0 500000 5000960 -gcp 32 0 500960 5000960 -gcp 0 32 500000 5000000 -gcp 32 32 {last} 5000000"
        )
    };
    Grid::level(32, 200.0).translate(&lab, "exact.tif", &points(500_960));
    assert_near(&numbers(&lab.info("exact.tif")["spacing"]), &[30.0 / 0.9996; 2], 1e-3);
    Grid::level(32, 200.0).translate(&lab, "bent.tif", &format!("-ot Byte {}", points(500_800)));
    lab.refuses("tharsis info bent.tif", &["control points", "gdalwarp"]);
    let info = lab.info("exact.tif --set 'layer=[{source=\"bent.tif\"}]'");
    assert_has(&info["read"].to_string(), &["warped by its control points"]);
    assert_eq!(info["warnings"].to_string(), "[]");
}

#[test]
fn degrees_need_a_system_and_a_body_unless_the_heights_are_those_of_mars() {
    let lab = Lab::new();
    Grid::new(60, 60, |_, y| 10.0 * y).translate(&lab, "a.asc", "-of AAIGrid -a_ullr -105.5 40.2 -105.45 40.15");
    lab.refuses("tharsis info a.asc", &["terrain.crs", "EPSG:4326", "local"]);
    assert_near(&numbers(&lab.info("a.asc --set terrain.crs=EPSG:4326")["spacing"])[1..], &[92.53], 0.01);
    assert_near(&numbers(&lab.info("a.asc --set terrain.crs=local")["spacing"]), &[1.0 / 1200.0; 2], 1e-9);

    lab.write("alps.csv", "lon,lat,z\n7.6,45.9,1\n7.7,45.9,2\n7.6,46,3\n7.7,46,4\n");
    lab.refuses("tharsis info alps.csv", &["terrain.radius", "terrain.crs"]);
    let globe = |summit_m: i32| {
        let row = |at: i32| {
            format!("{},{},{}\n", at % 36 * 10 + 5, at / 36 * 10 - 85, [summit_m, -7000, 0][at.min(2) as usize])
        };
        lab.write("globe.csv", "lon,lat,z\n".to_owned() + &(0..36 * 18).map(row).collect::<String>());
    };
    globe(21_000);
    assert_eq!(lab.info("globe.csv")["radius"], 3_396_190.0);
    globe(6000);
    lab.refuses("tharsis info globe.csv", &["terrain.radius"]);
}

#[test]
fn heights_of_another_body_or_unit_are_not_laid_over_the_ground() {
    let lab = Lab::new();
    let hill = |metres: f64| Grid::new(32, 32, move |x, y| metres * (500.0 + x + y));
    hill(1.0).translate(&lab, "dem.tif", &ALPS.replace("4326", "4326+5773"));
    hill(1.0).translate(&lab, "moon.tif", &ALPS.replace("EPSG:4326", "'+proj=longlat +R=1737400'"));
    hill(1.0 / 0.3048).translate(&lab, "feet.tif", ALPS);
    for (file, cause) in [("moon.tif", "radius 1737400"), ("feet.tif", "in feet")] {
        for on_demand in [false, true] {
            lab.refuses(
                &format!("tharsis info dem.tif --set terrain.overlays={file} --set terrain.on_demand={on_demand}"),
                &[file, cause],
            );
        }
        lab.refuses(&format!("tharsis import dem.tif {file} -o a.tiles"), &[file, cause]);
    }
}

#[test]
fn a_terragen_file_has_its_last_row_in_the_north() {
    let lab = Lab::new();
    let mut codes = [0i16; 17 * 17];
    codes[14 * 17 + 3] = 1600;
    let shorts = |values: &[i16]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let scale = 10f32.to_le_bytes().repeat(3);
    let parts: [&[u8]; 8] = [
        b"TERRAGENTERRAIN SIZE",
        &shorts(&[16, 0]),
        b"SCAL",
        &scale,
        b"ALTW",
        &shorts(&[4096, 0]),
        &shorts(&codes),
        b"\0\0EOF ",
    ];
    lab.write("a.ter", parts.concat());
    assert_near(&lab.probe("a.ter", &[[30.0, 140.0], [30.0, 20.0]]), &[1000.0, 0.0], 0.01);
}

#[test]
fn three_deep_bands_are_a_picture_and_a_mask_is_values() {
    let lab = Lab::new();
    Grid::new(32, 32, |x, _| 30.0 * f64::from(x == 16.0)).translate(&lab, "dem.tif", UTM);
    Grid::level(32, 3000.0).translate(&lab, "bright.tif", &format!("{UTM} -ot UInt16"));
    Grid::level(32, 0.0).translate(&lab, "dark.tif", &format!("{UTM} -ot UInt16"));
    lab.ok("gdalbuildvrt -q -separate blue.vrt dark.tif dark.tif bright.tif");
    let view = "--set window.size=[32,18] --set view.samples=1 --set view.lit=false";
    let frame = lab.render(&format!("dem.tif {view} --set 'layer=[{{source=\"blue.vrt\"}}]'"));
    assert_near(&frame.color(glam::DVec2::new(16.0, 9.0)).to_array(), &[0.0, 0.0, 255.0], 1.0);

    lab.ok("tharsis export dem.tif --what viewshed --from 15.0005,45.155 -o seen.tif");
    assert_eq!(numbers(&lab.info("dem.tif --set 'layer=[{source=\"seen.tif\"}]'")["layers"][0]["range"]), [0.0, 1.0]);
}
