//! The planner and the renderer together, on a fake source and a real driver.

use glam::{DVec2, IVec2, Vec3Swizzles};

use super::*;
use crate::constants::LATTICE_BITS;
use crate::geo::{FacePoint, Footprint, Lens, Node, Pose};
use crate::lod::Streaming;
use crate::lod::fake_source::{Hills, PLANE, shapes};
use crate::render::Question;
use crate::residency::Arrivals;
use crate::scene::ViewMode;

fn request(heading_deg: f64) -> FrameRequest {
    FrameRequest {
        sun_time: None,
        time_s: 0.0,
        pose: Pose { position: [40.0, 30.0, 900.0].into(), heading_deg, pitch_deg: -40.0, roll_deg: 0.0 },
        lens: Lens::new([96, 54].into(), 60.0),
        clearance_m: Some(1.0),
        streaming: Streaming::Step { elapsed_s: 0.1, arrivals: Arrivals::Lockstep },
    }
}

fn lambert() -> Scene {
    let mut scene = Scene::default();
    scene.view.mode = ViewMode::Lambert;
    scene.lod.texel_pixels = 0.25;
    scene
}

#[test]
fn a_steady_frame_allocates_nothing_on_the_frame_thread() {
    for (index, shape) in shapes().into_iter().enumerate() {
        // No pass records differently on another shape, and each shape's shaders take long to compile.
        let scene = if index == 0 { Scene::default() } else { lambert() };
        let mut engine = Engine::headless(Hills::new(shape, 2), &scene).unwrap();
        engine.request(request(0.0)).unwrap();
        let mut sway = |frames: u32| {
            for frame in 0..frames {
                engine.receive().unwrap();
                engine.request(request(f64::from(frame % 2))).unwrap();
                assert!(engine.draw(None, Destination::Nowhere).unwrap().recording.triangles > 0);
            }
        };
        sway(10);
        assert_eq!(allocation_counter::measure(|| sway(4)).count_total, 0, "{shape:?}");
    }
}

#[test]
fn a_frame_is_drawn_with_its_own_camera_while_the_next_is_planned() {
    let source = Hills::new(PLANE, 9);
    let mut engine = Engine::headless(source.clone(), &lambert()).unwrap();
    engine.plan(request(10.0)).unwrap();
    let (alone, _) = engine.draw_picture(None).unwrap();

    // The next plan waits for its tiles, so the worker cannot finish it while the disk is held.
    let disk = source.disk.lock().unwrap();
    engine.request(request(70.0)).unwrap();
    let (meanwhile, _) = engine.draw_picture(None).unwrap();
    assert!(meanwhile.distance_m == alone.distance_m);
    drop(disk);

    let next = &engine.receive().unwrap().plan;
    assert!(next.view.pose.heading_deg == 70.0 && !next.tiles.uploads.is_empty());
}

#[test]
fn plans_that_are_passed_over_still_bring_their_tiles() {
    let [drawn, passed_over] = [true, false].map(|draws_each| {
        let mut engine = Engine::headless(Hills::new(PLANE, 9), &lambert()).unwrap();
        for _ in 0..8 {
            engine.plan(request(10.0)).unwrap();
            if draws_each {
                engine.draw(None, Destination::Nowhere).unwrap();
            }
        }
        engine.draw_picture(None).unwrap().0
    });
    assert!(drawn.distance_m == passed_over.distance_m && drawn.rgba == passed_over.rgba);
}

