//! What any NMF's model does with the rows that it is given. `components` is `Hᵀ`.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{DataError, Matrix, MissingMask, Observed, Real, Summary, Thin};
use nmf_init::{InputError, MatrixRole, check_entries, check_size};

use crate::{NmfError, Sign};

/// The transpose of the caller's `components` (k × p), if a model can have them.
pub fn validate_components<T: Real>(components: MatRef<'_, T>) -> Result<Thin<T>, NmfError> {
    check_size::<T>((0, components.ncols()), components.nrows(), 2)?;
    check_entries(&components.into(), MatrixRole::Components)?;
    Ok(Thin::from_mat(components.transpose()))
}

/// New rows and their totals, if they have the model's width and `sign`. `buffer` takes any clipped copy.
pub fn validate_rows<'a, T: Real, U: Real>(
    x: &'a Observed<'_, T>,
    components: &Thin<U>,
    sign: Sign,
    clip_negative: bool,
    buffer: &'a mut Vec<T>,
) -> Result<(Observed<'a, T>, Summary), NmfError> {
    DataError::require_width(x.shape().1, components.nrows())?;
    check_size::<U>((x.shape().0, 0), components.ncols(), 3)?;
    let x = prepare_input(x, clip_negative, buffer);
    let summary = sign.validate_entries(x.zero_filled(), MatrixRole::Data)?;
    Ok((x, summary))
}

/// The data that `weights` stand for: `WH`.
pub fn reconstruct<T: Real>(
    weights: &Matrix<'_, T>,
    components: &Thin<T>,
) -> Result<Mat<T>, NmfError> {
    DataError::require_width(weights.ncols(), components.ncols())?;
    if let Some(entries) = weights.find(|value| !value.is_finite()) {
        return Err(InputError::NotFinite { role: MatrixRole::Weights, entries }.into());
    }
    let too_large = NmfError::OutputTooLarge { rows: weights.nrows(), cols: components.nrows() };
    let weights = weights.to_thin().map_err(|_| too_large.clone())?.cast();
    components.left_product(weights.as_mat()).ok_or(too_large)
}

/// `x` as a dense matrix, with the values of its `reconstruction` where its own are missing. A value
/// is NaN in a row without an observed entry, or in a column without one that is zero in every component.
pub fn impute<T: Real, U: Real>(
    x: &Observed<'_, T>,
    reconstruction: Mat<T>,
    components: &Thin<U>,
) -> Mat<T> {
    let mut filled = reconstruction;
    let (rows, cols) = x.shape();
    let columns = x.missing_mask().map(MissingMask::transposed);
    let is_unknown = |j: usize| {
        columns.as_ref().is_some_and(|missing_mask| missing_mask.observed_in(j) == 0)
            && components.row(j).iter().all(|&value| value == U::ZERO)
    };
    (0..cols)
        .filter(|&j| is_unknown(j))
        .for_each(|j| filled.col_mut(j).fill(T::from_f64(f64::NAN)));
    for i in 0..rows {
        let mut row = filled.row_mut(i);
        match x.missing_mask() {
            None => row.fill(T::ZERO),
            Some(missing_mask) if missing_mask.observed_in(i) == 0 => {
                row.fill(T::from_f64(f64::NAN))
            }
            Some(missing_mask) => missing_mask.visit_observed(i, |j| row[j] = T::ZERO),
        }
        x.zero_filled().visit_row(i, |j, value| {
            if value != T::ZERO {
                row[j] = value;
            }
        });
    }
    filled
}

/// The data of one job: [`clipped`], and still on any device that they were on.
pub(crate) fn prepare_input<'a, T: Real>(
    x: &'a Observed<'_, T>,
    clip: bool,
    buffer: &'a mut Vec<T>,
) -> Observed<'a, T> {
    let mut values = clipped(x.zero_filled(), clip, buffer);
    if values.device().is_none() {
        values = values.with_clipped_device_copy_of(x.zero_filled());
    }
    x.with_values(values.for_new_job())
}

/// `x`, or if it is to be clipped and needs it, the same without negative entries. `buffer` takes any copy.
pub(crate) fn clipped<'a, T: Real>(
    x: &'a Matrix<'_, T>,
    clip: bool,
    buffer: &'a mut Vec<T>,
) -> Matrix<'a, T> {
    if !(clip && x.summary().min < 0.0) {
        return x.clone();
    }
    // What is not finite stays, to be rejected.
    x.map(
        buffer,
        |value| if value < T::ZERO && value.to_f64().is_finite() { T::ZERO } else { value },
    )
}
