//! Files that GDAL reads, with GDAL's own tools as the reference.

use glam::{DVec2, DVec3};

use crate::support::*;

const MARS: &str = "-a_srs '+proj=longlat +R=3396190'";
const RADIUS: f64 = 3_396_190.0;

fn located(lab: &Lab, name: &str, [x, y]: [f64; 2]) -> f64 {
    lab.ok(&format!("gdallocationinfo -valonly -geoloc {name} {x} {y}")).out.trim().parse().unwrap()
}

/// The centre of mass of the heights within `reach` of a point.
fn centre_near(lab: &Lab, scene: &str, near: [f64; 2], reach: f64) -> [f64; 2] {
    let points: Vec<[f64; 2]> = (0..21 * 21)
        .map(|at| {
            (DVec2::from(near) + DVec2::new(f64::from(at % 21 - 10), f64::from(at / 21 - 10)) * reach / 10.0).into()
        })
        .collect();
    let heights = lab.probe(scene, &points);
    (points.iter().zip(&heights).map(|(&point, &height)| DVec2::from(point) * height).sum::<DVec2>()
        / heights.iter().sum::<f64>())
    .into()
}

fn bump(offset: DVec2, width: f64) -> f64 {
    1000.0 * (-offset.length_squared() / (width * width)).exp()
}

#[test]
fn a_raised_letter_reads_correctly_in_every_format_on_a_plane_and_on_a_globe() {
    let lab = Lab::new();
    let grid = Grid::new(100, 100, |x, y| 100.0 + 400.0 * f64::from(letter_f(x / 99.0, y / 99.0)));
    let place = "-ot Int16 -a_srs '+proj=eqc +R=3396190' -a_ullr 600000 1200000 1200000 600000";
    for (name, format) in [
        ("f.TIF", "GTiff"),
        ("cog.tif", "COG"),
        ("f.cub", "ISIS3"),
        ("f.xml", "PDS4"),
        ("f.asc", "AAIGrid"),
        ("f.vrt", "VRT"),
    ] {
        grid.translate(&lab, name, &format!("-of {format} {place}"));
        let points = [[0.7, 0.8], [0.3, 0.2], [0.7, 0.2], [0.7, 0.5]]
            .map(|shares| shares.map(|share| (600_000.0 * (1.0 + share) / RADIUS).to_degrees()));
        for shape in ["plane", "globe"] {
            assert_near(
                &lab.probe(&format!("{name} --set terrain.shape={shape}"), &points),
                &[500.0, 500.0, 100.0, 100.0],
                0.5,
            );
        }
    }
}

#[test]
fn hgt_tiles_in_a_folder_form_one_mosaic() {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("srtm")).unwrap();
    for (name, west) in [("srtm/N42W001.hgt", -1.0), ("srtm/N42E000.HGT", 0.0)] {
        let grid = Grid::new(1201, 1201, |x, y| {
            if (x, y) == (600.0, 300.0) { -32768.0 } else { 1500.0 + west * 1200.0 + x + 2.0 * y }
        });
        lab.write(name, grid.values.iter().flat_map(|&value| (value as i16).to_be_bytes()).collect::<Vec<_>>());
    }
    assert_eq!(numbers(&lab.info("srtm")["size"]), [2401.0, 1201.0]);
    let expected = [
        located(&lab, "srtm/N42W001.hgt", [-0.25, 42.5]),
        2700.0,
        located(&lab, "srtm/N42E000.HGT", [0.75, 42.75]),
        f64::NAN,
        f64::NAN,
    ];
    assert_near(
        &lab.probe("srtm", &[[-0.25, 42.5], [0.0, 42.5], [0.75, 42.75], [0.5, 42.25], [1.5, 42.5]]),
        &expected,
        0.5,
    );
}

