//! What may be passed on names no folder of the user's, and no key.

use crate::support::*;

const SMALL: &str = "--set window.size=[16,16] --set view.mode=lambert";

#[test]
fn pictures_reports_and_stores_name_no_folder_outside_their_own() {
    let lab = Lab::new();
    for folder in ["embargoed", "public/data"] {
        std::fs::create_dir_all(lab.path(folder)).unwrap();
    }
    Grid::new(4, 4, |x, _| 60.0 * x).save(&lab, "embargoed/map.png");
    lab.write("public/data/sites.csv", "x,y\n1,1\n");
    let map = lab.path("embargoed/map.png").display().to_string();
    let scene = format!("{map} {SMALL} --set 'vector=[{{source=\"data/sites.csv\"}}]' --set terrain.color={map}");
    for line in [
        format!("render {scene} -o a.png"),
        format!("bench {scene} --fps 1 --warmup 0 --samples 0 --json a.json"),
        format!(
            "sweep {map} {SMALL} --vary terrain.color={map} --still 1 --repeat 1 --samples 1 --json b.json --csv b.csv --svg b.svg"
        ),
        format!("compare {0}/a.json a.json --svg c.svg", lab.path("public").display()),
        format!("import {scene} -o a.tiles"),
        format!("import {scene} --level 0 -o b.tiles"),
    ] {
        lab.start(lab.command(&format!("tharsis {line}")).current_dir(lab.path("public"))).finish().succeeded();
    }
    let top = lab.path("").file_name().unwrap().to_str().unwrap().to_owned();
    for file in lab.files("public").into_iter().filter(|file| file != "data") {
        let text = String::from_utf8_lossy(&lab.read(&format!("public/{file}"))).into_owned();
        assert!(!text.contains("embargoed") && !text.contains(&top), "{file}");
    }
    // The paths of a picture's scene lead from the current folder, and its store still knows its source.
    assert_has(&lab.ok("tharsis scene public/a.png").out, &["\"public/data/sites.csv\"", "\"public/map.png\""]);
    lab.refuses("tharsis render public/a.tiles -o embargoed/map.png", &["would replace an input"]);
}

#[test]
fn a_picture_is_drawn_again_from_the_scene_that_it_carries() {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("out")).unwrap();
    Grid::fractal(17, 1, 0.3).save(&lab, "map.r32");
    lab.ok(&format!("tharsis render map.r32 {SMALL} -o out/a.png"));
    lab.write("again.toml", lab.ok("tharsis scene out/a.png").out);
    lab.ok("tharsis render again.toml -o out/b.png");
    assert!(lab.read("out/a.png") == lab.read("out/b.png"));
}

#[test]
fn a_url_that_a_picture_left_out_is_asked_for() {
    Lab::new().refuses("tharsis info http://127.0.0.1:0/.../dem.tif", &["put the URL back"]);
}
