//! A file on a server, read by range requests and cached in chunks.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use anyhow::Result;
use lru::LruCache;

use super::Network;
use super::cache::Key;
use super::freshness::Freshness;
use super::reply::{Answer, Reply, Request, RequestError};
use crate::support::{lock, refuse, shown_url, unavailable};

const CHUNK_BYTES: u64 = 32 << 10;
const CHUNKS_PER_REQUEST: usize = 64;
/// Kept in memory too, since a header is read again and again.
const RECENT_CHUNKS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
/// From a server that ignores ranges, a file up to this size is fetched whole.
const MAX_WHOLE_BYTES: u64 = 256 << 20;

type Chunk = Arc<[u8]>;

/// Why a file is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// The user named it.
    Named,
    /// It would lie beside a file that the server has handed out. A refusal or a web page then means that there is
    /// none, since a signed link holds for one file alone.
    AsSidecar,
}

pub struct RemoteFile {
    pub network: Arc<Network>,
    pub url: String,
    pub bytes: u64,
    /// The server's tag or date for it.
    validator: Option<String>,
    /// Its size and its validator, or else when it was fetched. Chunks are cached under this, so versions never mix.
    version: String,
    recent: Mutex<LruCache<u64, Chunk>>,
    /// All of the file, where the server ignores ranges.
    whole: Mutex<Option<Vec<u8>>>,
}

/// The whole file's length in bytes, if the reply tells it.
fn length_in(reply: &Reply) -> Option<u64> {
    reply.part.as_ref().map_or(Some(reply.body.len() as u64), |part| part.file_bytes)
}

fn is_web_page(body: &[u8]) -> bool {
    let start = body.trim_ascii_start();
    [&b"<!doctype html"[..], b"<html"]
        .iter()
        .any(|tag| start.get(..tag.len()).is_some_and(|own| own.eq_ignore_ascii_case(tag)))
}

impl RemoteFile {
    /// `None` if the server has no such file.
    pub fn open(network: &Arc<Network>, url: &str, wanted: Wanted) -> Result<Option<Self>> {
        let key = Self::version_key(url);
        let of_version = |version: &[u8], freshness: &Freshness| Self::of_version(network, url, version, freshness);
        // A file that the user has named is asked for each time that it is missing.
        let kept = network.cache.recall(key).filter(|(version, _)| !version.is_empty() || wanted == Wanted::AsSidecar);
        if let Some((version, freshness)) = kept.as_ref().filter(|(_, own)| own.is_usable(network.settings.offline)) {
            return Ok(of_version(version, freshness));
        }
        let kept = kept.filter(|(version, _)| !version.is_empty());
        let name = shown_url(url);
        let reply = match fetch_range(network, url, 0..CHUNK_BYTES, None, kept.as_ref().map(|(_, own)| own), wanted)? {
            Answer::Found(reply) if !is_web_page(&reply.body) => reply,
            Answer::Found(reply) if wanted == Wanted::AsSidecar => {
                network.cache.keep(key, &[], &Freshness { expires_s: 0, ..reply.freshness });
                return Ok(None);
            }
            Answer::Found(_) => return Err(unavailable!("the server sends a web page in place of {name}")),
            Answer::Unchanged(freshness) => {
                let (version, _) = kept.ok_or_else(|| unavailable!("cannot fetch {name}: it answers 304 unasked"))?;
                network.cache.renew(key, &version, &freshness);
                return Ok(of_version(&version, &freshness));
            }
            Answer::Denied(_) if wanted == Wanted::Named => {
                return Err(unavailable!(
                    "cannot fetch {name}: the server answers 403, so it is missing or not for you"
                ));
            }
            Answer::Absent(freshness) | Answer::Denied(freshness) => {
                network.cache.keep(key, &[], &freshness);
                return Ok(None);
            }
            Answer::Unusable => unreachable!("`fetch_range` refuses it"),
        };
        let bytes = length_in(&reply).expect("`fetch_range` has asked for it");
        let tag = reply.freshness.validator().map_or_else(|| format!("{:?}", SystemTime::now()), str::to_owned);
        let version = format!("{bytes} {tag}");
        network.cache.keep(key, version.as_bytes(), &reply.freshness);
        let file = of_version(version.as_bytes(), &reply.freshness).expect("it starts with its length");
        file.keep(reply);
        Ok(Some(file))
    }

