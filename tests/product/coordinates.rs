//! Place and scale: coordinate systems, datums, conventions and axes, with PROJ as the reference.

use glam::DVec2;

use crate::support::*;

const MARS: &str = "+proj=longlat +R=3396190";
const MARS_ELLIPSOID: &str = "+proj=longlat +a=3396190 +b=3376200";
const SIDE: usize = 40;

/// A square grid, by the coordinates of its north-west corner.
struct Case {
    name: &'static str,
    format: &'static str,
    crs: &'static str,
    corner: [f64; 2],
    step: f64,
}

const fn case(name: &'static str, format: &'static str, crs: &'static str, corner: [f64; 2], step: f64) -> Case {
    Case { name, format, crs, corner, step }
}

const ON_EARTH: [Case; 11] = [
    case("utm.tif", "GTiff", "EPSG:32631", [200_000.0, 4_700_000.0], 30.0),
    case("mercator.gpkg", "GPKG", "EPSG:3857", [1e6, 8.4e6], 20.0),
    case("british.asc", "AAIGrid", "EPSG:27700", [530_000.0, 180_000.0], 5.0),
    case("feet.img", "HFA", "EPSG:2229", [6.5e6, 1.9e6], 10.0),
    case("tokyo.tif", "COG", "EPSG:4301", [139.0, 35.5], 0.0005),
    case("grads.vrt", "VRT", "EPSG:4807", [1.0, 52.0], 0.001),
    case("antarctic.bil", "EHdr", "EPSG:3031", [-1.2e6, 9e5], 100.0),
    case("northing_first.sdat", "SAGA", "EPSG:31467", [3.5e6, 5.4e6], 25.0),
    case("westing.tif", "GTiff", "EPSG:2053", [50_000.0, 2.9e6], 10.0),
    case("equal_area.dat", "ENVI", "EPSG:3035", [3e6, 2e6], 50.0),
    case("date_line.tif", "GTiff", "EPSG:3832", [3.339e6, -1.9e6], 40.0),
];
const ON_MARS: [Case; 3] = [
    case("equirectangular.cub", "ISIS3", "+proj=eqc +lat_ts=15 +lon_0=180 +R=3396190", [-2e6, 2.5e6], 20.0),
    case("sinusoidal.xml", "PDS4", "+proj=sinu +lon_0=70 +R=3396190", [1e4, -1e6], 75.0),
    case("polar.tif", "GTiff", "+proj=stere +lat_0=90 +a=3396190 +b=3376200", [3e5, -6e5], 200.0),
];

fn transform(lab: &Lab, from: &str, to: &str, points: &[DVec2]) -> Vec<DVec2> {
    lab.write("points", points.iter().map(|point| format!("{} {}\n", point.x, point.y)).collect::<String>());
    let out = lab.ok(&format!("sh -c \"gdaltransform -output_xy -s_srs '{from}' -t_srs '{to}' <points\"")).out;
    let numbers: Vec<f64> = out.split_whitespace().map(|number| number.parse().unwrap()).collect();
    numbers.as_chunks().0.iter().map(|&pair| DVec2::from(pair)).collect()
}

