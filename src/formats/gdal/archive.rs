//! Zip, tar and gzip files, which GDAL looks into.

use std::ffi::CString;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use tempfile::TempPath;

use crate::formats::{Input, is_hidden};
use crate::scene::file_name_of;
use crate::support::{ReadingFile, has_extension, refuse};

const MAX_UNPACKED_BYTES: u64 = 2 << 30;

/// The files in an archive, in order of their names.
pub fn members(archive: &Path) -> Result<Vec<Input>> {
    let _gdal = super::library::configure();
    let name = archive.display();
    let is_tar = has_extension(archive, &["tar", "tgz"]) || has_extension(&archive.with_extension(""), &["tar"]);
    if has_extension(archive, &["gz"]) && !is_tar {
        return Ok(vec![Input::through_gdal(file_name_of(archive), format!("/vsigzip/{name}").into())]);
    }
    let root = format!("/{}/{{{name}}}", if is_tar { "vsitar" } else { "vsizip" });
    let Ok(mut inner_paths) = gdal::vsi::read_dir(&root, true) else {
        refuse!("{name} is not a whole archive; download or copy it again");
    };
    inner_paths.retain(|inner| !inner.to_string_lossy().ends_with('/') && !is_hidden(inner));
    inner_paths.sort();
    let member = |inner: &Path| {
        Input::through_gdal(
            format!("{}/{}", file_name_of(archive), inner.display()),
            format!("{root}/{}", inner.display()).into(),
        )
    };
    Ok(inner_paths.iter().map(|inner| member(inner)).collect())
}

/// Whether there is a file at one of GDAL's paths.
pub fn exists(path: &Path) -> Result<bool> {
    let _gdal = super::configure();
    super::mounts::watching(|| Ok(Member::open(path).is_ok()))
}

/// Enough of a file to hold a header.
pub fn start_of(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut start = Vec::new();
    Member::open(path)?.take(1 << 16).read_to_end(&mut start)?;
    Ok(start)
}

/// Unpacks a member of an archive into a temporary file.
pub fn unpack(input: &Input) -> Result<TempPath> {
    let _gdal = super::configure();
    let shown = Path::new(&input.name);
    let mut file = crate::support::scratch_file()?;
    let mut member = Member::open(&input.path).reading(shown)?.take(MAX_UNPACKED_BYTES + 1);
    let unpacked_bytes = match std::io::copy(&mut member, &mut file) {
        Err(error) if error.kind() != std::io::ErrorKind::Other => {
            anyhow::bail!("cannot unpack {} into the temporary folder: {error}", input.name)
        }
        outcome => outcome.reading(shown)?,
    };
    if unpacked_bytes > MAX_UNPACKED_BYTES {
        refuse!("{} unpacks to over {} GB; unpack it first", input.name, MAX_UNPACKED_BYTES >> 30);
    }
    Ok(file.into_temp_path())
}

/// A file that GDAL holds open.
struct Member(*mut gdal_sys::VSILFILE);

impl Member {
    fn open(path: &Path) -> std::io::Result<Self> {
        let path = CString::new(path.to_string_lossy().as_bytes())?;
        // SAFETY: both are C strings that outlive the call.
        let handle = unsafe { gdal_sys::VSIFOpenL(path.as_ptr(), c"rb".as_ptr()) };
        if handle.is_null() { Err(std::io::ErrorKind::InvalidData.into()) } else { Ok(Self(handle)) }
    }
}

impl Read for Member {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        // SAFETY: the handle is open until `drop`, and GDAL writes at most `out.len()` bytes.
        // Its last error belongs to this thread.
        let (count, error) = unsafe {
            gdal_sys::CPLErrorReset();
            let count = gdal_sys::VSIFReadL(out.as_mut_ptr().cast(), 1, out.len(), self.0);
            (count, gdal_sys::CPLGetLastErrorType())
        };
        if error >= gdal_sys::CPLErr::CE_Failure {
            return Err(std::io::Error::other("it is damaged or cut short"));
        }
        Ok(count)
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and nothing uses it after this.
        unsafe { gdal_sys::VSIFCloseL(self.0) };
    }
}
