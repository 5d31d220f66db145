//! A window with a swapchain, which an engine can draw into.

use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Result, anyhow};
use ash::vk;
use glam::{DVec2, UVec2};
use raw_window_handle::HasDisplayHandle;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Fullscreen, Window};

use crate::engine::{Engine, FrameStats, gpu};
use crate::render::{Destination, Overlay};
use crate::scene::{Choice, PresentMode, Scene, file_name_of, is_url};
use crate::support::{refuse, shown_url};
use crate::vulkan::{Gpu, Surface, Swapchain};

pub fn event_loop() -> Result<EventLoop<()>> {
    let mut builder = EventLoop::builder();
    // RenderDoc cannot capture a Wayland surface.
    #[cfg(all(unix, not(target_os = "macos")))]
    if crate::vulkan::renderdoc::is_requested() {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    }
    builder.build().map_err(|error| {
        tracing::debug!("{error}");
        anyhow!("cannot open a window: no display answers on DISPLAY or WAYLAND_DISPLAY; `tharsis render -o out.png` needs none")
    })
}

/// A size that does not fit the monitor with room for a title bar and the desktop's bars is shrunk, and keeps its shape.
pub fn size_on_monitor(event_loop: &ActiveEventLoop, size: [u32; 2]) -> [u32; 2] {
    const ROOM_SHARE: DVec2 = DVec2::new(1.0, 0.88);
    const SHRUNK_SHARE: f64 = 0.85;
    // Wayland names no primary monitor.
    let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
    let Some(monitor) = monitor.map(|monitor| monitor.size()).filter(|size| size.width > 0 && size.height > 0) else {
        return size;
    };
    let wanted = UVec2::from(size).as_dvec2();
    let room = DVec2::new(monitor.width.into(), monitor.height.into()) / wanted;
    if (room * ROOM_SHARE).min_element() >= 1.0 {
        return size;
    }
    (wanted * room.min_element() * SHRUNK_SHARE).as_uvec2().max(UVec2::ONE).into()
}

pub struct Screen {
    swapchain: Swapchain,
    /// The present modes that the display offers.
    pub present_modes: Vec<PresentMode>,
    present_mode: PresentMode,
    pub window: Rc<Window>,
}

impl Screen {
    /// Also opens the GPU, which must suit the window.
    pub fn new(event_loop: &ActiveEventLoop, scene: &Scene, file: Option<&Path>) -> Result<Self> {
        let attributes = Window::default_attributes()
            .with_title(title_for(file))
            .with_inner_size(winit::dpi::PhysicalSize::<u32>::from(scene.window.size));
        let window = Rc::new(event_loop.create_window(attributes)?);
        let instance = gpu::instance(&scene.gpu, Some(window.display_handle()?.as_raw()))?;
        let surface = Surface::new(&instance, window.clone())?;
        let gpu = gpu::open(&instance, &scene.gpu, Some(&surface))?;
        tracing::info!("drawing on {}", gpu.adapter.summary().name);
        let swapchain = Swapchain::new(&gpu, surface);
        let offered = swapchain.present_modes()?;
        let mut present_modes = PresentMode::ALL.to_vec();
        present_modes.retain(|&mode| offered.contains(&vulkan_mode(mode)));
        // Every display has FIFO.
        let mut screen = Self { swapchain, present_modes, present_mode: PresentMode::Fifo, window };
        screen.set_present_mode(scene.gpu.present_mode)?;
        Ok(screen)
    }

    pub fn gpu(&self) -> &Rc<Gpu> {
        self.swapchain.gpu()
    }

    /// Puts the name of what is shown into the title.
    pub fn name_after(&self, file: Option<&Path>) {
        let title = title_for(file);
        // On Wayland even the same title has the decorations drawn anew, which can crash Weston's software renderer.
        if self.window.title() != title {
            self.window.set_title(&title);
        }
    }

    pub fn is_full(&self) -> bool {
        self.window.fullscreen().is_some()
    }

    pub fn toggle_full(&self) {
        self.window.set_fullscreen((!self.is_full()).then_some(Fullscreen::Borderless(None)));
    }

    pub fn present_mode(&self) -> PresentMode {
        self.present_mode
    }

    /// If the display lacks the mode, the old one stays.
    pub fn set_present_mode(&mut self, mode: PresentMode) -> Result<()> {
        if !self.present_modes.contains(&mode) {
            let words: Vec<_> = self.present_modes.iter().map(|mode| mode.word()).collect();
            refuse!("gpu.present_mode is {}, and this display has only {}", mode.word(), words.join(" and "));
        }
        self.present_mode = mode;
        Ok(())
    }

    /// `None` while minimised.
    pub fn size(&self) -> Option<UVec2> {
        let size = UVec2::new(self.window.inner_size().width, self.window.inner_size().height);
        let is_minimised = size.min_element() == 0 || self.window.is_minimized() == Some(true);
        (!is_minimised).then_some(size)
    }

    /// Draws the engine's current plan, unless there is nothing to draw into for now.
    pub fn draw(&mut self, engine: &mut Engine, overlay: Option<&Overlay>) -> Result<Option<FrameStats>> {
        let Some(size) = self.size() else { return Ok(None) };
        let turn_ms = engine.wait_for_turn()?;
        let acquiring = Instant::now();
        let Some(image) = self.swapchain.acquire(size, vulkan_mode(self.present_mode))? else { return Ok(None) };
        let acquire_time = acquiring.elapsed();
        let mut stats = engine.draw(overlay, Destination::Window(&image))?;
        self.window.pre_present_notify();
        let presenting = Instant::now();
        image.present()?;
        stats.recording.wait_ms += turn_ms + (acquire_time + presenting.elapsed()).as_secs_f64() * 1e3;
        Ok(Some(stats))
    }
}

fn title_for(file: Option<&Path>) -> String {
    let Some(file) = file else { return "tharsis".to_owned() };
    let text = file.to_string_lossy();
    format!("{} - tharsis", if is_url(&text) { shown_url(&text) } else { file_name_of(file) })
}

fn vulkan_mode(mode: PresentMode) -> vk::PresentModeKHR {
    match mode {
        PresentMode::Fifo => vk::PresentModeKHR::FIFO,
        PresentMode::Mailbox => vk::PresentModeKHR::MAILBOX,
        PresentMode::Immediate => vk::PresentModeKHR::IMMEDIATE,
    }
}
