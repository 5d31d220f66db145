//! `tharsis export`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use glam::{DVec2, Vec3Swizzles};

use super::SceneSource;
use super::study::{During, USUAL_EYE_M, other_terrain, parse_height, parse_refraction};
use super::values::{parse_bounds, parse_length, parse_point};
use crate::scene::Scene;
use crate::support::{check_writable, has_extension, is_stream, refuse};
use crate::tools::export::{Product, Viewshed, check_geotiff_available, export};
use crate::tools::grid::Grid;
use crate::tools::horizon::Observer;
use crate::world::World;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// Metres
    Height,
    /// Degrees
    Slope,
    /// Degrees clockwise from the north of the map's coordinates, downhill
    Aspect,
    /// 1 in the shadow of the scene's sun, and else 0
    Shadow,
    /// 1 where the observer sees the ground, and else 0
    Viewshed,
    /// The share of --during in which the sun's centre is seen, from 0 to 1
    Sunlight,
    /// The longest spell of --during without it, in hours
    Darkness,
    /// Metres: the heights less those of --against
    Difference,
    /// The scene from straight above
    Picture,
    /// Triangles, as binary glTF
    Mesh,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Parser)]
#[command(about = None, long_about = None)]
pub struct Options {
    #[arg(long, value_name = "KIND", ignore_case = true)]
    what: Kind,
    /// A .tif, or for a mesh a .glb
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Only this part, in the coordinates that probe takes
    #[arg(long, value_name = "W,S,E,N", allow_hyphen_values = true, value_parser = parse_bounds)]
    bounds: Option<[f64; 4]>,
    /// Metres of ground across a cell [default: that of the finest data within the bounds]
    #[arg(long, value_name = "M", value_parser = parse_length)]
    resolution: Option<f64>,
    /// For a mesh, the most metres that it lies from a sample [default: a tenth of the spacing]
    #[arg(long, value_name = "M", value_parser = parse_length)]
    error: Option<f64>,
    /// For a viewshed, where the observer stands [default: the scene's camera]
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, value_parser = parse_point)]
    from: Option<DVec2>,
    /// For a viewshed, the eye's height over the ground [default: the camera's, or with --from 2]
    #[arg(long, value_name = "M", value_parser = parse_height)]
    eye_height: Option<f64>,
    /// For a viewshed, the height over the ground of what is looked for [default: 0]
    #[arg(long, value_name = "M", value_parser = parse_height)]
    target_height: Option<f64>,
    /// For a viewshed, the share of the body's curve that air takes away; Earth's is about 0.143 [default: 0]
    #[arg(long, value_name = "SHARE", value_parser = parse_refraction)]
    refraction: Option<f64>,
    #[command(flatten)]
    light: During,
    /// For a difference, the terrain whose heights are taken away
    #[arg(long, value_name = "OTHER")]
    against: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let Arguments { scene, options } = arguments;
    check(options)?;
    let summary = export_scene(scene.load()?, options)?;
    if !is_stream(&options.output) {
        writeln!(out, "{}: {summary}", options.output.display())?;
    }
    Ok(())
}

/// For options that have passed [`check`]. Returns a line that says what was written.
pub fn export_scene(mut scene: Scene, options: &Options) -> Result<String> {
    check_writable(&options.output, scene.files())?;
    let exaggeration = std::mem::replace(&mut scene.terrain.exaggeration, 1.0);
    if scene.terrain.detail() > 0.0 {
        scene.terrain.detail = Some(0.0);
    }
    let world = if options.what == Kind::Picture { World::open(scene)? } else { World::open_to_measure(scene)? };
    let grid = Grid::for_export(&world, options.bounds, options.resolution)?;
    let light = |what| anyhow::Ok((options.light.sky(&world, what)?, options.light.period()?.expect("it was checked")));
    let product = match options.what {
        Kind::Height => Product::Height,
        Kind::Slope => Product::Slope,
        Kind::Aspect => Product::Aspect,
        Kind::Shadow => Product::Shadow,
        Kind::Viewshed => Product::Viewshed(Viewshed {
            observer: observer(options, &world, exaggeration)?,
            target_m: options.target_height.unwrap_or(0.0),
            refraction: options.refraction.unwrap_or(0.0),
        }),
        Kind::Sunlight => light("--what sunlight").map(|(sky, period)| Product::Sunlight(sky, period))?,
        Kind::Darkness => light("--what darkness").map(|(sky, period)| Product::Darkness(sky, period))?,
        Kind::Difference => {
            Product::Difference(other_terrain(&world, options.against.as_ref().expect("it was checked"))?.into())
        }
        Kind::Picture => Product::Picture,
        Kind::Mesh => Product::Mesh { error_m: options.error },
    };
    export(&world, &grid, &product, &options.output)
}

pub fn check(options: &Options) -> Result<()> {
    let is_mesh = options.what == Kind::Mesh;
    let (format, extensions) =
        if is_mesh { ("binary glTF", &["glb"][..]) } else { ("a GeoTIFF", &["tif", "tiff"][..]) };
    if !has_extension(&options.output, extensions) && !is_stream(&options.output) {
        refuse!("{} would hold {format}; end its name in .{}", options.output.display(), extensions[0]);
    }
    if options.error.is_some() && !is_mesh {
        refuse!("--error is for --what mesh");
    }
    let has_observer =
        options.from.is_some() || options.eye_height.or(options.target_height).or(options.refraction).is_some();
    if has_observer && options.what != Kind::Viewshed {
        refuse!("--from, --eye-height, --target-height and --refraction are for --what viewshed");
    }
    let is_of_light = matches!(options.what, Kind::Sunlight | Kind::Darkness);
    let has_period = options.light.period()?.is_some();
    let has_stray_target = options.light.towards.is_some() && !is_of_light;
    if is_of_light != has_period || has_stray_target {
        refuse!("--what sunlight and darkness need --during START,END, and nothing else takes that or --towards");
    }
    if (options.what == Kind::Difference) != options.against.is_some() {
        refuse!("--what difference needs --against OTHER, and nothing else takes that");
    }
    if is_mesh { Ok(()) } else { check_geotiff_available() }
}

/// A camera's height is as drawn, with the scene's `exaggeration`.
fn observer(options: &Options, world: &World, exaggeration: f64) -> Result<Observer> {
    if let Some(point) = options.from {
        world.locator().check_given("--from", point)?;
        return Observer::at(world, point, options.eye_height.unwrap_or(USUAL_EYE_M));
    }
    let scene = &world.scene;
    let Some(written) = scene.camera.position.or(scene.path.first().map(|pose| pose.position)) else {
        refuse!("a viewshed needs an observer; give --from X,Y, or set camera.position");
    };
    let position = world.placed(written)?;
    let camera_m = if scene.camera.position.is_some() && scene.camera.above_ground {
        position.z
    } else {
        let ground_m = world.source.measured_m(&[position.xy()])?[0];
        position.z / exaggeration - f64::from(ground_m)
    };
    let eye_m = options.eye_height.unwrap_or(camera_m);
    if eye_m < 0.0 {
        refuse!("the camera lies {:.1} m under the ground; raise it, or set camera.above_ground = true", -eye_m);
    }
    Observer::at(world, world.locator().point_to_given(position.xy())?, eye_m)
}