    /// `None` for the empty version, which stands for a file that the server lacks.
    fn of_version(network: &Arc<Network>, url: &str, version: &[u8], freshness: &Freshness) -> Option<Self> {
        let version = String::from_utf8_lossy(version).into_owned();
        Some(Self {
            network: network.clone(),
            url: url.to_owned(),
            bytes: version.split(' ').next()?.parse().ok()?,
            validator: freshness.validator().map(str::to_owned),
            version,
            recent: Mutex::new(LruCache::new(RECENT_CHUNKS)),
            whole: Mutex::new(None),
        })
    }

    /// Fills `out`, which must end within the file.
    pub fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        if self.read_from_whole(offset, out) {
            return Ok(());
        }
        let numbers: Vec<u64> = chunks_of(offset..offset + out.len() as u64).collect();
        let mut chunks: Vec<Option<Chunk>> = numbers.iter().map(|&number| self.cached(number)).collect();
        while let Some(first) = chunks.iter().position(Option::is_none) {
            let count = chunks[first..].iter().take(CHUNKS_PER_REQUEST).take_while(|chunk| chunk.is_none()).count();
            let fetched = self.fetch(numbers[first], count as u64)?;
            if self.read_from_whole(offset, out) {
                return Ok(());
            }
            for (chunk, fetched) in chunks[first..].iter_mut().zip(fetched) {
                *chunk = Some(fetched);
            }
        }
        let mut skipped = (offset % CHUNK_BYTES) as usize;
        let mut filled = 0;
        for chunk in chunks.iter().flatten() {
            let length = (chunk.len() - skipped).min(out.len() - filled);
            out[filled..][..length].copy_from_slice(&chunk[skipped..][..length]);
            filled += length;
            skipped = 0;
        }
        Ok(())
    }

    /// Has the bytes fetched again, because they made no sense.
    pub fn forget(&self, range: Range<u64>) {
        *lock(&self.whole) = None;
        if range.start == 0 {
            self.network.cache.remove(Self::version_key(&self.url));
        }
        for number in chunks_of(range) {
            lock(&self.recent).pop(&number);
            self.network.cache.remove(self.chunk_key(number));
        }
    }

    fn version_key(url: &str) -> Key {
        Key::of(&["version", url])
    }

    fn chunk_key(&self, number: u64) -> Key {
        Key::of(&["chunk", &self.url, &self.version, &number.to_string()])
    }

    fn read_from_whole(&self, offset: u64, out: &mut [u8]) -> bool {
        let whole = lock(&self.whole);
        let Some(bytes) = whole.as_ref() else { return false };
        out.copy_from_slice(&bytes[offset as usize..][..out.len()]);
        true
    }

    fn cached(&self, number: u64) -> Option<Chunk> {
        if let Some(chunk) = lock(&self.recent).get(&number) {
            return Some(chunk.clone());
        }
        let chunk: Chunk = self.network.cache.get(self.chunk_key(number))?.into();
        lock(&self.recent).put(number, chunk.clone());
        Some(chunk)
    }

    fn fetch(&self, first: u64, count: u64) -> Result<Vec<Chunk>> {
        let range = first * CHUNK_BYTES..((first + count) * CHUNK_BYTES).min(self.bytes);
        let name = shown_url(&self.url);
        let Answer::Found(reply) = fetch_range(&self.network, &self.url, range, Some(self.bytes), None, Wanted::Named)?
        else {
            return Err(unavailable!("cannot fetch {name}: the server no longer hands it out"));
        };
        if length_in(&reply) != Some(self.bytes) || reply.freshness.validator() != self.validator.as_deref() {
            self.network.cache.remove(Self::version_key(&self.url));
            return Err(unavailable!("{name} has changed on the server; open it again"));
        }
        Ok(self.keep(reply))
    }

    /// Returns the chunks of a part.
    fn keep(&self, reply: Reply) -> Vec<Chunk> {
        let first = reply.part.as_ref().map_or(0, |part| part.first_byte / CHUNK_BYTES);
        let numbered = || (first..).zip(reply.body.chunks(CHUNK_BYTES as usize));
        let entries: Vec<_> = numbered().map(|(number, bytes)| (self.chunk_key(number), bytes)).collect();
        if !reply.freshness.no_store {
            self.network.cache.put(&entries);
        }
        if reply.part.is_none() {
            *lock(&self.whole) = Some(reply.body);
            return Vec::new();
        }
        let mut chunks = Vec::new();
        for (number, bytes) in numbered() {
            let chunk = Chunk::from(bytes);
            lock(&self.recent).put(number, chunk.clone());
            chunks.push(chunk);
        }
        chunks
    }
}

