//! Cuts a raster that is mostly empty into the islands that hold its data, so that its cost follows those.

use anyhow::Result;
use glam::{DVec2, UVec2};

use crate::formats::{Raster, Reader, SHORE_SAMPLES, Values};
use crate::geo::SampleBox;
use crate::terrain::raster::Grid;

pub struct Island {
    /// A window of the whole raster.
    pub raster: Raster,
    /// The window's first sample in the whole.
    pub corner: DVec2,
    /// Where it has data, in its own samples.
    pub boxes: Vec<SampleBox>,
}

/// One island for each group of boxes whose shores touch.
pub fn cut(whole: &Raster, mut boxes: Vec<SampleBox>) -> Result<Vec<Island>> {
    let mut islands = Vec::new();
    while let Some(first) = boxes.pop() {
        let mut group = vec![first];
        let mut visited = 0;
        while let Some(member) = group.get(visited) {
            let reach = member.grown(2.0 * SHORE_SAMPLES);
            group.extend(boxes.extract_if(.., |other| reach.intersection(*other).is_some()));
            visited += 1;
        }
        let bounds = group.iter().copied().fold(first, SampleBox::union);
        let Some((corner, size)) = bounds.window_in(whole.size) else { continue };
        let offset = corner.as_dvec2();
        let boxes: Vec<SampleBox> = group.iter().map(|each| each.moved(-offset)).collect();
        let window = Window { whole: whole.clone(), corner, boxes: boxes.clone() };
        let mut raster = Raster::new(whole.name.clone(), size, Values::Floats, window);
        raster.georef = whole.georef.as_ref().map(|georef| georef.window(offset, size));
        if !raster.some_values()?.is_empty() {
            islands.push(Island { raster, corner: offset, boxes });
        }
    }
    Ok(islands)
}

/// Smooth ground through the islands, with one sample for every `stride` of the whole raster's.
pub fn ground_between(islands: &[Island], whole_size: UVec2, stride: f64) -> Result<Grid> {
    let size = ((whole_size.as_dvec2() - 1.0) / stride).ceil().as_uvec2() + 1;
    let mut ground = Grid::from_fn(size, |_| f32::NAN);
    for island in islands {
        let values = island.raster.some_values()?;
        let median = values[values.len() / 2];
        for own in &island.boxes {
            let in_whole = own.moved(island.corner);
            let cells = SampleBox { low: (in_whole.low / stride).floor(), high: (in_whole.high / stride).ceil() };
            let Some((first, count)) = cells.window_in(size) else { continue };
            for y in first.y..first.y + count.y {
                for x in first.x..first.x + count.x {
                    let sample = own.nearest_to(UVec2::new(x, y).as_dvec2() * stride - island.corner);
                    let height = island.raster.height_at(sample)?;
                    ground.values[(y * size.x + x) as usize] = if height.is_nan() { median } else { height };
                }
            }
        }
    }
    ground.fill(0.0);
    Ok(ground)
}

struct Window {
    whole: Raster,
    corner: UVec2,
    boxes: Vec<SampleBox>,
}

impl Reader for Window {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        Ok(self.whole.read(channel, self.corner + corner, size)?.into_iter().map(f64::from).collect())
    }

    fn data_boxes(&self) -> Option<Vec<SampleBox>> {
        Some(self.boxes.clone())
    }
}
