//! All the CPU's thinking for a frame: from a camera to patches to draw and tiles to upload.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3Swizzles};

use super::demand::{Demand, Reaches, Walk, root_texel_m};
use super::ranges::Terrain;
use super::select::{MAX_PATCHES, Patch, Selection, Selector};
use super::sight::{Footprints, Sight, height_over_terrain_m};
use super::{Metric, Ranges};
use crate::geo::{Lens, Node, Pose, Shape, View};
use crate::scene::{LodSettings, RangeRule, Scene, ViewMode};
use crate::tiles::{Arrivals, Capacity, MAX_TILE_LEVEL, StoreSource, TileCache};

/// Equirectangular patches go no deeper than this at a pole: 128 of them round it.
const POLAR_LEVEL: u8 = 7;
/// Settling adds at least a level a round, so this is never reached unless it oscillates.
const MAX_SETTLE_ROUNDS: usize = 48;

#[derive(Clone, Debug)]
pub struct FrameRequest {
    pub pose: Pose,
    pub lens: Lens,
    /// Lifts the camera to at least this far above the ground.
    pub clearance_m: Option<f64>,
    pub streaming: Streaming,
    /// Keeps the last selection and tiles, to look at them from elsewhere.
    pub frozen: bool,
}

#[derive(Clone, Debug)]
pub enum Streaming {
    /// Waits for every tile. The result depends on the camera alone, not on earlier frames.
    Settle,
    /// One frame of streaming, `elapsed_s` after the last.
    Step { elapsed_s: f64, pace: Pace },
}

/// An owned [`Arrivals`].
#[derive(Clone, Debug)]
pub enum Pace {
    Live,
    Lockstep,
    Replay(Vec<Node>),
}

#[derive(Clone, Debug)]
pub struct FramePlan {
    pub view: View,
    /// The view that the patches were selected for; another only while frozen.
    pub selected_for: View,
    pub metric: Metric,
    pub patches: Vec<Patch>,
    /// The least and the greatest distance from the selection's eye to any patch.
    pub span_m: [f64; 2],
    pub select_ms: f64,
    pub stream_ms: f64,
}

pub struct Planner {
    pub source: Arc<StoreSource>,
    pub shape: Shape,
    pub cache: TileCache,
    pub settings: LodSettings,
    pub exaggeration: f64,
    pub ranges: Ranges,
    /// Out to here the root tiles' samples cover a texel's worth of pixels; each level halves it.
    pub root_shading_reach_m: f64,
    pub plan: FramePlan,
    reaches_m: Reaches,
    /// The focal length that the ranges were made for.
    focal_px: f64,
    selector: Selector,
    demand: Demand,
    /// The view and the surface that the demand was made for.
    demand_for: Option<(View, u64)>,
    footprints: Footprints,
    warned: [bool; 3],
}

impl Planner {
    /// `max_layers` is the GPU's limit on the layers of an image.
    pub fn new(source: Arc<StoreSource>, scene: &Scene, max_layers: u32) -> Result<Self> {
        let shape = source.store.manifest.shape;
        let capacity = Capacity::within(scene.streaming.memory_mb, max_layers, source.tile_counts());
        let lens = Lens::new(scene.window.size.into(), scene.camera.fov);
        let view = View::new(&shape, Pose { position: DVec3::ZERO, heading_deg: 0.0, pitch_deg: 0.0 }, lens);
        let plan = FramePlan {
            view,
            selected_for: view,
            metric: Metric::default(),
            patches: Vec::with_capacity(4096),
            span_m: [0.0; 2],
            select_ms: 0.0,
            stream_ms: 0.0,
        };
        let mut planner = Self {
            cache: TileCache::new(shape, source.clone(), capacity, &scene.streaming)?,
            ranges: Ranges::for_scene(&source, scene),
            source,
            shape,
            settings: scene.lod.clone(),
            exaggeration: scene.terrain.exaggeration,
            root_shading_reach_m: 0.0,
            plan,
            reaches_m: Reaches::default(),
            focal_px: lens.focal_px,
            selector: Selector::default(),
            demand: Demand::new(capacity.heights),
            demand_for: None,
            footprints: Footprints::new(shape),
            warned: [false; 3],
        };
        planner.configure(scene);
        Ok(planner)
    }

