//! A profile as a table and as a chart, with the labelled points that lie on it.

use std::io::Write;

use anyhow::Result;
use glam::DVec2;

use super::{Profile, Station, metres};
use crate::tools::chart::{Axis, COLORS, Chart};

/// A label, at one of a profile's stations.
pub struct Mark {
    pub station: usize,
    pub label: String,
}

/// A void has an empty cell. There is a column of labels only if there are any.
pub fn write_csv(profile: &Profile, marks: &[Mark], out: &mut dyn Write) -> Result<()> {
    let columns = if marks.is_empty() { 4 } else { 5 };
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(&["distance_m", "x", "y", "height_m", "label"][..columns])?;
    for (index, station) in profile.stations.iter().enumerate() {
        let labels: Vec<&str> = marks.iter().filter(|mark| mark.station == index).map(|mark| &*mark.label).collect();
        let cells = [
            rounded(station.distance_m, 4),
            rounded(station.point.x, 10),
            rounded(station.point.y, 10),
            if station.height_m.is_nan() { String::new() } else { station.height_m.to_string() },
            as_text(labels.join("; ")),
        ];
        table.write_record(&cells[..columns])?;
    }
    Ok(out.write_all(&table.into_inner()?)?)
}

pub(super) fn rounded(number: f64, decimals: i32) -> String {
    let scale = 10f64.powi(decimals);
    ((number * scale).round() / scale).to_string()
}

/// A spreadsheet would run a cell that starts like a formula.
pub(super) fn as_text(label: String) -> String {
    if label.starts_with(['=', '+', '-', '@']) { format!("'{label}") } else { label }
}

pub fn svg(profile: &Profile, marks: &[Mark]) -> String {
    let length_m = profile.length_m();
    let (unit, unit_m) = if length_m >= 2000.0 { ("km", 1000.0) } else { ("m", 1.0) };
    let [low_m, high_m] = profile.height_range_m().unwrap_or_default();
    let distances = Axis::linear(&format!("Distance ({unit})"), 0.0, length_m / unit_m);
    let mut chart = Chart::new(distances, Axis::linear("Height (m)", low_m, high_m));
    let exaggeration = chart.steepening() * unit_m;
    let on_chart = |station: &Station| DVec2::new(station.distance_m / unit_m, station.height_m.into());
    for run in profile.runs() {
        chart.line(run.iter().map(on_chart), COLORS[0]);
    }

    let first = profile.points[0];
    let last = profile.points[profile.points.len() - 1];
    let ends = format!("from {:.5}, {:.5} to {:.5}, {:.5}", first.x, first.y, last.x, last.y);
    let caption = format!("{} {ends}. Vertical exaggeration \u{d7}{exaggeration:.1}.", metres(length_m, 1));
    chart.caption(&caption, "black");
    if profile.stations.iter().any(|station| station.height_m.is_nan()) {
        chart.caption("Gaps have no data.", "black");
    }
    for (number, mark) in (1..).zip(marks) {
        let station = &profile.stations[mark.station];
        if !station.height_m.is_nan() {
            chart.dot(on_chart(station), COLORS[1], &number.to_string());
        }
        chart.caption(&format!("{number}  {}, at {}", mark.label, metres(station.distance_m, 1)), COLORS[1]);
    }
    chart.into_svg()
}
