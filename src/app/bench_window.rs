//! A window that a benchmark drives, rather than the other way round.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::EventLoopExtPumpEvents;
use winit::window::WindowId;

use super::screen::{Screen, event_loop};
use crate::engine::{Engine, FrameStats};
use crate::scene::Scene;
use crate::vulkan::Gpu;

/// While the window is hidden, a frame is tried again this often, and this many times.
const RETRY_WAIT: Duration = Duration::from_millis(100);
const RETRIES: u32 = 100;

pub struct BenchWindow {
    events: Events,
    event_loop: EventLoop<()>,
}

struct Events {
    scene: Scene,
    screen: Option<Screen>,
    failure: Option<anyhow::Error>,
}

impl ApplicationHandler for Events {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match Screen::new(event_loop, &self.scene, None) {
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
    pub fn open(scene: &Scene) -> Result<Self> {
        Ok(Self { events: Events { scene: scene.clone(), screen: None, failure: None }, event_loop: event_loop()? })
    }

    /// The one that can present to this window.
    pub fn gpu(&mut self) -> Result<Rc<Gpu>> {
        Ok(self.pump(Duration::ZERO)?.gpu().clone())
    }

    /// Draws the engine's current plan.
    pub fn draw(&mut self, engine: &mut Engine) -> Result<FrameStats> {
        let mut wait = Duration::ZERO;
        for _ in 0..=RETRIES {
            if let Some(stats) = self.pump(wait)?.draw(engine, None)? {
                return Ok(stats);
            }
            wait = RETRY_WAIT;
        }
        bail!("the window stayed hidden, so the benchmark cannot go on")
    }

    fn pump(&mut self, wait: Duration) -> Result<&mut Screen> {
        self.event_loop.pump_app_events(Some(wait), &mut self.events);
        if let Some(failure) = self.events.failure.take() {
            return Err(failure);
        }
        self.events.screen.as_mut().context("the window was closed before the benchmark ended")
    }
}
