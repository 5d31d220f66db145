//! From a camera to arrays, on a device of our own.

use std::path::Path;

use anyhow::Result;

use super::{Camera, Error, Terrain};
use crate::render::unmultiplied;
use crate::scene::Scene;
use crate::support::Ledger;
use crate::tools::figure::{Channel, DrawnCamera, OffscreenRenderer, check_channels, files};
use crate::vulkan::Instance;

/// By the names of `render --channels`, and `color`.
impl std::str::FromStr for Channel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::named(name).map_err(Error::Input)
    }
}

/// What [`Offscreen::render`] drew, row by row from the top. A channel that was not asked for is empty.
#[derive(Clone)]
#[non_exhaustive]
pub struct Picture {
    /// Columns and rows.
    pub size: [u32; 2],
    /// The camera, as it was drawn.
    pub camera: DrawnCamera,
    /// sRGB, and an alpha that is 255 unless `view.background` is transparent. A sensor gives its counts, scaled to 8 bits.
    pub color: Vec<[u8; 4]>,
    /// Metres along the ray through each pixel's centre; infinite for the sky.
    pub depth: Vec<f32>,
    /// East, north and up at the point that is seen; NaN for the sky.
    pub normal: Vec<[f32; 3]>,
    /// Of that point, in the coordinates of `camera.position`; NaN for the sky.
    pub position: Vec<[f64; 3]>,
    /// 0 sky, 1 ground, 2 water, 3 invented rock, 4 scattered, 5 void, and from 100 each `[[model]]` in order.
    pub label: Vec<u16>,
    /// Linear red, green and blue as I/F.
    pub radiance: Vec<[f32; 3]>,
    /// Red, green and blue as the scene's `[sensor]` counts them. They come with the colours too.
    pub counts: Vec<[u16; 3]>,
    /// With its camera as it was drawn.
    scene: Scene,
    /// Of its terrain, whose files it may not replace.
    ledger: Ledger,
}

/// Draws the pictures that `tharsis render` does, one after another, and keeps its tiles between them.
///
/// ```no_run
/// use tharsis::{Camera, Channel, Offscreen, Settings, Terrain};
///
/// let terrain = Terrain::open("dem.tif", &Settings::new())?;
/// let mut offscreen = Offscreen::new(&terrain)?;
/// let camera = Camera::at([500.0, 100.0, 300.0]).pitch(-25.0).size([640, 360]);
/// let picture = offscreen.render(&camera, &[Channel::Color, Channel::Depth])?;
/// println!("{} m in the middle", picture.depth[180 * 640 + 320]);
/// # Ok::<(), tharsis::Error>(())
/// ```
pub struct Offscreen {
    terrain: Terrain,
    /// `None` after a failure, which may have left it half way through a picture.
    renderer: Option<OffscreenRenderer>,
}

// SAFETY: every `Rc` inside leads to the one `Gpu` that it opened, and none is handed out, so they all move together.
unsafe impl Send for Offscreen {}

impl Offscreen {
    /// Opens the GPU that `gpu.device` names, or else the best one.
    pub fn new(terrain: &Terrain) -> Result<Self, Error> {
        Ok(Self { renderer: Some(OffscreenRenderer::new(&*terrain.to_draw()?)?), terrain: terrain.clone() })
    }

    /// Draws this terrain from now on. One that [`Terrain::with`] made mostly keeps the GPU and its tiles.
    pub fn configure(&mut self, terrain: &Terrain) {
        self.terrain = terrain.clone();
    }

    /// Waits for every tile, so the picture depends on its camera alone. A position under the ground is refused.
    pub fn render(&mut self, camera: &Camera, channels: &[Channel]) -> Result<Picture, Error> {
        let (world, mut shot) = camera.shot_in(&*self.terrain.to_draw()?)?;
        if camera.gives_position() {
            shot = world.exactly(shot)?;
        }
        check_channels(&world, channels)?;
        let mut renderer = match self.renderer.take().filter(|renderer| renderer.suits(&world)) {
            Some(renderer) => renderer,
            None => OffscreenRenderer::new(&world)?,
        };
        renderer.set_world(world.clone())?;
        let figure = renderer.settled(shot, channels)?;
        self.renderer = Some(renderer);
        figure.check_tiles()?;
        if world.scene.gpu.validation {
            Instance::check_validation()?;
        }
        let mut color = if channels.contains(&Channel::Color) { figure.picture.rgba } else { Vec::new() };
        if world.scene.view.has_alpha() {
            color.iter_mut().for_each(|pixel| *pixel = unmultiplied(*pixel));
        }
        Ok(Picture {
            size: figure.picture.size.into(),
            color,
            camera: DrawnCamera::of(&world, figure.shot)?,
            depth: if channels.contains(&Channel::Depth) { figure.picture.distance_m } else { Vec::new() },
            normal: figure.picture.normal,
            position: figure.position,
            label: figure.picture.label,
            radiance: figure.picture.radiance,
            counts: figure.counts,
            scene: figure.shot.fixed_in(&world),
            ledger: self.terrain.ledger.clone(),
        })
    }
}

impl Picture {
    /// Writes its colours as `tharsis render` does, with the scene inside. The file is whole or absent.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        if self.color.len() != self.size[0] as usize * self.size[1] as usize {
            return Err(Error::Input("the picture has no colours; ask for that channel".to_owned()));
        }
        if !crate::support::has_extension(path.as_ref(), &["png"]) {
            return Err(Error::Input("a picture is saved as a PNG; end its name with .png".to_owned()));
        }
        let pixels = self.color.iter().copied();
        let _ledger = self.ledger.enter();
        if let Some(sensor) = self.scene.sensor.as_ref().filter(|_| self.counts.len() == self.color.len()) {
            return Ok(files::write_counts(path.as_ref(), self.size.into(), &self.counts, sensor.bits, &self.scene)?);
        }
        Ok(files::write_png(path.as_ref(), self.size.into(), pixels, &self.scene)?)
    }

    #[cfg(feature = "python")]
    pub(crate) fn has_alpha(&self) -> bool {
        self.scene.view.has_alpha()
    }
}
