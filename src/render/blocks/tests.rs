//! Holds the blocks against the compiled shaders.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::offset_of;

use ash::vk::DrawIndexedIndirectCommand;
use spirv::Capability;

use super::*;
use crate::constants::{INSTANCE_BYTES, JOB_COUNT_BYTES, PIECE_BYTES, PIECE_COUNT_BYTES, STAR_COLUMNS, STAR_ROWS};
use crate::plan::{FillNode, MeshVertex, Page, VectorVertex};
use crate::render::light_cache::LightJob;
use crate::render::shaders::BUILT_IN;
use crate::render::stars::Star;
use crate::vulkan::ShaderInterface;

fn product_shaders() -> impl Iterator<Item = (&'static str, ShaderInterface)> {
    let shaders = BUILT_IN.iter().filter(|shader| !shader.name.starts_with("tests/"));
    shaders.map(|shader| (shader.name, ShaderInterface::of(shader.spirv)))
}

#[test]
fn every_member_of_every_block_lies_where_the_shaders_read_it() {
    let page = [
        ("x_face", offset_of!(Page, x_face)),
        ("y_level", offset_of!(Page, y_level)),
        ("slots", offset_of!(Page, slots)),
        ("weight", offset_of!(Page, weight)),
    ];
    let light_job = [
        ("to_sun", offset_of!(LightJob, to_sun)),
        ("face", offset_of!(LightJob, face)),
        ("tile", offset_of!(LightJob, tile)),
        ("level", offset_of!(LightJob, level)),
        ("height_slot", offset_of!(LightJob, height_slot)),
        ("light_slot", offset_of!(LightJob, light_slot)),
        ("parent_height_slot", offset_of!(LightJob, parent_height_slot)),
        ("parent_light_slot", offset_of!(LightJob, parent_light_slot)),
    ];
    let vertex = [
        ("whole_m", offset_of!(VectorVertex, whole_m)),
        ("vector", offset_of!(VectorVertex, vector)),
        ("fraction_m", offset_of!(VectorVertex, fraction_m)),
        ("role", offset_of!(VectorVertex, role)),
    ];
    let fill_node = [
        ("whole_m", offset_of!(FillNode, whole_m)),
        ("winding", offset_of!(FillNode, winding)),
        ("fraction_m", offset_of!(FillNode, fraction_m)),
        ("first_child", offset_of!(FillNode, first_child)),
        ("first_edge", offset_of!(FillNode, first_edge)),
        ("edge_count", offset_of!(FillNode, edge_count)),
    ];
    let mesh_vertex = [
        ("position", offset_of!(MeshVertex, position)),
        ("color", offset_of!(MeshVertex, color)),
        ("normal", offset_of!(MeshVertex, normal)),
        ("uvs", offset_of!(MeshVertex, uvs)),
    ];
    let star = [
        ("direction", offset_of!(Star, direction)),
        ("brightness", offset_of!(Star, brightness)),
        ("color", offset_of!(Star, color)),
    ];
    let draw_command = [
        ("index_count", offset_of!(DrawIndexedIndirectCommand, index_count)),
        ("instance_count", offset_of!(DrawIndexedIndirectCommand, instance_count)),
        ("first_index", offset_of!(DrawIndexedIndirectCommand, first_index)),
        ("vertex_offset", offset_of!(DrawIndexedIndirectCommand, vertex_offset)),
        ("first_instance", offset_of!(DrawIndexedIndirectCommand, first_instance)),
    ];
    let host = BTreeMap::from([
        ("DrawCommand", &draw_command[..]),
        ("CulledBatch", &[("first_quadrant", 0)]),
        ("DrawCommands", &[("draw_commands", 0)]),
        ("DrawnQuadrant", DrawnQuadrant::MEMBERS),
        ("DrawnQuadrants", &[("quadrants", 0)]),
        ("VisibleIndices", &[("index_pairs", 0)]),
        ("Cascade", Cascade::MEMBERS),
        ("ScatterRule", ScatterRule::MEMBERS),
        ("MeshFrame", MeshFrame::MEMBERS),
        ("Plot", Plot::MEMBERS),
        ("Plots", &[("plots", 0)]),
        ("Instance", Instance::MEMBERS),
        ("Instances", &[("instances", 0)]),
        ("Models", &[("models", 0)]),
        ("Jobs", &[("job_counts", 0), ("needed_jobs", 16), ("jobs", JOB_COUNT_BYTES as usize)]),
        ("JobBudget", &[("most_jobs", 0)]),
        ("MeshLod", MeshLod::MEMBERS),
        ("MeshLods", &[("lods", 0)]),
        ("MeshVertex", &mesh_vertex),
        ("MeshVertices", &[("mesh_vertices", 0)]),
        ("MeshTriangles", &[("mesh_triangles", 0)]),
        ("MeshTexture", mesh::MeshTexture::MEMBERS),
        ("MeshMaterial", MeshMaterial::MEMBERS),
        ("MeshMaterials", &[("mesh_materials", 0)]),
        ("Star", &star),
        ("Stars", &[("first_stars", 0), ("stars", 4 * (STAR_ROWS * STAR_COLUMNS + 4) as usize)]),
        ("Camera", Camera::MEMBERS),
        ("Look", Look::MEMBERS),
        ("Layer", Layer::MEMBERS),
        ("Layers", &[("layers", 0)]),
        ("Material", Material::MEMBERS),
        ("Materials", &[("materials", 0)]),
        ("Reprojection", Reprojection::MEMBERS),
        ("PassCamera", PassCamera::MEMBERS),
        ("Scenery", Scenery::MEMBERS),
        ("VectorFrame", VectorFrame::MEMBERS),
        ("VectorStyle", VectorStyle::MEMBERS),
        ("VectorStyles", &[("styles", 0)]),
        ("VectorVertex", &vertex),
        ("VectorVertices", &[("vertices", 0)]),
        ("FillNode", &fill_node),
        ("FillNodes", &[("fill_nodes", 0)]),
        ("FillEdges", &[("fill_edges", 0)]),
        ("Batch", &[("patch_count", 0)]),
        ("HostConstants", HostConstants::MEMBERS),
        ("Patches", &[("patches", 0)]),
        // Only shaders touch a piece, but its size follows from its last member.
        (
            "Piece",
            &[
                ("a", 0),
                ("b", 8),
                ("c", 16),
                ("low", 24),
                ("high", 28),
                ("depths", 32),
                ("tag", PIECE_BYTES as usize - 4),
            ],
        ),
        ("Pieces", &[("piece_counts", 0), ("pieces", PIECE_COUNT_BYTES as usize)]),
        ("Quads", &[("quad_count", 0), ("quads", size_of::<u32>())]),
        ("Page", &page),
        ("PageTable", &[("pages", 0), ("rim_weights", crate::plan::PAGES * size_of::<Page>())]),
        ("LightJob", &light_job),
        ("LightJobs", &[("light_jobs", 0)]),
        ("LightTable", &[("light_entries", 0)]),
        ("TerrainPatchPushConstants", TerrainPatchPushConstants::MEMBERS),
    ]);
    let mut checked = BTreeSet::new();
    for (shader, interface) in product_shaders() {
        for (block, members) in interface.blocks {
            let members: Vec<_> = members.iter().map(|(name, offset)| (name.to_lowercase(), *offset)).collect();
            let declared = host[block.as_str()].iter().filter(|(name, _)| *name != "padding");
            let expected: Vec<_> = declared.map(|(name, offset)| (name.replace('_', ""), *offset)).collect();
            assert_eq!(members, expected, "{block} in {shader}");
            checked.insert(block);
        }
    }
    assert!(checked.iter().eq(host.keys()));
    assert_eq!(size_of::<TerrainPatchPushConstants>(), 48);
    assert_eq!(size_of::<Instance>(), INSTANCE_BYTES as usize);
}

#[test]
fn no_shader_needs_64_bit_numbers_or_any_other_optional_feature() {
    for (shader, interface) in product_shaders() {
        // Vulkan requires these two of every device.
        let is_required = |capability| matches!(capability, Some(Capability::Shader | Capability::ImageQuery));
        assert!(interface.capabilities.iter().copied().all(is_required), "{shader}: {:?}", interface.capabilities);
    }
}
