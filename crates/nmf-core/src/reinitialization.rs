//! Reinitializes zero components from the rows with the largest residuals.
//!
//! Such a component is a saddle that no gradient leads out of. But with its weights at zero it can
//! be pointed anywhere without changing the objective, so it is pointed at what is still unexplained.

use linalg_core::{Matrix, Real, dot};
use nmf_init::Factors;

/// Turns each `dead` component into the positive residual of one of the worst-fitted rows.
pub(crate) fn reinitialize_components<T: Real>(
    x: &Matrix<'_, T>,
    factors: &mut Factors<T>,
    dead: &[usize],
) {
    let Factors { w, ht } = factors;
    w.update_rows(|_, row| dead.iter().for_each(|&j| row[j] = T::ZERO));
    let (cross, fitted) = (x.times(ht), w.times(ht.gram().as_ref()));
    let mut reconstruction_errors = x.sum_rows(|value| value * value);
    for (i, reconstruction_error) in reconstruction_errors.iter_mut().enumerate() {
        *reconstruction_error += dot(w.row(i), fitted.row(i)) - 2.0 * dot(w.row(i), cross.row(i));
    }

    for (&component, row) in
        dead.iter().zip(x.distribution().largest(&reconstruction_errors, dead.len()))
    {
        let mut residual = vec![0.0; x.ncols()];
        if let Some(row) = x.distribution().locate(row) {
            x.visit_row(row, |column, value| {
                let missing = value.to_f64() - dot(w.row(row), ht.row(column));
                let is_rounding = missing <= T::EPSILON.sqrt() * value.to_f64().abs();
                residual[column] = if is_rounding { 0.0 } else { missing };
            });
        }
        x.distribution().add_up(&mut residual);
        let largest = residual.iter().copied().fold(0.0, f64::max);
        if largest > 0.0 {
            ht.update_rows(|column, entries| {
                entries[component] = T::from_f64(residual[column] / largest)
            });
        }
    }
}
