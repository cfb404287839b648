//! Whole fits, in one program because each must compile the solvers again.

mod algorithms;
#[path = "../common/mod.rs"]
mod common;
mod contrasts;
mod distributed;
mod hard_cases;
mod long_recordings;
mod options;
mod properties;
