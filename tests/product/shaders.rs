//! Users' own shaders, in every command and in the window.

use crate::support::*;

const MAP: &str = "map.r32 --set terrain.spacing=10 --set window.size=[96,64] --set window.panel=false";
const GREEN: &str =
    "vec3 customAlbedo(vec3 albedo, GroundPoint ground) {\n    vec3 lawn = vec3(0, 1, 0);\n    return lawn;\n}\n";

fn lab_with_shaders() -> Lab {
    let lab = Lab::new();
    Grid::fractal(65, 2, 0.3).save(&lab, "map.r32");
    assert_has(&lab.ok("tharsis shaders mine").out, &["hooks/material.glsl", "gpu.shaders"]);
    lab
}

fn is_green(frame: &Frame) -> bool {
    let color = frame.color([48.0, 36.0].into());
    color.y > 1.5 * color.x.max(color.z)
}

#[test]
fn a_changed_material_is_drawn_and_reported() {
    let lab = lab_with_shaders();
    let mine = format!("{MAP} --set gpu.shaders=mine");
    let built_in = lab.render_unshadowed(MAP);
    assert!(!is_green(&built_in) && lab.render_unshadowed(&mine).differing(&built_in, 0.0) == 0);

    lab.write("mine/hooks/material.glsl", GREEN);
    assert_has(&lab.ok("tharsis shaders mine").err, &["kept", "material.glsl"]);
    for shading in ["compute", "forward"] {
        assert!(is_green(&lab.render_unshadowed(&format!("{mine} --set gpu.shading={shading}"))), "{shading}");
    }
    lab.ok(&format!("tharsis bench {mine} --still 1 --json a.json"));
    let report = lab.json("a.json");
    assert_eq!(report["shaders"].as_object().unwrap().keys().collect::<Vec<_>>(), ["hooks/material.glsl"]);
    assert_has(&lab.ok("tharsis compare a.json a.json").out, &["with its own hooks/material.glsl"]);
}

#[test]
fn a_capture_has_the_names_and_lines_of_a_changed_material() {
    let lab = lab_with_shaders();
    lab.write("mine/hooks/material.glsl", GREEN);
    lab.ok(&format!("tharsis capture {MAP} --set gpu.shaders=mine -o a.rdc"));
    lab.write("read_capture.py", include_str!("support/read_capture.py"));
    let listing = lab.ok("/usr/bin/python3 read_capture.py a.rdc shade").out;
    let shader: serde_json::Value = serde_json::from_str(&listing).unwrap();
    assert_has(shader["disassembly"].as_str().unwrap(), &["lawn", "customAlbedo"]);
    assert_has(&shader["lines"].to_string(), &["mine/hooks/material.glsl:2", "shade/lighting.glsl:"]);
}

#[test]
fn a_faulty_shader_is_refused_with_its_file_and_line_and_a_stray_is_named() {
    let lab = lab_with_shaders();
    let render = format!("tharsis render {MAP} --set gpu.shaders=mine -o a.png");
    lab.write("mine/hooks/material.glsl", GREEN.replace("return lawn", "return meadow"));
    lab.refuses(&render, &["hooks/material.glsl:3", "meadow"]);
    std::fs::remove_file(lab.path("mine/hooks/material.glsl")).unwrap();
    lab.write("mine/material.glsl", GREEN);
    assert_has(&lab.ok(&render).err, &["has no effect", "hooks/material.glsl"]);
    lab.write("mine/common/pixel.glsl", lab.text("mine/common/pixel.glsl").replace("= WORKGROUP_WIDTH", "= 4"));
    lab.refuses(&render, &["common/pixel.glsl", "local_size of [4, 16, 1]"]);
    lab.refuses(&render.replace("=mine", "=yours"), &["gpu.shaders", "not a folder"]);
}

#[test]
fn the_window_reloads_a_shader_and_outlives_a_broken_one() {
    let lab = lab_with_shaders();
    let desktop = Desktop::new(&lab);
    let (mut viewer, window) = desktop.open(&format!("tharsis {MAP} --set gpu.shaders=mine --set gpu.validation=true"));
    desktop.ok("xdotool key F2");
    viewer.wait_for("screenshot-1.png");
    assert!(!is_green(&Frame::read(&lab.path("screenshot-1.png"), None)));
    lab.write("mine/hooks/material.glsl", "nonsense");
    viewer.wait_for("error:");
    lab.write("mine/hooks/material.glsl", GREEN);
    viewer.wait_for("reloaded the shaders");
    wait_until("the ground to turn green", || is_green(&desktop.screenshot(&window)));
    desktop.ok("xdotool key Escape");
    viewer.finish().succeeded();
}
