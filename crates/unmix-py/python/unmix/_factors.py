"""Factor analysis and probabilistic PCA."""

import copy
from abc import ABCMeta, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from operator import index
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils import Bunch

from . import _input, _native
from ._base import Estimator, RandomState, Request, from_json, to_json
from ._input import Array, Matrix
from ._iterative import Iterative
from ._native import Model
from ._rules import FLAG, NONE, Rule, integer, number, one_of

# Each value of a parameter, with its name in Rust.
METHODS = {
    "ml": "maximum_likelihood",
    "em": "em",
    "minres": "minimum_residual",
    "principal-axis": "principal_axis",
}
MISSING = {
    "full-information": "full_information",
    "pairwise": "pairwise",
    "listwise": "listwise",
}
SCORES = {"regression": "posterior_mean", "bartlett": "bartlett"}
# Whether each target rotation is oblique.
TARGETS = {"target": True, "orthogonal-target": False}
# The oblique rotations, each with the name and the usual value of its parameter.
OBLIQUE = {"oblimin": ("gamma", 0), "geomin": ("epsilon", 0.01), "promax": ("power", 4)}


class Source(NamedTuple):
    """Rows of data, or with `samples` a matrix of theirs. Mirrors `factors.rs`."""

    x: Matrix
    samples: int | None


