//! Tiling textures: where they lie, how they are cast, and what is refused.

use glam::{DVec2, DVec3};

use crate::support::*;

/// Straight down from 200 m, where a pixel is 3.6 m.
const SCENE: &str = "[window]\nsize = [64, 64]\n[camera]\nposition = [128, 128, 200]\npitch = -90\n\
    [view]\nsamples = 1\natmosphere = 'none'\nshadows = false\n[sun]\nelevation = 90\n[terrain]\nsource = 'map.r32'\n";

fn lab(height: impl Fn(f64, f64) -> f64) -> Lab {
    let lab = Lab::new();
    Grid::new(257, 257, height).save(&lab, "map.r32");
    picture(&lab, "red.png", |_, _| [160, 0, 0, 255]);
    picture(&lab, "green.png", |_, _| [0, 160, 0, 255]);
    picture(&lab, "blue.png", |_, _| [0, 0, 160, 255]);
    lab
}

fn picture(lab: &Lab, name: &str, pixel: impl Fn(u32, u32) -> [u8; 4]) {
    image::RgbaImage::from_fn(32, 32, |x, y| pixel(x, y).into()).save(lab.path(name)).unwrap();
}

fn render(lab: &Lab, materials: &[&str], options: &str) -> Frame {
    let tables: String = materials.iter().map(|keys| format!("[[material]]\n{keys}\n")).collect();
    lab.write("scene.toml", format!("{SCENE}{tables}"));
    lab.render_unshadowed(&format!("scene.toml {options}"))
}

/// The channels that are lit at a pixel.
fn channels(frame: &Frame, x: f64, y: f64) -> String {
    let color = frame.color(DVec2::new(x, y)).to_array();
    "rgb".chars().zip(color).filter(|(_, code)| *code > 8.0).map(|(name, _)| name).collect()
}

#[test]
fn a_splat_map_places_materials_with_north_up_and_its_channels_add_up() {
    let lab = lab(|_, _| 0.0);
    picture(&lab, "splat.png", |x, y| match (x < 16, y < 16) {
        (true, true) => [255, 0, 0, 0],
        (false, true) => [0, 255, 0, 0],
        (true, false) => [0, 0, 0, 255],
        (false, false) => [128, 128, 0, 0],
    });
    let masked =
        |color, channel| format!("color = '{color}.png'\nmask = {{ source = 'splat.png', channel = '{channel}' }}");
    let frame = render(&lab, &[&masked("red", "r"), &masked("green", "g"), &masked("blue", "a")], "");
    let corners = [[12.0, 12.0], [52.0, 12.0], [12.0, 52.0], [52.0, 52.0]];
    assert_eq!(corners.map(|[x, y]| channels(&frame, x, y)), ["r", "g", "b", "rg"]);

    let without = render(&lab, &[&masked("red", "r")], "--set view.materials=false");
    assert_eq!(channels(&without, 12.0, 12.0), "rgb");
}

#[test]
fn later_materials_cover_earlier_ones_within_their_heights_and_slopes() {
    let lab = lab(|x, _| (x - 108.0).clamp(0.0, 40.0));
    let materials =
        ["color = 'green.png'", "color = 'blue.png'\nheight = [20, 99]", "color = 'red.png'\nslope = [30, 90]"];
    let frame = render(&lab, &materials, "");
    assert_eq!([10.0, 32.0, 54.0].map(|x| channels(&frame, x, 32.0)), ["g", "r", "b"]);
}

/// The mean difference in brightness between pixels that lie `step` apart.
fn unlikeness(frame: &Frame, step: DVec2) -> f64 {
    let pixels: Vec<DVec2> = frame.pixels().filter(|pixel| (*pixel + step).max_element() < 64.0).collect();
    let difference = |&pixel: &DVec2| (frame.color(pixel) - frame.color(pixel + step)).y.abs();
    pixels.iter().map(difference).sum::<f64>() / pixels.len() as f64
}

#[test]
fn a_texture_neither_repeats_nor_stretches_on_a_cliff() {
    let lab = lab(|_, y| if y > 200.0 { 400.0 } else { 0.0 });
    picture(&lab, "checks.png", |x, y| if (x < 16) == (y < 16) { [200, 200, 200, 255] } else { [40, 40, 40, 255] });
    // From 55.4 m a pixel is a metre, so the picture is 8 pixels wide.
    let material = ["color = 'checks.png'\nsize = 8"];
    let level = render(&lab, &material, "--set camera.position=[128,100,55.43]");
    let half_a_picture = unlikeness(&level, DVec2::new(4.0, 0.0));
    assert!(half_a_picture > 30.0 && unlikeness(&level, DVec2::new(24.0, 0.0)) > 0.4 * half_a_picture);

    let facing = "--set camera.position=[128,145,200] --set camera.pitch=0 --set sun.elevation=5 --set sun.azimuth=180";
    let cliff = render(&lab, &material, &format!("{facing} --set lod.pixel_error=0.25"));
    let ratio = unlikeness(&cliff, DVec2::new(0.0, 2.0)) / unlikeness(&cliff, DVec2::new(2.0, 0.0));
    assert!((0.7..1.4).contains(&ratio), "{ratio}");
}

#[test]
fn a_normal_maps_green_leans_north_or_by_directx_south() {
    let lab = lab(|_, _| 0.0);
    picture(&lab, "leaning.png", |_, _| [128, 200, 232, 255]);
    let brightness = |keys: &str| {
        let frame =
            render(&lab, &[&format!("color = 'green.png'\n{keys}")], "--set sun.elevation=40 --set sun.azimuth=0");
        frame.color(DVec2::splat(32.0)).dot(DVec3::Y)
    };
    let level = brightness("");
    assert!(brightness("normal = 'leaning.png'") > level + 15.0);
    assert!(brightness("normal = 'leaning.png'\nnormal_convention = 'directx'") < level - 15.0);
}

#[test]
fn pictures_that_cannot_serve_are_refused_by_name() {
    let lab = lab(|_, _| 0.0);
    lab.write("cut.png", &lab.read("red.png")[..50]);
    image::RgbImage::new(4, 4).save(lab.path("opaque.png")).unwrap();
    let refuses = |keys: &str, words: &[&str]| {
        lab.refuses(&format!("tharsis render map.r32 -o out.png --set \"material=[{{{keys}}}]\""), words);
    };
    refuses("color='gone.png'", &["gone.png"]);
    refuses("color='cut.png'", &["cut.png"]);
    refuses("color='map.r32'", &["map.r32", "PNG or a JPEG"]);
    refuses("color='red.png', mask='red.png'", &["red.png", "channel"]);
    refuses("color='red.png', mask={source='opaque.png', channel='a'}", &["opaque.png", "no alpha"]);
    refuses("color='red.png', slope=[40,10]", &["material.0.slope"]);
    lab.refuses("tharsis render map.r32 -o red.png --set \"material=[{color='red.png'}]\"", &["replace an input"]);
}
