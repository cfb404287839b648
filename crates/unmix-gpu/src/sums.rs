//! The second level of a sum: adding up the partial results of a first kernel.

use std::rc::Rc;

use wgpu::Buffer;

use crate::factor::DeviceFactor;
use crate::kernel::{Kernel, include_kernels};
use crate::stream::{Dispatch, Stream, Sums};

const SOURCE: &str = include_kernels!("summation", "partials");
const WORKGROUP_SIZE: usize = 128;
/// A thread adds at least this many terms before the threads of a workgroup divide a sum.
const MIN_TERMS_PER_THREAD: usize = 32;

/// The sum of `partial_count` arrays of `length` vectors, for the host to read.
pub fn sum_into_pairs(
    stream: &Stream,
    partials: &Buffer,
    partial_count: usize,
    length: usize,
) -> Rc<Sums> {
    let sums = stream.allocate_sums(length);
    let width = choose_width(partial_count);
    let dispatch = Dispatch {
        workgroup_count: length.div_ceil(width),
        reals: &[1.0],
        integers: &[length, partial_count, width, 0, 0, 0, 0],
        inputs: &[Some(partials), None],
        outputs: &[Some(&sums.buffer)],
    };
    stream.dispatch(&Kernel::new(SOURCE, "sum_into_pairs", WORKGROUP_SIZE), &dispatch);
    sums
}

/// The rows of a factor that receive a sum.
pub struct RowTarget<'a> {
    pub first_row: usize,
    pub row_count: usize,
    /// From those rows to the rows of the factor, if it omits some.
    pub row_map: Option<&'a Buffer>,
    /// Whether the sum is added to the rows, and does not replace them.
    pub is_accumulating: bool,
}

pub fn sum_into_rows(
    output: &mut DeviceFactor,
    target: &RowTarget<'_>,
    partials: &Buffer,
    partial_count: usize,
) {
    let stream = output.stream.clone();
    let length = target.row_count * output.vector_count();
    let width = choose_width(partial_count);
    let dispatch = Dispatch {
        workgroup_count: length.div_ceil(width),
        reals: &[1.0],
        integers: &[
            length,
            partial_count,
            width,
            output.vector_count(),
            target.first_row,
            target.row_map.is_some().into(),
            target.is_accumulating.into(),
        ],
        inputs: &[Some(partials), target.row_map],
        outputs: &[output.as_output()],
    };
    stream.dispatch(&Kernel::new(SOURCE, "sum_into_rows", WORKGROUP_SIZE), &dispatch);
}

/// The number of vectors that one workgroup produces.
fn choose_width(partial_count: usize) -> usize {
    let threads_per_vector = partial_count.div_ceil(MIN_TERMS_PER_THREAD).next_power_of_two();
    WORKGROUP_SIZE / threads_per_vector.min(WORKGROUP_SIZE)
}
