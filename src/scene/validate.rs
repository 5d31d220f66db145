//! Refuses values that are of the right type but impossible.

use std::path::Path;

use super::settings::{Rasterizer, Scene, Shading};
use super::source::{Source, is_url};
use super::{
    HeightUnit, LayerSettings, MaterialSettings, ModelSettings, Offset, Overlay, Param, ScatterSettings, Target,
    VectorSettings, is_http,
};
use crate::constants::{
    GRID_CELLS, MAX_LAYERS, MAX_MATERIALS, MAX_PARAMS, MAX_SCATTERS, MAX_USER_PASSES, MAX_USER_TEXTURES, MAX_VECTORS,
};

/// Deeper, a patch's corner no longer survives the trip through an f32 push constant.
pub const MAX_LEVEL: u8 = 21;
pub const MAX_IMAGE_SIDE: u32 = 16384;
/// Bounds every length, so that no square of one overflows an f32.
pub const MAX_METRES: f64 = 1e10;
/// A heading or a roll may run through many turns.
const MAX_ANGLE_DEG: f64 = 1e6;
/// The narrowest and the widest field of view.
const FIELDS_DEG: [f64; 2] = [0.05, 160.0];
/// Rounding its numbers to three decimals leaves a quaternion's length well within this of 1.
const QUATERNION_SLACK: f64 = 0.01;

pub const MAX_LINE_PX: f64 = 32.0;
pub const MAX_DOT_PX: f64 = 64.0;
const MAX_MODELS: u32 = 1024;
/// As much as a capture's label holds.
const LONGEST_NAME: usize = 31;

pub const LONGEST_PATH_S: f64 = 86_400.0;

pub struct Problem {
    pub key: String,
    /// The rest of a sentence that starts with the key.
    pub complaint: String,
}

fn within(key: &str, values: impl IntoIterator<Item = impl Into<f64>>, low: f64, high: f64) -> Result<(), Problem> {
    for value in values {
        let value: f64 = value.into();
        if !(low..=high).contains(&value) {
            return fail(key, format!("is {value}; give a number from {low} to {high}"));
        }
    }
    Ok(())
}

fn require(key: &str, holds: bool, complaint: &str) -> Result<(), Problem> {
    if holds { Ok(()) } else { fail(key, complaint.to_owned()) }
}

fn fail(key: &str, complaint: String) -> Result<(), Problem> {
    Err(Problem { key: key.to_owned(), complaint })
}

fn at_most(key: &str, count: usize, limit: u32) -> Result<(), Problem> {
    require(key, count <= limit as usize, &format!("may have {limit} entries"))
}

fn local_file(key: &str, path: &Path) -> Result<(), Problem> {
    require(key, !is_url(&path.to_string_lossy()), "is a URL; download it, and name the file")
}

fn rising_range(key: &str, range: Option<[f64; 2]>) -> Result<(), Problem> {
    within(key, range.into_iter().flatten(), -1e8, 1e8)?;
    require(key, range.is_none_or(|[low, high]| low < high), "must be [low, high], with low under high")
}

fn height_unit(key: &str, unit: Option<&str>) -> Result<(), Problem> {
    let is_known = unit.is_none_or(|unit| HeightUnit::parse(unit).is_some());
    require(key, is_known, "must give a unit such as m, km, cm, ft, us-ft or fathom, and may add \" up\" or \" down\"")
}

fn overlay(index: usize, overlay: &Overlay) -> Result<(), Problem> {
    let settings = overlay.settings();
    let key = |name| format!("terrain.overlays.{index}.{name}");
    if let Some(Offset::Metres(offset_m)) = settings.offset {
        within(&key("offset"), [offset_m], -1e8, 1e8)?;
    }
    source(&key("source"), &settings.source)?;
    within(&key("feather"), settings.feather, 0.0, MAX_METRES)?;
    height_unit(&key("unit"), settings.unit.as_deref())
}

