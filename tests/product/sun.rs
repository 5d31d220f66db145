//! The sun by the time, cameras in degrees, and what a path's poses can set.

use glam::{DVec2, DVec3};

use crate::support::*;

fn level_globe(lab: &Lab) {
    Grid::globe(4, |_, _| 0.0).save(lab, "globe.r32");
    lab.write("globe.toml", "[terrain]\nsource = 'globe.r32'\nsize = [8, 4]\nshape = 'globe'\n");
}

#[test]
fn a_time_puts_the_sun_where_mars24_has_it_however_it_is_written() {
    let lab = Lab::new();
    level_globe(&lab);
    lab.write("bare.toml", "extends = 'globe.toml'\nsun.time = 2000-01-06T01:00:00+01:00\n");
    for arguments in ["globe.toml --set sun.time=2000-01-06T00:00:00Z", "bare.toml"] {
        let sun = &lab.info(arguments)["sun"];
        assert_near(&numbers(&sun["position"]), &[-174.726, -24.980], 0.001);
        assert_near(&[sun["planetographic_latitude"].as_f64().unwrap()], &[-25.228], 0.001);
    }
    lab.refuses("tharsis info globe.toml --set sun.time=noon", &["noon", "2021-02-18T20:55:00Z"]);
    assert_has(&lab.warnings("bare.toml --set terrain.radius=500000"), &["sun.time", "the Moon"]);
}

#[cfg(feature = "gdal")]
#[test]
fn a_georeferenced_plane_takes_the_sun_and_its_camera_in_degrees() {
    let lab = Lab::new();
    // The meridian of 90 E runs to the right on this map, and the sun stands due south along it.
    let polar = "-a_srs '+proj=stere +lat_0=90 +lon_0=0 +R=3396190' -a_ullr 590000 5000 600000 -5000";
    Grid::level(20, 0.0).translate(&lab, "polar.tif", polar);
    let scene = "polar.tif --set sun.position=[90,20] --set camera.in_degrees=true --set camera.position=[90,79.99,50]";
    let sun = &lab.info(scene)["sun"];
    assert_near(&[sun["azimuth"].as_f64().unwrap(), sun["elevation"].as_f64().unwrap()], &[180.0, 30.01], 0.001);

    lab.ok(&format!("tharsis render {scene} --set window.size=[8,8] --set view.mode=lambert -o a.png"));
    let saved: serde_json::Value = toml::from_str(&lab.ok("tharsis scene a.png").out).unwrap();
    let on_map_m = 2.0 * 3_396_190.0 * (10.01f64.to_radians() / 2.0).tan();
    let map_scale = 1.0 + (595_000.0 / 2.0 / 3_396_190f64).powi(2);
    let expected = [(on_map_m - 590_250.0) / map_scale, 4750.0 / map_scale, 50.0];
    assert_near(&numbers(&saved["camera"]["position"]), &expected, 0.1);
}

#[test]
fn poses_aim_at_their_targets_and_carry_the_field_of_view_and_the_time() {
    let lab = Lab::new();
    level_globe(&lab);
    lab.write(
        "film.toml",
        "extends = 'globe.toml'\nwindow.size = [8, 8]\nview.mode = 'lambert'\n\
         [[path]]\ntime = 0\nposition = [10, 0, 9000]\ntarget = [11, 1]\nfov = 40\nsun_time = 2020-01-01T00:00:00Z\n\
         [[path]]\ntime = 2\nposition = [12, 0, 9000]\ntarget = [11, 1]\nfov = 10\nsun_time = 2020-01-01T06:00:00Z\n",
    );
    lab.ok("tharsis render film.toml --time 1 -o a.png");
    let saved: serde_json::Value = toml::from_str(&lab.ok("tharsis scene a.png").out).unwrap();
    assert_eq!(saved["sun"]["time"], "2020-01-01T03:00:00Z");
    let number = |key: &str| saved["camera"][key].as_f64().unwrap();
    assert_near(&[number("fov")], &[20.0], 1e-6);
    let position = numbers(&saved["camera"]["position"]).try_into().unwrap();
    let camera = Camera::new(position, number("heading"), number("pitch")).on_globe(3_396_190.0);
    let target_px = Frame::read(&lab.path("a.png"), None).project(camera, DVec3::new(11.0, 1.0, 0.0));
    assert!(target_px.distance(DVec2::splat(4.0)) < 1e-6, "{target_px}");
}

#[test]
fn a_wall_that_is_one_sample_thick_casts_its_whole_shadow_from_coarse_tiles() {
    let lab = Lab::new();
    let camera = Camera::new([4500.0, 5000.0, 6000.0], 0.0, -90.0);
    let light = "--set sun.azimuth=270 --set sun.elevation=2 --set view.atmosphere=none --set view.occlusion=false";
    for (column, keeps_light) in [(59.0, false), (60.0, false), (59.0, true)] {
        Grid::new(513, 513, |x, _| if x == column { 150.0 } else { 0.0 }).save(&lab, "wall.r32");
        let view = format!("--set window.size=[120,120] --set view.exposure=2 --set gpu.keep_light={keeps_light}");
        let frame = lab.render(&format!("wall.r32 --set terrain.spacing=20 {camera} {light} {view}"));
        let behind =
            |metres: f64| frame.color(frame.project(camera, [20.0 * column + metres, 5000.0, 0.0].into())).y.powf(2.2);
        let half_lit = (behind(1000.0) + behind(6500.0)) / 2.0;
        let length_m = 150.0 / 2f64.to_radians().tan();
        assert!(behind(0.9 * length_m) < half_lit && half_lit < behind(1.1 * length_m), "column {column}");
    }
}
