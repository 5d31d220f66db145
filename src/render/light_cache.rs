//! Which tiles have their light worked out, and which are to have it in this frame.
//!
//! A tile's horizon builds on its parent's, so it takes its parent's sun. When the sun's azimuth has drifted, the roots
//! take the new one, and it passes down the tree over the next frames. Pixels march wherever this falls behind.

use std::rc::Rc;

use anyhow::Result;
use ash::vk::Format;
use glam::{IVec2, UVec2, Vec2, Vec3, Vec4};

use super::frame::Samplers;
use super::tile_array::TileArray;
use crate::constants::*;
use crate::plan::{FramePlan, MOST_HEIGHT_SLOTS, ShadedTile, Slot, TileChanges};
use crate::vulkan::{Binding, Frames, Gpu, HostBuffer, Resource};

/// Twice the tiles that usually arrive in a frame at most.
const MOST_JOBS: usize = 16;

/// The drift of azimuth, in radians, that renews light. It is well within the drift that shows.
const LEAST_DRIFT: f32 = 0.004;
const DRIFT_PER_CLEARANCE: f32 = 0.4;

/// No pixel of a tile has to march while the drift at its middle is under this.
const SAFE_DRIFT: f32 = 0.75 * UNSEEN_DRIFT_MILLIRADIANS as f32 / 1000.0;

/// About this share of the tiles in memory is in view and near enough to shade from. A small terrain has light for all.
const LIT_SHARE: f64 = 0.69;
const LEAST_SLOTS: usize = 96;

/// One tile whose light is to be worked out.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct LightJob {
    pub to_sun: Vec3,
    pub face: u32,
    pub tile: IVec2,
    pub level: u32,
    pub height_slot: u32,
    pub light_slot: u32,
    /// These two mean nothing for a root.
    pub parent_height_slot: u32,
    pub parent_light_slot: u32,
    pub padding: u32,
}

/// The light that one tile has.
#[derive(Clone, Copy)]
struct Kept {
    light_slot: Slot,
    to_sun: Vec3,
    /// As [`ShadedTile::neighbours`], of those that its sweeps could read.
    neighbours: u16,
    /// The frames in which it was worked out, and last in view.
    made_in: u64,
    seen_in: u64,
}

impl Kept {
    /// How far the sun's azimuth has moved since, in radians.
    fn drift(&self, tile: &ShadedTile, to_sun: Vec3) -> f32 {
        bearing(self.to_sun, tile).distance(bearing(to_sun, tile))
    }
}

/// What one frame in flight has to itself.
struct Turn {
    table: HostBuffer,
    jobs: HostBuffer,
}

pub struct LightCache {
    pub tiles: TileArray,
    pub far_horizons: TileArray,
    turns: Vec<Turn>,
    /// By height slot.
    kept: Vec<Option<Kept>>,
    /// By height slot: whether the sun has drifted too far for the tile, or for a descendant.
    is_outdated: Vec<bool>,
    free_slots: Vec<Slot>,
    slot_count: usize,
    /// The tiles whose light this frame works out.
    pub jobs: Vec<LightJob>,
    /// Whether every tile that this frame shades from has light, for much the same sun.
    pub is_complete: bool,
    table: Vec<Vec4>,
    /// The sun that the roots' light is for, or is about to be.
    to_sun: Vec3,
    exaggeration: f64,
    frame: u64,
}

impl LightCache {
    pub fn new(frames: &mut Frames) -> Result<Self> {
        let gpu: Rc<Gpu> = frames.gpu().clone();
        let table_bytes = MOST_HEIGHT_SLOTS * size_of::<Vec4>();
        let turn = |turn| {
            Ok(Turn {
                table: HostBuffer::for_shaders(&gpu, &format!("light table {turn}"), table_bytes)?,
                jobs: HostBuffer::for_shaders(&gpu, &format!("light jobs {turn}"), MOST_JOBS * size_of::<LightJob>())?,
            })
        };
        let mut array =
            |name, format, side| TileArray::computed(frames, name, format, UVec2::splat(side), TILES_IN_A_LAYER);
        Ok(Self {
            tiles: array("light tiles", Format::R16G16_SFLOAT, LIGHT_SAMPLES)?,
            far_horizons: array("far horizons", Format::R32_UINT, FAR_HORIZON_SAMPLES)?,
            turns: (0..frames.count()).map(turn).collect::<Result<_>>()?,
            kept: Vec::new(),
            is_outdated: Vec::with_capacity(MOST_HEIGHT_SLOTS),
            free_slots: Vec::new(),
            slot_count: 0,
            jobs: Vec::with_capacity(MOST_JOBS),
            is_complete: false,
            table: Vec::with_capacity(MOST_HEIGHT_SLOTS),
            to_sun: Vec3::ZERO,
            exaggeration: 0.0,
            frame: 0,
        })
    }

    /// What light adds to each height slot.
    pub fn bytes_a_height_slot(&self) -> u64 {
        ((self.tiles.slot_bytes() + self.far_horizons.slot_bytes()) as f64 * LIT_SHARE) as u64
    }

