//! Finds every file that a dataset is made of, through any depth of VRTs.

use std::ffi::CStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gdal::{Dataset, Metadata};

use crate::formats::{Notes, sidecars};
use crate::scene::is_url;

/// Unless it `may_fetch`, a member on a network is refused.
pub fn depend_on_files_of(dataset: &Dataset, may_fetch: bool, notes: &mut Notes) -> Result<()> {
    let mut to_open = Vec::new();
    visit(dataset, &mut to_open, notes);
    while let Some(member) = to_open.pop() {
        if !may_fetch {
            super::network::check_is_local(&member)?;
        }
        sidecars::watch(&member, notes);
        // A member that is no dataset, such as the data of a raw band, has no files of its own.
        if let Ok(inner) = Dataset::open(&member) {
            visit(&inner, &mut to_open, notes);
        }
    }
    Ok(())
}

fn visit(dataset: &Dataset, to_open: &mut Vec<PathBuf>, notes: &mut Notes) {
    let is_vrt = dataset.driver().short_name() == "VRT";
    let mut files = listed_files(dataset);
    if is_vrt {
        files.extend(files_of_variables(dataset));
    }
    files.retain(|file| !is_url(&file.to_string_lossy()));
    for file in files {
        if is_vrt && !notes.depends_on(&file) {
            to_open.push(file.clone());
        }
        notes.depend_on(&file);
    }
}

/// The dataset's own file, its sidecars, and the files that a VRT or a label points to.
pub fn listed_files(dataset: &Dataset) -> Vec<PathBuf> {
    let mut files = Vec::new();
    // SAFETY: the handle lives as long as `dataset`. GDAL returns null or a list of C strings that the
    // caller owns; it is read within its count and freed once.
    unsafe {
        let list = gdal_sys::GDALGetFileList(dataset.c_dataset());
        for index in 0..gdal_sys::CSLCount(list) as usize {
            files.push(CStr::from_ptr(*list.add(index)).to_string_lossy().into_owned().into());
        }
        gdal_sys::CSLDestroy(list);
    }
    files
}

/// GDAL leaves out of its list the members that are named like `NETCDF:"a.nc":z`.
fn files_of_variables(vrt: &Dataset) -> Vec<PathBuf> {
    let xml = vrt.metadata_domain("xml:VRT").unwrap_or_default().concat();
    let own_path = vrt.description().unwrap_or_default();
    let folder = Path::new(&own_path).parent().unwrap_or(Path::new(""));
    let mut files = Vec::new();
    for element in super::xml::elements(&xml).into_iter().filter(|element| element.is_source()) {
        let source = element.text.trim();
        let Some(file) = source.split('"').nth(1).or(source.split(':').nth(1)) else { continue };
        files.extend(std::path::absolute(if element.is_relative_to_vrt { folder.join(file) } else { file.into() }));
    }
    files.retain(|file| file.is_file());
    files
}

/// The lower-case text of the dataset's sidecar with this extension, or nothing.
pub fn sidecar_text(dataset: &Dataset, extension: &str) -> String {
    let files = listed_files(dataset);
    let sidecar = files.iter().find(|file| crate::support::has_extension(file, &[extension]));
    let bytes = sidecar.and_then(|sidecar| super::archive::start_of(sidecar).ok()).unwrap_or_default();
    String::from_utf8_lossy(&bytes).to_lowercase()
}
