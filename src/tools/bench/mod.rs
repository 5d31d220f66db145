//! Benchmarks: running them, judging their pictures, reporting and comparing.

pub mod compare;
mod differences;
mod gate;
mod judge;
mod pixels;
pub mod plot;
mod report;
mod results;
mod rows;
mod run;
mod script;
mod slowdown;
mod stopwatch;
mod sweep;
mod trace;

pub use gate::Gate;
pub use report::{Report, Summary, Timings, WorstFrame};
pub use results::{Results, SweptReport};
pub use rows::{Row, write_csv};
pub use run::{Bench, Method, scene_for_report};
pub use script::{ArrivalLog, Script};
pub use stopwatch::{Cue, Stopwatch};
pub use sweep::{Outcome, Run, Setting, Sweep};
pub use trace::Trace;
