//! The two compute rasterisers against the hardware's, and that against itself with its triangles culled.

use crate::support::*;

const COMPUTED: [&str; 2] = ["compute", "batched"];
const SMALL: &str = "--set window.size=[160,90] --set view.mode=lambert";

/// Rasterisers round a vertex differently, so a pixel on a silhouette may fall to either side of it.
#[track_caller]
fn assert_all_agree(lab: &Lab, scene: &str) -> Frame {
    let hardware = lab.render(scene);
    let [pushed, batched] = COMPUTED.map(|way| lab.render(&format!("{scene} --set gpu.rasterizer={way}")));
    assert!(pushed.distances == batched.distances, "compute and batched differ in {scene}");
    let differs = |(a, b): (&f32, &f32)| a != b && (a - b).abs() > 1e-3 * a.min(*b);
    let differing = hardware.distances.iter().zip(&batched.distances).filter(|&pair| differs(pair)).count();
    let ground = hardware.ground_pixels().count();
    assert!(ground > 2000 && differing <= ground / 500, "{differing} of {ground} pixels differ in {scene}");
    batched
}

#[test]
fn they_agree_on_a_plane_for_every_grid_rule_and_skirts() {
    let lab = Lab::new();
    Grid::fractal(257, 6, 0.5).save(&lab, "map.r32");
    let scene = format!("map.r32 --set terrain.spacing=10 {SMALL} {}", Camera::new([1200.0, 200.0, 400.0], 0.0, -15.0));
    for options in [
        "--set lod.pixel_error=0.25 --set gpu.cull_back_faces=true",
        "--set lod.grid=16 --set lod.ranges=distance --set gpu.reuse_depth=true",
        "--set lod.grid=32 --set lod.morph=false --set lod.skirts=true --set lod.pixel_error=8 --set gpu.cull_back_faces=true",
    ] {
        assert_all_agree(&lab, &format!("{scene} {options}"));
    }
}

#[test]
fn skirts_show_from_outside_the_map() {
    let lab = Lab::new();
    Grid::new(65, 65, |_, _| 0.0).save(&lab, "level.r32");
    for (east, north, heading) in [(32.0, -4.0, 0.0), (68.0, 32.0, 270.0), (32.0, 68.0, 180.0), (-4.0, 32.0, 90.0)] {
        let camera = Camera::new([east, north, 0.001], heading, -20.0);
        let options = "--set terrain.spacing=1 --set lod.skirts=true --set gpu.cull_back_faces=true";
        assert_all_agree(&lab, &format!("level.r32 {options} {SMALL} {camera}"));
    }
}

#[test]
fn triangles_that_cross_the_near_plane_and_fill_the_screen_leave_no_holes() {
    let lab = Lab::new();
    // A map of 4 x 4 cells, and every ray of these views meets it.
    Grid::new(5, 5, |_, _| 0.0).save(&lab, "level.r32");
    let scene = |cell_m: f64, [up, heading, pitch]: [f64; 3]| {
        let camera = Camera::new([2.0 * cell_m + 0.3, 2.0 * cell_m, up], heading, pitch);
        format!("level.r32 --set terrain.spacing={cell_m} {SMALL} --set window.size=[320,180] {camera}")
    };
    for view in [[2.0, 0.0, -90.0], [2.0, 45.0, -31.0], [0.3, 200.0, -35.0], [20.0, 77.0, -32.0]] {
        assert_eq!(assert_all_agree(&lab, &scene(1000.0, view)).sky_pixels(), 0);
        // An f32 rounds corners this far away by a centimetre, so depths differ, but nothing may tear.
        assert_eq!(lab.render(&format!("{} --set gpu.rasterizer=batched", scene(100_000.0, view))).sky_pixels(), 0);
    }
}

#[test]
fn large_triangles_that_overflow_their_list_are_drawn_too() {
    let lab = Lab::new();
    // Each wall of this comb is 256 tall triangles, and a frame of 64 x 48 lists only 192 pieces.
    Grid::new(129, 129, |_, y| 300.0 * (y % 2.0)).save(&lab, "comb.r32");
    let camera = Camera::new([64.0, -60.0, 280.0], 0.0, -5.0);
    let options = "--set terrain.spacing=1 --set lod.ranges=distance --set lod.base_distance=1000";
    assert_all_agree(&lab, &format!("comb.r32 {options} {SMALL} --set window.size=[64,48] {camera}"));
}

