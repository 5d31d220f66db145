//! An HTTP server on the loopback address, whose every reply a test decides.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct Request {
    /// Without the query.
    pub path: String,
    pub query: String,
    /// A line each, with the names in lower case.
    pub headers: String,
    /// How often the same path and range were asked for before.
    pub repeats: usize,
    pub at: Instant,
}

pub enum Reply {
    Body(Vec<u8>),
    /// It obeys a Range header.
    File(Arc<Vec<u8>>),
    /// With more header lines.
    Status(u16, &'static str),
    /// A status, header lines and a body.
    Exactly(u16, String, Vec<u8>),
    /// In twenty pieces, with this pause before each.
    Slow(Vec<u8>, Duration),
    /// Promises all of the body, sends half, and hangs up.
    Cut(Vec<u8>),
    Stall,
    HangUp,
}

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

struct State {
    handler: Mutex<Handler>,
    requests: Mutex<Vec<Request>>,
    bytes_sent: AtomicUsize,
    busy: AtomicUsize,
    most_busy: AtomicUsize,
}

pub struct Server {
    /// Such as `http://127.0.0.1:4000`.
    pub url: String,
    state: Arc<State>,
}

impl Request {
    pub fn range(&self) -> Option<Range<usize>> {
        let (first, last) = self.headers.split_once("range: bytes=")?.1.lines().next()?.split_once('-')?;
        Some(first.parse().ok()?..last.parse::<usize>().ok()? + 1)
    }

    /// The last three numbers of its path.
    pub fn tile(&self) -> [u32; 3] {
        let numbers: Vec<u32> = self.path.split(['/', '.']).filter_map(|part| part.parse().ok()).collect();
        *numbers.last_chunk().unwrap()
    }
}

impl Server {
    pub fn new(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(State {
            handler: Mutex::new(Arc::new(handler)),
            requests: Mutex::default(),
            bytes_sent: AtomicUsize::new(0),
            busy: AtomicUsize::new(0),
            most_busy: AtomicUsize::new(0),
        });
        let shared = state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = shared.clone();
                std::thread::spawn(move || state.serve(stream));
            }
        });
        Self { url, state }
    }

    pub fn answer_with(&self, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        *self.state.handler.lock().unwrap() = Arc::new(handler);
    }

    /// Those since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.requests.lock().unwrap())
    }

    #[cfg(feature = "gdal")]
    pub fn bytes_sent(&self) -> usize {
        self.state.bytes_sent.load(Ordering::SeqCst)
    }

    /// The most requests that were being answered at once.
    pub fn most_busy(&self) -> usize {
        self.state.most_busy.load(Ordering::SeqCst)
    }
}

impl State {
    /// Until the connection ends.
    fn serve(&self, mut stream: TcpStream) -> Option<()> {
        stream.set_nodelay(true).ok()?;
        let mut lines = BufReader::new(stream.try_clone().ok()?).lines().map_while(Result::ok);
        loop {
            let first_line = lines.next()?;
            let request = self.note(&first_line, lines.by_ref().take_while(|line| !line.is_empty()))?;
            self.most_busy.fetch_max(self.busy.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            let handler = self.handler.lock().unwrap().clone();
            let reply = handler(&request);
            self.busy.fetch_sub(1, Ordering::SeqCst);
            let mut send = |status: u16, headers: &str, length: usize, body: &[u8]| {
                let body = if first_line.starts_with("HEAD") { &[] } else { body };
                self.bytes_sent.fetch_add(body.len(), Ordering::SeqCst);
                let head = format!("HTTP/1.1 {status} Reply\r\nContent-Length: {length}\r\n{headers}\r\n");
                stream.write_all(&[head.as_bytes(), body].concat()).ok()
            };
            match (reply, request.range()) {
                (Reply::File(file), Some(range)) => {
                    let part = &file[range.start..range.end.min(file.len())];
                    let last = range.start + part.len() - 1;
                    send(
                        206,
                        &format!("Content-Range: bytes {}-{last}/{}\r\n", range.start, file.len()),
                        part.len(),
                        part,
                    )?
                }
                (Reply::File(file), None) => send(200, "", file.len(), &file)?,
                (Reply::Body(body), _) => send(200, "", body.len(), &body)?,
                (Reply::Status(status, headers), _) => send(status, headers, 0, &[])?,
                (Reply::Exactly(status, headers, body), _) => send(status, &headers, body.len(), &body)?,
                (Reply::Slow(body, pause), _) => {
                    send(200, "", body.len(), &[])?;
                    for piece in body.chunks(body.len().div_ceil(20)) {
                        std::thread::sleep(pause);
                        stream.write_all(piece).ok()?;
                    }
                }
                (Reply::Cut(body), _) => return send(200, "", body.len(), &body[..body.len() / 2]),
                (Reply::Stall, _) => std::thread::sleep(Duration::from_secs(600)),
                (Reply::HangUp, _) => return None,
            }
        }
    }

    fn note(&self, first_line: &str, header_lines: impl Iterator<Item = String>) -> Option<Request> {
        let target = first_line.split(' ').nth(1)?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let lowered =
            |line: String| line.split_once(':').map(|(name, rest)| format!("{}:{rest}\n", name.to_lowercase()));
        let headers = header_lines.filter_map(lowered).collect();
        let mut request = Request { path: path.into(), query: query.into(), headers, repeats: 0, at: Instant::now() };
        let mut requests = self.requests.lock().unwrap();
        request.repeats = requests.iter().filter(|old| old.path == path && old.range() == request.range()).count();
        requests.push(request.clone());
        Some(request)
    }
}
