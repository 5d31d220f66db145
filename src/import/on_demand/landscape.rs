//! A scene's tiles: those of its store, with whatever is read on demand over them or in their place.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, DVec3, IVec2, USizeVec2};

use super::drape::Drape;
use super::errors::{estimate, raise_to};
use super::open::{MissingHeights, OnFailure, Role, Stack};
use super::outline;
use super::relief::{Ground, Relief};
use super::split::Split;
use crate::constants::MAX_LAYERS;
use crate::error::refuse;
use crate::geo::places::Landmark;
use crate::geo::{FacePoint, Node};
use crate::import::formats::STRIDES;
use crate::import::measure::{Errors, Measured};
use crate::import::notes::{Notes, protect_sources, show_notes};
use crate::import::open::open_terrain;
use crate::import::reduce::last_sample;
use crate::import::{SourceHeight, unused, vectors};
use crate::scene::{Scene, TerrainSettings, VectorSettings, credits_of};
use crate::tiles::{
    CELLS, Description, FileStamp, Heights, LayerTile, Manifest, Note, NoteKind, Probe, Reading, Refinement, Store,
    StoreSource, Tile, TileSource, union,
};

pub struct Landscape {
    /// The store's, with what is read on demand added to it.
    pub manifest: Manifest,
    pub stored: Option<Stored>,
    /// The labels of the vectors, and then the features of Mars.
    pub landmarks: Vec<Landmark>,
    /// `None` where the store gives all the heights.
    pub(super) relief: Option<Relief>,
    missing_heights: Vec<MissingHeights>,
    /// The files that heights and pictures are still read from.
    open_files: Vec<FileStamp>,
    /// From the bottom up, as in the description.
    pub(super) drapes: Vec<Drape>,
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

impl Landscape {
    /// Imports what is not read on demand, unless that is a store or is cached.
    pub fn open(scene: &Scene, on_failure: OnFailure) -> Result<Self> {
        let terrain = &scene.terrain;
        let split = Split::of(terrain);
        let mut stored = None;
        let mut stack = match split.stored_part(terrain) {
            Some(stored_part) => {
                let store = Arc::new(open_terrain(&stored_part)?);
                let tiles = StoreSource::new(store.clone(), Refinement::of(terrain));
                stored = Some(Stored { tiles, terrain: stored_part });
                Stack::on_store(terrain, store, on_failure)
            }
            None => Stack::on_source(terrain, on_failure)?,
        };
        if split.overlays {
            stack.add_overlays()?;
        }
        for color in terrain.color.iter().filter(|_| split.color) {
            stack.add_picture(color, Role::Color)?;
        }
        let first_overlay = stack.drapes.len();
        for overlay in terrain.color_overlays.iter().filter(|_| split.color_overlays) {
            stack.add_picture(overlay, Role::ColorOverlay)?;
        }
        stack.drapes[first_overlay..]
            .sort_by(|(a, _), (b, _)| a.laid.cell_samples(0).total_cmp(&b.laid.cell_samples(0)));
        for (index, layer) in scene.layer.iter().enumerate() {
            stack.add_picture(&layer.source, Role::Layer(index, layer))?;
        }
        if stack.drapes.len() > MAX_LAYERS as usize {
            refuse!("the layers and the pictures that are read on demand are over {MAX_LAYERS}; join some in a VRT");
        }
        if split.source {
            unused::warn_of_unused_keys(terrain, &mut stack.notes);
        }
        stack.notes.add_pending();
        show_notes(&stack.notes.notes);
        protect_sources(&stack.notes.sources)?;
        let mut landscape = Self::of_stack(stack, stored, credits_of(scene.sources()))?;
        landscape.lay_vectors(&scene.vector)?;
        Ok(landscape)
    }

    pub fn lay_vectors(&mut self, settings: &[VectorSettings]) -> Result<()> {
        let mut notes = Notes::default();
        let laid = vectors::lay(settings, &self.manifest, &mut notes)?;
        show_notes(&notes.notes);
        protect_sources(&notes.sources)?;
        self.manifest.notes.extend(notes.notes);
        self.manifest.sources.extend(notes.sources);
        self.description.vectors = Arc::new(laid.geometry);
        self.landmarks = laid.landmarks;
        Ok(())
    }

