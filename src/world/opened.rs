//! Opens a scene's terrain and vectors, and answers what depends on both.

use std::sync::Arc;

use anyhow::Result;

use super::{Surface, framing};
use crate::formats::{Notes, protect_sources, show_notes};
use crate::geo::places::Landmark;
use crate::geo::{Geodesy, Locator, Pose, WorldShape, places};
use crate::plan::{LayerLook, Terrain};
use crate::scene::Scene;
use crate::support::{Memo, hidden, is_unavailable, refuse};
use crate::terrain::{Manifest, OnFailure, Refinement, TerrainTiles, TileHeights, TileSource, network_for};

/// More than a path has poses, and few enough that a program which sets camera after camera stays level in memory.
const KEPT_GROUNDS: usize = 1 << 16;
/// A larger landmark takes its height from the root tiles, which needs no server.
const SMALLEST_ROUGHLY_PLACED_M: f64 = 40_000.0;

#[derive(Clone)]
pub struct World {
    pub scene: Scene,
    pub source: Arc<TerrainTiles>,
    /// The heights under the scene's own cameras. They are read at the first use, so that the window never waits for
    /// them again. A key is the bits of two coordinates.
    pub(super) grounds_m: Arc<Memo<[u64; 2], f64>>,
    /// These two keep the tiles that were read last.
    unrefined_heights: Arc<TileHeights>,
    drawn_heights: Arc<TileHeights>,
}

impl World {
    /// Imports the terrain first, unless it is a store or is cached.
    pub fn open(scene: Scene) -> Result<Self> {
        let world = Self::open_with(scene, TerrainTiles::open, true)?;
        world.warn_of_degrees_read_as_metres();
        world.warn_of_buried_poses();
        Ok(world)
    }

    /// For commands that draw nothing, and so need no import.
    pub fn open_to_measure(scene: Scene) -> Result<Self> {
        let world = Self::open_with(scene, TerrainTiles::open_to_measure, false)?;
        if world.source.store().is_some_and(|store| store.manifest.rasters.is_empty()) {
            tracing::warn!(
                "this store is of an earlier format, so its heights are resampled and its small voids filled; import its source again"
            );
        }
        Ok(world)
    }

    fn open_with(scene: Scene, open: Opener, is_drawn: bool) -> Result<Self> {
        let _network = network_for(&scene.streaming).enter();
        let (mut source, scene) = if scene.is_mars_online() {
            open_online_mars(&scene, open)?
        } else {
            (open(&scene, OnFailure::Fail)?, scene)
        };
        let mut notes = Notes::default();
        let vectors =
            crate::vectors::lay(&scene.vector, &source.manifest, &source.description().terrain.shape, &mut notes)?;
        if is_drawn {
            source.set_meshes(crate::meshes::gather(
                &scene,
                source.description(),
                source.manifest.locator(),
                &mut notes,
            )?);
        }
        show_notes(&notes.notes);
        protect_sources(&notes.sources)?;
        source.set_vectors(vectors.geometry, vectors.landmarks, notes);
        let world = Self::new(source, scene);
        world.check_against_terrain()?;
        for warning in world.unused_keys() {
            tracing::warn!("{warning}");
        }
        Ok(world)
    }

    pub fn new(source: TerrainTiles, scene: Scene) -> Self {
        Self {
            unrefined_heights: Arc::new(source.heights.probe(Refinement::NONE)),
            drawn_heights: Arc::new(source.heights.probe(Refinement::of(&scene.terrain))),
            grounds_m: Arc::new(Memo::new(KEPT_GROUNDS)),
            source: Arc::new(source),
            scene,
        }
    }

    /// The same terrain, under a scene for which [`Scene::needs_same_engine`] holds.
    pub fn with_scene(&self, scene: Scene) -> Self {
        Self { scene, ..self.clone() }
    }

    /// As [`World::with_scene`], for a scene as the user gave it, which is checked against the terrain.
    pub fn with_given_scene(&self, scene: &Scene) -> Result<Self> {
        let world = self.with_scene(match (scene.is_mars_online(), self.scene.terrain.is_builtin()) {
            (true, true) => scene.with_builtin_mars(),
            (true, false) => scene.with_online_mars(),
            (false, _) => scene.clone(),
        });
        world.check_against_terrain()?;
        Ok(world)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.source.manifest
    }

