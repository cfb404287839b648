"""Every kind of array: the same fit, no copy, and no change to it."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import unmix
from common import distance, every_estimator, mixture
from scipy import sparse


def counts():
    return np.floor(mixture() * 20).clip(0, 120)


def with_wide_indices(x):
    x.indices, x.indptr = x.indices.astype(np.int64), x.indptr.astype(np.int64)
    return x


def untidy(x):
    """Each entry in two halves, with the columns of a row in falling order."""
    tidy = sparse.csr_array(x[:, ::-1])
    indices = x.shape[1] - 1 - np.repeat(tidy.indices, 2)
    return sparse.csr_array(
        (np.repeat(tidy.data / 2, 2), indices, 2 * tidy.indptr), x.shape
    )


def unaligned(x):
    fields = np.zeros(x.shape, [("flag", "u1"), ("value", "f8")])
    fields["value"] = x
    return fields["value"]


def read_only(x):
    x.flags.writeable = False
    return x


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(np.repeat(x, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "read-only": read_only,
    "list": np.ndarray.tolist,
    "masked": np.ma.array,
    **{
        dtype: lambda x, dtype=dtype: x.astype(dtype)
        for dtype in ["u1", "i2", ">i4", "i8", "u8", "f2", ">f8", "longdouble", "O"]
    },
    "frame": pd.DataFrame,
    "nullable frame": lambda x: pd.DataFrame(x).astype("Int64"),
    **{
        kind.__name__: kind
        for kind in [
            sparse.csr_matrix,
            sparse.csc_array,
            sparse.coo_array,
            sparse.lil_matrix,
        ]
    },
    "csr of integers": lambda x: sparse.csr_array(x.astype(int)),
    "csr, 64-bit": lambda x: with_wide_indices(sparse.csr_array(x)),
    "csc, 64-bit": lambda x: with_wide_indices(sparse.csc_matrix(x)),
    "csr, untidy": untidy,
}


@every_estimator
def test_every_form_gives_the_same_fit_and_is_left_unchanged(make):
    reference = make().fit(counts())
    expected = reference.transform(counts())
    for name, form in FORMS.items():
        x = form(counts())
        before = pickle.dumps(vars(x) if sparse.issparse(x) else x, protocol=4)
        assert distance(make().fit_transform(x), expected) < 1e-3, name
        assert distance(reference.transform(x), expected) < 1e-6, name
        if sparse.issparse(x):
            # SciPy caches what it has learnt of a matrix beside the arrays.
            for part, values in pickle.loads(before).items():
                assert not isinstance(values, np.ndarray) or np.array_equal(
                    values, vars(x)[part]
                ), name
        elif not isinstance(x, pd.DataFrame):
            assert pickle.dumps(x, protocol=4) == before, name


@every_estimator
@pytest.mark.parametrize(
    "form", [np.asarray, sparse.csr_array, pd.DataFrame, lambda x: x.astype(">f4")]
)
def test_single_precision_stays_single(make, form):
    x = form(mixture().astype(np.float32))
    model = make()
    weights = model.fit_transform(x)
    results = [
        weights,
        model.transform(x),
        model.components_,
        model.inverse_transform(weights),
    ]
    assert {result.dtype for result in results} == {np.dtype(np.float32)}


@every_estimator
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_not_copied(make, dtype, tmp_path):
    # NumPy reports its allocations to tracemalloc. Rust's own tests bound Rust's.
    x = mixture(2000, 200).astype(dtype)
    np.save(tmp_path / "x.npy", x)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    for form in [x, np.asfortranarray(x), mapped, pd.DataFrame(x), sparse.csr_array(x)]:
        tracemalloc.start()
        make().fit(form).transform(form)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < x.nbytes / 4, type(form)


@every_estimator
def test_results_are_contiguous_and_outlive_the_model(make):
    for rows in [1, 7, 64, 300]:
        weights = make().fit(mixture()).transform(mixture()[:rows])
        expected = make().fit_transform(mixture())[:rows]
        assert weights.flags.f_contiguous and weights.flags.writeable
        assert distance(weights, expected) < 1e-9


def test_a_broadcast_row_is_read_through_its_zero_stride():
    x = np.broadcast_to(np.arange(1.0, 6.0), (40, 5))
    assert unmix.NMF(1).fit(x).relative_error_ < 1e-12


@every_estimator
def test_masked_values_are_not_taken_for_data(make):
    with pytest.raises(ValueError, match="NaN"):
        make().fit(np.ma.masked_greater(mixture(), 2))


@every_estimator
def test_sparse_indices_out_of_range_are_rejected(make):
    x = sparse.csr_array(mixture())
    x.indices[5] = 12
    with pytest.raises(ValueError, match="entry 5"):
        make().fit(x)


@every_estimator
@pytest.mark.parametrize(("dtype", "order"), [("u1", "C"), ("i2", "F"), ("i8", "C")])
def test_mapped_integers_are_converted_as_they_are_read(
    make, dtype, order, tmp_path, monkeypatch
):
    monkeypatch.setattr(unmix._input, "LARGE_MAP", 0)
    x = np.floor(mixture(1500, 200) * 20).clip(0, 120)
    np.save(tmp_path / "x.npy", np.asarray(x, dtype, order))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    tracemalloc.start()
    weights = make().fit_transform(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4
    assert distance(weights, make().fit_transform(np.asarray(x, order=order))) < 1e-9
    part = np.s_[::7, ::-9]
    assert (
        distance(make().fit_transform(mapped[part]), make().fit_transform(x[part]))
        < 1e-3
    )
