//! Heights and normals of the ground, for many places at once. Places are in the terrain's own coordinates.

use anyhow::Result;
use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};
use rayon::prelude::*;

use super::World;
use crate::geo::Node;
use crate::support::cancel::Token;
use crate::support::refuse;
use crate::terrain::{MAX_TILE_LEVEL, MeasuredHeight, TileSource};

/// So many places are one thread's job at a time.
const PLACES_A_JOB: usize = 4096;
const MOST_PATCH_HEIGHTS: u64 = 1 << 26;

/// Which ground a query asks about. See [`Terrain::heights`](crate::Terrain::heights).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    /// The data, bilinear between its samples. A void has no height.
    Measured,
    /// What one sees from close by: with its interpolation, invented relief, filled voids and exaggeration. Rocks, models
    /// and water are no part of it.
    Drawn,
}

/// The ground at one place.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// NaN where there is none.
    pub height_m: f64,
    /// Between the samples that gave it.
    pub spacing_m: f64,
}

impl Sample {
    const NONE: Self = Self { height_m: f64::NAN, spacing_m: f64::NAN };
}

impl World {
    /// From the coordinates that users give. `name` is what messages call a point.
    pub fn places_of(&self, name: &str, mut points: Vec<DVec2>) -> Result<Vec<DVec2>> {
        let locator = self.locator();
        points.iter().try_for_each(|&point| locator.check_given(name, point))?;
        points.par_chunks_mut(PLACES_A_JOB).try_for_each(|points| locator.to_terrain(points))?;
        Ok(points)
    }

    /// NaN where there is no ground.
    pub fn heights_m(&self, places: &[DVec2], surface: Surface) -> Result<Vec<f64>> {
        Ok(self.samples(places, surface)?.iter().map(|sample| sample.height_m).collect())
    }

    /// East, north and up, from the heights one sample away on each side. Beside an edge or a void, one side does.
    pub fn normals(&self, places: &[DVec2], surface: Surface) -> Result<Vec<DVec3>> {
        let shape = self.shape();
        let centres = self.samples(places, surface)?;
        let around = |(&place, centre): (&DVec2, &Sample)| {
            let point = shape.to_world(place.extend(centre.height_m));
            let to_world = shape.local_frame(place);
            let ways = [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y];
            ways.map(|way| shape.position_of(point + to_world * way * centre.spacing_m).xy())
        };
        let neighbours: Vec<[DVec2; 4]> = places.par_iter().zip(&centres).map(around).collect();
        let heights_m = self.heights_m(neighbours.as_flattened(), surface)?;
        let normal = |(centre, &[east_m, west_m, north_m, south_m]): (&Sample, &[f64; 4])| {
            let slope = |ahead_m: f64, behind_m: f64| match (ahead_m.is_nan(), behind_m.is_nan()) {
                (true, _) => (centre.height_m - behind_m) / centre.spacing_m,
                (_, true) => (ahead_m - centre.height_m) / centre.spacing_m,
                _ => (ahead_m - behind_m) / (2.0 * centre.spacing_m),
            };
            DVec3::new(-slope(east_m, west_m), -slope(north_m, south_m), 1.0).try_normalize().unwrap_or(DVec3::NAN)
        };
        Ok(centres.iter().zip(heights_m.as_chunks().0).map(normal).collect())
    }

    /// A square grid round a place, with row 0 in the north. Heights count from the level plane at height 0 under that
    /// place, so on a body they fall away with its curve.
    pub fn patch_m(&self, centre: DVec2, spacing_m: f64, size: UVec2, surface: Surface) -> Result<Vec<f64>> {
        if !(1e-6..=1e7).contains(&spacing_m)
            || !(1..=MOST_PATCH_HEIGHTS).contains(&size.as_u64vec2().element_product())
        {
            refuse!("a patch needs a spacing of over 0 m, and from 1 to {MOST_PATCH_HEIGHTS} heights");
        }
        let shape = self.shape();
        let to_world = shape.local_frame(centre);
        let origin = shape.to_world(centre.extend(0.0));
        // Plumb lines spread, so the grid is laid out at the ground's own height.
        let level_m = Some(self.heights_m(&[centre], surface)?[0]).filter(|height_m| height_m.is_finite());
        let middle = (size - 1).as_dvec2() / 2.0;
        let place = |index: u32| {
            let offset_m = (UVec2::new(index % size.x, index / size.x).as_dvec2() - middle) * spacing_m;
            shape.position_of(origin + to_world * DVec3::new(offset_m.x, -offset_m.y, level_m.unwrap_or(0.0))).xy()
        };
        let places: Vec<DVec2> = (0..size.element_product()).into_par_iter().map(place).collect();
        let over_plane_m =
            |(place, height_m): (&DVec2, f64)| (shape.to_world(place.extend(height_m)) - origin).dot(to_world.z_axis);
        Ok(places.par_iter().zip(self.heights_m(&places, surface)?).map(over_plane_m).collect())
    }

