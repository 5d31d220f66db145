//! The client against RFC 9110 and 9111, and against the habits of object stores and proxies.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use image::ImageFormat;

use crate::support::*;

const DENIED: &str = "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>";

fn tile_as(metres: u32, format: ImageFormat) -> Vec<u8> {
    let [_, red, green, blue] = ((metres + 32_768) * 256).to_be_bytes();
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(16, 16, [red, green, blue].into()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn tile(metres: u32) -> Vec<u8> {
    tile_as(metres, ImageFormat::Png)
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Writes `scene.toml`.
fn lab_for(url: &str, keys: &str) -> Lab {
    let lab = Lab::with_no_cache();
    let service = "max_level = 3\ntile_size = 16\nencoding = 'terrarium'";
    lab.write(
        "scene.toml",
        format!("terrain.radius = 3396190.0\n[terrain.source]\nurl = '{url}/{{z}}/{{x}}/{{y}}'\n{service}\n{keys}"),
    );
    lab
}

fn height(lab: &Lab, options: &str) -> f64 {
    lab.probe(&format!("scene.toml {options}"), &[[10.0, 10.0]])[0]
}

/// With a tag, and with 304 for a client that has it.
fn tagged(request: &Request, metres: u32, rule: &str) -> Reply {
    let headers = format!("ETag: \"{metres}\"\r\nCache-Control: {rule}\r\n");
    let is_known = request.headers.contains(&format!("if-none-match: \"{metres}\""));
    if is_known { Reply::Exactly(304, headers, Vec::new()) } else { Reply::Exactly(200, headers, tile(metres)) }
}

#[test]
fn a_tile_is_kept_for_as_long_as_its_server_allows() {
    // Whether the second visit asks, whether it names the tag, and whether the cache serves offline.
    for (rule, asks, revalidates, works_offline) in [
        ("max-age=600", false, false, true),
        ("max-age=0", true, true, true),
        ("no-cache", true, true, false),
        ("no-store", true, false, false),
    ] {
        let server = Server::new(move |request| tagged(request, 100, rule));
        let lab = lab_for(&server.url, "grid = 'geographic'");
        assert_eq!(height(&lab, ""), 100.0);
        server.take_requests();
        assert_eq!(height(&lab, ""), 100.0);
        let requests = server.take_requests();
        assert_eq!(!requests.is_empty(), asks, "{rule}");
        assert!(requests.iter().all(|request| request.headers.contains("if-none-match") == revalidates), "{rule}");
        let offline = lab.run("tharsis probe scene.toml --at 10,10 --set streaming.offline=true");
        assert_eq!(offline.out == "100\n", works_offline, "{rule}");
        server.answer_with(move |request| tagged(request, 200, rule));
        assert_eq!(height(&lab, ""), if asks { 200.0 } else { 100.0 }, "{rule}");
    }
}

#[test]
fn gzip_and_lossless_webp_are_read_and_lossy_heights_are_refused() {
    let server = Server::new(|_| Reply::Exactly(200, "Content-Encoding: gzip\r\n".into(), gzipped(&tile(1234))));
    assert_eq!(height(&lab_for(&server.url, ""), ""), 1234.0);
    server.answer_with(|_| Reply::Body(tile_as(1234, ImageFormat::WebP)));
    assert_eq!(height(&lab_for(&server.url, ""), ""), 1234.0);
    server.answer_with(|_| Reply::Body(tile_as(1234, ImageFormat::Jpeg)));
    lab_for(&server.url, "").refuses("tharsis info scene.toml", &["with loss"]);
    server.answer_with(|_| Reply::Exactly(200, "Content-Encoding: gzip\r\n".into(), gzipped(&vec![0; 13 << 20])));
    lab_for(&server.url, "").run("tharsis info scene.toml").failed(1, &["over the limit of 12 MB"]);
}

#[test]
fn an_object_stores_403_is_absence_only_while_it_hands_out_other_tiles() {
    let server = Server::new(|_| Reply::HangUp);
    let deny_past = |level: u32, body: &'static str| {
        server.answer_with(move |request| match request.tile()[0] < level {
            true => Reply::Body(tile(500)),
            false => Reply::Exactly(403, String::new(), body.into()),
        });
        lab_for(&server.url, "").run("tharsis probe scene.toml --at 10,10")
    };
    assert_eq!(deny_past(2, DENIED).succeeded().out, "500\n");
    deny_past(0, DENIED).failed(1, &["403"]);
    deny_past(2, "Your plan ends at level 1").failed(1, &["403"]);
    deny_past(2, "<Code>AccessDenied</Code><Message>Request has expired</Message>").failed(1, &["403"]);
}

#[test]
fn an_error_page_that_is_skipped_is_not_kept() {
    let server = Server::new(|request| Reply::Body(if request.tile()[0] < 3 { tile(0) } else { b"<html>".to_vec() }));
    let lab = lab_for(&server.url, "skip_corrupt = true");
    assert_eq!(height(&lab, ""), 0.0);
    server.answer_with(|_| Reply::Body(tile(1000)));
    assert_eq!(height(&lab, ""), 1000.0);
}

#[test]
fn a_slow_body_outlasts_the_time_out() {
    let server = Server::new(|request| match request.tile() {
        [0, 1, 0] => Reply::Slow(tile(700), Duration::from_millis(150)),
        _ => Reply::Body(tile(700)),
    });
    assert_eq!(height(&lab_for(&server.url, ""), "--set streaming.timeout_seconds=2"), 700.0);
}

#[test]
fn a_service_that_names_no_grid_or_no_body_is_not_guessed_at() {
    let server = Server::new(|request| match request.tile() {
        [z, x, _] if x >> z == 0 => Reply::Body(tile(5)),
        _ => Reply::Status(404, ""),
    });
    lab_for(&server.url, "").refuses("tharsis info scene.toml", &["grid", "mercator"]);
    let lab = lab_for(&server.url, "grid = 'mercator'");
    assert_eq!(height(&lab, ""), 5.0);
    lab.write("scene.toml", lab.text("scene.toml").replace("terrain.radius = 3396190.0", ""));
    lab.refuses("tharsis info scene.toml", &["terrain.radius"]);
}

#[test]
fn a_cache_that_cannot_be_written_is_still_read() {
    let server = Server::new(|_| Reply::Body(tile(1000)));
    let lab = lab_for(&server.url, "");
    height(&lab, "");
    lab.ok("chmod -R a-w cache");
    // Root writes anywhere, unless it gives that up.
    let as_user = if lab.ok("id -u").out == "0\n" { "setpriv --bounding-set -dac_override" } else { "" };
    let outcome = lab.run(&format!("{as_user} tharsis probe scene.toml --at 10,10 --set streaming.offline=true"));
    lab.ok("chmod -R u+w cache");
    assert_eq!(outcome.succeeded().out, "1000\n");
}

/// A SOCKS5 proxy that leads only to `server`. Returns its address and a count of its connections.
fn socks_proxy(server: &Server) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let target = server.url.replace("http://", "");
    let count = Arc::new(AtomicUsize::new(0));
    let counted = count.clone();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let read = |mut from: &TcpStream, length: u8| {
                let mut bytes = vec![0; length.into()];
                from.read_exact(&mut bytes).unwrap();
                bytes
            };
            read(&client, read(&client, 2)[1]);
            client.write_all(&[5, 0]).unwrap();
            let name_length = if read(&client, 4)[3] == 3 { read(&client, 1)[0] } else { 4 };
            read(&client, name_length + 2);
            client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            counted.fetch_add(1, Ordering::SeqCst);
            let upstream = TcpStream::connect(&target).unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), upstream.try_clone().unwrap()), (upstream, client)]
            {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    (address, count)
}

