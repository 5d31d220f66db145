//! Turns a request into a plan: first the tiles, then the patches.

use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::local_errors::LocalErrors;
use super::plots::{PlotInputs, PlotSelector};
use super::selector::{Inputs, Selector};
use super::sight::Sight;
use super::skyline::Skyline;
use super::streamer::Streamer;
use super::{FrameRequest, Ground, PlannerSettings, Ranges, Streaming, models};
use crate::geo::{OrientedBox, View, WorldShape};
use crate::plan::{FramePlan, MeshLibrary, MeshSelection, PlacedModel, ScatterRule, TileLimits, TileSlots};
use crate::residency::TileCounts;
use crate::scene::{RangeRule, ViewMode};
use crate::terrain::TileSource;

/// Settling adds at least a level a round, so this is never reached unless it oscillates.
const MAX_SETTLE_ROUNDS: usize = 48;

/// Until a request gives a lens, [`Ground`] answers as for this one.
const FIRST_FOCAL_PX: f64 = 1000.0;

/// A model that is smaller on the screen is left out.
const LEAST_MODEL_PX: f64 = 0.1;

/// The answer to a request.
pub struct Planned {
    pub plan: FramePlan,
    pub progress: Progress,
    /// For the roughest ground. The plan's own may be shorter.
    pub ranges: Arc<Ranges>,
    /// Why a tile that the view wants is missing, if one is.
    pub failure: Option<Arc<str>>,
}

/// How planning went. Drawing needs none of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// Deciding on tiles, and on patches.
    pub stream_ms: f64,
    pub select_ms: f64,
    pub tiles: TileCounts,
    /// Whether another frame with the same view would look the same.
    pub is_settled: bool,
}

pub struct Planner {
    shape: WorldShape,
    settings: PlannerSettings,
    /// The focal length that the ranges were made for. `None` until the first request.
    focal_px: Option<f64>,
    /// For the roughest ground, which tiles are loaded for, and for the ground in view.
    ranges: Arc<Ranges>,
    local_ranges: Ranges,
    local_errors: LocalErrors,
    streamer: Streamer,
    selector: Selector,
    library: Arc<MeshLibrary>,
    /// How many of its rules are in use. Those of the rocks come last.
    rule_count: usize,
    plot_selector: PlotSelector,
    /// Where the last plan placed the models.
    models: Vec<PlacedModel>,
    /// Spent on streaming since the last plan.
    stream_ms: f64,
}

impl Planner {
    pub fn new(source: Arc<dyn TileSource>, settings: &PlannerSettings, limits: TileLimits) -> Result<Self> {
        let shape = source.description().terrain.shape;
        let ranges = Ranges::new(settings, source.description(), FIRST_FOCAL_PX);
        let mut planner = Self {
            shape,
            settings: settings.clone(),
            focal_px: None,
            local_ranges: ranges.clone(),
            local_errors: LocalErrors::new(source.description()),
            ranges: Arc::new(ranges),
            library: source.description().meshes.clone(),
            rule_count: 0,
            plot_selector: PlotSelector::new(shape),
            models: Vec::new(),
            streamer: Streamer::new(source, &settings.streaming, limits)?,
            selector: Selector::new(shape),
            stream_ms: 0.0,
        };
        planner.configure(settings);
        Ok(planner)
    }

    /// Takes the settings that can change while running.
    pub fn configure(&mut self, settings: &PlannerSettings) {
        self.settings = settings.clone();
        let is_in_use = |rule: &&ScatterRule| settings.has_rocks || rule.rock_cover.is_none();
        self.rule_count = self.library.scatters.iter().take_while(is_in_use).count();
        if settings.mode == ViewMode::Lambert {
            // Full detail: a level is then wholly in use before its samples grow past a pixel.
            self.settings.lod.texel_pixels *= FRAC_1_SQRT_2;
        }
        if settings.mode == ViewMode::Error {
            // The mesh is held against samples that are at most a pixel apart, as in a benchmark.
            self.settings.lod.texel_pixels = 0.5;
        }
        self.local_errors.reach_share = self.settings.lod.texel_pixels / settings.lod.texel_pixels;
        if let Some(focal_px) = self.focal_px {
            self.make_ranges(focal_px);
        }
    }

