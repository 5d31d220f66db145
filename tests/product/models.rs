//! Models and scattered things, against rays that meet a box.

use glam::{DMat3, DVec2, DVec3};
use serde_json::{Value, json};

use crate::support::*;

const MARS: f64 = 3_396_190.0;
const RASTERIZERS: [&str; 3] = ["hardware", "compute", "batched"];
const PLAIN: &str =
    "--set window.size=[160,120] --set view.samples=1 --set view.atmosphere=none --set view.occlusion=false";

/// Along glTF's x, y and z. The origin is the middle of its bottom.
const SIZE_M: DVec3 = DVec3::new(0.5, 0.9, 0.8);

/// `box.gltf` and the files beside it. Each side shows the whole of any texture, with its top up.
fn write_box(lab: &Lab, material: Value) {
    let mut numbers = Vec::new();
    for (right, up) in [(DVec3::X, DVec3::Y), (DVec3::Z, DVec3::Y), (DVec3::X, DVec3::Z)] {
        for right in [right, -right] {
            for [u, v] in [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 1.0], [1.0, 0.0], [0.0, 0.0]] {
                let corner = (right * (u - 0.5) + up * (0.5 - v) + right.cross(up) / 2.0 + DVec3::Y / 2.0) * SIZE_M;
                numbers.extend([corner.x, corner.y, corner.z, u, v]);
            }
        }
    }
    write_model(lab, "box", &numbers, material);
}

/// `numbers` are a position and texture coordinates for each corner of each triangle.
fn write_model(lab: &Lab, name: &str, numbers: &[f64], material: Value) {
    let bytes: Vec<u8> = numbers.iter().flat_map(|&number| (number as f32).to_le_bytes()).collect();
    lab.write(&format!("{name}.bin"), &bytes);
    let corners = numbers.len() / 5;
    let file = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "materials": [material],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "box.png" }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": corners, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 12, "componentType": 5126, "count": corners, "type": "VEC2" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len(), "byteStride": 20 }],
        "buffers": [{ "byteLength": bytes.len(), "uri": format!("{name}.bin") }],
    });
    lab.write(&format!("{name}.gltf"), file.to_string());
}

fn lab_with_a_box() -> Lab {
    let lab = Lab::new();
    write_box(&lab, json!({ "pbrMetallicRoughness": { "metallicFactor": 0 } }));
    Grid::level(65, 0.0).save(&lab, "level.r32");
    lab
}

/// Columns east, north and up.
fn local_frame(camera: Camera) -> DMat3 {
    let up =
        if camera.radius.is_some() { camera.to_world(camera.position).normalize() } else { return DMat3::IDENTITY };
    let east = DVec3::Z.cross(up).normalize();
    DMat3::from_cols(east, up.cross(east), up)
}

fn towards(azimuth_deg: f64, elevation_deg: f64) -> DVec3 {
    let (east, north) = azimuth_deg.to_radians().sin_cos();
    DVec3::new(east, north, elevation_deg.to_radians().tan()).normalize()
}

/// The box, as it stands in the world.
struct Solid {
    origin: DVec3,
    axes: DMat3,
}

impl Solid {
    fn new(camera: Camera, position: DVec3, heading_deg: f64) -> Self {
        let front = towards(heading_deg, 0.0);
        let axes = local_frame(camera) * DMat3::from_cols(DVec3::Z.cross(front), DVec3::Z, front);
        Self { origin: camera.to_world(position), axes }
    }

