"""`device`. `cargo xtask verify gpu` selects an adapter for the tests that need one."""

import multiprocessing
import os
import pickle
import re
import runpy
import warnings
from pathlib import Path

import numpy as np
import pytest
import unmix
from common import distance, mixture
from scipy import sparse

needs_adapter = pytest.mark.skipif(
    "UNMIX_GPU_ADAPTER" not in os.environ, reason="UNMIX_GPU_ADAPTER is not set"
)
pytestmark = pytest.mark.filterwarnings("ignore:.*emulates a GPU")
KL = {"solver": "mu", "beta_loss": "kullback-leibler"}


@pytest.mark.parametrize(
    "fit",
    [
        lambda nmf, x: nmf.fit(x),
        lambda nmf, x: unmix.ConsensusNMF(estimator=nmf).fit(x),
        lambda nmf, x: unmix.select_rank(x, [2, 3], nmf, refit=False),
    ],
)
@pytest.mark.parametrize(
    ("device", "cause"),
    [("gpu:9999", "no GPU can be used"), ("cuda", "must be cpu, gpu or gpu:N")],
)
def test_a_device_that_does_not_exist_is_an_error(fit, device, cause):
    with pytest.raises(ValueError, match=cause):
        fit(unmix.NMF(3, device=device), mixture())


def test_candidates_must_be_for_one_device():
    with pytest.raises(ValueError, match="must agree on"):
        unmix.select_model(mixture(), [unmix.NMF(2), unmix.NMF(3, device="gpu")])


def test_a_fitted_model_needs_no_gpu(tmp_path):
    x = mixture()
    model = unmix.NMF(3, random_state=0).fit(x)
    expected = model.transform(x)
    model.set_params(device="gpu:9999").save(tmp_path / "model.unmix")
    loaded = unmix.load(tmp_path / "model.unmix")
    assert loaded.device == "cpu"
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.transform(x), expected)


@needs_adapter
@pytest.mark.parametrize("loss", [{}, KL])
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, sparse.csc_array])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-8), ("f4", 1e-3)])
def test_the_gpu_agrees_with_the_processor(loss, layout, dtype, tolerance):
    x = layout(mixture().astype(dtype))
    expected, actual = (
        unmix.NMF(3, tol=0, max_iter=10, random_state=0, device=device, **loss)
        for device in ("cpu", "gpu")
    )
    assert distance(actual.fit_transform(x), expected.fit_transform(x)) < tolerance
    assert actual.components_.dtype == dtype


@needs_adapter
def test_studies_run_on_the_gpu():
    x = mixture().astype("f4")
    nmf = unmix.NMF(3, device="gpu")
    consensus = unmix.ConsensusNMF(estimator=nmf, n_init=4, random_state=0).fit(x)
    assert consensus.relative_error_ < 0.02
    selection = unmix.select_rank(x, range(1, 4), nmf, folds=1)
    assert selection.n_components_ == 3
    assert selection.held_out_ == "rows_by_columns"


@needs_adapter
@pytest.mark.parametrize(
    "parameters", [{"solver": "mu", "beta_loss": 0.5}, {"missing": "nan"}]
)
def test_unsupported_options_are_rejected(parameters):
    x = mixture().astype("f4")
    x[0, 0] = np.nan if "missing" in parameters else 1
    with pytest.raises(ValueError, match="does not support the GPU"):
        unmix.NMF(3, device="gpu", **parameters).fit(x)


@needs_adapter
def test_only_a_software_adapter_causes_a_warning():
    with pytest.raises(ValueError) as listing:
        unmix.NMF(3, device="gpu:9999").fit(mixture())
    is_software = bool(
        re.search(r"gpu:0 \((?:(?!gpu:).)*, software\)", str(listing.value))
    )
    with warnings.catch_warnings(record=True, action="always") as caught:
        unmix.NMF(3, device="gpu:0").fit(mixture().astype("f4"))
    assert any("emulates a GPU" in str(each.message) for each in caught) == is_software


def fit_on_gpu():
    unmix.NMF(3, device="gpu").fit(mixture().astype("f4"))


@needs_adapter
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_an_error_and_does_not_hang():
    fit_on_gpu()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        result = pool.apply_async(fit_on_gpu)
        with pytest.raises(ValueError, match="`spawn` start method"):
            result.get(timeout=60)


@needs_adapter
def test_the_example_in_the_manual_runs(tmp_path, capsys):
    page = (Path(__file__).parents[3] / "docs/gpu.md").read_text(encoding="utf-8")
    code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "example.py").write_text(code, encoding="utf-8")
    runpy.run_path(str(tmp_path / "example.py"))
    assert capsys.readouterr().out
