"""Missing values, online fits, consensus and the choice of k."""

import pickle

import numpy as np
import pandas as pd
import pytest
import unmix
from common import distance, each, mixture
from scipy import sparse
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning

ONLINE = [
    unmix.MiniBatchNMF(3),
    unmix.MiniBatchNMF(3, beta_loss="kullback-leibler", alpha_W=1e-5),
    unmix.MinVolNMF(3),
    unmix.MaxVolNMF(3, normalize=True),
]


def error_of(model, x):
    return distance(model.inverse_transform(model.transform(x)), x)


@pytest.mark.parametrize("loss", [{}, {"solver": "mu", "beta_loss": 1}], ids=str)
@pytest.mark.parametrize("form", ["nan", "mask", "unstored"])
def test_missing_values_are_left_out_and_filled_in(form, loss):
    x = mixture(200, 40, noise=0.01)
    gaps = np.random.default_rng(1).uniform(size=x.shape) < 0.3
    missing, given = {
        "nan": ("nan", np.where(gaps, np.nan, x)),
        "mask": ("nan", np.ma.array(x + gaps, mask=gaps)),
        "unstored": ("unstored", sparse.csr_array(x * ~gaps)),
    }[form]
    model = unmix.NMF(3, missing=missing, random_state=0, **loss).fit(given)
    filled = model.impute(given)
    assert (
        np.array_equal(filled[~gaps], x[~gaps])
        and distance(filled[gaps], x[gaps]) < 0.02
    )
    assert distance(model.inverse_transform(model.transform(given)), x) < 0.02


@each(ONLINE)
def test_batches_come_near_the_whole_fit(make):
    x, model = mixture(4000), make()
    for batch in np.split(x, 10):
        model.partial_fit(
            batch.astype(np.float32 if hasattr(model, "n_steps_") else float)
        )
    assert model.n_steps_ == 10 and model.components_.dtype == np.float64
    assert error_of(model, x) < 1.2 * error_of(make().fit(x), x)


@each(ONLINE)
@pytest.mark.parametrize("done", [1, 5])
def test_a_pickle_carries_on_with_the_same_bits(make, done):
    batches, model = np.split(mixture(3200), 8), make()
    for batch in batches[:done]:
        model.partial_fit(batch)
    again = pickle.loads(pickle.dumps(model))
    with pytest.raises(ValueError, match="NaN"):
        again.partial_fit(batches[0] * np.nan)
    for batch in batches[done:]:
        model.partial_fit(batch), again.partial_fit(batch)
    assert np.array_equal(again.components_, model.components_)


@each(ONLINE)
def test_partial_fit_carries_on_from_a_fit_a_file_or_another_release(make, tmp_path):
    x = mixture(1000)
    fitted = make().fit(x)
    fitted.save(tmp_path / "model.unmix")
    foreign = pickle.loads(pickle.dumps(fitted))
    foreign._stream = b"sums that this release cannot read"
    expected = error_of(fitted, x)
    for model in [fitted, unmix.load(tmp_path / "model.unmix"), foreign]:
        assert error_of(model.partial_fit(x[:300]), x) < 1.3 * expected
    # A new fit forgets the stream.
    assert fitted.fit(x[:, :8]).partial_fit(x[:300, :8]).components_.shape == (3, 8)


def test_forgetting_follows_a_change_and_can_be_set_midway():
    old, new = mixture(3000), mixture(600, seed=1)

    def error(**forgetting):
        model = unmix.MiniBatchNMF(3, forget_factor=1, random_state=0)
        for batch in np.split(old, 30):
            model.partial_fit(batch)
        model.set_params(**forgetting)
        for batch in np.split(new, 6):
            model.partial_fit(batch)
        return error_of(model, new)

    assert (
        error(forget_factor=0.25)
        == error(forget_factor=None, half_life=50)
        < error() / 2
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"forget_factor": 0.7}, {"beta_loss": 1}, {"beta_loss": 0.5}],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_minibatch_fits_as_well_as_scikit_learns(options):
    x = mixture(2000, 30, noise=0.3)
    actual, expected = (
        library.MiniBatchNMF(3, batch_size=200, random_state=0, **options).fit(x)
        for library in (unmix, decomposition)
    )
    assert actual.reconstruction_err_ < 1.01 * expected.reconstruction_err_


def test_the_penalties_of_minibatch_have_the_optimum_of_nmf():
    x, penalty = mixture(2000), {"alpha_W": 0.01, "alpha_H": 0.002, "l1_ratio": 0.3}
    full = unmix.NMF(3, tol=1e-9, max_iter=5000, random_state=0, **penalty).fit(x)
    online = unmix.MiniBatchNMF(
        init="custom", batch_size=200, tol=0, max_iter=20, **penalty
    )
    online.fit(x, W=full.transform(x), H=full.components_)
    assert online.n_steps_ == 10 * online.n_iter_
    assert distance(online.components_, full.components_) < 0.03


