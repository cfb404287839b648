//! The factors that each start of a fit begins from.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Gradient, Observed, Real, Seed, Thin};
use nmf_init::{Factors, NonNegative, Start};

use crate::projection::invert_gram;
use crate::{KnownFactors, Loss, NmfError, Options, Problem, Side, Sign, Style};

pub(crate) struct Starter<'a, T: Real> {
    problem: &'a Problem<'a, T>,
    options: &'a Options,
    style: Style,
    warm_start: Option<&'a (Mat<f64>, Mat<f64>)>,
    /// Transposed, and in the solver's units.
    fixed: Option<Thin<T>>,
    /// What replaces the default start.
    ridge_initialization: Option<Factors<T>>,
}

impl<'a, T: Real> Starter<'a, T> {
    /// The `known` factors must have been validated.
    pub fn new(
        options: &'a Options,
        known: &'a KnownFactors,
        problem: &'a Problem<'a, T>,
        style: Style,
        ridge_initialization: Option<Factors<T>>,
    ) -> Result<Self, NmfError> {
        let warm_start = known.warm_start.as_ref();
        let starter =
            Self { problem, options, style, warm_start, fixed: None, ridge_initialization };
        let fixed =
            known.fixed.as_ref().map(|fixed| starter.prepare_fixed(fixed.as_ref())).transpose()?;
        Ok(Self { fixed, ..starter })
    }

    fn prepare_fixed(&self, fixed: MatRef<'_, f64>) -> Result<Thin<T>, NmfError> {
        let (problem, component_count) = (self.problem, self.options.rank);
        if fixed.nrows() == component_count && problem.loss().beta() <= 1.0 {
            let sums = problem.data().matrix().column_sums();
            let is_bare = |&j: &usize| sums[j] > 0.0 && fixed.col(j).iter().all(|&v| v == 0.0);
            if let Some(column) = (0..sums.len()).find(is_bare) {
                return Err(NmfError::Unexplained { loss: problem.loss(), column });
            }
        }
        let mut scaled = Thin::<f64>::from_mat(fixed.transpose());
        let scale = |norm: f64| match problem.depends_on_scale() {
            false if norm > 0.0 => norm.recip(),
            _ => problem.data().data_scale().sqrt().recip(),
        };
        scaled.scale_columns(&scaled.column_norms().into_iter().map(scale).collect::<Vec<_>>());
        Ok(Thin::from_mat(scaled.as_mat()))
    }

    /// The factors for the start with this index, in the solver's units.
    pub fn factors(&self, index: usize) -> Result<Factors<T>, NmfError> {
        // The fit that estimated a shrinkage began from the chosen start.
        let is_preferred = self.options.start.is_none() || self.problem.shrinkage().is_some();
        let initialization = self.ridge_initialization.as_ref().filter(|_| is_preferred);
        Ok(match (index, self.warm_start, initialization) {
            (0, Some(warm_start), _) => self.raise_to_floor(self.scale_warm_start(warm_start)),
            (0, None, Some(factors)) => self.factors_from(factors.clone()),
            _ => self.compute_factors(index)?,
        })
    }

    /// A start from the `factors` of a fit under the squared error, which has held any fixed components.
    pub fn factors_from(&self, mut factors: Factors<T>) -> Factors<T> {
        // Shrinkage ties each factor to the scale that it has.
        if self.fixed.is_none() && self.problem.shrinkage().is_none() {
            balance(&mut factors);
        }
        self.adapt_to_loss(factors, true)
    }

    fn raise_to_floor(&self, mut factors: Factors<T>) -> Factors<T> {
        if self.style.multiplicative {
            self.raise_to(&mut factors, self.problem.floor());
        }
        factors
    }

    fn scale_warm_start(&self, (weights, components): &(Mat<f64>, Mat<f64>)) -> Factors<T> {
        let (w, ht) = (Thin::from_mat(weights.as_ref()), Thin::from_mat(components.transpose()));
        let distribution = self.problem.data().matrix().distribution();
        let mut factors = Factors::<f64> { w: w.with_distribution(distribution), ht };
        let half_unit = self.problem.data().data_scale().sqrt();
        factors.scale(half_unit.recip(), half_unit.recip());
        if !self.problem.depends_on_scale() {
            balance(&mut factors);
        }
        let mut factors = Factors { w: factors.w.cast(), ht: factors.ht.cast() };
        if let Some(fixed) = &self.fixed {
            // The weights take over the change of scale, as far as it is only that.
            let ratio = |(old, new): (f64, f64)| if new > 0.0 { old / new } else { 0.0 };
            let norms = factors.ht.column_norms().into_iter().zip(fixed.column_norms());
            factors.w.scale_columns(&norms.map(ratio).collect::<Vec<_>>());
            factors.ht.update_rows(|i, row| row[..fixed.ncols()].copy_from_slice(fixed.row(i)));
        }
        factors
    }

    fn compute_factors(&self, index: usize) -> Result<Factors<T>, NmfError> {
        let (data, component_count) = (self.problem.data(), self.options.rank);
        let (start, seed) = match index {
            0 => (self.options.start.unwrap_or(self.default_start()), Seed(self.options.seed)),
            _ => (Start::Random, Seed(self.options.seed).branch(u64::MAX / 2 + index as u64)),
        };
        let mut factors = match data.summary().min < 0.0 {
            true => self.initialize_signed(start, seed)?,
            false => start.scaled_factors(data, component_count, seed)?,
        };
        balance(&mut factors);
        if let Some(fixed) = &self.fixed {
            factors = Factors::from_components(data.matrix(), displace(fixed, &factors.ht));
        }
        Ok(self.adapt_to_loss(factors, self.fixed.is_some() || start.has_zeros()))
    }

