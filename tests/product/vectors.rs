//! Points, lines and polygons on the ground, against the camera's own arithmetic.

use glam::{DVec2, DVec3};

use crate::support::*;

const RADIUS_M: f64 = 3_396_190.0;
const RED: DVec3 = DVec3::new(255.0, 0.0, 0.0);
const PLAIN: &str = "[window]\nsize = [200, 150]\n[view]\nmode = 'lambert'\n";

/// A level globe at -4500 m, with one vector in red.
fn lab_with_globe(keys: &str) -> Lab {
    let lab = Lab::new();
    Grid::globe(4, |_, _| -4500.0).save(&lab, "globe.r32");
    let terrain = "[terrain]\nsource = 'globe.r32'\nsize = [8, 4]\nshape = 'globe'\n";
    lab.write("scene.toml", format!("{terrain}{PLAIN}[[vector]]\nsource = 'shapes.geojson'\ncolor = 'red'\n{keys}"));
    lab
}

fn geometry(kind: &str, coordinates: impl std::fmt::Debug) -> String {
    format!(r#"{{"type": "{kind}", "coordinates": {coordinates:?}}}"#)
}

/// Has the scene show a KML file, whose edges take the shortest way. Each line of points goes into `template`.
fn write_kml(lab: &Lab, lines: &[impl AsRef<[[f64; 2]]>], template: &str) {
    let fill_in = |text: String, line: &[[f64; 2]]| {
        let points: String = line.iter().map(|[lon, lat]| format!("{lon},{lat} ")).collect();
        text.replacen("{}", &format!("<coordinates>{points}</coordinates>"), 1)
    };
    let geometry = lines.iter().map(AsRef::as_ref).fold(template.to_owned(), fill_in);
    let root = "<kml xmlns='http://www.opengis.net/kml/2.2'>";
    lab.write("shapes.kml", format!("{root}<Document><Placemark>{geometry}</Placemark></Document></kml>"));
    lab.write("scene.toml", lab.text("scene.toml").replace("shapes.geojson", "shapes.kml"));
}

/// From 0 on grey to 1.
fn redness(frame: &Frame, pixel: DVec2) -> f64 {
    let color = frame.color(pixel);
    (color.x - color.y).max(0.0) / 255.0
}

#[test]
fn a_vertex_lands_within_a_pixel_of_its_projection_from_orbit_and_from_two_metres() {
    let lab = lab_with_globe("");
    let degrees_a_metre = (1.0 / RADIUS_M).to_degrees();
    // At 3 degrees of view, a pixel is as fine as at 60 degrees in a picture 3300 pixels high.
    let near = (Camera::new([137.4, -4.6, -4498.0], 0.0, -45.0), [0.013, 2.021].map(|metres| metres * degrees_a_metre));
    let far = (Camera::new([137.4, -4.6, 4e6], 0.0, -90.0), [0.9, -0.7]);
    for ((camera, offset_deg), projection) in [(near, "cube"), (far, "cube"), (near, "equirectangular")] {
        let vertex = camera.position.truncate() + DVec2::from(offset_deg);
        lab.write("shapes.geojson", geometry("Point", vertex.to_array()));
        let frame =
            lab.render(&format!("scene.toml {camera} --set camera.fov=3 --set terrain.projection={projection}"));
        let total: f64 = frame.pixels().map(|pixel| redness(&frame, pixel)).sum();
        let found = frame.pixels().map(|pixel| pixel * redness(&frame, pixel)).sum::<DVec2>() / total;
        let middle = DVec2::new(100.0, 75.0);
        let zoom = 30f64.to_radians().tan() / 1.5f64.to_radians().tan();
        let expected = middle + (frame.project(camera.on_globe(RADIUS_M), vertex.extend(-4500.0)) - middle) * zoom;
        assert!(found.distance(expected) < 0.5, "{found} is not {expected}");
    }
}

#[test]
fn a_polygon_round_a_pole_and_across_180_is_filled_but_for_its_hole() {
    let lab = lab_with_globe("width = 0\nfill = 'red'\n");
    let ring = |latitude: f64| (-180..=180).map(|lon| [f64::from(-lon), latitude]).collect::<Vec<_>>();
    let boundary = |side: &str| format!("<{side}BoundaryIs><LinearRing>{{}}</LinearRing></{side}BoundaryIs>");
    write_kml(
        &lab,
        &[ring(30.0), ring(70.0)],
        &format!("<Polygon>{}{}</Polygon>", boundary("outer"), boundary("inner")),
    );
    let camera = Camera::new([180.0, 60.0, 4e6], 0.0, -90.0).on_globe(RADIUS_M);
    let frame = lab.render(&format!("scene.toml {camera}"));
    for pixel in frame.ground_pixels() {
        let latitude = frame.seen(camera, pixel).y;
        if (latitude - 30.0).abs() > 0.01 && (latitude - 70.0).abs() > 0.01 {
            assert_eq!(frame.color(pixel) == RED, (30.0..70.0).contains(&latitude), "{pixel} at {latitude}");
        }
    }
}

#[test]
fn a_kml_line_takes_the_short_way_over_180_and_over_a_pole() {
    let lab = lab_with_globe("width = 3\n");
    let lines = [[[160.0, 0.0], [-160.0, 0.0]], [[90.0, 70.0], [-90.0, 70.0]], [[-20.0, 0.0], [20.0, 0.0]]];
    write_kml(&lab, &lines, &format!("<MultiGeometry>{}</MultiGeometry>", "<LineString>{}</LineString>".repeat(3)));
    let camera = Camera::new([180.0, 45.0, 6e6], 0.0, -90.0).on_globe(RADIUS_M);
    let frame = lab.render(&format!("scene.toml {camera}"));
    let on_equator = (1600..=2000).map(|tenths| DVec2::new(f64::from(tenths) / 10.0, 0.0));
    let over_pole = (700..=1100).map(|tenths| DVec2::new(90.0, f64::from(tenths) / 10.0));
    let expected: Vec<DVec2> =
        on_equator.chain(over_pole).map(|at| frame.project(camera, at.extend(-4500.0))).collect();
    assert!(expected.iter().all(|&pixel| frame.color(pixel) == RED));
    for pixel in frame.pixels().filter(|&pixel| redness(&frame, pixel) > 0.1) {
        assert!(expected.iter().any(|near| near.distance(pixel) < 2.1), "{pixel}");
    }
}

#[test]
fn a_line_lies_on_the_ground_at_one_width_and_hides_behind_a_ridge_with_its_label() {
    let lab = Lab::new();
    let height_m = |y: f64| (20.0 - (y - 100.0).abs()).max(0.0);
    Grid::new(257, 257, |_, y| height_m(y)).save(&lab, "ridge.r32");
    // The first passes under the camera, over the ridge, and off the map.
    lab.write(
        "shapes.csv",
        "name,WKT\n,\"LINESTRING (128 -50,128 900)\"\n,\"LINESTRING (0 130,256 130)\"\nhidden,POINT (110 125)\n",
    );
    let vector = "[[vector]]\nsource = 'shapes.csv'\ncolor = 'red'\nwidth = 4\nlabel = 'Name'\n";
    lab.write("scene.toml", format!("terrain.source = 'ridge.r32'\n{PLAIN}{vector}"));
    let camera = Camera::new([128.0, 20.0, 2.0], 0.0, 0.0);
    for keys in ["gpu.rasterizer=batched", "gpu.shading=forward"] {
        let frame = lab.render(&format!("scene.toml {camera} --set {keys}"));
        let crest_px = frame.project(camera, DVec3::new(128.0, 100.0, 20.0)).y;
        for row in (0..150).map(|row| f64::from(row) + 0.5).filter(|row| (row - crest_px).abs() > 4.0) {
            let width_px: f64 = (0..200).map(|column| redness(&frame, DVec2::new(column.into(), row))).sum();
            assert_near(&[width_px], &[if row > crest_px { 4.0 } else { 0.0 }], 0.1);
        }
        assert!(frame.pixels().all(|pixel| frame.color(pixel).y < 245.0), "the label shows");
    }
}

#[test]
fn a_csv_gives_the_same_place_however_it_is_saved() {
    let lab = lab_with_globe("");
    let utf16: Vec<u8> =
        "\u{feff}name\tlon\tlat\r\nSite \u{e4}\t-20.5\t10.25\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for table in [
        "name,lon,lat\nSite \u{e4},-20.5,10.25\n".as_bytes(),
        "\u{feff}Landing sites, by lat and lon;;\r\n;;\r\nLatitude;LONGITUDE;Name\r\n\r\n10,25;-20,5;Site \u{e4}\r\n;;\r\n".as_bytes(),
        "NAME|West longitude|Lat (S)\nSite \u{e4}|20.5|-10.25".as_bytes(),
        "Name,Center_Longitude,Center_Latitude,Northern_Latitude\nSite \u{e4},339.5,10.25,11\n".as_bytes(),
        "name,wkt\nSite \u{e4},POINT Z (-20.5 10.25 7)\n".as_bytes(),
        &utf16,
    ] {
        lab.write("sites.CSV", table);
        let scene = "scene.toml --set 'vector=[{source=\"sites.CSV\",label=\"name\"}]'";
        let profile = lab.ok(&format!("tharsis profile {scene} --along -20.5,10.25 --along -20.5,10.26")).out;
        assert_has(&profile, &["0,-20.5,10.25,-4500,Site \u{e4}"]);
    }
}

