"""Models that pass between the command and Python, and its files in other libraries."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import unmix
from common import NONNEGATIVE, OTHERS, command, distance, each, mixture
from scipy import sparse
from scipy.io import wavfile
from sklearn.feature_extraction.text import TfidfTransformer
from spectral.io import envi

COUNTS = pd.DataFrame(
    np.random.default_rng(0).poisson(mixture(120, 8) * 3), columns=[*"abcdefgh"]
)


@pytest.fixture(autouse=True)
def in_a_directory_with_counts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    COUNTS.assign(site="Lyon").to_csv("labelled.csv")
    COUNTS.to_csv("counts.csv", index=False)


def table(path):
    return pd.read_csv(path, index_col=0)


@pytest.mark.parametrize(
    ("fit", "result"),
    [
        ("nmf", "weights"),
        ("nmf --tf-idf", "weights"),
        ("onmf --log-normalize", "weights"),
        ("minvol --tf-idf", "weights"),
        ("ica --log-normalize", "sources"),
        ("fa --missing-codes 3 --scores bartlett", "scores"),
    ],
)
def test_the_commands_model_takes_its_steps_however_it_travels(fit, result):
    command(f"{fit} labelled.csv -k 2 --drop site,c --seed 5 -o fit")
    expected, model = table(f"fit/{result}.csv"), unmix.load("fit/model.unmix")
    assert model.random_state == 5 and model.preprocessing_.columns_left_out == 2
    model.save("again.unmix")
    shuffled = table("labelled.csv").iloc[:, ::-1]
    narrow = COUNTS.drop(columns="c").to_numpy()
    for copy in (model, pickle.loads(pickle.dumps(model)), unmix.load("again.unmix")):
        for x in (shuffled, narrow, np.asfortranarray(narrow, np.float32)):
            assert distance(copy.transform(x), expected) < 1e-4
    assert distance(model.transform(sparse.csc_array(narrow)), expected) < 1e-4
    with pytest.raises(ValueError, match="cannot be found"):
        model.transform(COUNTS.drop(columns="a"))
    command("apply again.unmix labelled.csv -o applied")
    assert distance(table(f"applied/{result}.csv"), expected) < 1e-6


def test_tf_idf_is_scikit_learns_and_only_a_new_fit_forgets_it():
    command("nmf counts.csv -k 2 --tf-idf --impute -o fit")
    weighted = TfidfTransformer().fit_transform(COUNTS).toarray()
    assert distance(table("fit/imputed.csv"), weighted) < 1e-12
    model = unmix.load("fit/model.unmix")
    model.components_ = 2 * model.components_
    assert distance(2 * model.transform(COUNTS), table("fit/weights.csv")) < 1e-6
    fitted = model.fit_transform(COUNTS)
    assert distance(model.transform(COUNTS), fitted) < 1e-6
    assert not hasattr(model, "preprocessing_")


def test_a_model_that_learns_on_keeps_its_steps():
    command("minvol counts.csv -k 2 --log-normalize -o volume")
    model = unmix.load("volume/model.unmix").partial_fit(COUNTS)
    assert distance(model.transform(COUNTS), model.transform(7 * COUNTS)) < 1e-9
    assert model.components_.max() < 15
    command("fa counts.csv -k 2 --log-normalize -o factors")
    model = unmix.load("factors/model.unmix").standardize_by(COUNTS)
    assert distance(model.transform(COUNTS), table("factors/scores.csv")) < 1e-6


@each(NONNEGATIVE + OTHERS + [unmix.FactorAnalysis(2, scores="bartlett")])
def test_pythons_model_gives_the_same_in_the_command(make):
    x = pd.DataFrame(mixture()).add_prefix("v")
    model = make().fit(x)
    model.save("model.unmix")
    x.iloc[:, ::-1].to_csv("reversed.csv", index=False)
    command("apply model.unmix reversed.csv -o out --format npy")
    (name,) = {"weights", "sources", "scores"} & {p.stem for p in Path("out").iterdir()}
    assert distance(np.load(f"out/{name}.npy"), model.transform(x)) < 1e-6


def test_unstored_entries_stay_missing_in_both_directions():
    ratings = sparse.csr_array(COUNTS.to_numpy(float))
    sparse.save_npz("ratings.npz", ratings)
    command("nmf ratings.npz -k 2 --unstored-missing -o fit")
    model = unmix.load("fit/model.unmix")
    assert distance(model.transform(ratings), table("fit/weights.csv")) < 1e-6
    model = unmix.NMF(2, missing="unstored").fit(ratings)
    model.save("python.unmix")
    command("apply python.unmix ratings.npz -o out")
    assert distance(table("out/weights.csv"), model.transform(ratings)) < 1e-6


@pytest.mark.filterwarnings("ignore:Image data contains NaN")
def test_other_libraries_read_its_cubes_arrays_and_sounds():
    cube = COUNTS.to_numpy().reshape(10, 12, 8) + 1
    cube[2, 3] = -1
    map_info = ["UTM", "1", "1", "500000", "4000000", "30", "30", "10", "North"]
    fields = {"data ignore value": -1, "map info": map_info}
    envi.save_image("cube.hdr", cube, dtype="i2", interleave="bil", metadata=fields)
    command("minvol cube.hdr -k 3 -o out --format npy")
    image, weights = envi.open("out/abundances.hdr"), np.load("out/weights.npy")
    pixels = np.array(image.load()).reshape(120, 3)
    assert np.array_equal(np.delete(pixels, 27, 0), weights)
    assert np.isnan(pixels[27]).all() and image.metadata["map info"] == map_info
    names = json.loads(Path("out/names.json").read_text())["weights"]
    assert image.metadata["band names"] == names["columns"]

    voices = np.random.default_rng(0).laplace(size=(4000, 2))
    wavfile.write("room.wav", 8000, (voices @ [[900, 300], [200, 800]]).astype("i2"))
    command("ica room.wav -o voices")
    rate, loudest = wavfile.read("voices/source_1.wav")
    assert rate == 8000 and abs(np.corrcoef(loudest, voices[:, 0])[0, 1]) > 0.99
