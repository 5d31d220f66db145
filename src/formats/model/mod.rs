//! Reads a glTF 2.0 file as one mesh, posed as its node tree and its skins have it at rest.

mod accessor;
mod document;
mod material;
mod primitive;
#[cfg(test)]
pub mod tests;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::{DMat4, DQuat, DVec3, Mat4, Vec3};
use gltf::json::{self, Node};

use self::document::Document;
use self::primitive::Pose;
use super::Notes;
use crate::plan::Mesh;
use crate::support::bad_input;

/// Of one file, with each use of a mesh counted. There may be twice as many vertices.
pub const MAX_TRIANGLES: usize = 4_000_000;

/// Of all of a scene's files together. Every GPU has so many layers in an array.
pub const MAX_PICTURES: usize = 256;

/// Bounds every coordinate, so that no square of one overflows.
const FARTHEST: f32 = 1e8;

pub fn read(path: &Path, notes: &mut Notes) -> Result<Mesh> {
    let read = Document::open(path, notes).and_then(|document| flatten(&document, notes));
    read.map_err(|error| bad_input!("cannot read the model {}: {error:#}", path.display()))
}

/// The side to which so many pictures are scaled down, for them all to fit 512 MB.
pub fn largest_picture_side(count: usize) -> u32 {
    const TEXEL_BUDGET: usize = 128 << 20;
    const LARGEST_SIDE: u32 = 2048;
    let texels_each = TEXEL_BUDGET / count.max(1);
    let side = 1 << (texels_each.ilog2() / 2);
    LARGEST_SIDE.min(side)
}

fn flatten(document: &Document, notes: &mut Notes) -> Result<Mesh> {
    let transforms = transforms_in_scene(document)?;
    let mut mesh = Mesh::default();
    let mut has_other_primitives = false;
    for (node, transform) in document.root.nodes.iter().zip(&transforms) {
        let Some((index, transform)) = node.mesh.zip(*transform) else { continue };
        let source = document.get(index)?;
        let joints = node.skin.map(|skin| joint_matrices(document, document.get(skin)?, &transforms)).transpose()?;
        let weights = node.weights.as_deref().or(source.weights.as_deref()).unwrap_or_default();
        let pose = Pose { transform, joints: joints.as_deref(), morph_weights: weights };
        for primitive in &source.primitives {
            has_other_primitives |= !primitive::add(&mut mesh, document, primitive, &pose)?;
        }
    }
    ensure!(!mesh.triangles.is_empty(), "its scene has no triangles");
    let is_sound = |position: Vec3| position.abs().cmple(Vec3::splat(FARTHEST)).all();
    ensure!(
        mesh.vertices.iter().all(|vertex| is_sound(vertex.position)),
        "a vertex is not a number, or lies past {FARTHEST} m"
    );
    if has_other_primitives {
        notes.warn(format!("{}: its points and lines are not drawn", document.name));
    }
    material::add_those_in_use(&mut mesh, document, notes)?;
    Ok(mesh)
}

/// For each node, from its space to the file's. `None` for one that is not in the scene that is shown.
fn transforms_in_scene(document: &Document) -> Result<Vec<Option<DMat4>>> {
    let root = &document.root;
    let scene = root.scene.map(|scene| document.get(scene)).transpose()?.or(root.scenes.first());
    let mut open: Vec<_> =
        scene.context("it has no scene")?.nodes.iter().map(|&node| (node, DMat4::IDENTITY)).collect();
    let mut transforms = vec![None; root.nodes.len()];
    while let Some((index, parent)) = open.pop() {
        let node = document.get(index)?;
        let transform = parent * own_transform(node);
        if transforms[index.value()].replace(transform).is_some() {
            bail!("node {index} has two parents, or is its own ancestor");
        }
        open.extend(node.children.iter().flatten().map(|&child| (child, transform)));
    }
    Ok(transforms)
}

fn own_transform(node: &Node) -> DMat4 {
    if let Some(matrix) = &node.matrix {
        return Mat4::from_cols_array(matrix).as_dmat4();
    }
    let scale = node.scale.map_or(DVec3::ONE, |scale| Vec3::from(scale).as_dvec3());
    let rotation = node.rotation.map_or(DQuat::IDENTITY, |turn| DQuat::from_array(turn.0.map(f64::from)).normalize());
    let translation = Vec3::from(node.translation.unwrap_or_default()).as_dvec3();
    DMat4::from_scale_rotation_translation(scale, rotation, translation)
}

fn joint_matrices(document: &Document, skin: &json::Skin, transforms: &[Option<DMat4>]) -> Result<Vec<DMat4>> {
    document.spend(16 * skin.joints.len())?;
    let unbinds =
        skin.inverse_bind_matrices.map(|matrices| accessor::read::<16>(document, matrices, 0.0)).transpose()?;
    let of_joint = |(index, joint): (usize, &json::Index<Node>)| {
        let transform = transforms.get(joint.value()).copied().flatten().context("a joint is not in its scene")?;
        let Some(unbinds) = &unbinds else { return Ok(transform) };
        Ok(transform * DMat4::from_cols_array(unbinds.get(index).context("a skin has too few matrices")?))
    };
    skin.joints.iter().enumerate().map(of_joint).collect()
}
