//! Benchmarks: running them, judging their pictures, reporting and comparing.

pub mod bench;
pub mod compare;
mod judge;
mod plot;
pub mod report;
pub mod script;
