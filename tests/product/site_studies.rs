//! Light over time, differences, and tables of polygons.

use crate::support::*;

const MOON: &str = "+proj=longlat +R=1737400";
const SOUTH_POLE: &str = "+proj=stere +lat_0=-90 +R=1737400";

/// From one noon to the next on the Moon.
const LUNATION_H: f64 = 708.7;

#[test]
fn a_smooth_globe_is_lit_half_the_time() {
    let lab = Lab::new();
    Grid::globe(6, |_, _| 0.0).place(&lab, "globe.tif", MOON, [0.0; 2], 30.0);
    // Twelve lunations are nearly a year, so the seasons cancel too.
    let year = "--during 2027-01-01,2027-12-21T09:00:00Z --every 3h";
    assert_near(&lab.export(&format!("globe.tif --what sunlight {year}")).values, &[0.5; 72], 0.003);
    let nights_h = lab.export(&format!("globe.tif --what darkness {year}")).values;
    assert_near(&nights_h[24..48], &[LUNATION_H / 2.0; 24], 6.0);

    // Earth stays within 8 degrees of longitude 0, and 7 of the equator.
    let earth = lab.export(&format!("globe.tif --what sunlight --towards earth {year}")).values;
    assert_eq!(earth[24..36], [0, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0].map(f64::from));

    let shadow = lab.export("globe.tif --what shadow --set sun.azimuth=40 --set sun.elevation=20");
    assert_eq!(shadow.values.iter().sum::<f64>(), 36.0);
}

#[test]
fn the_floor_of_a_bowl_at_the_moons_pole_is_never_lit_and_the_map_of_it_is_a_layer() {
    let lab = Lab::new();
    // From the floor its rim stands at least 9 degrees high, and the sun never stands 2.
    let bowl = Grid::new(96, 96, |x, y| ((x - 47.5).hypot(y - 47.5) / 30.0).powi(2).min(1.0) * 1000.0);
    bowl.place(&lab, "bowl.tif", SOUTH_POLE, [0.0; 2], 100.0);
    let year = "--during 2027-01-01,2028-01-01 --every 6h";
    let darkness = lab.export(&format!("bowl.tif --what darkness {year}"));
    let sunlight = lab.export(&format!("bowl.tif --what sunlight {year}"));
    for ((sample, share), hours) in sunlight.samples().zip(darkness.values) {
        let from_pole = (sample - 47.5).length();
        assert!(from_pole > 20.0 || share == 0.0 && hours == 8760.0, "{sample}: {share}, {hours} h");
        // The plain is lit through the summer, and the map's edge, which looks down past the data, for longer.
        assert!(from_pole < 33.0 || (0.45..0.9).contains(&share), "{sample}: {share}");
    }

    let layer = "--set 'layer=[{source=\"out.tif\",lit=false,colormap=\"grey\"}]'";
    let camera = "--set camera.position=[4750,4750,9000] --set camera.pitch=-90 --set window.size=[32,32]";
    let frame = lab.render_unshadowed(&format!("bowl.tif {layer} {camera}"));
    assert!(frame.color([16.0, 16.0].into()).max_element() < 5.0 && frame.color([3.0, 16.0].into()).x > 100.0);

    lab.ok("tharsis horizon bowl.tif --at 0,-90 --svg chart.svg --set sun.time=2027-03-01");
    assert_has(&lab.text("chart.svg"), &["true north", "The sun on the day round 2027-03-01", "furthest south"]);
}

#[test]
fn many_moments_give_what_a_ray_for_each_does() {
    let lab = Lab::new();
    Grid::fractal(150, 4, 0.6).place(&lab, "site.tif", SOUTH_POLE, [60_000.0, 30_000.0], 40.0);
    let shares = |span: &str| lab.export(&format!("site.tif --what sunlight --every 6h --during {span}")).values;
    // Up to 100 moments get a ray each.
    let halves = [shares("2027-01-01,2027-01-16"), shares("2027-01-16,2027-01-31")];
    let whole = shares("2027-01-01,2027-01-31");
    let miss = |index: usize| (whole[index] - halves[0][index].midpoint(halves[1][index])).abs();
    let misses: Vec<f64> = (0..whole.len()).map(miss).collect();
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    assert!(mean(&whole) > 0.1 && mean(&misses) < 0.003, "{} of {}", mean(&misses), mean(&whole));
    assert!(misses.iter().all(|&miss| miss < 0.05));
}

