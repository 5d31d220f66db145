//! The polygons of a vector file, to be measured.

use anyhow::Result;
use glam::DVec2;
use rustc_hash::FxHashMap;

use super::placing::Placed;
use crate::formats::vector::PartKind;
use crate::formats::{Notes, protect_sources, show_notes};
use crate::scene::VectorSettings;
use crate::support::refuse;
use crate::terrain::Manifest;

/// The polygons of one feature.
pub struct Outlines {
    /// Its place among the file's features.
    pub feature: usize,
    /// Empty if it has none.
    pub label: String,
    /// In the coordinates that users give, each with whether it is a hole.
    pub rings: Vec<(Vec<DVec2>, bool)>,
}

pub fn outlines_in(settings: &VectorSettings, manifest: &Manifest) -> Result<Vec<Outlines>> {
    let mut notes = Notes::default();
    // A field "name" is used where there is one. If the file fails for another reason, it does so again without.
    let named = VectorSettings { label: settings.label.clone().or(Some("name".to_owned())), ..settings.clone() };
    let placed =
        Placed::open(&named, manifest, &mut notes).or_else(|_| Placed::open(settings, manifest, &mut notes))?;
    protect_sources(&notes.sources)?;
    show_notes(&notes.notes);
    let features = &placed.features;
    let feature_of = |parts: &std::ops::Range<usize>| features.parts[parts.start].feature;
    let labels: FxHashMap<usize, &str> =
        features.labels.iter().map(|label| (feature_of(&label.parts), &*label.text)).collect();
    let mut all: Vec<Outlines> = Vec::new();
    for (index, part) in
        features.parts.iter().enumerate().filter(|(_, part)| matches!(part.kind, PartKind::Outline | PartKind::Hole))
    {
        let ring = (placed.points(index).to_vec(), part.kind == PartKind::Hole);
        match all.last_mut().filter(|last| last.feature == part.feature) {
            Some(last) => last.rings.push(ring),
            None => {
                let label = labels.get(&part.feature).copied().unwrap_or_default().to_owned();
                all.push(Outlines { feature: part.feature, label, rings: vec![ring] });
            }
        }
    }
    if all.is_empty() {
        refuse!("{} holds no polygons", features.name);
    }
    Ok(all)
}
