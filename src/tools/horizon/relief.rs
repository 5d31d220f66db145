//! All of a terrain's measured ground, as a quadtree over each raster that grows as rays pass through it.
//!
//! Where rasters overlap, the finer one counts. It reaches a little past its own rim, with the heights that are measured
//! there, and the coarser one is cut ever finer towards that rim, so that no gap is left between them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::mesh_block::{BLOCK_CELLS, Cover, MeshBlock, TOP_LEVEL};
use super::slab::Slab;
use crate::geo::{Body, Crs, Ellipsoid, SampleBox};
use crate::support::Memo;
use crate::tools::grid::{Block, Grid, Heights, RasterGrid};
use crate::world::World;

/// About 16 million samples. Blocks that have been dropped are read again if a ray comes near their ground.
const KEPT_BLOCKS: usize = 4000;
/// Wider cells are cut, since a cell's edges are taken as straight.
const WIDEST_CELL_DEG: f64 = 0.25;
/// Along the rim of a finer raster, a coarser one's cells are at most this many of that one's wide...
const RIM_CELL_SAMPLES: f64 = 4.0;
/// ...and the finer one reaches this many past its rim.
const RIM_SAMPLES: f64 = 8.0;
/// A part of a raster is judged by so many points each way.
const POINTS_ACROSS: u32 = 9;

pub struct Relief<'a> {
    pub world: &'a World,
    pub body: Option<Ellipsoid>,
    pub rasters: Vec<RasterGrid>,
    /// One for each raster.
    pub roots: Vec<Branch>,
    blocks: Memo<BlockKey, MeshBlock>,
    has_voids: AtomicBool,
}

/// A raster's place in the list, and the bits of a block's first column and row.
pub type BlockKey = (usize, [u64; 2]);

/// A square of a raster's samples, whose side is a power of two.
pub struct Branch {
    raster: usize,
    square: SampleBox,
    /// What the raster fills of the square.
    area: SampleBox,
    /// Holds whatever ground there might be.
    loose: Slab,
    /// By [`Cover`], once all of it has been read.
    tight: OnceLock<[Option<Slab>; 2]>,
    content: OnceLock<Content>,
}

pub enum Content {
    Children(Vec<Branch>),
    /// With the finer rasters that hide a part of it.
    Block(Vec<usize>),
}

impl Branch {
    /// `None` if it is known to hold no such cell.
    #[inline]
    pub fn slab(&self, cover: Cover) -> Option<&Slab> {
        self.tight.get().map_or(Some(&self.loose), |tight| tight[cover as usize].as_ref())
    }

    /// Takes the bounds of its children, if they have all been read.
    pub fn tighten(&self, children: &[Self]) {
        if self.tight.get().is_none() && children.iter().all(|child| child.tight.get().is_some()) {
            let around = |cover| Slab::around(children.iter().filter_map(move |child| child.slab(cover).copied()));
            self.tight.get_or_init(|| [Cover::Ground, Cover::Void].map(around));
        }
    }

    pub fn block_key(&self) -> BlockKey {
        (self.raster, self.square.low.to_array().map(f64::to_bits))
    }
}

impl<'a> Relief<'a> {
    pub fn of(world: &'a World) -> Result<Self> {
        // Heights that are missing anywhere might hide anything.
        world.source.check_complete()?;
        let rasters = RasterGrid::all_of(world)?;
        let (body, blocks) = (world.manifest().ellipsoid(), Memo::new(KEPT_BLOCKS));
        let mut relief = Self { world, body, rasters, roots: Vec::new(), blocks, has_voids: AtomicBool::new(false) };
        for raster in 0..relief.rasters.len() {
            let area = relief.area_of(raster);
            let low = area.low.floor();
            let side = (area.high - low).max_element().log2().ceil().exp2().max(BLOCK_CELLS.into());
            let root = relief.branch(raster, SampleBox { low, high: low + side })?;
            relief.roots.extend(root);
        }
        Ok(relief)
    }

