//! A scene's terrain, open: the tiles of its store, with whatever is read on demand over them or in their place.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use glam::{DVec2, DVec3};
use rustc_hash::FxHashSet;

use super::estimate::add_estimates;
use super::live_heights::{GroundSource, LiveHeights};
use super::outline::measured_places;
use crate::formats::{Note, NoteKind, Notes, protect_sources, show_notes};
use crate::geo::places::Landmark;
use crate::geo::{FacePoint, Node};
use crate::plan::{Terrain, VectorGeometry};
use crate::scene::{Scene, TerrainSettings, credits_of};
use crate::support::file_stamp::FileStamp;
use crate::support::memo::Memo;
use crate::terrain::bake::open::open_store;
use crate::terrain::sampler::drawn::DrawnRasters;
use crate::terrain::sampler::layers::{LayerSampler, check_layer_count};
use crate::terrain::sampler::measured::MeasuredHeights;
use crate::terrain::stack::blend::Blend;
use crate::terrain::stack::contents::{MissingHeights, OnFailure, Stack};
use crate::terrain::stack::layout::Layout;
use crate::terrain::stack::open::{ON_DEMAND_CACHE_BYTES, Use};
use crate::terrain::stack::split::Split;
use crate::terrain::stack::unused::warn_of_unused_keys;
use crate::terrain::store::manifest::{Level, Manifest};
use crate::terrain::store::probe::{Reading, StoreProbe};
use crate::terrain::store::store_source::StoreSource;
use crate::terrain::store::tables::Store;
use crate::terrain::tile::heights::Heights;
use crate::terrain::tile::source::{Description, LayerTile, Refinement, Tile, TileSource};
pub struct TerrainTiles {
    /// The store's, with what is read on demand added to it.
    pub manifest: Manifest,
    pub stored: Option<Stored>,
    /// The labels of the vectors, and then the features of Mars.
    pub landmarks: Vec<Landmark>,
    /// `None` where the store gives all the heights.
    live: Option<LiveHeights>,
    /// A cached import has no samples of its own, so its files are opened when they are first measured.
    measured: Memo<(), MeasuredHeights>,
    missing_heights: Vec<MissingHeights>,
    /// The files that heights and pictures are still read from.
    open_files: Vec<FileStamp>,
    /// Over those of the store, from the bottom up.
    layers: Vec<LayerSampler>,
    description: Description,
    /// Kept, so that an engine starts without waiting.
    roots: Vec<Tile>,
}

/// The part of a terrain that was imported.
pub struct Stored {
    pub tiles: StoreSource,
    /// The keys that it was opened with.
    pub terrain: TerrainSettings,
}

impl TerrainTiles {
    /// Imports what is not read on demand, unless that is a store or is cached.
    pub fn open(scene: &Scene, on_failure: OnFailure) -> Result<Self> {
        let terrain = &scene.terrain;
        let split = Split::of(terrain);
        let stored = split.stored_part(terrain).map(|part| Stored::open(part, scene)).transpose()?;
        let has_live_overlays = split.overlays && !terrain.overlays.is_empty();
        let mut stack = match stored.as_ref().map(|stored| &stored.tiles.store) {
            Some(store) if terrain.is_store() => Stack::on_store(terrain, store, has_live_overlays, on_failure)?,
            Some(_) if has_live_overlays => Stack::open(terrain, split, Use::DrawingOverlays, on_failure)?,
            Some(store) => {
                Stack { on_failure, ..Stack::new(terrain, Layout::of_store(&store.manifest), ON_DEMAND_CACHE_BYTES) }
            }
            None => Stack::open(terrain, split, Use::Drawing, on_failure)?,
        };
        if split.color_overlays {
            stack.add_colors_as_layers(split.color)?;
        }
        stack.add_scene_layers(&scene.layer)?;
        let masks = scene.material.iter().filter_map(|material| material.mask.as_ref());
        let masks = masks.map(|mask| stack.open_mask(mask)).collect::<Result<_>>()?;
        let mut tiles = Self::of_stack(stack, stored, scene)?;
        tiles.description.masks = Arc::new(masks);
        tiles.prepare_to_draw()?;
        Ok(tiles)
    }

