//! The times of the last frames, over an axis in milliseconds.

use std::collections::VecDeque;

use egui::{Align2, Color32, FontId, Painter, Rect, RichText, Ui, pos2, vec2};

use super::milliseconds;
use crate::tools::bench::Summary;
use crate::tools::chart::round_step;

const FRAMES: usize = 240;
/// The figures are means over this long, so that they can be read.
const MEAN_OVER_MS: f64 = 500.0;
/// The axis fits this share of the frames, so that one stall does not flatten the rest.
const FITTED_SHARE: f64 = 0.95;
const WALL: Color32 = Color32::from_rgb(240, 170, 90);
const GPU: Color32 = Color32::from_rgb(110, 190, 240);
/// These are in points.
const FONT: FontId = FontId::proportional(11.0);
const HEIGHT: f32 = 84.0;
const AXIS_WIDTH: f32 = 44.0;

#[derive(Clone, Copy)]
struct FrameTime {
    wall_ms: f64,
    gpu_ms: Option<f64>,
}

#[derive(Default)]
pub struct Graph {
    /// Oldest first.
    history: VecDeque<FrameTime>,
}

impl Graph {
    pub fn add(&mut self, wall_ms: f64, gpu_ms: Option<f64>) {
        if self.history.len() == FRAMES {
            self.history.pop_front();
        }
        self.history.push_back(FrameTime { wall_ms, gpu_ms });
    }

    pub fn show(&self, ui: &mut Ui) {
        self.show_figures(ui);
        let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), HEIGHT), egui::Sense::hover());
        let whole = response.rect;
        let plot = Rect::from_min_max(whole.min + vec2(AXIS_WIDTH, 6.0), whole.max - vec2(0.0, 14.0));
        let top_ms = self.top_ms();
        paint_axes(&painter, plot, top_ms);

        // The newest frame is at the right edge.
        let point = |age: usize, ms: f64| {
            let x = plot.right() - plot.width() * age as f32 / (FRAMES - 1) as f32;
            pos2(x, plot.bottom() - plot.height() * (ms / top_ms).min(1.0) as f32)
        };
        let mut wall_line = Vec::new();
        let mut gpu_line = Vec::new();
        for (age, time) in self.history.iter().rev().enumerate() {
            wall_line.push(point(age, time.wall_ms));
            gpu_line.extend(time.gpu_ms.map(|ms| point(age, ms)));
        }
        painter.line(gpu_line, (1.0, GPU));
        painter.line(wall_line, (1.0, WALL));
    }

    fn show_figures(&self, ui: &mut Ui) {
        let mut wall_ms = Vec::new();
        let mut gpu_ms = Vec::new();
        let mut covered_ms = 0.0;
        for time in self.history.iter().rev() {
            wall_ms.push(time.wall_ms);
            gpu_ms.extend(time.gpu_ms);
            covered_ms += time.wall_ms;
            if covered_ms >= MEAN_OVER_MS {
                break;
            }
        }
        let worst_ms = self.history.iter().map(|time| time.wall_ms).reduce(f64::max);
        let mean = |times_ms: Vec<f64>| Summary::of(times_ms.into_iter()).map(|summary| summary.mean);
        let figures = [("frame", mean(wall_ms), WALL), ("GPU", mean(gpu_ms), GPU), ("worst", worst_ms, Color32::GRAY)];
        ui.columns(figures.len(), |columns| {
            for (column, (name, ms, color)) in columns.iter_mut().zip(figures) {
                let text = format!("{name} {} ms", ms.map_or("-".to_owned(), milliseconds));
                column.label(RichText::new(text).color(color));
            }
        });
    }

    /// 1, 2 or 5 times a power of ten, so that the axis reads well and seldom changes.
    fn top_ms(&self) -> f64 {
        let mut sorted_ms: Vec<f64> = self.history.iter().map(|time| time.wall_ms).collect();
        sorted_ms.sort_unstable_by(f64::total_cmp);
        let rank = (sorted_ms.len() as f64 * FITTED_SHARE) as usize;
        let needed_ms = (sorted_ms.get(rank).unwrap_or(&0.0) * 1.1).max(0.1);
        round_step(needed_ms)
    }
}

fn paint_axes(painter: &Painter, plot: Rect, top_ms: f64) {
    painter.rect_filled(plot, 0.0, Color32::from_black_alpha(160));
    for share in [0.0, 0.5, 1.0] {
        let y = plot.bottom() - plot.height() * share;
        painter.hline(plot.x_range(), y, (1.0, Color32::from_gray(60)));
        let text = format!("{} ms", top_ms as f32 * share);
        painter.text(pos2(plot.left() - 4.0, y), Align2::RIGHT_CENTER, text, FONT, Color32::GRAY);
    }
    let below = vec2(0.0, 2.0);
    painter.text(plot.left_bottom() + below, Align2::LEFT_TOP, format!("{FRAMES} frames ago"), FONT, Color32::GRAY);
    painter.text(plot.right_bottom() + below, Align2::RIGHT_TOP, "now", FONT, Color32::GRAY);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_axis_ends_on_a_round_number_that_one_stall_does_not_move() {
        let mut graph = Graph::default();
        graph.add(900.0, None);
        assert_eq!(graph.top_ms(), 1000.0);
        for _ in 0..100 {
            graph.add(16.7, None);
        }
        assert_eq!(graph.top_ms(), 20.0);
    }
}
