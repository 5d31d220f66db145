//! Rasters that GDAL fetches by itself, such as a WMS layer or an object on S3.
//!
//! We see none of their bytes, so the cache keeps what was read from them: a description, and blocks of samples.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use bytemuck::Pod;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::network;
use crate::formats::net::{Freshness, Key, Network};
use crate::formats::{Input, Note, Notes, Options, Overview, Purpose, Raster, Reader, Storage, Values, Vertical, net};
use crate::geo::Georef;
use crate::scene::{Band, TerrainSettings, file_name_of, is_url};
use crate::support::{FileStamp, Memo, shown_url, unavailable};

/// The usual forms of an object's address, and GDAL's.
const OBJECT_STORES: [(&str, &str); 3] = [("s3://", "/vsis3/"), ("gs://", "/vsigs/"), ("az://", "/vsiaz/")];

/// All of a raster but its samples.
#[derive(Serialize, Deserialize)]
struct Description {
    /// When it was fetched. Samples are cached under this, so that none outlives its description.
    version: String,
    /// Finest first.
    sizes: Vec<UVec2>,
    block_side: u32,
    channels: usize,
    georef: Option<Georef>,
    values: Values,
    vertical: Vertical,
    scale: f64,
    offset: f64,
    nodata: Vec<f64>,
    notes: Vec<Note>,
}

struct Fetched {
    network: Arc<Network>,
    name: String,
    path: PathBuf,
    /// Its requests count against this one's host.
    url: String,
    purpose: Purpose,
    band: Option<Band>,
    /// All that decides what its samples are.
    identity: String,
    /// Opened at the first block that is not cached.
    live: Memo<(), Raster>,
}

struct FetchedLevel {
    fetched: Arc<Fetched>,
    version: String,
    /// 0 is the full grid.
    level: usize,
}

pub fn open_fetched(address: &Path, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let fetched = Arc::new(Fetched::new(address, purpose, options.band.map(|(band, _)| band.clone())));
    let description = fetched.describe(options)?;
    notes.notes.extend(description.notes);
    options.band.inspect(|(_, key)| notes.used(key));
    let reader = |level| FetchedLevel { fetched: fetched.clone(), version: description.version.clone(), level };
    let overview = |level: usize| Overview { size: description.sizes[level], reader: Arc::new(reader(level)) };
    let full = reader(0);
    let overviews = (1..description.sizes.len()).map(overview).collect();
    let storage = Storage { overviews, block_side: description.block_side, ..Storage::default() };
    let Description { channels, georef, values, vertical, scale, offset, nodata, .. } = description;
    let raster = Raster::new(fetched.name.clone(), description.sizes[0], values, full);
    Ok(Raster { channels, georef, vertical, scale, offset, nodata, storage: Some(storage), ..raster })
}

impl Fetched {
    fn new(address: &Path, purpose: Purpose, band: Option<Band>) -> Self {
        let text = address.to_string_lossy().into_owned();
        let mut path = text.clone();
        let mut url = network::url_in(address).unwrap_or(text.clone());
        for (usual, gdals) in OBJECT_STORES {
            if let Some(object) = text.strip_prefix(usual).or(text.strip_prefix(gdals)) {
                path = format!("{gdals}{object}");
                url = format!("{usual}{object}");
            }
        }
        let identity = format!("{purpose:?} {band:?} {:?}", FileStamp::of(address));
        let name = if is_url(&text) { shown_url(&text) } else { file_name_of(address) };
        Self { network: net::current(), name, path: path.into(), url, purpose, band, identity, live: Memo::new(1) }
    }

