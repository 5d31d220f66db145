//! Shadows, viewsheds and skylines, against closed forms and against rays that are walked in small steps.

use glam::{DMat2, DVec2, DVec3, Vec2Swizzles, Vec3Swizzles};

use crate::support::*;

const MOON_M: f64 = 1_737_400.0;
const SIDE: usize = 64;

/// Rough ground on a map, with geodesy of its own.
struct Site {
    crs: &'static str,
    radius_m: f64,
    flattening: f64,
    /// From longitude and latitude in radians to the map's coordinates.
    project: fn(DVec2) -> DVec2,
    /// In degrees.
    middle: DVec2,
    /// In the map's units.
    cell: f64,
    heights: Grid,
}

/// Zone 33 north, by Krüger's series.
fn utm(place: DVec2) -> DVec2 {
    let n = 1.0 / (2.0 * 298.257_223_563 - 1.0f64);
    let eccentricity = 2.0 * n.sqrt() / (1.0 + n);
    let lon = place.x - 15f64.to_radians();
    let conformal = (place.y.sin().atanh() - eccentricity * (eccentricity * place.y.sin()).atanh()).sinh();
    let on_sphere = DVec2::new((lon.sin() / conformal.hypot(1.0)).atanh(), conformal.atan2(lon.cos()));
    let factors = [n / 2.0 - 2.0 * n * n / 3.0 + 5.0 * n.powi(3) / 16.0, 13.0 * n * n / 48.0 - 3.0 * n.powi(3) / 5.0];
    let term = |(multiple, factor): (f64, f64)| {
        let DVec2 { x, y } = on_sphere * multiple;
        DVec2::new(y.cos() * x.sinh(), y.sin() * x.cosh()) * factor
    };
    let scale_m = 0.9996 * 6_378_137.0 / (1.0 + n) * (1.0 + n * n / 4.0);
    (on_sphere + [2.0, 4.0].into_iter().zip(factors).map(term).sum::<DVec2>()) * scale_m + DVec2::X * 500_000.0
}

fn south_polar(place: DVec2) -> DVec2 {
    DVec2::from_angle(place.x).yx() * 2.0 * MOON_M * (std::f64::consts::FRAC_PI_4 + place.y / 2.0).tan()
}

fn direction(place: DVec2) -> DVec3 {
    (DVec2::from_angle(place.x) * place.y.cos()).extend(place.y.sin())
}

fn sites() -> [Site; 3] {
    let site = |crs, radius_m, project, middle: [f64; 2], cell, seed, cell_m: f64| Site {
        crs,
        radius_m,
        flattening: 0.0,
        project,
        middle: middle.into(),
        cell,
        heights: Grid::fractal(SIDE, seed, 0.04 * cell_m),
    };
    [
        Site { flattening: 1.0 / 298.257_223_563, ..site("EPSG:32633", 6_378_137.0, utm, [17.5, 62.0], 30.0, 1, 30.0) },
        site("+proj=stere +lat_0=-90 +R=1737400", MOON_M, south_polar, [70.0, -89.9], 500.0, 2, 500.0),
        site(
            "+proj=longlat +R=3396190",
            3_396_190.0,
            |place| place.map(f64::to_degrees),
            [40.0, 70.0],
            0.05,
            3,
            1000.0,
        ),
    ]
}

impl Site {
    fn prime_radius_m(&self, latitude: f64) -> f64 {
        self.radius_m / (1.0 - self.flattening * (2.0 - self.flattening) * latitude.sin().powi(2)).sqrt()
    }

    fn point(&self, place: DVec2, height_m: f64) -> DVec3 {
        let squash = DVec3::new(1.0, 1.0, (1.0 - self.flattening).powi(2));
        direction(place) * (squash * self.prime_radius_m(place.y) + height_m)
    }

    /// In samples east and north.
    fn sample_at(&self, place: DVec2) -> DVec2 {
        ((self.project)(place) - (self.project)(self.middle.map(f64::to_radians))) / self.cell + (SIDE - 1) as f64 / 2.0
    }

