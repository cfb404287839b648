"""What the non-negative factorisations share: starts, and their kind of result."""

import re
from abc import ABCMeta, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from . import _input, _native
from ._base import Estimator, Request
from ._input import Array
from ._iterative import Iterative, Resumable
from ._rules import NONE, Rule, one_of
from ._warnings import warn

DEVICE = Rule(
    "cpu, gpu or gpu:N",
    lambda name: isinstance(name, str) and bool(re.fullmatch(r"cpu|gpu(:\d+)?", name)),
)

# The rows of a batch need not be whole.
Shape = tuple[float, int]

# Each value of `init`, with its name in Rust.
STARTS = {"nndsvda": "nndsvd-a", "nndsvdar": "nndsvd-ar", "custom": None} | {
    name: name
    for group in [
        ("nndsvd", "nndsvd-margins", "svd-abs", "svd-projection", "pca"),
        ("random", "mean", "random-convex", "spa", "spa-normalized", "vca"),
    ]
    for name in group
}


@dataclass(repr=False, eq=False, kw_only=True)
class Weighted(Estimator):
    """X ≈ WH for data of zero or more, with H as `components_`."""

    def inverse_transform(self, X: Any) -> Array:
        """The rows that these weights stand for: WH."""
        if np.ndim(X) == 1:
            return self.inverse_transform(np.reshape(X, (1, -1))).ravel()
        weights = X.toarray() if sparse.issparse(X) else np.asarray(X)
        return super().inverse_transform(weights)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = not self._clips
        return tags

    @property
    def _clips(self) -> bool:
        return bool(getattr(self, "clip_negative", False))

    @contextmanager
    def _fitting(
        self, X: Any, reset: bool = True, min_shape: tuple[int, int] | None = None
    ) -> Iterator[Any]:
        with (
            super()._fitting(X, reset, min_shape) as x,
            self._translate_negative_data_error(),
        ):
            yield x

    def _apply(self, operation: Any, x: Any) -> Array:
        with self._translate_negative_data_error():
            return super()._apply(operation, x)

    @contextmanager
    def _translate_negative_data_error(self) -> Iterator[None]:
        """Begins the error for negative data with the words that scikit-learn expects."""
        try:
            yield
        except _native.NegativeDataError as error:
            message = f"Negative values in data passed to {self._name}: {error}"
            raise ValueError(message) from None


@dataclass(repr=False, eq=False, kw_only=True)
class NonNegative(Weighted, Iterative, metaclass=ABCMeta):
    """An NMF that is solved from a start."""

    init: str | None = None

    _rules: ClassVar[dict[str, Rule]] = Iterative._rules | {
        "n_components": Iterative._rules["n_components"] | one_of(["auto"]),
        "init": one_of(STARTS) | NONE,
    }

    def fit(self, X: Any, y: None = None, W: Any = None, H: Any = None) -> Self:
        """Learns the components. `W` and `H` are the start if `init="custom"`."""
        self._fit(X, W, H)
        return self

    def fit_transform(
        self, X: Any, y: None = None, W: Any = None, H: Any = None
    ) -> Any:
        """The same as `fit` and then `transform`."""
        x, weights = self._fit(X, W, H)
        return self._apply("transform", x) if self._is_coupled else weights

    @property
    @abstractmethod
    def _family(self) -> str:
        """The JSON of a `FamilyName` of `family.rs`."""

    @abstractmethod
    def _create_request(
        self, shape: Shape, options: dict[str, Any], **start: Any
    ) -> Request:
        """The request for data of this shape, with these options among the others."""

    @property
    def _is_coupled(self) -> bool:
        """Whether the weights of the fit differ from those of `transform`."""
        return False

    def _describe(self, details: Any, arrays: dict[str, Array]) -> None:
        """Sets the attributes that only this kind of fit has."""

    def _fit(self, X: Any, W: Any, H: Any) -> tuple[Any, Array]:
        with self._fitting(X) as x:
            outcome = self._solve(x, *self._starting(x, W, H))
            details, weights = self._conclude(outcome), outcome["arrays"]["weights"]
            # scikit-learn's measure, which for the squared error is ‖X − WH‖.
            self.reconstruction_err_: float = max(2 * details.loss, 0.0) ** 0.5
            self.relative_error_: float = details.relative_error
            if self._is_coupled:
                self.weights_ = weights
            self._describe(details, outcome["arrays"])
            return x, weights

    def _solve(self, x: Any, options: dict[str, Any], start: dict[str, Any]) -> Any:
        request = self._create_request(x.shape, options, **start)
        return _native.fit_nonnegative(self._lend(x), request, self._family)

    def _starting(
        self, x: Any, W: Any, H: Any
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The options that every NMF has, and the caller's start."""
        if self.init != "custom":
            if W is not None or H is not None:
                warn("W and H are ignored unless init='custom'.", RuntimeWarning)
            return self._options(self._get_component_count(x.shape)), {}
        if W is None or H is None:
            raise ValueError("init='custom' needs both W and H")
        start = {"W": _input.small("W", W), "H": _input.small("H", H)}
        if not (start["W"].any() and start["H"].any()):
            raise ValueError("W and H must not be full of zeros")
        rank = (
            len(start["H"])
            if self.n_components == "auto"
            else self._get_component_count(x.shape)
        )
        return self._options(rank), start

    def _options(self, rank: int) -> dict[str, Any]:
        start = STARTS[self.init] if self.init else None
        return {
            "rank": rank,
            "start": start,
            "starts": self.n_init,
            "stop": self._stop_rule(),
        }

    def _get_component_count(self, shape: tuple[int, int]) -> int:
        if self.n_components is None or isinstance(self.n_components, str):
            return self._get_default_component_count(shape)
        return self.n_components

    def _get_default_component_count(self, shape: tuple[int, int]) -> int:
        return min(shape)


@dataclass(repr=False, eq=False, kw_only=True)
class FullBatch(NonNegative, Resumable):
    """An NMF whose fit sees all the rows, and so takes missing values and a device."""

    missing: str | None = None
    device: str = "cpu"

    _rules: ClassVar[dict[str, Rule]] = (
        Resumable._rules
        | NonNegative._rules
        | {
            "missing": one_of(["nan", "unstored"]) | NONE,
            "device": DEVICE,
        }
    )

    def impute(self, X: Any) -> Array:
        """`X` as a dense array, with the model's values where `missing` says it has none.

        A missing value stays NaN in a row or column of which nothing is known.
        """
        return self._apply("impute", self._new_rows(X))

    @property
    def _device(self) -> str:
        return self.device

    @property
    def _missing_mode(self) -> str | None:
        return self.missing
