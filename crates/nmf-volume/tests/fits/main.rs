//! Whole fits, in one program because each must compile the driver again.

#[path = "../common/mod.rs"]
mod common;
mod distributed;
mod hard_cases;
mod harness;
mod missing;
mod properties;
mod streams;
