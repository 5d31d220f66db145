//! Ranges, selection and streaming decisions on a fake source, with no store and no GPU.

use std::cell::{Cell, RefCell};

use glam::{DVec2, IVec2, Vec3Swizzles};
use proptest::prelude::*;
use rustc_hash::FxHashMap;

use super::fake_source::{CUBE, EQUIRECTANGULAR, Hills, LIMITS, PLANE, shapes};
use super::planner::Planner;
use super::ranges::Asked;
use super::*;
use crate::geo::{Footprint, Lens, Node, Pose, WorldShape};
use crate::plan::Patch;
use crate::residency::Arrivals;
use crate::scene::{LodSettings, RangeRule, Scene};
use crate::terrain::TileSource;
use crate::terrain::tests::for_seeded;

const STEP: Streaming = Streaming::Step { elapsed_s: 1.0 / 30.0, arrivals: Arrivals::Lockstep };
/// Deepest tile levels: of a terrain that fits any budget, and of one that fits none.
const SHALLOW: u8 = 2;
const DEEP: u8 = 9;

/// A planner with its last answer.
struct Bench {
    shape: WorldShape,
    scene: Scene,
    planner: Planner,
    planned: Planned,
}

#[derive(Clone, Copy, Debug)]
struct Shot {
    /// Of the terrain's extent, or of the way round a globe.
    share: DVec2,
    clearance_m: f64,
    heading_deg: f64,
    pitch_deg: f64,
}

impl Shot {
    fn at(u: f64, v: f64, clearance_m: f64) -> Self {
        Self { share: DVec2::new(u, v), clearance_m, heading_deg: 30.0, pitch_deg: -20.0 }
    }
}

/// Some are on poles, seams and cube corners.
fn shots() -> impl Strategy<Value = Shot> {
    let share = |special: [f64; 4]| prop_oneof![3 => 0.0..1.0, 1 => prop::sample::select(special.to_vec())];
    let parts = (share([0.0, 0.5, 0.625, 1.0]), share([0.0, 0.5, 0.695_913, 1.0]), 0.0..4.0, 0.0..360.0, -90.0..5.0);
    parts.prop_map(|(u, v, log_clearance, heading_deg, pitch_deg)| Shot {
        heading_deg,
        pitch_deg,
        ..Shot::at(u, v, 10f64.powf(log_clearance))
    })
}

impl Bench {
    fn new(shape: WorldShape, deepest_level: u8, change: impl FnOnce(&mut Scene)) -> Self {
        let mut scene = Scene::default();
        change(&mut scene);
        let planner =
            Planner::new(Hills::new(shape, deepest_level), &super::PlannerSettings::of(&scene), LIMITS).unwrap();
        Self { shape, scene, planned: planner.blank(), planner }
    }

    fn request(&self, shot: Shot, streaming: Streaming) -> FrameRequest {
        let coordinates = if self.shape.is_globe() {
            (shot.share - 0.5) * DVec2::new(360.0, 180.0)
        } else {
            shot.share * self.shape.extent_m()
        };
        let Shot { heading_deg, pitch_deg, .. } = shot;
        FrameRequest {
            sun_time: None,
            time_s: 0.0,
            pose: Pose { position: coordinates.extend(-1000.0), heading_deg, pitch_deg, roll_deg: 0.0 },
            lens: Lens::new([480, 270].into(), 60.0),
            clearance_m: Some(shot.clearance_m),
            streaming,
        }
    }

    fn plan(&mut self, shot: Shot, streaming: Streaming) {
        self.planner.plan(&self.request(shot, streaming), &mut self.planned);
    }

    fn patches(&self) -> &[Patch] {
        &self.planned.plan.selection.patches
    }

    /// Every quadrant that is drawn, with its patch.
    fn quadrants(&self) -> FxHashMap<Node, Patch> {
        let mut drawn = FxHashMap::default();
        for &patch in self.patches() {
            for quadrant in (0..4).filter(|quadrant| patch.quadrants & (1 << quadrant) != 0) {
                assert!(drawn.insert(patch.node.child(quadrant), patch).is_none());
            }
        }
        drawn
    }
}

fn covering(drawn: &FxHashMap<Node, Patch>, node: Node) -> Vec<Patch> {
    (0..=node.level).filter_map(|level| drawn.get(&node.ancestor(level)).copied()).collect()
}

