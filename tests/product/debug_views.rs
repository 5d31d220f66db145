//! The views of error, triangle size and overdraw, and the keys to their colours.

use std::collections::HashMap;

use crate::support::*;

fn hills(lab: &Lab) -> String {
    Grid::fractal(513, 2, 0.6).save(lab, "map.r32");
    format!("map.r32 --set terrain.spacing=10 --set lod.grid=16 {}", Camera::new([2500.0, 500.0, 900.0], 0.0, -35.0))
}

/// Red less blue, over the ground. The classes of these views run from cool to warm.
fn warmth(frame: &Frame) -> f64 {
    let each: Vec<f64> = frame.ground_pixels().map(|pixel| frame.color(pixel)).map(|color| color.x - color.z).collect();
    each.iter().sum::<f64>() / each.len() as f64
}

#[test]
fn a_finer_mesh_shows_less_error_and_smaller_triangles() {
    let lab = Lab::new();
    let scene = format!("{} --set window.size=[160,90] --set view.color_key=false", hills(&lab));
    let [error, triangles] = ["error", "triangles"].map(|mode| {
        [0.2, 6.0].map(|error_px| {
            warmth(&lab.render(&format!("{scene} --set view.mode={mode} --set lod.pixel_error={error_px}")))
        })
    });
    assert!(error[0] < error[1] && triangles[0] > triangles[1], "{error:?}, {triangles:?}");
}

#[test]
fn level_ground_is_drawn_once_and_ground_behind_hills_more_often() {
    let lab = Lab::new();
    let options = "--set window.size=[160,90] --set view.mode=overdraw --set view.color_key=false --set view.samples=1";
    let low = Camera::new([2500.0, 100.0, 500.0], 0.0, -8.0);
    let rough = warmth(&lab.render(&format!("{} {low} {options}", hills(&lab))));
    Grid::level(513, 0.0).save(&lab, "map.r32");
    let level = warmth(&lab.render(&format!("map.r32 --set terrain.spacing=10 {low} {options}")));
    assert!(rough > level, "{rough} against {level}");
}

#[test]
fn the_commonest_colours_of_the_lod_view_are_in_its_key() {
    let lab = Lab::new();
    let scene = format!("{} --set window.size=[480,270] --set view.mode=lod --set view.samples=1", hills(&lab));
    let plain = lab.render(&format!("{scene} --set view.color_key=false"));
    let keyed = lab.render(&scene);
    // The view is lit, which changes a colour's strength but not its hue.
    let hue = |color: glam::DVec3| color / color.max_element().max(1.0);
    let in_key: Vec<_> =
        keyed.pixels().filter(|&at| keyed.color(at) != plain.color(at)).map(|at| hue(keyed.color(at))).collect();
    let mut counts = HashMap::new();
    for pixel in plain.ground_pixels() {
        *counts.entry((hue(plain.color(pixel)) * 50.0).round().as_ivec3()).or_insert(0) += 1;
    }
    counts.retain(|_, count| *count > 2000);
    assert!(counts.len() > 1);
    for common in counts.keys() {
        assert!(in_key.iter().any(|swatch| swatch.distance(common.as_dvec3() / 50.0) < 0.04), "{common}");
    }
}
