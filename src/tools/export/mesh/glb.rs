//! A mesh as binary glTF.

use std::io::Write;

use anyhow::Result;
use glam::{Vec2, Vec3};
use gltf::binary::{Glb, Header};
use gltf::json::accessor::{FLOAT, UNSIGNED_INT};
use gltf::json::buffer::{ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Mesh {
    /// Along glTF's axes: east, up and south.
    positions: Vec<Vec3>,
    places_in_picture: Vec<Vec2>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Returns its index.
    pub fn add_vertex(&mut self, east_north_up: Vec3, place_in_picture: Vec2) -> u32 {
        self.positions.push(Vec3::new(east_north_up.x, east_north_up.z, -east_north_up.y));
        self.places_in_picture.push(place_in_picture);
        self.positions.len() as u32 - 1
    }

    /// Larger triangles count for more.
    fn normals(&self) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; self.positions.len()];
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|index| self.positions[index as usize]);
            for &index in triangle {
                sums[index as usize] += (b - a).cross(c - a);
            }
        }
        sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y)).collect()
    }
}

pub fn write(mesh: &Mesh, extras: Value, out: &mut dyn Write) -> Result<()> {
    let mut binary: Vec<u8> = Vec::new();
    let mut view = |bytes: &[u8], target: u32| {
        let described = json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": bytes.len(), "target": target });
        binary.extend(bytes);
        described
    };
    let views = [
        view(bytemuck::cast_slice(&mesh.positions), ARRAY_BUFFER),
        view(bytemuck::cast_slice(&mesh.normals()), ARRAY_BUFFER),
        view(bytemuck::cast_slice(&mesh.places_in_picture), ARRAY_BUFFER),
        view(bytemuck::cast_slice(&mesh.triangles), ELEMENT_ARRAY_BUFFER),
    ];
    let count = mesh.positions.len();
    let low = mesh.positions.iter().copied().fold(Vec3::INFINITY, Vec3::min);
    let high = mesh.positions.iter().copied().fold(Vec3::NEG_INFINITY, Vec3::max);
    let document = json!({
        "asset": { "version": "2.0", "generator": "tharsis", "extras": extras },
        "scene": 0,
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "name": "terrain" }],
        "meshes": [{ "primitives": [{
            "attributes": { "POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2 }, "indices": 3, "material": 0,
        }] }],
        // glTF's default material is a metal.
        "materials": [{ "pbrMetallicRoughness": { "metallicFactor": 0.0 } }],
        "accessors": [
            { "bufferView": 0, "componentType": FLOAT, "type": "VEC3", "count": count, "min": low, "max": high },
            { "bufferView": 1, "componentType": FLOAT, "type": "VEC3", "count": count },
            { "bufferView": 2, "componentType": FLOAT, "type": "VEC2", "count": count },
            { "bufferView": 3, "componentType": UNSIGNED_INT, "type": "SCALAR", "count": 3 * mesh.triangles.len() },
        ],
        "bufferViews": views,
        "buffers": [{ "byteLength": binary.len() }],
    });
    // The writer works out the length.
    let header = Header { magic: *b"glTF", version: 2, length: 0 };
    Ok(Glb { header, json: serde_json::to_vec(&document)?.into(), bin: Some(binary.into()) }.to_writer(out)?)
}
