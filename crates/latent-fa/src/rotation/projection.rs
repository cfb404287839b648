//! Gradient projection (Jennrich, 2001 and 2002): step down the gradient, and return to the nearest
//! permitted axes. Those are orthonormal, or for an oblique criterion only of unit length.

use fit_core::{Solver, Step, objective_change};
use linalg_core::faer::Mat;
use linalg_core::{Lu, Thin, inner_product, multiply, polar};

use super::RotationCriterion;

pub(super) struct Projection<'a> {
    unrotated: &'a Thin<f64>,
    criterion: &'a dyn RotationCriterion,
    point: Point,
    /// The size of the criterion's terms, against which its gradient and rounding are judged.
    scale: f64,
    length: f64,
}

struct Point {
    axes: Mat<f64>,
    value: f64,
    /// The part of the gradient along which the axes stay permitted.
    gradient: Mat<f64>,
}

impl Point {
    fn new(unrotated: &Thin<f64>, criterion: &dyn RotationCriterion, axes: Mat<f64>) -> Self {
        let inverse = criterion.is_oblique().then(|| Lu::new(axes.as_ref()).inverse());
        let mut derivative =
            unrotated.times(inverse.as_ref().map_or(axes.as_ref(), |inverse| inverse.transpose()));
        let value = criterion.differentiate(&mut derivative);
        let pulled_back = unrotated.cross(&derivative);
        let gradient = match inverse {
            Some(inverse) => {
                let full = -multiply(
                    multiply(inverse.transpose(), pulled_back.transpose()).as_ref(),
                    inverse.transpose(),
                );
                let along: Vec<f64> = (0..axes.ncols())
                    .map(|l| inner_product(axes.subcols(l, 1), full.subcols(l, 1)))
                    .collect();
                Mat::from_fn(axes.nrows(), axes.ncols(), |i, l| {
                    full[(i, l)] - along[l] * axes[(i, l)]
                })
            }
            None => {
                let turned = multiply(axes.transpose(), pulled_back.as_ref());
                multiply(axes.as_ref(), ((&turned - turned.transpose()) * 0.5).as_ref())
            }
        };
        Self { axes, value, gradient }
    }
}

impl<'a> Projection<'a> {
    pub fn new(
        unrotated: &'a Thin<f64>,
        criterion: &'a dyn RotationCriterion,
        start: Mat<f64>,
    ) -> Self {
        let point = Point::new(unrotated, criterion, start);
        let squares = crate::extraction::squared_row_norms(unrotated);
        let scale = linalg_core::dot(&squares, &squares).max(point.value.abs());
        Self { unrotated, criterion, point, scale, length: scale.recip() }
    }

    pub fn into_axes(self) -> Mat<f64> {
        self.point.axes
    }
}

impl Solver for Projection<'_> {
    fn objective(&self) -> f64 {
        self.point.value
    }

    fn step(&mut self) -> Step {
        let Point { axes, value, gradient } = &self.point;
        let mut length = self.length.min(0.5 / gradient.norm_max());
        for _ in 0..40 {
            let moved = axes - gradient * length;
            let moved = if self.criterion.is_oblique() {
                Some(unit_columns(moved))
            } else {
                polar(moved.as_ref())
            };
            let Some(next) = moved.map(|axes| Point::new(self.unrotated, self.criterion, axes))
            else {
                break;
            };
            let [before, after] = [gradient, &next.gradient]
                .map(|point| -length * inner_product(gradient.as_ref(), point.as_ref()));
            if objective_change(next.value - value, 64.0 * f64::EPSILON * self.scale, || {
                (before, after)
            }) < 1e-4 * before
            {
                // The length that the change of gradient suggests (Barzilai and Borwein, 1988).
                let suggested = (after - before) / (&next.gradient - gradient).squared_norm_l2();
                self.length = if suggested > 0.0 { suggested } else { 2.0 * length };
                self.point = next;
                return Step::Moved;
            }
            length /= 2.0;
        }
        Step::Failed
    }

    fn has_converged(&self, _: &[f64], tolerance: f64) -> bool {
        self.point.gradient.norm_l2() <= tolerance * self.scale
    }
}

pub(super) fn unit_columns(mut axes: Mat<f64>) -> Mat<f64> {
    axes.col_iter_mut().for_each(|mut axis| axis /= axis.norm_l2());
    axes
}

#[cfg(test)]
mod tests {
    use linalg_core::{Seed, random_rotation};

    use super::*;
    use crate::{Criterion, Target};

    #[test]
    fn gradients_match_finite_differences() {
        let (loadings, change) =
            (Seed(1).uniform(15, 4, -1.0, 1.0), Seed(2).uniform::<f64>(4, 4, -1.0, 1.0).to_mat());
        let rotation = random_rotation(4, Seed(3));
        let target = Mat::from_fn(15, 4, |i, j| [f64::NAN, 0.0, 0.6][(i + j) % 3]);
        let targets = [Target::oblique, Target::orthogonal]
            .map(|create| Box::new(create(target.as_ref())) as _);
        let named = [
            Criterion::Varimax,
            Criterion::Quartimax,
            Criterion::Oblimin { gamma: 0.3 },
            Criterion::Geomin { epsilon: 0.01 },
        ];
        for criterion in named.map(|name| name.create_function().unwrap()).iter().chain(&targets) {
            let criterion = criterion.as_ref();
            let permitted = |axes: Mat<f64>| {
                if criterion.is_oblique() {
                    unit_columns(axes)
                } else {
                    polar(axes.as_ref()).unwrap()
                }
            };
            let axes = permitted(&rotation + change.transpose() * 0.2);
            let moved =
                |step: f64| Point::new(&loadings, criterion, permitted(&axes + &change * step));
            let slope = (moved(1e-6).value - moved(-1e-6).value) / 2e-6;
            assert!(
                (inner_product(moved(0.0).gradient.as_ref(), change.as_ref()) - slope).abs() < 1e-7,
                "{criterion:?}"
            );
        }
    }
}
