//! Data whose missing entries are given values.

use crate::{Matrix, Observed, Real, Thin, dot};

impl<'a, T: Real> Observed<'a, T> {
    /// The data with NaN for each missing value, as a view.
    pub fn nan_filled(&self) -> Matrix<'a, T> {
        self.fill_with(|_, _| T::from_f64(f64::NAN))
    }

    /// Calls `work` on the data with the entries of `left · rightᵀ` for their missing values. That is
    /// a dense copy, unless the data are [out of core](Matrix::out_of_core).
    pub fn with_imputed<U: Real, R>(
        &self,
        (left, right): (&Thin<U>, &Thin<U>),
        work: impl FnOnce(&Matrix<'_, T>) -> R,
    ) -> R {
        let view = self.fill_with(|i, j| T::from_f64(dot(left.row(i), right.row(j))));
        if self.zero_filled.is_out_of_core() {
            return work(&view.out_of_core());
        }
        let is_transposed = view.is_column_major();
        let source = transpose_if(is_transposed, view);
        let mut copy = Thin::zeros(source.nrows(), source.ncols());
        copy.update_rows(|row, values| source.read_row(values, row, 0));
        work(&transpose_if(is_transposed, copy.as_matrix()))
    }

    /// A view with `get_value(row, column)` for each missing value. It reads the data in their stored order.
    fn fill_with<'b>(
        &self,
        get_value: impl Fn(usize, usize) -> T + Send + Sync + 'b,
    ) -> Matrix<'b, T>
    where
        'a: 'b,
    {
        let is_transposed = self.zero_filled.is_column_major();
        let Self { zero_filled: source, missing_mask: Some(missing_mask) } =
            (if is_transposed { self.transposed() } else { self.clone() })
        else {
            return self.zero_filled.clone();
        };
        source.prepare_rows();
        let view = Matrix::streamed(source.nrows(), source.ncols(), move |outer, first, values| {
            source.read_row(values, outer, first);
            missing_mask.overwrite(values, (outer, first), |inner| {
                if is_transposed { get_value(inner, outer) } else { get_value(outer, inner) }
            });
        });
        transpose_if(is_transposed, view)
    }
}

fn transpose_if<T: Real>(condition: bool, x: Matrix<'_, T>) -> Matrix<'_, T> {
    if condition { x.transposed() } else { x }
}
