//! Footprints on a globe take trigonometry and never change, so they are kept.

use rustc_hash::FxHashMap;

use crate::geo::{Footprint, Node, WorldShape};

/// Several times what one view asks for. With this many kept, it starts afresh.
const MOST_FAMILIES: usize = 8192;

pub struct Footprints {
    shape: WorldShape,
    /// Siblings are asked for together, so they lie together. Families lie in the order that they were first asked for,
    /// which is nearly that of every later walk, and so suits the CPU's cache.
    families: Vec<[Footprint; 4]>,
    /// Where each family lies, by its first node.
    places: FxHashMap<Node, usize>,
    /// Of the family that was asked for last.
    last: Option<(Node, usize)>,
    /// On a plane, footprints cost less than looking them up, so only the last is held.
    last_on_plane: Footprint,
}

impl Footprints {
    pub fn new(shape: WorldShape) -> Self {
        let capacity = if shape.body.is_some() { MOST_FAMILIES } else { 0 };
        Self {
            shape,
            families: Vec::with_capacity(capacity),
            places: FxHashMap::with_capacity_and_hasher(capacity, Default::default()),
            last: None,
            last_on_plane: Footprint::new(&shape, Node::root(0)),
        }
    }

    #[inline]
    pub fn get(&mut self, node: Node) -> &Footprint {
        if self.shape.body.is_none() {
            self.last_on_plane = Footprint::new(&self.shape, node);
            return &self.last_on_plane;
        }
        let first = Node { x: node.x & !1, y: node.y & !1, ..node };
        let last = self.last.filter(|&(last, _)| last == first).map(|(_, place)| place);
        let place = last.or_else(|| self.places.get(&first).copied()).unwrap_or_else(|| self.add_family(first));
        self.last = Some((first, place));
        &self.families[place][node.quadrant()]
    }

    #[cold]
    fn add_family(&mut self, first: Node) -> usize {
        if self.families.len() == MOST_FAMILIES {
            self.families.clear();
            self.places.clear();
        }
        // A root has no siblings.
        let family = first.parent().map_or([first; 4], Node::children);
        self.places.insert(first, self.families.len());
        self.families.push(family.map(|node| Footprint::new(&self.shape, node)));
        self.families.len() - 1
    }
}
