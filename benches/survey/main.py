"""Times unmix beside scikit-learn on awkward inputs, and prints the worst rows first.

Run it with `cargo xtask survey`. Each row is also printed to standard error as it ends.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import unmix
from jobs import Job, jobs
from scipy import sparse, special
from sklearn import decomposition
from sklearn.base import clone

# A peer that has taken this many times as long as unmix is stopped.
TIMEOUT_RATIO = 5
FLOATS = {"f32": np.float32, "f64": np.float64}
HEADER = """\
| Job | Data | k | Float | Rust | Python | Command | scikit-learn | Quality | Speed-up | To its fit |
|---|---|--:|---|--:|--:|--:|--:|--:|--:|--:|"""


class Row(NamedTuple):
    speed_up: float
    text: str


def best_time(job: Callable[[], Any]) -> tuple[float, Any]:
    """A job of under 0.1 s is repeated."""
    times: list[float] = []
    while sum(times) < 0.1:
        began = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - began)
    return min(times), result


def give_up(*_: Any) -> None:
    raise TimeoutError


def peer_time(job: Callable[[], Any], ours: float) -> tuple[float, Any]:
    """The result is None if the peer was stopped."""
    limit = TIMEOUT_RATIO * ours + 0.2
    try:
        signal.setitimer(signal.ITIMER_REAL, limit)
        return best_time(job)
    except TimeoutError:
        return limit - 0.1, None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def nmf_objective(model: Any, x: Any, w: Any) -> float:
    """scikit-learn's, in `float64`; its root for the squared error."""
    w, h, (rows, cols) = w.astype(float), model.components_.astype(float), x.shape
    x, fraction = x.astype(float), model.l1_ratio
    penalty = sum(
        model.alpha_W * size * (fraction * f.sum() + (1 - fraction) * (f**2).sum() / 2)
        for f, size in [(w, cols), (h, rows)]
    )
    if model.beta_loss == "frobenius":
        square = x.multiply(x).sum() if sparse.issparse(x) else (x**2).sum()
        error = square - 2 * np.vdot(x @ h.T, w) + np.vdot(w.T @ w, h @ h.T)
        return float(np.sqrt(error + 2 * penalty))
    if sparse.issparse(x):
        x = x.tocoo()
        y = np.maximum(np.einsum("ij,ij->i", w[x.row], h.T[x.col]), 1e-20)
        stored = (special.kl_div(x.data, y) - y).sum()
        return float(stored + w.sum(0) @ h.sum(1) + penalty)
    y = np.maximum(w @ h, 1e-20)
    match model.beta_loss:
        case "kullback-leibler":
            terms = special.kl_div(x, y)
        case "itakura-saito":
            terms = x / y - np.log(x / y) - 1
        case b:
            terms = (x**b + (b - 1) * y**b - b * x * y ** (b - 1)) / (b * (b - 1))
    return float(terms.sum() + penalty)


def quality(job: Job, x: Any, ours: tuple[Any, Any], theirs: tuple[Any, Any]) -> str:
    """Our loss over the peer's, or its log-likelihood less ours. Lower is better."""
    if job.baseline or theirs[1] is None or job.estimator == "FastICA":
        return ""
    if job.estimator == "FactorAnalysis":
        return f"{(theirs[0].loglike_[-1] - ours[0].loglike_[-1]) / len(x):+.1e}"
    own, other = (nmf_objective(model, x, w) for model, w in (ours, theirs))
    return f"× {own / other:.4f}"


def time_to_match(ours: Any, x: Any, reconstruction_error: float) -> float | None:
    """Of a fit that is stopped as soon as it is level with this `nmf_objective`, if ever."""
    target = (
        reconstruction_error**2 / 2
        if ours.beta_loss == "frobenius"
        else reconstruction_error
    )
    above = sum(objective > target for objective in ours.report_.history)
    if ours.report_.objective > target * (1 + 1e-5):
        return None
    return best_time(lambda: clone(ours).set_params(max_iter=max(above, 1)).fit(x))[0]


def command_time(job: Job, x: Any) -> float:
    """From a file to results in `.npy` files, with the model and the report."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "x.npz" if sparse.issparse(x) else "x.npy")
        (sparse.save_npz if sparse.issparse(x) else np.save)(path, x)
        words = (
            f"{job.command} -k {job.rank} --format npy --overwrite -o out {path.name}"
        )
        line = [os.environ["UNMIX_COMMAND"], *words.split()]
        return best_time(
            lambda: subprocess.run(line, cwd=directory, check=True, capture_output=True)
        )[0]


def row(
    label: str,
    times: list[float | None],
    peer: tuple[float, Any],
    fit: str,
    level: float | None = None,
) -> Row:
    cells = ["" if each is None else f"{1e3 * each:,.1f} ms" for each in times]
    speed_up, over = peer[0] / (times[1] or 0), "over " if peer[1] is None else ""
    cells += [f"{over}{1e3 * peer[0]:,.1f} ms", fit, f"{over}{speed_up:.2f}×"]
    cells.append(f"{peer[0] / level:.2f}×" if level else "")
    return Row(speed_up, f"| {label} | {' | '.join(cells)} |")


@lru_cache(maxsize=4)
def made(make: Callable[[str], Any], name: str) -> Any:
    return make(name)


def race(job: Job, float_name: str) -> Iterator[Row]:
    x = made(job.make, job.data).astype(FLOATS[float_name])
    complete = np.nan_to_num(x, nan=np.nanmean(x)) if "missing" in job.parameters else x
    ours = getattr(unmix, job.estimator)(job.rank, random_state=0, **job.parameters)
    peer = getattr(decomposition, job.baseline or job.estimator)(
        job.rank, random_state=0, **({} if job.baseline else job.parameters)
    )
    verb = "fit_transform" if job.estimator in ("NMF", "MiniBatchNMF") else "fit"
    seconds, result = best_time(lambda: getattr(ours, verb)(x))
    command = command_time(job, x) if job.command else None
    theirs = peer_time(lambda: getattr(peer, verb)(complete), seconds)
    fit = quality(job, x, (ours, result), (peer, theirs[1]))
    label, times = (
        f"{job.label} | {float_name}",
        [ours.report_.seconds, seconds, command],
    )
    level = None
    if job.estimator == "NMF" and fit:
        level = time_to_match(ours, x, nmf_objective(peer, x, theirs[1]))
    yield row(label, times, theirs, "baseline" if job.baseline else fit, level)

    if job.command and theirs[1] is not None:
        seconds, _ = best_time(lambda: ours.transform(x))
        theirs = peer_time(lambda: peer.transform(x), seconds)
        label = label.replace(" |", ".transform |", 1)
        yield row(
            label, [None, seconds, None], theirs, "baseline" if job.baseline else ""
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="words that a row must all contain")
    only = parser.parse_args().only
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, give_up)
    rows = []
    for job in jobs():
        for name in FLOATS:
            if all(word in f"{job.label} | {name}" for word in only):
                for ended in race(job, name):
                    print(ended.text, file=sys.stderr)
                    rows.append(ended)
    print(HEADER, *(each.text for each in sorted(rows)), sep="\n")


if __name__ == "__main__":
    main()
