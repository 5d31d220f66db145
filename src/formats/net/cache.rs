//! Replies on disk, within a budget. The least recently used go first.
//!
//! It is one SQLite file, whose transactions make it safe for several processes and against a kill. Each body has a
//! checksum, so damage is only a miss. A cache that cannot be used keeps nothing, and fails nothing.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};

use super::freshness::{Freshness, now_s};
use crate::support::lock;

/// A new layout takes a new name.
pub const CACHE_FILE: &str = "network-1.sqlite";
const PAGE_BYTES: u64 = 4096;
/// A read is noted only if the last use was longer ago, since noting it is a write.
const USE_NOTED_AFTER_S: i64 = 600;
/// Another process holds the file for milliseconds at a time.
const LOCK_WAIT: Duration = Duration::from_secs(5);

const SETUP: &str = "
    PRAGMA page_size = 4096; PRAGMA auto_vacuum = FULL; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF;
    CREATE TABLE IF NOT EXISTS replies (
        key BLOB NOT NULL UNIQUE, used_s INTEGER NOT NULL, checksum BLOB NOT NULL, body BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS by_use ON replies (used_s);";

/// A hash, so that no URL and none of its secrets is written down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key([u8; blake3::OUT_LEN]);

impl Key {
    pub fn of(parts: &[&str]) -> Self {
        Self(blake3::hash(parts.join("\0").as_bytes()).into())
    }

    /// Under which the freshness of this very body is kept, so that it can never be taken for another's.
    fn of_freshness(self, body: &[u8]) -> Self {
        Self(self.checksum(body))
    }

    fn checksum(self, body: &[u8]) -> [u8; blake3::OUT_LEN] {
        blake3::keyed_hash(&self.0, body).into()
    }
}

pub struct DiskCache {
    path: Option<PathBuf>,
    budget_bytes: u64,
    /// Opened when it is first needed.
    connection: Mutex<Option<Connection>>,
    warning: Once,
}

impl DiskCache {
    pub fn new(folder: Option<PathBuf>, budget_bytes: u64) -> Self {
        let path = folder.filter(|_| budget_bytes > 0).map(|folder| folder.join(CACHE_FILE));
        Self { path, budget_bytes, connection: Mutex::new(None), warning: Once::new() }
    }

    /// Finds a reply, however stale. An empty body stands for something that the server lacks.
    pub fn recall(&self, key: Key) -> Option<(Vec<u8>, Freshness)> {
        let body = self.get(key)?;
        let freshness = self.get(key.of_freshness(&body)).and_then(|json| serde_json::from_slice(&json).ok());
        Some((body, freshness.unwrap_or_default()))
    }

    /// Keeps a reply, unless its server forbids that.
    pub fn keep(&self, key: Key, body: &[u8], freshness: &Freshness) {
        if freshness.no_store {
            return self.remove(key);
        }
        let json = serde_json::to_vec(freshness).expect("it is plain data");
        self.put(&[(key, body), (key.of_freshness(body), &json)]);
    }

    /// For a reply that is kept already, and that its server has confirmed.
    pub fn renew(&self, key: Key, body: &[u8], freshness: &Freshness) {
        if freshness.no_store {
            return self.remove(key);
        }
        self.put(&[(key.of_freshness(body), &serde_json::to_vec(freshness).expect("it is plain data"))]);
    }

    /// Bytes whose key names their version, so that they never grow stale.
    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let (used_s, checksum, body): (i64, Vec<u8>, Vec<u8>) = self.with(|connection| {
            let mut select = connection.prepare_cached("SELECT used_s, checksum, body FROM replies WHERE key = ?")?;
            Ok(select.query_row([key.0], |row| row.try_into()).optional()?)
        })??;
        if checksum != key.checksum(&body) {
            return None;
        }
        if now_s() - used_s > USE_NOTED_AFTER_S {
            self.execute("UPDATE replies SET used_s = ? WHERE key = ?", params![now_s(), key.0]);
        }
        Some(body)
    }

    pub fn put(&self, entries: &[(Key, &[u8])]) {
        // A row takes some room beside its body.
        let bytes: u64 = entries.iter().map(|(_, body)| body.len() as u64 + PAGE_BYTES).sum();
        if bytes > self.headroom_bytes() {
            let (first, second) = entries.split_at(entries.len() / 2);
            if !first.is_empty() {
                self.put(first);
                self.put(second);
            }
            return;
        }
        self.with(|connection| {
            self.make_room(connection, bytes)?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // Another process may have taken the room meanwhile.
            while self.lacks_room(&transaction, bytes)? && evict_oldest(&transaction)? {}
            for (key, body) in entries {
                let mut insert = transaction.prepare_cached("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)")?;
                insert.execute(params![key.0, now_s(), key.checksum(body), body])?;
            }
            Ok(transaction.commit()?)
        });
    }

    pub fn remove(&self, key: Key) {
        self.execute("DELETE FROM replies WHERE key = ?", params![key.0]);
    }

    /// For when a server has lacked everything, which is more likely its mistake than the truth.
    pub fn forget_absences(&self) {
        self.execute("DELETE FROM replies WHERE length(body) = 0", params![]);
    }

    /// The most that is written at once. Twice this is kept free for SQLite's journal.
    fn headroom_bytes(&self) -> u64 {
        (self.budget_bytes / 8).min(16 << 20)
    }

    fn lacks_room(&self, connection: &Connection, bytes: u64) -> Result<bool> {
        let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
        let used_bytes = u64::from(pragma("page_count")? - pragma("freelist_count")?) * PAGE_BYTES;
        Ok(used_bytes + bytes + 2 * self.headroom_bytes() > self.budget_bytes)
    }

    /// One reply to a transaction, which keeps the journal small.
    fn make_room(&self, connection: &Connection, bytes: u64) -> Result<()> {
        while self.lacks_room(connection, bytes)? && evict_oldest(connection)? {}
        Ok(())
    }

    fn execute(&self, sql: &str, values: &[&dyn rusqlite::ToSql]) {
        self.with(|connection| Ok(connection.execute(sql, values)?));
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Option<T> {
        let path = self.path.as_ref()?;
        let mut kept = lock(&self.connection);
        let outcome = kept.take().map_or_else(|| self.open(path), Ok).and_then(|mut connection| {
            let done = work(&mut connection)?;
            *kept = Some(connection);
            Ok(done)
        });
        outcome.inspect_err(|error| self.report(path, error)).ok()
    }

    fn open(&self, path: &Path) -> Result<Connection> {
        std::fs::create_dir_all(path.with_file_name(""))?;
        let connection = Connection::open(path)?;
        connection.busy_timeout(LOCK_WAIT)?;
        // A cache that cannot be written can still be read. The budget may be smaller than it was.
        let prepared =
            connection.execute_batch(SETUP).map_err(Into::into).and_then(|()| self.make_room(&connection, 0));
        match prepared {
            Err(error) if !is_read_only(&error) => Err(error),
            _ => Ok(connection),
        }
    }

    /// A damaged file is deleted, so that the next use starts a new one.
    fn report(&self, path: &Path, error: &anyhow::Error) {
        let is_damaged = matches!(code_of(error), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase));
        if !is_damaged || std::fs::remove_file(path).is_err() {
            self.warning.call_once(|| tracing::warn!("cannot write to the cache in {}: {error}", path.display()));
        }
    }
}

