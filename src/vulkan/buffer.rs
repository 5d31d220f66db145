//! Buffers that only the GPU touches, and buffers that the CPU writes or reads.

use std::rc::Rc;

use anyhow::Result;
use ash::vk::{self, BufferUsageFlags as Flags};
use bytemuck::Pod;
use gpu_allocator::MemoryLocation;

use super::memory::Memory;
use super::{Gpu, Owned, Tracker};

/// A buffer in the GPU's own memory.
pub struct Buffer {
    pub(super) handle: Owned<vk::Buffer>,
    pub(super) tracker: Tracker,
    memory: Memory,
    size_bytes: usize,
}

impl Buffer {
    pub fn new(gpu: &Rc<Gpu>, name: &str, size_bytes: usize) -> Result<Self> {
        Self::located(gpu, name, size_bytes, MemoryLocation::GpuOnly)
    }

    pub fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    fn located(gpu: &Rc<Gpu>, name: &str, size_bytes: usize, location: MemoryLocation) -> Result<Self> {
        assert!(size_bytes > 0, "the buffer {name:?} is empty");
        // Unlike an image's, a buffer's flags cost nothing, and with all of them no use can be the wrong one.
        let copied = Flags::TRANSFER_SRC | Flags::TRANSFER_DST;
        let bound = Flags::UNIFORM_BUFFER | Flags::STORAGE_BUFFER | Flags::INDEX_BUFFER | Flags::VERTEX_BUFFER;
        let info =
            vk::BufferCreateInfo::default().size(size_bytes as u64).usage(copied | bound | Flags::INDIRECT_BUFFER);
        // SAFETY: the size is not zero, and the flags need no feature.
        let raw = unsafe { gpu.raw.create_buffer(&info, None) }?;
        let handle = gpu.own(raw, ash::Device::destroy_buffer, name);
        // SAFETY: the buffer belongs to this device.
        let requirements = unsafe { gpu.raw.get_buffer_memory_requirements(raw) };
        let memory = Memory::new(gpu, name, requirements, location, None)?;
        // SAFETY: the buffer is unbound, and the memory meets its requirements and lives as long.
        unsafe { gpu.raw.bind_buffer_memory(raw, memory.allocation.memory(), memory.allocation.offset()) }?;
        Ok(Self { handle, tracker: Tracker::new(), memory, size_bytes })
    }
}

/// A buffer that the CPU can reach. Its memory is coherent, so it needs no flush.
pub struct HostBuffer(pub(super) Buffer);

impl HostBuffer {
    /// For a little data that shaders read in place. It lies in the GPU's memory where the CPU can write there.
    pub fn for_shaders(gpu: &Rc<Gpu>, name: &str, size_bytes: usize) -> Result<Self> {
        Buffer::located(gpu, name, size_bytes, MemoryLocation::CpuToGpu).map(Self)
    }

    /// For copies either way. It lies in plain host memory, which the CPU reads and writes fastest.
    pub fn for_copies(gpu: &Rc<Gpu>, name: &str, size_bytes: usize) -> Result<Self> {
        Buffer::located(gpu, name, size_bytes, MemoryLocation::GpuToCpu).map(Self)
    }

    pub fn size_bytes(&self) -> usize {
        self.0.size_bytes
    }

    /// First waits for any submitted frame that uses the buffer.
    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        let Buffer { handle, tracker, memory, size_bytes } = &mut self.0;
        // A frame that is still being recorded waited in its turn, when it first named the buffer.
        if tracker.serial.get() <= handle.gpu.timeline.submitted.get() {
            handle.gpu.wait_for(tracker.serial.get())?;
        }
        let mapped = memory.allocation.mapped_slice_mut().expect("host memory is mapped");
        Ok(&mut mapped[..*size_bytes])
    }

    /// A host's frames cannot be waited for. So a buffer for copies that one of them still uses gives way to a new one.
    pub fn renew_if_host_has_it(&mut self, name: &str) -> Result<()> {
        let gpu = self.0.handle.gpu.clone();
        if gpu.belongs_to_host() && !gpu.timeline.has_finished(self.0.tracker.serial.get()) {
            *self = Self::for_copies(&gpu, name, self.size_bytes())?;
        }
        Ok(())
    }

    /// Puts `values` at `offset_bytes`. They must fit.
    pub fn write<T: Pod>(&mut self, offset_bytes: usize, values: &[T]) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        self.bytes()?[offset_bytes..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

/// Vertices, and indices that are known to lie among them.
pub struct Mesh {
    pub(super) vertices: HostBuffer,
    pub(super) indices: HostBuffer,
    pub(super) vertex_bytes: usize,
    pub(super) index_count: usize,
    name: String,
}

impl Mesh {
    /// It has no triangles yet.
    pub fn new(gpu: &Rc<Gpu>, name: &str) -> Result<Self> {
        const FIRST_BYTES: usize = 256;
        Ok(Self {
            vertices: HostBuffer::for_shaders(gpu, name, FIRST_BYTES)?,
            indices: HostBuffer::for_shaders(gpu, name, FIRST_BYTES)?,
            vertex_bytes: 0,
            index_count: 0,
            name: name.to_owned(),
        })
    }

    /// Replaces the triangles, and grows where they need it.
    pub fn fill<Vertex: Pod>(&mut self, vertices: &[Vertex], indices: &[u32]) -> Result<()> {
        assert!(indices.iter().all(|&index| (index as usize) < vertices.len()), "an index lies past the vertices");
        let gpu = self.indices.0.handle.gpu.clone();
        let is_being_drawn = self.indices.0.tracker.serial.get() > gpu.timeline.submitted.get();
        assert!(!is_being_drawn, "a mesh cannot change under a draw that has been recorded");

        self.index_count = 0;
        if self.vertices.size_bytes() < size_of_val(vertices) {
            self.vertices = HostBuffer::for_shaders(&gpu, &self.name, size_of_val(vertices).next_power_of_two())?;
        }
        if self.indices.size_bytes() < size_of_val(indices) {
            self.indices = HostBuffer::for_shaders(&gpu, &self.name, size_of_val(indices).next_power_of_two())?;
        }
        self.vertices.write(0, vertices)?;
        self.indices.write(0, indices)?;
        self.vertex_bytes = size_of::<Vertex>();
        self.index_count = indices.len();
        Ok(())
    }
}
