//! Outputs never replace what is read, nor each other.

use std::os::unix::fs::symlink;

use crate::support::*;

const SMALL: &str = "--set window.size=[16,16] --set view.mode=lambert";
const PATH: &str = "--set 'path=[{time=0,position=[1,0,9]},{time=0.04,position=[1,1,9]}]'";

#[test]
fn no_output_replaces_a_file_that_is_read_however_indirectly() {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("film")).unwrap();
    for name in ["map.png", "film/00001.png"] {
        Grid::new(4, 4, |x, _| x).save(&lab, name);
    }
    lab.ok("tharsis import map.png -o map.tiles");
    lab.write("base.toml", "[terrain]\nsource = 'map.png'\n");
    lab.write("top.toml", "extends = 'base.toml'\n");
    symlink("map.png", lab.path("link.png")).unwrap();
    symlink("map.png", lab.path("link.tiles")).unwrap();
    lab.ok(&format!("tharsis bench map.png {SMALL} {PATH} --warmup 0 --samples 0 --json report.json"));
    for (victim, command) in [
        ("map.png", "render map.tiles -o map.png"),
        ("map.png", "render map.png -o link.png"),
        ("map.png", "render link.png -o film/../map.png"),
        ("map.png", "import map.png -o link.tiles"),
        ("map.tiles", "render map.tiles -o a.png --depth map.tiles"),
        ("base.toml", "render top.toml -o a.png --stats base.toml"),
        ("film/00001.png", "render film/00001.png --frames film"),
        ("report.json", "bench map.png --replay report.json --csv report.json"),
    ] {
        let before = lab.read(victim);
        lab.refuses(&format!("tharsis {command} {SMALL} {PATH}"), &["would replace an input"]);
        assert_eq!(lab.read(victim), before, "{command}");
    }
    assert!(!lab.path("a.png").exists() && !lab.path("film/00000.png").exists());
}

#[test]
fn two_outputs_may_not_share_a_file() {
    let lab = Lab::new();
    symlink("a.png", lab.path("link")).unwrap();
    for command in ["render -o a.png --depth ./a.png", "render -o a.png --stats link", "bench --json a --csv a"] {
        lab.refuses(&format!("tharsis {command}"), &["two outputs"]);
    }
    assert_eq!(lab.files(""), ["link"]);
}

#[test]
fn links_and_devices_are_written_through() {
    let lab = Lab::new();
    Grid::new(4, 4, |x, _| x).save(&lab, "map.r32");
    symlink("real.png", lab.path("link.png")).unwrap();
    symlink("real.tiles", lab.path("link.tiles")).unwrap();
    symlink("/dev/null", lab.path("nowhere.tiles")).unwrap();
    let drawn = lab.ok(&format!("tharsis render map.r32 {SMALL} -o link.png --depth /dev/null --stats /dev/stdout"));
    assert_has(&drawn.out, &["triangles"]);
    lab.ok("tharsis import map.r32 -o link.tiles");
    lab.ok("tharsis import map.r32 -o nowhere.tiles");
    assert!(["link.png", "link.tiles", "nowhere.tiles"].iter().all(|name| lab.path(name).is_symlink()));
    assert_eq!(image::open(lab.path("real.png")).unwrap().width(), 16);
    assert_eq!(lab.probe("real.tiles", &[[2.0, 0.0]]), [2.0]);
}
