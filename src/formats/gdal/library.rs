//! GDAL's options, and its errors. Others in the process may use GDAL too, so options hold for a thread and a call.

use std::marker::PhantomData;
use std::path::Path;

use anyhow::Result;
use gdal::errors::GdalError;

use crate::support::ReadingFile;

/// Holds a few hundred rows of the widest striped mosaics.
const GDAL_CACHE_MB: &str = "160";

const USUAL_OPTIONS: [(&str, &str); 5] = [
    ("GTIFF_REPORT_COMPD_CS", "YES"),
    ("GDAL_ERROR_ON_LIBJPEG_WARNING", "YES"),
    // Reading must leave nothing in the user's folders.
    ("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO"),
    ("GDAL_ENABLE_WMS_CACHE", "NO"),
    ("GDAL_HTTP_USERAGENT", crate::formats::net::USER_AGENT),
];

/// Sets what GDAL has only for a whole process. It is for the command, which has its process to itself.
pub fn configure_process() {
    gdal::config::set_error_handler(|_, _, message| tracing::debug!("GDAL: {message}"));
    if !is_set("GDAL_CACHEMAX") {
        gdal::config::set_config_option("GDAL_CACHEMAX", GDAL_CACHE_MB).expect("the option holds no NUL");
    }
}

/// While it lives, this thread's calls of GDAL have our options, except where the user has set them.
#[must_use]
pub struct Configured {
    options: Vec<&'static str>,
    _stays_on_its_thread: PhantomData<*const ()>,
}

pub fn configure() -> Configured {
    configure_with(&USUAL_OPTIONS)
}

pub fn configure_with(options: &[(&'static str, &str)]) -> Configured {
    // Failures come back as errors; printed as well, they would show twice.
    // SAFETY: the handler is GDAL's own, and `drop` pops it on this thread.
    unsafe { gdal_sys::CPLPushErrorHandler(Some(gdal_sys::CPLQuietErrorHandler)) };
    let mut configured = Configured { options: Vec::new(), _stays_on_its_thread: PhantomData };
    for &(option, value) in options.iter().filter(|(option, _)| !is_set(option)) {
        gdal::config::set_thread_local_config_option(option, value).expect("the option holds no NUL");
        configured.options.push(option);
    }
    configured
}

impl Drop for Configured {
    fn drop(&mut self) {
        for option in &self.options {
            gdal::config::clear_thread_local_config_option(option).expect("the option holds no NUL");
        }
        // SAFETY: this thread pushed a handler when it made this.
        unsafe { gdal_sys::CPLPopErrorHandler() };
    }
}

/// In the environment, in one of GDAL's files of options, or by a caller.
fn is_set(option: &str) -> bool {
    // Registering the drivers reads those files.
    gdal::DriverManager::count();
    gdal::config::get_config_option(option, "").is_ok_and(|value| !value.is_empty())
}

/// Blames a failure of GDAL's on the user's file.
pub fn blame<T>(outcome: Result<T, GdalError>, name: &str) -> Result<T> {
    let message = |error| match error {
        GdalError::NullPointer { msg, .. } if msg.is_empty() => "GDAL does not know its format".to_owned(),
        GdalError::NullPointer { msg, .. } | GdalError::CplError { msg, .. } => msg.trim_end_matches('.').to_owned(),
        other => other.to_string(),
    };
    outcome.map_err(message).reading(Path::new(name))
}