#[test]
fn shaders_and_rust_agree_on_heights_and_lod_distances_while_tiles_fade_in() {
    const SPAN: i32 = 1 << LATTICE_BITS;
    for shape in shapes() {
        let mut engine = Engine::headless(Hills::new(shape, 9), &lambert()).unwrap();
        let mut most_faded_m: f64 = 0.0;
        for _ in 0..12 {
            engine.plan(request(10.0)).unwrap();
            engine.draw(None, Destination::Nowhere).unwrap();
            let under_eye = shape.locate(engine.current.plan.view.pose.position.xy());
            let extent = (shape.extent_uv() * f64::from(SPAN)).as_ivec2();
            // A spiral from the eye out to the edges of the face, through every level and some fractions.
            let question = |index: i32| {
                let aside = DVec2::from_angle(index.into()) * 1.03f64.powi(index - 300);
                Question {
                    lattice: ((under_eye.uv + aside) * f64::from(SPAN)).as_ivec2().clamp(IVec2::ZERO, extent - 1),
                    face: under_eye.face.into(),
                    level: index % 6,
                    coarsen: (index % 5) as f32 / 5.0,
                    ..Question::default()
                }
            };
            let questions: Vec<_> = (0..300).map(question).collect();
            let answers = engine.renderer.answer(&engine.current.plan, &questions).unwrap();
            let metric = engine.current.plan.selection.metric;
            let view = engine.current.plan.view;
            let ground = engine.ground().unwrap();
            for answer in answers {
                let point = FacePoint { uv: answer.lattice.as_dvec2() / f64::from(SPAN), ..under_eye };
                let height_m = ground.unexaggerated_m(point, f64::from(answer.level) - f64::from(answer.coarsen));
                assert!((f64::from(answer.height_m) - height_m).abs() < 1e-3, "{shape:?}: {answer:?}, not {height_m}");
                most_faded_m = most_faded_m.max((height_m - ground.unexaggerated_m(point, 0.0)).abs());

                // A node this small is as far away as any point in it.
                let node = Node::containing(point, 24);
                let distance_m = metric.lod_distance_m(&shape, node, &Footprint::new(&shape, node));
                let tolerance_m = 1e-5 * distance_m + 0.01;
                assert!(
                    (f64::from(answer.lod_distance_m) - distance_m).abs() < tolerance_m,
                    "{answer:?}, {distance_m}"
                );

                // Errors may grow with the distance, and so never show.
                let at = |uv, height_m| shape.to_world(shape.coordinates(FacePoint { uv, ..point }).extend(height_m));
                let position = at(point.uv, view.pose.position.z + 100.0) - view.eye;
                let tolerance_m = 2e-5 * position.length();
                assert!(answer.position.as_dvec3().distance(position) < tolerance_m, "{answer:?}, not {position}");
                assert!(f64::from(answer.stray_m) < 5.0 * tolerance_m, "{shape:?}: {answer:?}");
                let [along_u, along_v] = DVec2::AXES.map(|way| at(point.uv + way * 1e-7, 0.0) - at(point.uv, 0.0));
                let steps_per_m = 1e-7 * f64::from(SPAN) / along_u.reject_from(along_v).length();
                let is_polar = shape.is_globe() && shape.coordinates(point).y.abs() > 85.0;
                let ratio = f64::from(answer.steps_per_m) / steps_per_m;
                let tolerance = if shape.body.is_some_and(|body| body.is_planetocentric) { 0.06 } else { 1e-3 };
                assert!(is_polar || (ratio - 1.0).abs() < tolerance, "{shape:?}: {answer:?}, not {steps_per_m}");
            }
        }
        assert!(most_faded_m > 1.0, "no tile below the roots of {shape:?} showed");
    }
}

#[test]
fn local_ranges_leave_no_hole_and_culling_hidden_ground_changes_no_depth_whatever_has_loaded() {
    let [plane, cube, equirectangular, .., map] = shapes()[..] else { panic!("there are six shapes") };
    let mut patches = [0; 3];
    for shape in [plane, cube, equirectangular, map] {
        let mut scene = Scene::default();
        scene.view.mode = ViewMode::Lambert;
        scene.terrain.exaggeration = 2.0;
        scene.lod.grid = Some(16);
        scene.lod.pixel_error = 3.0;
        scene.gpu.rasterizer = crate::scene::Rasterizer::Batched;
        let engine = std::cell::RefCell::new((Engine::headless(Hills::new(shape, 5), &scene).unwrap(), &mut patches));
        let poses = (0.2..0.8, 0.2..0.8, 0.0..360.0, 3.0..60.0, 1..6);
        crate::terrain::tests::for_seeded(5, poses, |(u, v, heading_deg, clearance_m, frames)| {
            let (engine, patches) = &mut *engine.borrow_mut();
            let share = DVec2::new(u, v);
            let coordinates =
                if shape.is_globe() { (share - 0.5) * DVec2::new(360.0, 180.0) } else { share * shape.extent_m() };
            let arriving = FrameRequest {
                pose: Pose { position: coordinates.extend(-1000.0), heading_deg, pitch_deg: -4.0, roll_deg: 0.0 },
                // The middle of a frame that is large enough for local ranges.
                lens: Lens::new([960, 540].into(), 60.0).crop(DVec2::new(320.0, 200.0), [320, 140].into()),
                clearance_m: Some(clearance_m),
                ..request(0.0)
            };
            for _ in 0..frames {
                engine.plan(arriving.clone()).unwrap();
            }
            let [culled, whole, _] =
                [(0, true, true), (1, false, true), (2, false, false)].map(|(index, cull_hidden, local)| {
                    let lod = crate::scene::LodSettings { cull_hidden: Some(cull_hidden), local, ..scene.lod.clone() };
                    engine.configure(&Scene { lod, ..scene.clone() }).unwrap();
                    let held = FrameRequest { streaming: Streaming::Hold, ..arriving.clone() };
                    patches[index] += engine.plan(held).unwrap().plan.selection.patches.len();
                    engine.draw_picture(None).unwrap().0.distance_m
                });
            assert!(culled == whole, "{:?}", shape.faces);

            // A crack is a pixel that sees much farther than both of its neighbours, one way or the other.
            let is_past = |at: usize, step: usize| whole[at] > 1.5 * whole[at - step].max(whole[at + step]);
            assert!(!(320..whole.len() - 320).any(|at| is_past(at, 1) && is_past(at, 320)), "{:?}", shape.faces);
        });
    }
    assert!(patches[0] * 10 < patches[1] * 9 && patches[1] < patches[2], "{patches:?}");
}

