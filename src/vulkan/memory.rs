//! The memory behind a buffer or an image.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};

use super::Gpu;

/// Dropping it retires it.
pub(super) struct Memory {
    pub allocation: Allocation,
    gpu: Rc<Gpu>,
}

impl Memory {
    /// Buffers are `linear`, and images are not.
    pub fn new(
        gpu: &Rc<Gpu>,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Self> {
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let description = AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        let allocation = gpu.allocator.borrow_mut().allocate(&description)?;
        Ok(Self { allocation, gpu: gpu.clone() })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let allocation = std::mem::take(&mut self.allocation);
        self.gpu.retire(|gpu| {
            gpu.allocator.borrow_mut().free(allocation).ok();
        });
    }
}
