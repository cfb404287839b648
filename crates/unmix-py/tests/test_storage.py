"""Files, pickles, and edits of a fitted model."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import unmix
from common import NONNEGATIVE, OTHERS, distance, each, mixture, recording

HERE = Path(__file__).parent
VARIANTS = [
    unmix.NMF(3, alpha_W=0.01, l1_ratio=0.5, fixed_components=mixture()[:1]),
    unmix.FastICA(3, whiten="arbitrary-variance"),
    unmix.FactorAnalysis(3, rotation="promax", scores="bartlett"),
    unmix.FactorAnalysis(0),
]


def through_file(model, directory):
    model.save(directory / "model.unmix")
    assert [path.name for path in directory.iterdir()] == ["model.unmix"]
    return unmix.load(directory / "model.unmix")


def through_pickle(model, _):
    return pickle.loads(pickle.dumps(model))


@each(NONNEGATIVE + OTHERS + VARIANTS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("reopen", [through_file, through_pickle])
def test_a_model_comes_back_whole(make, dtype, reopen, tmp_path):
    x = pd.DataFrame(mixture().astype(dtype)).add_prefix("é")
    model = make().fit(x)
    again = reopen(model, tmp_path)
    assert type(again) is type(model)
    assert np.array_equal(again.transform(x), model.transform(x))
    public = {name for name in vars(model) if not name.startswith("_")}
    for name in public - {"weights_", "labels_"}:
        np.testing.assert_equal(getattr(again, name), getattr(model, name), name)
    assert again.components_.dtype == dtype


def test_a_pickle_holds_the_components_once_in_the_stored_format():
    model = unmix.NMF(3).fit(mixture(50, 5000))
    pickled = pickle.dumps(model)
    assert b'"kind":"nmf"' in pickled and len(pickled) < 1.1 * model.components_.nbytes
    assert np.array_equal(
        pickle.loads(pickle.dumps(model, 0)).components_, model.components_
    )


def test_a_generator_is_saved_as_its_seed_and_a_function_not_at_all(tmp_path):
    x, contrast = recording()[0], lambda y: (y**3, (3 * y**2).mean(axis=-1))
    model = unmix.FastICA(fun=contrast, random_state=np.random.default_rng(0)).fit(x)
    with pytest.warns(UserWarning, match="fun=.* cannot be saved"):
        again = through_file(model, tmp_path)
    assert np.array_equal(again.set_params(fun=contrast).fit(x).mixing_, model.mixing_)


@pytest.mark.parametrize(
    ("kind", "name", "expected"),
    [
        ("nmf", "NMF", [1.0362603, 0.6517744]),
        ("volume", "MinVolNMF", [0.6369937, 0.3630063]),
        ("ica", "ICA", [-0.1427338, 0.5693926]),
        ("factor-analysis", "FactorAnalysis", [0.1543298, -1.0727421]),
    ],
)
def test_rusts_files_of_version_1_open(kind, name, expected):
    model = unmix.load(
        HERE / f"../../unmix-cli/tests/stored_models/version-1/{kind}.unmix"
    )
    assert type(model).__name__ == name
    assert distance(model.transform([[0.9, 0.4, 0.7, 1.1, 0.6]]), [expected]) < 1e-6


def test_a_damaged_file_gives_a_value_error(tmp_path):
    path = tmp_path / "model.unmix"
    unmix.FastICA(2, random_state=0).fit(
        pd.DataFrame(mixture(50, 3)).add_prefix("c")
    ).save(path)
    full, rejected = path.read_bytes(), 0
    for index in range(len(full)):
        path.write_bytes(full[:index] + bytes([full[index] ^ 1]) + full[index + 1 :])
        try:
            unmix.load(path)
        except ValueError:
            rejected += 1
    assert rejected > len(full) / 4


@each([unmix.NMF(3), unmix.MaxVolNMF(3, normalize=True)])
def test_edited_components_are_used_and_kept(make):
    x = mixture()
    model = make().fit(x)
    weights, sums = model.transform(x), model.components_.sum(axis=1)
    model.components_ /= sums[:, None]
    assert distance(model.transform(x), weights * sums) < 1e-6
    model.components_ = model.components_[:2]
    assert copy.deepcopy(model).transform(x).shape == (300, 2)
    model.components_ = -model.components_
    with pytest.raises(ValueError, match="components"):
        model.transform(x)


def test_other_edits_are_used_or_rejected():
    x = recording()[0]
    model = unmix.FastICA(random_state=0).fit(x)
    sources = model.transform(x)
    model.components_ *= -1
    with pytest.raises(ValueError, match="mixing"):
        model.transform(x)
    model.mixing_ *= -1
    assert np.array_equal(model.transform(x), -sources)

    model = unmix.FactorAnalysis(1).fit(x)
    model.noise_variance_ *= 2
    with pytest.raises(ValueError, match="noise_variance_ .* cannot be edited"):
        model.transform(x)


def test_a_consensus_keeps_the_estimator_inside_it(tmp_path):
    inner = unmix.NMF(
        solver="mu", beta_loss=1, missing="nan", fixed_components=mixture()[:1]
    )
    x = np.where(mixture() > 2, np.nan, mixture())
    model = unmix.ConsensusNMF(3, estimator=inner, n_init=3).fit(x)
    again = through_file(model, tmp_path)
    np.testing.assert_equal(again.estimator.get_params(), inner.get_params())
    assert np.array_equal(again.transform(x), model.transform(x))


def test_pythons_files_of_version_1_open():
    row = pd.DataFrame([[0.9, 0.4, 0.7, 1.1]], columns=list("abcd"))
    fastica, consensus = (
        unmix.load(HERE / f"version-1/{name}.unmix")
        for name in ("fastica", "consensus")
    )
    assert distance(fastica.transform(row), [[0.46948543, -0.85550747]]) < 1e-7
    assert fastica.whitening_[0, 0] == pytest.approx(0.0621396)
    assert np.array_equal(fastica.w_init, np.eye(2)) and fastica.random_state == 3
    assert distance(consensus.transform(row), [[0.25042478, 0.73328732]]) < 1e-7
    assert consensus.estimator.alpha_W == 0.01 and len(consensus.stability_.starts) == 3
