//! Draws a film, with its stages side by side.
//!
//! ```text
//! worker and loaders  | tiles 1 | tiles 2            | tiles 3            |
//! this thread, GPU              | draw and average 1 | draw and average 2 |
//! file threads                                       | files 1 ...        | files 2 ...
//! video thread                                       | pipe 1             | pipe 2
//! ```
//!
//! A frame is handed only to a thread that is free, so a slow disk or encoder slows the drawing and fills no memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::Scope;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::data_set::DataSet;
use super::video::Video;
use super::{Figure, OffscreenRenderer};
use crate::scene::Scene;
use crate::world::Shot;

/// The frames' file names have five digits.
pub const MAX_FRAMES: usize = 100_000;
const MAX_FILE_THREADS: usize = 12;
/// For the frames that those threads hold. Large frames get fewer threads, down to one.
const FILE_BUDGET_BYTES: usize = 512 << 20;
/// About what each channel holds for a pixel.
const CHANNEL_BYTES: usize = 8;

/// Which frames to draw.
pub struct Film<'a> {
    /// Each with its number.
    pub shots: &'a [(usize, Shot)],
    pub files: &'a DataSet<'a>,
}

struct Frame {
    number: usize,
    /// As it was asked for.
    shot: Shot,
    figure: Figure,
}

impl Film<'_> {
    /// Writes files into `folder`, and feeds `video`, which is left to be finished. Calls `on_frame` after each frame.
    pub fn draw(
        &self,
        offscreen: &mut OffscreenRenderer,
        folder: Option<&Path>,
        video: Option<&mut Video>,
        on_frame: impl Fn(),
    ) -> Result<()> {
        let Some(&(_, first)) = self.shots.first() else { return Ok(()) };
        let channels = &self.files.channels;
        let (report_failure, failures) = unbounded();
        std::thread::scope(|scope| {
            let mut writers = Writers { scope, queues: Vec::new(), report_failure };
            if let Some(folder) = folder {
                let write = move |Frame { number, shot, figure }: &Frame| {
                    self.files.write(&frame_file(folder, *number), *shot, figure)
                };
                writers.start("film files", vec![write; file_thread_count(&offscreen.setup.scene, channels.len())])?;
            }
            if let Some(video) = video {
                // One thread keeps the frames in order.
                writers.start("film video", [move |frame: &Frame| video.write(&frame.figure.picture)])?;
            }

            offscreen.start(first)?;
            for (index, &(number, shot)) in self.shots.iter().enumerate() {
                let figure = offscreen.finish(shot, self.shots.get(index + 1).map(|&(_, next)| next), channels)?;
                figure.check_tiles()?;
                writers.send(Frame { number, shot, figure });
                first_of(&failures)?;
                on_frame();
            }
            anyhow::Ok(())
        })?;
        first_of(&failures)
    }
}

/// Threads that write frames until this is dropped, or until they fail.
struct Writers<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    /// Every frame goes into each.
    queues: Vec<Sender<Arc<Frame>>>,
    report_failure: Sender<anyhow::Error>,
}

impl<'scope> Writers<'scope, '_> {
    /// Starts a thread for each of `writes`. They share one queue, so a frame goes to only one of them.
    fn start<Write>(&mut self, name: &str, writes: impl IntoIterator<Item = Write>) -> Result<()>
    where
        Write: FnMut(&Frame) -> Result<()> + Send + 'scope,
    {
        let (queue, frames) = bounded::<Arc<Frame>>(0);
        for mut write in writes {
            let frames = frames.clone();
            let report_failure = self.report_failure.clone();
            std::thread::Builder::new().name(name.to_owned()).spawn_scoped(self.scope, move || {
                if let Err(error) = frames.iter().try_for_each(|frame| write(&frame)) {
                    report_failure.send(error).ok();
                }
            })?;
        }
        self.queues.push(queue);
        Ok(())
    }

    fn send(&self, frame: Frame) {
        let frame = Arc::new(frame);
        for queue in &self.queues {
            // A queue closes only when all its threads have failed, and they have reported why.
            queue.send(frame.clone()).ok();
        }
    }
}

fn first_of(failures: &Receiver<anyhow::Error>) -> Result<()> {
    failures.try_recv().map_or(Ok(()), Err)
}

fn file_thread_count(scene: &Scene, channel_count: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let [width, height] = scene.window.size;
    let frame_bytes = width as usize * height as usize * channel_count * CHANNEL_BYTES;
    cores.min(FILE_BUDGET_BYTES / frame_bytes).clamp(1, MAX_FILE_THREADS)
}

/// Where a frame goes in a folder of frames.
pub fn frame_file(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("{number:05}.png"))
}
