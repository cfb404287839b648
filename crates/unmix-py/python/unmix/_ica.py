"""Independent component analysis."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from . import _input, _native
from ._input import Array
from ._iterative import Resumable
from ._native import Model
from ._rules import NONE, Rule, instance, integer, one_of
from ._warnings import warn

# Each value of `fun`, with its name in Rust.
CONTRASTS = {"logcosh": "log_cosh", "exp": "exp", "cube": "cube"}
LIKELIHOODS = ("picard", "infomax", "plain-infomax")


@dataclass(repr=False, eq=False, kw_only=True)
class Separation(Resumable):
    """X ≈ mean + S·mixingᵀ."""

    rank: int | None = None

    _rules = Resumable._rules | {"rank": integer(1) | NONE}
    _min_shape = (2, 1)
    _defining: ClassVar[dict[str, str | None]] = {
        "components_": "unmixing",
        "mixing_": "mixing",
        "mean_": "mean",
    }

    def remove(self, X: Any, components: Iterable[int]) -> Array:
        """`X` less these sources. Whatever the model does not explain is kept."""
        chosen = list(components)
        if not all(map(integer(0).allows, chosen)):
            raise ValueError(f"components must be numbers from 0 up, not {chosen}")
        return self._apply({"remove": chosen}, self._new_rows(X))

    def _separate(
        self, x: Any, options: dict[str, Any], contrast: Any = None, **start: Any
    ) -> None:
        common = {
            "components": self.n_components,
            "rank": self.rank,
            "starts": self.n_init,
        }
        request = self._request(common | self._stop_rule() | options, **start)
        outcome = _native.fit_ica(self._lend(x), request, contrast)
        self.n_samples_: int = x.shape[0]
        self.rank_: int = self._conclude(outcome).rank
        self.stability_ = outcome["arrays"].get("stability")
        if self.n_components not in (None, len(self.components_)):
            message = (
                f"n_components={self.n_components} cannot be had from these data, "
                f"and was taken as {len(self.components_)}."
            )
            warn(message)


@dataclass(repr=False, eq=False, kw_only=True)
class ICA(Separation):
    """Independent component analysis by Picard, FastICA, Infomax, JADE or SOBI.

    Parameters
    ----------
    n_components : int or None
        The number of sources. By default, and at most, the rank of the data.
    method : str
        "picard-o", "picard", "infomax", "plain-infomax", "fastica", "deflation", "jade",
        or "sobi", which is for time series whose spectra differ.
    density : "extended", "logistic" or "sech"
        Of the sources, for "picard" and the two Infomaxes. Only the first suits flat ones.
    fun : "logcosh", "exp" or "cube"
        The contrast of "fastica" and "deflation".
    n_lags : int
        For "sobi". At most a third of the samples are used.
    rank : int or None
        The number of independent directions in the data, if it is not to be detected.
    unmixing_init : array of shape (n_components, n_features), or None
        The first start, such as the `components_` of an earlier fit.
    n_init, tol, max_iter, time_limit, checkpoint, checkpoint_interval
    random_state, verbose, n_threads
        As for `NMF`. None takes the method's own `tol` and `max_iter`.

    Attributes
    ----------
    components_, mixing_, mean_ : arrays
        The unmixing matrix, its inverse, and the channels' means.
    explained_variance_ratio_, kurtosis_ : arrays of shape (n_components_,)
    stability_ : array of shape (n_components_,), or None
        With `n_init` above 1, how well the other starts found each source.
    rank_, n_samples_, n_iter_, converged_, report_, seed_
    """

    method: str = "picard-o"
    density: str = "extended"
    fun: str = "logcosh"
    n_lags: int = 100
    unmixing_init: Any = None

    _rules = Separation._rules | {
        "method": one_of(
            ["picard-o", *LIKELIHOODS, "fastica", "deflation", "jade", "sobi"]
        ),
        "n_lags": integer(1),
        "density": one_of(["extended", "logistic", "sech"]),
        "fun": one_of(CONTRASTS),
    }

    def fit(self, X: Any, y: None = None) -> Self:
        """Finds the sources. Rows are samples and columns are channels."""
        with self._fitting(X) as x:
            name = self.method.replace("-", "_").replace("fastica", "fast_ica")
            solver: Any = name
            if self.method in LIKELIHOODS:
                solver = {name: self.density}
            elif self.method in ("fastica", "deflation"):
                solver = {name: CONTRASTS[self.fun]}
            elif self.method == "sobi":
                solver = {name: {"lag_count": self.n_lags}}
            self._separate(x, {"solver": solver}, unmixing=self.unmixing_init)
        return self

    def _attributes(self, model: Model) -> dict[str, Any]:
        attributes = super()._attributes(model)
        # It is exact only for uncorrelated sources, which not every method gives.
        del attributes["whitening_"]
        return attributes


@dataclass(repr=False, eq=False, kw_only=True)
class FastICA(Separation):
    """The fixed-point algorithm, in place of `sklearn.decomposition.FastICA`.

    Parameters
    ----------
    n_components : int or None
        The number of sources. By default, and at most, the rank of the data.
    algorithm : "parallel" or "deflation"
    whiten : "unit-variance", "arbitrary-variance" or False
        The second gives sources of unit norm. False takes the data to be white.
    fun : "logcosh", "exp", "cube" or a function
        A function gets a block of values with a row for each source, and `fun_args`.
        It returns g of each value, and the mean of g′ for each row.
    fun_args : dict or None
        For "logcosh", `{"alpha": a}` with a from 1 to 2.
    w_init : array of shape (n_components, n_components), or None
        The first start, as a matrix that applies to the white principal components.
    whiten_solver : "svd" or "eigh"
        Has no effect.
    rank, n_init, tol, max_iter, time_limit, checkpoint, checkpoint_interval
    random_state, verbose, n_threads
        As for `ICA`.

    Attributes
    ----------
    whitening_ : array of shape (n_components_, n_features_in_)
        To the principal components of unit norm. The others are those of `ICA`.
    """

    algorithm: str = "parallel"
    whiten: str | bool = "unit-variance"
    fun: str | Callable[..., tuple[Any, Any]] = "logcosh"
    fun_args: dict[str, Any] | None = None
    w_init: Any = None
    whiten_solver: str = "svd"
    tol: float | None = 1e-8
    max_iter: int | None = 1000

    _rules = Separation._rules | {
        "algorithm": one_of(["parallel", "deflation"]),
        "whiten": one_of(["unit-variance", "arbitrary-variance"])
        | Rule("False", lambda value: value is False or value is np.False_),
        "fun": one_of(CONTRASTS) | Rule("a function", callable),
        "fun_args": instance("a dict", dict) | NONE,
        "whiten_solver": one_of(["svd", "eigh"]),
    }

    def fit(self, X: Any, y: None = None) -> Self:
        """Finds the sources. Rows are samples and columns are channels."""
        with self._fitting(X) as x:
            name = "fast_ica" if self.algorithm == "parallel" else "deflation"
            alpha = (
                (self.fun_args or {}).get("alpha") if self.fun == "logcosh" else None
            )
            if alpha is not None and not 1 <= alpha <= 2:
                raise ValueError(f"alpha must be in [1,2], not {alpha!r}")
            options = {
                "solver": {
                    name: "log_cosh" if callable(self.fun) else CONTRASTS[self.fun]
                },
                "already_white": not self.whiten,
                "steepness": alpha,
            }
            self._whiten = self.whiten
            contrast = self._derivatives if callable(self.fun) else None
            self._separate(x, options, contrast, rotation=self.w_init)
            if self.whiten == "arbitrary-variance":
                exact, norm = self._model.attributes(self._threads), x.shape[0] ** 0.5
                scaled = {
                    "unmixing": exact["components_"] / norm,
                    "mixing": exact["mixing_"] * norm,
                }
                self._publish(self._model.replaced(scaled))
        return self

    def transform(self, X: Any, copy: bool = True) -> Any:
        """The sources of each row. `X` is left as it is, whatever `copy` says."""
        return self._apply("transform", self._new_rows(X))

    def inverse_transform(self, X: Any, copy: bool = True) -> Array:
        """The recording that these sources give."""
        return super().inverse_transform(X)

    def _derivatives(self, sources: Array) -> tuple[Array, list[float]]:
        assert callable(self.fun)
        values, slopes = self.fun(sources, **(self.fun_args or {}))
        if np.shape(values) != sources.shape:
            raise ValueError("fun must return an array of the shape that it was given")
        means = np.reshape(slopes, (len(sources), -1)).mean(axis=1)
        return _input.small("the value of fun", values), means.tolist()

    def _attributes(self, model: Model) -> dict[str, Any]:
        attributes = super()._attributes(model)
        if not self._whiten:
            del attributes["whitening_"], attributes["mean_"]
        elif self._whiten == "unit-variance":
            attributes["whitening_"] /= self.n_samples_**0.5
        return attributes
