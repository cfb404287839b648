//! `--device`: the option that moves a fit to a GPU.

use anyhow::Result;
use clap::Args;
use fit_core::Feature;
use linalg_core::{Device, Observed, Real};

#[derive(Args)]
pub struct DeviceArgs {
    /// cpu, gpu, or gpu:N for the adapter with that index. A GPU needs a build with `--features gpu`
    #[arg(long, default_value = "cpu", help_heading = "Long fits")]
    device: Device,
}

/// The processor, or an open GPU.
pub enum OpenDevice {
    Cpu,
    #[cfg(feature = "gpu")]
    Gpu(unmix_gpu::Gpu),
}

impl DeviceArgs {
    pub fn feature(&self) -> Option<Feature> {
        (self.device != Device::Cpu).then_some(Feature::Device)
    }

    /// Call before the data are read, so that an error comes quickly.
    pub fn open(&self) -> Result<OpenDevice> {
        match self.device {
            Device::Cpu => Ok(OpenDevice::Cpu),
            Device::Gpu { adapter_index } => open_gpu(adapter_index),
        }
    }
}

#[cfg(feature = "gpu")]
fn open_gpu(adapter_index: Option<usize>) -> Result<OpenDevice> {
    use unmix_gpu::Gpu;
    let gpu = adapter_index.map_or_else(Gpu::open, Gpu::open_adapter)?;
    match gpu.adapter().warning() {
        Some(warning) => eprintln!("warning: {warning}"),
        None => eprintln!("Fitting on {}", gpu.adapter()),
    }
    Ok(OpenDevice::Gpu(gpu))
}

#[cfg(not(feature = "gpu"))]
fn open_gpu(_: Option<usize>) -> Result<OpenDevice> {
    anyhow::bail!("--device gpu needs an unmix that was built with `--features gpu`")
}

impl OpenDevice {
    /// `x`, with a copy on the GPU if this is one.
    pub fn upload<'a, T: Real>(&self, x: Observed<'a, T>) -> Result<Observed<'a, T>> {
        match self {
            Self::Cpu => Ok(x),
            #[cfg(feature = "gpu")]
            Self::Gpu(gpu) => gpu.upload(x).map_err(|error| match error {
                linalg_core::DeviceError::Precision { adapter } => {
                    anyhow::anyhow!("{adapter} does not support f64; pass --float f32")
                }
                other => other.into(),
            }),
        }
    }
}
