//! Draws the samples of one piece of a picture, and reads them back into its channels.

use anyhow::Result;
use glam::{DVec2, UVec2, Vec3};
use rayon::prelude::*;

use super::Channel;
use super::average::{Average, sample_shifts_px};
use super::piece::Piece;
use crate::engine::{Engine, FrameStats};
use crate::render::{Destination, Distances, Overlay, Picture, Readback, RenderSettings};

/// Samples that are drawn before any is read. Each needs a readback, so this bounds their memory.
const BATCH_SAMPLES: usize = 8;

/// The least rows that one thread prefaults.
const PREFAULT_ROWS: usize = 128;

/// With room for all that these channels need drawn. A sensor makes the colours from the radiance.
pub fn blank_picture(size: UVec2, channels: &[Channel], has_sensor: bool) -> Picture {
    let room = |is_wanted: bool| if is_wanted { size.element_product() as usize } else { 0 };
    let any_of = |wanted: &[Channel]| wanted.iter().any(|channel| channels.contains(channel));
    Picture {
        size,
        rgba: vec![[0; 4]; room(any_of(&[Channel::Color]) && !has_sensor)],
        distance_m: vec![0.0; room(any_of(&[Channel::Depth, Channel::Position]))],
        normal: vec![[0.0; 3]; room(any_of(&[Channel::Normal]))],
        label: vec![0; room(any_of(&[Channel::Label]))],
        radiance: vec![[0.0; 3]; room(any_of(&[Channel::Radiance]))],
        mean_radiance: vec![[0.0; 3]; room(any_of(&[Channel::Color, Channel::Counts]) && has_sensor)],
    }
}

/// Fresh memory is mapped at its first use, which is slow. This has that done while the GPU draws.
fn prefault(piece: Piece, whole: &mut Picture) {
    rayon::join(
        || piece.rows_in(&mut whole.rgba).with_min_len(PREFAULT_ROWS).for_each(|row| row.fill([0; 4])),
        || piece.rows_in(&mut whole.distance_m).with_min_len(PREFAULT_ROWS).for_each(|row| row.fill(0.0)),
    );
}

/// The readbacks, which are used again until a piece has another size.
#[derive(Default)]
pub struct Samples {
    /// One for each sample of a batch.
    colors: Vec<Readback>,
    /// For the frame through the pixels' centres.
    centres: Option<Readback>,
    radiance: Option<Readback>,
}

impl Samples {
    /// Draws the engine's plan into each channel that `whole` has room for. `physical` is for its radiance.
    pub fn draw(
        &mut self,
        engine: &mut Engine,
        overlay: &Overlay,
        physical: &RenderSettings,
        piece: Piece,
        whole: &mut Picture,
    ) -> Result<FrameStats> {
        let shifts_px = sample_shifts_px(engine.scene().view.samples());
        let wants_truth = !whole.normal.is_empty() || !whole.label.is_empty();
        let wants_centres = wants_truth || !whole.distance_m.is_empty();
        let mut centres = None;
        if wants_centres {
            let kept = self.centres.take().filter(|centres| centres.size_px() == piece.size_px);
            let centres = centres.insert(kept.map_or_else(|| engine.readback(piece.size_px, Distances::OfAll), Ok)?);
            centres.set_truth(engine.renderer.gpu(), wants_truth)?;
        }
        let mut stats = FrameStats::default();
        match &mut centres {
            Some(centres) if whole.rgba.is_empty() || shifts_px.len() == 1 => {
                stats = engine.draw_shifted(DVec2::ZERO, Some(overlay), Destination::Readback(centres))?;
                prefault(piece, whole);
                piece.paste(centres.rgba()?, &mut whole.rgba);
            }
            None if whole.rgba.is_empty() => {}
            centres => stats = self.draw_colors(engine, overlay, centres.as_mut(), piece, whole)?,
        }
        if let Some(mut centres) = centres {
            let (normals, labels) = centres.normals_and_labels()?;
            centres.write_distances_m(piece.rows_in(&mut whole.distance_m))?;
            piece.paste(&normals, &mut whole.normal);
            piece.paste(&labels, &mut whole.label);
            self.centres = Some(centres);
        }
        if !whole.radiance.is_empty() || !whole.mean_radiance.is_empty() {
            let usual = RenderSettings::of(engine.scene());
            engine.renderer.configure(physical)?;
            stats = self.draw_radiance(engine, &shifts_px, piece, whole)?;
            engine.renderer.configure(&usual)?;
        }
        Ok(stats)
    }

    /// Averages frames that are each moved by less than a pixel, straight from where the GPU put them. The GPU draws
    /// the `centres` meanwhile. They come last, so that the colours are the same without them.
    fn draw_colors(
        &mut self,
        engine: &mut Engine,
        overlay: &Overlay,
        mut centres: Option<&mut Readback>,
        piece: Piece,
        whole: &mut Picture,
    ) -> Result<FrameStats> {
        let shifts_px = sample_shifts_px(engine.scene().view.samples());
        self.colors.retain(|readback| readback.size_px() == piece.size_px);
        while self.colors.len() < shifts_px.len().min(BATCH_SAMPLES) {
            self.colors.push(engine.readback(piece.size_px, Distances::None)?);
        }
        let mut average = Average::new(piece.size_px.x as usize);
        let mut stats = FrameStats::default();
        let mut batches = shifts_px.chunks(BATCH_SAMPLES).peekable();
        while let Some(shifts_px) = batches.next() {
            let readbacks = &mut self.colors[..shifts_px.len()];
            for (&shift_px, readback) in shifts_px.iter().zip(readbacks.iter_mut()) {
                stats = engine.draw_shifted(shift_px, Some(overlay), Destination::Readback(readback))?;
            }
            if let Some(centres) = centres.take_if(|_| batches.peek().is_none()) {
                engine.draw_shifted(DVec2::ZERO, None, Destination::Readback(centres))?;
            }
            prefault(piece, whole);
            let batch: Vec<_> = readbacks.iter_mut().map(Readback::rgba).collect::<Result<_>>()?;
            if batches.peek().is_none() {
                average.finish(&batch, piece.rows_in(&mut whole.rgba));
                break;
            }
            average.add(&batch);
        }
        Ok(stats)
    }

    fn draw_radiance(
        &mut self,
        engine: &mut Engine,
        shifts_px: &[DVec2],
        piece: Piece,
        whole: &mut Picture,
    ) -> Result<FrameStats> {
        let kept = self.radiance.take().filter(|readback| readback.size_px() == piece.size_px);
        let new = || Readback::of_radiance(engine.renderer.gpu(), piece.size_px);
        let readback = self.radiance.insert(kept.map_or_else(new, Ok)?);
        let mut stats = FrameStats::default();
        let mut radiance_at = |shift_px: DVec2| {
            stats = engine.draw_shifted(shift_px, None, Destination::Readback(readback))?;
            readback.radiance()
        };
        // Even if it is not wanted, so that the bounced light is always gathered there.
        piece.paste(&radiance_at(DVec2::ZERO)?, &mut whole.radiance);
        if !whole.mean_radiance.is_empty() {
            let share = (shifts_px.len() as f32).recip();
            for &shift_px in shifts_px {
                let sample = radiance_at(shift_px)?;
                let rows = piece.rows_in(&mut whole.mean_radiance).zip(sample.par_chunks(piece.size_px.x as usize));
                rows.for_each(|(means, sample)| {
                    for (mean, &light) in means.iter_mut().zip(sample) {
                        *mean = (Vec3::from(*mean) + share * Vec3::from(light)).into();
                    }
                });
            }
        }
        Ok(stats)
    }
}
