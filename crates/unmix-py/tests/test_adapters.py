"""AnnData and MNE, with the real libraries."""

import anndata
import matplotlib
import mne
import numpy as np
import pytest
import unmix
from common import distance, mixture, recording
from scipy import sparse

matplotlib.use("agg")
mne.set_log_level("error")
CHANNELS = ["Fp1", "Fp2", "C3", "C4", "O1", "O2"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_anndata_gets_weights_and_components(form, tmp_path):
    x = mixture().astype(np.float32)
    expected = unmix.NMF(3, random_state=0).fit_transform(form(x))
    anndata.AnnData(form(x), layers={"twice": form(2 * x)}).write_h5ad(
        tmp_path / "cells.h5ad"
    )
    for backed in ["r", None]:
        adata = anndata.read_h5ad(tmp_path / "cells.h5ad", backed=backed)
        model = unmix.fit_anndata(adata, unmix.NMF(3, random_state=0))
        assert np.array_equal(adata.obsm["X_nmf"], expected)
        assert np.array_equal(adata.varm["nmf"], model.components_.T)

    used = adata.var["highly_variable"] = np.arange(12) % 3 > 0
    unmix.fit_anndata(
        adata, unmix.NMF(3), "parts", layer="twice", mask_var="highly_variable"
    )
    adata.write_h5ad(tmp_path / "fitted.h5ad")
    adata = anndata.read_h5ad(tmp_path / "fitted.h5ad")
    assert distance(adata.obsm["X_parts"] @ adata.varm["parts"].T, 2 * x * used) < 0.05


def eeg():
    x, mixing = recording("LLULUL", 6000)
    raw = mne.io.RawArray(x.T * 1e-5, mne.create_info(CHANNELS, 100, "eeg"))
    return raw.set_montage("standard_1020"), mixing


@pytest.mark.parametrize(
    "estimator",
    [None, unmix.FastICA(random_state=0), unmix.ICA(method="picard")],
    ids=repr,
)
def test_mne_can_apply_plot_and_save_the_result(estimator, tmp_path):
    raw, mixing = eeg()
    ica = unmix.fit_mne(raw, estimator)
    assert type(ica) is mne.preprocessing.ICA
    patterns, sources = ica.get_components(), ica.get_sources(raw).get_data()
    assert unmix.amari_index(np.linalg.inv(patterns), mixing) < 0.03
    assert np.allclose(sources.var(axis=1), 1)

    ica.save(tmp_path / "our-ica.fif")
    cleaned = mne.preprocessing.read_ica(tmp_path / "our-ica.fif").apply(
        raw.copy(), exclude=[1]
    )
    removed = ica.pre_whitener_ * np.outer(patterns[:, 1], sources[1])
    assert distance(cleaned.get_data(), raw.get_data() - removed) < 1e-6

    assert len(ica.plot_components(show=False).axes) == 6
    assert ica.plot_sources(raw, show=False).axes
    assert ica.plot_properties(raw, picks=0, show=False)[0].axes
    matplotlib.pyplot.close("all")


@pytest.mark.parametrize(("n_components", "actual"), [(None, 4), (2, 2)])
def test_mne_keeps_what_is_not_removed_from_referenced_epochs(n_components, actual):
    raw, _ = eeg()
    raw.info["bads"] = ["O2"]
    raw.set_eeg_reference(projection=True).apply_proj()
    epochs = mne.make_fixed_length_epochs(raw, 2, preload=True)
    ica = unmix.fit_mne(epochs, unmix.ICA(n_components, random_state=0), decim=2)
    assert (ica.n_components_, ica.n_samples_, ica.ch_names) == (
        actual,
        3000,
        CHANNELS[:5],
    )
    assert distance(ica.apply(epochs.copy()).get_data(), epochs.get_data()) < 1e-9
