//! The heights of a tile: a ground, and overlays that are feathered over it.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;

use super::blocks::value_of;
use super::laid::Laid;
use super::sheet::{Fill, Sampling};
use super::sketch::Sketch;
use crate::geo::{FacePoint, Node, Shape};
use crate::import::SourceHeight;
use crate::import::blend::smoothstep;
use crate::import::memo::Memo;
use crate::scene::Interpolation;
use crate::tiles::{Heights, MAX_TILE_LEVEL, Refinement, SAMPLES, Store, StoreSource, TileSource, derive};

/// Of the ground alone, which its children are made from.
const KEPT_GROUND_TILES: usize = 96;
const KEPT_PROBED_TILES: usize = 32;
const AS_MEASURED: Sampling = Sampling { fill: Fill::AbsentBlocks, interpolation: Interpolation::Linear };

/// A sheet of heights.
pub struct Surface {
    pub laid: Laid,
    pub sketch: Sketch,
}

#[derive(Clone)]
pub enum Ground {
    Store(Arc<Store>),
    Sheet(Arc<Surface>),
    /// Round a source that covers only part of its globe.
    Level(f32),
}

#[derive(Clone)]
pub struct Inset {
    pub surface: Arc<Surface>,
    pub offset_m: f32,
    /// In its own samples.
    pub feather: f32,
}

pub struct Relief {
    pub shape: Shape,
    pub ground: Ground,
    /// From the bottom up.
    pub insets: Vec<Inset>,
    refinement: Refinement,
    /// For a ground that is a store.
    stored: Option<StoreSource>,
    /// Every tile exists down to this level.
    pub full_level: u8,
    ground_tiles: Memo<Node, Heights>,
    probed_tiles: Memo<Node, Heights>,
}

impl Ground {
    /// Its heights cover the whole terrain down to this level.
    pub fn base_level(&self) -> u8 {
        match self {
            Self::Store(store) => store.manifest.base_level,
            Self::Sheet(surface) => surface.laid.depth,
            Self::Level(_) => 0,
        }
    }
}

impl Inset {
    /// From 0 to 1.
    fn weight(&self, position: DVec2) -> f32 {
        let to_edge = self.surface.laid.inside_by(position) as f32;
        if to_edge <= 0.0 {
            return 0.0;
        }
        let to_rim = to_edge.min(self.surface.sketch.clearance(position));
        if to_rim > 0.0 { smoothstep(to_rim / self.feather) } else { 0.0 }
    }
}

impl Relief {
    pub fn new(shape: Shape, ground: Ground, insets: Vec<Inset>, refinement: Refinement) -> Self {
        let stored = match &ground {
            Ground::Store(store) => Some(StoreSource::new(store.clone(), refinement)),
            Ground::Sheet(_) | Ground::Level(_) => None,
        };
        Self {
            shape,
            full_level: refinement.full_level(&shape, ground.base_level(), ground.base_level()),
            ground,
            insets,
            refinement,
            stored,
            ground_tiles: Memo::new(KEPT_GROUND_TILES),
            probed_tiles: Memo::new(KEPT_PROBED_TILES),
        }
    }

    pub fn refined(&self, refinement: Refinement) -> Self {
        Self::new(self.shape, self.ground.clone(), self.insets.clone(), refinement)
    }

    /// The deepest level at which an overlay's tiles differ from their parents.
    pub fn depth_of(&self, inset: &Inset) -> u8 {
        let depth = inset.surface.laid.depth;
        Refinement { detail: 0.0, ..self.refinement }.full_level(&self.shape, depth, depth)
    }

    pub fn exists(&self, node: Node) -> bool {
        let has = |inset: &Inset| node.level <= self.depth_of(inset) && inset.surface.laid.reach.is_near(node);
        let is_stored = self.stored.as_ref().is_some_and(|stored| stored.exists(node));
        node.level <= self.full_level || is_stored || self.insets.iter().any(has)
    }

    /// It needs no parent, so a tile can be made without the tiles above it.
    pub fn samples_m(&self, node: Node) -> Result<Vec<f32>> {
        let mut samples_m = self.ground_tile(node)?.samples_m().to_vec();
        for inset in self.insets.iter().filter(|inset| inset.surface.laid.reach.touches(node)) {
            let laid = &inset.surface.laid;
            let mut positions = laid.placement.locate_tile(&self.shape, node)?;
            let weights: Vec<f32> = positions.iter().map(|&position| inset.weight(position)).collect();
            for (position, _) in positions.iter_mut().zip(&weights).filter(|(_, weight)| **weight == 0.0) {
                *position = DVec2::NAN;
            }
            let sums = laid.sample(&positions, node.level, self.sampling())?;
            for ((sample_m, sum), weight) in
                samples_m.iter_mut().zip(sums).zip(weights).filter(|((_, sum), _)| sum.w > 0.0)
            {
                let own_m = value_of(sum) + inset.offset_m;
                *sample_m = if weight == 1.0 { own_m } else { *sample_m + (own_m - *sample_m) * weight };
            }
        }
        Ok(samples_m)
    }

