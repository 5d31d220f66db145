//! One glTF primitive, as triangles in the space of its file.

use anyhow::{Result, ensure};
use glam::{DMat3, DMat4, DVec3, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index};

use super::document::Document;
use super::{MAX_TRIANGLES, accessor};
use crate::plan::{Mesh, MeshTriangle, MeshVertex};

/// In a triangle, until the materials are read.
pub const NO_MATERIAL: u32 = u32::MAX;

/// What a node does to its mesh.
pub struct Pose<'a> {
    pub transform: DMat4,
    /// Of its skin. They take the place of the transform.
    pub joints: Option<&'a [DMat4]>,
    pub morph_weights: &'a [f32],
}

/// The numbers of each vertex.
struct Attributes {
    positions: Vec<[f64; 3]>,
    normals: Option<Vec<[f64; 3]>>,
    colors: Option<Vec<[f64; 4]>>,
    uvs: [Option<Vec<[f64; 2]>>; 2],
    joints: Option<Vec<[f64; 4]>>,
    weights: Option<Vec<[f64; 4]>>,
}

/// Returns false for points and lines. Its triangles get the number that the file gives their material.
pub fn add(mesh: &mut Mesh, document: &Document, primitive: &Primitive, pose: &Pose) -> Result<bool> {
    // Even an empty one takes time.
    document.spend(256)?;
    let Checked::Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) = primitive.mode else {
        return Ok(false);
    };
    let Some(attributes) = Attributes::of(document, primitive, pose)? else { return Ok(true) };
    let count = attributes.positions.len();
    let indices: Vec<usize> = match primitive.indices {
        Some(indices) => accessor::read(document, indices, 0.0)?.into_iter().map(|[index]| index as usize).collect(),
        None => (0..count).collect(),
    };
    ensure!(indices.iter().all(|&index| index < count), "a triangle names a vertex that is not there");

    let triangle_count = if mode == Mode::Triangles { indices.len() / 3 } else { indices.len().saturating_sub(2) };
    ensure!(
        mesh.triangles.len() + triangle_count <= MAX_TRIANGLES,
        "it has over the limit of {MAX_TRIANGLES} triangles"
    );
    let is_mirrored = pose.joints.is_none() && pose.transform.determinant() < 0.0;
    let material = primitive.material.map_or(NO_MATERIAL, |material| material.value() as u32);

    // Primitives often share one list of vertices, and each uses a few.
    let mut kept_as = vec![None; count];
    for at in 0..triangle_count {
        let [a, b, c] = match mode {
            Mode::TriangleStrip => [at, at + 1 + at % 2, at + 2 - at % 2],
            Mode::TriangleFan => [at + 1, at + 2, 0],
            _ => [3 * at, 3 * at + 1, 3 * at + 2],
        };
        let corners = if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|corner| {
            *kept_as[indices[corner]].get_or_insert_with(|| {
                mesh.vertices.push(attributes.vertex(indices[corner], pose));
                mesh.vertices.len() as u32 - 1
            })
        });
        mesh.triangles.push(MeshTriangle { corners, material });
    }
    ensure!(mesh.vertices.len() <= 2 * MAX_TRIANGLES, "it has over the limit of {} vertices", 2 * MAX_TRIANGLES);
    Ok(true)
}

/// `None` if there is no such accessor.
fn read_for_each<const N: usize>(
    document: &Document,
    index: Option<Index<Accessor>>,
    count: usize,
) -> Result<Option<Vec<[f64; N]>>> {
    let values = index.map(|index| accessor::read(document, index, 1.0)).transpose()?;
    ensure!(values.as_ref().is_none_or(|values| values.len() >= count), "an attribute has too few values");
    Ok(values)
}

impl Attributes {
    /// `None` without positions.
    fn of(document: &Document, primitive: &Primitive, pose: &Pose) -> Result<Option<Self>> {
        let named = |semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
        let Some(positions) = read_for_each(document, named(Semantic::Positions), 0)? else { return Ok(None) };
        let count = positions.len();
        let uvs = |set| read_for_each(document, named(Semantic::TexCoords(set)), count);
        let of_skin = |semantic| read_for_each(document, named(semantic).filter(|_| pose.joints.is_some()), count);
        let mut own = Self {
            positions,
            normals: read_for_each(document, named(Semantic::Normals), count)?,
            colors: read_for_each(document, named(Semantic::Colors(0)), count)?,
            uvs: [uvs(0)?, uvs(1)?],
            joints: of_skin(Semantic::Joints(0))?,
            weights: of_skin(Semantic::Weights(0))?,
        };
        let targets = primitive.targets.iter().flatten().zip(pose.morph_weights);
        for (target, &weight) in targets.filter(|(_, weight)| **weight != 0.0) {
            for (values, index) in
                [(Some(&mut own.positions), target.positions), (own.normals.as_mut(), target.normals)]
            {
                let changes = read_for_each::<3>(document, index, count)?;
                for (value, change) in values.into_iter().flatten().zip(changes.into_iter().flatten()) {
                    *value = (DVec3::from(*value) + DVec3::from(change) * f64::from(weight)).into();
                }
            }
        }
        let joint_count = pose.joints.map_or(0, <[_]>::len);
        let are_in_skin = own.joints.iter().flatten().flatten().all(|&joint| (joint as usize) < joint_count);
        ensure!(are_in_skin, "a vertex names a joint that its skin lacks");
        Ok(Some(own))
    }

    fn vertex(&self, index: usize, pose: &Pose) -> MeshVertex {
        let transform = match (pose.joints, &self.joints, &self.weights) {
            (Some(matrices), Some(joints), Some(weights)) => {
                joints[index].iter().zip(weights[index]).map(|(&joint, weight)| matrices[joint as usize] * weight).sum()
            }
            _ => pose.transform,
        };
        let turned = |normal: [f64; 3]| DMat3::from_mat4(transform).inverse().transpose() * DVec3::from(normal);
        let [first, second] = self.uvs.each_ref().map(|uvs| uvs.as_ref().map_or([0.0; 2], |uvs| uvs[index]));
        let color = self.colors.as_ref().map_or([1.0; 4], |colors| colors[index]);
        MeshVertex {
            position: (transform * DVec3::from(self.positions[index]).extend(1.0)).truncate().as_vec3(),
            color: color.map(|share| (share.sqrt() * 255.0).round() as u8),
            normal: self
                .normals
                .as_ref()
                .map_or(Vec3::ZERO, |normals| turned(normals[index]).normalize_or_zero().as_vec3()),
            padding: 0,
            uvs: [first[0], first[1], second[0], second[1]].map(|uv| uv as f32),
        }
    }
}
