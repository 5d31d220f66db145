//! Rasters against GDAL's own, and meshes against their samples.

use std::collections::HashSet;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use crate::support::*;

/// Metres east, north and up.
fn triangles_in(lab: &Lab, name: &str) -> Vec<[DVec3; 3]> {
    let file = gltf::Gltf::from_slice(&lab.read(name)).unwrap();
    let primitive = file.meshes().next().unwrap().primitives().next().unwrap();
    let bytes_of = |accessor: gltf::Accessor| {
        let view = accessor.view().unwrap();
        file.blob.as_ref().unwrap()[view.offset()..][..view.length()].to_vec()
    };
    let positions: Vec<Vec3> =
        bytemuck::pod_collect_to_vec(&bytes_of(primitive.get(&gltf::Semantic::Positions).unwrap()));
    let corners: Vec<[u32; 3]> = bytemuck::pod_collect_to_vec(&bytes_of(primitive.indices().unwrap()));
    let place = |index: u32| positions[index as usize].as_dvec3().xzy() * DVec3::new(1.0, -1.0, 1.0);
    corners.into_iter().map(|triangle| triangle.map(place)).collect()
}

/// The middles of the edges that no other triangle runs along the other way.
fn open_edges(triangles: &[[DVec3; 3]]) -> Vec<DVec3> {
    let key = |from: DVec3, to: DVec3| [from, to].map(|end| (end + 0.0).to_array().map(f64::to_bits));
    let edges = || triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let all: HashSet<_> = edges().map(|[from, to]| key(from, to)).collect();
    assert_eq!(all.len(), 3 * triangles.len());
    edges().filter(|&[from, to]| !all.contains(&key(to, from))).map(|[from, to]| from.midpoint(to)).collect()
}

#[test]
fn a_mesh_is_within_its_error_and_open_only_at_its_rim_and_its_void() {
    let lab = Lab::new();
    let hills = Grid::fractal(90, 5, 0.05);
    let void = DVec2::new(30.0, 20.0);
    let map = Grid::new(90, 50, |x, y| if DVec2::new(x, y) == void { f64::NAN } else { hills.at(DVec2::new(x, y)) });
    map.save(&lab, "map.r32");
    let scene = "map.r32 --set terrain.size=[90,50] --set terrain.exaggeration=4 --set terrain.detail=1";
    lab.ok(&format!("tharsis export {scene} --what mesh --error 0.3 -o map.glb"));
    let triangles = triangles_in(&lab, "map.glb");
    assert!(triangles.len() < 89 * 49 / 2, "{}", triangles.len());
    for middle in open_edges(&triangles) {
        let is_on_rim = [0.0, 89.0].contains(&middle.x) || [0.0, 49.0].contains(&middle.y);
        assert!(is_on_rim || middle.xy().distance(void) < 1.5, "{middle}");
    }
    for sample in (0..90 * 50).map(|index| DVec2::new(f64::from(index % 90), f64::from(index / 90))) {
        let height_in = |&[a, b, c]: &[DVec3; 3]| {
            let weight = |from: DVec3, to: DVec3| (to - from).xy().perp_dot(sample - from.xy());
            let weights = DVec3::new(weight(b, c), weight(c, a), weight(a, b));
            (weights.min_element() >= 0.0).then(|| weights.dot(DVec3::new(a.z, b.z, c.z)) / weights.element_sum())
        };
        let expected = if sample == void { f64::NAN } else { hills.at(sample) };
        assert_near(&[triangles.iter().find_map(height_in).unwrap_or(f64::NAN)], &[expected], 0.3001);
    }
}

#[test]
fn the_mesh_of_a_whole_globe_is_closed() {
    let lab = Lab::new();
    Grid::globe(20, |lon, lat| lon.to_radians().sin() * lat).save(&lab, "globe.r32");
    let scene = "globe.r32 --set terrain.size=[40,20] --set terrain.shape=globe --set terrain.radius=1000";
    lab.ok(&format!("tharsis export {scene} --what mesh --error 30 -o globe.glb"));
    let triangles = triangles_in(&lab, "globe.glb");
    assert_eq!(open_edges(&triangles), []);
    assert!(triangles.iter().all(|&[a, b, c]| (b - a).cross(c - a).dot(a) > 0.0));
}