    /// Whether any block that has been read has a void.
    pub fn has_voids(&self) -> bool {
        self.has_voids.load(Ordering::Acquire)
    }

    /// One over the body's radius.
    pub fn curvature(&self) -> f64 {
        self.body.map_or(0.0, |body| body.radius_m.recip())
    }

    /// From a height, the slope of the horizon of a body that is level with the lowest ground. Past the data, the sun
    /// sets behind that.
    pub fn floor_slope(&self, height_m: f64) -> f64 {
        let lowest_m = self.world.manifest().height_range_m[0];
        let in_radii = self.body.map_or(0.0, |body| (height_m - lowest_m).max(0.0) / (body.radius_m + lowest_m));
        -(in_radii * (2.0 + in_radii)).sqrt()
    }

    /// The columns and rows of a raster that its tree covers.
    fn area_of(&self, raster: usize) -> SampleBox {
        let RasterGrid { grid: Grid { georef, .. }, extent, .. } = &self.rasters[raster];
        let whole = SampleBox::of_size(georef.size);
        let margin = if raster > 0 { RIM_SAMPLES } else { 0.0 };
        let mut area = extent.intersection(whole).unwrap_or(whole).grown(margin);
        if let Some(columns) = georef.columns_per_turn().filter(|_| extent.extent().x >= whole.extent().x) {
            [area.low.x, area.high.x] = [0.0, columns.into()];
        }
        // A grid of angles goes on to a pole that its last row falls just short of, and no further.
        if let Some(turn) = georef.units_per_turn().filter(|_| georef.crs != Crs::Mercator) {
            let row_at = |latitude| (latitude - georef.sample_to_crs.translation.y) / georef.sample_to_crs.y_axis.y;
            let poles = [row_at(turn / 4.0), row_at(-turn / 4.0)];
            let [first, last] = [poles[0].min(poles[1]), poles[0].max(poles[1])];
            area.low.y = if first > area.low.y - 1.0 { first } else { area.low.y };
            area.high.y = if last < area.high.y + 1.0 { last } else { area.high.y };
        }
        area
    }

    /// `None` if the raster has nothing in the square.
    fn branch(&self, raster: usize, square: SampleBox) -> Result<Option<Branch>> {
        let Some(area) = square.intersection(self.area_of(raster)).filter(|area| area.area() > 0.0) else {
            return Ok(None);
        };
        let plumbs = self.rasters[raster].grid.plumbs_at(area.points(POINTS_ACROSS).collect())?;
        let ends = plumbs
            .iter()
            .flat_map(|plumb| self.possible_range_m().map(|end_m| Slab::point(plumb.at_height(end_m), plumb.up)));
        let loose = Slab::around(ends).filter(|slab| slab.centre.is_finite()).map_or(Slab::BOUNDLESS, |slab| {
            // The outline and the body bulge between the points.
            let bulge_m = slab.radius_m * slab.radius_m * self.curvature() / 4.0;
            Slab { radius_m: slab.radius_m * 1.1, half_thickness_m: slab.half_thickness_m + bulge_m, ..slab }
        });
        Ok(Some(Branch { raster, square, area, loose, tight: OnceLock::new(), content: OnceLock::new() }))
    }

    /// The terrain's range of heights may come from a sample of its data, so unread ground may be as high as the body's.
    fn possible_range_m(&self) -> [f64; 2] {
        let [low_m, high_m] = self.world.manifest().height_range_m;
        let summit_m = match self.body.map(|body| Body::of_radius(body.radius_m)) {
            Some(Body::Earth) => 9000.0,
            Some(Body::Moon) => 11_000.0,
            Some(Body::Mars) => 22_000.0,
            Some(Body::Other) | None => high_m + (high_m - low_m).max(25_000.0),
        };
        [low_m - (high_m - low_m), summit_m.max(high_m + 0.1 * (high_m - low_m))]
    }

