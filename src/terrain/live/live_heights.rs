//! The heights of a tile that is made when it is wanted: a ground, and the rasters over it.

use std::sync::{Arc, OnceLock};

use anyhow::Result;

use crate::constants::COVER_SOIL;
use crate::geo::{FacePoint, Node, Shape};
use crate::support::error::unavailable;
use crate::support::memo::Memo;
use crate::terrain::raster::pyramid::Sampling;
use crate::terrain::sampler::drawn::{DrawnRaster, DrawnRasters};
use crate::terrain::store::store_source::StoreSource;
use crate::terrain::store::tables::Store;
use crate::terrain::tile::derive::derive;
use crate::terrain::tile::heights::{Heights, MAX_TILE_LEVEL, SAMPLES};
use crate::terrain::tile::source::Refinement;
use crate::terrain::tile::source::TileSource;
/// Of the ground alone, which its children are made from.
const KEPT_GROUND_TILES: usize = 96;
const KEPT_PROBED_TILES: usize = 32;

#[derive(Clone)]
pub enum GroundSource {
    Store(Arc<Store>),
    Raster(Arc<DrawnRaster>),
}

pub struct LiveHeights {
    pub shape: Shape,
    pub ground: GroundSource,
    /// Those over the ground.
    pub rasters: Arc<DrawnRasters>,
    refinement: Refinement,
    /// For a ground that is a store.
    stored: Option<StoreSource>,
    /// The ground's heights cover the whole terrain down to this level.
    base_level: u8,
    /// Every tile exists down to this level.
    pub full_level: u8,
    ground_tiles: Memo<Node, GroundTile>,
    probed_tiles: Memo<Node, Heights>,
}

struct GroundTile {
    heights: Heights,
    invented_cover: Option<Vec<u8>>,
    /// As [`Tile::failure`](crate::terrain::Tile::failure).
    failure: OnceLock<String>,
}

impl LiveHeights {
    pub fn new(shape: Shape, ground: GroundSource, rasters: Arc<DrawnRasters>, refinement: Refinement) -> Self {
        let (stored, base_level) = match &ground {
            GroundSource::Store(store) => {
                (Some(StoreSource::new(store.clone(), refinement)), store.manifest.base_level)
            }
            GroundSource::Raster(raster) => (None, raster.placed.depth),
        };
        Self {
            shape,
            full_level: refinement.full_level(&shape, base_level, base_level),
            ground,
            rasters,
            refinement,
            stored,
            base_level,
            ground_tiles: Memo::new(KEPT_GROUND_TILES),
            probed_tiles: Memo::new(KEPT_PROBED_TILES),
        }
    }

    pub fn refined(&self, refinement: Refinement) -> Self {
        Self::new(self.shape, self.ground.clone(), self.rasters.clone(), refinement)
    }

    /// The deepest level at which a raster's tiles differ from their parents.
    pub fn depth_of(&self, raster: &DrawnRaster) -> u8 {
        let depth = raster.placed.depth;
        Refinement { detail: 0.0, ..self.refinement }.full_level(&self.shape, depth, depth)
    }

    pub fn exists(&self, node: Node) -> bool {
        node.level <= self.full_level
            || self.stored.as_ref().is_some_and(|stored| stored.exists(node))
            || self.rasters.near(node).any(|raster| node.level <= self.depth_of(raster))
    }

    /// A tile's heights, and what was invented to cover them. It needs no parent.
    ///
    /// With `failure`, coarser data stands in where a server fails, and the reason is noted there.
    pub fn tile(&self, node: Node, failure: Option<&OnceLock<String>>) -> Result<(Vec<f32>, Option<Vec<u8>>)> {
        let ground = self.ground_tile(node, failure)?;
        let mut channels = vec![ground.heights.samples_m().to_vec()];
        let mut cover = ground.invented_cover.clone();
        for raster in self.rasters.touching(node) {
            let weights = raster.lay_over(&mut channels, node, self.sampling(failure))?;
            // The invented rocks and dunes lie beneath the raster.
            for (cover, _) in cover.iter_mut().flatten().zip(weights).filter(|(_, weight)| *weight > 0.5) {
                *cover = COVER_SOIL as u8;
            }
        }
        Ok((channels.remove(0), cover))
    }

    /// As [`Tile::cover`](crate::terrain::Tile::cover) for a level that has data.
    pub fn measured_shares(&self, node: Node) -> Result<Vec<u8>> {
        let mut shares =
            self.stored.as_ref().map_or(Ok(vec![0; SAMPLES * SAMPLES]), |stored| stored.measured_shares(node))?;
        for raster in self.ground_raster().into_iter().chain(self.rasters.touching(node)) {
            for (share, _) in
                shares.iter_mut().zip(raster.weigh(node)?.1).filter(|(_, weight)| raster.blend.is_data(*weight))
            {
                *share = u8::MAX;
            }
        }
        Ok(shares)
    }

    pub fn ground_raster(&self) -> Option<&DrawnRaster> {
        if let GroundSource::Raster(raster) = &self.ground { Some(raster) } else { None }
    }

    /// From the deepest tile that exists there, down to `deepest_level`.
    pub fn height_m(&self, point: FacePoint, deepest_level: u8) -> Result<f64> {
        let nodes = (0..=deepest_level.min(MAX_TILE_LEVEL)).map(|level| self.shape.node_at(point, level));
        let node = nodes.take_while(|&node| self.exists(node)).last().expect("roots exist");
        let tile = self.probed_tiles.get(node, || Ok(Heights::new(self.tile(node, None)?.0)))?;
        Ok(tile.at(point.uv / node.size_uv() - node.xy().as_dvec2()))
    }

    fn sampling<'a>(&self, failure: Option<&'a OnceLock<String>>) -> Sampling<'a> {
        Sampling { interpolation: self.refinement.interpolation, failure, ..Sampling::PLAIN }
    }

    fn ground_tile(&self, node: Node, failure: Option<&OnceLock<String>>) -> Result<Arc<GroundTile>> {
        let tile = self.ground_tiles.get(node, || self.make_ground_tile(node, failure.is_some()))?;
        if let Some(reason) = tile.failure.get() {
            self.ground_tiles.remove(&node);
            failure.ok_or_else(|| unavailable!("{reason}"))?.get_or_init(|| reason.clone());
        }
        Ok(tile)
    }

    fn make_ground_tile(&self, node: Node, may_be_incomplete: bool) -> Result<GroundTile> {
        let failure = OnceLock::new();
        let noted = may_be_incomplete.then_some(&failure);
        let is_derived = node.level > self.base_level && (self.stored.is_some() || self.refinement.detail > 0.0);
        let parent = node.parent().filter(|_| is_derived).map(|parent| self.ground_tile(parent, noted)).transpose()?;
        let parent = parent.as_ref().map(|parent| &parent.heights);
        let (heights_m, invented_cover) = match (&self.stored, parent) {
            (Some(stored), _) => stored.heights(node, parent).map(|own| (own.heights_m, own.invented_cover))?,
            (None, Some(parent)) => {
                let derived = derive(parent, &self.shape, node, self.refinement);
                (derived.heights_m, derived.cover)
            }
            (None, None) => {
                let mut channels = Vec::new();
                self.ground_raster().expect("a ground is one or the other").lay_over(
                    &mut channels,
                    node,
                    self.sampling(noted),
                )?;
                (channels.remove(0), None)
            }
        };
        Ok(GroundTile { heights: Heights::new(heights_m), invented_cover, failure })
    }
}
