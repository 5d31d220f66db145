//! The controls and tables that the tabs share.

use std::ops::RangeInclusive;

use egui::{Color32, Key, RichText, Slider, SliderClamping, TextEdit, Ui};

use crate::scene::Choice;

/// Of the names before rows of choices, in points.
const NAME_WIDTH: f32 = 74.0;

/// A name, and after it controls that wrap.
pub fn row(ui: &mut Ui, name: &str, add_controls: impl FnOnce(&mut Ui)) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let name_width = ui.label(name).rect.width();
        ui.add_space((NAME_WIDTH - name_width).max(0.0));
        add_controls(ui);
    });
}

/// Every option shows, so each is one click away. Returns whether the value changed.
pub fn choice<T: Choice>(ui: &mut Ui, name: &str, value: &mut T) -> bool {
    let before = *value;
    row(ui, name, |ui| {
        for &option in T::ALL {
            ui.selectable_value(value, option, option.word());
        }
    });
    *value != before
}

/// For a key that counts as `usual` until it is set.
pub fn unset_checkbox(ui: &mut Ui, name: &str, value: &mut Option<bool>, usual: bool) {
    let mut is_on = value.unwrap_or(usual);
    if ui.checkbox(&mut is_on, name).changed() {
        *value = Some(is_on);
    }
}

/// A range that starts above zero is logarithmic. Returns whether the value changed.
pub fn slider(ui: &mut Ui, name: &str, value: &mut f64, range: RangeInclusive<f64>) -> bool {
    let logarithmic = *range.start() > 0.0;
    ui.add(Slider::new(value, range).logarithmic(logarithmic).clamping(SliderClamping::Edits).text(name)).changed()
}

pub fn table<'a>(ui: &mut Ui, name: &str, rows: impl IntoIterator<Item = (&'a str, String)>) {
    egui::Grid::new(name).num_columns(2).spacing([10.0, 1.0]).min_row_height(14.0).show(ui, |ui| {
        for (name, value) in rows {
            ui.label(name);
            ui.add(egui::Label::new(RichText::new(value).color(Color32::LIGHT_GRAY)).wrap());
            ui.end_row();
        }
    });
}

/// Three digits, whatever the speed of the GPU.
pub fn milliseconds(ms: f64) -> String {
    let decimals = match ms {
        ..1.0 => 3,
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{ms:.decimals$}")
}

/// One line of text to type or paste into.
#[derive(Default)]
pub struct TextField {
    pub text: String,
    pub wants_cursor: bool,
}

impl TextField {
    /// Returns whether Enter was pressed in it.
    pub fn show(&mut self, ui: &mut Ui, hint: &str) -> bool {
        let response = ui.add(TextEdit::singleline(&mut self.text).hint_text(hint).desired_width(f32::INFINITY));
        // The cursor comes after the field has read this frame's keys, or the key that asked for it would be typed.
        if self.wants_cursor && !ui.is_sizing_pass() {
            self.wants_cursor = false;
            self.text.clear();
            response.request_focus();
        }
        response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
    }
}
