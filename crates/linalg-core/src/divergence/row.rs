//! The divergence of one row as a function of its weights, with first and second derivatives.

use crate::kernels::{DivergenceTerms, Pattern};
use crate::sweep::blocks;
use crate::{Matrix, Real, Thin, dot, vectorized};

/// Entries whose rows of the basis stay in the first-level cache between two uses.
const PIECE: usize = 128;

/// `w ↦ Σⱼ d(xⱼ, w · basisⱼ)` for one row x at a time, which is scaled to a largest entry of 1.
pub struct RowDivergence<'a, T> {
    beta: f64,
    basis: &'a Thin<T>,
    basis_sums: Vec<f64>,
    /// The entries that matter, and for each its value, y, numerator and denominator at the last weights.
    columns: Vec<u32>,
    data: Vec<T>,
    model: Vec<T>,
    numerator: Vec<T>,
    denominator: Vec<T>,
    weights: Thin<T>,
    piece_sum: Thin<T>,
    panel: Thin<T>,
}

impl<'a, T: Real> RowDivergence<'a, T> {
    /// Buffers for rows to be explained by `basis` (p × k), whose column sums are `basis_sums`.
    pub fn new(beta: f64, basis: &'a Thin<T>, basis_sums: &[f64]) -> Self {
        let component_count = basis.ncols();
        Self {
            beta,
            basis,
            basis_sums: basis_sums.to_vec(),
            columns: Vec::new(),
            data: Vec::new(),
            model: Vec::new(),
            numerator: Vec::new(),
            denominator: Vec::new(),
            weights: Thin::zeros(1, component_count),
            piece_sum: Thin::zeros(1, component_count),
            panel: Thin::zeros(PIECE, component_count),
        }
    }

    /// Takes up a row and returns its largest entry, the unit of all that follows.
    ///
    /// Only columns marked in `covered` count: in the others the basis is zero, and no choice of
    /// weights changes the loss.
    pub fn load<U: Real>(&mut self, x: &Matrix<'_, U>, row: usize, covered: &[bool]) -> f64 {
        let (columns, data) = (&mut self.columns, &mut self.data);
        columns.clear();
        data.clear();
        if self.beta == 1.0 {
            x.visit_row(row, |column, value| {
                if value > U::ZERO && covered[column] {
                    columns.push(column as u32);
                    data.push(T::from_f64(value.to_f64()));
                }
            });
        } else {
            data.resize(covered.len(), T::ZERO);
            x.visit_row(row, |column, value| data[column] = T::from_f64(value.to_f64()));
            let mut keep = covered.iter();
            data.retain(|_| keep.next() == Some(&true));
            columns.extend((0..covered.len() as u32).filter(|&column| covered[column as usize]));
        }
        let scale = data.iter().fold(T::ZERO, |largest, &value| value.at_least(largest));
        if scale > T::ZERO {
            data.iter_mut().for_each(|value| *value /= scale);
        }
        for buffer in [&mut self.model, &mut self.numerator, &mut self.denominator] {
            buffer.resize(data.len() + T::kernels().lanes(), T::ZERO);
        }
        scale.to_f64()
    }

    /// The column sums of the basis. For β = 1, setting them to the sums over a row's observed
    /// columns is all that it takes to allow for missing values.
    pub fn basis_sums(&mut self) -> &mut [f64] {
        &mut self.basis_sums
    }

    /// The entries x that count, scaled.
    pub fn data(&self) -> &[T] {
        &self.data
    }

    /// Returns the loss at `weights`, and fills the two parts of its gradient `denominator − numerator`.
    pub fn evaluate(
        &mut self,
        numerator: &mut [f64],
        denominator: &mut [f64],
        weights: &[f64],
    ) -> f64 {
        self.pass(numerator, denominator, weights, true)
    }

    /// The gradient alone, which needs no logarithms.
    pub fn differentiate(
        &mut self,
        numerator: &mut [f64],
        denominator: &mut [f64],
        weights: &[f64],
    ) {
        self.pass(numerator, denominator, weights, false);
    }

