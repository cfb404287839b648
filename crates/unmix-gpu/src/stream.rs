//! The commands of one job. They are recorded, and submitted when the host needs a result.
//!
//! An iteration cannot return an error. So a stream records its first failure, and from then on it
//! runs nothing and every sum is NaN. That ends the loop, and the driver reports the failure.

use std::cell::{OnceCell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};

use linalg_core::{DeviceError, DeviceFailure};
use wgpu::{Buffer, CommandEncoder, ComputePass};

use crate::context::Context;
use crate::kernel::{Kernel, Precision, Signature};

const MAX_WORKGROUPS_PER_DIMENSION: usize = 65_535;

/// One run of a kernel.
pub struct Dispatch<'a> {
    pub workgroup_count: usize,
    /// The `Real` fields of the kernel's `Parameters`, which come first.
    pub reals: &'a [f64],
    /// Its `u32` fields.
    pub integers: &'a [usize],
    pub inputs: &'a [Option<&'a Buffer>],
    pub outputs: &'a [Option<&'a Buffer>],
}

/// The buffers that a stream reuses.
#[derive(Clone, Copy)]
pub enum Scratch {
    /// The first level of a sum.
    Partials,
    /// The loss of each workgroup.
    Losses,
}

/// Compensated sums that a kernel will write: all the high parts, and then all the low parts.
///
/// Reading one downloads all that are pending, in one synchronization.
pub struct Sums {
    pub buffer: Buffer,
    length: usize,
    values: OnceCell<Vec<f64>>,
}

pub struct Stream {
    pub context: Arc<Context>,
    pub precision: Precision,
    failure: DeviceFailure,
    /// The pass comes first, so that it ends before its encoder is dropped.
    recording: RefCell<Option<(ComputePass<'static>, CommandEncoder)>>,
    scratch: RefCell<[Option<Buffer>; 2]>,
    staging: RefCell<Option<Buffer>>,
    pending: RefCell<Vec<Weak<Sums>>>,
}

impl Stream {
    pub fn new(context: &Arc<Context>, precision: Precision, failure: &DeviceFailure) -> Rc<Self> {
        Rc::new(Self {
            context: context.clone(),
            precision,
            failure: failure.clone(),
            recording: RefCell::default(),
            scratch: RefCell::default(),
            staging: RefCell::default(),
            pending: RefCell::default(),
        })
    }

    /// The buffer that `create` gives, or after a failure one that is never used.
    pub fn create_buffer(
        &self,
        create: impl FnOnce(&Context) -> Result<Buffer, DeviceError>,
    ) -> Buffer {
        let buffer = self.failure.attempt(|| create(&self.context));
        buffer.unwrap_or_else(|| self.context.placeholders[0].clone())
    }

    pub fn allocate_vectors(&self, vector_count: usize) -> Buffer {
        self.create_buffer(|context| context.allocate(vector_count * self.precision.vector_bytes()))
    }

    /// A scratch buffer of at least this length, with arbitrary contents.
    pub fn get_scratch(&self, kind: Scratch, vector_count: usize) -> Buffer {
        let byte_count = (vector_count * self.precision.vector_bytes()) as u64;
        let slot = &mut self.scratch.borrow_mut()[kind as usize];
        slot.take_if(|buffer| buffer.size() < byte_count);
        slot.get_or_insert_with(|| self.allocate_vectors(vector_count)).clone()
    }

    /// Uploads a matrix of coefficients, each row padded with zeros to whole vectors.
    pub fn upload_coefficients(
        &self,
        (row_count, column_count): (usize, usize),
        get_entry: impl Fn(usize, usize) -> f64,
    ) -> Buffer {
        let get_padded = |i, j| if j < column_count { get_entry(i, j) } else { 0.0 };
        let get_row = |i| (0..column_count.next_multiple_of(4)).map(move |j| get_padded(i, j));
        let bytes = self.precision.encode((0..row_count).flat_map(get_row));
        self.create_buffer(|context| context.upload_slice(&bytes))
    }

