//! News, states and errors. They show beside the panel, and also without it.

use std::time::{Duration, Instant};

use egui::{Align2, Color32, RichText};

use super::Readings;
use crate::formats::net;
use crate::support::hidden;

const NEWS_TIME: Duration = Duration::from_secs(4);
/// In points.
const WIDEST: f32 = 560.0;
const NARROWEST: f32 = 160.0;
pub const MARGIN: f32 = 8.0;

#[derive(Default)]
pub struct Messages {
    /// Each with the time that it came.
    news: Vec<(Instant, String)>,
}

impl Messages {
    pub fn add(&mut self, text: String) {
        self.news.push((Instant::now(), text));
    }

    /// `left` is in points from the window's edge.
    pub fn show(&mut self, context: &egui::Context, left: f32, readings: &Readings, error: &mut Option<String>) {
        self.news.retain(|(since, _)| since.elapsed() < NEWS_TIME);
        if let Some((since, _)) = self.news.first() {
            context.request_repaint_after(NEWS_TIME.saturating_sub(since.elapsed()));
        }
        let mut lines: Vec<String> = self.news.iter().map(|(_, text)| text.clone()).collect();
        lines.extend(states(readings));
        if lines.is_empty() && error.is_none() {
            return;
        }
        let width = (context.content_rect().width() - left - 3.0 * MARGIN).clamp(NARROWEST, WIDEST);
        let area = egui::Area::new("messages".into()).anchor(Align2::LEFT_TOP, [left, MARGIN]);
        // Only an error has a button. Otherwise a drag goes through to the terrain.
        area.interactable(error.is_some()).show(context, |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                ui.set_max_width(width);
                for line in lines {
                    ui.label(line);
                }
                if let Some(text) = error {
                    ui.label(RichText::new(text.as_str()).monospace().color(Color32::LIGHT_RED));
                    if ui.button("dismiss").clicked() {
                        *error = None;
                    }
                }
            });
        });
    }
}

fn states(readings: &Readings) -> Vec<String> {
    let mut lines = Vec::new();
    if readings.is_loading {
        lines.push("loading".to_owned());
    }
    if readings.is_recording {
        lines.push("recording: R stops".to_owned());
    }
    if readings.is_frozen {
        lines.push("selection frozen: F resumes".to_owned());
    }
    let hosts = net::status();
    let is_explained = hosts.iter().any(|host| host.trouble.is_some());
    for net::Status { host, awaited, trouble } in hosts {
        lines.push(match trouble {
            Some(trouble) => format!("{host} is failing, and will be tried again: {trouble}"),
            None => format!("waiting for {host}: {awaited} requests"),
        });
    }
    lines.extend(readings.last_planned.failure.as_deref().filter(|_| !is_explained).map(hidden));
    lines
}
