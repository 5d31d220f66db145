//! Puts changed settings and reloaded scenes into effect. Whatever fails, the last good state stays.

use anyhow::Result;

use super::Viewer;
use crate::app::{Attempt, BackgroundJob, Loaded, Opened, Playback, RulerEdit, Watch, edits};
use crate::engine::Engine;
use crate::scene::{Scene, validate};
use crate::tools::figure::{Annotations, add_fonts_for};

impl Viewer {
    /// Takes what has changed on disk.
    pub(super) fn reload(&mut self) {
        if self.shader_watch.changed() {
            self.rest.stir();
            // Files may have come or gone.
            self.shader_watch = Watch::of_shaders(&self.world.scene);
            self.panel.error = None;
            let outcome =
                self.engine.renderer.reload_shaders().map(|()| self.panel.announce("reloaded the shaders".to_owned()));
            self.report(outcome);
        }
        let loaded = self.reloader.poll();
        if loaded.is_some() || self.reloader.is_loading() {
            self.rest.stir();
        }
        let Some(Loaded { attempt, opened }) = loaded else { return };
        self.panel.error = None;
        let outcome = opened.and_then(|opened| self.switch_to(opened, &attempt));
        self.reloader.conclude(attempt, outcome.is_ok());
        self.screen.name_after(self.reloader.file());
        self.report(outcome);
    }

    /// Takes what the panel and the keys have changed.
    pub(super) fn apply_settings(&mut self) {
        // Only the display knows its modes, so a scene with another is shown all the same.
        let outcome = self.screen.set_present_mode(self.world.scene.gpu.present_mode);
        self.world.scene.gpu.present_mode = self.screen.present_mode();
        self.report(outcome);

        if self.world.scene != *self.engine.scene() {
            let outcome = configure_or_restore(&mut self.engine, &self.world.scene);
            self.world.scene = self.engine.scene().clone();
            self.report(outcome);
        }
    }

    /// On a reload the edits stay, and so does the camera, unless its coordinates now mean something else.
    fn switch_to(&mut self, opened: Opened, attempt: &Attempt) -> Result<()> {
        let Opened { mut world, first_shot } = opened;
        let just_read = world.scene.clone();
        let mut remarks = self.keys_that_need_a_restart(&just_read);
        if attempt.is_reload {
            let is_valid = |scene: &Scene| {
                validate(scene).is_ok() && world.with_scene(scene.clone()).check_against_terrain().is_ok()
            };
            let edits::Merged { scene, dropped } =
                edits::carry_over(&self.last_read, &self.world.scene, &just_read, is_valid);
            world.scene = scene;
            for edit in dropped {
                remarks.push(format!("the change to {} is undone, as it does not suit the file", edit.key()));
            }
        } else {
            // A folder that cannot be written must not keep every other file from opening.
            remarks.extend(self.save_unsaved().err().map(|error| format!("not saved: {error:#}")));
            self.saved_edits.clear();
            world.scene.window.panel = self.world.scene.window.panel;
        }

        let keeps_camera = attempt.is_reload && world.shape().is_globe() == self.world.shape().is_globe();
        add_fonts_for(&world, self.egui.egui_ctx());
        // A texture may be what has changed.
        let has_textures = !world.scene.material.is_empty() || !world.scene.shader.textures.is_empty();
        let keeps_engine = world.scene.needs_same_engine(&self.world.scene) && !has_textures;
        if keeps_engine && world.manifest() == self.world.manifest() {
            configure_or_restore(&mut self.engine, &world.scene)?;
            self.world.scene = world.scene;
        } else {
            self.shader_watch = Watch::of_shaders(&world.scene);
            self.engine = Engine::new(self.screen.gpu(), world.source.clone(), &world.scene)?;
            self.world = world;
            self.annotations = Annotations::default();
        }
        self.last_read = just_read;
        self.surveyed = None;
        self.ruler.edit(if keeps_camera { RulerEdit::Refresh } else { RulerEdit::Clear });
        if !keeps_camera {
            self.controls.jump_to(first_shot.pose);
            self.take_lens_and_sun_of(first_shot);
            self.recording = None;
            self.playback = Playback::default();
            self.destination = BackgroundJob::default();
        }
        self.panel.announce(format!("loaded {}", attempt.name()));
        for remark in remarks {
            self.panel.announce(remark);
        }
        Ok(())
    }

    /// A remark for each changed key that cannot take effect, since the GPU is opened only once.
    fn keys_that_need_a_restart(&self, just_read: &Scene) -> Vec<String> {
        let mut remarks = Vec::new();
        if just_read.gpu.device.is_some() && just_read.gpu.device != self.last_read.gpu.device {
            remarks.push("gpu.device takes effect at the next start".to_owned());
        }
        if just_read.gpu.validation && !self.last_read.gpu.validation {
            remarks.push("gpu.validation takes effect at the next start".to_owned());
        }
        remarks
    }
}

/// A failure can leave an engine half changed, so it is then given its old scene again.
fn configure_or_restore(engine: &mut Engine, scene: &Scene) -> Result<()> {
    let old_scene = engine.scene().clone();
    let outcome = engine.configure(scene);
    if outcome.is_err() {
        engine.configure(&old_scene)?;
    }
    outcome
}
