//! The codec, the pyramids and the cache, with no GPU.

use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use glam::{DVec2, UVec2};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use rustc_hash::FxHashMap;

use super::tile::sample_index;
use super::*;
use crate::geo::{FacePoint, NO_BOUNDS, Node, Shape, union};
use crate::plan::{Terrain, TileChanges, TileSlots};
use crate::residency::{Arrivals, Capacity, TileCache, Want};
use crate::scene::{Interpolation, OneOrMany, Projection, Scene, Source, StreamingSettings, TerrainShape};

const PLANE: Shape = Shape::Plane { root_size_m: DVec2::splat(1000.0), extent_uv: DVec2::ONE };

/// Runs a property on the same cases every time.
pub fn for_seeded<S: Strategy>(cases: u32, strategy: S, check: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 8, ..Config::default() };
    let outcome =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha)).run(&strategy, |value| {
            check(value);
            Ok(())
        });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn noise(seed: u64) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(seed), |state| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1)))
        .skip(1)
        .map(|state| (state >> 32) as u32)
}

#[test]
fn heights_survive_the_codec_whatever_their_relief() {
    for spread in [1, 65_536, 65_537, 1 << 30] {
        let codes: Vec<i32> = noise(7).take(SAMPLES * SAMPLES).map(|bits| (bits % spread) as i32 - 40_000).collect();
        let (lowest, png) = codec::encode_heights(&codes, codec::TILE_SIZE).unwrap();
        let expected: Vec<f32> = codes.iter().map(|&code| (100.0 + 0.5 * f64::from(code)) as f32).collect();
        assert!(
            codec::decode_heights(&png, codec::TILE_SIZE, 100.0, 0.5, lowest).unwrap() == expected,
            "spread {spread}"
        );
    }
}

#[test]
fn a_truncated_tile_is_refused() {
    let (_, png) = codec::encode_heights(&vec![0; SAMPLES * SAMPLES], codec::TILE_SIZE).unwrap();
    assert!((0..png.len()).all(|length| codec::decode_heights(&png[..length], codec::TILE_SIZE, 0.0, 1.0, 0).is_err()));
}

#[test]
fn bounds_hold_every_point_of_a_node_and_no_more() {
    let heights = Heights::new(noise(3).take(SAMPLES * SAMPLES).map(|bits| (bits % 1000) as f32).collect());
    for_seeded(300, (0u8..12, 0.0..1.0, 0.0..1.0), |(level, u, v)| {
        let node = Node::containing(FacePoint { face: 0, uv: DVec2::new(u, v) }, level);
        let steps = (CELLS >> level).max(1);
        let shares = (0..=steps).flat_map(|y| (0..=steps).map(move |x| DVec2::new(x as f64, y as f64) / steps as f64));
        let found = shares.map(|share| [heights.at(node.point(share).uv) as f32; 2]).fold(NO_BOUNDS, union);
        let bounds = heights.bounds_m(0, node);
        assert!((0..2).all(|end| (bounds[end] - found[end]).abs() < 1e-3), "{node}: {bounds:?} for {found:?}");
    });
}

#[test]
fn node_i_has_children_4i_plus_1_to_4() {
    for_seeded(100, (0u8..21, 0.0..1.0, 0.0..1.0), |(level, u, v)| {
        let node = Node::containing(FacePoint { face: 0, uv: DVec2::new(u, v) }, level);
        assert_eq!(node.children().map(Node::index), [1, 2, 3, 4].map(|child| 4 * node.index() + child));
    });
}

/// Of a terrain that is level at height 0, with tiles down to `deepest_level`.
pub fn level_description(shape: crate::geo::WorldShape, deepest_level: u8) -> Description {
    Description {
        terrain: Terrain {
            shape,
            size: UVec2::splat(257),
            height_range_m: [0.0; 2],
            body_radius_m: None,
            body_to_world: None,
            graticule: crate::geo::Graticule::METRES,
            deepest_data_level: deepest_level,
            base_level: deepest_level,
            deepest_color_level: None,
            has_voids: false,
            has_crests: false,
            detail: 0.0,
        },
        interpolation: Interpolation::Linear,
        levels: vec![Level::default(); usize::from(deepest_level) + 1],
        stride_errors_m: [0.0; 4],
        deepest_level,
        tile_count: u64::MAX,
        colored_tile_count: 0,
        layers: Vec::new(),
        vectors: Default::default(),
        masks: Arc::default(),
        meshes: Arc::default(),
        first_estimated_level: None,
        is_remote: false,
    }
}

static STEPS: LazyLock<Description> = LazyLock::new(|| level_description(crate::geo::WorldShape::plain(PLANE), 6));

/// Every tile is level, at 100 m for each of its levels.
#[derive(Default)]
struct FakeSource {
    loads: Mutex<Vec<Node>>,
    failing: Option<Node>,
    panicking: Option<Node>,
    /// Loads wait while a test holds this.
    disk: Mutex<()>,
}

