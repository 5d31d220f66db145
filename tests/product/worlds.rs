//! What the built-in Mars and Moon hold, the stars, and what measured ground is spared.

use glam::{DVec2, DVec3};

use crate::support::*;

const MARS: f64 = 3_396_190.0;
const MOON: f64 = 1_737_400.0;
const SMALL: &str = "--set window.size=[128,128] --set view.samples=1";

fn above(lon: f64, lat: f64, height_m: f64, radius_m: f64) -> Camera {
    Camera::new([lon, lat, height_m], 0.0, -90.0).on_globe(radius_m)
}

#[test]
fn mars_has_its_dark_regions_its_caps_and_its_named_craters_where_they_belong() {
    let lab = Lab::new();
    let camera = above(25.0, 45.0, 8e6, MARS);
    let frame = lab.render_unshadowed(&format!("{SMALL} {camera} --set view.lit=false"));
    let at = |lon, lat| frame.color(frame.project(camera, DVec3::new(lon, lat, 0.0)));
    let [syrtis, acidalia, arabia, cap] = [at(69.0, 9.0), at(-27.0, 47.0), at(20.0, 22.0), at(0.0, 87.0)];
    assert!(syrtis.x.max(acidalia.x) < 0.75 * arabia.x && cap.z > 1.4 * arabia.z, "{syrtis} {acidalia} {arabia} {cap}");

    // Zhigou is 22 km across, and so hardly more than a cell of the data.
    let camera = above(-102.587, -29.102, 40_000.0, MARS);
    let frame = lab.render_unshadowed(&format!("{SMALL} {camera} --set view.mode=lambert --set lod.pixel_error=0.1"));
    let mut rings = [(0.0, 0.0); 16];
    for point in frame.pixels().map(|pixel| frame.seen(camera, pixel)) {
        let from_centre_m = camera.to_world(point.with_z(0.0)).distance(camera.to_world(camera.position.with_z(0.0)));
        if let Some((sum_m, count)) = rings.get_mut((from_centre_m / 1000.0).round() as usize) {
            (*sum_m, *count) = (*sum_m + point.z, *count + 1.0);
        }
    }
    let heights_m = rings.map(|(sum_m, count)| sum_m / count);
    assert!(heights_m.iter().all(|&height_m| height_m <= heights_m[11]), "{heights_m:?}");
    assert!(heights_m[11] - heights_m[4] > 600.0, "{heights_m:?}");
}

#[test]
fn the_moon_has_its_heights_its_names_a_black_sky_and_stars_that_turn() {
    let lab = Lab::new();
    // The highest and the lowest ground, as LOLA's team reports them, less what cells of several kilometres smooth away.
    assert_near(&lab.probe("builtin:moon", &[[-158.6, 5.4], [-172.5, -70.4]]), &[10_786.0, -9115.0], 900.0);
    let tycho = lab.render_unshadowed(&format!("builtin:moon {SMALL} --set camera.place=tycho --set view.labels=true"));
    assert_eq!(tycho.sky_pixels(), 0);

    // Over the north pole stands a point of Draco, at 18 h and 66.5 degrees. Vega lies 28 degrees from it.
    let sky = |time: &str, stars: bool| {
        let camera = Camera::new([0.0, 90.0, 20_000.0], 0.0, 90.0).on_globe(MOON);
        let scene = "builtin:moon --set window.size=[400,400] --set view.samples=1 --set terrain.detail=0";
        lab.render_unshadowed(&format!("{scene} {camera} --set sun.time={time} --set view.stars={stars}"))
    };
    let brightest = |frame: Frame| {
        let light = |pixel: &DVec2| frame.color(*pixel).element_sum();
        frame.pixels().max_by(|a, b| light(a).total_cmp(&light(b))).unwrap() - 200.0
    };
    let [first, later] = ["2027-03-01T00:00:00Z", "2027-03-03T00:00:00Z"].map(|time| brightest(sky(time, true)));
    let off_zenith_deg = (first.length() / 200.0 * 30f64.to_radians().tan()).atan().to_degrees();
    assert_near(&[off_zenith_deg], &[28.3], 1.7);
    // Seen from below, the sky turns anticlockwise round a north pole.
    assert_near(&[first.angle_to(later).to_degrees()], &[-2.0 * 360.0 / 27.3217], 0.7);
    assert!(sky("2027-03-01T00:00:00Z", false).image.iter().all(|&code| code <= 1));
}

#[test]
fn measured_ground_gets_no_grain_and_a_low_hill_no_snow_unless_they_are_asked_for() {
    let lab = Lab::new();
    Grid::level(33, 0.0).save(&lab, "level.r32");
    let level = format!("level.r32 --set terrain.spacing=30 {SMALL} {}", Camera::new([500.0, 500.0, 20.0], 0.0, -90.0));
    let range_of = |frame: Frame| {
        let greens: Vec<u8> = frame.image.pixels().map(|pixel| pixel[1]).collect();
        greens.iter().max().unwrap() - greens.iter().min().unwrap()
    };
    assert!(
        range_of(lab.render_unshadowed(&level)) <= 2
            && range_of(lab.render_unshadowed(&format!("{level} --set view.grain=1"))) > 8
    );

    Grid::new(65, 65, |x, y| 40.0 - (x - 32.0).hypot(y - 32.0)).save(&lab, "hill.r32");
    let camera = Camera::new([960.0, 960.0, 900.0], 0.0, -90.0);
    let top =
        lab.render_unshadowed(&format!("hill.r32 --set terrain.spacing=30 {SMALL} {camera}")).color(DVec2::splat(64.0));
    assert!(top.z < 0.85 * top.y, "{top}");
}

#[test]
fn water_mirrors_the_land_and_its_waves_move_with_time() {
    let lab = Lab::new();
    Grid::new(257, 257, |_, y| (2.0 * (y - 200.0)).clamp(-60.0, 60.0)).save(&lab, "cliff.r32");
    image::RgbImage::from_pixel(4, 4, [255, 0, 0].into()).save(lab.path("red.png")).unwrap();
    let camera = Camera::new([128.0, 20.0, 6.0], 0.0, 0.0);
    let scene =
        format!("cliff.r32 {SMALL} {camera} --set terrain.color=red.png --set water.level=0 --set sun.azimuth=180");
    let frame = lab.render(&scene);
    // The image of a point lies as far under the water as the point stands over it.
    let under =
        |height_m: f64| frame.color(frame.project(camera, DVec3::new(128.0, 200.0 + height_m / 2.0, -height_m)));
    assert!(
        under(15.0).x > under(15.0).z + 20.0 && under(110.0).x < under(110.0).z,
        "{}, {}",
        under(15.0),
        under(110.0)
    );
    assert!(frame.differing(&lab.render(&format!("{scene} --set view.time=0.7")), 3.0) > 200);
}