    /// Takes the settings that can change while running.
    pub fn configure(&mut self, scene: &Scene) {
        (self.settings, self.exaggeration) = (scene.lod.clone(), scene.terrain.exaggeration);
        if scene.view.mode == ViewMode::Lambert {
            // Full detail: a level is then wholly in use before its samples grow past a pixel.
            self.settings.texel_pixels *= std::f64::consts::FRAC_1_SQRT_2;
        }
        self.make_ranges();
    }

    fn make_ranges(&mut self) {
        self.ranges = Ranges::new(&self.settings, terrain_of(&self.source, self.exaggeration), self.focal_px);
        match &self.ranges.warning {
            Some(warning) if !self.warned[0] => tracing::warn!("{warning}"),
            _ => {}
        }
        self.warned[0] = self.ranges.warning.is_some();
        self.root_shading_reach_m = root_texel_m(&self.shape) * self.focal_px / self.settings.texel_pixels;
        self.reaches_m = std::array::from_fn(|tile_level| {
            let level = u8::try_from(tile_level as i32 - self.ranges.tile_level(0))
                .ok()
                .filter(|&level| level <= self.ranges.deepest_level());
            let for_patches_m = level.map_or(0.0, |level| self.ranges.band_of(level).end_m);
            for_patches_m.max(self.root_shading_reach_m * 0.5f64.powi(tile_level as i32))
        });
        self.demand_for = None;
    }

    /// The height of the ground as it is drawn now, exaggerated.
    pub fn ground_m(&self, coordinates: DVec2) -> f64 {
        let point = self.shape.locate(coordinates);
        let meshed = self.ranges.tile_level(self.ranges.deepest_level()).min(MAX_TILE_LEVEL.into());
        self.cache.tiles.height_m(point, MAX_TILE_LEVEL.into()).max(self.cache.tiles.height_m(point, meshed.into()))
            * self.exaggeration
    }

    /// Where a ray from the eye first meets the ground as it is drawn.
    pub fn pick(&self, view: &View, pixel: DVec2) -> Option<DVec3> {
        let (shape, ray) = (self.shape, view.ray(pixel));
        let reach_m = view.eye.length() + shape.extent_m().length();
        let above_m = |along_m: f64| {
            let position = shape.position_of(view.eye + ray * along_m);
            (position.z - self.ground_m(position.xy()), shape.covers(position.xy(), 0.0))
        };
        let (mut before_m, mut along_m) = (0.0, 0.0);
        while along_m < reach_m {
            let (height_m, over_terrain) = above_m(along_m);
            if height_m < 0.0 && over_terrain {
                for _ in 0..24 {
                    let middle_m = (before_m + along_m) / 2.0;
                    *if above_m(middle_m).0 < 0.0 { &mut along_m } else { &mut before_m } = middle_m;
                }
                return Some(view.eye + ray * along_m);
            }
            (before_m, along_m) = (along_m, along_m + (0.5 * height_m).max(0.02 * along_m).max(reach_m * 1e-9));
        }
        None
    }

