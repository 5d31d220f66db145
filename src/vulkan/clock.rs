//! The GPU's clock: its timestamps as milliseconds, and how it stands to the CPU's.

use std::time::{Duration, Instant};

/// One moment on both clocks.
#[derive(Clone, Copy, Debug)]
pub struct ClockReading {
    pub cpu: Instant,
    /// As [`GpuFrame::start_ms`](super::GpuFrame::start_ms) counts.
    pub gpu_ms: f64,
    /// How far apart the two may be.
    pub within: Duration,
}

/// Counts on where timestamps, which may have as few as 36 bits, wrap around.
pub(super) struct GpuClock {
    valid_mask: u64,
    tick_ms: f64,
    last_ticks: Option<u64>,
    /// From the first timestamp to the last.
    elapsed_ms: f64,
}

impl GpuClock {
    pub fn new(valid_bits: u32, period_ns: f32) -> Self {
        let valid_mask = u64::MAX.unbounded_shr(64 - valid_bits);
        Self { valid_mask, tick_ms: f64::from(period_ns) / 1e6, last_ticks: None, elapsed_ms: 0.0 }
    }

    pub fn between_ms(&self, earlier_ticks: u64, later_ticks: u64) -> f64 {
        (later_ticks.wrapping_sub(earlier_ticks) & self.valid_mask) as f64 * self.tick_ms
    }

    /// Returns the time since the first timestamp. They must come in their order.
    pub fn advance_to(&mut self, ticks: u64) -> f64 {
        if let Some(last_ticks) = self.last_ticks {
            self.elapsed_ms += self.between_ms(last_ticks, ticks);
        }
        self.last_ticks = Some(ticks);
        self.elapsed_ms
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_goes_on_where_the_timestamps_wrap_around() {
        let mut clock = GpuClock::new(36, 40.0);
        let times_ms = [(1 << 36) - 35_000, (1 << 36) - 10_000, 40_000].map(|ticks| clock.advance_to(ticks));
        assert_eq!(times_ms, [0.0, 1.0, 3.0]);
    }
}
