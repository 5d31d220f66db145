//! What the commands do with a terrain: benchmarks, measurements, exports and figures.

#[cfg(feature = "cli")]
pub mod bench;
pub mod chart;
pub mod export;
pub mod figure;
pub mod grid;
pub mod horizon;
pub mod measure;
