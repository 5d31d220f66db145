//! Rasters over the colour: their alpha, blends and colour maps.

use glam::{DVec2, DVec3};

use crate::support::*;

const SIDE: u32 = 64;
/// Straight down at a level plane, which more than fills the view.
const SCENE: &str = "[window]\nsize = [64, 64]\n[camera]\nposition = [128, 128, 200]\npitch = -90\n\
    [view]\nsamples = 1\ngrain = 0\natmosphere = 'none'\nshadows = false\n[terrain]\nsource = 'level.r32'\n";

fn lab() -> Lab {
    let lab = Lab::new();
    Grid::new(257, 257, |_, _| 0.0).save(&lab, "level.r32");
    lab
}

fn picture(lab: &Lab, name: &str, side: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) {
    image::RgbaImage::from_fn(side, side, |x, y| pixel(x, y).into()).save(lab.path(name)).unwrap();
}

fn render(lab: &Lab, more: &str) -> Frame {
    lab.write("scene.toml", format!("{SCENE}{more}"));
    lab.render_unshadowed("scene.toml")
}

/// Halfway up, at a share of the width.
#[track_caller]
fn assert_color(frame: &Frame, across: f64, expected: [f64; 3], tolerance: f64) {
    let color = frame.color(DVec2::new(across, 0.5) * f64::from(SIDE));
    assert_near(&color.to_array(), &expected, tolerance);
}

#[test]
fn unlit_layers_blend_in_order_by_opacity_and_their_own_alpha() {
    let lab = lab();
    picture(&lab, "base.png", 4, |_, _| [200, 100, 50, 255]);
    picture(&lab, "grey.png", 64, |x, _| [100, 100, 100, if x < 32 { 255 } else { 128 }]);
    let over_base = |keys: &str| {
        render(
            &lab,
            &format!(
                "[[layer]]\nsource = 'base.png'\nlit = false\n[[layer]]\nsource = 'grey.png'\nlit = false\n{keys}"
            ),
        )
    };
    let normal = over_base("opacity = 0.5");
    assert_color(&normal, 0.2, [150.0, 100.0, 75.0], 1.0);
    assert_color(&normal, 0.8, [175.0, 100.0, 62.5], 1.0);
    assert_color(&over_base("blend = 'multiply'"), 0.2, [78.4, 39.2, 19.6], 1.0);
    // The base's own luma is 124.5.
    assert_color(&over_base("blend = 'luminosity'"), 0.2, [175.5, 75.5, 25.5], 1.0);
    assert_color(&over_base("nodata = 100"), 0.2, [200.0, 100.0, 50.0], 0.0);
}

#[test]
fn values_take_their_colour_map_and_range_and_voids_are_clear() {
    let lab = lab();
    Grid::new(257, 257, |x, _| if x < 64.0 { f64::NAN } else { x * 1000.0 }).save(&lab, "values.r32");
    let plain = render(&lab, "");
    let layer = "[[layer]]\nsource = 'values.r32'\nlit = false\n";
    let grey = render(&lab, &format!("{layer}colormap = 'grey'\nrange = [0, 255000]"));
    let pixel = DVec2::new(40.5, 32.5);
    let east_m = grey.seen(Camera::new([128.0, 128.0, 200.0], 0.0, -90.0), pixel).x;
    assert_near(&grey.color(pixel).to_array(), &[east_m; 3], 1.0);
    assert_color(&grey, 0.05, plain.color(DVec2::new(3.2, 32.0)).to_array(), 0.0);
    assert_eq!(numbers(&lab.info("scene.toml")["layers"][0]["range"]), [0.0, 255_000.0]);

    // The two ends of viridis.
    let viridis = render(&lab, &format!("{layer}range = [120000, 140000]"));
    assert_color(&viridis, 0.35, [68.0, 1.0, 84.0], 1.0);
    assert_color(&viridis, 0.9, [253.0, 231.0, 37.0], 1.0);
}

#[test]
fn a_lit_layer_looks_as_the_terrains_colour_does_on_both_shading_paths() {
    let lab = lab();
    image::RgbImage::from_pixel(8, 8, [40, 90, 200].into()).save(lab.path("blue.png")).unwrap();
    let as_color = render(&lab, "color = 'blue.png'");
    for shading in ["compute", "forward"] {
        let as_layer = render(&lab, &format!("[gpu]\nshading = '{shading}'\n[[layer]]\nsource = 'blue.png'"));
        assert_eq!(as_layer.differing(&as_color, 1.0), 0);
    }
}

#[test]
fn a_colours_alpha_counts_and_a_thin_line_fades_in_proportion() {
    let lab = lab();
    let plain = render(&lab, "");
    picture(&lab, "half.png", 1024, |x, _| if x < 512 { [0; 4] } else { [255; 4] });
    let left = plain.color(DVec2::new(12.8, 32.0)).to_array();
    assert_color(&render(&lab, "color = 'half.png'"), 0.2, left, 1.0);
    lab.ok("tharsis import scene.toml -o half.tiles");
    assert_color(
        &lab.render_unshadowed("scene.toml --set terrain.source=half.tiles --set terrain.on_demand=false"),
        0.2,
        left,
        1.0,
    );

    // One row in 1024 is an eighth of a tile's texel, and a fourteenth of a pixel.
    picture(&lab, "line.png", 1024, |_, y| if y == 505 { [255; 4] } else { [0; 4] });
    let lined = render(&lab, "[[layer]]\nsource = 'line.png'\nlit = false");
    let column = (0..SIDE).map(|y| DVec2::new(32.0, y.into()));
    let added: DVec3 =
        column.map(|pixel| (lined.color(pixel) - plain.color(pixel)) / (255.0 - plain.color(pixel))).sum();
    assert!((0.02..0.3).contains(&added.z), "{added}");
}

#[test]
fn many_layers_fit_a_small_budget_and_too_many_are_refused() {
    let lab = lab();
    picture(&lab, "red.png", 1024, |_, _| [255, 0, 0, 255]);
    let layer = "[[layer]]\nsource = 'red.png'\nlit = false\nopacity = 0.2\n";
    let frame = render(&lab, &format!("[streaming]\nmemory_mb = 4\n[lod]\ntexel_pixels = 0.25\n{}", layer.repeat(12)));
    assert!(frame.color(DVec2::splat(32.0)).y < 12.0);
    lab.write("scene.toml", format!("{SCENE}{}", layer.repeat(65)));
    lab.refuses("tharsis info scene.toml", &["layer", "64"]);
}
