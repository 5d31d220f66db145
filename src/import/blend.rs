//! How much of a layer shows over those beneath it.

use glam::DVec2;

use super::raster::Raster;
use super::sample_box::SampleBox;
use super::survey::Survey;

/// Samples over which an island slopes down to the ground around it.
pub const SHORE_SAMPLES: f64 = 64.0;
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
    pub fn weights(&self, raster: &Raster, survey: &Survey, positions: &[DVec2]) -> Vec<f32> {
        match self {
            Self::Ground if survey.large_void_samples == 0 => vec![1.0; positions.len()],
            Self::Ground => positions.iter().map(|&at| f32::from(survey.clearance(at) > 0.0)).collect(),
            Self::Overlay { feather } => {
                let edges = edges_of(raster);
                positions.iter().map(|&at| overlay_weight(edges, survey, *feather, at)).collect()
            }
            Self::Island { boxes } => {
                let near = SampleBox::around(positions).map_or_else(Vec::new, |bounds| boxes_reaching(boxes, bounds));
                positions.iter().map(|&at| island_weight(&near, survey, at)).collect()
            }
        }
    }
}

/// In samples. It is wide enough to hide a step that the coarser data cannot explain, without eating the overlay.
pub fn usual_feather(cells: SampleBox, level: u8, level_beneath: u8) -> f32 {
    let samples_per_cell_beneath = 2f32.powi(i32::from(level) - i32::from(level_beneath));
    (8.0 * samples_per_cell_beneath).min(cells.extent().min_element() as f32 / 10.0).max(1.0)
}

/// The boxes of an island whose shores reach into `bounds`.
pub fn boxes_reaching(boxes: &[SampleBox], bounds: SampleBox) -> Vec<SampleBox> {
    boxes.iter().copied().filter(|each| each.grown(SHORE_SAMPLES).intersection(bounds).is_some()).collect()
}

/// The raster's cells, without end where it goes round the globe or reaches a pole.
pub fn edges_of(raster: &Raster) -> SampleBox {
    let mut edges = raster.cells();
    let Some(georef) = &raster.georef else { return edges };
    if georef.columns_per_turn().is_some() {
        edges.low.x = f64::NEG_INFINITY;
        edges.high.x = f64::INFINITY;
    }
    if georef.covers_globe() || georef.is_polar_row(0) {
        edges.low.y = f64::NEG_INFINITY;
    }
    if georef.covers_globe() || georef.is_polar_row(raster.size.y - 1) {
        edges.high.y = f64::INFINITY;
    }
    edges
}

fn overlay_weight(edges: SampleBox, survey: &Survey, feather: f32, sample: DVec2) -> f32 {
    if !sample.is_finite() {
        return 0.0;
    }
    let to_edge = (sample - edges.low).min(edges.high - sample).min_element() as f32;
    let to_rim = to_edge.min(survey.clearance(sample));
    if to_rim > 0.0 { smoothstep(to_rim / feather) } else { 0.0 }
}

fn island_weight(boxes: &[SampleBox], survey: &Survey, sample: DVec2) -> f32 {
    let offshore = boxes.iter().map(|each| each.nearest_to(sample).distance(sample)).fold(f64::INFINITY, f64::min);
    if offshore < 0.5 && survey.clearance(sample) > 0.0 {
        return 1.0;
    }
    SHORE_WEIGHT * smoothstep((1.0 - offshore / SHORE_SAMPLES) as f32)
}

pub fn smoothstep(share: f32) -> f32 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
