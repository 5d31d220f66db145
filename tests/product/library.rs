//! The library, used in this process as another program would, and the commands that give its answers.

use std::sync::Arc;

use glam::{DMat4, DVec2, DVec3};
use tharsis::{Channel, Error, HeightArray, Loading, Offscreen, Planner, Ray, Settings, Surface, Terrain, TileLimits};

use crate::support::*;

const MARS_M: f64 = 3_396_190.0;

fn settings_in(lab: &Lab) -> Settings {
    Settings::new().cache_folder(lab.path("cache/tharsis")).set("gpu.validation", true)
}

fn terrain_of(grid: &Grid, settings: &Settings) -> Terrain {
    let heights = grid.values.iter().map(|&height| height as f32).collect();
    let array = HeightArray { heights, size: [grid.columns as u32, grid.rows as u32], transform: None };
    Terrain::from_array(array, settings).unwrap()
}

#[test]
fn a_tilted_plane_has_its_heights_and_normals_and_a_void_has_none() {
    let lab = Lab::with_no_cache();
    let grid = Grid::new(65, 40, |x, y| if x == 30.0 && y == 20.0 { f64::NAN } else { 3.0 * x - 4.0 * y });
    let terrain = terrain_of(&grid, &settings_in(&lab).set("terrain.spacing", 10).set("terrain.exaggeration", 2));
    let points = [[0.0, 0.0], [123.0, 77.0], [640.0, 390.0], [300.0, 200.0], [-5.0, 3.0], [f64::NAN, 0.0]];
    let nan = f64::NAN;
    assert_near(&terrain.heights(&points, Surface::Measured).unwrap(), &[0.0, 6.1, 36.0, nan, nan, nan], 1e-4);
    assert_near(&terrain.heights(&points, Surface::Drawn).unwrap(), &[0.0, 12.2, 72.0, 20.0, nan, nan], 1.0);
    for (surface, stretch) in [(Surface::Measured, 1.0), (Surface::Drawn, 2.0)] {
        let expected = DVec3::new(-0.3 * stretch, 0.4 * stretch, 1.0).normalize().to_array();
        let normals = terrain.normals(&points[..3], surface).unwrap();
        assert_near(normals.as_flattened(), [expected; 3].as_flattened(), 2e-3);
    }
    let patch = terrain.patch([100.0, 100.0], 5.0, [3, 2], Surface::Measured).unwrap();
    assert_near(&patch, &[-12.5, -11.0, -9.5, -10.5, -9.0, -7.5], 1e-4);
    let down = |x: f64| Ray { origin: [x, 200.0, 500.0], direction: [0.0, 0.0, -2.0] };
    let hits = terrain.rays(&[down(100.0), down(300.0), down(-50.0)], Surface::Measured).unwrap();
    assert_near(
        &hits.iter().map(|hit| hit.map_or(nan, |hit| hit.distance)).collect::<Vec<_>>(),
        &[550.0, nan, nan],
        1e-3,
    );
}

#[test]
fn rays_stop_where_small_steps_first_find_the_ground() {
    let lab = Lab::with_no_cache();
    let grid = Grid::fractal(600, 4, 0.25);
    let terrain = terrain_of(&grid, &settings_in(&lab).set("terrain.spacing", 1));
    let mut random = Random(7);
    let mut seeded_ray = |_| {
        let place = DVec2::new(random.between(5.0, 594.0), random.between(5.0, 594.0));
        let direction = DVec2::from_angle(random.between(0.0, 6.3)).extend(random.between(-0.5, 0.1));
        Ray { origin: place.extend(grid.at(place) + random.between(1.0, 40.0)).into(), direction: direction.into() }
    };
    let rays: Vec<Ray> = (0..200).map(&mut seeded_ray).collect();
    let by_steps = |ray: &Ray| {
        let at = |step: u32| DVec3::from(ray.origin) + DVec3::from(ray.direction).normalize() * f64::from(step) * 0.02;
        let is_on_map = |&step: &u32| at(step).truncate().abs_diff_eq(DVec2::splat(299.5), 299.5);
        (0..)
            .take_while(is_on_map)
            .find(|&step| at(step).z < grid.at(at(step).truncate()))
            .map_or(f64::NAN, |step| f64::from(step) * 0.02)
    };
    let expected: Vec<f64> = rays.iter().map(by_steps).collect();
    assert!((100..195).contains(&expected.iter().filter(|distance| distance.is_finite()).count()));
    let hits = terrain.rays(&rays, Surface::Measured).unwrap();
    assert_near(&hits.iter().map(|hit| hit.map_or(f64::NAN, |hit| hit.distance)).collect::<Vec<_>>(), &expected, 0.03);
}

