//! Tile services: what is drawn from them, and how the client behaves when they fail.

use std::time::{Duration, Instant};

use glam::{DVec2, DVec3};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

use crate::support::*;

const RADIUS_M: f64 = 3_396_190.0;
const SMALL: &str = "--set window.size=[96,54] --set view.mode=lambert";

/// Waves from 60 degrees long down to 1 km, so that every level adds relief.
fn waves_m(degrees: f64) -> f64 {
    (0..7).map(|octave| 700.0 / 3f64.powi(octave) * (degrees * 6f64.to_radians() * 4f64.powi(octave)).sin()).sum()
}

fn height_m(at: DVec2) -> f64 {
    waves_m(at.x) * at.y.to_radians().cos() + waves_m(at.y)
}

fn png(side: u32, pixel: impl Fn(DVec2) -> [u8; 3]) -> Vec<u8> {
    let image = image::RgbImage::from_fn(side, side, |x, y| pixel(DVec2::new(x.into(), y.into())).into());
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Sub);
    image.write_with_encoder(encoder).unwrap();
    bytes
}

fn packed(code: f64) -> [u8; 3] {
    let [_, red, green, blue] = ((code + 0.5) as u32).to_be_bytes();
    [red, green, blue]
}

/// [`height_m`] on the geographic grid.
fn terrain_rgb(request: &Request) -> Vec<u8> {
    let [z, y, x] = request.tile();
    let degrees =
        |tile: u32, pixel: usize| (f64::from(tile) + (pixel as f64 + 0.5) / 256.0) * 180.0 / f64::from(1 << z);
    let columns: [f64; 256] = std::array::from_fn(|column| waves_m(degrees(x, column) - 180.0));
    let latitudes: [f64; 256] = std::array::from_fn(|row| 90.0 - degrees(y, row));
    let rows = latitudes.map(|lat| (lat.to_radians().cos(), waves_m(lat)));
    png(256, |pixel| {
        let (cos_lat, row_m) = rows[pixel.y as usize];
        packed((columns[pixel.x as usize] * cos_lat + row_m + 10_000.0) * 10.0)
    })
}

/// Writes `scene.toml`.
fn lab_for(server: &Server, max_level: u32) -> Lab {
    let lab = Lab::with_no_cache();
    let url = server.url.replace("://", "://me:hunter2@");
    lab.write(
        "scene.toml",
        format!(
            "[terrain]\nradius = {RADIUS_M}\n[terrain.source]\nurl = '{url}/{{z}}/{{y}}/{{x}}.png?key=swordfish'\n\
             grid = 'geographic'\nmax_level = {max_level}\nencoding = 'terrain-rgb'\ncredit = 'Made up'"
        ),
    );
    lab
}

fn camera_over(lon: f64, lat: f64, clearance_m: f64, pitch: f64) -> Camera {
    Camera::new([lon, lat, height_m(DVec2::new(lon, lat)) + clearance_m], 30.0, pitch).on_globe(RADIUS_M)
}

#[test]
fn thirteen_levels_are_drawn_within_a_pixel_politely_and_then_from_the_cache() {
    let server = Server::new(|request| Reply::Body(terrain_rgb(request)));
    let lab = lab_for(&server, 12);
    let camera = camera_over(179.99, 20.0, 300.0, -35.0);
    let view = format!("scene.toml {camera} --set window.size=[160,90] --set view.mode=lambert");
    let frame = lab.render(&view);
    assert_eq!(frame.sky_pixels(), 0);
    assert!(frame.p99_error(camera, height_m) < 1.0);

    let requests = server.take_requests();
    assert!(requests.iter().any(|request| request.tile()[0] == 12));
    assert!(requests.iter().all(|request| request.repeats == 0 && request.query == "key=swordfish"));
    assert_has(&requests[0].headers, &["user-agent: tharsis/", "authorization: Basic"]);
    assert!((2..=6).contains(&server.most_busy()));

    assert!(lab.render(&view).image == frame.image);
    assert!(lab.render(&format!("{view} --set streaming.offline=true")).image == frame.image);
    assert!(server.take_requests().is_empty());
    assert_near(&lab.probe("scene.toml", &[[12.3, -45.6]]), &[height_m(DVec2::new(12.3, -45.6))], 0.1);
    assert!(lab.render(&format!("{view} --set view.credits=false")).differing(&frame, 0.0) > 100);
}

