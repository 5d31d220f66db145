//! Profiles, areas and volumes, against geometry.

use std::f64::consts::PI;

use crate::support::*;

/// NaN for an empty cell.
fn columns_of(table: &str) -> [Vec<f64>; 4] {
    assert!(table.starts_with("distance_m,x,y,height_m"), "{table}");
    ["distance_m", "x", "y", "height_m"].map(|title| column_of(table, title))
}

#[test]
fn a_profile_has_the_measured_heights_and_a_gap_for_even_one_void() {
    let lab = Lab::new();
    Grid::new(9, 9, |x, y| if [x, y] == [3.0, 2.0] { f64::NAN } else { x * x + y }).save(&lab, "map.r32");
    let map = "map.r32 --set terrain.spacing=10 --set terrain.exaggeration=5 --set terrain.detail=2";
    let printed = lab.ok(&format!("tharsis profile {map} --along 10,20 --along 50,20 --along 50,40")).out;
    let [distances, _, norths, heights] = columns_of(&printed);
    assert_near(&distances, &[0.0, 10.0, 20.0, 30.0, 40.0, 50.0, 60.0], 1e-9);
    assert_near(&norths[4..], &[20.0, 30.0, 40.0], 1e-9);
    assert_near(&heights, &[3.0, 6.0, f64::NAN, 18.0, 27.0, 28.0, 29.0], 0.0);

    let line = "--along 10,20 --along 50,20 --along 50,40";
    let said = lab.ok(&format!("tharsis profile {map} {line} --svg a.svg --geojson a.geojson")).out;
    assert_has(&said, &["60.000 m", "90.00\u{b0} first, 0.00\u{b0} last", "at 1 of 7"]);
    assert_eq!(lab.text("a.svg").matches("<polyline").count(), 2);
    assert_eq!(lab.ok(&format!("tharsis profile {map} --follow a.geojson")).out, printed);
    lab.refuses(&format!("tharsis profile {map} {line} --step 0.00001"), &["longer step"]);
    lab.refuses(&format!("tharsis profile {map} {line} --csv map.r32"), &["replace an input"]);
}

#[cfg(feature = "gdal")]
#[test]
fn distances_are_geodesics_on_the_files_own_ellipsoid() {
    let lab = Lab::new();
    let length_m = |crs: &str, line: &str| {
        Grid::globe(4, |_, _| 1.0).translate(&lab, "globe.tif", &format!("-a_srs '{crs}' -a_ullr -180 90 180 -90"));
        let [distances, _, _, heights] =
            columns_of(&lab.ok(&format!("tharsis profile globe.tif {line} --step 5e5")).out);
        assert!(heights.iter().all(|&height| height == 1.0));
        distances[distances.len() - 1]
    };
    let quadrant = "--along 0,0 --along 0,90";
    assert_near(&[length_m("EPSG:4326", quadrant)], &[10_001_965.729], 0.001);
    assert_near(&[length_m("EPSG:4326", "--along 179,0 --along -179,0")], &[6_378_137.0 * PI / 90.0], 0.001);
    // Ramanujan's perimeter of an ellipse.
    let [a, b] = [3_396_190.0, 3_376_200.0f64];
    let expected_m = PI * (3.0 * (a + b) - ((3.0 * a + b) * (a + 3.0 * b)).sqrt()) / 4.0;
    assert_near(&[length_m(&format!("+proj=longlat +a={a} +b={b}"), quadrant)], &[expected_m], 0.01);
}

#[test]
fn a_cone_on_a_slope_has_its_volume_within_half_a_percent() {
    let lab = Lab::new();
    let cone = |x: f64, y: f64| (1.0 - (x - 64.0).hypot(y - 64.0) / 40.0).max(0.0) * 150.0;
    Grid::new(129, 129, |x, y| cone(x, y) + 2.0 * x - y).save(&lab, "cone.r32");
    let map = "tharsis measure cone.r32 --set terrain.spacing=5 --set terrain.exaggeration=3";
    lab.ok(&format!("{map} --around 20,20 --around 620,20 --around 620,620 --around 20,620 --geojson a.geojson"));
    let found = &lab.json("a.geojson")["features"][0]["properties"];
    let number = |name: &str| found[name].as_f64().unwrap();
    assert_near(&[number("area_m2"), number("perimeter_m"), number("void_m2")], &[360_000.0, 2400.0, 0.0], 1e-6);
    let volume_m3 = PI * 200.0 * 200.0 * 150.0 / 3.0;
    assert_near(&[number("volume_above_m3"), number("volume_below_m3")], &[volume_m3, 0.0], 0.005 * volume_m3);
    lab.refuses(&format!("{map} --around 0,0 --around 90,90 --around 90,0 --around 0,70"), &["crosses itself"]);
}