    /// As [`Tile::cover`](crate::tiles::Tile::cover) for a level that has data. Voids inside a ground that is a sheet
    /// are not known.
    pub fn measured_shares(&self, node: Node) -> Result<Vec<u8>> {
        let mut shares = match (&self.ground, &self.stored) {
            (_, Some(stored)) => stored.measured_shares(node)?,
            (Ground::Level(_), None) => vec![0; SAMPLES * SAMPLES],
            (_, None) => vec![u8::MAX; SAMPLES * SAMPLES],
        };
        for inset in self.insets.iter().filter(|inset| inset.surface.laid.reach.touches(node)) {
            let positions = inset.surface.laid.placement.locate_tile(&self.shape, node)?;
            for (share, _) in shares.iter_mut().zip(positions).filter(|(_, position)| inset.weight(*position) > 0.0) {
                *share = u8::MAX;
            }
        }
        Ok(shares)
    }

    /// From the deepest tile that exists there, down to `deepest_level`.
    pub fn height_m(&self, point: FacePoint, deepest_level: u8) -> Result<f64> {
        let nodes = (0..=deepest_level.min(MAX_TILE_LEVEL)).map(|level| self.shape.node_at(point, level));
        let node = nodes.take_while(|&node| self.exists(node)).last().expect("roots exist");
        let tile = self.probed_tiles.get(node, || self.samples_m(node).map(Heights::new))?;
        Ok(tile.at(point.uv / node.size_uv() - node.xy().as_dvec2()))
    }

    /// Straight from the rasters. `None` where only a store lies.
    pub fn source_height(&self, point: FacePoint) -> Result<Option<SourceHeight>> {
        let position_on = |laid: &Laid| anyhow::Ok(laid.placement.locate(&self.shape, std::iter::once(point))?[0]);
        let read = |laid: &Laid, position: DVec2, offset_m: f32| {
            let sum = laid.sheet.sample(&[position], |_| 0.0, AS_MEASURED)?[0];
            Ok(Some(if sum.w < 0.5 { SourceHeight::Outside } else { SourceHeight::Metres(value_of(sum) + offset_m) }))
        };
        for (index, inset) in self.insets.iter().enumerate().rev() {
            let position = position_on(&inset.surface.laid)?;
            let weight = inset.weight(position);
            // The source's own rim is blended only with made-up ground.
            let is_source = index == 0 && matches!(self.ground, Ground::Level(_));
            if weight == 1.0 || is_source && inset.surface.laid.inside_by(position) >= 0.0 {
                return read(&inset.surface.laid, position, inset.offset_m);
            }
            if weight > 0.0 {
                return Ok(Some(SourceHeight::Blended));
            }
        }
        match &self.ground {
            Ground::Sheet(surface) => read(&surface.laid, position_on(&surface.laid)?, 0.0),
            Ground::Level(_) => Ok(Some(SourceHeight::Outside)),
            Ground::Store(_) => Ok(None),
        }
    }

    /// See [`Landscape::fill_measured`](super::Landscape::fill_measured).
    pub fn fill_measured(&self, points: &[FacePoint], heights_m: &mut [f32]) -> Result<()> {
        let mut surfaces: Vec<_> = self.insets.iter().rev().map(|inset| (&inset.surface, inset.offset_m)).collect();
        if let Ground::Sheet(surface) = &self.ground {
            surfaces.push((surface, 0.0));
        }
        for (surface, offset_m) in surfaces {
            let laid = &surface.laid;
            let mut positions = laid.placement.locate(&self.shape, points.iter().copied())?;
            for (position, height_m) in positions.iter_mut().zip(&*heights_m) {
                if !height_m.is_nan() || laid.inside_by(*position) < 0.0 {
                    *position = DVec2::NAN;
                }
            }
            let sums = laid.sheet.sample(&positions, |_| 0.0, AS_MEASURED)?;
            for (height_m, sum) in heights_m.iter_mut().zip(sums).filter(|(_, sum)| sum.w >= 0.5) {
                *height_m = value_of(sum) + offset_m;
            }
        }
        Ok(())
    }

    fn sampling(&self) -> Sampling {
        Sampling { fill: Fill::Everything, interpolation: self.refinement.interpolation }
    }

    fn ground_tile(&self, node: Node) -> Result<Arc<Heights>> {
        self.ground_tiles.get(node, || self.ground_samples_m(node).map(Heights::new))
    }

    fn ground_samples_m(&self, node: Node) -> Result<Vec<f32>> {
        let is_derived =
            node.level > self.ground.base_level() && (self.stored.is_some() || self.refinement.detail > 0.0);
        let parent = node.parent().filter(|_| is_derived).map(|parent| self.ground_tile(parent)).transpose()?;
        if let Some(stored) = &self.stored {
            return stored.heights_m(node, parent.as_deref());
        }
        match (&self.ground, parent) {
            (_, Some(parent)) => Ok(derive(&parent, &self.shape, node, self.refinement).heights_m),
            (Ground::Sheet(surface), None) => {
                let positions = surface.laid.placement.locate_tile(&self.shape, node)?;
                let sums = surface.laid.sample(&positions, node.level, self.sampling())?;
                let lowest_m = surface.sketch.range[0];
                Ok(sums.into_iter().map(|sum| if sum.w > 0.0 { value_of(sum) } else { lowest_m }).collect())
            }
            (&Ground::Level(height_m), None) => Ok(vec![height_m; SAMPLES * SAMPLES]),
            (Ground::Store(_), None) => unreachable!("a store has its source"),
        }
    }
}
