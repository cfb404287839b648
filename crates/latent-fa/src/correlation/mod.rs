//! Correlation matrices: given, or estimated from data.

mod bivariate;
mod polychoric;
pub(crate) mod saturated;

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Centred, Cholesky, DataError, Matrix, Real, multiply, symmetric_eigen};

pub use polychoric::MAX_CATEGORIES;

use crate::incomplete::Table;
use crate::units::Units;
use crate::{FaError, Fault, Missing, Warning};

/// The most variables of a correlation matrix. Data may have more, since a fit then forms none.
pub const MAX_VARIABLES: usize = 8192;

/// A variable is a combination of others if they leave this fraction of its variance, or less.
pub(crate) const DEPENDENCE: f64 = 1e-10;

/// The correlations of some variables, with the size of the sample behind them.
#[derive(Clone, Debug)]
pub struct Correlations {
    matrix: Mat<f64>,
    samples: usize,
    pub(crate) units: Units,
    thresholds: Option<Vec<Vec<f64>>>,
    /// `None` if no test can be built on the matrix.
    pub(crate) log_determinant: Option<f64>,
    /// For full information: the log-likelihoods, for each sample of the standardised table, of
    /// unrestricted and of uncorrelated variables.
    pub(crate) bounds: Option<(f64, f64)>,
    /// Whether it is good only for starting a fit.
    pub(crate) is_start: bool,
    warnings: Vec<Warning>,
}

impl Correlations {
    /// From a covariance or correlation matrix of this many `samples`.
    ///
    /// As in a published table, one triangle may be all NaN or all zero, and a diagonal of NaN stands for
    /// ones. If no data could have these correlations,
    /// they are smoothed, with a warning.
    pub fn from_matrix(matrix: MatRef<'_, f64>, samples: usize) -> Result<Self, FaError> {
        let (rows, cols) = matrix.shape();
        if rows != cols {
            return Err(FaError::NotSquare { rows, cols });
        }
        check_shape(samples, cols)?;
        let has_diagonal = (0..cols).any(|j| !matrix[(j, j)].is_nan());
        let variance = |j: usize| if has_diagonal { matrix[(j, j)] } else { 1.0 };
        Fault::NoVariance.reject((0..cols).filter(|&j| !(1e-200..1e200).contains(&variance(j))))?;
        let scales: Vec<f64> = (0..cols).map(|j| variance(j).sqrt()).collect();
        let is_all_zero =
            |side: MatRef<'_, f64>| cols > 2 && pairs(cols).all(|index| side[index] == 0.0);
        let sides = match [matrix, matrix.transpose()] {
            [upper, lower] if is_all_zero(upper) => [lower, lower],
            [upper, lower] if is_all_zero(lower) => [upper, upper],
            both => both,
        };
        let mut correlations = Mat::identity(cols, cols);
        for (i, j) in pairs(cols) {
            let [a, b] = sides.map(|side| side[(i, j)] / scales[i] / scales[j]);
            // `min` and `max` pass over a NaN.
            let (low, high) = (a.min(b), a.max(b));
            if !(low >= -1.0 - 1e-6 && high <= 1.0 + 1e-6) {
                return Err(Fault::OutOfRange.of([i, j]));
            } else if high - low > 1e-4 {
                return Err(Fault::Asymmetric.of([i, j]));
            }
            let correlation = f64::midpoint(low, high).clamp(-1.0, 1.0);
            (correlations[(i, j)], correlations[(j, i)]) = (correlation, correlation);
        }
        Ok(Self::new(correlations, samples, Units { means: None, scales }, 0))
    }