    /// With no import and no pictures. Its heights can be read, and it cannot be drawn.
    pub fn open_to_measure(scene: &Scene, on_failure: OnFailure) -> Result<Self> {
        let terrain = &scene.terrain;
        let split = Split::of(terrain);
        let stored = split
            .stored_part(terrain)
            .filter(TerrainSettings::is_store)
            .map(|part| Stored::open(part, scene))
            .transpose()?;
        let mut stack = match &stored {
            Some(stored) => Stack::on_store(terrain, &stored.tiles.store, split.overlays, on_failure)?,
            None => Stack::open(terrain, split, Use::Measuring, on_failure)?,
        };
        if terrain.color.is_some() || !terrain.color_overlays.is_empty() || !scene.layer.is_empty() {
            stack.notes.used("terrain.crs");
            stack.notes.used("terrain.color_west");
        }
        Self::of_stack(stack, stored, scene)
    }

    /// With nothing read on demand.
    #[cfg(any(test, fuzzing))]
    pub fn of_store(store: Store, scene: &Scene) -> Result<Self> {
        let store = Arc::new(store);
        let stack = Stack::on_store(&scene.terrain, &store, false, OnFailure::Fail)?;
        let stored =
            Stored { tiles: StoreSource::new(store, Refinement::of(&scene.terrain)), terrain: scene.terrain.clone() };
        Self::of_stack(stack, Some(stored), &Scene::default())
    }

    fn of_stack(mut stack: Stack, stored: Option<Stored>, scene: &Scene) -> Result<Self> {
        let store = stored.as_ref().map(|stored| &stored.tiles.store);
        let mut manifest = store.map_or_else(|| stack.manifest(), |store| store.manifest.clone());
        if store.is_none() {
            warn_of_unused_keys(stack.terrain, &mut stack.notes);
        }
        stack.notes.add_pending();
        stack.notes.notes.retain(|note| !manifest.notes.contains(note));
        show_notes(&stack.notes.notes);
        protect_sources(&stack.notes.sources)?;
        check_layer_count(manifest.layers.len() + stack.layers.len())?;
        add_to_manifest(&mut manifest, &stack, credits_of(scene.sources()));
        let open_files = match &stored {
            Some(stored) if stored.terrain.is_store() => {
                [vec![FileStamp::of(stored.terrain.source[0].name())], stack.notes.sources].concat()
            }
            _ => manifest.sources.clone(),
        };

        let refinement = Refinement::of(stack.terrain);
        let mut rasters = stack.heights;
        let measured = Memo::new(1);
        if !rasters.is_empty() || stack.terrain.is_store() {
            measured.get((), || Ok(stack.measured))?;
        }
        let ground = match store {
            Some(store) => {
                rasters.retain(|raster| matches!(raster.blend, Blend::Overlay { .. }));
                (!rasters.is_empty()).then(|| GroundSource::Store(store.clone()))
            }
            None => Some(GroundSource::Raster(Arc::new(rasters.remove(0)))),
        };
        let rasters = Arc::new(DrawnRasters::new(manifest.shape, rasters));
        let live = ground.map(|ground| LiveHeights::new(manifest.shape, ground, rasters, refinement));
        for raster in live.iter().flat_map(|live| live.ground_raster().into_iter().chain(&live.rasters.all)) {
            let [low_m, high_m] = raster.survey.range.map(|end| f64::from(end + raster.placed.offset_m));
            manifest.height_range_m = [low_m.min(manifest.height_range_m[0]), high_m.max(manifest.height_range_m[1])];
            manifest.levels.resize(manifest.levels.len().max(usize::from(raster.placed.depth) + 1), Level::default());
        }
        let mut tiles = Self {
            description: Description::of(&manifest, refinement),
            manifest,
            stored,
            landmarks: Vec::new(),
            live,
            measured,
            missing_heights: stack.missing_heights,
            open_files,
            layers: stack.layers,
            roots: Vec::new(),
        };
        tiles.count_tiles();
        Ok(tiles)
    }

    /// Estimates the errors of what is read on demand, and makes the roots.
    fn prepare_to_draw(&mut self) -> Result<()> {
        if let Some(live) = &self.live {
            add_estimates(live, &mut self.manifest)?;
            self.description.terrain.height_range_m = self.manifest.height_range_m;
            self.description.levels = self.manifest.levels.clone();
            self.description.stride_errors_m = self.manifest.stride_errors_m;
        }
        if self.live.is_some() || !self.layers.is_empty() {
            self.roots = self.manifest.shape.roots().map(|root| self.make(root, None, None)).collect::<Result<_>>()?;
        }
        Ok(())
    }

