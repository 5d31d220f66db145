//! What a desktop's user expects of any window.

use std::time::Duration;

use crate::support::*;
use crate::window::{SCENE, camera, cpu_ticks, lab_with_scene};

#[test]
fn it_fits_the_monitor_rests_fills_the_screen_and_flies_to_a_double_click() {
    let lab = lab_with_scene();
    lab.write("scene.toml", SCENE.replace("[240, 160]", "[3000, 200]"));
    let desktop = Desktop::new(&lab);
    let (mut viewer, window) = desktop.open("tharsis scene.toml");
    let size = || desktop.screenshot(&window).image.dimensions();
    assert_eq!(
        (desktop.ok(&format!("xdotool getwindowname {window}")), size()),
        ("scene.toml - tharsis\n".into(), (870, 58))
    );
    wait_until("the window to rest", || {
        let before = cpu_ticks(&viewer);
        std::thread::sleep(Duration::from_millis(500));
        cpu_ticks(&viewer) - before < 2
    });
    lab.write("scene.toml", SCENE.replace("lambert", "normals"));
    viewer.wait_for("loaded scene.toml");
    wait_until("the resting window to show the change", || {
        desktop.screenshot(&window).color([400.0, 50.0].into()).z > 200.0
    });

    let pixel = [470.5, 40.5].into();
    let start = camera(&lab, &desktop);
    let target = lab.render("view.toml").seen(start, pixel);
    desktop.ok(&format!("xdotool mousemove --window {window} 470 40 click --repeat 2 --delay 1 1"));
    let end = target.lerp(start.position, 0.25);
    wait_until("the flight's end", || {
        camera(&lab, &desktop).position.distance(end) < 0.02 * end.distance(start.position)
    });

    desktop.ok("xdotool key F11");
    wait_until("the full screen", || size() == (1024, 768));
    desktop.ok("xdotool key Escape");
    wait_until("the old size", || size() == (870, 58));
    desktop.ok("xdotool key Escape");
    viewer.finish().succeeded();
    assert!(!lab.path("view-1.toml").exists());
}

#[test]
fn the_dialog_opens_a_file_and_quitting_saves_what_is_unsaved() {
    let lab = lab_with_scene();
    let scene = SCENE.replace("[240, 160]", "[700, 420]").replace("validation = true", "validation = false");
    lab.write("scene.toml", &scene);
    lab.write("other.toml", scene.replace("pitch = -25", "pitch = -80"));
    let desktop = Desktop::new(&lab);
    let (mut viewer, window) = desktop.open("tharsis scene.toml");
    desktop.ok("xdotool key ctrl+s");
    viewer.wait_for("saved view-1.toml");
    assert_has(&lab.text("view-1.toml"), &["position = [1280.0, 600.0, 400.0]"]);

    // The dialog lists the cache, the map and then that file. Its letters are brighter than any ground.
    desktop.ok("xdotool key ctrl+o");
    let lists_it = |shown: Frame| (220..290).any(|x| (159..171).any(|y| shown.image.get_pixel(x, y)[0] > 150));
    wait_until("the dialog", || lists_it(desktop.screenshot(&window)));
    desktop.ok(&format!("xdotool mousemove --window {window} 400 165 click 1"));
    wait_until("the choice", || desktop.screenshot(&window).color([400.0, 165.0].into()).z > 100.0);
    desktop.ok("xdotool key Return");
    viewer.wait_for("other.toml");

    desktop.ok(&format!(
        "xdotool key m mousemove --window {window} 500 100 click 1 mousemove_relative 90 90 click 1 key Escape"
    ));
    viewer.finish().succeeded();
    assert_has(&lab.text("measurement-1.geojson"), &["LineString"]);
}