    pub fn dispatch(&self, kernel: &Kernel, dispatch: &Dispatch<'_>) {
        let Dispatch { workgroup_count, reals, integers, inputs, outputs } = *dispatch;
        if workgroup_count == 0 || self.failure.check().is_err() {
            return;
        }
        let mut parameters = self.precision.encode(reals.iter().copied());
        // Every count and index is below the length of a binding, which is below 2³².
        parameters.extend(integers.iter().flat_map(|&value| (value as u32).to_ne_bytes()));
        parameters.resize(parameters.len().next_multiple_of(size_of::<f64>()), 0);

        let Context { device, pipelines, placeholders, .. } = &*self.context;
        let signature = Signature {
            input_count: inputs.len(),
            output_count: outputs.len(),
            parameter_bytes: parameters.len(),
        };
        let pipeline = pipelines.get_or_compile(device, self.precision, kernel, &signature);
        let mut recording = self.recording.borrow_mut();
        let (pass, _) = recording.get_or_insert_with(|| {
            let mut encoder = device.create_command_encoder(&Default::default());
            (encoder.begin_compute_pass(&Default::default()).forget_lifetime(), encoder)
        });
        pass.set_pipeline(&pipeline.pipeline);
        for (group, buffers) in [inputs, outputs].into_iter().enumerate() {
            let entries = Vec::from_iter((0..).zip(buffers).map(|(binding, buffer)| {
                let resource = buffer.unwrap_or(&placeholders[group]).as_entire_binding();
                wgpu::BindGroupEntry { binding, resource }
            }));
            let layout = &pipeline.layouts[group];
            let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
            pass.set_bind_group(group as u32, &device.create_bind_group(&descriptor), &[]);
        }
        pass.set_immediates(0, &parameters);
        let height = workgroup_count.div_ceil(MAX_WORKGROUPS_PER_DIMENSION);
        pass.dispatch_workgroups(workgroup_count.div_ceil(height) as u32, height as u32, 1);
    }

    /// Starts the recorded commands without waiting for them.
    pub fn submit(&self) {
        self.context.queue.submit([self.end_recording().finish()]);
    }

    fn end_recording(&self) -> CommandEncoder {
        match self.recording.take() {
            Some((_pass, encoder)) => encoder,
            None => self.context.device.create_command_encoder(&Default::default()),
        }
    }

    /// Room for `vector_count` vectors of sums, which the next download will include.
    pub fn allocate_sums(&self, vector_count: usize) -> Rc<Sums> {
        let buffer = self.allocate_vectors(2 * vector_count);
        let sums = Rc::new(Sums { buffer, length: 4 * vector_count, values: OnceCell::new() });
        self.pending.borrow_mut().push(Rc::downgrade(&sums));
        sums
    }

    pub fn read_sums<'s>(&self, sums: &'s Sums) -> &'s [f64] {
        if sums.values.get().is_none() {
            let pending = Vec::from_iter(self.pending.take().iter().filter_map(Weak::upgrade));
            self.download(&Vec::from_iter(pending.iter().map(|sums| &sums.buffer)), |mut bytes| {
                for sums in &pending {
                    let local_bytes = bytes.split_off(..sums.buffer.size() as usize);
                    let parts = self.precision.decode(local_bytes.expect("it was downloaded"));
                    let (high, low) = parts.split_at(sums.length);
                    sums.values.get_or_init(|| high.iter().zip(low).map(|(a, b)| a + b).collect());
                }
            });
        }
        sums.values.get_or_init(|| vec![f64::NAN; sums.length])
    }

    /// Runs the recorded commands. Unless the stream fails, `read` then gets the contents of the
    /// `buffers`, concatenated.
    pub fn download(&self, buffers: &[&Buffer], read: impl FnOnce(&[u8])) {
        self.failure.attempt(|| self.try_download(buffers, read));
    }

    fn try_download(
        &self,
        buffers: &[&Buffer],
        read: impl FnOnce(&[u8]),
    ) -> Result<(), DeviceError> {
        let context = &*self.context;
        let byte_count: u64 = buffers.iter().map(|buffer| buffer.size()).sum();
        let staging = match self.staging.take().filter(|staging| staging.size() >= byte_count) {
            Some(staging) => staging,
            None => context.allocate_staging(byte_count as usize)?,
        };
        let mut encoder = self.end_recording();
        let mut offset = 0;
        for buffer in buffers {
            encoder.copy_buffer_to_buffer(buffer, 0, &staging, offset, buffer.size());
            offset += buffer.size();
        }
        context.queue.submit([encoder.finish()]);
        context.byte_count.fetch_add(byte_count, Relaxed);
        let _index = context.synchronization_count.fetch_add(1, Relaxed);
        #[cfg(test)]
        if _index == context.failing_synchronization.load(Relaxed) {
            context.device.destroy();
        }

        // Another thread's poll may be the one that runs the callback.
        let (sender, receiver) = mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, ..byte_count, move |result| _ = sender.send(result));
        context.wait_until_idle()?;
        _ = receiver.recv();
        let bytes = staging.get_mapped_range(..byte_count);
        read(&bytes.map_err(|error| DeviceError::Failed { reason: error.to_string() })?);
        staging.unmap();
        self.staging.replace(Some(staging));
        Ok(())
    }
}
