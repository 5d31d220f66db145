//! The line or polygon that is being clicked, and its measurement.

use anyhow::Result;
use egui::{Color32, Painter, Pos2, Stroke};
use glam::{DVec2, DVec3};

use super::BackgroundJob;
use crate::geo::{Route, View};
use crate::lod::Ground;
use crate::support::{Progress, hidden};
use crate::tools::figure::paint_edge;
use crate::tools::measure::{Area, Measurement, Profile, Reference, points_along};
use crate::world::World;

const DRAWN_POINTS: u32 = 400;
const COLOR: Color32 = Color32::from_rgb(255, 80, 200);

#[derive(Default)]
pub struct Ruler {
    pub is_polygon: bool,
    /// In the terrain's coordinates. Change them through [`Ruler::edit`].
    pub corners: Vec<DVec2>,
    /// The measurement of the corners as they now are, or why they have none.
    pub outcome: Option<Result<Measurement, String>>,
    /// Whether that has been written to a file.
    pub is_saved: bool,
    /// Measuring reads the source's files.
    measuring: BackgroundJob<Measurement>,
    is_outdated: bool,
    /// The terrain's coordinates along the geodesics between the corners.
    outline: Vec<DVec2>,
    /// The corners and the outline on the ground, in world space.
    draped_corners: Vec<DVec3>,
    draped_outline: Vec<DVec3>,
}

/// A change to what is measured.
#[derive(Clone, Copy)]
pub enum RulerEdit {
    Add(DVec2),
    Undo,
    Clear,
    SetPolygon(bool),
    /// The terrain's heights have changed.
    Refresh,
}

impl Ruler {
    pub fn edit(&mut self, edit: RulerEdit) {
        match edit {
            RulerEdit::Add(corner) => self.corners.push(corner),
            RulerEdit::Undo => drop(self.corners.pop()),
            RulerEdit::Clear => self.corners.clear(),
            RulerEdit::SetPolygon(is_polygon) => self.is_polygon = is_polygon,
            RulerEdit::Refresh => {}
        }
        self.is_saved &= matches!(edit, RulerEdit::Refresh);
        self.outcome = None;
        self.is_outdated = true;
    }

    pub fn is_busy(&self) -> bool {
        self.is_outdated || self.measuring.is_under_way()
    }

    /// Waits until the corners as they now are have been measured.
    pub fn finish(&mut self, world: &World) -> Result<()> {
        while self.is_busy() {
            self.follow(world)?;
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        Ok(())
    }

    /// Call in every frame.
    pub fn follow(&mut self, world: &World) -> Result<()> {
        if let Some(outcome) = self.measuring.poll().filter(|_| !self.is_outdated) {
            self.outcome = Some(outcome.map_err(|error| hidden(&format!("{error:#}"))));
        }
        if !self.is_outdated || self.measuring.is_under_way() {
            return Ok(());
        }
        self.is_outdated = false;
        self.outline.clear();
        let mut corners = self.corners.clone();
        world.locator().to_given(&mut corners)?;
        if corners.len() < 2 {
            return Ok(());
        }
        let closing = if self.is_polygon { &corners[..1] } else { &[] };
        self.outline = points_along(&world.geodesy(), &[&corners, closing].concat(), DRAWN_POINTS);
        world.locator().to_terrain(&mut self.outline)?;
        let world = world.clone();
        if !self.is_polygon {
            self.measuring
                .start(move || Profile::along(&world, &Route::of_corners(&corners), None).map(Measurement::Line));
        } else if corners.len() > 2 {
            self.measuring.start(move || {
                Area::around(&world, &corners, Reference::Outline, Progress::hidden()).map(Measurement::Polygon)
            });
        }
        Ok(())
    }

    pub fn drape_on(&mut self, ground: Ground) {
        let on_ground = |&at: &DVec2| ground.shape.to_world(at.extend(ground.height_m(at)));
        self.draped_corners = self.corners.iter().map(on_ground).collect();
        self.draped_outline = self.outline.iter().filter(|at| at.is_finite()).map(on_ground).collect();
    }

    /// Ridges do not hide it, so that all of what is measured shows.
    pub fn paint(&self, painter: &Painter, view: &View) {
        for ends in self.draped_outline.windows(2) {
            paint_edge(painter, view, [ends[0], ends[1]], Stroke::new(2.0, COLOR));
        }
        for pixel in self.draped_corners.iter().filter_map(|&corner| view.project(corner)) {
            let point = pixel.as_vec2() / painter.pixels_per_point();
            painter.circle(Pos2::new(point.x, point.y), 4.0, Color32::WHITE, Stroke::new(1.5, COLOR));
        }
    }
}