    /// Brings the description up to all the parts.
    fn count_tiles(&mut self) {
        let description = &mut self.description;
        if let Some(stored) = &self.stored {
            let own = stored.tiles.description();
            let terrain = Terrain {
                deepest_color_level: own.terrain.deepest_color_level,
                has_voids: own.terrain.has_voids,
                ..description.terrain
            };
            *description = Description { terrain, levels: description.levels.clone(), ..own.clone() };
        }
        description.layers.extend(self.layers.iter().map(|layer| layer.facts.clone()));
        let mut rasters: Vec<_> = self.layers.iter().map(|layer| (&layer.placed, layer.placed.depth)).collect();
        if let Some(live) = &self.live {
            description.is_estimated = true;
            description.terrain.has_voids |=
                live.ground_raster().is_some_and(|ground| ground.survey.large_void_samples > 0);
            description.deepest_level = description.deepest_level.max(live.full_level);
            rasters.extend(live.rasters.all.iter().map(|raster| (&raster.placed, live.depth_of(raster))));
            rasters.extend(live.ground_raster().map(|ground| (&ground.placed, live.full_level)));
        }
        for (placed, depth) in rasters {
            description.deepest_level = description.deepest_level.max(depth);
            description.tile_count += placed.reach.count_down_to(depth);
            description.is_remote |= placed.pyramid.is_remote;
        }
    }

    /// Takes the scene's vectors, with what was noted as they were read.
    pub fn set_vectors(&mut self, geometry: VectorGeometry, landmarks: Vec<Landmark>, notes: Notes) {
        self.manifest.notes.extend(notes.notes);
        self.manifest.sources.extend(notes.sources);
        self.description.vectors = Arc::new(geometry);
        self.landmarks = landmarks;
    }

    /// Marks the terrain as one that stands in for another. The reason is said now, and kept for `info`.
    pub fn stand_in(&mut self, reason: String) {
        tracing::warn!("{reason}");
        self.manifest.notes.push(Note { kind: NoteKind::Warning, text: reason.clone() });
        self.missing_heights.push(MissingHeights { reason, bounds: None });
    }

    /// Fails if these are not all the heights that the scene names. It is for figures of a whole view.
    pub fn check_complete(&self) -> Result<()> {
        self.missing_heights.first().map_or(Ok(()), |missing| Err(missing.error()))
    }

    /// Fails if a file has changed since it was opened. Call it before a result is given.
    pub fn check_unchanged(&self) -> Result<()> {
        FileStamp::check_unchanged(&self.open_files)
    }

    pub fn store(&self) -> Option<&Arc<Store>> {
        self.stored.as_ref().map(|stored| &stored.tiles.store)
    }

    pub fn measured_heights(&self) -> Result<Arc<MeasuredHeights>> {
        self.measured.get((), || {
            let terrain = &self.stored.as_ref().expect("only a cached import has none").terrain;
            Ok(Stack::open(terrain, Split::default(), Use::Measuring, OnFailure::Fail)?.measured)
        })
    }

    /// At the terrain's own coordinates, from the finest data that each has. NaN off the terrain, and in any void.
    pub fn measured_m(&self, coordinates: &[DVec2]) -> Result<Vec<f32>> {
        let locator = self.manifest.locator();
        for missing in &self.missing_heights {
            let mut places = coordinates.to_vec();
            locator.to_given(&mut places)?;
            if places.into_iter().any(|place| missing.may_lie_at(place)) {
                return Err(missing.error());
            }
        }
        let on_terrain: Vec<DVec2> = coordinates.iter().copied().filter(|&place| locator.has_cell_at(place)).collect();
        let mut found_m = self.measured_heights()?.at(&on_terrain)?.into_iter();
        let height_at = |&place| locator.has_cell_at(place).then(|| found_m.next()).flatten().unwrap_or(f32::NAN);
        Ok(coordinates.iter().map(height_at).collect())
    }

    /// From the root tiles, which never waits. `None` unless heights are read on demand and drawn.
    pub fn rough_height_m(&self, point: FacePoint) -> Option<f64> {
        self.live.as_ref().and(self.roots.get(usize::from(point.face))).map(|root| root.heights.at(point.uv))
    }

    /// Some of the places that have data, evenly over all of them, in world space at height 0. `None` if all may have.
    pub fn measured_places(&self) -> Result<Option<Vec<DVec3>>> {
        let terrain = &self.description.terrain;
        let places = match (&self.live, &self.stored) {
            _ if !terrain.has_voids => return Ok(None),
            (Some(live), _) => measured_places(
                terrain,
                |node| live.measured_shares(node),
                |node| live.rasters.touching(node).next().is_some(),
            ),
            (None, Some(Stored { tiles, .. })) => {
                measured_places(terrain, |node| tiles.measured_shares(node), |node| tiles.is_stored(node))
            }
            (None, None) => unreachable!("heights come from one or the other"),
        };
        places.map(Some)
    }

