//! Decides which tiles to load, show, hide and evict. It owns no GPU object: it names slots.
//!
//! A tile is *unloaded*, then *loading*, then *ready* once it is uploaded and fading or faded in,
//! *cached* once it is unwanted and has faded out, or *failed* for good.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::loader::{Loader, MAX_OUTSTANDING, Request};
use super::page_table::PAGES;
use super::source::Tile;
use super::{Heights, ResidentTiles, SAMPLES, Slot, TileSource};
use crate::geo::{Node, Shape};
use crate::scene::StreamingSettings;

/// Heights are one f32 a sample and colour four bytes.
const SLOT_BYTES: u64 = (SAMPLES * SAMPLES * 4) as u64;
/// An unwanted tile stays visible this long, so that looking back finds it sharp.
const LINGER_FRAMES: u64 = 120;

/// Slots in the two GPU tile arrays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capacity {
    pub heights: usize,
    pub colors: usize,
    /// Whether every tile that exists has a slot.
    pub holds_everything: bool,
}

impl Capacity {
    /// Colour slots never run out first: there is one for each coloured tile or for each height slot.
    pub fn within(memory_mb: u32, max_layers: u32, (tiles, colored_tiles): (u64, u64)) -> Self {
        let budget = (u64::from(memory_mb) << 20) / SLOT_BYTES;
        let most = tiles.min(max_layers.into()).min(PAGES as u64 / 2);
        let colors = colored_tiles.min(budget / 2).min(most);
        let heights = if colors < colored_tiles { colors } else { (budget - colors).min(most) };
        Self { heights: heights as usize, colors: colors as usize, holds_everything: heights == tiles }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Want {
    pub node: Node,
    /// Higher loads sooner.
    pub urgency: f32,
}

/// When requested tiles arrive.
#[derive(Clone, Copy, Debug)]
pub enum Arrivals<'a> {
    /// Whenever the loader has them: nothing waits.
    Live,
    /// At once, as many as may be uploaded, so every run is the same.
    Lockstep,
    /// Exactly these, as in an earlier run.
    Replay(&'a [Node]),
}

/// A tile to copy to the GPU before the frame draws.
pub struct Upload {
    pub node: Node,
    pub slot: Slot,
    pub heights: Arc<Heights>,
    pub color: Option<(Slot, Vec<u8>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TileCounts {
    /// Wanted, and not yet asked for.
    pub unloaded: usize,
    pub loading: usize,
    pub ready: usize,
    pub cached: usize,
    pub failed: usize,
    pub bytes: u64,
}

impl TileCounts {
    pub fn resident(&self) -> usize {
        self.ready + self.cached
    }
}

pub struct TileCache {
    pub tiles: ResidentTiles,
    pub source: Arc<dyn TileSource>,
    pub capacity: Capacity,
    /// The renderer takes these.
    pub uploads: Vec<Upload>,
    settings: StreamingSettings,
    loader: Loader,
    /// Wanted tiles whose parents are resident, most urgent first.
    loadable: Vec<Want>,
    missing: usize,
    loaded: Vec<(Node, Tile)>,
    failed: FxHashSet<Node>,
    free_slots: Vec<Slot>,
    free_color_slots: Vec<Slot>,
    frame: u64,
    fading: bool,
}

impl TileCache {
    /// Loads the roots, which then stay: every place always has a height.
    pub fn new(
        shape: Shape,
        source: Arc<dyn TileSource>,
        capacity: Capacity,
        settings: &StreamingSettings,
    ) -> Result<Self> {
        let mut cache = Self {
            tiles: ResidentTiles::new(shape, capacity.heights),
            loader: Loader::new(&source, Duration::from_millis(settings.delay_ms.into()))?,
            source,
            capacity,
            uploads: Vec::new(),
            settings: settings.clone(),
            loadable: Vec::with_capacity(capacity.heights),
            missing: 0,
            loaded: Vec::new(),
            failed: FxHashSet::default(),
            free_slots: (0..capacity.heights as Slot).rev().collect(),
            free_color_slots: (0..capacity.colors as Slot).rev().collect(),
            frame: 0,
            fading: false,
        };
        for root in shape.roots() {
            let tile = cache.source.load(root, None)?;
            cache.admit(root, tile);
        }
        cache.tiles.publish();
        Ok(cache)
    }

    /// One frame of streaming. `wanted` holds the parent of each of its tiles, and fits the capacity.
    pub fn update(&mut self, wanted: &[Want], elapsed_s: f64, arrivals: Arrivals) {
        self.note_wanted(wanted);
        let mut allowed = self.settings.uploads_per_frame as usize;
        match arrivals {
            Arrivals::Live => {}
            Arrivals::Lockstep => self.loadable.truncate(allowed),
            Arrivals::Replay(nodes) => {
                self.loadable.retain(|want| nodes.contains(&want.node));
                allowed = nodes.len();
            }
        }
        if matches!(arrivals, Arrivals::Live) {
            self.admit_loaded(allowed);
            self.request(MAX_OUTSTANDING);
        } else {
            self.request(allowed);
            self.loader.wait_until_idle();
            self.admit_loaded(allowed);
        }
        self.fade((elapsed_s / self.settings.fade_seconds.max(1e-9)).min(1.0) as f32);
    }

    /// Starts from the roots again, whatever is cached.
    pub fn hide_all(&mut self) {
        self.set_fades(|tiles, slot| if tiles[slot].parent.is_some() { 0.0 } else { 1.0 });
    }

    /// Shows exactly the wanted tiles, waiting for those not loaded. Returns whether anything changed.
    pub fn show_exactly(&mut self, wanted: &[Want]) -> bool {
        self.note_wanted(wanted);
        let shown = |frame| {
            move |tiles: &ResidentTiles, slot: Slot| {
                f32::from(tiles[slot].parent.is_none() || tiles[slot].last_wanted_frame == frame)
            }
        };
        let mut changed = self.set_fades(shown(self.frame));
        while !self.loadable.is_empty() {
            self.request(MAX_OUTSTANDING);
            self.loader.wait_until_idle();
            self.admit_loaded(MAX_OUTSTANDING);
            self.note_wanted(wanted);
        }
        changed |= self.set_fades(shown(self.frame));
        self.fading = false;
        changed
    }

    /// Whether another frame with the same view would look the same.
    pub fn is_settled(&self) -> bool {
        self.loadable.is_empty() && !self.fading
    }

    /// Whether the tile is showing, or never will.
    pub fn is_resolved(&self, node: Node) -> bool {
        self.tiles.find(node).map_or_else(|| !self.source.exists(node), |slot| self.tiles[slot].fade > 0.0)
    }

    pub fn counts(&self) -> TileCounts {
        let resident = self.tiles.by_level.len();
        let ready = self.tiles.by_level.iter().filter(|&&slot| self.tiles[slot].fade > 0.0).count();
        let loading = self.loader.outstanding() + self.loaded.len();
        let bytes = (resident + self.capacity.colors - self.free_color_slots.len()) as u64 * SLOT_BYTES;
        let unloaded = self.missing.saturating_sub(loading);
        TileCounts { unloaded, loading, ready, cached: resident - ready, failed: self.failed.len(), bytes }
    }

    fn note_wanted(&mut self, wanted: &[Want]) {
        self.frame += 1;
        self.loadable.clear();
        self.missing = 0;
        for want in wanted {
            if let Some(slot) = self.tiles.find(want.node) {
                self.tiles[slot].last_wanted_frame = self.frame;
            } else if !self.failed.contains(&want.node) {
                self.missing += 1;
                if let Some(parent) = want.node.parent().and_then(|parent| self.tiles.find(parent)) {
                    self.tiles[parent].child_missing_frame = self.frame;
                    self.loadable.push(*want);
                }
            }
        }
        self.loadable.sort_unstable_by(|a, b| b.urgency.total_cmp(&a.urgency).then(a.node.cmp(&b.node)));
    }

    fn request(&mut self, most: usize) {
        let absent = |node| {
            self.tiles.find(node).is_none()
                && !self.failed.contains(&node)
                && !self.loaded.iter().any(|(loaded, _)| *loaded == node)
        };
        let requests = self.loadable.iter().filter(|want| absent(want.node)).filter_map(|want| {
            let parent = self.tiles.find(want.node.parent()?)?;
            Some(Request { node: want.node, parent: self.tiles[parent].heights.clone() })
        });
        self.loader.request(requests.take(most.saturating_sub(self.loaded.len())));
    }

    fn admit_loaded(&mut self, mut allowed: usize) {
        self.loader.take_done(|node, tile| match tile {
            Ok(tile) => self.loaded.push((node, tile)),
            Err(error) if self.failed.insert(node) => tracing::warn!("{error:#}. Drawing its ancestor instead."),
            Err(_) => {}
        });
        self.loaded.retain(|(node, _)| self.loadable.iter().any(|want| want.node == *node));
        for place in 0..self.loadable.len() {
            if allowed == 0 || self.loaded.is_empty() {
                break;
            }
            let Some(found) = self.loaded.iter().position(|(node, _)| *node == self.loadable[place].node) else {
                continue;
            };
            if self.free_slots.is_empty() && !self.evict() {
                break;
            }
            let (node, tile) = self.loaded.swap_remove(found);
            self.admit(node, tile);
            allowed -= 1;
        }
    }

    fn admit(&mut self, node: Node, mut tile: Tile) {
        let slot = self.free_slots.pop().expect("the caller made room");
        let color = tile.color.take().and_then(|rgba| Some((self.free_color_slots.pop()?, rgba)));
        self.tiles.insert(slot, node, &tile, color.as_ref().map(|(slot, _)| *slot));
        self.tiles[slot].last_wanted_frame = self.frame;
        self.uploads.push(Upload { node, slot, heights: tile.heights, color });
    }

    /// Frees the least recently wanted leaf that has faded out.
    fn evict(&mut self) -> bool {
        let unused = |slot: &Slot| {
            let tile = &self.tiles[*slot];
            tile.fade == 0.0 && tile.last_wanted_frame < self.frame && tile.children == [None; 4]
        };
        let oldest =
            self.tiles.by_level.iter().copied().filter(unused).min_by_key(|&slot| self.tiles[slot].last_wanted_frame);
        let Some(slot) = oldest else { return false };
        self.free_color_slots.extend(self.tiles.remove(slot));
        self.free_slots.push(slot);
        self.uploads.retain(|upload| upload.slot != slot);
        true
    }

    fn fade(&mut self, step: f32) {
        let in_use = |slot: &&Slot| self.tiles[**slot].fade > 0.0 || self.tiles[**slot].last_wanted_frame == self.frame;
        let crowded = self.tiles.by_level.iter().filter(in_use).count() + self.missing > self.capacity.heights * 7 / 8;
        let (frame, linger) = (self.frame, if crowded { 0 } else { LINGER_FRAMES });
        self.fading = self.set_fades(|tiles, slot| {
            let tile = &tiles[slot];
            let Some(parent) = tile.parent.map(|parent| &tiles[parent]) else { return 1.0 };
            let change = match frame - tile.last_wanted_frame {
                // The parent shows until all its wanted children can.
                0 if tile.fade == 0.0 && parent.child_missing_frame == frame => 0.0,
                0 => step,
                age if age > linger => -step,
                _ => 0.0,
            };
            (tile.fade + change).clamp(0.0, parent.fade)
        });
    }

    fn set_fades(&mut self, fade_of: impl Fn(&ResidentTiles, Slot) -> f32) -> bool {
        let mut changed = false;
        for place in 0..self.tiles.by_level.len() {
            let slot = self.tiles.by_level[place];
            let fade = fade_of(&self.tiles, slot);
            changed |= std::mem::replace(&mut self.tiles[slot].fade, fade) != fade;
        }
        if changed {
            self.tiles.publish();
        }
        changed
    }
}
