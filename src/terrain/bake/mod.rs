//! Writes the stack's tiles to a store.

pub mod cache;
pub mod finish;
pub mod levels;
pub mod open;
pub mod reduce;
pub mod region;
pub mod whole;
pub mod writers;
