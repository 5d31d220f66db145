//! The range table: where each LOD ends, and where it starts to morph into the next.

use super::PlannerSettings;
use super::level_errors::{greatest_relief_m, tail_error_m};
use crate::constants::TILE_BITS;
use crate::geo::{Footprint, Shape, WorldShape};
use crate::plan::MorphZone;
use crate::scene::{LodSettings, MAX_LEVEL, RangeRule, Scene};
use crate::terrain::Description;

/// The morph finishes this share of its zone early, so that rounding cannot leave a border short of it.
const MORPH_MARGIN: f64 = 0.01;
/// Widening first narrows a morph zone, but never to start later than this share of the range.
const LATEST_MORPH_START: f64 = 0.86;
/// Without morphing, a node merges at this share of the size at which it split.
pub const MERGE_SHARE: f64 = 0.7;
/// A level shows its whole error only at the near end of its band, and a view spans whole bands, so a range need
/// answer for only this share of it. It was fitted, so that 99% of pixels lie within the bound in 30 views each of the
/// Moon, Puget Sound, two maps of the Pyrenees and three fractals.
const SHARE_OF_TAIL: f64 = 0.73;
/// Cliffs and noise have errors that no mesh removes; cells stop splitting at this size on screen.
const SMALLEST_SPLIT_PX: f64 = 1.0;
/// Levels that only matter closer than this are left out.
const NEAREST_EYE_M: f64 = 0.5;

/// Down to this level a map's nodes may bend, so each is measured. Smaller ones lie within a margin of their rates.
const LARGE_MAP_LEVEL: u8 = 4;
const MAP_DIAGONAL_MARGIN: f64 = 1.05;

/// The distances of one LOD.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Band {
    /// What the rule asks for, before widening.
    pub asked_m: f64,
    pub end_m: f64,
    pub morph_start_m: f64,
}

impl Band {
    pub fn morph_zone(&self) -> MorphZone {
        let finish_m = self.end_m - MORPH_MARGIN * (self.end_m - self.morph_start_m);
        MorphZone { start_m: self.morph_start_m, finish_m }
    }
}

/// One table serves a whole frame, so nothing cracks however it was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranges {
    /// By LOD, finest first.
    pub bands: Vec<Band>,
    /// What the bands were made from.
    asked: Vec<Asked>,
    /// Cells along a patch.
    pub grid: u32,
    /// The `visDistTooSmall` warning, if these ranges can crack.
    pub warning: Option<String>,
}

/// What the three range rules ask for, before any widening.
struct Rule<'a> {
    lod: &'a LodSettings,
    description: &'a Description,
    exaggeration: f64,
    focal_px: f64,
    grid: u32,
}

