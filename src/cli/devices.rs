//! `tharsis devices`

use std::io::Write;

use anyhow::Result;

use crate::vulkan::{Instance, adapters};

pub fn run(out: &mut dyn Write) -> Result<()> {
    for (index, adapter) in adapters(&*Instance::new(false, None)?, None)?.iter().enumerate() {
        let state =
            adapter.problem.as_ref().map_or_else(|| adapter.driver.clone(), |problem| format!("unusable: {problem}"));
        writeln!(out, "{index}: {} ({}), {state}", adapter.name, adapter.kind_name())?;
    }
    Ok(())
}
