//! Progress, warnings and errors, as plain lines on standard error.

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::FmtContext;
use tracing_subscriber::fmt::format::{FormatEvent, FormatFields, Writer};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// Writes the message alone, with no time or module.
struct Plain;

impl<S, N> FormatEvent<S, N> for Plain
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut out: Writer<'_>, event: &Event<'_>) -> std::fmt::Result {
        match *event.metadata().level() {
            Level::ERROR => out.write_str("error: ")?,
            Level::WARN => out.write_str("warning: ")?,
            _ => {}
        }
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        writeln!(out, "{}", crate::support::hidden(&message))
    }
}

/// Sends the process's log to standard error. `THARSIS_LOG=debug` shows more, from the libraries too.
pub fn start() {
    let asked = std::env::var("THARSIS_LOG").ok().and_then(|text| text.parse().ok());
    let filter = asked.unwrap_or_else(|| Targets::new().with_target("tharsis", Level::INFO));
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).event_format(Plain);
    // This fails only if a log has been started already.
    tracing_subscriber::registry().with(lines).with(filter).try_init().ok();
}
