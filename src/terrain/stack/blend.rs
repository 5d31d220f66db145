//! How much of a raster shows over those beneath it.

use glam::DVec2;

use super::placed::PlacedRaster;
use crate::formats::SHORE_SAMPLES;
use crate::geo::SampleBox;
use crate::terrain::raster::Survey;
/// The most that an island weighs where it has no data...
const SHORE_WEIGHT: f32 = 0.99;
/// ...so that a store's coverage is at most this there.
pub const SHORE_COVERAGE: u8 = 254;

#[derive(Clone, Debug, PartialEq)]
pub enum Blend {
    /// It lies under everything. Its weight only tells data from large voids.
    Ground,
    /// It fades in over so many samples from its edges and large voids.
    Overlay { feather: f32 },
    /// It shows in full within these boxes, and fades out beyond them, so that none of its data is blended.
    Island { boxes: Vec<SampleBox> },
}

impl Blend {
    /// From 0 to 1, at columns and rows of the raster.
    pub fn weights(&self, placed: &PlacedRaster, survey: &Survey, positions: &[DVec2]) -> Vec<f32> {
        match self {
            Self::Ground if survey.large_void_samples == 0 => vec![1.0; positions.len()],
            Self::Ground => positions.iter().map(|&at| f32::from(survey.clearance(at) > 0.0)).collect(),
            Self::Overlay { feather } => {
                positions.iter().map(|&at| overlay_weight(placed, survey, *feather, at)).collect()
            }
            Self::Island { boxes } => {
                let near = SampleBox::around(positions).map_or_else(Vec::new, |bounds| boxes_reaching(boxes, bounds));
                positions.iter().map(|&at| island_weight(&near, survey, at)).collect()
            }
        }
    }

    /// Whether a place of this weight has the raster's data, and not only a slope or a guess.
    pub fn is_data(&self, weight: f32) -> bool {
        weight > if matches!(self, Self::Island { .. }) { SHORE_WEIGHT } else { 0.0 }
    }
}

/// In samples. It is wide enough to hide a step that the coarser data cannot explain, without eating the overlay.
pub fn usual_feather(overlay: &PlacedRaster, depth_beneath: u8) -> f32 {
    let samples_per_cell_beneath = 2f32.powi(i32::from(overlay.depth) - i32::from(depth_beneath));
    (8.0 * samples_per_cell_beneath).min(overlay.pyramid.extent.extent().min_element() as f32 / 10.0).max(1.0)
}

/// The boxes of an island whose shores reach into `bounds`.
pub fn boxes_reaching(boxes: &[SampleBox], bounds: SampleBox) -> Vec<SampleBox> {
    boxes.iter().copied().filter(|each| each.grown(SHORE_SAMPLES).intersection(bounds).is_some()).collect()
}

fn overlay_weight(placed: &PlacedRaster, survey: &Survey, feather: f32, position: DVec2) -> f32 {
    let to_edge = placed.inside_by(position) as f32;
    if to_edge <= 0.0 {
        return 0.0;
    }
    let to_rim = to_edge.min(survey.clearance(position));
    if to_rim > 0.0 { smoothstep(to_rim / feather) } else { 0.0 }
}

fn island_weight(boxes: &[SampleBox], survey: &Survey, position: DVec2) -> f32 {
    let offshore = boxes.iter().map(|each| each.nearest_to(position).distance(position)).fold(f64::INFINITY, f64::min);
    if offshore < 0.5 && survey.clearance(position) > 0.0 {
        return 1.0;
    }
    SHORE_WEIGHT * smoothstep((1.0 - offshore / SHORE_SAMPLES) as f32)
}

#[inline]
pub fn smoothstep(share: f32) -> f32 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
