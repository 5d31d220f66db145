//! The open window: one frame of it, and what its keys do.

mod settings;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use glam::{UVec2, Vec2};
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{KeyCode, PhysicalKey};

use super::controls::Controls;
use super::launch::Launch;
use super::panel::{GoTo, Panel, Readings, Whereabouts};
use super::recording::Recording;
use super::reload::{Opened, Reloader};
use super::screen::Screen;
use crate::engine::{Engine, FrameStats};
use crate::figure::Annotations;
use crate::geo::{Lens, Pose};
use crate::lod::{FrameRequest, Streaming};
use crate::render::Overlay;
use crate::scene::{Choice, Scene, ViewMode};
use crate::tiles::Arrivals;
use crate::vulkan::renderdoc::{self, RenderDoc};
use crate::world::{World, scene_at};

/// After a stall, the camera moves no further than it would in this time.
const LONGEST_STEP_S: f64 = 0.25;
const MODE_KEYS: [KeyCode; 9] = {
    use KeyCode::*;
    [Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8, Digit9]
};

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
    #[cfg(feature = "shader-reload")]
    shader_watch: super::reload::Watch,
    controls: Controls,
    panel: Panel,
    annotations: Annotations,
    overlay: Overlay,
    renderdoc: Option<RenderDoc>,
    capture_next: bool,
    recording: Option<Recording>,
    last_frame: Instant,
    frames: u64,
    exit_after: Option<u64>,
}

impl Viewer {
    pub fn new(event_loop: &ActiveEventLoop, launch: Launch, exit_after: Option<u64>) -> Result<Self> {
        let (screen, Opened { world, first_pose }, reloader) = launch.finish(event_loop)?;
        let window = &*screen.window;
        Ok(Self {
            engine: Engine::new(screen.gpu(), world.source.clone(), &world.scene)?,
            egui: egui_winit::State::new(
                egui::Context::default(),
                egui::ViewportId::ROOT,
                window,
                Some(window.scale_factor() as f32),
                None,
                None,
            ),
            idle_since: None,
            #[cfg(feature = "shader-reload")]
            shader_watch: super::reload::Watch::new(
                crate::render::shader_files().iter().map(|file| crate::tiles::FileStamp::of(file)).collect(),
            ),
            last_read: world.scene.clone(),
            controls: Controls::new(first_pose),
            panel: Panel::default(),
            annotations: Annotations::default(),
            overlay: Overlay::default(),
            renderdoc: renderdoc::is_requested().then(RenderDoc::attach).transpose()?,
            capture_next: false,
            recording: None,
            last_frame: Instant::now(),
            frames: 0,
            screen,
            world,
            reloader,
            exit_after,
        })
    }

    /// Saves a flight that is still being recorded.
    pub fn close(mut self) -> Result<()> {
        if self.recording.is_some() { self.toggle_recording() } else { Ok(()) }
    }

