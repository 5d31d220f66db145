//! What is owed to each server: few connections, the pauses that it asks for, and rest when it is down.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::support::{cancel, lock};

pub const CONNECTIONS_PER_HOST: usize = 6;
/// A request waits this long for a host that has asked for a pause. Past that, it fails.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// For this long after a host has been given up on, requests to it fail at once. That bounds the time of a run.
const REST: Duration = Duration::from_secs(3);
/// A failure counts as news for this long, unless the same address answers meanwhile.
const NEWS: Duration = Duration::from_secs(20);

#[derive(Default)]
struct Host {
    connections: usize,
    /// Requests that have begun, those that wait for a connection or a retry included.
    awaited: usize,
    paused_until: Option<Instant>,
    down_until: Option<Instant>,
    /// The time-out of the client that gave it up. A more patient one still tries.
    down_for_timeout: Duration,
    trouble: Option<Trouble>,
}

struct Trouble {
    url: String,
    cause: String,
    at: Instant,
}

static HOSTS: Mutex<BTreeMap<String, Host>> = Mutex::new(BTreeMap::new());
static CONNECTION_FREED: Condvar = Condvar::new();

fn with_host<T>(name: &str, work: impl FnOnce(&mut Host) -> T) -> T {
    work(lock(&HOSTS).entry(name.to_owned()).or_default())
}

/// How one host is doing.
#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub host: String,
    /// Requests that are not yet answered.
    pub awaited: usize,
    /// Why requests are failing, if they are.
    pub trouble: Option<String>,
}

/// Of the hosts that are awaited or failing. It never waits for the network.
pub fn status() -> Vec<Status> {
    let mut busy = Vec::new();
    for (name, host) in lock(&HOSTS).iter() {
        let trouble = host.trouble.as_ref().filter(|trouble| trouble.at.elapsed() < NEWS);
        if host.awaited > 0 || trouble.is_some() {
            let trouble = trouble.map(|trouble| trouble.cause.clone());
            busy.push(Status { host: name.clone(), awaited: host.awaited, trouble });
        }
    }
    busy
}

/// A request, from its first try to its last.
pub struct PendingRequest<'a> {
    host: &'a str,
    url: &'a str,
    timeout: Duration,
}

impl<'a> PendingRequest<'a> {
    pub fn begin(url: &'a str, timeout: Duration) -> Self {
        let host = crate::support::host_of(url);
        with_host(host, |host| host.awaited += 1);
        Self { host, url, timeout }
    }

    /// Waits out any pause, and for a free connection.
    pub fn connect(&self) -> Result<Connection<'a>> {
        let mut hosts = lock(&HOSTS);
        loop {
            cancel::check()?;
            let host = hosts.entry(self.host.to_owned()).or_default();
            let now = Instant::now();
            let pause = host.paused_until.map_or(Duration::ZERO, |end| end.saturating_duration_since(now));
            if pause > LONGEST_WAIT {
                bail!("{} asks for a pause of {} s", self.host, pause.as_secs());
            }
            if host.down_until.is_some_and(|end| now < end) && self.timeout <= host.down_for_timeout {
                bail!("{}", host.trouble.as_ref().map_or("the server is down", |trouble| &trouble.cause));
            }
            if pause.is_zero() && host.connections < CONNECTIONS_PER_HOST {
                host.connections += 1;
                return Ok(Connection { host: self.host });
            }
            (hosts, _) = CONNECTION_FREED.wait_timeout(hosts, cancel::POLL).unwrap_or_else(PoisonError::into_inner);
        }
    }

    pub fn succeeded(&self) {
        with_host(self.host, |host| {
            let was_down = host.down_until.take().is_some();
            host.trouble.take_if(|trouble| was_down || trouble.url == self.url);
        });
    }

    pub fn failed(&self, cause: String) {
        let trouble = Trouble { url: self.url.to_owned(), cause, at: Instant::now() };
        with_host(self.host, |host| host.trouble = Some(trouble));
    }

    /// No request goes to the host for so long.
    pub fn pause_host(&self, pause: Duration) {
        let end = Instant::now() + pause;
        with_host(self.host, |host| host.paused_until = host.paused_until.max(Some(end)));
    }

    pub fn give_host_up(&self) {
        with_host(self.host, |host| {
            host.down_until = Some(Instant::now() + REST);
            host.down_for_timeout = self.timeout;
        });
    }
}

impl Drop for PendingRequest<'_> {
    fn drop(&mut self) {
        with_host(self.host, |host| host.awaited -= 1);
    }
}

/// The right to one of a host's connections.
pub struct Connection<'a> {
    host: &'a str,
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        with_host(self.host, |host| host.connections -= 1);
        CONNECTION_FREED.notify_all();
    }
}
