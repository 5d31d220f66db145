//! Replacing files and sweeping up on Windows, where that depends on how every other handle to them was opened.

use std::ffi::c_void;
use std::fs::{File, Metadata};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rusqlite::ffi;
use tempfile::TempPath;

use super::partial::{PREFIX, SUFFIX};

const FILE_SHARE_DELETE: u32 = 4;

/// A live partial file is told by the handle that its process holds.
pub struct Guard;

/// Removes the leftovers that no process has open.
pub fn sweep_and_guard(_folder: &Path, leftovers: impl FnOnce() -> Vec<PathBuf>, remove: fn(&Path)) -> Guard {
    for leftover in leftovers() {
        let is_abandoned = File::options().read(true).share_mode(0).open(&leftover).is_ok();
        if is_abandoned {
            remove(&leftover);
        }
    }
    Guard
}

/// A file takes the access rules of its folder. One that had rules of its own loses them.
pub fn copy_access(_old: &Metadata, _heir: &File) -> std::io::Result<()> {
    Ok(())
}

/// Each user has a temporary folder of their own.
pub fn keep_private(_file: &File) -> std::io::Result<()> {
    Ok(())
}

pub fn create_private_folder(path: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(path)
}

/// A file that is open, such as the store that a window shows, cannot be replaced. It can be moved aside and deleted,
/// and then goes when its last handle closes.
pub fn replace(file: TempPath, destination: &Path) -> std::io::Result<()> {
    let Err(failed) = file.persist(destination) else { return Ok(()) };
    let folder = destination.parent().unwrap_or(Path::new(""));
    let move_aside = |aside: &Path| std::fs::rename(destination, aside);
    let Ok(aside) = tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder, move_aside) else {
        return Err(failed.error);
    };
    if let Err(failed) = failed.path.persist(destination) {
        aside.persist(destination)?;
        return Err(failed.error);
    }
    Ok(())
}

type CreateFile = unsafe extern "system" fn(*const u16, u32, u32, *mut c_void, u32, u32, *mut c_void) -> *mut c_void;

static SYSTEM_CREATE_FILE: OnceLock<CreateFile> = OnceLock::new();

/// Has SQLite open its files as Rust does, so that they can be renamed and deleted meanwhile. Call it before any
/// thread uses SQLite.
pub fn prepare_sqlite() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(replace_create_file);
}

fn replace_create_file() {
    let name = c"CreateFileW".as_ptr();
    // SAFETY: SQLite's default file system lives as long as the process, and nothing else uses it yet. It keeps its
    // system calls as untyped pointers, and the one of this name has the type of Windows' own function.
    unsafe {
        let files = ffi::sqlite3_vfs_find(std::ptr::null());
        let (Some(get), Some(set)) = ((*files).xGetSystemCall, (*files).xSetSystemCall) else { return };
        let Some(original) = get(files, name) else { return };
        SYSTEM_CREATE_FILE.get_or_init(|| std::mem::transmute::<unsafe extern "C" fn(), CreateFile>(original));
        set(files, name, Some(std::mem::transmute::<CreateFile, unsafe extern "C" fn()>(create_deletable_file)));
    }
}

unsafe extern "system" fn create_deletable_file(
    name: *const u16,
    access: u32,
    sharing: u32,
    security: *mut c_void,
    disposition: u32,
    flags: u32,
    template: *mut c_void,
) -> *mut c_void {
    let create_file = SYSTEM_CREATE_FILE.get().expect("it was kept before this took its place");
    // SAFETY: these are the arguments that SQLite meant for that function.
    unsafe { create_file(name, access, sharing | FILE_SHARE_DELETE, security, disposition, flags, template) }
}
