//! A video file, encoded by an ffmpeg process that reads raw frames from a pipe.

use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow, bail};
use glam::UVec2;

use crate::render::Picture;
use crate::support::{PartialFile, has_extension, refuse};

/// Players want 4:2:0 chroma, which needs even sides, and guess at the colours of a film that has no tags. A slower
/// preset would hold a 1080p film up.
pub const ENCODING: &str = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 \
    -c:v libx264 -preset veryfast -crf 18 -pix_fmt yuv420p \
    -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";

/// Dropping it unfinished stops ffmpeg, and leaves the destination as it was.
pub struct Video {
    /// First, so that it stops before its file is removed.
    ffmpeg: Process,
    /// Gathers what ffmpeg says, so that the pipe cannot fill and stall it.
    messages: Option<JoinHandle<String>>,
    partial: PartialFile,
    destination: PathBuf,
}

/// It is killed when it is dropped.
struct Process(Child);

impl Video {
    pub fn start(destination: &Path, size_px: UVec2, fps: f64) -> Result<Self> {
        if destination.extension().is_some() && !has_extension(destination, &["mp4"]) {
            refuse!("{} would hold an MP4 video; end its name in .mp4", destination.display());
        }
        if destination.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            refuse!("cannot write a video to {}: it is a pipe or a device; give a file name", destination.display());
        }
        let partial = PartialFile::create(destination)?;

        let mut command = Command::new("ffmpeg");
        command.args(["-loglevel", "error", "-f", "rawvideo", "-pixel_format", "rgb0"]);
        command.args(["-video_size", &format!("{}x{}", size_px.x, size_px.y)]);
        command.args(["-framerate", &fps.to_string(), "-i", "pipe:0"]);
        command.args(ENCODING.split_whitespace());
        command.args(["-f", "mp4", "-y"]).arg(output_url(&partial));
        command.stdin(Stdio::piped());
        command.stdout(File::options().write(true).open(partial.path())?);
        command.stderr(Stdio::piped());
        let mut ffmpeg = match command.spawn() {
            Ok(child) => Process(child),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!("a video needs ffmpeg, which is not on the PATH; install it, or write PNGs with --frames")
            }
            Err(error) => bail!("cannot start ffmpeg: {error}; install it again, or write PNGs with --frames"),
        };
        let mut pipe = ffmpeg.0.stderr.take().expect("it was asked for");
        let messages = Some(std::thread::spawn(move || {
            let mut said = Vec::new();
            pipe.read_to_end(&mut said).ok();
            String::from_utf8_lossy(&said).into_owned()
        }));
        Ok(Self { ffmpeg, messages, partial, destination: destination.to_owned() })
    }

    /// Adds the next frame. Waits while ffmpeg is behind.
    pub fn write(&mut self, picture: &Picture) -> Result<()> {
        let pipe = self.ffmpeg.0.stdin.as_mut().context("ffmpeg has stopped")?;
        // A broken pipe says only that ffmpeg has gone. Its messages say why.
        pipe.write_all(picture.rgba.as_flattened()).map_err(|_| self.failure())
    }

    /// Waits for ffmpeg, and gives the file its name.
    pub fn finish(mut self) -> Result<()> {
        // Waiting closes the pipe, which ends the video.
        let status = self.ffmpeg.0.wait()?;
        // Some versions exit with 0 after a failed write.
        if !status.success() || !is_whole_mp4(self.partial.path()).unwrap_or(false) {
            return Err(self.failure());
        }
        self.partial.commit()
    }

    fn failure(&mut self) -> anyhow::Error {
        let status = match self.ffmpeg.0.wait() {
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        let said = self.messages.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        let summary = format!("ffmpeg could not write {} ({status})", self.destination.display());
        match said.trim() {
            "" => anyhow!("{summary}"),
            said => anyhow!("{summary}: {said}"),
        }
    }
}

/// Whether the file's boxes fill it exactly and include the index, which ffmpeg writes last (ISO/IEC 14496-12).
fn is_whole_mp4(path: &Path) -> std::io::Result<bool> {
    const HEADER_BYTES: u64 = 8;
    let mut file = File::open(path)?;
    let file_bytes = file.metadata()?.len();
    let mut has_index = false;
    let mut start = 0;
    while start < file_bytes {
        let mut header = [[0; 4]; 2];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(header.as_flattened_mut())?;
        let [size, kind] = header;
        let mut box_bytes = u64::from(u32::from_be_bytes(size));
        // This size means that one of 64 bits follows.
        if box_bytes == 1 {
            let mut long_size = [0; 8];
            file.read_exact(&mut long_size)?;
            box_bytes = u64::from_be_bytes(long_size);
        }
        if box_bytes < HEADER_BYTES {
            return Ok(false);
        }
        has_index |= kind == *b"moov";
        start = start.saturating_add(box_bytes);
    }
    Ok(has_index && start == file_bytes)
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// What ffmpeg is to call the file, which is also its standard output.
fn output_url(partial: &PartialFile) -> OsString {
    // The prefix keeps a name from being taken for an option or a protocol.
    let mut url = OsString::from("file:");
    if cfg!(target_os = "linux") {
        // ffmpeg opens its output late. By name, it would make the file again after Ctrl-C had removed it.
        url.push("/proc/self/fd/1");
    } else {
        url.push(partial.path());
    }
    url
}
