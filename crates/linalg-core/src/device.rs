//! A second copy of the data, on a device such as a GPU, which then does the work on them.
//!
//! A device can fail at any time, and products cannot. So a failure is recorded, the processor
//! finishes the product, and the method that requested it returns the failure instead of a result.

use std::any::Any;
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use crate::{Matrix, Real, Summary, Thin};

/// Where a fit runs, as the command and the Python package name it.
///
/// ```
/// use linalg_core::Device;
///
/// assert_eq!("cpu".parse(), Ok(Device::Cpu));
/// assert_eq!("gpu".parse(), Ok(Device::Gpu { adapter_index: None }));
/// assert_eq!("gpu:2".parse(), Ok(Device::Gpu { adapter_index: Some(2) }));
/// assert!("gpu:".parse::<Device>().is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    /// The processor.
    Cpu,
    /// A GPU.
    Gpu {
        /// `None` for the default adapter.
        adapter_index: Option<usize>,
    },
}

impl FromStr for Device {
    type Err = DeviceError;

    fn from_str(name: &str) -> Result<Self, DeviceError> {
        match (name, name.strip_prefix("gpu:").map(str::parse)) {
            ("cpu", _) => Ok(Self::Cpu),
            ("gpu", _) => Ok(Self::Gpu { adapter_index: None }),
            (_, Some(Ok(index))) => Ok(Self::Gpu { adapter_index: Some(index) }),
            _ => Err(DeviceError::Name { name: name.into() }),
        }
    }
}

/// Why a device cannot do a job.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum DeviceError {
    #[error("`device` must be cpu, gpu or gpu:N, got {name:?}")]
    Name { name: String },
    #[error("no GPU can be used: {reason}")]
    Unavailable { reason: String },
    #[error("{adapter} does not support f64; convert the data to f32, or use device `cpu`")]
    Precision { adapter: String },
    #[error(
        "the GPU is out of memory: it cannot allocate {:.0} MB; use f32, a smaller k or device `cpu`",
        (bytes / 1e6).ceil()
    )]
    Memory { bytes: f64 },
    #[error(
        "the job needs one buffer of {:.1} MB, and the GPU allows {:.1} MB; use f32, a smaller k or \
         device `cpu`",
        bytes / 1e6,
        limit / 1e6
    )]
    BufferLimit { bytes: f64, limit: f64 },
    #[error("{what} cannot run on the GPU; use device `cpu`")]
    Unsupported { what: String },
    #[error("the GPU failed: {reason}")]
    Failed { reason: String },
}

impl DeviceError {
    /// The error for a feature that has no GPU implementation.
    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::Unsupported { what: what.to_string() }
    }

    /// If this is a failure to allocate one part of some data, the same for all their `bytes`.
    pub fn with_required_bytes(self, bytes: f64) -> Self {
        if matches!(self, Self::Memory { .. }) { Self::Memory { bytes } } else { self }
    }
}

/// The first failure of a job or of a device. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct DeviceFailure(Arc<OnceLock<DeviceError>>);

impl DeviceFailure {
    /// Stores `error`, unless there is an earlier one.
    pub fn record(&self, error: DeviceError) {
        self.0.get_or_init(|| error);
    }

    /// Returns the stored error, if there is one.
    pub fn check(&self) -> Result<(), DeviceError> {
        self.0.get().cloned().map_or(Ok(()), Err)
    }

    /// The result of `work`, whose error is recorded. After a failure it is not run.
    pub fn attempt<R>(&self, work: impl FnOnce() -> Result<R, DeviceError>) -> Option<R> {
        self.check().and_then(|()| work()).map_err(|error| self.record(error)).ok()
    }
}

/// How a [`Matrix`] sees the values that were copied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DeviceView {
    /// Whether rows and columns are exchanged.
    pub is_transposed: bool,
    /// What multiplies every value.
    pub scale: f64,
    /// Whether negative values read as zero.
    pub is_clipped: bool,
}

impl DeviceView {
    /// The values as they are.
    pub const IDENTITY: Self = Self { is_transposed: false, scale: 1.0, is_clipped: false };

    /// The view of the transpose.
    pub fn transposed(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }
}

/// A matrix in a device's memory. In each method, `X` is the `view` of it.
pub trait DeviceCopy<T: Real>: Any + fmt::Debug + Send + Sync {
    /// `X · basis`.
    fn times(&self, view: DeviceView, basis: &Thin<T>) -> Result<Thin<T>, DeviceError>;

