//! On a full disk, every command that writes fails and leaves the older file whole.

use std::sync::LazyLock;

use crate::support::*;

const VIEW: &str = "map.r32 --set window.size=[96,54] --set view.mode=lambert --set view.samples=1 \
    --set 'path=[{time=0,position=[20,0,90],pitch=-50},{time=0.5,position=[40,9,90],pitch=-50}]'";
const SPARSE_GROWTH: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/sparse_growth.so");
const BRIEFLY: &str = "--fps 8 --warmup 0 --samples 0";

fn lab_with_map() -> Lab {
    let lab = Lab::with_no_cache();
    Grid::fractal(65, 3, 0.3).save(&lab, "map.r32");
    lab
}

/// No file can grow past `bytes`, and a write that would fails as on a full disk.
fn with_room(lab: &Lab, bytes: usize, line: &str) -> Outcome {
    static BUILT: LazyLock<()> = LazyLock::new(|| {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/product/support/sparse_growth.rs");
        Lab::with_no_cache().ok(&format!("rustc --edition 2024 --crate-type cdylib '{source}' -o '{SPARSE_GROWTH}'"));
    });
    LazyLock::force(&BUILT);
    // LD_PRELOAD cannot hold a path with a space.
    let folder = tempfile::tempdir().unwrap();
    let preloaded = folder.path().join("sparse_growth.so");
    std::os::unix::fs::symlink(SPARSE_GROWTH, &preloaded).unwrap();
    lab.run(&format!(
        "env --ignore-signal=XFSZ LD_PRELOAD={} prlimit --fsize={bytes}: tharsis {line}",
        preloaded.display()
    ))
}

/// With room for half of the file, and for all but its last bytes.
#[track_caller]
fn assert_survives(lab: &Lab, file: &str, line: &str) {
    lab.ok(&format!("tharsis {line}"));
    let whole = lab.read(file);
    let files = lab.files("");
    // Times and captures differ in length from run to run.
    let varies = ["bench", "sweep", "capture"].iter().any(|command| line.starts_with(command));
    for room in [whole.len() / 2, whole.len() - 9].into_iter().take(if varies { 1 } else { 2 }) {
        let outcome = with_room(lab, room, line);
        assert!(matches!(outcome.status, Some(1 | 2)), "{line}: {:?} {}", outcome.status, outcome.err);
        assert!(lab.read(file) == whole, "{line}");
        assert_eq!(lab.files(""), files, "{line}");
    }
}

#[test]
fn pictures_and_films() {
    let lab = lab_with_map();
    assert_survives(&lab, "a.png", &format!("render {VIEW} -o a.png"));
    assert_survives(&lab, "a.npy", &format!("render {VIEW} -o /dev/null --depth a.npy"));
    assert_survives(&lab, "a.json", &format!("render {VIEW} -o /dev/null --stats a.json"));
    assert_survives(&lab, "film/00000.png", &format!("render {VIEW} --frames film --range 0-0"));
    assert_survives(&lab, "a.mp4", &format!("render {VIEW} --video a.mp4"));
}

#[test]
fn stores_measurements_and_meshes() {
    let lab = lab_with_map();
    assert_survives(&lab, "a.tiles", "import map.r32 -o a.tiles");
    assert_survives(&lab, "a.tiles", "import map.r32 --level 0 -o a.tiles");
    for kind in ["csv", "svg", "geojson"] {
        assert_survives(&lab, "line", &format!("profile map.r32 --along 1,1 --along 60,50 --{kind} line"));
    }
    assert_survives(&lab, "area", "measure map.r32 --around 1,1 --around 60,1 --around 30,50 --geojson area");
    assert_survives(&lab, "a.glb", "export map.r32 --what mesh -o a.glb");
    assert_eq!(with_room(&lab, 20, "shaders glsl").status, Some(1));
    assert!(walkdir::WalkDir::new(lab.path("glsl")).into_iter().all(|entry| entry.unwrap().path().is_dir()));
}

#[cfg(feature = "gdal")]
#[test]
fn geotiffs() {
    let lab = lab_with_map();
    for what in ["height", "slope", "aspect", "shadow", "viewshed --from 9,9", "picture --set view.mode=lambert"] {
        assert_survives(&lab, "a.tif", &format!("export map.r32 --what {what} -o a.tif"));
    }
}

#[test]
fn benchmarks() {
    let lab = lab_with_map();
    for kind in ["csv", "trace", "json"] {
        assert_survives(&lab, "report", &format!("bench {VIEW} {BRIEFLY} --{kind} report"));
    }
    assert_survives(&lab, "plot", "compare report report --svg plot");
    let sweep = format!("sweep {VIEW} --still 1 --warmup 0 --samples 1 --repeat 1 --vary lod.grid=16,32");
    for kind in ["csv", "json", "svg"] {
        assert_survives(&lab, "sweep", &format!("{sweep} --{kind} sweep"));
    }
}

#[test]
fn a_capture() {
    assert_survives(&lab_with_map(), "a.rdc", &format!("capture {VIEW} -o a.rdc"));
}

#[test]
fn a_cache_that_is_full_leaves_the_tiles_in_memory() {
    let lab = lab_with_map();
    let outcome = with_room(&lab, 5000, "info map.r32 --json").succeeded();
    assert_has(&outcome.err, &["stay in memory"]);
    let in_memory: serde_json::Value = serde_json::from_str(&outcome.out).unwrap();
    assert_eq!(in_memory["levels"], lab.info("map.r32")["levels"]);
}
