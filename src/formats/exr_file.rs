//! OpenEXR heightmaps, decoded whole.

use std::io::BufReader;

use anyhow::Result;
use exr::meta::MetaData;
use exr::prelude::{ReadChannels, ReadLayers};
use glam::UVec2;

use super::picture::{MAX_PIXELS, MAX_PIXELS_PER_BYTE};
use super::{Input, Notes, Options, Raster, Values, check_size, listed};
use crate::support::{ReadingFile, refuse};

/// What the one channel of a heightmap is called, most likely first.
const HEIGHT_CHANNELS: [&str; 4] = ["height", "Y", "R", "Z"];

/// With three channels if the file has red, green and blue that all hold something.
pub fn open(input: &Input, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let file = input.local()?;
    let name = &file.name;
    let headers = MetaData::read_from_buffered(BufReader::new(file.open()?), false).reading(file.shown())?.headers;
    let [header] = &headers[..] else {
        refuse!("{name} has {} parts; export the heights alone", headers.len());
    };
    let size = check_size(name, header.layer_size.x() as u64, header.layer_size.y() as u64, MAX_PIXELS)?;
    let samples = size.as_u64vec2().element_product() * header.channels.list.len() as u64;
    if samples > (file.bytes()? * MAX_PIXELS_PER_BYTE).min(4 * MAX_PIXELS) {
        refuse!("{name} claims {samples} values, more than it can hold or than are allowed; export it again");
    }
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let image = reader.all_attributes().from_buffered(BufReader::new(file.open()?)).reading(file.shown())?;
    let mut channels = image.layer_data.channel_data.list.into_vec();

    let names: Vec<String> = channels.iter().map(|channel| channel.name.to_string()).collect();
    let position = |wanted: &str| names.iter().position(|own| own.eq_ignore_ascii_case(wanted));
    let holds_something = |index: &usize| channels[*index].sample_data.values_as_f32().any(|value| value != 0.0);
    let colors: Vec<usize> = ["R", "G", "B"].into_iter().filter_map(position).filter(holds_something).collect();
    let others_are_empty =
        |index: usize| (0..names.len()).all(|other| other == index || names[other] == "A" || !holds_something(&other));
    let used = match (options.chosen_band(&names, name, notes)?, HEIGHT_CHANNELS.into_iter().find_map(position)) {
        (Some(chosen), _) => vec![chosen],
        _ if names.len() == 1 => vec![0],
        (_, Some(index)) if colors.len() == 3 && colors[0] == index => colors,
        (_, Some(index)) if position("height") == Some(index) || others_are_empty(index) => {
            notes.inferred(format!(
                "that the heights of {name} are its channel {}, of {}",
                names[index],
                listed(&names)
            ));
            vec![index]
        }
        _ => refuse!("{name} has the channels {}; set band to the one that holds the heights", listed(&names)),
    };
    if used.iter().any(|&index| channels[index].sampling != exr::math::Vec2(1, 1)) {
        refuse!("{name} has subsampled channels; export it again with a value for every pixel");
    }
    let mut take =
        |index: usize| std::mem::replace(&mut channels[index].sample_data, exr::image::FlatSamples::F32(Vec::new()));
    let planes: Vec<_> = used.iter().map(|&index| take(index)).collect();
    let value_at = move |channel: usize, at: UVec2| {
        f64::from(planes[channel].value_by_flat_index(at.y as usize * size.x as usize + at.x as usize).to_f32())
    };
    Ok(Raster { channels: used.len(), ..Raster::new(name.clone(), size, Values::Floats, value_at) })
}
