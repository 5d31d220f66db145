//! Decides which tiles to load, show, hide and evict. It owns no GPU object: it names slots.
//!
//! A tile is *unloaded*, then *loading*, then *ready* once it is uploaded and fading or faded in,
//! *cached* once it is unwanted and has faded out, or *failed*. Where a server fails, a tile is both ready and failed: it
//! shows with coarser data, its children load, and it is asked for again.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxBuildHasher;

use super::failures::Failures;
use super::growth::Growth;
use super::loader::{Loader, MAX_OUTSTANDING, Request};
use super::resident::Resident;
use super::{Capacity, ResidentTiles, comfortable_count};
use crate::geo::Node;
use crate::plan::{ColorUpload, LayerUpload, Slot, TileChanges, TileSlots, Upload, peaks_image};
use crate::scene::StreamingSettings;
use crate::support::unavailable;
use crate::terrain::{Tile, TileSource};

/// An unwanted tile stays visible this long, so that looking back finds it sharp.
const LINGER_FRAMES: u64 = 120;

/// Tiles come in bursts. Frames that are faster than a screen take one for each such time, which spreads a burst out.
const UPLOAD_SPACING: Duration = Duration::from_micros(200);

/// A tile that the view could use.
#[derive(Clone, Copy, Debug)]
pub struct Want {
    pub node: Node,
    /// Higher loads sooner.
    pub urgency: f32,
}

/// When requested tiles arrive. `Record` lists those of an earlier run: by default, of one frame of it.
#[derive(Clone, Debug)]
pub enum Arrivals<Record = Vec<Node>> {
    /// Whenever the loader has them: nothing waits.
    Live,
    /// At once, as many as may be uploaded, so every run is the same.
    Lockstep,
    /// Exactly as they did before.
    Replay(Record),
}

/// How many tiles are in each state.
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

/// The tiles in GPU memory, and those on their way there.
pub struct TileCache {
    pub tiles: ResidentTiles,
    pub source: Arc<dyn TileSource>,
    pub capacity: Capacity,
    /// These two are what the GPU has yet to get, and the version of the page table that it has.
    uploads: Vec<Upload>,
    sent_version: Option<u64>,
    settings: StreamingSettings,
    loader: Loader,
    /// Wanted tiles whose parents are resident, most urgent first.
    loadable: Vec<Want>,
    /// How many wanted tiles are neither resident nor failed.
    missing: usize,
    /// The layer slots that those may take.
    missing_layers: usize,
    /// Waiting for a slot, or for a frame with an upload to spare.
    loaded: Vec<(Node, Tile)>,
    last_admission: Instant,
    failures: Failures,
    /// The error of the first wanted tile that has failed.
    failure: Option<Arc<str>>,
    growth: Growth,
    /// The next to be taken last. Those that were never used come in rising order, so the lowest are used first.
    free_slots: Vec<Slot>,
    free_color_slots: Vec<Slot>,
    free_layer_slots: Vec<Slot>,
    frame: u64,
    fading: bool,
    /// A hash of each list of tiles that has been shown exactly, since all were last hidden.
    shown_lists: Vec<u64>,
}

impl TileCache {
    /// Loads the roots, which then stay: every place always has a height.
    pub fn new(source: Arc<dyn TileSource>, capacity: Capacity, settings: &StreamingSettings) -> Result<Self> {
        let shape = source.description().terrain.shape;
        let mut cache = Self {
            tiles: ResidentTiles::new(shape, capacity.slots.heights),
            loader: Loader::new(&source, Duration::from_millis(settings.delay_ms.into()))?,
            source,
            capacity,
            uploads: Vec::new(),
            sent_version: None,
            settings: settings.clone(),
            loadable: Vec::with_capacity(capacity.slots.heights),
            missing: 0,
            missing_layers: 0,
            loaded: Vec::new(),
            last_admission: Instant::now(),
            failures: Failures::default(),
            failure: None,
            growth: Growth::new(capacity.slots.heights),
            free_slots: (0..capacity.slots.heights as Slot).rev().collect(),
            free_color_slots: (0..capacity.slots.colors as Slot).rev().collect(),
            free_layer_slots: (0..capacity.slots.layers as Slot).rev().collect(),
            frame: 0,
            fading: false,
            shown_lists: Vec::new(),
        };
        for root in shape.roots() {
            let tile = cache.source.load(root, None)?;
            cache.admit(root, tile);
        }
        cache.tiles.publish();
        Ok(cache)
    }

