//! Parts of a [`Matrix`]. Those of a dense one are views, and those of a sparse one are copies.

use std::sync::Arc;

use super::{Compressed, Matrix, Storage};
use crate::Real;

impl<'a, T: Real> Matrix<'a, T> {
    /// The listed `rows`, in that order.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        assert!(self.entry_distribution().is_local());
        match &self.storage {
            Storage::Sparse(sparse) => {
                let lines = rows.iter().map(|&row| sparse.by_rows().entries(row));
                self.derived(Compressed::collect(self.ncols(), lines).into())
            }
            _ if self.is_column_major() => self.transposed().select_columns(rows).transposed(),
            _ => {
                let (source, rows) = (self.clone(), Arc::<[usize]>::from(rows));
                self.derived(Self::streamed(rows.len(), self.ncols(), move |row, first, out| {
                    source.copy_row_piece(out, rows[row], first);
                }))
            }
        }
    }

    /// The listed `columns`, which must rise.
    pub fn select_columns(&self, columns: &[usize]) -> Self {
        match &self.storage {
            _ if columns.iter().copied().eq(0..self.ncols()) => self.clone(),
            Storage::Sparse(sparse) => {
                assert!(columns.is_sorted_by(|a, b| a < b));
                let mut indices = vec![None; self.ncols()];
                (0..).zip(columns).for_each(|(index, &column)| indices[column] = Some(index));
                let lines = (0..self.nrows()).map(|row| {
                    let entries = sparse.by_rows().entries(row);
                    entries.filter_map(|(column, value)| Some((indices[column as usize]?, value)))
                });
                self.derived(Compressed::collect(columns.len(), lines).into())
            }
            _ if self.is_column_major() => self.transposed().select_rows(columns).transposed(),
            storage => {
                let (storage, columns) = (storage.clone(), Arc::<[usize]>::from(columns));
                self.derived(Self::streamed(self.nrows(), columns.len(), move |row, first, out| {
                    let expected = out.chunks_mut(1).zip(&columns[first..]);
                    match &storage {
                        Storage::Dense(dense) => {
                            expected.for_each(|(out, &j)| out[0] = dense[(row, j)])
                        }
                        Storage::Streamed(lines) => {
                            expected.for_each(|(out, &j)| lines.read_row(out, row, j))
                        }
                        Storage::Sparse(_) => unreachable!("it is copied"),
                    }
                }))
            }
        }
    }

    /// This matrix, if it is sparse, without the entries for which `is_dropped(row, column)` holds.
    pub(crate) fn sparse_without(&self, is_dropped: impl Fn(usize, u32) -> bool) -> Option<Self> {
        let Storage::Sparse(sparse) = &self.storage else { return None };
        let is_dropped = &is_dropped;
        let is_spared = |row| sparse.by_rows().entries(row).all(|(j, _)| !is_dropped(row, j));
        if (0..self.nrows()).all(is_spared) {
            return Some(self.clone());
        }
        let lines = (0..self.nrows()).map(|row| {
            sparse.by_rows().entries(row).filter(move |&(column, _)| !is_dropped(row, column))
        });
        Some(self.derived(Compressed::collect(self.ncols(), lines).into()))
    }
}