    /// Pearson's correlations of the columns of `x`, in which NaN marks a missing value.
    pub fn pearson<'x, T: Real>(
        x: impl Into<Matrix<'x, T>>,
        missing: Missing,
    ) -> Result<Self, FaError> {
        let x = x.into();
        check_shape(x.nrows(), x.ncols())?;
        match Centred::new(x.clone()) {
            Err(DataError::NotFinite { .. }) if missing == Missing::FullInformation => {
                saturated::estimate(&Table::new(&x, missing)?, false)
            }
            Err(DataError::NotFinite { .. }) => Self::pairwise(&Table::new(&x, missing)?),
            complete => {
                let data = complete?;
                let units = Units::of(&data);
                units.require_variation::<T>()?;
                Self::complete(&data, &units.scales.clone(), units, 0)
            }
        }
    }

    /// The polychoric correlations of ordinal items (Olsson, 1979): those of normal variables which,
    /// cut at thresholds, would give the answers.
    ///
    /// Each item's categories are the values that it takes. Each pair uses the rows that have both
    /// answers, unless `missing` is [`Missing::Listwise`].
    ///
    /// ```
    /// use latent_fa::{Correlations, Missing, faer::Mat};
    ///
    /// // Two questions, to which two people in three give the same answer.
    /// let x = Mat::from_fn(600, 2, |i, j| f64::from((i % 2 == 0) != (j == 1 && i % 3 == 0)));
    /// let behind = Correlations::polychoric(&x, Missing::Pairwise)?;
    /// assert!((behind.matrix()[(0, 1)] - 0.5).abs() < 1e-3);
    /// # Ok::<(), latent_fa::FaError>(())
    /// ```
    pub fn polychoric<'x, T: Real>(
        x: impl Into<Matrix<'x, T>>,
        missing: Missing,
    ) -> Result<Self, FaError> {
        let x = x.into();
        check_shape(x.nrows(), x.ncols())?;
        polychoric::estimate(&Table::new(&x, missing)?)
    }

    /// The p × p matrix.
    pub fn matrix(&self) -> MatRef<'_, f64> {
        self.matrix.as_ref()
    }

    /// n: the rows that were used, even in part.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// For polychoric correlations, where each item's normal variable passes from one category to
    /// the next.
    pub fn thresholds(&self) -> Option<&[Vec<f64>]> {
        self.thresholds.as_deref()
    }

    /// What deserves a look. A fit's report repeats it.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Whether they were moved to a singular matrix, on which a likelihood means nothing.
    pub fn is_smoothed(&self) -> bool {
        self.warnings.iter().any(|warning| matches!(warning, Warning::Smoothed { .. }))
    }

    pub(crate) fn complete<T: Real>(
        data: &Centred<'_, T>,
        scales: &[f64],
        units: Units,
        dropped: usize,
    ) -> Result<Self, FaError> {
        Ok(Self::new(
            standardised(data.covariance()?.as_ref(), scales),
            data.matrix().total_shape().0,
            units,
            dropped,
        ))
    }

    pub(crate) fn pairwise(table: &Table) -> Result<Self, FaError> {
        let (samples, size) = (table.values.nrows(), table.values.ncols());
        check_shape(samples, size)?;
        // The powers 0, 1 and 2 of the values give every sum over the rows that two variables share.
        let gram = table.gram(3, |power, value| [1.0, value, value * value][power])?;
        let sum = |(i, own): (usize, usize), (j, other): (usize, usize)| {
            gram[(own * size + i, other * size + j)]
        };
        let mut matrix = Mat::identity(size, size);
        for (i, j) in pairs(size) {
            let count = sum((i, 0), (j, 0));
            let [(a, spread_a), (b, spread_b)] = [(i, j), (j, i)].map(|(own, other)| {
                let total = sum((own, 1), (other, 0));
                (total, sum((own, 2), (other, 0)) - total * total / count)
            });
            if count < 3.0 || spread_a.min(spread_b) <= 1e-10 * count {
                return Err(Fault::NoOverlap.of([i, j]));
            }
            let correlation = (sum((i, 1), (j, 1)) - a * b / count) / (spread_a * spread_b).sqrt();
            (matrix[(i, j)], matrix[(j, i)]) = (correlation, correlation);
        }
        Ok(Self::new(matrix, samples, table.units.clone(), table.dropped))
    }

    /// Examines a symmetric matrix, and smooths it if it must.
    fn new(mut matrix: Mat<f64>, samples: usize, units: Units, dropped: usize) -> Self {
        let size = matrix.nrows();
        let mut warnings =
            Vec::from_iter((dropped > 0).then_some(Warning::DroppedRows { rows: dropped }));
        let factor = Cholesky::new(matrix.as_ref(), DEPENDENCE);
        if let Err(last) = factor {
            let lifted = &matrix + Mat::<f64>::identity(size, size) * 1e-8;
            if Cholesky::new(lifted.as_ref(), 0.0).is_err() {
                let smooth = smoothed(matrix.as_ref());
                warnings.push(Warning::Smoothed { change: (&smooth - matrix).norm_max() });
                matrix = smooth;
            } else if last + 1 < samples && matrix[(last, last)] > 0.0 {
                warnings.push(Warning::Dependent { variables: combination(matrix.as_ref(), last) });
            }
        }
        let log_determinant =
            factor.ok().filter(|_| samples > size).map(|factor| factor.log_determinant());
        Self {
            matrix,
            samples,
            units,
            thresholds: None,
            log_determinant,
            bounds: None,
            is_start: false,
            warnings,
        }
    }

    pub(crate) fn mark_as_start(&mut self) {
        (self.is_start, self.log_determinant) = (true, None);
    }
}

fn check_shape(samples: usize, variables: usize) -> Result<(), FaError> {
    match (samples, variables) {
        (..3, _) | (_, ..2) => Err(FaError::TooSmall { samples, variables }),
        _ if variables > MAX_VARIABLES => Err(FaError::TooManyVariables { variables }),
        _ => Ok(()),
    }
}

/// Every (i, j) with i < j.
pub(crate) fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|j| (0..j).map(move |i| (i, j)))
}

fn standardised(covariance: MatRef<'_, f64>, scales: &[f64]) -> Mat<f64> {
    Mat::from_fn(scales.len(), scales.len(), |i, j| covariance[(i, j)] / (scales[i] * scales[j]))
}

/// Drops the negative eigenvalues, and restores the unit diagonal.
fn smoothed(matrix: MatRef<'_, f64>) -> Mat<f64> {
    let (values, vectors) = symmetric_eigen(matrix);
    let root = Mat::from_fn(values.len(), values.len(), |i, j| {
        vectors[(i, j)] * values[j].max(0.0).sqrt()
    });
    let scales: Vec<f64> = root.row_iter().map(|row| row.norm_l2()).collect();
    standardised(multiply(root.as_ref(), root.transpose()).as_ref(), &scales)
}

/// Variable `last`, which depends on those before it, and the ones among them that it takes.
pub(crate) fn combination(matrix: MatRef<'_, f64>, last: usize) -> Vec<usize> {
    let Ok(earlier) = Cholesky::new(matrix.submatrix(0, 0, last, last), 0.0) else {
        return vec![last];
    };
    let weights = multiply(earlier.inverse().as_ref(), matrix.submatrix(0, last, last, 1));
    (0..last).filter(|&j| weights[(j, 0)].abs() > 1e-4).chain([last]).collect()
}
