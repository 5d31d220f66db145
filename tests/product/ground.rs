//! How the ground looks from close by, in hollows, on crests and in voids.

use glam::DVec2;

use crate::support::*;

const FROM_ABOVE: &str = "--set window.size=[128,128] --set camera.position=[128,128,200] --set camera.pitch=-90 \
    --set view.samples=1 --set view.atmosphere=none --set view.style=height --set view.ramp=[-9000,-8000]";

#[test]
fn the_floor_of_a_pit_is_darker_at_noon_than_open_ground_and_an_even_slope_is_not() {
    let lab = Lab::new();
    let pit = |x: f64, y: f64| (DVec2::new(x, y).distance(DVec2::splat(512.0)) - 6.0).clamp(0.0, 20.0) - 20.0;
    Grid::new(1025, 1025, |x, y| pit(x, y) + (x - 700.0).max(0.0) / 2.0).save(&lab, "pit.r32");
    // Exposed as white, the ground would hide its shading in the top of the tone curve.
    let noon = "--set sun.elevation=90 --set view.exposure=-2";
    let view = format!("pit.r32 {FROM_ABOVE} --set camera.position=[612,512,600] {noon}");
    let open = lab.render(&format!("{view} --set view.occlusion=false"));
    let occluded = lab.render(&view);
    let darkening = |x: f64| (open.color(DVec2::new(x, 64.0)) - occluded.color(DVec2::new(x, 64.0))).max_element();
    assert!(darkening(46.0) > 15.0, "{}", darkening(46.0));
    assert!(darkening(8.0) <= 1.0 && darkening(122.0) <= 1.0, "{} and {}", darkening(8.0), darkening(122.0));
}

#[test]
fn a_void_is_grey_and_hatched_with_no_contours() {
    let lab = Lab::new();
    Grid::new(257, 257, |x, y| if (40.0..128.0).contains(&x) { f64::NAN } else { y / 4.0 }).save(&lab, "gap.r32");
    let view = format!("gap.r32 {FROM_ABOVE}");
    let plain = lab.render_unshadowed(&view);
    let lined = lab.render_unshadowed(&format!("{view} --set view.contours=5"));
    let filled = lab.render_unshadowed(&format!("{view} --set view.no_data=false"));
    let column = |frame: &Frame, x: f64| (20..108).map(|y| frame.color(DVec2::new(x, y.into()))).collect::<Vec<_>>();
    let in_void = column(&plain, 45.0);
    let brightness = || in_void.iter().map(|color| color.y);
    assert!(in_void.iter().all(|color| color.max_element() - color.min_element() < 6.0), "{in_void:?}");
    assert!(brightness().fold(0.0, f64::max) - brightness().fold(255.0, f64::min) > 15.0);
    assert!(column(&lined, 45.0) == in_void && column(&lined, 90.0) != column(&plain, 90.0));
    assert!(column(&filled, 45.0) != in_void && column(&filled, 90.0) == column(&plain, 90.0));
}

#[test]
fn a_void_and_nothing_else_is_hatched_on_every_level_of_a_larger_map() {
    let lab = Lab::new();
    let is_void = |x: f64, y: f64| DVec2::new(x, y).distance(DVec2::new(450.0, 400.0)) < 100.0;
    Grid::new(900, 800, |x, y| if is_void(x, y) { f64::NAN } else { y / 40.0 }).save(&lab, "gap.r32");
    let cameras = [200.0, 400.0, 900.0].map(|up_m| Camera::new([450.0, 400.0, up_m], 0.0, -90.0));
    let view = format!("gap.r32 --set terrain.size=[900,800] {FROM_ABOVE} --set view.shadows=false");
    let hatched = lab.render_each(&view, &cameras);
    let filled = lab.render_each(&format!("{view} --set view.no_data=false"), &cameras);
    for ((hatched, filled), camera) in hatched.iter().zip(filled).zip(cameras) {
        for pixel in hatched.ground_pixels() {
            let from_middle_m = hatched.seen(camera, pixel).truncate().distance(DVec2::new(450.0, 400.0));
            let is_marked = hatched.color(pixel) != filled.color(pixel);
            let is_near_the_rim = (from_middle_m - 100.0).abs() < 15.0;
            assert!(is_near_the_rim || is_marked == (from_middle_m < 100.0), "{pixel} from {camera}");
        }
    }
}

