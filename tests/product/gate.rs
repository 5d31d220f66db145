//! `compare`, and the regressions that it must and must not find.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

const SMALL: &str = "map.r32 --set terrain.spacing=10 --set window.size=[48,32] --set view.shadows=false";

fn released_report(lab: &Lab) -> Value {
    lab.json(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/report1.json"))
}

/// The released report, with each repeat's value of one of its times replaced.
fn with_repeats(lab: &Lab, pointer: &str, times_ms: &[f64]) -> Value {
    let mut report = released_report(lab);
    let repeat = |ms: &f64| {
        let mut run = report["runs"][0].clone();
        *run.pointer_mut(pointer).unwrap() = (*ms).into();
        run
    };
    report["runs"] = times_ms.iter().map(repeat).collect();
    report
}

#[test]
fn compare_shows_the_ratio_plots_each_and_fails_on_a_regression() {
    let lab = Lab::new();
    let mut report = lab.json(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/report1.json"));
    for (name, mean, grid) in [("a.json", 2.0, 32), ("<b>&.json", 3.0, 16)] {
        report["scene"]["lod"]["grid"] = grid.into();
        report["frame_ms"]["mean"] = mean.into();
        report["runs"][0]["frame_ms"]["mean"] = (mean * 0.99).into();
        report["runs"][1]["frame_ms"]["mean"] = (mean * 1.01).into();
        lab.write(name, report.to_string());
    }
    let table = lab.ok("tharsis compare a.json '<b>&.json' --svg plot.svg --fail-above 60").out;
    assert_has(&table, &["lod.grid: 32 in A, 16 in B", "1.50  1.411 to 1.594", "50.0% more"]);
    assert_has(&lab.text("plot.svg"), &["&lt;b&gt;&amp;.json"]);
    assert_eq!(lab.text("plot.svg").matches("<polyline").count(), 2);
    lab.run("tharsis compare a.json '<b>&.json' --fail-above 5").failed(1, &["regression"]);

    for sample in report["samples"].as_array_mut().unwrap() {
        sample["mesh_p99_px"] = 1.0.into();
    }
    lab.write("fine.json", report.to_string());
    report["samples"][0]["mesh_p99_px"] = 1.3.into();
    report["samples"][0]["p99_px"] = 1.3e3.into();
    lab.write("coarse.json", report.to_string());
    let table = lab.ok("tharsis compare a.json fine.json coarse.json --svg plot.svg").out;
    assert_has(&table, &["lod.grid: 32 in A, 16 in B, 16 in C", "C/A", "C takes 50.0% more"]);
    assert_eq!(lab.text("plot.svg").matches("<polyline").count(), 3);
    lab.ok("tharsis compare fine.json coarse.json --fail-error-above 35");
    lab.run("tharsis compare fine.json fine.json coarse.json --fail-error-above 25")
        .failed(1, &["C has an error of 1.30"]);
    lab.refuses("tharsis compare a.json fine.json --fail-error-above 25", &["a.json has no error of the mesh"]);
    lab.refuses("tharsis compare a.json plot.svg", &["plot.svg", "not a report"]);
}

#[test]
fn one_slow_repeat_hides_no_slowdown_of_a_frame_a_percentile_or_a_pass() {
    let lab = Lab::new();
    let times_ms = [10.0, 10.1, 9.9, 10.05, 14.0];
    for (pointer, name) in
        [("/frame_ms/mean", "frame"), ("/frame_ms/p99", "p99"), ("/passes_ms/terrain/p95", "terrain.p95")]
    {
        lab.write("a.json", with_repeats(&lab, pointer, &times_ms).to_string());
        lab.write("b.json", with_repeats(&lab, pointer, &times_ms.map(|ms| ms * 1.1)).to_string());
        let gate = format!("--fail-above 5 --gate-on gpu --gate-on {name} --json out.json");
        lab.run(&format!("tharsis compare a.json b.json {gate}")).failed(1, &["B takes 10.0% more time"]);
        assert_eq!(lab.json("out.json")["passed"], false);
        lab.ok(&format!("tharsis compare b.json a.json {gate}"));
        lab.ok("tharsis compare a.json b.json --fail-above 5 --gate-on cpu_select");
    }
    lab.refuses("tharsis compare a.json b.json --fail-above 5 --gate-on fog", &["fog", "gpu_terrain"]);

    // Its reader has gone before it writes.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = lab.command("tharsis compare a.json b.json --fail-above 5 --gate-on terrain.p95");
    assert_eq!(command.stdout(writer).stderr(Stdio::null()).status().unwrap().code(), Some(1));
}

#[test]
fn a_gate_refuses_other_work_and_takes_other_ways_to_draw() {
    let lab = Lab::new();
    lab.write("a.json", released_report(&lab).to_string());
    let changes = [
        ("/scene/window/size", json!([7, 7]), Some("window.size")),
        ("/scene/path", json!([]), Some("path")),
        ("/scene/view/shadows", json!(false), Some("view.shadows")),
        ("/device", json!("Voodoo"), Some("the GPU")),
        ("/frame_times_ms", json!([1.0]), Some("the number of frames")),
        ("/scene/lod/pixel_error", json!(3.0), None),
        ("/scene/streaming/memory_mb", json!(77), None),
    ];
    for (pointer, value, cause) in changes {
        let mut report = released_report(&lab);
        assert_ne!(std::mem::replace(report.pointer_mut(pointer).unwrap(), value.clone()), value);
        lab.write("b.json", report.to_string());
        let gate = "tharsis compare a.json b.json --fail-above 5";
        if let Some(cause) = cause {
            lab.refuses(gate, &[cause, "--allow-unlike"]);
            assert_has(&lab.ok(&format!("{gate} --allow-unlike")).out, &["but they differ in", cause]);
        } else {
            lab.ok(gate);
        }
    }
}

#[test]
fn a_sweep_outlives_a_bad_value_and_the_gate_sees_its_pictures() {
    let lab = Lab::new();
    Grid::fractal(33, 2, 0.3).save(&lab, "map.r32");
    let shader = "#version 450\n#include \"user/pass.glsl\"\nlayout(local_size_x = 8, local_size_y = 8) in;\n\
        void main() { if (gl_GlobalInvocationID.x < params.columns) imageStore(picture, ivec2(gl_GlobalInvocationID), vec4(0)); }";
    lab.write("black.comp", shader);
    let pass = r#"--set 'pass=[{shader="black.comp",after="resolve"}]'"#;
    let sweep = format!("tharsis sweep {SMALL} {pass} --vary shader.params.columns=0,many,12 --still 1 --repeat 1");
    assert_has(&lab.ok(&format!("{sweep} --json s.json")).out, &["skipped shader.params.columns=many", "25.0%"]);

    assert_has(&lab.ok("tharsis compare s.json").out, &["gpu black mean", "25.00% of its pixels differ"]);
    lab.run("tharsis compare s.json#1 s.json#3 --fail-image-above 24").failed(1, &["differs in 25.00%"]);
    lab.ok("tharsis compare s.json#1 s.json#3 --fail-image-above 25");
    lab.ok("tharsis compare s.json s.json --fail-image-above 0 --fail-above 0 --json out.json");
    assert_eq!(lab.json("out.json")["comparisons"][1]["report"], "s.json#3");
    lab.refuses("tharsis compare s.json#1 s.json#2", &["no sweep with a run 2"]);
}

#[test]
fn the_gate_sees_the_passes_that_only_sequences_run() {
    let lab = Lab::new();
    Grid::fractal(65, 1, 0.8).save(&lab, "map.r32");
    let scene = "map.r32 --set window.size=[32,24] --set sun.elevation=10 --set view.atmosphere=none --still 1";
    lab.ok(&format!("tharsis bench {scene} --json a.json"));
    for file in ["antialias/antialias.comp", "shadows/tile_light.comp"] {
        let text = lab.text(&format!("{}/shaders/{file}", env!("CARGO_MANIFEST_DIR")));
        let (folder, _) = file.split_once('/').unwrap();
        std::fs::create_dir_all(lab.path(&format!("{folder}/{folder}"))).unwrap();
        let spoilt = "#define imageStore(image, at, value) imageStore(image, at, (value) * 0)\nvoid main()";
        lab.write(&format!("{folder}/{file}"), text.replace("void main()", spoilt));
        lab.ok(&format!("tharsis bench {scene} --set gpu.shaders={folder} --json b.json"));
        lab.run("tharsis compare a.json b.json --fail-image-above 1").failed(1, &["of its pixels"]);
    }
    lab.ok(&format!("tharsis bench {scene} --warmup 0 --set gpu.reuse_depth=true --json b.json"));
    lab.ok("tharsis compare a.json b.json --fail-image-above 0");
    lab.ok(&format!("tharsis bench {scene} --set view.antialiasing=none --json b.json"));
    lab.refuses("tharsis compare a.json b.json --fail-above 5 --gate-on 'gpu antialias'", &["of the baseline alone"]);
}

#[test]
fn the_worst_frames_are_those_of_all_repeats_and_each_can_be_replayed() {
    let lab = Lab::new();
    Grid::fractal(33, 2, 0.3).save(&lab, "map.r32");
    let bench = format!("tharsis bench {SMALL} --set view.mode=lambert --warmup 0 --samples 0");
    lab.ok(&format!("{bench} --fps 2 --repeat 6 --json a.json --csv a.csv"));
    let report = lab.json("a.json");
    let worst = report["worst_frames"].as_array().unwrap();
    let slowest_on_gpu_ms = column_of(&lab.text("a.csv"), "gpu_ms").into_iter().fold(0.0, f64::max);
    assert!(worst[0]["frame_ms"].as_f64().unwrap() >= slowest_on_gpu_ms * 0.999);
    for frame in worst {
        assert_eq!(frame["capture"].as_str().unwrap().contains("--run"), frame["run"] != 5);
        lab.ok(&format!("{bench} --replay a.json --run {}", frame["run"]));
    }
    assert_has(&lab.ok(&format!("{bench} --fps 2")).out, &["--replay", "last-bench.json"]);
}
