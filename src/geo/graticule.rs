//! The coordinates that grid lines are drawn in: a map's own, so that they match any other map of the place.

use glam::{DAffine2, DVec2};

use super::georef::{Crs, is_foot};
use super::locator::Locator;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Graticule {
    /// From the terrain's coordinates.
    pub from_terrain: DAffine2,
    /// As it follows a number.
    pub unit: &'static str,
}

impl Graticule {
    pub const METRES: Self = Self { from_terrain: DAffine2::IDENTITY, unit: " m" };
    const DEGREE: &str = "\u{b0}";

    pub fn of(locator: Locator) -> Self {
        let Some(georef) = locator.georef else {
            return Self { unit: if locator.shape.is_globe() { Self::DEGREE } else { " m" }, ..Self::METRES };
        };
        let to_samples = DAffine2::from_scale(locator.spacing_m().recip());
        let from_terrain = georef.sample_to_map() * to_samples;
        // An equirectangular map is held as a grid of degrees, and its own coordinates are far larger numbers.
        let is_equirectangular = georef.named.as_ref().is_some_and(|named| named.from_degrees.x_axis.length() > 10.0);
        match (&georef.crs, georef.units_per_turn().filter(|_| !is_equirectangular)) {
            (_, Some(turn)) => Self {
                from_terrain: DAffine2::from_scale(DVec2::splat(360.0 / turn)) * from_terrain,
                unit: Self::DEGREE,
            },
            (&Crs::Projected { metres_per_unit, .. }, _) if is_foot(metres_per_unit) => {
                Self { from_terrain, unit: " ft" }
            }
            (&Crs::Projected { metres_per_unit, .. }, _) => {
                Self { from_terrain: DAffine2::from_scale(DVec2::splat(metres_per_unit)) * from_terrain, unit: " m" }
            }
            _ => Self { from_terrain, unit: " m" },
        }
    }

    pub fn is_in_degrees(&self) -> bool {
        self.unit == Self::DEGREE
    }
}
