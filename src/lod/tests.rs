//! Ranges, selection and streaming decisions on generated terrain, with no GPU.

use std::sync::{Arc, LazyLock};

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use proptest::prelude::*;
use rustc_hash::FxHashMap;

use super::*;
use crate::geo::{Footprint, Lens, Node, Pose, Shape};
use crate::scene::{Interpolation, LodSettings, Paths, Projection, RangeRule, Scene, TerrainShape};
use crate::tiles::tests::for_seeded;
use crate::tiles::{APRON, CELLS, Refinement, SAMPLES, Store, StoreSource, TileSource};

/// A plane of 900 x 450 samples, and the same hills round a small cube and equirectangular globe.
static STORES: LazyLock<[Arc<Store>; 3]> = LazyLock::new(|| {
    let file = tempfile::Builder::new().suffix(".r32").tempfile().unwrap();
    let hills = |x: f32, y: f32| {
        [1.0, 2.3, 5.1, 11.7f32]
            .map(|k| 150.0 / k * (k * x / 41.0 + k).sin() * (k * y / 37.0).cos())
            .iter()
            .sum::<f32>()
    };
    let heights: Vec<f32> = (0..900 * 450).map(|at| hills((at % 900) as f32, (at / 900) as f32)).collect();
    std::fs::write(file.path(), bytemuck::cast_slice(&heights)).unwrap();
    [None, Some(Projection::Cube), Some(Projection::Equirectangular)].map(|projection| {
        let mut terrain = Scene::default().terrain;
        (terrain.source, terrain.size, terrain.spacing) =
            (Paths::One(file.path().to_owned()), Some([900, 450]), Some(20.0));
        (terrain.shape, terrain.projection, terrain.radius) =
            (projection.map(|_| TerrainShape::Globe), projection, projection.map(|_| 8000.0));
        Arc::new(crate::import::import(&terrain, None).unwrap())
    })
});

const LIVE: Streaming = Streaming::Step { elapsed_s: 1.0 / 30.0, pace: Pace::Lockstep };
const INVENTED: Refinement = Refinement { interpolation: Interpolation::Cubic, detail: 1.0 };

pub fn source(store: usize, refinement: Refinement) -> Arc<StoreSource> {
    Arc::new(StoreSource::new(STORES[store].clone(), refinement))
}

fn planner(store: usize, refinement: Refinement, change: impl FnOnce(&mut Scene)) -> Planner {
    let mut scene = Scene::default();
    change(&mut scene);
    Planner::new(source(store, refinement), &scene, 2048).unwrap()
}

/// Shares of the terrain's extent (pushed onto poles, seams and cube corners), height, heading and pitch.
type Shot = (f64, f64, f64, f64, f64);

fn shots() -> impl Strategy<Value = Shot> {
    let share = |special: [f64; 4]| prop_oneof![3 => 0.0..1.0, 1 => prop::sample::select(special.to_vec())];
    (share([0.0, 0.5, 0.625, 1.0]), share([0.0, 0.5, 0.695_913, 1.0]), 0.0..4.0, 0.0..360.0, -90.0..5.0)
}

fn request(planner: &Planner, (u, v, log_height, heading_deg, pitch_deg): Shot, streaming: Streaming) -> FrameRequest {
    let (share, shape) = (DVec2::new(u, v), planner.shape);
    let coordinates = shape.radius_m().map_or(share * shape.extent_m(), |_| (share - 0.5) * DVec2::new(360.0, 180.0));
    let pose = Pose { position: coordinates.extend(-1000.0), heading_deg, pitch_deg };
    FrameRequest {
        pose,
        lens: Lens::new([480, 270].into(), 60.0),
        clearance_m: Some(10f64.powf(log_height)),
        streaming,
        frozen: false,
    }
}

/// Every quadrant that is drawn, with its patch.
fn quadrants(planner: &Planner) -> FxHashMap<Node, Patch> {
    let of_patch = |&patch: &Patch| {
        (0..4).filter(move |bit| patch.quadrants & 1 << bit != 0).map(move |bit| (patch.node.child(bit), patch))
    };
    let drawn: Vec<_> = planner.plan.patches.iter().flat_map(of_patch).collect();
    let distinct: FxHashMap<_, _> = drawn.iter().copied().collect();
    assert_eq!(distinct.len(), drawn.len());
    distinct
}

fn covering(drawn: &FxHashMap<Node, Patch>, node: Node) -> Vec<Patch> {
    (0..=node.level).filter_map(|level| drawn.get(&node.ancestor(level)).copied()).collect()
}