fn source(key: &str, source: &Source) -> Result<(), Problem> {
    let Some(remote) = source.remote() else { return Ok(()) };
    let url = &remote.url;
    require(key, is_url(url), "has a url that is none; start it with https://, or name a file with no table")?;
    let is_withheld = url.split('/').any(|segment| segment == crate::support::WITHHELD);
    require(key, !is_withheld, "has \"...\" in its URL, where a picture left out what may be a key; put the URL back")?;
    let is_box = |[west, south, east, north]: [f64; 4]| {
        -180.0 <= west && west < east && east <= 180.0 && -90.0 <= south && south < north && north <= 90.0
    };
    let boxes = "must be [west, south, east, north], with longitudes from -180 to 180";
    require(&format!("{key}.bounds"), remote.bounds.is_none_or(is_box), boxes)?;
    if !remote.is_service() {
        require(key, !url.contains("{x}") && !url.contains("{y}"), "has {x} or {y} in its URL, but no {z}")?;
        let only_credited = super::Remote {
            url: url.clone(),
            credit: remote.credit.clone(),
            bounds: remote.bounds,
            ..Default::default()
        };
        return require(key, remote == only_credited, "has keys of a tile service, but no {z}, {x} and {y} in its URL");
    }
    let has_row = url.contains("{y}") || url.contains("{-y}");
    require(key, is_http(url) && url.contains("{x}") && has_row, "must be an http or https URL with {z}, {x} and {y}")?;
    let filled = ["{z}", "{x}", "{y}", "{-y}"].iter().fold(url.clone(), |url, place| url.replace(place, ""));
    require(key, !filled.contains('{'), "has a {placeholder} other than {z}, {x}, {y} and {-y}; fill it in")?;
    let Some(max_level) = remote.max_level else {
        return fail(key, "is a tile service, so give it as { url = \"...\", max_level = N }".to_owned());
    };
    within(&format!("{key}.max_level"), [max_level], 0.0, 24.0)?;
    within(&format!("{key}.min_level"), remote.min_level, 0.0, max_level.into())?;
    let is_tile_size = |size: u32| (16..=1025).contains(&size) && (size & !1).is_power_of_two();
    let sizes = "must be a power of two from 16 to 1024, or one more";
    require(&format!("{key}.tile_size"), remote.tile_size.is_none_or(is_tile_size), sizes)
}

fn layer(index: usize, layer: &LayerSettings) -> Result<(), Problem> {
    let key = |name| format!("layer.{index}.{name}");
    source(&key("source"), &layer.source)?;
    within(&key("opacity"), [layer.opacity], 0.0, 1.0)?;
    within(&key("range"), layer.range.into_iter().flatten(), -1e30, 1e30)?;
    require(&key("range"), layer.range.is_none_or(|[first, last]| first != last), "must have two different ends")?;
    require(&key("nodata"), layer.nodata.is_none_or(f64::is_finite), "must be a number; NaN is always a void")
}

fn material(index: usize, material: &MaterialSettings) -> Result<(), Problem> {
    let key = |name| format!("material.{index}.{name}");
    if let Some(url) = material.files().find(|file| is_url(&file.to_string_lossy())) {
        return fail(&format!("material.{index}"), format!("names {}; download it, and name the file", url.display()));
    }
    within(&key("size"), [material.size], 0.01, 1e6)?;
    rising_range(&key("height"), material.height)?;
    within(&key("slope"), material.slope.into_iter().flatten(), 0.0, 90.0)?;
    rising_range(&key("slope"), material.slope)
}

fn vector(index: usize, vector: &VectorSettings) -> Result<(), Problem> {
    let key = |name| format!("vector.{index}.{name}");
    local_file(&key("source"), &vector.source)?;
    within(&key("width"), [vector.width], 0.0, MAX_LINE_PX)?;
    within(&key("size"), [vector.size], 0.0, MAX_DOT_PX)
}

fn model(index: usize, model: &ModelSettings) -> Result<(), Problem> {
    let key = |name: &str| format!("model.{index}.{name}");
    local_file(&key("source"), &model.source)?;
    require(&format!("model.{index}"), !model.poses().is_empty(), "needs a position, or a path")?;
    within(&key("scale"), [model.scale], 1e-6, 1e6)?;
    for (name, angle) in [("heading", model.heading), ("pitch", model.pitch), ("roll", model.roll)] {
        within(&key(name), [angle], -MAX_ANGLE_DEG, MAX_ANGLE_DEG)?;
    }
    within(&key("position"), model.position.iter().flat_map(Target::numbers).copied(), -MAX_METRES, MAX_METRES)?;
    for (step, pose) in model.path.iter().enumerate() {
        let key = |name| key(&format!("path.{step}.{name}"));
        within(&key("time"), [pose.time], 0.0, LONGEST_PATH_S)?;
        require(
            &key("time"),
            step == 0 || model.path[step - 1].time < pose.time,
            "must be later than the pose before",
        )?;
        within(&key("position"), pose.position.numbers().iter().copied(), -MAX_METRES, MAX_METRES)?;
        for (name, angle) in [("heading", pose.heading), ("pitch", pose.pitch), ("roll", pose.roll)] {
            within(&key(name), angle, -MAX_ANGLE_DEG, MAX_ANGLE_DEG)?;
        }
    }
    Ok(())
}

