//! The parameters of the user's own shaders.

use egui::{Slider, SliderClamping, Ui};

use super::Readings;
use crate::scene::Scene;

const LANES: [&str; 4] = [".x", ".y", ".z", ".w"];

pub fn show(ui: &mut Ui, readings: &Readings, scene: &mut Scene) {
    for (name, param) in &mut scene.shader.params {
        let in_file = readings.last_read.shader.params.get(name).unwrap_or(param).numbers();
        let [least, most] = ends_around(in_file);
        let lanes = if in_file.len() > 1 { LANES } else { [""; 4] };
        for (number, lane) in param.numbers_mut().iter_mut().zip(lanes) {
            ui.add(Slider::new(number, least..=most).clamping(SliderClamping::Never).text(format!("{name}{lane}")));
            *number = if number.is_finite() { number.clamp(-1e30, 1e30) } else { 0.0 };
        }
    }
    ui.weak("Click a number to type one beyond its slider.");
}

/// A scene gives no ranges. Small numbers are taken for shares, and others reach to twice their size.
fn ends_around(numbers: &[f64]) -> [f64; 2] {
    let largest = numbers.iter().fold(0.0, |largest: f64, number| largest.max(number.abs()));
    let most = if largest == 0.0 || (0.05..=1.0).contains(&largest) { 1.0 } else { 2.0 * largest };
    [if numbers.iter().any(|&number| number < 0.0) { -most } else { 0.0 }, most]
}
