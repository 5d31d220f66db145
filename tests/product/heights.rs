//! Units, signs and datums of heights, and how overlays meet the ground.

use crate::support::*;

const MARS: &str = "-a_srs '+proj=longlat +R=3396190'";
const GLOBE: &str = "-a_srs '+proj=longlat +R=3396190' -a_ullr -180 90 180 -90";

fn lowest_m(lab: &Lab, scene: &str) -> f64 {
    numbers(&lab.info(scene)["height_range"])[0]
}

#[test]
fn every_way_that_a_file_gives_its_unit_or_sign_is_used() {
    let lab = Lab::new();
    let grid = Grid::level(8, 1000.0);
    let place = "-a_ullr 500000 4000080 500080 4000000";
    grid.translate(&lab, "compound.vrt", &format!("-of VRT -a_srs EPSG:26911+6360 {place}"));
    grid.translate(&lab, "depths.tif", &format!("-a_srs EPSG:32611+5715 {place}"));
    grid.translate(&lab, "tagged.tif", &format!("-a_srs EPSG:32611 {place} -mo VERTICAL_UNITS=centimeters"));
    grid.translate(&lab, "old.asc", &format!("-of AAIGrid {place}"));
    lab.write("old.prj", "Projection UTM\nZone 11\nDatum NAD83\nZunits FEET\nUnits METERS\nParameters\n");
    for (name, metres) in
        [("compound.vrt", 304.8006), ("depths.tif", -1000.0), ("tagged.tif", 10.0), ("old.asc", 304.8)]
    {
        assert_near(&[lowest_m(&lab, name)], &[metres], 1e-4);
        assert_eq!(lab.warnings(name), "");
    }
    assert_has(&lab.ok("tharsis info compound.vrt").out, &["datum: North American Vertical Datum 1988"]);
    assert_eq!(lowest_m(&lab, "depths.tif --set 'terrain.unit=km up'"), 1e6);
}

#[test]
fn a_map_in_feet_with_no_unit_of_height_is_refused_until_terrain_unit_gives_it() {
    let lab = Lab::new();
    Grid::level(8, 1000.0).translate(&lab, "map.tif", "-a_srs EPSG:2229 -a_ullr 6500000 1900080 6500080 1900000");
    lab.refuses("tharsis info map.tif", &["feet", "terrain.unit"]);
    assert_near(&[lowest_m(&lab, "map.tif --set terrain.unit=ft")], &[304.8], 1e-4);
    assert_eq!(lab.warnings("map.tif --set terrain.unit=ft"), "");
    lab.refuses("tharsis info map.tif --set terrain.unit=cubit", &["terrain.unit", "ft"]);
}

#[test]
fn signed_samples_under_a_header_that_does_not_say_so_lie_below_sea_level() {
    let lab = Lab::new();
    lab.write("map.bil", [-400i16, 0, 20, 500].map(i16::to_be_bytes).concat());
    lab.write(
        "map.hdr",
        "BYTEORDER M\nLAYOUT BIL\nNROWS 2\nNCOLS 2\nNBITS 16\nULXMAP 7000\nULYMAP 3500\nXDIM 30\nYDIM 30\n",
    );
    assert_eq!(numbers(&lab.info("map.bil")["height_range"]), [-400.0, 500.0]);
}

