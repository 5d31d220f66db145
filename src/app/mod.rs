//! The window: its events, its camera and its panel.

mod action;
mod background_job;
mod bench_window;
mod controls;
mod edits;
mod navigate;
mod panel;
mod playback;
mod reload;
mod rest;
mod ruler;
mod saving;
mod screen;
mod viewer;

use anyhow::Result;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::WindowId;

pub use bench_window::BenchWindow;

use self::action::Action;
use self::background_job::BackgroundJob;
use self::playback::{Playback, Playhead, Recording};
use self::reload::{Attempt, Launch, Loaded, Opened, Reloader, Watch};
use self::ruler::{Ruler, RulerEdit};
use self::screen::Screen;
use self::viewer::Viewer;
use crate::scene::SceneSource;

struct Application {
    launch: Option<Launch>,
    exit_after: Option<u64>,
    viewer: Option<Viewer>,
    outcome: Result<()>,
}

/// Opens the window, and returns when it closes.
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
        let Some(launch) = self.launch.take() else { return };
        match Viewer::new(event_loop, launch, self.exit_after) {
            Ok(viewer) => self.viewer = Some(viewer),
            Err(error) => self.stop(event_loop, Err(error)),
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(viewer) = &mut self.viewer else { return };
        match viewer.handle(&event) {
            Ok(true) => {}
            Ok(false) => self.stop(event_loop, Ok(())),
            Err(error) => self.stop(event_loop, Err(error)),
        }
    }

    /// The system may end the loop with no request to close the window, as Cmd-Q does on macOS.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(viewer) = self.viewer.take() {
            // There the process ends without `run` returning.
            viewer.close().unwrap_or_else(|error| tracing::error!("{error:#}"));
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(viewer) = &mut self.viewer else { return };
        match viewer.idle_until() {
            Some(moment) => event_loop.set_control_flow(ControlFlow::WaitUntil(moment)),
            None => {
                event_loop.set_control_flow(ControlFlow::Wait);
                viewer.screen.window.request_redraw();
            }
        }
    }
}