#[cfg(feature = "gdal")]
mod rasters {
    use super::*;

    fn values_in(lab: &Lab, name: &str) -> Vec<f64> {
        Grid::read(lab, name).values
    }

    fn place_of(lab: &Lab, name: &str) -> (Vec<f64>, String) {
        let dataset = gdal::Dataset::open(lab.path(name)).unwrap();
        (dataset.geo_transform().unwrap().into(), dataset.spatial_ref().unwrap().to_proj4().unwrap())
    }

    /// 80 x 80 cells of 10 m on the equator of Mars, with one void.
    fn lab_with_map() -> Lab {
        let lab = Lab::new();
        let mut map = Grid::fractal(80, 2, 0.4);
        map.values[80 * 70 + 9] = -9999.0;
        let place = "-a_srs '+proj=eqc +lon_0=180 +R=3396190' -a_ullr 5000 400 5800 -400 -a_nodata -9999";
        map.translate(&lab, "map.tif", place);
        lab
    }

    #[test]
    fn heights_slopes_and_aspects_equal_gdals_on_the_sources_own_grid() {
        let lab = lab_with_map();
        lab.ok("gdaldem slope -q map.tif slope.tif");
        lab.ok("gdaldem aspect -q map.tif aspect.tif");
        for (what, expected, tolerance) in
            [("height", "map", 0.0), ("slope", "slope", 1e-3), ("aspect", "aspect", 0.02)]
        {
            lab.ok(&format!("tharsis export map.tif --set terrain.exaggeration=3 --what {what} -o out.tif"));
            assert_near(&values_in(&lab, "out.tif"), &values_in(&lab, &format!("{expected}.tif")), tolerance);
            assert_near(&place_of(&lab, "out.tif").0, &place_of(&lab, "map.tif").0, 1e-6);
            assert_eq!(place_of(&lab, "out.tif").1, place_of(&lab, "map.tif").1);
        }
        lab.ok("tharsis export map.tif --set terrain.on_demand=true --what height -o out.tif");
        assert_near(&values_in(&lab, "out.tif"), &values_in(&lab, "map.tif"), 1e-4);
        lab.refuses("tharsis export map.tif --what slope -o map.tif", &["replace an input"]);
        lab.refuses("tharsis export map.tif --what slope -o out.tif --resolution 0.001", &["limit", "--resolution"]);
        lab.refuses("tharsis export map.tif --what slope -o out.tif --bounds 10,10,11,11", &["off the terrain"]);
    }

    #[test]
    fn a_slope_in_degrees_is_true_at_any_latitude_and_bounds_cross_180() {
        let lab = Lab::new();
        let metres_a_degree = 3_396_190f64.to_radians();
        let ramp = Grid::globe(180, |lon, _| lon.rem_euclid(360.0) * metres_a_degree * 1e-3);
        ramp.translate(&lab, "globe.tif", "-a_srs '+proj=longlat +R=3396190' -a_ullr -180 90 180 -90");
        lab.ok("tharsis export globe.tif --what slope --bounds 178,59,-177,60 -o out.tif");
        assert_near(&place_of(&lab, "out.tif").0[1..], &[1.0, 0.0, 60.0, 0.0, -1.0], 1e-9);
        assert_eq!(place_of(&lab, "out.tif").0[0].rem_euclid(360.0), 178.0);
        // The ground lies over 10 km up, where a degree is longer.
        let slope_deg =
            |lon: f64| (1e-3 / 59.5f64.to_radians().cos() / (1.0 + lon.to_radians() * 1e-3)).atan().to_degrees();
        assert_near(&values_in(&lab, "out.tif"), &[178.5, 179.5, 180.5, 181.5, 182.5].map(slope_deg), 1e-5);
    }

