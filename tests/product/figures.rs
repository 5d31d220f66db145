//! Shadows, map lines, labels, large pictures and films, against independent answers.

use glam::{DVec2, DVec3};

use crate::support::*;

const CONE: &str =
    "cone.r32 --set terrain.spacing=5 --set view.atmosphere=none --set view.grain=0 --set view.samples=1";

/// 200 m high and 200 m in radius, at 500 m east and 1280 m north.
fn cone_m(x: f64, y: f64) -> f64 {
    (200.0 - 5.0 * (x - 100.0).hypot(y - 256.0)).max(0.0)
}

fn lab_with_cone() -> Lab {
    let lab = Lab::new();
    Grid::new(513, 513, cone_m).save(&lab, "cone.r32");
    lab
}

#[test]
fn a_cones_shadow_has_the_length_that_geometry_gives() {
    let lab = lab_with_cone();
    let camera = Camera::new([1280.0, 1280.0, 600.0], 0.0, -90.0);
    for elevation in [10.0f64, 20.0] {
        let frame = lab.render(&format!(
            "{CONE} {camera} --set window.size=[641,201] --set sun.azimuth=270 --set sun.elevation={elevation}"
        ));
        let light =
            |east: f64, north: f64| frame.color(frame.project(camera, DVec3::new(east, north, 0.0))).y.powf(2.2);
        let lit = light(2300.0, 1280.0);
        let shadowed = light(760.0, 1280.0);
        let tip = (760..2300).map(f64::from).find(|&east| light(east, 1280.0) > (lit + shadowed) / 2.0).unwrap();
        assert_near(&[(tip - 500.0) * elevation.to_radians().tan() / 200.0], &[1.0], 0.04);
        assert!(shadowed > 0.02 * lit && shadowed < 0.5 * lit, "shadows are neither black nor faint");
        assert!((300..2300).all(|east| light(east.into(), 1560.0) > 0.95 * lit), "open ground has acne");
    }
}

#[test]
fn under_a_sun_two_degrees_up_a_mesa_casts_one_unbroken_shadow() {
    let lab = Lab::new();
    // 100 m high and 200 m wide, with its east side at 5000 m. Its shadow is 2860 m long.
    let is_mesa = |x: f64, y: f64| (240.0..=250.0).contains(&x) && (251.0..=261.0).contains(&y);
    Grid::new(513, 513, |x, y| 100.0 * f64::from(is_mesa(x, y))).save(&lab, "mesa.r32");
    let camera = Camera::new([6500.0, 5120.0, 1000.0], 0.0, -90.0);
    let look = "--set view.atmosphere=none --set view.exposure=2 --set view.grain=0 --set view.samples=1";
    let sun = "--set sun.azimuth=270 --set sun.elevation=2";
    let frame =
        lab.render(&format!("mesa.r32 --set terrain.spacing=20 {camera} --set window.size=[512,160] {look} {sun}"));
    let light = |east: i32| frame.color(frame.project(camera, DVec3::new(east.into(), 5120.0, 0.0))).y;
    let umbra = light(5400);
    assert!(light(8300) > umbra + 30.0);
    // Farther out, the penumbra begins.
    for east in (5300..7000).step_by(10) {
        assert!(light(east) < umbra + 4.0, "{} at {east} m, and {umbra} near the foot", light(east));
    }
}

#[test]
fn contours_lie_where_probe_says() {
    let lab = Lab::new();
    let camera = Camera::new([520.0, 1250.0, 500.0], 0.0, -90.0);
    // Clear of the contour at 0, which is drawn bolder.
    Grid::new(513, 513, |x, y| 5.0 + cone_m(x, y)).save(&lab, "cone.r32");
    let scene = format!("{CONE} {camera} --set window.size=[200,200] --set sun.elevation=90");
    let plain = lab.render_unshadowed(&scene);
    let lined = lab.render_unshadowed(&format!("{scene} --set view.contours=70"));
    let inked: Vec<DVec2> =
        lined.pixels().filter(|&pixel| lined.color(pixel).y < 0.75 * plain.color(pixel).y).collect();
    let heights =
        lab.probe(CONE, &inked.iter().map(|&pixel| lined.seen(camera, pixel).truncate().into()).collect::<Vec<_>>());
    let near = |level: f64| heights.iter().filter(|height| (*height - level).abs() < 2.5).count();
    assert!(near(70.0) > 150 && near(140.0) > 80 && near(70.0) + near(140.0) == heights.len(), "{heights:?}");
}

#[test]
fn a_label_marks_the_point_that_probe_and_the_camera_give() {
    let lab = Lab::new();
    let olympus = [-133.8, 18.65];
    let camera = Camera::new([-136.0, 10.0, 300_000.0], 0.0, -40.0).on_globe(3_396_190.0);
    let frame =
        lab.render(&format!("{camera} --set window.size=[400,300] --set view.mode=lambert --set view.labels=true"));
    let expected = frame.project(camera, DVec2::from(olympus).extend(lab.probe("", &[olympus])[0]));
    let white = |pixel: &DVec2| frame.color(*pixel).x > 220.0 && (pixel.y - expected.y).abs() < 8.0;
    let (dot, name): (Vec<DVec2>, Vec<DVec2>) =
        frame.pixels().filter(white).partition(|pixel| pixel.x < expected.x + 4.0);
    let dot_centre = dot.iter().sum::<DVec2>() / dot.len() as f64;
    assert!(dot_centre.distance(expected) < 0.7 && name.len() > 10, "{dot:?} for {expected}");
}

