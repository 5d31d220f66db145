//! Leads from a raster's even grid to the samples that its file really has.

use glam::{DAffine2, DVec2, Vec2Swizzles};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Regridding {
    /// The samples are those of an overview.
    Affine(DAffine2),
    /// Each axis lists where the file's samples lie along the even grid, in rising order.
    Axes { east: Vec<f64>, north: Vec<f64>, transposed: bool },
}

impl Regridding {
    /// From a position on the even grid to the file's column and row.
    pub fn to_file(&self, position: DVec2) -> DVec2 {
        match self {
            Self::Affine(to_file) => to_file.transform_point2(position),
            Self::Axes { east, north, transposed } => {
                let found = DVec2::new(position_among(east, position.x), position_among(north, position.y));
                if *transposed { found.yx() } else { found }
            }
        }
    }
}

fn position_among(places: &[f64], wanted: f64) -> f64 {
    if places.len() < 2 {
        return 0.0;
    }
    let before = places.partition_point(|&place| place <= wanted).clamp(1, places.len() - 1) - 1;
    before as f64 + ((wanted - places[before]) / (places[before + 1] - places[before])).clamp(0.0, 1.0)
}
