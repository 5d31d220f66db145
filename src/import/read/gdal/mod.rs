//! Everything that GDAL opens.

mod archive;
mod axes;
mod bands;
mod coverage;
mod fetched;
mod label;
mod lerc;
mod mounts;
mod network;
mod parts;
mod place;
mod pool;
mod regrid;
mod vector;
mod vertical;

use std::path::Path;
use std::sync::Once;

use anyhow::Result;
use gdal::errors::GdalError;
use gdal::{Dataset, Metadata};

use self::axes::Axes;
use self::label::Label;
use self::pool::Pooled;
use super::files::Input;
use super::{Options, Purpose};
use crate::error::{ReadingFile, refuse};
use crate::import::notes::{Notes, listed};
use crate::import::raster::Raster;
use crate::scene::is_url;

pub use archive::{exists, members, unpack};
pub use fetched::open_fetched;
pub use lerc::decode_lerc;
pub use mounts::mount;
pub use network::is_service_description;
pub use place::place_in_given_crs;
pub use vector::read_features;
pub use vertical::vertical_of_given_crs;

/// Holds a few hundred rows of the widest striped mosaics.
const GDAL_CACHE_MB: &str = "160";
/// What a file of several variables may call the one that holds its heights.
const HEIGHT_VARIABLES: &[&str] = &["z", "elevation", "height", "topo", "topography", "altitude", "dem", "bathymetry"];

/// For heights it has three channels if the file is a colour picture.
pub fn open(input: &Input, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    configure();
    let name = &input.name;
    let mut pooled = open_one_raster(input, options, notes)?;
    let axes = pooled.with(|dataset| Ok(Axes::of(dataset, &input.path)))?;
    if axes.is_some() {
        pooled = pooled.with_rows_as_stored();
    }
    let mut raster = pooled.clone().with(|dataset| {
        let label = Label::of(dataset);
        let mut raster = bands::raster_of(dataset, pooled, purpose, options, name, notes)?;
        if let Some(padded) = label.padded_rows(dataset, name)? {
            raster.reader = Box::new(padded);
            raster.storage = None;
        }
        raster.georef = place::georef(dataset, &label, axes.as_ref(), options, name, notes)?;
        if purpose == Purpose::Heights {
            raster.vertical = vertical::of(dataset, &label, options, name, notes)?;
            raster.values = vertical::values(dataset, &raster, options, notes)?;
        }
        Ok(raster)
    })?;
    if let Some(axes) = axes {
        raster.nodata.extend(options.terrain.nodata);
        raster = regrid::onto_even_axes(raster, axes, notes);
    }
    Ok(raster)
}

/// False also for a file that cannot be read.
pub fn has_overviews(path: &Path) -> bool {
    peek(path, |dataset| dataset.rasterband(1).ok()?.overview_count().ok()).is_some_and(|count| count > 0)
}

pub fn pixels_with_alpha(path: &Path) -> Option<u64> {
    peek(path, |dataset| {
        let (columns, rows) = dataset.raster_size();
        dataset.rasterband(1).ok()?.mask_flags().ok()?.is_alpha().then_some(columns as u64 * rows as u64)
    })
}

/// Never at a file that would use the network.
fn peek<T>(path: &Path, look: impl FnOnce(&Dataset) -> Option<T>) -> Option<T> {
    configure();
    if network::reaches_network(path) {
        return None;
    }
    look(&Dataset::open(path).ok()?)
}

fn configure() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Failures come back as errors; printed as well, they would show twice.
        gdal::config::set_error_handler(|_, _, message| tracing::debug!("GDAL: {message}"));
        for (key, value) in [
            ("GDAL_CACHEMAX", GDAL_CACHE_MB),
            ("GTIFF_REPORT_COMPD_CS", "YES"),
            ("GDAL_ERROR_ON_LIBJPEG_WARNING", "YES"),
            // Reading must leave nothing in the user's folders.
            ("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO"),
            ("GDAL_ENABLE_WMS_CACHE", "NO"),
            ("GDAL_HTTP_USERAGENT", crate::net::USER_AGENT),
        ] {
            if std::env::var_os(key).is_none() {
                gdal::config::set_config_option(key, value).expect("the option holds no NUL");
            }
        }
    });
}

/// Blames a failure of GDAL's on the user's file.
fn blame<T>(outcome: Result<T, GdalError>, name: &str) -> Result<T> {
    let message = |error| match error {
        GdalError::NullPointer { msg, .. } if msg.is_empty() => "GDAL does not know its format".to_owned(),
        GdalError::NullPointer { msg, .. } | GdalError::CplError { msg, .. } => msg.trim_end_matches('.').to_owned(),
        other => other.to_string(),
    };
    outcome.map_err(message).reading(Path::new(name))
}

/// The file itself, its label, or the variable in it that holds heights.
fn open_one_raster(input: &Input, options: &Options, notes: &mut Notes) -> Result<Pooled> {
    let name = &input.name;
    let is_local = input.remote.is_none() && !is_url(&input.path.to_string_lossy());
    let may_fetch = !is_local || options.terrain.on_demand == Some(true) || is_service_description(&input.path);
    if is_local {
        super::sidecars::watch(&input.path, notes);
    }
    if !may_fetch {
        network::check_is_local(&input.path)?;
    }
    let pooled_at = |path: &Path| Pooled::new(path, name, options.on_demand);
    let mut pooled = pooled_at(&input.path);
    // A PDS image opens only by its label.
    if input.has_extension(&["img"]) && pooled.with(|_| Ok(())).is_err() {
        let labels = ["lbl", "LBL", "xml"].map(|extension| input.path.with_extension(extension));
        if let Some(label) = labels.iter().find(|label| exists(label)) {
            pooled = pooled_at(label);
        }
    }
    let (has_raster, rasters) = pooled.with(|dataset| {
        if is_local {
            parts::depend_on_files_of(dataset, may_fetch, notes)?;
        }
        Ok((dataset.raster_count() > 0, subdatasets(dataset)))
    })?;
    if has_raster {
        if rasters.len() > 1 {
            notes.warn(format!("{name} holds {} rasters, and only the first is read", rasters.len()));
        }
        return Ok(pooled);
    }
    let is_heights = |raster: &&String| {
        let variable = raster.rsplit([':', '/']).next().unwrap_or_default();
        HEIGHT_VARIABLES.iter().any(|known| variable.eq_ignore_ascii_case(known))
    };
    match rasters.iter().filter(is_heights).collect::<Vec<_>>()[..] {
        [heights] => {
            notes.assumed(format!("the heights are {heights}, by its name, of {} rasters in the file", rasters.len()));
            Ok(pooled_at(Path::new(heights)))
        }
        _ if rasters.is_empty() => refuse!("{name} holds no raster; grid its points or lines with gdal_grid"),
        _ => refuse!(
            "{name} holds several rasters: {}; extract one, as with: gdal_translate {} heights.tif",
            listed(&rasters),
            shlex::try_quote(&rasters[0])?
        ),
    }
}

fn subdatasets(dataset: &Dataset) -> Vec<String> {
    let name_of = |number| dataset.metadata_item(&format!("SUBDATASET_{number}_NAME"), "SUBDATASETS");
    (1..).map_while(name_of).collect()
}