fn chunks_of(bytes: Range<u64>) -> Range<u64> {
    bytes.start / CHUNK_BYTES..bytes.end.div_ceil(CHUNK_BYTES)
}

/// What is found is exactly the range, as far as the file goes and with the file's length, or else the whole file.
fn fetch_range(
    network: &Network,
    url: &str,
    range: Range<u64>,
    known_bytes: Option<u64>,
    kept: Option<&Freshness>,
    wanted: Wanted,
) -> Result<Answer> {
    let whole = Request { url, range: None, max_bytes: MAX_WHOLE_BYTES, kept };
    network.retry(url, || {
        let answer = match ask_for_range(network, url, range.clone(), known_bytes, kept) {
            Ok(Answer::Unusable) => network.ask(&whole)?,
            Err(error)
                if wanted == Wanted::AsSidecar && matches!(error.downcast_ref(), Some(RequestError::Refused(_))) =>
            {
                Answer::Absent(Freshness::unstated())
            }
            outcome => outcome?,
        };
        if matches!(answer, Answer::Unusable) {
            refuse!(
                "the server of {} does not serve ranges of it, and the file is over {} MB; download it",
                shown_url(url),
                MAX_WHOLE_BYTES >> 20
            );
        }
        Ok(answer)
    })
}

/// A server may send less than was asked for, and may leave the file's length open.
fn ask_for_range(
    network: &Network,
    url: &str,
    range: Range<u64>,
    known_bytes: Option<u64>,
    kept: Option<&Freshness>,
) -> Result<Answer> {
    let ask = |range: Range<u64>, kept| {
        network.ask(&Request { url, max_bytes: range.end - range.start, range: Some(range), kept })
    };
    let other_bytes = || unavailable!("the server sent other bytes than were asked for");
    let mut reply = match ask(range.clone(), kept)? {
        Answer::Found(reply) => reply,
        other => return Ok(other),
    };
    let Some(part) = &mut reply.part else { return Ok(Answer::Found(reply)) };
    part.file_bytes = match part.file_bytes.or(known_bytes) {
        None => network.ask_length(url)?,
        known => known,
    };
    let Some(file_bytes) = part.file_bytes else { return Ok(Answer::Unusable) };
    let end = range.end.min(file_bytes);
    if part.first_byte != range.start || range.start + reply.body.len() as u64 > end {
        return Err(other_bytes());
    }
    while range.start + (reply.body.len() as u64) < end {
        let next = range.start + reply.body.len() as u64;
        let Answer::Found(more) = ask(next..end, None)? else { return Err(other_bytes()) };
        let follows = more.part.is_some_and(|part| part.first_byte == next) && !more.body.is_empty();
        if !follows || more.freshness.validator() != reply.freshness.validator() {
            return Err(other_bytes());
        }
        reply.body.extend(more.body);
    }
    Ok(Answer::Found(reply))
}
