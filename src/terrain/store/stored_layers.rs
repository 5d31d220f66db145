//! A layer's tiles from a store. Outside a saved region, they are magnified from an ancestor.

use anyhow::Result;
use glam::{DVec2, Vec4};

use super::codec;
use super::codec::TILE_SIZE;
use super::tables::Store;
use crate::geo::{Node, position_of};
use crate::terrain::raster::{bilinear, premultiplied, texels_of};
use crate::terrain::tile::{APRON, CELLS, SAMPLES};
/// As [`LayerUpload::texels`](crate::plan::LayerUpload::texels). `None` if it is all transparent.
pub fn stored_texels(store: &Store, layer: usize, node: Node) -> Result<Option<Vec<[u8; 4]>>> {
    for from in std::iter::successors(Some(node), |node| node.parent()) {
        let Some(row) = store.tables.layer(layer, from)? else { continue };
        let Some(png) = row else { break };
        let texels = codec::decode_color(&png)?.as_chunks().0.to_vec();
        let holds_values = store.manifest.layers[layer].holds_values;
        return Ok(if from == node {
            Some(texels)
        } else {
            texels_of(magnified(&texels, from, node, holds_values), holds_values)
        });
    }
    Ok(None)
}

/// The samples of `node`, bilinear between the texels of its ancestor `from`.
fn magnified(texels: &[[u8; 4]], from: Node, node: Node, holds_values: bool) -> Vec<Vec4> {
    let sum_at = |index: usize| match f32::from_le_bytes(texels[index]) {
        _ if !holds_values => premultiplied(texels[index]),
        value if value.is_nan() => Vec4::ZERO,
        value => Vec4::new(value, 0.0, 0.0, 1.0),
    };
    let scale = node.size_uv() / from.size_uv();
    let corner = (node.xy().as_dvec2() * scale - from.xy().as_dvec2()) * CELLS as f64 + APRON as f64;
    let sample = |index: usize| {
        let at = corner + (position_of(index, TILE_SIZE).as_dvec2() - APRON as f64) * scale;
        let cell = at.floor().min(DVec2::splat(SAMPLES as f64 - 2.0));
        let first = cell.y as usize * SAMPLES + cell.x as usize;
        bilinear([first, first + SAMPLES].map(|row| [sum_at(row), sum_at(row + 1)]), (at - cell).as_vec2())
    };
    (0..SAMPLES * SAMPLES).map(sample).collect()
}
