//! Records a plan into the command buffer and the images of a host program.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;

use super::planner::same_terrain;
use super::{Error, Plan, Terrain};
use crate::engine::renderer_for;
use crate::plan::TileLimits;
use crate::render::{self, Destination, HostOutput, RenderSettings, Shaders};
use crate::vulkan::{Gpu, HostDevice, HostFormats, HostImages};
use crate::world::World;

/// What a device must be made with, from [`Renderer::requirements`]. Add your own to them.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Requirements {
    /// Of the device. The instance needs none.
    pub extensions: &'static [&'static CStr],
    /// For `VkDeviceCreateInfo::pEnabledFeatures`.
    pub features: vk::PhysicalDeviceFeatures,
    /// For the chain of `VkDeviceCreateInfo`.
    pub vulkan_13: vk::PhysicalDeviceVulkan13Features<'static>,
}

/// The images of one frame, for [`Renderer::record`]. Every pixel of both is written.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// In `COLOR_ATTACHMENT_OPTIMAL`. A UNORM format gets sRGB codes, and any other linear light.
    pub color: vk::ImageView,
    /// In `DEPTH_STENCIL_ATTACHMENT_OPTIMAL`. It gets the depth of [`Plan::view_projection`], with water and models.
    pub depth: vk::ImageView,
    /// Metres to your near plane, where depth is 1.
    pub near: f64,
}

/// Draws a terrain inside your own Vulkan frame. It never submits, presents or waits. `examples/host` is a whole host.
///
/// ```no_run
/// # use tharsis::{ash::vk, *};
/// # fn frame(terrain: Terrain, host: HostDevice, commands: vk::CommandBuffer, target: Target) -> Result<(), Error> {
/// // SAFETY: the device has the requirements, and is idle before the renderer is dropped.
/// let mut renderer = unsafe { Renderer::new(host, &terrain, vk::Format::B8G8R8A8_SRGB, vk::Format::D32_SFLOAT) }?;
/// let mut planner = Planner::new(&terrain, renderer.tile_limits())?;
///
/// let mut plan = planner.plan(&Camera::new().size([1280, 720]), Loading::Stream { elapsed_seconds: 0.016 })?;
/// // SAFETY: the buffer is recording and will be submitted, and the images have that size.
/// let frame = unsafe { renderer.record(&mut plan, commands, target) }?;
/// // Draw your own meshes, submit, and once the frame's fence has signalled:
/// // SAFETY: it has.
/// unsafe { renderer.finished(frame) };
/// # Ok(()) }
/// ```
pub struct Renderer {
    world: Arc<World>,
    renderer: render::Renderer,
    output: HostOutput,
    formats: HostFormats,
    limits: TileLimits,
    /// Of the one planner whose tiles it holds.
    planner_id: Option<u64>,
}

// SAFETY: every `Rc` inside leads to the one `Gpu` that `new` made, and none is handed out, so they all move together.
unsafe impl Send for Renderer {}

impl Renderer {
    /// Every Vulkan 1.3 device has these features.
    pub fn requirements() -> Requirements {
        Requirements {
            extensions: &[ash::khr::push_descriptor::NAME],
            features: vk::PhysicalDeviceFeatures::default().robust_buffer_access(true),
            vulkan_13: crate::vulkan::needed_of_vulkan_13(),
        }
    }

    /// For attachments of these two formats, with one sample a pixel. `gpu.frames_in_flight` must be as many as yours.
    ///
    /// # Safety
    ///
    /// The handles are as [`HostDevice`] says, and outlive the renderer. It is dropped only once every frame that it has
    /// recorded has finished. The device can use the formats as attachments.
    pub unsafe fn new(
        host: HostDevice,
        terrain: &Terrain,
        color: vk::Format,
        depth: vk::Format,
    ) -> Result<Self, Error> {
        let world = terrain.to_draw()?;
        // SAFETY: the caller's promise.
        let gpu = unsafe { Gpu::of_host(host) }?;
        let settings = RenderSettings::of(&world.scene);
        let mut renderer = renderer_for(&gpu, &*world.source, &settings, Shaders::load(&settings)?)?;
        let formats = HostFormats { color, depth };
        let output = renderer.host_output(formats)?;
        Ok(Self { world, limits: renderer.tile_limits(), renderer, output, formats, planner_id: None })
    }

    /// For [`Planner::new`](crate::Planner::new).
    pub fn tile_limits(&self) -> TileLimits {
        self.limits
    }

    /// As [`Planner::configure`](crate::Planner::configure). Give both the same terrain, and plan again.
    pub fn configure(&mut self, terrain: &Terrain) -> Result<(), Error> {
        let world = same_terrain(&self.world, terrain)?;
        self.renderer.configure(&RenderSettings::of(&world.scene))?;
        self.world = world;
        Ok(())
    }

    /// Records a frame, and returns its number. All its plans must come from one planner.
    ///
    /// It executes a secondary command buffer, so bind your pipelines and set your dynamic state afterwards. The images keep
    /// their layouts, and you can draw into them with no barrier.
    ///
    /// # Safety
    ///
    /// `commands` is a primary command buffer that is recording, outside any rendering. It is submitted once, after those of
    /// earlier calls, on one queue. The images are as [`Target`] says, with the renderer's formats and the camera's size.
    pub unsafe fn record(
        &mut self,
        plan: &mut Plan,
        commands: vk::CommandBuffer,
        target: Target,
    ) -> Result<u64, Error> {
        let planner = &mut *plan.0;
        let is_own = self.planner_id.map_or(!planner.has_renderer, |id| id == planner.id);
        if !is_own || !Arc::ptr_eq(&planner.world.source, &self.world.source) {
            return Err(Error::Input("a renderer needs one planner of its own, on its own terrain".to_owned()));
        }
        self.renderer.wait_for_turn()?;
        self.planner_id = Some(planner.id);
        planner.has_renderer = true;

        let plan = &mut planner.current.plan;
        // SAFETY: the caller's promise.
        let images = unsafe { HostImages::new(target.color, target.depth, self.formats, plan.view.lens.size_px) };
        let destination = Destination::Host { output: &self.output, images: &images, near_m: target.near };
        let (shift_px, history) = self.renderer.next_in_sequence();
        self.renderer.draw_shifted(plan, shift_px, history, planner.owes_tiles, None, destination)?;
        planner.owes_tiles = false;
        // SAFETY: the caller's promise.
        Ok(unsafe { self.renderer.host_frames().hand_over(commands) }?)
    }

    /// Lets it reuse and free what that frame and all earlier ones used.
    ///
    /// # Safety
    ///
    /// The GPU has finished that frame.
    pub unsafe fn finished(&mut self, frame: u64) {
        // SAFETY: the caller's promise.
        unsafe { self.renderer.host_frames().note_finished(frame) }
    }
}
