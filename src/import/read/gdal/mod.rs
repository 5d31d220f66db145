//! Everything that GDAL opens.

mod archive;
mod axes;
mod band_choice;
mod bands;
mod control_points;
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
use self::band_choice::BandChoice;
use self::label::Label;
use self::pool::Pooled;
use super::files::Input;
use super::{Options, Purpose, named_as_heights, numbered_list};
use crate::error::{ReadingFile, refuse};
use crate::import::notes::Notes;
use crate::import::raster::Raster;
use crate::scene::{Band, is_url};

pub use archive::{exists, members, unpack};
pub use fetched::open_fetched;
pub use lerc::decode_lerc;
pub use mounts::mount;
pub use network::is_service_description;
pub use place::place_in_given_crs;
pub use vector::read_features;
pub use vertical::vertical_of_given_crs;

/// The entry of metadata in which an export says what it holds, as `--what` names it.
pub const PRODUCT_KEY: &str = "THARSIS_PRODUCT";
pub const HEIGHT_PRODUCT: &str = "height";
/// Holds a few hundred rows of the widest striped mosaics.
const GDAL_CACHE_MB: &str = "160";

/// For heights it has three channels if the file is a colour picture.
pub fn open(input: &Input, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    configure();
    let name = &input.name;
    let options = &mut { *options };
    let mut pooled = open_one_raster(input, options, notes)?;
    let axes = pooled.with(|dataset| Ok(Axes::of(dataset, &input.path)))?;
    if axes.is_some() {
        pooled = pooled.with_rows_as_stored();
    } else if pooled.with(|dataset| Ok(control_points::needs_warping(dataset)))? {
        if purpose == Purpose::Heights {
            refuse!(
                "{name} is placed by control points or arrays of coordinates, which no grid of its samples fits; \
                 resample it with gdalwarp"
            );
        }
        notes.read(format!("{name} is warped by its control points"));
        let vrt = pooled.with(|dataset| control_points::warped(dataset, name))?;
        pooled = Pooled::new(Path::new(&vrt), name, options.on_demand);
    }
    let mut raster = pooled.clone().with(|dataset| {
        let label = Label::of(dataset);
        let choice = BandChoice::of(dataset, purpose, options, name, notes)?;
        let band = blame(dataset.rasterband(choice.data[0]), name)?;
        let mut raster = bands::raster_of(dataset, pooled, &choice, purpose, options, name, notes)?;
        if let Some(padded) = label.padded_rows(dataset, name)? {
            raster.reader = Box::new(padded);
            raster.storage = None;
        }
        let place = place::of(dataset, &label, axes.as_ref(), options, name, notes)?;
        raster.georef = place.georef;
        if purpose == Purpose::Heights {
            raster.vertical = vertical::of(dataset, &band, &label, options, name)?;
            raster.vertical.has_map_unit = place.has_unit;
            raster.vertical.is_on_earth_by_custom = place.is_on_earth_by_custom;
            raster.values = vertical::values(dataset, &band, &raster, options, notes);
        }
        Ok(raster)
    })?;
    if let Some(axes) = axes {
        raster.nodata.extend(options.terrain.nodata_marker());
        raster = regrid::onto_even_axes(raster, axes, notes);
    }
    Ok(raster)
}

/// False also for a file that cannot be read.
pub fn has_overviews(path: &Path) -> bool {
    peek(path, |dataset| dataset.rasterband(1).ok()?.overview_count().ok()).is_some_and(|count| count > 0)
}

/// Whether tharsis exported the file, and it holds something other than heights.
pub fn is_derived_export(path: &Path) -> bool {
    let product = peek(path, |dataset| dataset.metadata_item(PRODUCT_KEY, ""));
    product.is_some_and(|product| product != HEIGHT_PRODUCT)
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
            if !is_set_by_user(key) {
                gdal::config::set_config_option(key, value).expect("the option holds no NUL");
            }
        }
    });
}

/// In the environment, or in one of GDAL's files of options.
fn is_set_by_user(option: &str) -> bool {
    // Registering the drivers reads those files.
    gdal::DriverManager::count();
    gdal::config::get_config_option(option, "").is_ok_and(|value| !value.is_empty())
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

/// The file itself, its label, or one of its variables or pages. A band that chooses among those leaves `options`.
fn open_one_raster(input: &Input, options: &mut Options, notes: &mut Notes) -> Result<Pooled> {
    let name = &input.name;
    let is_local = input.remote.is_none() && !is_url(&input.path.to_string_lossy());
    let may_fetch = !is_local || options.terrain.on_demand == Some(true) || is_service_description(&input.path);
    if is_local {
        super::sidecars::watch(&input.path, notes);
    }
    if !may_fetch {
        network::check_is_local(&input.path)?;
    }
    let on_demand = options.on_demand;
    let pooled_at = |path: &Path| Pooled::new(path, name, on_demand);
    let mut pooled = pooled_at(&input.path);
    // A PDS image opens only by its label.
    if input.has_extension(&["img"]) && pooled.with(|_| Ok(())).is_err() {
        let labels = ["lbl", "LBL", "xml"].map(|extension| input.path.with_extension(extension));
        for label in &labels {
            if exists(label)? {
                pooled = pooled_at(label);
                break;
            }
        }
    }
    let (band_count, rasters) = pooled.with(|dataset| {
        if is_local {
            parts::depend_on_files_of(dataset, may_fetch, notes)?;
        }
        Ok((dataset.raster_count(), subdatasets(dataset)))
    })?;
    if band_count > 1 || band_count == 1 && rasters.len() < 2 {
        return Ok(pooled);
    }
    if rasters.is_empty() {
        refuse!("{name} holds no raster; grid its points or lines with gdal_grid");
    }
    // That of a page ends in its file's path.
    let variable_of =
        |raster: &String| raster.rsplit([':', '/']).next().filter(|_| band_count == 0).unwrap_or_default().to_owned();
    let variables: Vec<String> = rasters.iter().map(variable_of).collect();
    // Beside a variable that is known by its name, a number is one of that variable's bands.
    let gives_name = matches!(options.band, Some((Band::Name(_), _)));
    if let Some(index) = named_as_heights(&variables).filter(|_| !gives_name) {
        notes.inferred(format!(
            "that {} holds the heights, from its name, of {} rasters in {name}",
            variables[index],
            rasters.len()
        ));
        return Ok(pooled_at(Path::new(&rasters[index])));
    }
    let Some(index) = options.chosen_band(&variables, name, notes)? else {
        refuse!("{name} holds several rasters: {}; set band to the one to read", numbered_list(&variables));
    };
    options.band = None;
    Ok(pooled_at(Path::new(&rasters[index])))
}

fn subdatasets(dataset: &Dataset) -> Vec<String> {
    let name_of = |number| dataset.metadata_item(&format!("SUBDATASET_{number}_NAME"), "SUBDATASETS");
    (1..).map_while(name_of).collect()
}