#[test]
fn the_proxy_that_the_system_names_is_used_or_refused() {
    let server = Server::new(|_| Reply::Body(tile(1000)));
    let (proxy, connections) = socks_proxy(&server);
    // This is the loopback address too, by a name that does not skip a proxy.
    let lab = lab_for(&server.url.replace("127.0.0.1", "127.1"), "");
    let probe = |variables: &str| {
        let unset = "-u http_proxy -u HTTP_PROXY -u all_proxy -u no_proxy";
        lab.run(&format!("env {unset} {variables} tharsis probe scene.toml --at 10,10 --set streaming.disk_mb=0"))
    };
    for (variables, is_used) in [
        (format!("ALL_PROXY=socks5://{proxy}"), true),
        (format!("ALL_PROXY=socks5h://{proxy}"), true),
        (format!("ALL_PROXY=socks5://127.0.0.1:0 http_proxy=socks5://{proxy}"), true),
        (format!("ALL_PROXY=socks5://{proxy} no_proxy=127.1"), false),
    ] {
        assert_eq!(probe(&variables).succeeded().out, "1000\n");
        assert_eq!(connections.swap(0, Ordering::SeqCst) > 0, is_used, "{variables}");
    }
    probe("ALL_PROXY=gopher://127.0.0.1:0").failed(2, &["ALL_PROXY"]);
}

