//! The tables that are about NMF alone.

pub mod fits;
pub mod iteration;
pub mod jobs;
