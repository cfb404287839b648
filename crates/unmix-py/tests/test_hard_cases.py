"""Ordinary inputs on which other tools fail."""

import numpy as np
import pandas as pd
import pytest
import unmix
from common import (
    NONNEGATIVE,
    distance,
    each,
    every_estimator,
    mixture,
    questionnaire,
    recording,
)
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

KL = {"solver": "mu", "beta_loss": "kullback-leibler"}


def rebuilt(model, x):
    return model.inverse_transform(model.transform(x))


@every_estimator
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [1e-12, 1e6])
def test_units_do_not_matter(make, dtype, scale):
    x, scaled = mixture().astype(dtype), (mixture() * scale).astype(dtype)
    assert (
        distance(rebuilt(make().fit(scaled), scaled) / scale, rebuilt(make().fit(x), x))
        < 2e-3
    )


@every_estimator
def test_any_number_of_threads_gives_the_same_bits(make):
    x = mixture(6000, 80)
    assert len({make(n_threads=n).fit_transform(x).tobytes() for n in [1, 2, 7]}) == 1


@every_estimator
def test_a_model_takes_rows_of_the_other_precision(make):
    for fitted, given in [(np.float64, np.float32), (np.float32, np.float64)]:
        model = make().fit(mixture().astype(fitted))
        weights = model.transform(mixture().astype(given))
        assert weights.dtype == model.inverse_transform(weights).dtype == given
        assert distance(weights, model.transform(mixture().astype(fitted))) < 1e-3


@every_estimator
def test_a_row_is_transformed_by_itself(make):
    x, model = mixture(), make()
    weights, components = model.fit_transform(x), model.components_.copy()
    assert distance(model.transform(x), weights) < 1e-9
    assert distance(model.transform(x[::-1]), weights[::-1]) < 1e-9
    assert distance(model.transform(x[7:8]), weights[7:8]) < 1e-9
    assert np.array_equal(model.components_, components)


@every_estimator
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("rows", "cols", "rank"),
    [(30, 5, 1), (30, 5, 5), (5, 12, 5), (1, 6, 1), (20, 1, 1)],
)
def test_extreme_shapes_fit_or_say_what_is_needed(make, rows, cols, rank):
    x = mixture(rows, cols, noise=0.5)
    try:
        assert np.isfinite(make(n_components=rank).fit_transform(x)).all()
    except ValueError as error:
        assert 1 in x.shape and "a minimum of" in str(error)


