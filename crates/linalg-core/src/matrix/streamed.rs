//! Dense data that are made a tile at a time: integers in a mapped file, or a view of another matrix.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use faer::MatRef;

use super::{Matrix, Storage};
use crate::Real;

type Read<'a, T> = dyn Fn(usize, usize, &mut [T]) + Send + Sync + 'a;

/// Lines (rows or columns) that a function supplies in pieces.
#[derive(Clone)]
pub struct Streamed<'a, T> {
    read: Arc<Read<'a, T>>,
    lines: usize,
    width: usize,
    /// Whether the lines are this matrix's columns.
    pub by_columns: bool,
}

impl<T: Real> Streamed<'_, T> {
    pub fn shape(&self) -> (usize, usize) {
        if self.by_columns { (self.width, self.lines) } else { (self.lines, self.width) }
    }

    pub fn transposed(&self) -> Self {
        Self { by_columns: !self.by_columns, ..self.clone() }
    }

    /// The step from one column to the next if the whole matrix were in memory.
    pub fn col_stride(&self) -> usize {
        if self.by_columns { self.width } else { 1 }
    }

    /// Fills `out` with the entries of a row from column `first` on.
    pub fn read_row(&self, out: &mut [T], row: usize, first: usize) {
        if !self.by_columns {
            return (self.read)(row, first, out);
        }
        (first..).zip(out.chunks_mut(1)).for_each(|(column, out)| (self.read)(column, row, out));
    }

    /// A copy of a block in `buffer`, laid out as the whole would be.
    pub fn tile<'b>(
        &self,
        buffer: &'b mut Vec<T>,
        rows: Range<usize>,
        cols: Range<usize>,
    ) -> MatRef<'b, T> {
        let (lines, run) = if self.by_columns { (cols, rows) } else { (rows, cols) };
        buffer.resize(buffer.len().max(lines.len() * run.len()), T::ZERO);
        let values = &mut buffer[..lines.len() * run.len()];
        for (outer, out) in lines.clone().zip(values.chunks_exact_mut(run.len().max(1))) {
            (self.read)(outer, run.start, out);
        }
        let tile = MatRef::from_row_major_slice(values, lines.len(), run.len());
        if self.by_columns { tile.transpose() } else { tile }
    }
}

impl<T> fmt::Debug for Streamed<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} streamed lines of {}", self.lines, self.width)
    }
}

impl<'a, T: Real> Matrix<'a, T> {
    /// The dense matrix for which `read(row, first, out)` fills `out` from column `first` on.
    ///
    /// Only tiles of it are ever in memory, and results have the same bits as for a stored copy.
    /// For data stored by columns, stream the transpose and call [`transposed`](Self::transposed).
    ///
    /// ```
    /// let counts: &[u16] = &[1, 2, 3, 4, 5, 6];
    /// let x = linalg_core::Matrix::streamed(2, 3, |row, first, out: &mut [f32]| {
    ///     out.iter_mut().zip(&counts[3 * row + first..]).for_each(|(out, &n)| *out = n.into());
    /// });
    /// assert_eq!(x.column_sums(), [5.0, 7.0, 9.0]);
    /// ```
    pub fn streamed(
        rows: usize,
        cols: usize,
        read: impl Fn(usize, usize, &mut [T]) + Send + Sync + 'a,
    ) -> Self {
        let read = Arc::new(read);
        Self::new(Storage::Streamed(Streamed { read, lines: rows, width: cols, by_columns: false }))
    }

    /// This dense matrix with `edit(row, first, values)` applied to pieces of rows as they are read.
    pub(crate) fn edited(&self, edit: impl Fn(usize, usize, &mut [T]) + Send + Sync + 'a) -> Self {
        let source = self.clone();
        self.derived(Self::streamed(self.nrows(), self.ncols(), move |row, first, out| {
            source.copy_row_piece(out, row, first);
            edit(row, first, out);
        }))
    }
}
