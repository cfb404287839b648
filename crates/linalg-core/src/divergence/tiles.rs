//! The general pass: form one tile of the product, turn it into terms in place, multiply again.

use std::ops::Range;

use faer::MatRef;

use super::Model;
use crate::kernels::{DivergenceTerms, prefetch};
use crate::matrix::Storage;
use crate::products::LongSum;
use crate::sweep::{blocks, sweep, within};
use crate::{Chunks, Matrix, Real, Thin};

/// A tile and its slice of a factor stay in the second-level cache. The width is not a power of
/// two, which would map all its rows to the same cache sets.
const TILE_ROWS: usize = 48;
const TILE_COLS: usize = 480;

/// The terms of one tile.
struct Tile<'a, T> {
    rows: Range<usize>,
    cols: Range<usize>,
    numerator: MatRef<'a, T>,
    denominator: MatRef<'a, T>,
}

impl<T: Real> Model<'_, T> {
    /// Fills the gradient's parts and returns the loss.
    pub(super) fn by_tiles(
        self,
        numerator: &mut Thin<T>,
        mut denominator: Option<&mut Thin<T>>,
    ) -> f64 {
        let x = self.x;
        let (component_count, work) = (self.right.ncols(), 2 * self.right.stride() + 64);
        x.prepare_rows();
        if x.nrows() >= x.ncols() {
            let outputs = (numerator.view_mut(), denominator.map(Thin::view_mut));
            return sweep(
                x.tile_chunks(work),
                outputs,
                |rows, (mut numerator, mut denominator)| {
                    numerator.padded_mut().fill(T::ZERO);
                    denominator
                        .iter_mut()
                        .for_each(|denominator| denominator.padded_mut().fill(T::ZERO));
                    self.visit_tiles(rows.clone(), 0..x.ncols(), &mut |tile| {
                        let (local, right) =
                            (within(&rows, &tile.rows), self.right.rows(tile.cols));
                        numerator.rows_mut(local.clone()).add_product(tile.numerator, right);
                        if let Some(denominator) = &mut denominator {
                            denominator.rows_mut(local).add_product(tile.denominator, right);
                        }
                    })
                },
            );
        }

        let with_denominator = denominator.is_some();
        let (loss, (numerator_sums, denominator_sums)) =
            sweep(x.transposed().tile_chunks(work), (), |cols, ()| {
                let mut numerator = LongSum::new(x.nrows(), component_count);
                let mut denominator =
                    with_denominator.then(|| LongSum::new(x.nrows(), component_count));
                let mut loss = 0.0;
                for cols in blocks(cols, 4 * TILE_COLS) {
                    denominator
                        .iter_mut()
                        .chain([&mut numerator])
                        .for_each(|sum| sum.expect_terms(cols.len()));
                    loss += self.visit_tiles(0..x.nrows(), cols, &mut |tile| {
                        let right = self.right.rows(tile.cols);
                        let parts = denominator.iter_mut().map(|sum| (sum, tile.denominator));
                        for (sum, terms) in parts.chain([(&mut numerator, tile.numerator)]) {
                            sum.run
                                .view_mut()
                                .rows_mut(tile.rows.clone())
                                .add_product(terms, right);
                        }
                    });
                }
                (loss, (numerator, denominator))
            });
        numerator_sums.store(numerator);
        if let (Some(sums), Some(denominator)) = (denominator_sums, denominator.as_mut()) {
            sums.store(denominator);
        }
        loss
    }

    /// The loss alone.
    pub(super) fn loss_by_tiles(self) -> f64 {
        let (x, work) = (self.x, self.right.stride() + 32);
        x.prepare_rows();
        if x.nrows() >= x.ncols() {
            sweep(x.tile_chunks(work), (), |rows, ()| {
                self.visit_tiles(rows, 0..x.ncols(), &mut |_| ())
            })
        } else {
            let chunks = x.transposed().tile_chunks(work);
            sweep(chunks, (), |cols, ()| self.visit_tiles(0..x.nrows(), cols, &mut |_| ()))
        }
    }

    /// Calls `visit` on tiles that cover `rows` × `cols`, and returns the loss there.
    fn visit_tiles(
        self,
        rows: Range<usize>,
        cols: Range<usize>,
        visit: &mut dyn FnMut(Tile<'_, T>),
    ) -> f64 {
        if self.x.is_column_major() {
            let x = &self.x.transposed();
            let flipped = Model { x, left: self.right, right: self.left, ..self };
            return flipped.visit_tiles(
                cols,
                rows,
                &mut |Tile { rows, cols, numerator, denominator }| {
                    visit(Tile {
                        rows: cols,
                        cols: rows,
                        numerator: numerator.transpose(),
                        denominator: denominator.transpose(),
                    });
                },
            );
        }

        let Self { x, beta, with_loss: with_sums, .. } = self;
        let kernels = T::kernels();
        let (height, width) = (TILE_ROWS.min(rows.len()), TILE_COLS.min(cols.len()));
        let (mut model, mut denominator) = (Thin::zeros(height, width), Thin::zeros(height, width));
        let mut right = Thin::zeros(self.right.ncols(), width);
        let mut row_buffer = vec![T::ZERO; width];
        let mut loss = 0.0;
        for cols in blocks(cols, TILE_COLS) {
            kernels.transpose(right.view_mut(), self.right.rows(cols.clone()));
            for rows in blocks(rows.clone(), TILE_ROWS) {
                let mut model = model.first_rows_mut(rows.len());
                let mut denominator = denominator.first_rows_mut(rows.len());
                let right = right.view().first_columns(cols.len());
                model.set_product(self.left.rows(rows.clone()).as_mat(), right);
                for (local, row) in rows.clone().enumerate() {
                    x.prefetch_piece(row + 2, cols.clone());
                    let terms = DivergenceTerms {
                        beta,
                        scale: x.scale,
                        data: x.row_piece(&mut row_buffer, row, cols.clone()),
                        model: model.padded_row_mut(local),
                        denominator: denominator.padded_row_mut(local),
                        with_sums,
                    };
                    loss += kernels.divergence_terms(terms).loss;
                }
                let numerator = model.view().as_mat().subcols(0, cols.len());
                let denominator = denominator.view().as_mat().subcols(0, cols.len());
                visit(Tile { rows, cols: cols.clone(), numerator, denominator });
            }
        }
        loss
    }
}

impl<T: Real> Matrix<'_, T> {
    /// How to cut the rows for work on every entry, stored or not.
    fn tile_chunks(&self, work_per_entry: usize) -> Chunks<'static> {
        Chunks::new(self.nrows(), self.ncols().saturating_mul(work_per_entry)).coarse()
    }

    /// Pieces of rows are too short for the processor to start fetching ahead by itself.
    fn prefetch_piece(&self, row: usize, cols: Range<usize>) {
        if let Storage::Dense(dense) = &self.storage {
            cols.step_by(64 / size_of::<T>()).for_each(|col| prefetch(dense.ptr_at(row, col)));
        }
    }
}
