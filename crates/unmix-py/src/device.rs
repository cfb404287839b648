//! The GPUs that this process has opened.

use std::collections::BTreeMap;
use std::process;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Result, ensure};
use linalg_core::{Device, Observed, Real};
use pyo3::prelude::*;
use unmix_gpu::Gpu;

use crate::job;

/// By adapter index. They stay open, because compiling the kernels takes longer than most fits.
static OPEN_GPUS: Mutex<BTreeMap<Option<usize>, Gpu>> = Mutex::new(BTreeMap::new());
/// The process that loaded the driver.
static OWNER_PROCESS: OnceLock<u32> = OnceLock::new();

fn get_gpu(device_name: &str) -> Result<Option<Gpu>> {
    let Device::Gpu { adapter_index } = device_name.parse()? else { return Ok(None) };
    // A forked child has the driver's state but not its threads, and would hang.
    ensure!(
        *OWNER_PROCESS.get_or_init(process::id) == process::id(),
        "a process that was forked after the GPU was opened cannot use it; use the `spawn` start method"
    );
    let mut gpus = OPEN_GPUS.lock().unwrap_or_else(PoisonError::into_inner);
    if gpus.get(&adapter_index).is_none_or(Gpu::is_lost) {
        gpus.insert(adapter_index, adapter_index.map_or_else(Gpu::open, Gpu::open_adapter)?);
    }
    Ok(gpus.get(&adapter_index).cloned())
}

/// Opens the device with this name, and returns any warning about it.
#[pyfunction]
pub fn open_device(py: Python<'_>, name: String) -> PyResult<Option<String>> {
    job::run(py, 1, move || Ok(get_gpu(&name)?.and_then(|gpu| gpu.adapter().warning())))
}

/// `x`, with a copy on the device if that is a GPU.
pub fn upload<'a, T: Real>(device_name: &str, x: Observed<'a, T>) -> Result<Observed<'a, T>> {
    Ok(match get_gpu(device_name)? {
        Some(gpu) => gpu.upload(x)?,
        None => x,
    })
}
