//! Where the sun and Earth stand over the Moon, in its mean-Earth frame.
//!
//! ERFA gives the orbits. The Moon's turning is that of the IAU's working group on cartographic coordinates
//! (Archinal and others, 2011), which includes the physical libration.

use erfars::ephemerides::{Moon98, Plan94};
use glam::{DMat3, DVec2, DVec3};

use super::time::Time;

pub const J2000_JULIAN_DAY: f64 = 2_451_545.0;
const ASTRONOMICAL_UNIT_M: f64 = 149_597_870_700.0;
/// In astronomical units a day.
const LIGHT_SPEED: f64 = 173.144_632_7;
/// Of the mass of Earth and the Moon together.
const EARTHS_SHARE: f64 = 0.987_849_4;
/// ERFA's number for the centre of that mass.
pub const ERFA_EARTH_AND_MOON: i32 = 3;

/// An angle at J2000 and its rate a day; then the degrees that its sine adds to the pole's right ascension, its cosine to
/// the pole's declination, and its sine to the prime meridian.
const LIBRATIONS: [[f64; 5]; 13] = [
    [125.045, -0.052_992_1, -3.8787, 1.5419, 3.5610],
    [250.089, -0.105_984_2, -0.1204, 0.0239, 0.1208],
    [260.008, 13.012_000_9, 0.0700, -0.0278, -0.0642],
    [176.625, 13.340_715_4, -0.0172, 0.0068, 0.0158],
    [357.529, 0.985_600_3, 0.0, 0.0, 0.0252],
    [311.589, 26.405_708_4, 0.0072, -0.0029, -0.0066],
    [134.963, 13.064_993_0, 0.0, 0.0009, -0.0047],
    [276.617, 0.328_714_6, 0.0, 0.0, -0.0046],
    [34.226, 1.748_487_7, 0.0, 0.0, 0.0028],
    [15.134, -0.158_976_3, -0.0052, 0.0008, 0.0052],
    [119.743, 0.003_609_6, 0.0, 0.0, 0.0040],
    [239.961, 0.164_357_3, 0.0, 0.0, 0.0019],
    [25.053, 12.959_008_8, 0.0043, -0.0009, -0.0044],
];

/// A unit vector towards where the sun is seen.
pub fn sun_from_moon(time: Time) -> DVec3 {
    let days = time.terrestrial_days();
    let (of_both, _warning) =
        Plan94(J2000_JULIAN_DAY, days, ERFA_EARTH_AND_MOON).expect("it knows that planet in these years");
    let round_earth = Moon98(J2000_JULIAN_DAY, days);
    let [position, velocity] = [0, 3]
        .map(|first| DVec3::from_slice(&of_both[first..]) + DVec3::from_slice(&round_earth[first..]) * EARTHS_SHARE);
    // Aberration moves the sun towards where the Moon is going.
    (to_moons_frame(days) * (velocity / LIGHT_SPEED - position.normalize())).normalize()
}

/// From the Moon's centre to Earth's.
pub fn earth_from_moon_m(time: Time) -> DVec3 {
    let days = time.terrestrial_days();
    to_moons_frame(days) * DVec3::from_slice(&Moon98(J2000_JULIAN_DAY, days)) * -ASTRONOMICAL_UNIT_M
}

/// From the celestial frame.
pub fn to_moons_frame(days: f64) -> DMat3 {
    let centuries = days / 36_525.0;
    let mut right_ascension_deg = 269.9949 + 0.0031 * centuries;
    let mut declination_deg = 66.5392 + 0.0130 * centuries;
    let mut meridian_deg = 38.3213 + 13.176_358_15 * days - 1.4e-12 * days * days;
    for [start_deg, rate_deg, in_right_ascension, in_declination, in_meridian] in LIBRATIONS {
        let (sin, cos) = (start_deg + rate_deg * days).to_radians().sin_cos();
        right_ascension_deg += in_right_ascension * sin;
        declination_deg += in_declination * cos;
        meridian_deg += in_meridian * sin;
    }
    turn_to_body(DVec2::new(right_ascension_deg, declination_deg), meridian_deg)
}

/// From the celestial frame, for a pole at a right ascension and a declination, and a prime meridian as the IAU gives it.
pub fn turn_to_body(pole_deg: DVec2, meridian_deg: f64) -> DMat3 {
    let to_node = DMat3::from_rotation_z((pole_deg.x + 90.0).to_radians());
    let tilt = DMat3::from_rotation_x((90.0 - pole_deg.y).to_radians());
    (to_node * tilt * DMat3::from_rotation_z(meridian_deg.to_radians())).transpose()
}