fn scatter(index: usize, scatter: &ScatterSettings) -> Result<(), Problem> {
    let key = |name| format!("scatter.{index}.{name}");
    if let Some(url) = scatter.files().find(|file| is_url(&file.to_string_lossy())) {
        return fail(&format!("scatter.{index}"), format!("names {}; download it, and name the file", url.display()));
    }
    within(&key("density"), [scatter.density], 0.0, 1e6)?;
    within(&key("scale"), scatter.scale, 1e-6, 1e6)?;
    require(&key("scale"), scatter.scale[0] <= scatter.scale[1], "must be [least, most]")?;
    rising_range(&key("height"), scatter.height)?;
    within(&key("slope"), scatter.slope.into_iter().flatten(), 0.0, 90.0)?;
    rising_range(&key("slope"), scatter.slope)
}

fn scenery(scene: &Scene) -> Result<(), Problem> {
    at_most("model", scene.model.len(), MAX_MODELS)?;
    scene.model.iter().enumerate().try_for_each(|(index, each)| model(index, each))?;
    at_most("scatter", scene.scatter.len(), MAX_SCATTERS)?;
    scene.scatter.iter().enumerate().try_for_each(|(index, each)| scatter(index, each))?;
    at_most("material", scene.material.len(), MAX_MATERIALS)?;
    scene.material.iter().enumerate().try_for_each(|(index, each)| material(index, each))?;
    within("view.base_depth", scene.view.base_depth, 0.0, MAX_METRES)?;
    let Some(water) = &scene.water else { return Ok(()) };
    within("water.level", [water.level], -1e8, 1e8)?;
    within("water.clarity", [water.clarity], 0.01, 1e6)?;
    require("water.color", water.color.is_opaque(), "must be opaque; water.clarity says how far one sees into it")
}

fn glsl_name(key: &str, name: &str) -> Result<(), Problem> {
    let is_name = name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && name.len() <= LONGEST_NAME;
    require(
        key,
        is_name,
        &format!("is no name for GLSL; give up to {LONGEST_NAME} letters, digits and _, a letter first"),
    )
}

fn user_shaders(Scene { shader, pass, .. }: &Scene) -> Result<(), Problem> {
    at_most("shader.params", shader.params.len(), MAX_PARAMS)?;
    for (name, param) in &shader.params {
        let key = format!("shader.params.{name}");
        glsl_name(&key, name)?;
        let has_glsl_type = matches!(param, Param::Number(_)) || (2..=4).contains(&param.numbers().len());
        require(&key, has_glsl_type, "must be a number, or a list of two to four")?;
        within(&key, param.numbers().iter().copied(), -1e30, 1e30)?;
    }
    at_most("shader.textures", shader.textures.len(), MAX_USER_TEXTURES)?;
    for (name, file) in &shader.textures {
        let key = format!("shader.textures.{name}");
        glsl_name(&key, name)?;
        local_file(&key, file)?;
    }
    at_most("pass", pass.len(), MAX_USER_PASSES)?;
    for (index, own) in pass.iter().enumerate() {
        let key = format!("pass.{index}");
        require(&key, !is_url(&own.shader.to_string_lossy()), "names a URL; download it, and read it first")?;
        let name = own.name();
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
        let complaint = format!("is called {name:?}; give it a name of up to {LONGEST_NAME} letters, digits, _ and -");
        require(&key, is_plain && (1..=LONGEST_NAME).contains(&name.len()), &complaint)?;
        let is_new = pass[..index].iter().all(|earlier| earlier.name() != name);
        require(&key, is_new, &format!("is called {name:?}, as an earlier one is; give it a name of its own"))?;
    }
    Ok(())
}

fn sources(scene: &Scene) -> Result<(), Problem> {
    let terrain = &scene.terrain;
    terrain.source.iter().try_for_each(|each| source("terrain.source", each))?;
    terrain.color.iter().try_for_each(|each| source("terrain.color", each))?;
    terrain.color_overlays.iter().try_for_each(|each| source("terrain.color_overlays", each))?;
    at_most("layer", scene.layer.len(), MAX_LAYERS)?;
    at_most("vector", scene.vector.len(), MAX_VECTORS)?;
    scene.vector.iter().enumerate().try_for_each(|(index, each)| vector(index, each))?;
    scene.layer.iter().enumerate().try_for_each(|(index, each)| layer(index, each))
}