@every_estimator
def test_bad_input_is_named_and_loses_nothing(make):
    x = mixture()
    model = make().fit(pd.DataFrame(x).add_prefix("c"))
    before = dict(vars(model))
    for value in [np.nan, np.inf, -np.inf]:
        spoilt = x[:, :8].copy()
        spoilt[4, 2] = value
        with pytest.raises(ValueError, match="row 4, column 2"):
            model.fit(spoilt)
        with pytest.raises(ValueError, match="row 4, column 2"):
            make().fit(x[:, :8]).transform(spoilt)
    for bad, cause in [
        (x[:0], "0 sample"),
        (x[:, :0], "0 feature"),
        (x[0], "2D"),
        (x + 0j, "Complex"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(bad)
    assert vars(model).keys() == before.keys()
    assert all(vars(model)[name] is value for name, value in before.items())

    model.fit(x)
    with pytest.raises(ValueError, match="expecting 12 features"):
        model.transform(x[:, :5])
    with pytest.raises(ValueError, match="takes .*3"):
        model.inverse_transform(x[:, :5])


@each([*NONNEGATIVE, unmix.FastICA(), unmix.ICA()])
def test_no_components_is_rejected(make):
    with pytest.raises(ValueError, match="n_components"):
        make(n_components=0).fit(mixture())


@each([*NONNEGATIVE, unmix.FastICA(), unmix.ICA(), unmix.FactorAnalysis(3)])
def test_the_iteration_cap_warns_and_keeps_the_result(make):
    model = make(max_iter=1)
    if hasattr(model, "init"):
        model.set_params(init="random")
    with pytest.warns(ConvergenceWarning, match="raise max_iter") as caught:
        model.fit_transform(mixture())
    assert {warning.filename for warning in caught} == {__file__}
    assert not model.converged_ and np.isfinite(model.transform(mixture())).all()


@every_estimator
def test_what_cannot_fit_in_memory_is_rejected(make):
    huge = sparse.csr_array(([1.0, 2.0], ([0, 1], [0, 1])), (100_000, 2_000_000_000))
    with pytest.raises(ValueError, match="memory|at most"):
        make(n_components=1000).fit(huge)


def test_an_exact_sparse_product_has_no_error():
    x = sparse.csr_array(7 * np.outer([1, 2, 3, 4], [0.1, 0.7, 0.3]))
    assert unmix.NMF(1).fit(x).reconstruction_err_ < 1e-12


@pytest.mark.parametrize("loss", [{}, KL], ids=str)
def test_empty_rows_and_columns_get_zeros(loss):
    x = np.array([[1, 3, 0], [0, 0, 0], [2, 6, 0]])
    model = unmix.NMF(1, **loss).fit(x)
    assert distance(rebuilt(model, x), x) < 1e-6
    assert model.transform(x)[1] == 0 and model.components_[0, 2] == 0
    assert not unmix.NMF(2, **loss).fit_transform(np.zeros((4, 3))).any()


def test_an_nndsvd_start_locks_no_zeros():
    x = sparse.random_array((200, 150), density=0.05, random_state=0)
    locked, free = (
        unmix.NMF(5, init=init, random_state=0, **KL).fit(x)
        for init in ["nndsvd", "nndsvda"]
    )
    assert locked.reconstruction_err_ < 1.02 * free.reconstruction_err_


def test_components_beyond_the_rank_are_reported():
    x = np.outer(np.arange(1, 21), np.arange(1, 7))
    with pytest.warns(unmix.FitWarning, match="explains nothing|repeats"):
        model = unmix.NMF(3, random_state=0).fit(x)
    assert distance(rebuilt(model, x), x) < 1e-9


def test_a_relative_penalty_on_one_factor_cannot_be_dodged():
    def zeros(alpha):
        penalty = {
            "alpha_W": alpha,
            "alpha_H": 0,
            "l1_ratio": (1, 0),
            "penalty_units": "relative",
        }
        model = unmix.NMF(3, random_state=0, **penalty).fit(mixture())
        assert np.allclose(np.linalg.norm(model.components_, axis=1), 1)
        return np.mean(model.transform(mixture()) == 0)

    assert zeros(0.2) > zeros(0) + 0.2


def test_the_starts_of_a_best_of_n_differ():
    model = unmix.NMF(4, init="nndsvd", n_init=4, random_state=0).fit(mixture(noise=1))
    assert len(set(model.report_.start_objectives)) == 4


def test_sparse_counts_take_a_large_k():
    x = sparse.random_array((600, 3000), density=0.01, random_state=0)
    model = unmix.NMF(100, tol=0, max_iter=3, random_state=0, **KL).fit(x)
    assert model.report_.history[-1] < model.report_.history[0]


def test_a_negative_entry_is_placed_and_can_be_clipped():
    x = mixture()
    x[3, 1] = x[9, 0] = -0.01
    with pytest.raises(
        ValueError, match="Negative values.* 2 .*row 3, column 1.*clip_negative"
    ):
        unmix.NMF(3).fit(x)
    clipped = unmix.NMF(3, clip_negative=True, random_state=0).fit_transform(x)
    assert np.array_equal(
        clipped, unmix.NMF(3, random_state=0).fit_transform(x.clip(0))
    )


def test_nearly_collinear_components_leave_the_right_residual():
    components = 1 + 1e-6 * np.random.default_rng(0).uniform(size=(3, 12))
    x = np.random.default_rng(1).uniform(size=(50, 3)) @ components
    model = unmix.NMF(3, fixed_components=components).fit(x)
    assert np.array_equal(model.components_, components)
    assert distance(rebuilt(model, x), x) < 1e-6


@each([unmix.MinVolNMF(3), unmix.MaxVolNMF(3)])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e6])
def test_weights_sum_to_one_in_any_units(make, scale):
    weights = make().fit_transform(mixture() * scale)
    assert weights.min() >= 0 and np.allclose(weights.sum(axis=1), 1)


