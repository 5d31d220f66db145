//! A table that the CPU fills anew for each frame, and whose length changes.

use std::marker::PhantomData;
use std::rc::Rc;

use anyhow::Result;
use bytemuck::Pod;

use crate::vulkan::{Frames, Gpu, HostBuffer, Resource};

pub struct HostTable<Row> {
    gpu: Rc<Gpu>,
    name: &'static str,
    /// By turn.
    buffers: Vec<HostBuffer>,
    row: PhantomData<Row>,
}

impl<Row: Pod> HostTable<Row> {
    pub fn new(frames: &Frames, name: &'static str, first_capacity: usize) -> Result<Self> {
        let mut table = Self { gpu: frames.gpu().clone(), name, buffers: Vec::new(), row: PhantomData };
        table.buffers = (0..frames.count()).map(|turn| table.buffer(turn, first_capacity)).collect::<Result<_>>()?;
        Ok(table)
    }

    /// Grows the turn's buffer where the rows need it.
    pub fn fill(&mut self, turn: usize, rows: impl ExactSizeIterator<Item = Row>) -> Result<()> {
        if self.buffers[turn].size_bytes() < rows.len() * size_of::<Row>() {
            self.buffers[turn] = self.buffer(turn, rows.len().next_power_of_two())?;
        }
        for (bytes, row) in self.buffers[turn].bytes()?.chunks_exact_mut(size_of::<Row>()).zip(rows) {
            bytes.copy_from_slice(bytemuck::bytes_of(&row));
        }
        Ok(())
    }

    pub fn resource(&self, turn: usize) -> Resource<'_> {
        Resource::HostTable(&self.buffers[turn])
    }

    fn buffer(&self, turn: usize, capacity: usize) -> Result<HostBuffer> {
        HostBuffer::for_shaders(&self.gpu, &format!("{} {turn}", self.name), capacity * size_of::<Row>())
    }
}
