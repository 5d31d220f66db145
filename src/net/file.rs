//! A file on a server, read by range requests and cached in chunks.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use lru::LruCache;

use super::client::Reply;
use super::{Answer, Key, Network, Request, lock};
use crate::error::{refuse, unavailable};
use crate::secrets::hidden;

const CHUNK_BYTES: u64 = 32 << 10;
const CHUNKS_PER_REQUEST: usize = 64;
/// Kept in memory too, since a header is read again and again.
const RECENT_CHUNKS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
/// From a server that ignores ranges, a file up to this size is fetched whole.
const MAX_WHOLE_BYTES: u64 = 256 << 20;
/// Of the time-outs that such a file may take.
const WHOLE_PATIENCE: u32 = 12;

type Chunk = Arc<[u8]>;

pub struct RemoteFile {
    network: Arc<Network>,
    url: String,
    pub bytes: u64,
    /// Its size and the server's tag for it. Chunks are cached under this, so that two versions never mix.
    version: String,
    recent: Mutex<LruCache<u64, Chunk>>,
    /// Where the server ignores ranges.
    whole: Mutex<Option<Vec<u8>>>,
}

fn version_of(reply: &Reply) -> (u64, String) {
    let bytes = reply.part.as_ref().map_or(reply.body.len() as u64, |part| part.file_bytes);
    (bytes, format!("{bytes} {}", reply.version))
}

impl RemoteFile {
    /// `None` if the server has no such file. That is remembered only for one that `may_be_absent`.
    pub fn open(network: &Arc<Network>, url: &str, may_be_absent: bool) -> Result<Option<Self>> {
        let key = Self::version_key(url);
        let with_version = |bytes, version| Self {
            network: network.clone(),
            url: url.to_owned(),
            bytes,
            version,
            recent: Mutex::new(LruCache::new(RECENT_CHUNKS)),
            whole: Mutex::new(None),
        };
        if let Some(known) = network.cache.get(key, network.settings.offline) {
            let version = String::from_utf8_lossy(&known).into_owned();
            let bytes = version.split(' ').next().and_then(|bytes| bytes.parse().ok());
            if bytes.is_some() || may_be_absent {
                return Ok(bytes.map(|bytes| with_version(bytes, version)));
            }
        }
        let Some(reply) = fetch_range(network, url, 0..CHUNK_BYTES)? else {
            if may_be_absent {
                network.cache.put(&[(key, &[])]);
            }
            return Ok(None);
        };
        let (bytes, version) = version_of(&reply);
        network.cache.put(&[(key, version.as_bytes())]);
        let file = with_version(bytes, version);
        file.keep(reply);
        Ok(Some(file))
    }

    pub fn url(&self) -> &str {
        &self.url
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
    #[cfg(feature = "gdal")]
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
        let chunk: Chunk = self.network.cache.get(self.chunk_key(number), true)?.into();
        lock(&self.recent).put(number, chunk.clone());
        Some(chunk)
    }

    fn fetch(&self, first: u64, count: u64) -> Result<Vec<Chunk>> {
        let range = first * CHUNK_BYTES..((first + count) * CHUNK_BYTES).min(self.bytes);
        let name = hidden(&self.url);
        let Some(reply) = fetch_range(&self.network, &self.url, range)? else {
            return Err(unavailable!("cannot fetch {name}: the server no longer has it"));
        };
        if version_of(&reply).1 != self.version {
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
        self.network.cache.put(&entries);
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

/// Exactly the range, as far as the file goes, or else the whole file. `None` if there is no such file.
fn fetch_range(network: &Network, url: &str, range: Range<u64>) -> Result<Option<Reply>> {
    network.retry(url, || {
        let part = Request { url, range: Some(range.clone()), max_bytes: range.end - range.start, patience: 1 };
        let mut answer = network.ask(&part)?;
        if matches!(answer, Answer::TooLarge) {
            answer = network.ask(&Request { max_bytes: MAX_WHOLE_BYTES, patience: WHOLE_PATIENCE, ..part })?;
        }
        let reply = match answer {
            Answer::Found(reply) => reply,
            Answer::Absent => return Ok(None),
            Answer::TooLarge => refuse!(
                "the server of {} ignores range requests, and the file is over {} MB; download it",
                hidden(url),
                MAX_WHOLE_BYTES >> 20
            ),
        };
        if let Some(part) = &reply.part {
            let end = part.first_byte.saturating_add(reply.body.len() as u64);
            if part.first_byte != range.start || end != range.end.min(part.file_bytes) {
                return Err(unavailable!("the server sent other bytes than were asked for"));
            }
        }
        Ok(Some(reply))
    })
}
