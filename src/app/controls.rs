//! Turns the mouse and held keys into camera motion.

use std::collections::HashSet;

use glam::{DVec2, DVec3, Vec3Swizzles};
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, ModifiersState, PhysicalKey};

use super::navigate;
use crate::geo::{Lens, Pose, View};
use crate::lod::Ground;

const EYE_HEIGHT_M: f64 = 1.8;
const WALK_M_PER_S: f64 = 4.0;
/// Flying covers this many heights above the ground a second.
const FLY_HEIGHTS_PER_S: f64 = 1.0;
const ORBIT_DEG_PER_PX: f64 = 0.25;
const ZOOM_PER_NOTCH: f64 = 0.82;
/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 40.0;
const HURRY: f64 = 5.0;
/// A glide takes so long, and leaves this share of the distance to its target.
const GLIDE_S: f64 = 1.2;
const GLIDE_LEAVES: f64 = 0.25;

/// A flight to a point in world space, which ends with that in the middle of the view.
#[derive(Clone, Copy)]
struct Glide {
    target: DVec3,
    /// From 0 to 1.
    share_of_time: f64,
}

/// What moving the mouse does while a button is held. The points are in world space.
#[derive(Clone, Copy)]
enum Gesture {
    Look,
    Orbit(DVec3),
    Drag(DVec3),
}

/// Looking needs no cursor grab, which systems disagree on: a held button keeps the motion coming.
pub struct Controls {
    pub pose: Pose,
    pub walking: bool,
    /// A factor on the speed of flying and walking.
    pub speed: f64,
    pub cursor: Option<DVec2>,
    held: HashSet<KeyCode>,
    modifiers: ModifiersState,
    gesture: Option<Gesture>,
    glide: Option<Glide>,
}

impl Controls {
    pub fn new(pose: Pose) -> Self {
        Self {
            pose,
            walking: false,
            speed: 1.0,
            cursor: None,
            held: HashSet::new(),
            modifiers: ModifiersState::empty(),
            gesture: None,
            glide: None,
        }
    }

    /// Whether the user holds a button or a key that moves the camera.
    pub fn is_steering(&self) -> bool {
        self.gesture.is_some() || self.way() != DVec3::ZERO
    }

    pub fn is_moving(&self) -> bool {
        self.way() != DVec3::ZERO || self.glide.is_some()
    }

    /// Steering ends it.
    pub fn glide_to(&mut self, target: DVec3) {
        self.walking = false;
        self.glide = Some(Glide { target, share_of_time: 0.0 });
    }

    /// Ends a walk, a drag or a glide, which belong to the old place.
    pub fn jump_to(&mut self, pose: Pose) {
        self.pose = pose;
        self.walking = false;
        self.gesture = None;
        self.glide = None;
    }

