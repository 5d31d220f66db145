//! Finds the elevation files among a source's files, folders and archives, and accounts for the rest.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::kinds::KINDS;
use super::{Input, Notes, gdal, is_archive, is_hidden, listed, table};
use crate::support::{ReadingFile, refuse};

const MAX_MOSAIC_FILES: usize = 900;
/// Sidecars and documents, which hold no heights.
const NO_HEIGHTS: &[&str] = &[
    "xml", "prj", "hdr", "tfw", "tifw", "pgw", "jgw", "blw", "wld", "aux", "ovr", "rrd", "msk", "stx", "clr", "md5",
    "pdf", "md", "htm", "html", "json", "geojson", "kml", "shp", "shx", "dbf", "cpg", "sbn", "sbx", "toml", "tiles",
    "log",
];

impl Input {
    fn holds_no_heights(&self) -> bool {
        let stem = self.stem().to_lowercase();
        let is_document = ["readme", "license", "licence"].iter().any(|word| stem.contains(word));
        is_document || self.has_extension(NO_HEIGHTS)
    }

    /// Whether it is a slope, a viewshed or the like that tharsis exported.
    fn is_derived_export(&self) -> bool {
        self.has_extension(&["tif", "tiff"]) && gdal::is_derived_export(&self.path)
    }

    /// Its place in [`KINDS`].
    fn kind(&self) -> Option<usize> {
        if self.holds_no_heights() {
            return None;
        }
        // An ArcInfo grid is a folder, known by its header.
        let is_arcinfo = self.stem().eq_ignore_ascii_case("hdr") && self.has_extension(&["adf"]);
        let is_text_grid = self.has_extension(&["txt"]) && table::has_grid_header(self).unwrap_or(false);
        if is_arcinfo || is_text_grid {
            return Some(0);
        }
        KINDS.iter().position(|extensions| self.has_extension(extensions))
    }
}

#[derive(Default)]
pub struct Found {
    pub inputs: Vec<Input>,
    /// Members of folders and archives that are not among the inputs.
    passed_over: Vec<Input>,
}

pub fn find(paths: &[PathBuf], notes: &mut Notes) -> Result<Found> {
    let mut found = Found::default();
    for path in paths {
        if path.is_dir() {
            let members = members_of_folder(path, notes)?;
            found.choose_among(members, path)?;
        } else if is_archive(path) {
            Input::of_file(path, notes)?;
            match gdal::members(path)? {
                // Whatever it is called, it is what the user means.
                only if only.len() == 1 => found.inputs.extend(only),
                members => found.choose_among(members, path)?,
            }
        } else {
            found.inputs.push(Input::of_file(path, notes)?);
        }
    }
    if found.inputs.is_empty() && !paths.is_empty() {
        refuse!("{} holds only exports that are no heights", paths[0].display());
    }
    let count = found.inputs.len();
    if count > MAX_MOSAIC_FILES {
        refuse!("a mosaic may have {MAX_MOSAIC_FILES} files, not {count}; join them with gdalbuildvrt first");
    }
    for input in found.inputs.iter().filter(|input| input.is_on_disk) {
        Input::of_file(&input.path, notes)?;
    }
    Ok(found)
}

/// With archives replaced by their members, and without hidden files.
fn members_of_folder(folder: &Path, notes: &mut Notes) -> Result<Vec<Input>> {
    notes.depend_on(folder);
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(folder).reading(folder)? {
        paths.push(entry.reading(folder)?.path());
    }
    paths.retain(|path| !is_hidden(path));
    paths.sort();
    let mut members = Vec::new();
    for path in paths {
        if path.is_file() && is_archive(&path) {
            notes.depend_on(&path);
            members.extend(gdal::members(&path)?);
        } else {
            members.push(Input::unchecked(&path));
        }
    }
    Ok(members)
}

impl Found {
    fn choose_among(&mut self, members: Vec<Input>, container: &Path) -> Result<()> {
        let kinds: Vec<Option<usize>> = members.iter().map(Input::kind).collect();
        let Some(best) = kinds.iter().flatten().copied().min() else {
            refuse!(
                "{} holds no elevation files ({}); list yours, or the folders that hold them, in terrain.source",
                container.display(),
                KINDS.concat().join(", ")
            );
        };
        let labels = members.iter().filter(|member| member.has_extension(&["lbl"]));
        let labelled: Vec<String> = labels.map(|label| label.stem().to_lowercase()).collect();
        for (member, kind) in members.into_iter().zip(kinds) {
            // Such a file is read through its label.
            let has_label = member.has_extension(&["img"]) && labelled.contains(&member.stem().to_lowercase());
            if kind == Some(best) && !has_label && !member.is_derived_export() {
                self.inputs.push(member);
            } else {
                self.passed_over.push(member);
            }
        }
        Ok(())
    }

    /// Call once the inputs are open, and so have claimed their sidecars and the data that their labels point to.
    pub fn report_the_rest(&self, notes: &mut Notes) {
        let mut harmless = Vec::new();
        let mut doubtful = Vec::new();
        for member in self.passed_over.iter().filter(|member| !notes.depends_on(&member.path)) {
            if member.holds_no_heights() || member.is_derived_export() {
                harmless.push(&member.name);
            } else {
                doubtful.push(&member.name);
            }
        }
        if !harmless.is_empty() {
            notes.read(format!("passed over, as holding no heights: {}", listed(&harmless)));
        }
        if !doubtful.is_empty() {
            notes.warn(format!("not read: {}; if they hold heights, list them in terrain.source", listed(&doubtful)));
        }
    }
}
