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

    /// Row by row, with NaN for the file's nodata.
    fn values_in(lab: &Lab, name: &str) -> Vec<f64> {
        let dataset = gdal::Dataset::open(lab.path(name)).unwrap();
        let band = dataset.rasterband(1).unwrap();
        let values = band.read_band_as::<f64>().unwrap().into_shape_and_vec().1;
        values.into_iter().map(|value| if Some(value) == band.no_data_value() { f64::NAN } else { value }).collect()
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
        assert_near(&values_in(&lab, "out.tif"), &[(1e-3 / 59.5f64.to_radians().cos()).atan().to_degrees(); 5], 1e-5);
    }

    #[test]
    fn a_viewshed_is_within_two_percent_of_gdals() {
        let lab = lab_with_map();
        lab.ok("gdal_viewshed -q -ox 5305 -oy 95 -oz 12 -vv 1 -cc 1 map.tif expected.tif");
        let camera = "--set camera.position=[300,490,12] --set camera.above_ground=true";
        lab.ok(&format!("tharsis export map.tif {camera} --what viewshed -o out.tif"));
        let found = values_in(&lab, "out.tif");
        let expected = values_in(&lab, "expected.tif");
        let visible: f64 = expected.iter().filter(|value| !value.is_nan()).sum();
        let differing = found.iter().zip(&expected).filter(|(found, expected)| found != expected).count();
        assert!((500.0..5900.0).contains(&visible) && (differing as f64) < 0.02 * visible, "{differing} of {visible}");
        assert!(found[80 * 70 + 9].is_nan());
        lab.refuses("tharsis export map.tif --what viewshed -o out.tif", &["--from"]);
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