    pub fn probe(&self, refinement: Refinement) -> HeightProbe {
        match (&self.live, self.store()) {
            (Some(live), _) => HeightProbe::OnDemand(live.refined(refinement)),
            (None, Some(store)) => HeightProbe::Stored(StoreProbe::new(StoreSource::new(store.clone(), refinement))),
            (None, None) => unreachable!("heights come from one or the other"),
        }
    }

    fn make(&self, node: Node, parent: Option<&Heights>, failure: Option<&OnceLock<String>>) -> Result<Tile> {
        let stored = self.stored.as_ref().map(|stored| &stored.tiles);
        let mut tile = match (&self.live, stored) {
            (Some(live), _) => {
                let (heights_m, mut cover) = live.tile(node, failure)?;
                let terrain = &self.description.terrain;
                if node.level <= terrain.deepest_data_level {
                    cover = terrain.has_voids.then(|| live.measured_shares(node)).transpose()?;
                }
                let color = stored.map(|stored| stored.color(node)).transpose()?.flatten();
                let layers = stored.map(|stored| stored.layers(node)).transpose()?.unwrap_or_default();
                Tile { cover, layers, ..Tile::new(node, heights_m, color, parent) }
            }
            (None, Some(stored)) => stored.load(node, parent)?,
            (None, None) => unreachable!("heights come from one or the other"),
        };
        for (layer, sampler) in
            (self.manifest.layers.len()..).zip(&self.layers).filter(|(_, sampler)| sampler.may_cover(node))
        {
            tile.layers.extend(sampler.texels(node, failure)?.map(|texels| LayerTile { layer, texels }));
        }
        Ok(Tile { failure: failure.and_then(OnceLock::get).cloned(), ..tile })
    }
}

impl Stored {
    fn open(terrain: TerrainSettings, scene: &Scene) -> Result<Self> {
        let store = open_store(&terrain, u64::from(scene.streaming.imports_mb) << 20)?;
        Ok(Self { tiles: StoreSource::new(Arc::new(store), Refinement::of(&scene.terrain)), terrain })
    }
}

impl TileSource for TerrainTiles {
    fn description(&self) -> &Description {
        &self.description
    }

    fn exists(&self, node: Node) -> bool {
        let has_layer = |layer: &LayerSampler| node.level <= layer.placed.depth && layer.placed.reach.is_near(node);
        self.stored.as_ref().is_some_and(|stored| stored.tiles.exists(node))
            || self.live.as_ref().is_some_and(|live| live.exists(node))
            || self.layers.iter().any(has_layer)
    }

    fn layer_count(&self, node: Node) -> usize {
        let stored = self.stored.as_ref().map_or(0, |stored| stored.tiles.layer_count(node));
        stored + self.layers.iter().filter(|layer| layer.may_cover(node)).count()
    }

    fn load(&self, node: Node, parent: Option<&Heights>) -> Result<Tile> {
        match self.roots.get(usize::from(node.face)) {
            Some(root) if node.level == 0 => Ok(root.clone()),
            _ => self.make(node, parent, Some(&OnceLock::new())),
        }
    }
}

/// Reads heights from tiles, with no cache and no GPU. Points that lie together load each tile once.
#[expect(clippy::large_enum_variant, reason = "there are never many")]
pub enum HeightProbe {
    Stored(StoreProbe),
    OnDemand(LiveHeights),
}

impl HeightProbe {
    /// Interpolates the finest tile linearly, down to `deepest_level`.
    pub fn read(&mut self, point: FacePoint, deepest_level: u8) -> Result<Reading> {
        match self {
            Self::Stored(probe) => probe.read_down_to(point, deepest_level),
            Self::OnDemand(live) => Ok(Reading { height_m: live.height_m(point, deepest_level)?, is_data: true }),
        }
    }
}

fn add_to_manifest(manifest: &mut Manifest, stack: &Stack, credits: Vec<String>) {
    // A reload compares manifests to tell whether the tiles are the same, and that takes each URL whole.
    if stack.terrain.sources().any(|source| source.remote().is_some()) || !stack.heights.is_empty() {
        let shaping = TerrainSettings { exaggeration: 1.0, ..stack.terrain.clone() };
        manifest.settings = serde_json::to_value(shaping).unwrap_or_default();
    }
    manifest.notes.extend(stack.notes.notes.iter().cloned());
    let known: FxHashSet<PathBuf> = manifest.sources.iter().map(|source| source.path.clone()).collect();
    manifest.sources.extend(stack.notes.sources.iter().filter(|source| !known.contains(&source.path)).cloned());
    manifest.credits.retain(|credit| !credits.contains(credit));
    manifest.credits.extend(credits);
}
