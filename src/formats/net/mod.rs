//! Bytes from servers, by way of a cache on disk. It knows no terrain.
//!
//! The process has one client, so that its limits for a host hold across sources and reloads. Nothing here makes a
//! request unless it is given a URL.

mod cache;
mod client;
mod file;
mod freshness;
mod host;
mod reply;

pub use cache::CACHE_FILE;
#[cfg(feature = "gdal")]
pub use cache::Key;
#[cfg(feature = "gdal")]
pub use client::USER_AGENT;
pub use client::{Network, Settings, configure, current};
pub use file::{RemoteFile, Wanted};
#[cfg(feature = "gdal")]
pub use freshness::Freshness;
pub use host::{CONNECTIONS_PER_HOST, Status, status};
