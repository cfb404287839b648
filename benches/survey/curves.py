"""Plots error against time for unmix and scikit-learn. Each point is a whole fit.

Run it as `curves.py DATA PICTURE.png`, with the interpreter that `cargo xtask survey` sets up.
"""

import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import unmix
from jobs import KL
from main import nmf_objective
from matplotlib import pyplot
from scipy import sparse
from sklearn import decomposition
from sklearn.feature_extraction.text import TfidfTransformer

LIMITS = (1, 2, 4, 8, 16, 32, 64, 128, 200)


def curve(model: Any, x: Any) -> list[tuple[float, float]]:
    """Seconds and loss under rising limits on the iterations, up to the default fit."""
    points, default = [], model.max_iter
    model.set_params(max_iter=1).fit(x)
    for limit in sorted({*LIMITS, default}):
        began = time.perf_counter()
        weights = model.set_params(max_iter=limit).fit_transform(x)
        points.append((time.perf_counter() - began, nmf_objective(model, x, weights)))
        if model.n_iter_ < limit:
            break
    return points


def main() -> None:
    data, picture = map(Path, sys.argv[1:])
    warnings.simplefilter("ignore")
    words = sparse.load_npz(data / "newsgroups20/counts.npz")
    jobs = [
        ("orl_faces", np.load(data / "orl_faces/images.npy") / 255, 40, {}),
        ("tf-idf newsgroups20", TfidfTransformer().fit_transform(words), 20, {}),
        ("cluto_k1b, KL", sparse.load_npz(data / "cluto_k1b/counts.npz"), 6, KL),
    ]
    figure, panels = pyplot.subplots(1, 3, figsize=(11, 3.2), layout="constrained")
    for panel, (name, x, rank, loss) in zip(panels, jobs):
        curves = {
            label: curve(nmf(rank, random_state=0, **loss), x.astype(np.float32))
            for label, nmf in [
                ("unmix", unmix.NMF),
                ("scikit-learn", decomposition.NMF),
            ]
        }
        minimum = min(
            reconstruction_error
            for points in curves.values()
            for _, reconstruction_error in points
        )
        for label, points in curves.items():
            seconds, reconstruction_errors = np.transpose(points)
            panel.semilogx(
                seconds, 100 * (reconstruction_errors / minimum - 1), ".-", label=label
            )
        panel.set_yscale("symlog", linthresh=0.01)
        panel.set(title=f"{name}, k = {rank}", xlabel="seconds", ylim=(-0.001, None))
    panels[0].set_ylabel("misfit above the lowest, %")
    panels[0].legend()
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main()
