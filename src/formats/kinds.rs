//! Which files of a folder or an archive form its mosaic, by their extensions.

use std::path::Path;

use crate::support::has_extension;

/// A folder or an archive gives its files of the first of these kinds that it has. Beside those, the later kinds are
/// mostly previews, lists and indexes.
pub const KINDS: [&[&str]; 5] = [
    &[
        "tif", "tiff", "hgt", "lbl", "img", "cub", "asc", "dem", "bil", "flt", "dt0", "dt1", "dt2", "xyz", "nc", "grd",
        "bt", "ter", "jp2", "gpkg", "bag", "sdat",
    ],
    &["png", "webp", "exr", "raw", "r8", "r16", "r32"],
    &["csv", "tsv"],
    &["vrt"],
    &["txt", "jpg", "jpeg"],
];

/// Those of the new files that would join or displace a folder's members. An archive counts as the first kind.
pub fn extensions_joining<'a>(members: impl Iterator<Item = &'a Path>) -> Vec<&'static str> {
    let kind_of = |member: &Path| KINDS.iter().position(|extensions| has_extension(member, extensions));
    KINDS[..=members.filter_map(kind_of).min().unwrap_or(0)].concat()
}
