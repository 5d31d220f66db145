//! The numbers of a glTF accessor, of whatever type.

use anyhow::{Context, Result, ensure};
use gltf::json::accessor::ComponentType;
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index};

use super::MAX_TRIANGLES;
use super::document::Document;

/// As many as the indices of the largest mesh.
const MAX_ELEMENTS: usize = 3 * MAX_TRIANGLES;

/// How elements lie in their bytes.
#[derive(Clone, Copy)]
struct Layout {
    kind: ComponentType,
    is_normalized: bool,
    components: usize,
    stride: Option<usize>,
}

/// Each element has `N` numbers. `rest` stands for those that the accessor lacks.
pub fn read<const N: usize>(document: &Document, index: Index<Accessor>, rest: f64) -> Result<Vec<[f64; N]>> {
    let accessor = document.get(index)?;
    let count = accessor.count.0 as usize;
    ensure!(count <= MAX_ELEMENTS, "accessor {index} has {count} elements, over the limit of {MAX_ELEMENTS}");
    document.spend(count * N)?;
    let components = valid(accessor.type_)?.multiplicity();
    let layout = Layout {
        kind: valid(accessor.component_type)?.0,
        is_normalized: accessor.normalized,
        components,
        stride: None,
    };
    let too_short = || format!("accessor {index} runs past its buffer view");

    let mut elements = match accessor.buffer_view {
        Some(view) => {
            let stride = document.get(view)?.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0);
            let start = accessor.byte_offset.unwrap_or_default().0;
            Layout { stride, ..layout }.read(document.bytes_of(view)?, start, count, rest).with_context(too_short)?
        }
        None => vec![[0.0; N]; count],
    };
    if let Some(sparse) = &accessor.sparse {
        let changed = (sparse.count.0 as usize).min(count);
        let of_places =
            Layout { kind: valid(sparse.indices.component_type)?.0, is_normalized: false, components: 1, stride: None };
        let places =
            of_places.read(document.bytes_of(sparse.indices.buffer_view)?, sparse.indices.byte_offset.0, changed, 0.0);
        let values =
            layout.read(document.bytes_of(sparse.values.buffer_view)?, sparse.values.byte_offset.0, changed, rest);
        for ([place], value) in places.with_context(too_short)?.into_iter().zip(values.with_context(too_short)?) {
            *elements.get_mut(place as usize).with_context(too_short)? = value;
        }
    }
    Ok(elements)
}

fn valid<T>(value: Checked<T>) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => anyhow::bail!("an accessor is of no known type"),
    }
}

impl Layout {
    /// `None` if the bytes end too soon.
    fn read<const N: usize>(self, bytes: &[u8], start: u64, count: usize, rest: f64) -> Option<Vec<[f64; N]>> {
        let size = self.kind.size();
        let stride = self.stride.unwrap_or(size * self.components);
        let bytes = bytes.get(start as usize..)?;
        let element = |index: usize| {
            let own = bytes.get(index.checked_mul(stride)?..)?.get(..size * self.components)?;
            let mut numbers = own.chunks_exact(size).map(|bytes| self.number(bytes));
            Some(std::array::from_fn(|_| numbers.next().unwrap_or(rest)))
        };
        (0..count).map(element).collect()
    }

    fn number(self, bytes: &[u8]) -> f64 {
        use bytemuck::pod_read_unaligned as read;
        let (value, largest): (f64, f64) = match self.kind {
            ComponentType::I8 => (read::<i8>(bytes).into(), i8::MAX.into()),
            ComponentType::U8 => (bytes[0].into(), u8::MAX.into()),
            ComponentType::I16 => (i16::from_le(read(bytes)).into(), i16::MAX.into()),
            ComponentType::U16 => (u16::from_le(read(bytes)).into(), u16::MAX.into()),
            ComponentType::U32 => (u32::from_le(read(bytes)).into(), u32::MAX.into()),
            ComponentType::F32 => return f32::from_le_bytes(read(bytes)).into(),
        };
        if self.is_normalized { (value / largest).max(-1.0) } else { value }
    }
}