def groups(rows=90):
    """Three groups of rows, each high in its own columns."""
    noise = np.random.default_rng(0).uniform(0, 0.2, (rows, 30))
    return noise + (np.arange(rows)[:, None] % 3 == np.arange(30) % 3)


FAMILIES = [None, unmix.OrthogonalNMF(), unmix.MinVolNMF()]


@pytest.mark.parametrize("estimator", FAMILIES, ids=repr)
def test_a_consensus_finds_the_groups(estimator, capsys):
    model = unmix.ConsensusNMF(
        3, estimator=estimator, n_init=6, random_state=0, verbose=1
    )
    labels = model.fit(groups()).labels_.reshape(-1, 3)
    assert sorted(labels[0]) == [0, 1, 2] and not np.ptp(labels, axis=0).any()
    assert model.stability_.cophenetic > 0.95 and len(model.stability_.starts) == 6
    assert model.relative_error_ == pytest.approx(error_of(model, groups()))
    assert "6 of 6 fits done" in capsys.readouterr().out


def test_a_consensus_drops_outliers_and_warns_of_unfinished_starts():
    model = unmix.ConsensusNMF(5, estimator=unmix.NMF(max_iter=3), random_state=0)
    with pytest.warns(ConvergenceWarning, match="20 of the fits"):
        dropped = [
            model.set_params(outlier_distance=d).fit(groups()).stability_.outliers
            for d in (0.3, 2)
        ]
    assert dropped[0] > dropped[1] == 0


@pytest.mark.parametrize("estimator", FAMILIES, ids=repr)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_select_rank_finds_the_planted_one(estimator):
    chosen = unmix.select_rank(
        sparse.csr_array(groups()), range(1, 6), estimator, stability_starts=3
    )
    assert (
        chosen.n_components_
        == chosen.best_estimator_.n_components_
        == len(chosen.components_)
        == 3
    )
    table = pd.DataFrame(chosen.results_).set_index("n_components")
    assert table.loss[3] < table.loss[2] / 2 and table.silhouette[3] > 0.9


def test_select_model_rejects_too_strong_a_penalty_and_names_failures():
    candidates = [unmix.NMF(3, alpha_W=alpha) for alpha in (10, 1e-4)] + [
        unmix.NMF(5000)
    ]
    chosen = unmix.select_model(groups(), candidates, folds=2, refit=False)
    assert chosen.best_index_ == 1 and "components_" not in chosen
    assert "4096" in chosen.results_[2]["failure"]
    for wrong, cause in [
        ([], "at least one"),
        ([unmix.NMF(2), unmix.MinVolNMF(2)], "all be plain"),
        ([unmix.NMF(0)], "n_components"),
    ]:
        with pytest.raises(ValueError, match=cause):
            unmix.select_model(groups(), wrong)


@pytest.mark.parametrize("name", ["OrthogonalNMF", "MinVolNMF", "MaxVolNMF"])
def test_every_family_imputes_missing_values(name):
    rng = np.random.default_rng(0)
    x = rng.random((3, 30))[np.arange(90) % 3]
    incomplete = np.where(rng.random(x.shape) < 0.2, np.nan, x)
    model = getattr(unmix, name)(3, missing="nan", random_state=0).fit(incomplete)
    assert distance(model.impute(incomplete), x) < 0.03


def test_factor_analysis_rejects_a_correlation_matrix_as_rows():
    with pytest.raises(ValueError, match="fit_correlations"):
        unmix.FactorAnalysis(1).fit(0.4 + 0.6 * np.eye(6))


@pytest.mark.parametrize(
    "estimator",
    [
        unmix.NMF(4),
        unmix.OrthogonalNMF(4, soft=0.001),
        unmix.MinVolNMF(4),
        unmix.MaxVolNMF(4, normalize=True),
    ],
    ids=repr,
)
def test_new_rows_with_few_values_beat_column_means_also_after_loading(
    estimator, tmp_path
):
    rng = np.random.default_rng(0)
    x = rng.dirichlet(np.full(4, 0.5), 600) @ rng.random((4, 20)) + 0.2 * rng.random(
        (600, 20)
    )
    is_missing = rng.random(x.shape) < 0.8
    is_missing[:, 0] = False
    estimator.set_params(missing="nan", random_state=0).fit(x).save(tmp_path / "model")
    incomplete = np.where(is_missing, np.nan, x)
    imputed = estimator.impute(incomplete)
    assert distance(imputed, x) < 0.8 * distance(np.where(is_missing, x.mean(0), x), x)
    np.testing.assert_array_equal(
        unmix.load(tmp_path / "model").impute(incomplete), imputed
    )
