//! Rules with declarations of their own, through everything that is built around a rule.

#[path = "../../examples/graph_regularized.rs"]
mod graph_regularized;
#[path = "../../examples/semi_nmf.rs"]
mod semi_nmf;

use nmf_core::{Feature, Unsupported};
use std::collections::BTreeSet;
use std::sync::Mutex;

use graph_regularized::Graph;
use nmf_core::linalg::cluster::testing::on_threads;
use nmf_core::linalg::faer::{Mat, MatRef};
use nmf_core::linalg::{Observed, Real, Seed, Share, ThinMut, ThinRef, dot};
use nmf_core::testing::{Invariant, check};
use nmf_core::{
    Alternation, Declarations, FactorViews, Factorization, Factors, Loss, Method, Model, NmfError,
    Problem, Rule, Side, Sign, Signs, Style, Subproblem,
};
use nmf_mu::{Nmf, Solver};
use nmf_select::{Consensus, HeldOut, Selection};
use semi_nmf::SemiNmf;
use unmix_io::ModelFile;

const ROW_COUNT: usize = 90;

fn create_ring(strength: f64) -> Graph {
    let get_neighbors = |a| vec![(a + ROW_COUNT - 1) % ROW_COUNT, (a + 1) % ROW_COUNT];
    Graph(strength, (0..ROW_COUNT).map(get_neighbors).collect())
}

/// Three components, whose weights vary smoothly around the ring, with noise.
fn generate_data(component_minimum: f64, noise: f64) -> Mat<f64> {
    let weights = Mat::from_fn(ROW_COUNT, 3, |i, j| {
        (std::f64::consts::TAU * (i as f64 / ROW_COUNT as f64 + j as f64 / 3.0)).cos().max(0.0)
    });
    let draws = Seed(1).uniform::<f64>(3, 24, component_minimum, 1.0);
    let components = draws.as_mat().map(|value| value.powi(3));
    weights * components + Seed(2).uniform::<f64>(ROW_COUNT, 24, 0.0, noise).as_mat()
}

/// Σⱼ ‖hⱼ‖² Σ_edges (wₐⱼ − w_bⱼ)² on the ring.
fn compute_roughness(weights: MatRef<'_, f64>, components: MatRef<'_, f64>) -> f64 {
    let get_term = |a: usize, j| {
        (weights[(a, j)] - weights[((a + 1) % ROW_COUNT, j)]).powi(2)
            * components.row(j).squared_norm_l2()
    };
    (0..ROW_COUNT).flat_map(|a| (0..weights.ncols()).map(move |j| get_term(a, j))).sum()
}

fn save_and_load(model: &Model<f64>) -> Model<f64> {
    ModelFile::from_bytes(&ModelFile::new(model).to_bytes().unwrap()).unwrap().model().unwrap()
}

#[test]
fn the_examples_pass_the_harness_in_under_sixty_lines() {
    graph_regularized::main().unwrap();
    semi_nmf::main().unwrap();
    assert!(include_str!("../../examples/graph_regularized.rs").lines().count() < 60);
    assert!(include_str!("../../examples/semi_nmf.rs").lines().count() < 60);
}

#[test]
fn a_penalized_rule_keeps_its_weights_and_reports_its_penalty() {
    let x = generate_data(0.0, 0.5) * 1e3;
    let plain = Nmf::new(3).fit(&x).unwrap();
    let fit = Factorization::with_method(3, create_ring(5.0)).best_of(3).fit(&x).unwrap();
    let roughness = compute_roughness(fit.weights.as_ref(), fit.model.components());
    assert!(roughness < 0.2 * compute_roughness(plain.weights.as_ref(), plain.model.components()));

    let loss = 0.5 * (&x - &fit.weights * fit.model.components()).squared_norm_l2();
    assert!((fit.loss / loss - 1.0).abs() < 1e-10);
    assert!((fit.report.objective / (loss + 2.5 * roughness) - 1.0).abs() < 1e-10);
    assert!((fit.report.objective / fit.report.history.last().unwrap() - 1.0).abs() < 1e-10);
    assert_eq!(save_and_load(&fit.model).transform(&x), fit.model.transform(&x));
}

