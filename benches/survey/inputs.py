"""Awkward inputs, each made from a seed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

# Rows, columns and the true rank.
SHAPES = {
    "tiny": (40, 12, 3),
    "tall": (200_000, 18, 5),
    "wide": (40, 50_000, 5),
    "usual": (3_000, 300, 20),
    "column-major": (3_000, 300, 20),
    "ten times": (30_000, 300, 20),
}
SPARSE = {"very sparse": (50_000, 20_000, 4), "sparse": (3_000, 5_000, 80)}


def parts(name: str) -> Any:
    """Positive blends with multiplicative noise, or counts of words in topics."""
    rng = np.random.default_rng(1)
    if name in SPARSE:
        rows, cols, each = SPARSE[name]
        ranks = (cols ** rng.random((rows, each))).astype(int)
        words = (ranks + 97 * rng.integers(25, size=(rows, 1))) % cols
        indices = np.repeat(np.arange(rows), each), words.ravel()
        return sparse.csr_matrix((np.ones(rows * each), indices), (rows, cols))
    rows, cols, rank = SHAPES[name]
    clean = rng.dirichlet([0.4] * rank, rows) @ rng.gamma(0.7, size=(rank, cols))
    return _laid_out(name, clean * rng.gamma(30, size=clean.shape))


def sources(name: str) -> Any:
    """Mixtures of Laplace sources, as many as the columns allow up to 100, and noise."""
    rng, (rows, cols, _) = np.random.default_rng(2), SHAPES[name]
    count = min(cols, 100)
    mixing = rng.normal(size=(count, cols)) * 0.97 ** np.arange(count)[:, None]
    noise = 0.01 * rng.normal(size=(rows, cols))
    return _laid_out(name, rng.laplace(size=(rows, count)) @ mixing + noise)


def traits(name: str) -> Any:
    """Variables that share normal factors, each with noise of its own size."""
    rng, (rows, cols, rank) = np.random.default_rng(3), SHAPES[name]
    shared = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, cols))
    noise = rng.normal(size=(rows, cols)) * rng.uniform(1, 3, cols)
    return _laid_out(name, shared + noise)


def with_missing(make: Callable[[str], Any]) -> Callable[[str], Any]:
    """The same with a tenth of the entries missing."""

    def gappy(name: str) -> Any:
        x = make(name)
        x[np.random.default_rng(4).random(x.shape) < 0.1] = np.nan
        return x

    return gappy


def _laid_out(name: str, x: Any) -> Any:
    return np.asfortranarray(x) if name == "column-major" else x
