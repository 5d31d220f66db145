//! The few facts about a terrain that drawing it takes.

use glam::{DMat3, UVec2};

use crate::constants::TILE_BITS;
use crate::geo::{Body, Graticule, WorldShape};

/// None of it changes while the terrain is open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terrain {
    pub shape: WorldShape,
    pub graticule: Graticule,
    /// Columns and rows of the source.
    pub size: UVec2,
    /// Of the measured data, before exaggeration.
    pub height_range_m: [f64; 2],
    /// Of the body, where the source names one.
    pub body_radius_m: Option<f64>,
    /// Turns directions of the body into world space, at the middle of a plane. `None` unless it is georeferenced.
    pub body_to_world: Option<DMat3>,
    /// The deepest tile level that has measured heights.
    pub deepest_data_level: u8,
    /// Measured heights cover the whole terrain down to this level. Deeper ones lie only under overlays.
    pub base_level: u8,
    pub deepest_color_level: Option<u8>,
    /// Whether any of it may have no measured height.
    pub has_voids: bool,
    /// Whether its coarser tiles say how far the finer data stands above them.
    pub has_crests: bool,
    /// The strength of invented relief.
    pub detail: f64,
}

impl Terrain {
    /// Known by its radius. Terrain that names no body looks like Earth's, unless it is over 1000 km wide.
    pub fn body(&self) -> Body {
        let is_vast = self.shape.extent_m().max_element() > 1e6;
        self.body_radius_m.map_or(if is_vast { Body::Other } else { Body::Earth }, Body::of_radius)
    }

    /// `None` unless it has longitudes and latitudes.
    pub fn known_body(&self) -> Option<Body> {
        self.body_to_world.map(|_| self.body_radius_m.map_or(Body::Other, Body::of_radius))
    }

    /// Whether its tiles say what covers each sample.
    pub fn has_cover(&self) -> bool {
        self.has_voids || self.detail > 0.0
    }

    /// The longer side of a cell of a tile level.
    pub fn cell_size_m(&self, tile_level: i32) -> f64 {
        self.shape.root_size_m().max_element() / f64::from(1 << TILE_BITS) * 0.5f64.powi(tile_level)
    }
}
