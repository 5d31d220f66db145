//! Tells the local files that would have GDAL use the network.

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use crate::error::refuse;
use crate::scene::is_url;

const SERVICE_TAGS: [&str; 3] = ["<GDAL_WMS", "<GDAL_WMTS", "<WCS_GDAL"];
const MAX_XML_BYTES: u64 = 64 << 20;

/// Empty for any file but one of XML.
fn xml_in(path: &Path) -> String {
    let mut bytes = Vec::new();
    let Ok(mut file) = std::fs::File::open(path) else { return String::new() };
    // What cannot be read here is refused when GDAL opens it.
    file.by_ref().take(64).read_to_end(&mut bytes).ok();
    if !String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim_start().starts_with('<') {
        return String::new();
    }
    file.take(MAX_XML_BYTES).read_to_end(&mut bytes).ok();
    String::from_utf8_lossy(&bytes).into_owned()
}

fn describes_service(xml: &str) -> bool {
    SERVICE_TAGS.iter().any(|tag| xml.contains(tag))
}

/// Whether it is GDAL's XML for a WMS, WMTS or WCS. To name it is to name that service.
pub fn is_service_description(path: &Path) -> bool {
    describes_service(&xml_in(path))
}

/// The first URL in such a description, which says whose limits its requests count against.
pub fn url_in(path: &Path) -> Option<String> {
    let xml = xml_in(path);
    let texts = xml.split('<').filter_map(|element| element.split_once('>'));
    texts.map(|(_tag, text)| text.trim()).find(|text| is_url(text)).map(str::to_owned)
}

/// Whether it is such a description, or a VRT with a member on a network.
pub fn reaches_network(path: &Path) -> bool {
    let xml = xml_in(path);
    let members = xml.split('<').filter(|element| element.starts_with("Source"));
    let is_remote = |name: &str| is_url(name.trim()) || name.contains("://") || name.contains("/vsicurl");
    describes_service(&xml) || members.filter_map(|element| element.split_once('>')).any(|(_tag, name)| is_remote(name))
}

pub fn check_is_local(path: &Path) -> Result<()> {
    if reaches_network(path) {
        refuse!("{} takes its data from a network; set terrain.on_demand = true to allow that", path.display());
    }
    Ok(())
}
