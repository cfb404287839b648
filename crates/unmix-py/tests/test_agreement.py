"""A parameter means what it means in scikit-learn."""

import numpy as np
import pytest
import unmix
from common import aligned, distance, mixture, questionnaire, recording
from sklearn import decomposition
from sklearn.datasets import load_digits, load_iris

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def both(name, *arguments, **parameters):
    return (
        getattr(library, name)(*arguments, **parameters)
        for library in (unmix, decomposition)
    )


def start(x, rank=3):
    rng = np.random.default_rng(1)
    return {
        "W": rng.uniform(0.1, 1, (len(x), rank)),
        "H": rng.uniform(0.1, 1, (rank, x.shape[1])),
    }


@pytest.mark.parametrize(
    "beta", ["frobenius", "kullback-leibler", "itakura-saito", 1.5]
)
def test_the_plain_multiplicative_rule_takes_the_same_steps(beta):
    x = mixture()
    estimator, reference = both(
        "NMF", init="custom", solver="mu", beta_loss=beta, tol=0, max_iter=15
    )
    estimator.set_params(accelerate=False, final_solve=False).fit(x, **start(x))
    expected = reference.fit_transform(x, **start(x)) @ reference.components_
    assert distance(estimator.weights_ @ estimator.components_, expected) < 1e-8
    assert estimator.reconstruction_err_ == pytest.approx(
        reference.reconstruction_err_, rel=1e-7
    )
    assert (estimator.n_iter_, estimator.n_components_) == (15, 3)


@pytest.mark.parametrize(
    "penalty",
    [
        {"alpha_W": 0.01},
        {"alpha_W": 0.02, "alpha_H": 0.001, "l1_ratio": 0.3},
        {"alpha_W": 0.01, "l1_ratio": 0.5, "solver": "mu", "beta_loss": 1},
    ],
    ids=str,
)
def test_penalties_have_the_same_optimum(penalty):
    x = mixture(60)
    estimator, reference = both(
        "NMF", 3, init="custom", tol=1e-12, max_iter=20_000, **penalty
    )
    weights = estimator.fit_transform(x, **start(x))
    # From our answer, scikit-learn has nowhere to go.
    near = {
        "W": np.ascontiguousarray(weights) + 1e-9,
        "H": estimator.components_ + 1e-9,
    }
    assert (
        distance(weights, reference.set_params(max_iter=300).fit_transform(x, **near))
        < 1e-3
    )
    assert distance(estimator.components_, reference.components_) < 1e-3
    assert estimator.reconstruction_err_ == pytest.approx(
        reference.reconstruction_err_, rel=1e-3
    )


@pytest.mark.parametrize("init", [None, "random", "nndsvd", "nndsvda", "nndsvdar"])
@pytest.mark.parametrize("solver", ["cd", "mu"])
@pytest.mark.filterwarnings("ignore:The multiplicative update")
def test_an_unchanged_call_fits_as_well(init, solver):
    x = load_digits().data[:400]
    estimator, reference = (
        e.fit(x) for e in both("NMF", 4, init=init, solver=solver, random_state=0)
    )
    assert estimator.reconstruction_err_ < 1.01 * reference.reconstruction_err_
    rebuilt = estimator.inverse_transform(estimator.transform(x))
    assert np.linalg.norm(x - rebuilt) == pytest.approx(estimator.reconstruction_err_)


def cubic(y, scale):
    return scale * y**3, (3 * scale * y**2).mean(axis=-1)


@pytest.mark.parametrize("algorithm", ["parallel", "deflation"])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"n_components": 2},
        {"fun": "exp", "whiten": "arbitrary-variance"},
        {"fun": "cube"},
        {"fun_args": {"alpha": 1.6}},
        {"fun": cubic, "fun_args": {"scale": 2}},
    ],
    ids=lambda parameters: "-".join(parameters),
)
def test_fastica_takes_the_same_steps_from_w_init(algorithm, parameters):
    x, size = recording()[0], parameters.get("n_components", 3)
    w_init = np.linalg.qr(np.random.default_rng(2).normal(size=(size, size)))[0]
    estimator, reference = both(
        "FastICA", algorithm=algorithm, w_init=w_init, max_iter=2, tol=0, **parameters
    )
    sources, expected = estimator.fit_transform(x), reference.fit_transform(x)
    assert distance(aligned(sources.T, expected.T), expected.T) < 1e-8
    assert (
        distance(aligned(estimator.mixing_.T, reference.mixing_.T), reference.mixing_.T)
        < 1e-8
    )
    assert distance(estimator.whitening_, reference.whitening_) < 1e-8
    assert (
        distance(
            estimator.inverse_transform(sources), reference.inverse_transform(expected)
        )
        < 1e-8
    )