    fn place_of(&self, sample: DVec2) -> DVec2 {
        if self.crs.contains("stere") {
            let on_map = (sample - (SIDE - 1) as f64 / 2.0) * self.cell + south_polar(self.middle.map(f64::to_radians));
            let from_pole = 2.0 * (on_map.length() / (2.0 * MOON_M)).atan();
            return DVec2::new(on_map.x.atan2(on_map.y), from_pole - std::f64::consts::FRAC_PI_2);
        }
        (0..6).fold(self.middle.map(f64::to_radians), |place, _| {
            let rate = |way: DVec2| (self.sample_at(place + way * 1e-6) - self.sample_at(place)) * 1e6;
            place + DMat2::from_cols(rate(DVec2::X), rate(DVec2::Y)).inverse() * (sample - self.sample_at(place))
        })
    }

    /// The ground that lies under or over a point. `None` off the map.
    fn ground_at(&self, point: DVec3) -> Option<DVec3> {
        let shift = self.flattening * (2.0 - self.flattening);
        let mut latitude = point.z.atan2(point.xy().length() * (1.0 - shift));
        for _ in 0..if shift > 0.0 { 3 } else { 0 } {
            latitude = (point.z + shift * self.prime_radius_m(latitude) * latitude.sin()).atan2(point.xy().length());
        }
        let place = DVec2::new(point.y.atan2(point.x), latitude);
        let sample = self.sample_at(place);
        let is_on_map = sample.min_element() > -1e-6 && sample.max_element() < (SIDE - 1) as f64 + 1e-6;
        is_on_map.then(|| self.point(place, self.heights.at(sample)))
    }

    fn cell_m(&self) -> f64 {
        let [one, other] = [DVec2::ZERO, DVec2::X].map(|sample| self.point(self.place_of(sample), 0.0));
        one.distance(other)
    }

    /// Walks from a point on the ground, in steps that start tiny and grow to a twentieth of a cell.
    fn is_clear(&self, from: DVec3, way: DVec3, length_m: f64, cell_m: f64) -> bool {
        let mut along_m = 1e-3 * cell_m;
        while along_m < length_m {
            let point = from + way * along_m;
            let Some(ground) = self.ground_at(point) else { break };
            let clearance_m = point.length() - ground.length();
            if clearance_m < 0.0 {
                return false;
            }
            // No ground here is steeper than one in one.
            along_m += (clearance_m / 2.0).max((along_m / 4.0).min(cell_m / 200.0));
        }
        true
    }

    /// How many cells of an export differ from what `expected` says of their ground, and how many hold 1.
    fn compare(&self, found: &Grid, expected: impl Fn(DVec3) -> bool) -> (usize, f64) {
        let ground = |sample| self.point(self.place_of(sample), self.heights.at(sample));
        let differing = found.samples().filter(|&(sample, value)| value != f64::from(expected(ground(sample)))).count();
        (differing, found.values.iter().sum())
    }

    fn save(&self, lab: &Lab) {
        let middle = (self.project)(self.middle.map(f64::to_radians));
        self.heights.place(lab, "site.tif", self.crs, middle.into(), self.cell);
    }
}