    fn distance_m(&self, from: DVec3, way: DVec3) -> Option<f64> {
        let from_middle = self.axes.transpose() * (from - self.origin) - DVec3::Y * SIZE_M / 2.0;
        let [first, second] = [-0.5, 0.5].map(|side| (SIZE_M * side - from_middle) / (self.axes.transpose() * way));
        let entry_m = first.min(second).max_element();
        (entry_m > 0.0 && entry_m < first.max(second).min_element()).then_some(entry_m)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shown {
    Solid,
    Shadow,
    Sunlit,
}

/// Each pixel must show what a ray through it, or through one of its neighbours, finds.
#[track_caller]
fn assert_depth_and_shadow(lab: &Lab, terrain: &str, camera: Camera, position: DVec3) {
    let solid = Solid::new(camera, position, 30.0);
    let to_sun = local_frame(camera) * towards(250.0, 40.0);
    let eye = camera.to_world(camera.position);
    let scene = format!("{terrain} {PLAIN} {camera} --set sun.azimuth=250 --set sun.elevation=40");
    let model = format!("--set 'model=[{{source=\"box.gltf\",position={:?},heading=30}}]'", position.to_array());
    let bare = lab.render(&scene);
    let expected = |pixel: DVec2| {
        let ground = camera.to_world(bare.seen(camera, pixel));
        match solid.distance_m(eye, (ground - eye).normalize()).filter(|&along_m| along_m < ground.distance(eye)) {
            Some(along_m) => (Shown::Solid, along_m),
            None if solid.distance_m(ground, to_sun).is_some() => (Shown::Shadow, ground.distance(eye)),
            None => (Shown::Sunlit, ground.distance(eye)),
        }
    };
    for rasterizer in RASTERIZERS {
        let frame = lab.render(&format!("{scene} {model} --set gpu.rasterizer={rasterizer}"));
        let mut counts = [0; 3];
        for pixel in frame.pixels().filter(|pixel| pixel.min_element() > 1.0 && pixel.x < 159.0 && pixel.y < 119.0) {
            let (shown, distance_m) = expected(pixel);
            let around = (0..9).map(|index| pixel + DVec2::new((index % 3).into(), (index / 3).into()) - 1.0);
            if around.map(expected).any(|(other, _)| other != shown) {
                continue;
            }
            counts[shown as usize] += 1;
            let drawn_m = camera.to_world(frame.seen(camera, pixel)).distance(eye);
            assert!((drawn_m - distance_m).abs() < 1e-3, "{rasterizer}, {pixel}: {drawn_m} m, not {distance_m}");
            let light = frame.color(pixel).element_sum() / bare.color(pixel).element_sum();
            let is_right = shown == Shown::Solid || (light < 0.75) == (shown == Shown::Shadow);
            assert!(is_right, "{rasterizer}, {pixel}: {light} of the light, where it should be {shown:?}");
        }
        assert!(counts.iter().all(|&count| count > 400), "{counts:?}");
    }
}

#[test]
fn a_boxs_depth_and_shadow_are_right_within_a_pixel_on_a_plane() {
    let camera = Camera::new([30.0, 30.0, 1.7], 10.0, -45.0);
    assert_depth_and_shadow(&lab_with_a_box(), "level.r32", camera, DVec3::new(30.0, 31.5, 0.0));
}

#[test]
fn a_boxs_depth_and_shadow_are_right_within_a_pixel_two_metres_from_the_eye_on_mars() {
    let lab = lab_with_a_box();
    let terrain = "builtin:mars --set terrain.detail=0";
    // Each look from closer by finds the ground more exactly.
    let mut ground_m = -4000.0;
    for over_ground_m in [2000.0, 20.0] {
        let from_above = Camera::new([137.4, -4.6, ground_m + over_ground_m], 0.0, -90.0).on_globe(MARS);
        let frame = lab.render(&format!("{terrain} {PLAIN} {from_above} --set view.mode=lambert"));
        ground_m = frame.seen(from_above, DVec2::new(80.0, 60.0)).z;
    }
    let camera = Camera::new([137.4, -4.6, ground_m + 1.7], 10.0, -45.0).on_globe(MARS);
    assert_depth_and_shadow(&lab, terrain, camera, DVec3::new(137.4, -4.6 + (1.5 / MARS).to_degrees(), ground_m));
}

#[test]
fn a_texture_stands_upright_on_the_front_and_its_alpha_cuts_holes() {
    let lab = lab_with_a_box();
    let texel = |x: u32, y: u32| match letter_f(f64::from(x) / 100.0, 1.0 - f64::from(y) / 100.0) {
        true => image::Rgba([255, 0, 0, 255]),
        false => image::Rgba([255, 0, 0, 0]),
    };
    image::RgbaImage::from_fn(100, 100, texel).save(lab.path("box.png")).unwrap();
    let surface = json!({ "metallicFactor": 0, "baseColorTexture": { "index": 0 } });
    write_box(&lab, json!({ "pbrMetallicRoughness": surface, "alphaMode": "MASK" }));
    let camera = Camera::new([30.0, 30.0, 0.45], 0.0, 0.0);
    let model = "--set 'model=[{source=\"box.gltf\",position=[30,31.4],heading=180}]'";
    let frame = lab.render(&format!("level.r32 {PLAIN} {camera} {model} --set sun.azimuth=180 --set view.exposure=-2"));
    for index in 0..100 {
        let [x, y] = [index % 10, index / 10].map(|step| f64::from(step) / 10.0 + 0.05);
        let pixel = frame.project(camera, DVec3::new(30.0 + (x - 0.5) * SIZE_M.x, 31.0, y * SIZE_M.y));
        let color = frame.color(pixel);
        assert_eq!((frame.seen(camera, pixel).y - 31.0).abs() < 1e-3, letter_f(x, y), "at {x}, {y}");
        assert_eq!(color.x > 2.0 * color.y + 20.0, letter_f(x, y), "{color} at {x}, {y}");
    }
}

#[test]
fn a_model_follows_its_path_over_the_ground_and_tilts_with_it() {
    let lab = lab_with_a_box();
    Grid::new(65, 65, |x, _| x / 2.0).save(&lab, "slope.r32");
    let camera = Camera::new([30.0, 30.0, 18.0], 0.0, -90.0);
    let path = "path=[{time=0,position=[20,30]},{time=8,position=[60,30]}]";
    let model = format!("--set 'model=[{{source=\"box.gltf\",align=true,{path}}}]'");
    let frame = lab.render(&format!("slope.r32 {PLAIN} {camera} {model} --set view.time=2 --set view.mode=lambert"));
    let top = DVec3::new(30.0, 30.0, 15.0) + DVec3::new(-0.5, 0.0, 1.0).normalize() * SIZE_M.y;
    let seen = frame.seen(camera, frame.project(camera, top));
    assert!(seen.distance(top) < 0.03, "{seen}, not {top}");
}

#[test]
fn scattered_things_have_their_density_stand_on_the_ground_and_keep_to_their_heights() {
    let lab = lab_with_a_box();
    Grid::new(129, 129, |x, _| x / 10.0).save(&lab, "slope.r32");
    let camera = Camera::new([64.0, 64.0, 110.0], 0.0, -90.0);
    let scatter = "--set 'scatter=[{source=\"box.gltf\",density=250,scale=[3,3],height=[6.4,100]}]'";
    let scene = format!("slope.r32 {PLAIN} {camera} {scatter} --set window.size=[240,240] --set view.mode=lambert");
    let frame = lab.render(&scene);
    let points: Vec<DVec3> = frame.ground_pixels().map(|pixel| frame.seen(camera, pixel)).collect();
    let over_ground_m = |point: &DVec3| point.z - point.x / 10.0;
    assert!(points.iter().all(|point| over_ground_m(point) < 3.0 * SIZE_M.y + 0.15));
    assert!(points.iter().all(|point| point.x > 62.0 || over_ground_m(point) < 0.01));

    // Things that fall at random leave bare a share of the ground that falls exponentially with their number.
    let east: Vec<_> = points.iter().filter(|point| point.x > 68.0).collect();
    let bare = east.iter().filter(|point| over_ground_m(point) < 3.0 * SIZE_M.y - 0.15).count() as f64;
    let per_hectare = -(bare / east.len() as f64).ln() / (9.0 * SIZE_M.x * SIZE_M.z) * 1e4;
    assert_near(&[per_hectare], &[250.0], 50.0);

    let coarse = lab.render(&format!("{scene} --set lod.pixel_error=16 --set gpu.rasterizer=batched"));
    assert!(frame.distances.iter().zip(&coarse.distances).filter(|(a, b)| (*a - *b).abs() > 0.01).count() < 20);
}

/// `sheet.gltf`, which is 4 m wide and faces up. Its 32,768 triangles are so crumpled that every simpler mesh lies far off.
fn write_crumpled_sheet(lab: &Lab) {
    const CELLS: u32 = 128;
    let corner = |column: u32, row: u32| {
        let height_m = 1.0 + f64::from((column * column * 31 + row * row * 17 + column * row * 7) % 101) / 101.0;
        let [x, z] = [column, row].map(|index| 4.0 * f64::from(index) / f64::from(CELLS) - 2.0);
        [x, height_m, z, 0.0, 0.0]
    };
    let cells = (0..CELLS).flat_map(|row| (0..CELLS).map(move |column| (column, row)));
    let corners = |(x, y)| [(x, y), (x, y + 1), (x + 1, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)];
    let numbers: Vec<f64> = cells.flat_map(corners).flat_map(|(column, row)| corner(column, row)).collect();
    write_model(lab, "sheet", &numbers, json!({}));
}

#[test]
fn a_scatter_with_more_triangles_than_a_frame_holds_loses_nothing_and_keeps_the_models() {
    let lab = lab_with_a_box();
    write_crumpled_sheet(&lab);
    let camera = Camera::new([32.0, 32.0, 50.0], 0.0, -90.0);
    let scatter = "--set 'scatter=[{source=\"sheet.gltf\",density=16000,scale=[1,1]}]'";
    let model = "--set 'model=[{source=\"box.gltf\",position=[32,32],scale=10}]'";
    let small = "--set window.size=[200,200] --set view.mode=lambert";
    let frame = lab.render(&format!("level.r32 {PLAIN} {camera} {scatter} {model} {small}"));
    let heights_m: Vec<f64> = frame.ground_pixels().map(|pixel| frame.seen(camera, pixel).z).collect();

    // Over 5000 sheets are in view, and they lie 25 deep on average.
    assert_eq!(heights_m.len(), 200 * 200);
    assert_eq!(heights_m.iter().filter(|&&height_m| height_m < 0.5).count(), 0, "pixels of bare ground");
    let on_the_box = heights_m.iter().filter(|&&height_m| (height_m - 10.0 * SIZE_M.y).abs() < 0.01).count();
    let box_px_a_metre = 100.0 / 30f64.to_radians().tan() / (50.0 - 10.0 * SIZE_M.y);
    assert_near(&[on_the_box as f64], &[100.0 * SIZE_M.x * SIZE_M.z * box_px_a_metre.powi(2)], 60.0);
}

#[test]
fn a_scatter_with_more_triangles_than_the_shadow_maps_take_still_shades_all_the_ground() {
    let lab = lab_with_a_box();
    write_crumpled_sheet(&lab);
    // The eye is under the sheets, which lie 25 deep on average.
    let camera = Camera::new([32.0, 32.0, 0.8], 0.0, -45.0);
    let scene = format!("level.r32 {PLAIN} {camera} --set sun.elevation=60");
    let bare = lab.render(&scene);
    let frame = lab.render(&format!("{scene} --set 'scatter=[{{source=\"sheet.gltf\",density=16000,scale=[1,1]}}]'"));
    let is_sunlit = |&pixel: &DVec2| frame.color(pixel).element_sum() > 0.75 * bare.color(pixel).element_sum();
    assert_eq!(frame.pixels().filter(is_sunlit).count(), 0);
}

#[test]
fn things_that_crowd_round_the_eye_are_simplified_too() {
    let lab = lab_with_a_box();
    write_crumpled_sheet(&lab);
    // The eye is within the bounding spheres of some 600 sheets. It looks at a box under them.
    let camera = Camera::new([32.0, 32.0, 3.0], 0.0, -90.0);
    let scatter = "--set 'scatter=[{source=\"sheet.gltf\",density=20000,scale=[4,4]}]'";
    let model = "--set 'model=[{source=\"box.gltf\",position=[32,32]}]'";
    let frame = lab.render(&format!("level.r32 {PLAIN} {camera} {scatter} {model} --set view.mode=lambert"));
    assert_near(&[frame.seen(camera, DVec2::new(80.5, 60.5)).z], &[SIZE_M.y], 0.01);
}

#[test]
fn a_model_is_an_input_that_must_be_there_and_that_no_output_may_replace() {
    let lab = lab_with_a_box();
    let with = |source: &str| format!("level.r32 --set 'model=[{{source=\"{source}\",position=[1,1]}}]'");
    lab.refuses(&format!("tharsis render {} -o a.png", with("absent.glb")), &["absent.glb"]);
    lab.refuses(&format!("tharsis render {} -o a.png", with("level.r32")), &["level.r32", "not glTF"]);
    image::RgbImage::new(2, 2).save(lab.path("box.png")).unwrap();
    write_box(&lab, json!({ "emissiveTexture": { "index": 0 } }));
    lab.refuses(&format!("tharsis render {} -o box.png", with("box.gltf")), &["box.png"]);
}
