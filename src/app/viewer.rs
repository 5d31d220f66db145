//! The open window: one frame of it, and what its keys do.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use glam::UVec2;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{KeyCode, PhysicalKey};

use super::controls::Controls;
use super::launch::Launch;
use super::panel::{Destination, Panel, Readings};
use super::reload::Reloader;
use super::screen::Screen;
use crate::figure::Annotations;
use crate::geo::{Lens, Pose};
use crate::lod::{FrameRequest, Pace, Streaming};
use crate::render::{Engine, Overlay};
use crate::scene::{Choice, PathPose, Scene, ViewMode};
use crate::vulkan::renderdoc::{self, RenderDoc};
use crate::world::{World, scene_at};

/// A recorded flight keeps a pose this often.
const RECORD_STEP_S: f64 = 0.25;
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
    reloader: Reloader,
    #[cfg(feature = "shader-reload")]
    shader_watch: super::reload::Watch,
    controls: Controls,
    panel: Panel,
    annotations: Annotations,
    overlay: Overlay,
    renderdoc: Option<RenderDoc>,
    capture_next: bool,
    recording: Option<(Instant, Vec<PathPose>)>,
    last_frame: Instant,
    frames: u64,
    exit_after: Option<u64>,
}

impl Viewer {
    pub fn new(event_loop: &ActiveEventLoop, launch: Launch, exit_after: Option<u64>) -> Result<Self> {
        let (screen, world, reloader) = launch.finish(event_loop)?;
        let window = &*screen.window;
        Ok(Self {
            engine: Engine::new(&screen.swapchain.gpu, world.source.clone(), &world.scene)?,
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
            shader_watch: {
                let files =
                    std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).into_iter().flatten().flatten();
                super::reload::Watch::new(files.map(|file| crate::tiles::FileStamp::of(&file.path())).collect())
            },
            controls: Controls::new(world.opening_shot()?.pose),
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
        self.controls.handle(event, taken, self.engine.planner()?, lens);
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
            KeyCode::KeyH | KeyCode::F1 => self.world.scene.window.panel ^= true,
            KeyCode::KeyF => self.panel.frozen ^= true,
            KeyCode::KeyG => self.controls.toggle_walking(self.engine.planner()?, lens),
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

    fn frame(&mut self) -> Result<()> {
        self.reload();
        let Some(size) = self.screen.size() else {
            self.idle_since = Some(Instant::now());
            return Ok(());
        };
        if self.world.scene != *self.engine.scene() {
            self.engine.configure(&self.world.scene)?;
            self.screen.swapchain.present_mode = self.world.scene.gpu.present_mode;
        }
        let frame_s = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
        let elapsed_s = frame_s.min(LONGEST_STEP_S);
        self.controls.advance(elapsed_s, self.engine.planner()?);
        let (streaming, clearance_m) =
            (Streaming::Step { elapsed_s, pace: Pace::Live }, Some(self.world.clearance_m()));
        let request = FrameRequest {
            pose: self.controls.pose,
            lens: self.lens(size),
            clearance_m,
            streaming,
            frozen: self.panel.frozen,
        };
        self.controls.pose = self.engine.plan(request)?.plan.view.pose;
        self.record_pose(RECORD_STEP_S);
        self.paint_overlay()?;

        let wanted = std::mem::take(&mut self.capture_next) || self.world.scene.gpu.capture_frame == Some(self.frames);
        let mut draw = || self.screen.draw(&mut self.engine, Some(&self.overlay));
        let stats = match (wanted, &mut self.renderdoc) {
            (true, Some(renderdoc)) => {
                let path = unused_name("capture", "rdc");
                renderdoc
                    .capture(&path, draw)
                    .inspect(|_| self.panel.announce(format!("captured {}", path.display())))?
            }
            (true, None) => {
                draw().inspect(|_| self.panel.announce("start with --renderdoc to take captures".to_owned()))?
            }
            (false, _) => draw()?,
        };
        self.idle_since = stats.is_none().then(Instant::now);
        if let Some(stats) = stats {
            self.frames += 1;
            self.panel.add_frame(frame_s * 1e3, stats, self.engine.finished_frames().last());
        }
        Ok(())
    }

    fn paint_overlay(&mut self) -> Result<()> {
        let (input, context) = (self.egui.take_egui_input(&self.screen.window), self.egui.egui_ctx().clone());
        let planner = self.engine.planner()?;
        let readings = Readings {
            gpu: &self.screen.swapchain.gpu,
            planner,
            cursor: self.controls.cursor,
            loading: self.reloader.is_loading(),
            recording: self.recording.is_some(),
        };
        let mut destination = None;
        let mut output = context.run_ui(input, |ui| {
            self.annotations.paint(ui.painter(), &self.world, planner, &planner.plan.view);
            destination = self.panel.show(ui.ctx(), &readings, &mut self.world.scene);
        });
        self.overlay.update(&context, &mut output);
        self.egui.handle_platform_output(&self.screen.window, output.platform_output);
        let pose = match destination {
            None => return Ok(()),
            Some(Destination::Place(place)) => self.world.looking_at(place),
            Some(Destination::Coordinates(at)) => Ok(Pose {
                position: at.extend(planner.ground_m(at) + planner.plan.metric.height_m),
                ..self.controls.pose
            }),
        };
        let outcome = pose.map(|pose| self.controls = Controls::new(pose));
        self.report(outcome);
        Ok(())
    }

    /// Takes what has changed on disk. Whatever fails, the last good state stays.
    fn reload(&mut self) {
        #[cfg(feature = "shader-reload")]
        if self.shader_watch.changed() {
            self.panel.error = None;
            let outcome = self.engine.reload_shaders().map(|()| self.panel.announce("reloaded the shaders".to_owned()));
            self.report(outcome);
        }
        if let Some(loaded) = self.reloader.poll() {
            self.panel.error = None;
            let outcome = loaded.and_then(|(world, is_other)| self.switch_to(world, is_other));
            self.report(outcome);
        }
    }

    fn switch_to(&mut self, world: World, is_other: bool) -> Result<()> {
        let other_kind = world.shape().radius_m().is_some() != self.world.shape().radius_m().is_some();
        let pose = if is_other || other_kind { Some(world.opening_shot()?.pose) } else { None };
        if world.manifest() == self.world.manifest() && world.scene.needs_same_engine(&self.world.scene) {
            self.world.scene = world.scene;
        } else {
            self.engine = Engine::new(&self.screen.swapchain.gpu, world.source.clone(), &world.scene)?;
            (self.world, self.annotations, self.panel.frozen) = (world, Annotations::default(), false);
        }
        if let Some(pose) = pose {
            (self.controls, self.recording) = (Controls::new(pose), None);
        }
        self.panel
            .announce(format!("loaded {}", self.reloader.source.file.clone().unwrap_or("the scene".into()).display()));
        Ok(())
    }

    fn current_scene(&self, pose: Pose) -> Scene {
        let mut scene = scene_at(&self.world.scene, pose);
        scene.window.size = self.screen.size().map_or(scene.window.size, Into::into);
        scene
    }

    fn record_pose(&mut self, least_step_s: f64) {
        let Some((started, path)) = &mut self.recording else { return };
        let (time, Pose { position, heading_deg, pitch_deg }) =
            (started.elapsed().as_millis() as f64 / 1e3, self.controls.pose);
        if path.last().is_none_or(|last| time > last.time + least_step_s) {
            path.push(PathPose { time, position: position.into(), heading: heading_deg, pitch: pitch_deg });
        }
    }

    fn toggle_recording(&mut self) -> Result<()> {
        self.record_pose(0.0);
        let Some((_, path)) = self.recording.take() else {
            self.recording = Some((Instant::now(), Vec::new()));
            self.record_pose(0.0);
            return Ok(());
        };
        let start = Pose { position: path[0].position.into(), heading_deg: path[0].heading, pitch_deg: path[0].pitch };
        self.save("flight", &Scene { path, ..self.current_scene(start) })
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
