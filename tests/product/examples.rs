//! The programs in `examples`, under validation. A whole `cargo test` builds them, as does `cargo build --examples`.

use std::path::Path;

use glam::DVec3;

use crate::support::*;

fn example(name: &str) -> String {
    let path = Path::new(env!("CARGO_BIN_EXE_tharsis")).with_file_name("examples").join(name);
    assert!(path.exists(), "run cargo build --examples");
    path.display().to_string()
}

fn is_the_hosts(color: DVec3) -> bool {
    color.y == 0.0 && color.x == color.z && color.x > 100.0
}

#[test]
fn a_host_shows_the_ground_of_render_and_its_own_mesh_sorts_with_it() {
    let lab = Lab::new();
    // A wall stands between the eye and the host's spire. The map takes more tiles than one frame uploads.
    let height = |x: f64, y: f64| if (100.0..104.0).contains(&y) { 30.0 } else { (x * 0.1).sin() };
    Grid::new(1025, 600, height).save(&lab, "map.r32");
    let scene = "terrain = { source = 'map.r32', size = [1025, 600] }\ncamera = { position = [500, 20, 40], pitch = -5 }\n\
                 view.samples = 1\ngpu.keep_light = false\nstreaming.uploads_per_frame = 1\nlod.texel_pixels = 0.25";
    lab.write("scene.toml", scene);
    let camera = Camera::new([500.0, 20.0, 40.0], 0.0, -5.0);
    let sizes = [[200, 120], [150, 160]];
    let renders = sizes.map(|size| lab.render(&format!("scene.toml --set 'window.size={size:?}'")));

    let desktop = Desktop::new(&lab);
    for (frames_in_flight, wait) in [(1, "--wait"), (2, ""), (3, "--wait")] {
        let options = format!("--validation --obelisk 500,180,80 --in-flight {frames_in_flight} {wait}");
        let host = desktop.start(&format!("{} scene.toml {options}", example("host")));
        let mut window = String::new();
        wait_until("the host's window", || {
            assert_eq!(host.err(), "");
            window = desktop.start("xdotool search --onlyvisible --name ^host$").finish().out.trim().to_owned();
            !window.is_empty()
        });
        for ([width, height], rendered) in sizes.iter().zip(&renders) {
            desktop.ok(&format!("xdotool windowsize --sync {window} {width} {height}"));
            wait_until("the host to show the ground of render", || {
                assert_eq!(host.out() + &host.err(), "");
                let shown = desktop.screenshot(&window);
                let is_right =
                    |at| is_the_hosts(shown.color(at)) || shown.color(at).abs_diff_eq(rendered.color(at), 1.0);
                shown.image.dimensions() == rendered.image.dimensions() && shown.pixels().all(is_right)
            });
            let shown = desktop.screenshot(&window);
            // The wall hides the spire up to 20 m or so.
            let shows_at =
                |height_m: f64| is_the_hosts(shown.color(shown.project(camera, DVec3::new(500.0, 180.0, height_m))));
            assert_eq!([60.0, 30.0, 15.0, -30.0].map(shows_at), [true, true, false, false]);
        }
        desktop.ok(&format!("wmctrl -i -c {window}"));
        let outcome = host.finish().succeeded();
        assert_eq!(outcome.out + &outcome.err, "");
    }
}

#[test]
fn the_picture_is_of_mars() {
    let lab = Lab::new();
    let outcome = lab
        .start(lab.command(&example("picture")).env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"))
        .finish()
        .succeeded();
    assert!(
        outcome.out.starts_with("the ground in the middle is") && outcome.out.lines().count() == 1,
        "{}",
        outcome.out
    );
    let color = Frame::read(&lab.path("melas.png"), None).color([320.0, 300.0].into());
    assert!(color.x > color.y && color.y > color.z, "{color}");
}

#[test]
fn the_ball_rolls_down_a_slope_as_the_closed_form_says() {
    let lab = Lab::new();
    Grid::new(129, 129, |_, y| 0.2 * y).save(&lab, "slope.r32");
    let table = lab.ok(&format!("{} slope.r32 64 100", example("ball"))).out;
    let (pull, drag) = (5.0 / 7.0 * 3.71 * 0.2 / 1.04, 0.2f64);
    let north = |time: &f64| 100.0 - pull / drag * (time - (1.0 - (-drag * time).exp()) / drag);
    let expected: Vec<f64> = column_of(&table, "time_s").iter().map(north).collect();
    assert_eq!(expected.len(), 11);
    assert_near(&column_of(&table, "y"), &expected, 0.05);
    assert_near(&column_of(&table, "height_m"), &expected.iter().map(|y| 0.2 * y).collect::<Vec<_>>(), 0.02);
}
