//! Tile stores: old ones, the cache, and imports that are cut short.

use crate::support::*;

const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen");

/// Every tile's bytes, in order.
fn tiles(lab: &Lab, name: &str) -> Vec<(String, Vec<u8>)> {
    let store = rusqlite::Connection::open(lab.path(name)).unwrap();
    let mut rows = store
        .prepare("SELECT concat_ws(' ', level, face, x, y, min_m, max_m, lowest_code), png FROM heights ORDER BY 1")
        .unwrap();
    rows.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
}

#[test]
fn stores_of_format_1_open_whole() {
    let lab = Lab::with_no_cache();
    let plane = format!("'{FROZEN}/format1.tiles'");
    assert_near(
        &lab.probe(&plane, &[[50.0, 50.0], [120.0, 80.0], [395.0, 195.0], [400.0, 0.0]]),
        &[15.0, 37.0, f64::NAN, 80.0],
        0.01,
    );
    let camera = Camera::new([200.0, 100.0, 250.0], 0.0, -90.0);
    let outcome = lab.ok(&format!(
        "tharsis render {plane} {camera} --set window.size=[600,300] --set view.samples=1 -o a.png --stats a.json"
    ));
    assert_eq!((outcome.err.as_str(), lab.json("a.json")["tiles_resident"].as_u64() > Some(4)), ("", true));
    let frame = Frame::read(&lab.path("a.png"), None);
    let [west, east] = [250.0, 350.0].map(|x| frame.color([x, 150.0].into()));
    assert!(west.x > 2.0 * west.z && east.z > 2.0 * east.x, "{west} {east}");

    let markers =
        [[170.0, 20.0], [10.0, -20.0], [-100.0, 15.0], [75.0, 25.0], [40.0, -70.0], [-120.0, 65.0], [0.0, 0.0]];
    assert_near(
        &lab.probe(&format!("'{FROZEN}/format1-globe.tiles'"), &markers),
        &[100.0, 200.0, 300.0, 400.0, 500.0, 600.0, 0.0],
        0.1,
    );
}

#[test]
fn stores_of_format_2_open_whole() {
    let lab = Lab::with_no_cache();
    // Its rows lie at planetographic latitudes, here 45.05 and 45.55 degrees.
    let centric =
        |graphic: f64| (graphic.to_radians().tan() * (3_376_200.0 / 3_396_190f64).powi(2)).atan().to_degrees();
    let samples = [[10.55, centric(45.05)], [11.05, centric(45.55)]];
    assert_near(&lab.probe(&format!("'{FROZEN}/format2.tiles'"), &samples), &[105.0, 160.0], 0.01);
    let places = [[10.01, 0.99], [15.01, 5.99], [10.03, 0.99], [12.0, 0.99]];
    let islands = format!("'{FROZEN}/format2-islands.tiles'");
    assert_near(&lab.probe(&islands, &places), &[100.0, 300.0, f64::NAN, f64::NAN], 0.01);

    let scene =
        format!("'{FROZEN}/scene2.toml' --set window.size=[64,48] --set view.samples=1 --set view.scale_bar=false");
    assert_eq!(lab.warnings(&scene), "");
    let frame = lab.render_unshadowed(&scene);
    assert!(frame.pixels().any(|pixel| frame.color(pixel) == [0.0, 255.0, 255.0].into()));
}

#[test]
fn stores_of_format_3_open_whole() {
    let lab = Lab::with_no_cache();
    // A plane of x + 2y with a void at column 5 and row 5, an overlay of 100 m, and an unlit layer.
    let plane = format!("'{FROZEN}/format3.tiles'");
    let places = [[30.0, 40.0], [50.0, 50.0], [60.0, 50.0], [101.0, 101.0], [190.0, 190.0]];
    assert_near(&lab.probe(&plane, &places), &[11.0, f64::NAN, 16.0, 100.0, 57.0], 0.0);
    let frame = lab.render_unshadowed(&format!(
        "{plane} {} --set window.size=[32,32]",
        Camera::new([95.0, 95.0, 200.0], 0.0, -90.0)
    ));
    assert_eq!(frame.color([16.0; 2].into()), [0.0, 200.0, 0.0].into());
    // A level globe of 10 degrees a sample, with one peak and one void.
    let globe = format!("'{FROZEN}/format3-globe.tiles'");
    assert_near(&lab.probe(&globe, &[[25.0, 35.0], [-45.0, -5.0], [30.0, 35.0]]), &[3000.0, f64::NAN, 1500.0], 0.0);
}