/// Checks heights at seeded samples, and the spacing. `degrees` is the body's geodetic system.
fn check(case: &Case, degrees: &str, ellipsoid: &str, shapes: &[&str], random: &mut Random) {
    let lab = Lab::new();
    let Case { name, format, crs, corner: [west, north], step } = *case;
    let width = step * SIDE as f64;
    let corners = format!("{west} {north} {} {}", west + width, north - width);
    Grid::new(SIDE, SIDE, |_, _| random.between(0.0, 1000.0).round()).translate(
        &lab,
        name,
        &format!("-of {format} -a_srs '{crs}' -a_ullr {corners}"),
    );
    let in_map = |sample: DVec2| DVec2::new(west, north) + (sample + 0.5) * DVec2::new(step, -step);

    let mut any_sample = || random.between(0.0, SIDE as f64).floor();
    let samples: Vec<DVec2> = (0..12).map(|_| in_map(DVec2::new(any_sample(), any_sample()))).collect();
    let points = transform(&lab, crs, degrees, &samples);
    lab.write("points", points.iter().map(|point| format!("{} {}\n", point.x, point.y)).collect::<String>());
    let located = lab.ok(&format!("sh -c \"gdallocationinfo -valonly -l_srs '{degrees}' {name} <points\"")).out;
    let expected: Vec<f64> = located.lines().map(|line| line.parse().unwrap()).collect();
    let latitude = |point: DVec2| if degrees == MARS_ELLIPSOID { planetocentric(point.y) } else { point.y };
    let points: Vec<[f64; 2]> = points.into_iter().map(|point| [point.x, latitude(point)]).collect();
    // A map in feet must be told the unit of its heights.
    let scene = if name == "feet.img" { "feet.img --set terrain.unit=m" } else { name };
    for shape in shapes {
        // Neighbours differ by up to 1000 m, so this is a two-thousandth of a sample.
        assert_near(&lab.probe(&format!("{scene} --set terrain.shape={shape}"), &points), &expected, 0.5);
    }

    // The azimuthal equidistant projection is made of geodesics from its centre.
    let middle = DVec2::splat((SIDE - 1) as f64 / 2.0);
    let around = [DVec2::ZERO, DVec2::NEG_X, DVec2::X, DVec2::NEG_Y, DVec2::Y].map(|way| in_map(middle + way));
    let centre = transform(&lab, crs, degrees, &around)[0];
    let equidistant = format!("+proj=aeqd +lon_0={} +lat_0={} {ellipsoid}", centre.x, centre.y);
    let ground = transform(&lab, degrees, &equidistant, &transform(&lab, crs, degrees, &around));
    let expected = [ground[1].distance(ground[2]) / 2.0, ground[3].distance(ground[4]) / 2.0];
    assert_near(&numbers(&lab.info(scene)["spacing"]), &expected, 1e-4 * expected[0]);
}

#[test]
fn probe_and_spacing_agree_with_gdal_and_proj_in_fourteen_systems() {
    let mut random = Random(13);
    for case in &ON_EARTH {
        eprintln!("{}", case.name);
        // A globe is slow to import, so only the cases that differ most on one are tried there.
        let is_hard = ["grads.vrt", "date_line.tif"].contains(&case.name);
        let shapes: &[&str] = if is_hard { &["plane", "globe"] } else { &["plane"] };
        check(case, "EPSG:4326", "+datum=WGS84", shapes, &mut random);
    }
    check(&ON_MARS[0], MARS, "+R=3396190", &["plane"], &mut random);
    check(&ON_MARS[1], MARS, "+R=3396190", &["plane"], &mut random);
    check(&ON_MARS[2], MARS_ELLIPSOID, "+a=3396190 +b=3376200", &["plane", "globe"], &mut random);
}

/// On its own, since GDAL may have netCDF as a plugin.
#[test]
fn probe_and_spacing_agree_with_gdal_and_proj_in_netcdf() {
    let degrees = case("degrees.nc", "netCDF", "EPSG:4326", [-70.0, -33.0], 0.001);
    check(&degrees, "EPSG:4326", "+datum=WGS84", &["plane"], &mut Random(13));
}

#[test]
fn an_overlay_on_another_datum_lands_where_proj_puts_it() {
    let lab = Lab::new();
    Grid::level(100, 0.0).translate(&lab, "ground.tif", "-a_srs EPSG:4326 -a_ullr -0.142 51.518 -0.112 51.488");
    Grid::level(100, 3.0).translate(&lab, "site.tif", "-a_srs EPSG:27700 -a_ullr 530000 180000 530100 179900");
    lab.ok("tharsis import ground.tif --set terrain.overlays=site.tif -o both.tiles");
    let middle = transform(&lab, "EPSG:27700", "EPSG:4326", &[DVec2::new(530_050.0, 179_950.0)])[0];
    assert_near(&lab.probe("both.tiles", &[middle.into()]), &[3.0], 0.01);
}

/// Of a planetographic latitude on Mars.
fn planetocentric(latitude: f64) -> f64 {
    (latitude.to_radians().tan() * (3_376_200.0f64 / 3_396_190.0).powi(2)).atan().to_degrees()
}