    fn samples(&self, places: &[DVec2], surface: Surface) -> Result<Vec<Sample>> {
        // Places that lie together are read together, so that each block or tile is made once.
        let key = |(index, &place): (usize, &DVec2)| {
            let node = Node::containing(self.shape().locate(place), MAX_TILE_LEVEL);
            place.is_finite().then_some((u64::from(node.face) << 60 | node.index(), index))
        };
        let mut order: Vec<(u64, usize)> =
            places.par_iter().enumerate().with_min_len(PLACES_A_JOB).filter_map(key).collect();
        order.par_sort_unstable();
        let token = Token::current();
        let read = |job: &[(u64, usize)]| {
            token.check()?;
            let places: Vec<DVec2> = job.iter().map(|&(_, index)| places[index]).collect();
            match surface {
                Surface::Measured => self.measured_samples(&places),
                Surface::Drawn => self.drawn_samples(&places, &token),
            }
        };
        let found = order.par_chunks(PLACES_A_JOB).map(read).collect::<Result<Vec<_>>>()?;
        self.source.check_unchanged()?;
        let mut samples = vec![Sample::NONE; places.len()];
        for (&(_, index), sample) in order.iter().zip(found.into_iter().flatten()) {
            samples[index] = sample;
        }
        Ok(samples)
    }

    pub(super) fn measured_samples(&self, places: &[DVec2]) -> Result<Vec<Sample>> {
        let rasters = &self.source.measured_heights()?.rasters;
        let of_old_store_m = self.terrain().cell_size_m(self.terrain().base_level.into());
        let sample = |measured: MeasuredHeight| {
            let raster = (measured.raster as usize).checked_sub(1).map(|index| &rasters[index]);
            let spacing_m = raster.map_or(of_old_store_m, |raster| raster.placed.spacing_m());
            Sample { height_m: measured.height_m.into(), spacing_m }
        };
        Ok(self.source.measured(places)?.into_iter().map(sample).collect())
    }

    /// Places that follow each other in a tile fetch it once, since all threads share the lock on the tiles.
    pub(super) fn drawn_samples(&self, places: &[DVec2], token: &Token) -> Result<Vec<Sample>> {
        self.source.check_complete()?;
        let tiles = self.as_drawn();
        let in_tile = |index: usize| {
            let place = Some(places[index]).filter(|&place| self.locator().has_cell_at(place))?;
            let (node, share) = tiles.tiles_at(self.shape().locate(place), MAX_TILE_LEVEL).last()?;
            Some((node, share, index))
        };
        let on_terrain: Vec<_> = (0..places.len()).filter_map(in_tile).collect();
        let mut samples = vec![Sample::NONE; places.len()];
        for run in on_terrain.chunk_by(|(node, ..), (next, ..)| node == next) {
            token.check()?;
            let (node, ..) = run[0];
            let spacing_m = self.cell_size_m(node.level);
            tiles.read_tile(node, |heights| {
                for &(_, share, index) in run {
                    let height_m = heights.at(share) * self.scene.terrain.exaggeration;
                    samples[index] = Sample { height_m, spacing_m };
                }
            })?;
        }
        Ok(samples)
    }

    /// The longer side of a cell of a tile level.
    pub(super) fn cell_size_m(&self, tile_level: u8) -> f64 {
        self.source.description().terrain.cell_size_m(tile_level.into())
    }
}
