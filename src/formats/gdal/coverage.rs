//! Asks GDAL where a VRT or a sparse GeoTIFF has data at all.

use gdal::Dataset;
use gdal::raster::RasterBand;
use glam::UVec2;

use crate::geo::SampleBox;

/// A box no larger than this is not searched further.
const LEAST_SIDE: u32 = 128;
/// With more boxes, the data is not sparse enough to be worth them.
const MOST_BOXES: usize = 4096;
/// Flags of `GDALGetDataCoverageStatus`.
const HAS_DATA: i32 = 2;
const HAS_GAPS: i32 = 4;

pub fn data_boxes(dataset: &Dataset) -> Option<Vec<SampleBox>> {
    let band = dataset.rasterband(1).ok()?;
    // Without a marker of voids, the gaps read as heights of zero.
    band.no_data_value()?;
    let (columns, rows) = dataset.raster_size();
    let mut to_search = vec![(UVec2::ZERO, UVec2::new(columns as u32, rows as u32))];
    let mut boxes = Vec::new();
    while let Some((corner, size)) = to_search.pop() {
        let status = status(&band, corner, size);
        if status == HAS_GAPS {
            continue;
        }
        if status == HAS_DATA | HAS_GAPS && size.max_element() > LEAST_SIDE {
            let longer = if size.x > size.y { UVec2::X } else { UVec2::Y };
            let half = size * longer / 2;
            to_search.push((corner, size - half));
            to_search.push((corner + size * longer - half, size - size * longer + half));
        } else if boxes.len() < MOST_BOXES {
            boxes.push(SampleBox::of_size(size).moved(corner.as_dvec2()));
        } else {
            return None;
        }
    }
    Some(boxes)
}

fn status(band: &RasterBand, corner: UVec2, size: UVec2) -> i32 {
    let [x, y] = corner.as_ivec2().to_array();
    let [columns, rows] = size.as_ivec2().to_array();
    let stop_at = 0;
    // SAFETY: the handle lives as long as `band`, and GDAL takes null for the share that is not wanted.
    unsafe {
        gdal_sys::GDALGetDataCoverageStatus(band.c_rasterband(), x, y, columns, rows, stop_at, std::ptr::null_mut())
    }
}
