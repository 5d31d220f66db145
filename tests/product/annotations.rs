//! What a figure says of itself: labels, numbers, the scale bar, and colours that match the legend.

use glam::{DVec2, DVec3};

use crate::support::*;

/// A ramp that rises a metre in ten to the east, from straight above, at 2 m a pixel where it is 100 m high.
fn lab_with_ramp(keys: &str) -> Lab {
    let lab = Lab::new();
    Grid::new(201, 201, |x, _| x).save(&lab, "ramp.r32");
    let height_m = 100.0 + 320.0 / 30f64.to_radians().tan();
    lab.write(
        "scene.toml",
        format!(
            "terrain = {{ source = 'ramp.r32', spacing = 10 }}\nwindow.size = [400, 320]\n\
             camera = {{ position = [1000, 1000, {height_m}], pitch = -90 }}\n\
             [view]\nstyle = 'height'\nlit = false\nsamples = 1\n{keys}"
        ),
    );
    lab
}

#[test]
fn unlit_colours_are_the_ramps_own_and_it_can_fit_the_view() {
    let lab = lab_with_ramp("");
    let lowest = DVec3::new(54.0, 44.0, 125.0);
    let highest = DVec3::new(245.0, 240.0, 238.0);
    let ends = |frame: &Frame| [0.5, 399.5].map(|x| frame.color(DVec2::new(x, 160.0)));
    assert_eq!(
        ends(&lab.render_unshadowed("scene.toml --set view.ramp=[90,110] --set sun.elevation=-5")),
        [lowest, highest]
    );
    let [west, east] = ends(&lab.render_unshadowed("scene.toml --set view.fit_ramp=true"));
    assert!(west.distance(lowest) < 30.0 && east.distance(highest) < 60.0, "{west} {east}");
}

#[test]
fn the_scale_bar_is_a_round_length_on_the_ground() {
    let lab = lab_with_ramp("scale_bar = true\n");
    let frame = lab.render_unshadowed("scene.toml");
    let white_run = |row: u32| {
        let is_white: Vec<bool> =
            (0..400).map(|column| frame.image[(column, row)].0.iter().all(|&code| code > 150)).collect();
        is_white[..200].split(|is_white| !is_white).map(<[bool]>::len).max().unwrap()
    };
    // 200 m.
    assert_near(&[(265..300).map(white_run).max().unwrap() as f64], &[100.0], 1.5);
}

#[test]
fn numbers_stand_on_their_contours() {
    let lab = lab_with_ramp("contours = 25\n");
    let bare = lab.render_unshadowed("scene.toml --set view.numbers=false");
    let numbered = lab.render_unshadowed("scene.toml");
    let camera = Camera::new([1000.0, 1000.0, 100.0 + 320.0 / 30f64.to_radians().tan()], 0.0, -90.0);
    let inked: Vec<DVec2> = bare.pixels().filter(|&pixel| bare.color(pixel) != numbered.color(pixel)).collect();
    assert!(inked.len() > 300);
    for pixel in inked {
        let contours = bare.seen(camera, pixel).z / 25.0;
        assert!((contours - contours.round()).abs() < 0.07, "{pixel}");
    }
}

#[test]
fn a_label_that_has_no_room_is_left_out_and_any_label_can_be_looked_at() {
    let lab = lab_with_ramp("[[vector]]\nsource = 'sites.csv'\nlabel = 'name'\nsize = 0\n");
    let first = "name,x,y\nWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW,1000,1000\n";
    lab.write("sites.csv", first);
    let alone = lab.render("scene.toml");
    lab.write("sites.csv", format!("{first}MMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMM,1000,1024\nOut of view,100,1900\n"));
    let crowded = lab.render("scene.toml");
    let is_ink = |frame: &Frame, pixel| frame.color(pixel).min_element() > 200.0;
    let own: Vec<DVec2> = alone.pixels().filter(|&pixel| is_ink(&alone, pixel)).collect();
    assert!(own.len() > 50 && own.iter().all(|&pixel| crowded.color(pixel) == alone.color(pixel)));
    let rows = own.iter().map(|pixel| pixel.y);
    let on_its_rows = |pixel: &DVec2| rows.clone().any(|row| row == pixel.y);
    assert!(alone.pixels().filter(on_its_rows).all(|pixel| crowded.color(pixel) == alone.color(pixel)));

    lab.ok("tharsis render scene.toml --set 'camera.place=out of' --set window.size=[8,8] -o a.png");
    let saved: serde_json::Value = toml::from_str(&lab.ok("tharsis scene a.png").out).unwrap();
    assert_near(&numbers(&saved["camera"]["position"])[..1], &[100.0], 1e-6);
    lab.refuses("tharsis render scene.toml --set camera.place=Atlantis -o a.png", &["Atlantis", "no label"]);
}
