"""What every estimator shares: running a fit, publishing its model, and pickling."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Bunch, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _input, _rules
from ._input import Array
from ._native import Model, open_device
from ._preprocessing import prepared
from ._rules import FLAG, NONE, Rule, instance, integer
from ._warnings import warn

RandomState = int | np.random.RandomState | np.random.Generator | None


class Request(NamedTuple):
    """What a fit is asked to do. Mirrors `request.rs`."""

    options: str
    arrays: dict[str, Array]
    names: list[str] | None
    checkpoint: tuple[str, float] | None
    device: str
    threads: int
    progress: Callable[..., None] | None


def _plain(value: Any) -> Any:
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"{value!r} is not plain data")


to_json = json.JSONEncoder(default=_plain).encode
from_json = json.JSONDecoder(object_hook=lambda fields: Bunch(**fields)).decode


# The estimators are dataclasses so that a parameter is declared once, and inherited.
@dataclass(repr=False, eq=False)
class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer round a model that Rust holds."""

    n_components: int | str | None = None
    _: KW_ONLY
    random_state: RandomState = None
    verbose: int = 0
    n_threads: int | None = None

    _rules: ClassVar[dict[str, Rule]] = {
        "n_components": integer(1) | NONE,
        "random_state": integer(0, 2**64 - 1)
        | instance("a RandomState", np.random.RandomState, type(np.random))
        | instance("a Generator", np.random.Generator)
        | NONE,
        "verbose": integer(0) | FLAG,
        "n_threads": integer(1, 1024) | Rule("-1", integer(-1, -1).allows) | NONE,
    }
    # The fewest rows and columns that can be fitted.
    _min_shape: ClassVar[tuple[int, int]] = (1, 1)
    # Attributes that decide `transform`, each with the model's array that an edit
    # replaces, or None if it cannot be edited.
    _defining: ClassVar[dict[str, str | None]] = {"components_": "components"}

    def transform(self, X: Any) -> Any:
        """The weights, sources or factors of each row, from that row alone."""
        return self._apply("transform", self._new_rows(X))

    def inverse_transform(self, X: Any) -> Array:
        """The rows that these weights, sources or factors stand for."""
        return self._apply("inverse_transform", _input.checked(X, self._name))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model to a file, which `unmix.load` of any later release opens."""
        from ._storage import save

        save(self, path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self._missing_mode is not None
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        """The model travels as its file, without the attributes that it gives."""
        if not self.__sklearn_is_fitted__():
            return dict(vars(self))
        self._current_model()
        left_out = {"_published", "_from_model", *self._from_model}
        return {key: value for key, value in vars(self).items() if key not in left_out}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_model" in state:
            self._publish(self._model)

    @property
    def _name(self) -> str:
        return type(self).__name__

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    @property
    def _missing_mode(self) -> str | None:
        """Which entries are missing: None, "nan", or "unstored" too."""
        return None

    @property
    def _checkpoint(self) -> tuple[str, float] | None:
        return None

    @property
    def _device(self) -> str:
        return "cpu"

    @property
    def _threads(self) -> int:
        if self.n_threads is not None:
            return max(int(self.n_threads), 0)
        # This is how joblib, and most schedulers, tell a worker its fraction of the cores.
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return min(int(limit), 1024) if limit.isdecimal() else 0

    @contextmanager
    def _fitting(
        self, X: Any, reset: bool = True, min_shape: tuple[int, int] | None = None
    ) -> Iterator[Any]:
        """Gives the checked data. If the fit fails, the estimator stays as it was."""
        before = dict(vars(self))
        try:
            _rules.check(self, self._rules)
            if reset:
                for name in before:
                    if name.endswith("_") and not name.startswith("_"):
                        delattr(self, name)
                x = _input.checked(X, self._name, min_shape or self._min_shape)
                validate_data(self, X, skip_check_array=True)
                self.n_features_in_: int = x.shape[1]
                self._dtype: str = "float32" if x.dtype == np.float32 else "float64"
                self.seed_ = self._draw_seed()
            else:
                x = self._new_rows(X)
            yield x
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def _draw_seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(2**31))
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _request(self, options: dict[str, Any], **arrays: Any) -> Request:
        """`options` are fields of the crate's `Options`; None leaves the default."""
        if self._device != "cpu" and (message := open_device(self._device)):
            warn(message, RuntimeWarning)
        names = vars(self).get("feature_names_in_")
        return Request(
            to_json({"seed": self.seed_, **options}),
            {k: _input.small(k, v) for k, v in arrays.items() if v is not None},
            None if names is None else list(names),
            self._checkpoint,
            self._device,
            self._threads,
            self._show_progress if self.verbose else None,
        )

    def _show_progress(
        self, start: int, iteration: int, objective: float, seconds: float
    ) -> None:
        if self.verbose > 1 or iteration % 10 == 0:
            print(
                f"[{self._name}] start {start}, iteration {iteration}: "
                f"objective {objective:.7g} after {seconds:.3f} s",
                flush=True,
            )

    def _conclude(self, outcome: Any, expects_convergence: bool = True) -> Any:
        """Takes over the model of a fit, warns, and returns the fit's details."""
        details = from_json(outcome["details"])
        self._publish(outcome["model"])
        self.report_ = details.report
        self.converged_: bool = details.converged
        # scikit-learn counts the iteration that finds a start to be good enough.
        self.n_iter_: int = max(details.report.iterations, 1)
        ending = f"{details.ending} after {details.report.iterations} iterations"
        if self.verbose:
            print(f"[{self._name}] {ending}", flush=True)
        if expects_convergence and not details.converged:
            limits = {"iteration_limit": "max_iter", "time_limit": "time_limit"}
            limit = limits.get(details.report.stop)
            remedy = f"raise {limit} or tol" if limit else "try another random_state"
            message = f"{self._name} did not converge: it {ending}; {remedy}."
            warn(message, ConvergenceWarning)
        for message in outcome["warnings"]:
            warn(f"{self._name}: {message}")
        return details

    def _attributes(self, model: Model) -> dict[str, Any]:
        """The fitted attributes that follow from the model."""
        return model.attributes(self._threads)

    def _publish(self, model: Model) -> None:
        attributes = self._attributes(model)
        for name in {"components_", "mixing_", "whitening_", "mean_"} & set(attributes):
            attributes[name] = np.ascontiguousarray(attributes[name], self._dtype)
        attributes["n_components_"] = len(attributes["components_"])
        if model.preprocessing:
            attributes["preprocessing_"] = from_json(model.preprocessing)
        self.__dict__.update(attributes)
        self.components_: Array
        self._model: Model = model
        self._from_model = list(attributes)
        self._published = {
            name: np.copy(attributes[name])
            for name in self._defining
            if name in attributes
        }

    def _publish_update(self, model: Model) -> None:
        """For a model that carries on from the last, and so needs the same steps."""
        self._publish(model.after(self._model) if "_model" in vars(self) else model)

    def _require_model(self) -> None:
        if "_model" not in vars(self):
            check_is_fitted(self)

    def _current_model(self) -> Model:
        """The model, after any edits: scripts rescale or select `components_`."""
        self._require_model()
        edits = {
            name: np.copy(getattr(self, name))
            for name, published in self._published.items()
            if not np.array_equal(getattr(self, name), published)
        }
        if edits:
            if not all(self._defining[name] for name in edits):
                raise ValueError(f"{', '.join(edits)} of {self._name} cannot be edited")
            arrays = {str(self._defining[name]): edit for name, edit in edits.items()}
            self._adopt_edit(self._model.replaced(arrays))
            self._published = self._published | edits
        return self._model

    def _adopt_edit(self, model: Model) -> None:
        self._model = model

    def _new_rows(self, X: Any) -> Any:
        self._require_model()
        if "_model" in vars(self) and self._model.preprocessing:
            return prepared(X, self._model, self._name, self._threads)
        # `validate_data` is slow, so it is called only to say what is wrong.
        columns, names = (
            getattr(X, "columns", None),
            vars(self).get("feature_names_in_"),
        )
        if columns is not None and (names is None or list(columns) != list(names)):
            validate_data(self, X, reset=False, skip_check_array=True)
        x = _input.checked(X, self._name)
        if columns is None and (names is not None or x.shape[1] != self.n_features_in_):
            validate_data(self, x, reset=False, skip_check_array=True)
        return x

    def _lend(self, x: Any) -> _input.Matrix:
        return _input.lend(x, self._missing_mode)

    def _apply(self, operation: Any, x: Any) -> Array:
        model = self._current_model()
        return model.apply(to_json(operation), self._lend(x), self._threads)
