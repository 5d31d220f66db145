//! GPU timestamps and pipeline statistics, read back when their frame has finished.

use std::cell::Cell;
use std::ffi::CStr;
use std::rc::Rc;

use anyhow::Result;
use ash::vk;

use super::{Gpu, Owned};

/// The passes of a frame, in their order.
#[derive(Clone, Copy, Debug)]
pub enum Pass {
    Upload,
    Terrain,
    Shadows,
    Shade,
    Atmosphere,
    Overlay,
    Output,
}

const LABELS: [&CStr; 7] = [c"upload", c"terrain", c"shadows", c"shade", c"atmosphere", c"overlay", c"output"];
pub const PASS_NAMES: [&str; LABELS.len()] = {
    let (mut names, mut index) = ([""; LABELS.len()], 0);
    while index < names.len() {
        if let Ok(name) = LABELS[index].to_str() {
            names[index] = name;
        }
        index += 1;
    }
    names
};
/// In the order of their bits in `VkQueryPipelineStatisticFlags`.
pub const STATISTIC_NAMES: [&str; 5] =
    ["primitives", "vertex_invocations", "clipped_primitives", "fragment_invocations", "compute_invocations"];

impl Pass {
    pub(super) fn label(self) -> &'static CStr {
        LABELS[self as usize]
    }
}

/// What the GPU reports of one frame. What it cannot measure is absent, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GpuFrame {
    pub frame: u64,
    pub pass_ms: [Option<f64>; PASS_NAMES.len()],
    pub statistics: Option<[u64; STATISTIC_NAMES.len()]>,
}

impl GpuFrame {
    pub fn total_ms(&self) -> Option<f64> {
        self.pass_ms.into_iter().flatten().reduce(|sum, ms| sum + ms)
    }
}

/// One frame's queries. Timestamp 0 is its start, and each pass that runs adds one at its end.
pub(super) struct Queries {
    timestamps: Option<Owned<vk::QueryPool>>,
    statistics: Option<Owned<vk::QueryPool>>,
    passes_run: Cell<u32>,
    counting: Cell<bool>,
}

impl Queries {
    pub fn new(gpu: &Rc<Gpu>, name: &str) -> Result<Self> {
        use vk::QueryPipelineStatisticFlags as Count;
        let pool = |info: vk::QueryPoolCreateInfo, kind: &str| {
            // SAFETY: each kind of pool is made only where the GPU has it.
            let raw = unsafe { gpu.raw.create_query_pool(&info, None) }?;
            anyhow::Ok(gpu.own(raw, ash::Device::destroy_query_pool, &format!("{name} {kind}")))
        };
        let timestamps = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(LABELS.len() as u32 + 1);
        let statistics = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::PIPELINE_STATISTICS)
            .query_count(1)
            .pipeline_statistics(
                Count::INPUT_ASSEMBLY_PRIMITIVES
                    | Count::VERTEX_SHADER_INVOCATIONS
                    | Count::CLIPPING_PRIMITIVES
                    | Count::FRAGMENT_SHADER_INVOCATIONS
                    | Count::COMPUTE_SHADER_INVOCATIONS,
            );
        Ok(Self {
            timestamps: (gpu.adapter.timestamp_bits > 0).then(|| pool(timestamps, "timestamps")).transpose()?,
            statistics: (gpu.adapter.features.pipeline_statistics_query == vk::TRUE)
                .then(|| pool(statistics, "statistics"))
                .transpose()?,
            passes_run: Cell::new(0),
            counting: Cell::new(false),
        })
    }

    pub fn begin(&self, commands: vk::CommandBuffer, count_statistics: bool) {
        self.passes_run.set(0);
        self.counting.set(count_statistics);
        // SAFETY: the buffer is recording, and the last frame that used these pools has finished.
        unsafe {
            if let Some(pool) = &self.timestamps {
                pool.gpu.raw.cmd_reset_query_pool(commands, pool.raw, 0, LABELS.len() as u32 + 1);
                pool.gpu.raw.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, pool.raw, 0);
            }
            if let Some(pool) = self.counter() {
                pool.gpu.raw.cmd_reset_query_pool(commands, pool.raw, 0, 1);
                pool.gpu.raw.cmd_begin_query(commands, pool.raw, 0, vk::QueryControlFlags::empty());
            }
        }
    }

    pub fn end_pass(&self, commands: vk::CommandBuffer, pass: Pass) {
        assert!(self.passes_run.get() >> pass as u32 == 0, "passes run once each, in order");
        self.passes_run.set(self.passes_run.get() | 1 << pass as u32);
        if let Some(pool) = &self.timestamps {
            let query = self.passes_run.get().count_ones();
            // SAFETY: the buffer is recording, and by the assertion this query is unused since its reset.
            unsafe {
                pool.gpu.raw.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, pool.raw, query)
            }
        }
    }

    pub fn end(&self, commands: vk::CommandBuffer) {
        if let Some(pool) = self.counter() {
            // SAFETY: `begin` began this query in the same buffer.
            unsafe { pool.gpu.raw.cmd_end_query(commands, pool.raw, 0) }
        }
    }

    /// Call once the frame has finished.
    pub fn read(&self, frame: u64) -> Result<GpuFrame> {
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        let mut result = GpuFrame { frame, ..GpuFrame::default() };
        if let Some(pool) = &self.timestamps {
            let mut ticks = [0u64; LABELS.len() + 1];
            let written = &mut ticks[..=self.passes_run.get().count_ones() as usize];
            // SAFETY: exactly these queries were written, so the wait ends.
            unsafe { pool.gpu.raw.get_query_pool_results(pool.raw, 0, written, flags) }?;
            result.pass_ms = pass_times_ms(
                written,
                self.passes_run.get(),
                pool.gpu.adapter.timestamp_bits,
                pool.gpu.adapter.limits.timestamp_period,
            );
        }
        if let Some(pool) = self.counter() {
            // SAFETY: the query was ended, and has one value for each name.
            unsafe {
                pool.gpu.raw.get_query_pool_results(
                    pool.raw,
                    0,
                    std::slice::from_mut(result.statistics.insert(Default::default())),
                    flags,
                )
            }?;
        }
        Ok(result)
    }

    fn counter(&self) -> Option<&Owned<vk::QueryPool>> {
        self.statistics.as_ref().filter(|_| self.counting.get())
    }
}

fn pass_times_ms(ticks: &[u64], passes_run: u32, valid_bits: u32, period_ns: f32) -> [Option<f64>; LABELS.len()] {
    let elapsed = |pair: &[u64]| pair[1].wrapping_sub(pair[0]) & (u64::MAX >> (64 - valid_bits));
    let mut times_ms = ticks.windows(2).map(|pair| elapsed(pair) as f64 * f64::from(period_ns) / 1e6);
    std::array::from_fn(|pass| (passes_run & 1 << pass != 0).then(|| times_ms.next()).flatten())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_use_the_period_survive_wrap_around_and_land_on_their_pass() {
        let run = 1 << Pass::Terrain as u32 | 1 << Pass::Shade as u32;
        let times = pass_times_ms(&[(1 << 36) - 10_000, 15_000, 65_000], run, 36, 40.0);
        assert_eq!(times, [None, Some(1.0), None, Some(2.0), None, None, None]);
        assert_eq!(GpuFrame { pass_ms: times, ..GpuFrame::default() }.total_ms(), Some(3.0));
    }

    #[test]
    fn a_gpu_without_timestamps_has_no_total() {
        assert_eq!(GpuFrame::default().total_ms(), None);
    }
}
