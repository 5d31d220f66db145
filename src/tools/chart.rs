//! Charts as SVG: two axes, and lines, dots and words between them.

use glam::DVec2;
use svg::Document;
use svg::node::Node;
use svg::node::element::{Circle, Line, Polyline, Rectangle, Text};

// In pixels, chosen by eye.
const LEFT: f64 = 72.0;
const TOP: f64 = 24.0;
const WIDTH: f64 = 860.0;
const HEIGHT: f64 = 340.0;
const RIGHT: f64 = LEFT + WIDTH;
const BOTTOM: f64 = TOP + HEIGHT;
const CAPTIONS_TOP: f64 = BOTTOM + 70.0;
const LINE_HEIGHT: f64 = 18.0;
/// The room that a dot's name takes.
const NAME_SIZE: DVec2 = DVec2::new(22.0, 11.0);

/// A linear axis has about this many steps.
const STEPS: f64 = 6.0;
/// Ticks stand at these times a power of ten.
const ROUND_NUMBERS: [f64; 3] = [1.0, 2.0, 5.0];

/// Told apart with any common colour blindness.
pub const COLORS: [&str; 8] = ["#1f6fb4", "#d9640f", "#00875f", "#b04f8e", "#333333", "#4aa5d6", "#a88a00", "#7a5230"];

pub struct Axis {
    title: String,
    /// Rising. The first and the last are the axis's ends.
    ticks: Vec<f64>,
    is_logarithmic: bool,
}

impl Axis {
    /// From a round number under `low` to one over `high`.
    pub fn linear(title: &str, low: f64, high: f64) -> Self {
        let span = if high > low { high - low } else { 1.0 };
        Self::stepped(title, low, high, round_step(span / STEPS))
    }

    /// From a multiple of `step` under `low` to one over `high`.
    pub fn stepped(title: &str, low: f64, high: f64, step: f64) -> Self {
        let first = (low / step).floor() as i64;
        let last = ((high / step).ceil() as i64).max(first + 1);
        let ticks = (first..=last).map(|count| count as f64 * step).collect();
        Self { title: title.to_owned(), ticks, is_logarithmic: false }
    }

    /// `low` is above 0, and `high` is finite.
    pub fn logarithmic(title: &str, low: f64, high: f64) -> Self {
        let mut ticks = Vec::new();
        for number in round_numbers_from(low) {
            if number <= low {
                ticks.clear();
            }
            ticks.push(number);
            if number > high {
                break;
            }
        }
        Self { title: title.to_owned(), ticks, is_logarithmic: true }
    }

    /// From 0 at the low end to 1 at the high end. What lies beyond is put at the end.
    fn share(&self, value: f64) -> f64 {
        let scaled = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let low = scaled(self.ticks[0]);
        let high = scaled(self.ticks[self.ticks.len() - 1]);
        ((scaled(value) - low) / (high - low)).clamp(0.0, 1.0)
    }

    fn label(&self, tick: f64) -> String {
        let least_digit = if self.is_logarithmic { tick } else { self.ticks[1] - self.ticks[0] };
        // The factor keeps 0.0999… from taking a decimal more than 0.1.
        let decimals = (-(least_digit * 1.001).log10().floor()).max(0.0) as usize;
        format!("{tick:.decimals$}")
    }
}

/// The least of 1, 2 or 5 times a power of ten that is no less than `least`, which is above 0.
pub fn round_step(least: f64) -> f64 {
    round_numbers_from(least).find(|&step| step >= least).unwrap_or(least)
}

/// 1, 2, 5, 10, 20 and so on, from the power of ten under `start`.
fn round_numbers_from(start: f64) -> impl Iterator<Item = f64> {
    let first_power = start.log10().floor() as i32;
    (first_power..f64::MAX_10_EXP).flat_map(|power| ROUND_NUMBERS.map(|number| number * 10f64.powi(power)))
}

