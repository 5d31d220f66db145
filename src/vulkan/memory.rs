//! The memory behind a buffer or an image, and what all of it is for.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};

use super::Gpu;

/// Smaller purposes are counted together.
const LEAST_LISTED_BYTES: u64 = 1 << 20;

const LEAST_DEDICATED_BYTES: u64 = 1 << 19;

impl Gpu {
    /// The bytes that each kind of buffer and image takes, largest first. They add up to [`Gpu::allocated_bytes`].
    ///
    /// A purpose is a resource's name, less the number of its turn. "other" is all that is small, and "unused" is the
    /// room that is left in the allocator's blocks.
    pub fn memory_by_purpose(&self) -> Vec<(String, u64)> {
        let report = self.allocator.borrow().generate_report();
        let mut by_name = BTreeMap::<&str, u64>::new();
        for allocation in &report.allocations {
            let name = allocation.name.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim_end();
            *by_name.entry(name).or_default() += allocation.size;
        }
        let mut purposes = Vec::new();
        let mut other_bytes = 0;
        for (name, bytes) in by_name {
            if bytes >= LEAST_LISTED_BYTES {
                purposes.push((name.to_owned(), bytes));
            } else {
                other_bytes += bytes;
            }
        }
        purposes.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        purposes.push(("other".to_owned(), other_bytes));
        purposes.push(("unused".to_owned(), report.total_capacity_bytes - report.total_allocated_bytes));
        purposes
    }
}

/// Dropping it retires it.
pub(super) struct Memory {
    pub allocation: Allocation,
    gpu: Rc<Gpu>,
}

impl Memory {
    /// For a buffer, or else for an image. A large image gets memory of its own, which leaves no gap in a shared block.
    pub fn new(
        gpu: &Rc<Gpu>,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        image: Option<vk::Image>,
    ) -> Result<Self> {
        let large = image.filter(|_| requirements.size >= LEAST_DEDICATED_BYTES);
        let allocation_scheme = large.map_or(AllocationScheme::GpuAllocatorManaged, AllocationScheme::DedicatedImage);
        let linear = image.is_none();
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
