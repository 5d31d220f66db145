//! How long a reply may be used without asking its server again, by the rules of RFC 9111 for a private cache.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use ureq::http::HeaderMap;

/// The longest that a reply is trusted when its server does not say.
pub const HEURISTIC_LIFETIME_S: i64 = 3600;
/// A file is trusted for this part of the time since it last changed, as section 4.2.2 suggests.
const HEURISTIC_DIVISOR: i64 = 10;

/// What is kept of a reply's headers. The default is stale, and cannot be revalidated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Freshness {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
    /// In seconds since 1970.
    pub expires_s: i64,
    /// Whether it may not be used once it is stale, even offline.
    pub must_revalidate: bool,
    pub no_store: bool,
    /// The lifetime that the server gave. A 304 that gives none renews this one.
    pub stated_lifetime_s: Option<i64>,
}

pub fn now_s() -> i64 {
    seconds_of(SystemTime::now())
}

fn seconds_of(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64
}

fn date_s(text: &str) -> Option<i64> {
    httpdate::parse_http_date(text).ok().map(seconds_of)
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

/// The items of all the headers of a name, in lower case.
fn items(headers: &HeaderMap, name: &str) -> Vec<String> {
    let lists = headers.get_all(name).iter().filter_map(|value| value.to_str().ok());
    lists.flat_map(|list| list.split(',')).map(|item| item.trim().to_lowercase()).collect()
}

impl Freshness {
    /// Of a reply that arrived at `now_s`. For a 304, `kept` is what the cache holds; for any other, the default.
    pub fn of(headers: &HeaderMap, kept: &Self, now_s: i64) -> Self {
        let directives = items(headers, "cache-control");
        let says = |directive: &str| directives.iter().any(|own| own == directive);
        let sent_s = header(headers, "date").and_then(date_s).unwrap_or(now_s);
        let etag = header(headers, "etag").map(str::to_owned).or(kept.etag.clone());
        let last_modified = header(headers, "last-modified").map(str::to_owned).or(kept.last_modified.clone());

        // A value that makes no sense counts as stale.
        let max_age = directives.iter().find_map(|directive| directive.strip_prefix("max-age="));
        let max_age_s = max_age.map(|seconds| seconds.trim_matches('"').parse().unwrap_or(0));
        let by_expires_s = header(headers, "expires").map(|date| date_s(date).map_or(0, |end_s| end_s - sent_s));
        let asks_each_time = says("no-cache") || items(headers, "vary").contains(&"*".to_owned());
        let stated_lifetime_s = asks_each_time.then_some(0).or(max_age_s).or(by_expires_s).or(kept.stated_lifetime_s);
        let lifetime_s = stated_lifetime_s.unwrap_or_else(|| match last_modified.as_deref().and_then(date_s) {
            Some(changed_s) => ((sent_s - changed_s) / HEURISTIC_DIVISOR).min(HEURISTIC_LIFETIME_S),
            // Asking costs only a 304.
            None if etag.is_some() => 0,
            None => HEURISTIC_LIFETIME_S,
        });
        let stated_age_s = header(headers, "age").and_then(|age| age.parse().ok()).unwrap_or(0);
        let age_s = (now_s - sent_s).max(stated_age_s).max(0);
        Self {
            etag,
            last_modified,
            expires_s: (now_s - age_s).saturating_add(lifetime_s),
            must_revalidate: says("must-revalidate")
                || says("no-cache")
                || directives.is_empty() && kept.must_revalidate,
            no_store: says("no-store"),
            stated_lifetime_s,
        }
    }

    /// For what comes with no headers that we can see.
    pub fn unstated() -> Self {
        Self::of(&HeaderMap::new(), &Self::default(), now_s())
    }

    /// Whether the reply may be used with no request.
    pub fn is_usable(&self, is_offline: bool) -> bool {
        now_s() < self.expires_s || is_offline && !self.must_revalidate
    }

    /// What changes when the file does, if the server tells.
    pub fn validator(&self) -> Option<&str> {
        self.etag.as_deref().or(self.last_modified.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 12:00:00 on the day of the dates below.
    const NOW_S: i64 = 1_000_036_800;

    fn freshness(lines: &str, kept: &Freshness) -> Freshness {
        let pairs = lines.lines().map(|line| line.split_once(": ").unwrap());
        let headers = pairs.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Freshness::of(&headers, kept, NOW_S)
    }

    #[test]
    fn lifetimes_are_those_of_the_rfc() {
        for (lines, seconds_left) in [
            ("cache-control: public, Max-Age=60\nexpires: 0", 60),
            ("cache-control: max-age=60\nage: 45", 15),
            ("cache-control: max-age=60\ndate: Sun, 09 Sep 2001 11:59:50 GMT", 50),
            ("cache-control: max-age=60\ncache-control: no-cache", 0),
            ("cache-control: max-age=60\nvary: *", 0),
            ("cache-control: max-age=soon", 0),
            ("cache-control: s-maxage=60\netag: \"a\"", 0),
            ("expires: Sun, 09 Sep 2001 12:02:00 GMT", 120),
            ("expires: 0", 0),
            ("last-modified: Sun, 09 Sep 2001 11:00:00 GMT", 360),
            ("last-modified: Sun, 02 Sep 2001 11:00:00 GMT", 3600),
            ("", 3600),
        ] {
            assert_eq!(freshness(lines, &Freshness::default()).expires_s - NOW_S, seconds_left, "{lines}");
        }
    }

    #[test]
    fn a_bare_304_renews_what_was_said_before() {
        let first = freshness("cache-control: max-age=60, must-revalidate\netag: \"a\"", &Freshness::default());
        assert_eq!(freshness("", &Freshness { expires_s: 0, ..first.clone() }), first);
        assert!(!first.is_usable(true) && Freshness::default().is_usable(true));
    }
}
