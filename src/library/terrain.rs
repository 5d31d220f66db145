//! A terrain that is open, and questions about its ground.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use glam::{DAffine3, DMat4, DVec2, DVec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{Error, Settings};
use crate::scene::{HeightArray, OneOrMany, Scene, SceneSource, SharedArray, Source, TerrainSettings};
use crate::support::cancel::Token;
use crate::support::{Ledger, Memo, prepare_sqlite, refuse};
use crate::world::{Surface, World};

/// A scene with its terrain open. A clone is cheap, and any thread may ask it.
///
/// *Points* are as `tharsis probe` takes them: longitude and latitude wherever the terrain is georeferenced, and else metres
/// east and north. A file is imported only once something needs its tiles.
///
/// ```
/// use tharsis::{HeightArray, Settings, Surface, Terrain};
///
/// let ramp = HeightArray { heights: vec![0.0, 10.0, 0.0, 10.0], size: [2, 2], transform: None };
/// let terrain = Terrain::from_array(ramp, &Settings::new().set("terrain.spacing", 100))?;
/// assert_eq!(terrain.heights(&[[25.0, 50.0]], Surface::Measured)?, [2.5]);
/// # Ok::<(), tharsis::Error>(())
/// ```
#[derive(Clone)]
pub struct Terrain {
    own: Arc<Worlds>,
    /// The worlds that its files were opened for. They are `own`, unless it came from [`Terrain::with`].
    opened: Arc<Worlds>,
    /// The files that it reads, which no output may replace.
    pub(super) ledger: Ledger,
}

/// A scene, and the two ways to open it. Each is taken when it is first needed.
struct Worlds {
    scene: Scene,
    to_measure: Memo<(), World>,
    to_draw: Memo<(), World>,
}

impl Worlds {
    fn of(scene: Scene) -> Arc<Self> {
        Arc::new(Self { scene, to_measure: Memo::new(1), to_draw: Memo::new(1) })
    }
}

/// A straight line from a place, for [`Terrain::rays`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// A point, and a height in metres.
    pub origin: [f64; 3],
    /// East, north and up at the origin, of any length.
    pub direction: [f64; 3],
}

/// Where a ray first meets the ground. See [`Terrain::rays`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// Metres from the ray's origin.
    pub distance: f64,
    /// A point, and a height in metres.
    pub position: [f64; 3],
}

impl Terrain {
    /// Takes all that the command does: a scene, an elevation file, a store, a URL, `builtin:mars` or `builtin:moon`.
    pub fn open(source: impl AsRef<Path>, settings: &Settings) -> Result<Self, Error> {
        let source = SceneSource { file: Some(source.as_ref().to_owned()), overrides: settings.assignments()? };
        Self::open_scene(settings, || source.load())
    }

    /// Of heights that are in memory. `terrain.spacing` or `terrain.crs` are among the settings.
    pub fn from_array(array: HeightArray, settings: &Settings) -> Result<Self, Error> {
        let source = SceneSource { file: None, overrides: settings.assignments()? };
        Self::open_scene(settings, || {
            let mut scene = source.load()?;
            scene.terrain.source = OneOrMany::One(Source::Array(SharedArray(Arc::new(array))));
            Ok(scene)
        })
    }

    /// The same terrain under more settings. It shares all that is open, unless they change what is read.
    pub fn with(&self, settings: &Settings) -> Result<Self, Error> {
        let scene = self.own.scene.with(&settings.assignments()?)?;
        let opened = &self.opened.scene;
        let reads_the_same = scene.needs_same_engine(opened)
            && settings.cache_folder.is_none()
            && TerrainSettings { exaggeration: opened.terrain.exaggeration, ..scene.terrain.clone() } == opened.terrain;
        if reads_the_same {
            Ok(Self { own: Worlds::of(scene), ..self.clone() })
        } else {
            Self::open_scene(settings, || Ok(scene))
        }
    }

    /// Metres at each point. NaN off the terrain, and in a void of the measured ground.
    pub fn heights(&self, points: &[[f64; 2]], surface: Surface) -> Result<Vec<f64>, Error> {
        let world = self.world_of(surface)?;
        Ok(world.heights_m(&places_of(&world, points)?, surface)?)
    }

    /// Unit vectors, as east, north and up, from the heights one sample away on each side. NaN where there is no height.
    pub fn normals(&self, points: &[[f64; 2]], surface: Surface) -> Result<Vec<[f64; 3]>, Error> {
        let world = self.world_of(surface)?;
        Ok(world.normals(&places_of(&world, points)?, surface)?.into_iter().map(Into::into).collect())
    }

