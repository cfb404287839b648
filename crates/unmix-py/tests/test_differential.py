"""Default fits against scikit-learn's, on seeded problems of many kinds.

UNMIX_PROBLEM_COUNT=3000 runs the long form.
"""

import os

import numpy as np
import pytest
import unmix
from scipy.special import kl_div
from sklearn import decomposition

PROBLEM_COUNT = int(os.environ.get("UNMIX_PROBLEM_COUNT", "20"))
MAX_LOSS_RATIO = 1.05
MAX_FAILURE_RATE = 1e-3

# The classes of unmix and of scikit-learn, and the loss.
FITS = {
    "frobenius": ("NMF", "NMF", "frobenius"),
    "kl": ("NMF", "NMF", "kullback-leibler"),
    "itakura-saito": ("NMF", "NMF", "itakura-saito"),
    "online": ("MiniBatchNMF", "MiniBatchNMF", "frobenius"),
    "consensus": ("ConsensusNMF", "NMF", "frobenius"),
}


def generate_problem(seed):
    """Data, and a k within two of their rank."""
    rng = np.random.default_rng(seed)
    row_count, column_count = np.exp(rng.uniform(np.log([20, 8]), np.log([400, 100])))
    row_count, column_count = int(row_count), int(column_count)
    rank = int(rng.integers(2, min(9, column_count // 2 + 1)))
    weights = rng.gamma(rng.choice([0.2, 1, 3]), size=(row_count, rank))
    if rng.random() < 0.3:
        centers, width = rng.uniform(0.2, 0.8, (rank, 1)), rng.uniform(0.03, 0.15)
        positions = np.linspace(0, 1, column_count)
        components = np.exp(-0.5 * ((positions - centers) / width) ** 2)
    else:
        components = rng.gamma(rng.choice([0.2, 1, 3]), size=(rank, column_count))
    signal = weights @ components
    signal *= rng.lognormal(0, rng.choice([0, 0, 1]), (row_count, 1))
    signal *= rng.lognormal(0, rng.choice([0, 0, 1]), column_count)
    signal /= signal.mean()
    signal += rng.choice([0, 0, 0.02, 1])
    match rng.integers(3):
        case 0:
            x = rng.poisson(signal * rng.choice([1, 10, 100])).astype(float)
        case 1:
            x = np.maximum(rng.normal(signal, rng.choice([0.01, 0.1, 0.5])), 0)
        case _:
            x = signal * rng.lognormal(0, rng.choice([0.02, 0.2]), signal.shape)
    return x, max(1, rank + int(rng.choice([-1, 0, 0, 0, 1, 2])))


def compute_loss(model, x, loss):
    y = model.fit_transform(x) @ model.components_
    if loss == "frobenius":
        return ((x - y) ** 2).sum()
    y = np.maximum(y, 1e-12)
    return (kl_div(x, y) if loss == "kullback-leibler" else kl_div(1, x / y)).sum()


def compute_loss_ratio(name, seed):
    x, component_count = generate_problem(seed)
    actual_class, baseline_class, loss = FITS[name]
    options = {} if loss == "frobenius" else {"solver": "mu", "beta_loss": loss}
    if loss == "itakura-saito":
        x += 1e-3 * x.mean()
    actual, baseline = (
        compute_loss(kind(component_count, random_state=0, **options), x, loss)
        for kind in (
            getattr(unmix, actual_class),
            getattr(decomposition, baseline_class),
        )
    )
    return actual / baseline


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FITS)
def test_default_fits_reach_the_loss_of_scikit_learn(name):
    ratios = {seed: compute_loss_ratio(name, seed) for seed in range(PROBLEM_COUNT)}
    failures = {seed: ratio for seed, ratio in ratios.items() if ratio > MAX_LOSS_RATIO}
    print(f"{name}: {len(failures)} of {PROBLEM_COUNT} failed: {failures}")
    assert len(failures) <= MAX_FAILURE_RATE * PROBLEM_COUNT
