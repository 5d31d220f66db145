//! Scene files, `--set`, the examples and the manual.

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn extends_and_set_override_in_order_and_paths_follow_their_file() {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("maps")).unwrap();
    Grid::new(3, 2, |x, _| x * 65535.0 / 2.0).save(&lab, "maps/ramp.png");
    lab.write("maps/base.toml", "[terrain]\nsource = 'ramp.png'\nspacing = 2\nheight_range = [0, 10]\n");
    lab.write("TOP.TOML", "\u{feff}extends = \"maps/base.toml\"\r\n\r\n[terrain]\r\nspacing = 5\r\n");
    assert_eq!(numbers(&lab.info("TOP.TOML")["extent"]), [10.0, 5.0]);
    let info = lab.info("TOP.TOML --set terrain.spacing=7 --set lod.ranges=distance --set lod.base_distance=64 --set lod.max_level=1 --set lod.widen=false");
    assert_eq!(
        [numbers(&info["extent"]), numbers(&info["height_range"]), numbers(&info["size"])],
        [[14.0, 7.0], [0.0, 10.0], [3.0, 2.0]]
    );
    assert_eq!((&info["shape"], &info["lod"][1]["end"]), (&"plane".into(), &192.0.into()));
}

#[test]
fn a_bad_scene_is_refused_with_its_line_and_key() {
    let lab = Lab::new();
    for (text, words) in [
        ("[lod]\n\npixel_eror = 2\n", ["line 3", "pixel_eror"]),
        ("[Terrain]\nspacing = 2\n", ["line 1", "Terrain"]),
        ("[lod]\npixel_error = nan\n", ["line 2", "lod.pixel_error"]),
        ("[lod]\npixel_error = 1,5\n", ["line 2", "pixel_error"]),
        ("[lod]\ngrid = 48\n", ["line 2", "16, 32 or 64"]),
        ("[terrain]\nheight_range = [5, 1]\n", ["line 2", "terrain.height_range"]),
        ("[[path]]\ntime = 2\nposition = [0, 0, 1]\n[[path]]\ntime = 1\nposition = [0, 0, 1]\n", ["line 5", "later"]),
        ("extends = 'scene.toml'\n", ["scene.toml", "circle"]),
        ("extends = '.'\n", ["not a file", "scene"]),
    ] {
        lab.write("scene.toml", text);
        lab.refuses("tharsis info scene.toml", &words);
    }
    lab.refuses("tharsis info --set lod.ranges=nearest", &["nearest", "screen"]);
    lab.refuses("tharsis info --set window.size=[0,20000]", &["--set window.size"]);
}

#[test]
fn every_example_scene_draws_with_no_other_files() {
    let lab = Lab::new();
    let scenes: Vec<_> =
        lab.files(&format!("{ROOT}/assets")).into_iter().filter(|name| name.ends_with(".toml")).collect();
    assert_eq!(scenes.len(), 4);
    for scene in scenes {
        let frame = lab.render(&format!("'{ROOT}/assets/{scene}' --set window.size=[96,54] --set view.samples=1"));
        assert!(frame.ground_pixels().count() > 1000, "{scene}");
    }
}

#[test]
fn the_manual_has_every_key_of_the_schema_once() {
    let lab = Lab::new();
    let schema: serde_json::Value = serde_json::from_str(&lab.ok("tharsis schema").out).unwrap();
    let manual = lab.text(&format!("{ROOT}/docs/scenes.md"));
    let mut keys = 0;
    for (section, property) in schema["properties"].as_object().unwrap() {
        // A section is a table, a list of tables, or a table that may be left out.
        let places = [property, &property["items"], &property["anyOf"][0]];
        let Some(reference) = places.iter().find_map(|place| place["$ref"].as_str()) else { continue };
        for key in schema.pointer(&reference[1..]).unwrap()["properties"].as_object().unwrap().keys() {
            assert_eq!(manual.matches(&format!("\n| `{section}.{key}` |")).count(), 1, "{section}.{key}");
            keys += 1;
        }
    }
    assert_eq!(keys, manual.matches("\n| `").count());
}

/// At its prompt, zsh takes no comments, and refuses a pattern that matches no file.
#[test]
fn the_manuals_commands_hold_nothing_that_zsh_reads_otherwise() {
    let lab = Lab::new();
    let pages = lab.files(&format!("{ROOT}/docs")).into_iter().filter(|name| name.ends_with(".md"));
    let mut blocks = 0;
    for page in pages.map(|name| format!("docs/{name}")).chain(["README.md".to_owned()]) {
        for block in lab.text(&format!("{ROOT}/{page}")).split("```").filter_map(|block| block.strip_prefix("sh\n")) {
            let unquoted: String = block.split('\'').step_by(2).collect();
            assert!(!unquoted.contains(['#', '[', '{', '?', '*', '$', '!']), "{page}: {block}");
            blocks += 1;
        }
    }
    assert!(blocks > 15);
}

#[test]
fn completions_come_from_the_binary() {
    assert_has(&Lab::new().ok("tharsis completions bash").out, &["render", "--exit-after"]);
}

#[test]
fn a_key_or_flag_that_has_no_effect_says_so() {
    let lab = Lab::new();
    Grid::new(4, 4, |x, _| x).save(&lab, "map.png");
    for setting in [
        "terrain.size=[4,4]",
        "terrain.byte_order=big",
        "terrain.projection=cube",
        "terrain.nodata=-5",
        "terrain.color_west=0",
        "terrain.crs=EPSG:4326",
        "terrain.encoding=terrarium",
        "sun.position=[90,0]",
        "lod.multiplier=3",
        "view.labels=true",
        "camera.above_ground=true",
    ] {
        let key = setting.split('=').next().unwrap();
        assert_has(&lab.warnings(&format!("map.png --set {setting}")), &[key]);
    }
    lab.ok("tharsis import map.png --set terrain.spacing=2 -o map.tiles");
    assert_eq!(lab.warnings("map.tiles --set terrain.spacing=2 --set terrain.exaggeration=2"), "");
    assert_has(&lab.warnings("map.tiles --set terrain.spacing=30"), &["terrain.spacing", "map.tiles"]);
    assert_has(&lab.ok("tharsis render map.tiles --set window.size=[8,8] --time 3 -o a.png").err, &["--time", "path"]);
}
