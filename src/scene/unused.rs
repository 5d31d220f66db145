//! Finds keys that are set, and that other keys or the terrain leave without effect.
//!
//! Those of `[terrain]` depend on the files, so the import finds them.

use super::{Atmosphere, PathPose, RangeRule, Rasterizer, Reflectance, Scene, Shading, Style};
use crate::geo::Body;

/// One warning for each such key. A key at its default counts as not set, since saved scenes hold every key.
/// `body` is `None` unless the terrain has longitudes and latitudes.
pub fn unused_keys(scene: &Scene, on_globe: bool, body: Option<Body>) -> Vec<String> {
    let has_names = matches!(body, Some(Body::Mars | Body::Moon));
    let Scene { lod, gpu, view, sun, camera, .. } = scene;
    let usual = Scene::default();
    let mut warnings = Vec::new();
    let mut check = |key: &str, is_set: bool, has_effect: bool, reason: &str| {
        if is_set && !has_effect {
            warnings.push(format!("{key} has no effect {reason}"));
        }
    };

    let by_error = lod.ranges == RangeRule::Error;
    let by_screen = lod.ranges == RangeRule::Screen;
    let by_distance = lod.ranges == RangeRule::Distance;
    let needs_distance = "unless lod.ranges is \"distance\"";
    check("lod.pixel_error", lod.pixel_error != usual.lod.pixel_error, by_error, "unless lod.ranges is \"error\"");
    check("lod.cell_pixels", lod.cell_pixels != usual.lod.cell_pixels, by_screen, "unless lod.ranges is \"screen\"");
    check("lod.base_distance", lod.base_distance.is_some(), by_distance, needs_distance);
    check("lod.multiplier", lod.multiplier != usual.lod.multiplier, by_distance, needs_distance);

    let in_compute = gpu.shading == Shading::Compute;
    check("gpu.reuse_depth", gpu.reuse_depth == Some(false), in_compute, "unless gpu.shading is \"compute\"");

    let draws_depth = in_compute && gpu.rasterizer == Rasterizer::Hardware;
    let needs_draws = "unless gpu.rasterizer is \"hardware\" and gpu.shading is \"compute\"";
    check("gpu.cull_triangles", gpu.cull_triangles == Some(true), draws_depth, needs_draws);

    let has_air = view.atmosphere != Some(Atmosphere::None);
    let needs_air = "while view.atmosphere is \"none\"";
    check("view.haze", view.haze != usual.view.haze, has_air, needs_air);
    check("view.aerial_perspective", view.aerial_perspective != usual.view.aerial_perspective, has_air, needs_air);
    check("view.ramp", view.ramp.is_some(), view.style != Style::Slope, "while view.style is \"slope\"");
    check("view.ramp", view.ramp.is_some(), !view.fit_ramp || view.style != Style::Height, "beside view.fit_ramp");
    check("view.fit_ramp", view.fit_ramp, view.style == Style::Height, "unless view.style is \"height\"");
    check("view.labels", view.labels, has_names, "on a terrain that is not known to be on Mars or the Moon");

    check("view.base", view.base, !on_globe, "on a globe");
    check("view.base_depth", view.base_depth.is_some(), view.base, "unless view.base is true");
    check("water.endless", scene.water.as_ref().is_some_and(|water| water.endless), !on_globe, "on a globe");
    for (index, material) in scene.material.iter().enumerate() {
        let key = format!("material.{index}.normal_convention");
        check(&key, material.normal_convention.is_some(), material.normal.is_some(), "without a normal map");
        let lies_everywhere = material.mask.is_none() && material.height.is_none() && material.slope.is_none();
        let hidden = format!("under material.{index}, which has no mask, height or slope; put that one first");
        check("material.0", index > 0, !lies_everywhere, &hidden);
    }

    for (index, model) in scene.model.iter().enumerate() {
        check(&format!("model.{index}.position"), model.position.is_some(), model.path.is_empty(), "beside its path");
    }

    let knows_sun = body.is_some_and(|body| body != Body::Other);
    let needs_body = "on a terrain that is not known to be on Mars, the Moon or Earth";
    check("sun.time", sun.time.is_some(), knows_sun, needs_body);
    check("path.sun_time", scene.path.iter().any(|pose| pose.sun_time.is_some()), knows_sun, needs_body);
    let is_timed = knows_sun && sun.time.is_some();
    let needs_degrees = "on a plane that is not georeferenced; set sun.azimuth and sun.elevation";
    check("sun.position", sun.position.is_some(), body.is_some(), needs_degrees);
    check("sun.position", sun.position.is_some(), !is_timed, "beside sun.time");
    let sun_is_placed = is_timed || body.is_some() && sun.position.is_some();
    let placed_by = if is_timed { "beside sun.time" } else { "beside sun.position" };
    check("sun.azimuth", sun.azimuth != usual.sun.azimuth, !sun_is_placed, placed_by);
    check("sun.elevation", sun.elevation != usual.sun.elevation, !sun_is_placed, placed_by);

    let uses_position = camera.position.is_some() && camera.place.is_none();
    check("camera.position", camera.position.is_some(), uses_position, "beside camera.place");
    check("camera.above_ground", camera.above_ground, uses_position, "without camera.position");
    let follows_path = camera.position.is_none() && camera.place.is_none() && !scene.path.is_empty();
    let on_path = "where the path gives the first view; set camera.position too";
    check("camera.heading", camera.heading.is_some(), !follows_path, on_path);
    check("camera.pitch", camera.pitch.is_some(), !follows_path, on_path);
    check("camera.target", camera.target.is_some(), !follows_path, on_path);
    check("camera.roll", camera.roll.is_some(), !follows_path, on_path);
    check("camera.orientation", camera.orientation.is_some(), !follows_path, on_path);
    let has_angles = camera.heading.or(camera.pitch).or(camera.roll).is_some() || camera.target.is_some();
    check("a heading, pitch, roll or target", has_angles, camera.orientation.is_none(), "beside camera.orientation");
    let turns_twice = |pose: &PathPose| {
        let has_angles = pose.heading != 0.0 || pose.pitch != 0.0 || pose.roll.is_some() || pose.target.is_some();
        has_angles && pose.orientation.is_some()
    };
    check("a heading, pitch, roll or target", scene.path.iter().any(turns_twice), false, "beside path.orientation");
    let is_pinhole = scene.optics().is_pinhole();
    for (key, is_set) in [("view.legend", view.legend), ("view.scale_bar", view.scale_bar)] {
        check(key, is_set, is_pinhole, "with distortion, or with pixels that are not square");
        check(key, is_set, scene.sensor.is_none(), "beside [sensor]");
    }
    check("view.exposure", view.exposure != 0.0, scene.sensor.is_none(), "beside [sensor]; set sensor.exposure");
    let may_be_hapke = view.reflectance.map_or(has_names, |reflectance| reflectance == Reflectance::Hapke);
    check("view.hapke", view.hapke.is_some(), may_be_hapke, "unless view.reflectance is \"hapke\"");
    check("camera.heading", camera.heading.is_some(), camera.target.is_none(), "beside camera.target");
    check("camera.pitch", camera.pitch.is_some(), camera.target.is_none(), "beside camera.target");
    warnings
}
