//! What every start promises, and what is particular to some.

use linalg_core::Seed;
use nmf_init::faer::{Mat, RowRef, mat};
use nmf_init::{Factors, InputError, Matrix, MatrixRole, Start};
use proptest::prelude::*;

fn product(factors: &Factors<f64>) -> Mat<f64> {
    factors.weights() * factors.components()
}

/// Mixtures of `component_count` spectra that sum to one, the first `component_count` of them pure; and the spectra.
fn separable(component_count: usize) -> (Mat<f64>, Mat<f64>) {
    let spectra = Seed(1).uniform::<f64>(component_count, 30, 0.0, 1.0).to_mat();
    let fractions = Seed(2).uniform::<f64>(200, component_count, 0.0, 1.0);
    let weight = |i: usize, j: usize| match i < component_count {
        true => f64::from(u8::from(i == j)),
        false => fractions[(i, j)] / fractions.row(i).iter().sum::<f64>(),
    };
    (Mat::from_fn(200, component_count, weight) * &spectra, spectra)
}

/// The largest distance from a row of `expected` to the nearest row of `actual`.
fn mismatch(actual: &Factors<f64>, expected: &Mat<f64>) -> f64 {
    let nearest = |row: RowRef<'_, f64>| {
        actual
            .components()
            .row_iter()
            .map(|other| (other - row).norm_max())
            .fold(f64::MAX, f64::min)
    };
    expected.row_iter().map(nearest).fold(0.0, f64::max)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_start_is_non_negative_best_scaled_and_unit_free(
        rows in 8..50usize,
        cols in 8..50usize,
        component_count in 1..6usize,
        seed in 0..1000u64,
        scale in prop_oneof![Just(1e-12), Just(1e6)],
    ) {
        let draws = Seed(seed).uniform::<f64>(rows, cols, -0.3, 1.0);
        let x = Mat::from_fn(rows, cols, |i, j| draws[(i, j)].max(0.0));
        for start in Start::ALL {
            let factors = start.factors(&x, component_count, seed).unwrap();
            prop_assert!(Factors::new(factors.weights(), factors.components()).is_ok(), "{start}");
            // No multiple of the product fits better, so it is no worse than zero.
            let y = product(&factors);
            let overlap: f64 = (0..cols).map(|j| (&x - &y).col(j).transpose() * y.col(j)).sum();
            prop_assert!(y.norm_l2() > 0.0 && overlap.abs() < 1e-9 * x.squared_norm_l2(), "{start}");
            let rescaled = product(&start.factors(&(&x * scale), component_count, seed).unwrap()) / scale;
            prop_assert!((rescaled - y).norm_max() < 1e-7, "{start}");
        }
    }
}

#[test]
fn sample_picking_starts_find_pure_samples_exactly() {
    let (x, spectra) = separable(4);
    for start in [Start::Spa, Start::SpaNormalized, Start::Vca] {
        let factors = start.factors(&x, 4, 5).unwrap();
        assert!(mismatch(&factors, &spectra) < 1e-9, "{start}");
        assert!((product(&factors) - &x).norm_max() < 1e-9, "{start}");
    }
}

#[test]
fn normalising_finds_pure_samples_that_are_dim() {
    let (x, spectra) = separable(4);
    let x = Mat::from_fn(200, 30, |i, j| x[(i, j)] * if i < 4 { 0.1 } else { 1.0 });
    let error = |start: Start| mismatch(&start.factors(&x, 4, 0).unwrap(), &(&spectra * 0.1));
    assert!(
        error(Start::SpaNormalized) < 1e-9 && error(Start::Vca) < 1e-9 && error(Start::Spa) > 0.1
    );
}

#[test]
fn vca_removes_most_of_a_strong_noise() {
    let (x, spectra) = separable(3);
    let x = x + Seed(3).uniform::<f64>(200, 30, 0.0, 0.4).as_mat();
    let expected = Mat::from_fn(3, 30, |i, j| spectra[(i, j)] + 0.2);
    let error = |start: Start| mismatch(&start.factors(&x, 3, 0).unwrap(), &expected);
    assert!(error(Start::Vca) < 0.15 && error(Start::Vca) < error(Start::Spa));
}