    /// An event that the panel has `taken` starts nothing, but still ends what it would end.
    pub fn handle(&mut self, event: &WindowEvent, taken: bool, ground: Ground, lens: Lens) {
        let view = View::new(ground.shape, self.pose, lens);
        match *event {
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, .. }, ..
            } => {
                if state.is_pressed() && !taken && !self.holds_modifier() {
                    self.held.insert(key);
                } else {
                    self.held.remove(&key);
                }
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::Focused(false) => {
                self.held.clear();
                self.gesture = None;
            }
            WindowEvent::MouseInput { state, .. } if taken || !state.is_pressed() => self.gesture = None,
            WindowEvent::MouseInput { button, .. } => self.gesture = Some(self.gesture_for(button, ground, &view)),
            WindowEvent::CursorMoved { position, .. } => {
                self.move_cursor(DVec2::new(position.x, position.y), ground, &view);
            }
            WindowEvent::CursorLeft { .. } if self.gesture.is_none() => self.cursor = None,
            WindowEvent::MouseWheel { delta, .. } if !taken => self.zoom(delta, ground, &view),
            _ => {}
        }
    }

    fn gesture_for(&self, button: MouseButton, ground: Ground, view: &View) -> Gesture {
        if button == MouseButton::Right || self.walking {
            return Gesture::Look;
        }
        // The left button drags a globe and orbits a plane. The other does the other.
        let is_other = button == MouseButton::Middle || self.modifiers.control_key();
        let orbits = if ground.shape.is_globe() { is_other } else { !is_other };
        let gesture = if orbits {
            let in_the_middle = ground.pick_with_models(view, view.lens.principal_px);
            in_the_middle.or_else(|| self.under_cursor(ground, view)).map(Gesture::Orbit)
        } else {
            self.under_cursor(ground, view).map(Gesture::Drag)
        };
        // There is nothing to hold in the sky.
        gesture.unwrap_or(Gesture::Look)
    }

    fn move_cursor(&mut self, cursor: DVec2, ground: Ground, view: &View) {
        let moved_px = cursor - self.cursor.unwrap_or(cursor);
        self.cursor = Some(cursor);
        let right_and_up_px = DVec2::new(moved_px.x, -moved_px.y);
        self.pose = match self.gesture {
            None => self.pose,
            Some(Gesture::Look) => navigate::look(self.pose, right_and_up_px * (1.5 / view.lens.focal_px).to_degrees()),
            Some(Gesture::Orbit(pivot)) => {
                navigate::orbit(ground.shape, self.pose, pivot, right_and_up_px * ORBIT_DEG_PER_PX)
            }
            Some(Gesture::Drag(held)) => navigate::drag(ground.shape, view, held, cursor),
        };
    }

    fn zoom(&mut self, delta: MouseScrollDelta, ground: Ground, view: &View) {
        let notches = match delta {
            MouseScrollDelta::LineDelta(_, lines) => f64::from(lines),
            MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_NOTCH,
        };
        let target = self
            .under_cursor(ground, view)
            .or_else(|| ground.pick_with_models(view, view.lens.principal_px))
            .unwrap_or_else(|| view.eye + view.axes.z_axis * self.height_m(ground));
        let share_of_way = 1.0 - ZOOM_PER_NOTCH.powf(notches.clamp(-8.0, 8.0));
        self.pose = navigate::zoom(ground.shape, self.pose, target, share_of_way);
        self.walking = false;
        self.glide = None;
    }

    /// Moves by the keys that are held.
    pub fn advance(&mut self, elapsed_s: f64, ground: Ground) {
        let shape = ground.shape;
        self.advance_glide(elapsed_s, ground);
        let way = self.way();
        if way != DVec3::ZERO {
            let step_m = way.normalize() * self.speed_m_per_s(ground) * elapsed_s;
            self.pose = navigate::fly(shape, self.pose, step_m, !self.walking);
        }
        if self.walking {
            let mut coordinates = self.pose.position.xy();
            if !shape.covers(coordinates, 0.0) {
                coordinates = shape.coordinates(shape.locate(coordinates));
            }
            self.pose.position = coordinates.extend(ground.height_m(coordinates) + EYE_HEIGHT_M);
        }
        // Far enough to see the whole terrain as a dot, and no farther, where numbers would overflow.
        let limit_m = 200.0 * shape.extent_m().max_element().max(1000.0);
        self.pose.position = self.pose.position.clamp(DVec3::splat(-limit_m), DVec3::splat(limit_m));
    }

    fn advance_glide(&mut self, elapsed_s: f64, ground: Ground) {
        let Some(Glide { target, share_of_time }) = self.glide.take().filter(|_| !self.is_steering()) else { return };
        let later = (share_of_time + elapsed_s / GLIDE_S).min(1.0);
        let [before, after] = [share_of_time, later].map(|share| share * share * (3.0 - 2.0 * share));
        let share_of_way = 1.0 - GLIDE_LEAVES.powf(after - before);
        let share_of_turn = (after - before) / (1.0 - before).max(f64::EPSILON);
        self.pose = navigate::approach(ground.shape, self.pose, target, share_of_way, share_of_turn);
        self.glide = (later < 1.0).then_some(Glide { target, share_of_time: later });
    }

    /// Starting to walk also levels a steep view and steps onto what it showed.
    pub fn toggle_walking(&mut self, ground: Ground, lens: Lens) {
        self.walking = !self.walking;
        if self.walking && self.pose.pitch_deg < -20.0 {
            let view = View::new(ground.shape, self.pose, lens);
            if let Some(seen) = ground.pick_with_models(&view, lens.principal_px) {
                self.pose = self.pose.moved_to(ground.shape, seen);
            }
            self.pose.pitch_deg = -5.0;
        }
    }

    /// Right, ahead and up, each from -1 to 1.
    fn way(&self) -> DVec3 {
        let axis =
            |more: [KeyCode; 2], less: [KeyCode; 2]| f64::from(self.is_held(more)) - f64::from(self.is_held(less));
        DVec3::new(
            axis([KeyCode::KeyD, KeyCode::ArrowRight], [KeyCode::KeyA, KeyCode::ArrowLeft]),
            axis([KeyCode::KeyW, KeyCode::ArrowUp], [KeyCode::KeyS, KeyCode::ArrowDown]),
            axis([KeyCode::KeyE, KeyCode::PageUp], [KeyCode::KeyQ, KeyCode::PageDown]),
        )
    }

    fn speed_m_per_s(&self, ground: Ground) -> f64 {
        let flying = FLY_HEIGHTS_PER_S * self.height_m(ground).max(2.0 * WALK_M_PER_S);
        let speed = self.speed * if self.walking { WALK_M_PER_S } else { flying };
        if self.modifiers.shift_key() { HURRY * speed } else { speed }
    }

    fn under_cursor(&self, ground: Ground, view: &View) -> Option<DVec3> {
        ground.pick_with_models(view, self.cursor?)
    }

    fn height_m(&self, ground: Ground) -> f64 {
        ground.clearance_m(self.pose.position).abs()
    }

    /// Keys that are pressed with Ctrl, Alt or Super belong to the desktop, or zoom the panel.
    pub fn holds_modifier(&self) -> bool {
        self.modifiers.control_key() || self.modifiers.alt_key() || self.modifiers.super_key()
    }

    /// Ctrl, or Cmd on macOS.
    pub fn holds_command(&self) -> bool {
        self.modifiers == if cfg!(target_os = "macos") { ModifiersState::SUPER } else { ModifiersState::CONTROL }
    }

    fn is_held(&self, keys: [KeyCode; 2]) -> bool {
        keys.iter().any(|key| self.held.contains(key))
    }
}
