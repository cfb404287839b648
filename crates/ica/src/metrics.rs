//! Comparing separations, which agree only up to the order, sign and scale of their sources.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{best_matching, multiply};

use crate::IcaError;

/// How far a k × p `unmixing` matrix is from undoing a p × k `mixing` matrix (Amari, Cichocki and
/// Yang, 1996): from 0, when their product only reorders and rescales, to 1.
///
/// To compare two models, give one's unmixing and the other's mixing matrix. The result is NaN if
/// the product has a row or a column of zeros.
///
/// ```
/// use ica::{amari_index, faer::mat};
///
/// let swapped_and_scaled = mat![[0.0, -3.0], [2.0, 0.0]];
/// assert_eq!(amari_index(swapped_and_scaled.as_ref(), mat![[1.0, 0.0], [0.0, 1.0]].as_ref())?, 0.0);
/// # Ok::<(), ica::IcaError>(())
/// ```
pub fn amari_index(unmixing: MatRef<'_, f64>, mixing: MatRef<'_, f64>) -> Result<f64, IcaError> {
    if unmixing.shape() != mixing.transpose().shape() || unmixing.nrows() == 0 {
        return Err(IcaError::AmariShapes { unmixing: unmixing.shape(), mixing: mixing.shape() });
    }
    let product = unit_rows(multiply(unmixing, mixing).as_ref());
    let leakage = |matrix: MatRef<'_, f64>| -> f64 {
        matrix
            .col_iter()
            .map(|line| line.iter().map(|v| v.abs()).sum::<f64>() / line.norm_max() - 1.0)
            .sum()
    };
    let size = product.nrows();
    Ok((leakage(product.as_ref()) + leakage(product.transpose()))
        / (2 * size * (size - 1)).max(1) as f64)
}

/// For each source of `best`, its mean absolute correlation with its partner in the `others`.
/// All have unit rows and act on white data, so correlations are inner products.
pub(crate) fn stability(best: MatRef<'_, f64>, others: &[Mat<f64>]) -> Option<Vec<f64>> {
    let mut means = vec![0.0; best.nrows()];
    for other in others {
        let correlations = multiply(best, other.transpose()).map(|value| value.abs().min(1.0));
        for (source, matched_index) in best_matching(correlations.as_ref()).into_iter().enumerate()
        {
            means[source] += correlations[(source, matched_index)] / others.len() as f64;
        }
    }
    (!others.is_empty()).then_some(means)
}

pub(crate) fn unit_rows(matrix: MatRef<'_, f64>) -> Mat<f64> {
    let norms: Vec<f64> = matrix.row_iter().map(|row| row.norm_l2()).collect();
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)] / norms[i])
}