@dataclass(repr=False, eq=False, kw_only=True)
class Latent(Estimator, metaclass=ABCMeta):
    """Normal factors behind the variables, and independent noise in each."""

    random_state: RandomState = 0
    missing: str | None = None
    min_uniqueness: float = 1e-6
    rotation: str | None = None
    rotation_target: Any = None
    rotation_scale: str | None = None
    rotation_parameter: float | None = None
    rotation_n_init: int | None = None
    scores: str = "regression"

    _rules: ClassVar[dict[str, Rule]] = Estimator._rules | {
        "n_components": integer(0) | NONE,
        "missing": one_of(MISSING) | NONE,
        "min_uniqueness": number(1e-8, 1),
        "rotation": one_of(["varimax", "quartimax", *OBLIQUE, *TARGETS]) | NONE,
        "rotation_scale": one_of(["raw", "standardized", "kaiser"]) | NONE,
        "rotation_parameter": number(-100, 10) | NONE,
        "rotation_n_init": integer(1) | NONE,
        "scores": one_of(SCORES),
    }
    _min_shape = (3, 2)
    _defining: ClassVar[dict[str, str | None]] = dict.fromkeys(
        ["components_", "noise_variance_", "mean_"]
    )

    def fit(self, X: Any, y: None = None) -> Self:
        """Fits rows of data."""
        return self._fit(X, None)

    def fit_correlations(self, matrix: Any, n_samples: int) -> Self:
        """Fits the correlation or covariance matrix of `n_samples` rows.

        One triangle may be NaN. The model takes rows after `standardize_by`.
        """
        return self._fit(matrix, n_samples)

    def standardize_by(self, X: Any) -> Self:
        """Takes the means and standard deviations of the variables from `X`."""
        x = self._lend(self._new_rows(X))
        self._publish_update(
            _native.standardised(self._current_model(), x, self._threads)
        )
        return self

    def compare(
        self, X: Any, ranks: Iterable[int], n_samples: int | None = None
    ) -> Bunch:
        """The evidence for each number of factors from the least of `ranks` to the most.

        Returns `candidates`, which `pandas.json_normalize` makes a table of, and
        `suggestions`: the k that each rule picks. With `n_samples`, `X` is a
        correlation or covariance matrix. The estimator is not changed.
        """
        ranks, scratch = [index(rank) for rank in ranks], copy.copy(self)
        if min(ranks, default=0) < 1:
            raise ValueError("ranks must be one or more positive whole numbers")
        with scratch._fitting(X, min_shape=None if n_samples is None else (2, 2)) as x:
            source, request = scratch._source(x, n_samples), scratch._create_request({})
            return from_json(
                _native.compare_factors(source, request, min(ranks), max(ranks))
            )

    def transform(self, X: Any) -> Any:
        """The factor scores of each row, from the values that it has."""
        operation = {"scores": SCORES[self.scores]}
        scores = self._apply(operation, self._new_rows(X))
        return scores[:, : len(self.components_)]

    def score_samples(self, X: Any) -> Array:
        """The log-likelihood of each row."""
        return self._apply("log_likelihoods", self._new_rows(X))

    def score(self, X: Any, y: None = None) -> float:
        """The mean log-likelihood of the rows."""
        return float(self.score_samples(X).mean())

    def get_covariance(self) -> Array:
        """The covariance matrix that the model implies."""
        return _native.implied(self._current_model(), False, self._threads)

    def get_precision(self) -> Array:
        """Its inverse."""
        return _native.implied(self._current_model(), True, self._threads)

    @property
    def adequacy_(self) -> Any:
        """Found on demand, since it inverts the correlation matrix."""
        if self.correlations_ is None:
            return None
        return from_json(
            _native.adequacy(self.correlations_, self.n_samples_, self._threads)
        )

    @property
    def _missing_mode(self) -> str | None:
        return None if self.missing is None else "nan"

    @abstractmethod
    def _extraction(self) -> tuple[dict[str, Any], Any]:
        """The options that tell the models apart, and any first noise variances."""

    def _source(self, x: Any, n_samples: int | None) -> Source:
        if n_samples is None:
            return Source(self._lend(x), None)
        if not integer(3).allows(n_samples):
            raise ValueError(f"n_samples must be 3 or more, not {n_samples!r}")
        return Source(_input.lend(_input.small("the matrix", x)), n_samples)

    def _create_request(self, options: dict[str, Any], **matrices: Any) -> Request:
        specific, noise = self._extraction()
        common = {
            "missing": self.missing and MISSING[self.missing],
            "min_uniqueness": self.min_uniqueness,
            "lenient": True,
        }
        noise = None if noise is None else np.reshape(noise, (1, -1))
        return self._request(
            common | specific | options, noise_variance=noise, **matrices
        )

    def _validate_target(self) -> Any:
        """Returns `rotation_target`, if it suits the rotation and the variables' names."""
        target = self.rotation_target
        if (self.rotation in TARGETS) != (target is not None):
            raise ValueError(
                f"rotation_target must be given if and only if rotation is one of {[*TARGETS]}"
            )
        names = list(vars(self).get("feature_names_in_", []))
        rows = list(target.index) if hasattr(target, "loc") else []
        if names and any(isinstance(row, str) for row in rows) and rows != names:
            raise ValueError(
                "the rows of rotation_target must name the columns of X in the same order; "
                "pass rotation_target.loc[X.columns]"
            )
        return target

    def _rotation(self) -> tuple[str | None, dict[str, Any] | None]:
        """The criterion, and the changes to its defaults."""
        if self.rotation is None:
            return None, None
        criterion: Any = self.rotation
        scale, changes = self.rotation_scale, {"starts": self.rotation_n_init}
        if self.rotation in OBLIQUE:
            name, usual = OBLIQUE[self.rotation]
            given = self.rotation_parameter
            criterion = {self.rotation: {name: usual if given is None else given}}
        elif self.rotation in TARGETS:
            criterion = {"target": {"is_oblique": TARGETS[self.rotation]}}
        elif scale is None:
            scale = "raw"  # As scikit-learn does it.
        if scale is not None:
            changes |= {"kaiser": scale == "kaiser", "raw": scale == "raw"}
        return to_json(criterion), changes

    def _fit(self, X: Any, n_samples: int | None) -> Self:
        with self._fitting(X, min_shape=None if n_samples is None else (2, 2)) as x:
            max_count = min(x.shape)
            self._factors = (
                max_count
                if self.n_components is None
                else min(int(self.n_components), max_count)
            )
            criterion, rotation = self._rotation()
            request = self._create_request(
                {"factors": self._factors, "rotation": rotation},
                rotation_target=self._validate_target(),
            )
            outcome = _native.fit_factors(
                self._source(x, n_samples), request, criterion
            )
            details = self._conclude(outcome)
            self.n_samples_: int = details.samples
            self.loglike_ = self._likelihoods(details.samples * details.log_likelihood)
            self.correlations_ = outcome["arrays"].get("correlations")
            self.fit_indices_ = details.indices
            self.aic_, self.bic_, self.rmsr_ = details.aic, details.bic, details.rmsr
            self.thresholds_ = details.thresholds
        return self

    def _likelihoods(self, last: float) -> list[float]:
        """The log-likelihood of all the rows after each iteration, if it is known."""
        return [last]

    def _attributes(self, model: Model) -> dict[str, Any]:
        attributes = super()._attributes(model)
        # For k = 0, Rust's model has one empty factor.
        if vars(self).get("_factors") == 0:
            for name in ("components_", "explained_variance_ratio_"):
                attributes[name] = attributes[name][:0]
            for name in ("loadings_", "structure_"):
                attributes[name] = attributes[name][:, :0]
            attributes["factor_correlations_"] = np.empty((0, 0))
        return attributes


