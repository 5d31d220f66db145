//! Angular rocks, half buried in drifts of soil.
//!
//! Subdivision would round a rock off. So each level takes out the rocks that it has inherited, and puts them back as
//! sharp as its own samples can show them.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::places::Places;
use super::sand::Hollows;
use super::{Feature, Octave, Scatter, Site, Stream, ramp};
use crate::scene::Interpolation;
use crate::terrain::tile::subdivide::{COARSE, subdivide};

/// The octaves with smaller cells than this each add rocks of their own size.
const LARGEST_CELL_M: f64 = 0.7;
const PLOT_CELLS: f64 = 9.0;
const LARGEST_RADIUS_CELLS: f32 = 4.0;
/// The drift ends this many radii from the centre.
const REACH_RADII: f32 = 1.9;
/// That a plot has a rock, where they lie thickest: for cells up to this size. Larger rocks are rarer by this power.
const MOST_CHANCE: f32 = 0.5;
const COMMONEST_CELL_M: f32 = 0.045;
const RARITY: f32 = 1.45;
/// Rocks lie in fields, which follow the noise of cells of this size.
const FIELD_CELL_M: f64 = 5.0;
/// The share of them that lies between the fields.
const STRAY_SHARE: f32 = 0.12;
const SIDES: usize = 6;
const TOPS: usize = 2;

struct Rock {
    feature: Feature,
    level: i32,
    radius_m: f32,
    drift_m: f32,
    /// Each is a plane: its rise for each metre along the two axes, and its height at the centre.
    facets: [Vec3; SIDES + TOPS],
}

/// Returns how much of each sample is bare rock, from 0 to 1.
pub fn add(samples_m: &mut [f32], site: &Site, interpolation: Interpolation) -> Vec<f32> {
    let mut rocks = Vec::new();
    let mut octave = site.octave;
    while octave.cell_m < LARGEST_CELL_M {
        rocks.extend(rocks_of(octave, site));
        octave = octave.coarser();
    }
    if rocks.is_empty() {
        return vec![0.0; samples_m.len()];
    }
    let sharp = Heap::of(rocks.iter(), &site.own, site.cell_m());
    let inherited = Heap::of(rocks.iter().filter(|rock| rock.level < site.octave.level), &site.coarse, site.cell_m());
    let rounded_m = subdivide(&inherited.heights_m, COARSE, interpolation);
    for ((sample_m, sharp_m), rounded_m) in samples_m.iter_mut().zip(sharp.heights_m).zip(rounded_m) {
        *sample_m += (sharp_m - rounded_m) * site.strength;
    }
    sharp.bareness
}

fn rocks_of(octave: Octave, site: &Site) -> impl Iterator<Item = Rock> {
    let cell_m = octave.cell_m as f32;
    let scatter = Scatter {
        seed: octave.seed(Stream::Rocks),
        plot_m: PLOT_CELLS * octave.cell_m,
        chance: MOST_CHANCE * (COMMONEST_CELL_M / cell_m).powf(RARITY).min(1.0),
        reach_m: f64::from(LARGEST_RADIUS_CELLS * REACH_RADII * cell_m),
    };
    let fields = octave.nearest_to(FIELD_CELL_M);
    let hollows = Hollows::all(site);
    scatter.near(site).into_iter().filter_map(move |mut feature| {
        let in_field = ramp(-0.2, 0.55, fields.noise(Stream::RockFields, feature.centre)).max(STRAY_SHARE);
        let is_kept = feature.dice.share() < in_field * (1.0 - 0.95 * hollows.sand_at(feature.centre));
        is_kept.then(|| Rock::new(feature, octave))
    })
}

impl Rock {
    fn new(mut feature: Feature, octave: Octave) -> Self {
        let dice = &mut feature.dice;
        let radius_m = LARGEST_RADIUS_CELLS * octave.cell_m as f32 * dice.between(0.5, 1.0);
        // Most are low slabs.
        let height_m = radius_m * (0.22 + 0.6 * dice.share().powi(2));
        let first_angle = dice.between(0.0, TAU);
        let long_way = Vec2::from_angle(dice.between(0.0, TAU));
        let narrowness = dice.between(0.0, 0.45);
        let facets = std::array::from_fn(|index| {
            if index >= SIDES {
                let tilt = Vec2::from_angle(dice.between(0.0, TAU)) * dice.between(0.1, 0.55);
                return tilt.extend(height_m);
            }
            let outward =
                Vec2::from_angle(first_angle + TAU * (index as f32 + dice.between(-0.35, 0.35)) / SIDES as f32);
            let foot_m = radius_m * dice.between(0.65, 1.0) * (1.0 - narrowness * outward.perp_dot(long_way).abs());
            let steepness = dice.between(1.3, 3.2);
            (-outward * steepness).extend(foot_m * steepness)
        });
        Self { feature, level: octave.level, radius_m, drift_m: 0.2 * height_m, facets }
    }
}

/// Rocks on level ground. Where they overlap the highest counts, so their order does not matter.
struct Heap {
    heights_m: Vec<f32>,
    bareness: Vec<f32>,
}

impl Heap {
    fn of<'a>(rocks: impl Iterator<Item = &'a Rock>, places: &Places, cell_m: f32) -> Self {
        let mut heap = Self { heights_m: vec![0.0; places.all.len()], bareness: vec![0.0; places.all.len()] };
        for rock in rocks {
            let reach_m = rock.radius_m * REACH_RADII;
            places.for_each_near(rock.feature.centre, reach_m.into(), |index, offset| {
                let at = rock.feature.on_ground(offset);
                let stone_m = rock.facets.iter().map(|facet| facet.dot(at.extend(1.0))).fold(f32::MAX, f32::min);
                let drift_m = rock.drift_m * (1.0 - at.length_squared() / (reach_m * reach_m)).powi(2);
                heap.heights_m[index] = heap.heights_m[index].max(stone_m).max(drift_m);
                let bareness = (0.5 + (stone_m - drift_m) / cell_m).clamp(0.0, 1.0);
                heap.bareness[index] = heap.bareness[index].max(bareness);
            });
        }
        heap
    }
}
