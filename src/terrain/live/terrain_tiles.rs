//! A scene's terrain, open: the tiles of its store, with whatever is read on demand over them or in their place.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use glam::DVec2;
use rustc_hash::FxHashSet;

use super::describe::describe;
use super::estimate::add_estimates;
use super::world_shape::world_shape_of;
use crate::formats::net::{self, Network};
use crate::formats::{Note, NoteKind, Notes, protect_sources, show_notes};
use crate::geo::places::Landmark;
use crate::geo::{FacePoint, Node};
use crate::plan::{MeshLibrary, VectorGeometry};
use crate::scene::{Scene, TerrainSettings, credits_of};
use crate::support::{FileStamp, Memo};
use crate::terrain::bake::open_store;
use crate::terrain::sampler::{
    DrawnRasters, GroundSource, LayerSampler, MeasuredHeight, MeasuredHeights, TileHeights, check_layer_count,
};
use crate::terrain::stack::{
    Blend, Layout, MissingHeights, ON_DEMAND_CACHE_BYTES, OnFailure, Split, Stack, Use, warn_of_unused_keys,
};
use crate::terrain::store::{Level, Manifest, Store, StoreSource};
use crate::terrain::tile::{Derived, Description, Heights, LayerTile, Refinement, Tile, TileSource};
pub struct TerrainTiles {
    /// The store's, with what is read on demand added to it.
    pub manifest: Manifest,
    /// The keys that its store was opened with, if it has one.
    pub stored_part: Option<TerrainSettings>,
    /// The labels of the vectors, and then the features of the body.
    pub landmarks: Vec<Landmark>,
    pub heights: TileHeights,
    /// A cached import has no samples of its own, so its files are opened when they are first measured.
    measured: Memo<(), MeasuredHeights>,
    /// The client that they are then opened with.
    network: Arc<Network>,
    missing_heights: Vec<MissingHeights>,
    /// The files that heights and pictures are still read from.
    open_files: Vec<FileStamp>,
    /// Over those of the store, from the bottom up.
    layers: Vec<LayerSampler>,
    description: Description,
    /// Kept, so that an engine starts without waiting.
    roots: Vec<Tile>,
}

/// The part of a terrain that was imported, and the keys that it was opened with.
struct Stored {
    store: Arc<Store>,
    terrain: TerrainSettings,
}

impl TerrainTiles {
    /// Imports what is not read on demand, unless that is a store or is cached.
    pub fn open(scene: &Scene, on_failure: OnFailure) -> Result<Self> {
        let terrain = &scene.terrain;
        let split = Split::of(terrain);
        let stored = split.stored_part(terrain).map(|part| Stored::open(part, scene)).transpose()?;
        let has_live_overlays = split.overlays && !terrain.overlays.is_empty();
        let mut stack = match stored.as_ref().map(|stored| &stored.store) {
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
        let masks = scene.masks().map(|mask| stack.open_mask(mask)).collect::<Result<_>>()?;
        let mut tiles = Self::of_stack(stack, stored, scene)?;
        if tiles.description.is_estimated() {
            add_estimates(&tiles.heights, &mut tiles.manifest)?;
            tiles.description =
                describe(&tiles.manifest, tiles.description.terrain.shape, &tiles.heights, &tiles.layers);
        }
        if tiles.description.is_estimated() || !tiles.layers.is_empty() {
            let roots = tiles.manifest.shape.roots();
            tiles.roots = roots.map(|root| tiles.make(root, None, None)).collect::<Result<_>>()?;
        }
        tiles.description.masks = Arc::new(masks);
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
            Some(stored) => Stack::on_store(terrain, &stored.store, split.overlays, on_failure)?,
            None => Stack::open(terrain, split, Use::Measuring, on_failure)?,
        };
        if terrain.color.is_some() || !terrain.color_overlays.is_empty() || !scene.layer.is_empty() {
            stack.notes.used("terrain.crs");
            stack.notes.used("terrain.color_west");
        }
        Self::of_stack(stack, stored, scene)
    }

    fn of_stack(mut stack: Stack, stored: Option<Stored>, scene: &Scene) -> Result<Self> {
        let store = stored.as_ref().map(|stored| &stored.store);
        let mut manifest = store.map_or_else(|| stack.manifest(), |store| store.manifest.clone());
        if store.is_none() {
            warn_of_unused_keys(stack.terrain, &mut stack.notes);
        }
        let shape = world_shape_of(&manifest, stack.terrain, &mut stack.notes)?;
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

        let mut rasters = stack.heights;
        let measured = Memo::new(1);
        if !rasters.is_empty() || stack.terrain.is_store() {
            measured.get((), || Ok(stack.measured))?;
        }
        let ground = match store {
            Some(store) => {
                rasters.retain(|raster| matches!(raster.blend, Blend::Overlay { .. }));
                GroundSource::Store(StoreSource::new(store.clone()))
            }
            None => GroundSource::Raster(Arc::new(rasters.remove(0))),
        };
        let rasters = Arc::new(DrawnRasters::new(manifest.shape, rasters));
        let heights = TileHeights::new(manifest.shape, ground, rasters, Refinement::of(stack.terrain));
        for raster in heights.on_demand() {
            let [low_m, high_m] = raster.survey.range.map(|end| f64::from(end + raster.placed.offset_m));
            manifest.height_range_m = [low_m.min(manifest.height_range_m[0]), high_m.max(manifest.height_range_m[1])];
            manifest.levels.resize(manifest.levels.len().max(usize::from(raster.placed.depth) + 1), Level::default());
        }
        Ok(Self {
            description: describe(&manifest, shape, &heights, &stack.layers),
            manifest,
            stored_part: stored.map(|stored| stored.terrain),
            landmarks: Vec::new(),
            heights,
            measured,
            network: net::current(),
            missing_heights: stack.missing_heights,
            open_files,
            layers: stack.layers,
            roots: Vec::new(),
        })
    }

