//! Compiled shaders, and the bindings that they declare.

use ash::vk::DescriptorType as Kind;
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass};

const HEADER_WORDS: usize = 5;

/// SPIR-V with the values of its specialisation constants.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shader {
    pub(super) name: String,
    pub(super) words: Vec<u32>,
    /// By `constant_id`.
    pub(super) constants: Vec<u32>,
}

/// A `binding` that a shader declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Declared {
    pub number: u32,
    pub kind: Kind,
}

impl Shader {
    /// # Safety
    ///
    /// `spirv` must be valid for Vulkan, need no optional feature, and suit the stage, the push constants and the
    /// vertices of each pipeline that is made from it. Run with the resources that are bound for it, it must stay inside
    /// each one, take each image for what it is, and write only to those in [`Usage::Storage`](super::Usage::Storage).
    pub unsafe fn new(name: &str, spirv: &[u8], constants: &[u32]) -> Self {
        Self { name: name.to_owned(), words: bytemuck::pod_collect_to_vec(spirv), constants: constants.to_vec() }
    }
}

/// The bindings in a shader's SPIR-V. An error is the number of one that is neither a buffer nor an image.
pub(super) fn declared_bindings(words: &[u32]) -> Result<Vec<Declared>, u32> {
    // Decorations come before types, and types before variables, so one walk is enough. Both maps are by id.
    let mut numbers = FxHashMap::default();
    let mut image_kinds = FxHashMap::default();
    let mut declared = Vec::new();
    for (op, operands) in spirv_instructions(words) {
        match (op, operands) {
            (Some(Op::Decorate), &[target, decoration, number]) if decoration == Decoration::Binding as u32 => {
                numbers.insert(target, number);
            }
            (Some(Op::TypeImage), &[id, ..]) => {
                image_kinds.insert(id, Kind::STORAGE_IMAGE);
            }
            (Some(Op::TypeSampledImage), &[id, ..]) => {
                image_kinds.insert(id, Kind::COMBINED_IMAGE_SAMPLER);
            }
            (Some(Op::TypePointer), &[id, _, pointee]) => {
                if let Some(&kind) = image_kinds.get(&pointee) {
                    image_kinds.insert(id, kind);
                }
            }
            (Some(Op::Variable), &[pointer, id, class, ..]) => {
                let Some(&number) = numbers.get(&id) else { continue };
                let kind = match (StorageClass::from_u32(class), image_kinds.get(&pointer)) {
                    (Some(StorageClass::Uniform), _) => Kind::UNIFORM_BUFFER,
                    (Some(StorageClass::StorageBuffer), _) => Kind::STORAGE_BUFFER,
                    (_, Some(&kind)) => kind,
                    _ => return Err(number),
                };
                declared.push(Declared { number, kind });
            }
            (Some(Op::Function), _) => break,
            _ => {}
        }
    }
    Ok(declared)
}

/// Each instruction with its operands. Its first word holds its length in the high half and its opcode in the low half.
pub(super) fn spirv_instructions(words: &[u32]) -> impl Iterator<Item = (Option<Op>, &[u32])> {
    let mut rest = &words[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let &first = rest.first()?;
        let (instruction, later) = rest.split_at((first >> 16) as usize);
        rest = later;
        Some((Op::from_u32(first & 0xFFFF), &instruction[1..]))
    })
}

/// The memory that a workgroup shares, with no padding. An array whose length is an expression counts as empty.
pub(super) fn shared_bytes(words: &[u32]) -> u64 {
    const SCALAR_BYTES: u64 = 4;
    // By id: the size of a type, that of what a pointer points to, or the value of a constant.
    let mut numbers = FxHashMap::default();
    let mut total_bytes: u64 = 0;
    for (op, operands) in spirv_instructions(words) {
        let of = |id: &u32| numbers.get(id).copied().unwrap_or(0u64);
        let (id, number) = match (op, operands) {
            (Some(Op::TypeBool | Op::TypeInt | Op::TypeFloat), &[id, ..]) => (id, SCALAR_BYTES),
            (Some(Op::TypeVector | Op::TypeMatrix), &[id, part, count]) => (id, of(&part) * u64::from(count)),
            (Some(Op::TypeArray), &[id, element, length]) => (id, of(&element).saturating_mul(of(&length))),
            (Some(Op::TypeStruct), &[id, ref members @ ..]) => {
                (id, members.iter().map(of).fold(0, u64::saturating_add))
            }
            (Some(Op::TypePointer), &[id, _, pointee]) => (id, of(&pointee)),
            (Some(Op::Constant | Op::SpecConstant), &[_, id, value]) => (id, value.into()),
            (Some(Op::Variable), &[pointer, _, class, ..]) if class == StorageClass::Workgroup as u32 => {
                total_bytes = total_bytes.saturating_add(of(&pointer));
                continue;
            }
            _ => continue,
        };
        numbers.insert(id, number);
    }
    total_bytes
}
