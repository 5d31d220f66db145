//! Regions that lie on their body, flattened globes, and datums.

use glam::{DVec2, DVec3};

use crate::support::*;

const MOON_M: f64 = 1_737_400.0;

/// 400 km of a polar map, off the pole, so that its scale varies and its top is not north.
fn polar_map(lab: &Lab, heights: &Grid) {
    heights.place(
        lab,
        "map.tif",
        "+proj=stere +lat_0=-90 +R=1737400",
        [300_000.0, 0.0],
        400_000.0 / heights.rows as f64,
    );
}

#[test]
fn a_level_map_is_a_piece_of_its_sphere_with_each_rasteriser() {
    let lab = Lab::new();
    polar_map(&lab, &Grid::level(100, 0.0));
    for (rasterizer, height_m) in [("hardware", 2.0), ("compute", 3000.0), ("batched", 100.0)] {
        let dip_deg = (MOON_M / (MOON_M + height_m)).acos().to_degrees();
        let camera = Camera::new([100.0, -80.0, height_m], 40.0, -dip_deg - 10.0).on_globe(MOON_M);
        let scene = format!("map.tif {camera} --set camera.in_degrees=true --set gpu.rasterizer={rasterizer}");
        let frame = lab.render(&format!("{scene} --set view.mode=lambert --set window.size=[160,90]"));
        assert!(frame.p99_error(camera, |_| 0.0) < 1.0, "{rasterizer}");

        // All that lies a pixel under the horizon is ground, and nothing over it is.
        let horizon_px = 45.0 - 10f64.to_radians().tan() * 45.0 / 30f64.to_radians().tan();
        let is_ground = |row: usize| frame.distances[row * 160 + 80].is_finite();
        assert!(
            (0..90)
                .all(|row| (row as f64 + 0.5 - horizon_px).abs() < 1.0 || is_ground(row) == (row as f64 > horizon_px))
        );
    }
}

#[test]
fn a_rough_map_has_no_holes_and_keeps_its_error_with_each_rasteriser() {
    let lab = Lab::new();
    polar_map(&lab, &Grid::fractal(300, 7, 40.0));
    let cameras = [Camera::new([9e4, 1e5, 12_000.0], 130.0, -15.0), Camera::new([-3e4, 2e5, 9e4], 170.0, -35.0)];
    for rasterizer in ["hardware", "compute", "batched"] {
        let judged =
            lab.judge(&format!("map.tif --set window.size=[160,90] --set gpu.rasterizer={rasterizer}"), &cameras);
        assert!(judged.holes == 0 && judged.worst_px < 1.0, "{rasterizer}: {} px, {}", judged.worst_px, judged.holes);
    }
}

#[test]
fn headings_and_azimuths_count_from_true_north_on_a_map_and_from_its_top_on_a_plane() {
    let lab = Lab::new();
    // At 90 E on this map, north is to the right.
    polar_map(&lab, &Grid::new(100, 100, |x, y| if x > 70.0 && (y - 49.5).abs() < 5.0 { 20_000.0 } else { 0.0 }));
    let sees_wall = |arguments: &str| {
        let camera = "--set camera.position=[2e5,2e5,9000] --set camera.pitch=0 --set window.size=[9,9]";
        lab.render(&format!("map.tif {camera} --set view.mode=lambert {arguments}")).distances[40].is_finite()
    };
    assert!(sees_wall("--set camera.heading=0") && !sees_wall("--set camera.heading=90"));
    assert!(sees_wall("--set camera.heading=90 --set terrain.shape=plane"));
    let shadow = lab.export("map.tif --what shadow --set sun.azimuth=0 --set sun.elevation=20");
    assert_eq!([shadow.values[50 * 100 + 65], shadow.values[40 * 100 + 80]], [1.0, 0.0]);
}

#[test]
fn a_wide_map_has_a_night_and_a_sun_of_its_own_at_the_camera() {
    let lab = Lab::new();
    Grid::new(120, 40, |_, _| 0.0).place(&lab, "wide.tif", "+proj=longlat +R=1737400", [0.0; 2], 0.5);
    let scene = "wide.tif --set sun.position=[-75,0] --set view.samples=1";
    let red = lab.export(&format!("{scene} --what picture")).values;
    assert!(red[20 * 120 + 110] < 0.25 * red[20 * 120 + 10]);
    let info = lab.info(&format!("{scene} --set camera.in_degrees=true --set camera.position=[25,0,10]"));
    assert_eq!(info["shape"], "map");
    assert_near(&[info["sun"]["elevation"].as_f64().unwrap()], &[-10.0], 0.01);
}

#[test]
fn a_map_is_framed_along_any_heading_and_pitch_and_degrees_for_metres_are_noticed() {
    let lab = Lab::new();
    Grid::new(60, 20, |_, _| 0.0).place(&lab, "utm.tif", "EPSG:32633", [500_000.0, 0.0], 10.0);
    let from_above = "utm.tif --set camera.pitch=-90 --set view.mode=lambert --set window.size=[100,100]";
    for (heading, across) in [(0, [94.0, 31.0]), (90, [31.0, 94.0])] {
        let frame = lab.render(&format!("{from_above} --set camera.heading={heading}"));
        let [low, high] = [DVec2::min, DVec2::max].map(|end| frame.ground_pixels().reduce(end).unwrap());
        assert_near(&(high - low + 1.0).to_array(), &across, 1.5);
        assert_near(&low.midpoint(high).to_array(), &[50.0; 2], 1.0);
    }
    assert_has(&lab.ok("tharsis info utm.tif --set camera.position=[15,0,9]").err, &["camera.in_degrees"]);
    assert!(!lab.ok("tharsis info utm.tif --set camera.position=[16,0,9]").err.contains("camera.in_degrees"));
}

