//! The window under Xvfb and Weston, with validation on.

use std::time::Duration;

use glam::DVec3;

use crate::support::*;

pub const SCENE: &str = "[terrain]\nsource = 'map.r32'\nspacing = 10\n[gpu]\nvalidation = true\n[window]\nsize = [240, 160]\npanel = false\n\
    [view]\nmode = 'lambert'\n[camera]\nposition = [1280, 600, 400]\npitch = -25\n";

/// With no renderer, since the software one crashes now and then when a window's decorations take more memory.
const WESTON: &str = "weston --no-config --backend=headless-backend.so --socket=wayland-test";

pub fn lab_with_scene() -> Lab {
    let lab = Lab::new();
    Grid::fractal(257, 3, 0.4).save(&lab, "map.r32");
    lab.write("scene.toml", SCENE);
    lab
}

/// Has the window save its view, which is then also `view.toml`.
pub fn saved_view(lab: &Lab, desktop: &Desktop) -> serde_json::Value {
    desktop.ok("xdotool key p");
    wait_until("the saved view", || lab.path("view-1.toml").exists());
    std::fs::rename(lab.path("view-1.toml"), lab.path("view.toml")).unwrap();
    toml::from_str(&lab.text("view.toml")).unwrap()
}

pub fn camera(lab: &Lab, desktop: &Desktop) -> Camera {
    let camera = &saved_view(lab, desktop)["camera"];
    Camera::new(
        numbers(&camera["position"]).try_into().unwrap(),
        camera["heading"].as_f64().unwrap(),
        camera["pitch"].as_f64().unwrap(),
    )
}

/// Waits until the window shows what a fresh headless launch of its saved view does.
fn shows_its_saved_view(lab: &Lab, desktop: &Desktop, window: &str) {
    camera(lab, desktop);
    let fresh = lab.render("view.toml");
    wait_until("the window to match a fresh render", || {
        let shown = desktop.screenshot(window);
        shown.image.dimensions() == fresh.image.dimensions() && shown.differing(&fresh, 2.0) == 0
    });
}

/// Clock ticks of user and system time: fields 14 and 15 of the process's `stat`.
pub fn cpu_ticks(process: &Running) -> u64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", process.child.id())).unwrap();
    let fields: Vec<&str> = stat.split(' ').collect();
    let user: u64 = fields[13].parse().unwrap();
    let system: u64 = fields[14].parse().unwrap();
    user + system
}

#[test]
fn keys_and_the_mouse_fly_orbit_walk_and_record() {
    let lab = lab_with_scene();
    let desktop = Desktop::new(&lab);
    let (mut viewer, window) = desktop.open("tharsis scene.toml");
    let start = camera(&lab, &desktop);
    desktop.ok("xdotool key r keydown w");
    wait_until("W to fly north", || camera(&lab, &desktop).position.y > start.position.y + 50.0);
    desktop.ok(&format!(
        "xdotool keyup w mousemove --window {window} 120 80 mousedown 3 mousemove_relative 40 0 mouseup 3"
    ));
    let looked = camera(&lab, &desktop);
    assert!(looked.heading > 10.0 && looked.heading < 60.0, "{looked:?}");
    desktop.ok("xdotool mousedown 1 mousemove_relative -- -60 0 mouseup 1");
    let orbited = camera(&lab, &desktop);
    assert!(
        orbited.position.distance(looked.position) > 20.0 && (orbited.position.z - looked.position.z).abs() < 1.0,
        "{orbited:?}"
    );
    desktop.ok("xdotool click 4");
    assert!(camera(&lab, &desktop).position.z < orbited.position.z - 5.0);

    let above_ground = || {
        let DVec3 { x, y, z } = camera(&lab, &desktop).position;
        z - lab.probe("scene.toml", &[[x, y]])[0]
    };
    desktop.ok("xdotool keydown q");
    wait_until("Q to reach the ground", || above_ground() < 1.5);
    desktop.ok("xdotool sleep 0.5 keyup q");
    assert!(above_ground() > 0.9);
    desktop.ok("xdotool key g");
    wait_until("G to stand on the ground", || (above_ground() - 1.8).abs() < 0.1);
    desktop.ok("xdotool key r");
    viewer.wait_for("saved flight-1.toml");
    desktop.ok(&format!("wmctrl -i -c {window}"));
    viewer.finish().succeeded();
    lab.ok("tharsis bench flight-1.toml --fps 2 --warmup 0 --samples 0");
}