    /// One frame of streaming. `wanted` holds the parent of each of its tiles, and fits the capacity.
    pub fn update(&mut self, wanted: &[Want], elapsed_s: f64, arrivals: &Arrivals) {
        self.failures.forgive_due();
        self.note_wanted(wanted);
        let most_uploads = self.settings.uploads_per_frame as usize;
        match arrivals {
            Arrivals::Live => {
                let since = std::mem::replace(&mut self.last_admission, Instant::now()).elapsed();
                self.admit_loaded((since.div_duration_f64(UPLOAD_SPACING) as usize).clamp(1, most_uploads));
                self.request(MAX_OUTSTANDING);
            }
            Arrivals::Lockstep => {
                self.loadable.truncate(most_uploads);
                self.load_now(most_uploads);
            }
            Arrivals::Replay(nodes) => {
                self.loadable.retain(|want| nodes.contains(&want.node));
                self.load_now(nodes.len());
            }
        }
        let fade_step = (elapsed_s / self.settings.fade_seconds.max(1e-9)).min(1.0);
        self.fade(fade_step as f32);
    }

    /// Starts from the roots again, whatever is cached.
    pub fn hide_all(&mut self) {
        self.set_fades(|_, _| 0.0);
        self.shown_lists.clear();
    }

    /// Shows exactly the wanted tiles, waiting for those not loaded.
    ///
    /// Returns whether what shows now is new since [`TileCache::hide_all`]. Showing a tile can tighten bounds until it
    /// is out of view, and hiding it loosens them again, so settling may come round to an earlier list for ever.
    pub fn show_exactly(&mut self, wanted: &[Want]) -> bool {
        self.note_wanted(wanted);
        // Hiding the others first frees their slots.
        let mut changed = self.show_wanted_only();
        while !self.loadable.is_empty() {
            self.request(MAX_OUTSTANDING);
            self.loader.finish_on_every_core();
            self.admit_loaded(MAX_OUTSTANDING);
            self.note_wanted(wanted);
        }
        changed |= self.show_wanted_only();
        self.fading = false;

        let nodes: Vec<Node> = wanted.iter().map(|want| want.node).collect();
        let list = FxBuildHasher.hash_one(nodes);
        let is_repeat = self.shown_lists.contains(&list);
        self.shown_lists.push(list);
        changed && !is_repeat
    }

    /// Opens more slots if the wanted tiles would not fit.
    pub fn make_room_for(&mut self, wanted: &[Want]) {
        let description = self.source.description();
        let terrain = &description.terrain;
        let full_level = if terrain.detail > 0.0 { description.deepest_level } else { terrain.base_level };
        self.growth.note_wanted(wanted, self.missing.min(wanted.len()), full_level);
    }

    /// The slots that the GPU must have memory for.
    pub fn open_slots(&self) -> TileSlots {
        self.capacity.slots_beside(self.growth.open_slots, self.source.description().layers.len())
    }

    /// Replaces `changes` with all that has changed since the last call.
    pub fn take_changes(&mut self, changes: &mut TileChanges) {
        changes.clear();
        changes.uploads.append(&mut self.uploads);
        changes.slots = self.open_slots();
        if self.sent_version != Some(self.tiles.version()) {
            self.sent_version = Some(self.tiles.version());
            changes.pages.extend_from_slice(self.tiles.pages());
        }
    }

    /// Whether another frame with the same view would look the same.
    pub fn is_settled(&self) -> bool {
        self.loadable.is_empty() && !self.fading && !self.failures.awaits_retry()
    }

    /// Why a tile that is wanted is not shown, if any is not.
    pub fn failure(&self) -> Option<Arc<str>> {
        self.failure.clone()
    }

    /// Whether the tile is showing, or never will.
    pub fn is_resolved(&self, node: Node) -> bool {
        match self.tiles.find(node) {
            Some(slot) => self.tiles[slot].fade > 0.0,
            None => !self.source.exists(node),
        }
    }

    pub fn counts(&self) -> TileCounts {
        let resident = self.tiles.by_level.len();
        let ready = self.tiles.by_level.iter().filter(|&&slot| self.tiles[slot].fade > 0.0).count();
        let loading = self.loader.outstanding() + self.loaded.len();
        let colored = self.capacity.slots.colors - self.free_color_slots.len();
        let layered = self.capacity.slots.layers - self.free_layer_slots.len();
        let limits = self.capacity.limits;
        let bytes = resident as u64 * limits.height_bytes + (colored + layered) as u64 * limits.picture_bytes;
        let unloaded = self.missing.saturating_sub(loading);
        TileCounts { unloaded, loading, ready, cached: resident - ready, failed: self.failures.count(), bytes }
    }

