//! `[shader]` and `[[pass]]`: what they are given, against the test's own camera.

use glam::{DVec2, DVec3};

use crate::support::*;

const SLOPE: &str = "[terrain]\nsource = 'map.r32'\nspacing = 10\n[window]\nsize = [64, 48]\n\
    [view]\nlit = false\nsamples = 1\ntime = 3.0\n";

fn pass(body: &str) -> String {
    format!(
        "#version 450\n#define READS_NEIGHBOURS\n#include \"user/pass.glsl\"\n#include \"beside.glsl\"\n\
         layout(local_size_x = 5, local_size_y = 3) in;\nvoid main() {{\nivec2 pixel = ivec2(gl_GlobalInvocationID.xy);\n\
         if (!isInFrame(pixel)) return;\n{body}\n}}"
    )
}

/// It rises 1 m in 4 to the east.
fn lab_with_slope() -> Lab {
    let lab = Lab::new();
    Grid::new(65, 65, |x, _| 2.5 * x).save(&lab, "map.r32");
    lab.write("beside.glsl", "const float MAP = 255.0;");
    lab
}

fn srgb_code(linear: f64) -> f64 {
    255.0 * (1.055 * linear.powf(1.0 / 2.4) - 0.055)
}

#[test]
fn the_hook_has_its_place_its_inputs_and_any_names() {
    let lab = lab_with_slope();
    std::fs::create_dir_all(lab.path("mine/hooks")).unwrap();
    let hook = "#define NO_SLOT 1\nconst float SNOW = 640.0, PI = 1.0, PLANE = 0.0;\nvec3 position;\nstruct Surface { float a; };\n\
        float lerp(float a, float b, float c) { return a; }\n\
        vec3 customAlbedo(vec3 albedo, GroundPoint ground) {\n\
        if (ground.fromEye.x < 0.0) return vec3(ground.position.xy / SNOW, texture(look, ground.uv).r);\n\
        return vec3(-ground.normal.x, ground.timeS * params.layers, params.tint.z);\n}";
    lab.write("mine/hooks/material.glsl", hook);
    let north_is_white = image::GrayImage::from_fn(8, 64, |_, row| [if row < 32 { 255 } else { 64 }].into());
    north_is_white.save(lab.path("mask.png")).unwrap();
    let inputs = "[shader]\nparams = { layers = 0.9, tint = [0, 0, 0.6] }\ntextures = { look = 'mask.png' }";
    lab.write("scene.toml", format!("gpu.shaders = 'mine'\n{SLOPE}{inputs}"));
    let camera = Camera::new([320.0, 320.0, 400.0], 0.0, -90.0);
    for shading in ["compute", "forward"] {
        let frame = lab.render_unshadowed(&format!(
            "scene.toml {camera} --set gpu.shading={shading} --set shader.params.layers=0.1"
        ));
        for pixel in [[10.5, 8.5], [20.5, 40.5]].map(DVec2::from) {
            let seen = frame.seen(camera, pixel);
            let expected = [seen.x / 640.0, seen.y / 640.0, if seen.y > 320.0 { 1.0 } else { 64.0 / 255.0 }];
            assert_near(&frame.color(pixel).to_array(), &expected.map(srgb_code), 1.0);
        }
        let expected = [0.25 / 0.25f64.hypot(1.0), 0.3, 0.6];
        assert_near(&frame.color([50.5, 20.5].into()).to_array(), &expected.map(srgb_code), 1.0);
    }
}

#[test]
fn passes_run_in_their_order_with_the_depth_and_the_camera() {
    let lab = lab_with_slope();
    let place =
        "vec3 at = positionAt(pixel);\nimageStore(picture, pixel, vec4(at.xy + 100.0, heightAt(at), MAP) / MAP);";
    lab.write("place.comp", pass(place));
    lab.write("mirror.comp", pass("imageStore(picture, pixel, texelFetch(before, camera.sizePx - 1 - pixel, 0));"));
    let passes =
        "[[pass]]\nshader = 'place.comp'\nafter = 'resolve'\n[[pass]]\nshader = 'mirror.comp'\nafter = 'resolve'";
    lab.write("scene.toml", format!("{SLOPE}{passes}"));
    let camera = Camera::new([320.0, 320.0, 150.0], 30.0, -75.0);
    let frame = lab.render_unshadowed(&format!("scene.toml {camera}"));
    for pixel in frame.pixels() {
        let expected = frame.seen(camera, pixel) - DVec3::new(220.0, 220.0, 0.0);
        assert_near(&frame.color(DVec2::new(64.0, 48.0) - pixel).to_array(), &expected.to_array(), 0.7);
    }
}

