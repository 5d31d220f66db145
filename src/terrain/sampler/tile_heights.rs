//! The heights of any tile as it is drawn: a ground, and the rasters that are read on demand over it.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use glam::DVec2;

use super::drawn::{DrawnRaster, DrawnRasters};
use crate::constants::COVER_SOIL;
use crate::geo::{FacePoint, Node, Shape};
use crate::support::{Memo, unavailable};
use crate::terrain::raster::Sampling;
use crate::terrain::stack::Blend;
use crate::terrain::store::StoreSource;
use crate::terrain::tile::{CELLS, Derived, Heights, MAX_TILE_LEVEL, Refinement, SAMPLES, derive, sample_index};

/// Of the ground alone, which its children are made from.
const KEPT_GROUND_TILES: usize = 96;
/// Enough for a tile and its ancestors, and for some neighbours.
const KEPT_PROBED_TILES: usize = 32;
/// Each further thread that probes adds so many.
const KEPT_FOR_A_THREAD: usize = 12;

#[derive(Clone)]
pub enum GroundSource {
    Store(Arc<StoreSource>),
    Raster(Arc<DrawnRaster>),
}

pub struct TileHeights {
    pub shape: Shape,
    ground: GroundSource,
    /// Those over the ground.
    pub rasters: Arc<DrawnRasters>,
    pub refinement: Refinement,
    /// The ground's heights cover the whole terrain down to this level.
    base_level: u8,
    /// Every tile exists down to this level.
    pub full_level: u8,
    ground_tiles: Memo<Node, GroundTile>,
    probed_tiles: Memo<Node, Heights>,
    probed_shares: Memo<Node, Vec<u8>>,
}

struct GroundTile {
    heights: Heights,
    invented_cover: Option<Vec<u8>>,
    /// As [`Tile::failure`](crate::terrain::Tile::failure).
    failure: OnceLock<String>,
}

impl TileHeights {
    pub fn new(shape: Shape, ground: GroundSource, rasters: Arc<DrawnRasters>, refinement: Refinement) -> Self {
        let (base_level, deepest_level) = match &ground {
            GroundSource::Store(stored) => (stored.store.manifest.base_level, stored.store.manifest.deepest_level()),
            GroundSource::Raster(raster) => (raster.placed.depth, raster.placed.depth),
        };
        Self {
            shape,
            full_level: refinement.full_level(&shape, base_level, deepest_level),
            ground,
            rasters,
            refinement,
            base_level,
            ground_tiles: Memo::new(KEPT_GROUND_TILES),
            probed_tiles: Memo::new(KEPT_PROBED_TILES),
            probed_shares: Memo::new(KEPT_PROBED_TILES),
        }
    }

    /// The same heights under another refinement, to read points from. Points that lie together share their tiles.
    pub fn probe(&self, refinement: Refinement) -> Self {
        let same = Self::new(self.shape, self.ground.clone(), self.rasters.clone(), refinement);
        let kept = KEPT_PROBED_TILES + KEPT_FOR_A_THREAD * rayon::current_num_threads();
        Self { ground_tiles: Memo::new(kept), probed_tiles: Memo::new(kept), ..same }
    }

    pub fn stored(&self) -> Option<&StoreSource> {
        if let GroundSource::Store(stored) = &self.ground { Some(stored) } else { None }
    }

    pub fn ground_raster(&self) -> Option<&DrawnRaster> {
        if let GroundSource::Raster(raster) = &self.ground { Some(raster) } else { None }
    }

    /// The rasters that are read on demand, from the bottom up.
    pub fn on_demand(&self) -> impl Iterator<Item = &DrawnRaster> {
        self.ground_raster().into_iter().chain(&self.rasters.all)
    }

    /// The deepest level at which a raster's tiles differ from their parents.
    pub fn depth_of(&self, raster: &DrawnRaster) -> u8 {
        let depth = raster.placed.depth;
        let detail = if raster.blend == Blend::Ground { self.refinement.detail } else { 0.0 };
        Refinement { detail, ..self.refinement }.full_level(&self.shape, depth, depth)
    }

    pub fn exists(&self, node: Node) -> bool {
        node.level <= self.full_level
            || self.stored().is_some_and(|stored| stored.sparse_tiles.contains(&node))
            || self.rasters.near(node).any(|raster| node.level <= self.depth_of(raster))
    }

