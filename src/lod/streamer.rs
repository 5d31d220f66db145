//! Which tiles to hold: what the view wants, handed to the cache.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;

use super::Ranges;
use super::demand::{Demand, Reach, Reaches};
use super::sight::Sight;
use super::warning::Warning;
use crate::geo::{Node, View};
use crate::plan::{ShadedTile, TileLimits};
use crate::residency::{Arrivals, Capacity, TileCache};
use crate::scene::StreamingSettings;
use crate::terrain::{CELLS, TileSource};

/// What a view wants is kept for so many frames, unless it turns by more than an angle, or moves by more than a share of
/// its height. The tiles round those in view cover so little a change.
const DEMAND_LASTS_FRAMES: u32 = 10;
const DEMAND_LASTS_RADIANS: f64 = 0.03;
const DEMAND_LASTS_HEIGHTS: f64 = 0.3;

/// Within this share of its reach, a level shades alone, and has rocks.
const WHOLLY_SHADED_SHARE: f64 = 0.75;

pub struct Streamer {
    pub cache: TileCache,
    /// Out to here the root tiles' samples are fine enough to shade from. Each level halves it.
    pub root_shading_reach_m: f64,
    reaches_m: Reaches,
    demand: Demand,
    /// The view, and the version of the tiles, that the demand was made for.
    demand_for: Option<(View, u64)>,
    /// The frames since that was out of date.
    demand_age: u32,
    budget_warning: Warning,
}

impl Streamer {
    pub fn new(source: Arc<dyn TileSource>, settings: &StreamingSettings, limits: TileLimits) -> Result<Self> {
        let shape = source.description().terrain.shape;
        let capacity = Capacity::within(settings.memory_mb, limits, source.description());
        let cache = TileCache::new(source, capacity, settings)?;
        Ok(Self {
            demand: Demand::new(shape, &cache),
            cache,
            root_shading_reach_m: 0.0,
            reaches_m: Reaches::default(),
            demand_for: None,
            demand_age: 0,
            budget_warning: Warning::default(),
        })
    }

    /// A tile level is wanted as far out as patches take their heights from it, or shading its normals.
    pub fn set_reaches(&mut self, ranges: &Ranges, focal_px: f64, texel_pixels: f64) {
        let root_size_m = self.cache.source.description().terrain.shape.root_size_m();
        let root_texel_m = (root_size_m / DVec2::splat(CELLS as f64)).element_product().sqrt();
        self.root_shading_reach_m = root_texel_m * focal_px / texel_pixels;
        for (tile_level, reach) in (0..).zip(&mut self.reaches_m) {
            let band = ranges.level_with_cells_of(tile_level).map(|level| *ranges.band_of(level)).unwrap_or_default();
            let shaded_m = self.root_shading_reach_m * 0.5f64.powi(tile_level);
            let whole_m = band.morph_start_m.max(WHOLLY_SHADED_SHARE * shaded_m);
            *reach = Reach { wanted_m: band.end_m.max(shaded_m), shaded_m, whole_m };
        }
        self.demand_for = None;
    }

    /// One frame of streaming, `elapsed_s` after the last.
    pub fn step(&mut self, sight: &Sight, elapsed_s: f64, arrivals: &Arrivals) {
        self.update_demand(sight);
        self.cache.update(self.demand.wanted(), elapsed_s, arrivals);
    }

    /// Loads and shows all that is wanted as the ground now stands. Returns whether that changed anything.
    pub fn load_all(&mut self, sight: &Sight) -> bool {
        self.demand.forget();
        self.demand_for = None;
        self.update_demand(sight);
        self.cache.show_exactly(self.demand.wanted())
    }

    /// Opens the slots that a view wants, and changes nothing else.
    pub fn make_room_for(&mut self, sight: &Sight) {
        let mut demand = Demand::new(self.cache.source.description().terrain.shape, &self.cache);
        demand.update(&self.reaches_m, sight, &self.cache);
        self.cache.make_room_for(demand.wanted());
    }

    /// Whether another frame with the same view would look the same.
    pub fn is_settled(&self) -> bool {
        self.demand_age == 0 && self.cache.is_settled()
    }

    /// The tiles in view that are near enough to shade from, the coarsest first.
    pub fn shaded_tiles(&self) -> impl Iterator<Item = ShadedTile> {
        let shaded = self.demand.shaded().iter();
        shaded.filter_map(|own| self.cache.tiles.as_shaded(own.node, own.quadrants_in_view, own.shaded_children))
    }

    /// The nodes in view that are near enough to shade from, whether or not their tiles show yet.
    pub fn shaded_nodes(&self) -> impl Iterator<Item = Node> {
        self.demand.shaded().iter().map(|shaded| shaded.node)
    }

    pub fn warn_if_over_budget(&mut self) {
        if self.demand.is_cut_short() && self.budget_warning.first_time() {
            tracing::warn!("this view wants more tiles than streaming.memory_mb holds, so it is drawn coarser");
        }
    }

    fn update_demand(&mut self, sight: &Sight) {
        let inputs = Some((sight.view, self.cache.tiles.version()));
        if self.demand_for == inputs {
            self.demand_age = 0;
            return;
        }
        self.demand_age += 1;
        let is_alike = |(before, _): (View, u64)| {
            before.lens == sight.view.lens
                && before.axes.abs_diff_eq(sight.view.axes, DEMAND_LASTS_RADIANS)
                && before.eye.distance(sight.view.eye) < DEMAND_LASTS_HEIGHTS * sight.metric.height_m
        };
        if self.demand_age >= DEMAND_LASTS_FRAMES || !self.demand_for.is_some_and(is_alike) {
            self.demand_for = inputs;
            self.demand_age = 0;
            self.demand.update(&self.reaches_m, sight, &self.cache);
        }
    }
}