    pub fn content<'b>(&self, branch: &'b Branch) -> Result<&'b Content> {
        if let Some(content) = branch.content.get() {
            return Ok(content);
        }
        let content = self.find_content(branch)?;
        Ok(branch.content.get_or_init(|| content))
    }

    fn find_content(&self, branch: &Branch) -> Result<Content> {
        let own = &self.rasters[branch.raster];
        let widest_m = self.body.map_or(f64::INFINITY, |body| WIDEST_CELL_DEG.to_radians() * body.radius_m * 1.001);
        let longer_side_m = own.spacing_m * own.grid.georef.step().max_element() / own.grid.georef.step().y;
        let mut cell_m = widest_m.min(longer_side_m);
        let mut hiding = Vec::new();
        for root in self.roots.iter().filter(|root| root.raster > branch.raster && may_meet(&root.loose, &branch.loose))
        {
            let finer = &self.rasters[root.raster];
            let mut points: Vec<DVec2> = branch.area.points(POINTS_ACROSS).collect();
            own.grid.georef.convert_to(&finer.grid.georef, &mut points)?;
            let bounds = SampleBox::around(&points).filter(|_| points.iter().all(|point| point.is_finite()));
            let bounds = bounds.map(|bounds| bounds.grown_by(bounds.extent() * 0.05));
            if bounds.is_some_and(|bounds| finer.extent.union(bounds) == finer.extent) {
                return Ok(Content::Children(Vec::new()));
            }
            if bounds.is_none_or(|bounds| bounds.intersection(finer.extent).is_some()) {
                cell_m = cell_m.min(RIM_CELL_SAMPLES * finer.spacing_m);
                hiding.push(root.raster);
            }
        }
        if branch.square.extent().x / f64::from(BLOCK_CELLS) <= cell_m / longer_side_m {
            return Ok(Content::Block(hiding));
        }
        let quarters = branch.square.quarters_at(branch.square.middle());
        let children = quarters.into_iter().filter_map(|quarter| self.branch(branch.raster, quarter).transpose());
        Ok(Content::Children(children.collect::<Result<_>>()?))
    }

    pub fn block(&self, branch: &Branch, hiding: &[usize]) -> Result<Arc<MeshBlock>> {
        let block = self.blocks.get(branch.block_key(), || self.read_block(branch, hiding))?;
        let tight = [Cover::Ground, Cover::Void].map(|cover| block.slab(cover, TOP_LEVEL, UVec2::ZERO).copied());
        self.has_voids.fetch_or(tight[Cover::Void as usize].is_some(), Ordering::Release);
        branch.tight.get_or_init(|| tight);
        Ok(block)
    }

    fn read_block(&self, branch: &Branch, hiding: &[usize]) -> Result<MeshBlock> {
        let grid = &self.rasters[branch.raster].grid;
        let step = branch.square.extent() / f64::from(BLOCK_CELLS);
        let first = branch.square.low + ((branch.area.low - branch.square.low) / step).floor() * step;
        let size = ((branch.area.high - first) / step).ceil().as_uvec2() + 1;
        let position = |sample: UVec2| branch.area.nearest_to(first + sample.as_dvec2() * step);
        let positions: Vec<DVec2> = Block::whole(size).cells().map(position).collect();

        let mut is_hidden = vec![false; positions.len()];
        for finer in hiding.iter().map(|&finer| &self.rasters[finer]) {
            let mut in_finer = positions.clone();
            grid.georef.convert_to(&finer.grid.georef, &mut in_finer)?;
            for (is_hidden, position) in is_hidden.iter_mut().zip(in_finer) {
                *is_hidden |= finer.extent.contains(position);
            }
        }
        let heights = Heights { size, values_m: grid.heights_at(self.world, positions.clone())? };
        let highest_m = self.world.manifest().height_range_m[1] as f32;
        Ok(MeshBlock::new(&grid.plumbs_at(positions)?, heights, &is_hidden, self.curvature(), highest_m))
    }
}

fn may_meet(one: &Slab, other: &Slab) -> bool {
    let apart = other.centre - one.centre;
    let way = apart.reject_from_normalized(one.normal).normalize_or_zero();
    apart.dot(way) <= one.reach_m(way) + other.reach_m(way)
}
