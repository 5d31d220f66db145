//! Single files that are read in parts: from a server by range, through GDAL's own drivers, and from the disk.

use std::sync::Arc;

use crate::support::*;

const PLACE: &str = "-a_srs EPSG:32631 -a_ullr 500000 5020490 520490 5000000";
const VIEW: &str = "--set window.size=[160,90] --set view.mode=lambert";
const POINTS: [[f64; 2]; 3] = [[3.01, 45.16], [3.1234, 45.2345], [3.25, 45.33]];

fn lab_with_cog(side: usize) -> (Lab, Grid, Arc<Vec<u8>>) {
    let lab = Lab::with_no_cache();
    let grid = Grid::fractal(side, 5, 0.3);
    grid.translate(&lab, "dem.tif", &format!("-of COG -co COMPRESS=DEFLATE -co BLOCKSIZE=128 {PLACE}"));
    let bytes = Arc::new(lab.read("dem.tif"));
    (lab, grid, bytes)
}

fn serve(file: &Arc<Vec<u8>>) -> impl Fn(&Request) -> Reply + use<> {
    let file = file.clone();
    move |request| if request.path.ends_with("/dem.tif") { Reply::File(file.clone()) } else { Reply::Status(404, "") }
}

#[test]
fn a_cog_is_drawn_from_a_part_of_its_bytes_and_agrees_with_the_file() {
    let (lab, grid, file) = lab_with_cog(2049);
    let server = Server::new(serve(&file));
    let url = format!("{}/dem.tif", server.url);
    let overview = lab.render(&format!("{url} {VIEW}"));
    assert!(server.bytes_sent() < file.len() / 4, "{} of {}", server.bytes_sent(), file.len());
    assert!(overview.ground_pixels().count() > 3000);

    let spacing_m = numbers(&lab.info(&url)["spacing"])[0];
    let camera = Camera::new([6000.0, 5000.0, 1200.0], 40.0, -25.0);
    let near = lab.render(&format!("{url} {VIEW} {camera}"));
    assert!(near.p99_error(camera, |at| grid.at(at / spacing_m)) < 1.0);
    let in_file = |[x, y]: [f64; 2]| lab.ok(&format!("gdallocationinfo -valonly -wgs84 dem.tif {x} {y}")).out;
    let nearest = POINTS.map(|point| in_file(point).trim().parse().unwrap());
    assert_near(&lab.probe(&url, &POINTS), &nearest, 3.0);

    server.take_requests();
    assert!(lab.render(&format!("{url} {VIEW} {camera}")).image == near.image);
    assert!(server.take_requests().is_empty());
    assert!(lab.render(&format!("dem.tif --set terrain.on_demand=true {VIEW} {camera}")).image == near.image);
}

#[test]
fn a_server_that_ignores_ranges_or_damages_bytes_changes_nothing() {
    let (lab, _, file) = lab_with_cog(513);
    let expected = lab.probe("dem.tif", &POINTS);
    let whole = file.clone();
    let server = Server::new(move |request| {
        if request.path.ends_with("/dem.tif") { Reply::Body(whole.to_vec()) } else { Reply::Status(404, "") }
    });
    assert_near(&lab.probe(&format!("{}/whole/dem.tif", server.url), &POINTS), &expected, 1e-3);

    let mut damaged = file.to_vec();
    damaged[40_000..].iter_mut().step_by(100).for_each(|byte| *byte ^= 0x55);
    server.answer_with(serve(&Arc::new(damaged)));
    let url = format!("{}/dem.tif", server.url);
    lab.run(&format!("tharsis probe {url} --at 3.1,45.2")).failed(1, &["damaged part"]);
    server.answer_with(serve(&file));
    assert_near(&lab.probe(&url, &POINTS), &expected, 1e-3);
    assert_near(&lab.probe(&format!("{url} --set terrain.on_demand=false"), &POINTS), &expected, 1e-3);
    lab.refuses(&format!("tharsis info {}/other.tif", server.url), &["has no", "other.tif"]);
}

#[test]
fn the_cache_stays_within_its_budget_and_can_be_cleared() {
    let (lab, _, file) = lab_with_cog(1025);
    let server = Server::new(serve(&file));
    lab.ok(&format!("tharsis import {}/dem.tif --set streaming.disk_mb=1 -o a.tiles", server.url));
    let cached_bytes = lab.read("cache/tharsis/network-1.sqlite").len();
    assert!(server.bytes_sent() > 2 << 20 && (100_000..=1 << 20).contains(&cached_bytes));
    lab.ok("tharsis cache --clear");
    assert!(lab.files("cache/tharsis").is_empty());
}

#[test]
fn a_file_reaches_the_network_only_when_that_is_asked_for() {
    let (lab, _, file) = lab_with_cog(257);
    let server = Server::new(serve(&file));
    lab.ok("gdalbuildvrt -q inner.vrt dem.tif");
    lab.ok("gdalbuildvrt -q outer.vrt inner.vrt");
    let remote = format!("relativeToVRT=\"0\">/vsicurl/{}/dem.tif", server.url);
    lab.write("inner.vrt", lab.text("inner.vrt").replace("relativeToVRT=\"1\">dem.tif", &remote));
    for name in ["inner.vrt", "outer.vrt"] {
        lab.refuses(&format!("tharsis info {name}"), &["network", "terrain.on_demand"]);
    }
    assert!(server.take_requests().is_empty());
    assert_near(&lab.probe("outer.vrt --set terrain.on_demand=true", &POINTS), &lab.probe("dem.tif", &POINTS), 1e-3);
}

#[test]
fn a_wms_is_a_layer_and_then_works_offline() {
    let (lab, ..) = lab_with_cog(257);
    let server = Server::new(|request| {
        let query = request.query.to_lowercase();
        let number = |key: &str| query.split('&').find_map(|pair| pair.strip_prefix(key)?.parse().ok()).unwrap();
        let mut bytes = std::io::Cursor::new(Vec::new());
        let image = image::RgbImage::from_pixel(number("width="), number("height="), [20, 60, 220].into());
        image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
        Reply::Body(bytes.into_inner())
    });
    let address = format!(
        "WMS:{}/wms?SERVICE=WMS&VERSION=1.1.1&REQUEST=GetMap&LAYERS=a&SRS=EPSG:4326&BBOX=2,45,4,46&FORMAT=image/jpeg&TILESIZE=256&MINRESOLUTION=0.001",
        server.url
    );
    lab.write("scene.toml", format!("terrain.source = 'dem.tif'\n[[layer]]\nsource = '{address}'\nlit = false"));
    for offline in [false, true] {
        let frame = lab.render_unshadowed(&format!(
            "scene.toml --set window.size=[64,36] --set view.samples=1 --set streaming.offline={offline}"
        ));
        assert_eq!(frame.color(glam::DVec2::new(32.0, 18.0)).to_array(), [20.0, 60.0, 220.0]);
        assert_eq!(server.take_requests().is_empty(), offline);
    }
}