#[test]
fn a_profile_meets_a_ridge_at_its_crest_wherever_it_starts() {
    let lab = Lab::new();
    Grid::new(65, 65, |x, _| if x == 30.0 { 100.0 } else { 0.0 }).save(&lab, "map.r32");
    for line in ["--along 105,300 --along 505,300", "--along 13,27 --along 611,588"] {
        let table = lab.ok(&format!("tharsis profile map.r32 --set terrain.spacing=10 {line}")).out;
        assert_near(&[column_of(&table, "height_m").into_iter().fold(0.0, f64::max)], &[100.0], 1e-3);
    }
}

#[cfg(feature = "gdal")]
#[test]
fn a_profile_jumps_at_an_overlays_rim() {
    let lab = Lab::new();
    let crs = "+proj=eqc +R=3396190";
    Grid::level(10, 0.0).place(&lab, "base.tif", crs, [0.0; 2], 1000.0);
    Grid::level(100, 5.0).place(&lab, "site.tif", crs, [0.0; 2], 2.0);
    let table = lab.ok("tharsis profile base.tif --set terrain.overlays=site.tif --along 0,0 --along 0.05,0").out;
    let [distances, _, _, heights] = columns_of(&table);
    let first_of_base = heights.iter().position(|&height| height == 0.0).unwrap();
    assert_near(&distances[first_of_base - 1..=first_of_base], &[100.0; 2], 2.5);
}

#[test]
fn a_corridor_thinner_than_a_cell_has_its_volume_on_any_bearing() {
    let lab = Lab::new();
    Grid::level(257, 10.0).save(&lab, "map.r32");
    for turn_deg in [0.0, 20.0, 45.0f64] {
        let corner = |offset: [f64; 2]| glam::DVec2::from_angle(turn_deg.to_radians()).rotate(offset.into()) + 2000.0;
        let corners = [[0.0, 0.0], [14_000.0, 0.0], [14_000.0, 10.0], [0.0, 10.0]].map(corner);
        let around: String = corners.iter().map(|corner| format!(" --around {},{}", corner.x, corner.y)).collect();
        lab.ok(&format!("tharsis measure map.r32 --set terrain.spacing=100 --base 0 --geojson a.geojson{around}"));
        let volume_m3 = lab.json("a.geojson")["features"][0]["properties"]["volume_above_m3"].as_f64().unwrap();
        assert_near(&[volume_m3], &[1_400_000.0], 1.0);
    }
}

#[test]
fn labels_on_a_profile_stay_text_in_its_table_and_its_chart() {
    let lab = Lab::new();
    Grid::level(9, 5.0).save(&lab, "map.r32");
    lab.write("sites.csv", "x,y (km),name\n2,0.004,\"=1+1, \"\"a\"\"\"\n6,0.004,<script>&\n6,0.008,far off\n");
    let scene = "map.r32 --set 'vector=[{source=\"sites.csv\",label=\"name\"}]'";
    lab.ok(&format!("tharsis profile {scene} --along 0,4 --along 8,4 --csv a.csv --svg a.svg"));
    assert_has(&lab.text("a.csv"), &["height_m,label", "2,2,4,5,\"'=1+1, \"\"a\"\"\"", "6,6,4,5,<script>&"]);
    let chart = lab.text("a.svg");
    assert!(chart.contains("&lt;script&gt;&amp;") && !chart.contains("<script") && !chart.contains("far off"));
}

#[test]
fn clicks_in_the_window_measure_a_line_and_a_polygon() {
    let lab = Lab::new();
    Grid::level(101, 7.0).save(&lab, "map.r32");
    let desktop = Desktop::new(&lab);
    // A pixel is 0.1 m of ground.
    let height_m = 7.0 + 15.0 / 30f64.to_radians().tan();
    let (mut viewer, window) = desktop.open(&format!(
        "tharsis map.r32 --set gpu.validation=true --set view.mode=lambert --set window.size=[700,300] \
         --set camera.position=[50,50,{height_m}] --set camera.pitch=-90"
    ));
    desktop.ok("xdotool key m");
    // Each answer comes at the start of a frame, so by the third the panel has been laid out.
    for answers in 1..=3 {
        desktop.ok("xdotool key j");
        wait_until("the answer", || viewer.err().matches("no measurement to save").count() == answers);
    }
    // The second click falls on the panel.
    for [x, y] in [[450, 250], [200, 50], [650, 250], [650, 100]] {
        desktop.ok(&format!("xdotool mousemove --window {window} {x} {y} click 1"));
    }
    let mut saved = |keys: &str, file: &str| {
        desktop.ok(&format!("xdotool key {keys}"));
        viewer.wait_for(&format!("saved {file}"));
        lab.json(file)["features"][0].clone()
    };
    let line = saved("j", "measurement-1.geojson");
    assert_near(&numbers(&line["geometry"]["coordinates"][0]), &[60.0, 40.0], 0.01);
    assert_near(&[line["properties"]["length_m"].as_f64().unwrap()], &[35.0], 0.01);
    let polygon = saved("m j", "measurement-2.geojson");
    assert_near(&[polygon["properties"]["area_m2"].as_f64().unwrap()], &[150.0], 0.1);
    desktop.ok("xdotool key Escape");
    viewer.finish().succeeded();
}