#[test]
fn secrets_stay_out_of_all_that_is_printed_or_saved() {
    let server = Server::new(|request| Reply::Body(terrain_rgb(request)));
    let lab = lab_for(&server, 1);
    let credit = "Made up by O'Neill, see https://example.org/about?page=2";
    let scene = lab.text("scene.toml").replace("/{z}", "/v1/opensesame/{z}");
    lab.write("scene.toml", scene.replace("'Made up'", &format!("{credit:?}")));
    let mut said = String::new();
    for line in [
        format!("render scene.toml {SMALL} -o a.png"),
        format!("bench scene.toml {SMALL} --fps 1 --warmup 0 --samples 0 --json a.json"),
        "info scene.toml --json".to_owned(),
        "import scene.toml --level 0 -o a.tiles".to_owned(),
        "scene a.png".to_owned(),
        "info scene.toml --set streaming.disk_mb=0 --set streaming.offline=true".to_owned(),
    ] {
        let outcome = lab.run(&format!("env THARSIS_LOG=tharsis=debug tharsis {line}"));
        said += &(outcome.out + &outcome.err);
    }
    for file in ["a.json", "a.tiles", "cache/tharsis/network-1.sqlite"] {
        said += &String::from_utf8_lossy(&lab.read(file));
    }
    assert_has(&said, &["/{z}/{y}/{x}.png", "Made up", "streaming.offline is set"]);
    for secret in ["hunter2", "swordfish", "opensesame"] {
        assert!(!said.contains(secret), "{secret}");
    }
    let carried: serde_json::Value = toml::from_str(&lab.ok("tharsis scene a.png").out).unwrap();
    assert_eq!(carried["terrain"]["source"]["credit"], credit);
    assert_eq!(lab.json("a.json")["scene"]["terrain"]["source"]["credit"], credit);
}

#[test]
fn a_failing_level_or_colour_hides_no_finer_heights_and_fails_the_run() {
    let heights = Server::new(|request| match request.tile()[0] {
        3 => Reply::Status(400, ""),
        _ => Reply::Body(terrain_rgb(request)),
    });
    let colors = Server::new(|request| match request.tile()[0] {
        0 | 1 => Reply::Body(png(256, |_| [200, 40, 40])),
        _ => Reply::Status(400, ""),
    });
    let lab = lab_for(&heights, 5);
    let color = format!(
        "--set 'terrain.color={{url=\"{}/{{z}}/{{y}}/{{x}}.png\",grid=\"geographic\",max_level=5}}'",
        colors.url
    );
    let camera = camera_over(10.0, 10.0, 2000.0, -90.0);
    lab.run(&format!(
        "tharsis render scene.toml {color} {camera} {SMALL} --set lod.pixel_error=0.05 -o a.png --depth a.npy"
    ))
    .failed(1, &["400"]);
    let frame = Frame::read(&lab.path("a.png"), Some(&lab.path("a.npy")));
    // Level 5 lacks the two shortest waves, which come to 8 m.
    let seen = frame.seen(camera, [48.5, 27.5].into());
    assert_near(&[seen.z], &[height_m(seen.truncate())], 8.0);
    assert!(heights.take_requests().iter().any(|request| request.tile()[0] == 5));
}

#[test]
fn a_server_that_stumbles_gives_the_same_picture_and_its_pause_is_obeyed() {
    let server = Server::new(|request| Reply::Body(terrain_rgb(request)));
    let view = format!("scene.toml {} {SMALL}", camera_over(10.0, 10.0, 400_000.0, -90.0));
    let expected = lab_for(&server, 3).render(&view);
    server.take_requests();

    server.answer_with(|request| {
        let mut body = terrain_rgb(request);
        match (request.repeats, request.tile()) {
            (0, [0, 0, 0]) => Reply::Status(429, "Retry-After: 1\r\n"),
            (0, [z, y, x]) => match (z + y + x) % 4 {
                0 => Reply::Status(500, ""),
                1 => Reply::Cut(body),
                2 => Reply::HangUp,
                _ => {
                    body[200..300].fill(7);
                    Reply::Body(body)
                }
            },
            _ => Reply::Body(body),
        }
    });
    assert!(lab_for(&server, 3).render(&view).image == expected.image);
    let requests = server.take_requests();
    let times: Vec<Instant> = requests.iter().filter(|each| each.tile() == [0, 0, 0]).map(|each| each.at).collect();
    assert!(times[1] - times[0] >= Duration::from_secs(1));
}