#[test]
fn scale_offset_unit_and_radius_give_true_metres() {
    let lab = Lab::new();
    let grid = Grid::new(8, 8, |_, _| 1000.0);
    let place = format!("{MARS} -a_ullr 10 11 11 10 -ot Int16");
    grid.translate(&lab, "scaled.tif", &format!("{place} -a_scale 0.5 -a_offset -200"));
    grid.translate(&lab, "radii.tif", &format!("{place} -a_scale 2 -a_offset 3396000"));
    grid.translate(&lab, "feet.vrt", &format!("{place} -of VRT"));
    lab.write("feet.vrt", lab.text("feet.vrt").replace("</VRTRasterBand>", "<UnitType>ft</UnitType></VRTRasterBand>"));
    for (name, metres) in [("scaled.tif", 300.0), ("radii.tif", 1810.0), ("feet.vrt", 304.8)] {
        assert_near(&lab.probe(name, &[[10.5, 10.5]]), &[metres], 0.01);
    }
    assert_has(&lab.ok("tharsis info radii.tif").out, &["datum", "3396190"]);
}

#[test]
fn a_ten_degree_slope_in_a_grid_of_degrees_is_drawn_at_ten_degrees() {
    let lab = Lab::new();
    let cell_m = (0.001 * RADIUS).to_radians() * 60f64.to_radians().cos();
    Grid::new(100, 100, |x, _| x * cell_m * 10f64.to_radians().tan()).translate(
        &lab,
        "map.tif",
        &format!("{MARS} -a_ullr 20 60.05 20.1 59.95"),
    );
    let camera = Camera::new([1500.0, 3000.0, 2000.0], 0.0, -90.0);
    let frame = lab.render(&format!("map.tif {camera} --set window.size=[64,64] --set view.mode=lambert"));
    let across = frame.seen(camera, DVec2::new(56.0, 32.0)) - frame.seen(camera, DVec2::new(8.0, 32.0));
    assert_near(&[across.z.atan2(across.x).to_degrees()], &[10.0], 0.02);
}

#[test]
fn a_marker_lands_in_one_place_in_every_convention_with_its_colour_on_it() {
    let (lab, marker) = (Lab::new(), DVec2::new(-100.3, 20.6));
    let height =
        |lon: f64, lat: f64| bump(DVec2::new((lon - marker.x + 180.0).rem_euclid(360.0) - 180.0, lat - marker.y), 2.0);
    Grid::globe(180, height).translate(&lab, "centred.tif", &format!("{MARS} -a_ullr -180 90 180 -90"));
    Grid::globe(180, |lon, lat| height(lon + 180.0, lat)).translate(
        &lab,
        "eastward.tif",
        &format!("{MARS} -a_ullr 0 90 360 -90"),
    );
    Grid::new(361, 181, |x, y| height(x, y - 90.0)).translate(
        &lab,
        "points.tif",
        &format!("{MARS} -a_ullr -0.5 90.5 360.5 -90.5 -mo AREA_OR_POINT=Point"),
    );
    let red = Grid::globe(180, height).values.into_iter().flat_map(|height| [(height / 4.0) as u8, 0, 0]).collect();
    image::RgbImage::from_vec(360, 180, red).unwrap().save(lab.path("color.png")).unwrap();

    for (name, projection) in [("centred.tif", "cube"), ("eastward.tif", "equirectangular"), ("points.tif", "cube")] {
        let scene = format!("{name} --set terrain.projection={projection} --set terrain.color=color.png");
        assert_near(&centre_near(&lab, &scene, [-100.0, 21.0], 7.0), &marker.to_array(), 0.1);
        assert_near(&centre_near(&lab, &scene, [260.0, 21.0], 7.0), &[marker.x + 360.0, marker.y], 0.1);

        let camera = Camera::new([-100.0, 21.0, 700_000.0], 0.0, -90.0).on_globe(RADIUS);
        let frame = lab.render_unshadowed(&format!("{scene} {camera} --set window.size=[96,96] --set view.atmosphere=none --set sun.elevation=90 --set view.samples=1"));
        let reddest: Vec<DVec3> = frame
            .pixels()
            .filter(|&pixel| frame.color(pixel).x > 100.0)
            .map(|pixel| frame.seen(camera, pixel))
            .collect();
        assert_near(
            &(reddest.iter().sum::<DVec3>() / reddest.len() as f64).truncate().to_array(),
            &marker.to_array(),
            0.1,
        );
    }
}

