//! CDLOD on a plane: error, cracks and pops.

use glam::DVec2;

use crate::support::*;

const SMALL: &str = "--set window.size=[160,90]";

#[test]
fn fractal_maps_meet_the_error_bound_from_fifty_metres_up_and_from_above() {
    let lab = Lab::new();
    for (seed, slope) in [(1, 0.1), (2, 0.4), (3, 1.0)] {
        let grid = Grid::fractal(513, seed, slope);
        let mut random = Random(seed);
        grid.save(&lab, "map.r32");
        let height = |at: DVec2| grid.at(at / 10.0);
        let cameras = [(50.0, -10.0), (900.0, -30.0)].map(|(up, pitch)| {
            let at = DVec2::new(random.between(2000.0, 3000.0), random.between(2000.0, 3000.0));
            Camera::new([at.x, at.y, height(at) + up], random.between(0.0, 360.0), pitch)
        });
        let scene = "map.r32 --set terrain.spacing=10 --set window.size=[480,270] --set view.mode=lambert";
        let errors = cameras.map(|camera| lab.render(&format!("{scene} {camera}")).p99_error(camera, height));
        let Judged { worst_px, holes } = lab.judge(scene, &cameras);
        assert!(errors[0] <= 1.0 && errors[1] <= 1.0 && holes == 0, "seed {seed}: {errors:?}, {holes} holes");
        assert_near(&[worst_px], &[errors[0].max(errors[1])], 0.08);
    }
}

/// Writes `cliffs.r32`, and returns cameras that stand clear of its ground.
pub fn cliffs(lab: &Lab, count: usize) -> Vec<Camera> {
    let mut random = Random(9);
    let high = |x: f64, y: f64| (x / 37.0).sin() * (y / 23.0).sin() > 0.5;
    Grid::new(700, 700, |x, y| 1000.0 * f64::from(high(x, y)) + 4.0 * (x * 0.9).sin() * (y * 1.3).sin())
        .save(lab, "cliffs.r32");
    let camera = |_| {
        let (x, y) = (random.between(100.0, 600.0), random.between(100.0, 600.0));
        let near_high = (0..25).any(|at| high(x + f64::from(at % 5 - 2), y + f64::from(at / 5 - 2)));
        Camera::new(
            [x * 10.0, y * 10.0, 1000.0 * f64::from(near_high) + random.between(20.0, 400.0)],
            random.between(0.0, 360.0),
            random.between(-60.0, 0.0),
        )
    };
    (0..count).map(camera).collect()
}

#[test]
fn thousand_metre_cliffs_show_no_holes_from_two_hundred_poses() {
    let lab = Lab::new();
    let cameras = cliffs(&lab, 200);
    let scene = "cliffs.r32 --set terrain.spacing=10 --set window.size=[96,54] --set lod.pixel_error=2";
    assert_eq!(lab.judge(scene, &cameras).holes, 0);
    for (way, cameras) in [("compute", &cameras[..15]), ("batched", &cameras[15..30])] {
        let scene = format!("{scene} --set gpu.rasterizer={way} --set gpu.cull_back_faces=true");
        assert_eq!(lab.judge(&scene, cameras).holes, 0, "{way}");
    }
    for rule in ["screen", "distance"] {
        assert_eq!(lab.judge(&format!("{scene} --set lod.ranges={rule}"), &cameras[..20]).holes, 0, "{rule}");
    }
}

#[test]
fn the_hole_check_fails_without_morphing_or_with_unsafe_ranges_and_skirts_cure_it() {
    let lab = Lab::new();
    Grid::fractal(513, 4, 0.5).save(&lab, "map.r32");
    // Every ray of this view meets the map, so any sky is a hole.
    let camera = Camera::new([2560.0, 1500.0, 420.0], 10.0, -50.0);
    let scene = format!(
        "map.r32 --set terrain.spacing=10 {camera} --set window.size=[320,240] --set view.mode=lambert --set lod.ranges=distance --set lod.grid=16"
    );
    let sky = |options: &str| {
        lab.render(&format!("{scene} --set lod.base_distance=90 --set lod.widen=false {options}")).sky_pixels()
    };
    assert!(sky("") > 0 && sky("--set lod.morph=false") > 0);
    assert_eq!([sky("--set lod.widen=true"), sky("--set lod.morph=false --set lod.skirts=true")], [0, 0]);
    let cracked = format!("{scene} --set lod.base_distance=90 --set lod.widen=false --set lod.morph=false");
    assert!(lab.judge(&cracked, &[camera]).holes > 0);
    assert_has(
        &lab.ok(&format!("tharsis info {scene} --set lod.widen=false")).err,
        &["visDistTooSmall", "lod.base_distance"],
    );
}