    /// `parent` only saves work. With `failure`, coarser data stands in where a server fails, and the reason is noted.
    pub fn tile(&self, node: Node, parent: Option<&Heights>, failure: Option<&OnceLock<String>>) -> Result<Derived> {
        if let Some(stored) = self.stored().filter(|_| parent.is_some() && self.rasters.all.is_empty()) {
            return stored.heights(node, parent, self.refinement);
        }
        let ground = self.ground_tile(node, failure)?;
        let mut channels = vec![ground.heights.samples_m().to_vec()];
        let mut cover = ground.invented_cover.clone();
        for raster in self.rasters.touching(node) {
            let weights = raster.lay_over(&mut channels, node, self.sampling(failure))?;
            // The invented sand and dust lie beneath the raster.
            for (cover, _) in cover.iter_mut().flatten().zip(weights).filter(|(_, weight)| *weight > 0.5) {
                *cover = COVER_SOIL as u8;
            }
        }
        Ok(Derived { heights_m: channels.remove(0), cover })
    }

    /// As [`Tile::cover`](crate::terrain::Tile::cover) for a level that has data.
    pub fn measured_shares(&self, node: Node) -> Result<Vec<u8>> {
        let mut shares = self.stored().map_or(Ok(vec![0; SAMPLES * SAMPLES]), |stored| stored.measured_shares(node))?;
        for raster in self.ground_raster().into_iter().chain(self.rasters.touching(node)) {
            for (share, weight) in shares.iter_mut().zip(raster.weigh(node)?.1) {
                *share = if raster.blend.is_data(weight) { u8::MAX } else { *share };
            }
        }
        Ok(shares)
    }

    /// Linear in the deepest tile that exists there, down to `deepest_level`.
    pub fn height_m(&self, point: FacePoint, deepest_level: u8) -> Result<f64> {
        let (node, share) = self.tiles_at(point, deepest_level).last().expect("roots exist");
        self.read_tile(node, |heights| heights.at(share))
    }

    /// Lends the heights of a tile that exists. They are kept for the next call.
    pub fn read_tile<T>(&self, node: Node, read: impl FnOnce(&Heights) -> T) -> Result<T> {
        if self.rasters.all.is_empty() {
            return Ok(read(&self.ground_tile(node, None)?.heights));
        }
        Ok(read(&*self.probed_tiles.get(node, || Ok(Heights::new(self.tile(node, None, None)?.heights_m)))?))
    }

    /// False in a large void, where the height is only a smooth guess.
    pub fn has_data_at(&self, point: FacePoint) -> Result<bool> {
        for (node, share) in self.tiles_at(point, MAX_TILE_LEVEL).skip(self.base_level.into()) {
            let nearest = (share * CELLS as f64).round().as_usizevec2();
            if self.probed_shares.get(node, || self.measured_shares(node))?[sample_index(nearest.x, nearest.y)] > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The tiles that hold a point, from the root down, each with the point's place in it.
    pub fn tiles_at(&self, point: FacePoint, deepest_level: u8) -> impl Iterator<Item = (Node, DVec2)> {
        let nodes = (0..=deepest_level.min(MAX_TILE_LEVEL)).map(move |level| self.shape.node_at(point, level));
        nodes
            .take_while(|&node| self.exists(node))
            .map(move |node| (node, point.uv / node.size_uv() - node.xy().as_dvec2()))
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
        let is_derived = node.level > self.base_level && (self.stored().is_some() || self.refinement.detail > 0.0);
        let parent = node.parent().filter(|_| is_derived).map(|parent| self.ground_tile(parent, noted)).transpose()?;
        let Derived { heights_m, cover } = match (&self.ground, parent.as_ref().map(|parent| &parent.heights)) {
            (GroundSource::Store(stored), parent) => stored.heights(node, parent, self.refinement)?,
            (GroundSource::Raster(_), Some(parent)) => {
                derive(parent, &self.shape, node, self.refinement, self.base_level)
            }
            (GroundSource::Raster(raster), None) => {
                let mut channels = Vec::new();
                raster.lay_over(&mut channels, node, self.sampling(noted))?;
                Derived { heights_m: channels.remove(0), cover: None }
            }
        };
        Ok(GroundTile { heights: Heights::new(heights_m), invented_cover: cover, failure })
    }
}