    /// The Kullback–Leibler divergence of `X` from `Y = left · rightᵀ`, and `(X ⊘ Y) · right`.
    fn kullback_leibler(
        &self,
        view: DeviceView,
        left: &Thin<T>,
        right: &Thin<T>,
    ) -> Result<(f64, Thin<T>), DeviceError>;

    /// `‖X − left · rightᵀ‖²`, from the residual of every entry.
    fn squared_distance(
        &self,
        view: DeviceView,
        left: &Thin<T>,
        right: &Thin<T>,
    ) -> Result<f64, DeviceError>;

    /// The matrix whose `view` is these distinct `rows` of `X`.
    fn select_rows(
        &self,
        view: DeviceView,
        rows: &[usize],
    ) -> Result<Arc<dyn DeviceCopy<T>>, DeviceError>;

    /// Returns an error if the device is lost.
    fn check_status(&self) -> Result<(), DeviceError>;

    /// The iterations that the device can run by itself. The method that uses them defines their type.
    fn steps(&self) -> &dyn Any;
}

/// What ties a [`Matrix`] to its [`DeviceCopy`].
#[derive(Clone, Debug)]
pub struct OnDevice<T: Real> {
    copy: Arc<dyn DeviceCopy<T>>,
    pub(crate) view: DeviceView,
    /// Of the view at a scale of 1, so that no fit reads the host's data again to validate them.
    summary: Summary,
    failure: DeviceFailure,
}

impl<T: Real> OnDevice<T> {
    /// The copy.
    pub fn copy(&self) -> &dyn DeviceCopy<T> {
        &*self.copy
    }

    /// How the matrix sees it.
    pub fn view(&self) -> DeviceView {
        self.view
    }

    /// The device's steps, if they are of the type `S`.
    pub fn steps<S: Any>(&self) -> Option<&S> {
        self.copy.steps().downcast_ref()
    }

    /// Where the current job records a failure, for [`Matrix::check_device`].
    pub fn failure(&self) -> &DeviceFailure {
        &self.failure
    }

    pub(crate) fn summary(&self) -> Summary {
        self.summary.scaled(self.view.scale)
    }
}

impl<T: Real> Matrix<'_, T> {
    /// The same matrix, whose products are left to a `copy` of its values. Transposes and multiples
    /// share the copy, and other matrices made from it do not.
    pub fn with_device_copy(self, copy: Arc<dyn DeviceCopy<T>>) -> Self {
        self.with_device_view(copy, DeviceView::IDENTITY)
    }

    fn with_device_view(self, copy: Arc<dyn DeviceCopy<T>>, view: DeviceView) -> Self {
        let summary = self.summary().scaled(view.scale.recip());
        Self { device: Some(OnDevice { copy, view, summary, failure: Default::default() }), ..self }
    }

    /// Its copy on a device, if it has one.
    pub fn device(&self) -> Option<&OnDevice<T>> {
        self.device.as_ref()
    }

    /// This matrix, which holds these distinct `rows` of `source`, sharing any device copy of `source`.
    pub fn with_device_rows_of(
        self,
        source: &Matrix<'_, T>,
        rows: &[usize],
    ) -> Result<Self, DeviceError> {
        let Some(device) = source.device() else { return Ok(self) };
        Ok(self.with_device_view(device.copy.select_rows(device.view, rows)?, device.view))
    }

    /// This matrix, which is `source` with its negative entries set to zero, sharing any device
    /// copy of `source`.
    pub fn with_clipped_device_copy_of(self, source: &Matrix<'_, T>) -> Self {
        let Some(device) = source.device() else { return self };
        self.with_device_view(device.copy.clone(), DeviceView { is_clipped: true, ..device.view })
    }

    /// The same matrix for a new job, which neither sees nor causes other jobs' failures.
    pub fn for_new_job(mut self) -> Self {
        self.device.iter_mut().for_each(|device| device.failure = DeviceFailure::default());
        self
    }

    /// Returns an error if its device is lost, or has failed in this job.
    pub fn check_device(&self) -> Result<(), DeviceError> {
        self.device()
            .map_or(Ok(()), |device| device.copy.check_status().and(device.failure.check()))
    }

    /// The result of `work`, if there is a device and it does not fail.
    pub(crate) fn on_device<R>(
        &self,
        work: impl FnOnce(&dyn DeviceCopy<T>, DeviceView) -> Result<R, DeviceError>,
    ) -> Option<R> {
        let device = self.device()?;
        device.failure.attempt(|| work(device.copy(), device.view))
    }
}
