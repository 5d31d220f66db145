//! The range table: where each LOD ends, and where it starts to morph into the next.

use super::level_errors::{greatest_relief_m, typical_error_m};
use crate::constants::TILE_BITS;
use crate::geo::Shape;
use crate::scene::{LodSettings, MAX_LEVEL, RangeRule};
use crate::tiles::{Manifest, Refinement};

/// The morph finishes this share of its zone early, so that rounding cannot leave a border short of it.
const MORPH_MARGIN: f64 = 0.01;
/// Widening first narrows a morph zone, but never to start later than this share of the range.
const LATEST_MORPH_START: f64 = 0.86;
/// Without morphing, a node merges at this share of the size at which it split.
pub const MERGE_SHARE: f64 = 0.7;
/// From a level's typical error to its range. A view shows a level at distances from its range to twice that,
/// and seldom face on, so a small margin leaves 99% of pixels within the bound.
const ERROR_MARGIN: f64 = 1.17;
/// Cliffs and noise have errors that no mesh removes; cells stop splitting at this size on screen.
const SMALLEST_SPLIT_PX: f64 = 1.0;
/// Levels that only matter closer than this are left out.
const NEAREST_EYE_M: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band {
    /// What the rule asks for, before widening.
    pub asked_m: f64,
    pub end_m: f64,
    pub morph_start_m: f64,
}

impl Band {
    pub fn morph_finish_m(&self) -> f64 {
        self.end_m - MORPH_MARGIN * (self.end_m - self.morph_start_m)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ranges {
    /// By LOD, finest first.
    pub bands: Vec<Band>,
    /// Cells along a patch.
    pub grid: u32,
    /// The `visDistTooSmall` warning, if these ranges can crack.
    pub warning: Option<String>,
}

/// What ranges depend on, besides the LOD settings. Neither the camera's place nor residency is among it.
#[derive(Clone, Copy)]
pub struct Terrain<'a> {
    pub manifest: &'a Manifest,
    pub refinement: Refinement,
    pub deepest_tile_level: u8,
    pub exaggeration: f64,
}

impl Ranges {
    pub fn new(lod: &LodSettings, terrain: Terrain, focal_px: f64) -> Self {
        let Terrain { manifest, refinement, exaggeration, .. } = terrain;
        let tile_level = |level: u8| tile_level(level, lod.grid);
        // A level is needed as far out as the one above it is not good enough.
        let by_error = |level: u8, pixel_error: f64| {
            let coarser = tile_level(level.max(1) - 1);
            let cell_m = manifest.cell_size_m(coarser);
            let sag_m = manifest.shape.radius_m().map_or(0.0, |radius_m| cell_m * cell_m / (4.0 * radius_m));
            let error_m = typical_error_m(manifest, refinement, coarser) * ERROR_MARGIN * exaggeration + sag_m;
            (error_m / pixel_error).min(cell_m / (SMALLEST_SPLIT_PX * pixel_error.max(0.5))) * focal_px
        };
        let nearest_m = NEAREST_EYE_M.min(manifest.shape.extent_m().max_element() / 1000.0);
        let worthwhile =
            |pixel_error| (0..=MAX_LEVEL).rfind(|&level| by_error(level, pixel_error) >= nearest_m).unwrap_or(0);
        let full_resolution = (i32::from(terrain.deepest_tile_level) - tile_level(0)).min(MAX_LEVEL.into()) as u8;
        let deepest = match lod.ranges {
            RangeRule::Error => worthwhile(lod.pixel_error).min(lod.max_level.unwrap_or(MAX_LEVEL)),
            RangeRule::Screen => lod.max_level.unwrap_or(worthwhile(1.0).max(full_resolution)),
            RangeRule::Distance => lod.max_level.unwrap_or(full_resolution),
        };
        let base_m = lod.base_distance.unwrap_or(manifest.cell_size_m(tile_level(deepest)) * f64::from(lod.grid));
        let asked_m = (0..=deepest).map(|index| match lod.ranges {
            RangeRule::Error => by_error(deepest - index, lod.pixel_error),
            RangeRule::Screen => manifest.cell_size_m(tile_level(deepest - index) - 1) * focal_px / lod.cell_pixels,
            RangeRule::Distance => (0..=index).map(|power| base_m * lod.multiplier.powi(power.into())).sum(),
        });
        let diagonal_m = |index: usize| {
            let level = deepest - index as u8;
            let relief_m = match lod.ranges {
                RangeRule::Distance => {
                    greatest_relief_m(manifest, refinement, tile_level(level), lod.grid) * exaggeration
                }
                _ => 0.0,
            };
            ground_diagonal_m(&manifest.shape, level).hypot(relief_m)
        };
        Self::from_asked(lod, base_m, asked_m, diagonal_m)
    }

