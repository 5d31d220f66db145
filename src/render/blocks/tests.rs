//! Holds the blocks against the compiled shaders.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::mem::offset_of;

use spirv::{Capability, Decoration, Op};

use super::*;
use crate::constants::{PIECE_BYTES, PIECE_COUNT_BYTES};
use crate::plan::Page;
use crate::render::shaders::BUILT_IN;
use crate::vulkan::spirv_instructions;

fn product_shaders() -> impl Iterator<Item = (&'static str, Vec<u32>)> {
    let shaders = BUILT_IN.iter().filter(|(name, _)| !name.starts_with("tests/"));
    shaders.map(|&(name, spirv)| (name, bytemuck::pod_collect_to_vec(spirv)))
}

fn text(words: &[u32]) -> String {
    CStr::from_bytes_until_nul(bytemuck::cast_slice(words)).unwrap().to_str().unwrap().to_owned()
}

/// Each struct with offsets, by name: its members' names in lower case, and their offsets.
fn compiled_blocks(words: &[u32]) -> BTreeMap<String, Vec<(String, usize)>> {
    let mut names = BTreeMap::new();
    let mut member_names = BTreeMap::new();
    let mut blocks = BTreeMap::<String, Vec<_>>::new();
    for instruction in spirv_instructions(words) {
        match instruction {
            (Some(Op::Name), &[id, ref name @ ..]) => {
                names.insert(id, text(name));
            }
            (Some(Op::MemberName), &[id, member, ref name @ ..]) => {
                member_names.insert((id, member), text(name).to_lowercase());
            }
            (Some(Op::MemberDecorate), &[id, member, decoration, offset])
                if decoration == Decoration::Offset as u32 =>
            {
                let name = member_names[&(id, member)].clone();
                blocks.entry(names[&id].clone()).or_default().push((name, offset as usize));
            }
            _ => {}
        }
    }
    blocks
}

#[test]
fn every_member_of_every_block_lies_where_the_shaders_read_it() {
    let page = [
        ("x_face", offset_of!(Page, x_face)),
        ("y_level", offset_of!(Page, y_level)),
        ("slots", offset_of!(Page, slots)),
        ("corner_weights", offset_of!(Page, corner_weights)),
    ];
    let host = BTreeMap::from([
        ("Camera", Camera::MEMBERS),
        ("Look", Look::MEMBERS),
        ("Layer", Layer::MEMBERS),
        ("Layers", &[("layers", 0)]),
        ("Batch", &[("patch_count", 0)]),
        ("Patches", &[("patches", 0)]),
        // Only shaders touch a piece, but its size is that of its last member, a vec3, rounded up to 16 bytes.
        ("Piece", &[("a", 0), ("b", 8), ("c", 16), ("low", 24), ("high", 28), ("depths", PIECE_BYTES as usize - 16)]),
        ("Pieces", &[("piece_counts", 0), ("pieces", PIECE_COUNT_BYTES as usize)]),
        ("Page", &page),
        ("PageTable", &[("pages", 0)]),
        ("TerrainPatchPushConstants", TerrainPatchPushConstants::MEMBERS),
    ]);
    let mut checked = BTreeSet::new();
    for (shader, words) in product_shaders() {
        for (block, members) in compiled_blocks(&words) {
            let declared = host[block.as_str()].iter().filter(|(name, _)| *name != "padding");
            let expected: Vec<_> = declared.map(|(name, offset)| (name.replace('_', ""), *offset)).collect();
            assert_eq!(members, expected, "{block} in {shader}");
            checked.insert(block);
        }
    }
    assert!(checked.iter().eq(host.keys()));
    assert_eq!(size_of::<TerrainPatchPushConstants>(), 48);
}

#[test]
fn no_shader_needs_64_bit_numbers_or_any_other_optional_feature() {
    for (shader, words) in product_shaders() {
        let capabilities = spirv_instructions(&words).filter(|(op, _)| *op == Some(Op::Capability));
        let needed: Vec<_> = capabilities.map(|(_, operands)| Capability::from_u32(operands[0])).collect();
        assert_eq!(needed, [Some(Capability::Shader)], "{shader}");
    }
}
