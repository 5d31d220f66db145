//! Craters of every age. A young one is a deep bowl inside a sharp rim and streaks of ejecta; an old one is a dish.

use std::ops::Range;

use glam::{DVec3, Vec2};

use super::{Feature, Octave, Scatter, Site, Stream, ramp};

/// The sizes of cell that get craters. Larger craters would be mistaken for real ones.
const CRATER_CELLS_M: Range<f64> = 0.5..1400.0;
const PLOT_CELLS: f64 = 26.0;
const RADIUS_CELLS: Range<f32> = 3.5..8.0;
/// The ejecta end this many radii from the centre.
const REACH_RADII: f32 = 2.4;
/// In radii: the depth of the oldest, and of a small one that is fresh.
const DEPTH_RADII: Range<f32> = 0.035..0.38;
/// The rim's height, in depths.
const RIM_HEIGHT: f32 = 0.27;
/// Sand gathers in the craters of cells up to this size.
const LARGEST_SANDY_CELL_M: f64 = 45.0;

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
    for crater in craters_of(site.octave, site) {
        site.own.for_each_near(crater.feature.centre, (crater.radius_m * REACH_RADII).into(), |index, offset| {
            samples_m[index] += crater.height_m(offset) * site.strength * (1.0 - sand[index]);
        });
    }
}

/// At the parent's samples: raises the share of sand on the floors of the older craters of coarser octaves.
pub fn fill_with_sand(sand: &mut [f32], site: &Site) {
    let mut octave = site.octave.coarser();
    while octave.cell_m < LARGEST_SANDY_CELL_M {
        for crater in craters_of(octave, site).filter(|crater| (0.03..0.5).contains(&crater.freshness)) {
            site.coarse.for_each_near(crater.feature.centre, crater.radius_m.into(), |index, offset| {
                let (radii, _) = crater.polar(offset);
                sand[index] = sand[index].max(ramp(0.62, 0.3, radii));
            });
        }
        octave = octave.coarser();
    }
}

fn craters_of(octave: Octave, site: &Site) -> impl Iterator<Item = Crater> {
    let scatter = Scatter {
        seed: octave.seed(Stream::Craters),
        plot_m: PLOT_CELLS * octave.cell_m,
        // Large craters outlast small ones.
        chance: (0.1 + octave.cell_m as f32 / 60.0).min(0.55),
        reach_m: f64::from(RADIUS_CELLS.end * REACH_RADII) * octave.cell_m,
    };
    let features = if CRATER_CELLS_M.contains(&octave.cell_m) { scatter.near(site) } else { Vec::new() };
    features.into_iter().map(move |feature| Crater::new(feature, octave.cell_m as f32))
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