#[test]
fn resizing_minimising_and_losing_focus_at_scale_one_and_a_half_leave_it_drawing() {
    let lab = lab_with_scene();
    let mut random = Random(3);
    let desktop = Desktop::new(&lab);
    let (viewer, window) = desktop.open("env WINIT_X11_SCALE_FACTOR=1.5 tharsis scene.toml --set window.panel=true");
    let mut resizes = String::new();
    for _ in 0..100 {
        let width = random.between(1.0, 300.0);
        let height = random.between(1.0, 200.0);
        resizes += &format!("windowsize {window} {width:.0} {height:.0} sleep 0.02 ");
    }
    desktop.ok(&format!("xdotool {resizes} windowsize {window} 1 1 sleep 0.3 windowsize {window} 200 150"));

    desktop.ok(&format!("xdotool keydown e windowminimize --sync {window} keyup e sleep 1"));
    wait_until("the minimised window to rest", || {
        let before = cpu_ticks(&viewer);
        std::thread::sleep(Duration::from_millis(500));
        cpu_ticks(&viewer) - before < 3
    });
    desktop.focus(&window);
    desktop.ok("xdotool key h");
    let held = camera(&lab, &desktop).position;
    shows_its_saved_view(&lab, &desktop, &window);
    assert_eq!(camera(&lab, &desktop).position, held);
    assert_eq!(desktop.screenshot(&window).image.dimensions(), (200, 150));
    desktop.ok("xdotool key Escape");
    viewer.finish().succeeded();
}

#[test]
fn changed_files_reload_keeping_the_camera_and_a_typo_keeps_the_last_good_state() {
    let lab = lab_with_scene();
    let desktop = Desktop::new(&lab);
    let (mut viewer, window) = desktop.open("tharsis scene.toml");
    desktop.ok(&format!("xdotool mousemove --window {window} 120 80 mousedown 3 mousemove_relative 20 0 mouseup 3"));
    let turned = camera(&lab, &desktop).heading;
    lab.write("scene.toml", SCENE.replace("spacing", "spaceing"));
    viewer.wait_for("line 3");
    lab.write("scene.toml", SCENE.replace("spacing = 10", "spacing = 10\nexaggeration = 3"));
    viewer.wait_for("loaded scene.toml");
    shows_its_saved_view(&lab, &desktop, &window);
    assert!(
        lab.text("view.toml").contains("exaggeration = 3") && turned > 5.0 && camera(&lab, &desktop).heading == turned
    );

    let other = Grid::fractal(257, 4, 0.2).r32();
    lab.write("map.r32", &other[..100_001]);
    viewer.wait_for("100001 bytes");
    lab.write("map.r32", other);
    shows_its_saved_view(&lab, &desktop, &window);
    desktop.ok("xdotool key Escape");
    viewer.finish().succeeded();
}

#[test]
fn a_reload_keeps_what_was_changed_in_the_window_unless_the_file_changed_it_too() {
    let lab = lab_with_scene();
    let desktop = Desktop::new(&lab);
    let (mut viewer, _) = desktop.open("tharsis scene.toml");
    let mode_after_reload = |viewer: &mut Running, scene: &str| {
        let loads = viewer.err().matches("loaded scene.toml").count();
        lab.write("scene.toml", scene);
        wait_until("the reload", || viewer.err().matches("loaded scene.toml").count() > loads);
        saved_view(&lab, &desktop)["view"]["mode"].clone()
    };
    desktop.ok("xdotool key 8");
    for exaggeration in ["2.0", "2.5"] {
        let setting = format!("exaggeration = {exaggeration}");
        let scene = SCENE.replace("spacing = 10", &format!("spacing = 10\n{setting}"));
        assert_eq!(mode_after_reload(&mut viewer, &scene), "normals");
        assert_has(&lab.text("view.toml"), &[&setting]);
    }
    assert_eq!(mode_after_reload(&mut viewer, &SCENE.replace("lambert", "tiles")), "tiles");
    desktop.ok("xdotool key Escape");
    viewer.finish().succeeded();
}

#[test]
fn a_saved_view_has_relative_paths_and_only_the_keys_that_were_set() {
    let lab = lab_with_scene();
    let desktop = Desktop::new(&lab);
    let (viewer, _) = desktop.open(&format!("tharsis '{}'", lab.path("scene.toml").display()));
    let mut saved = saved_view(&lab, &desktop);
    saved.as_object_mut().unwrap().retain(|section, _| ["terrain", "view", "lod", "streaming"].contains(&&**section));
    assert_eq!(
        saved,
        serde_json::json!({"terrain": {"source": "map.r32", "spacing": 10.0}, "view": {"mode": "lambert"}})
    );
    desktop.ok("xdotool key Escape");
    viewer.finish().succeeded();
}

