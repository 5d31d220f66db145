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
use crate::support::{check_writable, has_extension, is_stream, refuse, write_json};
use crate::tools::figure::data_set::DataSet;
use crate::tools::figure::{Channel, Figure, OffscreenRenderer, check_channels, files};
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
    /// Also write the camera as OUT.json, and as OUT.depth.npy and so on any of depth, normal, position, label, radiance
    /// and counts
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = Channel::named, conflicts_with = "after")]
    channels: Vec<Channel>,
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
    let mut channels = [&arguments.channels[..], &[Channel::Color]].concat();
    channels.extend(arguments.depth.as_ref().map(|_| Channel::Depth));
    check_channels(&world, &channels)?;
    if arguments.film.asks_for_film() {
        return film::run(&arguments.film, &arguments.channels, arguments.scene.file.as_ref(), &world, out);
    }
    let output = arguments.output.as_ref().expect("it is required of all but a film");
    let has_camera = !arguments.channels.is_empty();
    if has_camera && is_stream(output) {
        refuse!("--channels writes files beside the picture; give -o a file's name");
    }
    if arguments.after.is_some() && world.scene.sensor.is_some() {
        refuse!("--after draws a frame of the window, which has no sensor; remove one of the two");
    }
    let data_set = DataSet::new(&world, &arguments.channels, has_camera)?;
    for path in data_set.paths(output).iter().filter(|path| *path != output) {
        check_writable(path, [])?;
    }
    let has_motion = world.scene.water.is_some() || world.scene.model.iter().any(|model| !model.path.is_empty());
    if arguments.time.is_some() && world.scene.path.is_empty() && !has_motion {
        tracing::warn!("--time has no effect, because the scene has no [[path]]");
    }
    let shot = world.shot_at_time(arguments.time)?;
    let mut offscreen = OffscreenRenderer::new(&world)?;
    let figure = match arguments.after {
        Some(frame) => streaming(&mut offscreen, shot, frame)?,
        None => offscreen.settled(shot, &channels)?,
    };
    // A picture with a tile missing still shows what went wrong. As ground truth it would be false.
    if has_camera {
        figure.check_tiles()?;
    }
    data_set.write(output, shot, &figure)?;
    if let Some(path) = &arguments.depth {
        files::write_array(path, figure.picture.size, &figure.picture.distance_m)?;
    }
    if let Some(path) = &arguments.stats {
        let recording = figure.stats.recording;
        let tiles = figure.stats.planning.tiles;
        let json = serde_json::json!({
            "triangles": recording.triangles,
            "draws": recording.draws,
            "tiles_resident": tiles.resident(),
            "tile_bytes": tiles.bytes,
        });
        write_json(path, &json)?;
    }
    figure.check_tiles()
}

fn streaming(offscreen: &mut OffscreenRenderer, shot: Shot, last_frame: u32) -> Result<Figure> {
    let request =
        offscreen.request_for(shot, Streaming::Step { elapsed_s: FRAME.as_secs_f64(), arrivals: Arrivals::Live });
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
