//! How well a model fits, and whether the correlations were worth factoring.

use linalg_core::{Cholesky, multiply};
use serde::{Deserialize, Serialize};

use crate::correlation::pairs;
use crate::distributions::{noncentrality, upper_tail};
use crate::driver::degrees_of_freedom;
use crate::{Correlations, Fit};

/// A test whose statistic has a χ² distribution if its hypothesis holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChiSquare {
    /// χ².
    pub statistic: f64,
    /// Its degrees of freedom.
    pub freedom: f64,
    /// The chance of a value this high.
    pub p_value: f64,
}

impl ChiSquare {
    pub(crate) fn new(statistic: f64, freedom: f64) -> Self {
        let statistic = statistic.max(0.0);
        Self { statistic, freedom, p_value: upper_tail(statistic, freedom) }
    }
}

/// The usual measures of fit. They assume normal variables.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FitIndices {
    /// F: twice the log-likelihood, for each sample, that unrestricted correlations would gain.
    pub discrepancy: f64,
    /// The test that k factors are enough. χ² = (n − 1 − (2p + 5)/6 − 2k/3)·F (Bartlett, 1950),
    /// or n·F with full information on incomplete data, where that correction is not known to hold.
    pub test: ChiSquare,
    /// The root mean square error of approximation, √(max(χ² − df, 0)/(df·(n − 1))).
    pub rmsea: f64,
    /// Its 90% confidence interval (Steiger and Lind, 1980).
    pub rmsea_interval: (f64, f64),
    /// The index of Tucker and Lewis (1973), which is near 1 for a good fit.
    pub tli: f64,
}

/// Whether some correlations are worth factoring.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Adequacy {
    /// The Kaiser–Meyer–Olkin measure: near 1 if partial correlations are small beside plain ones.
    pub kmo: f64,
    /// The same for each variable.
    pub kmo_by_variable: Vec<f64>,
    /// Bartlett's test that the variables are uncorrelated.
    pub sphericity: ChiSquare,
}

/// Bartlett's multiplier.
fn effective_samples(samples: usize, variables: usize, factors: usize) -> f64 {
    samples as f64 - 1.0 - (2.0 * variables as f64 + 5.0) / 6.0 - 2.0 * factors as f64 / 3.0
}

impl Fit {
    /// Akaike's criterion, −2nℓ + 2q. Lower is better.
    pub fn aic(&self) -> f64 {
        2.0 * (self.parameters as f64 - self.samples as f64 * self.log_likelihood)
    }

    /// Schwarz's criterion, −2nℓ + q·ln n. Lower is better.
    pub fn bic(&self) -> f64 {
        let samples = self.samples as f64;
        self.parameters as f64 * samples.ln() - 2.0 * samples * self.log_likelihood
    }

    /// The test of fit and the indices built on it. They need degrees of freedom to spare, more
    /// samples than variables, and correlations of full rank.
    pub fn indices(&self) -> Option<FitIndices> {
        self.indices_against(self.correlations.as_ref()?)
    }

    /// The root mean square of the residual correlations off the diagonal.
    pub fn rmsr(&self) -> Option<f64> {
        Some(self.rmsr_against(self.correlations.as_ref()?))
    }

    pub(crate) fn indices_against(&self, correlations: &Correlations) -> Option<FitIndices> {
        let (discrepancy, variables) = (self.discrepancy?.max(0.0), correlations.matrix().nrows());
        let freedom = degrees_of_freedom(variables, self.parameters);
        let (multiplier, uncorrelated) =
            match correlations.bounds.filter(|_| self.is_full_information) {
                Some((best, uncorrelated)) => (self.samples as f64, 2.0 * (best - uncorrelated)),
                None => (
                    effective_samples(self.samples, variables, self.model.component_count()),
                    -correlations.log_determinant?,
                ),
            };
        if freedom <= 0.0 || multiplier <= 0.0 {
            return None;
        }
        let test = ChiSquare::new(multiplier * discrepancy, freedom);
        let rmsea = |noncentrality: f64| {
            (noncentrality.max(0.0) / (freedom * (self.samples as f64 - 1.0))).sqrt()
        };
        let [low, high] = [0.95, 0.05]
            .map(|probability| rmsea(noncentrality(test.statistic, freedom, probability)));
        let baseline = uncorrelated / (variables * (variables - 1) / 2) as f64;
        let tli = (baseline - discrepancy / freedom) / (baseline - multiplier.recip());
        Some(FitIndices {
            discrepancy,
            test,
            rmsea: rmsea(test.statistic - freedom),
            rmsea_interval: (low, high),
            tli,
        })
    }

    pub(crate) fn rmsr_against(&self, correlations: &Correlations) -> f64 {
        let (observed, model) = (correlations.matrix(), &self.model);
        let common = multiply(model.loadings(), model.structure().transpose());
        // Probabilistic PCA implies other variances than the sample has.
        let ratio = |j: usize| model.scales()[j] / correlations.units.scales[j];
        let square = |(i, j): (usize, usize)| {
            (observed[(i, j)] - common[(i, j)] * ratio(i) * ratio(j)).powi(2)
        };
        let size = observed.nrows();
        (pairs(size).map(square).sum::<f64>() / (size * (size - 1) / 2) as f64).sqrt()
    }
}

impl Correlations {
    /// `None` unless the matrix has full rank and there are more samples than variables.
    pub fn adequacy(&self) -> Option<Adequacy> {
        let (matrix, log_determinant) = (self.matrix(), self.log_determinant?);
        let (size, precision) = (matrix.nrows(), Cholesky::new(matrix, 0.0).ok()?.inverse());
        let (mut plain, mut partial) = (vec![0.0; size], vec![0.0; size]);
        for (i, j) in pairs(size) {
            for variable in [i, j] {
                plain[variable] += matrix[(i, j)].powi(2);
                partial[variable] +=
                    precision[(i, j)].powi(2) / (precision[(i, i)] * precision[(j, j)]);
            }
        }
        // The limit as a variable's correlations vanish is a half.
        let measure =
            |plain: f64, partial: f64| if plain > 0.0 { plain / (plain + partial) } else { 0.5 };
        Some(Adequacy {
            kmo: measure(plain.iter().sum(), partial.iter().sum()),
            kmo_by_variable: plain
                .into_iter()
                .zip(partial)
                .map(|(plain, partial)| measure(plain, partial))
                .collect(),
            sphericity: ChiSquare::new(
                -effective_samples(self.samples(), size, 0) * log_determinant,
                (size * (size - 1) / 2) as f64,
            ),
        })
    }
}
