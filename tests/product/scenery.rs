//! Water, the base under a plane, and the background.

use glam::{DVec2, DVec3};

use crate::support::*;

const FROM_ABOVE: &str = "--set window.size=[64,64] --set camera.position=[128,128,200] --set camera.pitch=-90 \
    --set view.samples=1 --set view.style=height --set view.ramp=[-9000,-8000]";

fn is_blue(color: DVec3) -> bool {
    color.z > color.x + 20.0
}

#[test]
fn water_hides_its_bed_by_depth_and_leaves_land_and_distances_alone() {
    let lab = Lab::new();
    Grid::new(257, 257, |x, _| (x - 128.0) / 4.0).save(&lab, "shore.r32");
    let dry = lab.render_unshadowed(&format!("shore.r32 {FROM_ABOVE}"));
    let wet = lab.render_unshadowed(&format!("shore.r32 {FROM_ABOVE} --set water.level=0 --set water.clarity=30"));
    assert!(wet.distances == dry.distances);
    let change = |x: f64| (wet.color(DVec2::new(x, 32.0)) - dry.color(DVec2::new(x, 32.0))).length();
    assert_eq!(change(33.0), 0.0);
    assert!(0.0 < change(31.0) && change(31.0) < change(26.0) && change(26.0) < change(4.0));
    assert!(is_blue(wet.color(DVec2::new(4.0, 32.0))));
}

#[test]
fn a_sea_that_the_map_has_as_level_ground_is_deep_and_glints_towards_the_sun() {
    let lab = Lab::new();
    Grid::new(257, 257, |x, _| (x - 200.0).max(0.0)).save(&lab, "coast.r32");
    let sea = "coast.r32 --set water.level=0 --set terrain.spacing=100 --set window.size=[64,64] --set view.samples=1 \
        --set camera.position=[9000,12800,2000] --set camera.pitch=-40 --set sun.elevation=40";
    let middle = DVec2::splat(32.0);
    let away = lab.render_unshadowed(&format!("{sea} --set sun.azimuth=180")).color(middle);
    let towards = lab.render_unshadowed(&format!("{sea} --set sun.azimuth=0")).color(middle);
    assert!(is_blue(away) && towards.x > away.x + 100.0, "{away} and {towards}");
}

#[test]
fn water_covers_a_globe_below_its_level() {
    let lab = Lab::new();
    Grid::globe(64, |lon, _| lon.clamp(-10.0, 10.0) * 200.0).save(&lab, "globe.r32");
    let globe = "globe.r32 --set terrain.shape=globe --set terrain.size=[128,64] --set window.size=[64,64] \
        --set camera.position=[0,0,3000000] --set sun.elevation=50 --set view.atmosphere=none --set water.level=0";
    let frame = lab.render_unshadowed(globe);
    assert!(is_blue(frame.color(DVec2::new(24.0, 20.0))) && !is_blue(frame.color(DVec2::new(40.0, 20.0))));
}

#[test]
fn a_plane_stands_on_its_base_against_a_chosen_or_transparent_background() {
    let lab = Lab::new();
    Grid::fractal(129, 3, 0.03).save(&lab, "hills.r32");
    let view = "hills.r32 --set window.size=[96,64] --set camera.position=[64,-120,40] --set camera.pitch=-20";
    let is_background = |frame: &Frame, pixel| frame.color(pixel) == DVec3::new(255.0, 0.0, 255.0);
    let sheet = lab.render_unshadowed(&format!("{view} --set view.background=magenta --set view.samples=1"));
    assert_eq!(sheet.pixels().filter(|&pixel| is_background(&sheet, pixel)).count(), sheet.sky_pixels());

    let on_base = format!("{view} --set view.base=true --set view.base_depth=20");
    let block = lab.render_unshadowed(&format!("{on_base} --set 'view.background=#ff00ff' --set view.samples=1"));
    let lowest = numbers(&lab.info("hills.r32")["height_range"])[0];
    let camera = Camera::new([64.0, -120.0, 40.0], 0.0, -20.0);
    let bottom_row = block.project(camera, DVec3::new(64.0, 0.0, lowest - 20.0)).y;
    let rows: Vec<u32> = (0..64).filter(|&y| !is_background(&block, DVec2::new(48.0, y.into()))).collect();
    assert_eq!(rows.len() as u32, rows[rows.len() - 1] - rows[0] + 1, "a gap among {rows:?}");
    assert_near(&[f64::from(rows[rows.len() - 1]) + 1.0], &[bottom_row], 0.6);

    lab.render_unshadowed(&format!("{on_base} --set view.background=transparent --set view.samples=8"));
    let cutout = image::open(lab.path("frame.png")).unwrap().into_rgba8();
    assert_eq!([cutout[(48, 0)][3], cutout[(48, rows[5])][3]], [0, 255]);
    let edge: Vec<_> = cutout.pixels().filter(|pixel| (1..255).contains(&pixel[3])).collect();
    assert!(edge.len() > 30 && edge.iter().all(|pixel| pixel[0].max(pixel[1]) > 20), "a dark fringe: {edge:?}");
    lab.refuses("tharsis info hills.r32 --set view.background=blurple", &["blurple", "not a colour"]);
}
