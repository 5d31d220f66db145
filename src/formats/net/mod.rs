//! Bytes from servers, by way of a cache on disk. It knows no terrain.
//!
//! Each terrain has its own client. Only the limits that are owed to a host hold across them. Nothing here makes a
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
pub use client::{Network, Settings, current};
pub use file::{RemoteFile, Wanted};
#[cfg(feature = "gdal")]
pub use freshness::Freshness;
pub use host::{CONNECTIONS_PER_HOST, Status, status};
