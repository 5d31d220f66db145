//! Shows GDAL files on a server as a file system, so that its reads go through our client and our cache.
//!
//! `/vsitharsis/7/dem.tif` is the file that was mounted as number 7. Other names in that folder lie beside it on the
//! server.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Once};

use anyhow::Result;

use crate::formats::net::{Network, RemoteFile, Wanted};
use crate::support::{has_extension, lock};

const PREFIX: &CStr = c"/vsitharsis/";

/// A URL keeps its number while its client's settings stay, so reloading does not grow the list.
static MOUNTS: Mutex<Vec<Arc<Mount>>> = Mutex::new(Vec::new());

struct Mount {
    network: Arc<Network>,
    url: String,
    name: String,
    /// By name, its own included. `None` where the server has none.
    files: Mutex<HashMap<String, Option<Arc<RemoteFile>>>>,
}

/// What happened to this thread's reads. GDAL would hand on no more than a short count.
#[derive(Default)]
struct Trace {
    failure: Option<anyhow::Error>,
    reads: Vec<(Arc<RemoteFile>, Range<u64>)>,
}

thread_local! {
    static TRACE: RefCell<Trace> = RefCell::default();
}

/// Returns the path by which GDAL can open the file.
pub fn mount(file: &Arc<RemoteFile>) -> PathBuf {
    install();
    let url = file.url.clone();
    let name = without_query(&url).rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("file").to_owned();
    let files = Mutex::new(HashMap::from([(name.clone(), Some(file.clone()))]));
    let mut mounts = lock(&MOUNTS);
    let is_same = |mount: &Arc<Mount>| mount.url == url && mount.network.settings == file.network.settings;
    let number = mounts.iter().position(is_same).unwrap_or(mounts.len());
    let path = format!("{}{number}/{name}", PREFIX.to_string_lossy());
    let mount = Arc::new(Mount { network: file.network.clone(), url, name, files });
    match mounts.get_mut(number) {
        Some(old) => *old = mount,
        None => mounts.push(mount),
    }
    path.into()
}

pub fn is_mounted(path: &Path) -> bool {
    path.to_string_lossy().starts_with(&*PREFIX.to_string_lossy())
}

/// Runs a call of GDAL's. It fails if a fetch did, even where GDAL carried on. If GDAL fails by itself, what it read
/// leaves the cache.
pub fn watching<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    // Calls nest: one that opens a dataset may look at its sidecars.
    let outer = TRACE.take();
    let outcome = call();
    let Trace { failure, reads } = TRACE.replace(outer);
    if let Some(failure) = failure {
        return Err(failure);
    }
    if outcome.is_err() {
        for (file, range) in reads {
            file.forget(range);
        }
    }
    outcome
}

fn without_query(url: &str) -> &str {
    url.split_once('?').map_or(url, |(before, _)| before)
}

impl Mount {
    /// `path` is what follows the prefix. Also returns the name within the mount.
    fn holding(path: &str) -> Option<(Arc<Self>, &str)> {
        let (number, name) = path.split_once('/')?;
        Some((lock(&MOUNTS).get(number.parse::<usize>().ok()?)?.clone(), name))
    }

    /// `None` if the server has no such file, or if it failed to say. That failure is left for [`watching`].
    fn file(&self, name: &str) -> Option<Arc<RemoteFile>> {
        let mut files = lock(&self.files);
        if let Some(known) = files.get(name) {
            return known.clone();
        }
        if TRACE.with_borrow(|trace| trace.failure.is_some()) {
            return None;
        }
        let path = without_query(&self.url);
        let (folder, _) = path.rsplit_once('/')?;
        let url = format!("{folder}/{name}{}", &self.url[path.len()..]);
        match RemoteFile::open(&self.network, &url, Wanted::AsSidecar) {
            Ok(found) => files.entry(name.to_owned()).or_insert(found.map(Arc::new)).clone(),
            Err(error) => {
                TRACE.with_borrow_mut(|trace| trace.failure = Some(error));
                None
            }
        }
    }
}

/// A file that GDAL holds open.
struct Handle {
    file: Arc<RemoteFile>,
    position: u64,
    has_read_past_end: bool,
}

impl Handle {
    /// Returns how many bytes it filled.
    fn read(&mut self, out: &mut [u8]) -> usize {
        let length = self.file.bytes.saturating_sub(self.position).min(out.len() as u64);
        self.has_read_past_end = length < out.len() as u64;
        let has_failed = TRACE.with_borrow(|trace| trace.failure.is_some());
        if length == 0 || has_failed {
            return 0;
        }
        if let Err(error) = self.file.read_at(self.position, &mut out[..length as usize]) {
            TRACE.with_borrow_mut(|trace| trace.failure = Some(error));
            return 0;
        }
        let range = self.position..self.position + length;
        self.position = range.end;
        TRACE.with_borrow_mut(|trace| trace.reads.push((self.file.clone(), range)));
        length as usize
    }
}

