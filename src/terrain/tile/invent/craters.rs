//! Craters of every age. A young one is a deep bowl inside a sharp rim and streaks of ejecta; an old one is a dish.

use std::ops::Range;

use std::sync::LazyLock;

use glam::{DVec2, DVec3, Vec2};
use image::GrayImage;

use super::sand::WIND;
use super::{Feature, Field, Octave, Scatter, Site, Stream, named, ramp};
use crate::geo::{Body, lon_lat_of};

/// The sizes of cell that get craters. Larger craters would be mistaken for real ones.
const CRATER_CELLS_M: Range<f64> = 0.5..1400.0;
const LUNAR_CRATER_CELLS_M: Range<f64> = 0.03..400.0;
const PLOT_CELLS: f64 = 26.0;
const LUNAR_PLOT_CELLS: f64 = 17.0;
const RADIUS_CELLS: Range<f32> = 3.5..8.0;
/// The ejecta end this many radii from the centre.
const REACH_RADII: f32 = 2.4;
/// In radii: the depth of the oldest, and of a small one that is fresh.
const DEPTH_RADII: Range<f32> = 0.035..0.38;
/// The rim's height, in depths.
const RIM_HEIGHT: f32 = 0.27;
/// Sand gathers in the craters of cells up to this size.
const LARGEST_SANDY_CELL_M: f64 = 45.0;

/// The youngest ground keeps this share of its craters.
const YOUNG_GROUND_SHARE: f32 = 0.15;
/// Ground of this age or more has them all.
const SATURATED_AGE: f32 = 0.5;
/// Age thins out the craters of cells from this size up. Smaller ones soon cover any ground.
const LEAST_DATING_CELL_M: f64 = 30.0;

/// An invented crater that is this share of a named crater's size, or more, may not touch it.
const LARGEST_OVER_NAMED: f32 = 0.1;

/// The craters of cells from this size up show in the ground's tone, as far as so many radii.
const LEAST_TONED_CELL_M: f64 = 15.0;
const TONE_REACH_RADII: f32 = 6.0;

struct Crater {
    feature: Feature,
    radius_m: f32,
    depth_m: f32,
    /// 1 for a new one, and 0 for the oldest.
    freshness: f32,
    /// The phases of waves round the rim, as unit vectors.
    phases: [Vec2; 4],
}

pub fn add(samples_m: &mut [f32], site: &Site, sand: &[f32]) {
    for crater in craters_of(site.octave, site, REACH_RADII) {
        site.own.for_each_near(crater.feature.centre, (crater.radius_m * REACH_RADII).into(), |index, offset| {
            samples_m[index] += crater.height_m(offset) * site.strength * (1.0 - sand[index]);
        });
    }
}

/// At the parent's samples: the share of sand on the floors of the older craters of coarser octaves.
pub fn sand_on_floors(site: &Site) -> Vec<f32> {
    let mut field = Field::new(site);
    let mut octave = site.octave.coarser();
    while octave.cell_m < LARGEST_SANDY_CELL_M {
        let (places, sand) = field.for_octave(octave);
        for crater in craters_of(octave, site, REACH_RADII).filter(|crater| (0.03..0.5).contains(&crater.freshness)) {
            places.for_each_near(crater.feature.centre, crater.radius_m.into(), |index, offset| {
                let (radii, _) = crater.polar(offset);
                sand[index] = sand[index].max(ramp(0.62, 0.3, radii));
            });
        }
        octave = octave.coarser();
    }
    field.joined(f32::max)
}

/// At the parent's samples. On Mars, old floors are dark and the wind leaves a streak. On the Moon, new ejecta are bright.
pub fn tones(site: &Site) -> Vec<f32> {
    let mut field = Field::new(site);
    let mut octave = site.octave.coarser();
    while octave.cell_m < CRATER_CELLS_M.end {
        let (places, tones) = field.for_octave(octave);
        let is_toned = octave.cell_m >= LEAST_TONED_CELL_M || site.body == Body::Moon;
        for crater in is_toned.then(|| craters_of(octave, site, TONE_REACH_RADII)).into_iter().flatten() {
            let reach_m = f64::from(crater.radius_m * TONE_REACH_RADII);
            if site.body != Body::Moon {
                let downwind = crater.feature.on_ground(WIND).normalize_or(Vec2::X);
                let add = |index: usize, offset| tones[index] += crater.windblown_tone(offset, downwind);
                places.for_each_near(crater.feature.centre, reach_m, add);
            } else if crater.freshness > 0.6 {
                places.for_each_near(crater.feature.centre, reach_m, |index, offset| {
                    let (radii, streaks) = crater.polar(offset);
                    let halo = ramp(4.0 + 2.0 * streaks, 0.8, radii).powi(2);
                    tones[index] += 0.8 * halo * ramp(0.6, 1.0, crater.freshness);
                });
            }
        }
        octave = octave.coarser();
    }
    field.joined(|sharp, smooth| sharp + smooth)
}

