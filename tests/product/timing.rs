//! The figures of `bench` against clocks of the test's own, its trace, and `sweep`.

use std::time::Instant;

use serde_json::Value;

use crate::support::*;

const HILLS: &str = "map.r32 --set terrain.spacing=10 --set window.size=[160,90] --set view.mode=lambert";

fn lab_with_hills() -> Lab {
    let lab = Lab::new();
    Grid::fractal(513, 2, 0.5).save(&lab, "map.r32");
    lab
}

fn column(csv: &str, name: &str) -> Vec<f64> {
    let mut lines = csv.lines();
    let index = lines.next().unwrap().split(',').position(|title| title == name).unwrap();
    lines.map(|line| line.split(',').nth(index).unwrap().parse().unwrap_or(0.0)).collect()
}

fn spans<'a>(trace: &'a Value, category: &'a str) -> impl Iterator<Item = &'a Value> {
    trace["traceEvents"].as_array().unwrap().iter().filter(move |event| event["ph"] == "X" && event["cat"] == category)
}

fn start_and_end_ms(span: &Value) -> [f64; 2] {
    let start_us = span["ts"].as_f64().unwrap();
    [start_us / 1e3, (start_us + span["dur"].as_f64().unwrap()) / 1e3]
}

fn total_ms(trace: &Value, category: &str, name: &str) -> f64 {
    spans(trace, category).filter(|span| span["name"] == name).map(|span| span["dur"].as_f64().unwrap() / 1e3).sum()
}

/// All are bounds that hold on a machine of any speed, under any load.
#[test]
fn every_time_in_a_report_fits_the_clocks_around_it() {
    let lab = lab_with_hills();
    let path = Camera::path(&[1000.0, 2000.0].map(|north| Camera::new([2500.0, north, 400.0], 0.0, -20.0)));
    let options = "--set gpu.frames_in_flight=8 --still 12 --samples 0 --json a.json --csv a.csv --trace trace.json";
    let started = Instant::now();
    lab.ok(&format!("tharsis bench {HILLS} {path} {options}"));
    let process_ms = started.elapsed().as_secs_f64() * 1e3;
    let report = lab.json("a.json");
    let csv = lab.text("a.csv");
    let trace = lab.json("trace.json");

    // No frame is free for being among the first in flight.
    let frames_ms = column(&csv, "frame_ms");
    let gpu_ms = column(&csv, "gpu_ms");
    assert!(
        frames_ms.len() == 24 && frames_ms.iter().zip(&gpu_ms).all(|(frame, gpu)| *frame >= gpu * 0.999 && *gpu > 0.0)
    );

    // The GPU's timestamps, the CPU's clock and the test's own each lie inside the next.
    let mut timed_ms = 0.0;
    for (pose, frames_ms) in frames_ms.chunks(12).enumerate() {
        let wall_ms = report["poses"][pose]["wall_ms"].as_f64().unwrap() * 12.0;
        let sum_ms: f64 = frames_ms.iter().sum();
        assert!(sum_ms <= wall_ms * 1.001 && sum_ms > wall_ms * 0.6, "{frames_ms:?} in {wall_ms} ms");
        timed_ms += wall_ms;
    }
    assert!(report["first_frame_ms"].as_f64().unwrap() + timed_ms < process_ms);

    // The report sums up the rows.
    for name in ["frame", "gpu", "select", "record", "submit", "stream", "upload", "wait"] {
        let mut times_ms = column(&csv, &format!("{name}_ms"));
        times_ms.sort_by(f64::total_cmp);
        let expected = [times_ms.iter().sum::<f64>() / 24.0, times_ms[11], times_ms[22], times_ms[23], times_ms[23]];
        let found =
            ["mean", "p50", "p95", "p99", "max"].map(|rank| report[format!("{name}_ms")][rank].as_f64().unwrap());
        assert_near(&found, &expected, 1e-3);
        assert!(expected[0] * 24.0 <= timed_ms * 1.001, "{name}");
    }

    // The trace's passes are the report's, and its zones take a second look at the CPU's work.
    for (pass, times) in report["passes_ms"].as_object().unwrap() {
        assert_near(&[total_ms(&trace, "gpu", pass)], &[times["mean"].as_f64().unwrap() * 24.0], 1e-3);
    }
    for name in ["select", "stream", "record", "submit"] {
        assert_eq!(spans(&trace, "cpu").filter(|span| span["name"] == name).count(), 24, "{name}");
    }
    let on_frame_thread_ms: f64 =
        ["record_ms", "submit_ms", "upload_ms", "wait_ms"].iter().flat_map(|name| column(&csv, name)).sum();
    assert!(on_frame_thread_ms <= total_ms(&trace, "cpu", "frame"));
}