pub fn is_unit_quaternion(numbers: [f64; 4]) -> bool {
    (glam::DVec4::from(numbers).length() - 1.0).abs() <= QUATERNION_SLACK
}

fn orientation(key: &str, numbers: Option<[f64; 4]>) -> Result<(), Problem> {
    require(key, numbers.is_none_or(is_unit_quaternion), "must be a quaternion [x, y, z, w] of length 1")
}

fn optics(scene: &Scene) -> Result<(), Problem> {
    let camera = &scene.camera;
    let [narrowest_deg, widest_deg] = FIELDS_DEG;
    within("camera.fov", [camera.fov], narrowest_deg, widest_deg)?;
    let optics = scene.optics();
    if camera.intrinsics.is_some() {
        let key = "camera.intrinsics";
        let fields_deg = (optics.size_px.as_dvec2() / 2.0 / optics.focal_px).map(|half| 2.0 * half.atan().to_degrees());
        let is_in_range = fields_deg.min_element() > 0.0
            && fields_deg.max_element() >= narrowest_deg * 0.999
            && fields_deg.max_element() <= widest_deg
            && fields_deg.is_finite();
        let range = format!("must give a field of {narrowest_deg} to {widest_deg} degrees; fx and fy are in pixels");
        require(key, is_in_range, &range)?;
        require(
            key,
            (0.25..=4.0).contains(&(optics.focal_px.x / optics.focal_px.y)),
            "must have fx within 4 times fy",
        )?;
        let off_middle = (optics.principal_px - optics.size_px.as_dvec2() / 2.0) / optics.focal_px;
        require(key, off_middle.length() <= 2.0, "must have cx and cy within two focal lengths of the frame's middle")?;
    }
    let key = "camera.distortion";
    require(key, matches!(camera.distortion.len(), 0 | 4 | 5), "must be [k1, k2, p1, p2, k3], or the first four")?;
    within(key, optics.distortion, -1e12, 1e12)?;
    let [columns, rows] = scene.window.size;
    let folds = format!("folds over within a frame of {columns} x {rows}; check it, the intrinsics and window.size");
    require(key, optics.is_pinhole() || optics.field().is_some(), &folds)
}

fn light(scene: &Scene) -> Result<(), Problem> {
    if let Some(hapke) = scene.view.hapke {
        within("view.hapke.w", [hapke.w], 0.001, 1.0)?;
        within("view.hapke.b", [hapke.b], -1.5, 1.5)?;
        within("view.hapke.c", [hapke.c], -1.0, 2.0)?;
        within("view.hapke.b0", [hapke.b0], 0.0, 10.0)?;
        within("view.hapke.h", [hapke.h], 0.0001, 10.0)?;
        within("view.hapke.theta", [hapke.theta], 0.0, 60.0)?;
    }
    let Some(sensor) = &scene.sensor else { return Ok(()) };
    within("sensor.blur", [sensor.blur], 0.0, 32.0)?;
    within("sensor.exposure", [sensor.exposure], 0.0, 1e9)?;
    within("sensor.full_well", [sensor.full_well], 1.0, 1e9)?;
    within("sensor.read_noise", [sensor.read_noise], 0.0, 1e9)?;
    within("sensor.bits", [sensor.bits], 1.0, 16.0)
}