#[test]
fn on_headless_wayland_the_window_and_a_benchmark_run() {
    let lab = lab_with_scene();
    let _compositor = lab.start(&mut lab.command(WESTON));
    wait_until("weston", || lab.path("wayland-test").exists());
    lab.ok("env WAYLAND_DISPLAY=wayland-test tharsis scene.toml --exit-after 20");
    lab.ok("env WAYLAND_DISPLAY=wayland-test tharsis bench scene.toml --window --set gpu.present_mode=mailbox --fps 5 --warmup 1 --json a.json");
    assert!(lab.json("a.json")["passes_ms"]["output"]["mean"].as_f64() > Some(0.0));

    // Older drivers have no immediate mode on Wayland. The rest of such a scene is taken, and so is the next one.
    let complaint = "gpu.present_mode is immediate, and this display has only fifo and mailbox";
    let immediate =
        lab.run("env WAYLAND_DISPLAY=wayland-test tharsis scene.toml --set gpu.present_mode=immediate --exit-after 1");
    let lacks_immediate = immediate.status != Some(0);
    if lacks_immediate {
        immediate.failed(2, &[complaint]);
    }
    let mut viewer =
        lab.start(&mut lab.command("env WAYLAND_DISPLAY=wayland-test WAYLAND_DEBUG=client tharsis scene.toml"));
    viewer.wait_for("drawing on");
    lab.write("scene.toml", SCENE.replace("[gpu]", "[gpu]\npresent_mode = 'immediate'"));
    viewer.wait_for("loaded scene.toml");
    lab.write("scene.toml", SCENE.replace("[gpu]", "[gpu]\ndevice = 'Voodoo'"));
    viewer.wait_for("gpu.device takes effect at the next start");
    assert_eq!(viewer.err().matches(".set_title(").count(), 1);
    for words in ["error:", complaint] {
        assert_eq!(viewer.err().matches(words).count(), usize::from(lacks_immediate), "{}", viewer.err());
    }
}

/// A Wayland surface has no size of its own, so the swapchain must take the one that the compositor gives the window.
#[test]
fn on_wayland_the_swapchain_takes_the_size_that_the_compositor_gives() {
    let lab = lab_with_scene();
    // The kiosk shell makes its client fill the output.
    let _compositor = lab.start(&mut lab.command(&format!("{WESTON} --shell=kiosk-shell.so --width=333 --height=222")));
    wait_until("weston", || lab.path("wayland-test").exists());
    let mut viewer =
        lab.start(&mut lab.command("env WAYLAND_DISPLAY=wayland-test WAYLAND_DEBUG=client tharsis scene.toml"));
    viewer.wait_for(", 0, 333, 222, ");
}

#[test]
fn with_no_display_the_error_offers_render() {
    lab_with_scene().run("tharsis scene.toml").failed(1, &["no display", "tharsis render"]);
}

#[test]
fn a_path_at_a_small_rovers_height_is_not_lifted_in_the_window() {
    let lab = lab_with_scene();
    Grid::level(257, 0.0).save(&lab, "map.r32");
    let path = "[[path]]\ntime = 0\nposition = [500, 500, 0.2]\n[[path]]\ntime = 0.5\nposition = [510, 500, 0.2]\n";
    lab.write("scene.toml", format!("{SCENE}{path}"));
    let desktop = Desktop::new(&lab);
    let _viewer = desktop.open("tharsis scene.toml");
    desktop.ok("xdotool key space");
    wait_until("the path's end", || (camera(&lab, &desktop).position.x - 510.0).abs() < 0.01);
    assert_near(&[camera(&lab, &desktop).position.z], &[0.2], 1e-6);
}

#[test]
fn keys_play_the_path_go_to_a_place_and_open_a_file() {
    let lab = lab_with_scene();
    let path = "[[path]]\ntime = 0\nposition = [500, 500, 600]\n[[path]]\ntime = 0.5\nposition = [900, 700, 600]\n";
    lab.write("scene.toml", format!("{SCENE}{path}"));
    lab.write("other.toml", SCENE.replace("[1280, 600, 400]", "[200, 300, 500]"));
    let desktop = Desktop::new(&lab);
    let (mut viewer, _) = desktop.open("tharsis scene.toml");
    desktop.ok("xdotool key space");
    wait_until("the path's end", || camera(&lab, &desktop).position.distance([900.0, 700.0, 600.0].into()) < 0.01);

    // A field takes the cursor in a later frame, which the screenshot waits for.
    let type_into = |key: &str, text: &str, shot: &str| {
        desktop.ok(&format!("xdotool key F2 key {key}"));
        wait_until("a frame", || lab.path(shot).exists());
        desktop.ok(&format!("xdotool sleep 1 type '{text}'"));
        desktop.ok("xdotool key Return");
    };
    type_into("o", "other.toml", "screenshot-1.png");
    viewer.wait_for("loaded other.toml");
    assert_eq!(camera(&lab, &desktop).position, [200.0, 300.0, 500.0].into());
    type_into("t", "2000, 1800", "screenshot-2.png");
    desktop.ok("xdotool sleep 1");
    wait_until("the camera to arrive", || (camera(&lab, &desktop).position.x - 2000.0).abs() < 1.0);
}