    /// With nothing read on demand.
    #[cfg(any(test, fuzzing))]
    pub fn of_store(store: Store, terrain: &TerrainSettings) -> Result<Self> {
        let store = Arc::new(store);
        let stored =
            Stored { tiles: StoreSource::new(store.clone(), Refinement::of(terrain)), terrain: terrain.clone() };
        Self::of_stack(Stack::on_store(terrain, store, OnFailure::Fail), Some(stored), Vec::new())
    }

    fn of_stack(stack: Stack, stored: Option<Stored>, credits: Vec<String>) -> Result<Self> {
        let mut manifest = manifest_of(&stack, credits);
        let refinement = Refinement::of(stack.terrain);
        let mut open_files = stack.notes.sources.clone();
        match &stored {
            Some(stored) if stored.terrain.is_store() => {
                open_files.push(FileStamp::of(stored.terrain.source[0].name()))
            }
            Some(stored) => open_files.extend(stored.tiles.store.manifest.sources.iter().cloned()),
            None => {}
        }
        let missing_heights = stack.missing_heights;
        let (drapes, layers) = stack.drapes.into_iter().unzip();
        let has_sheets = stored.is_none() || !stack.insets.is_empty();
        let relief = has_sheets.then(|| Relief::new(manifest.shape, stack.ground, stack.insets, refinement));
        if let Some(relief) = &relief {
            measure(relief, &mut manifest)?;
        }
        let description = Description { layers, ..Description::of(&manifest, refinement) };
        let landmarks = Vec::new();
        let mut landscape = Self {
            manifest,
            stored,
            landmarks,
            relief,
            missing_heights,
            open_files,
            drapes,
            description,
            roots: Vec::new(),
        };
        landscape.count_tiles();
        if landscape.relief.is_some() || !landscape.drapes.is_empty() {
            let roots = landscape.manifest.shape.roots().map(|root| landscape.make(root, None));
            landscape.roots = roots.collect::<Result<_>>()?;
        }
        Ok(landscape)
    }