#[test]
fn a_films_frame_equals_that_frame_alone_and_the_scene_in_its_png() {
    let lab = Lab::new();
    let path = Camera::path(
        &[[0.0, 9e5, -80.0], [0.5, 2e4, -30.0], [0.6, 0.0, -10.0]]
            .map(|[east, up, pitch]| Camera::new([east - 73.0, -10.5, up], 20.0, pitch)),
    );
    let scene = format!("{path} --set window.size=[48,28] --set view.samples=2");
    assert_has(
        &lab.ok(&format!("tharsis render {scene} --frames 'my film' --fps 2")).out,
        &["ffmpeg -framerate 2 -i './my film/%05d.png'", "out_color_matrix=bt709", "-colorspace bt709"],
    );
    assert_eq!(lab.files("my film").len(), 5);
    let in_film = Frame::read(&lab.path("my film/00003.png"), None);
    assert_eq!(lab.render(&format!("{scene} --time 1.5")).differing(&in_film, 0.0), 0);
    lab.write("again.toml", lab.ok("tharsis scene 'my film/00003.png'").out);
    lab.ok("tharsis render again.toml -o again.png");
    assert_eq!(Frame::read(&lab.path("again.png"), None).differing(&in_film, 0.0), 0);
}

#[test]
fn a_film_between_two_low_poses_climbs_over_a_hill() {
    let lab = lab_with_cone();
    let path = Camera::path(&[100.0, 900.0].map(|east| Camera::new([east, 1280.0, 20.0], 90.0, 0.0)));
    lab.ok(&format!(
        "tharsis render {CONE} {path} --set window.size=[32,18] --set view.mode=lambert --frames film --fps 2"
    ));
    let scene: toml::Table = lab.ok("tharsis scene film/00001.png").out.parse().unwrap();
    assert!(scene["camera"]["position"][2].as_float() > Some(200.0), "{}", scene["camera"]);
}

#[test]
fn a_path_at_a_small_rovers_height_keeps_it_between_its_poses() {
    let lab = Lab::new();
    Grid::level(33, 0.0).save(&lab, "map.r32");
    let path = Camera::path(&[10.0, 20.0].map(|east| Camera::new([east, 16.0, 0.2], 90.0, 0.0)));
    let small = "--set terrain.spacing=1 --set window.size=[4,4] --set view.mode=lambert";
    lab.ok(&format!("tharsis render map.r32 {small} {path} --time 0.5 -o a.png"));
    let saved: serde_json::Value = toml::from_str(&lab.ok("tharsis scene a.png").out).unwrap();
    assert_near(&numbers(&saved["camera"]["position"]), &[15.0, 16.0, 0.2], 1e-6);
}

#[test]
fn a_pose_under_the_ground_gets_a_warning() {
    let path = Camera::path(&[100.0, 500.0].map(|east| Camera::new([east, 1280.0, 20.0], 90.0, 0.0)));
    assert_has(&lab_with_cone().ok(&format!("tharsis info {CONE} {path}")).err, &["pose at 1 s lies 180.0 m under"]);
}

#[test]
fn the_widest_picture_has_no_seam_between_its_pieces() {
    let lab = lab_with_cone();
    let camera = Camera::new([1280.0, 1280.0, 1.0], 0.0, -90.0);
    let frame = lab.render(&format!("{CONE} {camera} --set window.size=[16384,24] --set view.mode=lambert"));
    assert!(frame.sky_pixels() == 0 && frame.pixels().all(|pixel| frame.seen(camera, pixel).z.abs() < 0.01));
}

#[test]
fn antialiasing_the_legend_and_every_style_and_debug_view_change_the_picture() {
    let lab = lab_with_cone();
    let scene = format!(
        "{CONE} {} --set window.size=[320,180] --set view.samples=1",
        Camera::new([500.0, 700.0, 260.0], 0.0, -20.0)
    );
    let modes = ["lambert", "wireframe", "lod", "morph", "quadrants", "tiles", "normals", "bounds"]
        .map(|mode| format!("mode={mode}"));
    let others = [
        "samples=1",
        "samples=4",
        "legend=true",
        "style=height",
        "style=slope",
        "graticule=100",
        "shadows=false",
        "atmosphere=earth",
        "atmosphere=mars",
    ];
    let mut frames: Vec<Frame> = Vec::new();
    for setting in modes.iter().map(String::as_str).chain(others) {
        let frame = lab.render(&format!("{scene} --set view.{setting}"));
        assert!(
            frames.iter().all(|other| other.differing(&frame, 8.0) > 50 && other.distances == frame.distances),
            "{setting}"
        );
        frames.push(frame);
    }
}

#[test]
fn grain_mottles_the_ground_up_close_and_leaves_a_distant_view_alone() {
    let lab = lab_with_cone();
    let changed = |up: f64| {
        let camera = Camera::new([1280.0, 1280.0, up], 0.0, -90.0);
        let scene = format!("{CONE} {camera} --set window.size=[64,64] --set view.materials=false");
        lab.render_unshadowed(&scene).differing(&lab.render_unshadowed(&format!("{scene} --set view.grain=1")), 2.0)
    };
    assert!(changed(3.0) > 1000 && changed(300.0) == 0);
}

#[test]
fn the_martian_sky_is_butterscotch_by_day_and_blue_round_the_setting_sun() {
    let lab = Lab::new();
    let sky = |elevation: f64| {
        let camera = Camera::new([0.0, 0.0, 0.0], 250.0, 8.0);
        lab.render_unshadowed(&format!(
            "{camera} --set window.size=[64,64] --set sun.elevation={elevation} --set view.samples=1"
        ))
        .color(DVec2::splat(32.0))
    };
    let (day, sunset) = (sky(80.0), sky(2.0));
    assert!(day.x > day.y + 10.0 && day.y > day.z + 10.0 && sunset.z > sunset.x + 10.0, "{day} {sunset}");
}
