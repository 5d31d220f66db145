//! The words of a command line: reading the values of options, and writing commands for the user to paste.

use anyhow::Result;
use glam::DVec2;

pub fn parse_number(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|number: &f64| number.abs() <= 1e12).ok_or("expected a number")
}

pub fn parse_length(text: &str) -> Result<f64, &'static str> {
    parse_number(text).ok().filter(|&metres| metres >= 1e-6).ok_or("expected a number of metres above 0")
}

pub fn parse_fps(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|fps| (0.001..=1000.0).contains(fps))
        .ok_or_else(|| "expected a number from 0.001 to 1000".to_owned())
}

pub fn parse_point(text: &str) -> Result<DVec2, &'static str> {
    const EXPECTED: &str = "expected two numbers with a comma between, as in 137.4,-4.6";
    let number = |text: &str| parse_number(text).or(Err(EXPECTED));
    let (x, y) = text.split_once(',').ok_or(EXPECTED)?;
    Ok(DVec2::new(number(x)?, number(y)?))
}

pub fn parse_bounds(text: &str) -> Result<[f64; 4], &'static str> {
    const EXPECTED: &str = "expected west,south,east,north, as in 137,-5.5,138,-4.5";
    let number = |text: &str| parse_number(text).or(Err(EXPECTED));
    let numbers: Vec<f64> = text.split(',').map(number).collect::<Result<_, _>>()?;
    match numbers[..] {
        [west, south, east, north] if south < north && west != east => Ok([west, south, east, north]),
        _ => Err(EXPECTED),
    }
}

/// A command for the user to paste into a POSIX shell.
pub fn shell_command(words: &[String]) -> Result<String> {
    Ok(shlex::try_join(words.iter().map(String::as_str))?)
}

/// A path as an argument that cannot be taken for an option.
pub fn path_argument(path: &std::path::Path) -> String {
    let text = path.to_string_lossy();
    if text.starts_with('-') { format!("./{text}") } else { text.into_owned() }
}