/// Returns the first problem that it finds.
pub fn validate(scene: &Scene) -> Result<(), Problem> {
    let Scene { terrain, lod, streaming, gpu, window, view, sun, camera, path, .. } = scene;
    sources(scene)?;
    scenery(scene)?;
    user_shaders(scene)?;
    within("terrain.radius", terrain.radius, 1.0, 1e9)?;
    within("terrain.spacing", terrain.spacing, 1e-4, 1e6)?;
    rising_range("terrain.height_range", terrain.height_range)?;
    within("terrain.size", terrain.size.into_iter().flatten(), 2.0, f64::from(u32::MAX))?;
    require(
        "terrain.nodata",
        terrain.nodata_marker().is_none_or(f64::is_finite),
        "must be a number; NaN is always a void",
    )?;
    height_unit("terrain.unit", terrain.unit.as_deref())?;
    for (index, each) in terrain.overlays.iter().enumerate() {
        overlay(index, each)?;
    }
    within("terrain.color_west", [terrain.color_west], -360.0, 360.0)?;
    within("terrain.exaggeration", [terrain.exaggeration], 0.001, 1000.0)?;
    within("terrain.detail", terrain.detail, 0.0, 4.0)?;

    within("lod.pixel_error", [lod.pixel_error], 0.05, 1000.0)?;
    within("lod.cell_pixels", [lod.cell_pixels], 1.0, 1000.0)?;
    within("lod.base_distance", lod.base_distance, 1e-4, MAX_METRES)?;
    within("lod.multiplier", [lod.multiplier], 1.0, 16.0)?;
    within("lod.morph_start_ratio", [lod.morph_start_ratio], 0.05, 0.99)?;
    within("lod.max_level", lod.max_level, 0.0, MAX_LEVEL.into())?;
    require("lod.grid", lod.grid.is_none_or(|grid| GRID_CELLS.contains(&grid)), "must be 16, 32 or 64")?;
    within("lod.texel_pixels", [lod.texel_pixels], 0.25, 64.0)?;

    within("streaming.memory_mb", [streaming.memory_mb], 4.0, 1_048_576.0)?;
    within("streaming.uploads_per_frame", [streaming.uploads_per_frame], 1.0, 256.0)?;
    within("streaming.delay_ms", [streaming.delay_ms], 0.0, 10_000.0)?;
    within("streaming.fade_seconds", [streaming.fade_seconds], 0.0, 60.0)?;
    within("streaming.timeout_seconds", [streaming.timeout_seconds], 0.1, 600.0)?;
    within("gpu.frames_in_flight", [gpu.frames_in_flight], 1.0, 8.0)?;
    let lacks_fragments = gpu.shading == Shading::Forward && gpu.rasterizer != Rasterizer::Hardware;
    require("gpu.rasterizer", !lacks_fragments, "must be \"hardware\" where gpu.shading is \"forward\"")?;
    within("window.size", window.size, 1.0, MAX_IMAGE_SIDE.into())?;

    rising_range("view.ramp", view.ramp)?;
    within("view.contours", [view.contours], 0.0, MAX_METRES)?;
    within("view.graticule", [view.graticule], 0.0, MAX_METRES)?;
    within("view.haze", [view.haze], 0.0, 100.0)?;
    within("view.aerial_perspective", [view.aerial_perspective], 0.0, 1.0)?;
    within("view.grain", view.grain, 0.0, 4.0)?;
    within("view.time", [view.time], 0.0, LONGEST_PATH_S)?;
    within("view.exposure", [view.exposure], -16.0, 16.0)?;
    within("view.normal_strength", [view.normal_strength], 0.0, 100.0)?;
    within("view.samples", view.samples, 1.0, 64.0)?;
    within("sun.azimuth", [sun.azimuth], -360.0, 360.0)?;
    within("sun.elevation", [sun.elevation], -90.0, 90.0)?;
    within("sun.position", sun.position.map(|[lon, _]| lon), -360.0, 360.0)?;
    within("sun.position", sun.position.map(|[_, lat]| lat), -90.0, 90.0)?;

    light(scene)?;
    optics(scene)?;
    within("camera.roll", camera.roll, -MAX_ANGLE_DEG, MAX_ANGLE_DEG)?;
    orientation("camera.orientation", camera.orientation)?;
    within("camera.position", camera.position.into_iter().flatten(), -MAX_METRES, MAX_METRES)?;
    within("camera.heading", camera.heading, -MAX_ANGLE_DEG, MAX_ANGLE_DEG)?;
    within("camera.pitch", camera.pitch, -90.0, 90.0)?;
    within("camera.target", camera.target.iter().flat_map(Target::numbers).copied(), -MAX_METRES, MAX_METRES)?;
    for (index, pose) in path.iter().enumerate() {
        let key = |name| format!("path.{index}.{name}");
        within(&key("time"), [pose.time], 0.0, LONGEST_PATH_S)?;
        require(&key("time"), index == 0 || path[index - 1].time < pose.time, "must be later than the pose before")?;
        within(&key("position"), pose.position, -MAX_METRES, MAX_METRES)?;
        within(&key("heading"), [pose.heading], -MAX_ANGLE_DEG, MAX_ANGLE_DEG)?;
        within(&key("pitch"), [pose.pitch], -90.0, 90.0)?;
        within(&key("target"), pose.target.iter().flat_map(Target::numbers).copied(), -MAX_METRES, MAX_METRES)?;
        within(&key("roll"), pose.roll, -MAX_ANGLE_DEG, MAX_ANGLE_DEG)?;
        orientation(&key("orientation"), pose.orientation)?;
        within(&key("fov"), pose.fov, FIELDS_DEG[0], FIELDS_DEG[1])?;
        let zooms_calibrated = pose.fov.is_some() && camera.is_calibrated();
        require(&key("fov"), !zooms_calibrated, "cannot zoom a camera that has intrinsics or distortion")?;
    }
    Ok(())
}
