//! The named craters and calderas of Mars and the Moon, at their catalogued places and sizes.
//!
//! The data holds each as a blur, if at all. So what is added is a sharp crater less that blur. Subdivision would round it
//! off, so each level takes out what it has inherited, and puts it back as sharp as its own samples can show it.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use glam::{DVec3, Vec2};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::places::Places;
use super::{Site, ramp};
use crate::geo::places::{self, Pit, Place};
use crate::geo::{Body, MARS_RADIUS_M, MOON_RADIUS_M, direction_of};
use crate::scene::Interpolation;
use crate::terrain::tile::subdivide::{COARSE, subdivide};

/// The ejecta end this many radii from the centre.
const REACH_RADII: f32 = 2.2;

/// The data is taken to be blurred by a bell with a deviation of this many of its cells.
const BLUR_CELLS: f32 = 0.65;

/// Craters fade out between these radii, in such deviations. The data shows larger ones as they really are.
const SHOWN_BY_DATA: [f32; 2] = [7.0, 11.0];

/// A crater fades in between these radii, in a level's cells. From the last on it is left to subdivision.
const RADIUS_CELLS: [f32; 3] = [1.0, 3.0, 200.0];

/// The steps of a blurred crater's radial profile.
const RINGS: usize = 48;

pub struct NamedCrater {
    pub centre: DVec3,
    pub radius_m: f32,
    depth_m: f32,
    pub pit: Pit,
}

type Index = RTree<GeomWithData<Rectangle<[f64; 3]>, NamedCrater>>;

fn index_of(body: Body, body_radius_m: f64) -> Index {
    let entry = |place: &Place| {
        let centre = direction_of(place.lon_lat_deg()) * body_radius_m;
        let radius_m = (place.diameter_m() / 2.0) as f32;
        let reach_m = f64::from(REACH_RADII * radius_m);
        let bounds = Rectangle::from_corners((centre - reach_m).into(), (centre + reach_m).into());
        Some(GeomWithData::new(bounds, NamedCrater { centre, radius_m, depth_m: place.depth_m?, pit: place.pit? }))
    };
    RTree::bulk_load(places::on_body(body).iter().filter_map(entry).collect())
}

/// Those whose ejecta may reach a box, always in the same order.
pub fn near(body: Body, [low, high]: [DVec3; 2]) -> impl Iterator<Item = &'static NamedCrater> {
    static MARS: LazyLock<Index> = LazyLock::new(|| index_of(Body::Mars, MARS_RADIUS_M));
    static MOON: LazyLock<Index> = LazyLock::new(|| index_of(Body::Moon, MOON_RADIUS_M));
    let index: Option<&Index> = match body {
        Body::Mars => Some(&MARS),
        Body::Moon => Some(&MOON),
        Body::Earth | Body::Other => None,
    };
    let bounds = AABB::from_corners(low.into(), high.into());
    index.into_iter().flat_map(move |index| index.locate_in_envelope_intersecting(bounds)).map(|found| &found.data)
}

pub fn add(samples_m: &mut [f32], site: &Site, interpolation: Interpolation) {
    let levels_past_data = site.octave.level - i32::from(site.data_level);
    let blur_m = BLUR_CELLS * site.cell_m() * 2f32.powi(levels_past_data);
    let margin_m = 3.0 * f64::from(blur_m);
    let [low, high] = site.coarse.bounds;
    let mut inherited_m = Vec::new();
    for named in near(site.body, [low - margin_m, high + margin_m]) {
        let radius_cells = named.radius_m / site.cell_m();
        let strength = site.strength.min(1.0) * ramp(SHOWN_BY_DATA[1], SHOWN_BY_DATA[0], named.radius_m / blur_m);
        if strength == 0.0 || !(RADIUS_CELLS[0]..RADIUS_CELLS[2]).contains(&radius_cells) {
            continue;
        }
        let share_at = |radius_cells| strength * ramp(RADIUS_CELLS[0], RADIUS_CELLS[1], radius_cells);
        let excess = Excess::of(named, blur_m);
        excess.add(samples_m, &site.own, share_at(radius_cells));
        if levels_past_data > 1 {
            inherited_m.resize(COARSE * COARSE, 0.0);
            excess.add(&mut inherited_m, &site.coarse, share_at(radius_cells / 2.0));
        }
    }
    if !inherited_m.is_empty() {
        for (sample_m, rounded_m) in samples_m.iter_mut().zip(subdivide(&inherited_m, COARSE, interpolation)) {
            *sample_m -= rounded_m;
        }
    }
}

