//! Runs the `tharsis` binary as users do, on generated files. Drawing needs lavapipe and the validation layer.

mod annotations;
mod capture;
#[cfg(feature = "gdal")]
mod cogs;
#[cfg(feature = "gdal")]
mod coordinates;
mod csv_files;
mod debug_views;
mod examples;
mod exports;
mod faults;
mod figures;
mod films;
mod full_disk;
mod gate;
#[cfg(feature = "gdal")]
mod georeferenced;
mod ground;
#[cfg(feature = "gdal")]
mod heights;
#[cfg(feature = "gdal")]
mod horizons;
mod http;
mod layers;
mod library;
#[cfg(feature = "gdal")]
mod maps;
mod materials;
mod measuring;
mod models;
#[cfg(feature = "gdal")]
mod mosaics;
#[cfg(feature = "gdal")]
mod open_readings;
mod outputs;
mod own_passes;
mod pixel_error;
mod plain_files;
mod plane;
mod planet;
mod publishing;
mod rasterizers;
mod scenery;
mod scenes;
mod services;
mod shaders;
#[cfg(feature = "gdal")]
mod site_studies;
mod stores;
mod sun;
mod support;
mod timing;
#[cfg(feature = "gdal")]
mod vector_files;
mod vectors;
mod winding;
mod window;
mod window_habits;
mod workbench;
mod worlds;
