//! Globes: precision, seams, culling and streaming.

use glam::{DVec2, DVec3};

use crate::support::*;

const MARS: f64 = 3_396_190.0;
const PROJECTIONS: [&str; 2] = ["cube", "equirectangular"];
/// Both poles, 0 and 180 degrees, an edge of the cube and a corner.
const AWKWARD: [[f64; 2]; 6] = [[0.0, 90.0], [70.0, -90.0], [0.0, 0.0], [180.0, -10.0], [45.0, 10.0], [-135.0, 35.264]];

/// Smooth across the seam and the poles.
fn hills(at: DVec2) -> f64 {
    let way = Camera::new([0.0; 3], 0.0, 0.0).on_globe(1.0).to_world(at.extend(0.0));
    6000.0 * (9.0 * way.x + 1.0).sin() * (11.0 * way.y + 2.0).sin() * (7.0 * way.z).cos()
}

fn lab_with_hills() -> (Lab, &'static str) {
    let lab = Lab::new();
    Grid::globe(600, |lon, lat| hills(DVec2::new(lon, lat))).save(&lab, "hills.r32");
    (lab, "hills.r32 --set terrain.size=[1200,600] --set terrain.shape=globe --set window.size=[160,90]")
}

#[test]
fn a_low_path_and_its_target_keep_to_the_ground_as_it_is_drawn() {
    let lab = Lab::new();
    let [measured_m, drawn_m] = ["", "--drawn"].map(|flag| lab.probe(flag, &[[137.4, -4.6]])[0]);
    assert!(drawn_m > measured_m + 50.0);
    let pose = |time| {
        format!("[[path]]\ntime = {time}\nposition = [137.4, -4.6, {}]\ntarget = [137.4, -4.6]\n", drawn_m + 2.0)
    };
    lab.write("walk.toml", format!("window.size = [4, 4]\nview.mode = 'lambert'\n{}{}", pose(0), pose(1)));
    lab.ok("tharsis render walk.toml --time 0.5 -o a.png");
    let saved: serde_json::Value = toml::from_str(&lab.ok("tharsis scene a.png").out).unwrap();
    assert_near(&numbers(&saved["camera"]["position"])[2..], &[drawn_m + 2.0], 0.01);

    let beside = format!("--set camera.position=[137.4,-4.601,{drawn_m}] --set camera.target=[137.4,-4.6]");
    lab.ok(&format!("tharsis render walk.toml {beside} -o a.png"));
    let saved: serde_json::Value = toml::from_str(&lab.ok("tharsis scene a.png").out).unwrap();
    assert_near(&[saved["camera"]["pitch"].as_f64().unwrap()], &[0.0], 0.1);
}

#[test]
fn poles_seams_and_cube_corners_have_no_wall_hole_or_pinched_shading() {
    let (lab, scene) = lab_with_hills();
    let cameras = AWKWARD.map(|[lon, lat]| Camera::new([lon, lat, 150_000.0], 20.0, -80.0).on_globe(MARS));
    let look =
        "--set view.atmosphere=none --set view.style=height --set view.shadows=false --set view.normal_strength=8";
    for projection in PROJECTIONS {
        let frames = lab.render_each(&format!("{scene} --set terrain.projection={projection} {look}"), &cameras);
        for (frame, camera) in frames.iter().zip(cameras) {
            assert!(frame.sky_pixels() == 0 && frame.p99_error(camera, hills) < 1.0, "{projection}, {camera}");
            let largest = frame.largest_color_step();
            assert!(largest <= 6.0, "{projection}, {camera}: a step of {largest}");
        }
    }
}

