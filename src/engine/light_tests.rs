//! The light that tiles keep, against frames in which every pixel marches.

use glam::DVec3;

use super::*;
use crate::geo::{Lens, Pose, WorldShape};
use crate::lod::Streaming;
use crate::lod::fake_source::{CUBE, EQUIRECTANGULAR, Hills, PLANE};
use crate::residency::Arrivals;
use crate::scene::Antialiasing;

fn low_sun(azimuth: f64) -> Scene {
    let mut scene = Scene::default();
    scene.view.antialiasing = Some(Antialiasing::None);
    scene.view.atmosphere = Some(crate::scene::Atmosphere::None);
    scene.view.materials = false;
    scene.lod.pixel_error = 4.0;
    scene.terrain.exaggeration = 2.0;
    scene.sun.azimuth = azimuth;
    scene.sun.elevation = 6.0;
    scene.view.exposure = 1.0;
    scene
}

/// It flies towards an edge of the cube, and turns.
fn request(shape: &WorldShape, frame: u32) -> FrameRequest {
    let gone = f64::from(frame);
    let coordinates = if shape.is_globe() { [38.0 + 0.1 * gone, 20.0] } else { [6000.0 + 15.0 * gone, 3000.0] };
    FrameRequest {
        sun_time: None,
        time_s: 0.0,
        pose: Pose {
            position: DVec3::new(coordinates[0], coordinates[1], 900.0),
            heading_deg: 60.0 + gone,
            pitch_deg: -45.0,
            roll_deg: 0.0,
        },
        lens: Lens::new([128, 72].into(), 60.0),
        clearance_m: None,
        streaming: Streaming::Step { elapsed_s: 0.05, arrivals: Arrivals::Lockstep },
    }
}

#[test]
fn kept_light_is_that_of_marching_in_mid_flight_and_as_the_sun_drifts_and_jumps() {
    for shape in [PLANE, CUBE, EQUIRECTANGULAR] {
        let mut engine = Engine::headless(Hills::new(shape, 4), &low_sun(100.0)).unwrap();
        let mut readback = engine.readback(request(&shape, 0).lens.size_px, crate::render::Distances::None).unwrap();
        let mut alone = Vec::new();
        let mut last_difference = 0.0;
        for frame in 0..16 {
            let azimuth = 0.1 * f64::from(frame) + if frame < 6 { 98.5 } else { 198.5 };
            engine.configure(&low_sun(azimuth)).unwrap();
            engine.plan(request(&shape, frame)).unwrap();
            engine.draw(None, Destination::Readback(&mut readback)).unwrap();
            let kept = readback.rgba().unwrap().to_vec();
            alone = engine.draw_picture(None).unwrap().0.rgba;
            let difference = super::tests::mean_difference(&kept, &alone) / 3.0;
            assert!(difference < 2.0, "{:?}, frame {frame}: {difference} codes", shape.faces);
            last_difference = difference;
        }
        assert!(last_difference > 0.01, "{:?}: no light was kept", shape.faces);

        // Shadows that were left out would be noticed.
        let mut unshadowed = low_sun(200.0);
        unshadowed.view.shadows = false;
        engine.configure(&unshadowed).unwrap();
        let difference = super::tests::mean_difference(&engine.draw_picture(None).unwrap().0.rgba, &alone) / 3.0;
        assert!(difference > 3.0 * last_difference, "{:?}: {difference} and {last_difference} codes", shape.faces);
    }
}

#[test]
fn a_tile_whose_children_are_late_follows_the_sun() {
    let mut engine = Engine::headless(Hills::new(PLANE, 4), &low_sun(100.0)).unwrap();
    let mut readback = engine.readback(request(&PLANE, 0).lens.size_px, crate::render::Distances::None).unwrap();
    for azimuth in [100.0, 280.0] {
        engine.configure(&low_sun(azimuth)).unwrap();
        for _ in 0..4 {
            // Straight down, where the root's children would shade every pixel.
            let pose = Pose { pitch_deg: -90.0, ..request(&PLANE, 0).pose };
            let streaming = Streaming::Step { elapsed_s: 0.05, arrivals: Arrivals::Replay(Vec::new()) };
            engine.plan(FrameRequest { pose, streaming, ..request(&PLANE, 0) }).unwrap();
            engine.draw(None, Destination::Readback(&mut readback)).unwrap();
        }
    }
    let alone = engine.draw_picture(None).unwrap().0.rgba;
    let difference = super::tests::mean_difference(readback.rgba().unwrap(), &alone) / 3.0;
    assert!(difference < 2.0, "{difference} codes");
}

#[test]
fn a_sun_that_comes_back_before_it_reached_the_finest_tiles_leaves_no_trace() {
    let mut engine = Engine::headless(Hills::new(PLANE, 4), &low_sun(100.0)).unwrap();
    let mut readback = engine.readback(request(&PLANE, 0).lens.size_px, crate::render::Distances::None).unwrap();
    engine.plan(FrameRequest { streaming: Streaming::Settle, ..request(&PLANE, 0) }).unwrap();
    let marched = engine.draw_picture(None).unwrap().0.rgba;
    let mut differences = |azimuth: f64, frames: u32| -> Vec<f64> {
        engine.configure(&low_sun(azimuth)).unwrap();
        let mut draw = || {
            engine.plan(request(&PLANE, 0)).unwrap();
            engine.draw(None, Destination::Readback(&mut readback)).unwrap();
            super::tests::mean_difference(readback.rgba().unwrap(), &marched) / 3.0
        };
        (0..frames).map(|_| draw()).collect()
    };
    let steady = differences(100.0, 10)[9];
    assert!(steady > 0.01, "no light was kept");
    for frames_away in 1..=3 {
        differences(280.0, frames_away);
        let after = differences(100.0, 10);
        assert!(after.iter().all(|&each| each < 1.1 * steady), "{frames_away} frames away: {after:?}, not {steady}");
        assert_eq!(after[9], steady, "{frames_away} frames away");
    }
}

#[test]
fn kept_air_follows_the_eye_the_sun_and_the_haze() {
    let mut scene = low_sun(0.0);
    scene.view.atmosphere = Some(crate::scene::Atmosphere::Earth);
    scene.sun.position = Some([0.0, 0.0]);
    let mut engine = Engine::headless(Hills::on_a_body(CUBE), &scene).unwrap();
    let mut readback = engine.readback([16, 9].into(), crate::render::Distances::None).unwrap();
    let mut before = vec![[0; 4]; 16 * 9];
    for (longitude, height_m, haze) in [(10.0, 900.0, 1.0), (10.0, 6e3, 1.0), (88.0, 6e3, 1.0), (88.0, 6e3, 20.0)] {
        if std::mem::replace(&mut scene.view.haze, haze) != haze {
            engine.configure(&scene).unwrap();
        }
        let pose =
            Pose { position: [longitude, 0.0, height_m].into(), heading_deg: 0.0, pitch_deg: 50.0, roll_deg: 0.0 };
        engine.plan(FrameRequest { pose, lens: Lens::new([16, 9].into(), 60.0), ..request(&CUBE, 0) }).unwrap();
        engine.draw(None, Destination::Readback(&mut readback)).unwrap();
        let kept = readback.rgba().unwrap().to_vec();
        let alone = engine.draw_picture(None).unwrap().0.rgba;
        assert!(super::tests::mean_difference(&kept, &alone) < 1.0, "{longitude} {height_m} {haze}");
        assert!(super::tests::mean_difference(&before, &alone) > 5.0, "{longitude} {height_m} {haze}");
        before = alone;
    }
}