    /// Returns whether to go on.
    pub fn handle(&mut self, event: &WindowEvent) -> Result<bool> {
        let taken = self.egui.on_window_event(&self.screen.window, event).consumed;
        let lens = self.lens(self.screen.size().unwrap_or(UVec2::ONE));
        self.controls.handle(event, taken, self.engine.ground()?, lens);
        match event {
            WindowEvent::CloseRequested => return Ok(false),
            WindowEvent::RedrawRequested => self.frame()?,
            WindowEvent::DroppedFile(file) => self.reloader.open(file.clone()),
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic: false,
                ..
            } if state.is_pressed() && !taken => {
                if *key == KeyCode::Escape {
                    return Ok(false);
                }
                let outcome = self.press(*key, lens);
                self.report(outcome);
            }
            _ => {}
        }
        Ok(self.exit_after.is_none_or(|limit| self.frames < limit))
    }

    fn press(&mut self, key: KeyCode, lens: Lens) -> Result<()> {
        match key {
            KeyCode::KeyH | KeyCode::F1 => self.world.scene.window.panel = !self.world.scene.window.panel,
            KeyCode::KeyF => self.panel.frozen = !self.panel.frozen,
            KeyCode::KeyG => self.controls.toggle_walking(self.engine.ground()?, lens),
            KeyCode::Home => self.controls = Controls::new(self.world.opening_shot()?.pose),
            KeyCode::KeyP => self.save("view", &self.current_scene(self.controls.pose))?,
            KeyCode::KeyR => self.toggle_recording()?,
            KeyCode::F12 => self.capture_next = true,
            _ => {}
        }
        if let Some(index) = MODE_KEYS.iter().position(|&digit| digit == key) {
            self.world.scene.view.mode = ViewMode::ALL[index];
        }
        Ok(())
    }

    /// Shows a failure that the window outlives.
    fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            tracing::error!("{error:#}");
            self.panel.error = Some(format!("{error:#}"));
        }
    }

    fn lens(&self, size: UVec2) -> Lens {
        Lens::new(size, self.world.scene.camera.fov)
    }

    /// Input goes into the very frame that follows it. So the worker selects that frame's patches while the panel is
    /// laid out, and only streaming, which nobody can see lag, is done a frame ahead while this one is recorded.
    fn frame(&mut self) -> Result<()> {
        self.reload();
        let Some(size) = self.screen.size() else {
            self.idle_since = Some(Instant::now());
            return Ok(());
        };
        self.apply_settings();
        let now = Instant::now();
        let frame_s = (now - self.last_frame).as_secs_f64();
        self.last_frame = now;
        let elapsed_s = frame_s.min(LONGEST_STEP_S);

        let lens = self.lens(size);
        let ground = self.engine.ground()?;
        self.controls.advance(elapsed_s, ground);
        self.controls.pose = ground.lifted(self.controls.pose, self.world.clearance_m());
        let whereabouts = Whereabouts::find(ground, self.controls.pose, lens, self.controls.cursor);
        let is_frozen = self.panel.frozen;
        let streaming = if is_frozen { Streaming::Freeze } else { Streaming::Hold };
        let request = FrameRequest { pose: self.controls.pose, lens, clearance_m: None, streaming };
        self.engine.request(request.clone())?;
        let go_to = self.paint_overlay_and_receive(whereabouts)?;
        if !is_frozen {
            let streaming = Streaming::Step { elapsed_s, arrivals: Arrivals::Live };
            self.engine.stream_ahead(FrameRequest { streaming, ..request })?;
        }

        let stats = self.draw()?;
        self.idle_since = stats.is_none().then(Instant::now);
        if let Some(stats) = stats {
            self.frames += 1;
            self.panel.add_frame(frame_s * 1e3, stats, self.engine.take_timings().last());
        }
        if let Some(recording) = &mut self.recording {
            recording.follow(self.controls.pose);
        }
        if let Some(go_to) = go_to {
            let outcome = self.go_to(go_to);
            self.report(outcome);
        }
        Ok(())
    }

    /// The panel needs only the last frame's figures, but labels and bounds need this frame's plan.
    fn paint_overlay_and_receive(&mut self, whereabouts: Whereabouts) -> Result<Option<GoTo>> {
        let context = self.egui.egui_ctx().clone();
        let input = self.egui.take_egui_input(&self.screen.window);
        let mut go_to = None;
        let mut received = None;
        // egui may lay a frame out twice.
        let mut output = context.run_ui(input, |ui| {
            go_to = self.show_panel(ui.ctx(), whereabouts).or(go_to.take());
            received.get_or_insert_with(|| self.engine.receive().map(drop));
            let plan = &self.engine.current().plan;
            self.annotations.paint(ui.painter(), &self.world, plan, &plan.view);
        });
        received.transpose()?;
        self.overlay.update(&context, &mut output, Vec2::ZERO);
        self.egui.handle_platform_output(&self.screen.window, output.platform_output);
        Ok(go_to)
    }

    fn show_panel(&mut self, context: &egui::Context, whereabouts: Whereabouts) -> Option<GoTo> {
        let readings = Readings {
            gpu: self.screen.gpu(),
            terrain: &self.world.terrain(),
            last_planned: self.engine.current(),
            whereabouts,
            is_loading: self.reloader.is_loading(),
            is_recording: self.recording.is_some(),
        };
        self.panel.show(context, &readings, &mut self.world.scene)
    }

    /// Under RenderDoc, if a capture of this frame was asked for.
    fn draw(&mut self) -> Result<Option<FrameStats>> {
        let wants_capture = self.capture_next || self.world.scene.gpu.capture_frame == Some(self.frames);
        self.capture_next = false;
        let mut draw = || self.screen.draw(&mut self.engine, Some(&self.overlay));
        if !wants_capture {
            return draw();
        }
        let Some(renderdoc) = &mut self.renderdoc else {
            self.panel.announce("start with --renderdoc to take captures".to_owned());
            return draw();
        };
        let path = unused_name("capture", "rdc");
        // A frame that fails ends the window, but a capture that cannot be saved does not.
        let mut drawn = Ok(None);
        let captured = renderdoc.capture(&path, || {
            drawn = draw();
            Ok(())
        });
        let outcome = captured.map(|()| self.panel.announce(format!("captured {}", path.display())));
        self.report(outcome);
        drawn
    }

    fn go_to(&mut self, go_to: GoTo) -> Result<()> {
        let pose = match go_to {
            GoTo::Place(place) => self.world.looking_at(place)?,
            GoTo::Coordinates(coordinates) => {
                let height_over_ground_m = self.engine.current().plan.selection.metric.height_m;
                let height_m = self.engine.ground()?.height_m(coordinates) + height_over_ground_m;
                Pose { position: coordinates.extend(height_m), ..self.controls.pose }
            }
        };
        self.controls = Controls::new(pose);
        Ok(())
    }

    fn current_scene(&self, pose: Pose) -> Scene {
        let mut scene = scene_at(&self.world.scene, pose);
        scene.window.size = self.screen.size().map_or(scene.window.size, Into::into);
        scene
    }

    fn toggle_recording(&mut self) -> Result<()> {
        let Some(recording) = self.recording.take() else {
            self.recording = Some(Recording::start(self.controls.pose));
            return Ok(());
        };
        let scene = self.current_scene(recording.first_pose);
        self.save("flight", &Scene { path: recording.finish(self.controls.pose), ..scene })
    }

    fn save(&mut self, kind: &str, scene: &Scene) -> Result<()> {
        let path = unused_name(kind, "toml");
        crate::output::write_file(&path, |out| Ok(out.write_all(toml::to_string(scene)?.as_bytes())?))?;
        self.panel.announce(format!("saved {}", path.display()));
        Ok(())
    }
}

/// The first of `view-1.toml`, `view-2.toml` and so on that the current folder does not have.
fn unused_name(kind: &str, extension: &str) -> PathBuf {
    (1..)
        .map(|number| PathBuf::from(format!("{kind}-{number}.{extension}")))
        .find(|path| !path.exists())
        .expect("numbers do not run out")
}
