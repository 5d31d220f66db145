//! The bodies that tharsis knows, and where the sun stands over them.

use glam::{DMat3, DVec2};

use super::moon::{ERFA_EARTH_AND_MOON, J2000_JULIAN_DAY, to_moons_frame, turn_to_body};
use super::{MARS_RADIUS_M, Time};

pub const EARTH_RADIUS_M: f64 = 6_371_000.0;
pub const MOON_RADIUS_M: f64 = 1_737_400.0;

/// In astronomical units.
const SUN_RADIUS_AU: f64 = 0.004_650_47;
const MARS_MEAN_DISTANCE_AU: f64 = 1.523_68;
/// ERFA's number for the planet.
const ERFA_MARS: i32 = 4;

/// The pull of the other planets on Mars: degrees, a period in years, and a phase in degrees.
const MARS_PERTURBATIONS: [[f64; 3]; 7] = [
    [0.0071, 2.2353, 49.409],
    [0.0057, 2.7543, 168.173],
    [0.0039, 1.1177, 191.837],
    [0.0037, 15.7866, 21.736],
    [0.0021, 2.1354, 15.704],
    [0.0020, 2.4694, 95.528],
    [0.0018, 32.8493, 49.095],
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body {
    Mars,
    Earth,
    Moon,
    Other,
}

impl Body {
    pub fn of_radius(radius_m: f64) -> Self {
        let known = [(Self::Mars, MARS_RADIUS_M), (Self::Earth, EARTH_RADIUS_M), (Self::Moon, MOON_RADIUS_M)];
        let found = known.into_iter().find(|(_, known_m)| (radius_m / known_m - 1.0).abs() < 0.01);
        found.map_or(Self::Other, |(body, _)| body)
    }

    /// The sun's direction from the centre, as a longitude from -180 to 180 and a latitude.
    pub fn beneath_sun_deg(self, time: Time) -> Option<DVec2> {
        let beneath_deg = match self {
            Self::Mars => beneath_sun_on_mars(time),
            Self::Earth => beneath_sun_on_earth(time),
            Self::Moon => super::shape::lon_lat_of(super::moon::sun_from_moon(time)),
            Self::Other => return None,
        };
        Some(beneath_deg.with_x((beneath_deg.x + 180.0).rem_euclid(360.0) - 180.0))
    }

    /// In astronomical units; the orbit's mean where there is no time. The Moon, and any unknown body, takes Earth's.
    pub fn sun_distance_au(self, time: Option<Time>) -> f64 {
        let (planet, mean_au) =
            if self == Self::Mars { (ERFA_MARS, MARS_MEAN_DISTANCE_AU) } else { (ERFA_EARTH_AND_MOON, 1.0) };
        let orbit_at = |time: Time| erfars::ephemerides::Plan94(J2000_JULIAN_DAY, time.terrestrial_days(), planet).ok();
        let orbit = time.filter(|_| self != Self::Other).and_then(orbit_at);
        orbit.map_or(mean_au, |(orbit, _warning)| glam::DVec3::from_slice(&orbit).length())
    }

    /// From the middle of its disc to the rim, in radians.
    pub fn sun_radius(self, time: Option<Time>) -> f64 {
        SUN_RADIUS_AU / self.sun_distance_au(time)
    }

    /// Turns the celestial frame of star catalogues into the body's own.
    pub fn turn_from_celestial(self, time: Time) -> Option<DMat3> {
        let days = time.terrestrial_days();
        match self {
            Self::Mars => {
                // The IAU's pole and prime meridian (Archinal and others, 2011).
                let pole_deg = DVec2::new(317.681_43, 52.8865) - DVec2::new(0.1061, 0.0609) * days / 36_525.0;
                Some(turn_to_body(pole_deg, 176.63 + 350.891_982_26 * days))
            }
            Self::Earth => {
                let mut rows = [0.0; 9];
                let epoch = J2000_JULIAN_DAY;
                erfars::precnutpolar::C2t00b(epoch, days, epoch, time.universal_days(), 0.0, 0.0, &mut rows);
                Some(DMat3::from_cols_array(&rows).transpose())
            }
            Self::Moon => Some(to_moons_frame(days)),
            Self::Other => None,
        }
    }

    /// From one noon to the next, and once round the sun, in Earth's days.
    pub fn day_and_year(self) -> Option<[f64; 2]> {
        match self {
            Self::Mars => Some([1.027_491, 686.97]),
            Self::Earth => Some([1.0, 365.242]),
            Self::Moon => Some([29.530_59, 365.242]),
            Self::Other => None,
        }
    }
}

/// The latitude that NASA's Mars24 gives for the sun, which is planetographic by a short series.
pub fn mars24_sun_latitude_deg(time: Time) -> f64 {
    beneath_sun_on_mars(time).y + 0.25 * sin(MarsOrbit::at(time).season_deg)
}

fn sin(degrees: f64) -> f64 {
    degrees.to_radians().sin()
}

fn cos(degrees: f64) -> f64 {
    degrees.to_radians().cos()
}

/// After Allison and McEwen (2000), with the constants of NASA's Mars24.
struct MarsOrbit {
    /// The sun's longitude along the orbit, Ls.
    season_deg: f64,
    /// How far Mars is ahead of where a circular orbit would have it.
    ahead_deg: f64,
}

impl MarsOrbit {
    fn at(time: Time) -> Self {
        let days = time.terrestrial_days();
        let anomaly_deg = 19.3871 + 0.524_020_73 * days;
        let mean_sun_deg = 270.3871 + 0.524_038_496 * days;
        let mut ahead_deg = 0.0;
        for (harmonic, size_deg) in (1..).zip([10.691 + 3e-7 * days, 0.623, 0.050, 0.005, 0.0005]) {
            ahead_deg += size_deg * sin(f64::from(harmonic) * anomaly_deg);
        }
        for [size_deg, period_years, phase_deg] in MARS_PERTURBATIONS {
            ahead_deg += size_deg * cos(0.985_626 * days / period_years + phase_deg);
        }
        Self { season_deg: mean_sun_deg + ahead_deg, ahead_deg }
    }
}

fn beneath_sun_on_mars(time: Time) -> DVec2 {
    let MarsOrbit { season_deg, ahead_deg } = MarsOrbit::at(time);
    let from_tilt_deg = 2.861 * sin(2.0 * season_deg) - 0.071 * sin(4.0 * season_deg) + 0.002 * sin(6.0 * season_deg);
    let equation_of_time_deg = from_tilt_deg - ahead_deg;
    // Whole numbers are midnights at longitude 0.
    let sols = (time.terrestrial_days() - 4.5) / 1.027_491_251_7 - 0.000_962_6;
    let west_deg = 360.0 * sols + equation_of_time_deg + 180.0;
    DVec2::new(-west_deg, (0.425_65 * sin(season_deg)).asin().to_degrees())
}

/// As seen from Earth. This and the next are the Astronomical Almanac's short formulas.
fn sun_along_ecliptic_deg(days: f64) -> f64 {
    let anomaly_deg = 357.528 + 0.985_600_3 * days;
    280.460 + 0.985_647_4 * days + 1.915 * sin(anomaly_deg) + 0.020 * sin(2.0 * anomaly_deg)
}

fn beneath_sun_on_earth(time: Time) -> DVec2 {
    let days = time.terrestrial_days();
    let along_deg = sun_along_ecliptic_deg(days);
    let tilt_deg = 23.439 - 4e-7 * days;
    let right_ascension_deg = (cos(tilt_deg) * sin(along_deg)).atan2(cos(along_deg)).to_degrees();
    let sidereal_time_deg = 280.460_618 + 360.985_647_366 * time.universal_days();
    DVec2::new(right_ascension_deg - sidereal_time_deg, (sin(tilt_deg) * sin(along_deg)).asin().to_degrees())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn miss_deg(body: Body, time: &str, expected_deg: [f64; 2]) -> f64 {
        body.beneath_sun_deg(time.parse().unwrap()).unwrap().distance(expected_deg.into())
    }

    #[test]
    fn mars_has_the_sun_of_the_first_mars24_example() {
        assert!(miss_deg(Body::Mars, "2000-01-06", [-174.726, -24.980]) < 0.001);
        assert!((mars24_sun_latitude_deg("2000-01-06".parse().unwrap()) + 25.228).abs() < 0.001);
    }

    #[test]
    fn the_sun_lies_among_the_stars_where_the_planets_orbits_put_it() {
        for time in
            ["1976-07-20 11:53", "2021-02-18 20:55", "2040-09-01 06:00"].map(|time| time.parse::<Time>().unwrap())
        {
            for (body, planet) in [(Body::Earth, ERFA_EARTH_AND_MOON), (Body::Mars, ERFA_MARS)] {
                let (orbit, _) =
                    erfars::ephemerides::Plan94(J2000_JULIAN_DAY, time.terrestrial_days(), planet).unwrap();
                let by_stars = body.turn_from_celestial(time).unwrap() * -glam::DVec3::from_slice(&orbit);
                let by_clock = crate::geo::direction_of(body.beneath_sun_deg(time).unwrap());
                assert!(by_stars.angle_between(by_clock).to_degrees() < 0.03, "{body:?} at {time}");
            }
        }
    }

    #[test]
    fn the_sun_is_as_far_as_the_orbits_ends_and_as_wide_as_the_almanacs() {
        let distance_au = |body: Body, time: &str| body.sun_distance_au(time.parse().ok());
        assert!((distance_au(Body::Earth, "2020-01-05") - 0.9833).abs() < 2e-4);
        assert!((distance_au(Body::Mars, "2020-08-03") - 1.3814).abs() < 1e-3);
        assert!((distance_au(Body::Mars, "2021-07-13") - 1.6660).abs() < 1e-3);
        assert!((Body::Earth.sun_radius(None).to_degrees() * 3600.0 - 959.2).abs() < 0.1);
    }

    #[test]
    fn earth_has_the_sun_of_pyephem() {
        for (time, expected_deg) in [
            ("1969-07-20 20:17", [-122.680, 20.585]),
            ("2000-01-06 00:00", [-178.659, -22.599]),
            ("2021-02-18 20:55", [-130.287, -11.320]),
            ("2040-09-01 06:00", [89.972, 8.038]),
        ] {
            assert!(miss_deg(Body::Earth, time, expected_deg) < 0.02, "{time}");
        }
    }

    #[test]
    fn the_moon_has_the_sun_and_the_earth_of_jpls_de421() {
        for (time, sun_deg, earth_deg) in [
            ("2003-01-07T22:47:55", [122.427, -1.0147], [4.0203, 6.6199]),
            ("2019-10-21T18:39:17", [-98.62, 1.4627], [-5.6335, -2.2014]),
            ("2024-01-16T18:00:40", [112.39, -1.5099], [4.3021, 1.3337]),
            ("2031-04-09T02:57:25", [-21.8785, 1.031], [-3.6982, 2.5082]),
            ("2037-11-26T14:12:29", [-48.7878, 1.1477], [-5.0515, 0.2934]),
            ("2044-08-18T07:20:56", [-118.0696, 0.4072], [-3.224, -6.6827]),
        ] {
            assert!(miss_deg(Body::Moon, time, sun_deg) < 0.01, "{time}");
            let earth = crate::geo::earth_from_moon_m(time.parse().unwrap());
            assert!(crate::geo::lon_lat_of(earth).distance(earth_deg.into()) < 0.01, "{time}");
        }
    }
}
