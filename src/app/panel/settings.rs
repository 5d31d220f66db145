//! The panel's live controls. They edit the scene, so saving a view saves them too.

use std::ops::RangeInclusive;

use egui::{ComboBox, Slider, SliderClamping, Ui};

use crate::lod::Ranges;
use crate::plan::Terrain;
use crate::render::look;
use crate::scene::{Choice, RangeRule, Rasterizer, Scene, Shading};

fn choice<T: Choice>(ui: &mut Ui, name: &str, value: &mut T) {
    ComboBox::from_label(name).selected_text(value.word()).show_ui(ui, |ui| {
        for &option in T::ALL {
            ui.selectable_value(value, option, option.word());
        }
    });
}

/// A range that starts above zero is logarithmic. Returns whether the value changed.
fn slider(ui: &mut Ui, name: &str, value: &mut f64, range: RangeInclusive<f64>) -> bool {
    let logarithmic = *range.start() > 0.0;
    ui.add(Slider::new(value, range).logarithmic(logarithmic).clamping(SliderClamping::Edits).text(name)).changed()
}

pub fn lod(ui: &mut Ui, scene: &mut Scene, terrain: &Terrain, ranges: &Ranges) {
    let lod = &mut scene.lod;
    choice(ui, "ranges", &mut lod.ranges);
    match lod.ranges {
        RangeRule::Error => {
            slider(ui, "pixel_error", &mut lod.pixel_error, 0.25..=32.0);
        }
        RangeRule::Screen => {
            slider(ui, "cell_pixels", &mut lod.cell_pixels, 2.0..=100.0);
        }
        RangeRule::Distance => {
            let leaf_m = terrain.shape.root_size_m().max_element() * 0.5f64.powi(ranges.deepest_level().into());
            let mut base_m = lod.base_distance.unwrap_or(leaf_m);
            if slider(ui, "base_distance", &mut base_m, leaf_m / 4.0..=leaf_m * 16.0) {
                lod.base_distance = Some(base_m);
            }
            slider(ui, "multiplier", &mut lod.multiplier, 1.0..=3.0);
        }
    }
    slider(ui, "morph_start_ratio", &mut lod.morph_start_ratio, 0.1..=0.95);
    slider(ui, "texel_pixels", &mut lod.texel_pixels, 0.5..=8.0);
    ui.horizontal(|ui| {
        for cells in [16, 32, 64] {
            ui.selectable_value(&mut lod.grid, cells, cells.to_string());
        }
        ui.label("grid");
    });
    ui.horizontal(|ui| {
        for (name, value) in [
            ("morph", &mut lod.morph),
            ("widen", &mut lod.widen),
            ("skirts", &mut lod.skirts),
            ("culling", &mut lod.culling),
        ] {
            ui.checkbox(value, name);
        }
    });
    if let Some(warning) = &ranges.warning {
        ui.colored_label(ui.visuals().warn_fg_color, warning);
    }
}

pub fn view(ui: &mut Ui, scene: &mut Scene, terrain: &Terrain) {
    let mut atmosphere = look::atmosphere_of(scene, terrain);
    choice(ui, "mode", &mut scene.view.mode);
    choice(ui, "style", &mut scene.view.style);
    choice(ui, "shading", &mut scene.gpu.shading);
    // Forward shading needs the hardware's fragments.
    if scene.gpu.shading == Shading::Forward {
        scene.gpu.rasterizer = Rasterizer::Hardware;
    } else {
        choice(ui, "rasterizer", &mut scene.gpu.rasterizer);
    }
    choice(ui, "atmosphere", &mut atmosphere);
    if atmosphere != look::atmosphere_of(scene, terrain) {
        scene.view.atmosphere = Some(atmosphere);
    }
    let has_turned = slider(ui, "sun azimuth", &mut scene.sun.azimuth, 0.0..=360.0);
    let has_risen = slider(ui, "sun elevation", &mut scene.sun.elevation, -10.0..=90.0);
    if has_turned || has_risen {
        scene.sun.position = None;
    }
    let mut most: f64 = 50.0;
    if let Some(radius_m) = terrain.shape.radius_m() {
        // Beyond this, the lowest ground would near the globe's centre.
        let deepest_m = (-terrain.height_range_m[0]).max(1.0);
        most = most.min(0.8 * radius_m / deepest_m);
    }
    slider(ui, "exaggeration", &mut scene.terrain.exaggeration, 0.1..=most);
    slider(ui, "exposure", &mut scene.view.exposure, -3.0..=3.0);
    slider(ui, "contours", &mut scene.view.contours, 0.0..=2000.0);
    ui.horizontal(|ui| {
        for (name, value) in [
            ("shadows", &mut scene.view.shadows),
            ("labels", &mut scene.view.labels),
            ("legend", &mut scene.view.legend),
        ] {
            ui.checkbox(value, name);
        }
    });
}
