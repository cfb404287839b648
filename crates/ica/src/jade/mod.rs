//! JADE (Cardoso and Souloumiac, 1993): the rotation that makes the cumulant matrices as nearly
//! diagonal as they can be together, found by Jacobi's plane rotations.

mod cumulants;

use std::f64::consts::SQRT_2;

use linalg_core::faer::Mat;
use linalg_core::{Real, is_memory_available};

use crate::white::White;
use crate::{IcaError, JointDiagonalization};
use cumulants::Cumulants;

/// The most sources that JADE takes. Its memory grows as k⁴, and a sweep's time as k⁵.
pub const MAX_JADE_COMPONENTS: usize = 128;

/// Rejects a number of `components` whose cumulants would not fit.
pub(crate) fn check_size(components: usize) -> Result<(), IcaError> {
    // k⁴/4 numbers in the matrices, and k⁴/24 in each of several partial sums.
    let bytes = 4.0 * (components as f64).powi(4);
    if components <= MAX_JADE_COMPONENTS && is_memory_available(bytes) {
        return Ok(());
    }
    Err(IcaError::JadeMemory { components, bytes })
}

/// Diagonalizes the k(k + 1)/2 matrices Q⁽ᵃᵇ⁾ᵢⱼ = cumulant(a, b, i, j), times √2 where a ≠ b.
pub(crate) fn begin_jade<T: Real>(data: &White<'_, T>, initial: Mat<f64>) -> JointDiagonalization {
    let cumulants = Cumulants::new(data, initial.as_ref());
    let pairs = Vec::from_iter((0..cumulants.size()).flat_map(|b| (0..=b).map(move |a| (a, b))));
    JointDiagonalization::new(initial, pairs.len(), |matrix, i, j| {
        let (a, b) = pairs[matrix];
        cumulants.get([a, b, i, j]) * if a == b { 1.0 } else { SQRT_2 }
    })
}
