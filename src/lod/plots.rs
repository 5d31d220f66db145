//! The plots on which scattered things may show: one walk down the quadtree for all the rules.

use glam::DVec3;

use super::footprints::Footprints;
use super::sight::Sight;
use super::warning::Warning;
use crate::constants::SHADOW_REACH_SIZES;
use crate::geo::{Node, OrientedBox, WorldShape};
use crate::plan::{Plot, ScatterRule, Slot};
use crate::residency::ResidentTiles;

/// Only where nodes crowd, as at an equirectangular pole, are there more.
const MAX_PLOTS: usize = 2048;

pub struct PlotSelector {
    shape: WorldShape,
    footprints: Footprints,
    limit_warning: Warning,
}

/// What plots are chosen from.
pub struct PlotInputs<'a> {
    pub rules: &'a [ScatterRule],
    pub sight: &'a Sight,
    pub tiles: &'a ResidentTiles,
    pub root_shading_reach_m: f64,
}

impl PlotSelector {
    pub fn new(shape: WorldShape) -> Self {
        Self { shape, footprints: Footprints::new(shape), limit_warning: Warning::default() }
    }

    pub fn select(&mut self, inputs: &PlotInputs, plots: &mut Vec<Plot>) {
        let deepest = inputs.tiles.deepest_visible_level();
        let with_tiles = inputs.rules.iter().enumerate().filter(|(_, rule)| needed_level(rule) <= deepest);
        let all_rules: u32 = with_tiles.map(|(index, _)| 1 << index).sum();
        for root in self.shape.roots().filter(|_| all_rules != 0) {
            self.visit(inputs, root, root.face.into(), all_rules, plots);
        }
        if plots.len() >= MAX_PLOTS && self.limit_warning.first_time() {
            tracing::warn!("this view has over {MAX_PLOTS} plots of scattered things, so some are left out");
        }
    }

    /// `rules` has a bit for each rule that reached the node's parent, and has smaller plots.
    fn visit(&mut self, inputs: &PlotInputs, node: Node, parent_tile: Slot, mut rules: u32, plots: &mut Vec<Plot>) {
        if !self.shape.contains(node) || plots.len() >= MAX_PLOTS {
            return;
        }
        let PlotInputs { sight, tiles, .. } = inputs;
        let tile = tiles.descend(parent_tile, node, node.level.into());
        let ground = sight.box_of(self.footprints.get(node), tiles.padded_bounds_m(tile, node, node.level.into()));
        let distance_m = ground.distance_m(sight.view.eye);
        let grown = |margin_m| OrientedBox {
            low: ground.low - DVec3::splat(margin_m),
            high: ground.high + DVec3::splat(margin_m),
            ..ground
        };
        for (index, rule) in inputs.rules.iter().enumerate() {
            let bit = 1 << index;
            let may_show = rules & bit != 0
                && tiles.level(tile) >= needed_level(rule).min(node.level)
                && distance_m < rule.reach_m(inputs.root_shading_reach_m)
                && sight.may_see(&grown(rule.size_m * f64::from(SHADOW_REACH_SIZES)));
            if may_show && node.level == rule.plot_level {
                plots.push(Plot { node, rule: index, bounds: grown(rule.size_m) });
            }
            if !may_show || node.level == rule.plot_level {
                rules &= !bit;
            }
        }
        for child in node.children().into_iter().filter(|_| rules != 0) {
            self.visit(inputs, child, tile, rules, plots);
        }
    }
}

/// A rock stands only where the tile of its level shows.
fn needed_level(rule: &ScatterRule) -> u8 {
    if rule.rock_cover.is_some() { rule.tile_level } else { 0 }
}
