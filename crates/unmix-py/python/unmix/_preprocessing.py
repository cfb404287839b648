"""Taking new data through the steps that the command took before it fitted a model."""

from typing import Any

from scipy import sparse

from . import _input
from ._native import Model


def prepared(X: Any, model: Model, owner: str, threads: int) -> Any:
    """A `checked` matrix of the model's columns, with their values as it needs them.

    The rows of `X` are samples, even if the command read a transposed file.
    """
    names = list(getattr(X, "columns", [None]))
    names_if_text = names if all(isinstance(name, str) for name in names) else None
    # The columns that are left out of a data frame may hold text.
    x = X if hasattr(X, "iloc") and X.ndim == 2 else _input.checked(X, owner)
    indices = model.locate(x.shape[1], names_if_text)
    if indices != list(range(x.shape[1])):
        x = getattr(x, "iloc", x)[:, indices]
    x = _input.checked(x, owner)
    if not model.changes_values:
        return x
    if not sparse.issparse(x):
        return model.prepared_values(_input.lend(x), threads).reshape(x.shape)
    x = x.tocsr(copy=True)
    x.sum_duplicates()
    x.data = model.prepared_values(_input.lend(x), threads).ravel()
    return x
