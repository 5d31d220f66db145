//! Heights and colour as they are drawn: each raster filled, feathered and laid over those beneath it.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;

use crate::geo::{NO_BOUNDS, Node, SampleBox, Shape, union};
use crate::scene::Interpolation;
use crate::terrain::raster::{Sampling, Survey};
use crate::terrain::stack::{Blend, PlacedRaster, Placement, RasterIndex, boxes_reaching};
/// Without overviews, each level that fills voids costs reading four times as much round them.
const MOST_AVERAGED_FILL_LEVELS: usize = 2;
/// Enough to fill any void that is too small to be left out of a picture.
const COLOR_FILL_LEVELS: usize = 5;

/// A raster of heights or colour, with how it meets those beneath it.
#[derive(Clone)]
pub struct DrawnRaster {
    pub placed: PlacedRaster,
    pub survey: Arc<Survey>,
    pub blend: Blend,
    /// A finer raster that lies beneath it in the list. This one shows only where that has no data.
    pub hidden_by: Option<Arc<DrawnRaster>>,
}

/// From the bottom up.
#[derive(Clone)]
pub struct DrawnRasters {
    pub all: Vec<DrawnRaster>,
    shape: Shape,
    index: RasterIndex,
}

impl DrawnRasters {
    pub fn new(shape: Shape, all: Vec<DrawnRaster>) -> Self {
        Self { index: RasterIndex::of(all.iter().map(|each| each.placed.reach)), shape, all }
    }

    /// Those that are near a node, in no order. It never waits.
    pub fn near(&self, node: Node) -> impl Iterator<Item = &DrawnRaster> {
        self.index
            .near(&self.shape, node)
            .map(|place| &self.all[place])
            .filter(move |each| each.placed.reach.is_near(node))
    }

    /// Those that may have a part in a tile, from the bottom up.
    pub fn touching(&self, node: Node) -> impl Iterator<Item = &DrawnRaster> {
        let mut places: Vec<usize> = self.index.near(&self.shape, node).collect();
        places.sort_unstable();
        places.into_iter().map(|place| &self.all[place]).filter(move |each| each.placed.reach.touches(node))
    }

    /// The lowest and highest height that the surveys saw.
    pub fn range_m(&self) -> [f32; 2] {
        self.all.iter().map(|each| each.survey.range.map(|end| end + each.placed.offset_m)).fold(NO_BOUNDS, union)
    }

    /// The first tile level that is as fine as all of them.
    pub fn depth(&self) -> Option<u8> {
        self.all.iter().map(|each| each.placed.depth).max()
    }
}

impl DrawnRaster {
    /// If it is read on demand. On coarser levels, the ground's own error outweighs that of a small overlay.
    pub fn first_estimated_level(&self, base_level: u8) -> u8 {
        if self.blend == Blend::Ground { 0 } else { base_level.min(self.placed.depth) }
    }

    pub fn new(placed: PlacedRaster, survey: Survey, blend: Blend) -> Self {
        Self { placed, survey: Arc::new(survey), blend, hidden_by: None }
    }

    /// False only if the tile and its apron hold none of the raster. It is slower and tighter than its reach.
    pub fn may_touch(&self, node: Node) -> Result<bool> {
        let PlacedRaster { placement, shape, .. } = &self.placed;
        let bends = !matches!(placement, Placement::Affine(_));
        // Tiles this large bend too much in a map's coordinates to be bounded by a few points.
        if self.blend == Blend::Ground || bends && node.level < 3 {
            return Ok(true);
        }
        // The points reach 2% past each edge, and so past the apron.
        let shares = SampleBox { low: DVec2::splat(-0.02), high: DVec2::splat(1.02) }.points(if bends { 9 } else { 2 });
        let found = placement.locate(shape, shares.map(|share| node.point(share)))?;
        let Some(bounds) = SampleBox::around(&found) else { return Ok(false) };
        // The tile may bulge between the points.
        let bounds = bounds.grown_by(bounds.extent() * 0.05);
        Ok(match &self.blend {
            Blend::Island { boxes } => !boxes_reaching(boxes, bounds).is_empty(),
            _ => self.survey.has_data_in(bounds),
        })
    }

