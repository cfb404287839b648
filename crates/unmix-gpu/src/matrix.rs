//! The data on the device, whatever their storage, and the passes over them.

use std::rc::Rc;
use std::sync::Arc;

use linalg_core::{DeviceError, DeviceFailure, DeviceView, Matrix, Real, dot};
use wgpu::Buffer;

use crate::context::Context;
use crate::dense::DenseStorage;
use crate::factor::{ColumnSum, DeviceFactor};
use crate::kernel::Precision;
use crate::pass::{Pass, PassKind};
use crate::sparse::SparseStorage;
use crate::stream::{Stream, Sums};

const NO_INDEX: u32 = u32::MAX;

/// In each pass, `X` is the `view` of this matrix.
#[derive(Clone)]
pub struct DeviceMatrix {
    pub context: Arc<Context>,
    precision: Precision,
    storage: Arc<Storage>,
    /// Of the uploaded matrix.
    shape: [usize; 2],
    /// Of its rows and of its columns.
    selections: [Option<Arc<Selection>>; 2],
}

enum Storage {
    Dense(DenseStorage),
    Sparse(SparseStorage),
}

/// A subset of the rows or of the columns. The kernels skip the others, so it needs no copy of the data.
struct Selection {
    /// The selected indices, in their new order.
    indices: Vec<usize>,
    /// For each original index, its new one or `NO_INDEX`.
    map: Buffer,
}

impl DeviceMatrix {
    pub fn upload<T: Real>(context: &Arc<Context>, x: &Matrix<'_, T>) -> Result<Self, DeviceError> {
        let precision = Precision::of::<T>();
        if precision == Precision::F64 && !context.adapter.has_f64 {
            return Err(DeviceError::Precision { adapter: context.adapter.to_string() });
        }
        // Even with k = 1 a factor has a vector for each row. This also keeps every index in `u32`.
        context
            .validate_binding(x.nrows().max(x.ncols()) as f64 * precision.vector_bytes() as f64)?;
        let storage = match x.is_sparse() {
            true => Storage::Sparse(SparseStorage::upload(context, x)?),
            false => Storage::Dense(DenseStorage::upload(context, x)?),
        };
        context.queue.submit([]);
        context.wait_until_idle()?;
        Ok(Self {
            context: context.clone(),
            precision,
            storage: Arc::new(storage),
            shape: x.shape().into(),
            selections: [None, None],
        })
    }

    pub fn create_stream(&self, failure: &DeviceFailure) -> Rc<Stream> {
        Stream::new(&self.context, self.precision, failure)
    }

    pub fn count_rows(&self, view: DeviceView) -> usize {
        let axis = usize::from(view.is_transposed);
        self.selections[axis].as_ref().map_or(self.shape[axis], |selection| selection.indices.len())
    }

    /// These distinct `rows` of `X`. The result is to be seen through the same `view`.
    pub fn select_rows(&self, view: DeviceView, rows: &[usize]) -> Result<Self, DeviceError> {
        let axis = usize::from(view.is_transposed);
        let indices = match &self.selections[axis] {
            Some(earlier) => rows.iter().map(|&row| earlier.indices[row]).collect(),
            None => rows.to_vec(),
        };
        let mut map = vec![NO_INDEX; self.shape[axis]];
        for (new_index, &index) in (0..).zip(&indices) {
            assert_eq!(map[index], NO_INDEX, "row {index} is selected twice");
            map[index] = new_index;
        }
        let mut selected = self.clone();
        let map = self.context.upload_slice(&map)?;
        selected.selections[axis] = Some(Arc::new(Selection { indices, map }));
        Ok(selected)
    }

    /// Sets `product` to `X · right`.
    pub fn multiply(&self, view: DeviceView, product: &mut DeviceFactor, right: &DeviceFactor) {
        self.run(PassKind::Product, view, Some(product), None, right);
    }

    /// Sets `product` to `(X ⊘ Y) · right`, for `Y = left · rightᵀ`.
    pub fn multiply_ratios(
        &self,
        view: DeviceView,
        product: &mut DeviceFactor,
        left: &DeviceFactor,
        right: &DeviceFactor,
    ) {
        self.run(PassKind::RatioProduct, view, Some(product), Some(left), right);
    }

    /// Does what [`multiply_ratios`](Self::multiply_ratios) does, and returns the Kullback–Leibler
    /// divergence of `X` from `Y`. The moments of both factors arrive in the same download.
    pub fn compute_divergence(
        &self,
        view: DeviceView,
        product: &mut DeviceFactor,
        left: &DeviceFactor,
        right: &DeviceFactor,
    ) -> f64 {
        left.request_moments();
        right.request_moments();
        let loss = self.run(PassKind::KullbackLeibler, view, Some(product), Some(left), right);
        let [left, right] = [left, right].map(|factor| factor.read_moments(ColumnSum::Values));
        let model_sum =
            if matches!(*self.storage, Storage::Sparse(_)) { dot(left, right) } else { 0.0 };
        (read_loss(&product.stream, loss) + model_sum).clamp(0.0, f64::INFINITY)
    }

    /// `‖X − left · rightᵀ‖²`, from every entry's residual.
    pub fn compute_squared_error(
        &self,
        view: DeviceView,
        left: &DeviceFactor,
        right: &DeviceFactor,
    ) -> f64 {
        read_loss(&right.stream, self.run(PassKind::SquaredError, view, None, Some(left), right))
    }

    fn run(
        &self,
        kind: PassKind,
        view: DeviceView,
        product: Option<&mut DeviceFactor>,
        left: Option<&DeviceFactor>,
        right: &DeviceFactor,
    ) -> Option<Rc<Sums>> {
        // The kernels have no bounds checks.
        assert_eq!(right.row_count, self.count_rows(view.transposed()));
        for factor in left.into_iter().chain(product.as_deref()) {
            assert_eq!(factor.row_count, self.count_rows(view));
            assert_eq!(factor.column_count, right.column_count);
        }
        let mut maps = self.selections.each_ref().map(|selection| Some(&selection.as_ref()?.map));
        maps.rotate_left(view.is_transposed.into());
        let pass = Pass { kind, view, left, right, maps };
        match &*self.storage {
            Storage::Dense(storage) => storage.run(&pass, product),
            Storage::Sparse(storage) => storage.run(&pass, product),
        }
    }
}

fn read_loss(stream: &Stream, loss: Option<Rc<Sums>>) -> f64 {
    stream.read_sums(&loss.expect("the pass has a loss")).iter().sum()
}
