//! The one judge of every contestant's unmixing matrix, in plain `f64`.

use ica::{Density, Solver};
use linalg_core::faer::{Mat, MatRef};

use crate::data::Data;

/// The sources of `x`, centred and scaled to unit variance.
pub fn sources(x: &Data, unmixing: MatRef<'_, f64>) -> Mat<f64> {
    Data::from((x.dense() * unmixing.transpose()).as_ref()).standardised().dense().to_owned()
}

/// What `solver` minimises, up to a constant, for the sources that `unmixing` gives.
pub fn objective(x: &Data, unmixing: MatRef<'_, f64>, solver: Solver) -> f64 {
    let y = sources(x, unmixing);
    let (samples, columns) = (y.nrows() as f64, (0..y.ncols()).map(|j| y.col_as_slice(j)));
    match (solver, solver.density()) {
        (Solver::Jade, _) => {
            -columns.enumerate().map(|(i, source)| diagonal_energy(&y, i, source)).sum::<f64>()
        }
        (_, None) => {
            -columns.map(|y| (mean(y, log_cosh) - gaussian_mean(log_cosh)).abs()).sum::<f64>()
        }
        (_, Some(density)) => {
            // |det B|² is the determinant of the sources' covariance, whichever way they were whitened.
            let volume = (y.transpose() * &y / samples).determinant().ln();
            columns.map(|y| least_surprise(y, density)).sum::<f64>() - volume / 2.0
        }
    }
}

fn mean(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    values.iter().map(|&value| term(value)).sum::<f64>() / values.len() as f64
}

fn log_cosh(y: f64) -> f64 {
    y.abs() + ((-2.0 * y.abs()).exp() / 2.0 + 0.5).ln()
}

fn gaussian_mean(term: impl Fn(f64) -> f64) -> f64 {
    let grid = (-200..=200).map(|step| f64::from(step) / 20.0);
    let weight = |y: f64| (-y * y / 2.0).exp();
    grid.clone().map(|y| weight(y) * term(y)).sum::<f64>() / grid.map(weight).sum::<f64>()
}

/// The squares of the cumulants (a, b, i, i).
fn diagonal_energy(y: &Mat<f64>, i: usize, source: &[f64]) -> f64 {
    let weighted = Mat::from_fn(y.nrows(), y.ncols(), |t, a| y[(t, a)] * (source[t].powi(2) - 1.0));
    let mut cumulants = y.transpose() * weighted / y.nrows() as f64;
    cumulants[(i, i)] -= 2.0;
    cumulants.squared_norm_l2()
}

/// The mean of −ln density, at the scale and, if it adapts, the shape that suit `y` best.
fn least_surprise(y: &[f64], density: Density) -> f64 {
    // For G(u) = a·u²/2 + w·ln cosh u, the best scale s has mean(s·y·G′(s·y)) = 1.
    let at_best_scale = |a: f64, w: f64| {
        let mut scale = 1.0f64;
        for _ in 0..8 {
            scale /= mean(y, |y| scale * y * (a * scale * y + w * (scale * y).tanh()))
                .powf(0.6 - 0.1 * a);
        }
        mean(y, |y| a * (scale * y).powi(2) / 2.0 + w * log_cosh(scale * y)) - scale.ln()
    };
    match density {
        Density::Sech => at_best_scale(0.0, 1.0),
        Density::Logistic => at_best_scale(0.0, 2.0),
        Density::Extended => {
            let of_shape =
                |w: f64| at_best_scale(1.0, w) + gaussian_mean(|u| u.cosh().powf(-w)).ln();
            of_shape(1.0).min(of_shape(-1.0))
        }
    }
}
