//! Runs the `tharsis` binary as users do, on generated files. Drawing needs lavapipe and the validation layer.

mod capture;
mod csv_files;
mod faults;
mod figures;
#[cfg(feature = "gdal")]
mod georeferenced;
mod plain_files;
mod plane;
mod planet;
mod rasterizers;
mod scenes;
mod stores;
mod support;
mod winding;
mod window;
mod workbench;