fn for_selections(culling: bool, check: impl Fn(&Bench)) {
    let shapes = prop::sample::select(self::shapes());
    let rules = prop::sample::select(vec![RangeRule::Error, RangeRule::Screen, RangeRule::Distance]);
    let settings = (shapes, rules, prop::sample::select(vec![16, 32, 64]), any::<bool>());
    for_seeded(60, (settings, prop::collection::vec(shots(), 4)), |((shape, ranges, grid, morph), shots)| {
        let lod = LodSettings { ranges, grid: Some(grid), morph, culling, ..LodSettings::default() };
        let mut bench = Bench::new(shape, SHALLOW, |scene| scene.lod = lod);
        for (shot, streaming) in shots.into_iter().zip([STEP, STEP, Streaming::Settle, STEP]) {
            bench.plan(shot, streaming);
            check(&bench);
        }
    });
}

#[test]
fn only_a_small_picture_of_a_globe_has_the_smaller_grid_by_default() {
    let grid_of = |shape, grid, size| {
        let mut scene = Scene::default();
        scene.lod.grid = grid;
        scene.window.size = size;
        Ranges::for_scene(Hills::new(shape, SHALLOW).description(), &scene).grid
    };
    assert_eq!([PLANE, CUBE].map(|shape| grid_of(shape, None, [960, 540])), [64, 32]);
    assert_eq!([grid_of(CUBE, None, [1280, 720]), grid_of(CUBE, Some(64), [960, 540])], [64, 64]);
}

#[test]
fn the_range_table_has_the_classic_figures() {
    let lod = LodSettings {
        ranges: RangeRule::Distance,
        base_distance: Some(64.0),
        max_level: Some(6),
        widen: false,
        ..LodSettings::default()
    };
    let ranges = Ranges::for_scene(Hills::new(PLANE, SHALLOW).description(), &Scene { lod, ..Scene::default() });
    let ends: Vec<_> = ranges.bands.iter().map(|band| band.end_m).collect();
    assert_eq!(ends, [64.0, 192.0, 448.0, 960.0, 1984.0, 4032.0, 8128.0]);
    for (band, start_m) in ranges.bands.iter().zip([42.24, 141.08, 343.65, 750.44, 1564.59]) {
        assert!((band.morph_start_m - start_m).abs() < 0.005, "{band:?}");
    }
    assert!((ranges.bands[0].morph_zone().finish_m - 63.7824).abs() < 1e-9);
}

#[test]
fn unsafe_ranges_warn_with_a_setting_that_cures_them() {
    let on_level_ground = |base_m: f64, morph_start_ratio| {
        let lod =
            LodSettings { ranges: RangeRule::Distance, morph_start_ratio, widen: false, ..LodSettings::default() };
        let asked = |index: i32| Asked {
            by_error: None,
            end_m: base_m * f64::from((2 << index) - 1),
            diagonal_m: 64.0 * 2f64.sqrt() * f64::from(1 << index),
        };
        Ranges::from_asked(&lod, 64, base_m, &(0..7).map(asked).collect::<Vec<_>>()).warning
    };
    let warning = on_level_ground(64.0, 0.66).unwrap();
    assert!(warning.starts_with("visDistTooSmall"), "{warning}");
    let cure_m = warning.split("lod.base_distance = ").nth(1).unwrap().parse().unwrap();
    assert_eq!(
        [on_level_ground(cure_m, 0.66), on_level_ground(96.0, 0.66), on_level_ground(64.0, 0.8)],
        [None, None, None]
    );
}

#[test]
fn without_culling_a_selection_covers_all_ground_exactly_once() {
    for_selections(false, |bench| {
        let drawn = bench.quadrants();
        assert!(drawn.keys().all(|&node| covering(&drawn, node).len() == 1));
        let extent = bench.shape.extent_uv();
        let area = |node: &Node| (node.point(DVec2::ONE).uv.min(extent) - node.point(DVec2::ZERO).uv).element_product();
        let whole = extent.element_product() * bench.shape.roots().count() as f64;
        assert!((drawn.keys().map(area).sum::<f64>() - whole).abs() < 1e-13);
    });
}