    fn adapt_to_loss(&self, mut factors: Factors<T>, has_zeros: bool) -> Factors<T> {
        if self.style.multiplicative && has_zeros {
            // From the floor an entry would need hundreds of iterations to matter.
            let level = self.problem.data().factor_level(self.options.rank);
            self.raise_to(&mut factors, T::from_f64(level / 100.0));
        }
        if !self.problem.loss().is_frobenius() || self.has_missing() {
            self.fit_scale(&mut factors);
        }
        self.raise_to_floor(factors)
    }

    /// The initializations are defined for non-negative data, so they get the absolute values.
    fn initialize_signed(&self, start: Start, seed: Seed) -> Result<Factors<T>, NmfError> {
        let x = self.problem.data().matrix();
        let mut buffer = Vec::new();
        let magnitudes = NonNegative::new(x.map(&mut buffer, |value| value.at_least(-value)))?;
        let mut factors =
            start.scaled_factors(&magnitudes.with_data_scale(1.0), self.options.rank, seed)?;
        // Against non-negative components, the first half-step would zero most of the weights.
        if self.problem.declarations().signs.components == Sign::Any {
            let inverse = invert_gram::<T>(factors.w.gram().as_ref());
            factors.ht = x.transposed().times(&factors.w).times(inverse.as_ref());
        }
        Ok(factors)
    }

    fn has_missing(&self) -> bool {
        self.problem.matrix(Side::Weights).missing_mask().is_some()
    }

    fn default_start(&self) -> Start {
        let ((rows, cols), component_count) =
            (self.problem.data().matrix().total_shape(), self.options.rank);
        if component_count > rows.min(cols)
            || component_count == self.problem.held(Side::Components)
        {
            Start::Random
        } else if self.style.multiplicative {
            Start::NndsvdMargins
        } else {
            Start::Nndsvd
        }
    }

    fn raise_to(&self, factors: &mut Factors<T>, minimum: T) {
        for (factor, side) in [(&mut factors.w, Side::Weights), (&mut factors.ht, Side::Components)]
        {
            if self.problem.declarations().signs.of_factor(side) == Sign::Any {
                continue;
            }
            let held = self.problem.held(side);
            factor.update_rows(|_, row| {
                row[held..].iter_mut().for_each(|v| *v = v.at_least(minimum))
            });
        }
    }

    /// Multiplies `WH` by Σxyᵝ⁻¹ / Σyᵝ, the best multiple under this loss.
    fn fit_scale(&self, factors: &mut Factors<T>) {
        let (x, loss) = (self.problem.matrix(Side::Weights), self.problem.loss());
        let (numerator_sum, denominator_sum) = if loss.is_frobenius() {
            factors.overlap(x)
        } else {
            numerator_and_denominator(&x, loss, factors)
        };
        match numerator_sum / denominator_sum {
            scale if !scale.is_normal() || scale < 0.0 => {}
            scale if self.fixed.is_some() => factors.scale(scale, 1.0),
            scale => factors.scale(scale.sqrt(), scale.sqrt()),
        }
    }
}

/// Σxyᵝ⁻¹ and Σyᵝ.
fn numerator_and_denominator<T: Real>(
    x: &Observed<'_, T>,
    loss: Loss,
    Factors { w, ht }: &Factors<T>,
) -> (f64, f64) {
    let mut gradient = Gradient::new(loss.beta(), w.nrows(), w.ncols());
    gradient.evaluate(x, w, ht);
    let (mut numerator_sum, mut denominator_sum) = (0.0, 0.0);
    for i in 0..w.nrows() {
        for ((weight, numerator), denominator) in
            w.row(i).iter().zip(gradient.numerator(i)).zip(gradient.denominator(i))
        {
            numerator_sum += (*weight * *numerator).to_f64();
            denominator_sum += (*weight * *denominator).to_f64();
        }
    }
    w.distribution().sum((numerator_sum, denominator_sum))
}

/// Gives the two factors of each component entries of about the same size, so that one floor
/// suits both. The scales are powers of two, which change no digits.
fn balance<T: Real>(factors: &mut Factors<T>) {
    let shape = (factors.w.total_rows() as f64 / factors.ht.nrows() as f64).sqrt();
    let scale = |(w, h): (f64, f64)| match shape * h / w {
        ratio if ratio.is_normal() => (ratio.log2() / 2.0).round().exp2(),
        _ => 1.0,
    };
    let norms = factors.w.column_norms().into_iter().zip(factors.ht.column_norms());
    let scales: Vec<f64> = norms.map(scale).collect();
    factors.w.scale_columns(&scales);
    factors.ht.scale_columns(&scales.iter().map(|scale| scale.recip()).collect::<Vec<_>>());
}

/// The `fixed` components, then those of `start` without the one most like each fixed one.
pub fn displace<T: Real>(fixed: &Thin<T>, start: &Thin<T>) -> Thin<T> {
    let overlaps = linalg_core::Matrix::from(start.as_mat().transpose()).times(fixed);
    let norms = start.column_norms();
    let mut retained: Vec<usize> = (0..start.ncols()).collect();
    for held in 0..fixed.ncols() {
        let likeness = |j: usize| overlaps[(j, held)].to_f64() / norms[j].max(f64::MIN_POSITIVE);
        retained.sort_by(|&a, &b| likeness(a).total_cmp(&likeness(b)));
        retained.pop();
    }
    Thin::from_fn(start.nrows(), start.ncols(), |i, j| match j.checked_sub(fixed.ncols()) {
        None => fixed[(i, j)],
        Some(free) => start[(i, retained[free])],
    })
}