    fn note_wanted(&mut self, wanted: &[Want]) {
        self.frame += 1;
        self.loadable.clear();
        self.missing = 0;
        self.missing_layers = 0;
        self.failure = None;
        for want in wanted {
            let slot = self.tiles.find(want.node);
            if let Some(slot) = slot {
                self.tiles[slot].last_wanted_frame = self.frame;
                if !self.tiles[slot].is_incomplete {
                    continue;
                }
            }
            // A tile that came incomplete may be waiting for its slot.
            let is_waiting = slot.is_none() && self.loaded.iter().any(|(loaded, _)| *loaded == want.node);
            if let Some(failure) = self.failures.of(want.node).filter(|_| !is_waiting) {
                self.failure.get_or_insert_with(|| failure.clone());
            } else if slot.is_some() {
                self.loadable.push(*want);
            } else {
                self.missing += 1;
                self.missing_layers += self.source.layer_count(want.node);
                if let Some(parent) = want.node.parent().and_then(|parent| self.tiles.find(parent)) {
                    self.tiles[parent].child_missing_frame = self.frame;
                    self.loadable.push(*want);
                }
            }
        }
        self.make_room_for(wanted);
        self.loadable.sort_unstable_by(|a, b| b.urgency.total_cmp(&a.urgency).then(a.node.cmp(&b.node)));
    }

    fn load_now(&mut self, most: usize) {
        self.request(most);
        self.loader.wait_until_idle();
        self.admit_loaded(most);
    }

    fn request(&mut self, most: usize) {
        let is_absent = |node| {
            self.tiles.find(node).is_none_or(|slot| self.tiles[slot].is_incomplete)
                && self.failures.of(node).is_none()
                && !self.loaded.iter().any(|(loaded, _)| *loaded == node)
        };
        let requests = self.loadable.iter().filter(|want| is_absent(want.node)).filter_map(|want| {
            let parent = self.tiles.find(want.node.parent()?)?;
            Some(Request { node: want.node, parent: self.tiles[parent].heights.clone() })
        });
        self.loader.cancel_unless(|node| self.loadable.iter().any(|want| want.node == node));
        self.loader.request(requests.take(most.saturating_sub(self.loaded.len())));
    }

    fn admit_loaded(&mut self, mut allowed: usize) {
        self.loader.take_done(|node, tile| match tile {
            Ok(tile) => {
                if let Some(reason) = &tile.failure {
                    self.failures.add(node, &unavailable!("{reason}"));
                }
                if tile.failure.is_none() || self.tiles.find(node).is_none() {
                    self.loaded.push((node, tile));
                }
            }
            Err(error) => self.failures.add(node, &error),
        });
        self.loaded.retain(|(node, _)| self.loadable.iter().any(|want| want.node == *node));
        for place in 0..self.loadable.len() {
            if allowed == 0 || self.loaded.is_empty() {
                break;
            }
            let Some(found) = self.loaded.iter().position(|(node, _)| *node == self.loadable[place].node) else {
                continue;
            };
            let needs_slot = self.tiles.find(self.loaded[found].0).is_none();
            if !self.make_room(needs_slot, self.loaded[found].1.layers.len()) {
                break;
            }
            let (node, tile) = self.loaded.swap_remove(found);
            self.admit(node, tile);
            allowed -= 1;
        }
    }