#[test]
fn depth_does_not_jump_at_a_lod_switch_unless_morphing_is_off() {
    let lab = Lab::new();
    Grid::fractal(257, 5, 1.0).save(&lab, "map.r32");
    for (morph, jumps) in [(true, false), (false, true)] {
        let scene = format!(
            "map.r32 --set terrain.spacing=10 {SMALL} --set view.mode=lambert --set lod.ranges=screen --set lod.cell_pixels=12 --set lod.grid=16 --set lod.morph={morph}"
        );
        let camera = |north: f64| Camera::new([1280.0, north, 260.0], 0.0, -55.0);
        // One benchmark finds the switch to within a few millimetres, by the triangles that each pose has.
        let mut span = [1000.0, 1200.0];
        for _ in 0..3 {
            let norths: Vec<f64> =
                (0..=40).map(|step| span[0] + (span[1] - span[0]) * f64::from(step) / 40.0).collect();
            let path = Camera::path(&norths.iter().map(|&north| camera(north)).collect::<Vec<_>>());
            lab.ok(&format!(
                "tharsis bench {scene} {path} --set lod.culling=false --still 1 --samples 0 --json dolly.json"
            ));
            let poses = &lab.json("dolly.json")["poses"];
            let change =
                |&at: &usize| poses[at + 1]["triangles"].as_i64().unwrap() - poses[at]["triangles"].as_i64().unwrap();
            let split = (0..40).max_by_key(change).filter(|at| change(at) > 0).expect("the dolly passes a split");
            span = [norths[split], norths[split + 1]];
        }
        let [before, after] = span.map(|north| lab.render(&format!("{scene} {}", camera(north))));
        let rise = |pixel| (after.seen(camera(span[1]), pixel).z - before.seen(camera(span[0]), pixel).z).abs();
        let mut rises: Vec<f64> = before.pixels().map(rise).collect();
        rises.sort_by(f64::total_cmp);
        // The few largest may be silhouettes that crossed a pixel.
        assert_eq!(rises[rises.len() - 5] > 0.4, jumps, "morph {morph}: {:?}", &rises[rises.len() - 8..]);
    }
}

#[test]
fn the_forward_and_the_compute_path_draw_the_same_picture() {
    let lab = Lab::new();
    Grid::fractal(257, 6, 0.5).save(&lab, "map.r32");
    let scene = format!(
        "map.r32 --set terrain.spacing=10 {SMALL} {} --set sun.elevation=12 --set view.samples=1",
        Camera::new([1200.0, 200.0, 400.0], 0.0, -15.0)
    );
    let [compute, forward] =
        ["compute", "forward"].map(|path| lab.render(&format!("{scene} --set gpu.shading={path}")));
    assert!(compute.distances == forward.distances && compute.sky_pixels() > 1000);
    assert!(compute.differing(&forward, 2.0) < 15, "{}", compute.differing(&forward, 2.0));
}

#[test]
fn a_smooth_dome_under_a_low_sun_shows_no_tile_grid_three_levels_past_its_data() {
    let lab = Lab::new();
    Grid::new(1025, 1025, |x, y| 600.0 - ((x - 400.0).powi(2) + (y - 430.0).powi(2)) / 800.0).save(&lab, "dome.r32");
    // Four tiles of every level meet under the camera, and a cell of the data is over 16 pixels wide.
    let camera = Camera::new([5120.0, 5120.0, 660.0], 0.0, -90.0);
    for interpolation in ["linear", "cubic"] {
        let options = "--set window.size=[200,200] --set sun.elevation=4 --set sun.azimuth=45 --set view.grain=0 --set view.samples=1";
        let frame = lab.render(&format!(
            "dome.r32 --set terrain.spacing=10 --set terrain.interpolation={interpolation} {camera} {options}"
        ));
        assert!(frame.largest_color_step() <= 2.0, "{interpolation}");
        assert!(frame.color(DVec2::splat(100.0)).x > 30.0, "{interpolation}");
    }
}

#[test]
fn a_view_from_beside_the_map_counts_no_holes_under_its_rim() {
    let lab = Lab::new();
    Grid::fractal(257, 7, 1.0).save(&lab, "map.r32");
    let cameras = [0.0, 100.0, 300.0].map(|up| Camera::new([128.0, -150.0, up], 0.0, -20.0));
    assert_eq!(lab.judge("map.r32 --set window.size=[240,160]", &cameras).holes, 0);
}

#[test]
fn frames_that_reuse_their_depth_image_equal_cleared_ones() {
    let lab = Lab::new();
    Grid::fractal(129, 8, 0.6).save(&lab, "map.r32");
    // The horizon sweeps up and down, so that sky falls where ground was, from near the ground and from far above.
    let path = Camera::path(
        &[(60.0, -40.0), (3000.0, -90.0), (400.0, 20.0), (100.0, -5.0)]
            .map(|(up, pitch)| Camera::new([640.0, 300.0, up], 0.0, pitch)),
    );
    let scene = format!("map.r32 --set terrain.spacing=10 {path} --set window.size=[64,36] --set gpu.validation=true");
    let scene = format!("{scene} --set view.atmosphere=none");
    let [reused, cleared] = [true, false].map(|reuse| {
        let options = format!(
            "--set gpu.reuse_depth={reuse} --lockstep --fps 6 --warmup 0 --samples 99 --set view.shadows=false"
        );
        lab.ok(&format!("tharsis bench {scene} {options} {NO_HISTORY} --json a.json"));
        let report = lab.json("a.json");
        let samples = report["samples"].as_array().unwrap();
        samples.iter().map(|sample| (sample["image_hash"].clone(), sample["p99_px"].clone())).collect::<Vec<_>>()
    });
    assert_eq!(reused.len(), 19);
    assert_eq!(reused, cleared);
}