fn craters_of(octave: Octave, site: &Site, reach_radii: f32) -> impl Iterator<Item = Crater> {
    let body = site.body;
    let (cells_m, plot_cells, chance) = match body {
        Body::Moon => (LUNAR_CRATER_CELLS_M, LUNAR_PLOT_CELLS, 0.6),
        // Large craters outlast small ones.
        _ => (CRATER_CELLS_M, PLOT_CELLS, (0.1 + octave.cell_m as f32 / 60.0).min(0.55)),
    };
    let scatter = Scatter {
        seed: octave.seed(Stream::Craters),
        plot_m: plot_cells * octave.cell_m,
        chance,
        reach_m: f64::from(RADIUS_CELLS.end * reach_radii) * octave.cell_m,
    };
    let features = if cells_m.contains(&octave.cell_m) { scatter.near(site) } else { Vec::new() };
    let suits = move |crater: &Crater| {
        let age = if octave.cell_m < LEAST_DATING_CELL_M { 1.0 } else { age_at(body, crater.feature.centre) };
        // The dice go on from where its shape left them.
        let mut dice = crater.feature.dice;
        dice.share() < (age / SATURATED_AGE).max(YOUNG_GROUND_SHARE) && !crater.spoils_named(body)
    };
    features.into_iter().map(move |feature| Crater::new(feature, octave.cell_m as f32)).filter(suits)
}

/// From 0 on the youngest ground to 1 on the oldest. `scripts/make_places.py` makes the maps.
fn age_at(body: Body, place: DVec3) -> f32 {
    fn read(png: &[u8]) -> GrayImage {
        image::load_from_memory(png).expect("the built-in map is valid").into_luma8()
    }
    static MARS: LazyLock<GrayImage> = LazyLock::new(|| read(include_bytes!("../../../../assets/mars/cratering.png")));
    static MOON: LazyLock<GrayImage> = LazyLock::new(|| read(include_bytes!("../../../../assets/moon/cratering.png")));
    let map: &GrayImage = match body {
        Body::Mars => &MARS,
        Body::Moon => &MOON,
        Body::Earth | Body::Other => return 1.0,
    };
    let share = (lon_lat_of(place) / DVec2::new(360.0, -180.0) + 0.5).as_vec2().clamp(Vec2::ZERO, Vec2::ONE);
    image::imageops::sample_bilinear(map, share.x, share.y).map_or(1.0, |code| f32::from(code[0]) / 255.0)
}

impl Crater {
    fn new(mut feature: Feature, cell_m: f32) -> Self {
        let dice = &mut feature.dice;
        let radius_m = cell_m * (RADIUS_CELLS.start + (RADIUS_CELLS.end - RADIUS_CELLS.start) * dice.share().powi(2));
        let freshness = dice.share().powi(4);
        let bowl_depth_m = radius_m * DEPTH_RADII.end;
        // Large craters slump.
        let fresh_depth_m = bowl_depth_m.min(9.0 * radius_m.sqrt());
        let oldest_share = DEPTH_RADII.start / DEPTH_RADII.end;
        let depth_m = fresh_depth_m * (oldest_share + (1.0 - oldest_share) * freshness);
        let phases = [(); 4].map(|()| Vec2::from_angle(dice.between(0.0, std::f32::consts::TAU)));
        Self { feature, radius_m, depth_m, freshness, phases }
    }

    fn spoils_named(&self, body: Body) -> bool {
        let centre = self.feature.centre;
        let reach_m = f64::from(1.3 * self.radius_m);
        named::near(body, [centre - reach_m, centre + reach_m]).any(|named| {
            self.radius_m >= LARGEST_OVER_NAMED * named.radius_m
                && centre.distance(named.centre) < reach_m + f64::from(1.2 * named.radius_m)
        })
    }

    /// `downwind` is a unit vector along the ground.
    fn windblown_tone(&self, offset: DVec3, downwind: Vec2) -> f32 {
        let at = self.feature.on_ground(offset) / self.radius_m;
        let floor = ramp(0.6, 0.25, (at - 0.25 * downwind).length()) * ramp(0.5, 0.1, self.freshness);
        let along = at.dot(downwind);
        let width = 1.15 - 0.08 * along;
        let streak = ramp(0.4, 1.3, along)
            * ramp(TONE_REACH_RADII - 0.5, 1.5, along)
            * ramp(width, 0.4 * width, at.perp_dot(downwind).abs());
        // Some have no sand, and some no streak. A streak is dust that settled, or ground that was swept of it.
        let [sandy, streaky, ..] = self.phases.map(|phase| phase.x);
        0.4 * streak * streaky.powi(5) - 0.45 * floor * sandy.max(0.0)
    }

    /// The distance from the centre, in radii of the uneven rim, and how thick the ejecta lie that way, from -1 to 1.
    fn polar(&self, offset: DVec3) -> (f32, f32) {
        let at = self.feature.on_ground(offset) / self.radius_m;
        // Turning a direction by itself doubles its angle, which gives waves round the rim with no sines.
        let once = at.normalize_or(Vec2::X);
        let twice = once.rotate(once);
        let thrice = twice.rotate(once);
        let five_times = thrice.rotate(twice);
        let eight_times = five_times.rotate(thrice);
        let [a, b, c, d] = self.phases;
        let unevenness = 0.025 * (thrice.dot(a) + five_times.dot(b));
        let streaks = 0.5 * (five_times.dot(c) + eight_times.dot(d));
        (at.length() * (1.05 + unevenness), streaks)
    }

    fn height_m(&self, offset: DVec3) -> f32 {
        let (radii, streaks) = self.polar(offset);
        let youth = self.freshness.sqrt();
        let depths = if radii < 1.0 {
            let dish = ramp(0.35, 1.0, radii);
            let bowl = radii * radii * (0.6 + 0.4 * radii);
            RIM_HEIGHT - 1.0 + dish + (bowl - dish) * youth
        } else {
            let worn = ramp(1.8, 1.0, radii);
            let blanket = ramp(REACH_RADII, 1.4, radii) / radii.powi(3) * (1.0 + streaks * ramp(1.0, 1.7, radii));
            RIM_HEIGHT * (worn + (blanket - worn) * youth)
        };
        depths * self.depth_m
    }
}
