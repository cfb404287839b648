"""Data with known parts, and one estimator of each kind."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import unmix
from sklearn.base import clone

BUILT = Path(__file__).parents[3] / "target/debug/unmix"
NONNEGATIVE = [
    unmix.NMF(3),
    unmix.NMF(3, solver="mu", beta_loss="kullback-leibler"),
    unmix.MiniBatchNMF(3),
    unmix.OrthogonalNMF(3),
    unmix.OrthogonalNMF(3, orthogonal="components", soft=0.1),
    unmix.MinVolNMF(3),
    unmix.MaxVolNMF(3),
    unmix.MaxVolNMF(3, normalize=True),
]
OTHERS = [
    unmix.ConsensusNMF(3, n_init=4),
    unmix.FastICA(3),
    unmix.ICA(3),
    unmix.FactorAnalysis(3),
    unmix.PPCA(3),
]


def each(estimators):
    """Runs a test with `make(**changes)`, which gives a fresh and seeded estimator."""

    def maker(estimator):
        return lambda **changes: clone(estimator).set_params(
            **{"random_state": 0} | changes
        )

    return pytest.mark.parametrize(
        "make", [*map(maker, estimators)], ids=[*map(repr, estimators)]
    )


every_estimator = each(NONNEGATIVE + OTHERS)


def mixture(rows=300, cols=12, rank=3, noise=0.02, seed=0):
    """Positive blends of a few spectra. The weights are skewed, which ICA needs."""
    rng = np.random.default_rng(seed)
    weights = rng.gamma(0.4, size=(rows, rank))
    return weights @ rng.uniform(size=(rank, cols)) ** 2 + noise * rng.uniform(
        size=(rows, cols)
    )


def recording(kinds="LLU", rows=4000, seed=0):
    """A mixture of Laplace, uniform or Gaussian sources, and its mixing matrix."""
    rng = np.random.default_rng(seed)
    draws = {"L": rng.laplace, "U": rng.uniform, "G": rng.normal}
    sources = np.column_stack([draws[kind](size=rows) for kind in kinds])
    mixing = rng.normal(size=(len(kinds),) * 2) + 2 * np.eye(len(kinds))
    return sources @ mixing.T, mixing


def questionnaire(rows=500, seed=0):
    """Nine items that measure three correlated traits."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(rows, 3)) + 0.6 * rng.normal(size=(rows, 1))
    return (
        np.repeat(traits, 3, axis=1) * rng.uniform(0.7, 1.2, 9)
        + rng.normal(size=(rows, 9)) * 0.7
    )


def distance(actual, expected):
    """Relative to the size of `expected`. NaN fails any bound."""
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    assert actual.shape == expected.shape
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def aligned(actual, expected):
    """The rows of `actual` in the order, and with the signs, of those of `expected`."""
    cosines = (expected @ actual.T) / np.linalg.norm(actual, axis=1)
    order = abs(cosines).argmax(axis=1)
    return actual[order] * np.sign(cosines[range(len(order)), order])[:, None]


def command(line):
    program = os.environ.get("UNMIX_COMMAND", BUILT)
    subprocess.run([program, *line.split()], check=True)