#[test]
fn a_selection_covers_the_visible_ground_exactly_once_and_bounds_hold_it() {
    let hits = Cell::new(0);
    for_selections(true, |bench| {
        let drawn = bench.quadrants();
        let shape = bench.shape;
        let ground = bench.planner.ground();
        for index in 0..9 * 7 {
            let pixel = DVec2::new(f64::from(index % 9) / 8.0 * 476.0, f64::from(index / 9) / 6.0 * 266.0) + 2.0;
            let Some(hit) = ground.pick(&bench.planned.plan.view, pixel) else { continue };
            let point = shape.locate(shape.position_of(hit).xy());
            let [patch] = covering(&drawn, shape.node_at(point, 23))[..] else {
                let position = shape.position_of(hit);
                let (over_m, eye) = (ground.clearance_m(position), bench.planned.plan.view.pose);
                panic!("pixel {pixel} is not covered once: {position}, {over_m} m over the ground, from {eye:?}")
            };
            let height_m = ground.tiles.height_m(point, bench.planned.ranges.tile_level(patch.node.level).into());
            let drawn_point = shape.to_world(shape.coordinates(point).extend(height_m));
            let bounds = Footprint::new(&shape, patch.node).between_heights(patch.bounds_m.map(f64::from));
            assert!(bounds.distance_m(drawn_point) < 1e-3, "{patch:?} at {height_m}");
            hits.set(hits.get() + 1);
        }
    });
    assert!(hits.get() > 5000, "only {} rays met the ground", hits.get());
}

#[test]
fn neighbours_differ_by_one_level_at_most() {
    for_selections(false, |bench| {
        // Without morphing, a node waits for its tile, and skirts hide what that leaves.
        if !bench.scene.lod.morph && !bench.planned.progress.is_settled {
            return;
        }
        let drawn = bench.quadrants();
        for (&node, patch) in &drawn {
            for step in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
                let Some(beside) = bench.shape.neighbour(node, step) else { continue };
                for other in covering(&drawn, beside) {
                    assert!(other.lod <= patch.lod + 1, "{patch:?} beside {other:?}");
                }
            }
        }
    });
}

#[test]
fn poles_seams_and_corners_bring_no_burst_of_patches() {
    for shape in [CUBE, EQUIRECTANGULAR] {
        let mut bench = Bench::new(shape, SHALLOW, |_| {});
        let mut count_at = |u, v| {
            bench.plan(Shot::at(u, v, 3.0), Streaming::Settle);
            bench.patches().len()
        };
        let usual = count_at(0.3, 0.6);
        for (u, v) in [(0.2, 0.0), (0.7, 1.0), (0.7, 0.999), (0.0, 0.5), (0.5, 0.5), (0.625, 0.695_913)] {
            let is_crowded_pole = shape == EQUIRECTANGULAR && !(0.1..0.9).contains(&v);
            let most = if is_crowded_pole { 2000 } else { 2 * usual };
            let count = count_at(u, v);
            assert!(count <= most, "{count} patches at {u}, {v}, and usually {usual}");
        }
    }
}

#[test]
fn a_still_camera_splits_merges_and_loads_nothing_even_on_too_small_a_budget() {
    for (morph, memory_mb) in [(true, 512), (false, 512), (true, 8), (false, 8)] {
        let mut bench = Bench::new(CUBE, DEEP, |scene| {
            scene.lod.morph = morph;
            scene.streaming.memory_mb = memory_mb;
        });
        let held = Shot::at(0.3, 0.6, 30.0);
        for _ in 0..300 {
            bench.plan(held, STEP);
        }
        let patches = bench.patches().to_vec();
        for _ in 0..200 {
            bench.plan(held, STEP);
            assert!(bench.patches() == patches && bench.planned.plan.tiles.is_empty(), "morph {morph}, {memory_mb} MB");
        }
        let counts = bench.planned.progress.tiles;
        assert!(counts.bytes <= u64::from(memory_mb) << 20 && counts.ready > 6);
    }
}

