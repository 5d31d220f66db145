//! Moments, as scenes write them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Datelike, NaiveDate, SecondsFormat};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::value::{Datetime, Offset};

pub const HOUR_S: f64 = 3600.0;
pub const DAY_S: f64 = 86_400.0;
/// The years in which the theories of the sun hold to their stated accuracy.
const YEARS: std::ops::RangeInclusive<u16> = 1900..=2100;
/// 2000-01-01 12:00, in seconds since 1970.
const J2000_S: f64 = 946_728_000.0;
/// How far terrestrial time ran ahead of UTC before the first leap second.
const FIRST_TT_AHEAD_S: f64 = 42.184;
/// The years and months that began after a leap second.
#[rustfmt::skip]
const LEAP_SECONDS: [(i32, u32); 27] = [
    (1972, 7), (1973, 1), (1974, 1), (1975, 1), (1976, 1), (1977, 1), (1978, 1), (1979, 1), (1980, 1), (1981, 7),
    (1982, 7), (1983, 7), (1985, 7), (1988, 1), (1990, 1), (1991, 1), (1992, 7), (1993, 7), (1994, 7), (1996, 1),
    (1997, 7), (1999, 1), (2006, 1), (2009, 1), (2012, 7), (2015, 7), (2017, 1),
];

/// In UTC, to a millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(DateTime<chrono::Utc>);

impl Time {
    /// Kept within the years that a scene may name.
    pub fn after(self, seconds: f64) -> Self {
        let year_start = |year: u16| NaiveDate::from_yo_opt(year.into(), 1).expect("every year has a first day");
        let milliseconds_at = |year| year_start(year).and_time(chrono::NaiveTime::MIN).and_utc().timestamp_millis();
        let wanted_ms = self.0.timestamp_millis().saturating_add((seconds * 1e3).round() as i64);
        let kept_ms = wanted_ms.clamp(milliseconds_at(*YEARS.start()), milliseconds_at(YEARS.end() + 1) - 1);
        Self(DateTime::from_timestamp_millis(kept_ms).expect("it lies within the years"))
    }

    pub fn seconds_since(self, earlier: Self) -> f64 {
        (self.0 - earlier.0).as_seconds_f64()
    }

    /// Since noon on 2000-01-01, by the clock that follows Earth's turning.
    pub fn universal_days(self) -> f64 {
        (self.0.timestamp_millis() as f64 / 1e3 - J2000_S) / DAY_S
    }

    /// The same in terrestrial time, which orbits follow.
    pub fn terrestrial_days(self) -> f64 {
        let leap_seconds = LEAP_SECONDS.iter().filter(|&&month| month <= (self.0.year(), self.0.month())).count();
        self.universal_days() + (FIRST_TT_AHEAD_S + leap_seconds as f64) / DAY_S
    }

    fn of(written: Datetime) -> Option<Self> {
        let date = written.date.filter(|date| YEARS.contains(&date.year))?;
        let day = NaiveDate::from_ymd_opt(date.year.into(), date.month.into(), date.day.into())?;
        let into_day_s = written.time.map_or(0.0, |time| {
            let minutes = f64::from(time.hour) * 60.0 + f64::from(time.minute);
            minutes * 60.0 + f64::from(time.second.unwrap_or(0)) + f64::from(time.nanosecond.unwrap_or(0)) / 1e9
        });
        let zone_s = match written.offset {
            Some(Offset::Custom { minutes }) => f64::from(minutes) * 60.0,
            Some(Offset::Z) | None => 0.0,
        };
        Some(Self(day.and_time(chrono::NaiveTime::MIN).and_utc()).after(into_day_s - zone_s))
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let upper_case = text.trim().to_uppercase();
        let written = upper_case.trim_end_matches("UTC").trim_end().parse().ok();
        written.and_then(Self::of).ok_or_else(|| {
            format!(
                "{text:?} is not a time from {} to {}, such as \"2021-02-18T20:55:00Z\"",
                YEARS.start(),
                YEARS.end()
            )
        })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// With quotes, or as TOML's own kind of value.
impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_moment_is_the_same_however_it_is_typed() {
        for text in ["2021-02-18T20:55:00Z", "2021-02-18 20:55 UTC", "2021-02-18t12:55:00-08:00", " 2021-02-18T20:55"] {
            assert_eq!(text.parse::<Time>().unwrap().to_string(), "2021-02-18T20:55:00Z");
        }
        for text in ["20:55", "18/02/2021", "2021-02-30", "1066-10-14", ""] {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
    }
}