#[test]
fn planetographic_latitudes_and_west_longitudes_are_converted_and_not_mirrored() {
    let lab = Lab::new();
    // Heights rise westward.
    Grid::new(21, 21, |x, y| 100.0 * x + y).translate(
        &lab,
        "west.vrt",
        "-of VRT -a_srs IAU_2015:49901 -a_ullr 19.995 45.105 20.205 44.895",
    );
    let points = [[-20.05, planetocentric(45.0)], [-20.2, planetocentric(44.9)], [20.05, 44.66]];
    assert_near(&lab.probe("west.vrt", &points), &[510.0, 2000.0, f64::NAN], 0.01);
    assert_near(&numbers(&lab.info("west.vrt")["corners"][0]), &points[1], 1e-6);

    let centric = "-of VRT -a_srs IAU_2015:49902 -a_ullr 19.995 45.105 20.205 44.895";
    Grid::new(21, 21, |_, y| y).translate(&lab, "centric.vrt", centric);
    assert_near(&lab.probe("centric.vrt", &[[20.1, 45.0]]), &[10.0], 0.01);
    lab.ok("gdal_translate -q -of VRT -a_srs EPSG:4326 centric.vrt wrong.vrt");
    assert_near(&lab.probe("wrong.vrt --set terrain.crs=IAU_2015:49902", &[[20.1, 45.0]]), &[10.0], 0.01);

    Grid::globe(180, |west, lat| 1000.0 * f64::from(west == 20.5 && lat == 45.5)).translate(
        &lab,
        "globe.vrt",
        "-of VRT -a_srs IAU_2015:49901 -a_ullr -180 90 180 -90",
    );
    assert_eq!(lab.info("globe.vrt")["shape"], "globe");
    assert_near(&lab.probe("globe.vrt", &[[-20.5, planetocentric(45.5)]]), &[1000.0], 0.01);
}

/// A PDS3 image of 60 x 40 samples whose heights are 100 x column + row, with the given entries in its label.
fn write_pds(lab: &Lab, suffix_bytes: usize, map: &str) {
    let mut bytes = Vec::new();
    for row in 0..40i16 {
        bytes.extend((0..60).flat_map(|column| (100 * column + row).to_be_bytes()));
        bytes.extend(vec![0x7f; suffix_bytes]);
    }
    lab.write("map.img", bytes);
    let label = format!(
        "PDS_VERSION_ID = PDS3; RECORD_TYPE = FIXED_LENGTH; RECORD_BYTES = {}; ^IMAGE = \"map.img\"; \
         TARGET_NAME = MARS; OBJECT = IMAGE; LINES = 40; LINE_SAMPLES = 60; LINE_SUFFIX_BYTES = {suffix_bytes}; \
         SAMPLE_TYPE = MSB_INTEGER; SAMPLE_BITS = 16; END_OBJECT = IMAGE; {map}END; ",
        120 + suffix_bytes
    );
    lab.write("map.lbl", label.replace("; ", "\r\n"));
}

#[test]
fn a_labels_own_conventions_and_row_suffixes_are_obeyed() {
    let lab = Lab::new();
    write_pds(&lab, 8, "");
    assert_eq!(lab.probe("map.lbl", &[[21.0, 27.0], [59.0, 0.0]]), [2112.0, 5939.0]);

    write_pds(
        &lab,
        0,
        "OBJECT = IMAGE_MAP_PROJECTION; MAP_PROJECTION_TYPE = \"SIMPLE CYLINDRICAL\"; A_AXIS_RADIUS = 3396.19 <KM>; \
         C_AXIS_RADIUS = 3376.2 <KM>; POSITIVE_LONGITUDE_DIRECTION = WEST; COORDINATE_SYSTEM_NAME = PLANETOGRAPHIC; \
         CENTER_LATITUDE = 0; CENTER_LONGITUDE = 20; MAP_SCALE = 5.92747 <KM/PIXEL>; LINE_PROJECTION_OFFSET = 470; \
         SAMPLE_PROJECTION_OFFSET = 30; END_OBJECT = IMAGE_MAP_PROJECTION; ",
    );
    assert_near(&lab.probe("map.lbl", &[[-20.0, planetocentric(45.0)]]), &[3020.0], 0.5);
}

#[test]
fn terrain_crs_places_what_does_not_say_and_corrects_what_says_wrongly() {
    let lab = Lab::new();
    let grid = Grid::new(60, 60, |x, _| 2000.0 + 10.0 * x);
    grid.translate(&lab, "bare.asc", "-of AAIGrid -a_ullr -105.5 40.2 -105.44 40.14");
    grid.translate(&lab, "wrong.tif", "-a_srs EPSG:32613 -a_ullr -105.5 40.2 -105.44 40.14");
    lab.refuses("tharsis info bare.asc", &["look like degrees", "terrain.crs", "EPSG:4326"]);
    lab.write("points.csv", "x,y,z\n-105.4895,40.17,2100\n-105.48,40.17,0\n-105.4895,40.18,0\n-105.48,40.18,0\n");
    for name in ["bare.asc", "wrong.tif", "points.csv"] {
        let scene = format!("{name} --set terrain.crs=EPSG:4326");
        assert_near(&lab.probe(&scene, &[[-105.4895, 40.17]]), &[2100.0], 0.01);
        assert_eq!(lab.warnings(&scene), "");
    }
    lab.refuses("tharsis info bare.asc --set terrain.crs=EPSG:0", &["terrain.crs", "EPSG:0"]);
    grid.translate(&lab, "metres.asc", "-of AAIGrid -a_ullr 500000 4000600 500600 4000000");
    lab.refuses("tharsis info metres.asc --set terrain.crs=EPSG:4326", &["outside", "terrain.crs"]);
}