impl Rule<'_> {
    fn deepest_level(&self) -> u8 {
        let lod = self.lod;
        let full_resolution = i32::from(self.description.deepest_level) - tile_level(0, self.grid);
        let full_resolution = full_resolution.min(MAX_LEVEL.into()) as u8;
        match lod.ranges {
            RangeRule::Error => self.deepest_worthwhile(lod.pixel_error).min(lod.max_level.unwrap_or(MAX_LEVEL)),
            RangeRule::Screen => lod.max_level.unwrap_or(self.deepest_worthwhile(1.0).max(full_resolution)),
            RangeRule::Distance => lod.max_level.unwrap_or(full_resolution),
        }
    }

    fn deepest_worthwhile(&self, pixel_error: f64) -> u8 {
        let nearest_m = NEAREST_EYE_M.min(self.description.terrain.shape.extent_m().max_element() / 1000.0);
        (0..=MAX_LEVEL).rfind(|&level| self.end_by_error_m(level, pixel_error) >= nearest_m).unwrap_or(0)
    }

    /// A level is needed as far out as the one above it is not good enough.
    fn end_by_error_m(&self, level: u8, pixel_error: f64) -> f64 {
        self.by_error(level, pixel_error).end_m(1.0)
    }

    fn by_error(&self, level: u8, pixel_error: f64) -> ByError {
        let terrain = &self.description.terrain;
        let coarser = tile_level(level.saturating_sub(1), self.grid);
        let cell_m = terrain.cell_size_m(coarser);
        // A flat triangle cuts under a globe's curve.
        let sag_m = terrain.shape.curve_radius_m().map_or(0.0, |radius_m| cell_m * cell_m / (4.0 * radius_m));
        let error_m = tail_error_m(self.description, coarser) * SHARE_OF_TAIL * self.exaggeration;
        let smallest_split_px = SMALLEST_SPLIT_PX * pixel_error.max(0.5);
        ByError {
            for_relief_m: error_m / pixel_error * self.focal_px,
            for_sag_m: sag_m / pixel_error * self.focal_px,
            most_m: cell_m / smallest_split_px * self.focal_px,
        }
    }

    fn end_by_screen_m(&self, level: u8) -> f64 {
        let coarser_cell_m = self.description.terrain.cell_size_m(tile_level(level, self.grid) - 1);
        coarser_cell_m * self.focal_px / self.lod.cell_pixels
    }

    fn node_size_m(&self, level: u8) -> f64 {
        self.description.terrain.cell_size_m(tile_level(level, self.grid)) * f64::from(self.grid)
    }

    /// The most by which the distances to two points of one node can differ.
    fn diagonal_m(&self, level: u8) -> f64 {
        let mut relief_m = 0.0;
        if self.lod.ranges == RangeRule::Distance {
            let grid = self.grid;
            relief_m = greatest_relief_m(self.description, tile_level(level, grid), grid) * self.exaggeration;
        }
        ground_diagonal_m(&self.description.terrain.shape, level).hypot(relief_m)
    }
}

/// The parts of a range under the `error` rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ByError {
    for_relief_m: f64,
    for_sag_m: f64,
    most_m: f64,
}

impl ByError {
    /// For ground that has this share of the error of the roughest.
    fn end_m(&self, share: f64) -> f64 {
        (self.for_relief_m * share + self.for_sag_m).min(self.most_m)
    }
}

/// What a rule says of one LOD.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Asked {
    pub by_error: Option<ByError>,
    pub end_m: f64,
    /// The largest of any of its nodes.
    pub diagonal_m: f64,
}

impl Ranges {
    /// For the scene's own window and lens.
    pub fn for_scene(description: &Description, scene: &Scene) -> Self {
        let lens = scene.optics().lens();
        Self::new(&PlannerSettings::of(scene), description, lens.focal_px)
    }

    pub fn new(settings: &PlannerSettings, description: &Description, focal_px: f64) -> Self {
        let lod = &settings.lod;
        let grid = settings.grid_on(&description.terrain.shape);
        let rule = Rule { lod, description, exaggeration: settings.exaggeration, focal_px, grid };
        let deepest = rule.deepest_level();
        let base_m = lod.base_distance.unwrap_or(rule.node_size_m(deepest));
        let mut asked = Vec::new();
        for (index, level) in (0..=deepest).rev().enumerate() {
            let end_m = match lod.ranges {
                RangeRule::Error => rule.end_by_error_m(level, lod.pixel_error),
                RangeRule::Screen => rule.end_by_screen_m(level),
                RangeRule::Distance => (0..=index as i32).map(|power| base_m * lod.multiplier.powi(power)).sum(),
            };
            let by_error = (lod.ranges == RangeRule::Error).then(|| rule.by_error(level, lod.pixel_error));
            asked.push(Asked { end_m, by_error, diagonal_m: rule.diagonal_m(level) });
        }
        Self::from_asked(lod, grid, base_m, &asked)
    }

    /// `asked` is by LOD, finest first.
    pub(super) fn from_asked(lod: &LodSettings, grid: u32, base_m: f64, asked: &[Asked]) -> Self {
        let mut ranges = Self { bands: Vec::new(), asked: asked.to_vec(), grid, warning: None };
        let shortfall = ranges.make_bands(lod);
        ranges.warning = (shortfall > 1.0).then(|| too_small_warning(lod, base_m, shortfall));
        ranges
    }

