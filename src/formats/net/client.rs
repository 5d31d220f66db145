//! A terrain's client: its settings and its cache, a request, and when to try it again.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, Proxy, RequestBuilder, ResponseExt};

use super::CONNECTIONS_PER_HOST;
use super::cache::{DiskCache, Key};
use super::freshness::{Freshness, header, now_s};
use super::host::PendingRequest;
use super::reply::{Answer, Reply, Request, RequestError};
use crate::support::cancel::Cancelled;
use crate::support::scoped::{Scope, Slot};
use crate::support::{bad_input, cancel, hidden, is_bad_input, shown_url, unavailable};

pub const USER_AGENT: &str = concat!("tharsis/", env!("CARGO_PKG_VERSION"));
const MOST_TRIES: u32 = 5;
/// It doubles with each try.
const FIRST_BACK_OFF: Duration = Duration::from_millis(125);
/// No new try starts once a request has taken this many time-outs, not counting pauses that the server asked for.
const TIMEOUTS_TO_GIVE_UP: f64 = 1.5;
/// The pauses that one request sits through add up to about this at most.
const PAUSES_TO_GIVE_UP: Duration = Duration::from_secs(30);
/// No proxy could reach these hosts.
const THIS_MACHINE: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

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

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Where the cache lies. Without a folder, nothing is kept.
    pub folder: Option<PathBuf>,
    pub disk_bytes: u64,
    pub offline: bool,
    /// For connecting, and for each wait for more of a reply.
    pub timeout: Duration,
}

pub struct Network {
    pub settings: Settings,
    pub cache: DiskCache,
}

impl Network {
    pub fn new(settings: Settings) -> Arc<Self> {
        Arc::new(Self { cache: DiskCache::new(settings.folder.clone(), settings.disk_bytes), settings })
    }

    /// Makes it the client of the sources that this thread opens meanwhile. Each source keeps its client.
    pub fn enter(self: &Arc<Self>) -> Scope<Arc<Self>> {
        Scope::enter(&ENTERED, self.clone())
    }

    /// A small resource, from the cache while that is fresh. `None` if the server has no such thing.
    ///
    /// A body that `decode` fails on is asked for again, and one that it makes nothing of counts as absent. Neither is
    /// cached. After an object store's 403, `check_access` must show that this client is let in.
    pub fn get<T>(
        &self,
        url: &str,
        max_bytes: u64,
        decode: impl Fn(&[u8]) -> Result<Option<T>>,
        check_access: impl FnOnce() -> Result<()>,
    ) -> Result<Option<T>> {
        let key = Key::of(&["resource", url]);
        let mut kept = None;
        if let Some((body, freshness)) = self.cache.recall(key) {
            let decoded = if body.is_empty() { None } else { decode(&body).ok().flatten() };
            // Another scene may have read it otherwise.
            let is_sound = body.is_empty() || decoded.is_some();
            if is_sound && freshness.is_usable(self.settings.offline) {
                return Ok(decoded);
            }
            kept = decoded.map(|decoded| (body, freshness, decoded));
        }
        let mut denial = None;
        let found = self.retry(url, || {
            let request =
                Request { url, range: None, max_bytes, kept: kept.as_ref().map(|(_, freshness, _)| freshness) };
            match self.ask(&request)? {
                Answer::Unchanged(freshness) => {
                    let (body, _, decoded) = kept.take().ok_or_else(|| unavailable!("it answers 304 unasked"))?;
                    self.cache.renew(key, &body, &freshness);
                    return Ok(Some(decoded));
                }
                Answer::Found(reply) if reply.part.is_some() => return Err(unavailable!("it sends only a part")),
                Answer::Found(reply) if !reply.body.is_empty() => {
                    let decoded = decode(&reply.body)?;
                    if decoded.is_some() {
                        self.cache.keep(key, &reply.body, &reply.freshness);
                    }
                    return Ok(decoded);
                }
                Answer::Found(Reply { freshness, .. }) | Answer::Absent(freshness) => {
                    self.cache.keep(key, &[], &freshness)
                }
                Answer::Denied(freshness) => denial = Some(freshness),
                Answer::Unusable => return Err(unavailable!("its reply is over the limit of {} MB", max_bytes >> 20)),
            }
            Ok(None)
        })?;
        if let Some(freshness) = denial {
            check_access()?;
            self.cache.keep(key, &[], &freshness);
        }
        Ok(found)
    }

