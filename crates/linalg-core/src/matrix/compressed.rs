//! Compressed sparse storage, kept by rows and, once that is needed, by columns too.
//!
//! With both layouts every product gathers into rows that one thread owns, so no thread needs
//! sums of its own.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::MatrixError;
use crate::kernels::Pattern;
use crate::pages;
use crate::sweep::blocks;
use crate::{Real, Thin};

/// An integer type that sparse offsets and indices come in.
pub trait SparseIndex: bytemuck::Pod + Send + Sync {
    /// The value, unless it is negative or too large.
    fn to_usize(self) -> Option<usize>;
}

macro_rules! impl_sparse_index {
    ($($integer:ty),*) => {$(
        impl SparseIndex for $integer {
            #[inline]
            fn to_usize(self) -> Option<usize> {
                usize::try_from(self).ok()
            }
        }
    )*};
}

impl_sparse_index!(i32, u32, i64, u64, usize);

/// Lines (rows or columns) of entries. Within a line, indices are below `width` and rise strictly.
#[derive(Debug)]
pub struct Compressed<'a, T: Real> {
    width: usize,
    pub offsets: Vec<usize>,
    pub indices: Cow<'a, [u32]>,
    pub values: Cow<'a, [T]>,
}

impl<'a, T: Real> Compressed<'a, T> {
    pub fn new<O: SparseIndex, I: SparseIndex>(
        lines: usize,
        width: usize,
        offsets: &[O],
        indices: &'a [I],
        values: &'a [T],
    ) -> Result<Self, MatrixError> {
        if u32::try_from(lines.max(width)).is_err() {
            return Err(MatrixError::TooLarge { size: lines.max(width) });
        }
        if indices.len() != values.len() {
            return Err(MatrixError::EntryCount { indices: indices.len(), values: values.len() });
        }
        let offsets = checked_offsets(offsets, lines, values.len())?;
        let indices = checked_indices(indices, width)?;
        let compressed = Self { width, offsets, indices, values: Cow::Borrowed(values) };
        let is_tidy = (0..lines).all(|outer| compressed.outer(outer).0.is_sorted_by(|a, b| a < b));
        Ok(if is_tidy { compressed } else { compressed.sorted_and_summed() })
    }

    /// From lines of entries `(index, value)` whose indices rise.
    pub fn collect(
        width: usize,
        lines: impl Iterator<Item = impl Iterator<Item = (u32, T)>>,
    ) -> Self {
        let (mut offsets, mut entries) = (vec![0], (Vec::new(), Vec::new()));
        for outer in lines {
            entries.extend(outer);
            offsets.push(entries.0.len());
        }
        Self { width, offsets, indices: entries.0.into(), values: entries.1.into() }
    }

    pub fn into_owned(self) -> Compressed<'static, T> {
        let (indices, values) = (self.indices.into_owned().into(), self.values.into_owned().into());
        Compressed { width: self.width, offsets: self.offsets, indices, values }
    }

    pub fn lines(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn outer(&self, outer: usize) -> (&[u32], &[T]) {
        let entries = self.offsets[outer]..self.offsets[outer + 1];
        (&self.indices[entries.clone()], &self.values[entries])
    }

    pub fn entries(&self, outer: usize) -> impl Iterator<Item = (u32, T)> {
        let (indices, values) = self.outer(outer);
        indices.iter().copied().zip(values.iter().copied())
    }

    /// The entries of a line whose indices are in `range`.
    pub fn line_within(&self, outer: usize, range: &Range<usize>) -> (&[u32], &[T]) {
        let (indices, values) = self.outer(outer);
        let before = |bound| indices.partition_point(|&index| (index as usize) < bound);
        let entries = before(range.start)..before(range.end);
        (&indices[entries.clone()], &values[entries])
    }

    /// The entries between some `offsets`, as the kernels take them to multiply by `right`.
    pub fn block<'s>(&'s self, offsets: &'s [usize], right: &Thin<T>) -> (Pattern<'s>, &'s [T]) {
        /// Rows of a factor that is larger than this are fetched some entries before their use.
        const CACHED_BYTES: usize = 1 << 20;
        const ENTRIES_AHEAD: usize = 24;
        let entries = offsets[0]..offsets[offsets.len() - 1];
        let is_large = size_of_val(right.view().padded()) > CACHED_BYTES;
        let upcoming = self
            .indices
            .get(entries.start + ENTRIES_AHEAD..)
            .filter(|_| is_large)
            .unwrap_or_default();
        (
            Pattern { offsets, columns: &self.indices[entries.clone()], upcoming },
            &self.values[entries],
        )
    }

    fn sorted_and_summed(&self) -> Self {
        let mut offsets = vec![0];
        let mut indices = Vec::with_capacity(self.values.len());
        let mut values = Vec::with_capacity(self.values.len());
        let mut entries = Vec::new();
        for outer in 0..self.lines() {
            entries.clear();
            entries.extend(self.entries(outer));
            entries.sort_by_key(|entry| entry.0);
            for repeats in entries.chunk_by(|a, b| a.0 == b.0) {
                indices.push(repeats[0].0);
                values.push(repeats.iter().map(|entry| entry.1).sum());
            }
            offsets.push(values.len());
        }
        Self { width: self.width, offsets, indices: indices.into(), values: values.into() }
    }

    /// The same entries by the other axis: a counting sort.
    fn relaid(&self) -> Compressed<'static, T> {
        let entries = self.values.len();
        let mut offsets = vec![0; self.width + 1];
        self.indices.iter().for_each(|&index| offsets[index as usize + 1] += 1);
        (0..self.width).for_each(|outer| offsets[outer + 1] += offsets[outer]);

        // Each task fills its own band of new lines, so the result is the same for any number.
        let (mut indices, mut values) = (pages::zeros(0, entries), pages::zeros(T::ZERO, entries));
        let band_count = rayon::current_num_threads().min(1 + (entries >> 16));
        let (mut free_indices, mut free_values) = (&mut indices[..], &mut values[..]);
        let bands: Vec<_> = blocks(0..entries, entries.div_ceil(band_count).max(1))
            .map(|fraction| {
                let line_at = |entry| offsets.partition_point(|&offset| offset < entry);
                let band = line_at(fraction.start)..line_at(fraction.end);
                let taken = ..offsets[band.end] - offsets[band.start];
                let taken = free_indices.split_off_mut(taken).zip(free_values.split_off_mut(taken));
                (band, taken.expect("the bands share out the entries"))
            })
            .collect();
        bands.into_par_iter().for_each(|(band, (indices, values))| {
            let mut next: Vec<_> =
                offsets[band.clone()].iter().map(|offset| offset - offsets[band.start]).collect();
            for outer in 0..self.lines() {
                let (old_indices, old_values) = self.line_within(outer, &band);
                for (&index, &value) in old_indices.iter().zip(old_values) {
                    let slot = &mut next[index as usize - band.start];
                    (indices[*slot], values[*slot]) = (outer as u32, value);
                    *slot += 1;
                }
            }
        });
        Compressed { width: self.lines(), offsets, indices: indices.into(), values: values.into() }
    }
}

