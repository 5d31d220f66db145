//! GPU timestamps and pipeline statistics, read back when their frame has finished.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use anyhow::Result;
use ash::vk::{self, QueryPipelineStatisticFlags as Count};

use super::clock::GpuClock;
use super::{Gpu, Owned};

const MOST_PASSES: usize = 24;
const TIMESTAMPS: u32 = MOST_PASSES as u32 + 1;

/// In the order of their bits in `VkQueryPipelineStatisticFlags`.
pub const STATISTIC_NAMES: [&str; 5] =
    ["primitives", "vertex_invocations", "clipped_primitives", "fragment_invocations", "compute_invocations"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PassTime {
    pub name: &'static str,
    pub ms: f64,
}

/// What the GPU reports of one frame. What it cannot measure is absent, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GpuFrame {
    /// The number that it was submitted under.
    pub frame: u64,
    /// When the GPU began it, on a clock that all frames of one [`Frames`](super::Frames) share.
    pub start_ms: Option<f64>,
    passes: [Option<PassTime>; MOST_PASSES],
    pub statistics: Option<[u64; STATISTIC_NAMES.len()]>,
}

impl GpuFrame {
    /// The passes in their order. Each starts where the one before it ends.
    pub fn passes(&self) -> impl Iterator<Item = PassTime> {
        self.passes.into_iter().flatten()
    }

    pub fn end_ms(&self) -> Option<f64> {
        Some(self.start_ms? + self.total_ms()?)
    }

    /// The summed time of all the passes with this name.
    pub fn pass_ms(&self, name: &str) -> Option<f64> {
        self.passes().filter(|pass| pass.name == name).map(|pass| pass.ms).reduce(|sum, ms| sum + ms)
    }

    pub fn total_ms(&self) -> Option<f64> {
        self.passes().map(|pass| pass.ms).reduce(|sum, ms| sum + ms)
    }
}

/// One frame's queries. Timestamp 0 is its start, and each pass adds one at its end.
#[derive(Default)]
pub(super) struct Queries {
    timestamps: Option<Owned<vk::QueryPool>>,
    statistics: Option<Owned<vk::QueryPool>>,
    pass_names: RefCell<Vec<&'static str>>,
    counts_statistics: Cell<bool>,
}