#[test]
fn a_pds3_grid_lies_where_the_bounds_in_its_label_say() {
    let lab = Lab::new();
    let grid = Grid::globe(180, |lon, lat| bump(DVec2::new(lon + 180.0 - 226.5, lat - 17.5), 2.0));
    lab.write("map.img", grid.values.iter().flat_map(|&value| (value as i16).to_be_bytes()).collect::<Vec<_>>());
    let label = "PDS_VERSION_ID = PDS3; RECORD_TYPE = FIXED_LENGTH; RECORD_BYTES = 720; ^IMAGE = \"MAP.IMG\"; TARGET_NAME = MARS; \
        OBJECT = IMAGE; LINES = 180; LINE_SAMPLES = 360; SAMPLE_TYPE = MSB_INTEGER; SAMPLE_BITS = 16; END_OBJECT = IMAGE; \
        OBJECT = IMAGE_MAP_PROJECTION; MAP_PROJECTION_TYPE = \"SIMPLE CYLINDRICAL\"; A_AXIS_RADIUS = 3396.0 <KM>; \
        C_AXIS_RADIUS = 3396.0 <KM>; CENTER_LATITUDE = 0; CENTER_LONGITUDE = 180; MAP_RESOLUTION = 1.0 <PIXEL/DEGREE>; \
        MAP_SCALE = 59.2714 <KM/PIXEL>; MAXIMUM_LATITUDE = 90; MINIMUM_LATITUDE = -90; WESTERNMOST_LONGITUDE = 0; \
        EASTERNMOST_LONGITUDE = 360; LINE_PROJECTION_OFFSET = 90.5; SAMPLE_PROJECTION_OFFSET = 180.5; END_OBJECT = IMAGE_MAP_PROJECTION; END; ";
    lab.write("map.lbl", label.replace("; ", "\r\n"));
    for name in ["map.lbl", "map.img"] {
        assert_near(&centre_near(&lab, name, [226.0, 18.0], 7.0), &[226.5, 17.5], 0.1);
    }
}

#[test]
fn polar_stereographic_and_utm_sources_land_where_gdal_says() {
    let lab = Lab::new();
    for (system, degrees, west, south) in [
        ("+proj=stere +lat_0=90 +lon_0=30 +R=3396190", "+proj=longlat +R=3396190", -3000.0, -6000.0),
        ("EPSG:32631", "EPSG:4326", 400_000.0, 4_700_000.0),
    ] {
        let corners = format!("{west} {} {} {south}", south + 10_000.0, west + 10_000.0);
        Grid::new(100, 100, |x, y| 10.0 * x + 3.0 * y).translate(
            &lab,
            "map.tif",
            &format!("-a_srs '{system}' -a_ullr {corners}"),
        );
        let samples = [[west + 2550.0, south + 7050.0], [west + 6050.0, south + 3050.0]];
        lab.write("points", samples.map(|[x, y]| format!("{x} {y}\n")).concat());
        let transformed =
            lab.ok(&format!("sh -c \"gdaltransform -output_xy -s_srs '{system}' -t_srs '{degrees}' <points\"")).out;
        let points: Vec<f64> = transformed.split_whitespace().map(|number| number.parse().unwrap()).collect();
        for shape in ["plane", "globe"] {
            // One metre is a tenth of a sample here.
            assert_near(
                &lab.probe(&format!("map.tif --set terrain.shape={shape}"), points.as_chunks().0),
                &samples.map(|at| located(&lab, "map.tif", at)),
                1.0,
            );
        }
    }
}

/// A globe level at -4000 m, and the options that place a file 200 m wide at 137.4 E on the equator.
fn level_mars(lab: &Lab) -> &'static str {
    Grid::globe(90, |lon, lat| if (lon, lat) == (1.0, 1.0) { 21_000.0 } else { -4000.0 }).translate(
        lab,
        "mars.tif",
        &format!("{MARS} -a_ullr -180 90 180 -90"),
    );
    "-a_srs '+proj=eqc +lon_0=137.4 +R=3396190' -a_ullr -0.5 199.5 199.5 -0.5"
}

