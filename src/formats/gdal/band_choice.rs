//! Which of a dataset's bands to read.

use anyhow::Result;
use gdal::raster::ColorInterpretation::{AlphaBand, BlueBand, GreenBand, RedBand};
use gdal::raster::GdalDataType;
use gdal::{Dataset, Metadata};

use super::blame;
use crate::formats::options::{named_as_heights, numbered_list};
use crate::formats::{Notes, Options, Purpose};
use crate::support::refuse;

/// By their numbers, from 1.
pub struct BandChoice {
    /// One band, or red, green and blue.
    pub data: Vec<usize>,
    pub alpha: Option<usize>,
    /// Whether the scene chose the band.
    pub is_given: bool,
}

impl BandChoice {
    pub fn of(dataset: &Dataset, purpose: Purpose, options: &Options, name: &str, notes: &mut Notes) -> Result<Self> {
        let bands = blame(dataset.rasterbands().collect::<Result<Vec<_>, _>>(), name)?;
        let names: Vec<String> = bands.iter().map(|band| band.description().unwrap_or_default()).collect();
        let number_of = |meaning| (1..=bands.len()).find(|number| bands[number - 1].color_interpretation() == meaning);
        let alpha = number_of(AlphaBand).filter(|_| bands.len() > 1);
        let choice = |data| Ok(Self { data, alpha, is_given: options.band.is_some() });
        if let Some(index) = options.chosen_band(&names, name, notes)? {
            return choice(vec![index + 1]);
        }
        let mut data: Vec<usize> = (1..=bands.len()).filter(|&number| Some(number) != alpha).collect();
        if data.len() == 1 {
            return choice(data);
        }
        if let Some(index) = named_as_heights(&names).filter(|_| purpose == Purpose::Heights) {
            notes.inferred(format!(
                "that band {} of {name} holds the heights, from its name {:?}",
                index + 1,
                names[index]
            ));
            return choice(vec![index + 1]);
        }
        if let Some(colors) = [RedBand, GreenBand, BlueBand].into_iter().map(number_of).collect() {
            return choice(colors);
        }
        // A fourth band is mostly infrared.
        let is_picture = match purpose {
            Purpose::Heights => bands[0].band_type() == GdalDataType::UInt8,
            Purpose::Color => true,
            Purpose::Layer => data.len() <= 4,
        };
        if data.len() < 3 || !is_picture {
            let remedy =
                if purpose == Purpose::Color { "lay it as a layer with a band" } else { "set band to the one to read" };
            refuse!("{name} has the bands {}; {remedy}", numbered_list(&names));
        }
        notes.inferred(format!("that the first three bands of {name} are red, green and blue, as a GIS takes them"));
        data.truncate(3);
        choice(data)
    }
}