#[test]
fn no_number_comes_from_the_mars_that_stands_in() {
    let server = Server::new(|_| Reply::Status(401, ""));
    let lab = Lab::with_no_cache();
    for command in [
        "probe builtin:mars-online --at 77.45,18.44",
        "export builtin:mars-online --what mesh --bounds 77,18,78,19 -o a.glb",
        "render builtin:mars-online --set window.size=[16,16] -o a.png --depth a.npy",
    ] {
        let outcome = lab.run(&format!("env THARSIS_MIRROR={} tharsis {command}", server.url));
        outcome.failed(1, &["heights are missing", "401"]);
        assert!(outcome.out.is_empty() && lab.files("") == ["cache"]);
    }
}

#[cfg(feature = "gdal")]
mod files {
    use super::*;

    fn cog(lab: &Lab, metres: f64) -> Arc<Vec<u8>> {
        Grid::level(256, metres).translate(
            lab,
            "dem.tif",
            "-of COG -co COMPRESS=NONE -co BLOCKSIZE=128 -a_srs EPSG:4326 -a_ullr 9 11 11 9",
        );
        Arc::new(lab.read("dem.tif"))
    }

    /// At most 20,000 bytes of a range, with the file's length left open.
    fn grudging(file: &[u8], request: &Request, headers: &str) -> Reply {
        match request.range() {
            _ if !request.path.ends_with("dem.tif") => {
                Reply::Exactly(403, String::new(), "SignatureDoesNotMatch".into())
            }
            None => Reply::Exactly(200, headers.into(), file.to_vec()),
            Some(range) => {
                let end = range.end.min(file.len()).min(range.start + 20_000);
                let headers = format!("{headers}Content-Range: bytes {}-{}/*\r\n", range.start, end - 1);
                Reply::Exactly(206, headers, file[range.start..end].to_vec())
            }
        }
    }

    #[test]
    fn a_file_is_read_from_short_and_open_ranges_and_again_once_it_has_changed() {
        for rule in ["no-store", "max-age=0"] {
            let lab = Lab::with_no_cache();
            let server = Server::new(|_| Reply::HangUp);
            for metres in [100.0, 200.0] {
                let file = cog(&lab, metres);
                server.answer_with(move |request| grudging(&file, request, &format!("Cache-Control: {rule}\r\n")));
                assert_eq!(lab.probe(&format!("{}/dem.tif", server.url), &[[10.0, 10.0]]), [metres], "{rule}");
            }
        }
    }

    #[test]
    fn a_sidecar_that_fails_is_not_absent_and_an_error_page_is_not_the_file() {
        let lab = Lab::with_no_cache();
        let file = cog(&lab, 1000.0);
        let server = Server::new(|_| Reply::Body(b"<!DOCTYPE html>Down".to_vec()));
        let url = format!("{}/dem.tif", server.url);
        lab.run(&format!("tharsis info {url}")).failed(1, &["web page"]);
        let serve = |sidecar: fn() -> Reply| {
            let file = file.clone();
            server.answer_with(move |request| match request.path.as_str() {
                "/dem.tif" => Reply::File(file.clone()),
                "/dem.tif.aux.xml" => sidecar(),
                _ => Reply::Status(404, ""),
            });
        };
        serve(|| Reply::Status(503, ""));
        lab.run(&format!("tharsis info {url} --set terrain.on_demand=false")).failed(1, &["aux.xml", "503"]);
        serve(|| {
            Reply::Body(
                br#"<PAMDataset><PAMRasterBand band="1"><Scale>0.5</Scale></PAMRasterBand></PAMDataset>"#.into(),
            )
        });
        assert_eq!(lab.probe(&format!("{url} --set terrain.on_demand=false"), &[[10.0, 10.0]]), [500.0]);
    }
}
