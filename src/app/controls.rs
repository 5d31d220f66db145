//! Turns the mouse and held keys into camera motion.

use std::collections::HashSet;

use glam::{DVec2, DVec3, Vec3Swizzles};
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use super::navigate;
use crate::geo::{Lens, Pose, View};
use crate::lod::Planner;

const EYE_HEIGHT_M: f64 = 1.8;
const WALK_M_PER_S: f64 = 4.0;
/// Flying covers this many heights above the ground a second.
const FLY_HEIGHTS_PER_S: f64 = 1.0;
const ORBIT_DEG_PER_PX: f64 = 0.25;
const ZOOM_PER_NOTCH: f64 = 0.82;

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
    pub cursor: Option<DVec2>,
    held: HashSet<KeyCode>,
    gesture: Option<Gesture>,
}

impl Controls {
    pub fn new(pose: Pose) -> Self {
        Self { pose, walking: false, cursor: None, held: HashSet::new(), gesture: None }
    }

    /// An event that the panel has `taken` starts nothing, but still ends what it would end.
    pub fn handle(&mut self, event: &WindowEvent, taken: bool, planner: &Planner, lens: Lens) {
        let (shape, view) = (planner.shape, View::new(&planner.shape, self.pose, lens));
        let under_cursor = || planner.pick(&view, self.cursor?);
        let in_the_middle = || planner.pick(&view, lens.principal_px);
        match *event {
            WindowEvent::KeyboardInput {
                event: winit::event::KeyEvent { physical_key: PhysicalKey::Code(key), state, .. },
                ..
            } => {
                if state.is_pressed() && !taken {
                    self.held.insert(key)
                } else {
                    self.held.remove(&key)
                };
            }
            WindowEvent::Focused(false) => {
                self.held.clear();
                self.gesture = None;
            }
            WindowEvent::MouseInput { state, .. } if taken || !state.is_pressed() => self.gesture = None,
            WindowEvent::MouseInput { button, .. } => {
                let second =
                    button == MouseButton::Middle || self.is_held([KeyCode::ControlLeft, KeyCode::ControlRight]);
                let gesture = match (button == MouseButton::Right || self.walking, shape.radius_m().is_some() == second)
                {
                    (true, _) => None,
                    (false, true) => in_the_middle().or_else(under_cursor).map(Gesture::Orbit),
                    (false, false) => under_cursor().map(Gesture::Drag),
                };
                self.gesture = gesture.or(Some(Gesture::Look));
            }
            WindowEvent::CursorMoved { position, .. } => {
                let cursor = DVec2::new(position.x, position.y);
                let turn_px = (cursor - self.cursor.replace(cursor).unwrap_or(cursor)) * DVec2::new(1.0, -1.0);
                self.pose = match self.gesture {
                    None => self.pose,
                    Some(Gesture::Look) => navigate::look(self.pose, turn_px * (1.5 / lens.focal_px).to_degrees()),
                    Some(Gesture::Orbit(pivot)) => {
                        navigate::orbit(&shape, self.pose, pivot, turn_px * ORBIT_DEG_PER_PX)
                    }
                    Some(Gesture::Drag(held)) => navigate::drag(&shape, &view, held, cursor),
                };
            }
            WindowEvent::CursorLeft { .. } if self.gesture.is_none() => self.cursor = None,
            WindowEvent::MouseWheel { delta, .. } if !taken => {
                let notches = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => f64::from(lines),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / 40.0,
                };
                let target = under_cursor()
                    .or_else(in_the_middle)
                    .unwrap_or_else(|| view.eye + view.axes.z_axis * self.height_m(planner));
                self.pose =
                    navigate::zoom(&shape, self.pose, target, 1.0 - ZOOM_PER_NOTCH.powf(notches.clamp(-8.0, 8.0)));
                self.walking = false;
            }
            _ => {}
        }
    }

    pub fn advance(&mut self, elapsed_s: f64, planner: &Planner) {
        let axis =
            |more: [KeyCode; 2], less: [KeyCode; 2]| f64::from(self.is_held(more)) - f64::from(self.is_held(less));
        let way = DVec3::new(
            axis([KeyCode::KeyD, KeyCode::ArrowRight], [KeyCode::KeyA, KeyCode::ArrowLeft]),
            axis([KeyCode::KeyW, KeyCode::ArrowUp], [KeyCode::KeyS, KeyCode::ArrowDown]),
            axis([KeyCode::KeyE, KeyCode::PageUp], [KeyCode::KeyQ, KeyCode::PageDown]),
        );
        if way != DVec3::ZERO {
            let speed = if self.walking {
                WALK_M_PER_S
            } else {
                FLY_HEIGHTS_PER_S * self.height_m(planner).max(2.0 * WALK_M_PER_S)
            };
            let hurry = if self.is_held([KeyCode::ShiftLeft, KeyCode::ShiftRight]) { 5.0 } else { 1.0 };
            self.pose =
                navigate::fly(&planner.shape, self.pose, way.normalize() * speed * hurry * elapsed_s, !self.walking);
        }
        if self.walking {
            let coordinates = self.pose.position.xy();
            let on_map = if planner.shape.covers(coordinates, 0.0) {
                coordinates
            } else {
                planner.shape.coordinates(planner.shape.locate(coordinates))
            };
            self.pose.position = on_map.extend(planner.ground_m(on_map) + EYE_HEIGHT_M);
        }
        // Far enough to see the whole terrain as a dot, and no farther, where numbers would overflow.
        let limit_m = 200.0 * planner.shape.extent_m().max_element().max(1000.0);
        self.pose.position = self.pose.position.clamp(DVec3::splat(-limit_m), DVec3::splat(limit_m));
    }

    /// Starting to walk also levels a steep view and steps onto what it showed.
    pub fn toggle_walking(&mut self, planner: &Planner, lens: Lens) {
        self.walking = !self.walking;
        if self.walking && self.pose.pitch_deg < -20.0 {
            let seen = planner.pick(&View::new(&planner.shape, self.pose, lens), lens.principal_px);
            self.pose =
                Pose { pitch_deg: -5.0, ..seen.map_or(self.pose, |point| self.pose.moved_to(&planner.shape, point)) };
        }
    }

    fn height_m(&self, planner: &Planner) -> f64 {
        (self.pose.position.z - planner.ground_m(self.pose.position.xy())).abs()
    }

    fn is_held(&self, keys: [KeyCode; 2]) -> bool {
        keys.iter().any(|key| self.held.contains(key))
    }
}