#[test]
fn radii_are_found_between_any_rows_and_share_one_sphere_with_heights() {
    let lab = Lab::new();
    let band = Grid::new(8, 800, |_, y| if (710.0..715.0).contains(&y) { 3_397_190.0 } else { f64::NAN });
    band.translate(&lab, "band.tif", &format!("{MARS} -a_ullr 10 1 10.008 0.2"));
    assert_eq!(lowest_m(&lab, "band.tif"), 1000.0);

    Grid::level(16, -4000.0).translate(&lab, "heights.tif", &format!("{MARS} -a_ullr 137 -4 137.1 -4.1"));
    let other_sphere = "-a_srs '+proj=longlat +R=3396000' -a_ullr 137.1 -4 137.2 -4.1";
    Grid::level(16, 3_392_190.0).translate(&lab, "radii.tif", other_sphere);
    for scene in [
        "--set 'terrain.source=[\"radii.tif\",\"heights.tif\"]'",
        "--set 'terrain.source=[\"heights.tif\",\"radii.tif\"]'",
    ] {
        assert_eq!(lab.probe(scene, &[[137.05, -4.05], [137.15, -4.05]]), [-4000.0; 2]);
        assert_eq!(lab.warnings(scene), "");
    }
}

#[test]
fn an_overlay_on_another_datum_is_refused_until_it_has_an_offset() {
    let lab = Lab::new();
    Grid::globe(90, |_, _| -4000.0).translate(&lab, "mars.tif", GLOBE);
    Grid::level(64, 3_376_000.0).translate(&lab, "site.tif", &format!("{MARS} -a_ullr 163 74 166 72"));
    lab.refuses("tharsis info mars.tif --set terrain.overlays=site.tif", &["-16190 m", "offset", "\"match\""]);
    for (overlay, metres) in
        [("{ source = 'site.tif', offset = 'match' }", -4000.0), ("{ source = 'site.tif', offset = 16200 }", -3990.0)]
    {
        lab.write("scene.toml", format!("[terrain]\nsource = 'mars.tif'\noverlays = [{overlay}]\n"));
        assert_eq!(lab.warnings("scene.toml"), "");
        lab.ok("tharsis import scene.toml -o both.tiles");
        for scene in ["scene.toml", "both.tiles"] {
            assert_near(&lab.probe(scene, &[[164.5, 73.0]]), &[metres], 0.01);
        }
    }
    lab.write("scene.toml", "[terrain]\noverlays = [{ source = 'site.tif', ofset = 1 }]\n");
    lab.refuses("tharsis info scene.toml", &["line 2", "offset"]);
}

#[test]
fn probe_gives_the_sources_value_from_a_store_and_in_an_overlays_rim() {
    let lab = Lab::new();
    Grid::globe(180, |lon, lat| -3000.0 * f64::from(lon == -29.5 && lat == 39.5)).translate(&lab, "mars.tif", GLOBE);
    Grid::level(100, 50.0).translate(&lab, "site.tif", &format!("{MARS} -a_ullr 10 1 11 0"));
    lab.ok("tharsis import mars.tif --set terrain.overlays=site.tif -o mars.tiles");
    // The second point lies 3 km inside the overlay.
    for scene in ["mars.tif --set terrain.overlays=site.tif", "mars.tiles"] {
        assert_eq!(lab.probe(scene, &[[-29.5, 39.5], [10.05, 0.5]]), [-3000.0, 50.0], "{scene}");
    }
}

/// The height of the ground that is drawn straight below a place on Mars.
fn drawn_m(lab: &Lab, scene: &str, [lon, lat]: [f64; 2]) -> f64 {
    let camera = Camera::new([lon, lat, 20_000.0], 0.0, -90.0).on_globe(3_396_190.0);
    let frame = lab.render(&format!("{scene} {camera} --set window.size=[33,33] --set camera.fov=1 --set lod.pixel_error=0.05 --set view.mode=lambert"));
    frame.seen(camera, [16.5; 2].into()).z
}

