//! Multiplicative updates (Lee and Seung, 2001; Févotte and Idier, 2011).
//!
//! The gradient of any β-divergence is a difference `denominator − numerator` of non-negative parts, and the
//! update multiplies each entry by `(numerator / denominator)^γ`. That needs no step size and keeps the sign.

use linalg_core::{Gradient, Real, Thin, ThinMut, ThinRef, dot, vectorized};
use nmf_core::{Costs, HalfStep, Problem, RowSubproblem, Rule, Side, Style, Subproblem};

/// The update for the squared error: `W ← W ∘ XHᵀ ⊘ W(HHᵀ)`.
pub struct LeeSeung;

impl Rule for LeeSeung {
    const STYLE: Style = Style { extrapolated: false, multiplicative: true };

    fn update<T: Real>(
        &self,
        mut rows: ThinMut<'_, T>,
        cross: ThinRef<'_, T>,
        sub: &Subproblem<T>,
    ) {
        let mut denominator = Thin::zeros(rows.nrows(), rows.ncols());
        denominator.view_mut().set_product(rows.view().as_mat(), sub.quadratic.thin_gram());
        let parts = |i| (cross.rows(i..i + 1).padded(), denominator.rows(i..i + 1).padded());
        Multiplier::of_subproblem(sub).apply(&mut rows, parts);
    }

    fn update_row(&self, row: &mut [f64], sub: RowSubproblem<'_>) {
        let before = row.to_vec();
        for (j, line) in
            sub.gram.chunks_exact(row.len()).enumerate().filter(|(j, line)| line[*j] > 0.0)
        {
            let denominator = (dot(line, &before) + sub.cost[j]).max(f64::MIN_POSITIVE);
            row[j] = (before[j] * sub.cross[j] / denominator).max(sub.floor);
        }
    }
}

/// The constants of an update, laid out like a padded row so that the loop over it vectorises.
#[non_exhaustive]
pub struct Multiplier<T> {
    /// Rows: the L1 cost, the L2 cost, and the floor, which is zero where nothing may change.
    pub columns: Thin<T>,
    /// What multiplies an entry.
    pub form: UpdateForm,
}

/// What multiplies an entry `v`. The L1 cost counts as part of `denominator`.
#[derive(Clone, Copy, PartialEq)]
pub enum UpdateForm {
    /// `numerator / (denominator + l2·v)`, to this power.
    Power(f64),
    /// Under Kullback–Leibler with an L2 cost, the bound's minimum is the root of a quadratic. That
    /// goes twice as far as the safe power.
    Root,
}

impl<T: Real> Multiplier<T> {
    /// For the squared error, where `denominator` is a row times the subproblem's Gram matrix.
    pub fn of_subproblem(sub: &HalfStep<T>) -> Self {
        // The Gram matrix holds the L2 penalty already.
        let l1 = sub.quadratic.cost().to_vec();
        Self::new(
            &Costs { l2: vec![0.0; l1.len()], l1 },
            sub.held,
            sub.floor,
            UpdateForm::Power(1.0),
        )
    }

    /// For the factor on `side`, under any loss.
    pub(crate) fn of(problem: &Problem<'_, T>, side: Side, costs: &Costs) -> Self {
        let form = match (problem.loss().beta(), costs.has_l2()) {
            (1.0, true) => UpdateForm::Root,
            (_, has_l2) => UpdateForm::Power(problem.loss().multiplicative_exponent(has_l2)),
        };
        Self::new(costs, problem.held(side), problem.floor(), form)
    }

    /// Sets `out` to the update of `factor`.
    pub(crate) fn update(&self, out: &mut Thin<T>, factor: &Thin<T>, gradient: &Gradient<T>) {
        out.update_blocks(
            || (),
            |rows, mut block, ()| {
                block.padded_mut().copy_from_slice(factor.rows(rows.clone()).padded());
                self.apply(&mut block, |i| {
                    (gradient.numerator(rows.start + i), gradient.denominator(rows.start + i))
                });
            },
        );
    }

    fn new(costs: &Costs, held: usize, floor: T, form: UpdateForm) -> Self {
        let columns = Thin::from_fn(3, costs.l1.len(), |row, j| match row {
            0 => T::from_f64(costs.l1[j]),
            1 => T::from_f64(costs.l2[j]),
            _ if j < held => T::ZERO,
            _ => floor,
        });
        Self { columns, form }
    }

    /// `parts(i)` gives the padded numerator and denominator of row `i`.
    fn apply<'p>(&self, rows: &mut ThinMut<'_, T>, parts: impl Fn(usize) -> (&'p [T], &'p [T])) {
        let tiny = T::from_f64(T::MIN_POSITIVE);
        let ratio = move |value: T, numerator: T, denominator: T, l2: T| {
            numerator / (denominator + l2 * value).at_least(tiny)
        };
        match self.form {
            UpdateForm::Power(1.0) => self.multiply(rows, parts, ratio),
            UpdateForm::Power(0.5) => {
                self.multiply(rows, parts, |value, numerator, denominator, l2| {
                    ratio(value, numerator, denominator, l2).sqrt()
                })
            }
            UpdateForm::Power(exponent) => {
                self.multiply(rows, parts, |value, numerator, denominator, l2| {
                    T::from_f64(ratio(value, numerator, denominator, l2).to_f64().powf(exponent))
                })
            }
            UpdateForm::Root => self.multiply(rows, parts, |value, numerator, denominator, l2| {
                let root =
                    (denominator * denominator + T::from_f64(4.0) * l2 * value * numerator).sqrt();
                // Of the two forms of the root, the one that does not cancel.
                let (above, below) = if denominator < T::ZERO {
                    (root - denominator, (l2 + l2) * value)
                } else {
                    (numerator + numerator, denominator + root)
                };
                above / below.at_least(tiny)
            }),
        }
    }

    /// Multiplies each entry by `factor(entry, numerator, denominator with the L1 cost, L2 cost)`.
    fn multiply<'p>(
        &self,
        rows: &mut ThinMut<'_, T>,
        parts: impl Fn(usize) -> (&'p [T], &'p [T]),
        factor: impl Fn(T, T, T, T) -> T,
    ) {
        let width = rows.stride();
        let [l1, l2, floor] =
            [0, 1, 2].map(|row| &self.columns.rows(row..row + 1).padded()[..width]);
        vectorized(
            #[inline(always)]
            || {
                for (i, row) in rows.padded_mut().chunks_exact_mut(width).enumerate() {
                    let (numerator, denominator) = parts(i);
                    let (numerator, denominator) = (&numerator[..width], &denominator[..width]);
                    for j in 0..width {
                        let updated = (row[j]
                            * factor(row[j], numerator[j], denominator[j] + l1[j], l2[j]))
                        .at_least(floor[j]);
                        row[j] = if floor[j] > T::ZERO { updated } else { row[j] };
                    }
                }
            },
        );
    }
}
