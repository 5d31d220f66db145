//! Frame times of two runs as an SVG.

use svg::Document;
use svg::node::element::{Line, Polyline, Rectangle, Text};

use super::report::Report;

// The area inside the axes, in pixels. Margins and the offsets of labels are chosen by eye.
const LEFT: f32 = 64.0;
const TOP: f32 = 56.0;
const WIDTH: f32 = 860.0;
const HEIGHT: f32 = 320.0;
const RIGHT: f32 = LEFT + WIDTH;
const BOTTOM: f32 = TOP + HEIGHT;

/// Each axis is labelled at the ends of this many steps.
const STEPS: u8 = 4;
/// The time axis reaches this multiple of the p99. Spikes are cut off there, so that they do not flatten the rest.
const HEADROOM: f32 = 1.3;
const LEAST_TOP_MS: f32 = 1e-3;

// One for each run.
const COLORS: [&str; 2] = ["#1f6fb4", "#d9640f"];
const LEGEND_Y: [f32; 2] = [20.0, 38.0];

/// The text of an SVG file that plots both runs on the same axes.
pub fn svg(names: [&str; 2], reports: [&Report; 2]) -> String {
    let axes = Axes::fitting(reports);
    let mut document = axes.draw(blank_page());
    for (run, report) in reports.into_iter().enumerate() {
        let curve = axes.curve(&report.frame_times_ms).set("stroke", COLORS[run]);
        let legend = legend(names[run], report, LEGEND_Y[run]).set("fill", COLORS[run]);
        document = document.add(curve).add(legend);
    }
    document.to_string()
}

struct Axes {
    last_frame: usize,
    top_ms: f32,
    /// Enough to write a step of time.
    decimals: usize,
}

impl Axes {
    fn fitting(reports: [&Report; 2]) -> Self {
        // Two frames at least, so that the axis has a length.
        let mut frames = 2;
        let mut needed_ms = LEAST_TOP_MS;
        for report in reports {
            frames = frames.max(report.frame_times_ms.len());
            needed_ms = needed_ms.max(report.timings.frame_ms.p99 as f32 * HEADROOM);
        }
        // A step is rounded up to one significant digit.
        let rough_step_ms = needed_ms / f32::from(STEPS);
        let decade = 10f32.powf(rough_step_ms.log10().floor());
        let step_ms = (rough_step_ms / decade).ceil() * decade;
        let decimals = (-decade.log10()).round().max(0.0) as usize;
        Self { last_frame: frames - 1, top_ms: step_ms * f32::from(STEPS), decimals }
    }

    fn draw(&self, mut document: Document) -> Document {
        document = document.add(text(LEFT + WIDTH / 2.0, BOTTOM + 40.0, "middle", "frame"));
        document = document.add(text(LEFT - 8.0, TOP - 16.0, "end", "ms"));
        for step in 0..=STEPS {
            let share = f32::from(step) / f32::from(STEPS);
            let x = LEFT + WIDTH * share;
            let y = TOP + HEIGHT * (1.0 - share);
            let time = format!("{:.*}", self.decimals, self.top_ms * share);
            let frame = format!("{:.0}", self.last_frame as f32 * share);
            let rule = Line::new().set("x1", LEFT).set("x2", RIGHT).set("y1", y).set("y2", y).set("stroke", "#ddd");
            document = document.add(rule);
            document = document.add(text(LEFT - 8.0, y + 4.0, "end", &time));
            document = document.add(text(x, BOTTOM + 20.0, "middle", &frame));
        }
        document
    }

    fn curve(&self, frame_times_ms: &[f32]) -> Polyline {
        let mut points = Vec::with_capacity(frame_times_ms.len());
        for (frame, time_ms) in frame_times_ms.iter().enumerate() {
            let share = (time_ms / self.top_ms).min(1.0);
            let x = LEFT + WIDTH * frame as f32 / self.last_frame as f32;
            let y = TOP + HEIGHT * (1.0 - share);
            points.push(format!("{x:.1},{y:.1}"));
        }
        Polyline::new().set("points", points.join(" ")).set("fill", "none").set("opacity", 0.85)
    }
}

fn blank_page() -> Document {
    let background = Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white");
    Document::new()
        .set("viewBox", (0, 0, RIGHT + 36.0, BOTTOM + 48.0))
        .set("font-family", "sans-serif")
        .set("font-size", 13)
        .add(background)
}

fn legend(name: &str, report: &Report, y: f32) -> Text {
    // XML cannot hold most control characters.
    let name: String = name.chars().filter(|letter| !letter.is_control()).collect();
    let mean_ms = report.timings.frame_ms.mean;
    text(LEFT, y, "start", &format!("{name}: mean {mean_ms:.3} ms"))
}

fn text(x: f32, y: f32, anchor: &str, words: &str) -> Text {
    Text::new(words).set("x", x).set("y", y).set("text-anchor", anchor)
}