impl Queries {
    pub fn new(gpu: &Rc<Gpu>, name: &str) -> Result<Self> {
        let pool = |info: vk::QueryPoolCreateInfo, kind: &str| {
            // SAFETY: below, each kind of pool is made only where the GPU has it.
            let raw = unsafe { gpu.raw.create_query_pool(&info, None) }?;
            anyhow::Ok(gpu.own(raw, ash::Device::destroy_query_pool, &format!("{name} {kind}")))
        };
        let mut queries = Self { pass_names: RefCell::new(Vec::with_capacity(MOST_PASSES)), ..Self::default() };
        if gpu.adapter.timestamp_bits > 0 {
            let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(TIMESTAMPS);
            queries.timestamps = Some(pool(info, "timestamps")?);
        }
        if gpu.adapter.features.pipeline_statistics_query == vk::TRUE {
            let counted = Count::INPUT_ASSEMBLY_PRIMITIVES
                | Count::VERTEX_SHADER_INVOCATIONS
                | Count::CLIPPING_PRIMITIVES
                | Count::FRAGMENT_SHADER_INVOCATIONS
                | Count::COMPUTE_SHADER_INVOCATIONS;
            let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::PIPELINE_STATISTICS).query_count(1);
            queries.statistics = Some(pool(info.pipeline_statistics(counted), "statistics")?);
        }
        Ok(queries)
    }

    pub fn begin(&self, commands: vk::CommandBuffer, counts_statistics: bool) {
        self.pass_names.borrow_mut().clear();
        self.counts_statistics.set(counts_statistics);
        if let Some(pool) = &self.timestamps {
            // SAFETY: the last frame that used the pool has finished, and the device can reset queries from the host.
            unsafe { pool.gpu.raw.reset_query_pool(pool.raw, 0, TIMESTAMPS) };
        }
        self.write_timestamp(commands, 0);
        if let Some(pool) = self.statistics_in_use() {
            // SAFETY: the buffer has just been begun, and the last frame that used the pool has finished.
            unsafe {
                pool.gpu.raw.cmd_reset_query_pool(commands, pool.raw, 0, 1);
                pool.gpu.raw.cmd_begin_query(commands, pool.raw, 0, vk::QueryControlFlags::empty());
            }
        }
    }

    pub fn end_pass(&self, commands: vk::CommandBuffer, name: &'static str) {
        let mut names = self.pass_names.borrow_mut();
        assert!(names.len() < MOST_PASSES, "the frame has too many passes");
        names.push(name);
        self.write_timestamp(commands, names.len() as u32);
    }

    pub fn end(&self, commands: vk::CommandBuffer) {
        if let Some(pool) = self.statistics_in_use() {
            // SAFETY: `begin` began this query in the same buffer.
            unsafe { pool.gpu.raw.cmd_end_query(commands, pool.raw, 0) }
        }
    }

    /// Call once the frame has finished.
    pub fn read(&self, frame: u64, clock: &mut GpuClock) -> Result<GpuFrame> {
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        let mut result = GpuFrame { frame, ..GpuFrame::default() };
        if let Some(pool) = &self.timestamps {
            let names = self.pass_names.borrow();
            let mut ticks = [0u64; TIMESTAMPS as usize];
            // SAFETY: exactly these queries were written, by a frame that has finished.
            unsafe { pool.gpu.raw.get_query_pool_results(pool.raw, 0, &mut ticks[..=names.len()], flags) }?;
            result.start_ms = Some(clock.advance_to(ticks[0]));
            result.passes = pass_times(&names, &ticks, clock);
        }
        if let Some(pool) = self.statistics_in_use() {
            let mut counts = [[0; STATISTIC_NAMES.len()]];
            // SAFETY: the query was ended by a frame that has finished, and has one value for each name.
            unsafe { pool.gpu.raw.get_query_pool_results(pool.raw, 0, &mut counts, flags) }?;
            result.statistics = Some(counts[0]);
        }
        Ok(result)
    }

    fn write_timestamp(&self, commands: vk::CommandBuffer, query: u32) {
        if let Some(pool) = &self.timestamps {
            let stage = vk::PipelineStageFlags2::ALL_COMMANDS;
            // SAFETY: the buffer is recording, and queries are written in rising order after their reset.
            unsafe { pool.gpu.raw.cmd_write_timestamp2(commands, stage, pool.raw, query) }
        }
    }

    fn statistics_in_use(&self) -> Option<&Owned<vk::QueryPool>> {
        self.statistics.as_ref().filter(|_| self.counts_statistics.get())
    }
}

fn pass_times(names: &[&'static str], ticks: &[u64], clock: &GpuClock) -> [Option<PassTime>; MOST_PASSES] {
    let mut passes = [None; MOST_PASSES];
    for (index, &name) in names.iter().enumerate() {
        passes[index] = Some(PassTime { name, ms: clock.between_ms(ticks[index], ticks[index + 1]) });
    }
    passes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_use_the_period_survive_wrap_around_and_land_on_their_pass() {
        let passes = pass_times(&["first", "second"], &[(1 << 36) - 10_000, 15_000, 65_000], &GpuClock::new(36, 40.0));
        let frame = GpuFrame { passes, ..GpuFrame::default() };
        assert_eq!(["first", "second", "third"].map(|name| frame.pass_ms(name)), [Some(1.0), Some(2.0), None]);
        assert_eq!(frame.total_ms(), Some(3.0));
    }

    #[test]
    fn a_gpu_without_timestamps_has_no_total() {
        assert_eq!(GpuFrame::default().total_ms(), None);
    }
}