#[test]
fn nndsvd_is_exact_on_disjoint_blocks_and_its_variants_fill_the_zeros() {
    let x = mat![[2.0, 4.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
    assert!((product(&Start::Nndsvd.factors(&x, 2, 0).unwrap()) - &x).norm_max() < 1e-12);
    // The entry of the first component in the second block, against its known first entry.
    let filled = |start: Start| {
        let factors = start.factors(&x, 2, 0).unwrap();
        factors.components()[(0, 2)] / factors.components()[(0, 0)]
    };
    let level = (12.0f64 / 9.0 / 2.0).sqrt();
    assert_eq!(filled(Start::Nndsvd), 0.0);
    assert!((filled(Start::NndsvdA) - level).abs() < 1e-12);
    assert!(filled(Start::NndsvdAr) > 0.0 && filled(Start::NndsvdAr) < level / 100.0);
}

#[test]
fn spectral_starts_match_a_full_svd() {
    let (x, _) = separable(3);
    let axes = x.thin_svd().unwrap().V().subcols(0, 3).transpose().to_owned();
    let absolute = Mat::from_fn(3, 30, |j, i| axes[(j, i)].abs());
    assert!(mismatch(&Start::SvdAbs.factors(&x, 3, 0).unwrap(), &absolute) < 1e-9);

    let longer_parts = |axes: &Mat<f64>| {
        let sign = |j: usize| axes.row(j).iter().map(|v| v * v.abs()).sum::<f64>().signum();
        Mat::from_fn(axes.nrows(), 30, |j, i| (sign(j) * axes[(j, i)]).max(0.0))
    };
    assert!(
        mismatch(&Start::SvdProjection.factors(&x, 3, 0).unwrap(), &longer_parts(&axes)) < 1e-9
    );

    let means = Mat::from_fn(1, 30, |_, j| x.col(j).sum() / 200.0);
    let centred = Mat::from_fn(200, 30, |i, j| x[(i, j)] - means[(0, j)]);
    let principal = centred.thin_svd().unwrap().V().subcols(0, 2).transpose().to_owned();
    let pca = Start::Pca.factors(&x, 3, 0).unwrap();
    assert!(mismatch(&pca, &longer_parts(&principal)) < 1e-9);
    assert!(
        (pca.components().row(0) / pca.components()[(0, 0)] - means.row(0) / means[(0, 0)])
            .norm_max()
            < 1e-9
    );
}

#[test]
fn random_starts_follow_the_seed() {
    let (x, _) = separable(3);
    for start in [Start::Random, Start::Mean, Start::RandomConvex] {
        let [first, again, other] =
            [1, 1, 2].map(|seed| product(&start.factors(&x, 3, seed).unwrap()));
        assert!(first == again && first != other, "{start}");
    }
}

#[test]
fn sparse_and_dense_data_give_the_same_start() {
    let dense =
        [[1.0, 0.0, 2.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, 3.0, 1.0, 0.0], [5.0, 1.0, 0.0, 0.0]];
    let sparse =
        Matrix::csc(4, 4, &[0, 2, 4, 6, 6], &[0, 3, 2, 3, 0, 2], &[1.0, 5.0, 3.0, 1.0, 2.0, 1.0])
            .unwrap();
    for start in Start::ALL {
        let (a, b) = (start.factors(&dense, 3, 0).unwrap(), start.factors(&sparse, 3, 0).unwrap());
        assert!((product(&a) - product(&b)).norm_max() < 1e-9, "{start}");
    }
}

#[test]
fn a_start_that_cannot_give_k_components_says_how_many_it_can() {
    let x = [[1.0, 2.0, 3.0], [0.0, 0.0, 0.0], [2.0, 1.0, 0.0], [0.0, 0.0, 0.0]];
    let error = |start: Start, component_count| start.factors(&x, component_count, 0).unwrap_err();
    assert_eq!(
        error(Start::Nndsvd, 4),
        InputError::TooManyComponents { start: Start::Nndsvd, component_count: 4, max_count: 3 }
    );
    assert_eq!(
        error(Start::Spa, 3),
        InputError::TooManyComponents { start: Start::Spa, component_count: 3, max_count: 2 }
    );
    assert_eq!(error(Start::Random, 0), InputError::ComponentCount { component_count: 0 });
    assert_eq!(Start::Random.factors(&x, 9, 0).unwrap().component_count(), 9);
}

#[test]
fn the_callers_factors_are_checked_for_shape_and_sign() {
    let error = |w: Mat<f64>, h: Mat<f64>| Factors::new(w.as_ref(), h.as_ref()).unwrap_err();
    assert_eq!(
        error(Mat::ones(4, 2), Mat::ones(3, 5)).to_string(),
        "the given components must be 2 × 5, not 3 × 5"
    );
    assert!(matches!(
        error(mat![[1.0], [-1.0]], Mat::ones(1, 5)),
        InputError::NegativeFactor { role: MatrixRole::Weights, .. }
    ));
    assert!(matches!(
        error(Mat::ones(4, 1), mat![[f64::NAN]]),
        InputError::NotFinite { role: MatrixRole::Components, .. }
    ));
}

#[test]
fn nndsvd_keeps_the_heavier_block_of_each_singular_pair() {
    let x = Seed(4).uniform::<f64>(9, 4, 0.0, 1.0).to_mat();
    let (svd, mut expected) = (x.thin_svd().unwrap(), Mat::<f64>::zeros(9, 4));
    for j in 0..3 {
        let [plus, minus] = [1.0, -1.0].map(|sign: f64| {
            let [u, v] = [svd.U(), svd.V()].map(|m| m.col(j).map(|entry| (sign * entry).max(0.0)));
            u * v.transpose() * svd.S()[j]
        });
        expected += if plus.norm_l2() > minus.norm_l2() { plus } else { minus };
    }
    // Every start is then given its best scale.
    let actual = product(&Start::Nndsvd.factors(&x, 3, 0).unwrap());
    assert!((&actual / actual.norm_l2() - &expected / expected.norm_l2()).norm_max() < 1e-10);
}
