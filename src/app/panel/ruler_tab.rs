//! The measurement of what has been clicked. While this tab shows, a click on the ground adds a corner.

use egui::{Align2, Color32, FontId, Sense, Shape, Stroke, Ui, pos2, vec2};

use super::table;
use crate::app::{Action, Ruler, RulerEdit};
use crate::tools::measure::{Measurement, Profile, Station, metres};

const PLOT_HEIGHT: f32 = 110.0;
/// More would not show.
const MOST_PLOTTED: usize = 1500;

pub fn show(ui: &mut Ui, ruler: &Ruler, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        for (title, is_polygon) in [("line", false), ("polygon", true)] {
            if ui.selectable_label(ruler.is_polygon == is_polygon, title).clicked() {
                actions.push(Action::EditRuler(RulerEdit::SetPolygon(is_polygon)));
            }
        }
        let buttons = [
            ("undo", Action::EditRuler(RulerEdit::Undo)),
            ("clear", Action::EditRuler(RulerEdit::Clear)),
            ("save GeoJSON (J)", Action::SaveMeasurement),
        ];
        for (title, action) in buttons {
            if ui.add_enabled(!ruler.corners.is_empty(), egui::Button::new(title)).clicked() {
                actions.push(action);
            }
        }
    });
    match &ruler.outcome {
        Some(Ok(measurement)) => {
            table(ui, "measurement", measurement.rows());
            if let Measurement::Line(profile) = measurement {
                plot(ui, profile);
            }
        }
        Some(Err(complaint)) => drop(ui.colored_label(Color32::LIGHT_RED, complaint)),
        None if ruler.is_busy() => drop(ui.weak("measuring")),
        None => drop(ui.weak("Click the ground to add a point.")),
    }
}

fn plot(ui: &mut Ui, profile: &Profile) {
    let Some([low_m, high_m]) = profile.height_range_m() else { return };
    let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), PLOT_HEIGHT), Sense::hover());
    painter.rect_filled(response.rect, 2.0, Color32::from_gray(12));
    let area = response.rect.shrink2(vec2(4.0, 15.0));
    let length_m = profile.length_m();
    let on_plot = |station: &Station| {
        let up = (f64::from(station.height_m) - low_m) / (high_m - low_m).max(1e-3);
        pos2(
            area.left() + area.width() * (station.distance_m / length_m) as f32,
            area.bottom() - area.height() * up as f32,
        )
    };
    let stride = profile.stations.len().div_ceil(MOST_PLOTTED);
    for run in profile.runs() {
        painter
            .add(Shape::line(run.iter().step_by(stride).map(on_plot).collect(), Stroke::new(1.2, Color32::LIGHT_BLUE)));
    }
    let write = |at, anchor, text: String| painter.text(at, anchor, text, FontId::proportional(11.0), Color32::GRAY);
    write(area.left_top(), Align2::LEFT_BOTTOM, format!("{high_m:.1} m"));
    write(area.left_bottom(), Align2::LEFT_TOP, format!("{low_m:.1} m"));
    write(area.right_bottom(), Align2::RIGHT_TOP, metres(length_m, 1));
}
