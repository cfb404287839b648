"""scikit-learn's own checks, and its tools."""

import inspect

import numpy as np
import pandas as pd
import pytest
import unmix
from common import every_estimator, mixture, questionnaire
from sklearn import decomposition
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks

DEFAULTS = [
    getattr(unmix, name)()
    for name in unmix.__all__
    if hasattr(getattr(unmix, name), "fit")
]
VARIANTS = [
    unmix.NMF(2, missing="nan"),
    unmix.MiniBatchNMF(2, batch_size=10),
    unmix.ConsensusNMF(2, estimator=unmix.OrthogonalNMF(), n_init=3),
    unmix.OrthogonalNMF(2, soft=0.1),
    unmix.NMF(2, solver="mu", beta_loss="kullback-leibler"),
    unmix.MaxVolNMF(2, normalize=True),
    unmix.FastICA(algorithm="deflation", whiten="arbitrary-variance"),
    unmix.ICA(method="jade"),
    unmix.FactorAnalysis(1, missing="full-information", rotation="oblimin"),
]
NAMESAKES = [e for e in DEFAULTS if hasattr(decomposition, type(e).__name__)]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def brief(estimator):
    """The checks fit noise at full rank, where a volume takes thousands of steps."""
    is_volume = isinstance(estimator, unmix.MinVolNMF | unmix.MaxVolNMF)
    return clone(estimator).set_params(max_iter=30) if is_volume else estimator


@pytest.mark.parametrize("estimator", DEFAULTS + VARIANTS, ids=repr)
def test_check_estimator_passes_with_no_exemption(estimator):
    estimator = brief(estimator)
    results = checks.check_estimator(estimator, on_skip=None, on_fail=None)
    failed = {
        r["check_name"]: r["exception"] for r in results if r["status"] == "failed"
    }
    assert len(results) > 40 and not failed


@pytest.mark.parametrize("estimator", DEFAULTS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        checks.check_dataframe_column_names_consistency,
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_global_output_transform_pandas,
    ],
)
@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_the_checks_of_names_and_set_output_pass(estimator, check):
    check(type(estimator).__name__, brief(estimator))


@pytest.mark.parametrize("estimator", NAMESAKES, ids=repr)
def test_a_namesake_has_every_parameter_method_and_attribute(estimator):
    reference = getattr(decomposition, type(estimator).__name__)()
    differing = {
        name
        for name, value in reference.get_params().items()
        if estimator.get_params()[name] != value
    }
    assert differing <= {"tol", "max_iter", "forget_factor"}
    estimator, reference = (type(e)(2).fit(mixture()) for e in (estimator, reference))
    for name in (name for name in dir(reference) if not name.startswith("_")):
        actual, expected = getattr(estimator, name), getattr(reference, name)
        if inspect.ismethod(expected):
            assert {*inspect.signature(expected).parameters} - {
                "params",
                "fit_params",
            } <= {*inspect.signature(actual).parameters}, name
        elif isinstance(expected, np.ndarray):
            assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), (
                name
            )


@every_estimator
def test_a_pipeline_keeps_names_and_index(make):
    frame = pd.DataFrame(mixture(), index=range(5, 305)).add_prefix("band ")
    pipeline = make_pipeline(make()).set_output(transform="pandas")
    weights, prefix = pipeline.fit_transform(frame), type(make()).__name__.lower()
    assert list(weights) == [f"{prefix}{j}" for j in range(3)]
    assert weights.index.equals(frame.index)
    assert list(pipeline.feature_names_in_) == list(frame)
    with pytest.raises(ValueError, match="same order"):
        pipeline.transform(frame.iloc[:, ::-1])


def test_grid_search_finds_the_rank_in_worker_processes():
    x = mixture()
    pipeline = make_pipeline(unmix.NMF(random_state=0), Ridge(1e-6))
    search = GridSearchCV(pipeline, {"nmf__n_components": np.array([1, 3])}, n_jobs=2)
    assert search.fit(x, x[:, 0]).best_params_ == {"nmf__n_components": 3}

    search = GridSearchCV(unmix.PPCA(), {"n_components": [0, 1, 2, 3, 9]})
    assert search.fit(questionnaire(100)).best_params_ == {"n_components": 3}


@every_estimator
def test_every_form_of_random_state_is_repeatable(make):
    def fit(state):
        np.random.seed(5)
        model = make(random_state=state).fit(mixture())
        return model.seed_, model.components_.tobytes()

    for state in [
        lambda: None,
        lambda: np.random,
        lambda: np.uint32(7),
        lambda: np.random.RandomState(1),
        lambda: np.random.default_rng(1),
    ]:
        assert fit(state()) == fit(state())
    shared = np.random.RandomState(1)
    first, second = (
        make().set_params(random_state=shared).fit(mixture()) for _ in "ab"
    )
    assert first.seed_ != second.seed_


@pytest.mark.parametrize("estimator", DEFAULTS, ids=repr)
def test_every_parameter_rejects_nonsense_by_name(estimator):
    arrays = {
        "fixed_components",
        "w_init",
        "unmixing_init",
        "noise_variance_init",
        "rotation_target",
        "checkpoint",
    }
    for name in estimator.get_params().keys() - arrays:
        for nonsense in ["nonsense", np.nan, -1000]:
            with pytest.raises(ValueError, match=f"'{name}' parameter"):
                type(estimator)(**{name: nonsense}).fit(mixture())
