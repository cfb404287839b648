//! The factors that each start begins from.

use linalg_core::{Real, Seed, Thin};
use nmf_core::support::displace;
use nmf_init::{Factors, NonNegative, Start};

use crate::model::best_weights;
use crate::problem::PairSummary;
use crate::{Criterion, VolumeError, VolumeNmf};

pub(crate) struct Starter<'a, T: Real> {
    pub estimator: &'a VolumeNmf,
    pub data: &'a NonNegative<'a, T>,
    /// Of each sample.
    pub squares: &'a [f64],
    /// From [`scale_fixed`].
    pub fixed: Option<Thin<f64>>,
}

impl<T: Real> Starter<'_, T> {
    pub fn pair(&self, index: usize) -> Result<PairSummary, VolumeError> {
        let criterion = self.estimator.options.criterion;
        let mut ht = self.components(index)?;
        if let Some(fixed) = &self.fixed {
            ht = displace(fixed, &ht);
        }
        if criterion == Criterion::NormalizedMaxVol {
            ht.scale_columns(
                &ht.column_norms()
                    .iter()
                    .map(|norm| norm.max(f64::MIN_POSITIVE).recip())
                    .collect::<Vec<_>>(),
            );
        }
        let mut w = best_weights(criterion, &self.data.matrix().into(), self.squares, &ht, None);
        if criterion == Criterion::NormalizedMaxVol {
            // A column of zeros has no direction, and so the volume no value.
            let norms = w.column_norms();
            if norms.contains(&0.0) {
                let faint = Seed(self.estimator.options.seed).fill(
                    w.zeros_with_same_rows(norms.len()),
                    0.0,
                    1e-3,
                );
                w.update_rows(|i, row| {
                    for j in (0..norms.len()).filter(|&j| norms[j] == 0.0) {
                        row[j] = faint[(i, j)] * self.squares[i].sqrt();
                    }
                });
            }
        }
        Ok(PairSummary::new(&w, ht))
    }

    /// Transposed, at the scale of the samples.
    fn components(&self, index: usize) -> Result<Thin<f64>, VolumeError> {
        let options = &self.estimator.options;
        let distribution = self.data.matrix().distribution();
        if let (0, Some((weights, components))) = (index, &self.estimator.known.warm_start) {
            let ht = Thin::from_mat((components.transpose() / self.data.data_scale()).as_ref());
            let is_scaled = weights
                .row_iter()
                .map(|row| row.sum())
                .all(|sum| sum == 0.0 || (sum - 1.0).abs() < 1e-3);
            return Ok(match distribution.cluster().any(!is_scaled) {
                true => at_purest(
                    ht,
                    &Thin::<f64>::from_mat(weights.as_ref()).with_distribution(distribution),
                ),
                false => ht,
            });
        }
        let (start, seed) = match index {
            0 => (options.start, Seed(options.seed)),
            _ => (Start::RandomConvex, Seed(options.seed).branch(index as u64)),
        };
        let clipped = |ht: &Thin<T>| {
            Thin::from_fn(ht.nrows(), ht.ncols(), |i, j| ht[(i, j)].to_f64().max(0.0))
        };
        Ok(match start.sample_components(self.data, options.rank, seed)? {
            Some(ht) => clipped(&ht),
            None => {
                let Factors { w, ht } = start.scaled_factors(self.data, options.rank, seed)?;
                at_purest(clipped(&ht), &w)
            }
        })
    }
}

/// Scales each component so that its largest weight in `w` would be 1.
fn at_purest<T: Real>(mut ht: Thin<f64>, w: &Thin<T>) -> Thin<f64> {
    let largest = w.as_mat().col_iter().map(|column| {
        w.distribution()
            .max(column.iter().fold(0.0, |largest, weight| weight.to_f64().max(largest)))
    });
    ht.scale_columns(&Vec::from_iter(
        largest.map(|weight| if weight > 0.0 { weight } else { 1.0 }),
    ));
    ht
}

/// Any fixed components, transposed and in the solver's units, if the criterion can use them.
/// `squares` holds each sample's squared norm.
pub(crate) fn scale_fixed<T: Real>(
    estimator: &VolumeNmf,
    data: &NonNegative<'_, T>,
    squares: &[f64],
) -> Result<Option<Thin<f64>>, VolumeError> {
    let Some(fixed) = &estimator.known.fixed else { return Ok(None) };
    let scaled = Thin::from_mat((fixed.transpose() / data.data_scale()).as_ref());
    // Among weights that sum to one, a component of zeros is shade.
    if !estimator.options.criterion.sums_to_one() {
        let empty = fixed.row_iter().position(|component| component.norm_max() == 0.0);
        return empty
            .map_or(Ok(Some(scaled)), |component| Err(VolumeError::EmptyFixed { component }));
    }
    // Such weights cannot make up for components in other units than the samples.
    let brightest = scaled.column_norms().into_iter().fold(0.0, f64::max);
    let sample_count = data
        .matrix()
        .distribution()
        .sum(squares.iter().filter(|&&square| square > 0.0).count() as f64);
    match brightest / (data.summary().sum_of_squares / sample_count).sqrt() {
        ratio if ratio > 0.0 && !(0.02..=50.0).contains(&ratio) => {
            Err(VolumeError::FixedScale { ratio })
        }
        _ => Ok(Some(scaled)),
    }
}
