//! `lod.pixel_error` on ground whose errors are far from even.

use glam::DVec2;

use crate::support::*;

const SPACING_M: f64 = 30.0;

/// Smooth slopes that meet in a few sharp crests, so that a small part of the map has nearly all of its error.
fn ridges() -> Grid {
    let ridge = |phase: f64| 1.0 - phase.sin().abs();
    Grid::new(513, 513, |x, y| {
        let main_m = 700.0 * ridge(x / 31.0 + y / 83.0 + (y / 47.0).sin());
        let spurs_m = 300.0 * ridge(y / 23.0 - x / 71.0 + (x / 37.0).sin());
        main_m + spurs_m
    })
}

#[test]
fn sharp_ridges_meet_the_error_bound() {
    let lab = Lab::new();
    let grid = ridges();
    grid.save(&lab, "ridges.r32");
    let height = |at: DVec2| grid.at(at / SPACING_M);
    let scene =
        format!("ridges.r32 --set terrain.spacing={SPACING_M} --set window.size=[320,180] --set view.mode=lambert");
    let cameras =
        [Camera::new([2000.0, 2500.0, 1200.0], 50.0, -8.0), Camera::new([7000.0, 1000.0, 4000.0], 0.0, -30.0)];
    // In so small a window, a looser bound is met by widening alone.
    for bound_px in [0.1, 0.05] {
        for camera in cameras {
            let frame = lab.render(&format!("{scene} {camera} --set lod.pixel_error={bound_px}"));
            let error_px = frame.p99_error(camera, height);
            assert!(error_px <= bound_px, "{error_px} px for {bound_px}, from {camera:?}");
        }
    }
}

#[test]
fn the_craters_of_the_built_in_moon_meet_the_error_bound_at_eye_level() {
    let lab = Lab::new();
    let scene = "builtin:moon --set window.size=[96,54] --set camera.fov=4";
    let ground_m = lab.probe("builtin:moon --drawn", &[[30.0, 10.0]])[0];
    let Judged { worst_px, holes } = lab.judge(scene, &[Camera::new([30.0, 10.0, ground_m + 1.7], 40.0, -12.0)]);
    assert!(worst_px <= 1.0 && holes == 0, "{worst_px} px, {holes} holes");
}