    /// `diagonal_m` gives the largest diagonal of a LOD's nodes.
    pub(super) fn from_asked(
        lod: &LodSettings,
        base_m: f64,
        asked_m: impl ExactSizeIterator<Item = f64>,
        diagonal_m: impl Fn(usize) -> f64,
    ) -> Self {
        let coarsest = asked_m.len() - 1;
        let mut bands: Vec<Band> = Vec::new();
        // The factor on all ranges that would make them safe.
        let mut shortfall: f64 = 1.0;
        for (index, asked_m) in asked_m.enumerate() {
            let finer = bands.last().copied().unwrap_or(Band { asked_m: 0.0, end_m: 0.0, morph_start_m: 0.0 });
            let asked_m = asked_m.max(finer.asked_m * 1.01).max(1e-6);
            let start_for = |end_m: f64| finer.morph_start_m + (end_m - finer.morph_start_m) * lod.morph_start_ratio;
            let mut band = Band { asked_m, end_m: asked_m, morph_start_m: start_for(asked_m) };
            if index > 0 {
                // A finer node is selected by its nearest point, and its farthest must not meet a morphing neighbour.
                let reach_m = finer.end_m / if lod.morph { 1.0 } else { MERGE_SHARE } + diagonal_m(index - 1);
                if lod.widen {
                    band.end_m = asked_m.max(reach_m / LATEST_MORPH_START);
                    band.morph_start_m = start_for(band.end_m).max(reach_m);
                } else if index < coarsest && lod.morph {
                    shortfall = shortfall.max(diagonal_m(index - 1) / (band.morph_start_m - finer.end_m).max(0.0));
                }
            }
            bands.push(band);
        }
        Self { bands, grid: lod.grid, warning: (shortfall > 1.0).then(|| too_small_warning(lod, base_m, shortfall)) }
    }

    pub fn deepest_level(&self) -> u8 {
        self.bands.len() as u8 - 1
    }

    pub fn lod_of(&self, level: u8) -> u8 {
        self.deepest_level() - level
    }

    pub fn band_of(&self, level: u8) -> &Band {
        &self.bands[usize::from(self.lod_of(level))]
    }

    /// The tile level whose cells are those of a patch.
    pub fn tile_level(&self, level: u8) -> i32 {
        tile_level(level, self.grid)
    }

    /// A distance that nothing need count as nearer than, for an eye `height_m` from the terrain. It
    /// morphs away the fine levels that only widening would bring in.
    pub fn floor_m(&self, height_m: f64) -> f64 {
        let beyond = self.bands.partition_point(|band| band.asked_m <= height_m);
        let (from_m, floor_m) =
            beyond.checked_sub(1).map_or((0.0, 0.0), |index| (self.bands[index].asked_m, self.bands[index].end_m));
        self.bands
            .get(beyond)
            .map_or(floor_m, |next| floor_m + (next.end_m - floor_m) * (height_m - from_m) / (next.asked_m - from_m))
    }
}

fn tile_level(level: u8, grid: u32) -> i32 {
    i32::from(level) + grid.ilog2() as i32 - TILE_BITS as i32
}

/// The longest diagonal of a [`Footprint`](crate::geo::Footprint) at height 0.
fn ground_diagonal_m(shape: &Shape, level: u8) -> f64 {
    let diagonal_m = shape.root_size_m().length() * 0.5f64.powi(level.into());
    // Near a cube's corners, nodes are rhombi; and the boxes of large nodes bulge.
    match shape {
        Shape::Plane { .. } => diagonal_m,
        _ if level < 3 => diagonal_m * 1.4,
        Shape::Cube { .. } => diagonal_m * 1.2,
        Shape::Equirectangular { .. } => diagonal_m * 1.1,
    }
}

fn too_small_warning(lod: &LodSettings, base_m: f64, shortfall: f64) -> String {
    let cure = match lod.ranges {
        _ if shortfall.is_infinite() => "raise lod.morph_start_ratio".to_owned(),
        RangeRule::Distance => format!("lod.base_distance = {}", (base_m * shortfall).ceil()),
        RangeRule::Screen => format!("lod.cell_pixels = {}", (lod.cell_pixels / shortfall * 100.0).floor() / 100.0),
        RangeRule::Error => format!("lod.pixel_error = {}", (lod.pixel_error / shortfall * 100.0).floor() / 100.0),
    };
    format!(
        "visDistTooSmall: a patch can reach into the next LOD's morph zone and crack; set lod.widen = true, or {cure}"
    )
}
