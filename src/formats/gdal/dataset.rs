//! Opens a dataset as a raster.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use gdal::{Dataset, Metadata};

use super::label::Label;
use super::{
    Axes, BandChoice, Pooled, axes, bands, blame, configure, control_points, exists, is_service_description, network,
    parts, place, vertical,
};
use crate::formats::options::{named_as_heights, numbered_list};
use crate::formats::{Input, Notes, Options, Purpose, Raster};
use crate::scene::{Band, is_url};
use crate::support::refuse;

/// For heights it has three channels if the file is a colour picture.
pub fn open(input: &Input, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let _gdal = configure();
    let name = &input.name;
    // A copy, since choosing among subdatasets uses up the band.
    let mut options = *options;
    let options = &mut options;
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
            raster.reader = Arc::new(padded);
            raster.storage = None;
        }
        let place = place::of(dataset, &label, axes.as_ref(), options, name, notes)?;
        raster.georef = place.georef;
        if purpose == Purpose::Heights {
            raster.vertical = vertical::of(dataset, &band, &label, options, name)?;
            raster.vertical.has_map_unit = place.has_unit;
            raster.vertical.is_on_earth_by_custom = place.is_on_earth_by_custom;
            raster.values = vertical::values(dataset, &band, &raster, options, notes);
        } else {
            raster.vertical.unit = Some(band.unit()).filter(|unit| !unit.trim().is_empty());
            raster.vertical.product = dataset.metadata_item(super::PRODUCT_KEY, "");
        }
        Ok(raster)
    })?;
    if let Some(axes) = axes {
        raster.nodata.extend(options.terrain.nodata_marker());
        raster = axes::onto_even_axes(raster, axes, notes);
    }
    Ok(raster)
}

/// The file itself, its label, or one of its variables or pages. If `options.band` chooses among those, it is cleared.
fn open_one_raster(input: &Input, options: &mut Options, notes: &mut Notes) -> Result<Arc<Pooled>> {
    let name = &input.name;
    let is_local = input.remote.is_none() && !is_url(&input.path.to_string_lossy());
    let may_fetch = !is_local || options.terrain.on_demand == Some(true) || is_service_description(&input.path);
    if is_local {
        crate::formats::sidecars::watch(&input.path, notes);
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
    // A page has no name of its own: its subdataset's ends in the file's path.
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