/// How far two frames differ, in codes, on average.
pub(super) fn mean_difference(first: &[[u8; 4]], second: &[[u8; 4]]) -> f64 {
    let codes = first.as_flattened().iter().zip(second.as_flattened());
    codes.map(|(&first, &second)| f64::from(first.abs_diff(second))).sum::<f64>() / first.len() as f64
}

/// Frames of ridges against the sky.
struct Pan {
    engine: Engine,
    readback: Readback,
}

impl Pan {
    fn new() -> Self {
        let mut scene = Scene::default();
        scene.terrain.exaggeration = 4.0;
        scene.view.shadows = false;
        scene.view.grain = Some(1.0);
        scene.view.ramp = Some(crate::terrain::TileSource::description(&*Hills::new(PLANE, 2)).terrain.height_range_m);
        let engine = Engine::headless(Hills::new(PLANE, 2), &scene).unwrap();
        Self { readback: engine.readback(request(0.0).lens.size_px, crate::render::Distances::None).unwrap(), engine }
    }

    fn antialiased(&mut self, heading_deg: f64, east_m: f64) -> Vec<[u8; 4]> {
        let pose = Pose { position: [east_m, 30.0, 0.0].into(), heading_deg, pitch_deg: -15.0, roll_deg: 0.0 };
        let settled = FrameRequest { pose, streaming: Streaming::Settle, clearance_m: Some(1300.0), ..request(0.0) };
        self.engine.plan(settled).unwrap();
        self.engine.draw(None, Destination::Readback(&mut self.readback)).unwrap();
        self.readback.rgba().unwrap().to_vec()
    }

    fn shifted(&mut self, shift_px: DVec2) -> Vec<[u8; 4]> {
        self.engine.draw_shifted(shift_px, None, Destination::Readback(&mut self.readback)).unwrap();
        self.readback.rgba().unwrap().to_vec()
    }

    /// The codes of the mean light of a grid of 16 samples.
    fn reference(&mut self) -> Vec<[u8; 4]> {
        let shift_px = |index: u32| (DVec2::new((index % 4).into(), (index / 4).into()) - 1.5) / 4.0;
        let frames: Vec<_> = (0..16).map(|index| self.shifted(shift_px(index))).collect();
        let mean = |pixel: usize, channel: usize| {
            let light = |frame: &Vec<[u8; 4]>| f64::from(frame[pixel][channel]).powf(2.2);
            (frames.iter().map(light).sum::<f64>() / 16.0).powf(1.0 / 2.2).round() as u8
        };
        (0..frames[0].len()).map(|pixel| std::array::from_fn(|channel| mean(pixel, channel))).collect()
    }
}

#[test]
fn on_a_slow_pan_antialiasing_halves_the_difference_from_sixteen_samples_and_a_cut_leaves_no_ghost() {
    let mut pan = Pan::new();
    let mut plain_difference = 0.0;
    let mut antialiased_difference = 0.0;
    for frame in 0..40 {
        // About a tenth of a pixel a frame.
        let antialiased = pan.antialiased(30.0 + 0.12 * f64::from(frame), 4000.0 + 0.5 * f64::from(frame));
        if frame >= 20 && frame % 5 == 0 {
            let reference = pan.reference();
            plain_difference += mean_difference(&pan.shifted(DVec2::ZERO), &reference);
            antialiased_difference += mean_difference(&antialiased, &reference);
        }
    }
    assert!(antialiased_difference <= 0.5 * plain_difference, "{antialiased_difference} and {plain_difference}");

    let before_cut = pan.reference();
    let after_cut = pan.antialiased(35.0, 7000.0);
    assert!(mean_difference(&after_cut, &pan.reference()) < 0.3 * mean_difference(&after_cut, &before_cut));
}
