//! Benchmarks: running them, judging their pictures, reporting and comparing.

pub mod compare;
mod judge;
pub mod plot;
mod report;
mod rows;
mod run;
mod script;
mod stopwatch;
mod sweep;
mod trace;

pub use report::{Report, Summary, Timings, WorstFrame};
pub use rows::{Row, write_csv};
pub use run::{Bench, Method};
pub use script::{ArrivalLog, Script};
pub use stopwatch::{Cue, Stopwatch};
pub use sweep::{Run, Setting, Sweep};
pub use trace::Trace;