fn code_of(error: &anyhow::Error) -> Option<ErrorCode> {
    error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code)
}

/// Whether the file is read-only, or its folder, in which SQLite makes a journal, or whether its disk is full.
fn is_read_only(error: &anyhow::Error) -> bool {
    matches!(code_of(error), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::DiskFull))
}

/// Returns whether there was anything to evict.
fn evict_oldest(connection: &Connection) -> Result<bool> {
    let sql = "DELETE FROM replies WHERE rowid = (SELECT rowid FROM replies ORDER BY used_s LIMIT 1)";
    Ok(connection.prepare_cached(sql)?.execute([])? > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(number: u32) -> Key {
        Key::of(&[&number.to_string()])
    }

    #[test]
    fn two_users_of_one_file_keep_it_within_the_budget_and_lose_the_oldest() {
        let folder = tempfile::tempdir().unwrap();
        let budget_bytes = 1 << 20;
        let open = || DiskCache::new(Some(folder.path().to_owned()), budget_bytes);
        std::thread::scope(|scope| {
            for first in [0, 1000] {
                scope.spawn(move || {
                    let cache = open();
                    (first..first + 60).for_each(|number| cache.put(&[(key(number), &[number as u8; 30_000])]));
                });
            }
        });
        let cache = open();
        cache.put(&[(key(7777), b"new")]);
        assert!(folder.path().join(CACHE_FILE).metadata().unwrap().len() <= budget_bytes);
        assert_eq!(cache.get(key(7777)).unwrap(), b"new");
        assert_eq!(cache.get(key(0)), None);
        assert_eq!(cache.get(key(1000)), None);
    }

    #[test]
    fn a_changed_body_is_a_miss_and_a_ruined_file_is_begun_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(CACHE_FILE);
        let open = || DiskCache::new(Some(folder.path().to_owned()), 1 << 20);
        open().put(&[(key(1), b"body")]);
        Connection::open(&path).unwrap().execute("UPDATE replies SET body = x'00'", []).unwrap();
        assert_eq!(open().get(key(1)), None);

        std::fs::write(&path, [7; 9000]).unwrap();
        let cache = open();
        assert_eq!(cache.get(key(1)), None);
        cache.put(&[(key(1), b"again")]);
        assert_eq!(open().get(key(1)).unwrap(), b"again");
    }
}
