//! Transposing a dataset, and taking some of its rows or columns.

use std::mem;

use linalg_core::Real;

use crate::{Dataset, Description, Order, ReadProblem, Storage, Values, limits};

impl Dataset {
    /// The numbers of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// Exchanges rows and columns. No entry moves, and the description no longer holds.
    pub fn transpose(&mut self) {
        mem::swap(&mut self.rows, &mut self.columns);
        mem::swap(&mut self.row_names, &mut self.column_names);
        (self.sample_rate, self.description) = (None, Description::default());
        match &mut self.values {
            Values::F32(storage) => storage.transpose(),
            Values::F64(storage) => storage.transpose(),
        }
    }

    /// Keeps the rows at these rising `indices`. A mapped array is read into memory.
    pub fn select_rows(&mut self, indices: &[usize]) -> Result<(), ReadProblem> {
        self.gather(Order::RowMajor, &Vec::from_iter(indices.iter().copied().map(Some)))?;
        self.rows = indices.len();
        self.row_names = self.row_names.as_ref().map(|names| pick(names, indices));
        if let Some(scene) = &mut self.description.scene {
            scene.pixels = Some(indices.iter().map(|&row| scene.pixel(row)).collect());
        }
        Ok(())
    }

    /// Keeps the columns at these distinct `indices`. A mapped array is read into memory.
    pub fn select_columns(&mut self, indices: &[usize]) -> Result<(), ReadProblem> {
        self.gather_columns(&Vec::from_iter(indices.iter().copied().map(Some)))
    }

    /// The same, with a column of zeros for each `None`. Those have no names, so then none has.
    pub(super) fn gather_columns(&mut self, indices: &[Option<usize>]) -> Result<(), ReadProblem> {
        if indices.iter().copied().eq((0..self.columns).map(Some)) {
            return Ok(());
        }
        self.gather(Order::ColumnMajor, indices)?;
        (self.columns, self.description.image) = (indices.len(), None);
        let indices: Option<Vec<usize>> = indices.iter().copied().collect();
        let names = self.column_names.take().zip(indices.as_ref());
        self.column_names = names.map(|(names, indices)| pick(&names, indices));
        let wavelengths = self.description.wavelengths.take().zip(indices);
        self.description.wavelengths = wavelengths.map(|(mut wavelengths, indices)| {
            wavelengths.values = pick(&wavelengths.values, &indices);
            wavelengths
        });
        Ok(())
    }

    /// Takes rows if `axis` is row-major, and otherwise columns.
    fn gather(&mut self, axis: Order, indices: &[Option<usize>]) -> Result<(), ReadProblem> {
        let shape = self.shape();
        match &mut self.values {
            Values::F32(storage) => *storage = storage.gathered(shape, axis, indices)?,
            Values::F64(storage) => *storage = storage.gathered(shape, axis, indices)?,
        }
        Ok(())
    }
}

fn pick<T: Clone>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index].clone()).collect()
}

impl Order {
    pub(crate) fn flipped(self) -> Self {
        if self == Self::RowMajor { Self::ColumnMajor } else { Self::RowMajor }
    }

    /// Turns (row, column) into (line, place within it), and back.
    pub(crate) fn arrange(self, (row, column): (usize, usize)) -> (usize, usize) {
        if self == Self::RowMajor { (row, column) } else { (column, row) }
    }
}

impl<T: Real> Storage<T> {
    /// Read the other way, the same arrays are the transpose.
    fn transpose(&mut self) {
        match self {
            Self::Dense { order, .. } | Self::Sparse { order, .. } => *order = order.flipped(),
            Self::Mapped(file) => file.transpose(),
        }
    }

    /// A copy in memory, with the rows (or columns) of `axis` replaced by those at `indices`.
    pub(super) fn gathered(
        &self,
        shape: (usize, usize),
        axis: Order,
        positions: &[Option<usize>],
    ) -> Result<Self, ReadProblem> {
        let order = self.order();
        let (lines, width) = order.arrange(shape);
        let all = |count| Vec::from_iter((0..count).map(Some));
        let (lines, within) = if axis == order {
            (positions.to_vec(), all(width))
        } else {
            (all(lines), positions.to_vec())
        };
        let dense = |read: &dyn Fn(usize, &mut [T])| {
            let mut values = limits::zeros(lines.len().saturating_mul(within.len()))?;
            let mut full = vec![T::ZERO; width];
            for (out, line) in values.chunks_exact_mut(within.len().max(1)).zip(&lines) {
                let Some(line) = line else { continue };
                read(line * width, &mut full);
                for (out, position) in out.iter_mut().zip(&within) {
                    *out = position.map_or(T::ZERO, |position| full[position]);
                }
            }
            Ok(Self::Dense { order, values })
        };
        match self {
            Self::Dense { values, .. } => {
                dense(&|first, out| out.copy_from_slice(&values[first..][..width]))
            }
            Self::Mapped(file) => dense(&|first, out| file.read(first, out)),
            Self::Sparse { offsets, indices, values, .. } => {
                let mut new_index = vec![None; width];
                for (index, position) in (0..).zip(within) {
                    position.into_iter().for_each(|position| new_index[position] = Some(index));
                }
                let (mut ends, mut retained_indices, mut retained) =
                    (vec![0], Vec::new(), Vec::new());
                for line in lines {
                    for entry in line.map_or(0..0, |line| offsets[line]..offsets[line + 1]) {
                        if let Some(index) = new_index[indices[entry] as usize] {
                            retained_indices.push(index);
                            retained.push(values[entry]);
                        }
                    }
                    ends.push(retained.len());
                }
                Ok(Self::Sparse {
                    order,
                    offsets: ends,
                    indices: retained_indices,
                    values: retained,
                })
            }
        }
    }
}