#[test]
fn a_broken_empty_or_huge_file_is_refused_with_its_cause() {
    let lab = lab_with_globe("");
    let many_labels = format!("name,x,y\n{}", "a,1,2\n".repeat(20_001));
    for (name, text, words) in [
        ("a.geojson", "", &["a.geojson", "empty"][..]),
        ("a.geojson", "{\"type\": \"LineString\",\n\"coordinates\": [[1, 2], [3", &["a.geojson", "line 2"]),
        ("a.geojson", r#"{"type": "FeatureCollection", "features": []}"#, &["no points, lines or polygons"]),
        ("a.geojson", r#"{"type": "LineString", "coordinates": [[1], [2, 3]]}"#, &["a.geojson"]),
        ("a.csv", "name,x,y\na,1,2\nb,3,north\n", &["line 3", "north"]),
        ("a.csv", "name,x,y\nGale, crater,1,2\n", &["line 2", "quotes"]),
        ("a.csv", "a,1,2\n", &["header", "lon and lat"]),
        ("a.csv", "title,x,y\na,1,2\n", &["no field \"name\"", "title"]),
        ("a.csv", "name,x,y\na,8137430,-257330\n", &["8137430", "vector.crs"]),
        ("a.csv", &many_labels, &["20000 labels"]),
        ("a.shp", "not one", &["a.shp"]),
    ] {
        lab.write(name, text);
        lab.refuses(&format!("tharsis info scene.toml --set 'vector=[{{source=\"{name}\",label=\"name\"}}]'"), words);
    }
    std::fs::File::create(lab.path("shapes.geojson")).unwrap().set_len(1 << 32).unwrap();
    lab.refuses("tharsis info scene.toml", &["shapes.geojson", "100 MB"]);
}

#[cfg(feature = "gdal")]
#[test]
fn every_format_of_gdals_puts_a_label_in_one_place_and_a_cut_shapefile_is_refused() {
    let lab = Lab::new();
    Grid::level(20, 3.0).translate(&lab, "map.tif", "-a_srs EPSG:32631 -a_ullr 400000 4710000 410000 4700000");
    lab.write("site.csv", "name,WKT\nPic,POINT Z (1.85 42.5 9)\nFar,POINT Z (1.9 42.46 9)\n");
    for (file, options) in [
        ("site.shp", "-t_srs EPSG:32631"),
        ("site.kml", ""),
        ("site.gpx", "-nlt POINT -select name"),
        ("site.gpkg", "-t_srs EPSG:3857"),
        ("site.geojson", "-t_srs EPSG:32631"),
    ] {
        let crs = if options.contains("-t_srs") { "-s_srs" } else { "-a_srs" };
        lab.ok(&format!("ogr2ogr {crs} EPSG:4326 {options} {file} site.csv"));
        let scene = format!("map.tif --set 'vector=[{{source=\"{file}\",label=\"name\"}}]'");
        let profile = lab.ok(&format!("tharsis profile {scene} --along 1.85,42.5 --along 1.85,42.5001 --step 1")).out;
        assert_has(&profile, &["0,1.85,42.5,3,Pic"]);
    }
    let whole = lab.read("site.shp");
    lab.write("site.shp", &whole[..whole.len() - 10]);
    lab.refuses("tharsis info map.tif --set 'vector=[{source=\"site.shp\"}]'", &["site.shp", "cut short"]);
}