    /// Takes the scene's vectors, with what was noted as they were read.
    pub fn set_vectors(&mut self, geometry: VectorGeometry, landmarks: Vec<Landmark>, notes: Notes) {
        self.manifest.notes.extend(notes.notes);
        self.manifest.sources.extend(notes.sources);
        self.description.vectors = Arc::new(geometry);
        self.landmarks = landmarks;
    }

    pub fn set_meshes(&mut self, meshes: MeshLibrary) {
        self.description.meshes = Arc::new(meshes);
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
        self.heights.stored().map(|stored| &stored.store)
    }

    pub fn measured_heights(&self) -> Result<Arc<MeasuredHeights>> {
        self.measured.get((), || {
            let _network = self.network.enter();
            let terrain = self.stored_part.as_ref().expect("only a cached import has none");
            Ok(Stack::open(terrain, Split::default(), Use::Measuring, OnFailure::Fail)?.measured)
        })
    }

    /// As [`TerrainTiles::measured`], for the heights alone.
    pub fn measured_m(&self, coordinates: &[DVec2]) -> Result<Vec<f32>> {
        Ok(self.measured(coordinates)?.into_iter().map(|measured| measured.height_m).collect())
    }

    /// At the terrain's own coordinates, from the finest data that each has. NaN off the terrain, and in any void.
    pub fn measured(&self, coordinates: &[DVec2]) -> Result<Vec<MeasuredHeight>> {
        let locator = self.manifest.locator();
        for missing in &self.missing_heights {
            let mut places = coordinates.to_vec();
            locator.to_given(&mut places)?;
            if places.into_iter().any(|place| missing.may_lie_at(place)) {
                return Err(missing.error());
            }
        }
        let on_terrain: Vec<DVec2> = coordinates.iter().copied().filter(|&place| locator.has_cell_at(place)).collect();
        let found_m = self.measured_heights()?.at(&on_terrain);
        let mut found_m = FileStamp::blame_changes(&self.open_files, found_m)?.into_iter();
        let height_at =
            |&place| locator.has_cell_at(place).then(|| found_m.next()).flatten().unwrap_or(MeasuredHeight::VOID);
        Ok(coordinates.iter().map(height_at).collect())
    }

    /// From the root tiles, which never waits. `None` unless heights are read on demand and drawn.
    pub fn rough_height_m(&self, point: FacePoint) -> Option<f64> {
        let root = self.roots.get(usize::from(point.face)).filter(|_| self.description.is_estimated());
        root.map(|root| root.heights.at(point.uv))
    }

    fn make(&self, node: Node, parent: Option<&Heights>, failure: Option<&OnceLock<String>>) -> Result<Tile> {
        let Derived { heights_m, mut cover } = self.heights.tile(node, parent, failure)?;
        let terrain = &self.description.terrain;
        if node.level <= terrain.deepest_data_level {
            cover = terrain.has_voids.then(|| self.heights.measured_shares(node)).transpose()?;
        }
        let stored = self.heights.stored();
        let color = stored.map_or(Ok(None), |stored| stored.color(node))?;
        let layers = stored.map_or(Ok(Vec::new()), |stored| stored.layers(node))?;
        let mut tile = Tile { cover, layers, ..Tile::new(node, heights_m, color, parent) };
        if let Some(stored) = stored.filter(|_| terrain.has_crests && node.level < terrain.deepest_data_level) {
            tile.crests = stored.crests(node, &tile.heights)?;
        }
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
        let store = open_store(&terrain, &scene.streaming)?;
        Ok(Self { store: Arc::new(store), terrain })
    }
}

impl TileSource for TerrainTiles {
    fn description(&self) -> &Description {
        &self.description
    }

    fn exists(&self, node: Node) -> bool {
        let has_layer = |layer: &LayerSampler| node.level <= layer.placed.depth && layer.placed.reach.is_near(node);
        self.heights.exists(node) || self.layers.iter().any(has_layer)
    }

    fn layer_count(&self, node: Node) -> usize {
        let stored = self.heights.stored().map_or(0, |stored| stored.layers_down_to(node).count());
        stored + self.layers.iter().filter(|layer| layer.may_cover(node)).count()
    }

    fn load(&self, node: Node, parent: Option<&Heights>) -> Result<Tile> {
        match self.roots.get(usize::from(node.face)) {
            Some(root) if node.level == 0 => Ok(root.clone()),
            _ => FileStamp::blame_changes(&self.open_files, self.make(node, parent, Some(&OnceLock::new()))),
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