@dataclass(repr=False, eq=False, kw_only=True)
class FactorAnalysis(Latent, Iterative):
    """Factor analysis, in place of `sklearn.decomposition.FactorAnalysis`.

    Parameters
    ----------
    n_components : int or None
        k. By default, and at most, the shorter side of the data.
    method : "ml", "em", "minres" or "principal-axis"
    rotation : None, "varimax", "quartimax", "oblimin", "geomin" or "promax"
        Or "target" or "orthogonal-target", with a `rotation_target`.
    rotation_target : array of shape (n_features, n_components), or None
        The loadings to rotate toward, with NaN for those that are free.
    rotation_scale : "raw", "standardized", "kaiser" or None
        Which loadings are made simple: those in the variables' units, the standardised
        ones, or those of unit length. None is "raw" for scikit-learn's two rotations,
        "kaiser" for promax, and otherwise "standardized".
    rotation_parameter, rotation_n_init
        Oblimin's γ, geomin's ε or promax's power; and the rotation's starts.
    missing : None, "full-information", "pairwise" or "listwise"
        What to do about NaN. None rejects it.
    ordinal : bool
        Analyses the polychoric correlations of ordered categories.
    scores : "regression" or "bartlett"
        What `transform` returns.
    min_uniqueness : float
        The least fraction of a variable's variance that is its own.
    noise_variance_init : array of shape (n_features,), or None
        The first start.
    copy, svd_method, iterated_power
        Have no effect.
    n_init, tol, max_iter, time_limit, random_state, verbose, n_threads
        As for `NMF`. None takes the method's own `tol` and `max_iter`.

    Attributes
    ----------
    components_, noise_variance_, mean_, scale_ : arrays
        In the variables' units. `components_` has a row for each factor.
    loadings_, structure_, uniquenesses_, communalities_ : arrays
        Of the standardised variables, with a row for each.
    factor_correlations_, explained_variance_ratio_ : arrays
    fit_indices_, adequacy_ : Bunch or None
        χ² (`test`), `rmsea`, `rmsea_interval` and `tli`; `kmo` and `sphericity`.
    aic_, bic_, rmsr_ : float or None
    correlations_, thresholds_
        What was analysed, unless there are more variables than rows.
    loglike_, n_samples_, n_iter_, converged_, report_, seed_
    """

    method: str = "ml"
    ordinal: bool = False
    noise_variance_init: Any = None
    copy: bool = True
    svd_method: str = "randomized"
    iterated_power: int = 3

    _rules = (
        Iterative._rules
        | Latent._rules
        | {
            "method": one_of(METHODS),
            "ordinal": FLAG,
            "copy": FLAG,
            "svd_method": one_of(["randomized", "lapack"]),
            "iterated_power": integer(0),
        }
    )

    def _extraction(self) -> tuple[dict[str, Any], Any]:
        options = {
            "method": METHODS[self.method],
            "ordinal": self.ordinal,
            "starts": self.n_init,
        }
        return options | self._stop_rule(), self.noise_variance_init

    def _likelihoods(self, last: float) -> list[float]:
        if self.method not in ("ml", "em"):
            return [last]
        # The objective is the negated mean, but for a constant.
        history = self.report_.history[-self.n_iter_ :]
        return [last + self.n_samples_ * (history[-1] - value) for value in history]


@dataclass(repr=False, eq=False, kw_only=True)
class PPCA(Latent):
    """Probabilistic PCA: factor analysis with one noise variance for all variables.

    It has a closed form, and depends on the variables' units. `noise_variance_` is a
    number. The other attributes, and the parameters, are those of `FactorAnalysis`.
    """

    def _extraction(self) -> tuple[dict[str, Any], Any]:
        return {"method": "ppca"}, None

    def _attributes(self, model: Model) -> dict[str, Any]:
        attributes = super()._attributes(model)
        attributes["noise_variance_"] = float(attributes["noise_variance_"].mean())
        return attributes