def test_the_scale_of_one_item_leaves_the_standardised_solution():
    x = questionnaire()
    plain, scaled = (
        unmix.FactorAnalysis(3).fit(x * np.r_[scale, [1] * 8]) for scale in (1, 100)
    )
    assert distance(scaled.loadings_, plain.loadings_) < 1e-6


def test_a_heywood_case_is_flagged_by_name():
    names = ["reading", "writing", "sums"]
    matrix = pd.DataFrame([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]], names, names)
    with pytest.warns(unmix.FitWarning, match='Heywood.*"reading"'):
        unmix.FactorAnalysis(1).fit_correlations(matrix, 200)


def test_awkward_tables_are_fitted_or_the_cause_is_named():
    assert np.isfinite(
        unmix.FactorAnalysis(3).fit(mixture(20, 60, noise=1)).loglike_
    ).all()
    frame = pd.DataFrame(questionnaire()).add_prefix("q")
    with pytest.warns(unmix.FitWarning, match='no variation in "flat"'):
        unmix.FactorAnalysis(3).fit(frame.assign(flat=2))
    with pytest.raises(ValueError, match='"q1" and "again" are copies'):
        unmix.FactorAnalysis(3).fit(frame.assign(again=frame.q1))
    with pytest.warns(unmix.FitWarning, match="degrees of freedom are negative"):
        unmix.FactorAnalysis(6).fit(frame)


@pytest.mark.parametrize("rotation", ["oblimin", "geomin", "promax"])
def test_factor_correlations_follow_the_loadings(rotation):
    model = unmix.FactorAnalysis(3, rotation=rotation).fit(questionnaire())
    assert (
        distance(model.loadings_ @ model.factor_correlations_, model.structure_) < 1e-12
    )
    assert model.factor_correlations_.min() > 0.15


def test_ordinal_items_keep_their_own_categories():
    items = np.digitize(questionnaire(), [-1, 0, 1]).astype(float)
    items[:, 0] = items[:, 0] > 1
    items[items[:, 1] == 2, 1] = 7
    items[::9, 4] = np.nan
    model = unmix.FactorAnalysis(3, ordinal=True, missing="pairwise").fit(items)
    assert [len(cuts) for cuts in model.thresholds_] == [1] + [3] * 8
    assert np.isfinite(model.transform(items)).all()


@each([unmix.FastICA(), unmix.ICA(), unmix.FastICA(4)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("fault", ["average reference", "flat", "copy"])
def test_a_lost_rank_is_found(make, dtype, fault):
    x = recording("LLUL")[0]
    if fault == "average reference":
        x -= x.mean(axis=1, keepdims=True)
    else:
        x[:, 3] = 5 if fault == "flat" else x[:, 0]
    x = x.astype(dtype)
    with pytest.warns(unmix.FitWarning, match="have rank 3"):
        model = make().fit(x)
    assert model.n_components_ == model.rank_ == 3
    assert distance(rebuilt(model, x), x) < 1e-5
    assert np.array_equal(model.remove(x, []), x)


@each([unmix.FastICA(), unmix.ICA()])
def test_peaked_and_flat_sources_are_separated_in_volts(make):
    x, mixing = recording("LULU", 10_000)
    model = make().fit((x * 1e-6).astype(np.float32))
    assert unmix.amari_index(model.components_, mixing) < 0.03


def test_many_channels_overflow_nothing():
    x = recording("L" * 190, 3000)[0] * 1e3
    model = unmix.ICA(method="picard", tol=0, max_iter=2, random_state=0).fit(x)
    assert np.isfinite(model.report_.history).all()
    assert distance(rebuilt(model, x), x) < 1e-8


def test_gaussian_sources_are_named():
    with pytest.warns(unmix.FitWarning, match="not identifiable"):
        unmix.ICA(random_state=0).fit(recording("LGG")[0])
