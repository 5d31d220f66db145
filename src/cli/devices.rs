//! `tharsis devices`

use std::io::Write;

use anyhow::Result;

use crate::vulkan::{Adapter, AdapterSummary, Instance};

pub fn run(out: &mut dyn Write) -> Result<()> {
    let instance = Instance::new(false, None)?;
    for (index, adapter) in Adapter::list(&instance, None)?.iter().enumerate() {
        let AdapterSummary { name, driver, kind, problem } = adapter.summary();
        match problem {
            None => writeln!(out, "{index}: {name} ({}), {driver}", kind.name())?,
            Some(problem) => writeln!(out, "{index}: {name} ({}), unusable: {problem}", kind.name())?,
        }
    }
    Ok(())
}
