//! The labels of vectors, and the names of the body's features. Earlier ones win where there is no room for all.

use std::collections::HashSet;

use egui::{Color32, Rect, Stroke, Vec2, vec2};
use glam::{DVec2, DVec3};

use super::drawing::project;
use super::text_placer::{TextPlacer, WHITE_INK};
use super::viewpoint::{FAR_SIDE_COS, Viewpoint};
use crate::geo::View;
use crate::geo::places::{Form, Landmark};
use crate::world::World;

/// A feature of the body is named while it is so many points across. Any larger, and its middle says little.
const NAMED_SIZES: std::ops::Range<f64> = 24.0..2400.0;
/// A feature is named until its middle faces just away from the eye. See [`Viewpoint::facing_cos`].
const LEAST_NAMED_COS: f64 = -0.02;

/// Of the features in one such box only the first is named, so that the ground still shows.
const BOX_OF_A_NAME: DVec2 = DVec2::new(130.0, 60.0);
/// In points. Of the labels in one such box only the first is tried, since a ray to each would be slow.
const CROWDED_BOX: DVec2 = DVec2::new(24.0, 12.0);
const MOST_TRIED: usize = 600;
const FONT_SIZE: f32 = 14.0;
const FEATURE_DOT_RADIUS: f32 = 2.5;

pub struct Label {
    /// Among the world's.
    landmark: usize,
    /// In world space.
    at: DVec3,
}

pub fn are_shown(world: &World) -> bool {
    world.source.landmarks.iter().any(|landmark| is_wanted(world, landmark))
}

fn is_wanted(world: &World, landmark: &Landmark) -> bool {
    landmark.vector.map_or(world.scene.view.labels, |vector| world.scene.vector[vector].label.is_some())
}

pub fn in_sight(viewpoint: Viewpoint) -> Vec<Label> {
    let mut labels = Vec::new();
    let mut boxes = HashSet::new();
    let mut boxes_of_names = HashSet::new();
    for (index, landmark) in viewpoint.world.source.landmarks.iter().enumerate() {
        if !is_wanted(viewpoint.world, landmark) || boxes.len() == MOST_TRIED {
            continue;
        }
        let at = viewpoint.on_ground(landmark.coordinates);
        let Some(pixel) = viewpoint.pixel_of(at) else { continue };
        let facing_cos = viewpoint.facing_cos(at);
        let is_seen = match landmark.vector {
            // Its middle may well be hidden where most of it shows.
            None => {
                let size = landmark.diameter_m / viewpoint.metres_per_pixel_at(at) / viewpoint.pixels_per_point;
                let own_box = (pixel / viewpoint.pixels_per_point / BOX_OF_A_NAME).as_ivec2();
                facing_cos > LEAST_NAMED_COS && NAMED_SIZES.contains(&size) && boxes_of_names.insert(own_box)
            }
            Some(_) => {
                let is_round_the_back = viewpoint.ground.shape.is_globe() && facing_cos < FAR_SIDE_COS;
                let own_box = (pixel / viewpoint.pixels_per_point / CROWDED_BOX).as_ivec2();
                !is_round_the_back && boxes.insert(own_box) && viewpoint.sees(at)
            }
        };
        if is_seen {
            labels.push(Label { landmark: index, at });
        }
    }
    labels
}

pub fn paint(placer: &mut TextPlacer, world: &World, view: &View, labels: &[Label]) {
    let painter = placer.painter;
    let placed = labels.iter().filter_map(|label| {
        let landmark = world.source.landmarks.get(label.landmark).filter(|landmark| is_wanted(world, landmark))?;
        Some((landmark, project(painter, view, label.at)?))
    });
    for (landmark, point) in placed {
        let mark_radius = match landmark.vector.map(|vector| &world.scene.vector[vector]) {
            Some(vector) if landmark.form == Form::Point => vector.size as f32 / 2.0 / painter.pixels_per_point(),
            Some(vector) => vector.width as f32 / 2.0 / painter.pixels_per_point(),
            None => FEATURE_DOT_RADIUS,
        };
        let text = placer.lay_out(&landmark.name, FONT_SIZE);
        let reach = text.size() / 2.0 + Vec2::splat(mark_radius + 4.5);
        let beside = [vec2(reach.x, 0.0), vec2(-reach.x, 0.0), vec2(0.0, -reach.y), vec2(0.0, reach.y)];
        // A polygon's middle has no mark to keep clear of.
        let on_it = landmark.vector.filter(|_| landmark.form == Form::Area).map(|_| Vec2::ZERO);
        if !on_it.into_iter().chain(beside).any(|shift| placer.write(&text, point + shift, 0.0, WHITE_INK)) {
            continue;
        }
        placer.reserve(Rect::from_center_size(point, Vec2::splat(2.0 * mark_radius)));
        if landmark.vector.is_none() {
            painter.circle(point, FEATURE_DOT_RADIUS, Color32::WHITE, Stroke::new(1.0, Color32::BLACK));
        }
    }
}
