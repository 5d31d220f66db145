//! The tiles that could not be loaded. Damage is final; a server gets another try.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::geo::Node;
use crate::support::is_unavailable;

const RETRY_AFTER: Duration = Duration::from_secs(2);
/// A server that is down fails every tile, and one line now and then says that.
const QUIET_TIME: Duration = Duration::from_secs(30);

struct Failure {
    message: Arc<str>,
    retry_at: Option<Instant>,
}

#[derive(Default)]
pub struct Failures {
    by_node: FxHashMap<Node, Failure>,
    last_warning: Option<Instant>,
}

impl Failures {
    pub fn add(&mut self, node: Node, error: &anyhow::Error) {
        let may_pass = is_unavailable(error);
        let message = if may_pass { format!("the tile at {node} failed: {error:#}") } else { format!("{error:#}") };
        let is_quiet = may_pass && self.last_warning.is_some_and(|warned| warned.elapsed() < QUIET_TIME);
        if !is_quiet && !self.by_node.contains_key(&node) {
            tracing::warn!("{message}. Drawing coarser data instead.");
            self.last_warning = Some(Instant::now());
        }
        let retry_at = may_pass.then(|| Instant::now() + RETRY_AFTER);
        self.by_node.insert(node, Failure { message: message.into(), retry_at });
    }

    /// Why the tile failed, if it did.
    pub fn of(&self, node: Node) -> Option<&Arc<str>> {
        self.by_node.get(&node).map(|failure| &failure.message)
    }

    pub fn count(&self) -> usize {
        self.by_node.len()
    }

    pub fn awaits_retry(&self) -> bool {
        self.by_node.values().any(|failure| failure.retry_at.is_some())
    }

    /// Lets those whose time has come be asked for again.
    pub fn forgive_due(&mut self) {
        self.by_node.retain(|_, failure| failure.retry_at.is_none_or(|time| Instant::now() < time));
    }
}