#[test]
fn imported_or_on_demand_a_rim_is_not_bent_and_a_coarser_overlay_lies_beneath() {
    let lab = Lab::new();
    let plateau = |x: f64, y: f64| if (x - 30.0).hypot(y - 30.0) < 3.0 { 0.0 } else { 3000.0 };
    Grid::new(60, 60, plateau).translate(&lab, "region.tif", &format!("{MARS} -a_ullr 0 6 6 0"));
    let holed = |lon: f64, lat: f64| if lon.abs().max(lat.abs()) < 20.0 { f64::NAN } else { 100.0 };
    Grid::globe(180, holed).translate(&lab, "holed.tif", GLOBE);
    Grid::level(30, 103.0).translate(&lab, "coarse.tif", &format!("{MARS} -a_ullr -60 60 60 -60"));
    for road in ["--set terrain.on_demand=false", "--set terrain.on_demand=true"] {
        assert_near(
            &[drawn_m(&lab, &format!("region.tif --set terrain.shape=globe {road}"), [0.25, 3.0])],
            &[3000.0],
            1.0,
        );
        let scene = format!("holed.tif --set terrain.overlays=coarse.tif {road}");
        assert_near(&[[0.0, 0.0], [30.0, 0.0]].map(|at| drawn_m(&lab, &scene, at)), &[103.0, 100.0], 0.5);
    }
}

#[test]
fn a_void_is_hatched_alike_by_every_road() {
    let lab = Lab::new();
    let holed = |x: f64, y: f64| if (x - 50.0).abs().max((y - 50.0).abs()) < 30.0 { f64::NAN } else { 5.0 };
    Grid::new(101, 101, holed).save(&lab, "map.r32");
    lab.ok("tharsis import map.r32 --level 0 -o map.tiles");
    let view =
        format!("{} --set window.size=[64,64] --set view.samples=1", Camera::new([50.0, 50.0, 90.0], 0.0, -90.0));
    let imported = lab.render_unshadowed(&format!("map.r32 {view}"));
    assert!(
        imported.differing(&lab.render_unshadowed(&format!("map.r32 {view} --set view.no_data=false")), 3.0) > 1000
    );
    for scene in ["map.r32 --set terrain.on_demand=true", "map.tiles"] {
        assert_eq!(lab.render_unshadowed(&format!("{scene} {view}")).differing(&imported, 3.0), 0, "{scene}");
    }
}

#[test]
fn a_mask_lies_where_its_world_file_puts_it() {
    let lab = Lab::new();
    Grid::level(64, 0.0).translate(&lab, "dem.tif", "-a_srs EPSG:32633 -a_ullr 500000 5000640 500640 5000000");
    image::RgbImage::from_pixel(4, 4, [255, 0, 0].into()).save(lab.path("red.png")).unwrap();
    image::GrayImage::from_pixel(32, 32, [255].into()).save(lab.path("mask.png")).unwrap();
    lab.write("mask.pgw", "10\n0\n0\n-10\n500005\n5000635\n");
    let material = "--set 'material=[{color=\"red.png\",mask=\"mask.png\"}]' --set terrain.crs=EPSG:32633";
    let camera = Camera::new([315.0, 315.0, 500.0], 0.0, -90.0);
    let frame =
        lab.render_unshadowed(&format!("dem.tif {material} {camera} --set window.size=[40,40] --set view.samples=1"));
    let is_red = |pixel: [f64; 2]| frame.color(pixel.into()).x > 2.0 * frame.color(pixel.into()).y;
    assert_eq!([[10.0, 10.0], [30.0, 10.0], [10.0, 30.0], [30.0, 30.0]].map(is_red), [true, false, false, false]);
}

#[test]
fn a_pole_is_no_edge() {
    let lab = Lab::new();
    Grid::globe(90, |_, _| 0.0).translate(&lab, "mars.tif", GLOBE);
    Grid::new(720, 20, |_, _| 50.0).translate(&lab, "cap.tif", &format!("{MARS} -a_ullr -180 -80 180 -90"));
    lab.ok("tharsis import mars.tif --set terrain.overlays=cap.tif -o both.tiles");
    assert_near(&lab.probe("both.tiles", &[[0.0, -90.0], [77.0, -89.6]]), &[50.0; 2], 0.01);
    assert_near(&[drawn_m(&lab, "both.tiles", [77.0, -89.6])], &[50.0], 0.5);
}
