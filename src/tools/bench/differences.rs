//! Where two reports differ in their settings, and whether that makes their work unlike.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Report;
use super::report::{DEBUG_BUILD, VALIDATION_ON, WAITS_FOR_TILES};

/// These say how a scene is drawn, which is what a benchmark is there to vary. All other keys say what is drawn.
const WAYS_TO_DRAW: [&str; 13] = [
    "lod",
    "gpu",
    "streaming",
    "shader",
    "pass",
    "sensor",
    "terrain.projection",
    "terrain.on_demand",
    "view.antialiasing",
    "view.samples",
    "window.panel",
    "window.continuous",
    "extends",
];

/// Times do not compare if only one report has a warning that starts with one of these.
const WAYS_TO_RUN: [&str; 3] = [DEBUG_BUILD, VALIDATION_ON, WAITS_FOR_TILES];

/// Each dotted key in which the scenes differ, with its value in each. A list counts as one key.
pub fn in_scenes<'a>(reports: &[&'a Report]) -> Vec<(String, Vec<&'a Value>)> {
    let mut found = Vec::new();
    collect("", reports.iter().map(|report| &report.scene).collect(), &mut found);
    found
}

fn collect<'a>(key: &str, values: Vec<&'a Value>, found: &mut Vec<(String, Vec<&'a Value>)>) {
    if values.iter().all(|value| *value == values[0]) {
        return;
    }
    if !values.iter().all(|value| value.is_object()) {
        return found.push((key.to_owned(), values));
    }
    let names: BTreeSet<&String> =
        values.iter().filter_map(|value| value.as_object()).flat_map(|table| table.keys()).collect();
    for name in names {
        let members = values.iter().map(|value| &value[name]).collect();
        collect(format!("{key}.{name}").trim_start_matches('.'), members, found);
    }
}

/// The keys in which two benchmarks were given different things to draw.
pub fn in_work(baseline: &Report, other: &Report) -> Vec<String> {
    let view_keys = |report: &Report| report.scene["view"].as_object().map(|view| view.len());
    let is_one_release = view_keys(baseline) == view_keys(other);
    let mut keys = Vec::new();
    for (key, values) in in_scenes(&[baseline, other]) {
        let is_way_to_draw = WAYS_TO_DRAW.iter().any(|way| key == *way || key.starts_with(&format!("{way}.")));
        // Another release has other keys, and leaves others unset. A list that is absent is empty in all.
        let may_be_unset = !is_one_release && key.contains('.');
        if !is_way_to_draw && !is_alike(values[0], values[1], may_be_unset, is_one_release) {
            keys.push(key);
        }
    }
    if baseline.frame_times_ms.len() != other.frame_times_ms.len() && baseline.poses.is_empty() {
        keys.push("the number of frames".to_owned());
    }
    keys
}

/// Strings compare by their file names alone, since another checkout has its files in other folders.
fn is_alike(one: &Value, two: &Value, may_be_unset: bool, is_one_release: bool) -> bool {
    let inner = |one, two| is_alike(one, two, !is_one_release, is_one_release);
    match (one, two) {
        (Value::Null, _) | (_, Value::Null) if may_be_unset => true,
        (Value::String(one), Value::String(two)) => one.rsplit(['/', '\\']).next() == two.rsplit(['/', '\\']).next(),
        (Value::Array(one), Value::Array(two)) => {
            one.len() == two.len() && one.iter().zip(two).all(|(a, b)| inner(a, b))
        }
        (Value::Object(first), Value::Object(second)) => {
            first.keys().chain(second.keys()).all(|key| inner(&one[key], &two[key]))
        }
        _ => one == two,
    }
}

/// The differences outside the scene that keep the times of two benchmarks from comparing.
pub fn in_conditions(baseline: &Report, other: &Report) -> Vec<String> {
    let mut causes = Vec::new();
    if baseline.device != other.device {
        causes.push("the GPU".to_owned());
    }
    for way in WAYS_TO_RUN {
        let holds = |report: &Report| report.warnings.iter().any(|warning| warning.starts_with(way));
        causes.extend((holds(baseline) != holds(other)).then(|| format!("the warning {way:?}")));
    }
    let is_in_a_window = |report: &Report| report.timings.passes_ms.contains_key("output");
    causes.extend((is_in_a_window(baseline) != is_in_a_window(other)).then(|| "--window".to_owned()));
    causes
}
