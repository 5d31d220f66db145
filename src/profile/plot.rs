//! Frame times of two runs as an SVG.

use svg::node::element::{Line, Polyline, Rectangle, Text};

use super::report::Report;

const LEFT: f32 = 64.0;
const TOP: f32 = 56.0;
const WIDTH: f32 = 860.0;
const HEIGHT: f32 = 320.0;
const COLORS: [&str; 2] = ["#1f6fb4", "#d9640f"];

pub fn svg(names: [&str; 2], reports: [&Report; 2]) -> String {
    let frames = reports.map(|report| report.frame_times_ms.len()).into_iter().fold(2, usize::max) - 1;
    // Scaled so that a few spikes do not flatten the rest; they are cut off at the top.
    let rough_ms =
        reports.map(|report| report.timings.frame_ms.p99 as f32 * 1.3).into_iter().fold(1e-3, f32::max) / 4.0;
    let decade = 10f32.powf(rough_ms.log10().floor());
    let top_ms = (rough_ms / decade).ceil() * decade * 4.0;
    let text = |x: f32, y: f32, anchor: &str, words: String| {
        Text::new(words).set("x", x).set("y", y).set("text-anchor", anchor)
    };

    let mut document = svg::Document::new()
        .set("viewBox", (0, 0, LEFT + WIDTH + 36.0, TOP + HEIGHT + 48.0))
        .set("font-family", "sans-serif")
        .set("font-size", 13)
        .add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white"))
        .add(text(LEFT + WIDTH / 2.0, TOP + HEIGHT + 40.0, "middle", "frame".to_owned()))
        .add(text(LEFT - 8.0, TOP - 16.0, "end", "ms".to_owned()));
    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let y = TOP + HEIGHT * (1.0 - share);
        document = document
            .add(Line::new().set("x1", LEFT).set("x2", LEFT + WIDTH).set("y1", y).set("y2", y).set("stroke", "#ddd"))
            .add(text(
                LEFT - 8.0,
                y + 4.0,
                "end",
                format!("{:.*}", (-decade.log10()).round().max(0.0) as usize, top_ms * share),
            ))
            .add(text(LEFT + WIDTH * share, TOP + HEIGHT + 20.0, "middle", format!("{:.0}", frames as f32 * share)));
    }
    for (((name, report), color), y) in names.into_iter().zip(reports).zip(COLORS).zip([20.0, 38.0]) {
        let point = |(frame, ms): (usize, &f32)| {
            format!(
                "{:.1},{:.1}",
                LEFT + WIDTH * frame as f32 / frames as f32,
                TOP + HEIGHT * (1.0 - (ms / top_ms).min(1.0))
            )
        };
        let points: Vec<String> = report.frame_times_ms.iter().enumerate().map(point).collect();
        let name: String = name.chars().filter(|letter| !letter.is_control()).collect();
        document = document
            .add(
                Polyline::new()
                    .set("points", points.join(" "))
                    .set("fill", "none")
                    .set("stroke", color)
                    .set("opacity", 0.85),
            )
            .add(
                text(LEFT, y, "start", format!("{name}: mean {:.3} ms", report.timings.frame_ms.mean))
                    .set("fill", color),
            );
    }
    document.to_string()
}
