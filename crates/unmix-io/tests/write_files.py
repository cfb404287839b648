"""Writes files with the usual libraries into a directory, and lists their contents."""

import gzip
import itertools
import json
import sys
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pyedflib
from PIL import Image
from scipy import io, sparse
from scipy.io import wavfile
from spectral.io import envi

DIRECTORY = Path(sys.argv[1])
RANDOM = np.random.default_rng(0)
CASES = []


def case(name, values, tolerance=0.0, rows=None, columns=None, frequency=None):
    """Notes what a file will hold, and returns its path."""
    values = np.asarray(values, float)
    CASES.append(
        {
            "path": str(DIRECTORY / name),
            "shape": values.shape,
            "values": [None if np.isnan(v) else v for v in values.ravel()],
            "tolerance": tolerance,
            "rows": rows,
            "columns": columns,
            "frequency": frequency,
        }
    )
    return str(DIRECTORY / name)


def tables():
    x = RANDOM.normal(size=(12, 4)) * [1, 1e-7, 1e9, 100]
    np.savetxt(case("savetxt.txt", x), x)
    np.savetxt(
        case("savetxt.csv.gz", x, columns=[*"abcd"]), x, "%.17g", ",", header="a,b,c,d"
    )
    x[3, 1] = np.nan
    rows, columns = [f'é, "{i}"' for i in range(12)], ["a b", "c,d", "µ", "e;f"]
    frame = pd.DataFrame(x, rows, columns)
    for name, options in {
        "plain.csv": {},
        "packed.csv.gz": {},
        "tabs.tsv": {"sep": "\t", "na_rep": "NA"},
        "german.csv": {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"},
        "unicode.txt": {"sep": "\t", "encoding": "utf-16", "lineterminator": "\r\n"},
        "quoted.csv": {"quoting": 1},
        "like-r.csv": {"quoting": 2, "index_label": False},
    }.items():
        frame.to_csv(case(name, x, rows=rows, columns=columns), **options)
    frame.to_csv(case("no-index.csv", x, columns=columns), index=False)
    numbers = [str(i) for i in range(12)]
    frame.reset_index(drop=True).to_csv(case("index.csv", x, rows=numbers))


def arrays():
    counts = RANDOM.poisson(0.7, (6, 5))
    for kind, order in itertools.product(["u1", ">i2", "i8", "f2", ">f4", "f8"], "CF"):
        name = f"{kind.replace('>', 'big-')}-{order}.npy"
        np.save(case(name, counts), counts.astype(kind, order))
    for layout, packed in itertools.product(["csr", "csc", "coo"], [False, True]):
        matrix = sparse.coo_array(counts).asformat(layout)
        sparse.save_npz(case(f"{layout}-{packed}.npz", counts), matrix, packed)


def markets():
    x = RANDOM.normal(size=(5, 5)) * RANDOM.integers(2, size=(5, 5))
    for symmetry, values in {
        "general": x[:4],
        "symmetric": x + x.T,
        "skew-symmetric": x - x.T,
    }.items():
        for form in (np.array, sparse.csr_array, sparse.csc_array):
            path = case(f"{symmetry}-{form.__name__}.mtx", values)
            io.mmwrite(path, form(values), comment="two\nlines", symmetry=symmetry)
    io.mmwrite(case("pattern.mtx", x != 0), sparse.coo_array(x), field="pattern")

    counts = RANDOM.poisson(1.0, (7, 4))
    cells, genes = [f"AC{i}-1" for i in range(7)], ["CD4", "LYZ", "NA"]
    directory = Path(case("cells", counts[:, :3], rows=cells, columns=genes))
    directory.mkdir()
    with gzip.open(directory / "matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.csc_array(counts.T.astype(np.uint32)))
    kinds = ["Gene Expression"] * 3 + ["Antibody Capture"]
    features = {"id": ["E1", "E2", "E3", "P"], "name": [*genes, "CD3"], "kind": kinds}
    for name, table in {"features": features, "barcodes": cells}.items():
        pd.DataFrame(table).to_csv(
            directory / f"{name}.tsv.gz", sep="\t", header=False, index=False
        )


def cubes():
    cube = RANDOM.integers(1, 200, (3, 4, 5))
    cube[1, 2] = 255
    pixels = np.delete(cube.reshape(12, 5), 6, 0)[:, [0, 1, 3, 4]]
    fields = {
        "wavelength": [400.5, 500, 600, 700, 800],
        "bbl": [1, 1, 0, 1, 1],
        "data ignore value": 255,
        "reflectance scale factor": 4,
        "description": "two = lines,\nof text",
    }
    kinds = ["u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
    for kind, layout, order in itertools.product(kinds, ["bsq", "bil", "bip"], [0, 1]):
        path = case(
            f"{kind}-{layout}-{order}.hdr",
            pixels / 4,
            columns=["400.5", "500", "700", "800"],
        )
        envi.save_image(
            path, cube, dtype=kind, interleave=layout, byteorder=order, metadata=fields
        )
    spectra, names = RANDOM.random((2, 5), np.float32), ["soil", "dry grass"]
    library = envi.SpectralLibrary(spectra, {"spectra names": names}, None)
    library.save(case("library.hdr", spectra, rows=names).removesuffix(".hdr"))


def sounds():
    x = RANDOM.integers(-128, 128, (50, 3)) / 128
    for name, stored in {
        "u1": (x * 128 + 128).astype("u1"),
        "i2": (x * 2**15).astype("i2"),
        "i4": (x * 2**31).astype("i4"),
        "f4": x.astype("f4"),
        "f8": x,
    }.items():
        wavfile.write(case(f"{name}.wav", x, frequency=8000), 8000, stored)


def biosignals():
    x, labels = RANDOM.uniform(-90, 290, (64, 3)), ["EEG Fz", "Cz", "EOG"]
    for name, kind, bits in [
        ("plain.edf", pyedflib.FILETYPE_EDF, 16),
        ("plus.edf", pyedflib.FILETYPE_EDFPLUS, 16),
        ("plain.bdf", pyedflib.FILETYPE_BDF, 24),
        ("plus.bdf", pyedflib.FILETYPE_BDFPLUS, 24),
    ]:
        path = case(name, x, 401 / 2**bits, columns=labels, frequency=16)
        top = 2 ** (bits - 1)
        headers = pyedflib.highlevel.make_signal_headers(
            labels,
            sample_frequency=16,
            physical_min=-100,
            physical_max=300,
            digital_min=-top,
            digital_max=top - 1,
        )
        pyedflib.highlevel.write_edf(path, x.T.copy(), headers, file_type=kind)
    signals = [
        edfio.EdfSignal(v, 32, label=n) for v, n in zip(x.T, labels, strict=True)
    ]
    slow = edfio.EdfSignal(np.arange(4.0), 2, label="SpO2")
    notes = [edfio.EdfAnnotation(0.5, None, "blink")]
    recording = edfio.Edf([slow, *signals], data_record_duration=0.5, annotations=notes)
    recording.write(case("edfio.edf", x, 401 / 2**16, columns=labels, frequency=32))


def images():
    colours = RANDOM.integers(1, 256, (2, 3, 5, 4), np.uint8)
    colours[0, 0, 0, 3] = 0
    for mode in ["1", "L", "LA", "I;16", "P", "RGB", "RGBA"]:
        pictures, rows = [], []
        for pixels in colours:
            picture = Image.fromarray(pixels)
            if mode == "I;16":
                picture = Image.fromarray(pixels[..., 0].astype(np.uint16) * 251)
                levels = np.array(picture) / 65535
            else:
                picture = (picture if "A" in mode else picture.convert("RGB")).convert(
                    mode
                )
                levels = (
                    np.array(picture.convert("L" if mode in "1 LA" else "RGB")) / 255
                )
            if "A" in mode:
                levels[pixels[..., 3] == 0] = np.nan
            pictures.append(picture)
            rows.append(levels.ravel())
        names = ["9.png", "10.png"]
        directory = Path(case(f"images-{mode}", rows, 1e-7, rows=names))
        directory.mkdir()
        for name, picture in zip(names, pictures, strict=True):
            picture.save(directory / name)


for write in (tables, arrays, markets, cubes, sounds, biosignals, images):
    write()
(DIRECTORY / "cases.json").write_text(json.dumps(CASES))
