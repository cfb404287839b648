//! The command from end to end, in one binary so that it is linked once.

mod apply;
#[cfg(feature = "mpi")]
mod cluster;
mod common;
mod conformance;
mod device;
mod fa;
mod formats;
mod ica;
mod nmf;
mod onmf;
mod report;
mod stored_models;
mod studies;
mod usage;
mod volume;
