//! `tharsis export`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use glam::{DVec2, Vec3Swizzles};

use super::SceneSource;
use super::values::{parse_bounds, parse_length, parse_number, parse_point};
use crate::support::{check_writable, has_extension, is_stream, refuse};
use crate::tools::export::{Grid, Observer, Product, check_geotiff_available, export};
use crate::world::World;

/// As `gdal_viewshed` has it.
const USUAL_EYE_M: f64 = 2.0;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// Metres
    Height,
    /// Degrees
    Slope,
    /// Degrees clockwise from the top of the map, downhill
    Aspect,
    /// 1 in the shadow of the scene's sun, and else 0
    Shadow,
    /// 1 where the observer sees the ground, and else 0
    Viewshed,
    /// The scene from straight above
    Picture,
    /// Triangles, as binary glTF
    Mesh,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    #[arg(long, value_name = "KIND", ignore_case = true)]
    what: Kind,
    /// A .tif, or for a mesh a .glb
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Only this part, in the coordinates that probe takes
    #[arg(long, value_name = "W,S,E,N", allow_hyphen_values = true, value_parser = parse_bounds)]
    bounds: Option<[f64; 4]>,
    /// Metres across a cell [default: the source's own grid]
    #[arg(long, value_name = "M", value_parser = parse_length)]
    resolution: Option<f64>,
    /// For a mesh, the most metres that it lies from a sample [default: a tenth of the spacing]
    #[arg(long, value_name = "M", value_parser = parse_length)]
    error: Option<f64>,
    /// For a viewshed, where the observer stands [default: the scene's camera]
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, value_parser = parse_point)]
    from: Option<DVec2>,
    /// For a viewshed, the eye's height over the ground [default: the camera's, or with --from 2]
    #[arg(long, value_name = "M", value_parser = parse_number)]
    eye_height: Option<f64>,
    /// For a viewshed, the height over the ground of what is looked for [default: 0]
    #[arg(long, value_name = "M", value_parser = parse_number)]
    target_height: Option<f64>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    check(arguments)?;
    let mut scene = arguments.scene.load()?;
    check_writable(&arguments.output, arguments.scene.file.iter().chain(scene.files()))?;
    let exaggeration = std::mem::replace(&mut scene.terrain.exaggeration, 1.0);
    if scene.terrain.detail() > 0.0 {
        scene.terrain.detail = Some(0.0);
    }
    let world = if arguments.what == Kind::Picture { World::open(scene)? } else { World::open_to_measure(scene)? };
    let grid = Grid::new(&world, arguments.bounds, arguments.resolution)?;
    if arguments.resolution.is_none() && world.has_finer_overlays() {
        tracing::warn!("the overlays are finer than the source's grid of {:.1} m; give --resolution", grid.spacing_m());
    }
    let product = match arguments.what {
        Kind::Height => Product::Height,
        Kind::Slope => Product::Slope,
        Kind::Aspect => Product::Aspect,
        Kind::Shadow => Product::Shadow,
        Kind::Viewshed => Product::Viewshed(observer(arguments, &world, exaggeration)?),
        Kind::Picture => Product::Picture,
        Kind::Mesh => Product::Mesh { error_m: arguments.error },
    };
    let summary = export(&world, &grid, &product, &arguments.output)?;
    if !is_stream(&arguments.output) {
        writeln!(out, "{}: {summary}", arguments.output.display())?;
    }
    Ok(())
}

fn check(arguments: &Arguments) -> Result<()> {
    let is_mesh = arguments.what == Kind::Mesh;
    let (format, extensions) =
        if is_mesh { ("binary glTF", &["glb"][..]) } else { ("a GeoTIFF", &["tif", "tiff"][..]) };
    if !has_extension(&arguments.output, extensions) && !is_stream(&arguments.output) {
        refuse!("{} would hold {format}; end its name in .{}", arguments.output.display(), extensions[0]);
    }
    if arguments.error.is_some() && !is_mesh {
        refuse!("--error is for --what mesh");
    }
    let has_observer = arguments.from.is_some() || arguments.eye_height.or(arguments.target_height).is_some();
    if has_observer && arguments.what != Kind::Viewshed {
        refuse!("--from, --eye-height and --target-height are for --what viewshed");
    }
    if is_mesh { Ok(()) } else { check_geotiff_available() }
}

/// A camera's height is as drawn, with the scene's `exaggeration`.
fn observer(arguments: &Arguments, world: &World, exaggeration: f64) -> Result<Observer> {
    let target_m = arguments.target_height.unwrap_or(0.0);
    if let Some(point) = arguments.from {
        world.locator().check_given("--from", point)?;
        return Ok(Observer { point, eye_m: arguments.eye_height.unwrap_or(USUAL_EYE_M), target_m });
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
    let eye_m = arguments.eye_height.unwrap_or(camera_m);
    if eye_m < 0.0 {
        refuse!("the camera lies {:.1} m under the ground; raise it, or set camera.above_ground = true", -eye_m);
    }
    Ok(Observer { point: world.locator().point_to_given(position.xy())?, eye_m, target_m })
}