    /// Brings the description up to all the parts.
    fn count_tiles(&mut self) {
        let description = &mut self.description;
        if let Some(stored) = &self.stored {
            let own = stored.tiles.description();
            description.deepest_level = own.deepest_level;
            description.tile_count = own.tile_count;
            description.colored_tile_count = own.colored_tile_count;
            description.terrain.deepest_color_level = own.terrain.deepest_color_level;
            description.terrain.has_voids = own.terrain.has_voids;
        }
        let mut sheets: Vec<_> = self.drapes.iter().map(|drape| (&drape.laid, drape.laid.depth)).collect();
        if let Some(relief) = &self.relief {
            description.is_estimated = true;
            description.terrain.has_voids |= matches!(relief.ground, Ground::Level(_));
            sheets.extend(relief.insets.iter().map(|inset| (&inset.surface.laid, relief.depth_of(inset))));
            if let Ground::Sheet(surface) = &relief.ground {
                sheets.push((&surface.laid, relief.full_level));
            }
        }
        for (laid, depth) in sheets {
            description.deepest_level = description.deepest_level.max(depth);
            description.tile_count += laid.reach.count_down_to(depth);
            description.is_remote |= laid.sheet.is_remote;
        }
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

    /// Fails if heights that the scene names may be missing at any of these coordinates of the terrain.
    pub fn check_complete_at(&self, coordinates: &[DVec2]) -> Result<()> {
        for missing in &self.missing_heights {
            let mut places = coordinates.to_vec();
            self.manifest.locator().to_given(&mut places)?;
            if places.into_iter().any(|place| missing.may_lie_at(place)) {
                return Err(missing.error());
            }
        }
        Ok(())
    }

    /// Fails if a file has changed since it was opened. Call it before a result is given.
    pub fn check_unchanged(&self) -> Result<()> {
        FileStamp::check_unchanged(&self.open_files)
    }

    pub fn store(&self) -> Option<&Arc<Store>> {
        self.stored.as_ref().map(|stored| &stored.tiles.store)
    }

    /// Straight from the rasters that are read on demand. `None` where none of those lies.
    pub fn source_height(&self, point: FacePoint) -> Result<Option<SourceHeight>> {
        self.relief.as_ref().map_or(Ok(None), |relief| relief.source_height(point))
    }

    /// Puts the value of the topmost raster that is read on demand in place of each NaN, where one has data.
    pub fn fill_measured(&self, points: &[FacePoint], heights_m: &mut [f32]) -> Result<()> {
        self.relief.as_ref().map_or(Ok(()), |relief| relief.fill_measured(points, heights_m))
    }

    /// From the root tiles, which never waits. `None` unless heights are read on demand.
    pub fn rough_height_m(&self, point: FacePoint) -> Option<f64> {
        self.relief.as_ref().map(|_| self.roots[usize::from(point.face)].heights.at(point.uv))
    }

    /// Some of the places that have data, evenly over all of them, in world space at height 0. `None` if all may have.
    pub fn measured_places(&self) -> Result<Option<Vec<DVec3>>> {
        if !self.description.terrain.has_voids {
            return Ok(None);
        }
        let shares = |node| match (&self.relief, &self.stored) {
            (Some(relief), _) => relief.measured_shares(node),
            (None, Some(stored)) => stored.tiles.measured_shares(node),
            (None, None) => unreachable!("heights come from one or the other"),
        };
        let is_worth_a_look = |node: Node| match (&self.relief, &self.stored) {
            (Some(relief), _) => relief.insets.iter().any(|inset| inset.surface.laid.reach.touches(node)),
            (None, stored) => stored.as_ref().is_some_and(|stored| stored.tiles.is_stored(node)),
        };
        outline::measured_places(&self.description.terrain, shares, is_worth_a_look).map(Some)
    }

    pub fn probe(&self, refinement: Refinement) -> HeightProbe {
        match (&self.relief, self.store()) {
            (Some(relief), _) => HeightProbe::OnDemand(relief.refined(refinement)),
            (None, Some(store)) => HeightProbe::Stored(Probe::new(StoreSource::new(store.clone(), refinement))),
            (None, None) => unreachable!("heights come from one or the other"),
        }
    }

    fn make(&self, node: Node, parent: Option<&Heights>) -> Result<Tile> {
        let stored = self.stored.as_ref().map(|stored| &stored.tiles);
        let mut tile = match (&self.relief, stored) {
            (Some(relief), _) => {
                let color = stored.map(|stored| stored.color(node)).transpose()?.flatten();
                let terrain = &self.description.terrain;
                let may_be_void = terrain.has_voids && node.level <= terrain.deepest_data_level;
                let cover = may_be_void.then(|| relief.measured_shares(node)).transpose()?;
                Tile { cover, ..Tile::new(node, relief.samples_m(node)?, color, parent) }
            }
            (None, Some(stored)) => stored.load(node, parent)?,
            (None, None) => unreachable!("heights come from one or the other"),
        };
        for (layer, drape) in self.drapes.iter().enumerate().filter(|(_, drape)| drape.may_cover(node)) {
            let texels = drape.texels(&self.manifest.shape, node)?;
            tile.layers.extend(texels.map(|texels| LayerTile { layer, texels }));
        }
        Ok(tile)
    }
}

impl TileSource for Landscape {
    fn description(&self) -> &Description {
        &self.description
    }

    fn exists(&self, node: Node) -> bool {
        let has_layer = |drape: &Drape| node.level <= drape.laid.depth && drape.laid.reach.is_near(node);
        self.stored.as_ref().is_some_and(|stored| stored.tiles.exists(node))
            || self.relief.as_ref().is_some_and(|relief| relief.exists(node))
            || self.drapes.iter().any(has_layer)
    }

    fn layer_count(&self, node: Node) -> usize {
        self.drapes.iter().filter(|drape| drape.may_cover(node)).count()
    }