impl TileSource for FakeSource {
    fn description(&self) -> &Description {
        &STEPS
    }

    fn exists(&self, node: Node) -> bool {
        node.level <= 6
    }

    fn load(&self, node: Node, parent: Option<&Heights>) -> Result<Tile> {
        drop(self.disk.lock());
        self.loads.lock().unwrap().push(node);
        assert!(self.panicking != Some(node), "this panic is the test");
        if self.failing == Some(node) {
            bail!("damaged");
        }
        Ok(Tile::new(node, vec![f32::from(node.level) * 100.0; SAMPLES * SAMPLES], None, parent))
    }
}

fn cache_of(source: FakeSource, slots: usize, uploads_per_frame: u32) -> (TileCache, Arc<FakeSource>) {
    let source = Arc::new(source);
    let capacity = Capacity {
        slots: TileSlots { heights: slots, colors: 0, layers: 0 },
        holds_everything: false,
        layer_room: usize::MAX / 4,
        limits: crate::lod::fake_source::LIMITS,
    };
    let settings = StreamingSettings { uploads_per_frame, fade_seconds: 4.0, ..StreamingSettings::default() };
    let mut cache = TileCache::new(source.clone(), capacity, &settings).unwrap();
    cache.take_changes(&mut TileChanges::default());
    (cache, source)
}

/// The root and the children of each of `parents`, the later the more urgent.
fn wanting(parents: &[Node]) -> Vec<Want> {
    let nodes = [Node::root(0)].into_iter().chain(parents.iter().flat_map(|parent| parent.children()));
    nodes.zip(0..).map(|(node, order)| Want { node, urgency: order as f32 }).collect()
}

/// One second, and the tiles that it uploaded.
fn step(cache: &mut TileCache, wanted: &[Want]) -> Vec<Node> {
    cache.update(wanted, 1.0, &Arrivals::Lockstep);
    let mut changes = TileChanges::default();
    cache.take_changes(&mut changes);
    changes.uploads.iter().map(|upload| upload.node).collect()
}

fn height_m(cache: &TileCache, u: f64, v: f64) -> f64 {
    cache.tiles.height_m(FacePoint { face: 0, uv: DVec2::new(u, v) }, 18.0).round()
}

#[test]
fn the_most_urgent_load_first_and_the_parent_shows_until_all_four_fade_in() {
    let (mut cache, _) = cache_of(FakeSource::default(), 16, 1);
    let root = Node::root(0);
    let frames: Vec<_> = (0..9).map(|_| (step(&mut cache, &wanting(&[root])), height_m(&cache, 0.9, 0.9))).collect();
    let (uploads, heights_m): (Vec<_>, Vec<_>) = frames.into_iter().unzip();
    assert_eq!(
        uploads[..5],
        [vec![root.child(3)], vec![root.child(2)], vec![root.child(1)], vec![root.child(0)], vec![]]
    );
    assert_eq!(heights_m, [0.0, 0.0, 0.0, 0.0, 25.0, 50.0, 75.0, 100.0, 100.0]);
    assert!(cache.is_settled());
}

#[test]
fn a_failed_or_panicking_tile_is_tried_once_and_its_ancestor_is_drawn() {
    let root = Node::root(0);
    let (mut cache, source) = cache_of(
        FakeSource { failing: Some(root.child(0)), panicking: Some(root.child(1)), ..Default::default() },
        16,
        8,
    );
    (0..20).for_each(|_| drop(step(&mut cache, &wanting(&[root]))));
    assert_eq!((source.loads.lock().unwrap().len(), cache.counts().failed), (5, 2));
    assert_eq!([0.2, 0.5, 1.0].map(|v| height_m(&cache, 0.3, v)), [0.0, 0.0, 100.0]);
    assert!(cache.is_settled());
}

#[test]
fn frames_go_on_while_the_disk_hangs_and_stale_requests_are_dropped() {
    let (mut cache, source) = cache_of(FakeSource::default(), 200, 64);
    let root = Node::root(0);
    let two_levels: Vec<_> = [root].into_iter().chain(root.children()).collect();
    cache.show_exactly(&wanting(&two_levels));
    let disk = source.disk.lock().unwrap();
    let loads_before = source.loads.lock().unwrap().len();
    let deeper: Vec<_> = two_levels.iter().copied().chain(PLANE.nodes(2)).collect();
    (0..5).for_each(|_| cache.update(&wanting(&deeper), 1.0, &Arrivals::Live));
    assert_eq!(cache.counts().loading + cache.counts().unloaded, 64);

    cache.update(&wanting(&two_levels), 1.0, &Arrivals::Live);
    drop(disk);
    let deadline = Instant::now() + Duration::from_secs(60);
    while cache.counts().loading > 0 && Instant::now() < deadline {
        cache.update(&wanting(&two_levels), 1.0, &Arrivals::Live);
    }
    assert_eq!((cache.counts().loading, cache.counts().resident()), (0, 21));
    // Only those that a thread had already started.
    assert!(source.loads.lock().unwrap().len() - loads_before <= 16);
}