#[test]
fn a_store_that_has_lost_samples_or_a_layers_tiles_is_refused() {
    let lab = Lab::with_no_cache();
    for table in ["samples", "layers"] {
        lab.write("map.tiles", lab.read(&format!("{FROZEN}/format3.tiles")));
        let store = rusqlite::Connection::open(lab.path("map.tiles")).unwrap();
        store.execute(&format!("DELETE FROM {table} WHERE rowid = 1"), []).unwrap();
        lab.refuses("tharsis probe map.tiles --at 30,40", &["map.tiles", "has lost", table]);
    }
}

#[test]
fn a_scene_and_a_report_of_the_first_release_open() {
    let lab = Lab::with_no_cache();
    assert_eq!(numbers(&lab.info(&format!("'{FROZEN}/scene1.toml'"))["size"]), [41.0, 21.0]);
    assert_has(
        &lab.ok(&format!("tharsis compare '{FROZEN}/report1.json' '{FROZEN}/report1.json'")).out,
        &["frame mean ms", "1.00"],
    );
}

#[test]
fn a_newer_or_cut_store_is_refused_by_name() {
    let lab = Lab::with_no_cache();
    let whole = lab.read(&format!("{FROZEN}/format1.tiles"));
    lab.write("cut.tiles", &whole[..whole.len() / 2]);
    lab.refuses("tharsis info cut.tiles", &["cut.tiles"]);
    lab.write("new.tiles", whole);
    rusqlite::Connection::open(lab.path("new.tiles")).unwrap().pragma_update(None, "user_version", 7).unwrap();
    lab.refuses("tharsis info new.tiles", &["new.tiles", "format 7", "upgrade"]);
}

#[test]
fn a_source_is_imported_again_only_when_it_or_its_tiles_would_change() {
    let lab = Lab::with_no_cache();
    let probe = |options: &str| {
        let probed = lab.ok(&format!("tharsis probe map.r32 --at 1,1 {options}"));
        assert!(!probed.err.contains("importing"));
        (probed.out, lab.ok(&format!("tharsis info map.r32 {options}")).err.contains("importing"))
    };
    Grid::new(4, 4, |x, _| x).save(&lab, "map.r32");
    assert_eq!(probe(""), ("1\n".into(), true));
    assert_eq!(probe("--set terrain.exaggeration=3 --set lod.grid=16"), ("1\n".into(), false));
    assert_eq!(probe("--set terrain.spacing=2"), ("0.5\n".into(), true));
    Grid::new(4, 4, |x, _| x * 7.0).save(&lab, "map.r32");
    assert_eq!(probe(""), ("7\n".into(), true));
    assert_has(&lab.ok("tharsis cache --clear").out, &["cache/tharsis", "deleted"]);
    assert_eq!(lab.files("cache/tharsis"), [""; 0]);
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let lab = Lab::with_no_cache();
    lab.write("cache", "a file where the folder should be");
    Grid::new(4, 4, |x, _| x).save(&lab, "map.r32");
    let outcome = lab.ok("tharsis info map.r32");
    assert_has(&outcome.out, &["0 to 3 m"]);
    assert_has(&outcome.err, &["cannot write to the cache"]);
}

#[test]
fn the_cache_drops_the_stores_of_deleted_files_and_keeps_to_its_budget() {
    let lab = Lab::with_no_cache();
    let cached_after = |name: &str, options: &str| {
        Grid::new(4, 4, |x, _| x).save(&lab, &format!("{name}.r32"));
        lab.ok(&format!("tharsis info {name}.r32 {options}"));
        lab.files("cache/tharsis").iter().map(|file| &file[..1]).collect::<String>()
    };
    assert_eq!([cached_after("a", ""), cached_after("b", "")], ["a", "ab"]);
    std::fs::remove_file(lab.path("a.r32")).unwrap();
    assert_eq!(cached_after("c", ""), "bc");
    assert_eq!(cached_after("d", "--set streaming.imports_mb=0"), "d");
}

fn lab_with_import() -> Lab {
    let (lab, mut random) = (Lab::with_no_cache(), Random(1));
    Grid::new(1500, 1500, |x, y| x + y + random.between(0.0, 99.0)).save(&lab, "map.r16");
    lab
}