    /// Shortens the ranges of the `error` rule, for ground whose tile levels have only a share of the roughest's errors.
    pub fn fit_to(&mut self, lod: &LodSettings, share_of_error: impl Fn(i32) -> f64) {
        let deepest = self.deepest_level();
        for (level, asked) in (0..=deepest).rev().zip(&mut self.asked) {
            let share = share_of_error(tile_level(level.saturating_sub(1), self.grid));
            asked.end_m = asked.by_error.map_or(asked.end_m, |by_error| by_error.end_m(share));
        }
        self.make_bands(lod);
    }

    /// Returns the factor on all ranges that would make them safe.
    fn make_bands(&mut self, lod: &LodSettings) -> f64 {
        let Self { bands, asked, .. } = self;
        bands.clear();
        let mut shortfall: f64 = 1.0;
        for index in 0..asked.len() {
            let finer = bands.last().copied().unwrap_or_default();
            let asked_m = asked[index].end_m.max(finer.asked_m * 1.01).max(1e-6);
            let start_for = |end_m: f64| finer.morph_start_m + (end_m - finer.morph_start_m) * lod.morph_start_ratio;
            let mut band = Band { asked_m, end_m: asked_m, morph_start_m: start_for(asked_m) };
            if index > 0 {
                // A finer node is selected by its nearest point, and its farthest must not meet a morphing neighbour.
                let finer_diagonal_m = asked[index - 1].diagonal_m;
                let finer_selected_m = if lod.morph { finer.end_m } else { finer.end_m / MERGE_SHARE };
                let finer_reach_m = finer_selected_m + finer_diagonal_m;
                let morphs = lod.morph && index + 1 < asked.len();
                if lod.widen {
                    band.end_m = asked_m.max(finer_reach_m / LATEST_MORPH_START);
                    band.morph_start_m = start_for(band.end_m).max(finer_reach_m);
                } else if morphs {
                    let room_m = (band.morph_start_m - finer.end_m).max(0.0);
                    shortfall = shortfall.max(finer_diagonal_m / room_m);
                }
            }
            bands.push(band);
        }
        shortfall
    }

    /// Logs the warning, if there is one.
    pub fn warn(&self) {
        if let Some(warning) = &self.warning {
            tracing::warn!("{warning}");
        }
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

    /// The reverse of [`Ranges::tile_level`], if patches go that deep.
    pub fn level_with_cells_of(&self, tile_level: i32) -> Option<u8> {
        let level = u8::try_from(tile_level - self.tile_level(0)).ok()?;
        (level <= self.deepest_level()).then_some(level)
    }

    /// A distance that nothing need count as nearer than, for an eye `height_m` from the terrain. It
    /// morphs away the fine levels that only widening would bring in.
    pub fn floor_m(&self, height_m: f64) -> f64 {
        // It maps each asked distance to its widened one, and is linear in between.
        let passed = self.bands.partition_point(|band| band.asked_m <= height_m);
        let below = if passed == 0 { Band::default() } else { self.bands[passed - 1] };
        let Some(above) = self.bands.get(passed) else { return below.end_m };
        below.end_m + (above.end_m - below.end_m) * (height_m - below.asked_m) / (above.asked_m - below.asked_m)
    }
}

fn tile_level(level: u8, grid: u32) -> i32 {
    i32::from(level) + grid.ilog2() as i32 - TILE_BITS as i32
}

/// The longest diagonal of a [`Footprint`](crate::geo::Footprint) at height 0.
fn ground_diagonal_m(shape: &WorldShape, level: u8) -> f64 {
    // A flattened body curves least at its poles.
    let stretch = shape.body.map_or(1.0, |body| (1.0 - body.flattening).recip());
    let size_uv = 0.5f64.powi(level.into());
    if let Some((map, body)) = shape.map.as_ref().zip(shape.body) {
        let of_small_m =
            MAP_DIAGONAL_MARGIN * map.longest_diagonal(size_uv / shape.extent_uv()) * body.radius_m * stretch;
        let large = (level <= LARGE_MAP_LEVEL).then(|| shape.nodes(level)).into_iter().flatten();
        return large.map(|node| Footprint::new(shape, node).diagonal_m()).fold(of_small_m, f64::max);
    }
    let diagonal_m = shape.root_size_m().length() * size_uv * stretch;
    // Near a cube's corners, nodes are rhombi; and the boxes of large nodes bulge.
    match shape.faces {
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