#[test]
fn a_consensus_keeps_the_weights_of_a_penalized_rule() {
    let x = generate_data(0.0, 0.5);
    let estimator = Factorization::with_method(3, create_ring(5.0));
    let consensus = Consensus::new(estimator, 6).fit(&x).unwrap();
    let roughness = compute_roughness(consensus.weights.as_ref(), consensus.model.components());
    let projected = consensus.model.transform(&x).unwrap();
    assert!(roughness < 0.3 * compute_roughness(projected.as_ref(), consensus.model.components()));
}

#[test]
fn a_selection_prefers_the_graph_that_the_data_follow() {
    let estimators =
        [0.0, 2.0, 2000.0].map(|strength| Factorization::with_method(3, create_ring(strength)));
    assert_eq!(Selection::new(estimators).run(&generate_data(0.0, 1.0)).unwrap().lowest, 1);
}

#[test]
fn a_row_without_observations_gets_its_weights_from_its_neighbors() {
    let x = generate_data(0.0, 0.0);
    let observed = Observed::masked(&x, |i, j| i != 40 && (i != 7 || j % 4 == 0)).unwrap();
    let fit = Factorization::with_method(3, create_ring(0.05)).fit(&observed).unwrap();
    let residuals = &x - &fit.weights * fit.model.components();
    for row in [7, 40] {
        assert!(residuals.row(row).norm_l2() < 0.05 * x.row(row).norm_l2(), "row {row}");
    }
}

#[test]
fn coupled_rows_are_rejected_where_rows_are_separated() {
    let x = generate_data(0.0, 0.1);
    let estimator = Factorization::with_method(3, create_ring(1.0));
    let error = estimator.clone().online().partial_fit(&x).unwrap_err();
    assert!(
        matches!(error, NmfError::Unsupported(Unsupported { feature: Feature::Online, .. })),
        "{error}"
    );
    let errors = on_threads(2, |cluster| {
        estimator.fit_share(&Share::new(&x, cluster).unwrap(), &mut (), None).unwrap_err()
    });
    assert!(errors.iter().all(|error| matches!(error, NmfError::Unsupported(_))), "{errors:?}");
}

#[test]
fn the_harness_rejects_a_rule_that_ignores_its_penalty() {
    #[derive(Clone)]
    struct Unsmoothed(Graph);
    impl Rule for Unsmoothed {
        const DECLARATIONS: Declarations = Graph::DECLARATIONS;
        fn penalty<T: Real>(&self, factors: FactorViews<'_, T>) -> f64 {
            self.0.penalty(factors)
        }
        fn update<T: Real>(
            &self,
            rows: ThinMut<'_, T>,
            cross: ThinRef<'_, T>,
            sub: &Subproblem<T>,
        ) {
            sub.quadratic.descend(rows, cross, 3);
        }
    }
    let violation = check(&Unsmoothed(create_ring(1.0)), Loss::Frobenius).unwrap_err();
    assert_eq!(violation.invariant, Invariant::MonotoneStep);
}

#[test]
fn signed_data_work_with_selection_consensus_and_saving() {
    // Centring makes the sum of the entries zero, which must not be taken for their scale.
    let mut x = generate_data(-1.0, 0.02) * 1e-4;
    let mean = x.sum() / (ROW_COUNT * 24) as f64;
    x.col_mut(0).iter_mut().for_each(|value| *value -= 24.0 * mean);
    assert!(matches!(Nmf::new(3).fit(&x), Err(NmfError::Input(_))));

    let x_f32 = x.map(|&value| value as f32);
    let estimator = Factorization::<SemiNmf>::new(3);
    assert!(estimator.fit(&x_f32).unwrap().relative_error < 0.1);
    let x = generate_data(-1.0, 0.02);
    assert_eq!(Selection::ranks(&estimator, 1..=3).run(&x).unwrap().recommended().rank, 3);
    assert!(Consensus::new(estimator.clone(), 8).fit(&x).unwrap().relative_error < 0.1);

    let fit = estimator.best_of(3).fit(&x).unwrap();
    assert!(fit.relative_error < 0.03, "{}", fit.relative_error);
    assert!(fit.report.warnings.is_empty(), "{:?}", fit.report.warnings);
    assert!(fit.model.components().min().unwrap() < -0.1);
    assert!(fit.weights.as_ref().min().unwrap() >= 0.0);
    assert!((save_and_load(&fit.model).transform(&x).unwrap() - &fit.weights).norm_max() < 1e-9);
}