fn for_selections(culling: bool, check: impl Fn(&Planner)) {
    let rules = prop::sample::select(vec![RangeRule::Error, RangeRule::Screen, RangeRule::Distance]);
    let settings = (0usize..3, rules, prop::sample::select(vec![16, 32, 64]), any::<bool>());
    for_seeded(60, (settings, prop::collection::vec(shots(), 4)), |((store, ranges, grid, morph), shots)| {
        let mut planner = planner(store, Refinement::NONE, |scene| {
            scene.lod = LodSettings { ranges, grid, morph, culling, ..LodSettings::default() }
        });
        for (shot, streaming) in shots.into_iter().zip([LIVE, LIVE, Streaming::Settle, LIVE]) {
            planner.plan_frame(&request(&planner, shot, streaming));
            check(&planner);
        }
    });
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
    let ranges = planner(0, Refinement::NONE, |scene| scene.lod = lod).ranges;
    let ends: Vec<_> = ranges.bands.iter().map(|band| band.end_m).collect();
    assert_eq!(ends, [64.0, 192.0, 448.0, 960.0, 1984.0, 4032.0, 8128.0]);
    for (band, start_m) in ranges.bands.iter().zip([42.24, 141.08, 343.65, 750.44, 1564.59]) {
        assert!((band.morph_start_m - start_m).abs() < 0.005, "{band:?}");
    }
    assert!((ranges.bands[0].morph_finish_m() - 63.7824).abs() < 1e-9);
}

#[test]
fn unsafe_ranges_warn_with_a_setting_that_cures_them() {
    let on_level_ground = |base_m: f64, morph_start_ratio| {
        let lod =
            LodSettings { ranges: RangeRule::Distance, morph_start_ratio, widen: false, ..LodSettings::default() };
        let ends_m = (0..7).map(|index| base_m * f64::from((2 << index) - 1));
        Ranges::from_asked(&lod, base_m, ends_m, |index| 64.0 * 2f64.sqrt() * f64::from(1 << index)).warning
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
    for_selections(false, |planner| {
        let (drawn, extent) = (quadrants(planner), planner.shape.extent_uv());
        assert!(drawn.keys().all(|&node| covering(&drawn, node).len() == 1));
        let area = |node: &Node| (node.point(DVec2::ONE).uv.min(extent) - node.point(DVec2::ZERO).uv).element_product();
        let whole = extent.element_product() * planner.shape.roots().count() as f64;
        assert!((drawn.keys().map(area).sum::<f64>() - whole).abs() < 1e-13);
    });
}

#[test]
fn a_selection_covers_the_visible_ground_exactly_once_and_bounds_hold_it() {
    let hits = std::cell::Cell::new(0);
    for_selections(true, |planner| {
        let (drawn, shape, view) = (quadrants(planner), planner.shape, planner.plan.view);
        for pixel in
            (0..63).map(|at| DVec2::new(f64::from(at % 9) / 8.0 * 476.0, f64::from(at / 9) / 6.0 * 266.0) + 2.0)
        {
            let Some(hit) = planner.pick(&view, pixel) else { continue };
            let point = shape.locate(shape.position_of(hit).xy());
            let [patch] = covering(&drawn, shape.node_at(point, 23))[..] else {
                panic!("pixel {pixel} is not covered once")
            };
            let height_m = planner.cache.tiles.height_m(point, planner.ranges.tile_level(patch.node.level).into());
            let bounds = Footprint::new(&shape, patch.node).between_heights(patch.bounds_m.map(f64::from));
            assert!(
                bounds.distance_m(shape.to_world(shape.coordinates(point).extend(height_m))) < 1e-3,
                "{patch:?} at {height_m}"
            );
            hits.set(hits.get() + 1);
        }
    });
    assert!(hits.get() > 5000, "only {} rays met the ground", hits.get());
}

#[test]
fn neighbours_differ_by_one_level_at_most() {
    for_selections(false, |planner| {
        // Without morphing, a node waits for its tile, and skirts hide what that leaves.
        if !planner.settings.morph && !planner.cache.is_settled() {
            return;
        }
        let drawn = quadrants(planner);
        for (&node, patch) in &drawn {
            let beside = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y]
                .into_iter()
                .filter_map(|step| planner.shape.neighbour(node, step));
            for other in beside.flat_map(|other| covering(&drawn, other)) {
                assert!(other.lod <= patch.lod + 1, "{patch:?} beside {other:?}");
            }
        }
    });
}

