//! What a server's response means, and its body with any compression undone.

use std::io::Read;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use ureq::Body;
use ureq::http::{HeaderMap, Response, StatusCode};

use super::freshness::{Freshness, header};
use crate::support::{cancel, unavailable};

/// A longer Retry-After is taken as this.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
/// An object store's explanation of a refusal is shorter.
const MOST_EXPLANATION_BYTES: u64 = 8 << 10;

pub enum Answer {
    Found(Reply),
    /// What the cache holds is still right.
    Unchanged(Freshness),
    /// The server has no such thing.
    Absent(Freshness),
    /// An object store's 403, which it gives both for a key that it lacks and to a client that it does not let in.
    Denied(Freshness),
    /// It is past the request's limit, or is a part of a compressed file, and was not read.
    Unusable,
}

pub struct Reply {
    pub body: Vec<u8>,
    /// `None` if the body is the whole file.
    pub part: Option<Part>,
    pub freshness: Freshness,
}

pub struct Part {
    pub first_byte: u64,
    /// `None` where the server leaves it open.
    pub file_bytes: Option<u64>,
}

/// Why a request got no answer.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("{0}")]
    Unreachable(String),
    #[error("the server answers {0}")]
    Busy(StatusCode, Option<Duration>),
    #[error("the server answers {0}")]
    Refused(StatusCode),
}

impl Answer {
    pub fn of(response: Response<Body>, freshness: Freshness, max_bytes: u64) -> Result<Self> {
        let (head, body) = response.into_parts();
        let status = head.status;
        match status.as_u16() {
            200 | 203 | 206 => {}
            304 => return Ok(Self::Unchanged(freshness)),
            204 | 404 | 410 => return Ok(Self::Absent(freshness)),
            403 => {
                if may_be_missing_key(body) {
                    return Ok(Self::Denied(freshness));
                }
                return Err(RequestError::Refused(status).into());
            }
            408 | 425 | 429 | 500..=599 => return Err(RequestError::Busy(status, retry_after(&head.headers)).into()),
            _ => return Err(RequestError::Refused(status).into()),
        }
        let mut part = None;
        if status == StatusCode::PARTIAL_CONTENT {
            part = Some(content_range(&head.headers).ok_or_else(|| unavailable!("its Content-Range makes no sense"))?);
        }
        let coding = header(&head.headers, "content-encoding").unwrap_or_default().to_lowercase();
        let is_too_long = body.content_length().is_some_and(|bytes| bytes > max_bytes);
        let sent = body.into_reader();
        let decoded: Box<dyn Read> = match coding.as_str() {
            _ if is_too_long => return Ok(Self::Unusable),
            "" | "identity" | "aws-chunked" => Box::new(sent),
            _ if part.is_some() => return Ok(Self::Unusable),
            "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(sent)),
            "deflate" => Box::new(ZlibDecoder::new(sent)),
            _ => return Err(unavailable!("its reply is compressed as {coding:.20?}, and only gzip was offered")),
        };
        let body = read_while_wanted(decoded.take(max_bytes + 1))?;
        Ok(if body.len() as u64 > max_bytes { Self::Unusable } else { Self::Found(Reply { body, part, freshness }) })
    }
}

fn read_while_wanted(mut reader: impl Read) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    let mut piece = [0; 16 << 10];
    loop {
        cancel::check()?;
        match reader.read(&mut piece).map_err(|error| unavailable!("its reply was cut short ({error})"))? {
            0 => return Ok(body),
            count => body.extend_from_slice(&piece[..count]),
        }
    }
}

/// S3, and the stores that copy it, give another code for a wrong signature, and this one for an expired link too.
fn may_be_missing_key(body: Body) -> bool {
    let explanation = read_while_wanted(body.into_reader().take(MOST_EXPLANATION_BYTES)).unwrap_or_default();
    let explanation = String::from_utf8_lossy(&explanation);
    explanation.contains("<Code>AccessDenied</Code>") && !explanation.contains("expired")
}

/// It is in seconds, or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = header(headers, "retry-after")?;
    let pause = match text.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default(),
    };
    Some(pause.min(LONGEST_PAUSE))
}

/// From `bytes FIRST-LAST/TOTAL`, where the total may be `*`.
fn content_range(headers: &HeaderMap) -> Option<Part> {
    let (_unit, rest) = header(headers, "content-range")?.split_once(' ')?;
    let (range, total) = rest.split_once('/')?;
    let (first, _last) = range.split_once('-')?;
    let file_bytes = if total == "*" { None } else { Some(total.parse().ok()?) };
    Some(Part { first_byte: first.parse().ok()?, file_bytes })
}

pub struct Request<'a> {
    pub url: &'a str,
    pub range: Option<Range<u64>>,
    pub max_bytes: u64,
    /// That of the copy in the cache, which the server may then confirm.
    pub kept: Option<&'a Freshness>,
}
