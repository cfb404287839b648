//! Copying arrays to the device.
//!
//! A large array goes through staging memory in chunks. All threads fill one chunk while the device
//! copies the one before, so the host never holds a second copy of the data.

use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use linalg_core::{DeviceError, blocks};
use rayon::prelude::*;
use wgpu::{Buffer, BufferSize};

use crate::context::Context;

const CHUNK_BYTES: usize = 32 << 20;
/// What one thread fills at a time. It stays in that thread's cache.
const PIECE_BYTES: usize = 128 << 10;

impl Context {
    pub fn upload_slice<E: Pod + Send + Sync>(&self, values: &[E]) -> Result<Buffer, DeviceError> {
        let buffer = self.allocate(size_of_val(values))?;
        self.fill_buffer(&buffer, values.len(), 1, |first, piece: &mut [E]| {
            piece.copy_from_slice(&values[first..][..piece.len()]);
        })?;
        Ok(buffer)
    }

    /// Sets a new `buffer` to `record_count` records of `record_length` elements each.
    /// `fill(index, piece)` writes the records from `index` on to a zeroed `piece`.
    pub fn fill_buffer<E: Pod + Send + Sync>(
        &self,
        buffer: &Buffer,
        record_count: usize,
        record_length: usize,
        fill: impl Fn(usize, &mut [E]) + Sync,
    ) -> Result<(), DeviceError> {
        let record_bytes = record_length * size_of::<E>();
        let piece_records = PIECE_BYTES.div_ceil(record_bytes);
        let is_chunked = record_count * record_bytes > CHUNK_BYTES;
        for chunk in blocks(0..record_count, CHUNK_BYTES.div_ceil(record_bytes)) {
            let byte_count = chunk.len() * record_bytes;
            let offset = (chunk.start * record_bytes) as u64;
            let size = BufferSize::new(byte_count as u64).expect("a chunk is not empty");
            let mut staging = self
                .catch_out_of_memory(byte_count, || {
                    self.queue.write_buffer_with(buffer, offset, size)
                })?
                .ok_or_else(|| DeviceError::Failed { reason: "the device was lost".into() })?;

            let mut remaining = staging.slice(..);
            let pieces = Vec::from_iter(blocks(chunk, piece_records).map(|records| {
                let target = remaining.split_off(..records.len() * record_bytes);
                (records, target.expect("the pieces partition the chunk"))
            }));
            pieces.into_par_iter().for_each(|(records, mut target)| {
                let mut piece = vec![E::zeroed(); records.len() * record_length];
                fill(records.start, &mut piece);
                target.copy_from_slice(bytemuck::cast_slice(&piece));
            });
            drop(staging);
            self.byte_count.fetch_add(byte_count as u64, Relaxed);
            if is_chunked {
                self.wait_until_idle()?;
                self.queue.submit([]);
            }
        }
        Ok(())
    }
}
