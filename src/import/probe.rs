//! Heights straight from a terrain's files, which no resampling into tiles has touched.

use anyhow::{Context, Result};
use glam::DVec2;
use indicatif::ProgressBar;

use super::blend::{Blend, edges_of};
use super::inputs::Elevation;
use super::layout::Layout;
use super::notes::Notes;
use super::placement::Placement;
use super::raster::Raster;
use super::survey::Survey;
use crate::geo::{FacePoint, Shape};
use crate::scene::TerrainSettings;
use crate::tiles::Manifest;

pub enum SourceHeight {
    /// Bilinear between the file's own samples.
    Metres(f32),
    /// In the rim where an overlay fades into what lies beneath. Only the store knows the mix.
    Blended,
    /// The store knows whether it was filled.
    Void,
    Outside,
}

pub struct SourceProbe {
    shape: Shape,
    source: Raster,
    source_placement: Placement,
    /// From the top down.
    overlays: Vec<Overlay>,
}

struct Overlay {
    raster: Raster,
    placement: Placement,
    blend: Blend,
    /// Made when a point first falls on the overlay.
    survey: Option<Survey>,
}

impl SourceProbe {
    /// `manifest` is that of the store which was made from `terrain`.
    pub fn open(terrain: &TerrainSettings, manifest: &Manifest) -> Result<Self> {
        // The store has said all this already.
        let notes = &mut Notes::default();
        let Elevation { mut source, overlays } = Elevation::open(terrain, notes)?;
        let layout = Layout::of(&mut source, terrain, notes)?;
        let mut rasters: Vec<Option<Raster>> = overlays.into_iter().map(|overlay| Some(overlay.raster)).collect();
        let mut overlays = Vec::new();
        for laid in manifest.overlays.iter().rev() {
            let raster = rasters.get_mut(laid.index).and_then(Option::take);
            let mut raster = raster.context("the terrain's files changed while they were read")?;
            raster.offset += laid.offset_m;
            let placement = layout.placement(&raster)?;
            let blend = Blend::Overlay { feather: laid.feather_samples };
            overlays.push(Overlay { raster, placement, blend, survey: None });
        }
        Ok(Self { shape: layout.shape, source_placement: layout.source_placement(&source)?, source, overlays })
    }

    /// Puts the value of the topmost file that has data there in place of each NaN. Nothing is blended or filled.
    pub fn fill_measured(&self, points: &[FacePoint], heights_m: &mut [f32]) -> Result<()> {
        let overlays = self.overlays.iter().map(|overlay| (&overlay.raster, &overlay.placement));
        for (raster, placement) in overlays.chain([(&self.source, &self.source_placement)]) {
            let open: Vec<usize> = (0..points.len()).filter(|&index| heights_m[index].is_nan()).collect();
            let samples = placement.locate(&self.shape, open.iter().map(|&index| points[index]))?;
            let edges = edges_of(raster);
            let on_raster = open.into_iter().zip(samples).filter(|&(_, sample)| edges.contains(sample));
            let (indices, samples): (Vec<usize>, Vec<DVec2>) = on_raster.unzip();
            for (index, height_m) in indices.into_iter().zip(raster.heights_at(&samples)?) {
                heights_m[index] = height_m;
            }
        }
        Ok(())
    }

    pub fn read(&mut self, point: FacePoint) -> Result<SourceHeight> {
        for overlay in &mut self.overlays {
            let Some(sample) = sample_on(&overlay.raster, &overlay.placement, &self.shape, point)? else { continue };
            let survey = match &mut overlay.survey {
                Some(survey) => survey,
                empty => empty.insert(Survey::new(&overlay.raster, &ProgressBar::hidden())?),
            };
            let weight = overlay.blend.weights(&overlay.raster, survey, &[sample])[0];
            if weight == 1.0 {
                return height_at(&overlay.raster, sample);
            }
            if weight > 0.0 {
                return Ok(SourceHeight::Blended);
            }
        }
        match sample_on(&self.source, &self.source_placement, &self.shape, point)? {
            Some(sample) => height_at(&self.source, sample),
            None => Ok(SourceHeight::Outside),
        }
    }
}

/// The column and row of a point, if it lies on the raster.
fn sample_on(raster: &Raster, placement: &Placement, shape: &Shape, point: FacePoint) -> Result<Option<DVec2>> {
    let sample = placement.locate(shape, std::iter::once(point))?[0];
    Ok(edges_of(raster).contains(sample).then_some(sample))
}

fn height_at(raster: &Raster, sample: DVec2) -> Result<SourceHeight> {
    let height_m = raster.height_at(sample)?;
    Ok(if height_m.is_nan() { SourceHeight::Void } else { SourceHeight::Metres(height_m) })
}