    #[test]
    fn a_viewshed_is_from_the_camera_unless_a_place_is_given() {
        let lab = lab_with_map();
        let camera = "--set camera.position=[300,490,12] --set camera.above_ground=true";
        let from_camera = lab.export(&format!("map.tif {camera} --what viewshed")).values;
        let [lon, lat] = [5305.0, 95.0].map(|metres: f64| (metres / 3_396_190.0).to_degrees());
        let from_place = lab.export(&format!("map.tif --what viewshed --from {},{lat} --eye-height 12", lon + 180.0));
        assert_near(&from_camera, &from_place.values, 0.0);
        assert!(from_camera.contains(&0.0) && from_camera.contains(&1.0) && from_camera[80 * 70 + 9].is_nan());
        lab.refuses("tharsis export map.tif --what viewshed -o out.tif", &["--from"]);
    }

    #[test]
    fn slopes_and_aspects_take_true_lengths_and_angles() {
        let lab = Lab::new();
        let middle_of = |what: &str| lab.export(&format!("{what} --what slope")).values[20 * 41 + 20];

        // A logarithmic spiral meets every vertical at one angle, however far under the sphere it lies.
        let spiral = |x: f64, _| 228_000.0 * (20f64.to_radians().tan() * (0.05 * (x - 20.0)).to_radians()).exp();
        Grid::new(41, 41, |x, y| spiral(x, y) - 263_000.0).place(
            &lab,
            "deep.tif",
            "+proj=longlat +R=263000",
            [0.0; 2],
            0.05,
        );
        assert_near(&[middle_of("deep.tif")], &[20.0], 0.01);

        // Far from its meridian, a sinusoidal map's columns lean.
        let radius_m = 3_396_190.0;
        let [lon, lat] = [120f64, 45.0].map(f64::to_radians);
        let middle = [radius_m * lon * lat.cos(), radius_m * lat];
        let east_m = |x: f64, y: f64| {
            middle[0] + 100.0 * (x - 20.0) - radius_m * lon * (lat + 100.0 * (y - 20.0) / radius_m).cos()
        };
        let ramp = Grid::new(41, 41, |x, y| 10f64.to_radians().tan() * east_m(x, y));
        ramp.place(&lab, "skewed.tif", "+proj=sinu +R=3396190", middle, 100.0);
        assert_near(&[middle_of("skewed.tif")], &[10.0], 0.01);

        // A grid that is turned by the angle of a 3, 4, 5 triangle, on ground that falls due south.
        Grid::new(41, 41, |x, y| 0.2 * (6.0 * x + 8.0 * y)).translate(&lab, "turned.tif", "-a_srs EPSG:32633");
        let options = gdal::DatasetOptions { open_flags: gdal::GdalOpenFlags::GDAL_OF_UPDATE, ..Default::default() };
        let mut turned = gdal::Dataset::open_ex(lab.path("turned.tif"), options).unwrap();
        turned.set_geo_transform(&[500_000.0, 8.0, 6.0, 4_000_000.0, 6.0, -8.0]).unwrap();
        drop(turned);
        assert_near(&[lab.export("turned.tif --what aspect").values[20 * 41 + 20]], &[180.0], 0.01);
    }

    #[test]
    fn a_coarser_export_averages_and_its_resolution_is_of_the_ground() {
        let lab = Lab::new();
        let ripple = |x: f64| (std::f64::consts::TAU * x / 11.0).sin();
        Grid::new(100, 10, |x, _| ripple(x)).place(&lab, "ripples.tif", "EPSG:32633", [500_050.0, 4e6], 1.0);
        let mean = |cell: u32| (0..10).map(|x| ripple(f64::from(10 * cell + x))).sum::<f64>() / 10.0;
        let means: Vec<f64> = (0..10).map(mean).collect();
        assert_near(&lab.export("ripples.tif --what height --resolution 10").values, &means, 1e-5);

        // At 60 N, Web Mercator's metres are half as long as the ground's.
        Grid::level(200, 0.0).place(&lab, "web.tif", "EPSG:3857", [0.0, 8_399_738.0], 5.0);
        lab.export("web.tif --what height --resolution 20");
        assert_near(&place_of(&lab, "out.tif").0[1..2], &[40.0], 0.2);
    }

