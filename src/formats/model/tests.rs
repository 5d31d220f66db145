//! Small glTF files, written here from the specification.

use base64::Engine;
use serde_json::{Value, json};

use super::*;
use crate::support::is_bad_input;

const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
const INDICES: [u16; 6] = [0, 1, 2, 2, 1, 3];

fn buffer() -> Vec<u8> {
    [bytemuck::cast_slice::<_, u8>(&CORNERS), bytemuck::cast_slice(&INDICES)].concat()
}

/// A square of two triangles that faces +z.
fn square() -> Value {
    let uri = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(buffer()));
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5123, "count": 6, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 60 }],
        "buffers": [{ "byteLength": 60, "uri": uri }],
    })
}

/// Each change is a JSON pointer and what goes there.
fn square_with(changes: &[(&str, Value)]) -> Vec<u8> {
    let mut file = square();
    for (pointer, value) in changes {
        let (owner, key) = pointer.rsplit_once('/').unwrap();
        file.pointer_mut(owner).unwrap()[key] = value.clone();
    }
    serde_json::to_vec(&file).unwrap()
}

pub fn square_as_glb() -> Vec<u8> {
    let mut text = square_with(&[("/buffers", json!([{ "byteLength": 60 }]))]);
    text.resize(text.len().next_multiple_of(4), b' ');
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    let chunks = [&length(text.len())[..], b"JSON", &text, &length(60), b"BIN\0", &buffer()].concat();
    [&b"glTF"[..], &length(2), &length(12 + chunks.len()), &chunks].concat()
}

fn read_bytes(bytes: &[u8]) -> Result<Mesh> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("two words.bin"), buffer()).unwrap();
    std::fs::write(folder.path().join("model.glb"), bytes).unwrap();
    read(&folder.path().join("model.glb"), &mut Notes::default())
}

fn triangles_of(bytes: &[u8]) -> Vec<[Vec3; 3]> {
    let mesh = read_bytes(bytes).unwrap();
    mesh.triangles.iter().map(|triangle| triangle.corners.map(|at| mesh.vertices[at as usize].position)).collect()
}

#[track_caller]
fn assert_refused(bytes: &[u8], words: &str) {
    let error = read_bytes(bytes).unwrap_err();
    assert!(is_bad_input(&error) && error.to_string().contains("model.glb"), "{error:#}");
    assert!(error.to_string().contains(words), "no {words:?} in: {error:#}");
}

#[test]
fn embedded_binary_and_neighbouring_buffers_give_the_same_triangles() {
    let expected: Vec<_> =
        INDICES.as_chunks::<3>().0.iter().map(|all| all.map(|at| Vec3::from(CORNERS[at as usize]))).collect();
    let beside = square_with(&[("/buffers/0/uri", json!("two%20words.bin"))]);
    let strip = square_with(&[("/meshes/0/primitives", json!([{ "attributes": { "POSITION": 0 }, "mode": 5 }]))]);
    for file in [square_with(&[]), square_as_glb(), beside] {
        assert_eq!(triangles_of(&file), expected);
    }
    assert!(triangles_of(&strip).iter().map(|[a, b, c]| (b - a).cross(c - a)).eq([Vec3::Z; 2]));
}

#[test]
fn a_child_is_scaled_turned_and_moved_before_its_parent_and_a_mirror_keeps_its_front() {
    let half = std::f32::consts::FRAC_1_SQRT_2;
    let nodes = json!([
        { "children": [1], "translation": [10, 0, 0], "rotation": [0, half, 0, half] },
        { "mesh": 0, "translation": [0, 0, 5], "scale": [-2, 3, 1] },
    ]);
    let triangles = triangles_of(&square_with(&[("/nodes", nodes)]));
    // A quarter turn about y takes z to x, and x to -z.
    assert!(triangles[1].iter().any(|corner| corner.abs_diff_eq(Vec3::new(15.0, 3.0, 2.0), 1e-5)), "{triangles:?}");
    assert!(triangles.iter().all(|[a, b, c]| (b - a).cross(c - a).abs_diff_eq(Vec3::X * 6.0, 1e-4)), "{triangles:?}");
}

#[test]
fn sparse_values_and_morph_targets_move_their_vertices() {
    // The last index is 3, and the second corner is (1, 0, 0).
    let sparse = json!({
        "count": 1,
        "indices": { "bufferView": 0, "byteOffset": 58, "componentType": 5123 },
        "values": { "bufferView": 0, "byteOffset": 12 },
    });
    assert_eq!(triangles_of(&square_with(&[("/accessors/0/sparse", sparse)]))[1][2], Vec3::X);
    let morphed = [("/meshes/0/primitives/0/targets", json!([{ "POSITION": 0 }])), ("/meshes/0/weights", json!([0.5]))];
    assert_eq!(triangles_of(&square_with(&morphed))[1][2], Vec3::new(1.5, 1.5, 0.0));
}

#[test]
fn a_file_that_is_cut_short_anywhere_is_refused() {
    let whole = square_as_glb();
    (0..whole.len()).for_each(|length| assert_refused(&whole[..length], ""));
}

#[test]
fn damaged_and_oversized_files_are_refused_with_the_cause() {
    let without_data = |count: usize| json!({ "componentType": 5126, "count": count, "type": "VEC3" });
    let unindexed = ("/meshes/0/primitives", json!([{ "attributes": { "POSITION": 0 } }]));
    for (changes, words) in [
        (vec![("/asset/version", json!("1.0"))], "not glTF 2.0"),
        (vec![("/extensionsRequired", json!(["KHR_draco_mesh_compression"]))], "KHR_draco_mesh_compression"),
        (vec![("/nodes/0/children", json!([0]))], "its own ancestor"),
        (vec![("/nodes/0/scale", json!([1e30, 1, 1]))], "lies past"),
        (vec![("/accessors/0/count", json!(3))], "a vertex that is not there"),
        (vec![("/accessors/0/count", json!(6))], "runs past"),
        (vec![("/accessors/0/count", json!(1u64 << 40))], "over the limit"),
        (vec![("/accessors", json!([without_data(3 * MAX_TRIANGLES + 3)])), unindexed], "over the limit"),
        (vec![("/buffers/0/uri", json!("absent.bin"))], "absent.bin"),
        (vec![("/buffers/0/uri", json!("http://127.0.0.1/a.bin"))], "put the file beside it"),
        (vec![("/buffers/0/uri", json!("/a.bin"))], "put the file beside it"),
        (vec![("/meshes/0/primitives/0/mode", json!(0))], "no triangles"),
    ] {
        assert_refused(&square_with(&changes), words);
    }
}