    /// Where each sample of a tile lies in the raster, and how much the raster weighs there.
    pub fn weigh(&self, node: Node) -> Result<(Vec<DVec2>, Vec<f32>)> {
        let positions = self.placed.placement.locate_tile(&self.placed.shape, node)?;
        let mut weights = self.blend.weights(&self.placed, &self.survey, &positions);
        if let Some(finer) = &self.hidden_by {
            for (weight, finer_weight) in weights.iter_mut().zip(finer.weigh(node)?.1) {
                *weight *= f32::from(!finer.blend.is_data(finer_weight));
            }
        }
        Ok((positions, weights))
    }

    /// Lays the raster's part of a tile over `channels`, which is empty where nothing lies yet. Returns its weights.
    pub fn lay_over(&self, channels: &mut Vec<Vec<f32>>, node: Node, how: Sampling) -> Result<Vec<f32>> {
        let pyramid = &self.placed.pyramid;
        let (mut positions, weights) = self.weigh(node)?;
        // The ground has a height even in its voids.
        if self.blend != Blend::Ground || !pyramid.holds_values() {
            for (position, &weight) in positions.iter_mut().zip(&weights) {
                *position = if weight == 0.0 { DVec2::NAN } else { self.placed.edges.nearest_to(*position) };
            }
        }
        let how = Sampling { last_fill_level: self.last_fill_level(), ..how };
        let own = if pyramid.holds_values() {
            vec![self.heights_m(&positions, node.level, how)?]
        } else {
            let sums = self.placed.sample(&positions, node.level, how)?;
            (0..3).map(|channel| sums.iter().map(|sum| sum[channel] / sum.w).collect()).collect()
        };
        lay_over(channels, own, &weights);
        Ok(weights)
    }

    /// Past this level of the raster, the survey's guess fills voids.
    fn last_fill_level(&self) -> usize {
        let pyramid = &self.placed.pyramid;
        if !pyramid.holds_values() {
            return COLOR_FILL_LEVELS;
        }
        let of_survey = pyramid.level_for(self.survey.cell_samples) as usize;
        of_survey.min(pyramid.overview_count().max(MOST_AVERAGED_FILL_LEVELS))
    }

    /// With the voids filled. NaN for a NaN position, unless this is the ground.
    fn heights_m(&self, positions: &[DVec2], tile_level: u8, how: Sampling) -> Result<Vec<f32>> {
        let placed = &self.placed;
        // Nearly every sample of an import is found this way.
        let is_plain = placed.raster().storage.is_none() && how.interpolation == Interpolation::Linear;
        let mut heights_m = if is_plain && placed.pyramid.level_for(placed.cell_samples(tile_level)) <= 0.0 {
            placed.pyramid.plain_values(positions)?
        } else {
            vec![f32::NAN; positions.len()]
        };
        let is_open =
            |&index: &usize| heights_m[index].is_nan() && (self.blend == Blend::Ground || !positions[index].is_nan());
        let open: Vec<usize> = (0..positions.len()).filter(is_open).collect();
        let open_positions: Vec<DVec2> = open.iter().map(|&index| positions[index]).collect();
        for (index, sum) in open.into_iter().zip(placed.sample(&open_positions, tile_level, how)?) {
            let guess_m = || self.survey.guess(positions[index].max(DVec2::NEG_ONE));
            heights_m[index] = if sum.w == 1.0 { sum.x } else { sum.x + (1.0 - sum.w) * guess_m() };
        }
        heights_m.iter_mut().for_each(|height_m| *height_m += placed.offset_m);
        Ok(heights_m)
    }
}

/// Mixes `above` into `beneath` by the weights. NaN is nothing.
pub fn lay_over(beneath: &mut Vec<Vec<f32>>, above: Vec<Vec<f32>>, weights: &[f32]) {
    if beneath.is_empty() {
        *beneath = above;
        return;
    }
    for (lower_channel, upper_channel) in beneath.iter_mut().zip(above) {
        for ((lower, upper), &weight) in lower_channel.iter_mut().zip(upper_channel).zip(weights) {
            if weight <= 0.0 || upper.is_nan() {
                continue;
            }
            if lower.is_nan() || weight == 1.0 {
                *lower = upper;
            } else {
                *lower += (upper - *lower) * weight;
            }
        }
    }
}
