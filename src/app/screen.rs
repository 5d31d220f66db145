//! A window with a swapchain, which an engine can draw into.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use glam::UVec2;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::EventLoopExtPumpEvents;
use winit::window::{Window, WindowId};

use crate::render::{Destination, Engine, FrameStats, Overlay};
use crate::scene::Scene;
use crate::vulkan::{Gpu, Swapchain};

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

pub struct Screen {
    pub swapchain: Swapchain,
    pub window: Rc<Window>,
}

impl Screen {
    pub fn new(event_loop: &ActiveEventLoop, scene: &Scene) -> Result<Self> {
        let attributes = Window::default_attributes()
            .with_title("tharsis")
            .with_inner_size(winit::dpi::PhysicalSize::<u32>::from(scene.window.size));
        let window = Rc::new(event_loop.create_window(attributes)?);
        let swapchain = Swapchain::new(window.clone(), &scene.gpu)?;
        tracing::info!("drawing on {}", swapchain.gpu.adapter.name);
        Ok(Self { swapchain, window })
    }

    /// `None` while minimised.
    pub fn size(&self) -> Option<UVec2> {
        let size = UVec2::new(self.window.inner_size().width, self.window.inner_size().height);
        (size.min_element() > 0 && self.window.is_minimized() != Some(true)).then_some(size)
    }

    /// Draws what was last planned, unless there is nothing to draw into for now.
    pub fn draw(&mut self, engine: &mut Engine, overlay: Option<&Overlay>) -> Result<Option<FrameStats>> {
        let slot = engine.prepare(overlay)?;
        let Some(size) = self.size() else { return Ok(None) };
        let Some(image) = engine.waiting(|| self.swapchain.acquire(size, slot))? else { return Ok(None) };
        let stats = engine.draw(overlay, Destination::Window(&image))?;
        self.window.pre_present_notify();
        engine.waiting(|| self.swapchain.present(image))?;
        Ok(Some(stats))
    }
}

/// A window that a benchmark drives, rather than the other way round.
pub struct BenchWindow {
    state: BenchEvents,
    event_loop: EventLoop<()>,
}

struct BenchEvents {
    scene: Scene,
    screen: Option<Screen>,
    failure: Option<anyhow::Error>,
}

impl ApplicationHandler for BenchEvents {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match Screen::new(event_loop, &self.scene) {
            Ok(screen) => self.screen = Some(screen),
            Err(error) => self.failure = Some(error),
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if event == WindowEvent::CloseRequested {
            self.screen = None;
        }
    }
}

impl BenchWindow {
    pub fn open(scene: &Scene) -> Result<(Self, Rc<Gpu>)> {
        let mut window = Self {
            state: BenchEvents { scene: scene.clone(), screen: None, failure: None },
            event_loop: event_loop()?,
        };
        let gpu = window.pump(Duration::ZERO)?.swapchain.gpu.clone();
        Ok((window, gpu))
    }

    pub fn draw(&mut self, engine: &mut Engine) -> Result<FrameStats> {
        for wait in [0].into_iter().chain([100; 100]).map(Duration::from_millis) {
            if let Some(stats) = self.pump(wait)?.draw(engine, None)? {
                return Ok(stats);
            }
        }
        bail!("the window stayed hidden, so the benchmark cannot go on")
    }

    fn pump(&mut self, wait: Duration) -> Result<&mut Screen> {
        self.event_loop.pump_app_events(Some(wait), &mut self.state);
        self.state.failure.take().map_or(Ok(()), Err)?;
        self.state.screen.as_mut().context("the window was closed before the benchmark ended")
    }
}
