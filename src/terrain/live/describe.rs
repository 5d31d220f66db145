//! Sums up all the parts of a terrain, for whoever plans its frames.

use std::sync::Arc;

use crate::geo::WorldShape;
use crate::plan::{LayerFacts, Terrain};
use crate::terrain::sampler::{LayerSampler, TileHeights};
use crate::terrain::stack::Reach;
use crate::terrain::store::{Manifest, StoreSource};
use crate::terrain::tile::Description;

/// `layers` are those that are read on demand, which lie over the store's.
pub fn describe(manifest: &Manifest, shape: WorldShape, heights: &TileHeights, layers: &[LayerSampler]) -> Description {
    let flat_to_world = || manifest.locator().body_to_world(shape.extent_m() / 2.0);
    let stored = heights.stored();
    let color_tiles = || stored.into_iter().flat_map(|stored| &stored.color_tiles);
    let sparse_tiles = stored.into_iter().flat_map(|stored| &stored.sparse_tiles);
    let sparse_tiles: Vec<_> = sparse_tiles.filter(|node| node.level > heights.full_level).collect();
    let stored_tile_count = stored.map_or(0, |_| Reach::everywhere(shape.faces).count_down_to(heights.full_level))
        + sparse_tiles.len() as u64;
    // Any tile may have a part of a stored layer, magnified from above.
    let stored_layers =
        manifest.layers.iter().map(|layer| LayerFacts { tile_count: stored_tile_count, ..layer.clone() });

    let mut rasters: Vec<_> = layers.iter().map(|layer| (&layer.placed, layer.placed.depth)).collect();
    rasters.extend(heights.on_demand().map(|raster| (&raster.placed, heights.depth_of(raster))));
    let depths = rasters.iter().map(|&(_, depth)| depth).chain(sparse_tiles.iter().map(|node| node.level));
    let raster_tile_count: u64 = rasters.iter().map(|(placed, depth)| placed.reach.count_down_to(*depth)).sum();
    Description {
        terrain: Terrain {
            shape,
            size: manifest.size,
            height_range_m: manifest.height_range_m,
            body_radius_m: manifest.body_radius_m,
            body_to_world: shape.body.map_or_else(flat_to_world, |_| Some(glam::DMat3::IDENTITY)),
            graticule: crate::geo::Graticule::of(manifest.locator()),
            deepest_data_level: manifest.deepest_level(),
            base_level: manifest.base_level,
            deepest_color_level: color_tiles().map(|node| node.level).max(),
            has_voids: stored.is_some_and(StoreSource::has_voids)
                || heights.ground_raster().is_some_and(|ground| ground.survey.large_void_samples > 0),
            // Invented relief is shaded from levels finer than the data, so crests would seldom be read.
            has_crests: stored.is_some_and(|stored| stored.store.has_crests) && heights.refinement.detail == 0.0,
            detail: heights.refinement.detail,
        },
        interpolation: heights.refinement.interpolation,
        levels: manifest.levels.clone(),
        stride_errors_m: manifest.stride_errors_m,
        deepest_level: depths.fold(heights.full_level, u8::max),
        tile_count: stored_tile_count + raster_tile_count,
        colored_tile_count: color_tiles().count() as u64,
        layers: stored_layers.chain(layers.iter().map(|layer| layer.facts.clone())).collect(),
        vectors: Arc::default(),
        masks: Arc::default(),
        meshes: Arc::default(),
        first_estimated_level: heights
            .on_demand()
            .map(|raster| raster.first_estimated_level(manifest.base_level))
            .min(),
        is_remote: rasters.iter().any(|(placed, _)| placed.pyramid.is_remote),
    }
}
