use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use linalg_core::{DeviceFailure, Matrix, Real, Seed, Thin, dot};
use nmf_mu::Loss;

use crate::Gpu;
use crate::context::Context;
use crate::kernel::Precision;
use crate::stream::Stream;

pub const LOSSES: [Loss; 2] = [Loss::Frobenius, Loss::KullbackLeibler];

/// Shared, so that each kernel is compiled once.
pub static GPU: LazyLock<Gpu> = LazyLock::new(|| open_gpu(|_| ()));

/// A device of its own, changed by `configure`.
pub fn open_gpu(configure: impl FnOnce(&mut Context)) -> Gpu {
    let mut gpu = Gpu::open().unwrap_or_else(|error| panic!("{error}"));
    configure(Arc::get_mut(&mut gpu.0).expect("it is new"));
    gpu
}

pub fn create_stream<T: Real>(gpu: &Gpu) -> Rc<Stream> {
    Stream::new(&gpu.0, Precision::of::<T>(), &DeviceFailure::default())
}

/// The same values in every storage.
pub struct Sample<T> {
    pub values: Thin<T>,
    transposed: Thin<T>,
    csr: Compressed<T>,
    csc: Compressed<T>,
}

type Compressed<T> = (Vec<usize>, Vec<u32>, Vec<T>);

impl<T: Real> Sample<T> {
    /// A noisy product of this `data_rank`, of which about the fraction `density` is not zero.
    pub fn generate(
        (row_count, column_count): (usize, usize),
        data_rank: usize,
        density: f64,
    ) -> Self {
        let generate_factor = |row_count, seed| {
            let mut factor = Seed(seed).uniform::<f64>(row_count, data_rank, 0.0, 1.0);
            factor.update_rows(|_, row| row.iter_mut().for_each(|value| *value = value.powi(4)));
            factor
        };
        let w = generate_factor(row_count, 1);
        let ht = generate_factor(column_count, 2);
        let [noise, mask] =
            [3, 4].map(|seed| Seed(seed).uniform::<f64>(row_count, column_count, 0.0, 1.0));
        Self::new(Thin::from_fn(row_count, column_count, |i, j| match mask[(i, j)] < density {
            true => T::from_f64(70.0 * dot(w.row(i), ht.row(j)) * (0.8 + 0.4 * noise[(i, j)])),
            false => T::ZERO,
        }))
    }

    pub fn new(values: Thin<T>) -> Self {
        let transposed = Thin::from_mat(values.as_mat().transpose());
        Self { csr: compress_rows(&values), csc: compress_rows(&transposed), values, transposed }
    }

    pub fn dense(&self) -> Matrix<'_, T> {
        self.values.as_mat().into()
    }

    pub fn sparse(&self) -> Matrix<'_, T> {
        let (offsets, indices, values) = &self.csr;
        Matrix::csr(self.values.nrows(), self.values.ncols(), offsets, indices, values).unwrap()
    }

    /// Dense and sparse, each by rows and by columns.
    pub fn layouts(&self) -> [Matrix<'_, T>; 4] {
        let (offsets, indices, values) = &self.csc;
        let csc = Matrix::csc(self.values.nrows(), self.values.ncols(), offsets, indices, values);
        [self.dense(), self.transposed.as_mat().transpose().into(), self.sparse(), csc.unwrap()]
    }
}

fn compress_rows<T: Real>(rows: &Thin<T>) -> Compressed<T> {
    let mut offsets = vec![0];
    let mut entries = (Vec::new(), Vec::new());
    for row in 0..rows.nrows() {
        entries.extend((0..).zip(rows.row(row).iter().copied()).filter(|(_, x)| *x != T::ZERO));
        offsets.push(entries.0.len());
    }
    (offsets, entries.0, entries.1)
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64, context: &str) {
    let is_close = (actual - expected).abs() <= tolerance * expected.abs();
    assert!(is_close, "{context}: got {actual}, expected {expected}");
}

/// Every entry is within `epsilon_count` units of rounding, relative to the largest of its row.
#[track_caller]
pub fn assert_rows_close<T: Real>(
    actual: &Thin<T>,
    expected: &Thin<f64>,
    epsilon_count: f64,
    context: &str,
) {
    assert_eq!(actual.as_mat().shape(), expected.as_mat().shape(), "{context}");
    for i in 0..expected.nrows() {
        let size = expected.row(i).iter().fold(0f64, |size, value| size.max(value.abs()));
        for (j, (actual, expected)) in actual.row(i).iter().zip(expected.row(i)).enumerate() {
            let is_close = (actual.to_f64() - expected).abs() <= epsilon_count * T::EPSILON * size;
            assert!(
                is_close,
                "{context}, {}, ({i}, {j}): got {actual:?}, expected {expected}",
                T::NAME
            );
        }
    }
}
