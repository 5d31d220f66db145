//! `tharsis render`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressIterator, ProgressStyle};

use super::SceneArguments;
use crate::error::{bad_input, refuse};
use crate::figure::{Figure, Studio, files};
use crate::lod::Streaming;
use crate::output::{check_not_an_input, check_writable, write_json};
use crate::render::Destination;
use crate::scene::has_extension;
use crate::tiles::Arrivals;
use crate::world::{Shot, World, scene_at};

/// `--after` streams at the pace of a 60 Hz window.
const FRAME: Duration = Duration::from_micros(16_667);
const MAX_FILM_FRAMES: usize = 100_000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneArguments,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png", required_unless_present = "frames")]
    output: Option<PathBuf>,
    /// Take the camera from this moment of the path
    #[arg(long, value_name = "S")]
    time: Option<f64>,
    /// Also write each pixel's distance in metres, as float32 rows x columns
    #[arg(long, value_name = "OUT.npy")]
    depth: Option<PathBuf>,
    /// Also write counts of triangles, draws and tiles
    #[arg(long, value_name = "OUT.json")]
    stats: Option<PathBuf>,
    /// Draw frame N (from 0) after a cold start, with whatever has loaded
    #[arg(long, value_name = "N")]
    after: Option<u32>,
    /// Draw the whole path into this folder, as 00000.png and on
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "time", "depth", "stats", "after"])]
    frames: Option<PathBuf>,
    /// Frames a second of the film
    #[arg(long, value_name = "N", default_value = "30", value_parser = super::parse_fps, requires = "frames")]
    fps: f64,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let scene = arguments.scene.source().load()?;
    if arguments.time.is_some_and(|time_s| !time_s.is_finite()) {
        refuse!("--time must be a number of seconds");
    }
    if let Some(output) =
        arguments.output.as_ref().filter(|output| output.extension().is_some() && !has_extension(output, &["png"]))
    {
        refuse!("{} would hold a PNG; end its name in .png", output.display());
    }
    for output in [&arguments.output, &arguments.depth, &arguments.stats].into_iter().flatten() {
        check_writable(output, arguments.scene.file.iter().chain(scene.terrain.files()))?;
    }
    let world = World::open(scene)?;
    if let Some(folder) = &arguments.frames {
        return film(&world, folder, arguments.fps, out);
    }
    if arguments.time.is_some() && world.scene.path.is_empty() {
        tracing::warn!("--time has no effect, because the scene has no [[path]]");
    }
    let shot = match arguments.time.and_then(|time_s| Some(Shot::along(&world.flight()?, time_s))) {
        Some(shot) => shot,
        None => world.opening_shot()?,
    };
    let mut studio = Studio::new(&world)?;
    let figure = match arguments.after {
        Some(frame) => streaming(&mut studio, &world, shot, frame)?,
        None => studio.settled(shot, arguments.depth.is_some())?,
    };
    if let Some(path) = &arguments.output {
        files::write_png(path, &figure.picture, &scene_at(&world.scene, figure.pose))?;
    }
    if let Some(path) = &arguments.depth {
        files::write_distances(path, &figure.picture)?;
    }
    let stats = figure.stats.recording;
    let tiles = figure.stats.planning.tiles;
    let json = serde_json::json!({ "triangles": stats.triangles, "draws": stats.draws, "tiles_resident": tiles.resident(), "tile_bytes": tiles.bytes });
    arguments.stats.as_ref().map_or(Ok(()), |path| write_json(path, &json))
}

fn streaming(studio: &mut Studio, world: &World, shot: Shot, last_frame: u32) -> Result<Figure> {
    let request =
        shot.request(world.lens(), Streaming::Step { elapsed_s: FRAME.as_secs_f64(), arrivals: Arrivals::Live });
    for _ in 0..last_frame {
        let started = Instant::now();
        // Once nothing is loading or fading, every later frame is the same.
        if studio.engine.plan(request.clone())?.progress.is_settled {
            break;
        }
        studio.engine.draw(None, Destination::Nowhere)?;
        std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
    }
    studio.engine.plan(request)?;
    studio.as_planned()
}

fn film(world: &World, folder: &Path, fps: f64, out: &mut dyn Write) -> Result<()> {
    let Some(flight) = world.flight() else {
        refuse!("--frames needs a scene with a [[path]]; press R in the window to record one")
    };
    let count = flight.frame_count(fps);
    if count > MAX_FILM_FRAMES {
        refuse!(
            "the film would have {count} frames, over the limit of {MAX_FILM_FRAMES}; lower --fps or shorten the path"
        );
    }
    let file_of = |frame: usize| folder.join(format!("{frame:05}.png"));
    for frame in 0..count {
        check_not_an_input(&file_of(frame))?;
    }
    std::fs::create_dir_all(folder)
        .map_err(|error| bad_input!("cannot make the folder {}: {error}", folder.display()))?;
    let mut studio = Studio::new(world)?;
    tracing::info!("drawing {count} frames into {}", folder.display());
    let progress = ProgressBar::new(count as u64)
        .with_style(ProgressStyle::with_template("frame {pos} of {len} {wide_bar} {eta} left")?);
    for frame in (0..count).progress_with(progress) {
        let figure = studio.settled(Shot::along(&flight, flight.frame_time_s(frame, fps)), false)?;
        files::write_png(&file_of(frame), &figure.picture, &scene_at(&world.scene, figure.pose))?;
    }
    // To ffmpeg, % starts a pattern and a colon ends a protocol. The count keeps an older film's frames out.
    let folder = Path::new(".").join(folder);
    let pattern = format!("{}/%05d.png", folder.to_string_lossy().replace('%', "%%"));
    let (fps, count, video) =
        (fps.to_string(), count.to_string(), folder.join("film.mp4").to_string_lossy().into_owned());
    let words = [
        "ffmpeg",
        "-framerate",
        &fps,
        "-i",
        &pattern,
        "-frames:v",
        &count,
        "-vf",
        "pad=ceil(iw/2)*2:ceil(ih/2)*2",
        "-pix_fmt",
        "yuv420p",
        "-crf",
        "18",
        &video,
    ];
    Ok(writeln!(out, "{}", super::shell_command(&words.map(str::to_owned))?)?)
}
