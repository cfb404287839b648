//! Plain NMF on a GPU from NVIDIA, AMD, Intel or Apple. Upload the data, and fit them as usual:
//!
//! ```
//! use nmf_mu::{Loss, Nmf};
//! use unmix_gpu::Gpu;
//!
//! let x = Gpu::open()?.upload(&[[4f32, 0.0, 2.0], [0.0, 3.0, 3.0], [4.0, 6.0, 8.0]])?;
//! let fit = Nmf::new(2).loss(Loss::KullbackLeibler).best_of(3).fit(&x)?;
//! assert!(fit.relative_error < 1e-2);
//! # Ok::<(), nmf_mu::NmfError>(())
//! ```
//!
//! Building needs only Rust. The Vulkan or Metal driver is loaded at run time.
//!
//! Invariants: holds the passes over the data and the factors, and makes no decision of a solver's;
//! an iteration transfers nothing larger than k × k; one adapter always gives the same bits.

mod adapter;
mod context;
mod dense;
mod factor;
mod kernel;
mod matrix;
mod nmf;
mod pass;
mod segments;
mod sparse;
mod stream;
mod sums;
#[cfg(test)]
mod tests;
mod upload;

use std::sync::Arc;

pub use adapter::{ADAPTER_VARIABLE, Adapter, list_adapters};
pub use context::Transfers;
pub use linalg_core::DeviceError;
use linalg_core::{Observed, Real};
pub use nmf::MAX_COMPONENT_COUNT;

use context::Context;
use matrix::DeviceMatrix;

/// The manual's Rust example, run as a doc test.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/gpu.md")]
struct Manual;

/// An open GPU. Clones share it and its compiled kernels, and it stays open while data are on it.
#[derive(Clone, Debug)]
pub struct Gpu(Arc<Context>);

impl Gpu {
    /// Opens the adapter whose index is in the environment variable [`ADAPTER_VARIABLE`], or else
    /// the first hardware adapter. A software adapter is never the default.
    pub fn open() -> Result<Self, DeviceError> {
        Self::open_selected(adapter::read_default_index()?)
    }

    /// Opens the adapter with this `index` in [`list_adapters`], which may be a software one.
    pub fn open_adapter(index: usize) -> Result<Self, DeviceError> {
        Self::open_selected(Some(index))
    }

    fn open_selected(index: Option<usize>) -> Result<Self, DeviceError> {
        let (description, adapter) = adapter::select_adapter(index)?;
        Ok(Self(Arc::new(Context::open(description, &adapter)?)))
    }

    /// The name and the capabilities of the adapter.
    pub fn adapter(&self) -> &Adapter {
        &self.0.adapter
    }

    /// Copies `x` to the GPU, where every fit, consensus and selection of the result then runs. The
    /// copy is freed with the result's last clone.
    ///
    /// The result is [`Observed`] data, which a method without GPU support rejects.
    pub fn upload<'x, T: Real>(
        &self,
        x: impl Into<Observed<'x, T>>,
    ) -> Result<Observed<'x, T>, DeviceError> {
        let x = x.into();
        if x.missing_mask().is_some() {
            return Err(DeviceError::unsupported("a fit with missing values"));
        }
        let copy = DeviceMatrix::upload(&self.0, x.zero_filled())?;
        Ok(x.zero_filled().clone().with_device_copy(Arc::new(nmf::NmfData::new(copy))).into())
    }

    /// Whether the device was lost, such as by a driver reset. Open it again to go on.
    pub fn is_lost(&self) -> bool {
        self.0.failure.check().is_err()
    }

    /// The traffic between the host and this GPU since it was opened.
    pub fn transfers(&self) -> Transfers {
        self.0.transfers()
    }
}