pub struct Chart {
    x: Axis,
    y: Axis,
    document: Document,
    caption_count: u32,
    /// Where the names of dots stand on the page.
    names_at: Vec<DVec2>,
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        let background = Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white");
        let document = Document::new().set("font-family", "sans-serif").set("font-size", 13).add(background);
        let mut chart = Self { x, y, document, caption_count: 0, names_at: Vec::new() };
        chart.draw_axes();
        chart
    }

    fn draw_axes(&mut self) {
        let rule = |from: DVec2, to: DVec2| {
            Line::new().set("x1", from.x).set("y1", from.y).set("x2", to.x).set("y2", to.y).set("stroke", "#ddd")
        };
        for &tick in &self.x.ticks {
            let x = LEFT + WIDTH * self.x.share(tick);
            self.document.append(rule(DVec2::new(x, TOP), DVec2::new(x, BOTTOM)));
            self.document.append(text(DVec2::new(x, BOTTOM + 20.0), "middle", &self.x.label(tick)));
        }
        for &tick in &self.y.ticks {
            let y = BOTTOM - HEIGHT * self.y.share(tick);
            self.document.append(rule(DVec2::new(LEFT, y), DVec2::new(RIGHT, y)));
            self.document.append(text(DVec2::new(LEFT - 8.0, y + 4.0), "end", &self.y.label(tick)));
        }
        self.document.append(text(DVec2::new(LEFT + WIDTH / 2.0, BOTTOM + 42.0), "middle", &self.x.title));
        let upright = format!("translate(16 {}) rotate(-90)", TOP + HEIGHT / 2.0);
        self.document.append(text(DVec2::ZERO, "middle", &self.y.title).set("transform", upright));
    }

    /// To a tenth of a pixel, which keeps the file short.
    fn on_page(&self, point: DVec2) -> DVec2 {
        let x = LEFT + WIDTH * self.x.share(point.x);
        let y = BOTTOM - HEIGHT * self.y.share(point.y);
        (DVec2::new(x, y) * 10.0).round() / 10.0
    }

    /// How many times steeper than it is a slope looks, on linear axes of one unit.
    pub fn steepening(&self) -> f64 {
        let span = |axis: &Axis| axis.ticks[axis.ticks.len() - 1] - axis.ticks[0];
        HEIGHT / span(&self.y) / (WIDTH / span(&self.x))
    }

    pub fn lowest_y(&self) -> f64 {
        self.y.ticks[0]
    }

    fn corners(&self, points: impl Iterator<Item = DVec2>) -> String {
        let corners: Vec<String> =
            points.map(|point| self.on_page(point)).map(|at| format!("{},{}", at.x, at.y)).collect();
        corners.join(" ")
    }

    /// From a line down to the axis.
    pub fn fill_under(&mut self, line: &[DVec2], color: &str) {
        let feet = [line[line.len() - 1], line[0]].map(|end| end.with_y(self.lowest_y()));
        let corners = self.corners(line.iter().copied().chain(feet));
        self.document.append(svg::node::element::Polygon::new().set("points", corners).set("fill", color));
    }

    pub fn line(&mut self, points: impl Iterator<Item = DVec2>, color: &str) {
        let line = Polyline::new().set("points", self.corners(points)).set("fill", "none").set("stroke", color);
        self.document.append(line.set("opacity", 0.85));
    }

    /// With up to three letters beside it, which move right until they cover no others.
    pub fn dot(&mut self, point: DVec2, color: &str, name: &str) {
        let at = self.on_page(point);
        self.document.append(Circle::new().set("cx", at.x).set("cy", at.y).set("r", 4).set("fill", color));
        let mut name_at = at + DVec2::new(6.0, -5.0);
        while self.names_at.iter().any(|&other| (other - name_at).abs().cmplt(NAME_SIZE).all()) {
            name_at.x += 2.0;
        }
        self.names_at.push(name_at);
        self.document.append(text(name_at, "start", name).set("fill", color).set("font-size", 11));
    }

    /// Adds a line of words under the chart.
    pub fn caption(&mut self, words: &str, color: &str) {
        let y = CAPTIONS_TOP + LINE_HEIGHT * f64::from(self.caption_count);
        self.document.append(text(DVec2::new(LEFT, y), "start", words).set("fill", color));
        self.caption_count += 1;
    }

    pub fn into_svg(self) -> String {
        let height = CAPTIONS_TOP + LINE_HEIGHT * f64::from(self.caption_count);
        let right = self.names_at.iter().map(|at| at.x).fold(RIGHT, f64::max) + 36.0;
        self.document.set("viewBox", (0, 0, right, height)).to_string()
    }
}

fn text(at: DVec2, anchor: &str, words: &str) -> Text {
    // XML cannot hold most control characters, nor these two.
    let is_allowed = |letter: &char| !letter.is_control() && !['\u{fffe}', '\u{ffff}'].contains(letter);
    let words: String = words.chars().filter(is_allowed).collect();
    Text::new(words).set("x", at.x).set("y", at.y).set("text-anchor", anchor)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> String {
        axis.ticks.iter().map(|&tick| axis.label(tick)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_names_of_dots_in_one_place_stand_side_by_side() {
        let mut chart = Chart::new(Axis::linear("", 0.0, 1.0), Axis::linear("", 0.0, 1.0));
        for name in ["1", "2", "3"] {
            chart.dot(DVec2::splat(0.5), "black", name);
        }
        assert!(chart.names_at.windows(2).all(|pair| pair[1].x - pair[0].x >= NAME_SIZE.x));
    }

    #[test]
    fn axes_end_at_round_numbers_beyond_their_values() {
        assert_eq!(labels(Axis::linear("", 0.0, 0.57)), "0.0 0.1 0.2 0.3 0.4 0.5 0.6");
        assert_eq!(labels(Axis::linear("", -4400.0, 900.0)), "-5000 -4000 -3000 -2000 -1000 0 1000");
        assert_eq!(labels(Axis::linear("", 3.0, 3.0)), "3.0 3.2");
        assert_eq!(labels(Axis::logarithmic("", 0.07, 1.3)), "0.05 0.1 0.2 0.5 1 2");
    }
}