fn metres_east(east: f64, north: f64) -> [f64; 2] {
    [137.4 + (east / RADIUS).to_degrees(), (north / RADIUS).to_degrees()]
}

#[test]
fn centimetre_ripples_in_a_metre_dtm_survive_on_mars() {
    let lab = Lab::new();
    let ripples = |x: f64| -3990.0 + 0.02 * (x * std::f64::consts::TAU / 10.0).sin();
    Grid::new(200, 200, |x, _| ripples(x)).translate(&lab, "dtm.tif", level_mars(&lab));
    assert_has(
        &lab.ok("tharsis import mars.tif --set terrain.overlays=dtm.tif -o mars.tiles").out,
        &["median height difference", "+10.0"],
    );
    let along: Vec<f64> = (90..110).map(f64::from).collect();
    let heights = lab.probe("mars.tiles", &along.iter().map(|&x| metres_east(x, 100.0)).collect::<Vec<_>>());
    assert_near(&heights, &along.into_iter().map(ripples).collect::<Vec<_>>(), 0.004);
    assert!(lab.read("mars.tiles").len() < 5 << 20);
}

#[test]
fn beneath_an_overlays_voids_the_ground_shows_with_no_step_however_they_are_marked() {
    let lab = Lab::new();
    let place = level_mars(&lab);
    for (marker, tag) in [(-32767.0, "-a_nodata -32767"), (f64::NAN, ""), (f32::MIN.into(), "")] {
        Grid::new(200, 200, |x, y| if x > 120.0 + 9.0 * (y / 11.0).sin() { marker } else { -3990.0 }).translate(
            &lab,
            "dtm.tif",
            &format!("{place} {tag}"),
        );
        let scene = "mars.tif --set terrain.overlays=dtm.tif";
        let measured = lab.probe(scene, &[-20.0, 2.0, 60.0, 160.0].map(|x| metres_east(x, 100.0)));
        assert_eq!(measured, [-4000.0, -3990.0, -3990.0, -4000.0]);

        // A pixel is 0.6 m wide.
        let [lon, lat] = metres_east(100.0, 100.0);
        let camera = Camera::new([lon, lat, -3730.0], 0.0, -90.0).on_globe(3_396_190.0);
        let frame = lab.render(&format!(
            "{scene} {camera} --set window.size=[480,480] --set lod.pixel_error=0.05 --set view.mode=lambert"
        ));
        let drawn: Vec<_> = (0..480).map(|x| frame.seen(camera, [f64::from(x) + 0.5, 240.5].into())).collect();
        assert_near(&[drawn[0].z, drawn[180].z, drawn[400].z], &[-4000.0, -3990.0, -4000.0], 0.05);
        for pair in drawn.windows(2) {
            let run_m = (pair[1].x - pair[0].x).to_radians() * 3_396_190.0;
            assert!((pair[1].z - pair[0].z).abs() < run_m && (-4000.05..-3989.95).contains(&pair[0].z), "{pair:?}");
        }
    }
    lab.refuses("tharsis info dtm.tif --set terrain.overlays=missing.tif", &["missing.tif"]);
}

#[test]
fn a_truncated_or_absurd_file_is_refused() {
    let lab = Lab::new();
    Grid::fractal(200, 1, 1.0).translate(&lab, "whole.tif", &format!("{MARS} -a_ullr 0 1 1 0"));
    lab.write("cut.tif", &lab.read("whole.tif")[..90_000]);
    lab.refuses("tharsis info cut.tif", &["cut.tif"]);
    lab.write("huge.vrt", "<VRTDataset rasterXSize='2000000000' rasterYSize='2000000000'><VRTRasterBand dataType='Int16' band='1'/></VRTDataset>");
    lab.refuses("prlimit --as=2000000000 tharsis info huge.vrt", &["huge.vrt", "limit"]);
}
