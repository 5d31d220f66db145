//! What any part of the program may need: errors, outputs, cancelling, caches and tracing. It knows no terrain.

pub mod cancel;
pub mod error;
pub mod extension;
pub mod file_stamp;
pub mod memo;
pub mod output;
pub mod progress;
pub mod secrets;
pub mod zones;