#[test]
fn a_flight_reports_streaming_apart_from_the_mesh_and_traces_its_loads() {
    let lab = lab_with_hills();
    let path = Camera::path(&[1000.0, 1100.0].map(|north| Camera::new([2500.0, north, 400.0], 0.0, -30.0)));
    let options = "--set streaming.delay_ms=3 --set lod.pixel_error=0.1 --lockstep --fps 40 --warmup 0 --samples 41";
    let printed = lab.ok(&format!("tharsis bench {HILLS} {path} {options} --json a.json --trace trace.json")).out;
    assert_has(&printed, &["px at worst once loaded", "px as streamed", "MB of GPU memory: "]);
    let report = lab.json("a.json");
    let errors_px =
        |frame: usize| ["p99_px", "mesh_p99_px"].map(|name| report["samples"][frame][name].as_f64().unwrap());
    let [streamed_px, mesh_px] = errors_px(0);
    assert!(streamed_px > 1.5 * mesh_px, "{streamed_px} px cold, and {mesh_px} px loaded");
    assert_near(&errors_px(40), &[errors_px(40)[1]; 2], 0.01);
    assert!(
        report["gpu_memory_bytes"]["height tiles"].as_u64() > report["peak_tile_bytes"].as_u64().map(|bytes| bytes / 4)
    );

    let trace = lab.json("trace.json");
    let loads: Vec<[f64; 2]> =
        spans(&trace, "cpu").filter(|span| span["name"] == "load tile").map(start_and_end_ms).collect();
    assert!(!loads.is_empty() && loads.iter().all(|[start_ms, end_ms]| end_ms - start_ms >= 3.0), "{loads:?}");
    let passes: Vec<[f64; 2]> = spans(&trace, "gpu").map(start_and_end_ms).collect();
    assert!(passes.windows(2).all(|pair| pair[1][0] >= pair[0][1] - 1e-6));
    // On one clock, the GPU ends the last frame after the CPU began it.
    let last_frame = spans(&trace, "cpu").filter(|span| span["name"] == "frame").last().unwrap();
    assert!(passes.last().unwrap()[1] > start_and_end_ms(last_frame)[0]);
}

#[test]
fn a_benchmark_stays_above_coarse_ground_at_a_pose_and_lifts_a_buried_camera() {
    let lab = Lab::new();
    // The coarsest tile has no sample in this pit.
    Grid::new(1025, 1025, |x, y| if x == 513.0 && y == 513.0 { -30.0 } else { 0.0 }).save(&lab, "map.r32");
    let in_pit = Camera::new([5130.0, 5130.0, -25.0], 0.0, -90.0);
    let buried = "--set camera.position=[2000,2000,-25] --set camera.pitch=-90";
    for options in [format!("{} --lockstep --fps 1", Camera::path(&[in_pit; 2])), format!("{buried} --still 1")] {
        lab.ok(&format!("tharsis bench {HILLS} {options} --warmup 0 --samples 2 --json a.json"));
        let first = &lab.json("a.json")["samples"][0];
        assert!(first["holes"] == 0 && first["p99_px"].is_number(), "{options}: {} holes", first["holes"]);
    }
}

#[test]
fn a_sweep_runs_every_combination_and_marks_the_best() {
    let lab = lab_with_hills();
    let camera = Camera::new([2500.0, 1000.0, 400.0], 0.0, -20.0);
    let varied = "--vary lod.pixel_error=0.2,4 --vary 'window.size=[64,36], [96,54]'";
    let outputs = "--json a.json --csv a.csv --svg a.svg";
    let printed = lab
        .ok(&format!("tharsis sweep {HILLS} {camera} {varied} --set lod.grid=16 --still 2 --repeat 2 {outputs}"))
        .out;
    let sweep = lab.json("a.json");
    let runs = sweep["runs"].as_array().unwrap();
    let settings: Vec<String> = runs.iter().map(|run| run["settings"].to_string()).collect();
    assert_eq!(settings.len(), 4);
    assert_eq!(settings[2], r#"{"lod.pixel_error":4.0,"window.size":[64,36]}"#);
    assert!(runs.iter().all(|run| run["frame_ms"].as_f64() > Some(0.0) && run["report"]["runs"][1].is_object()));
    assert!(runs[1]["p99_error_px"].as_f64() < runs[3]["p99_error_px"].as_f64());

    let plot = lab.text("a.svg");
    assert_eq!((plot.matches("<circle").count(), lab.text("a.csv").lines().count()), (4, 5));
    for run in runs {
        let caption = format!("{}: {:.3} ms", run["number"], run["frame_ms"].as_f64().unwrap());
        assert_eq!([plot.contains(&caption), printed.contains(&caption)], [run["best"] == true; 2]);
    }
    assert!(runs.iter().any(|run| run["best"] == true));

    lab.refuses(&format!("tharsis sweep {HILLS} --vary lod.grid=15,17"), &["lod.grid must be"]);
    lab.refuses(&format!("tharsis sweep {HILLS} --vary lod.grid=16,"), &["lod.grid=16,32,64"]);
    lab.refuses(&format!("tharsis sweep {HILLS} --vary lod.grid=16 --vary lod.grid=32"), &["twice"]);
    lab.refuses(&format!("tharsis sweep {HILLS} --vary gpu.validation=true,false"), &["one GPU"]);
}