    /// Forgets the light of the slots that get other heights.
    pub fn note(&mut self, changes: &TileChanges) {
        self.kept.resize(self.kept.len().max(changes.slots.heights), None);
        for upload in &changes.uploads {
            self.free_slots.extend(self.kept[usize::from(upload.slot)].take().map(|kept| kept.light_slot));
        }
    }

    pub fn forget_all(&mut self) {
        self.free_slots.extend(self.kept.iter_mut().filter_map(Option::take).map(|kept| kept.light_slot));
    }

    /// Grows with the height slots. Frames that keep no light never call it.
    pub fn reserve(&mut self, frames: &mut Frames) -> Result<()> {
        let wanted = ((self.kept.len() as f64 * LIT_SHARE) as usize).max(LEAST_SLOTS).min(self.kept.len());
        self.tiles.reserve(frames, wanted)?;
        self.far_horizons.reserve(frames, wanted)?;
        self.free_slots.extend(self.slot_count as Slot..wanted as Slot);
        self.slot_count = wanted;
        Ok(())
    }

    /// Chooses a frame's jobs, and writes what its shaders read. With no `to_sun`, the frame has no kept light.
    pub fn prepare(&mut self, turn: usize, plan: &FramePlan, to_sun: Option<Vec3>) -> Result<()> {
        self.jobs.clear();
        if let Some(to_sun) = to_sun {
            self.choose_jobs(plan, to_sun);
        }
        self.is_complete = to_sun.is_some_and(|to_sun| plan.shaded_tiles.iter().all(|tile| self.holds(tile, to_sun)));
        // Lean shading tests no drift, and the plan's list lags a turning camera. So a tile off it must not offer an old sun.
        let is_offered = |kept: &Kept| {
            let is_trusted = !self.is_complete || kept.seen_in == self.frame;
            to_sun.is_some_and(|to_sun| is_trusted || kept.to_sun.distance(to_sun) < SAFE_DRIFT)
        };
        // As `lightEntries` in `shaders/shade/tile_blend.glsl`.
        let entry = |kept: &Option<Kept>| match kept.filter(is_offered) {
            Some(kept) => kept.to_sun.extend(kept.light_slot.into()),
            None => Vec4::NEG_ONE,
        };
        self.table.clear();
        self.table.extend(self.kept.iter().map(entry));
        // A pixel tests the drift of its finest tile alone, which must so answer for its parent too.
        if let Some(to_sun) = to_sun.filter(|_| !self.is_complete) {
            for tile in &plan.shaded_tiles {
                let Some(kept) = self.most_drifted(tile, to_sun) else { continue };
                let entry = &mut self.table[usize::from(tile.slot)];
                *entry = kept.to_sun.extend(entry.w);
            }
        }
        self.turns[turn].table.write(0, &self.table)?;
        self.turns[turn].jobs.write(0, &self.jobs)
    }

    fn choose_jobs(&mut self, plan: &FramePlan, to_sun: Vec3) {
        if std::mem::replace(&mut self.exaggeration, plan.exaggeration) != plan.exaggeration {
            self.forget_all();
        }
        self.frame += 1;
        self.is_outdated.clear();
        self.is_outdated.resize(self.kept.len(), false);
        // Fine tiles come first here, so that each can outdate its parent.
        for tile in plan.shaded_tiles.iter().rev() {
            let Some(kept) = &mut self.kept[usize::from(tile.slot)] else { continue };
            kept.seen_in = self.frame;
            let has_drifted =
                |kept: Kept| tile.is_finest_somewhere && kept.drift(tile, to_sun) > drift_to_renew(tile, to_sun);
            let is_outdated = self.is_outdated[usize::from(tile.slot)] || has_drifted(*kept);
            self.is_outdated[usize::from(tile.slot)] = is_outdated;
            if let Some(parent) = tile.parent {
                let is_outdated = is_outdated || self.kept_of(parent).is_some_and(has_drifted);
                self.is_outdated[usize::from(parent)] |= is_outdated;
            }
        }
        // One sun must have passed down the tree before the next starts, or the finest tiles would never get their turn.
        if !plan.shaded_tiles.iter().any(|tile| self.is_stale(tile)) {
            self.to_sun = to_sun;
        }

        // Coarse tiles come first in the plan.
        for is_due in [Self::is_missing, Self::is_stale] {
            for tile in &plan.shaded_tiles {
                if self.jobs.len() < MOST_JOBS && is_due(self, tile) {
                    self.add_job(tile);
                }
            }
        }
    }

    fn kept_of(&self, slot: Slot) -> Option<Kept> {
        self.kept[usize::from(slot)]
    }

