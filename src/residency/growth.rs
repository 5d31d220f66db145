//! How many of the slots that the budget allows are open, and so take memory.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Want;
use crate::geo::Node;

const FEWEST_OPEN: usize = 64;

/// Growing costs a frame many milliseconds, so it leaves this much room, besides that for the levels still to come.
const HEADROOM: f64 = 1.15;

/// Beyond this share of the slots, too few are left for tiles that are fading out.
const FULLEST: f64 = 0.96;

pub struct Growth {
    pub open_slots: usize,
    most_slots: usize,
    /// Tiles that were evicted, each in the place that its hash gives.
    evicted: Vec<Option<Node>>,
    /// How many of those were wanted again. More slots would have kept them.
    comebacks: usize,
}

impl Growth {
    pub fn new(most_slots: usize) -> Self {
        Self { open_slots: FEWEST_OPEN.min(most_slots), most_slots, evicted: vec![None; 2 * most_slots], comebacks: 0 }
    }

    /// Opens more slots once the wanted tiles nearly fill the open ones.
    ///
    /// `missing` of them are not resident yet. `full_level` is the deepest that has tiles wherever the camera may go.
    pub fn note_wanted(&mut self, wanted: &[Want], missing: usize, full_level: u8) {
        let useful = wanted.len() + self.comebacks;
        // Missing tiles have loose bounds, and many turn out to be out of view, so they count only at first.
        let pressing = if self.open_slots == FEWEST_OPEN { useful } else { useful - missing };
        if pressing as f64 <= FULLEST * self.open_slots as f64 || self.open_slots == self.most_slots {
            return;
        }
        let deepest = wanted.iter().map(|want| want.node.level).max().unwrap_or(0);
        let to_come = usize::from(full_level.saturating_sub(deepest)) * wanted.len() / (usize::from(deepest) + 1);
        let with_headroom = (useful as f64 * HEADROOM) as usize;
        self.open_slots = with_headroom.max(useful + to_come).min(self.most_slots);
    }

    pub fn note_evicted(&mut self, node: Node) {
        *self.place_of(node) = Some(node);
    }

    pub fn note_admitted(&mut self, node: Node) {
        if self.place_of(node).take_if(|evicted| *evicted == node).is_some() {
            self.comebacks += 1;
        }
    }

    fn place_of(&mut self, node: Node) -> &mut Option<Node> {
        let index = FxBuildHasher.hash_one(node) as usize % self.evicted.len();
        &mut self.evicted[index]
    }
}
