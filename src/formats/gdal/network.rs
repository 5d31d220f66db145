//! Tells the local files that would have GDAL use the network.

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use super::xml::{Element, elements};
use crate::scene::is_url;
use crate::support::refuse;

const SERVICE_TAGS: [&str; 3] = ["GDAL_WMS", "GDAL_WMTS", "WCS_GDAL"];
const MAX_XML_BYTES: u64 = 64 << 20;

/// Empty for any file but one of XML.
fn elements_in(path: &Path) -> Vec<Element> {
    let Ok(file) = std::fs::File::open(path) else { return Vec::new() };
    let mut decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    let mut bytes = Vec::new();
    // What cannot be read here is refused when GDAL opens it.
    decoded.by_ref().take(64).read_to_end(&mut bytes).ok();
    if !bytes.trim_ascii_start().starts_with(b"<") {
        return Vec::new();
    }
    decoded.take(MAX_XML_BYTES).read_to_end(&mut bytes).ok();
    elements(&String::from_utf8_lossy(&bytes))
}

fn is_service(element: &Element) -> bool {
    SERVICE_TAGS.contains(&&*element.name)
}

/// Whether it is GDAL's XML for a WMS, WMTS or WCS. To name it is to name that service.
pub fn is_service_description(path: &Path) -> bool {
    elements_in(path).iter().any(is_service)
}

/// The first URL in such a description, which says whose limits its requests count against.
pub fn url_in(path: &Path) -> Option<String> {
    elements_in(path).iter().map(|element| element.text.trim()).find(|text| is_url(text)).map(str::to_owned)
}

/// Whether it is such a description, or a VRT with a member on a network.
pub fn reaches_network(path: &Path) -> bool {
    let is_remote = |name: &str| is_url(name.trim()) || name.contains("://") || name.contains("/vsicurl");
    elements_in(path).iter().any(|element| is_service(element) || element.is_source() && is_remote(&element.text))
}

pub fn check_is_local(path: &Path) -> Result<()> {
    if reaches_network(path) {
        refuse!("{} takes its data from a network; set terrain.on_demand = true to allow that", path.display());
    }
    Ok(())
}
