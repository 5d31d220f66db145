//! Keeps a condition that lasts for many frames from filling the log.

#[derive(Default)]
pub struct Warning {
    was_given: bool,
}

impl Warning {
    /// True for the first call only.
    pub fn first_time(&mut self) -> bool {
        let is_first = !self.was_given;
        self.was_given = true;
        is_first
    }
}
