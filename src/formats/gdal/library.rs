//! GDAL's options for the whole process, and its errors.

use std::path::Path;
use std::sync::Once;

use anyhow::Result;

use gdal::errors::GdalError;

use crate::support::ReadingFile;

/// Holds a few hundred rows of the widest striped mosaics.
const GDAL_CACHE_MB: &str = "160";

pub fn configure() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Failures come back as errors; printed as well, they would show twice.
        gdal::config::set_error_handler(|_, _, message| tracing::debug!("GDAL: {message}"));
        for (key, value) in [
            ("GDAL_CACHEMAX", GDAL_CACHE_MB),
            ("GTIFF_REPORT_COMPD_CS", "YES"),
            ("GDAL_ERROR_ON_LIBJPEG_WARNING", "YES"),
            // Reading must leave nothing in the user's folders.
            ("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO"),
            ("GDAL_ENABLE_WMS_CACHE", "NO"),
            ("GDAL_HTTP_USERAGENT", crate::formats::net::USER_AGENT),
        ] {
            if !is_set_by_user(key) {
                gdal::config::set_config_option(key, value).expect("the option holds no NUL");
            }
        }
    });
}

/// In the environment, or in one of GDAL's files of options.
pub fn is_set_by_user(option: &str) -> bool {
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
