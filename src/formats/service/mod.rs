//! A `{z}/{y}/{x}` tile service as a raster of the whole globe, with its coarser levels as overviews.

pub mod tile;

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, UVec2};

use self::tile::{Format, Pixels};
use super::net::Network;
use super::{MAX_SIDE_ON_DEMAND, Notes, Options, Overview, Purpose, Raster, Reader, Storage, Values, net};
use crate::geo::{Crs, Georef, SampleBox};
use crate::scene::{Remote, TerrainShape, TileGrid};
use crate::support::{Memo, refuse, shown_url, unavailable};

const USUAL_TILE_SIZE: u32 = 256;
/// Three times what the largest tile takes with no compression.
const MAX_TILE_BYTES: u64 = 12 << 20;
/// Only to carry a tile from `holds` to the read that follows.
const KEPT_TILES: usize = 24;

/// To tell a store that lacks a tile from one that lets no one in, so many of the coarsest are asked for at most.
const MOST_TILES_TRIED: usize = 32;

struct Service {
    network: Arc<Network>,
    url: String,
    grid: TileGrid,
    format: Format,
    skips_corrupt: bool,
    /// The coarsest level, and its tiles within the bounds, as many as are asked for to learn of our access.
    coarsest: (u8, Vec<UVec2>),
    /// Whether the server has handed out one of those.
    is_open_to_us: Memo<(), bool>,
    /// By level and place. `None` where the service has none.
    tiles: Memo<(u8, UVec2), Option<Pixels>>,
}

struct ServiceLevel {
    service: Arc<Service>,
    level: u8,
}

pub fn open(remote: &Remote, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let name = shown_url(&remote.url);
    let terrain = options.terrain;
    if !options.on_demand {
        refuse!("{name} is a tile service, which is too large to import whole; give `tharsis import` a --level");
    }
    let is_source = terrain.source.iter().any(|source| source.name().as_os_str() == &*remote.url);
    if is_source && purpose == Purpose::Heights && terrain.shape.is_some_and(|shape| shape != TerrainShape::Globe) {
        refuse!("{name} is a tile service, which is a globe; remove terrain.shape");
    }
    let mut service = Service {
        network: net::current(),
        url: remote.url.clone(),
        grid: remote.grid.unwrap_or(TileGrid::Geographic),
        format: format_of(remote, purpose, options, notes)?,
        skips_corrupt: remote.skip_corrupt.unwrap_or(false),
        coarsest: (remote.min_level.unwrap_or(0), Vec::new()),
        is_open_to_us: Memo::new(1),
        tiles: Memo::new(KEPT_TILES),
    };
    service.coarsest.1 = service.tiles_within(remote.bounds, service.coarsest.0)?;
    if remote.grid.is_none() {
        service.check_is_geographic(remote.bounds.is_some(), &name, notes)?;
    }
    let service = Arc::new(service);

    let mut finest = remote.max_level.unwrap_or_default();
    while u64::from(service.format.cells()) * 2u64.pow(u32::from(finest) + 1) > MAX_SIDE_ON_DEMAND {
        finest -= 1;
    }
    let reader = |level| ServiceLevel { service: service.clone(), level };
    let overview = |level| Overview { size: service.size(level), reader: Arc::new(reader(level)) };
    let georef = service.georef(finest);
    let storage = Storage {
        overviews: (remote.min_level.unwrap_or(0)..finest).rev().map(overview).collect(),
        block_side: service.format.cells(),
        on_corners: service.format.is_on_corners(),
        bounds: remote.bounds.map(|bounds| box_of(bounds, &georef)).transpose()?,
    };
    let channels = if service.format.encoding.is_some() { 1 } else { 3 };
    let raster = Raster::new(name, georef.size, Values::Floats, reader(finest));
    Ok(Raster { channels, georef: Some(georef), storage: Some(storage), ..raster })
}