impl NamedCrater {
    /// At a distance from its centre. The shapes were chosen by eye.
    fn height_m(&self, radii: f32) -> f32 {
        let (floor_radii, rim, peak) = match self.pit {
            Pit::Caldera => (0.85, 0.0, 0.0),
            Pit::Crater => {
                (0.72 * ramp(2500.0, 20_000.0, self.radius_m), 0.25, 0.3 * ramp(7000.0, 20_000.0, self.radius_m))
            }
        };
        let depths = if radii < 1.0 {
            let up_the_wall = ((radii - floor_radii) / (1.0 - floor_radii)).max(0.0);
            rim - 1.0 + up_the_wall * up_the_wall * (1.6 - 0.6 * up_the_wall) + peak * ramp(0.22, 0.0, radii)
        } else {
            rim * ramp(REACH_RADII, 1.3, radii) / radii.powi(3)
        };
        depths * self.depth_m
    }
}

/// What a crater has that the data lacks.
struct Excess {
    named: &'static NamedCrater,
    reach_m: f32,
    /// From the centre out to the reach.
    blurred_m: [f32; RINGS + 1],
}

impl Excess {
    fn of(named: &'static NamedCrater, blur_m: f32) -> Self {
        let own_reach_m = REACH_RADII * named.radius_m;
        let reach_m = own_reach_m + 3.0 * blur_m;
        let blurred_m = std::array::from_fn(|ring| {
            let at = ring as f32 / RINGS as f32 * reach_m / blur_m;
            let width = own_reach_m / blur_m / RINGS as f32;
            let from_ring = |other: usize| {
                let from = (other as f32 + 0.5) * width;
                // A bell, summed round a ring. The root stands in for Bessel's I0, to within 6%.
                let product = at * from;
                let round_ring = (1.0 + 2.0 * product * (1.0 + PI * product) / (1.0 + product)).sqrt().recip();
                named.height_m(from * blur_m / named.radius_m)
                    * from
                    * width
                    * (-0.5 * (at - from).powi(2)).exp()
                    * round_ring
            };
            if ring < RINGS { (0..RINGS).map(from_ring).sum() } else { 0.0 }
        });
        Self { named, reach_m, blurred_m }
    }

    fn add(&self, samples_m: &mut [f32], places: &Places, share: f32) {
        let NamedCrater { centre, radius_m, .. } = *self.named;
        let (east, north) = centre.normalize().any_orthonormal_pair();
        let phase = Vec2::from_angle((radius_m % 1.7) * TAU);
        places.for_each_near(centre, self.reach_m.into(), |index, offset| {
            let at = Vec2::new(offset.dot(east) as f32, offset.dot(north) as f32);
            // Real rims are scalloped.
            let once = at.normalize_or(Vec2::X).rotate(phase);
            let thrice = once.rotate(once).rotate(once);
            let seven_times = thrice.rotate(thrice).rotate(once);
            let unevenness = 0.014 * thrice.dot(phase) + 0.012 * seven_times.x + 0.008 * seven_times.rotate(thrice).y;
            let sharp_m = self.named.height_m(at.length() / radius_m * (1.0 + unevenness));
            let ring = (at.length() / self.reach_m * RINGS as f32).min(RINGS as f32 - 1e-3);
            let [inner_m, outer_m] = [0, 1].map(|step| self.blurred_m[ring as usize + step]);
            samples_m[index] += share * (sharp_m - inner_m - (outer_m - inner_m) * ring.fract());
        });
    }
}