    pub fn plan_frame(&mut self, request: &FrameRequest) {
        if request.frozen {
            self.plan.view = self.view(request);
            return;
        }
        if self.focal_px != request.lens.focal_px {
            self.focal_px = request.lens.focal_px;
            self.make_ranges();
        }
        let started = Instant::now();
        match &request.streaming {
            Streaming::Settle => self.settle(request),
            Streaming::Step { elapsed_s, pace } => {
                profiling::scope!("stream");
                self.gather_demand(request);
                let arrivals = match pace {
                    Pace::Live => Arrivals::Live,
                    Pace::Lockstep => Arrivals::Lockstep,
                    Pace::Replay(nodes) => Arrivals::Replay(nodes),
                };
                self.cache.update(&self.demand.wanted, *elapsed_s, arrivals);
            }
        }
        let streamed = Instant::now();
        self.select(request);
        self.plan.stream_ms = (streamed - started).as_secs_f64() * 1e3;
        self.plan.select_ms = streamed.elapsed().as_secs_f64() * 1e3;

        if self.demand.scale < 1.0 && !std::mem::replace(&mut self.warned[1], true) {
            tracing::warn!("this view wants more tiles than streaming.memory_mb holds, so it is drawn coarser");
        }
        if self.plan.patches.len() >= MAX_PATCHES && !std::mem::replace(&mut self.warned[2], true) {
            tracing::warn!("these ranges ask for over {MAX_PATCHES} patches, so the rest are coarser and may crack");
        }
    }

    fn settle(&mut self, request: &FrameRequest) {
        self.cache.hide_all();
        self.selector.forget();
        for _ in 0..MAX_SETTLE_ROUNDS {
            self.demand.forget();
            self.demand_for = None;
            self.gather_demand(request);
            if !self.cache.show_exactly(&self.demand.wanted) {
                break;
            }
        }
    }

    fn gather_demand(&mut self, request: &FrameRequest) {
        let sight = self.sight(request);
        let inputs = Some((sight.view, self.cache.tiles.version()));
        if std::mem::replace(&mut self.demand_for, inputs) != inputs {
            let Self { shape, reaches_m, cache, footprints, .. } = self;
            self.demand.update(&mut Walk { shape, reaches_m, sight: &sight, cache, footprints });
        }
    }

    fn select(&mut self, request: &FrameRequest) {
        profiling::scope!("select");
        let sight = self.sight(request);
        let Self { shape, settings, ranges, cache, footprints, plan, .. } = self;
        self.selector.select(&mut Selection {
            shape,
            settings,
            ranges,
            sight: &sight,
            cache,
            footprints,
            patches: &mut plan.patches,
            span_m: &mut plan.span_m,
        });
        (plan.view, plan.selected_for, plan.metric) = (sight.view, sight.view, sight.metric);
    }

    fn view(&self, request: &FrameRequest) -> View {
        let mut pose = request.pose;
        if let Some(clearance_m) = request.clearance_m {
            pose.position.z = pose.position.z.max(self.ground_m(pose.position.xy()) + clearance_m);
        }
        View::new(&self.shape, pose, request.lens)
    }

    fn sight(&self, request: &FrameRequest) -> Sight {
        let (view, tiles) = (self.view(request), &self.cache.tiles);
        let height_m = height_over_terrain_m(&self.shape, tiles, &view, self.exaggeration);
        let crowded = matches!(self.shape, Shape::Equirectangular { .. }) && self.ranges.deepest_level() > POLAR_LEVEL;
        let metric = Metric {
            ground_point: self.shape.to_world(view.pose.position.with_z(0.0)),
            height_m,
            floor_m: if self.settings.ranges == RangeRule::Error { self.ranges.floor_m(height_m) } else { 0.0 },
            pole_floor_m: if crowded { self.ranges.band_of(POLAR_LEVEL + 1).end_m } else { 0.0 },
        };
        Sight::new(&self.shape, tiles, view, metric, self.exaggeration, self.settings.culling)
    }
}

impl Ranges {
    pub fn for_scene(source: &StoreSource, scene: &Scene) -> Self {
        let lens = Lens::new(scene.window.size.into(), scene.camera.fov);
        Self::new(&scene.lod, terrain_of(source, scene.terrain.exaggeration), lens.focal_px)
    }
}

fn terrain_of(source: &StoreSource, exaggeration: f64) -> Terrain<'_> {
    Terrain {
        manifest: &source.store.manifest,
        refinement: source.refinement,
        deepest_tile_level: source.deepest_level(),
        exaggeration,
    }
}