fn format_of(remote: &Remote, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Format> {
    let name = shown_url(&remote.url);
    let mut encoding = remote.encoding;
    if purpose == Purpose::Heights && encoding.is_none() {
        notes.used("terrain.encoding");
        encoding = options.terrain.encoding;
    }
    match (purpose, encoding) {
        (Purpose::Heights, None) => {
            refuse!("{name} serves heights, so give it an encoding: \"terrain-rgb\", \"terrarium\" or \"lerc\"")
        }
        (Purpose::Color, Some(_)) => refuse!("{name} has an encoding, so it holds values; lay it as a [[layer]]"),
        _ => Ok(Format { side: remote.tile_size.unwrap_or(USUAL_TILE_SIZE), encoding }),
    }
}

fn box_of([west, south, east, north]: [f64; 4], georef: &Georef) -> Result<SampleBox> {
    // Just inside, since 180 degrees west and east are one meridian.
    let mut corners = [DVec2::new(west + 1e-11, north), DVec2::new(east - 1e-11, south)];
    georef.to_samples(&mut corners)?;
    let cells = SampleBox::of_size(georef.size).grown(0.5);
    Ok(SampleBox { low: cells.nearest_to(corners[0]), high: cells.nearest_to(corners[1]) })
}

impl Service {
    fn tiles_across(&self, level: u8) -> UVec2 {
        let columns = if self.grid == TileGrid::Geographic { 2 } else { 1 };
        UVec2::new(columns, 1) << level
    }

    fn size(&self, level: u8) -> UVec2 {
        self.tiles_across(level) * self.format.cells() + u32::from(self.format.is_on_corners())
    }

    fn georef(&self, level: u8) -> Georef {
        let (crs, north) = match self.grid {
            TileGrid::Geographic => (Crs::Degrees, 90.0),
            TileGrid::Mercator => (Crs::Mercator, 180.0),
        };
        let step = DVec2::new(360.0, -2.0 * north) / (self.tiles_across(level) * self.format.cells()).as_dvec2();
        let corner = DVec2::new(-180.0, north);
        let first = if self.format.is_on_corners() { corner } else { corner + step / 2.0 };
        Georef::from_first_sample(first, step, self.size(level), crs)
    }

    /// Some of a level's tiles, spread over the bounds.
    fn tiles_within(&self, bounds: Option<[f64; 4]>, level: u8) -> Result<Vec<UVec2>> {
        let georef = self.georef(level.min(20));
        let within = box_of(bounds.unwrap_or([-180.0, -90.0, 180.0, 90.0]), &georef)?;
        let tile_at = |sample: DVec2| {
            let share = (sample + 0.5) / georef.size.as_dvec2();
            (share * self.tiles_across(level).as_dvec2()).as_uvec2().min(self.tiles_across(level) - 1)
        };
        let mut tiles = Vec::new();
        for tile in within.grown_by(-within.extent() / 16.0).points(MOST_TILES_TRIED.isqrt() as u32).map(tile_at) {
            if !tiles.contains(&tile) {
                tiles.push(tile);
            }
        }
        Ok(tiles)
    }

    /// Mercator's grid has half the columns, so it lacks the tiles of the eastern hemisphere, and those of any bounds.
    fn check_is_geographic(&self, has_bounds: bool, name: &str, notes: &mut Notes) -> Result<()> {
        let (level, tiles) = &self.coarsest;
        for &tile in tiles.iter().filter(|tile| has_bounds || tile.x >= 1 << level) {
            if self.tiles.get((*level, tile), || self.fetch(*level, tile))?.is_some() {
                notes.inferred(format!("that {name} has a geographic grid, from a tile that it has there"));
                return Ok(());
            }
        }
        self.network.cache.forget_absences();
        refuse!(
            "{name} lacks tiles of the geographic grid; set its grid to \"mercator\", as of web maps, or \"geographic\""
        )
    }

    /// Fails unless the server hands out some tile, which shows that its 403 for another means that it has none.
    fn check_access(&self) -> Result<()> {
        let (level, tiles) = &self.coarsest;
        let is_served = |found: bool, &tile: &UVec2| Ok(found || self.network.is_served(&self.url_of(*level, tile))?);
        if *self.is_open_to_us.get((), || tiles.iter().try_fold(false, is_served))? {
            return Ok(());
        }
        Err(unavailable!(
            "{} answers 403 for every tile; check the URL, its key and its min_level",
            shown_url(&self.url)
        ))
    }

    fn url_of(&self, level: u8, tile: UVec2) -> String {
        let row_from_south = self.tiles_across(level).y - 1 - tile.y;
        let mut url = self.url.clone();
        for (place, number) in [("{z}", level.into()), ("{x}", tile.x), ("{y}", tile.y), ("{-y}", row_from_south)] {
            url = url.replace(place, &number.to_string());
        }
        url
    }

    fn fetch(&self, level: u8, tile: UVec2) -> Result<Option<Pixels>> {
        let url = self.url_of(level, tile);
        let decode = |body: &[u8]| match self.format.decode(body, &url) {
            Err(error) if self.skips_corrupt && crate::support::is_unavailable(&error) => Ok(None),
            outcome => outcome.map(Some),
        };
        self.network.get(&url, MAX_TILE_BYTES, decode, || self.check_access())
    }
}

impl ServiceLevel {
    /// Samples on the far edges of the globe belong to the last tiles.
    fn tile_holding(&self, sample: UVec2) -> UVec2 {
        (sample / self.service.format.cells()).min(self.service.tiles_across(self.level) - 1)
    }

    fn pixels(&self, tile: UVec2) -> Result<Arc<Option<Pixels>>> {
        self.service.tiles.get((self.level, tile), || self.service.fetch(self.level, tile))
    }

    /// `value_of` gets a tile, if there is one, and an index into it.
    fn window<T>(&self, corner: UVec2, size: UVec2, value_of: impl Fn(Option<&Pixels>, usize) -> T) -> Result<Vec<T>> {
        let format = self.service.format;
        let mut values = Vec::with_capacity(size.element_product() as usize);
        let end = corner + size;
        for y in corner.y..end.y {
            let mut x = corner.x;
            // One run for each tile that the row crosses.
            while x < end.x {
                let tile = self.tile_holding(UVec2::new(x, y));
                let within = UVec2::new(x, y) - tile * format.cells();
                let length = (format.side - within.x).min(end.x - x);
                let first = (within.y * format.side + within.x) as usize;
                let pixels = self.pixels(tile)?;
                values.extend((first..first + length as usize).map(|index| value_of(Option::as_ref(&pixels), index)));
                x += length;
            }
        }
        Ok(values)
    }
}

impl Reader for ServiceLevel {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        self.window(corner, size, |pixels, index| match pixels {
            Some(Pixels::Values(values)) => values[index].into(),
            Some(Pixels::Colors(colors)) if colors[index][3] > 0 => colors[index][channel].into(),
            _ => f64::NAN,
        })
    }

    fn read_colors(&self, corner: UVec2, size: UVec2) -> Result<Vec<[f32; 4]>> {
        self.window(corner, size, |pixels, index| {
            let Some(Pixels::Colors(colors)) = pixels else { return [0.0; 4] };
            let [red, green, blue, alpha] = colors[index].map(f32::from);
            [red, green, blue, alpha / 255.0]
        })
    }

    fn holds(&self, sample: UVec2) -> Result<bool> {
        Ok(self.pixels(self.tile_holding(sample))?.is_some())
    }
}