#[test]
fn a_camera_that_is_lifted_onto_a_wall_does_not_see_through_it() {
    let lab = Lab::new();
    Grid::new(257, 257, |x, _| if x > 100.0 { 30.0 } else { 0.0 }).save(&lab, "wall.r32");
    let look =
        "--set window.size=[64,36] --set view.mode=lambert --set gpu.cull_back_faces=true --set camera.heading=90";
    for east in [99.99, 100.1, 100.5] {
        let frame = lab.render(&format!("wall.r32 {look} --set camera.position=[{east},128,0]"));
        assert!(frame.distances[64 * 24..].iter().all(|distance| distance.is_finite()), "from {east}");
    }
}

#[test]
fn computed_ground_has_detail_from_two_metres_until_it_is_turned_off() {
    let lab = Lab::new();
    Grid::new(65, 65, |x, _| x).save(&lab, "slope.r32");
    let standing = "slope.r32 --set terrain.spacing=30 --set view.grain=1 --set window.size=[128,128] --set camera.fov=20 --set view.samples=1 \
        --set camera.position=[300,900,2] --set camera.above_ground=true --set camera.pitch=-60";
    let grass = lab.render_unshadowed(standing);
    let plain = lab.render_unshadowed(&format!("{standing} --set view.materials=false --set view.grain=0"));
    assert!(grass.largest_color_step() > 30.0 && plain.largest_color_step() <= 2.0);
}

#[cfg(feature = "gdal")]
#[test]
fn a_regional_file_on_a_globe_opens_on_its_data() {
    let lab = Lab::new();
    Grid::fractal(129, 5, 2.0).translate(&lab, "region.tif", "-a_srs EPSG:4326 -a_ullr 86 29 88 27");
    let view = "region.tif --set terrain.shape=globe --set window.size=[96,64] --set view.samples=1";
    let hatched = lab.render_unshadowed(view);
    let filled = lab.render_unshadowed(&format!("{view} --set view.no_data=false"));
    let data_share = 1.0 - hatched.differing(&filled, 0.0) as f64 / (96.0 * 64.0);
    assert!((0.15..0.9).contains(&data_share), "{data_share}");
}

#[test]
fn crests_that_face_the_sun_have_no_dark_speckles() {
    let lab = Lab::new();
    let ridge = |phase: f64| 1.0 - phase.sin().abs();
    Grid::new(513, 513, |x, y| 14.0 * ridge(y / 13.0 + (x / 17.0).sin()) + 5.0 * ridge(x / 7.0 + y / 9.0))
        .save(&lab, "ridges.r32");
    let frame = lab.render(
        "ridges.r32 --set window.size=[320,100] --set camera.fov=15 --set camera.position=[256,-100,90] \
        --set camera.pitch=-13 --set sun.azimuth=180 --set sun.elevation=30 --set view.samples=1 \
        --set view.atmosphere=none --set view.style=height --set view.ramp=[-9000,-8000]",
    );
    let speckles = frame.ground_pixels().filter(|&pixel| frame.color(pixel).y < 90.0).count();
    assert!(speckles < 10, "{speckles}");
}

#[test]
fn haze_draws_no_line_across_a_slope_at_the_eyes_own_height() {
    let lab = Lab::new();
    Grid::new(65, 65, |_, y| 50.0 * (y - 40.0).max(0.0)).save(&lab, "slope.r32");
    let frame = lab.render(
        "slope.r32 --set terrain.spacing=50 --set window.size=[16,200] --set camera.fov=4 --set view.samples=1 \
        --set camera.position=[1600,0,480] --set camera.pitch=0 --set sun.azimuth=0 --set sun.elevation=14 \
        --set view.materials=false --set view.grain=0 --set view.atmosphere=earth",
    );
    assert!(frame.sky_pixels() == 0 && frame.largest_color_step() <= 3.0, "{}", frame.largest_color_step());
}
