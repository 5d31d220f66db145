//! One HTTP request, and when to try it again.

use std::io::Read;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use ureq::http::{Response, StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::host::Errand;
use super::{CONNECTIONS_PER_HOST, Network};
use crate::cancel::{self, Cancelled};
use crate::error::{bad_input, is_bad_input, unavailable};
use crate::secrets::{hidden, host_of};

pub const USER_AGENT: &str = concat!("tharsis/", env!("CARGO_PKG_VERSION"));
const MOST_TRIES: u32 = 5;
/// It doubles with each try.
const FIRST_BACK_OFF: Duration = Duration::from_millis(125);
/// No new try starts once a request has taken this many time-outs, not counting pauses that the server asked for.
const TIMEOUTS_TO_GIVE_UP: f64 = 1.5;
/// A longer Retry-After is taken as this.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
/// The pauses that one request sits through add up to about this at most.
const PAUSES_TO_GIVE_UP: Duration = Duration::from_secs(30);
/// Between these, a body that is no longer wanted is dropped.
const PIECE_BYTES: u64 = 64 << 10;

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    #[allow(deprecated, reason = "the other provider is a large C library, which would slow every first build")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    let config = Agent::config_builder()
        .user_agent(USER_AGENT)
        .http_status_as_error(false)
        .tls_config(tls.build())
        .max_idle_connections(8 * CONNECTIONS_PER_HOST)
        .max_idle_connections_per_host(CONNECTIONS_PER_HOST);
    config.build().into()
});

pub struct Request<'a> {
    pub url: &'a str,
    pub range: Option<Range<u64>>,
    pub max_bytes: u64,
    /// How many time-outs its body may take.
    pub patience: u32,
}

pub enum Answer {
    Found(Reply),
    /// The server has no such thing, and that is final.
    Absent,
    /// It is past the request's limit, and was not read.
    TooLarge,
}

pub struct Reply {
    pub body: Vec<u8>,
    /// `None` if the body is the whole file.
    pub part: Option<Part>,
    /// Changes when the file does, as far as the server tells.
    pub version: String,
}

pub struct Part {
    pub first_byte: u64,
    pub file_bytes: u64,
}

/// Why a request got no answer.
#[derive(Debug, thiserror::Error)]
enum Setback {
    #[error("{0}")]
    Unreachable(String),
    #[error("the server answers {0}")]
    Busy(StatusCode, Option<Duration>),
    #[error("the server answers {0}")]
    Refused(StatusCode),
}

impl Network {
    /// Has `attempt` ask for `url` until it succeeds, within the host's limits. Bad input is not tried again.
    pub fn retry<T>(&self, url: &str, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let name = hidden(url);
        if self.settings.offline {
            return Err(unavailable!("{name} is not in the cache, and streaming.offline is set"));
        }
        let failure = |error: anyhow::Error| unavailable!("cannot fetch {name}: {error:#}");
        let errand = Errand::begin(url);
        let mut spent = Duration::ZERO;
        let mut paused = Duration::ZERO;
        let mut tries = 0;
        loop {
            let connection = errand.connect();
            cancel::check()?;
            let connection = connection.map_err(failure)?;
            let started = Instant::now();
            let error = match attempt() {
                Ok(found) => {
                    errand.succeeded();
                    return Ok(found);
                }
                Err(error) if error.is::<Cancelled>() || is_bad_input(&error) => return Err(error),
                Err(error) => error,
            };
            spent += started.elapsed();
            errand.failed(hidden(&format!("{error:#}")));
            let setback = error.downcast_ref::<Setback>();
            if let Some(&Setback::Busy(_, Some(pause))) = setback {
                errand.pause_host(pause);
                paused += pause.max(Duration::from_secs(1));
            } else {
                tries += 1;
            }
            drop(connection);

            let has_taken_long = spent > self.settings.timeout.mul_f64(TIMEOUTS_TO_GIVE_UP);
            let is_refused = matches!(setback, Some(Setback::Refused(_)));
            if tries == MOST_TRIES || has_taken_long || paused > PAUSES_TO_GIVE_UP || is_refused {
                if has_taken_long || paused > PAUSES_TO_GIVE_UP || matches!(setback, Some(Setback::Unreachable(_))) {
                    errand.give_host_up();
                }
                return Err(failure(error));
            }
            cancel::sleep(FIRST_BACK_OFF * (1 << tries.saturating_sub(1)))?;
        }
    }

    /// One try. Call it from within [`Network::retry`].
    pub(super) fn ask(&self, request: &Request) -> Result<Answer> {
        let mut response = self.send(request)?;
        let status = response.status();
        match status.as_u16() {
            200 | 206 => {}
            204 | 404 | 410 => return Ok(Answer::Absent),
            408 | 425 | 429 | 500..=599 => return Err(Setback::Busy(status, retry_after(&response)).into()),
            _ => return Err(Setback::Refused(status).into()),
        }
        if response.body().content_length().is_some_and(|bytes| bytes > request.max_bytes) {
            return Ok(Answer::TooLarge);
        }
        let mut part = None;
        if status == StatusCode::PARTIAL_CONTENT {
            part = Some(content_range(&response).ok_or_else(|| unavailable!("its Content-Range makes no sense"))?);
        }
        let version = header(&response, "etag").or(header(&response, "last-modified")).unwrap_or_default().to_owned();
        let mut body = Vec::new();
        let mut reader = response.body_mut().as_reader();
        loop {
            let piece = reader.by_ref().take(PIECE_BYTES).read_to_end(&mut body);
            let piece_bytes = piece.map_err(|error| unavailable!("its reply was cut short ({error})"))?;
            if body.len() as u64 > request.max_bytes {
                return Ok(Answer::TooLarge);
            }
            if (piece_bytes as u64) < PIECE_BYTES {
                return Ok(Answer::Found(Reply { body, part, version }));
            }
            cancel::check()?;
        }
    }

    fn send(&self, request: &Request) -> Result<Response<Body>> {
        let url = request.url.replace(' ', "%20");
        let uri: Uri = url.parse().map_err(|error| bad_input!("{} is not a valid URL: {error}", hidden(&url)))?;
        let mut builder = AGENT.get(uri);
        if let Some(range) = &request.range {
            builder = builder.header("Range", format!("bytes={}-{}", range.start, range.end - 1));
        }
        let timeout = self.settings.timeout;
        let mut config = builder
            .config()
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_recv_response(Some(timeout * request.patience))
            .timeout_recv_body(Some(timeout * request.patience))
            .timeout_global(Some(timeout * (2 * request.patience + 2)));
        if is_this_machine(host_of(&url)) {
            config = config.proxy(None);
        }
        config.build().call().map_err(|error| Setback::Unreachable(error.to_string()).into())
    }
}

/// No proxy could reach it.
fn is_this_machine(host_and_port: &str) -> bool {
    let host = host_and_port.rsplit_once(':').map_or(host_and_port, |(host, _port)| host);
    ["localhost", "127.0.0.1", "[::1]"].contains(&host)
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// It is in seconds, or a date.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let text = header(response, "retry-after")?.trim();
    let pause = match text.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default(),
    };
    Some(pause.min(LONGEST_PAUSE))
}

/// From `bytes FIRST-LAST/TOTAL`.
fn content_range(response: &Response<Body>) -> Option<Part> {
    let (range, total) = header(response, "content-range")?.strip_prefix("bytes ")?.split_once('/')?;
    let (first, _last) = range.split_once('-')?;
    Some(Part { first_byte: first.parse().ok()?, file_bytes: total.parse().ok()? })
}