#[test]
fn a_failed_tile_is_named_and_not_cached_and_an_absent_one_shows_its_ancestor() {
    let server = Server::new(|request| Reply::Body(terrain_rgb(request)));
    let view = format!("scene.toml {} {SMALL}", camera_over(10.0, 10.0, 30_000.0, -90.0));
    let expected = lab_for(&server, 4).render(&view);
    let fails_and_recovers = |fault: fn() -> Reply| {
        let server = Server::new(|request| Reply::Body(terrain_rgb(request)));
        let lab = lab_for(&server, 4);
        server.answer_with(
            move |request| if request.tile() == [4, 7, 16] { fault() } else { Reply::Body(terrain_rgb(request)) },
        );
        let line = format!("tharsis render {view} --set streaming.timeout_seconds=2 -o a.png --depth a.npy");
        lab.run(&line).failed(1, &["error: the tile at face", "cannot fetch"]);
        assert_eq!(Frame::read(&lab.path("a.png"), Some(&lab.path("a.npy"))).sky_pixels(), 0);
        server.answer_with(|request| Reply::Body(terrain_rgb(request)));
        assert!(lab.render(&view).image == expected.image);
    };
    // Side by side, since each mostly waits between its tries.
    std::thread::scope(|scope| {
        scope.spawn(|| fails_and_recovers(|| Reply::Status(503, "")));
        scope.spawn(|| fails_and_recovers(|| Reply::Body(b"<html>".to_vec())));
        scope.spawn(|| fails_and_recovers(|| Reply::Stall));
    });

    server.answer_with(
        |request| if request.tile()[0] > 2 { Reply::Status(404, "") } else { Reply::Body(terrain_rgb(request)) },
    );
    let lab = lab_for(&server, 4);
    assert_eq!(lab.render(&view).sky_pixels(), 0);
    assert_eq!(lab.probe("scene.toml", &[[10.0, 10.0]]), lab_for(&server, 2).probe("scene.toml", &[[10.0, 10.0]]));
}

#[test]
fn the_window_outlives_a_dead_server_and_recovers_with_it() {
    let server = Server::new(|request| Reply::Body(terrain_rgb(request)));
    let view = format!("scene.toml {} {SMALL} --set window.panel=false", camera_over(10.0, 10.0, 30_000.0, -90.0));
    let view = format!("{view} --set view.credits=false");
    let expected = lab_for(&server, 4).render(&view);
    let lab = lab_for(&server, 4);
    lab.ok(&format!("tharsis info {view}"));
    server.answer_with(|_| Reply::HangUp);
    let desktop = Desktop::new(&lab);
    let (mut viewer, window) = desktop.open(&format!("tharsis {view}"));
    viewer.wait_for("cannot fetch");
    server.answer_with(|request| Reply::Body(terrain_rgb(request)));
    wait_until("the window to recover", || desktop.screenshot(&window).differing(&expected, 2.0) == 0);
    desktop.ok("xdotool key Escape");
    viewer.finish().succeeded();
}

#[test]
fn a_mercator_service_is_read_in_place_as_an_overlay_and_a_wrong_size_is_named() {
    let server = Server::new(|request| {
        let [z, x, y] = request.tile();
        Reply::Body(png(128, |pixel| {
            let share = (DVec2::new(x.into(), y.into()) + (pixel + 0.5) / 128.0) / f64::from(1 << z);
            let lat = ((1.0 - 2.0 * share.y) * std::f64::consts::PI).sinh().atan().to_degrees();
            packed((100.0 * lat + 360.0 * share.x + 32_768.0) * 256.0)
        }))
    });
    let lab = Lab::with_no_cache();
    Grid::globe(32, |_, _| -7.0).save(&lab, "ground.r32");
    let scene = |keys: &str| {
        format!(
            "[terrain]\nsource = 'ground.r32'\nsize = [64, 32]\nshape = 'globe'\n[[terrain.overlays]]\nfeather = 0\n\
             source = {{ url = '{}/{{z}}/{{x}}/{{y}}', grid = 'mercator', min_level = 3, max_level = 5, \
             bounds = [10, 50, 30, 70], encoding = 'terrarium'{keys} }}",
            server.url
        )
    };
    lab.write("scene.toml", scene(""));
    lab.refuses("tharsis info scene.toml", &["128 x 128", "tile_size"]);
    lab.write("scene.toml", scene(", tile_size = 128"));
    assert_near(&lab.probe("scene.toml", &[[20.0, 60.0], [11.0, 69.0], [9.0, 60.0]]), &[6200.0, 7091.0, -7.0], 0.1);
    assert!(server.take_requests().iter().all(|request| request.tile()[0] >= 3));
    let cameras = [Camera::new([10.0, 60.0, 300_000.0], 0.0, -60.0).on_globe(RADIUS_M)];
    assert_eq!(lab.judge("scene.toml --set window.size=[96,54]", &cameras).holes, 0);
}