#[test]
fn they_agree_among_thousand_metre_cliffs() {
    let lab = Lab::new();
    for camera in crate::plane::cliffs(&lab, 3) {
        assert_all_agree(
            &lab,
            &format!("cliffs.r32 --set terrain.spacing=10 --set lod.pixel_error=2 {SMALL} {camera}"),
        );
    }
}

#[test]
fn they_agree_at_poles_seams_and_corners_and_two_metres_above_mars() {
    let lab = Lab::new();
    for (projection, [lon, lat, up]) in [
        ("cube", [0.0, 90.0, 30_000.0]),
        ("cube", [-135.0, 35.264, 30_000.0]),
        ("cube", [137.4, -4.6, 2.0]),
        ("equirectangular", [0.0, 90.0, 30_000.0]),
        ("equirectangular", [180.0, -10.0, 300_000.0]),
    ] {
        let camera = format!("--set camera.position=[{lon},{lat},{up}] --set camera.above_ground=true");
        // Inventing ground takes most of a run, and only the low view needs it for its triangles.
        let detail = u8::from(up < 100.0);
        let terrain = format!("--set terrain.projection={projection} --set terrain.detail={detail}");
        let scene = format!("{terrain} {SMALL} --set window.size=[96,54] {camera} --set camera.pitch=-62");
        assert_eq!(assert_all_agree(&lab, &scene).sky_pixels(), 0, "{scene}");
    }
}

#[test]
fn they_leave_no_holes_and_show_the_same_error_while_tiles_are_missing() {
    let lab = Lab::new();
    let camera = Camera::new([-72.5, -10.5, -2000.0], 20.0, -42.0);
    // In lockstep, with two tiles a frame, every run draws the same half-loaded frames.
    let bench = format!("tharsis bench {SMALL} --lockstep --fps 12 --warmup 0 --samples 3 --json a.json");
    let options = "--set streaming.uploads_per_frame=2 --set gpu.validation=true --set gpu.reuse_depth=true";
    let path = Camera::path(&[camera, camera]);
    let errors_px = ["hardware", "compute", "batched"].map(|way| {
        lab.ok(&format!("{bench} {path} {options} --set gpu.rasterizer={way}"));
        let samples = lab.json("a.json")["samples"].as_array().unwrap().clone();
        assert!(samples.len() == 3 && samples.iter().all(|sample| sample["holes"] == 0), "{way}: {samples:?}");
        samples.iter().map(|sample| sample["p99_px"].as_f64().unwrap()).collect::<Vec<_>>()
    });
    assert!(errors_px[0][0] > 2.0, "no tile was missing: {errors_px:?}");
    assert_near(&errors_px[1], &errors_px[0], 0.02);
    assert_eq!(errors_px[1], errors_px[2]);
}

#[test]
fn culling_triangles_changes_no_depth() {
    let lab = Lab::new();
    Grid::fractal(1025, 6, 0.5).save(&lab, "map.r32");
    Grid::new(5, 5, |_, _| 0.0).save(&lab, "level.r32");
    let map = format!("map.r32 --set terrain.spacing=3 {}", Camera::new([1200.0, 200.0, 400.0], 10.0, -15.0));
    let from_outside = Camera::new([2.0, -0.5, 0.001], 0.0, -20.0);
    let across_near_plane = Camera::new([2000.3, 2000.0, 0.3], 200.0, -35.0);
    for scene in [
        format!("{map} --set lod.grid=16 --set gpu.reuse_depth=true"),
        format!("{map} --set lod.grid=32 --set lod.morph=false --set lod.skirts=true --set gpu.cull_back_faces=true"),
        // The whole map at its finest takes two batches.
        format!("{map} --set lod.ranges=distance --set lod.base_distance=5000 --set lod.culling=false"),
        format!("level.r32 --set terrain.spacing=1 --set lod.skirts=true {from_outside}"),
        format!("level.r32 --set terrain.spacing=1000 {across_near_plane}"),
        "--set camera.position=[-135,35.264,30000] --set camera.pitch=-20".to_owned(),
    ] {
        let [whole, culled] =
            [false, true].map(|culls| lab.render(&format!("{SMALL} {scene} --set gpu.cull_triangles={culls}")));
        assert!(whole.ground_pixels().count() > 2000 && whole.distances == culled.distances, "{scene}");
    }
}

#[test]
fn forward_shading_is_refused_with_a_compute_rasteriser() {
    let line = "tharsis render --set gpu.rasterizer=batched --set gpu.shading=forward -o a.png";
    Lab::new().refuses(line, &["gpu.rasterizer", "gpu.shading"]);
}
