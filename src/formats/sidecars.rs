//! The files beside a raster that would change how it is read.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Input, Notes, gdal};

/// With the raster's extension replaced by, or followed by, each of these, in lower and in upper case.
fn beside(path: &Path, replacing: &[&str], following: &[&str]) -> Vec<PathBuf> {
    let both_cases = |extension: &&str| [extension.to_lowercase(), extension.to_uppercase()];
    let replaced = replacing.iter().flat_map(both_cases).map(|extension| path.with_extension(extension));
    let followed = following.iter().flat_map(both_cases).map(|extension| path.with_added_extension(extension));
    replaced.chain(followed).collect()
}

/// World files, as `a.tfw`, `a.tifw` and `a.wld` for `a.tif`, and GDAL's own sidecar.
fn placing(path: &Path) -> Vec<PathBuf> {
    let own = path.extension().unwrap_or_default().to_string_lossy();
    let short: String = own.chars().take(1).chain(own.chars().last()).chain(['w']).collect();
    beside(path, &[&short, &format!("{own}w"), "wld"], &["aux.xml"])
}

fn any_exists(input: &Input, sidecars: &[PathBuf], notes: &mut Notes) -> Result<bool> {
    if !input.is_on_disk {
        return sidecars.iter().try_fold(false, |found, sidecar| Ok(found || gdal::exists(sidecar)?));
    }
    for sidecar in sidecars {
        notes.watch_for(sidecar);
    }
    Ok(sidecars.iter().any(|sidecar| sidecar.exists()))
}

/// Whether a PNG or JPEG has a sidecar that GDAL should read it with.
pub fn places_picture(input: &Input, notes: &mut Notes) -> Result<bool> {
    any_exists(input, &placing(&input.path), notes)
}

/// Whether a RAW file has a header that describes it.
pub fn has_header(input: &Input, notes: &mut Notes) -> Result<bool> {
    any_exists(input, &beside(&input.path, &["hdr"], &["hdr"]), notes)
}

/// Has the cache notice any sidecar of a file that GDAL reads, whether it is there yet or not.
#[cfg(feature = "gdal")]
pub fn watch(path: &Path, notes: &mut Notes) {
    let others = beside(path, &["prj", "hdr", "aux", "tab", "lbl"], &["hdr", "aux", "msk", "ovr"]);
    for sidecar in placing(path).into_iter().chain(others) {
        notes.watch_for(&sidecar);
    }
}