    #[test]
    fn where_a_fine_overlay_has_a_void_an_export_has_the_sources_own_samples() {
        let lab = Lab::new();
        let crs = "+proj=eqc +R=3396190";
        let base = Grid::fractal(20, 1, 3.0);
        base.place(&lab, "base.tif", crs, [0.0; 2], 20.0);
        Grid::new(40, 40, |x, _| if x < 4.0 { 0.0 } else { f64::NAN }).place(&lab, "site.tif", crs, [0.0; 2], 5.0);
        let exported = lab.export("base.tif --set terrain.overlays=site.tif --what height");
        assert_near(&exported.values[206..220], &base.values[206..220], 1e-3);
    }

    #[test]
    fn an_export_keeps_an_overlays_cells_and_has_no_cliff_at_its_rim() {
        let lab = Lab::new();
        let crs = "+proj=eqc +R=3396190";
        Grid::level(20, 0.0).place(&lab, "base.tif", crs, [0.0; 2], 20.0);
        Grid::new(100, 100, |x, _| 3.0 + 0.2 * x).place(&lab, "site.tif", crs, [0.0; 2], 2.0);
        let whole = lab.export("base.tif --set terrain.overlays=site.tif --what slope");
        assert_eq!([whole.columns, whole.rows], [20, 20]);
        let slopes = lab.export("base.tif --set terrain.overlays=site.tif --what slope --bounds=-1,-1,1,1");
        assert_eq!([slopes.columns, slopes.rows], [200, 200]);
        let is_of_either = |slope: f64| slope.abs() < 1e-3 || (slope - 0.1f64.atan().to_degrees()).abs() < 1e-3;
        assert!(slopes.values.iter().all(|&slope| slope.is_nan() || is_of_either(slope)));
        assert!(slopes.values.iter().filter(|&&slope| slope > 1.0).count() >= 96 * 96);
    }

    #[test]
    fn a_wall_outside_the_bounds_casts_a_shadow_of_its_true_length() {
        let lab = Lab::new();
        Grid::new(200, 200, |x, _| if x <= 10.0 { 60.25 } else { 0.0 }).save(&lab, "wall.r32");
        let sun = format!("--set sun.azimuth=270 --set sun.elevation={}", 0.5f64.atan().to_degrees());
        lab.ok(&format!("tharsis export wall.r32 {sun} --what shadow --bounds 100,50,150,50.2 -o out.tif"));
        let expected: Vec<f64> = (100..=150).map(|x| f64::from(x < 131)).collect();
        assert_eq!(values_in(&lab, "out.tif"), expected);
    }

    #[test]
    fn the_picture_has_each_cells_own_colour_whatever_its_height() {
        let lab = Lab::new();
        let mut map = Grid::new(60, 60, |x, y| 2.0 * x + y);
        map.values[5] = f64::NAN;
        map.save(&lab, "map.r32");
        let is_red = |x: u32, y: u32| letter_f(f64::from(x) / 60.0, 1.0 - f64::from(y) / 60.0);
        let colors = image::RgbImage::from_fn(60, 60, |x, y| if is_red(x, y) { [200, 0, 0] } else { [0, 0, 0] }.into());
        colors.save(lab.path("colors.png")).unwrap();
        let scene = "map.r32 --set terrain.color=colors.png --set view.lit=false --set view.samples=1";
        lab.ok(&format!("tharsis export {scene} --set gpu.validation=true --what picture -o out.tif"));
        for ((x, y, _), red) in colors.enumerate_pixels().zip(values_in(&lab, "out.tif")) {
            assert_eq!(red > 140.0, is_red(x, y), "{x}, {y}: {red}");
        }
        lab.ok("gdal_translate -q -b 4 out.tif alpha.tif");
        assert_eq!(values_in(&lab, "alpha.tif")[4..7], [255.0, 0.0, 255.0]);
    }
}
