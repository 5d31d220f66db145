//! What a shader asks of its pipeline and of the GPU, to tell whether it can stand in for another.

use std::collections::BTreeMap;
use std::ffi::CStr;

use ash::vk::DescriptorType as Kind;
use glam::UVec3;
use spirv::{Capability, Decoration, ExecutionMode, Op};

use super::shader::{Declared, declared_bindings, spirv_instructions};

/// The SPIR-V capabilities that need no feature of the GPU to be turned on.
const FREE_CAPABILITIES: &[Capability] = &[
    Capability::Shader,
    Capability::Matrix,
    Capability::ImageQuery,
    Capability::DerivativeControl,
    Capability::StorageImageExtendedFormats,
    Capability::GroupNonUniform,
    Capability::GroupNonUniformVote,
    Capability::GroupNonUniformArithmetic,
    Capability::GroupNonUniformBallot,
    Capability::GroupNonUniformShuffle,
    Capability::GroupNonUniformShuffleRelative,
    Capability::GroupNonUniformClustered,
    Capability::GroupNonUniformQuad,
];

pub struct ShaderInterface {
    /// Each struct that lies in a buffer or in push constants, by name: its members' names and offsets in bytes.
    pub blocks: BTreeMap<String, Vec<(String, usize)>>,
    /// `None` is a capability that is newer than the `spirv` crate.
    pub capabilities: Vec<Option<Capability>>,
    /// An error is the number of a binding that is neither a buffer nor an image.
    bindings: Result<Vec<Declared>, u32>,
    highest_set: u32,
    /// Of a compute shader.
    pub workgroup: Option<UVec3>,
}

impl ShaderInterface {
    /// `spirv` is a compiler's output, with its names.
    pub fn of(spirv: &[u8]) -> Self {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(spirv);
        let mut interface = Self {
            blocks: BTreeMap::new(),
            capabilities: Vec::new(),
            bindings: declared_bindings(&words),
            highest_set: 0,
            workgroup: None,
        };
        // Names come before decorations. Both maps are by id.
        let mut names = BTreeMap::new();
        let mut member_names = BTreeMap::new();
        for instruction in spirv_instructions(&words) {
            match instruction {
                (Some(Op::Capability), &[number]) => interface.capabilities.push(Capability::from_u32(number)),
                (Some(Op::ExecutionMode), &[_, mode, x, y, z]) if mode == ExecutionMode::LocalSize as u32 => {
                    interface.workgroup = Some(UVec3::new(x, y, z));
                }
                (Some(Op::Name), &[id, ref name @ ..]) => {
                    names.insert(id, text(name));
                }
                (Some(Op::MemberName), &[id, member, ref name @ ..]) => {
                    member_names.insert((id, member), text(name));
                }
                (Some(Op::MemberDecorate), &[id, member, decoration, offset])
                    if decoration == Decoration::Offset as u32 =>
                {
                    let block_name = names.get(&id).cloned().unwrap_or_default();
                    let member_name = member_names.remove(&(id, member)).unwrap_or_default();
                    interface.blocks.entry(block_name).or_default().push((member_name, offset as usize));
                }
                (Some(Op::Decorate), &[_, decoration, set]) if decoration == Decoration::DescriptorSet as u32 => {
                    interface.highest_set = interface.highest_set.max(set);
                }
                _ => {}
            }
        }
        interface
    }

    pub fn declares(&self, binding: u32) -> bool {
        self.bindings.iter().flatten().any(|declared| declared.number == binding)
    }

    /// Leaves out a uniform block with its binding, and the bindings of some samplers.
    pub fn without(mut self, block: &str, block_binding: u32, samplers: std::ops::Range<u32>) -> Self {
        self.blocks.remove(block);
        if let Ok(bindings) = &mut self.bindings {
            bindings.retain(|declared| match declared.kind {
                Kind::UNIFORM_BUFFER => declared.number != block_binding,
                Kind::COMBINED_IMAGE_SAMPLER => !samplers.contains(&declared.number),
                _ => true,
            });
        }
        self
    }

    /// As the end of a sentence about it, if its workgroups are of another size.
    pub fn other_workgroup_than(&self, original: &Self) -> Option<String> {
        let (own, dispatched) = self.workgroup.zip(original.workgroup).filter(|(own, other)| own != other)?;
        Some(format!("has a local_size of {own}, and its pass dispatches workgroups of {dispatched}"))
    }

    /// What it asks that is not given to `original`, as the end of a sentence about it.
    pub fn misfit_in_place_of(&self, original: &Self) -> Option<String> {
        for capability in &self.capabilities {
            match capability {
                Some(known) if FREE_CAPABILITIES.contains(known) => {}
                Some(known) => return Some(format!("needs {known:?}, a feature of the GPU that is not turned on")),
                None => return Some("needs a feature of the GPU that is not turned on".to_owned()),
            }
        }
        if self.highest_set > 0 {
            return Some(format!("uses descriptor set {}, and there is only set 0", self.highest_set));
        }
        let offered = original.bindings.as_deref().unwrap_or_default();
        let unoffered = match &self.bindings {
            Ok(declared) => declared.iter().find(|binding| !offered.contains(binding)).map(|binding| binding.number),
            Err(number) => Some(*number),
        };
        if let Some(number) = unoffered {
            return Some(format!("declares a binding {number} that its pass does not fill"));
        }
        let (name, _) = self.blocks.iter().find(|(name, members)| original.blocks.get(*name) != Some(members))?;
        Some(format!("has a block {name} that is not laid out as this version fills it"))
    }
}

fn text(words: &[u32]) -> String {
    CStr::from_bytes_until_nul(bytemuck::cast_slice(words)).unwrap_or_default().to_string_lossy().into_owned()
}
