//! The likelihood of exactly the values that are present, over the means, loadings and
//! uniquenesses together. It forms nothing p × p.
//!
//! For one row, let e and C be the mean and covariance of its factors, and r = Ψ⁻¹(z − Le) on the
//! variables present. Then −ℓ has the derivatives −rⱼ in μⱼ, CLⱼ/ψⱼ − rⱼe in Lⱼ, and
//! ½(1 − LⱼᵀCLⱼ/ψⱼ − ψⱼrⱼ²) in ln ψⱼ.

use fit_core::{FitLoop, StopRule};
use linalg_core::{Matrix, Thin, dot};

use super::bounded::{Bounded, Criterion, Evaluation};
use super::profile::Profile;
use super::{Factors, logarithms};
use crate::FaError;
use crate::incomplete::Table;
use crate::posterior::{Block, Posterior};
use crate::sample::Moments;

/// A position holds ln ψ for every variable, then the means, then the loadings row after row.
pub(super) struct FullInformation<'a> {
    values: &'a Thin<f64>,
    factors: usize,
    floor: f64,
    /// For each variable, the fraction of the rows that have it.
    pub fractions: Vec<f64>,
}

impl<'a> FullInformation<'a> {
    pub fn new(values: &'a Thin<f64>, factors: usize, floor: f64) -> Self {
        let counts = values.sum_columns(|value| f64::from(u8::from(!value.is_nan())));
        Self {
            values,
            factors,
            floor,
            fractions: counts.iter().map(|count| count / values.nrows() as f64).collect(),
        }
    }

    /// Starts from a fit to the `moments` that were estimated for the `table`.
    pub fn solver(
        table: &'a Table,
        moments: &Moments,
        factors: usize,
        floor: f64,
        uniquenesses: Vec<f64>,
    ) -> Result<Bounded<Self>, FaError> {
        // Away from zero, where a uniqueness that should not be there is slow to leave.
        let raised = floor.max(1e-3);
        let mut profile = Profile::solver(
            moments,
            factors,
            raised,
            uniquenesses.iter().map(|psi| psi.max(raised)).collect(),
        );
        FitLoop::new(StopRule::default(), &mut ())?.run(&mut profile);
        let Factors { loadings, uniquenesses } = profile.evaluation.detail;
        let mut position = logarithms(&uniquenesses);
        position.resize(2 * uniquenesses.len(), 0.0);
        position.extend((0..loadings.nrows()).flat_map(|j| loadings.row(j)));
        Ok(Bounded::new(Self::new(&table.values, factors, floor), position))
    }

    /// The model and the means at a `position`.
    pub fn unpack(&self, position: &[f64]) -> (Factors, Vec<f64>) {
        let variables = self.values.ncols();
        let loadings = Thin::from_fn(variables, self.factors, |j, l| {
            position[2 * variables + j * self.factors + l]
        });
        let uniquenesses = position[..variables].iter().map(|t| t.exp()).collect();
        (Factors { loadings, uniquenesses }, position[variables..2 * variables].to_vec())
    }
}

/// Sums over the rows.
struct Sums {
    log_likelihood: f64,
    /// C.
    covariance: Thin<f64>,
    /// For each variable, CLⱼ over the rows that lack it.
    absent: Thin<f64>,
    /// rⱼe, in column j: with a row for each variable, a small k would be mostly padding.
    cross: Thin<f64>,
    /// rⱼ and rⱼ².
    residuals: (Vec<f64>, Vec<f64>),
}

impl linalg_core::Merge for Sums {
    fn merge(&mut self, later: Self) {
        self.log_likelihood += later.log_likelihood;
        self.covariance.merge(later.covariance);
        self.absent.merge(later.absent);
        self.cross.merge(later.cross);
        self.residuals.merge(later.residuals);
    }
}