#[test]
fn on_a_sphere_rays_and_patches_follow_its_curve() {
    let lab = Lab::with_no_cache();
    let terrain = terrain_of(&Grid::globe(32, |_, _| 1000.0), &settings_in(&lab).set("terrain.shape", "globe"));
    let radius_m = MARS_M + 1000.0;
    let eye_m = MARS_M + 2e6;
    let ray = |off_nadir: f64| Ray { origin: [179.0, 60.0, 2e6], direction: [off_nadir.sin(), 0.0, -off_nadir.cos()] };
    let by_cosines =
        |off_nadir: f64| eye_m * off_nadir.cos() - (radius_m.powi(2) - (eye_m * off_nadir.sin()).powi(2)).sqrt();
    let angles = [0.0, 0.4, 0.68, 0.69, 3.0];
    let hits = terrain.rays(&angles.map(ray), Surface::Drawn).unwrap();
    let distances: Vec<f64> = hits.iter().map(|hit| hit.map_or(f64::NAN, |hit| hit.distance)).collect();
    assert_near(&distances, &[by_cosines(0.0), by_cosines(0.4), by_cosines(0.68), f64::NAN, f64::NAN], 0.5);

    let fallen_m = radius_m - (radius_m.powi(2) - 1e8).sqrt();
    let patch = terrain.patch([10.0, 89.99], 1e4, [3, 1], Surface::Drawn).unwrap();
    assert_near(&patch, &[1000.0 - fallen_m, 1000.0, 1000.0 - fallen_m], 0.01);
    let to_world = DMat4::from_cols_array_2d(&terrain.frame_at([90.0, 0.0, 5.0]).unwrap());
    let world = to_world.transform_point3(DVec3::new(1.0, 2.0, 3.0));
    assert_near(&world.to_array(), &[-1.0, MARS_M + 8.0, 2.0], 1e-6);
    assert_near(&terrain.position_of(world.into()).unwrap(), &[90.0, 0.0, 8.0], 1e-3);
}

#[test]
fn the_drawn_ground_is_the_one_in_the_picture() {
    let lab = Lab::with_no_cache();
    Grid::globe(64, |lon, lat| 20.0 * lon + 30.0 * lat).save(&lab, "globe.r32");
    let scene = "terrain = { source = 'globe.r32', size = [128, 64], shape = 'globe', detail = 1.0 }\n\
                 window.size = [9, 9]\nview = { mode = 'lambert', rocks = false }\nlod.pixel_error = 0.05";
    lab.write("scene.toml", scene);
    let [measured_m, drawn_m] =
        ["", "--drawn"].map(|flag| lab.probe(&format!("scene.toml {flag}"), &[[20.0, 10.0]])[0]);
    assert!((measured_m - 700.0).abs() < 0.01 && (drawn_m - measured_m).abs() > 5.0, "{drawn_m}");

    let terrain = Terrain::open(lab.path("scene.toml"), &settings_in(&lab)).unwrap();
    let origin = [20.0, 10.0, drawn_m + 3.0];
    let camera = tharsis::Camera::at(origin).pitch(-45.0).set("fov", 1.0);
    let mut offscreen = Offscreen::new(&terrain).unwrap();
    let seen_m = offscreen.render(&camera, &[Channel::Depth]).unwrap().depth[40];
    let hit = terrain.rays(&[Ray { origin, direction: [0.0, 1.0, -1.0] }], Surface::Drawn).unwrap()[0].unwrap();
    assert!((hit.distance - f64::from(seen_m)).abs() < 0.02 && (2.0..9.0).contains(&hit.distance), "{hit:?} {seen_m}");
    let buried = offscreen.render(&tharsis::Camera::at([20.0, 10.0, drawn_m - 0.5]), &[Channel::Color]);
    assert!(matches!(buried, Err(Error::Input(message)) if message.contains("0.50 m under the ground")));
}

