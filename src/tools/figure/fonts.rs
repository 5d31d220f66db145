//! Words in any script: the system's fonts for letters that the built-in ones lack, and the order of right-to-left text.

use std::collections::BTreeSet;

use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use egui::{FontData, FontDefinitions, FontFamily};
use skrifa::MetadataProvider;
use unicode_bidi::{BidiClass, BidiInfo, bidi_class};

use crate::world::World;

/// Gives egui fonts for a world's labels, names and credits. The system's are looked at only if they are needed.
pub fn add_fonts_for(world: &World, context: &egui::Context) {
    let mut texts: Vec<String> = world.scene.vector.iter().map(|vector| vector.name()).collect();
    texts.extend(world.layers().into_iter().map(|layer| layer.name));
    texts.extend(world.manifest().credits.iter().cloned());
    let labels = world.source.landmarks.iter().filter(|landmark| landmark.vector.is_some());
    let letters = texts.iter().chain(labels.map(|label| &label.name)).flat_map(|text| text.chars());
    let is_invisible = |letter: char| letter.is_whitespace() || bidi_class(letter) == BidiClass::BN;
    let mut missing: BTreeSet<char> = letters.filter(|&letter| !letter.is_ascii() && !is_invisible(letter)).collect();

    let built_in = FontDefinitions::default();
    for name in &built_in.families[&FontFamily::Proportional] {
        take_covered(&mut missing, &built_in.font_data[name].font, 0);
    }
    if missing.is_empty() {
        return;
    }

    let mut system = fontdb::Database::new();
    system.load_system_fonts();
    let mut faces: Vec<_> = system.faces().collect();
    // Plain faces first, and then by name, so that one machine always picks the same.
    faces.sort_by_key(|face| {
        let is_sans = face.post_script_name.contains("Sans") && !face.monospaced;
        (face.style != fontdb::Style::Normal, face.weight.0.abs_diff(400), !is_sans, &face.post_script_name)
    });
    for face in faces {
        let if_wanted = |bytes: &[u8], index| take_covered(&mut missing, bytes, index).then(|| bytes.to_vec());
        if let Some(bytes) = system.with_face_data(face.id, if_wanted).flatten() {
            let last_resort = InsertFontFamily { family: FontFamily::Proportional, priority: FontPriority::Lowest };
            let font = FontData { index: face.index, ..FontData::from_owned(bytes) };
            context.add_font(FontInsert::new(&face.post_script_name, font, vec![last_resort]));
        }
        if missing.is_empty() {
            return;
        }
    }
    let examples: String = missing.iter().take(8).collect();
    tracing::warn!(
        "no font on this system has the letters {examples:?}, so they are boxes; install one, such as Noto's"
    );
}

/// Removes the letters that a font has outlines for, and returns whether there were any.
fn take_covered(letters: &mut BTreeSet<char>, font: &[u8], index: u32) -> bool {
    let Ok(font) = skrifa::FontRef::from_index(font, index) else { return false };
    let glyphs = font.charmap();
    let outlines = font.outline_glyphs();
    let count = letters.len();
    letters.retain(|&letter| glyphs.map(letter).and_then(|glyph| outlines.get(glyph)).is_none());
    letters.len() < count
}

/// egui shapes each word in its own direction, but sets the words down from left to right. This puts them in that order.
pub fn in_visual_order(text: &str) -> String {
    let bidi = BidiInfo::new(text, None);
    if !bidi.has_rtl() {
        return text.to_owned();
    }
    let is_in_word = |letter: char| matches!(bidi_class(letter), BidiClass::R | BidiClass::AL | BidiClass::NSM);
    let mut ordered = String::new();
    for paragraph in &bidi.paragraphs {
        let (levels, runs) = bidi.visual_runs(paragraph, paragraph.range.clone());
        for run in runs {
            let letters: Vec<char> = text[run.clone()].chars().collect();
            if levels[run.start].is_rtl() {
                let words = letters.chunk_by(|&one, &next| is_in_word(one) && is_in_word(next));
                ordered.extend(words.rev().flatten().map(|&letter| mirrored(letter)));
            } else {
                // Arabic digits run from left to right, but are shaped as their script is.
                let is_digit = |letter: char| bidi_class(letter) == BidiClass::AN;
                let numbers = letters.chunk_by(|&one, &next| is_digit(one) && is_digit(next));
                ordered.extend(numbers.flat_map(|number| number.iter().rev()));
            }
        }
    }
    ordered
}

fn mirrored(letter: char) -> char {
    let pairs = [['(', ')'], ['[', ']'], ['{', '}'], ['<', '>']];
    let other = |[open, close]: [char; 2]| (letter == open).then_some(close).or((letter == close).then_some(open));
    pairs.into_iter().find_map(other).unwrap_or(letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_word_of_right_to_left_text_comes_last() {
        assert_eq!(in_visual_order("Site 4 (north)"), "Site 4 (north)");
        assert_eq!(in_visual_order("\u{5d0}\u{5d1} (12) \u{5d2}\u{5d3}"), "\u{5d2}\u{5d3} (12) \u{5d0}\u{5d1}");
    }
}