#[test]
fn the_built_in_mars_has_no_holes_near_the_ground_at_awkward_places() {
    let lab = Lab::new();
    let ground = lab.probe("", &AWKWARD);
    let cameras: Vec<_> = AWKWARD
        .iter()
        .zip(ground)
        .map(|(&[lon, lat], height)| Camera::new([lon, lat, height + 1500.0], 200.0, -35.0))
        .collect();
    // Round an equirectangular pole the judge makes a tile for nearly every pixel, so there it gets one pole and a smaller picture.
    for (projection, size, cameras) in
        [("cube", "[64,36]", &cameras[..]), ("equirectangular", "[16,10]", &cameras[1..])]
    {
        let scene = format!("--set terrain.projection={projection} --set window.size={size} --set view.rocks=false");
        assert_eq!(lab.judge(&scene, cameras).holes, 0, "{projection}");
    }
}

#[test]
fn mars_is_not_mirrored() {
    let lab = Lab::new();
    let camera = Camera::new([-100.0, 0.0, 3_000_000.0], 0.0, -90.0).on_globe(MARS);
    let frame =
        lab.render(&format!("{camera} --set window.size=[320,240] --set view.mode=lambert --set lod.pixel_error=0.1"));
    let by_height = |a: &DVec2, b: &DVec2| frame.seen(camera, *a).z.total_cmp(&frame.seen(camera, *b).z);
    let summit = frame.ground_pixels().max_by(by_height).unwrap();
    let canyon = frame
        .ground_pixels()
        .filter(|pixel| (pixel.y - 150.0).abs() < 25.0 && (pixel.x - 160.0).abs() < 110.0)
        .min_by(by_height)
        .unwrap();
    assert!(
        summit.x < 100.0 && summit.y < 100.0 && canyon.x > 220.0,
        "Olympus Mons at {summit}, Valles Marineris at {canyon}"
    );
}

#[test]
fn missing_tiles_leave_no_holes() {
    let lab = Lab::new();
    // Down into Melas Chasma at a corner of many tiles; every ray meets the planet.
    let camera = Camera::new([-72.5, -10.5, 3000.0], 20.0, -42.0);
    let scene = format!(
        "{camera} --set window.size=[160,90] --set view.mode=lambert --set view.rocks=false --stats stats.json"
    );
    let settled = lab.render(&scene);
    let tiles = lab.json("stats.json")["tiles_resident"].as_u64();
    for limit in ["uploads_per_frame=1", "delay_ms=40", "memory_mb=32"] {
        for frames in [1, 3, 10, 25] {
            let frame = lab
                .render(&format!("{scene} --set streaming.{limit} --set streaming.fade_seconds=0.05 --after {frames}"));
            assert_eq!(frame.sky_pixels(), 0, "{limit}, after {frames}");
            if frames <= 3 {
                // So early, tiles must really be missing.
                assert!(lab.json("stats.json")["tiles_resident"].as_u64() < tiles);
                assert!(frame.distances != settled.distances);
            }
        }
    }
}

#[test]
fn two_metres_above_mars_the_ground_stays_where_f64_puts_it() {
    let lab = Lab::new();
    // A pyramid half a metre high on a base of 8 m, in a grid of 0.25 m.
    let centre = DVec2::new(137.4, -4.6);
    let step_deg = (0.25 / MARS).to_degrees();
    let height = |at: DVec2| -4480.0 + (0.5 - ((at - centre) / step_deg).abs().max_element() / 32.0).max(0.0);
    let mut csv = "lon,lat,height\n".to_owned();
    for north in -50..=50 {
        for east in -50..=50 {
            let at = centre + DVec2::new(f64::from(east), f64::from(north)) * step_deg;
            csv += &format!("{},{},{}\n", at.x, at.y, height(at));
        }
    }
    lab.write("site.csv", csv);
    let cameras = [0.0, 1.0, 2.0, 3.0].map(|centimetres| {
        let at = centre + DVec2::new(centimetres / 25.0, -16.0) * step_deg;
        Camera::new([at.x, at.y, -4478.0], 0.0, -35.0).on_globe(MARS)
    });
    for projection in PROJECTIONS {
        let scene = format!(
            "site.csv --set terrain.radius={MARS} --set terrain.shape=globe --set terrain.projection={projection} \
             --set lod.pixel_error=0.1 --set window.size=[320,180] --set view.mode=lambert"
        );
        for (frame, camera) in lab.render_each(&scene, &cameras).iter().zip(cameras) {
            // The middles of three faces, which together fix the pyramid in every direction.
            for offset in [[0.0, -8.0], [-8.0, -2.0], [8.0, -2.0]].map(DVec2::from) {
                let pixel = frame.project(camera, (centre + offset * step_deg).extend(-4479.75)).floor() + 0.5;
                let seen = frame.seen(camera, pixel).truncate();
                let error = frame.project(camera, seen.extend(height(seen))).distance(pixel);
                assert!(error < 0.1, "{projection}, {camera}: {error} px");
            }
        }
    }
}