#[test]
fn imports_killed_at_fifty_moments_harm_nothing_and_leave_nothing() {
    let (lab, mut random) = (Lab::with_no_cache(), Random(5));
    Grid::new(900, 900, |x, y| x + y + random.between(0.0, 99.0)).save(&lab, "map.r16");
    let (import, started) = ("tharsis import map.r16 -o map.tiles", std::time::Instant::now());
    lab.ok(import);
    let (duration, whole, mut leftovers) = (started.elapsed(), tiles(&lab, "map.tiles"), 0);
    for _ in 0..50 {
        let running = lab.start(&mut lab.command(import));
        std::thread::sleep(duration.mul_f64(random.between(0.0, 1.0)));
        drop(running);
        assert!(tiles(&lab, "map.tiles") == whole);
        for left in lab.files("").into_iter().filter(|name| name.ends_with(".partial")) {
            leftovers += 1;
            lab.write("left.tiles", lab.read(&left));
            // Killed between its last write and its renaming, it is whole.
            assert!(lab.run("tharsis info left.tiles").status == Some(2) || tiles(&lab, "left.tiles") == whole);
        }
    }
    lab.ok(import);
    assert!(leftovers > 0 && tiles(&lab, "map.tiles") == whole);
    assert_eq!(lab.files(""), ["left.tiles", "map.r16", "map.tiles"]);
}

#[test]
fn a_full_disk_keeps_the_old_store() {
    let lab = lab_with_import();
    lab.write("map.tiles", "the old store");
    // Past the size limit, a write fails as it does on a full disk.
    lab.run("env --ignore-signal=XFSZ prlimit --fsize=400000 tharsis import map.r16 -o map.tiles")
        .failed(1, &["disk full"]);
    assert_eq!((lab.text("map.tiles").as_str(), lab.files("").len()), ("the old store", 2));
}

#[test]
fn two_processes_can_import_one_source_at_once() {
    let lab = lab_with_import();
    let both = [(); 2].map(|()| lab.start(&mut lab.command("tharsis info map.r16")));
    let [first, second] = both.map(|running| running.finish().succeeded().out);
    lab.ok("tharsis import map.r16 -o alone.tiles");
    let [cached] = &lab.files("cache/tharsis")[..] else { panic!("{:?}", lab.files("cache/tharsis")) };
    assert!(first == second && tiles(&lab, &format!("cache/tharsis/{cached}")) == tiles(&lab, "alone.tiles"));
}

#[test]
fn a_name_full_of_quotes_stays_a_name() {
    let lab = Lab::with_no_cache();
    let name = "file:x'); DROP TABLE heights; -- \"$(ls)\"?mode=memory";
    Grid::new(4, 4, |x, _| x).save(&lab, &format!("{name}.r32"));
    let quoted = shlex::try_quote(name).unwrap();
    lab.ok(&format!("tharsis import {quoted}.r32 -o {quoted}.tiles"));
    assert_eq!(lab.probe(&format!("{quoted}.tiles"), &[[3.0, 0.0]]), [3.0]);
    assert!(lab.info(&format!("{quoted}.tiles"))["sources"][0].as_str().unwrap().contains(name));
}

#[test]
fn a_damaged_cached_store_is_made_again() {
    let lab = Lab::with_no_cache();
    Grid::new(4, 4, |x, _| x).save(&lab, "map.r32");
    let cached = lab.info("map.r32")["store"].as_str().unwrap().to_owned();
    let whole = tiles(&lab, &cached);
    let damage = || rusqlite::Connection::open(&cached).unwrap().execute("UPDATE heights SET png = x'00'", []).unwrap();
    let render = "tharsis render map.r32 --set window.size=[8,8] --set view.mode=lambert -o a.png";
    damage();
    lab.ok(render);
    assert!(tiles(&lab, &cached) == whole);

    // A failing disk leaves the file's time as it was.
    let modified = std::fs::metadata(&cached).unwrap().modified().unwrap();
    damage();
    std::fs::File::open(&cached).unwrap().set_modified(modified).unwrap();
    lab.refuses(render, &["damaged", "run tharsis again"]);
    lab.ok(render);
}

#[test]
fn a_store_that_the_first_release_cached_is_not_reused() {
    let lab = Lab::with_no_cache();
    Grid::new(4, 4, |x, _| x).save(&lab, "map.r32");
    let cached = lab.info("map.r32")["store"].as_str().unwrap().to_owned();
    lab.write(&cached, lab.read(&format!("{FROZEN}/format1.tiles")));
    assert_eq!(numbers(&lab.info("map.r32")["size"]), [4.0, 4.0]);
}