    /// Where each ray first meets the ground, if it does. One that starts underground does so at once.
    ///
    /// ```
    /// # use tharsis::{HeightArray, Ray, Settings, Surface, Terrain};
    /// # let level = HeightArray { heights: vec![5.0; 4], size: [2, 2], transform: None };
    /// # let terrain = Terrain::from_array(level, &Settings::new().set("terrain.spacing", 100))?;
    /// let down = Ray { origin: [50.0, 50.0, 30.0], direction: [0.0, 0.0, -1.0] };
    /// let hit = terrain.rays(&[down], Surface::Drawn)?[0].expect("there is ground below");
    /// assert!((hit.distance - 25.0).abs() < 1e-3);
    /// # Ok::<(), tharsis::Error>(())
    /// ```
    pub fn rays(&self, rays: &[Ray], surface: Surface) -> Result<Vec<Option<Hit>>, Error> {
        let world = self.to_draw()?;
        let shape = world.shape();
        let places = world.places_of("the origin", rays.iter().map(|ray| DVec3::from(ray.origin).xy()).collect())?;
        let token = Token::current();
        let cast = |(ray, &place): (&Ray, &DVec2)| {
            let origin = shape.to_world(place.extend(ray.origin[2]));
            let direction = (shape.local_frame(place) * DVec3::from(ray.direction)).try_normalize();
            let Some(direction) = direction.filter(|_| origin.is_finite()) else {
                refuse!("a ray from {:?} along {:?} has no place or no direction", ray.origin, ray.direction);
            };
            let Some(distance) = world.distance_to_ground_m(origin, direction, surface, &token)? else {
                return Ok(None);
            };
            Ok(Some(Hit { distance, position: given_position(&world, origin + direction * distance)? }))
        };
        let hits = rays.par_iter().zip(&places).map(cast).collect::<Result<_>>()?;
        world.source.check_unchanged()?;
        Ok(hits)
    }

    /// A height field for a physics engine: `size` columns and rows round a point, `spacing` metres apart, with row 0 in
    /// the north. Heights are along the up of [`Terrain::frame_at`] that point and height 0, so they fall with a body's curve.
    pub fn patch(&self, centre: [f64; 2], spacing: f64, size: [u32; 2], surface: Surface) -> Result<Vec<f64>, Error> {
        let world = self.world_of(surface)?;
        Ok(world.patch_m(places_of(&world, &[centre])?[0], spacing, size.into(), surface)?)
    }

    /// The columns of the matrix from metres east, north and up at a point and a height, to world space.
    /// [`Plan::view_projection`](crate::Plan::view_projection) says what that is for.
    pub fn frame_at(&self, [x, y, height]: [f64; 3]) -> Result<[[f64; 4]; 4], Error> {
        let world = self.to_measure()?;
        let place = places_of(&world, &[[x, y]])?[0];
        let frame = DAffine3::from_mat3_translation(
            world.shape().local_frame(place),
            world.shape().to_world(place.extend(height)),
        );
        Ok(DMat4::from(frame).to_cols_array_2d())
    }

    /// The point and the height of a position in world space.
    pub fn position_of(&self, world: [f64; 3]) -> Result<[f64; 3], Error> {
        Ok(given_position(&*self.to_measure()?, world.into())?)
    }

    /// It fails at once on a source that cannot be read.
    fn open_scene(settings: &Settings, load: impl FnOnce() -> Result<Scene>) -> Result<Self, Error> {
        prepare_sqlite();
        let _ledger = Ledger::default().enter();
        let mut scene = load()?;
        if let Some(folder) = &settings.cache_folder {
            scene.streaming.cache_folder = Some(std::path::absolute(folder).map_err(anyhow::Error::from)?);
        }
        let terrain = Self::of_scene(scene);
        terrain.to_measure()?;
        Ok(terrain)
    }

    /// It opens nothing yet, and notes what it reads in this thread's ledger.
    pub(crate) fn of_scene(scene: Scene) -> Self {
        let own = Worlds::of(scene);
        Self { opened: own.clone(), own, ledger: Ledger::current() }
    }

    pub(crate) fn to_measure(&self) -> Result<Arc<World>> {
        self.world(|worlds| &worlds.to_measure, World::open_to_measure)
    }

    pub(crate) fn to_draw(&self) -> Result<Arc<World>> {
        self.world(|worlds| &worlds.to_draw, World::open)
    }

    pub(crate) fn world_of(&self, surface: Surface) -> Result<Arc<World>> {
        if surface == Surface::Drawn { self.to_draw() } else { self.to_measure() }
    }

    fn world(&self, kept: fn(&Worlds) -> &Memo<(), World>, open: fn(Scene) -> Result<World>) -> Result<Arc<World>> {
        let opened = kept(&self.opened).get((), || {
            let _ledger = self.ledger.enter();
            open(self.opened.scene.clone())
        })?;
        kept(&self.own).get((), || opened.with_given_scene(&self.own.scene))
    }
}

fn places_of(world: &World, points: &[[f64; 2]]) -> Result<Vec<DVec2>> {
    world.places_of("the point", points.iter().copied().map(DVec2::from).collect())
}

fn given_position(world: &World, in_world: DVec3) -> Result<[f64; 3]> {
    let position = world.shape().position_of(in_world);
    Ok(world.locator().point_to_given(position.xy())?.extend(position.z).into())
}

#[cfg(feature = "python")]
impl Terrain {
    pub(crate) fn scene(&self) -> &Scene {
        &self.own.scene
    }

    /// Whether no height has to wait for a server.
    pub(crate) fn is_local(&self) -> bool {
        !self.scene().is_mars_online()
            && self.scene().terrain.sources().all(|source| !crate::terrain::is_remote(source))
    }

    /// Runs a job that opens or writes other files. What it writes may not replace what it or this terrain reads.
    pub(crate) fn writing<T>(&self, job: impl FnOnce() -> T) -> T {
        let _ledger = self.ledger.fork().enter();
        job()
    }
}
