//! Bright dust and dark sand, which give the ground its colours between the size of its picture and that of its grain.

use glam::DVec3;

use super::sand::WIND;
use super::{Site, Stream, craters, named, ramp};
use crate::geo::Body;
use crate::geo::places::Pit;

/// The octaves of the patches, by their cells, and how much each counts.
const PATCHES: [(f64, f32); 6] =
    [(5200.0, 0.55), (2600.0, 0.45), (1300.0, 0.36), (650.0, 0.3), (160.0, 0.24), (40.0, 0.15)];

/// On Mars, the wind draws them out to this many times their width.
const STREAKING: f64 = 3.0;

/// At the parent's samples, from -1 for the darkest to 1 for the brightest.
pub fn tones(site: &Site) -> Vec<f32> {
    let is_windy = site.body != Body::Moon;
    let mut octaves = PATCHES.map(|(cell_m, weight)| (site.octave.nearest_to(cell_m), weight)).to_vec();
    // The parent's samples show no finer noise than the parent's own.
    octaves.retain(|(octave, _)| octave.level < site.octave.level);
    let streaked =
        |place: DVec3| if is_windy { place - WIND * place.dot(WIND) * (1.0 - STREAKING.recip()) } else { place };
    let tone_of = |sum: f32| if is_windy { 0.16 * sum - 0.26 * ramp(-0.2, -0.5, sum) + 0.04 } else { 0.12 * sum };
    let patches = site.sum_of_noise(&octaves, Stream::Tone, streaked).into_iter().map(tone_of);
    let mut tones: Vec<f32> = patches.zip(craters::tones(site)).map(|(patch, of_craters)| patch + of_craters).collect();
    // Sand is blown onto the floors of old craters, and lies against the far wall.
    for crater in named::near(site.body, site.coarse.bounds).filter(|named| is_windy && named.pit == Pit::Crater) {
        let radius_m = f64::from(crater.radius_m);
        let downwind = WIND.reject_from(crater.centre).normalize_or_zero();
        let darkness =
            0.5 * ramp(60_000.0, 25_000.0, crater.radius_m) * ramp(1.0, 4.0, crater.radius_m / site.cell_m());
        site.coarse.for_each_near(crater.centre + downwind * 0.3 * radius_m, 0.7 * radius_m, |index, offset| {
            tones[index] -=
                darkness * ramp(0.5, 0.2, (offset.length() / radius_m) as f32 + 0.5 * tones[index].clamp(-0.4, 0.4));
        });
    }
    tones
}
