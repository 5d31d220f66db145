//! Draws a film, with its stages side by side.
//!
//! ```text
//! worker and loaders  | tiles 1 | tiles 2            | tiles 3            |
//! this thread, GPU              | draw and average 1 | draw and average 2 |
//! PNG threads                                        | PNG 1 ...          | PNG 2 ...
//! video thread                                       | pipe 1             | pipe 2
//! ```
//!
//! A frame is handed only to a thread that is free, so a slow disk or encoder slows the drawing and fills no memory.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::Scope;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::video::Video;
use super::{Figure, OffscreenRenderer, files};
use crate::geo::Flight;
use crate::scene::Scene;
use crate::world::Shot;

const MAX_PNG_THREADS: usize = 8;
/// For the frames that PNG threads hold. Large frames get fewer threads, down to one.
const PNG_BUDGET_BYTES: usize = 512 << 20;

/// Which frames to draw.
pub struct Film<'a> {
    pub flight: &'a Flight,
    pub fps: f64,
    /// Counted from the start of the flight.
    pub numbers: RangeInclusive<usize>,
}

struct Frame {
    number: usize,
    figure: Figure,
}

impl Film<'_> {
    /// Writes PNGs into `folder`, and feeds `video`, which is left to be finished. Calls `on_frame` after each frame.
    pub fn draw(
        &self,
        offscreen: &mut OffscreenRenderer,
        folder: Option<&Path>,
        video: Option<&mut Video>,
        on_frame: impl Fn(),
    ) -> Result<()> {
        let world = &offscreen.world.clone();
        let scene = &world.scene;
        let (report_failure, failures) = unbounded();
        std::thread::scope(|scope| {
            let mut writers = Writers { scope, queues: Vec::new(), report_failure };
            if let Some(folder) = folder {
                let write = move |Frame { number, figure }: &Frame| {
                    files::write_picture(&frame_file(folder, *number), &figure.picture, &figure.shot.fixed_in(world))
                };
                writers.start("film PNG", vec![write; png_thread_count(scene)])?;
            }
            if let Some(video) = video {
                // One thread keeps the frames in order.
                writers.start("film video", [move |frame: &Frame| video.write(&frame.figure.picture)])?;
            }

            offscreen.start(self.shot(*self.numbers.start()))?;
            for number in self.numbers.clone() {
                writers.send(self.draw_frame(offscreen, number)?);
                first_of(&failures)?;
                on_frame();
            }
            anyhow::Ok(())
        })?;
        first_of(&failures)
    }

    fn draw_frame(&self, offscreen: &mut OffscreenRenderer, number: usize) -> Result<Frame> {
        let next_shot = (number < *self.numbers.end()).then(|| self.shot(number + 1));
        let figure = offscreen.finish(self.shot(number), next_shot, false)?;
        figure.check_tiles()?;
        Ok(Frame { number, figure })
    }

    fn shot(&self, number: usize) -> Shot {
        Shot::along(self.flight, self.flight.frame_time_s(number, self.fps))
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

fn png_thread_count(scene: &Scene) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let [width, height] = scene.window.size;
    let frame_bytes = width as usize * height as usize * 4;
    cores.min(PNG_BUDGET_BYTES / frame_bytes).clamp(1, MAX_PNG_THREADS)
}

/// Where a frame goes in a folder of frames.
pub fn frame_file(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("{number:05}.png"))
}
