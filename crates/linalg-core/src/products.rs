//! Products of the data with thin matrices. The storage decides how each is carried out.
//!
//! Dense data are cut along their longer side. When that is the side of the result, each chunk
//! writes its own rows; otherwise each chunk has small sums, which are merged.

use std::ops::Range;

use crate::kernels::{Output, depth_at_a_time};
use crate::matrix::Storage;
use crate::sweep::{Chunks, Merge, blocks, sweep, within};
use crate::{Matrix, Real, Thin, ThinMut, ThinRef};

/// The size of a block of data that is still in cache when it is read again.
const BLOCK_BYTES: usize = 256 << 10;

impl<T: Real> Matrix<'_, T> {
    /// `X · basis`.
    pub fn times(&self, basis: &Thin<T>) -> Thin<T> {
        let mut product = self.zeros_with_same_rows(basis.ncols());
        self.times_into(&mut product, basis);
        product
    }

    /// Sets `product` to `X · basis`.
    pub fn times_into(&self, product: &mut Thin<T>, basis: &Thin<T>) {
        self.assert_distributed_like(product, basis);
        self.local_times_into(product, basis);
        self.column_distribution().add_up(product);
    }

    /// The same with only this rank's columns.
    fn local_times_into(&self, product: &mut Thin<T>, basis: &Thin<T>) {
        if self.ncols() == 0 {
            product.view_mut().padded_mut().fill(T::ZERO);
        } else if let Some(computed) = self.on_device(|copy, view| copy.times(view, basis)) {
            *product = computed;
        } else if self.is_wide() {
            let chunks = Chunks::new(self.ncols(), self.nrows() * basis.stride()).coarse();
            let sums = sweep(chunks, (), |cols, ()| {
                let mut sums = LongSum::new(self.nrows(), basis.ncols());
                for cols in blocks(cols, LongSum::<T>::RUN) {
                    sums.add_product(self, cols.clone(), basis.rows(cols));
                }
                sums
            });
            sums.store(product);
        } else {
            sweep(self.row_chunks(basis.stride()), product.view_mut(), |rows, mut product| {
                for block in blocks(rows.clone(), self.block_rows()) {
                    self.block_times(product.rows_mut(within(&rows, &block)), block, basis);
                }
            });
        }
    }

    /// Calls `update(rows, cross, weights)` on blocks of rows, where `cross` is those rows of
    /// `X · basis`. A row of `cross` depends on that row of `X` alone: to the last bit, or on a
    /// device to rounding.
    pub fn update_rows(
        &self,
        basis: &Thin<T>,
        weights: &mut Thin<T>,
        update: impl Fn(Range<usize>, ThinRef<'_, T>, ThinMut<'_, T>) + Sync,
    ) {
        self.assert_distributed_like(weights, basis);
        assert!(self.column_distribution().is_local());
        if let Some(cross) = self.on_device(|copy, view| copy.times(view, basis)) {
            return weights.update_blocks(
                || (),
                |rows, block, ()| update(rows.clone(), cross.rows(rows), block),
            );
        }
        sweep(self.update_chunks(basis), weights.view_mut(), |rows, weights| {
            self.update_chunk(rows, basis, weights, |rows, cross, weights, _| {
                update(rows, cross, weights)
            });
        });
    }

    /// The fused pass: [`update_rows`](Self::update_rows), then `Xᵀ · weights` into `projected`.
    ///
    /// `update` also gets sums to add to; each chunk's come from `new_sums`, and their merge is
    /// returned. Tall dense data are read once, each block being used again while it is in cache.
    pub fn update_and_project<M: Merge>(
        &self,
        basis: &Thin<T>,
        weights: &mut Thin<T>,
        projected: &mut Thin<T>,
        new_sums: impl Fn() -> M + Sync,
        update: impl Fn(Range<usize>, ThinRef<'_, T>, ThinMut<'_, T>, &mut M) + Sync,
    ) -> M {
        self.assert_distributed_like(weights, basis);
        let is_fused =
            !self.is_wide() && self.device().is_none() && self.column_distribution().is_local();
        let (mut sums, projection) = if !is_fused {
            let cross = self.times(basis);
            let sums = weights.update_local_blocks(new_sums, |rows, weights, sums| {
                update(rows.clone(), cross.rows(rows), weights, sums);
            });
            (sums, None)
        } else {
            sweep(self.update_chunks(basis).coarse(), weights.view_mut(), |rows, weights| {
                let (mut sums, mut projection) = (new_sums(), None);
                self.update_chunk(
                    rows,
                    basis,
                    weights,
                    |rows, cross, mut weights, (source, lines)| {
                        update(rows, cross, weights.reborrow(), &mut sums);
                        if !self.is_sparse() {
                            projection
                                .get_or_insert_with(|| LongSum::new(self.ncols(), basis.ncols()))
                                .add_product(&source.transposed(), lines, weights.view());
                        }
                    },
                );
                (sums, projection)
            })
        };
        match projection {
            Some(projection) => projection.store(projected),
            None => self.transposed().local_times_into(projected, weights),
        }
        // Both in one exchange: it is the only one of a least-squares iteration.
        self.distribution().add_up_listed(|terms| {
            projected.list_terms(terms);
            sums.list_terms(terms);
        });
        sums
    }

    /// How to cut the rows for work that costs `work_per_entry` for each stored entry.
    ///
    /// A sparse matrix is laid out by rows now, if it is not, rather than by every thread at once.
    pub fn row_chunks(&self, work_per_entry: usize) -> Chunks<'_> {
        self.chunks(work_per_entry, 0)
    }

    fn update_chunks(&self, basis: &Thin<T>) -> Chunks<'_> {
        self.chunks(2 * basis.stride(), 4 * basis.ncols() * basis.stride())
    }

    fn chunks(&self, work_per_entry: usize, work_per_row: usize) -> Chunks<'_> {
        let cut = |entries: usize| {
            Chunks::new(self.nrows(), entries.saturating_mul(work_per_entry) + work_per_row)
        };
        match &self.storage {
            Storage::Dense(_) | Storage::Streamed(_) => cut(self.ncols()),
            // A sparse entry costs about as much as four dense ones.
            Storage::Sparse(sparse) => cut(4 * (1 + self.stored() / self.nrows().max(1)))
                .by_entries(&sparse.by_rows().offsets),
        }
    }

    /// `update` also gets a matrix that holds the block, and the rows of that which do.
    fn update_chunk(
        &self,
        rows: Range<usize>,
        basis: &Thin<T>,
        mut weights: ThinMut<'_, T>,
        mut update: impl FnMut(
            Range<usize>,
            ThinRef<'_, T>,
            ThinMut<'_, T>,
            (&Matrix<'_, T>, Range<usize>),
        ),
    ) {
        let mut cross = Thin::zeros(self.block_rows().min(rows.len()), basis.ncols());
        // Streamed rows are made once for both products.
        let is_staged = matches!(&self.storage, Storage::Streamed(lines) if !lines.by_columns)
            && !self.is_wide();
        let mut buffer = Vec::new();
        for block in blocks(rows.clone(), self.block_rows()) {
            let staged = is_staged.then(|| {
                Matrix::from(self.tile(&mut buffer, block.clone(), 0..self.ncols()))
                    .scaled(self.scale.to_f64())
            });
            let (source, lines) =
                staged.as_ref().map_or((self, block.clone()), |staged| (staged, 0..block.len()));
            let mut cross = cross.first_rows_mut(block.len());
            source.block_times(cross.reborrow(), lines.clone(), basis);
            update(
                block.clone(),
                cross.view(),
                weights.rows_mut(within(&rows, &block)),
                (source, lines),
            );
        }
    }

    fn block_times(&self, out: ThinMut<'_, T>, rows: Range<usize>, basis: &Thin<T>) {
        assert_eq!(self.ncols(), basis.nrows(), "the basis needs a row for each column");
        match &self.storage {
            Storage::Dense(_) | Storage::Streamed(_) => {
                self.dense_product(out, Output::Set, (rows, 0..self.ncols()), basis.view());
            }
            Storage::Sparse(sparse) => {
                let lines = sparse.by_rows();
                let (pattern, values) = lines.block(&lines.offsets[rows.start..=rows.end], basis);
                T::kernels().sparse_product(out, self.scale, pattern, values, basis.view());
            }
        }
    }

    /// The product of a block of a dense matrix with `right`.
    fn dense_product(
        &self,
        mut out: ThinMut<'_, T>,
        mut output: Output,
        (rows, cols): (Range<usize>, Range<usize>),
        right: ThinRef<'_, T>,
    ) {
        // Streamed tiles are as deep as the kernel's own steps, which keeps the bits the same.
        let (height, depth) = match &self.storage {
            Storage::Streamed(lines) => {
                (if lines.by_columns { 480 } else { 24 }, depth_at_a_time(lines.col_stride()))
            }
            _ => (rows.len().max(1), cols.len().max(1)),
        };
        let mut buffer = Vec::new();
        for piece in blocks(cols.clone(), depth) {
            for band in blocks(rows.clone(), height) {
                let (out, right) =
                    (out.rows_mut(within(&rows, &band)), right.rows(within(&cols, &piece)));
                let tile = self.tile(&mut buffer, band, piece.clone());
                T::kernels().product(out, output, self.scale, tile, right);
            }
            output = Output::Add;
        }
    }

    fn block_rows(&self) -> usize {
        match self.storage {
            // Whole panels of the descent kernel.
            Storage::Dense(_) | Storage::Streamed(_) => {
                let fitting = BLOCK_BYTES / size_of::<T>() / self.ncols().max(1);
                64 * (fitting / 64).clamp(1, 4)
            }
            Storage::Sparse(_) => 256,
        }
    }

    pub(crate) fn is_wide(&self) -> bool {
        !self.is_sparse() && self.nrows() < self.ncols()
    }
}

