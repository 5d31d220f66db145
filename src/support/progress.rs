//! The progress bar of long commands.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

pub fn progress_bar(doing: &'static str) -> ProgressBar {
    let template = "{msg:9} {wide_bar} {percent:>3}%, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    let bar = ProgressBar::no_length().with_style(style).with_message(doing);
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}
