//! Reads back what `bench --json` and `sweep --json` wrote.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::Report;
use super::report::FORMAT_VERSION;
use crate::support::{ReadingFile, bad_input, refuse};

/// Several times the largest that a sweep writes. Reading takes some ten times as much memory.
const MOST_BYTES: u64 = 512 << 20;

pub enum Results {
    Bench(Box<Report>),
    Sweep(Vec<SweptReport>),
}

/// What is read of one run of a sweep.
#[derive(Deserialize)]
pub struct SweptReport {
    pub number: usize,
    pub settings: BTreeMap<String, Value>,
    pub report: Report,
}

impl Results {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let not_a_report = |error| bad_input!("{name} is not a report from `tharsis bench --json`: {error}");
        crate::support::protect(path)?;
        if path.metadata().reading(path)?.len() > MOST_BYTES {
            refuse!("{name} is over the {} MB that a report may be", MOST_BYTES >> 20);
        }
        let file = std::io::Read::take(std::fs::File::open(path).reading(path)?, MOST_BYTES);
        let mut json: Value = serde_json::from_reader(std::io::BufReader::new(file)).map_err(not_a_report)?;
        if let Some(format) = json["format"].as_u64().filter(|&format| format > FORMAT_VERSION.into()) {
            refuse!(
                "{name} has report format {format}, and this tharsis reads up to {FORMAT_VERSION}; upgrade tharsis"
            );
        }
        let results = match json["runs"][0].get("report") {
            Some(_) => serde_json::from_value(json["runs"].take()).map(Self::Sweep),
            None => serde_json::from_value(json).map(Self::Bench),
        };
        results.map_err(not_a_report)
    }

    /// `None` unless it is a sweep.
    pub fn runs(&self) -> Option<&Vec<SweptReport>> {
        match self {
            Self::Bench(_) => None,
            Self::Sweep(runs) => Some(runs),
        }
    }
}
