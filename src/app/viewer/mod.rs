//! The open window: its events, and one frame of it.

mod actions;
mod files;
mod measuring;
mod settings;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use glam::{DVec2, UVec2, Vec2};
use winit::event::{KeyEvent, MouseButton, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{KeyCode, PhysicalKey};

use self::files::OpenDialog;
use super::controls::Controls;
use super::edits::Edit;
use super::panel::{Panel, Readings, Whereabouts};
use super::rest::Rest;
use super::{Action, BackgroundJob, Launch, Opened, Playback, Recording, Reloader, Ruler, Screen, Watch};
use crate::engine::{Engine, FrameStats};
use crate::geo::{Lens, Pose};
use crate::lod::{FrameRequest, Streaming};
use crate::render::Overlay;
use crate::residency::Arrivals;
use crate::scene::{PresentMode, Scene};
use crate::support::write_numbered;
use crate::terrain::TileSource;
use crate::tools::figure::{Annotations, add_fonts_for};
use crate::vulkan::renderdoc::{self, RenderDoc};
use crate::world::{Shot, World};

/// After a stall, the camera moves no further than it would in this time.
const LONGEST_STEP_S: f64 = 0.25;

/// How often a window that draws nothing looks whether it should.
const IDLE_POLL: Duration = Duration::from_millis(100);

pub struct Viewer {
    engine: Engine,
    egui: egui_winit::State,
    pub screen: Screen,
    /// When there was last nothing to draw into.
    hidden_since: Option<Instant>,
    rest: Rest,
    world: World,
    /// The scene as its files gave it. Where the world's differs, it was changed in the window.
    last_read: Scene,
    /// Those that the last saved scene holds.
    saved_edits: Vec<Edit>,
    /// Whether unsaved work has kept the window from closing, and whether the user has then given that work up.
    has_failed_to_save: bool,
    is_discarding: bool,
    dialog: OpenDialog,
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
    /// When and where the last click ended.
    last_click: Option<(Instant, DVec2)>,
    wants_measurement_saved: bool,
    overlay: Overlay,
    renderdoc: Option<RenderDoc>,
    wants_capture: bool,
    wants_screenshot: bool,
    screenshot: BackgroundJob<PathBuf>,
    recording: Option<Recording>,
    /// `None` after a rest.
    last_frame: Option<Instant>,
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
            hidden_since: None,
            rest: Rest::new(),
            saved_edits: Vec::new(),
            has_failed_to_save: false,
            is_discarding: false,
            dialog: OpenDialog::default(),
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
            last_click: None,
            wants_measurement_saved: false,
            overlay: Overlay::default(),
            renderdoc: renderdoc::is_requested().then(RenderDoc::attach).transpose()?,
            wants_capture: false,
            wants_screenshot: false,
            screenshot: BackgroundJob::default(),
            recording: None,
            last_frame: None,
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
        if *event != WindowEvent::RedrawRequested {
            self.rest.stir();
        }
        let taken = self.egui.on_window_event(&self.screen.window, event).consumed || self.dialog.is_open();
        let lens = self.lens(self.screen.size().unwrap_or(UVec2::ONE));
        let pose_before = self.controls.pose;
        self.controls.handle(event, taken, self.engine.ground()?, lens);
        if self.controls.is_steering() || self.controls.pose != pose_before {
            self.playback.pause();
        }
        match event {
            WindowEvent::CloseRequested => return Ok(!self.may_close()),
            WindowEvent::RedrawRequested => self.frame()?,
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } => self.handle_button(*state, lens)?,
            WindowEvent::DroppedFile(file) => self.reloader.open(file.clone()),
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic: false,
                ..
            } if state.is_pressed() && !self.dialog.is_open() => {
                let action = match key {
                    _ if self.controls.holds_command() => Action::of_shortcut(*key),
                    _ if taken || self.controls.holds_modifier() => None,
                    KeyCode::Escape if self.screen.is_full() => Some(Action::ToggleFullScreen),
                    KeyCode::Escape => return Ok(!self.may_close()),
                    _ => Action::of_key(*key),
                };
                let outcome = action.map_or(Ok(()), |action| self.act(action));
                self.report(outcome);
            }
            _ => {}
        }
        Ok(self.exit_after.is_none_or(|limit| self.frames < limit))
    }

    /// `None` if a frame is due. A window that rests still watches its files.
    pub fn idle_until(&mut self) -> Option<Instant> {
        if self.rest.is_resting() {
            self.last_frame = None;
            self.reload();
        }
        let now = Instant::now();
        if self.rest.is_resting() {
            return Some(self.rest.wake_at.map_or(now + IDLE_POLL, |wake_at| wake_at.min(now + IDLE_POLL)));
        }
        self.hidden_since.map(|since| since + IDLE_POLL).filter(|&moment| moment > now)
    }

    /// Whether the next frame may differ from the last, or is to be timed.
    fn is_busy(&self) -> bool {
        let Scene { window, gpu, .. } = &self.world.scene;
        let is_timed = window.continuous
            || gpu.present_mode != PresentMode::Fifo
            || self.exit_after.is_some()
            || gpu.capture_frame.is_some_and(|frame| frame >= self.frames);
        let is_loading = !self.engine.current().progress.is_settled && self.annotations.frozen.is_none();
        let has_jobs = self.destination.is_under_way() || self.screenshot.is_under_way() || self.ruler.is_busy();
        let is_moving = self.controls.is_moving() || self.playback.is_busy() || self.recording.is_some();
        is_timed || is_loading || has_jobs || is_moving || self.engine.renderer.is_lighting_tiles()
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
            self.hidden_since = Some(Instant::now());
            return Ok(());
        };
        let now = Instant::now();
        let frame_s = self.last_frame.replace(now).map(|last| (now - last).as_secs_f64());
        let elapsed_s = frame_s.unwrap_or(0.0).min(LONGEST_STEP_S);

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
        self.hidden_since = stats.is_none().then(Instant::now);
        if let Some(stats) = stats {
            self.frames += 1;
            self.rest.count_frame(now);
            self.panel.add_frame(
                frame_s.map(|seconds| seconds * 1e3),
                stats,
                self.engine.renderer.take_timings().last(),
            );
            let outcome = self.take_screenshot_if_wanted();
            self.report(outcome);
        }
        if let Some(recording) = &mut self.recording {
            recording.follow(self.controls.pose);
        }
        if self.is_busy() || !actions.is_empty() || self.world.scene != *self.engine.scene() {
            self.rest.stir();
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
        match on_path {
            Some(shot) => self.controls.jump_to(shot.pose),
            None => self.controls.advance(elapsed_s, ground),
        }
        // A path may run lower than a free camera, which then stays there until it is moved.
        let of_path_m = self.playback.clearance_at(self.controls.pose.position).unwrap_or(f64::INFINITY);
        let at_rest_m = self.world.clearance_m().min(of_path_m);
        let clearance_m = on_path.and_then(|shot| shot.clearance_m).unwrap_or(at_rest_m);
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
            actions.extend(self.dialog.show(ui.ctx()).map(Action::Open));
            received.get_or_insert_with(|| self.engine.receive().map(drop));
            let plan = &self.engine.current().plan;
            self.annotations.paint(ui.painter(), &self.world, plan, &plan.view);
            self.ruler.paint(ui.painter(), &plan.view);
        });
        received.transpose()?;
        let delay = output.viewport_output.get(&egui::ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.rest.wake_at = delay.and_then(|delay| Instant::now().checked_add(delay));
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
