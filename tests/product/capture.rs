//! Real RenderDoc captures, replayed through RenderDoc's own API.

use crate::support::*;

#[test]
fn a_capture_has_named_passes_and_every_draw_carries_its_patch() {
    let lab = Lab::new();
    Grid::fractal(513, 2, 0.5).save(&lab, "map.r32");
    let path = Camera::path(&[1000.0, 2000.0].map(|north| Camera::new([2500.0, north, 300.0], 0.0, -20.0)));
    let scene =
        format!("map.r32 --set terrain.spacing=10 --set window.size=[192,108] {path} --set gpu.validation=true");
    assert_has(
        &lab.ok(&format!("tharsis capture {scene} --frame 30 -o frame.rdc --selection patches.json")).err,
        &["gpu.validation is off"],
    );
    lab.write("read_capture.py", include_str!("support/read_capture.py"));
    let capture: serde_json::Value =
        serde_json::from_str(&lab.ok("/usr/bin/python3 read_capture.py frame.rdc").out).unwrap();
    assert_has(&capture["resources"].to_string(), &["height tiles", "page table", "patch grid", "terrain depth"]);

    let mut actions = capture["actions"].as_array().unwrap().iter();
    let (info, patches) = (lab.info(&scene), lab.json("patches.json"));
    assert!(patches.as_array().unwrap().len() > 5);
    for patch in patches.as_array().unwrap() {
        let [level, x, y, lod, mask] = ["/node/level", "/node/x", "/node/y", "/lod", "/quadrants"]
            .map(|field| patch.pointer(field).unwrap().as_f64().unwrap());
        let [start, end] = ["morph_start", "end"].map(|field| info["lod"][lod as usize][field].as_f64().unwrap());
        let (size, finish, centre) =
            (5120.0 / level.exp2(), end - (end - start) / 100.0, numbers(&patch["bounds_m"]).iter().sum::<f64>() / 2.0);
        let highest = numbers(&info["height_range"])[1];
        let expected = [
            x * size,
            centre,
            y * size,
            size,
            lod,
            finish / (finish - start),
            1.0 / (finish - start),
            mask,
            5120.0,
            5120.0,
            highest,
            513.0,
        ];
        let run = 32.0 * 32.0 * 6.0;
        let quadrants = (0..4).filter(|bit| mask as u8 & 1 << bit != 0).map(|bit| [f64::from(bit) * run, run]);
        for indices in if mask == 15.0 { vec![[0.0, 4.0 * run]] } else { quadrants.collect() } {
            let draw = actions.next().unwrap();
            assert_eq!(
                (&draw["labels"], numbers(&draw["indices"])),
                (&["terrain".to_owned(), format!("LOD {lod}")].into(), indices.into())
            );
            let pushed = numbers(&draw["pushed"]);
            assert!(
                pushed.len() == 12
                    && pushed.iter().zip(expected).all(|(lane, wanted)| (lane - wanted).abs() <= 1e-5 * wanted.abs()),
                "{pushed:?} for {expected:?}"
            );
            assert!(draw["has_source"] == true && draw["members"].to_string().contains("lodMorphData"));
        }
    }
    // The flight is level, so this frame has kept the air's tables.
    assert_eq!(
        actions.map(|action| action["labels"][0].as_str().unwrap()).collect::<Vec<_>>(),
        ["shade", "resolve", "antialias"]
    );
}

#[test]
fn a_capture_shows_the_same_pushed_bytes_in_dispatches_and_in_culled_draws() {
    let lab = Lab::new();
    Grid::fractal(257, 2, 0.5).save(&lab, "map.r32");
    lab.write("read_capture.py", include_str!("support/read_capture.py"));
    let camera = Camera::new([1200.0, 500.0, 300.0], 0.0, -20.0);
    let scene = format!(
        "map.r32 --set terrain.spacing=10 --set window.size=[96,54] --set lod.grid=16 --set view.mode=lambert {camera}"
    );
    let [drawn, dispatched, culled] = ["rasterizer=hardware", "rasterizer=compute", "cull_triangles=true"].map(|way| {
        lab.ok(&format!("tharsis capture {scene} --set gpu.{way} -o frame.rdc"));
        let printed = lab.ok("/usr/bin/python3 read_capture.py frame.rdc").out;
        let capture: serde_json::Value = serde_json::from_str(&printed).unwrap();
        // Those of patches have a LOD's label inside the pass's.
        let of_patches = capture["actions"].as_array().unwrap().iter().filter(|action| action["labels"][1].is_string());
        let pushes: Vec<_> =
            of_patches.clone().map(|action| (action["labels"].clone(), numbers(&action["pushed"]))).collect();
        let index_count: f64 = of_patches.map(|action| numbers(&action["indices"])[1]).sum();
        (pushes, index_count)
    });
    let (pushes, index_count) = drawn;
    assert!(pushes.len() > 3 && pushes[0].1.len() == 12);
    assert_eq!(pushes, dispatched.0);
    assert_eq!(pushes, culled.0);
    assert!(culled.1 > 0.0 && culled.1 < 0.7 * index_count, "{} of {index_count} indices are left", culled.1);
}

#[test]
fn without_renderdoc_the_error_says_how_to_get_it() {
    let lab = Lab::new();
    Grid::fractal(9, 2, 0.5).save(&lab, "map.r32");
    // The layer's manifest names this variable as its off switch.
    let manifest = lab.json("/usr/share/vulkan/implicit_layer.d/renderdoc_capture.json");
    let switch = manifest["layer"]["disable_environment"].as_object().unwrap().keys().next().unwrap();
    lab.run(&format!("env {switch}=1 tharsis capture map.r32 --set window.size=[8,8] -o a.rdc"))
        .failed(1, &["renderdoc.org"]);
    assert!(!lab.path("a.rdc").exists());
}

#[test]
fn on_a_wayland_desktop_the_window_takes_x11_and_captures_by_setting_and_by_key() {
    let lab = Lab::new();
    Grid::fractal(65, 2, 0.5).save(&lab, "map.r32");
    let desktop = Desktop::new(&lab);
    let (mut viewer, _) = desktop
        .open("env WAYLAND_DISPLAY=wayland-none tharsis map.r32 --set window.size=[160,120] --set gpu.capture_frame=2");
    viewer.wait_for("captured capture-1.rdc");
    desktop.ok("xdotool key F12");
    viewer.wait_for("captured capture-2.rdc");
    desktop.ok("xdotool key Escape");
    viewer.finish().succeeded();
    assert!(lab.read("capture-1.rdc").starts_with(b"RDOC") && lab.read("capture-2.rdc").starts_with(b"RDOC"));
}
