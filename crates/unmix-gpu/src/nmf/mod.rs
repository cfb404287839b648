//! Plain NMF's passes. The iterations that call them are those of `nmf-core` and `nmf-mu`.

mod data;
mod divergence;
mod least_squares;
mod pair;
pub mod updates;

pub use data::NmfData;

/// The largest k on a GPU. One thread holds a row of a factor while it updates that row.
pub const MAX_COMPONENT_COUNT: usize = 256;