#[test]
fn two_terrains_on_two_threads_each_draw_what_the_command_does() {
    let lab = Lab::with_no_cache();
    Grid::fractal(257, 3, 0.4).save(&lab, "map.r32");
    let camera = "--set terrain.spacing=10 --set camera.position=[1280,600,400] --set camera.pitch=-25 --set window.size=[96,64]";
    let draw = |(key, value): (&str, f64)| {
        let settings = settings_in(&lab).set("terrain.spacing", 10);
        let terrain = Terrain::open(lab.path("map.r32"), &settings).unwrap();
        let mut offscreen = Offscreen::new(&terrain).unwrap();
        // What was drawn before, and under which settings, must leave no trace.
        offscreen.render(&tharsis::Camera::new().size([50, 70]), &[Channel::Depth]).unwrap();
        offscreen.configure(&terrain.with(&Settings::new().set(key, value)).unwrap());
        let camera = tharsis::Camera::at([1280.0, 600.0, 400.0]).pitch(-25.0).size([96, 64]);
        offscreen.render(&camera, &[Channel::Color, Channel::Depth]).unwrap()
    };
    let changes = [("sun.elevation", 8.0), ("terrain.exaggeration", 3.0)];
    let pictures = std::thread::scope(|scope| {
        changes.map(|change| scope.spawn(move || draw(change))).map(|thread| thread.join().unwrap())
    });
    for ((key, value), picture) in changes.into_iter().zip(pictures) {
        let expected = lab.render(&format!("map.r32 {camera} --set {key}={value} --set view.samples=4"));
        picture.save_png(lab.path("own.png")).unwrap();
        assert_eq!(Frame::read(&lab.path("own.png"), None).differing(&expected, 0.0), 0);
        assert_eq!(picture.depth, expected.distances);
        assert!(matches!(picture.save_png(lab.path("map.r32")), Err(Error::Input(_))));
    }
}

#[test]
fn each_terrain_keeps_its_own_cache_and_its_own_network() {
    let lab = Lab::with_no_cache();
    let file = Arc::new(Grid::level(8, 42.0).r32());
    let server = Server::new(
        move |request| if request.path == "/a.r32" { Reply::File(file.clone()) } else { Reply::Status(404, "") },
    );
    let open = |cache: &str, is_offline: bool| {
        Terrain::open(
            format!("{}/a.r32", server.url),
            &Settings::new().cache_folder(lab.path(cache)).set("streaming.offline", is_offline),
        )
    };
    let online = open("first", false).unwrap();
    assert!(matches!(open("second", true), Err(Error::Unavailable(_))));
    let planner = Planner::new(&online, TileLimits::default());
    assert!(planner.unwrap().plan(&tharsis::Camera::new(), Loading::Wait).unwrap().failure().is_none());
    assert_eq!(open("first", true).unwrap().heights(&[[1.0, 1.0]], Surface::Measured).unwrap(), [42.0]);
}

#[test]
fn probe_gives_a_line_for_each_row_of_a_table() {
    let lab = Lab::with_no_cache();
    Grid::new(9, 9, |x, y| x + 10.0 * y).save(&lab, "map.r32");
    for table in [
        "x,y\n1.5,2\n,\n3,\n99,1\n4,5\n",
        "Survey\nname;Y (m);X (m)\na;2;1,5\n\nb;;3\nc;1;99\nd;5;4\n",
        "1.5 2\n3 nan\n99 1\n4 5",
    ] {
        lab.write("points.csv", table);
        assert_eq!(lab.ok("tharsis probe map.r32 --points points.csv").out, "21.5\nnodata\nnodata\n54\n", "{table}");
    }
    let piped = format!("sh -c 'echo 1,2 | {} probe map.r32 --points -'", env!("CARGO_BIN_EXE_tharsis"));
    assert_eq!(lab.ok(&piped).out, "21\n");
    for (table, words) in
        [("x,y\n1,2\n1,two\n", "line 3"), ("lon,lat\n1,2\n", "not georeferenced"), ("1,2,3\n", "no header")]
    {
        lab.write("points.csv", table);
        lab.refuses("tharsis probe map.r32 --points points.csv", &[words]);
    }
}
