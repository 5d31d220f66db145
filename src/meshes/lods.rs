//! Ever simpler triangles over a mesh's own vertices.

use meshopt::{SimplifyOptions, VertexDataAdapter};

use super::Simplified;
use crate::constants::MOST_MESH_LODS;
use crate::plan::{Mesh, MeshTriangle, MeshVertex};

/// The simplest has about so many triangles.
const LEAST_TRIANGLES: f64 = 10.0;

/// Each has at most this share of the triangles of the one before.
const MOST_KEPT: f64 = 0.45;

/// Coarsest last. The finest is not among them.
pub fn of(mesh: &Mesh) -> Vec<Simplified> {
    let vertices = VertexDataAdapter::new(bytemuck::cast_slice(&mesh.vertices), size_of::<MeshVertex>(), 0);
    let vertices = vertices.expect("a vertex starts with its position");
    let size = meshopt::simplify_scale(&vertices);
    let mut materials = vec![0; mesh.vertices.len()];
    for triangle in &mesh.triangles {
        triangle.corners.iter().for_each(|&corner| materials[corner as usize] = triangle.material);
    }

    let finest: Vec<u32> = mesh.triangles.iter().flat_map(|triangle| triangle.corners).collect();
    let kept =
        (LEAST_TRIANGLES / mesh.triangles.len() as f64).powf(f64::from(MOST_MESH_LODS - 1).recip()).min(MOST_KEPT);
    let mut lods: Vec<Simplified> = Vec::new();
    let mut last_count = finest.len();
    for step in 1..MOST_MESH_LODS as i32 {
        let wanted = 3 * (mesh.triangles.len() as f64 * kept.powi(step)).ceil() as usize;
        if wanted < 3 * LEAST_TRIANGLES as usize || wanted >= last_count {
            continue;
        }
        let mut error = 0.0;
        // Each starts from the finest, since its error counts from what it is given.
        let mut indices = meshopt::simplify(&finest, &vertices, wanted, 1.0, SimplifyOptions::None, Some(&mut error));
        // Collapsing edges keeps seams and borders, so it stalls on leaves and on flat facets. Clustering does not.
        if indices.len() > wanted + wanted / 2 || indices.is_empty() {
            indices = meshopt::simplify_sloppy(&finest, &vertices, wanted, 1.0, Some(&mut error));
        }
        if indices.is_empty() {
            break;
        }
        let triangle = |&corners: &[u32; 3]| MeshTriangle { corners, material: materials[corners[0] as usize] };
        let triangles = indices.as_chunks().0.iter().map(triangle).collect();
        lods.push(Simplified { triangles, error: (error * size).max(lods.last().map_or(0.0, |finer| finer.error)) });
        last_count = indices.len();
    }
    lods
}
