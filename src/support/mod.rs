//! What any part of the program may need: errors, outputs, cancelling, caches and tracing. It knows no terrain.

pub mod cancel;
mod error;
mod files;
mod memo;
mod output;
mod progress;
pub mod scoped;
mod secrets;
pub mod zones;

pub use error::{BadInput, ReadingFile, Unavailable, is_bad_input, is_unavailable};
pub(crate) use error::{bad_input, refuse, unavailable};
pub use files::{FileStamp, has_extension};
pub use memo::{Memo, lock};
pub use output::{
    Ledger, PartialFile, UntilUnread, check_not_an_input, check_writable, is_stream, prepare_sqlite, protect,
    protect_mosaic, protect_store_source, release, remove_scratch, remove_unfinished, scratch_file, write_file,
    write_json, write_numbered,
};
pub use progress::{Progress, show_progress};
pub use secrets::{WITHHELD, hidden, host_of, shown_url};
