//! Outputs never replace what is read, nor each other.

use std::os::unix::fs::symlink;

use crate::support::*;

const SMALL: &str = "--set window.size=[16,16] --set view.mode=lambert";
const PATH: &str = "--set 'path=[{time=0,position=[1,0,9]},{time=0.04,position=[1,1,9]}]'";

#[test]
fn no_output_replaces_a_file_that_is_read_however_indirectly() {
    let lab = Lab::with_no_cache();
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
    let lab = Lab::with_no_cache();
    symlink("a.png", lab.path("link")).unwrap();
    for command in ["render -o a.png --depth ./a.png", "render -o a.png --stats link", "bench --json a --csv a"] {
        lab.refuses(&format!("tharsis {command}"), &["two outputs"]);
    }
    assert_eq!(lab.files(""), ["link"]);
}

#[test]
fn links_and_devices_are_written_through() {
    let lab = Lab::with_no_cache();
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

#[test]
fn an_output_keeps_the_permissions_of_the_file_that_it_replaces() {
    let lab = Lab::with_no_cache();
    Grid::new(4, 4, |x, _| x).save(&lab, "map.r32");
    for (file, command) in
        [("a.csv", "profile map.r32 --along 0,0 --along 2,2 --csv"), ("a.tiles", "import map.r32 -o")]
    {
        lab.write(file, "");
        lab.ok(&format!("chmod 640 {file}"));
        lab.ok(&format!("tharsis {command} {file}"));
        assert!(lab.ok(&format!("stat -c %a {file}")).out == "640\n" && !lab.read(file).is_empty());
    }
}

#[test]
fn a_film_lists_its_folder_once() {
    let lab = Lab::with_no_cache();
    Grid::new(4, 4, |x, _| x).save(&lab, "map.r32");
    std::fs::create_dir(lab.path("film")).unwrap();
    let path = "--set 'path=[{time=0,position=[1,0,9]},{time=3000,position=[1,1,9]}]'";
    lab.write("film/.tharsis-before.partial", "");
    let film = lab.start(&mut lab.command(&format!("tharsis render map.r32 {SMALL} {path} --frames film")));
    wait_until("the first frame", || lab.path("film/00000.png").exists());
    lab.write("film/.tharsis-after.partial", "");
    let later = format!("film/{:05}.png", lab.files("film").len() + 50);
    wait_until("more frames", || lab.path(&later).exists());
    drop(film);
    assert!(!lab.path("film/.tharsis-before.partial").exists() && lab.path("film/.tharsis-after.partial").exists());
}

#[cfg(feature = "gdal")]
mod geotiffs {
    use super::*;

    const PLACE: &str = "-a_srs EPSG:4326 -a_ullr 15 41 15.01 40.99";

    #[test]
    fn an_export_never_joins_a_mosaic() {
        let lab = Lab::with_no_cache();
        std::fs::create_dir(lab.path("dem")).unwrap();
        Grid::level(16, 1200.0).translate(&lab, "dem/tile.tif", PLACE);
        lab.refuses("tharsis export dem --what height -o dem/more.tif", &["a part of the mosaic"]);
        lab.ok("tharsis profile dem --along 15,41 --along 15.01,40.99 --csv dem/line.csv");
        lab.ok("tharsis export dem/tile.tif --what viewshed --from 15.005,40.995 -o dem/viewshed.tif");
        assert_eq!(lab.probe("dem", &[[15.005, 40.995]]), [1200.0]);
        lab.refuses("tharsis profile dem/tile.tif --along 15,41 --along 15.01,40.99 --csv dem/tile.tfw", &["sidecar"]);
    }

    #[test]
    fn an_export_says_metres_and_takes_the_old_overviews_away() {
        let lab = Lab::with_no_cache();
        let place = "-a_ullr 6000000 2100320 6000320 2100000";
        for (system, metres) in [("2227+6360", 304.8006), ("2227+5715", -1000.0), ("2227+5703", 1000.0)] {
            Grid::level(64, 1000.0).translate(&lab, "a.tif", &format!("-a_srs EPSG:{system} {place}"));
            lab.ok("tharsis export a.tif --what height -o h.tif");
            assert!(!lab.path("h.tif.ovr").exists());
            assert_near(&numbers(&lab.info("h.tif")["height_range"]), &[metres; 2], 1e-3);
            let described = lab.ok("gdalinfo h.tif").out;
            assert_has(&described, &["Unit Type: metre"]);
            assert_eq!(described.contains("VERTCRS"), system.ends_with("5703"), "{described}");
            lab.ok("gdaladdo -q -ro h.tif 2");
        }
    }

    #[test]
    fn a_stopped_export_leaves_nothing_and_a_changed_source_gives_nothing() {
        let lab = Lab::with_no_cache();
        let mut random = Random(1);
        Grid::new(1500, 1500, |_, _| random.between(0.0, 100.0)).translate(&lab, "dem.tif", PLACE);
        lab.ok("tharsis info dem.tif");
        let files = lab.files("");
        let line = "tharsis export dem.tif --what height -o out.tif";
        let is_writing = || lab.files("").iter().any(|name| name.ends_with(".drafts"));
        for signal in ["INT", "KILL"] {
            let export = lab.start(&mut lab.command(line));
            wait_until("the draft", is_writing);
            export.signal(signal);
            assert!(export.finish().status != Some(0));
            assert_eq!(lab.files("") == files, signal == "INT");
        }

        // The file is open by the time that the leftovers have been swept and a part of it has been read.
        let export = lab.start(&mut lab.command(line));
        let counters = format!("/proc/{}/io", export.child.id());
        let bytes_read =
            || std::fs::read_to_string(&counters).unwrap().split_whitespace().nth(1).unwrap().parse::<u64>().unwrap();
        wait_until("the export to read", || bytes_read() > 4 << 20);
        export.signal("STOP");
        lab.write("dem.tif", lab.read("dem.tif"));
        export.signal("CONT");
        export.finish().failed(1, &["dem.tif changed while it was read"]);
        assert_eq!(lab.files(""), files);
    }
}
