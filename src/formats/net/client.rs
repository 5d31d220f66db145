//! One HTTP request, and when to try it again.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::Result;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, RequestBuilder, ResponseExt};

use super::freshness::{Freshness, header, now_s};
use super::host::PendingRequest;
use super::proxy::proxy_for;
use super::reply::{Answer, Request, Setback};
use super::{CONNECTIONS_PER_HOST, Network};
use crate::support::cancel::Cancelled;
use crate::support::{bad_input, cancel, hidden, is_bad_input, shown_url, unavailable};

pub const USER_AGENT: &str = concat!("tharsis/", env!("CARGO_PKG_VERSION"));
const MOST_TRIES: u32 = 5;
/// It doubles with each try.
const FIRST_BACK_OFF: Duration = Duration::from_millis(125);
/// No new try starts once a request has taken this many time-outs, not counting pauses that the server asked for.
const TIMEOUTS_TO_GIVE_UP: f64 = 1.5;
/// The pauses that one request sits through add up to about this at most.
const PAUSES_TO_GIVE_UP: Duration = Duration::from_secs(30);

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

impl Network {
    /// Has `attempt` ask for `url` until it succeeds, within the host's limits. Bad input is not tried again.
    pub fn retry<T>(&self, url: &str, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let name = shown_url(url);
        if self.settings.offline {
            return Err(unavailable!(
                "{name} is not in the cache, or only for a time that has passed, and streaming.offline is set"
            ));
        }
        let failure = |error: anyhow::Error| unavailable!("cannot fetch {name}: {error:#}");
        let pending = PendingRequest::begin(url);
        let mut spent = Duration::ZERO;
        let mut paused = Duration::ZERO;
        let mut tries = 0;
        loop {
            let connection = pending.connect();
            cancel::check()?;
            let connection = connection.map_err(failure)?;
            let started = Instant::now();
            let error = match attempt() {
                Ok(found) => {
                    pending.succeeded();
                    return Ok(found);
                }
                Err(error) if error.is::<Cancelled>() || is_bad_input(&error) => return Err(error),
                Err(error) => error,
            };
            spent += started.elapsed();
            pending.failed(hidden(&format!("{error:#}")));
            let setback = error.downcast_ref::<Setback>();
            if let Some(&Setback::Busy(_, Some(pause))) = setback {
                pending.pause_host(pause);
                paused += pause.max(Duration::from_secs(1));
            } else {
                tries += 1;
            }
            drop(connection);

            let has_taken_long = spent > self.settings.timeout.mul_f64(TIMEOUTS_TO_GIVE_UP);
            let is_refused = matches!(setback, Some(Setback::Refused(_)));
            if tries == MOST_TRIES || has_taken_long || paused > PAUSES_TO_GIVE_UP || is_refused {
                if has_taken_long || paused > PAUSES_TO_GIVE_UP || matches!(setback, Some(Setback::Unreachable(_))) {
                    pending.give_host_up();
                }
                return Err(failure(error));
            }
            cancel::sleep(FIRST_BACK_OFF * (1 << tries.saturating_sub(1)))?;
        }
    }

    /// One try. Call it from within [`Network::retry`].
    pub(super) fn ask(&self, request: &Request) -> Result<Answer> {
        let uri = uri_of(request.url)?;
        let mut builder = AGENT.get(uri.clone());
        builder = match &request.range {
            // A range would count the bytes of the compressed file.
            Some(range) => builder
                .header("Range", format!("bytes={}-{}", range.start, range.end - 1))
                .header("Accept-Encoding", "identity"),
            None => builder.header("Accept-Encoding", "gzip"),
        };
        let kept = request.kept.cloned().unwrap_or_default();
        if let Some(etag) = &kept.etag {
            builder = builder.header("If-None-Match", etag);
        } else if let Some(date) = &kept.last_modified {
            builder = builder.header("If-Modified-Since", date);
        }
        let response = self.send(builder, &uri)?;

        let renewed = if response.status() == 304 { kept } else { Freshness::default() };
        let mut freshness = Freshness::of(response.headers(), &renewed, now_s());
        // The lifetime is that of the place that it led to, and the redirection may lead elsewhere next time.
        if *response.get_uri() != uri {
            freshness.expires_s = 0;
        }
        Answer::of(response, freshness, request.max_bytes)
    }

    /// The length of a file, if the server gives it when asked for the headers alone.
    pub(super) fn ask_length(&self, url: &str) -> Result<Option<u64>> {
        let uri = uri_of(url)?;
        let response = self.send(AGENT.head(uri.clone()).header("Accept-Encoding", "identity"), &uri)?;
        let length = header(response.headers(), "content-length").filter(|_| response.status() == 200);
        Ok(length.and_then(|bytes| bytes.parse().ok()))
    }

    /// A body may take any time, so long as it does not stall.
    fn send(&self, builder: RequestBuilder<WithoutBody>, uri: &Uri) -> Result<Response<Body>> {
        let proxy = proxy_for(&uri.scheme_str().unwrap_or_default().to_lowercase())?;
        let used = proxy.as_ref().filter(|proxy| !proxy.is_no_proxy(uri));
        let route = used.map_or(String::new(), |proxy| format!(", by way of the proxy {}", proxy.host()));
        let timeout = Some(self.settings.timeout);
        let config = builder.config().proxy(proxy).timeout_resolve(timeout).timeout_connect(timeout);
        let config = config.timeout_per_write(timeout).timeout_per_read(timeout);
        config.build().call().map_err(|error| Setback::Unreachable(format!("{error}{route}")).into())
    }
}

fn uri_of(url: &str) -> Result<Uri> {
    url.replace(' ', "%20").parse().map_err(|error| bad_input!("{} is not a valid URL: {error}", shown_url(url)))
}
