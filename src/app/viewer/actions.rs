//! Does what the keys and the panel ask for.

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::Viewer;
use crate::app::{Action, Recording, saving};
use crate::geo::Pose;
use crate::scene::Scene;
use crate::support::{refuse, write_numbered};
use crate::terrain::MAX_TILE_LEVEL;
use crate::tools::figure::files::write_picture;
use crate::tools::figure::{FrozenSelection, FrozenView};
use crate::world::World;

impl Viewer {
    pub(super) fn act(&mut self, action: Action) -> Result<()> {
        match action {
            Action::TogglePanel => self.world.scene.window.panel = !self.world.scene.window.panel,
            Action::ToggleFreeze => self.toggle_freeze()?,
            Action::ToggleWalking => {
                let lens = self.lens(self.screen.size().unwrap_or(UVec2::ONE));
                self.playback.pause();
                self.controls.toggle_walking(self.engine.ground()?, lens);
            }
            Action::ToggleRecording => self.toggle_recording()?,
            Action::TogglePlaying if self.world.scene.path.is_empty() => {
                self.panel.announce("this scene has no path to play; R records one".to_owned());
            }
            Action::TogglePlaying => self.playback.toggle(),
            Action::Seek(time_s) => self.playback.seek(time_s),
            Action::GoHome => self.travel(|world| Ok(world.opening_shot()?.pose)),
            Action::GoToPlace(place) => self.travel(move |world| world.looking_at(&place)),
            Action::GoToCoordinates(coordinates) => self.go_to_coordinates(coordinates)?,
            Action::SetSpeed(speed) => self.controls.speed = speed,
            Action::SetRoll(roll_deg) => self.controls.pose.roll_deg = roll_deg,
            Action::ToggleFullScreen => self.screen.toggle_full(),
            Action::Browse => self.browse(),
            Action::SetMode(mode) => self.world.scene.view.mode = mode,
            Action::AskFor(field) => {
                self.world.scene.window.panel = true;
                self.panel.put_cursor_into(field);
            }
            Action::Open(file) => self.reloader.open(file),
            Action::UndoEdits => {
                self.world.scene = Scene { window: self.world.scene.window.clone(), ..self.last_read.clone() }
            }
            Action::Measure => self.start_measuring(),
            Action::EditRuler(edit) => self.ruler.edit(edit),
            Action::SaveMeasurement => self.wants_measurement_saved = true,
            Action::SaveView => self.save_view()?,
            Action::TakeScreenshot => self.wants_screenshot = true,
            Action::TakeCapture => self.wants_capture = true,
        }
        Ok(())
    }

    /// Takes the outcome of each job that has ended.
    pub(super) fn collect_jobs(&mut self) {
        if let Some(found) = self.destination.poll() {
            let outcome = found.map(|pose| self.controls.jump_to(pose));
            self.report(outcome);
        }
        if let Some(saved) = self.screenshot.poll() {
            let outcome = saved.map(|path| self.panel.announce(format!("saved {}", path.display())));
            self.report(outcome);
        }
        let outcome = self.follow_ruler();
        self.report(outcome);
        let outcome = self.playback.follow(&self.world, &self.last_read);
        self.report(outcome);
    }

    /// Saves a picture of the frame just drawn. While the last one is being saved, it waits for a later frame.
    pub(super) fn take_screenshot_if_wanted(&mut self) -> Result<()> {
        if !self.wants_screenshot || self.screenshot.is_under_way() {
            return Ok(());
        }
        self.wants_screenshot = false;
        let pixels_per_point = self.egui.egui_ctx().pixels_per_point();
        let picture = saving::screenshot(&mut self.engine, &self.annotations, &self.world, pixels_per_point)?;
        let scene = self.current_scene(self.engine.current().plan.view.pose);
        self.screenshot
            .start(move || write_numbered("screenshot", "png", |path| write_picture(path, &picture, &scene)));
        Ok(())
    }

    fn toggle_freeze(&mut self) -> Result<()> {
        if self.annotations.frozen.take().is_none() {
            let frozen_view = FrozenView::of(self.engine.current(), self.engine.scene().lod.ranges);
            self.annotations.frozen = Some(FrozenSelection::new(&frozen_view, self.engine.ground()?));
        }
        Ok(())
    }

    /// Finding a pose reads the ground there, which need not have loaded.
    fn travel(&mut self, find_pose: impl FnOnce(&World) -> Result<Pose> + Send + 'static) {
        self.playback.pause();
        let world = self.world.clone();
        self.destination.start(move || find_pose(&world));
    }

    /// The camera keeps its height over the ground, and its direction.
    fn go_to_coordinates(&mut self, coordinates: DVec2) -> Result<()> {
        let shape = self.world.shape().faces;
        if shape.is_globe() && (coordinates.x.abs() > 360.0 || coordinates.y.abs() > 90.0) {
            refuse!("give a longitude from -180 to 360 and then a latitude from -90 to 90");
        }
        if !shape.covers(coordinates, 0.0) {
            let extent_m = shape.extent_m();
            refuse!("give metres east from 0 to {:.0} and then metres north from 0 to {:.0}", extent_m.x, extent_m.y);
        }
        let pose = self.controls.pose;
        let clearance_m = self.engine.ground()?.clearance_m(pose.position);
        self.travel(move |world| {
            let height_m = world.unrefined().height_m(shape.locate(coordinates), MAX_TILE_LEVEL)?;
            let ground_m = height_m * world.scene.terrain.exaggeration;
            Ok(Pose { position: coordinates.extend(ground_m + clearance_m), ..pose })
        });
        Ok(())
    }

    fn current_scene(&self, pose: Pose) -> Scene {
        let mut scene = self.world.shot_at(pose).fixed_in(&self.world);
        scene.window.size = self.screen.size().map_or(scene.window.size, Into::into);
        scene
    }

    /// A flight that cannot be saved goes on being recorded.
    pub(super) fn toggle_recording(&mut self) -> Result<()> {
        let Some(recording) = self.recording.clone() else {
            self.recording = Some(Recording::start(self.controls.pose));
            return Ok(());
        };
        let scene = self.current_scene(recording.first_pose);
        self.save("flight", &Scene { path: recording.finish(self.controls.pose), ..scene })?;
        self.recording = None;
        Ok(())
    }

    pub(super) fn save_view(&mut self) -> Result<()> {
        self.save("view", &self.current_scene(self.controls.pose))
    }

    fn save(&mut self, kind: &str, scene: &Scene) -> Result<()> {
        let path = saving::save_scene(kind, scene)?;
        self.saved_edits = self.lasting_edits();
        self.panel.announce(format!("saved {}", path.display()));
        Ok(())
    }
}
