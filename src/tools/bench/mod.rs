//! Benchmarks: running them, judging their pictures, reporting and comparing.

pub mod compare;
mod judge;
pub mod plot;
pub mod report;
pub mod rows;
pub mod run;
pub mod script;
pub mod stopwatch;
pub mod sweep;
pub mod trace;
