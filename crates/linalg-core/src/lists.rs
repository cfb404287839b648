//! Short lists of sizes, one for each component.

/// The scales that take these `sizes` to 1, and leave zeros at zero.
pub fn inverses(sizes: &[f64]) -> Vec<f64> {
    sizes.iter().map(|&size| if size > 0.0 { size.recip() } else { 0.0 }).collect()
}

/// The positions of the `sizes`: the first `held` as they are, then the others from the largest down.
/// Equal sizes keep their order.
///
/// ```
/// assert_eq!(linalg_core::falling_order(&[0.5, 1.0, 3.0, 1.0], 1), [0, 2, 1, 3]);
/// ```
pub fn falling_order(sizes: &[f64], held: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order[held..].sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    order
}
