//! Rotation toward a partly specified target (Browne, 1972 and 2001).

use linalg_core::Thin;
use linalg_core::faer::{Mat, MatRef};

use crate::{Criterion, FaError, RotationCriterion};

/// The sum of the squared differences between the pattern and a target, over the target's entries
/// that are not NaN. The factors keep the order of its columns.
#[derive(Clone, Debug)]
pub struct Target {
    values: Mat<f64>,
    is_oblique: bool,
}

impl Target {
    /// Lets the factors correlate. `values` is p × k, and NaN leaves a loading free.
    pub fn oblique(values: MatRef<'_, f64>) -> Self {
        Self { values: values.to_owned(), is_oblique: true }
    }

    /// Keeps the factors uncorrelated.
    pub fn orthogonal(values: MatRef<'_, f64>) -> Self {
        Self { values: values.to_owned(), is_oblique: false }
    }
}

impl RotationCriterion for Target {
    fn is_oblique(&self) -> bool {
        self.is_oblique
    }

    fn differentiate(&self, loadings: &mut Thin<f64>) -> f64 {
        let mut value = 0.0;
        for (i, targets) in self.values.row_iter().enumerate() {
            for (loading, target) in loadings.row_mut(i).iter_mut().zip(targets.iter()) {
                let difference = if target.is_nan() { 0.0 } else { *loading - target };
                value += difference * difference;
                *loading = 2.0 * difference;
            }
        }
        value
    }

    fn has_ordered_factors(&self) -> bool {
        true
    }

    fn validate_shape(
        &self,
        shape @ (variable_count, factor_count): (usize, usize),
    ) -> Result<(), FaError> {
        let reject = |reason| Err(FaError::Criterion { reason });
        if self.values.shape() != shape {
            let (row_count, column_count) = self.values.shape();
            return reject(format!(
                "the target must have a row for each of {variable_count} variables and a column for each \
                 of {factor_count} factors, got {row_count} × {column_count}"
            ));
        }
        if self.values.col_iter().any(|column| column.iter().any(|value| value.is_infinite())) {
            return reject("the target has an infinite entry".into());
        }
        // With fewer, a whole family of rotations matches the target equally well.
        let mut counts = Vec::from_iter(
            self.values
                .col_iter()
                .map(|column| column.iter().filter(|value| !value.is_nan()).count()),
        );
        counts.sort_unstable();
        let get_required_count =
            |position| if self.is_oblique { factor_count - 1 } else { position };
        match counts.iter().enumerate().all(|(position, &count)| count >= get_required_count(position)) {
            true => Ok(()),
            false if self.is_oblique => reject(format!("each column of the target must specify at least k − 1 = {} loadings", factor_count - 1)),
            false => reject("the columns of the target must specify at least 0, 1, …, k − 1 loadings, in some order".into()),
        }
    }

    fn label(&self) -> Criterion {
        Criterion::Target { is_oblique: self.is_oblique }
    }
}
