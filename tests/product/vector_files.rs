//! Vector files as a GIS reads them. Each holds a line along the equator, whose length is an arc of WGS 84's.

use std::f64::consts::TAU;

use crate::support::*;

const LENGTH_M: f64 = 0.04 / 360.0 * TAU * 6_378_137.0;
const LINE: &str = r#"{"type":"LineString","coordinates":[[10.01,0],[10.05,0]]}"#;

fn lab_with_map() -> Lab {
    let lab = Lab::new();
    Grid::level(16, 0.0).translate(&lab, "map.tif", "-a_srs EPSG:4326 -a_ullr 10 0.03 10.06 -0.03");
    lab
}

/// The cells of each row of a profile.
fn profile(lab: &Lab, options: &str) -> Vec<Vec<String>> {
    let table = lab.ok(&format!("tharsis profile map.tif {options}")).out;
    table.lines().skip(1).map(|row| row.split(',').map(str::to_owned).collect()).collect()
}

fn length_m(lab: &Lab, file: &str) -> f64 {
    profile(lab, &format!("--follow {file} --step 100000")).last().unwrap()[0].parse().unwrap()
}

#[test]
fn gaps_segments_folders_and_systems_leave_the_line_as_it_is() {
    let lab = lab_with_map();
    let feature = |properties: &str, geometry: &str| {
        format!(r#"{{"type":"Feature","properties":{properties},"geometry":{geometry}}}"#)
    };
    let features = [feature("{}", "null"), feature(r#"{"speed":NaN,"low":-Infinity,"NaN":"\"NaN"}"#, LINE)];
    lab.write("a.geojson", format!(r#"{{"type":"FeatureCollection","features":[{}]}}"#, features.join(",")));
    std::fs::create_dir(lab.path("route")).unwrap();
    for name in ["route/a.shp", "a.gpkg", "a.kml"] {
        lab.ok(&format!("ogr2ogr -select speed {name} a.geojson"));
    }
    lab.ok("python3 -m zipfile -c a.zip route");
    lab.write("site.csv", "WKT,name\n\"POINT (10.03 0)\",a\n,b\n");
    lab.ok("ogr2ogr -a_srs EPSG:4326 two.gpkg site.csv");
    lab.ok("ogr2ogr -update -t_srs EPSG:32632 two.gpkg a.gpkg");
    let segment = |lons: [f64; 2]| {
        format!("<trkseg>{}</trkseg>", lons.map(|lon| format!("<trkpt lat='0' lon='{lon}'/>")).concat())
    };
    lab.write(
        "a.gpx",
        format!(
            "<?xml version='1.0'?><gpx version='1.1'><trk>{}</trk></gpx>",
            [[10.01, 10.03], [10.031, 10.05]].map(segment).concat()
        ),
    );
    let moments =
        ["10.01 0 0", "", "10.05 0 0"].map(|at| format!("<when>2020-01-01T00:00:00Z</when><gx:coord>{at}</gx:coord>"));
    let spaces = "xmlns='http://www.opengis.net/kml/2.2' xmlns:gx='http://www.google.com/kml/ext/2.2'";
    lab.write(
        "track.kml",
        format!(
            "<kml {spaces}><Document><Placemark><gx:Track>{}</gx:Track></Placemark></Document></kml>",
            moments.concat()
        ),
    );
    for file in ["a.geojson", "route/a.shp", "a.gpkg", "a.kml", "a.zip", "two.gpkg", "a.gpx", "track.kml"] {
        assert!((length_m(&lab, file) - LENGTH_M).abs() < 0.01, "{file}");
    }
    assert_has(
        &lab.info("map.tif --set 'vector=[{source=\"site.csv\"}]'")["read"].to_string(),
        &["left out 1 features"],
    );
    for part in ["shp", "shx", "dbf", "prj", "cpg"] {
        lab.refuses(&format!("tharsis profile map.tif --follow route/a.shp --csv route/a.{part}"), &["an input"]);
    }
}

#[test]
fn a_circle_has_its_circumference() {
    let lab = lab_with_map();
    let ring = "CIRCULARSTRING (499500 0, 500000 500, 500500 0, 500000 -500, 499500 0)";
    for (name, wkt) in [("a", ring.to_owned()), ("b", format!("CURVEPOLYGON ({ring})"))] {
        lab.write("ring.csv", format!("WKT,name\n\"{wkt}\",rim\n"));
        lab.ok(&format!("ogr2ogr -a_srs EPSG:32632 {name}.gpkg ring.csv"));
        assert_near(&[length_m(&lab, &format!("{name}.gpkg"))], &[TAU * 500.0 / 0.9996], 0.1);
    }
}

#[test]
fn an_edge_is_straight_in_degrees_and_a_geodesic_is_written_to_match() {
    let lab = Lab::new();
    Grid::globe(16, |_, _| 0.0).translate(&lab, "map.tif", "-a_srs '+proj=longlat +R=1000000' -a_ullr -180 90 180 -90");
    lab.write("parallel.geojson", r#"{"type":"LineString","coordinates":[[-135,60],[135,60]]}"#);
    let rows = profile(&lab, "--follow parallel.geojson --step 235620");
    assert_eq!(rows.len(), 11);
    assert!(rows.iter().all(|row| (row[2].parse::<f64>().unwrap() - 60.0).abs() < 1e-5));
    assert_near(&[length_m(&lab, "parallel.geojson")], &[0.75 * TAU * 500_000.0], 1.0);

    // From 45 N to 45 N, a quarter of the way round, a great circle spans 60 degrees.
    lab.ok("tharsis profile map.tif --along 135,45 --along -135,45 --geojson arc.geojson");
    assert_near(&[length_m(&lab, "arc.geojson")], &[TAU * 1e6 / 6.0], 1.0);
    let first_release = r#"{"type":"Feature","properties":{"bearings_deg":[],"distances_m":[]},
        "geometry":{"type":"LineString","coordinates":[[135,45],[-135,45]]}}"#;
    lab.write("old.geojson", first_release);
    assert_near(&[length_m(&lab, "old.geojson")], &[TAU * 1e6 / 6.0], 1.0);
}

#[test]
fn a_polygon_is_filled_as_on_a_flat_map_however_large() {
    let lab = Lab::new();
    Grid::globe(36, |_, _| 0.0).translate(&lab, "map.tif", "-a_srs '+proj=longlat +R=1000000' -a_ullr -180 90 180 -90");
    let ring = "[[-180,-90],[180,-90],[180,20],[60,20],[60,50],[-100,50],[-100,20],[-180,20],[-180,-90]]";
    lab.write("most.geojson", format!(r#"{{"type":"Polygon","coordinates":[{ring}]}}"#));
    let vector = "--set 'vector=[{source=\"most.geojson\",fill=\"#ff00ff\",width=0}]'";
    for (lon, lat, is_inside) in [(-20.0, 49.0, true), (-20.0, 51.0, false), (120.0, 21.0, false), (179.0, -80.0, true)]
    {
        let camera = format!("--set camera.position=[{lon},{lat},9000] --set camera.pitch=-90");
        let frame = lab.render(&format!("map.tif {vector} {camera} --set window.size=[16,16] --set view.mode=lambert"));
        assert_eq!(frame.color(glam::DVec2::splat(8.0)).to_array() == [255.0, 0.0, 255.0], is_inside, "{lon} {lat}");
    }
}

#[test]
fn a_table_of_sites_may_have_minutes_or_planetographic_latitudes_and_must_be_utf8() {
    let lab = Lab::new();
    Grid::level(16, 0.0).translate(&lab, "map.tif", "-a_srs '+proj=longlat +R=3396190' -a_ullr 19 46 21 44");
    let options = "--along 20,44.2 --along 20,45.8 --step 50 --set 'vector=[{source=\"sites.csv\",label=\"name\"}]'";
    let planetocentric = (3_376_200f64 / 3_396_190.0).powi(2).atan().to_degrees();
    for (table, latitude) in [
        ("name;lat;lon\nMühle;45°30'36\"N;20°E\nnowhere;;\n", 45.51),
        ("name,Planetographic latitude,West longitude\nMühle,45,340\n", planetocentric),
        ("name,lat,lon,Coordinate_System\nMühle,45,340,\"Planetographic, +West, 0 - 360\"\n", planetocentric),
    ] {
        lab.write("sites.csv", table);
        let marked = profile(&lab, options).into_iter().find(|row| row.get(4).is_some_and(|label| label == "Mühle"));
        assert_near(&[marked.unwrap()[2].parse().unwrap()], &[latitude], 1e-3);
    }
    lab.write("sites.csv", b"name,lat,lon\nM\xfchle,45,20\n");
    lab.refuses(&format!("tharsis profile map.tif {options}"), &["UTF-8"]);
}
