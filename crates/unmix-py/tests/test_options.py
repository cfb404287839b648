"""The options that scikit-learn lacks reach Rust and take effect."""

import numpy as np
import pandas as pd
import pytest
import unmix
from common import distance, each, mixture, questionnaire, recording
from scipy.signal import lfilter
from sklearn.exceptions import ConvergenceWarning
from unmix._nonnegative import STARTS
from unmix._orthogonal import SOLVERS


@each([unmix.NMF(3), unmix.MinVolNMF(3)])
def test_every_start_is_a_different_one(make):
    starts = STARTS.keys() - {"custom"}
    fits = [make(init=init, tol=0, max_iter=1).fit(mixture()) for init in starts]
    assert len({fit.report_.history[0] for fit in fits}) == len(starts) == 13


@pytest.mark.parametrize("name", ["NMF", "FastICA"])
def test_the_stated_defaults_are_those_of_rust(name):
    kind, x = getattr(unmix, name), mixture(noise=1)
    stated, own = (
        kind(3, random_state=0, **stop).fit(x)
        for stop in [{}, {"tol": None, "max_iter": None}]
    )
    assert stated.report_.history == own.report_.history


def test_each_stop_rule_is_reported():
    def stop(**rule):
        return (
            unmix.NMF(3, init="random", random_state=0, **rule)
            .fit(mixture())
            .report_.stop
        )

    assert stop(error_target=0.2) == "error_target"
    assert stop(factor_change=0.1) == "factor_change"
    with pytest.warns(ConvergenceWarning, match="raise time_limit"):
        assert stop(time_limit=0) == "time_limit"


def test_the_plain_rules_are_slower_than_the_accelerated_one():
    def after_twenty(**solver):
        model = unmix.NMF(
            3, init="random", random_state=0, tol=0, max_iter=20, **solver
        )
        return model.fit(mixture()).report_.history[-1]

    assert after_twenty() == after_twenty(solver="mu")
    assert (
        after_twenty()
        < after_twenty(accelerate=False)
        < after_twenty(solver="mu", accelerate=False)
    )


@each(
    [
        unmix.MinVolNMF(3),
        unmix.MaxVolNMF(3),
        unmix.MaxVolNMF(3, solver="admm"),
        unmix.MaxVolNMF(3, normalize=True),
    ]
)
def test_the_volume_models_recover_spectra_without_pure_samples(make):
    rng = np.random.default_rng(0)
    fractions, spectra = rng.dirichlet([0.3] * 3, 600), rng.uniform(size=(3, 20))
    x = fractions[fractions.max(axis=1) < 0.8] @ spectra
    model = make().fit(x)
    assert max(unmix.match_components(model.components_, spectra).angles) < 0.5

    changed = make(alpha=0.05, delta=0.3, fixed_components=spectra[:1]).fit(x)
    assert changed.diagnostics_.lambda_multiple == 0.05
    assert changed.diagnostics_.delta != model.diagnostics_.delta
    assert np.array_equal(changed.components_[0], spectra[0])
    warm = make(init="custom", tol=0, max_iter=1).fit(
        x, W=model.transform(x), H=model.components_
    )
    assert warm.relative_error_ < 1e-2


@pytest.mark.parametrize(
    "method",
    ["picard-o", "picard", "infomax", "plain-infomax", "fastica", "deflation", "jade"],
)
def test_every_method_of_ica_separates(method):
    x, mixing = recording()
    model = unmix.ICA(method=method, fun="exp", n_init=2, random_state=0).fit(x)
    assert (
        unmix.amari_index(model.components_, mixing) < 0.05
        and model.stability_.min() > 0.99
    )
    first = np.outer(model.transform(x)[:, 0], model.mixing_[:, 0])
    assert distance(model.remove(x, np.array([0])), x - first) < 1e-12
    for wrong in [[True, False, False], [-1], [3]]:
        with pytest.raises(ValueError, match="from 0"):
            model.remove(x, wrong)


def test_ica_takes_a_density_a_rank_and_a_start():
    x = recording()[0]
    with pytest.warns(unmix.FitWarning, match="too flat"):
        unmix.ICA(method="picard", density="sech", random_state=0).fit(x)
    assert unmix.ICA(rank=2, random_state=0).fit(x).n_components_ == 2
    first = unmix.ICA(random_state=0).fit(x)
    assert unmix.ICA(unmixing_init=first.components_).fit(x).report_.iterations == 0


@pytest.mark.parametrize("method", ["ml", "em", "minres", "principal-axis"])
def test_a_correlation_matrix_gives_what_its_rows_do(method):
    x, model = (
        questionnaire(),
        unmix.FactorAnalysis(3, method=method, rotation="oblimin"),
    )
    scores, loadings, indices = (
        model.fit_transform(x),
        model.loadings_,
        model.fit_indices_,
    )
    assert (
        indices.test.freedom == 12
        and indices.rmsea < 0.05
        and model.adequacy_.kmo > 0.7
    )

    model.fit_correlations(np.tril(np.corrcoef(x.T)), 500)
    assert distance(model.loadings_, loadings) < 1e-5
    assert model.fit_indices_.test.statistic == pytest.approx(
        indices.test.statistic, rel=1e-4
    )
    with pytest.raises(ValueError, match="needs the means"):
        model.transform(x)
    assert distance(model.standardize_by(x).transform(x), scores) < 1e-5


