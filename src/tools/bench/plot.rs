//! The plots of `compare` and `sweep`, as the text of SVG files.

use glam::DVec2;

use super::compare::Named;
use super::{Run, Sweep};
use crate::tools::chart::{Axis, COLORS, Chart};

/// The time axis reaches this multiple of the p99. Spikes are cut off there, so that they do not flatten the rest.
const HEADROOM: f64 = 1.3;
const LEAST_MS: f64 = 1e-3;
const BEST_COLOR: &str = COLORS[1];
const BEATEN_COLOR: &str = "#8a94a0";

/// Each report's last run, frame by frame.
pub fn frame_times(reports: &[Named]) -> String {
    let mut most_frames = 1;
    let mut top_ms = LEAST_MS;
    for Named { report, .. } in reports {
        most_frames = most_frames.max(report.frame_times_ms.len());
        top_ms = top_ms.max(report.timings.frame_ms.p99 * HEADROOM);
    }
    let mut chart = Chart::new(Axis::linear("frame", 0.0, (most_frames - 1) as f64), Axis::linear("ms", 0.0, top_ms));
    for (Named { name, report }, color) in reports.iter().zip(COLORS) {
        let times_ms = report.frame_times_ms.iter().enumerate();
        chart.line(times_ms.map(|(frame, &ms)| DVec2::new(frame as f64, ms.into())), color);
        chart.caption(&format!("{name}: mean {:.3} ms", report.timings.frame_ms.mean), color);
    }
    chart.into_svg()
}

/// Time against error. Dots are numbered as the table's rows are, and a line joins the best.
pub fn trade_offs(sweep: &Sweep) -> String {
    let place = |run: &Run| DVec2::new(run.p99_error_px.unwrap_or(0.0), run.frame_ms.max(LEAST_MS));
    let least = sweep.runs.iter().map(place).fold(DVec2::MAX, DVec2::min);
    let most = sweep.runs.iter().map(place).fold(DVec2::ZERO, DVec2::max);
    let errors = Axis::linear("p99 error of the mesh, px", 0.0, most.x);
    let times = Axis::logarithmic("mean frame time, ms", least.y, most.y);
    let mut chart = Chart::new(errors, times);

    for run in sweep.runs.iter().filter(|run| !run.best) {
        chart.dot(place(run), BEATEN_COLOR, &run.number.to_string());
    }
    let best = sweep.best();
    chart.line(best.iter().copied().map(place), BEST_COLOR);
    chart.caption(&format!("The best trade-offs on {}:", sweep.device), "black");
    for run in best {
        chart.dot(place(run), BEST_COLOR, &run.number.to_string());
        chart.caption(&format!("{}: {}", run.number, run.summary()), BEST_COLOR);
    }
    chart.into_svg()
}