#[test]
fn at_the_budget_the_least_recently_wanted_leaves_go() {
    let (mut cache, source) = cache_of(FakeSource::default(), 13, 8);
    let root = Node::root(0);
    for quadrant in [0, 1, 0, 2] {
        for _ in 0..12 {
            step(&mut cache, &wanting(&[root, root.child(quadrant)]));
            assert!(cache.counts().resident() <= 13);
        }
    }
    let resident = [0, 1, 2].map(|quadrant| {
        root.child(quadrant).children().iter().filter(|&&node| cache.tiles.find(node).is_some()).count()
    });
    assert_eq!((resident, source.loads.lock().unwrap().len()), ([4, 0, 4], 17));
}

#[test]
fn the_surface_is_continuous_and_inside_its_bounds_whatever_has_loaded() {
    let root = Node::root(0);
    for_seeded(12, prop::collection::vec((0usize..4, 0usize..4, 1..9), 1..5), |visits| {
        let (mut cache, _) = cache_of(FakeSource::default(), 30, 3);
        for (first, second, frames) in visits {
            let wanted = wanting(&[root, root.child(first), root.child(3 - first), root.child(first).child(second)]);
            for _ in 0..frames * 2 {
                step(&mut cache, &wanted);
                for node in PLANE.nodes(3) {
                    let at = |u, v| cache.tiles.height_m(PLANE.wrap(node.point(DVec2::new(u, v))), 18.0);
                    assert!((at(-1e-9, 0.3) - at(1e-9, 0.3)).abs() + (at(0.6, -1e-9) - at(0.6, 1e-9)).abs() < 1e-3);
                    let [low, high] = cache.tiles.padded_bounds_m(cache.tiles.descend(0, node, 2), node, 2);
                    assert!((f64::from(low) - 1e-3..=f64::from(high) + 1e-3).contains(&at(0.3, 0.6)));
                }
            }
        }
    });
}

/// Hills of 900 x 450 samples, as a plane or round a small globe.
fn imported_hills(projection: Option<Projection>) -> Store {
    let hills = |x: f32, y: f32| {
        let octaves = [1.0, 2.3, 5.1, 11.7f32].map(|k| 150.0 / k * (k * x / 41.0 + k).sin() * (k * y / 37.0).cos());
        octaves.iter().sum::<f32>()
    };
    let heights: Vec<f32> = (0..900 * 450).map(|at| hills((at % 900) as f32, (at / 900) as f32)).collect();
    let file = tempfile::Builder::new().suffix(".r32").tempfile().unwrap();
    std::fs::write(file.path(), bytemuck::cast_slice(&heights)).unwrap();
    let mut terrain = Scene::default().terrain;
    terrain.source = OneOrMany::One(Source::Name(file.path().to_owned()));
    terrain.size = Some([900, 450]);
    terrain.projection = projection;
    if projection.is_some() {
        terrain.shape = Some(TerrainShape::Globe);
        terrain.radius = Some(8000.0);
    } else {
        terrain.spacing = Some(20.0);
    }
    crate::terrain::import(&terrain, &[], None).unwrap()
}

#[test]
fn samples_that_tiles_share_are_identical_stored_or_invented() {
    for projection in [None, Some(Projection::Cube), Some(Projection::Equirectangular)] {
        let invented = Refinement { interpolation: Interpolation::Cubic, detail: 1.0 };
        let store = Arc::new(imported_hills(projection));
        let Manifest { shape, base_level, .. } = store.manifest;
        let source = store::StoreSource::new(store);
        let mut parents = FxHashMap::<Node, Arc<Heights>>::default();
        let mut shared = 0;
        for level in 0..=base_level + 2 {
            let mut known = FxHashMap::default();
            for node in shape.nodes(level) {
                let parent = node.parent().map(|parent| &*parents[&parent]);
                let heights = Arc::new(Heights::new(source.heights(node, parent, invented).unwrap().heights_m));
                for (x, y) in (0..=CELLS).flat_map(|along| [(along, 0), (along, CELLS), (0, along), (CELLS, along)]) {
                    let point = node.point(DVec2::new(x as f64, y as f64) / CELLS as f64);
                    let place = shape.plain_point(shape.coordinates(point));
                    let place_mm = (place * 1e3 + 0.123).floor().as_i64vec3();
                    let height_m = heights.samples_m()[sample_index(x, y)];
                    if let Some(other_m) = known.insert(place_mm, height_m) {
                        assert_eq!(height_m, other_m, "{node} at {x}, {y} of {shape:?}");
                        shared += 1;
                    }
                }
                parents.insert(node, heights);
            }
        }
        assert!(shared > if shape.is_globe() { 10_000 } else { 1000 });
    }
}
