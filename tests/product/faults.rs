//! A GPU that fails, and a user who presses Ctrl-C.

use crate::support::*;

const SCENE: &str = "map.r32 --set window.size=[64,48] --set view.mode=lambert";
const OUT_OF_DEVICE_MEMORY: i32 = -2;
const TIMEOUT: i32 = 2;
const DEVICE_LOST: i32 = -4;
const SURFACE_LOST: i32 = -1_000_000_000;
const OUT_OF_DATE: i32 = -1_000_001_004;

fn lab_with_map() -> Lab {
    let lab = Lab::with_no_cache();
    Grid::fractal(65, 1, 0.3).save(&lab, "map.r32");
    lab
}

fn lab_with_faulty_loader() -> Lab {
    let lab = lab_with_map();
    lab.write("loader.rs", include_str!("support/faulty_loader.rs"));
    lab.ok("rustc --edition 2024 --crate-type cdylib loader.rs -o libvulkan.so.1");
    lab
}

/// For `env`. Other libraries may still need the path that is set.
fn faulty_loader_first() -> String {
    format!("'LD_LIBRARY_PATH=.:{}'", std::env::var("LD_LIBRARY_PATH").unwrap_or_default())
}

#[test]
fn a_lost_or_hung_device_or_exhausted_memory_ends_in_a_clear_message_and_no_output() {
    let lab = lab_with_faulty_loader();
    for (fault, words) in [
        (format!("vkQueueSubmit2,3,{DEVICE_LOST}"), "GPU was lost"),
        (format!("vkWaitSemaphores,2,{DEVICE_LOST}"), "GPU was lost"),
        (format!("vkWaitSemaphores,0,{TIMEOUT}"), "stopped answering"),
        (format!("vkAllocateMemory,0,{OUT_OF_DEVICE_MEMORY}"), "streaming.memory_mb"),
        (format!("vkCreateImage,3,{OUT_OF_DEVICE_MEMORY}"), "streaming.memory_mb"),
    ] {
        lab.run(&format!("env {} FAULT={fault} tharsis render {SCENE} -o a.png", faulty_loader_first()))
            .failed(1, &[words]);
        assert!(!lab.path("a.png").exists());
    }
}

#[test]
fn the_window_recovers_from_a_lost_surface_and_reports_a_lost_device() {
    let lab = lab_with_faulty_loader();
    let desktop = Desktop::new(&lab);
    let run = |fault: String| {
        desktop
            .start(&format!(
                "env {} FAULT={fault} tharsis {SCENE} --set gpu.validation=true --exit-after 12",
                faulty_loader_first()
            ))
            .finish()
    };
    for result in [SURFACE_LOST, OUT_OF_DATE] {
        assert_has(&run(format!("vkAcquireNextImageKHR,5,{result}")).succeeded().err, &["injected"]);
    }
    run(format!("vkQueuePresentKHR,5,{DEVICE_LOST}")).failed(1, &["GPU was lost"]);
}

#[test]
fn with_no_driver_drawing_says_what_to_install_and_probing_works() {
    let lab = lab_with_map();
    let driverless = "env VK_ICD_FILENAMES=none.json VK_DRIVER_FILES=none.json tharsis";
    lab.run(&format!("{driverless} render {SCENE} -o a.png"))
        .failed(1, &["no Vulkan 1.3 driver", "mesa-vulkan-drivers"]);
    lab.ok(&format!("{driverless} probe map.r32 --at 1,1"));
}

#[test]
fn ctrl_c_leaves_only_whole_files() {
    let lab = lab_with_map();
    let path = Camera::path(&[0.0, 60.0].map(|north| Camera::new([30.0, north, 50.0], 0.0, -40.0)));
    let film = lab.start(&mut lab.command(&format!("tharsis render {SCENE} {path} --frames film --fps 1000")));
    wait_until("the third frame", || lab.path("film/00002.png").exists());
    film.signal("INT");
    assert_eq!(film.finish().status, Some(130));
    for name in lab.files("film") {
        assert_eq!(image::open(lab.path("film").join(&name)).unwrap().width(), 64, "{name}");
    }
}

#[test]
fn an_output_never_replaces_an_input_and_a_bad_place_fails_at_once() {
    let lab = Lab::with_no_cache();
    Grid::new(4, 4, |x, _| x).save(&lab, "map.png");
    lab.refuses("tharsis render map.png -o map.png", &["would replace an input"]);
    lab.refuses("tharsis bench map.png --json nowhere/a.json", &["nowhere/a.json"]);
}