def test_the_options_of_a_rotation_change_it():
    x = questionnaire() * np.arange(1, 10)
    choices = [
        {},
        {"rotation_scale": "raw"},
        {"rotation_scale": "kaiser"},
        {"rotation_parameter": -1},
    ]
    fits = [
        unmix.FactorAnalysis(3, rotation="oblimin", rotation_n_init=2, **c).fit(x)
        for c in choices
    ]
    for fit in fits[1:]:
        assert distance(fit.loadings_, fits[0].loadings_) > 1e-4
        assert distance(fit.get_covariance(), fits[0].get_covariance()) < 1e-12


def test_bartletts_scores_do_not_shrink():
    model = unmix.FactorAnalysis(3, scores="bartlett").fit(questionnaire())
    assert (
        distance(model.transform(model.inverse_transform(np.eye(3))), np.eye(3)) < 1e-9
    )


@each([unmix.FactorAnalysis(3), unmix.PPCA(3)])
@pytest.mark.parametrize(
    ("missing", "rows"),
    [("full-information", 500), ("pairwise", 500), ("listwise", 400)],
)
def test_missing_values_are_fitted_when_they_are_declared(make, missing, rows):
    x = questionnaire()
    expected = make().fit(x).get_covariance()
    x[::5, 2] = np.nan
    model = make(missing=missing).fit(x)
    assert model.n_samples_ == rows and distance(model.get_covariance(), expected) < 0.1


def test_compare_finds_three_factors_and_changes_nothing():
    x, model = questionnaire(), unmix.FactorAnalysis()
    suggestions = model.compare(x, range(1, 6)).suggestions
    assert suggestions.bic == suggestions.parallel_analysis == 3
    assert model.compare(np.cov(x.T), [1, 5], n_samples=500).suggestions.bic == 3
    assert vars(model) == vars(unmix.FactorAnalysis())


@pytest.mark.parametrize(
    "options",
    [
        *({"solver": solver} for solver in SOLVERS),
        {"batch_size": 32},
        {"beta_loss": 1},
        {"l2": 0.5},
    ],
    ids=str,
)
@pytest.mark.parametrize("orthogonal", ["weights", "components"])
def test_orthogonal_nmf_finds_blocks(options, orthogonal):
    rng = np.random.default_rng(0)
    x = np.kron(np.eye(3) + 0.02, np.ones((40, 6))) * rng.uniform(0.5, 1, (120, 18))
    x[0] = x[:, 0] = 0
    model = unmix.OrthogonalNMF(3, orthogonal=orthogonal, random_state=0, **options)
    weights = model.fit_transform(x)
    factor = weights if orthogonal == "weights" else model.components_.T
    assert distance(factor.T @ factor, np.eye(3)) < 1e-10
    assert model.orthogonality_error_ < 1e-10
    for labels in [model.labels_, model.fit_predict(x)]:
        blocks = labels.reshape(3, -1)[:, 1:]
        assert (
            labels[0] == -1
            and sorted(blocks[:, 0]) == [0, 1, 2]
            and not np.ptp(blocks, 1).any()
        )


def test_sobi_separates_gaussian_time_series():
    rng = np.random.default_rng(0)
    sources = [lfilter([1], [1, -a], rng.normal(size=9000)) for a in (0.9, 0.3, -0.6)]
    mixing = rng.normal(size=(3, 3))
    x = np.transpose(mixing @ sources)
    few, many = (unmix.ICA(method="sobi", n_lags=n).fit(x) for n in (2, 30))
    assert unmix.amari_index(few.components_, mixing) < 0.03
    assert 0 < unmix.amari_index(many.components_, few.mixing_) < 0.05
    with pytest.warns(unmix.FitWarning, match="time order"):
        unmix.ICA(method="sobi").fit(rng.permutation(x))


@pytest.mark.parametrize("rotation", ["target", "orthogonal-target"])
@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, pd.DataFrame])
def test_a_target_orders_the_factors_and_survives_saving(rotation, convert, tmp_path):
    is_free = np.repeat(np.eye(3)[[2, 0, 1]], 3, axis=0) > 0
    target = convert(np.where(is_free, np.nan, 0))
    model = unmix.FactorAnalysis(3, rotation=rotation, rotation_target=target)
    loadings = model.fit(questionnaire()).loadings_
    assert loadings[is_free].min() > 0.55 and np.abs(loadings[~is_free]).max() < 0.25
    model.save(tmp_path / "model.unmix")
    refitted = unmix.load(tmp_path / "model.unmix").fit(questionnaire())
    assert distance(refitted.loadings_, loadings) < 1e-9


def test_a_target_must_match_the_rotation_and_the_variables():
    x = pd.DataFrame(questionnaire(), columns=list("abcdefghi"))
    target = pd.DataFrame(np.repeat(np.eye(3), 3, axis=0), index=x.columns)
    unmix.FactorAnalysis(3, rotation="target", rotation_target=target).fit(x)
    for rotation, values, cause in [
        ("target", None, "if and only if"),
        ("varimax", target, "if and only if"),
        ("target", target[::-1], "same order"),
        ("target", target[[0, 1]], "got 9 × 2"),
    ]:
        with pytest.raises(ValueError, match=cause):
            unmix.FactorAnalysis(3, rotation=rotation, rotation_target=values).fit(x)
