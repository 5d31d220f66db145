//! Measured heights at single points: from the source's own samples wherever those are at hand.

use anyhow::Result;
use glam::DVec2;

use super::World;
use crate::geo::FacePoint;
use crate::import::{HeightProbe, SourceHeight, SourceProbe};
use crate::tiles::MAX_TILE_LEVEL;

pub struct HeightReader<'a> {
    world: &'a World,
    /// The files that the store was imported from, unless the scene names only the store.
    files: Option<SourceProbe>,
    tiles: HeightProbe,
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
        Ok(Self { world, files: files.transpose()?, tiles: world.measured() })
    }

    /// At the terrain's own coordinates. `None` off the terrain, and in a void.
    pub fn at(&mut self, coordinates: DVec2) -> Result<Option<Height>> {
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

    fn in_source(&mut self, point: FacePoint) -> Result<Option<SourceHeight>> {
        match self.world.source.source_height(point)? {
            Some(height) => Ok(Some(height)),
            None => self.files.as_mut().map(|files| files.read(point)).transpose(),
        }
    }
}