def test_fastica_leaves_white_data_as_they_are():
    white = decomposition.PCA(whiten=True).fit_transform(recording()[0]) + 0.01
    estimator, reference = (
        e.fit(white) for e in both("FastICA", whiten=False, w_init=np.eye(3), tol=1e-12)
    )
    assert (
        distance(
            estimator.transform(white),
            reference.transform(white)
            * np.sign(np.sum(estimator.components_ * reference.components_, 1)),
        )
        < 1e-5
    )
    assert not hasattr(estimator, "mean_") and not hasattr(estimator, "whitening_")


def test_an_exception_in_a_contrast_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        unmix.FastICA(fun=lambda y: 1 / 0).fit(recording()[0])


@pytest.mark.parametrize("rotation", [None, "varimax", "quartimax"])
def test_factor_analysis_has_the_same_solution(rotation):
    x = questionnaire() * np.arange(1, 10) + 5
    estimator, reference = both(
        "FactorAnalysis", 3, rotation=rotation, svd_method="lapack"
    )
    estimator.fit(x), reference.set_params(tol=1e-10, max_iter=20_000).fit(x)
    assert (
        distance(
            aligned(estimator.components_, reference.components_), reference.components_
        )
        < 2e-3
    )
    scores = reference.transform(x).T
    assert distance(aligned(estimator.transform(x).T, scores), scores) < 2e-3
    for method in ["get_covariance", "get_precision"]:
        assert (
            distance(getattr(estimator, method)(), getattr(reference, method)()) < 1e-4
        )
    assert distance(estimator.noise_variance_, reference.noise_variance_) < 1e-4
    assert distance(estimator.score_samples(x), reference.score_samples(x)) < 1e-5
    assert estimator.loglike_[-1] == pytest.approx(reference.loglike_[-1])
    assert (
        len(estimator.loglike_) == estimator.n_iter_
        and sorted(estimator.loglike_) == estimator.loglike_
    )

    again = unmix.FactorAnalysis(3, noise_variance_init=estimator.noise_variance_).fit(
        x
    )
    assert again.n_iter_ == 1 < estimator.n_iter_


@pytest.mark.parametrize("n_components", [None, 0, 4, 9])
def test_factor_analysis_takes_any_number_of_components(n_components):
    x = load_iris().data
    estimator, reference = (
        e.fit(x) for e in both("FactorAnalysis", n_components, svd_method="lapack")
    )
    assert estimator.transform(x).shape == (150, len(reference.components_))
    assert estimator.score(x) >= reference.score(x) - 1e-9


def test_factor_analysis_takes_the_blank_pixels_of_the_digits():
    x = load_digits().data
    varying = x.std(axis=0) > 0
    with pytest.warns(unmix.FitWarning, match="no variation in column 0, column 32"):
        model = unmix.FactorAnalysis(7).fit(x)
    expected = unmix.FactorAnalysis(7).fit_transform(x[:, varying])
    assert distance(model.transform(x), expected) < 1e-3


def test_ppca_has_the_likelihood_of_pca():
    x = questionnaire(5000)
    estimator, reference = unmix.PPCA(3).fit(x), decomposition.PCA(3).fit(x)
    # PCA divides by n − 1.
    assert estimator.noise_variance_ * 5000 / 4999 == pytest.approx(
        reference.noise_variance_
    )
    assert estimator.score(x) == pytest.approx(reference.score(x), rel=1e-7)


@pytest.mark.parametrize("options", [{}, {"alpha_W": 0.01, "l1_ratio": 0.5}], ids=str)
def test_known_components_can_be_set_on_a_new_estimator(options):
    x = mixture()
    estimator, reference = both("NMF", 3, tol=1e-12, max_iter=5000, **options)
    estimator.components_ = reference.components_ = start(x)["H"]
    weights = reference.transform(x)
    before = set(vars(estimator))
    assert estimator.__sklearn_is_fitted__()
    assert set(vars(estimator)) == before
    assert distance(estimator.transform(x), weights) < 1e-6
    assert (
        distance(
            estimator.inverse_transform(weights[0]),
            reference.inverse_transform(weights[0]),
        )
        < 1e-12
    )