    fn pass(
        &mut self,
        numerator: &mut [f64],
        denominator: &mut [f64],
        weights: &[f64],
        with_sums: bool,
    ) -> f64 {
        let (kernels, basis, beta) = (T::kernels(), self.basis.view(), self.beta);
        for (slot, &weight) in self.weights.row_mut(0).iter_mut().zip(weights) {
            *slot = T::from_f64(weight);
        }
        numerator.fill(0.0);
        denominator.fill(0.0);
        let mut loss = 0.0;
        for piece in blocks(0..self.data.len(), PIECE) {
            let offsets = &[piece.start, piece.end];
            let pattern = Pattern { offsets, columns: &self.columns[piece.clone()], upcoming: &[] };
            let (numerators, denominators) =
                (&mut self.numerator[piece.start..], &mut self.denominator[piece.start..]);
            kernels.sampled_product(numerators, pattern, self.weights.view(), basis);
            self.model[piece.clone()].copy_from_slice(&numerators[..piece.len()]);
            let data = &self.data[piece];
            let terms = DivergenceTerms {
                beta,
                scale: T::ONE,
                data,
                model: numerators,
                denominator: denominators,
                with_sums,
            };
            let sums = kernels.divergence_terms(terms);
            loss += if beta == 1.0 { sums.loss - sums.model } else { sums.loss };

            let mut add = |total: &mut [f64], terms: &[T]| {
                kernels.sparse_product(self.piece_sum.view_mut(), T::ONE, pattern, terms, basis);
                total.iter_mut().zip(self.piece_sum.row(0)).for_each(|(t, s)| *t += s.to_f64());
            };
            add(numerator, numerators);
            if beta != 1.0 {
                add(denominator, denominators);
            }
        }
        if beta == 1.0 {
            denominator.copy_from_slice(&self.basis_sums);
            loss += dot(weights, &self.basis_sums);
        }
        loss
    }

    /// The modelled entries y at the last weights evaluated.
    pub fn model(&self) -> &[T] {
        &self.model[..self.data.len()]
    }

    /// Fills `hessian` (k × k) with the second derivatives at the last weights evaluated.
    ///
    /// Outside 1 ≤ β ≤ 2 the loss is not convex, and each entry's curvature is kept above a share
    /// of its expected value yᵝ⁻².
    pub fn hessian(&mut self, hessian: &mut [f64]) {
        let (component_count, beta) = (self.basis.ncols(), self.beta);
        let min_fraction = T::from_f64(if (1.0..=2.0).contains(&beta) { 0.0 } else { 0.1 });
        let (of_denominator, of_numerator) = (T::from_f64(beta - 1.0), T::from_f64(2.0 - beta));
        // The same bound as in the kernel would let the curvature overflow.
        let min_model = T::from_f64(T::EPSILON * T::EPSILON);
        let mut upper = Thin::zeros(component_count, component_count);
        for piece in blocks(0..self.data.len(), PIECE) {
            let mut panel = self.panel.first_rows_mut(piece.len());
            let mut roots = [T::ZERO; PIECE];
            let (numerator, denominator) =
                (&self.numerator[piece.clone()], &self.denominator[piece.clone()]);
            let model = &self.model[piece.clone()];
            vectorized(
                #[inline(always)]
                || {
                    for (((root, &numerator), &denominator), &model) in
                        roots.iter_mut().zip(numerator).zip(denominator).zip(model)
                    {
                        let slope = (of_denominator * denominator + of_numerator * numerator)
                            .at_least(min_fraction * denominator);
                        *root = (slope / model.at_least(min_model)).sqrt();
                    }
                },
            );
            T::kernels().gather_rows(
                panel.reborrow(),
                &self.columns[piece],
                &roots,
                self.basis.view(),
            );
            upper.view_mut().add_upper_gram(panel.view());
        }
        for i in 0..component_count {
            for (j, value) in upper.row(i).iter().enumerate().skip(i) {
                (hessian[i * component_count + j], hessian[j * component_count + i]) =
                    (value.to_f64(), value.to_f64());
            }
        }
    }
}
