//! The passes of a frame. Each is one file, which owns its name, its pipelines, its bindings and its images.
//!
//! ```text
//! upload -> terrain -> shadows -> shade -> atmosphere -> resolve -> overlay -> output
//! tiles     depth      sunlight   radiance (in place)    picture    (in place)
//! ```

mod atmosphere;
mod forward;
mod output;
mod overlay;
mod patch_draws;
mod resolve;
mod shade;
mod shadows;
mod terrain;
mod upload;

use anyhow::Result;
use glam::UVec2;

pub use output::Destination;
pub use upload::UploadPass;

use self::atmosphere::AtmospherePass;
use self::forward::ForwardPass;
use self::overlay::OverlayPass;
use self::resolve::ResolvePass;
use self::shade::ShadePass;
use self::shadows::ShadowPass;
use self::terrain::TerrainPass;
use super::Overlay;
use super::frame::{Frame, Setup};
use super::shaders::Shaders;
use super::variant::Variant;
use crate::vulkan::{Commands, Compiler, Frames};

/// In their order. Captures and reports both go by these.
pub const PASS_NAMES: [&str; 8] = [
    upload::NAME,
    terrain::NAME,
    shadows::NAME,
    shade::NAME,
    atmosphere::NAME,
    resolve::NAME,
    overlay::NAME,
    output::NAME,
];

/// The two ways from patches to depth and radiance.
#[expect(clippy::large_enum_variant, reason = "there is only one")]
enum Shading {
    Compute { terrain: TerrainPass, shadows: Option<ShadowPass>, shade: ShadePass },
    Forward(ForwardPass),
}

/// All but the upload, whose tiles outlive a change of settings.
pub struct Passes {
    pub variant: Variant,
    /// Of the images, once there are any.
    size: Option<UVec2>,
    shading: Shading,
    atmosphere: Option<AtmospherePass>,
    resolve: ResolvePass,
    pub overlay: OverlayPass,
}

impl Passes {
    pub fn record(&self, commands: &mut Commands, frame: &Frame, overlay: Option<&Overlay>, destination: Destination) {
        let (depth, radiance) = match &self.shading {
            Shading::Compute { terrain, shadows, shade } => {
                let depth = terrain.record(commands, frame);
                let sunlight = shadows.as_ref().map(|shadows| shadows.record(commands, frame, depth));
                (depth, shade.record(commands, frame, depth, sunlight))
            }
            Shading::Forward(forward) => forward.record(commands, frame),
        };
        if let Some(atmosphere) = &self.atmosphere {
            atmosphere.record(commands, frame, depth, radiance);
        }
        let picture = self.resolve.record(commands, frame, radiance);
        if let Some(overlay) = overlay {
            self.overlay.record(commands, frame, overlay, picture);
        }
        output::record(commands, frame, picture, depth, destination);
    }

    pub fn new(frames: &mut Frames, shaders: &Shaders, variant: Variant) -> Result<Self> {
        let mut setup = Setup { compiler: Compiler::new(frames.gpu()), frames, shaders, variant };
        let shading = if variant.is_forward {
            Shading::Forward(ForwardPass::new(&mut setup)?)
        } else {
            Shading::Compute {
                terrain: TerrainPass::new(&mut setup)?,
                shadows: variant.has_shadows.then(|| ShadowPass::new(&mut setup)).transpose()?,
                shade: ShadePass::new(&mut setup)?,
            }
        };
        let atmosphere = variant.has_air.then(|| AtmospherePass::new(&mut setup)).transpose()?;
        let resolve = ResolvePass::new(&mut setup)?;
        let overlay = OverlayPass::new(&mut setup)?;
        setup.compiler.finish()?;
        Ok(Self { variant, size: None, shading, atmosphere, resolve, overlay })
    }

    pub fn size(&self) -> Option<UVec2> {
        self.size
    }

    pub fn resize(&mut self, frames: &Frames, size: UVec2) -> Result<()> {
        self.size = None;
        match &mut self.shading {
            Shading::Compute { terrain, shadows, shade } => {
                terrain.resize(frames, size)?;
                if let Some(shadows) = shadows {
                    shadows.resize(frames, size)?;
                }
                shade.resize(frames, size)?;
            }
            Shading::Forward(forward) => forward.resize(frames, size)?,
        }
        self.resolve.resize(frames, size)?;
        self.size = Some(size);
        Ok(())
    }
}