#[test]
fn shadows_viewsheds_and_skylines_agree_with_rays_that_are_walked() {
    let lab = Lab::new();
    for site in sites() {
        site.save(&lab);
        let cell_m = site.cell_m();
        let middle = site.middle.map(f64::to_radians);
        let up = direction(middle);
        let east = DVec3::Z.cross(up).normalize();
        let bearing = |degrees: f64| up.cross(east) * degrees.to_radians().cos() + east * degrees.to_radians().sin();
        let check = |what: &str, (differing, ones): (usize, f64)| {
            assert!(differing <= SIDE * SIDE / 1000, "{differing} cells of the {what} differ on {}", site.crs);
            assert!((200.0..3900.0).contains(&ones), "the {what} on {} holds {ones}", site.crs);
        };

        let to_sun = bearing(123.0) * 5f64.to_radians().cos() + up * 5f64.to_radians().sin();
        let shadow = lab.export("site.tif --what shadow --set sun.azimuth=123 --set sun.elevation=5");
        check("shadow", site.compare(&shadow, |ground| !site.is_clear(ground, to_sun, f64::INFINITY, cell_m)));

        let eye_m = cell_m;
        let eye = site.point(middle, site.heights.at(site.sample_at(middle)) + eye_m);
        let place = format!("{},{} --eye-height {eye_m}", site.middle.x, site.middle.y);
        let viewshed = lab.export(&format!("site.tif --what viewshed --from {place}"));
        let sees = |ground: DVec3| site.is_clear(ground, (eye - ground).normalize(), eye.distance(ground), cell_m);
        check("viewshed", site.compare(&viewshed, sees));

        let skyline_deg = column_of(&lab.ok(&format!("tharsis horizon site.tif --at {place}")).out, "elevation_deg");
        for azimuth in (0..360).step_by(15) {
            let ahead = bearing(azimuth as f64);
            // The plane of the bearing holds the normal, and so, very nearly, the ground under each of its points.
            let steps = (0..).map(|step| eye + ahead * cell_m * 1.0003f64.powi(step));
            let rises = steps.map_while(|point| site.ground_at(point)).map(|ground| (ground - eye).normalize().dot(up));
            assert_near(&[skyline_deg[azimuth]], &[rises.fold(-1.0, f64::max).asin().to_degrees()], 0.02);
        }
    }
}

#[test]
fn a_cone_casts_the_shadow_of_its_tangents() {
    let lab = Lab::new();
    let centre = DVec2::new(30.0, 40.0);
    let [radius, height, tip] = [20.0, 15.0, 80.0f64];
    let cone = |x, y| (1.0 - DVec2::new(x, y).distance(centre) / radius).max(0.0) * height;
    Grid::new(120, 120, cone).save(&lab, "cone.r32");
    let sun = format!("--set sun.azimuth=240 --set sun.elevation={}", (height / tip).atan().to_degrees());
    let shadow = lab.export(&format!("cone.r32 {sun} --what shadow"));
    for (sample, value) in shadow.samples() {
        // Along the shadow, and across it either way.
        let at = DVec2::from_angle(-30f64.to_radians()).rotate(sample - centre);
        let at = at.with_y(at.y.abs());
        let tangent = DVec2::from_angle((radius / tip).acos());
        // The shadow is the kite between the centre, the two points where the tangents touch, and the tip. The sun
        // grazes the cone along two of its sides, so cells move those further.
        let depth = (radius - at.dot(tangent)).min(at.perp_dot(tangent) / 3.0);
        // Cells that the cone's foot crosses are neither level nor part of it.
        let is_at_foot = (at.length() - radius).abs() < 1.5;
        assert!(depth.abs() < 1.0 || is_at_foot || value == f64::from(depth > 0.0), "{sample} has {value}");
    }
}

#[test]
fn the_horizon_of_a_sphere_dips_by_the_angle_of_its_tangent() {
    let lab = Lab::new();
    Grid::globe(36, |_, _| 0.0).place(&lab, "globe.tif", "+proj=longlat +R=1737400", [0.0; 2], 5.0);
    for (place, eye_m) in [("12,34", 2.0), ("179.9,-3", 3000.0), ("0,-89.5", 50_000.0)] {
        let table = lab.ok(&format!("tharsis horizon globe.tif --at {place} --eye-height {eye_m}")).out;
        let dip = (MOON_M / (MOON_M + eye_m)).acos();
        assert_eq!(column_of(&table, "azimuth_deg"), (0..360).map(f64::from).collect::<Vec<_>>());
        assert_near(&column_of(&table, "elevation_deg"), &[-dip.to_degrees(); 360], 1e-3);
        // A tangent touches along a stretch: ground 5% nearer stands only a thousandth of the dip lower.
        assert_near(&column_of(&table, "distance_m"), &[MOON_M * dip; 360], 0.05 * MOON_M * dip);
    }
}

#[test]
fn all_of_an_even_hillside_is_in_sight() {
    let lab = Lab::new();
    Grid::new(61, 61, |_, y| 3.0 * y).place(
        &lab,
        "hill.tif",
        "+proj=tmerc +lat_0=45 +lon_0=10 +datum=WGS84",
        [0.0; 2],
        10.0,
    );
    assert_eq!(lab.export("hill.tif --what viewshed --from 10,45").values, [1.0; 61 * 61]);
}

