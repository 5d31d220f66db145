//! Reads the stack: heights as they were measured, and heights and pictures as they are drawn.

pub mod drawn;
pub mod layers;
pub mod measured;