#[test]
fn light_is_refused_where_its_time_or_its_sun_is_not_known() {
    let lab = Lab::new();
    Grid::globe(4, |_, _| 0.0).place(&lab, "moon.tif", MOON, [0.0; 2], 45.0);
    Grid::globe(4, |_, _| 0.0).place(&lab, "mercury.tif", "+proj=longlat +R=2439400", [0.0; 2], 45.0);
    for (arguments, words) in [
        ("moon.tif --what sunlight", "--during"),
        ("moon.tif --what sunlight --during 2027-01-02,2027-01-01", "not after its start"),
        ("moon.tif --what darkness --during 2027-01-01,2028-01-01 --every 1s", "limit"),
        ("moon.tif --what sunlight --during 2027-01-01,2028-01-01 --every 5", "unit"),
        ("mercury.tif --what sunlight --during 2027-01-01,2028-01-01", "Mars, the Moon or Earth"),
        ("mercury.tif --what shadow --set sun.time=2027-01-01", "sun.time"),
        ("moon.tif --what difference --against mercury.tif", "radius"),
    ] {
        lab.refuses(&format!("tharsis export {arguments} -o out.tif"), &[words]);
    }
}

#[test]
fn a_difference_and_a_table_of_polygons_count_from_another_survey() {
    let lab = Lab::new();
    let crs = "+proj=eqc +R=3396190";
    let mut after = Grid::new(100, 100, |x, _| 10.0 + 0.1 * (x - 49.5));
    after.values[0] = f64::NAN;
    after.place(&lab, "after.tif", crs, [0.0; 2], 1.0);
    Grid::level(30, 10.0).place(&lab, "before.tif", "+proj=longlat +R=3396190", [0.0; 2], 1e-4);
    let expected: Vec<f64> = after.values.iter().map(|height_m| height_m - 10.0).collect();
    assert_near(&lab.export("after.tif --what difference --against before.tif").values, &expected, 1e-4);

    let ring = |half_m: f64, east_m: f64| {
        let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0]];
        corners.map(|[x, y]| [x * half_m + east_m, y * half_m].map(|metres| (metres / 3_396_190.0).to_degrees()))
    };
    let feature = |name: &str, rings: &[[[f64; 2]; 5]]| serde_json::json!({"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": rings}});
    let features = [feature("=pit", &[ring(20.0, 0.0), ring(10.0, 0.0)]), feature("off", &[ring(5.0, 500.0)])];
    lab.write("plots.geojson", serde_json::json!({"type": "FeatureCollection", "features": features}).to_string());
    lab.ok("tharsis measure after.tif --within plots.geojson --against before.tif --csv plots.csv");
    let table = lab.text("plots.csv");
    assert_has(&table, &["1,'=pit,", "2,off,"]);
    // Each half of a square of side 2h holds a wedge of 0.1 h^3.
    for (title, expected) in [
        ("area_m2", [1200.0, 100.0]),
        ("mean_m", [0.0, f64::NAN]),
        ("min_m", [-2.0, f64::NAN]),
        ("max_m", [2.0, f64::NAN]),
        ("mean_slope_deg", [0.1f64.atan().to_degrees(), f64::NAN]),
        ("volume_above_m3", [700.0, f64::NAN]),
        ("volume_below_m3", [700.0, f64::NAN]),
        ("void_m2", [0.0, 100.0]),
    ] {
        assert_near(&column_of(&table, title), &expected, 0.001 * expected[0].abs().max(10.0));
    }
}
