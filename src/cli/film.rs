//! `tharsis render --frames`, `--video` and `--poses`

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::support::{bad_input, check_not_an_input, check_writable, refuse};
use crate::tools::figure::data_set::DataSet;
use crate::tools::figure::film::{Film, MAX_FRAMES, frame_file};
use crate::tools::figure::video::{ENCODING, Video};
use crate::tools::figure::{Channel, OffscreenRenderer};
use crate::world::{Shot, World};

/// The options of `render` that are for one picture.
const STILL_OPTIONS: [&str; 5] = ["output", "time", "depth", "stats", "after"];

#[derive(clap::Args)]
#[group(skip)]
#[command(group(clap::ArgGroup::new("film").multiple(true)))]
pub struct FilmArguments {
    /// Draw the path, or the poses, into this folder, as 00000.png and on
    #[arg(long, value_name = "DIR", group = "film", conflicts_with_all = STILL_OPTIONS)]
    frames: Option<PathBuf>,
    /// Draw the path as a video, through ffmpeg
    #[arg(long, value_name = "OUT.mp4", group = "film", conflicts_with_all = STILL_OPTIONS)]
    video: Option<PathBuf>,
    /// Draw a picture for each row of this table, in place of the path: x, y, z, heading, pitch and roll
    #[arg(long, value_name = "POSES.csv", requires = "film", conflicts_with_all = STILL_OPTIONS)]
    poses: Option<PathBuf>,
    /// Frames a second of the film
    #[arg(long, value_name = "N", default_value = "30", value_parser = super::values::parse_fps, requires = "film")]
    fps: f64,
    /// Draw only these frames of the film, counted from 0, with both ends included
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_range, requires = "film")]
    range: Option<RangeInclusive<usize>>,
}

impl FilmArguments {
    pub fn asks_for_film(&self) -> bool {
        self.frames.is_some() || self.video.is_some()
    }
}

pub fn run(
    arguments: &FilmArguments,
    channels: &[Channel],
    scene_file: Option<&PathBuf>,
    world: &World,
    out: &mut dyn Write,
) -> Result<()> {
    if !channels.is_empty() && arguments.frames.is_none() {
        refuse!("--channels needs a folder to write to; add --frames DIR");
    }
    let fps = arguments.fps;
    let mut shots = match &arguments.poses {
        Some(table) => super::poses::read_poses(table, world, |count| frame_numbers(arguments.range.clone(), count))?,
        None => shots_of_path(arguments, world)?,
    };
    let is_data_set = arguments.poses.is_some() || !channels.is_empty();
    let files = DataSet::new(world, channels, is_data_set)?;

    // The folder comes first, because the video may lie in it.
    let folder = arguments.frames.as_deref();
    if let Some(folder) = folder {
        for (number, _) in &shots {
            files.paths(&frame_file(folder, *number)).iter().try_for_each(|path| check_not_an_input(path))?;
        }
        // A video needs every frame.
        if is_data_set && arguments.video.is_none() {
            let count = shots.len();
            shots.retain(|&(number, shot)| !files.has(&frame_file(folder, number), shot));
            if shots.len() < count {
                tracing::info!("{} of {count} frames are there already", count - shots.len());
            }
        }
        std::fs::create_dir_all(folder)
            .map_err(|error| bad_input!("cannot make the folder {}: {error}", folder.display()))?;
    }
    let mut video = None;
    if let Some(path) = &arguments.video {
        check_writable(path, scene_file.into_iter().chain(world.scene.files()))?;
        video = Some(Video::start(path, world.lens().size_px, fps)?);
    }
    draw(&Film { shots: &shots, files: &files }, world, folder, video)?;

    if let Some(folder) = folder
        && arguments.video.is_none()
        && let Some(flight) = world.flight().filter(|_| arguments.poses.is_none())
    {
        writeln!(out, "{}", ffmpeg_command(folder, fps, flight.frame_count(fps))?)?;
    }
    Ok(())
}

/// Each with its number.
fn shots_of_path(arguments: &FilmArguments, world: &World) -> Result<Vec<(usize, Shot)>> {
    let Some(flight) = world.flight() else {
        let option = if arguments.frames.is_some() { "--frames" } else { "--video" };
        refuse!("{option} needs a scene with a [[path]], or --poses; press R in the window to record one")
    };
    let count = flight.frame_count(arguments.fps);
    if count > MAX_FRAMES {
        refuse!("the film would have {count} frames, over the limit of {MAX_FRAMES}; lower --fps or shorten the path");
    }
    let numbered = |number| (number, Shot::along(&flight, flight.frame_time_s(number, arguments.fps)));
    Ok(frame_numbers(arguments.range.clone(), count)?.map(numbered).collect())
}

fn draw(film: &Film, world: &World, folder: Option<&Path>, mut video: Option<Video>) -> Result<()> {
    let (Some((first, _)), Some((last, _))) = (film.shots.first(), film.shots.last()) else { return Ok(()) };
    let mut offscreen = OffscreenRenderer::new(world)?;
    let count = film.shots.len();
    tracing::info!("drawing {count} frames, from {first} to {last}");
    let style = ProgressStyle::with_template("frame {pos} of {len} {wide_bar} {eta} left")?;
    let progress = ProgressBar::new(count as u64).with_style(style);

    let started = Instant::now();
    film.draw(&mut offscreen, folder, video.as_mut(), || progress.inc(1))?;
    if let Some(video) = video {
        video.finish()?;
    }
    let elapsed_s = started.elapsed().as_secs_f64();
    progress.finish_and_clear();
    tracing::info!("made {count} frames in {elapsed_s:.1} s: {:.1} frames a second", count as f64 / elapsed_s);
    Ok(())
}

/// The frames to draw: those that `--range` asks for, or else all `count`.
fn frame_numbers(asked: Option<RangeInclusive<usize>>, count: usize) -> Result<RangeInclusive<usize>> {
    let last = count - 1;
    let numbers = asked.unwrap_or(0..=last);
    if *numbers.end() > last {
        refuse!("--range ends at {}, but the film has {count} frames; choose within 0-{last}", numbers.end());
    }
    Ok(numbers)
}

fn parse_range(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    const EXPECTED: &str = "expected two frame numbers, such as 0-99";
    let (first, last) = text.split_once('-').ok_or(EXPECTED)?;
    let first: usize = first.parse().map_err(|_| EXPECTED)?;
    let last: usize = last.parse().map_err(|_| EXPECTED)?;
    if first > last {
        return Err("the first frame comes after the last");
    }
    Ok(first..=last)
}

/// For the user to make a video of the whole film's PNGs.
fn ffmpeg_command(folder: &Path, fps: f64, count: usize) -> Result<String> {
    // To ffmpeg, % starts a pattern and a colon ends a protocol.
    let folder = Path::new(".").join(folder);
    let pattern = format!("{}/%05d.png", folder.to_string_lossy().replace('%', "%%"));
    let video = folder.join("film.mp4");

    let input = ["ffmpeg", "-framerate", &fps.to_string(), "-i", &pattern];
    // The count keeps an older film's frames out.
    let count = ["-frames:v", &count.to_string()];
    let mut words: Vec<String> =
        input.into_iter().chain(count).chain(ENCODING.split_whitespace()).map(str::to_owned).collect();
    words.push(video.to_string_lossy().into_owned());
    super::values::shell_command(&words)
}