fn checked_offsets<O: SparseIndex>(
    offsets: &[O],
    lines: usize,
    entries: usize,
) -> Result<Vec<usize>, MatrixError> {
    if offsets.len() != lines + 1 {
        return Err(MatrixError::OffsetCount { expected: lines + 1, actual: offsets.len() });
    }
    let mut checked = Vec::with_capacity(offsets.len());
    for (position, offset) in offsets.iter().enumerate() {
        let lowest = if position == lines { entries } else { *checked.last().unwrap_or(&0) };
        let highest = if position == 0 { 0 } else { entries };
        let offset = offset.to_usize().filter(|offset| (lowest..=highest).contains(offset));
        checked.push(offset.ok_or(MatrixError::Offset { position, entries })?);
    }
    Ok(checked)
}

fn checked_indices<I: SparseIndex>(
    indices: &[I],
    size: usize,
) -> Result<Cow<'_, [u32]>, MatrixError> {
    let widened = indices.iter().map(|index| index.to_usize().unwrap_or(usize::MAX));
    if let Some(position) = widened.clone().position(|index| index >= size) {
        return Err(MatrixError::Index { position, size });
    }
    Ok(if size_of::<I>() == size_of::<u32>() {
        Cow::Borrowed(bytemuck::cast_slice(indices))
    } else {
        widened.map(|index| index as u32).collect()
    })
}

/// A shared sparse matrix, or its transpose.
#[derive(Clone, Debug)]
pub struct Sparse<'a, T: Real> {
    original: Arc<Compressed<'a, T>>,
    relaid: Arc<OnceLock<Compressed<'static, T>>>,
    /// Whether the given lines are this matrix's columns.
    pub is_column_compressed: bool,
}

impl<'a, T: Real> Sparse<'a, T> {
    pub fn new(rows: Compressed<'a, T>) -> Self {
        Self { original: Arc::new(rows), relaid: Arc::default(), is_column_compressed: false }
    }

    pub fn shape(&self) -> (usize, usize) {
        let (lines, width) = (self.original.lines(), self.original.width);
        if self.is_column_compressed { (width, lines) } else { (lines, width) }
    }

    pub fn transposed(&self) -> Self {
        Self { is_column_compressed: !self.is_column_compressed, ..self.clone() }
    }

    pub fn with_values<'b>(&'b self, values: &'b [T]) -> Sparse<'b, T> {
        let (offsets, indices) =
            (self.original.offsets.clone(), Cow::Borrowed(&*self.original.indices));
        let original =
            Compressed { width: self.original.width, offsets, indices, values: values.into() };
        Sparse { is_column_compressed: self.is_column_compressed, ..Sparse::new(original) }
    }

    pub fn as_given(&self) -> &Compressed<'a, T> {
        &self.original
    }

    #[inline]
    pub fn by_rows(&self) -> &Compressed<'a, T> {
        if !self.is_column_compressed {
            return &self.original;
        }
        // Built outside the lock: a thread that waits for its tasks may steal one that needs it.
        self.relaid.get().unwrap_or_else(|| {
            let relaid = self.original.relaid();
            self.relaid.get_or_init(|| relaid)
        })
    }
}
