"""The examples in the manual run."""

import re
import runpy
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pytest
from common import command, mixture, recording
from scipy import io, sparse
from scipy.io import wavfile
from spectral.io import envi

DOCS = Path(__file__).parents[3] / "docs"
PAGE = (DOCS / "python.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("index", range(PAGE.count("```python")))
def test_an_example_runs_and_prints(index, tmp_path, monkeypatch, capsys):
    code = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[index]
    (tmp_path / "example.py").write_text(code, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    runpy.run_path("example.py")
    assert capsys.readouterr().out


def write_the_files_that_the_commands_name():
    rng, pixels = np.random.default_rng(0), mixture(144, 50, 6)
    counts = sparse.csr_array(rng.poisson(pixels))
    for name in ("counts", "new-counts", "cells"):
        sparse.save_npz(name, counts)
    for name in ("faces", "pixels", "huge"):
        np.save(name, pixels)
    words = "".join(f"w{column}\n" for column in range(50))
    Path("vocabulary.txt").write_text(words)
    for directory in map(Path, ["filtered_feature_bc_matrix", "other-sample"]):
        directory.mkdir()
        io.mmwrite(directory / "matrix.mtx", counts.T)
        (directory / "genes.tsv").write_text(re.sub(r"(.+)", r"\1\t\1", words))
        (directory / "barcodes.tsv").write_text("".join(f"c{i}\n" for i in range(144)))
    pd.DataFrame(pixels).add_prefix("band_").to_csv("spectra.csv")
    np.savetxt("library.csv", pixels[:4], delimiter=",")
    envi.save_image("cube.hdr", pixels.reshape(12, 12, 50))

    traits = np.repeat(rng.normal(size=(400, 5)), 3, axis=1)
    levels = np.digitize(traits + rng.normal(size=(400, 15)), [-1, 0, 1])
    answers = pd.DataFrame(levels).add_prefix("q")
    answers.to_csv("answers.csv")
    answers.corr().to_csv("correlations.csv")

    signals = recording("LLLLLL")[0].astype(np.float32).T
    wavfile.write("left.wav", 8000, signals[0])
    wavfile.write("right.wav", 8000, signals[1])
    channels = zip(signals, ["Fz", "Cz", "Pz", "O1", "O2", "ECG"])
    edfio.Edf([edfio.EdfSignal(x, 100, label=name) for x, name in channels]).write(
        "eeg.edf"
    )


def test_every_command_runs(tmp_path, monkeypatch):
    """But for those that need a GPU or MPI, which have suites of their own."""
    monkeypatch.chdir(tmp_path)
    write_the_files_that_the_commands_name()
    manual = "".join(
        page.read_text(encoding="utf-8") for page in sorted(DOCS.glob("*.md"))
    )
    lines = re.findall(r"^unmix (.*)", manual.replace(" && ", "\n"), re.MULTILINE)
    scripts = "".join(re.findall(r"```sh\n(.*?)```", manual, re.DOTALL))
    lines = [line for line in lines if line in scripts and "--device" not in line]
    assert len(lines) > 20
    for line in lines:
        command(line + " --overwrite" * (" -o " in line))
