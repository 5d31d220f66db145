//! Measured heights: from the source's own samples wherever those are at hand.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;

use super::World;
use crate::geo::FacePoint;
use crate::import::{HeightProbe, SourceHeight, SourceProbe};
use crate::tiles::{MAX_TILE_LEVEL, Probe, Refinement, Store, StoreSource};

pub struct HeightReader<'a> {
    world: &'a World,
    /// The files that the store was imported from, unless the scene names only the store.
    files: Option<SourceProbe>,
    tiles: HeightProbe,
    /// Of the store alone, once it is needed.
    stored: Option<Probe>,
}

pub struct Height {
    pub metres: f32,
    /// Why it is not the source's own value, as the end of a sentence.
    pub caveat: Option<&'static str>,
}

impl<'a> HeightReader<'a> {
    pub fn new(world: &'a World) -> Result<Self> {
        let imported = world.source.stored.as_ref().filter(|stored| !stored.terrain.is_store());
        let files = imported.map(|stored| SourceProbe::open(&stored.terrain, &stored.tiles.store.manifest));
        Ok(Self { world, files: files.transpose()?, tiles: world.measured(), stored: None })
    }

    /// At the terrain's own coordinates. `None` off the terrain, and in a void.
    pub fn at(&mut self, coordinates: DVec2) -> Result<Option<Height>> {
        self.world.source.check_complete_at(&[coordinates])?;
        if !self.world.locator().has_cell_at(coordinates) {
            return Ok(None);
        }
        let point = self.world.shape().locate(coordinates);
        let caveat = match self.in_source(point)? {
            Some(SourceHeight::Metres(metres)) => return Ok(Some(Height { metres, caveat: None })),
            Some(SourceHeight::Outside) => return Ok(None),
            Some(SourceHeight::Blended) => Some("blended: it lies in an overlay's rim, which feather = 0 would remove"),
            Some(SourceHeight::Void) => Some("resampled: the source has a void there, which was filled"),
            None => None,
        };
        let reading = self.tiles.read(point, MAX_TILE_LEVEL)?;
        Ok(reading.is_data.then_some(Height { metres: reading.height_m as f32, caveat }))
    }

    /// At the terrain's own coordinates, from the finest data that each has. NaN off the terrain and in voids, however
    /// small. Unlike [`HeightReader::at`], it takes an overlay's rim as it was measured.
    pub fn measured_m(&mut self, coordinates: &[DVec2]) -> Result<Vec<f32>> {
        self.world.source.check_complete_at(coordinates)?;
        let locator = self.world.locator();
        let on_terrain: Vec<usize> =
            (0..coordinates.len()).filter(|&index| locator.has_cell_at(coordinates[index])).collect();
        let points: Vec<FacePoint> = on_terrain.iter().map(|&index| locator.shape.locate(coordinates[index])).collect();
        let mut found_m = vec![f32::NAN; points.len()];
        self.world.source.fill_measured(&points, &mut found_m)?;
        if let Some(files) = &self.files {
            files.fill_measured(&points, &mut found_m)?;
        } else if let Some(store) = self.world.source.store() {
            fill_from_store(store, &mut self.stored, &points, &mut found_m)?;
        }
        let mut heights_m = vec![f32::NAN; coordinates.len()];
        for (index, height_m) in on_terrain.into_iter().zip(found_m) {
            heights_m[index] = height_m;
        }
        Ok(heights_m)
    }

    fn in_source(&mut self, point: FacePoint) -> Result<Option<SourceHeight>> {
        match self.world.source.source_height(point)? {
            Some(height) => Ok(Some(height)),
            None => self.files.as_mut().map(|files| files.read(point)).transpose(),
        }
    }
}

fn fill_from_store(
    store: &Arc<Store>,
    probe: &mut Option<Probe>,
    points: &[FacePoint],
    heights_m: &mut [f32],
) -> Result<()> {
    let probe = probe.get_or_insert_with(|| {
        tracing::info!("a store's heights are resampled, and its small voids are filled; its source has neither");
        Probe::new(StoreSource::new(store.clone(), Refinement::NONE))
    });
    let mut open: Vec<usize> = (0..points.len()).filter(|&index| heights_m[index].is_nan()).collect();
    // A probe keeps one tile a level.
    open.sort_by_cached_key(|&index| {
        let node = store.manifest.shape.node_at(points[index], store.manifest.deepest_level());
        (node.face, node.x, node.y)
    });
    for index in open {
        let reading = probe.read_down_to(points[index], MAX_TILE_LEVEL)?;
        if reading.is_data {
            heights_m[index] = reading.height_m as f32;
        }
    }
    Ok(())
}