    pub fn layers(&self) -> Vec<LayerLook> {
        LayerLook::all_of(&self.source.description().layers, &self.scene.layer, &self.scene.view)
    }

    pub fn terrain(&self) -> Terrain {
        self.source.description().terrain
    }

    pub fn shape(&self) -> &WorldShape {
        &self.source.description().terrain.shape
    }

    pub fn locator(&self) -> Locator<'_> {
        self.manifest().locator()
    }

    /// On the source's own ellipsoid.
    pub fn geodesy(&self) -> Geodesy {
        Geodesy::of(&self.manifest().source_grid(), self.manifest().body_radius_m)
    }

    /// Reads the tiles with nothing smoothed or invented. Voids are filled, so a height from here need not be a measured one.
    pub fn unrefined(&self) -> Arc<TileHeights> {
        self.unrefined_heights.clone()
    }

    /// Reads the terrain as it is drawn from close by.
    pub fn as_drawn(&self) -> Arc<TileHeights> {
        self.drawn_heights.clone()
    }

    pub(super) fn tiles_of(&self, surface: Surface) -> &TileHeights {
        match surface {
            Surface::Measured => &self.unrefined_heights,
            Surface::Drawn => &self.drawn_heights,
        }
    }

    /// A warning for each key outside `[terrain]` that has no effect here.
    pub fn unused_keys(&self) -> Vec<String> {
        crate::scene::unused_keys(&self.scene, self.shape().is_globe(), self.terrain().known_body())
    }

    /// For the window and for benchmarks.
    pub fn warn_of_keys_for_pictures(&self) {
        if !self.scene.optics().is_pinhole() || self.scene.sensor.is_some() {
            tracing::warn!(
                "distortion, pixels that are not square and [sensor] have no effect outside `tharsis render`"
            );
        }
    }

    /// Refuses keys that are possible in themselves, but not on this terrain.
    pub fn check_against_terrain(&self) -> Result<()> {
        self.check_cameras()?;
        let lowest_m = self.manifest().height_range_m[0] * self.scene.terrain.exaggeration;
        if self.shape().curve_radius_m().is_some_and(|radius_m| lowest_m <= -0.9 * radius_m) {
            refuse!("terrain.exaggeration would push the lowest ground through the body's centre; lower it");
        }
        Ok(())
    }

    /// Among the vectors' labels, and then the body's features.
    pub(super) fn landmark_called(&self, name: &str) -> Result<Landmark> {
        if let Some(found) = places::find(&self.source.landmarks, |landmark| &landmark.name, name) {
            return Ok(found.clone());
        }
        let on_body = self.terrain().known_body().map_or(&[][..], places::on_body);
        match places::find(on_body, |place| &place.name, name) {
            Some(place) => refuse!("the centre of {} is not on this terrain; give camera.position", place.name),
            None => refuse!("camera.place is {name:?}, but no label and no named feature on this terrain starts so"),
        }
    }

    /// From the south, with the landmark filling most of the view.
    pub fn looking_at(&self, landmark: &Landmark) -> Result<Pose> {
        let at = landmark.coordinates;
        let rough_m = self.source.rough_height_m(self.shape().locate(at));
        let height_m = match rough_m.filter(|_| landmark.diameter_m > SMALLEST_ROUGHLY_PLACED_M) {
            Some(rough_m) => rough_m * self.scene.terrain.exaggeration,
            None => self.ground_m(at)?,
        };
        Ok(framing::feature(
            self.shape(),
            at.extend(height_m),
            landmark.diameter_m,
            self.scene.optics().vertical_fov_deg(),
        ))
    }
}

type Opener = fn(&Scene, OnFailure) -> Result<TerrainTiles>;

/// Falls back on the built-in Mars. Returns the scene that was opened.
fn open_online_mars(scene: &Scene, open: Opener) -> Result<(TerrainTiles, Scene)> {
    let online = scene.with_online_mars();
    match open(&online, OnFailure::LeaveOut) {
        Err(error) if is_unavailable(&error) => {
            let builtin = scene.with_builtin_mars();
            let mut source = open(&builtin, OnFailure::Fail)?;
            let cause = hidden(&format!("{error:#}"));
            source.stand_in(format!("Mars cannot be reached online, so this is the built-in Mars: {cause}"));
            Ok((source, builtin))
        }
        outcome => Ok((outcome?, online)),
    }
}
