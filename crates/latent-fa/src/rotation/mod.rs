//! Rotations: other axes for the same factors, chosen so that each variable loads on few.
//!
//! With unrotated loadings A and axes T of unit length, the pattern is A·T⁻ᵀ, the structure A·T and
//! the factor correlations TᵀT. Only T is ever sorted or reflected, so the three always agree.

mod criterion;
mod projection;
mod target;

use std::fmt;

use fit_core::{FitLoop, OptionError, Run, StopRule};
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Chunks, Lu, Merge, Seed, Thin, falling_order, multiply, random_rotation, sweep};
use serde::{Deserialize, Serialize};

pub use criterion::{Criterion, RotationCriterion};
pub use target::Target;

use crate::FaError;
use crate::extraction::squared_row_norms;
use projection::{Projection, unit_columns};

/// A criterion, and how it is applied.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use]
pub struct Rotation {
    /// What counts as simple.
    pub criterion: Criterion,
    /// Whether each variable's loadings are scaled to unit length while rotating (Kaiser, 1958), so
    /// that all count alike.
    pub kaiser: bool,
    /// Whether the loadings that are judged are those in the variables' own units, as in
    /// scikit-learn. Under Kaiser's normalisation it makes no difference, but for promax's target.
    pub raw: bool,
    /// How many starts to keep the best of. All but the first are random.
    pub starts: usize,
}

impl Rotation {
    /// With ten starts, or thirty for geomin and targets, which have many local minima. Kaiser's normalisation
    /// is on for varimax and promax and off for the others, as in R.
    pub fn new(criterion: Criterion) -> Self {
        let kaiser = matches!(criterion, Criterion::Varimax | Criterion::Promax { .. });
        Self {
            criterion,
            kaiser,
            raw: false,
            starts: if matches!(criterion, Criterion::Geomin { .. } | Criterion::Target { .. }) {
                30
            } else {
                10
            },
        }
    }

    /// Orthogonal, with a few large loadings on each factor.
    pub fn varimax() -> Self {
        Self::new(Criterion::Varimax)
    }

    /// Orthogonal, with one large loading for each variable.
    pub fn quartimax() -> Self {
        Self::new(Criterion::Quartimax)
    }

    /// Direct oblimin with γ = 0, also called quartimin.
    pub fn oblimin() -> Self {
        Self::new(Criterion::Oblimin { gamma: 0.0 })
    }

    /// Oblique geomin with ε = 0.01.
    pub fn geomin() -> Self {
        Self::new(Criterion::Geomin { epsilon: 0.01 })
    }

    /// Promax with the fourth power.
    pub fn promax() -> Self {
        Self::new(Criterion::Promax { power: 4.0 })
    }

    /// Turns Kaiser's normalisation on or off.
    pub fn kaiser(self, kaiser: bool) -> Self {
        Self { kaiser, ..self }
    }

    /// Judges the loadings in the variables' own units, or standardised.
    pub fn raw(self, raw: bool) -> Self {
        Self { raw, ..self }
    }

    /// Keeps the best of this many starts.
    pub fn best_of(self, starts: usize) -> Self {
        Self { starts, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), OptionError> {
        let (name, requirement, value) = match self.criterion {
            _ if self.starts == 0 => ("rotation_starts", "at least 1", 0.0),
            Criterion::Oblimin { gamma } if !(-100.0..=0.8).contains(&gamma) => {
                ("gamma", "between -100 and 0.8", gamma)
            }
            Criterion::Geomin { epsilon } if !(1e-6..=1.0).contains(&epsilon) => {
                ("epsilon", "between 1e-6 and 1", epsilon)
            }
            Criterion::Promax { power } if !(1.0..=10.0).contains(&power) => {
                ("power", "between 1 and 10", power)
            }
            _ => return Ok(()),
        };
        Err(OptionError { name, requirement, value })
    }

    /// T for the `unrotated` loadings of variables with these `scales`, and whether the search converged.
    /// The `supplied` criterion is used if this rotation's has no function of its own.
    pub(crate) fn axes(
        &self,
        supplied: Option<&dyn RotationCriterion>,
        unrotated: &Thin<f64>,
        scales: &[f64],
        seed: Seed,
    ) -> Result<(Mat<f64>, bool), FaError> {
        self.check()?;
        let built_in = self.criterion.create_function();
        let criterion = match (&built_in, supplied) {
            (Some(criterion), _) => criterion.as_ref(),
            (None, Some(criterion)) if criterion.label() == self.criterion => criterion,
            (None, _) => {
                let reason = format!(
                    "the rotation ({}) was given no matching `RotationCriterion`",
                    self.criterion
                );
                return Err(FaError::Criterion { reason });
            }
        };
        criterion.validate_shape((unrotated.nrows(), unrotated.ncols()))?;
        // Factors without loadings come last, and stay as they are unless each has its own position.
        let is_ordered = criterion.has_ordered_factors();
        let size = unrotated.ncols() - if is_ordered { 0 } else { empty_factors(unrotated) };
        let mut axes = Mat::identity(unrotated.ncols(), unrotated.ncols());
        // A single factor still has a sign, which only an ordered criterion can depend on.
        if size < if is_ordered { 1 } else { 2 } {
            return Ok((axes, true));
        }
        let loadings = Thin::from_mat(unrotated.as_mat().subcols(0, size));
        let mut judged = loadings.clone();
        if self.raw {
            let largest = scales.iter().copied().fold(0.0, f64::max);
            judged.scale_rows(&scales.iter().map(|scale| scale / largest).collect::<Vec<_>>());
        }
        let mut weighted = if self.kaiser { loadings.clone() } else { judged.clone() };
        if self.kaiser {
            let scale = |square: f64| if square > 1e-12 { square.sqrt().recip() } else { 0.0 };
            weighted.scale_rows(
                &squared_row_norms(&loadings).into_iter().map(scale).collect::<Vec<_>>(),
            );
        }

        let search = |index: usize| {
            let start = match index {
                0 => Mat::identity(size, size),
                _ => random_rotation(size, seed.branch(index as u64)),
            };
            let rule = StopRule { tolerance: 1e-8, max_iterations: 5000, ..StopRule::default() };
            let mut projection = Projection::new(&weighted, criterion, start);
            let run = FitLoop::new(rule, &mut ()).expect("the rule is valid").run(&mut projection);
            Lowest(projection, run)
        };
        // A search is a hundred or so steps, each too small to share between threads.
        let chunks = Chunks::new(self.starts, 400 * size * size * (weighted.nrows() + 100));
        let Lowest(best, run) = sweep(chunks, (), |indices, ()| {
            let mut lowest = None;
            indices.for_each(|index| lowest.merge(Some(search(index))));
            lowest.expect("no chunk is empty")
        });
        let actual = match self.criterion {
            Criterion::Promax { power } => promax(&judged, best.into_axes(), power),
            _ => best.into_axes(),
        };
        // Axes can fall together, as oblimin's do when γ is too high. The factors then stay unrotated.
        let is_proper = Lu::new(actual.as_ref()).inverse().norm_l2() < 1e4;
        if is_proper {
            let oriented = match is_ordered {
                true => choose_free_signs(&weighted, criterion, actual),
                false => canonical(&loadings, actual),
            };
            axes.as_mut().submatrix_mut(0, 0, size, size).copy_from(oriented);
        }
        Ok((axes, is_proper && run.stop.is_converged()))
    }
}

/// The best of some searches. The first wins a tie.
struct Lowest<'a>(Projection<'a>, Run);