/// A sum over any number of terms whose rounding error does not grow with that number.
///
/// Runs of terms are added in `T`, at full speed, and the runs are added in `f64`.
pub(crate) struct LongSum<T> {
    pub run: Thin<T>,
    terms: usize,
    /// The finished runs, in `f64`.
    finished: Option<Thin<f64>>,
}

impl<T: Real> LongSum<T> {
    pub const RUN: usize = 2048;

    pub fn new(rows: usize, cols: usize) -> Self {
        Self { run: Thin::zeros(rows, cols), terms: 0, finished: None }
    }

    /// Adds the product of these `cols` of a dense matrix with `right`.
    fn add_product(&mut self, left: &Matrix<'_, T>, cols: Range<usize>, right: ThinRef<'_, T>) {
        self.expect_terms(right.nrows());
        left.dense_product(self.run.view_mut(), Output::Add, (0..left.nrows(), cols), right);
    }

    /// Call before adding `terms` more terms to each entry of `run`.
    pub fn expect_terms(&mut self, terms: usize) {
        if self.terms >= Self::RUN {
            let mut widened = Thin::zeros(self.run.nrows(), self.run.ncols());
            T::kernels().widen(widened.view_mut(), self.run.view());
            self.finished.merge(Some(widened));
            self.run.view_mut().padded_mut().fill(T::ZERO);
            self.terms = 0;
        }
        self.terms += terms;
    }

    pub fn store(self, out: &mut Thin<T>) {
        *out = self.run.with_distribution(out.distribution());
        if let Some(finished) = self.finished {
            out.update_rows(|row, sums| {
                for (sum, earlier) in sums.iter_mut().zip(finished.row(row)) {
                    *sum = T::from_f64(sum.to_f64() + earlier);
                }
            });
        }
    }
}

impl<T: Real> Merge for LongSum<T> {
    /// The merges form a tree only a few levels deep, so they can stay in `T`.
    fn merge(&mut self, later: Self) {
        self.run.merge(later.run);
        self.finished.merge(later.finished);
    }
}
