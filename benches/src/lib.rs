//! What the benchmarks and the real-data checks share: inputs, peers and a judge of quality.

pub mod clock;
pub mod data;
pub mod features;
pub mod independence;
pub mod labelled;
pub mod peers;
pub mod quality;
pub mod scenes;

/// The manual's Rust examples, run as doc tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/nmf.md")]
#[doc = include_str!("../../docs/choosing-k.md")]
#[doc = include_str!("../../docs/scale.md")]
#[doc = include_str!("../../docs/orthogonal.md")]
#[doc = include_str!("../../docs/volume.md")]
#[doc = include_str!("../../docs/factor-analysis.md")]
#[doc = include_str!("../../docs/ica.md")]
#[doc = include_str!("../../docs/formats.md")]
#[doc = include_str!("../../docs/adding-a-variant.md")]
struct Manual;
