//! Where the camera is, and ways to send it elsewhere: the path, a place or coordinates.

use egui::{Slider, Ui};
use glam::{DVec2, DVec3};

use super::{Readings, TextField, Whereabouts, slider, table};
use crate::app::{Action, Playhead};
use crate::geo::places::{Landmark, folded};
use crate::tools::figure::in_visual_order;

/// In points.
const SCRUBBER_WIDTH: f32 = 220.0;
const MOST_LISTED: usize = 80;

pub fn show(ui: &mut Ui, field: &mut TextField, readings: &Readings, actions: &mut Vec<Action>) {
    let mut speed = readings.speed;
    if slider(ui, "\u{d7} speed", &mut speed, 0.01..=100.0) {
        actions.push(Action::SetSpeed(speed));
    }
    let mut roll_deg = readings.whereabouts.pose.roll_deg;
    if slider(ui, "roll", &mut roll_deg, -180.0..=180.0) {
        actions.push(Action::SetRoll(roll_deg));
    }
    match readings.playhead {
        Some(playhead) => show_player(ui, playhead, actions),
        None => {
            ui.weak("The scene has no path to play. R records one.");
        }
    }
    ui.separator();
    show_whereabouts(ui, readings);
    ui.separator();
    show_search(ui, field, readings, actions);
}

fn show_search(ui: &mut Ui, field: &mut TextField, readings: &Readings, actions: &mut Vec<Action>) {
    let has_places = !readings.landmarks.is_empty();
    let axes = if readings.terrain.shape.is_globe() { "longitude, latitude" } else { "metres east, north" };
    let hint = if has_places { format!("go to a place, or to {axes}") } else { format!("go to {axes}") };
    let is_entered = field.show(ui, &hint);

    if let Some(coordinates) = parse_coordinates(&field.text) {
        if ui.button(format!("go to {}, {}", coordinates.x, coordinates.y)).clicked() || is_entered {
            actions.push(Action::GoToCoordinates(coordinates));
        }
        return;
    }
    let found = search(readings.landmarks, &field.text);
    match found.first() {
        Some(&best) if is_entered && !field.text.trim().is_empty() => actions.push(Action::GoToPlace(best.clone())),
        None if !field.text.is_empty() => {
            ui.weak(format!("That is no known place, nor {axes}."));
        }
        _ => {}
    }
    ui.columns(2, |columns| {
        for (column, places) in columns.iter_mut().zip(found.chunks(found.len().div_ceil(2).max(1))) {
            column.spacing_mut().item_spacing.y = 1.0;
            for &place in places {
                if column.selectable_label(false, in_visual_order(&place.name)).clicked() {
                    actions.push(Action::GoToPlace(place.clone()));
                }
            }
        }
    });
}

fn show_player(ui: &mut Ui, playhead: Playhead, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        let title = if playhead.is_playing { "pause" } else { "play" };
        if ui.add(egui::Button::new(title).min_size([44.0, 0.0].into())).clicked() {
            actions.push(Action::TogglePlaying);
        }
        ui.spacing_mut().slider_width = SCRUBBER_WIDTH;
        let mut time_s = playhead.time_s;
        let scrubber = Slider::new(&mut time_s, playhead.start_s..=playhead.end_s).smart_aim(false).suffix(" s");
        if ui.add(scrubber.custom_formatter(|time_s, _| format!("{time_s:.2}"))).changed() {
            actions.push(Action::Seek(time_s));
        }
    });
}

fn show_whereabouts(ui: &mut Ui, readings: &Readings) {
    let Whereabouts { pose, clearance_m, under_cursor } = readings.whereabouts;
    let text = |at: DVec3| {
        if readings.terrain.shape.is_globe() {
            format!("{:.4}\u{b0} E  {:.4}\u{b0} N  {:.1} m", at.x, at.y, at.z)
        } else {
            format!("{:.1} E  {:.1} N  {:.1} m", at.x, at.y, at.z)
        }
    };
    let rows = [
        ("camera", text(pose.position)),
        (
            "",
            format!("{clearance_m:.1} m up, heading {:.0}\u{b0}, pitch {:.0}\u{b0}", pose.heading_deg, pose.pitch_deg),
        ),
        ("cursor", under_cursor.map_or_else(|| "-".to_owned(), text)),
    ];
    table(ui, "place", rows);
}

/// The places whose names hold the text: first one of that very name, then those that start so, each kind in its order.
fn search<'a>(landmarks: &'a [Landmark], text: &str) -> Vec<&'a Landmark> {
    let text = folded(text);
    let ranked = |place: &'a Landmark| {
        let name = folded(&place.name);
        name.contains(&text).then(|| ((name != text, !name.starts_with(&text)), place))
    };
    let most = if text.is_empty() { MOST_LISTED } else { usize::MAX };
    let mut found: Vec<_> = landmarks.iter().filter_map(ranked).take(most).collect();
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().take(MOST_LISTED).map(|(_, place)| place).collect()
}

/// Two numbers, with a comma or spaces between them.
fn parse_coordinates(text: &str) -> Option<DVec2> {
    let words: Vec<&str> = text.split([',', ' ']).filter(|word| !word.is_empty()).collect();
    let [x, y] = words[..] else { return None };
    let coordinates = DVec2::new(x.parse().ok()?, y.parse().ok()?);
    coordinates.is_finite().then_some(coordinates)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_any_part_of_a_name_and_prefers_its_start() {
        use crate::geo::{Body, Locator, Shape, places};
        let globe = Locator { shape: Shape::Cube { radius_m: 1.0 }, size: glam::UVec2::ONE, georef: None };
        let landmarks = places::landmarks_on(Body::Mars, globe).unwrap();
        let names = |text| search(&landmarks, text).iter().map(|place| place.name.clone()).collect::<Vec<_>>();
        assert_eq!(names(" VALLES")[..2], ["Valles Marineris", "Kasei Valles"]);
        assert_eq!(names("jezero"), ["Jezero", "Jezero Mons"]);
        assert_eq!(names("").len(), MOST_LISTED);
        assert!(names("Narnia").is_empty());
    }

    #[test]
    fn coordinates_are_two_finite_numbers() {
        for text in ["137.4,-4.6", " 137.4, -4.6 ", "137.4 -4.6"] {
            assert_eq!(parse_coordinates(text), Some(DVec2::new(137.4, -4.6)));
        }
        for text in ["", "137.4", "1,2,3", "nan,0", "inf 0", "Olympus Mons"] {
            assert_eq!(parse_coordinates(text), None);
        }
    }
}
