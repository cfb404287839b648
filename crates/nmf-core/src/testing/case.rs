//! Small problems of every kind.

use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Real, Seed, Thin};
use nmf_init::{Factors, Start};
use proptest::prelude::*;

use super::{Placement, Reference};
use crate::views::RowIndices;
use crate::{
    FactorView, FactorViews, Factorization, Family, Loss, Method, Penalty, PenaltyUnits, Problem,
    Sign, Signs, Strength,
};

pub const VALID: &str = "the harness makes valid cases";

#[derive(Clone, Debug)]
pub struct Case {
    loss: Loss,
    pub start: Start,
    shape: (usize, usize),
    pub component_count: usize,
    pub seed: u64,
    data_scale: f64,
    is_sparse: bool,
    penalty: Penalty,
    fixed: usize,
    signs: Signs,
}

impl Case {
    pub fn strategy(loss: Loss, start: Start, signs: Signs) -> impl Strategy<Value = Self> {
        let strength = || prop_oneof![2 => Just(0.0), 1 => 0.01..0.2];
        let side = move || (strength(), strength()).prop_map(|(l1, l2)| Strength { l1, l2 });
        let units = prop_oneof![Just(PenaltyUnits::Relative), Just(PenaltyUnits::Absolute)];
        let penalty = (side(), side(), units).prop_map(|(weights, components, units)| Penalty {
            weights,
            components,
            units,
        });
        let penalty = prop_oneof![Just(Penalty::default()), penalty];
        let data_scale = prop_oneof![Just(1.0), Just(1e-5), Just(3e4)];
        let fixed = prop_oneof![3 => Just(0), 1 => Just(1)];
        ((8..24usize, 8..24usize), 1..5usize, 0..1000u64, data_scale, any::<bool>(), penalty, fixed)
            .prop_map(
                move |(shape, component_count, seed, data_scale, is_sparse, mut penalty, fixed)| {
                    for (strength, sign) in [
                        (&mut penalty.weights, signs.weights),
                        (&mut penalty.components, signs.components),
                    ] {
                        if sign == Sign::Any {
                            strength.l1 = 0.0;
                        }
                    }
                    // The strengths suit an absolute penalty only when the data are of order 1.
                    let data_scale =
                        if penalty.units == PenaltyUnits::Absolute { 7.0 } else { data_scale };
                    Self {
                        loss,
                        start,
                        shape,
                        component_count,
                        seed,
                        data_scale,
                        is_sparse,
                        penalty,
                        fixed,
                        signs,
                    }
                },
            )
    }

    /// The same case, with its penalty in the form that always has a minimum.
    pub fn well_posed(&self) -> Self {
        let mut case = self.clone();
        if case.penalty.depends_on_scale() {
            case.penalty.weights.l2 += 0.05;
            case.penalty.components.l2 += 0.05;
        }
        case
    }

    pub fn create_estimator<M: Method + Clone>(&self, method: &M) -> Factorization<M> {
        let mut estimator = Factorization::with_method(self.component_count, method.clone())
            .loss(self.loss)
            .start(self.start)
            .seed(self.seed);
        estimator.options.penalty = self.penalty;
        let fixed = Seed(self.seed).branch(3).uniform::<f32>(self.fixed, self.shape.1, 0.1, 2.0);
        if self.fixed > 0 { estimator.fixed_components(fixed.as_mat()) } else { estimator }
    }

    /// The data, with NaN for a seventh of them if `has_missing`.
    pub fn create_data<T: Real>(&self, has_missing: bool) -> Mat<T> {
        let ((rows, cols), seed) = (self.shape, Seed(self.seed));
        let get_minimum =
            |sign| if self.signs.data == Sign::Any && sign == Sign::Any { -1.0 } else { 0.0 };
        let w = seed.branch(0).uniform::<f64>(rows, 3, get_minimum(self.signs.weights), 1.0);
        let ht = seed.branch(1).uniform::<f64>(cols, 3, get_minimum(self.signs.components), 1.0);
        let noise = seed.branch(2).uniform::<f64>(rows, cols, 0.3, 1.7);
        // Below β = 1 a zero makes the loss infinite or infinitely steep.
        let has_zeros = self.is_sparse && self.loss.beta() >= 1.0;
        let draws = seed.branch(4).uniform::<f64>(rows, cols, 0.0, 7.0);
        Mat::from_fn(rows, cols, |i, j| match noise[(i, j)] {
            _ if has_missing && draws[(i, j)] < 1.0 => T::from_f64(f64::NAN),
            noise if has_zeros && noise < 0.5 + 0.3 * (self.seed % 3) as f64 => T::ZERO,
            noise => T::from_f64(self.data_scale * noise * linalg_core::dot(w.row(i), ht.row(j))),
        })
    }

    /// Calls `run` with the data in their storage, and with the reference for them.
    pub fn with_data<T: Real, R>(
        &self,
        method: &(impl Method + Clone),
        placement: &impl Placement,
        run: impl FnOnce(Matrix<'_, T>, &Reference) -> R,
    ) -> R {
        let x = self.create_data::<T>(false);
        let problem = create_problem((&x).into(), &self.create_estimator(method));
        let data_scale = problem.data().data_scale();
        let compute_method_penalty = |weights: MatRef<'_, f64>, components: MatRef<'_, f64>| {
            let mut factors = Factors::<f64> {
                w: Thin::from_mat(weights),
                ht: Thin::from_mat(components.transpose()),
            };
            factors.scale(data_scale.sqrt().recip(), data_scale.sqrt().recip());
            let [weights, components] = [&factors.w, &factors.ht]
                .map(|values| FactorView { values, indices: &RowIndices::ALL });
            method.compute_penalty(FactorViews { weights, components, data_scale })
                * problem.objective_scale()
        };
        let mut reference =
            Reference::new(x.as_ref(), self.loss, self.penalty).with_signs(self.signs);
        if method.declarations().has_penalty {
            reference = reference.with_method_penalty(&compute_method_penalty);
        }
        self.with_storage(&x, |x| run(placement.upload(x), &reference))
    }

    /// Calls `run` with `x`, dense or sparse as the case says.
    pub fn with_storage<T: Real, R>(&self, x: &Mat<T>, run: impl FnOnce(Matrix<'_, T>) -> R) -> R {
        if !self.is_sparse {
            return run(x.into());
        }
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in x.row_iter() {
            for (j, &value) in row.iter().enumerate().filter(|entry| *entry.1 != T::ZERO) {
                indices.push(j);
                values.push(value);
            }
            offsets.push(values.len());
        }
        run(Matrix::csr(x.nrows(), x.ncols(), &offsets, &indices, &values).expect("well formed"))
    }
}

pub fn create_problem<'a, T: Real>(
    x: Matrix<'a, T>,
    estimator: &Factorization<impl Method>,
) -> Problem<'a, T> {
    let data = estimator.requirements().expect(VALID).validate_data(x.clone()).expect(VALID);
    Problem::new(&x.into(), data, estimator).expect(VALID)
}
