//! The texts of the elements in GDAL's XML: VRTs, and descriptions of services.

use quick_xml::Reader;
use quick_xml::events::Event;

pub struct Element {
    pub name: String,
    /// Up to its first child, with entities resolved.
    pub text: String,
    pub is_relative_to_vrt: bool,
}

impl Element {
    /// Whether it names a member of a VRT.
    pub fn is_source(&self) -> bool {
        self.name.starts_with("Source")
    }
}

/// In the order of their start tags, as far as the XML is well formed.
pub fn elements(xml: &str) -> Vec<Element> {
    let mut reader = Reader::from_str(xml);
    // GDAL's own parser is as lenient.
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().check_end_names = false;
    let mut elements: Vec<Element> = Vec::new();
    loop {
        let text = match reader.read_event() {
            Ok(Event::Start(tag)) => {
                let relative = tag.try_get_attribute("relativeToVRT").ok().flatten();
                let is_relative_to_vrt = relative.is_some_and(|relative| *relative.value == *b"1");
                let name = String::from_utf8_lossy(tag.name().as_ref()).into_owned();
                elements.push(Element { name, text: String::new(), is_relative_to_vrt });
                continue;
            }
            Ok(Event::Text(text)) => String::from_utf8_lossy(&text).into_owned(),
            Ok(Event::CData(text)) => String::from_utf8_lossy(&text).into_owned(),
            Ok(Event::GeneralRef(entity)) => {
                let written = format!("&{};", String::from_utf8_lossy(&entity));
                quick_xml::escape::unescape(&written).map_or(written.clone(), Into::into)
            }
            Ok(Event::Eof) | Err(_) => return elements,
            Ok(_) => continue,
        };
        if let Some(last) = elements.last_mut() {
            last.text += &text;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_are_no_elements_and_entities_are_resolved() {
        let xml = "<VRT><!-- <Source>http://a</Source> --><SourceFilename relativeToVRT='1'>a &amp; b&#46;tif</SourceFilename></VRT>";
        let [_, only] = &elements(xml)[..] else { panic!("there are two elements") };
        assert!(only.is_source() && only.is_relative_to_vrt);
        assert_eq!(only.text, "a & b.tif");
    }
}
