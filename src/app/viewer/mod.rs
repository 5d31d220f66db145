//! The open window: its events, and one frame of it.

mod actions;
mod measuring;
mod settings;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use glam::{DVec2, UVec2, Vec2};
use winit::event::{KeyEvent, MouseButton, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{KeyCode, PhysicalKey};

use super::controls::Controls;
use super::panel::{Panel, Readings, Whereabouts};
use super::{Action, BackgroundJob, Launch, Opened, Playback, Recording, Reloader, Ruler, Screen, Watch};
use crate::engine::{Engine, FrameStats};
use crate::geo::{Lens, Pose};
use crate::lod::{FrameRequest, Streaming};
use crate::render::Overlay;
use crate::residency::Arrivals;
use crate::scene::Scene;
use crate::support::write_numbered;
use crate::terrain::TileSource;
use crate::tools::figure::{Annotations, add_fonts_for};
use crate::vulkan::renderdoc::{self, RenderDoc};
use crate::world::{Shot, World};

/// After a stall, the camera moves no further than it would in this time.
const LONGEST_STEP_S: f64 = 0.25;

pub struct Viewer {
    engine: Engine,
    egui: egui_winit::State,
    pub screen: Screen,
    /// When there was last nothing to draw into.
    pub idle_since: Option<Instant>,
    world: World,
    /// The scene as its files gave it. Where the world's differs, it was changed in the window.
    last_read: Scene,
    reloader: Reloader,
    shader_watch: Watch,
    controls: Controls,
    playback: Playback,
    /// Where the camera is being sent.
    destination: BackgroundJob<Pose>,
    panel: Panel,
    annotations: Annotations,
    surveyed: Option<Instant>,
    ruler: Ruler,
    /// The pixel at which the left button went down.
    pressed_at: Option<DVec2>,
    wants_measurement_saved: bool,
    overlay: Overlay,
    renderdoc: Option<RenderDoc>,
    wants_capture: bool,
    wants_screenshot: bool,
    screenshot: BackgroundJob<PathBuf>,
    recording: Option<Recording>,
    last_frame: Instant,
    frames: u64,
    exit_after: Option<u64>,
}

impl Viewer {
    pub fn new(event_loop: &ActiveEventLoop, launch: Launch, exit_after: Option<u64>) -> Result<Self> {
        let (screen, Opened { world, first_shot }, reloader) = launch.finish(event_loop)?;
        let window = &*screen.window;
        let scale = window.scale_factor() as f32;
        let mut viewer = Self {
            engine: Engine::new(screen.gpu(), world.source.clone(), &world.scene)?,
            egui: egui_winit::State::new(Default::default(), egui::ViewportId::ROOT, window, Some(scale), None, None),
            idle_since: None,
            shader_watch: Watch::of_shaders(&world.scene),
            last_read: world.scene.clone(),
            controls: Controls::new(first_shot.pose),
            playback: Playback::default(),
            destination: BackgroundJob::default(),
            panel: Panel::default(),
            annotations: Annotations::default(),
            surveyed: None,
            ruler: Ruler::default(),
            pressed_at: None,
            wants_measurement_saved: false,
            overlay: Overlay::default(),
            renderdoc: renderdoc::is_requested().then(RenderDoc::attach).transpose()?,
            wants_capture: false,
            wants_screenshot: false,
            screenshot: BackgroundJob::default(),
            recording: None,
            last_frame: Instant::now(),
            frames: 0,
            screen,
            world,
            reloader,
            exit_after,
        };
        viewer.take_lens_and_sun_of(first_shot);
        add_fonts_for(&viewer.world, viewer.egui.egui_ctx());
        Ok(viewer)
    }

    /// Returns whether to go on.
    pub fn handle(&mut self, event: &WindowEvent) -> Result<bool> {
        let taken = self.egui.on_window_event(&self.screen.window, event).consumed;
        let lens = self.lens(self.screen.size().unwrap_or(UVec2::ONE));
        let pose_before = self.controls.pose;
        self.controls.handle(event, taken, self.engine.ground()?, lens);
        if self.controls.is_steering() || self.controls.pose != pose_before {
            self.playback.pause();
        }
        match event {
            WindowEvent::CloseRequested => return Ok(false),
            WindowEvent::RedrawRequested => self.frame()?,
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } => self.handle_button(*state, lens)?,
            WindowEvent::DroppedFile(file) => self.reloader.open(file.clone()),
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic: false,
                ..
            } if state.is_pressed() && !taken && !self.controls.holds_modifier() => {
                if *key == KeyCode::Escape {
                    return Ok(false);
                }
                if let Some(action) = Action::of_key(*key) {
                    let outcome = self.act(action);
                    self.report(outcome);
                }
            }
            _ => {}
        }
        Ok(self.exit_after.is_none_or(|limit| self.frames < limit))
    }

    /// Shows a failure that the window outlives.
    fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            tracing::error!("{error:#}");
            self.panel.error = Some(crate::support::hidden(&format!("{error:#}")));
        }
    }

    fn lens(&self, size: UVec2) -> Lens {
        self.world.scene.optics().lens_for(size)
    }

    /// Input goes into the very frame that follows it. So the worker selects that frame's patches while the panel is
    /// laid out, and only streaming, which nobody can see lag, is done a frame ahead while this one is recorded.
    fn frame(&mut self) -> Result<()> {
        self.reload();
        self.collect_jobs();
        let Some(size) = self.screen.size() else {
            self.idle_since = Some(Instant::now());
            return Ok(());
        };
        let now = Instant::now();
        let frame_s = (now - self.last_frame).as_secs_f64();
        self.last_frame = now;
        let elapsed_s = frame_s.min(LONGEST_STEP_S);

        let shot = self.playback.advance(elapsed_s);
        if let Some(shot) = shot {
            self.take_lens_and_sun_of(shot);
        }
        self.apply_settings();
        let lens = self.lens(size);
        let whereabouts = self.move_camera(shot, elapsed_s, lens)?;
        self.survey(lens)?;
        let is_frozen = self.annotations.frozen.is_some();
        let streaming = if is_frozen { Streaming::Freeze } else { Streaming::Hold };
        let time_s = self.world.scene.view.time;
        let request =
            FrameRequest { pose: self.controls.pose, lens, clearance_m: None, sun_time: None, time_s, streaming };
        self.engine.request(request.clone())?;
        let actions = self.paint_overlay_and_receive(whereabouts)?;
        if !is_frozen {
            let streaming = Streaming::Step { elapsed_s, arrivals: Arrivals::Live };
            self.engine.stream_ahead(FrameRequest { streaming, ..request })?;
        }

        let stats = self.draw()?;
        self.idle_since = stats.is_none().then(Instant::now);
        if let Some(stats) = stats {
            self.frames += 1;
            self.panel.add_frame(frame_s * 1e3, stats, self.engine.renderer.take_timings().last());
            let outcome = self.take_screenshot_if_wanted();
            self.report(outcome);
        }
        if let Some(recording) = &mut self.recording {
            recording.follow(self.controls.pose);
        }
        for action in actions {
            let outcome = self.act(action);
            self.report(outcome);
        }
        Ok(())
    }

    /// Puts a shot's field of view and time into the scene, so that they stay on a pause, and the panel shows them.
    fn take_lens_and_sun_of(&mut self, shot: Shot) {
        let scene = &mut self.world.scene;
        scene.camera.fov = shot.fov_deg.unwrap_or(scene.camera.fov);
        scene.sun.time = shot.sun_time.or(scene.sun.time);
        scene.view.time = shot.time_s;
    }

    /// Moves the camera along the path, or else by the keys that are held.
    fn move_camera(&mut self, on_path: Option<Shot>, elapsed_s: f64, lens: Lens) -> Result<Whereabouts> {
        let ground = self.engine.ground()?;
        let mut clearance_m = self.world.clearance_m();
        match on_path {
            Some(shot) => {
                self.controls.jump_to(shot.pose);
                clearance_m = clearance_m.max(shot.clearance_m.unwrap_or(0.0));
            }
            None => self.controls.advance(elapsed_s, ground),
        }
        self.controls.pose = ground.lifted(self.controls.pose, clearance_m);
        Ok(Whereabouts::find(ground, self.controls.pose, lens, self.controls.cursor))
    }

    /// The panel needs only the last frame's figures, but labels and bounds need this frame's plan.
    fn paint_overlay_and_receive(&mut self, whereabouts: Whereabouts) -> Result<Vec<Action>> {
        let context = self.egui.egui_ctx().clone();
        let input = self.egui.take_egui_input(&self.screen.window);
        let mut actions = Vec::new();
        let mut received = None;
        // egui may lay a frame out twice.
        let mut output = context.run_ui(input, |ui| {
            self.show_panel(ui.ctx(), whereabouts, &mut actions);
            received.get_or_insert_with(|| self.engine.receive().map(drop));
            let plan = &self.engine.current().plan;
            self.annotations.paint(ui.painter(), &self.world, plan, &plan.view);
            self.ruler.paint(ui.painter(), &plan.view);
        });
        received.transpose()?;
        self.overlay.update(&context, &mut output, Vec2::ZERO);
        self.egui.handle_platform_output(&self.screen.window, output.platform_output);
        Ok(actions)
    }

    fn show_panel(&mut self, context: &egui::Context, whereabouts: Whereabouts, actions: &mut Vec<Action>) {
        let readings = Readings {
            gpu: self.screen.gpu(),
            present_modes: &self.screen.present_modes,
            terrain: &self.world.terrain(),
            layers: &self.world.source.description().layers,
            last_read: &self.last_read,
            last_planned: self.engine.current(),
            whereabouts,
            landmarks: &self.world.source.landmarks,
            ruler: &self.ruler,
            speed: self.controls.speed,
            playhead: self.playback.playhead(),
            is_frozen: self.annotations.frozen.is_some(),
            is_loading: self.reloader.is_loading() || self.destination.is_under_way(),
            is_recording: self.recording.is_some(),
        };
        self.panel.show(context, &readings, &mut self.world.scene, actions);
    }

    /// Draws the frame, and has RenderDoc capture it if that was asked for.
    fn draw(&mut self) -> Result<Option<FrameStats>> {
        let wants_capture = self.wants_capture || self.world.scene.gpu.capture_frame == Some(self.frames);
        self.wants_capture = false;
        let mut draw = || self.screen.draw(&mut self.engine, Some(&self.overlay));
        if !wants_capture {
            return draw();
        }
        let Some(renderdoc) = &mut self.renderdoc else {
            self.panel.announce("start with --renderdoc to take captures".to_owned());
            return draw();
        };
        // A frame that fails ends the window, but a capture that cannot be saved does not.
        let mut drawn = None;
        let captured = write_numbered("capture", "rdc", |path| {
            renderdoc.capture(path, || {
                drawn = Some(draw());
                Ok(())
            })
        });
        let drawn = drawn.unwrap_or_else(draw);
        let outcome = captured.map(|path| self.panel.announce(format!("captured {}", path.display())));
        self.report(outcome);
        drawn
    }
}