#[test]
fn poles_seams_and_corners_bring_no_burst_of_patches() {
    for store in [1, 2] {
        let mut planner = planner(store, Refinement::NONE, |_| {});
        let mut count = |u, v| {
            planner.plan_frame(&request(&planner, (u, v, 0.5, 30.0, -20.0), Streaming::Settle));
            planner.plan.patches.len()
        };
        let usual = count(0.3, 0.6);
        for (u, v) in [(0.2, 0.0), (0.7, 1.0), (0.7, 0.999), (0.0, 0.5), (0.5, 0.5), (0.625, 0.695_913)] {
            let most = if store == 2 && !(0.1..0.9).contains(&v) { 2000 } else { 2 * usual };
            assert!(count(u, v) <= most, "{} patches at {u}, {v}, and usually {usual}", count(u, v));
        }
    }
}

#[test]
fn a_still_camera_splits_merges_and_loads_nothing_even_on_too_small_a_budget() {
    for (morph, memory_mb) in [(true, 512), (false, 512), (true, 8), (false, 8)] {
        let mut planner =
            planner(1, INVENTED, |scene| (scene.lod.morph, scene.streaming.memory_mb) = (morph, memory_mb));
        let held = request(&planner, (0.3, 0.6, 1.5, 30.0, -20.0), LIVE);
        (0..300).for_each(|_| planner.plan_frame(&held));
        let (patches, uploads) = (planner.plan.patches.clone(), planner.cache.uploads.len());
        for _ in 0..200 {
            planner.plan_frame(&held);
            assert!(
                planner.plan.patches == patches && planner.cache.uploads.len() == uploads,
                "morph {morph}, {memory_mb} MB"
            );
        }
        assert!(planner.cache.counts().bytes <= u64::from(memory_mb) << 20 && planner.cache.counts().ready > 6);
    }
}

#[test]
fn a_parked_camera_stays_above_ground_as_finer_tiles_arrive() {
    let risen = std::cell::Cell::new(false);
    for_seeded(6, shots(), |(u, v, ..)| {
        let mut planner = planner(1, INVENTED, |_| {});
        let mut parked = request(&planner, (u, v, 0.0, 0.0, 0.0), LIVE);
        for frame in 0..40 {
            planner.plan_frame(&parked);
            let position = planner.plan.view.pose.position;
            assert!(position.z - planner.cache.tiles.height_m(planner.shape.locate(position.xy()), 18.0) > 0.999);
            risen.set(risen.get() | (frame > 0 && position.z > parked.pose.position.z));
            parked.pose = planner.plan.view.pose;
        }
    });
    assert!(risen.get(), "no arrival lifted the ground");
}

#[test]
fn five_hundred_jumps_stay_within_memory_and_queue_limits() {
    let planner = std::cell::RefCell::new(planner(1, INVENTED, |scene| scene.streaming.memory_mb = 64));
    for_seeded(500, shots(), |shot| {
        let planner = &mut *planner.borrow_mut();
        planner.plan_frame(&request(planner, shot, LIVE));
        let counts = planner.cache.counts();
        assert!(
            counts.bytes <= 64 << 20 && counts.loading <= 48 && planner.cache.uploads.drain(..).len() <= 8 + 6,
            "{counts:?}"
        );
    });
    let planner = &mut *planner.borrow_mut();
    assert!(planner.cache.counts().bytes > 60 << 20, "the budget was never reached");
    (0..200).for_each(|_| planner.plan_frame(&request(planner, (0.3, 0.6, 2.0, 0.0, -30.0), LIVE)));
    assert!(planner.cache.is_settled());
}

#[test]
fn samples_that_tiles_share_are_identical_stored_or_invented() {
    for store in STORES.iter() {
        let (source, shape) = (StoreSource::new(store.clone(), INVENTED), store.manifest.shape);
        let (mut parents, mut shared) = (FxHashMap::<Node, Arc<crate::tiles::Heights>>::default(), 0);
        for level in 0..=store.manifest.base_level + 2 {
            let mut known = FxHashMap::default();
            for node in shape.nodes(level) {
                let heights = source.load(node, node.parent().map(|parent| &*parents[&parent])).unwrap().heights;
                for (x, y) in (0..=CELLS).flat_map(|along| [(along, 0), (along, CELLS), (0, along), (CELLS, along)]) {
                    let point = node.point(DVec2::new(x as f64, y as f64) / CELLS as f64);
                    let place: DVec3 = shape.to_world(shape.coordinates(point).extend(0.0));
                    let height_m = heights.samples_m()[(y + APRON) * SAMPLES + x + APRON];
                    if let Some(other_m) = known.insert((place * 1e3 + 0.123).floor().as_i64vec3(), height_m) {
                        assert_eq!(height_m, other_m, "{node} at {x}, {y} of {shape:?}");
                        shared += 1;
                    }
                }
                parents.insert(node, heights);
            }
        }
        assert!(shared > 10_000 || matches!(shape, Shape::Plane { .. }) && shared > 1000);
    }
}
