//! Rows that several ranks hold, here threads, give the fit of one process.

use nmf_ortho::cluster::testing::{LAYOUTS, fit_on_ranks};
use nmf_ortho::faer::Mat;
use nmf_ortho::{Estimator, Feature, OrthoNmf, Orthogonal, Share, Start};

use crate::common::{clustered, create_all_estimators, distance, forms};

fn assert_matches_one_process(estimator: &OrthoNmf, x: &Mat<f64>, layouts: &[&[usize]]) {
    let expected = estimator.fit(x).unwrap();
    for layout in layouts {
        let fits = fit_on_ranks(layout, x.nrows(), |cluster, rows| {
            let share = Share::new(x.subrows(rows.start, rows.len()), cluster).unwrap();
            estimator.fit_share(&share, &mut (), None).unwrap()
        });
        let context = format!("{layout:?} {:?}", estimator.options());
        for fit in &fits {
            assert_eq!(fit.model.components(), fits[0].model.components(), "{context}");
            assert!(
                (fit.report.objective / expected.report.objective - 1.0).abs() < 1e-8,
                "{context}"
            );
        }
        let rows = Vec::from_iter(fits.iter().flat_map(|fit| fit.weights.row_iter()));
        let weights = Mat::from_fn(x.nrows(), expected.weights.ncols(), |i, j| rows[i][j]);
        assert!(distance(weights.as_ref(), expected.weights.as_ref()) < 1e-6, "{context}");
    }
}

#[test]
fn every_form_matches_on_tall_and_wide_data_in_every_layout() {
    for shape in [(90, 25), (20, 70)] {
        for estimator in forms(3) {
            assert_matches_one_process(&estimator, &clustered(shape, 4, 0.8, 1), &LAYOUTS);
        }
    }
    // More rows than the initialization samples.
    assert_matches_one_process(&OrthoNmf::new(3), &clustered((2500, 12), 4, 0.8, 1), &LAYOUTS[3..]);
}

#[test]
fn every_supported_solver_and_start_matches() {
    let x = clustered((60, 20), 4, 0.8, 2);
    let from_starts = Start::ALL.map(|start| OrthoNmf::new(3).start(start));
    for estimator in
        create_all_estimators(3).into_iter().chain(from_starts).chain([OrthoNmf::new(3).best_of(3)])
    {
        for side in [Orthogonal::Weights, Orthogonal::Components] {
            let estimator = estimator.clone().orthogonal(side).max_iterations(30);
            if estimator.capabilities().supports(Feature::Distributed) {
                assert_matches_one_process(&estimator, &x, &LAYOUTS[3..4]);
            }
        }
    }
}