#[test]
fn a_peak_sees_a_sun_under_the_level_however_small_its_map() {
    let lab = Lab::new();
    let peak = Grid::new(81, 21, |x, y| (4000.0 - 500.0 * (x - 40.0).hypot(y - 10.0)).max(0.0));
    peak.place(&lab, "peak.tif", "+proj=eqc +R=1737400", [0.0; 2], 500.0);
    // Its horizon dips by 3.9 degrees.
    for (longitude, expected) in [(-93.8, 0.0), (-94.0, 1.0)] {
        let shadow = lab.export(&format!("peak.tif --what shadow --set sun.position=[{longitude},0]"));
        assert_eq!([shadow.values[10 * 81 + 40], shadow.values[0]], [expected, 1.0]);
    }
}

#[test]
fn what_a_void_might_hide_is_not_known() {
    let lab = Lab::new();
    let wall = |x: f64, y: f64| match ((40.0..43.0).contains(&x), (19.0..22.0).contains(&y)) {
        (true, true) => f64::NAN,
        (true, false) => 100.0,
        _ => 0.0,
    };
    Grid::new(101, 41, wall).place(&lab, "wall.tif", "+proj=eqc +R=3396190", [400.0, 0.0], 10.0);
    for (what, hidden) in [("viewshed --from 0,0", 0.0), ("shadow --set sun.azimuth=270 --set sun.elevation=5", 1.0)] {
        let answers = lab.export(&format!("wall.tif --what {what}")).values;
        assert!(answers[20 * 101 + 45..21 * 101].iter().all(|answer| answer.is_nan()), "{what}");
        assert_eq!([answers[60], answers[20 * 101 + 30]], [hidden, 1.0 - hidden], "{what}");
    }
    let skyline_deg = column_of(&lab.ok("tharsis horizon wall.tif --at 0,0").out, "elevation_deg");
    assert!(skyline_deg[90].is_nan() && skyline_deg[70] > 15.0);
}

#[test]
fn ground_outside_an_overlay_and_outside_the_bounds_casts_its_shadow_into_them() {
    let lab = Lab::new();
    let crs = "+proj=eqc +R=1737400";
    // A ridge of 1000 m, 20 km west of the overlay, whose own 50 m wall stands 200 m east of its middle.
    Grid::new(101, 21, |x, _| if x == 10.0 { 1000.0 } else { 0.0 }).place(&lab, "base.tif", crs, [0.0; 2], 500.0);
    Grid::new(101, 21, |x, _| if x == 90.0 { 50.0 } else { 0.0 }).place(&lab, "site.tif", crs, [0.0; 2], 5.0);
    let scene = "base.tif --set terrain.overlays=site.tif";
    let skyline = lab.ok(&format!("tharsis horizon {scene} --at 0,0 --eye-height 0")).out;
    let elevation_deg = |height_m: f64, distance_m: f64| {
        let crest = DVec2::from_angle(distance_m / MOON_M) * (MOON_M + height_m);
        (crest.x - MOON_M).atan2(crest.y).to_degrees()
    };
    let ridge_deg = elevation_deg(1000.0, 20_000.0);
    let found = |title| [90, 270].map(|azimuth| column_of(&skyline, title)[azimuth]);
    assert_near(&found("elevation_deg"), &[elevation_deg(50.0, 200.0), ridge_deg], 1e-3);
    assert_near(&found("distance_m"), &[200.0, 20_000.0], 0.1);
    for (elevation_deg, expected) in [(ridge_deg - 0.05, 1.0), (ridge_deg + 0.05, 0.0)] {
        let sun = format!("--set sun.position=[{},0]", elevation_deg - 90.0);
        let shadow = lab.export(&format!("{scene} {sun} --what shadow --bounds -0.001,-0.001,0.001,0.001"));
        assert!(shadow.values.len() > 100 && shadow.values.iter().all(|&value| value == expected));
    }
}
