//! The terrain as triangles, within a stated error of every sample.

mod bintree;
mod glb;
mod samples;

use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use self::bintree::Bintree;
use self::glb::Mesh;
use self::samples::Samples;
use crate::support::{refuse, write_file};
use crate::tools::grid::{Detail, Grid};
use crate::world::World;

/// A mesh has no more samples than a square of this side.
const MAX_SIDE: u64 = 8193;
/// Well within the 4 GB of a glTF file.
const MAX_TRIANGLES: usize = 50_000_000;
/// As a share of the spacing.
const USUAL_ERROR: f64 = 0.1;

/// Returns a line that says what was written.
pub fn export(world: &World, grid: &Grid, detail: &Detail, error_m: Option<f64>, path: &Path) -> Result<String> {
    let size = grid.size();
    if u64::from(size.x) * u64::from(size.y) > MAX_SIDE * MAX_SIDE {
        refuse!(
            "{} x {} samples are over a mesh's limit of {MAX_SIDE} x {MAX_SIDE}; narrow --bounds, or raise --resolution",
            size.x,
            size.y
        );
    }
    let error_m = error_m.unwrap_or(USUAL_ERROR * grid.spacing_m());
    let samples = Samples::read(world, grid, detail)?;
    let mesh = mesh_of(&samples, &Bintree::within(error_m, &samples))?;
    let extras = serde_json::json!({ "error_m": error_m, "origin": samples.origin });
    write_file(path, |out| glb::write(&mesh, extras, out))?;
    Ok(format!("{} triangles, within {} m of {} x {} samples", mesh.triangles.len(), error_m as f32, size.x, size.y))
}

fn mesh_of(samples: &Samples, tree: &Bintree) -> Result<Mesh> {
    let mut mesh = Mesh::default();
    // By column and row. So a globe's seam has two vertices in each place, for the two ends of its picture.
    let mut vertices = FxHashMap::default();
    for corners in tree.leaves() {
        let [a, b, c] = corners.map(|corner| samples.index(corner));
        let is_flat_at_pole = a == b || b == c || c == a;
        if is_flat_at_pole || corners.iter().any(|&corner| samples.position(corner).is_nan()) {
            continue;
        }
        if mesh.triangles.len() == MAX_TRIANGLES {
            refuse!("the mesh would have over {MAX_TRIANGLES} triangles; raise --error");
        }
        let indices = corners.map(|corner| {
            let add = || mesh.add_vertex(samples.position(corner).as_vec3(), samples.place_in_picture(corner));
            *vertices.entry(corner).or_insert_with(add)
        });
        mesh.triangles.push(indices);
    }
    if mesh.triangles.is_empty() {
        refuse!("there is no cell with heights at its corners, so the mesh would be empty");
    }
    Ok(mesh)
}