    fn admit(&mut self, node: Node, mut tile: Tile) {
        let mut color = None;
        let slot = if let Some(slot) = self.tiles.find(node) {
            self.tiles.complete(slot, &tile);
            self.free_layer_slots.append(&mut self.tiles[slot].layer_slots);
            slot
        } else {
            let slot = self.free_slots.pop().expect("the caller made room");
            self.growth.note_admitted(node);
            if let Some(rgba) = tile.color.take() {
                color = self.free_color_slots.pop().map(|slot| ColorUpload { slot, rgba });
            }
            self.tiles.insert(slot, node, &tile, color.as_ref().map(|color| color.slot));
            slot
        };
        self.tiles[slot].last_wanted_frame = self.frame;
        let mut layers = Vec::new();
        for own in std::mem::take(&mut tile.layers) {
            let layer_slot = self.free_layer_slots.pop().expect("the caller made room");
            self.tiles[slot].layer_slots.push(layer_slot);
            layers.push(LayerUpload { layer: own.layer, slot: layer_slot, texels: own.texels });
        }
        let highest = tile.crests.as_ref().map_or(&*tile.heights, |crests| &crests.raised);
        let peaks_m = peaks_image(|square| highest.bounds_m(0, square)[1]);
        let crests = tile.crests.map(|crests| crests.codes);
        let heights_m = tile.heights.shared_samples_m();
        self.uploads.push(Upload { node, slot, heights_m, peaks_m, cover: tile.cover, crests, color, layers });
    }

    /// Evicts until one tile with so many layers fits. Returns whether it does.
    fn make_room(&mut self, needs_slot: bool, layer_count: usize) -> bool {
        while needs_slot && !self.has_open_slot() || self.free_layer_slots.len() < layer_count {
            if !self.evict() {
                return false;
            }
        }
        true
    }

    fn has_open_slot(&self) -> bool {
        self.free_slots.last().is_some_and(|&slot| usize::from(slot) < self.growth.open_slots)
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
        self.free_layer_slots.append(&mut self.tiles[slot].layer_slots);
        self.growth.note_evicted(self.tiles[slot].node);
        self.free_color_slots.extend(self.tiles.remove(slot));
        self.free_slots.push(slot);
        self.uploads.retain(|upload| upload.slot != slot);
        true
    }

    fn fade(&mut self, step: f32) {
        let frame = self.frame;
        let is_in_use = |&&slot: &&Slot| self.tiles[slot].fade > 0.0 || self.tiles[slot].last_wanted_frame == frame;
        let in_use = self.tiles.by_level.iter().filter(is_in_use);
        let layers_in_use: usize = in_use.clone().map(|&slot| self.tiles[slot].layer_slots.len()).sum();
        let is_crowded = in_use.count() + self.missing > comfortable_count(self.growth.open_slots)
            || layers_in_use + self.missing_layers > self.capacity.layer_room;
        let linger_frames = if is_crowded { 0 } else { LINGER_FRAMES };
        self.fading = self.set_fades(|tile, parent| {
            let change = match frame - tile.last_wanted_frame {
                // The parent shows until all its wanted children can.
                0 if tile.fade == 0.0 && parent.child_missing_frame == frame => 0.0,
                0 => step,
                unwanted_frames if unwanted_frames > linger_frames => -step,
                _ => 0.0,
            };
            (tile.fade + change).clamp(0.0, parent.fade)
        });
    }

    fn show_wanted_only(&mut self) -> bool {
        let frame = self.frame;
        self.set_fades(|tile, _| if tile.last_wanted_frame == frame { 1.0 } else { 0.0 })
    }

    /// Gives every tile but the roots `fade_of(tile, parent)`, parents first. Returns whether anything changed.
    fn set_fades(&mut self, fade_of: impl Fn(&Resident, &Resident) -> f32) -> bool {
        let mut changed = false;
        for place in 0..self.tiles.by_level.len() {
            let slot = self.tiles.by_level[place];
            let Some(parent) = self.tiles[slot].parent else { continue };
            let fade = fade_of(&self.tiles[slot], &self.tiles[parent]);
            changed |= fade != self.tiles[slot].fade;
            self.tiles[slot].fade = fade;
        }
        if changed {
            self.tiles.publish();
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lod::fake_source::{Hills, LIMITS, PLANE};

    #[test]
    fn coming_round_to_an_earlier_list_of_tiles_is_nothing_new() {
        let source = Hills::new(PLANE, 1);
        let settings = StreamingSettings::default();
        let capacity = Capacity::within(settings.memory_mb, LIMITS, source.description());
        let mut cache = TileCache::new(source, capacity, &settings).unwrap();
        let root = PLANE.roots().next().unwrap();
        let both = [root, root.child(0), root.child(1)].map(|node| Want { node, urgency: 1.0 });
        let one = &both[..2];

        assert!(cache.show_exactly(&both));
        assert!(cache.show_exactly(one));
        assert!(!cache.show_exactly(&both));
        assert_eq!(cache.counts().ready, 3);

        cache.hide_all();
        assert!(cache.show_exactly(&both));
    }
}
