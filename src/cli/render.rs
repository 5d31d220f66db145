//! `tharsis render`

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::film::FilmArguments;
use super::{SceneSource, film};
use crate::lod::Streaming;
use crate::render::Destination;
use crate::residency::Arrivals;
use crate::support::{check_writable, has_extension, refuse, write_json};
use crate::tools::figure::{Figure, OffscreenRenderer, files};
use crate::world::{Shot, World};

/// `--after` streams at the pace of a 60 Hz window.
const FRAME: Duration = Duration::from_micros(16_667);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png", required_unless_present = "film")]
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
    #[command(flatten)]
    film: FilmArguments,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let scene = arguments.scene.load()?;
    if arguments.time.is_some_and(|time_s| !time_s.is_finite()) {
        refuse!("--time must be a number of seconds");
    }
    if let Some(output) =
        arguments.output.as_ref().filter(|output| output.extension().is_some() && !has_extension(output, &["png"]))
    {
        refuse!("{} would hold a PNG; end its name in .png", output.display());
    }
    for output in [&arguments.output, &arguments.depth, &arguments.stats].into_iter().flatten() {
        check_writable(output, arguments.scene.file.iter().chain(scene.files()))?;
    }
    let world = World::open(scene)?;
    if arguments.depth.is_some() {
        world.source.check_complete()?;
    }
    if arguments.film.asks_for_film() {
        return film::run(&arguments.film, arguments.scene.file.as_ref(), &world, out);
    }
    let has_motion = world.scene.water.is_some() || world.scene.model.iter().any(|model| !model.path.is_empty());
    if arguments.time.is_some() && world.scene.path.is_empty() && !has_motion {
        tracing::warn!("--time has no effect, because the scene has no [[path]]");
    }
    let shot = world.shot_at_time(arguments.time)?;
    let mut offscreen = OffscreenRenderer::new(&world)?;
    let figure = match arguments.after {
        Some(frame) => streaming(&mut offscreen, &world, shot, frame)?,
        None => offscreen.settled(shot, arguments.depth.is_some())?,
    };
    if let Some(path) = &arguments.output {
        files::write_picture(path, &figure.picture, &figure.shot.fixed_in(&world))?;
    }
    if let Some(path) = &arguments.depth {
        files::write_distances(path, &figure.picture)?;
    }
    let stats = figure.stats.recording;
    let tiles = figure.stats.planning.tiles;
    let json = serde_json::json!({ "triangles": stats.triangles, "draws": stats.draws, "tiles_resident": tiles.resident(), "tile_bytes": tiles.bytes });
    if let Some(path) = &arguments.stats {
        write_json(path, &json)?;
    }
    figure.check_tiles()
}

fn streaming(offscreen: &mut OffscreenRenderer, world: &World, shot: Shot, last_frame: u32) -> Result<Figure> {
    let request =
        shot.request(world.lens(), Streaming::Step { elapsed_s: FRAME.as_secs_f64(), arrivals: Arrivals::Live });
    for _ in 0..last_frame {
        let started = Instant::now();
        // Once nothing is loading or fading, every later frame is the same.
        if offscreen.engine.plan(request.clone())?.progress.is_settled {
            break;
        }
        offscreen.engine.draw(None, Destination::Nowhere)?;
        std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
    }
    offscreen.engine.plan(request)?;
    offscreen.as_planned(shot)
}
