//! An open device: its memory, its queue, and the errors that end its use.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use linalg_core::{DeviceError, DeviceFailure, is_memory_available};
use wgpu::{Buffer, BufferUsages, Features};

use crate::Adapter;
use crate::kernel::PipelineCache;

/// The kernels are sized for the least that Metal and Direct3D 11 hardware provides.
const WORKGROUP_MEMORY_BYTES: u32 = 32 << 10;

/// The size of a vector of four `f64`. No buffer is smaller, because none may be empty.
const MIN_BUFFER_BYTES: usize = 32;

/// The traffic between the host and a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfers {
    /// Bytes uploaded and downloaded.
    pub byte_count: u64,
    /// Downloads, each of which makes the host wait for the GPU.
    pub synchronization_count: u64,
}

pub struct Context {
    pub adapter: Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub pipelines: PipelineCache,
    /// The largest buffer that a kernel can bind.
    pub max_binding_bytes: usize,
    pub min_subgroup_size: usize,
    /// Bound in place of an input and of an output that a dispatch does not use.
    pub placeholders: [Buffer; 2],
    /// Set once the device is lost. Nothing runs on it afterwards.
    pub failure: DeviceFailure,
    pub byte_count: AtomicU64,
    pub synchronization_count: AtomicU64,
    /// The device is destroyed at the synchronization with this index.
    #[cfg(test)]
    pub failing_synchronization: AtomicU64,
}

impl Context {
    pub fn open(description: Adapter, adapter: &wgpu::Adapter) -> Result<Self, DeviceError> {
        let limits = adapter.limits();
        if limits.max_compute_workgroup_storage_size < WORKGROUP_MEMORY_BYTES {
            let reason = format!("{description} has less than 32 KiB of workgroup memory");
            return Err(DeviceError::Unavailable { reason });
        }
        let max_binding_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let optional_features = adapter.features() & (Features::SHADER_F64 | Features::SUBGROUP);
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: Features::IMMEDIATES | optional_features,
            required_limits: limits,
            ..Default::default()
        });
        let (device, queue) = pollster::block_on(request).map_err(|error| {
            DeviceError::Unavailable { reason: format!("cannot open {description}: {error}") }
        })?;

        // Without a handler, wgpu panics on an error.
        let failure = DeviceFailure::default();
        let [on_error, on_loss] = [failure.clone(), failure.clone()];
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.record(DeviceError::Failed { reason: error.to_string() });
        }));
        device.set_device_lost_callback(move |cause, message| {
            let reason = format!("the device was lost ({cause:?}) {message}").trim_end().into();
            on_loss.record(DeviceError::Failed { reason });
        });

        let placeholders = [(); 2].map(|()| create_buffer(&device, 0, BufferUsages::STORAGE));
        Ok(Self {
            adapter: description,
            device,
            queue,
            pipelines: PipelineCache::default(),
            max_binding_bytes: max_binding_bytes as usize,
            min_subgroup_size: adapter.get_info().subgroup_min_size as usize,
            placeholders,
            failure,
            byte_count: 0.into(),
            synchronization_count: 0.into(),
            #[cfg(test)]
            failing_synchronization: u64::MAX.into(),
        })
    }

    /// A zeroed buffer that kernels can bind.
    pub fn allocate(&self, byte_count: usize) -> Result<Buffer, DeviceError> {
        self.validate_binding(byte_count as f64)?;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.catch_out_of_memory(byte_count, || create_buffer(&self.device, byte_count, usage))
    }

    /// A buffer that the host can read.
    pub fn allocate_staging(&self, byte_count: usize) -> Result<Buffer, DeviceError> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        self.catch_out_of_memory(byte_count, || create_buffer(&self.device, byte_count, usage))
    }

    pub fn validate_binding(&self, bytes: f64) -> Result<(), DeviceError> {
        let limit = self.max_binding_bytes as f64;
        if bytes <= limit { Ok(()) } else { Err(DeviceError::BufferLimit { bytes, limit }) }
    }

    /// Rejects data of this size if they would exhaust the host's memory: the driver would not.
    pub fn check_shared_memory(&self, bytes: f64) -> Result<(), DeviceError> {
        match self.adapter.shares_host_memory && !is_memory_available(bytes) {
            true => Err(DeviceError::Memory { bytes }),
            false => Ok(()),
        }
    }

    /// Runs `allocate`. The device stays usable if it runs out of memory.
    pub fn catch_out_of_memory<R>(
        &self,
        byte_count: usize,
        allocate: impl FnOnce() -> R,
    ) -> Result<R, DeviceError> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let result = allocate();
        let error = pollster::block_on(scope.pop());
        self.failure.check()?;
        error.map_or(Ok(result), |_| Err(DeviceError::Memory { bytes: byte_count as f64 }))
    }

    /// Waits for all the commands that were submitted.
    pub fn wait_until_idle(&self) -> Result<(), DeviceError> {
        // `wgpu::Device::poll` panics if the device is lost. The method that it wraps does not.
        let device = self.device.as_core().expect("native back ends are built on wgpu-core");
        if let Err(error) = device.poll(wgpu::wgt::PollType::wait_indefinitely()) {
            self.failure.record(DeviceError::Failed { reason: error.to_string() });
        }
        self.failure.check()
    }

    pub fn transfers(&self) -> Transfers {
        Transfers {
            byte_count: self.byte_count.load(Relaxed),
            synchronization_count: self.synchronization_count.load(Relaxed),
        }
    }
}

fn create_buffer(device: &wgpu::Device, byte_count: usize, usage: BufferUsages) -> Buffer {
    let size = byte_count.max(MIN_BUFFER_BYTES) as u64;
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.adapter)
    }
}