    /// Whether the server itself hands out a resource now, whatever the cache holds.
    pub fn is_served(&self, url: &str) -> Result<bool> {
        let request = Request { url, range: Some(0..1), max_bytes: 1, kept: None };
        self.retry(url, || Ok(matches!(self.ask(&request)?, Answer::Found(_) | Answer::Unusable)))
    }

    /// Has `attempt` ask for `url` until it succeeds, within the host's limits. Bad input is not tried again.
    pub fn retry<T>(&self, url: &str, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let name = shown_url(url);
        if self.settings.offline {
            return Err(unavailable!(
                "{name} is not in the cache, or only for a time that has passed, and streaming.offline is set"
            ));
        }
        let failure = |error: anyhow::Error| unavailable!("cannot fetch {name}: {error:#}");
        let pending = PendingRequest::begin(url, self.settings.timeout);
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
            let cause = error.downcast_ref::<RequestError>();
            if let Some(&RequestError::Busy(_, Some(pause))) = cause {
                pending.pause_host(pause);
                paused += pause.max(Duration::from_secs(1));
            } else {
                tries += 1;
            }
            drop(connection);

            let has_taken_long =
                spent > self.settings.timeout.mul_f64(TIMEOUTS_TO_GIVE_UP) || paused > PAUSES_TO_GIVE_UP;
            let is_refused = matches!(cause, Some(RequestError::Refused(_)));
            if tries == MOST_TRIES || has_taken_long || is_refused {
                if has_taken_long || matches!(cause, Some(RequestError::Unreachable(_))) {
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
        config.build().call().map_err(|error| RequestError::Unreachable(format!("{error}{route}")).into())
    }
}

fn uri_of(url: &str) -> Result<Uri> {
    url.replace(' ', "%20").parse().map_err(|error| bad_input!("{} is not a valid URL: {error}", shown_url(url)))
}

thread_local! {
    static ENTERED: Slot<Arc<Network>> = Slot::default();
}

/// The client that this thread has entered, or else one that is offline.
pub fn current() -> Arc<Network> {
    let offline = || Network::new(Settings { folder: None, disk_bytes: 0, offline: true, timeout: Duration::ZERO });
    ENTERED.with_borrow(Option::clone).unwrap_or_else(offline)
}

/// The name and value of the variable in lower case, or else of that in upper case.
fn variable(lower_case: &str) -> Option<(String, String)> {
    let read = |name: String| Some((name.clone(), std::env::var(name).ok().filter(|value| !value.is_empty())?));
    read(lower_case.to_owned()).or_else(|| read(lower_case.to_uppercase()))
}

/// The proxy for `http` or for `https`, by the variables that curl reads, or else by Windows' settings.
fn proxy_for(scheme: &str) -> Result<Option<Proxy>> {
    let Some((name, address)) = variable(&format!("{scheme}_proxy")).or_else(|| variable("all_proxy")) else {
        let is_for_other_scheme = variable("http_proxy").or_else(|| variable("https_proxy")).is_some();
        return Ok(Proxy::try_from_env().filter(|_| !is_for_other_scheme));
    };
    // The address may hold a password, so it is not shown.
    let refusal = |_| bad_input!("{name} names no http, https or socks proxy; correct it, or unset it");
    let named = Proxy::new(&address).map_err(refusal)?;
    let mut proxy = Proxy::builder(named.protocol()).host(named.host()).port(named.port());
    proxy = proxy.resolve_target(named.resolve_target());
    if let Some(user) = named.username() {
        proxy = proxy.username(user).password(named.password().unwrap_or_default());
    }
    let (_, exceptions) = variable("no_proxy").unwrap_or_default();
    for host in exceptions.split(',').map(str::trim).filter(|host| !host.is_empty()).chain(THIS_MACHINE) {
        // A name stands for its subdomains too.
        let domain = host.trim_start_matches('.');
        proxy = proxy.no_proxy(domain).no_proxy(&format!(".{domain}"));
    }
    proxy.build().map(Some).map_err(refusal)
}
