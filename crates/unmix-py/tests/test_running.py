"""Threads, signals, forks and progress."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
import unmix
from common import NONNEGATIVE, each, every_estimator, mixture
from sklearn.exceptions import ConvergenceWarning

ITERATIVE = [*NONNEGATIVE, unmix.FastICA(3), unmix.ICA(3), unmix.FactorAnalysis(3)]
posix = pytest.mark.skipif(os.name != "posix", reason="it needs signals and fork")


def endless():
    """FastICA never settles on noise. Its time limit ends a test that has failed."""
    model = unmix.FastICA(tol=0, max_iter=10**9, time_limit=60, random_state=0)
    return model, np.random.default_rng(0).normal(size=(2000, 20))


@posix
def test_another_thread_runs_and_ctrl_c_stops_the_fit(request):
    model, x = endless()
    # A shell starts a background job with Ctrl-C ignored.
    request.addfinalizer(
        partial(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
    )
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer can fire only if the fit has released the interpreter's lock.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    began = os.times().elapsed
    with pytest.raises(KeyboardInterrupt):
        model.fit(x)
    assert not hasattr(model, "components_")
    # It was not the time limit that ended it.
    assert os.times().elapsed - began < model.time_limit


def test_an_interrupted_fit_does_no_more_work(monkeypatch):
    calls = []

    def contrast(y):
        calls.append(None)
        return np.tanh(y), np.mean(1 - np.tanh(y) ** 2, axis=-1)

    def interrupt(*_):
        raise KeyboardInterrupt

    model, x = endless()
    monkeypatch.setattr(model, "_show_progress", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(fun=contrast, verbose=1).fit(x)
    before = -1
    while before < len(calls) < 20_000:
        before = len(calls)
        time.sleep(0.5)
    assert len(calls) == before


def test_two_fits_of_one_thread_each_run_side_by_side():
    both_have_begun, waited = threading.Barrier(2), set()

    def contrast(y):
        if threading.get_ident() not in waited:
            waited.add(threading.get_ident())
            both_have_begun.wait(timeout=60)
        return y**3, np.mean(3 * y**2, axis=-1)

    fits = [
        joblib.delayed(unmix.FastICA(3, fun=contrast, n_threads=1).fit)(mixture())
        for _ in "ab"
    ]
    assert all(fit.converged_ for fit in joblib.Parallel(2, backend="threading")(fits))


def fit_large():
    return unmix.NMF(3, random_state=0).fit_transform(mixture(6000, 80)).tobytes()


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_fits_after_its_parent_has():
    expected = fit_large()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_large).get(timeout=120) == expected


def threads_used():
    fit_large()
    names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    return sum(name.startswith("unmix-") for name in names)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
@pytest.mark.parametrize("limit", [1, 3])
def test_a_worker_of_joblib_keeps_to_its_limit(limit):
    with joblib.parallel_config("loky", inner_max_num_threads=limit):
        assert joblib.Parallel(2)([joblib.delayed(threads_used)()]) == [limit]


@every_estimator
def test_threads_can_share_a_model_and_a_pool(make):
    x = mixture()
    model = make().fit(x)
    jobs = [
        joblib.delayed(job)(x)
        for _ in range(4)
        for job in (model.transform, make().fit_transform)
    ]
    for weights in joblib.Parallel(4, backend="threading")(jobs):
        assert np.allclose(weights, model.transform(x))


@each(ITERATIVE)
def test_verbose_shows_progress(make, capsys):
    make().fit(mixture())
    assert capsys.readouterr().out == ""
    model = make(verbose=2).fit(mixture())
    *steps, last = capsys.readouterr().out.splitlines()
    assert (
        len(steps) > model.report_.iterations and "iteration 0: objective" in steps[0]
    )
    assert "converged after" in last


@each(
    [
        unmix.NMF(3),
        unmix.OrthogonalNMF(3, soft=0.1),
        unmix.MinVolNMF(3),
        unmix.ICA(3),
        unmix.FastICA(3),
    ]
)
def test_a_fit_that_is_cut_short_resumes_to_the_same_bits(make, tmp_path, capsys):
    x, path = mixture(noise=1), tmp_path / "fit.checkpoint"
    with pytest.warns(ConvergenceWarning):
        make(checkpoint=path, max_iter=2).fit(x)
    with pytest.raises(ValueError, match="other data"):
        make(checkpoint=path).fit(x[1:])
    with pytest.raises(ValueError, match="a number as random_state"):
        make(checkpoint=path, random_state=None).fit(x)
    resumed = make(checkpoint=path, verbose=2).fit(x)
    assert "iteration 1:" not in capsys.readouterr().out and not path.exists()
    assert np.array_equal(resumed.components_, make().fit(x).components_)
    resumed.save(tmp_path / "model.unmix")
    assert b"fit.checkpoint" not in (tmp_path / "model.unmix").read_bytes()