impl Merge for Lowest<'_> {
    fn merge(&mut self, later: Self) {
        if later.1.objective() < self.1.objective() || self.1.objective().is_nan() {
            *self = later;
        }
    }
}

impl fmt::Display for Rotation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}, {} Kaiser normalisation",
            self.criterion,
            if self.kaiser { "with" } else { "without" }
        )
    }
}

/// From the `varimax` axes, the oblique ones that come nearest to a power of its loadings
/// (Hendrickson and White, 1964).
fn promax(unrotated: &Thin<f64>, varimax: Mat<f64>, power: f64) -> Mat<f64> {
    let loadings = unrotated.times(varimax.as_ref());
    let target = Thin::from_fn(loadings.nrows(), loadings.ncols(), |j, l| {
        loadings[(j, l)].abs().powf(power).copysign(loadings[(j, l)])
    });
    // The least-squares map from A to the target is T⁻ᵀ, but for the lengths of its columns.
    let inverse = Lu::new(target.cross(unrotated).as_ref()).inverse();
    unit_columns(multiply(unrotated.gram().as_ref(), inverse.as_ref()))
}

/// Reflects each axis whose loadings add up to less than zero, unless that raises the `criterion`.
fn choose_free_signs(
    unrotated: &Thin<f64>,
    criterion: &dyn RotationCriterion,
    mut axes: Mat<f64>,
) -> Mat<f64> {
    let pattern = unrotated.times(Lu::new(axes.as_ref()).inverse().transpose());
    let value = criterion.differentiate(&mut pattern.clone());
    for (factor, sum) in pattern.column_sums().into_iter().enumerate() {
        let mut reflected = pattern.clone();
        reflected.update_rows(|_, row| row[factor] = -row[factor]);
        if sum < 0.0 && criterion.differentiate(&mut reflected) <= value + 1e-12 * value.abs() {
            axes.col_mut(factor).iter_mut().for_each(|entry| *entry = -*entry);
        }
    }
    axes
}

pub(crate) fn empty_factors(loadings: &Thin<f64>) -> usize {
    loadings.column_norms().iter().filter(|&&norm| norm < 1e-4).count()
}

/// For each factor, the sum over the variables of pattern times structure.
pub(crate) fn sums_of_squares(unrotated: &Thin<f64>, axes: MatRef<'_, f64>) -> Vec<f64> {
    let products = multiply(
        Lu::new(axes).inverse().as_ref(),
        multiply(unrotated.gram().as_ref(), axes).as_ref(),
    );
    products.diagonal().column_vector().iter().copied().collect()
}

/// The `axes` in falling order of variance explained, each with loadings that add up to zero or more.
pub(crate) fn canonical(unrotated: &Thin<f64>, axes: Mat<f64>) -> Mat<f64> {
    let pattern = unrotated.times(Lu::new(axes.as_ref()).inverse().transpose());
    let (variances, totals) = (sums_of_squares(unrotated, axes.as_ref()), pattern.column_sums());
    let order = falling_order(&variances, 0);
    Mat::from_fn(axes.nrows(), axes.ncols(), |i, l| axes[(i, order[l])] * totals[order[l]].signum())
}