#[test]
fn signed_data_work_online_and_over_several_processes() {
    let x = generate_data(-1.0, 0.02);
    let estimator = Factorization::<SemiNmf>::new(3);
    let online = estimator.clone().online().fit(&x, 15, &mut ()).unwrap();
    assert!(online.relative_error < 0.05, "{}", online.relative_error);

    let estimator = estimator.tolerance(0.0).max_iterations(10);
    let expected = estimator.fit(&x).unwrap().loss;
    for actual in on_threads(2, |cluster| {
        let share = Share::new(x.get(cluster.even_share(ROW_COUNT), ..), cluster).unwrap();
        estimator.fit_share(&share, &mut (), None).unwrap().loss
    }) {
        assert!((actual / expected - 1.0).abs() < 1e-8, "{actual}, {expected}");
    }
    let error = estimator.l1_components(0.1).fit(&x).unwrap_err();
    assert_eq!(error.to_string(), "`l1_components` must be 0 for a signed factor, got 0.1");
}

/// Semi-NMF of the transpose.
#[derive(Clone, Default)]
struct SignedWeights;

impl Rule for SignedWeights {
    const DECLARATIONS: Declarations = Declarations::PLAIN.with_signs(Signs {
        data: Sign::Any,
        weights: Sign::Any,
        ..Signs::NON_NEGATIVE
    });

    fn update<T: Real>(
        &self,
        mut rows: ThinMut<'_, T>,
        cross: ThinRef<'_, T>,
        sub: &Subproblem<T>,
    ) {
        if sub.side == Side::Components {
            return sub.quadratic.descend(rows, cross, 3);
        }
        let gram = sub.quadratic.thin_gram();
        for j in (0..rows.ncols()).filter(|&j| gram.row(j)[j] > T::ZERO) {
            for i in 0..rows.nrows() {
                let row = rows.row_mut(i);
                row[j] -= (T::from_f64(dot(gram.row(j), row)) - cross.row(i)[j]) / gram.row(j)[j];
            }
        }
    }
}

#[test]
fn signed_weights_survive_the_final_solve_missing_values_and_saving() {
    let x = generate_data(-1.0, 0.0).transpose().to_owned();
    let fit = Factorization::<SignedWeights>::new(3).tolerance(1e-9).best_of(3).fit(&x).unwrap();
    assert!(fit.relative_error < 1e-4, "{}", fit.relative_error);
    assert!(fit.weights.as_ref().min().unwrap() < -0.1);
    let observed = Observed::masked(&x, |i, j| (i + j) % 3 > 0 || i == 0).unwrap();
    let weights = save_and_load(&fit.model).transform(&observed).unwrap();
    assert!((weights - &fit.weights).norm_l2() < 1e-3 * fit.weights.norm_l2());
}

/// Checks that each row of the weights comes with the index of its row of the data, whose single
/// column holds that index plus one.
#[derive(Clone, Copy)]
struct IndexRecorder<'a>(&'a Mutex<BTreeSet<usize>>);