#[test]
fn a_pass_that_cannot_run_is_refused_with_its_cause() {
    let lab = lab_with_slope();
    let render = |keys: &str| {
        lab.write("scene.toml", format!("{SLOPE}{keys}"));
        "tharsis render scene.toml -o a.png"
    };
    let own = "[[pass]]\nshader = 'own.comp'\n";
    for (text, words) in [
        (pass("nonsense;"), "own.comp:9"),
        (pass("").replace("#version 450", ""), "must begin with #version 450"),
        (pass("before;").replace("#define", "//"), "#define READS_NEIGHBOURS"),
        (pass("").replace("= 5", "= 1000"), "too large"),
        (pass("") + "struct Both { mat2 a; vec3 b[2]; }; shared Both all[9000];", "360000 bytes of shared memory"),
        (pass("").replace("_y = 3", "_z = 3"), "local_size_z"),
        (pass("") + "layout(binding = 0) uniform Other { float more; };", "a binding 0"),
    ] {
        lab.write("own.comp", text);
        lab.refuses(render(own), &[words]);
    }
    lab.write("own.comp", pass(""));
    lab.refuses(render(&own.repeat(2)), &["as an earlier one is"]);
    lab.refuses(render(&own.repeat(9)), &["may have 8"]);
    lab.refuses(render("[pass]\nshader = 'own.comp'"), &["[[two brackets]]"]);
    lab.refuses(render(&format!("{own}[shader]\nparams = {{ sample = 1 }}")), &["rename it in the scene's [shader]"]);
    std::fs::create_dir_all(lab.path("mine/hooks")).unwrap();
    lab.write("mine/hooks/material.glsl", "vec3 customAlbedo(vec3 albedo, GroundPoint ground) { return albedo;\n");
    lab.refuses(render("[gpu]\nshaders = 'mine'"), &["your hooks/material.glsl has an open brace"]);
    lab.refuses(render(&format!("{own}name = 'shade'")), &["as a built-in one is"]);
    lab.refuses(render(&format!("{own}after = 'terrain'")), &["atmosphere"]);
    lab.refuses(render("[[pass]]\nshader = 'gone.comp'"), &["gone.comp"]);
    lab.refuses(render("[shader]\nparams = { 'a;b' = 1 }"), &["no name for GLSL"]);
    lab.refuses(render("[shader]\nparams = { a = [1, 2, 3, 4, 5] }"), &["two to four"]);
    assert_has(&lab.ok(render("[shader]\nparams = { typo = 1 }")).err, &["shader.params.typo has no effect"]);
}

#[test]
fn the_shipped_shaders_show_in_a_report_and_in_a_capture() {
    let lab = lab_with_slope();
    let example = |name: &str| {
        let on_slope = "--set terrain.source=map.r32 --set view.shadows=false --set window.size=[32,24]";
        format!("{}/assets/shaders/{name}.toml {on_slope} --set camera.position=[30,0,200]", env!("CARGO_MANIFEST_DIR"))
    };
    let printed = lab.ok(&format!("tharsis bench {} --still 1 --csv a.csv --trace trace.json", example("print"))).out;
    assert_has(&printed, &["gpu fog", "gpu print", "with your fog.comp"]);
    assert!(column_of(&lab.text("a.csv"), "gpu_fog_ms")[0] > 0.0 && lab.text("trace.json").contains("\"fog\""));
    assert!(!lab.ok(&format!("tharsis render {} -o a.png", example("snow"))).err.contains("no effect"));

    lab.ok(&format!("tharsis capture {} -o a.rdc", example("fog")));
    lab.write("read_capture.py", include_str!("support/read_capture.py"));
    assert_has(&lab.ok("/usr/bin/python3 read_capture.py a.rdc fog").out, &["shareInFog", "fog.comp:12"]);
}