/// The name, unit and coordinates of a netCDF file's axis.
struct Axis(&'static str, &'static str, Vec<f64>);

/// Has GDAL write a grid whose variable `z` has one more attribute.
fn write_netcdf(lab: &Lab, axes: [Axis; 2], attribute: [&str; 2], value: impl Fn(f64, f64) -> f64) {
    let inline = |values: &[f64]| values.iter().map(|value| format!("{value} ")).collect::<String>();
    let mut xml = "<VRTDataset><Group name='/'>".to_owned();
    for Axis(name, _, coordinates) in &axes {
        xml += &format!("<Dimension name='{name}' size='{}' indexingVariable='{name}'/>", coordinates.len());
    }
    for Axis(name, unit, coordinates) in &axes {
        xml += &format!(
            "<Array name='{name}'><DataType>Float64</DataType><DimensionRef ref='{name}'/><Unit>{unit}</Unit>\
             <InlineValues>{}</InlineValues></Array>",
            inline(coordinates)
        );
    }
    let [Axis(down, _, rows), Axis(across, _, columns)] = &axes;
    let values: Vec<f64> = rows
        .iter()
        .flat_map(|&row| columns.iter().map(move |&column| (row, column)))
        .map(|(row, column)| value(row, column))
        .collect();
    let [key, text] = attribute;
    xml += &format!(
        "<Array name='z'><DataType>Float64</DataType><DimensionRef ref='{down}'/><DimensionRef ref='{across}'/>\
         <InlineValues>{}</InlineValues>\
         <Attribute name='{key}'><DataType>String</DataType><Value>{text}</Value></Attribute>\
         </Array></Group></VRTDataset>",
        inline(&values)
    );
    lab.write("grid.vrt", xml);
    lab.ok("gdalmdimtranslate -q grid.vrt grid.nc");
}

#[test]
fn the_axes_of_a_netcdf_grid_are_used_whatever_their_names_order_and_steps() {
    let lab = Lab::new();
    let even = |first: f64, step: f64| (0..20).map(|index| first + step * f64::from(index)).collect::<Vec<_>>();
    let uneven: Vec<f64> = (0..20).map(|index| 40.0 + f64::from(index * (index + 20)) / 300.0).collect();
    let longitudes = || Axis("x", "degrees_east", even(10.0, 0.1));
    let height = |lat: f64, lon: f64| 1000.0 * (lat - 40.0) + 10.0 * lon;
    for latitudes in [even(40.0, 0.1), even(42.0, -0.1), uneven] {
        write_netcdf(&lab, [Axis("y", "degrees_north", latitudes.clone()), longitudes()], ["units", "m"], height);
        assert_near(&lab.probe("grid.nc", &[[11.0, 41.5]]), &[1610.0], 0.01);
        assert_eq!(lab.warnings("grid.nc"), "");

        let transposed = [longitudes(), Axis("y", "degrees_north", latitudes)];
        write_netcdf(&lab, transposed, ["positive", "down"], |lon, lat| height(lat, lon));
        lab.ok("tharsis import grid.nc -o grid.tiles");
        assert_near(&lab.probe("grid.tiles", &[[11.0, 41.5]]), &[-1610.0], 0.1);
    }
    write_netcdf(&lab, [Axis("b", "km", even(5.0, 2.0)), Axis("a", "km", even(0.0, 3.0))], ["units", "km"], |y, _| y);
    assert_eq!(numbers(&lab.info("grid.nc")["spacing"]), [3000.0, 2000.0]);
    assert_eq!(lab.probe("grid.nc", &[[0.0, 0.0], [0.0, 2000.0]]), [5000.0, 7000.0]);
}

#[test]
fn the_binary_exports_no_sqlite_for_gdal_to_mix_with_the_systems() {
    let symbols = Lab::new().ok("nm --dynamic tharsis").out;
    assert!(symbols.contains("GDALOpenEx") && !symbols.contains("sqlite3_"));
}