    fn load(&self, node: Node, parent: Option<&Heights>) -> Result<Tile> {
        match self.roots.get(usize::from(node.face)) {
            Some(root) if node.level == 0 => Ok(root.clone()),
            _ => self.make(node, parent),
        }
    }
}

/// Reads heights from tiles, with no cache and no GPU. Points that lie together load each tile once.
#[expect(clippy::large_enum_variant, reason = "there are never many")]
pub enum HeightProbe {
    Stored(Probe),
    OnDemand(Relief),
}

impl HeightProbe {
    /// Interpolates the finest tile linearly, down to `deepest_level`.
    pub fn read(&mut self, point: FacePoint, deepest_level: u8) -> Result<Reading> {
        match self {
            Self::Stored(probe) => probe.read_down_to(point, deepest_level),
            Self::OnDemand(relief) => Ok(Reading { height_m: relief.height_m(point, deepest_level)?, is_data: true }),
        }
    }
}

/// With no measurements of what is read on demand yet.
fn manifest_of(stack: &Stack, credits: Vec<String>) -> Manifest {
    let layout = &stack.layout;
    let mut manifest = match &stack.ground {
        Ground::Store(store) => store.manifest.clone(),
        ground => Manifest {
            base_level: ground.base_level(),
            georef: layout.plane_georef().cloned(),
            globe_georef: layout.globe_georef.clone(),
            body_radius_m: layout.body_radius_m,
            ..Manifest::blank(layout.shape, layout.size)
        },
    };
    // A reload compares manifests to tell whether the tiles are the same, and that takes each URL whole.
    if stack.terrain.sources().any(|source| source.remote().is_some()) || !stack.insets.is_empty() {
        let shaping = TerrainSettings { exaggeration: 1.0, ..stack.terrain.clone() };
        manifest.settings = serde_json::to_value(shaping).unwrap_or_default();
    }
    manifest.notes.extend(stack.notes.notes.iter().cloned());
    manifest.sources.extend(stack.notes.sources.iter().cloned());
    manifest.credits.retain(|credit| !credits.contains(credit));
    manifest.credits.extend(credits);
    manifest
}

/// Adds the errors and the range of heights of each sheet.
fn measure(relief: &Relief, manifest: &mut Manifest) -> Result<()> {
    let mut sheets = Vec::new();
    if let Ground::Sheet(surface) = &relief.ground {
        sheets.push((surface, 0.0));
    }
    sheets.extend(relief.insets.iter().map(|inset| (&inset.surface, inset.offset_m)));
    let mut range_m = manifest.height_range_m.map(|height_m| height_m as f32);
    for (surface, offset_m) in sheets {
        // On coarser levels, the ground's own error outweighs that of a small overlay.
        let first_level = if manifest.levels.is_empty() { 0 } else { manifest.base_level.min(surface.laid.depth) };
        let found = estimate(surface, &relief.shape, first_level)?;
        raise_to(&mut manifest.levels, &found.levels);
        range_m = union(range_m, found.range_m.map(|height_m| height_m + offset_m));
    }
    manifest.height_range_m = range_m.map(f64::from);
    let strides = stride_errors(relief)?;
    manifest.stride_errors_m = strides.each_ref().map(Errors::typical_m);
    let mut tail = manifest.levels[0].tail_or_estimate(manifest.stride_errors_m);
    tail.stride_errors_m = strides.each_ref().map(Errors::tail_m);
    manifest.levels[0].tail = Some(tail);
    Ok(())
}

fn stride_errors(relief: &Relief) -> Result<[Errors; 4]> {
    let cells: USizeVec2 = last_sample(&relief.shape, 0).min(IVec2::splat(CELLS as i32)).as_usizevec2();
    let mut strides: [Errors; 4] = Default::default();
    for root in relief.shape.roots() {
        let measured = Measured { samples_m: &relief.samples_m(root)?, cells, row_step: 1 };
        for (errors, stride) in strides.iter_mut().zip(STRIDES) {
            errors.merge(&measured.against_stride(stride));
        }
    }
    Ok(strides)
}