#[test]
fn a_parked_camera_stays_above_ground_as_finer_tiles_arrive() {
    let has_risen = Cell::new(false);
    for_seeded(6, shots(), |shot| {
        let mut bench = Bench::new(CUBE, DEEP, |_| {});
        let mut parked = bench.request(Shot { clearance_m: 1.0, ..shot }, STEP);
        for frame in 0..40 {
            bench.planner.plan(&parked, &mut bench.planned);
            let pose = bench.planned.plan.view.pose;
            let ground_m = bench.planner.ground().tiles.height_m(CUBE.locate(pose.position.xy()), 18.0);
            assert!(pose.position.z - ground_m > 0.999);
            if frame > 0 && pose.position.z > parked.pose.position.z {
                has_risen.set(true);
            }
            parked.pose = pose;
        }
    });
    assert!(has_risen.get(), "no arrival lifted the ground");
}

#[test]
fn slots_open_only_as_views_want_them() {
    let mut bench = Bench::new(CUBE, DEEP, |_| {});
    let slots_at = |clearance_m| {
        bench.plan(Shot::at(0.3, 0.6, clearance_m), Streaming::Settle);
        let tiles = &bench.planned.plan.tiles;
        assert!(tiles.uploads.iter().all(|upload| usize::from(upload.slot) < tiles.slots.heights));
        tiles.slots.heights
    };
    let [from_afar, on_the_ground] = [1e5, 2.0].map(slots_at);
    let in_use = bench.planned.progress.tiles.ready;
    assert!(from_afar < on_the_ground && on_the_ground < 2 * in_use, "{from_afar}, and {on_the_ground} for {in_use}");
}

#[test]
fn five_hundred_jumps_stay_within_memory_and_queue_limits() {
    let bench = RefCell::new(Bench::new(CUBE, DEEP, |scene| scene.streaming.memory_mb = 64));
    for_seeded(500, shots(), |shot| {
        let mut bench = bench.borrow_mut();
        bench.plan(shot, STEP);
        let counts = bench.planned.progress.tiles;
        assert!(counts.bytes <= 64 << 20 && counts.loading <= 48, "{counts:?}");
        assert!(bench.planned.plan.tiles.uploads.len() <= 8 + 6);
        assert!(bench.planned.plan.tiles.slots.heights as u64 * LIMITS.height_bytes <= 64 << 20);
    });
    let mut bench = bench.into_inner();
    assert!(bench.planned.progress.tiles.bytes > 60 << 20, "the budget was never reached");
    for _ in 0..200 {
        bench.plan(Shot::at(0.3, 0.6, 100.0), STEP);
    }
    assert!(bench.planned.progress.is_settled);
}

#[test]
fn a_frozen_selection_stays_while_the_view_moves() {
    let mut bench = Bench::new(PLANE, SHALLOW, |_| {});
    bench.plan(Shot::at(0.3, 0.6, 30.0), Streaming::Settle);
    let view = bench.planned.plan.view;
    let patches = bench.patches().to_vec();
    bench.planned = bench.planner.blank();
    bench.plan(Shot::at(0.8, 0.1, 3000.0), Streaming::Freeze);
    let plan = &bench.planned.plan;
    assert!(plan.view != view && plan.selection.view == view && plan.tiles.is_empty());
    assert_eq!(bench.patches(), patches);
}

#[test]
fn streaming_ahead_gives_the_plan_that_one_step_does() {
    let [mut at_once, mut ahead] = [(); 2].map(|()| Bench::new(CUBE, DEEP, |_| {}));
    let shot = Shot::at(0.3, 0.6, 30.0);
    let uploads = |bench: &Bench| bench.planned.plan.tiles.uploads.iter().map(|upload| upload.node).collect::<Vec<_>>();
    for _ in 0..5 {
        at_once.plan(shot, STEP);
        ahead.planner.stream(&ahead.request(shot, STEP));
        ahead.plan(shot, Streaming::Hold);
        assert!(!uploads(&ahead).is_empty());
        assert_eq!(uploads(&ahead), uploads(&at_once));
        assert_eq!(ahead.patches(), at_once.patches());
    }
}

#[test]
fn planning_a_steady_frame_allocates_nothing() {
    for shape in shapes() {
        let mut bench = Bench::new(shape, SHALLOW, |_| {});
        let mut sway = |frames: u32| {
            // The camera turns to and fro, so that every frame gathers its tiles and patches anew.
            for frame in 0..frames {
                bench.plan(Shot { heading_deg: f64::from(frame % 2), ..Shot::at(0.3, 0.6, 900.0) }, STEP);
            }
        };
        sway(60);
        assert_eq!(allocation_counter::measure(|| sway(4)).count_total, 0, "{shape:?}");
    }
}
