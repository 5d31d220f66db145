//! The window: its events, its camera and its panel.

mod controls;
mod launch;
mod navigate;
mod panel;
mod reload;
mod screen;
mod viewer;

use std::time::{Duration, Instant};

use anyhow::Result;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::WindowId;

pub use screen::BenchWindow;

use self::launch::Launch;
use self::viewer::Viewer;
use crate::scene::SceneSource;

/// How often a window with nothing to draw into looks again.
const IDLE_POLL: Duration = Duration::from_millis(100);

struct Application {
    launch: Option<Launch>,
    exit_after: Option<u64>,
    viewer: Option<Viewer>,
    outcome: Result<()>,
}

pub fn run(source: SceneSource, exit_after: Option<u64>) -> Result<()> {
    let launch = Launch::new(source)?;
    let mut application = Application { launch: Some(launch), exit_after, viewer: None, outcome: Ok(()) };
    screen::event_loop()?.run_app(&mut application)?;
    application.outcome
}

impl Application {
    fn stop(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        // The surface must go while the display is still connected.
        let closed = self.viewer.take().map_or(Ok(()), Viewer::close);
        self.outcome = outcome.and(closed);
        event_loop.exit();
    }
}

impl ApplicationHandler for Application {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.launch.take().map(|launch| Viewer::new(event_loop, launch, self.exit_after)) {
            Some(Ok(viewer)) => self.viewer = Some(viewer),
            Some(Err(error)) => self.stop(event_loop, Err(error)),
            None => {}
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match self.viewer.as_mut().map(|viewer| viewer.handle(&event)) {
            Some(Ok(true)) | None => {}
            Some(outcome) => self.stop(event_loop, outcome.map(drop)),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(viewer) = &self.viewer else { return };
        match viewer.idle_since.map(|since| since + IDLE_POLL).filter(|&until| until > Instant::now()) {
            Some(until) => event_loop.set_control_flow(ControlFlow::WaitUntil(until)),
            None => {
                event_loop.set_control_flow(ControlFlow::Wait);
                viewer.screen.window.request_redraw();
            }
        }
    }
}
