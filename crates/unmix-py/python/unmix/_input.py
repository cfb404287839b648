"""From what users pass to what Rust borrows, with a copy only where it takes one."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

Array: TypeAlias = NDArray[Any]
# By rows?, shape, (offsets, indices), values.
Compressed: TypeAlias = tuple[bool, tuple[int, int], tuple[Array, Array], Array]
# The values, whether they may be larger than memory, and which of them are missing.
Matrix: TypeAlias = tuple[Array | Compressed, bool, str | None]

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
LARGE_MAP = 1 << 26


def checked(x: Any, owner: str, min_shape: tuple[int, int] = (1, 1)) -> Any:
    """A dense, CSR or CSC matrix of floats, with at least the shape `min_shape`.

    Its values are not looked at: Rust does that in a pass that it makes anyway. Mapped
    integers stay as they are, for Rust to convert as it reads.
    """
    if isinstance(x, np.ma.MaskedArray):
        # The values under a mask are not data.
        x = np.ma.filled(x if x.dtype.kind in "fc" else x.astype(float), np.nan)
    elif (
        hasattr(x, "iloc")
        and x.ndim == 2
        and set(x.dtypes) in ({FLOATS[0]}, {FLOATS[1]})
    ):
        x = x.to_numpy()
    is_dense = type(x) in (np.ndarray, np.memmap)
    if is_dense and x.dtype.kind == "f" and not x.dtype.isnative:
        x = x.astype(x.dtype.newbyteorder())
    # `check_array` takes longer than a small transform does.
    if is_dense or sparse.issparse(x) and x.format in ("csr", "csc"):
        is_enough = (
            x.ndim == 2 and x.shape[0] >= min_shape[0] and x.shape[1] >= min_shape[1]
        )
        is_streamed = type(x) is np.memmap and x.dtype.kind in "iu" and x.dtype.isnative
        if is_enough and (x.dtype in FLOATS or is_streamed):
            return x
    return check_array(
        x,
        accept_sparse=("csr", "csc"),
        dtype=list(FLOATS),
        ensure_all_finite=False,
        ensure_min_samples=min_shape[0],
        ensure_min_features=min_shape[1],
        estimator=owner,
        input_name="X",
    )


def lend(x: Any, missing_values: str | None = None) -> Matrix:
    """A `checked` matrix in the form that Rust takes."""
    # joblib maps even small arrays, and a working copy of those does no harm.
    return (
        _storage(x),
        isinstance(x, np.memmap) and x.nbytes > LARGE_MAP,
        missing_values,
    )


def _storage(x: Any) -> Array | Compressed:
    if isinstance(x, np.ndarray):
        return x if x.flags.aligned else x.copy()
    index = np.int32 if x.indptr.dtype == x.indices.dtype == np.int32 else np.int64
    # SciPy allows unused room after the last entry.
    offsets, indices, values = (
        np.require(part, dtype, ["C", "A"])
        for part, dtype in [
            (x.indptr, index),
            (x.indices[: x.nnz], index),
            (x.data[: x.nnz], x.dtype),
        ]
    )
    return x.format == "csr", x.shape, (offsets, indices), values


def small(name: str, values: Any) -> Array:
    """A matrix among the options, such as a start, as dense `float64`."""
    values = values.toarray() if sparse.issparse(values) else values
    array = np.require(np.asarray(values, np.float64), requirements=["A"])
    if array.ndim != 2:
        raise ValueError(f"{name} must have two dimensions, not shape {array.shape}")
    return array
