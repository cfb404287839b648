//! Every test that needs an adapter. `cargo xtask verify gpu` runs them.
//!
//! They are unit tests so that they can reach the kernels, lower the adapter's limits and destroy
//! its device.

mod common;
mod failures;
mod fits;
mod parity;
mod passes;
mod properties;
mod updates;