#[test]
fn grid_lines_lie_on_round_eastings() {
    let lab = Lab::new();
    Grid::level(300, 0.0).place(&lab, "utm.tif", "EPSG:32633", [500_370.0, 0.0], 10.0);
    let scene = "utm.tif --set camera.in_degrees=true --set camera.position=[15,0.004,1000] --set camera.pitch=-90 \
                 --set view.lit=false --set view.materials=false --set view.numbers=false --set window.size=[160,30]";
    let [plain, lined] = [0, 1000].map(|step| lab.render_unshadowed(&format!("{scene} --set view.graticule={step}")));
    let has_ink = |column: &u32| {
        let pixel = DVec2::new(f64::from(*column), 15.0);
        plain.color(pixel).distance(lined.color(pixel)) > 10.0
    };
    let metres_a_pixel = 1000.0 * 30f64.to_radians().tan() / 15.0;
    let easts_m: Vec<f64> =
        (0..160).filter(has_ink).map(|column| (f64::from(column) - 79.5) * metres_a_pixel).collect();
    assert!(easts_m.len() >= 3, "{easts_m:?}");
    assert!(easts_m.iter().all(|east_m| (east_m - (east_m / 1000.0).round() * 1000.0).abs() < 1.5 * metres_a_pixel));
}

#[test]
fn a_globe_of_earth_is_flattened() {
    let lab = Lab::new();
    Grid::globe(36, |_, _| 0.0).place(&lab, "earth.tif", "EPSG:4326", [0.0; 2], 5.0);
    let axes_m = DVec3::new(6_378_137.0, 6_378_137.0, 6_356_752.3);
    let camera = Camera::new([0.0, 0.0, 8e6], 0.0, -90.0).on_globe(axes_m.x);
    let frame = lab.render(&format!(
        "earth.tif {camera} --set view.mode=lambert --set lod.pixel_error=0.05 --set window.size=[90,90]"
    ));
    let off_m = |pixel| ((camera.to_world(frame.seen(camera, pixel)) / axes_m).length() - 1.0).abs() * axes_m.x;
    // On a sphere, what is seen at 60 degrees would be 16 km off.
    assert!(frame.ground_pixels().count() > 4000 && frame.ground_pixels().all(|pixel| off_m(pixel) < 6000.0));
}

#[test]
fn heights_on_stated_datums_are_converted() {
    let lab = Lab::new();
    // The same radius, over two spheres that 3D systems name.
    for (name, radius_m, cell) in [("dem", 3_396_190.0, 0.01), ("site", 3_396_000.0, 0.002)] {
        let degree = "ANGLEUNIT[\"degree\",0.0174532925199433]";
        lab.write(
            "crs.wkt",
            format!(
                "GEOGCRS[\"{name}\",DATUM[\"{name}\",ELLIPSOID[\"{name}\",{radius_m},0]],CS[ellipsoidal,3],\
                 AXIS[\"longitude\",east,{degree}],AXIS[\"latitude\",north,{degree}],\
                 AXIS[\"ellipsoidal height\",up,LENGTHUNIT[\"metre\",1]]]"
            ),
        );
        Grid::level(32, 3_392_000.0 - radius_m).place(&lab, &format!("{name}.tif"), "crs.wkt", [137.0, -4.0], cell);
        // A GeoTIFF cannot hold such a system.
        lab.ok(&format!("gdal_translate -q -a_srs crs.wkt {name}.tif {name}.vrt"));
    }
    assert_near(&lab.probe("dem.vrt --set terrain.overlays=site.vrt", &[[137.0, -4.0]]), &[-4190.0], 0.01);
    assert_near(&lab.export("site.vrt --what difference --against dem.vrt").values, &[0.0; 1024], 0.01);

    // At 68 N the areoid is within a few hundred metres of a spheroid of 3396.0 by 3378.2 km.
    Grid::level(32, 3_376_290.0).place(&lab, "radii.tif", "+proj=longlat +R=3396190", [-125.75, 68.2], 0.02);
    let expected_m = 3_376_290.0 - (3_396_000.0 - 17_800.0 * 68.2f64.to_radians().sin().powi(2));
    assert_near(&lab.probe("--set terrain.overlays=radii.tif", &[[-125.75, 68.2]]), &[expected_m], 600.0);

    // EGM96 lies about 97 m under the ellipsoid in Sri Lanka.
    Grid::level(32, 500.0).place(&lab, "geoid.tif", "EPSG:4326+5773", [80.5, 7.5], 0.002);
    Grid::level(32, 403.0).place(&lab, "ellipsoid.tif", "EPSG:4979", [80.5, 7.5], 0.0005);
    assert_near(&lab.probe("geoid.tif --set terrain.overlays=ellipsoid.tif", &[[80.5, 7.5]]), &[500.0], 3.0);
}
