//! The data matrix: dense, sparse or streamed, and borrowed from the caller.

mod compressed;
mod convert;
mod foreign;
mod owned;
mod reading;
mod select;
mod streamed;
mod summary;

use faer::MatRef;

pub use compressed::SparseIndex;
pub(crate) use compressed::{Compressed, Sparse};
pub use owned::OwnedMatrix;
pub use reading::SparseRows;
pub use summary::{EntryLocation, Summary};

use self::streamed::Streamed;
use crate::{OnDevice, Real, RowDistribution};

/// Why some buffers do not make a matrix. Positions count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum MatrixError {
    #[error("{rows} rows of {cols} columns cannot be made from {length} values")]
    Length { rows: usize, cols: usize, length: usize },
    #[error("a sparse matrix can have at most {} rows or columns, not {size}", u32::MAX)]
    TooLarge { size: usize },
    #[error("the sparse matrix needs {expected} offsets, one more than it has lines, not {actual}")]
    OffsetCount { expected: usize, actual: usize },
    #[error("sparse offsets must rise from 0 to the {entries} entries; offset {position} does not")]
    Offset { position: usize, entries: usize },
    #[error("the sparse matrix has {indices} indices but {values} values")]
    EntryCount { indices: usize, values: usize },
    #[error("the index of sparse entry {position} is not in 0..{size}")]
    Index { position: usize, size: usize },
}

/// A matrix of data, with samples as rows. Cloning it copies no entries.
///
/// It borrows a slice in either order, any faer view, or CSR or CSC arrays:
///
/// ```
/// use linalg_core::Matrix;
///
/// let dense = Matrix::from_rows(&[1.0, 0.0, 0.0, 2.0], 2, 2)?;
/// let sparse = Matrix::csr(2, 2, &[0, 1, 2], &[0, 1], &[1.0, 2.0])?;
/// assert_eq!(dense.summary(), sparse.summary());
/// # Ok::<(), linalg_core::MatrixError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Matrix<'a, T: Real> {
    pub(crate) storage: Storage<'a, T>,
    /// Multiplies every stored value as it is read.
    pub(crate) scale: T,
    pub(crate) is_out_of_core: bool,
    pub(crate) device: Option<OnDevice<T>>,
    /// Of the rows and of the columns.
    pub(crate) distributions: [RowDistribution; 2],
}

#[derive(Clone, Debug)]
pub(crate) enum Storage<'a, T: Real> {
    Dense(MatRef<'a, T>),
    Streamed(Streamed<'a, T>),
    Sparse(Sparse<'a, T>),
}

impl<'a, T: Real> Matrix<'a, T> {
    fn new(storage: Storage<'a, T>) -> Self {
        Self {
            storage,
            scale: T::ONE,
            is_out_of_core: false,
            device: None,
            distributions: Default::default(),
        }
    }

    /// `part`, which was made from this matrix's unscaled values, with this matrix's scale and mark.
    fn derived(&self, part: Self) -> Self {
        Self {
            storage: part.storage,
            device: None,
            distributions: self.distributions.clone(),
            ..*self
        }
    }

    /// Marks data that may be larger than memory, such as a mapped file. Methods that would copy
    /// the data for speed then redo that work tile by tile in every pass, with the same result.
    pub fn out_of_core(self) -> Self {
        Self { is_out_of_core: true, ..self }
    }

    /// Whether it is marked as [`out_of_core`](Self::out_of_core).
    pub fn is_out_of_core(&self) -> bool {
        self.is_out_of_core
    }

    /// The numbers of rows and of columns: of this rank's part, if the matrix is [distributed](RowDistribution).
    pub fn shape(&self) -> (usize, usize) {
        match &self.storage {
            Storage::Dense(dense) => dense.shape(),
            Storage::Streamed(streamed) => streamed.shape(),
            Storage::Sparse(sparse) => sparse.shape(),
        }
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.shape().0
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.shape().1
    }

    /// The number of stored values: all of them for a dense matrix.
    pub fn stored(&self) -> usize {
        match &self.storage {
            Storage::Sparse(sparse) => sparse.as_given().values.len(),
            _ => self.nrows().saturating_mul(self.ncols()),
        }
    }

    /// The transpose, as a view.
    pub fn transposed(&self) -> Self {
        let storage = match &self.storage {
            Storage::Dense(dense) => Storage::Dense(dense.transpose()),
            Storage::Streamed(streamed) => Storage::Streamed(streamed.transposed()),
            Storage::Sparse(sparse) => Storage::Sparse(sparse.transposed()),
        };
        let mut device = self.device.clone();
        device.iter_mut().for_each(|device| device.view = device.view.transposed());
        let [rows, columns] = self.distributions.clone();
        Self { storage, device, distributions: [columns, rows], ..*self }
    }

    /// The matrix times a positive `factor`, as a view. A power of two changes no digits.
    pub fn scaled(&self, factor: f64) -> Self {
        let mut scaled = Self { scale: self.scale * T::from_f64(factor), ..self.clone() };
        scaled.device.iter_mut().for_each(|device| device.view.scale *= factor);
        scaled
    }

    /// The matrix with `map` applied to its stored values. Data in memory are copied to `buffer`,
    /// and others are mapped as they are read.
    pub fn map<'b>(
        &'b self,
        buffer: &'b mut Vec<T>,
        map: impl Fn(T) -> T + Copy + Send + Sync + 'b,
    ) -> Matrix<'b, T> {
        let scale = self.scale;
        let scaled = move |value: &T| map(*value * scale);
        let flip = |x: Matrix<'b, T>| if self.is_column_major() { x.transposed() } else { x };
        buffer.clear();
        let mapped = match &self.storage {
            Storage::Dense(dense) if !self.is_out_of_core => {
                let lines = if self.is_column_major() { dense.transpose() } else { *dense };
                buffer.reserve_exact(self.stored());
                lines.row_iter().for_each(|outer| buffer.extend(outer.iter().map(scaled)));
                flip(MatRef::from_row_major_slice(buffer, lines.nrows(), lines.ncols()).into())
            }
            Storage::Sparse(sparse) => {
                buffer.extend(sparse.as_given().values.iter().map(scaled));
                Matrix::new(Storage::Sparse(sparse.with_values(buffer)))
            }
            _ => {
                let mapped = flip(self.clone()).edited(move |_, _, values| {
                    values.iter_mut().for_each(|value| *value = scaled(value))
                });
                Matrix { scale: T::ONE, ..flip(mapped) }
            }
        };
        Matrix { distributions: self.distributions.clone(), ..mapped }
    }

    /// Lays a sparse matrix out by rows, if it is not. Call it before reading rows in parallel,
    /// or every thread may do that work.
    pub fn prepare_rows(&self) {
        if let Storage::Sparse(sparse) = &self.storage {
            sparse.by_rows();
        }
    }

    /// Whether a dense matrix is better read down its columns than along its rows.
    pub(crate) fn is_column_major(&self) -> bool {
        match &self.storage {
            Storage::Dense(dense) => {
                dense.row_stride().unsigned_abs() < dense.col_stride().unsigned_abs()
            }
            Storage::Streamed(streamed) => streamed.by_columns,
            Storage::Sparse(_) => false,
        }
    }

    /// Whether its [transpose](Self::transposed) is the one whose rows are stored.
    pub fn is_stored_by_columns(&self) -> bool {
        self.is_column_major()
            || matches!(&self.storage, Storage::Sparse(sparse) if sparse.is_column_compressed)
    }

    /// Whether only some entries are stored.
    pub fn is_sparse(&self) -> bool {
        matches!(self.storage, Storage::Sparse(_))
    }
}