    fn describe(&self, options: &Options) -> Result<Description> {
        let given = [options.crs, options.unit].map(|given| given.map(|given| (given.text, given.corrects)));
        let key = Key::of(&["description", &self.identity, &format!("{given:?} {:?}", options.body_radius_m)]);
        let kept =
            self.network.cache.recall(key).filter(|(_, freshness)| freshness.is_usable(self.network.settings.offline));
        if let Some(known) = kept.and_then(|(json, _)| serde_json::from_slice(&json).ok()) {
            return Ok(known);
        }
        let mut notes = Notes::default();
        let raster = self.ask(|| self.open(options, &mut notes))?;
        let storage = raster.storage.as_ref();
        let overview_sizes = storage.iter().flat_map(|storage| &storage.overviews).map(|overview| overview.size);
        let description = Description {
            version: format!("{:?}", std::time::SystemTime::now()),
            sizes: std::iter::once(raster.size).chain(overview_sizes).collect(),
            block_side: storage.map_or(Storage::default().block_side, |storage| storage.block_side),
            channels: raster.channels,
            georef: raster.georef.clone(),
            values: raster.values,
            vertical: raster.vertical.clone(),
            scale: raster.scale,
            offset: raster.offset,
            nodata: raster.nodata.iter().copied().filter(|marker| marker.is_finite()).collect(),
            notes: notes.notes,
        };
        self.network.cache.keep(key, &serde_json::to_vec(&description)?, &Freshness::unstated());
        self.live.get((), || Ok(raster))?;
        Ok(description)
    }

    fn open(&self, options: &Options, notes: &mut Notes) -> Result<Raster> {
        let input = Input::through_gdal(self.name.clone(), self.path.clone());
        let band = self.band.as_ref().map(|band| (band, "band"));
        super::dataset::open(&input, self.purpose, &Options { on_demand: true, band, ..*options }, notes)
    }

    /// GDAL does not tell a server's failure from a wrong address, so every failure is taken as one that may pass.
    fn ask<T>(&self, mut call: impl FnMut() -> Result<T>) -> Result<T> {
        let timeout_s = self.network.settings.timeout.as_secs_f64().ceil().to_string();
        // Under a byte a second for that long is a stall. GDAL_HTTP_TIMEOUT would cut a slow body too.
        let limits = [
            ("GDAL_HTTP_CONNECTTIMEOUT", &*timeout_s),
            ("GDAL_HTTP_LOW_SPEED_TIME", &timeout_s),
            ("GDAL_HTTP_LOW_SPEED_LIMIT", "1"),
        ];
        let _limits = super::library::configure_with(&limits);
        self.network.retry(&self.url, || {
            call().map_err(|error| {
                // SAFETY: it takes no arguments, and may be called from any thread.
                unsafe { gdal_sys::VSICurlClearCache() };
                unavailable!("{error:#}")
            })
        })
    }
}

impl FetchedLevel {
    fn cached<T: Pod>(&self, what: String, read: impl Fn(&dyn Reader) -> Result<Vec<T>>) -> Result<Vec<T>> {
        let fetched = &self.fetched;
        let cache = &fetched.network.cache;
        let key = Key::of(&["samples", &fetched.identity, &self.version, &self.level.to_string(), &what]);
        if let Some(bytes) = cache.get(key).and_then(|packed| all_of(flate2::read::DeflateDecoder::new(&*packed)).ok())
        {
            return Ok(bytemuck::pod_collect_to_vec(&bytes));
        }
        let samples = fetched.ask(|| {
            // The scene's keys shape only the description.
            let terrain = TerrainSettings::default();
            let options = crate::formats::options::options_of(&terrain, false, None, true);
            let live = fetched.live.get((), || fetched.open(&options, &mut Notes::default()))?;
            let (_, reader) = live.level(self.level).ok_or_else(|| unavailable!("it has changed on the server"))?;
            read(reader)
        })?;
        let packing = flate2::read::DeflateEncoder::new(bytemuck::cast_slice(&samples), flate2::Compression::fast());
        cache.put(&[(key, &all_of(packing)?)]);
        Ok(samples)
    }
}

impl Reader for FetchedLevel {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        self.cached(format!("{channel} {corner} {size}"), |reader| reader.read(channel, corner, size))
    }

    fn read_colors(&self, corner: UVec2, size: UVec2) -> Result<Vec<[f32; 4]>> {
        self.cached(format!("colors {corner} {size}"), |reader| reader.read_colors(corner, size))
    }
}

fn all_of(mut reader: impl Read) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}