impl Sums {
    fn new(variables: usize, factors: usize) -> Self {
        Self {
            log_likelihood: 0.0,
            covariance: Thin::zeros(factors, factors),
            absent: Thin::zeros(variables, factors),
            cross: Thin::zeros(factors, variables),
            residuals: (vec![0.0; variables], vec![0.0; variables]),
        }
    }

    fn add(&mut self, posterior: &Posterior, block: &Block) {
        let (residuals, log_likelihoods) = posterior.residuals(block);
        self.log_likelihood += log_likelihoods.iter().sum::<f64>();
        self.cross.view_mut().add_product(block.means.as_mat().transpose(), residuals.view());
        for row in 0..residuals.nrows() {
            for ((sum, square), r) in
                self.residuals.0.iter_mut().zip(&mut self.residuals.1).zip(residuals.row(row))
            {
                (*sum, *square) = (*sum + r, *square + r * r);
            }
        }
        let complete = (residuals.nrows() - block.incomplete.len()) as f64;
        self.covariance
            .view_mut()
            .combine(posterior.complete.covariance.view(), move |sum, entry| {
                sum + complete * entry
            });
        for (_, missing_values, factor_posterior) in &block.incomplete {
            self.covariance
                .view_mut()
                .combine(factor_posterior.covariance.view(), |sum, entry| sum + entry);
            for &j in missing_values {
                let loading = posterior.factors.loadings.rows(j..j + 1).as_mat();
                self.absent
                    .view_mut()
                    .rows_mut(j..j + 1)
                    .add_product(loading, factor_posterior.covariance.view());
            }
        }
    }
}

impl Criterion for FullInformation<'_> {
    type Detail = ();

    fn bounds(&self, coordinate: usize) -> (f64, f64) {
        (
            if coordinate < self.values.ncols() { self.floor.ln() } else { f64::NEG_INFINITY },
            f64::INFINITY,
        )
    }

    fn evaluate(&mut self, position: &[f64], _: f64) -> Evaluation<()> {
        let ((factors, means), size) = (self.unpack(position), self.factors);
        let (posterior, samples, variables) = (
            Posterior::new(factors, &vec![1.0; means.len()]),
            self.values.nrows() as f64,
            means.len(),
        );
        let rows = Matrix::from(self.values.as_mat());
        let sums = posterior.sweep(
            &rows,
            &means,
            (),
            || Sums::new(variables, size),
            |block, _, (), sums| sums.add(&posterior, block),
        );

        let Factors { loadings, uniquenesses } = &posterior.factors;
        let mut present = loadings.times(sums.covariance.as_mat());
        present.view_mut().combine(sums.absent.view(), |all, absent| all - absent);
        let (mut gradient, mut curvature) = (vec![0.0; position.len()], vec![0.0; position.len()]);
        for (j, (&psi, &fraction)) in uniquenesses.iter().zip(&self.fractions).enumerate() {
            // The mean over the rows of ψⱼ·(Σ⁻¹)ⱼⱼ, from which the expected Hessian's diagonal follows.
            let unexplained = fraction - dot(loadings.row(j), present.row(j)) / (psi * samples);
            gradient[j] = 0.5 * (unexplained - psi * sums.residuals.1[j] / samples);
            gradient[variables + j] = -sums.residuals.0[j] / samples;
            let unexplained = unexplained.max(0.1 * psi * fraction);
            (curvature[j], curvature[variables + j]) =
                (0.5 * unexplained * unexplained / fraction, unexplained / psi);
            for l in 0..size {
                let index = 2 * variables + j * size + l;
                (gradient[index], curvature[index]) =
                    ((present[(j, l)] / psi - sums.cross[(l, j)]) / samples, unexplained / psi);
            }
        }
        let rounding =
            64.0 * f64::EPSILON * uniquenesses.iter().map(|psi| 2.0 + psi.recip()).sum::<f64>();
        Evaluation {
            value: -sums.log_likelihood / samples,
            rounding,
            gradient,
            error: 0.0,
            curvature,
            detail: (),
        }
    }
}