#[test]
fn a_region_is_saved_with_its_layers_and_opens_with_no_server() {
    let server = Server::new(|request| {
        Reply::Body(if request.path.starts_with("/red") { png(256, |_| [200, 40, 40]) } else { terrain_rgb(request) })
    });
    let lab = lab_for(&server, 6);
    let layer = format!(
        "\n[[layer]]\nsource = {{ url = '{}/red/{{z}}/{{y}}/{{x}}', max_level = 3 }}\nopacity = 0.8",
        server.url
    );
    lab.write("scene.toml", lab.text("scene.toml") + &layer);
    lab.refuses("tharsis import scene.toml -o a.tiles", &["tile service", "--level"]);
    lab.ok("tharsis import scene.toml --bounds 9.5,9.5,10.5,10.5 --level 4 -o a.tiles");
    let camera = camera_over(10.0, 10.0, 20_000.0, -90.0);
    let view =
        format!("{camera} --set window.size=[64,36] --set view.samples=1 --set view.grain=0 --set view.credits=false");
    let online = lab.render_unshadowed(&format!("scene.toml {view}"));
    server.take_requests();

    let info = lab.info("a.tiles");
    assert!(info["levels"].as_array().unwrap().len() == 5 && info["credits"][0] == "Made up");
    assert_near(&lab.probe("a.tiles", &[[10.0, 10.0]]), &[height_m(DVec2::splat(10.0))], 30.0);
    let mean = |frame: &Frame| frame.pixels().map(|pixel| frame.color(pixel)).sum::<DVec3>() / (64.0 * 36.0);
    let saved = mean(&lab.render_unshadowed(&format!("a.tiles {view}")));
    assert!(saved.x > 2.0 * saved.y && saved.distance(mean(&online)) < 12.0, "{saved} {}", mean(&online));
    assert!(server.take_requests().is_empty());
}

#[test]
fn with_no_network_mars_online_says_so_and_is_the_built_in_mars() {
    let server = Server::new(|_| Reply::HangUp);
    let lab = Lab::with_no_cache();
    let outcome = lab.ok(&format!("env THARSIS_MIRROR={} tharsis info builtin:mars-online", server.url));
    assert_has(&outcome.err, &["cannot be reached online", "built-in Mars"]);
    assert_has(&server.take_requests()[0].path, &["/astro.arcgis.com/", "MDEM200M"]);
}

#[cfg(feature = "gdal")]
#[test]
fn mars_online_reads_lerc_on_corners_and_gives_grey_pictures_their_colour() {
    let lab = Lab::with_no_cache();
    // It rises by a metre a sample eastward, and has a void in its north-west corner.
    Grid::new(513, 513, |x, y| if x < 4.0 && y > 508.0 { -9999.0 } else { x }).translate(
        &lab,
        "tile.mrf",
        "-of MRF -a_nodata -9999 -co COMPRESS=LERC -co OPTIONS=V1=ON -co BLOCKSIZE=513",
    );
    let lerc = lab.read("tile.lrc");
    let server = Server::new(move |request| match &request.path {
        path if path.contains("MDEM200M") => Reply::Body(lerc.clone()),
        path if path.contains("Viking") => Reply::Body(png(256, |_| [200, 120, 80])),
        path if path.contains("CTX") => Reply::Body(png(512, |_| [70; 3])),
        _ => Reply::Status(403, ""),
    });
    let tharsis = format!("env THARSIS_MIRROR={} tharsis", server.url);
    let tile_deg = 180.0 / 128.0;
    let probed = lab.ok(&format!("{tharsis} probe builtin:mars-online --at {},0.5 --at 0.003,-0.003", tile_deg / 4.0));
    assert_eq!(probed.out, "128\nnodata\n");
    assert_has(&probed.err, &["DTEEC", "403", "without it"]);

    let view = "--set window.size=[64,36] --set view.samples=1 --set view.atmosphere=none --set view.credits=false";
    lab.ok(&format!("{tharsis} render builtin:mars-online {view} -o a.png"));
    let middle = Frame::read(&lab.path("a.png"), None).color(DVec2::new(32.0, 18.0));
    assert!(middle.x > middle.y + 30.0 && middle.y > middle.z + 10.0 && middle.x < 150.0, "{middle}");
    assert!(!lab.ok("tharsis scene a.png").out.contains("detail"));
}