    /// The tile slots that a first frame will open. Nothing is loaded.
    pub fn slots_for(&mut self, request: &FrameRequest) -> TileSlots {
        self.follow_lens(request);
        self.streamer.make_room_for(&self.sight(self.view(request)));
        self.streamer.cache.open_slots()
    }

    /// An answer for [`Planner::plan`] to fill.
    pub fn blank(&self) -> Planned {
        Planned {
            plan: FramePlan::blank(&self.shape),
            progress: Progress::default(),
            ranges: self.ranges.clone(),
            failure: None,
        }
    }

    pub fn ground(&self) -> Ground<'_> {
        Ground {
            shape: &self.shape,
            exaggeration: self.settings.exaggeration,
            tiles: &self.streamer.cache.tiles,
            meshed_level: self.ranges.tile_level(self.ranges.deepest_level()),
            library: &self.library,
            models: &self.models,
        }
    }

    /// Overwrites `planned`, whose lists are used again so that a steady frame allocates nothing.
    pub fn plan(&mut self, request: &FrameRequest, planned: &mut Planned) {
        self.stream(request);
        let selecting = Instant::now();
        let plan = &mut planned.plan;
        plan.view = self.view(request);
        if !matches!(request.streaming, Streaming::Freeze) {
            self.select(plan.view);
        }
        plan.selection.copy_from(self.selector.selection());
        plan.sun_time = request.sun_time;
        plan.exaggeration = self.settings.exaggeration;
        plan.root_shading_reach_m = self.streamer.root_shading_reach_m;
        plan.time_s = request.time_s;
        self.select_meshes(plan);
        let select_ms = selecting.elapsed().as_secs_f64() * 1e3;

        plan.shaded_tiles.clear();
        plan.shaded_tiles.extend(self.streamer.shaded_tiles());
        let is_settled = self.streamer.is_settled();
        let cache = &mut self.streamer.cache;
        cache.take_changes(&mut plan.tiles);
        let description = cache.source.description();
        plan.deepest_possible_level = description.deepest_level;
        plan.highest_m = description.terrain.height_range_m[1];
        if description.is_estimated() {
            plan.highest_m = plan.highest_m.max(cache.tiles.height_range_m()[1].into());
        }
        plan.deepest_tile_level = cache.tiles.deepest_visible_level();
        let stream_ms = std::mem::take(&mut self.stream_ms);
        planned.progress = Progress { stream_ms, select_ms, tiles: cache.counts(), is_settled };
        planned.ranges = self.ranges.clone();
        planned.failure = cache.failure();
    }

    /// The first half of planning. What it changes goes into the next plan.
    pub fn stream(&mut self, request: &FrameRequest) {
        crate::support::zones::zone!("stream");
        self.follow_lens(request);
        let started = Instant::now();
        match &request.streaming {
            Streaming::Settle => self.settle(request),
            Streaming::Step { elapsed_s, arrivals } => {
                let sight = self.sight(self.view(request));
                self.streamer.step(&sight, *elapsed_s, arrivals);
            }
            Streaming::Hold | Streaming::Freeze => {}
        }
        self.stream_ms += started.elapsed().as_secs_f64() * 1e3;
        self.streamer.warn_if_over_budget();
    }

    /// Finer tiles move the ground, which moves the camera and changes what it wants, so this takes rounds.
    fn settle(&mut self, request: &FrameRequest) {
        self.streamer.cache.hide_all();
        self.selector.forget();
        self.local_errors.forget();
        for _ in 0..MAX_SETTLE_ROUNDS {
            let sight = self.sight(self.view(request));
            let has_changed = self.streamer.load_all(&sight);
            if !has_changed {
                break;
            }
        }
    }

    fn select(&mut self, view: View) {
        crate::support::zones::zone!("select");
        let settings = &self.settings.lod;
        // Ranges that are not widened could crack once shortened, and without the morph every change would pop.
        if settings.local && settings.ranges == RangeRule::Error && settings.widen && settings.morph {
            self.local_errors.update(&view, self.settings.exaggeration, &self.ranges, &self.streamer);
            self.local_ranges.fit_to(settings, |tile_level| self.local_errors.share_at(tile_level));
        }
        let ranges = &self.local_ranges;
        let sight = &Sight::new(view, self.ground(), ranges, settings);
        let skyline = self.settings.culls_hidden.then(|| Skyline::new(&view, self.ground())).flatten();
        let under_eye = self.shape.locate(view.pose.position.truncate());
        self.selector.select(&Inputs { settings, ranges, sight, cache: &self.streamer.cache, under_eye }, skyline);
    }

    /// For the camera that the plan's patches were selected for.
    fn select_meshes(&mut self, plan: &mut FramePlan) {
        let MeshSelection { models, plots } = &mut plan.meshes;
        models.clear();
        plots.clear();
        if self.library.shapes.is_empty() {
            return;
        }
        let sight = self.sight(plan.selection.view);
        let eye = sight.view.eye;
        let size_m = |bounds: &OrientedBox| bounds.low.distance(bounds.high);
        // One that is out of sight may still cast its shadow into it, from any distance if it flies.
        let is_large_enough = |model: &PlacedModel| {
            size_m(&model.bounds) * sight.view.lens.focal_px > LEAST_MODEL_PX * model.bounds.distance_m(eye)
        };
        let all =
            (0..self.library.models.len()).map(|index| models::place(&self.library, index, self.ground(), plan.time_s));
        models.extend(all.filter(is_large_enough));
        self.models.clone_from(models);

        let rules = &self.library.scatters[..self.rule_count];
        let tiles = &self.streamer.cache.tiles;
        let inputs = PlotInputs { rules, sight: &sight, tiles, root_shading_reach_m: plan.root_shading_reach_m };
        self.plot_selector.select(&inputs, plots);

        let selection = &mut plan.selection;
        for bounds in models.iter().map(|model| &model.bounds).chain(plots.iter().map(|plot| &plot.bounds)) {
            let nearest_m = bounds.distance_m(eye);
            selection.nearest_m = selection.nearest_m.min(nearest_m);
            selection.farthest_m = selection.farthest_m.max(nearest_m + size_m(bounds));
        }
    }

    fn view(&self, request: &FrameRequest) -> View {
        let pose = match request.clearance_m {
            Some(clearance_m) => self.ground().lifted(request.pose, clearance_m),
            None => request.pose,
        };
        View::new(&self.shape, pose, request.lens)
    }

    fn sight(&self, view: View) -> Sight {
        Sight::new(view, self.ground(), &self.ranges, &self.settings.lod)
    }

    fn follow_lens(&mut self, request: &FrameRequest) {
        let is_frozen = matches!(request.streaming, Streaming::Freeze) && self.focal_px.is_some();
        if self.focal_px != Some(request.lens.focal_px) && !is_frozen {
            self.make_ranges(request.lens.focal_px);
        }
    }

    fn make_ranges(&mut self, focal_px: f64) {
        let description = self.streamer.cache.source.description();
        let ranges = Ranges::new(&self.settings, description, focal_px);
        // Dragging a slider makes many tables, and the first unsafe one says it all.
        if self.focal_px.replace(focal_px).is_none() || self.ranges.warning.is_none() {
            ranges.warn();
        }
        self.streamer.set_reaches(&ranges, focal_px, self.settings.lod.texel_pixels);
        self.local_errors.forget();
        self.local_ranges = ranges.clone();
        self.ranges = Arc::new(ranges);
    }
}