#[test]
fn culling_changes_no_pixel_in_a_deep_exaggerated_basin() {
    let (lab, scene) = lab_with_hills();
    let lowest = (0..360 * 60)
        .map(|at| DVec2::new(f64::from(at % 360), f64::from(at / 360)))
        .min_by(|a, b| hills(*a).total_cmp(&hills(*b)))
        .unwrap();
    for (projection, up) in [("cube", 3000.0), ("equirectangular", 400_000.0)] {
        let camera = Camera::new([lowest.x, lowest.y, hills(lowest) * 30.0 + up], 40.0, -5.0);
        let scene = format!(
            "{scene} {camera} --set terrain.projection={projection} --set terrain.exaggeration=30 --set view.mode=lambert"
        );
        let [culled, whole] = [true, false].map(|culling| lab.render(&format!("{scene} --set lod.culling={culling}")));
        assert!(
            culled.distances == whole.distances && culled.differing(&whole, 0.0) == 0 && culled.sky_pixels() > 0,
            "{projection}"
        );
    }
}

#[test]
fn a_film_is_the_same_from_a_slow_disk_and_ends_naming_a_damaged_tile() {
    let (lab, scene) = lab_with_hills();
    lab.ok(&format!("tharsis import {scene} -o hills.tiles"));
    let path = Camera::path(&[Camera::new([0.0, 0.0, 3e6], 0.0, -90.0), Camera::new([5.0, 5.0, 30_000.0], 0.0, -60.0)]);
    let film = |folder: &str, options: &str| {
        lab.run(&format!("tharsis render hills.tiles {path} --set window.size=[160,90] --set view.mode=normals --fps 3 --frames {folder} {options}"))
    };
    let frames = |folder: &str| {
        lab.files(folder).iter().map(|name| Frame::read(&lab.path(folder).join(name), None).image).collect::<Vec<_>>()
    };
    film("fast", "").succeeded();
    film("slow", "--set streaming.delay_ms=30 --set streaming.uploads_per_frame=1").succeeded();
    assert!(frames("fast").len() == 4 && frames("fast") == frames("slow"));

    let damage = "UPDATE heights SET png = substr(png, 1, 999) WHERE (level, face, x, y) = (1, 1, 1, 1); DELETE FROM heights WHERE (level, face, x, y) = (1, 1, 0, 1)";
    rusqlite::Connection::open(lab.path("hills.tiles")).unwrap().execute_batch(damage).unwrap();
    film("damaged", "").failed(1, &["error: the tile at face 1 level 1", "x 1 y 1", "x 0 y 1", "is damaged"]);
    assert!(frames("damaged").len() < 4);

    // One picture is still written, with the tile's ancestor.
    let still =
        format!("tharsis render hills.tiles {path} --time 1 --set window.size=[160,90] --set view.mode=normals");
    lab.run(&format!("{still} -o a.png")).failed(1, &["error: the tile at face 1 level 1"]);
    let picture = Frame::read(&lab.path("a.png"), None).image;
    assert!(picture.pixels().all(|pixel| DVec3::from(pixel.0.map(f64::from)).z > 200.0));
}
