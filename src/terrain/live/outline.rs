//! Where a terrain that is mostly void has its data.

use anyhow::Result;
use glam::{DVec2, DVec3};

use crate::geo::Node;
use crate::plan::Terrain;
use crate::terrain::sampler::TileHeights;
use crate::terrain::tile::{CELLS, sample_index};

/// The search goes no deeper once it has found this many places, or would have to read more tiles than that.
const ENOUGH_PLACES: usize = 400;
const MOST_TILES: usize = 64;

/// The measured samples of the coarsest level that has enough of them, in world space at height 0.
pub fn measured_places(terrain: &Terrain, heights: &TileHeights) -> Result<Vec<DVec3>> {
    let is_worth_a_look = |node| {
        heights.stored().is_some_and(|stored| stored.is_stored(node)) || heights.rasters.touching(node).next().is_some()
    };
    let shape = terrain.shape;
    let mut nodes: Vec<Node> = shape.roots().collect();
    let mut places = Vec::new();
    for _ in 0..=terrain.deepest_data_level {
        places.clear();
        for &node in &nodes {
            let shares = heights.measured_shares(node)?;
            for y in 0..CELLS {
                for x in (0..CELLS).filter(|&x| shares[sample_index(x, y)] > 0) {
                    let point = node.point(DVec2::new(x as f64, y as f64) / CELLS as f64);
                    places.push(shape.plain_point(shape.coordinates(point)));
                }
            }
        }
        nodes = nodes.into_iter().flat_map(Node::children).filter(|&child| is_worth_a_look(child)).collect();
        if places.len() >= ENOUGH_PLACES || nodes.is_empty() || nodes.len() > MOST_TILES {
            break;
        }
    }
    Ok(places)
}