    /// Of its own light and its parent's, which its pixels blend. The parent's is further off where the sun has turned back.
    fn most_drifted(&self, tile: &ShadedTile, to_sun: Vec3) -> Option<Kept> {
        let own = self.kept_of(tile.slot)?;
        let parents = tile.parent.and_then(|parent| self.kept_of(parent)).filter(|kept| kept.to_sun != own.to_sun);
        Some(parents.filter(|kept| kept.drift(tile, to_sun) > own.drift(tile, to_sun)).unwrap_or(own))
    }

    /// Whether its light will do for all its pixels.
    fn holds(&self, tile: &ShadedTile, to_sun: Vec3) -> bool {
        self.most_drifted(tile, to_sun)
            .is_some_and(|kept| !tile.is_finest_somewhere || kept.drift(tile, to_sun) < SAFE_DRIFT)
    }

    /// Whether it has no light, or light that lacks the shadows of a neighbour.
    fn is_missing(&self, tile: &ShadedTile) -> bool {
        self.kept_of(tile.slot)
            .is_none_or(|kept| tile.neighbours & sunward_of(tile, kept.to_sun) & !kept.neighbours != 0)
    }

    /// Whether it is outdated, and a newer sun has come down to it.
    fn is_stale(&self, tile: &ShadedTile) -> bool {
        let Some(kept) = self.kept_of(tile.slot).filter(|_| self.is_outdated[usize::from(tile.slot)]) else {
            return false;
        };
        match tile.parent {
            Some(parent) => self.kept_of(parent).is_some_and(|parent| parent.to_sun != kept.to_sun),
            None => kept.to_sun != self.to_sun,
        }
    }

    /// Does nothing where the tile must wait. All of a frame's jobs run at once, so none may read what another writes.
    fn add_job(&mut self, tile: &ShadedTile) {
        let parent = tile.parent.and_then(|parent| self.kept_of(parent)).filter(|kept| kept.made_in < self.frame);
        let awaits_parent = tile.parent.is_some() && parent.is_none();
        let own = u32::from(tile.slot);
        let is_in_use = |job: &LightJob| job.height_slot == own || job.level > 0 && job.parent_height_slot == own;
        if awaits_parent || self.jobs.iter().any(is_in_use) {
            return;
        }
        let Some(light_slot) = self.kept_of(tile.slot).map(|kept| kept.light_slot).or_else(|| self.take_slot()) else {
            return;
        };
        let to_sun = parent.map_or(self.to_sun, |parent| parent.to_sun);
        self.kept[usize::from(tile.slot)] =
            Some(Kept { light_slot, to_sun, neighbours: tile.neighbours, made_in: self.frame, seen_in: self.frame });
        self.jobs.push(LightJob {
            to_sun,
            face: tile.node.face.into(),
            tile: tile.node.xy().as_ivec2(),
            level: tile.node.level.into(),
            height_slot: own,
            light_slot: light_slot.into(),
            parent_height_slot: tile.parent.unwrap_or(0).into(),
            parent_light_slot: parent.map_or(0, |parent| parent.light_slot.into()),
            padding: 0,
        });
    }

    /// A free light slot, or else that of the tile which has been out of view the longest.
    fn take_slot(&mut self) -> Option<Slot> {
        self.free_slots.pop().or_else(|| {
            let unseen = self.kept.iter_mut().filter(|kept| kept.is_some_and(|kept| kept.seen_in < self.frame));
            let oldest = unseen.min_by_key(|kept| kept.map(|kept| kept.seen_in))?;
            oldest.take().map(|kept| kept.light_slot)
        })
    }

    pub fn bindings<'a>(&'a self, turn: usize, samplers: &'a Samplers) -> [Binding<'a>; 3] {
        [
            (LIGHT_TABLE_BINDING, Resource::HostTable(&self.turns[turn].table)),
            (LIGHT_JOBS_BINDING, Resource::HostTable(&self.turns[turn].jobs)),
            (LIGHT_TILES_BINDING, Resource::Sampled(&self.tiles.image, &samplers.linear)),
        ]
    }
}

/// How far the sun's azimuth may drift, in radians, before a tile's light is renewed.
///
/// Where the sun stands far over any slope, few pixels are near enough to a shadow to care.
fn drift_to_renew(tile: &ShadedTile, to_sun: Vec3) -> f32 {
    let sun_sin = tile.axes[0].cross(tile.axes[1]).normalize_or_zero().dot(to_sun);
    LEAST_DRIFT + DRIFT_PER_CLEARANCE * (sun_sin - tile.steepness).max(0.0)
}

/// The sun's way along a tile's rows and columns, as a unit vector.
fn bearing(to_sun: Vec3, tile: &ShadedTile) -> Vec2 {
    Vec2::from(tile.axes.map(|axis| axis.dot(to_sun))).normalize_or(Vec2::Y)
}

/// As [`ShadedTile::neighbours`], of those that lie towards the sun.
fn sunward_of(tile: &ShadedTile, to_sun: Vec3) -> u16 {
    let side = bearing(to_sun, tile).signum().as_ivec2();
    [side, side.with_x(0), side.with_y(0)].map(|step| 1 << (4 + step.x + 3 * step.y)).into_iter().sum()
}