impl Rule for IndexRecorder<'_> {
    fn update<T: Real>(&self, rows: ThinMut<'_, T>, cross: ThinRef<'_, T>, sub: &Subproblem<T>) {
        for i in (0..rows.nrows()).filter(|_| sub.side == Side::Weights) {
            let value =
                cross.row(i)[0].to_f64() / sub.fixed_squared_norms[0].sqrt() * sub.data_scale;
            assert!((value - 1.0 - sub.get_index(i) as f64).abs() < 1e-6);
            self.0.lock().unwrap().insert(sub.get_index(i));
        }
        sub.quadratic.descend(rows, cross, 1);
    }
}

#[test]
fn a_rule_gets_the_original_index_of_each_row_of_every_batch_and_process() {
    let x = Mat::from_fn(600, 1, |i, _| i as f64 + 1.0);
    let indices = Mutex::default();
    let count_indices = || std::mem::take::<BTreeSet<usize>>(&mut indices.lock().unwrap()).len();
    let estimator = Factorization::with_method(1, IndexRecorder(&indices)).max_iterations(1);

    estimator.clone().online().fit(&x, 50, &mut ()).unwrap();
    assert_eq!(count_indices(), 600);
    let mut online = estimator.clone().online();
    (0..6).for_each(|batch| _ = online.partial_fit(x.subrows(100 * batch, 100)).unwrap());
    assert_eq!(count_indices(), 600);
    on_threads(3, |cluster| {
        let share = Share::new(x.get(cluster.even_share(600), ..), cluster).unwrap();
        estimator.clone().start(nmf_core::Start::Random).fit_share(&share, &mut (), None).unwrap();
    });
    assert_eq!(count_indices(), 600);
}

#[test]
fn a_method_that_is_given_some_rows_can_tell_which() {
    /// Does not handle missing values, so a selection holds out whole rows.
    #[derive(Clone)]
    struct RowChecker;
    impl Method for RowChecker {
        fn style(&self, loss: Loss) -> Result<Style, NmfError> {
            Solver::Hals.style(loss)
        }
        fn begin<'a, T: Real>(
            &'a self,
            problem: &'a Problem<'a, T>,
            initial: Factors<T>,
        ) -> Box<dyn Alternation<T> + 'a> {
            let x = problem.data().matrix();
            let sums = x.sum_rows(|value| value * problem.data().data_scale() / x.ncols() as f64);
            let sums = nmf_core::linalg::Thin::from_fn(sums.len(), 1, |i, _| T::from_f64(sums[i]));
            let rows = problem.view_factors((&sums, &initial.ht)).weights;
            let present =
                Vec::from_iter((0..40).filter_map(|index| Some((index, rows.get_row(index)?[0]))));
            assert_eq!(present.len(), x.nrows());
            assert!(
                present
                    .iter()
                    .all(|(index, mean)| (mean.to_f64() - 1.0 - *index as f64).abs() < 1e-9)
            );
            Solver::Hals.begin(problem, initial)
        }
    }
    let x = Mat::from_fn(40, 10, |i, _| i as f64 + 1.0);
    let comparison = Selection::new([Factorization::with_method(1, RowChecker)]).run(&x).unwrap();
    assert_eq!(comparison.held_out, HeldOut::RowsByColumns);
}

#[test]
fn an_online_fit_uses_the_chosen_solver_for_every_batch() {
    let x = generate_data(0.0, 0.1);
    let initial = Nmf::new(3).max_iterations(1).fit(&x).unwrap();
    let [hals, multiplicative] = [Solver::Hals, Solver::Multiplicative].map(|solver| {
        let estimator = Nmf::new(3)
            .solver(solver)
            .warm_start(initial.weights.as_ref(), initial.model.components());
        let mut online = estimator.online();
        (0..20).for_each(|_| _ = online.partial_fit(&x).unwrap());
        let model = online.model().unwrap();
        let error =
            (&x - model.transform(&x).unwrap() * model.components()).norm_l2() / x.norm_l2();
        assert!(error < 0.2, "{solver:?}: {error}");
        model.components().to_owned()
    });
    // Only coordinate descent reaches exact zeros.
    assert!((&hals - &multiplicative).norm_max() > 1e-4);
    assert!(multiplicative.min().unwrap() > 0.0);
}