fn install() {
    static ONCE: Once = Once::new();
    // SAFETY: GDAL allocates the zeroed table and copies it when it is installed. The prefix is static, and each
    // callback has the type that its field asks for.
    ONCE.call_once(|| unsafe {
        let callbacks = gdal_sys::VSIAllocFilesystemPluginCallbacksStruct();
        (*callbacks).stat = Some(stat);
        (*callbacks).sibling_files = Some(sibling_files);
        (*callbacks).open = Some(open);
        (*callbacks).tell = Some(tell);
        (*callbacks).seek = Some(seek);
        (*callbacks).read = Some(read);
        (*callbacks).eof = Some(eof);
        (*callbacks).close = Some(close);
        gdal_sys::VSIInstallPluginHandler(PREFIX.as_ptr(), callbacks);
        gdal_sys::VSIFreeFilesystemPluginCallbacksStruct(callbacks);
    });
}

/// # Safety
/// `path` is a C string.
unsafe fn file_at(path: *const c_char) -> Option<Arc<RemoteFile>> {
    // SAFETY: the caller's promise.
    let path = unsafe { CStr::from_ptr(path) }.to_string_lossy();
    let (mount, name) = Mount::holding(&path)?;
    mount.file(name)
}

/// # Safety
/// `handle` came from `open` and has not been closed. GDAL uses a handle on one thread at a time.
unsafe fn handle_at<'a>(handle: *mut c_void) -> &'a mut Handle {
    // SAFETY: the caller's promise.
    unsafe { &mut *handle.cast() }
}

unsafe extern "C" fn stat(_: *mut c_void, path: *const c_char, out: *mut gdal_sys::VSIStatBufL, _: c_int) -> c_int {
    // SAFETY: GDAL passes a C string.
    let Some(file) = (unsafe { file_at(path) }) else { return -1 };
    // SAFETY: `out` is the system's own 64-bit `stat`, which GDAL has zeroed and its bindings leave opaque.
    let out = unsafe { &mut *out.cast::<libc::stat>() };
    out.st_size = file.bytes as _;
    out.st_mode = libc::S_IFREG as _;
    0
}

/// For a TIFF, only its overviews are looked for. Null has GDAL ask for each sidecar that it can think of.
unsafe extern "C" fn sibling_files(_: *mut c_void, path: *const c_char) -> *mut *mut c_char {
    // SAFETY: GDAL passes a C string.
    let path = unsafe { CStr::from_ptr(path) }.to_string_lossy();
    let mut list = std::ptr::null_mut();
    let Some((mount, _)) = Mount::holding(&path) else { return list };
    let name = Path::new(&mount.name);
    if has_extension(name, &["tif", "tiff"]) || name.extension().is_none() {
        for sibling in [mount.name.clone(), format!("{}.ovr", mount.name)] {
            let sibling = CString::new(sibling).unwrap_or_default();
            // SAFETY: the list is null or GDAL's own, and the string is copied. GDAL frees the list.
            list = unsafe { gdal_sys::CSLAddString(list, sibling.as_ptr()) };
        }
    }
    list
}

unsafe extern "C" fn open(_: *mut c_void, path: *const c_char, access: *const c_char) -> *mut c_void {
    // SAFETY: GDAL passes C strings.
    let (file, access) = unsafe { (file_at(path), CStr::from_ptr(access)) };
    match file {
        Some(file) if access == c"r" || access == c"rb" => {
            Box::into_raw(Box::new(Handle { file, position: 0, has_read_past_end: false })).cast()
        }
        _ => std::ptr::null_mut(),
    }
}

unsafe extern "C" fn tell(handle: *mut c_void) -> gdal_sys::vsi_l_offset {
    // SAFETY: GDAL passes a handle that is open.
    unsafe { handle_at(handle) }.position
}

unsafe extern "C" fn seek(handle: *mut c_void, offset: gdal_sys::vsi_l_offset, whence: c_int) -> c_int {
    // SAFETY: GDAL passes a handle that is open.
    let handle = unsafe { handle_at(handle) };
    let from = match whence {
        libc::SEEK_CUR => handle.position,
        libc::SEEK_END => handle.file.bytes,
        _ => 0,
    };
    // A step back comes as its two's complement.
    handle.position = from.wrapping_add(offset);
    handle.has_read_past_end = false;
    0
}

unsafe extern "C" fn read(handle: *mut c_void, out: *mut c_void, size: usize, count: usize) -> usize {
    if size * count == 0 {
        return 0;
    }
    // SAFETY: GDAL passes a handle that is open, and room for `count` items of `size` bytes, which are zeroed before
    // Rust sees them.
    let filled = unsafe {
        out.write_bytes(0, size * count);
        handle_at(handle).read(std::slice::from_raw_parts_mut(out.cast(), size * count))
    };
    filled / size
}

unsafe extern "C" fn eof(handle: *mut c_void) -> c_int {
    // SAFETY: GDAL passes a handle that is open.
    unsafe { handle_at(handle) }.has_read_past_end.into()
}

unsafe extern "C" fn close(handle: *mut c_void) -> c_int {
    // SAFETY: the handle came from `Box::into_raw` in `open`, and GDAL closes it once.
    drop(unsafe { Box::from_raw(handle.cast::<Handle>()) });
    0
}
