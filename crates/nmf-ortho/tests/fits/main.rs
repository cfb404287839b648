//! Whole fits.

mod checkpoints;
#[path = "../common/mod.rs"]
mod common;
mod distributed;
mod hard_cases;
mod harness;
mod missing;
mod options;
mod properties;
