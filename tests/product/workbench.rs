//! `bench`: its report, its replay and its GPU.

use crate::support::*;

fn descent() -> String {
    let path =
        Camera::path(&[Camera::new([-72.0, -10.0, 2e6], 0.0, -90.0), Camera::new([-72.5, -10.5, 9000.0], 20.0, -30.0)]);
    format!(
        "{path} --set window.size=[64,36] --set terrain.detail=0 --set gpu.validation=true --set streaming.uploads_per_frame=2"
    )
}

#[test]
fn a_report_has_its_fields_and_replayed_arrivals_draw_identical_frames() {
    let lab = Lab::new();
    let outcome = lab.ok(&format!(
        "tharsis bench {} --set streaming.delay_ms=15 --fps 8 --warmup 1 --samples 1 --json live.json --csv live.csv",
        descent()
    ));
    assert_has(&outcome.err, &["software renderer", "validation is on"]);
    assert_has(&outcome.out, &["p99 error", "tharsis capture", "--replay live.json"]);
    let live = lab.json("live.json");
    for times in ["frame_ms", "gpu_ms", "select_ms", "record_ms"].map(|name| &live[name]) {
        let ranked = ["p50", "p95", "p99", "max"].map(|rank| times[rank].as_f64().unwrap());
        assert!(ranked[0] > 0.0 && ranked.is_sorted(), "{times}");
    }
    for pass in ["terrain", "shadows", "shade", "atmosphere"] {
        assert!(live["passes_ms"][pass]["mean"].as_f64() > Some(0.0), "{pass}");
    }
    assert!(live["samples"][0]["pipeline_statistics"]["primitives"].as_u64() > Some(0));
    assert!(live["peak_tile_bytes"].as_u64() > Some(0));
    assert!(live["scene"]["lod"]["grid"] == 32 && live["arrivals"].as_object().unwrap().len() > 3);

    // The last five columns are counts, which a replay repeats; the others hold times.
    let counts = |name: &str| {
        lab.text(name).lines().map(|line| line.rsplit(',').take(5).collect::<Vec<_>>().join(",")).collect::<Vec<_>>()
    };
    let hashes = |name: &str| {
        lab.json(name)["samples"]
            .as_array()
            .unwrap()
            .iter()
            .map(|sample| sample["image_hash"].to_string())
            .collect::<Vec<_>>()
    };
    for run in ["a", "b"] {
        lab.ok(&format!(
            "tharsis bench {} --replay live.json --warmup 1 --samples 4 {NO_HISTORY} --json {run}.json --csv {run}.csv",
            descent()
        ));
        assert_eq!(counts(&format!("{run}.csv")), counts("live.csv"));
    }
    let replayed = hashes("a.json");
    assert_eq!(replayed, hashes("b.json"));
    assert_eq!(replayed.len(), 4);
    assert_ne!(replayed[2], replayed[3]);
    assert_eq!(replayed.last(), hashes("live.json").last());
}

#[test]
fn a_request_for_a_gpu_is_obeyed_or_refused() {
    let lab = Lab::new();
    assert_has(&lab.ok("tharsis devices").out, &["llvmpipe", "software"]);
    Grid::fractal(9, 1, 1.0).save(&lab, "map.r32");
    lab.ok("tharsis bench map.r32 --set window.size=[8,8] --set view.mode=lambert --set gpu.device=LLVMpipe --still 2 --json a.json");
    let report = lab.json("a.json");
    assert!(
        report["device"].as_str().unwrap().starts_with("llvmpipe")
            && report["poses"][0]["wall_ms"].as_f64() > Some(0.0)
    );
    lab.refuses("tharsis render map.r32 --set gpu.device=Voodoo -o a.png", &["gpu.device", "llvmpipe"]);
}
