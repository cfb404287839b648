"""Orthogonal NMF."""

from dataclasses import dataclass
from typing import Any

from ._base import Request, to_json
from ._input import Array
from ._iterative import Targeted
from ._nmf import loss_option
from ._nonnegative import FullBatch, Shape
from ._rules import FLAG, NONE, integer, number, one_of

SOLVERS = (
    "alternation",
    "penalty",
    "gradient",
    "adagrad",
    "adam",
    "lagrangian",
    "multiplicative",
)


@dataclass(repr=False, eq=False, kw_only=True)
class OrthogonalNMF(FullBatch, Targeted):
    """NMF in which one factor is orthogonal: clusters of rows, or disjoint parts.

    Parameters
    ----------
    n_components : int or None
        k. By default the shorter side of the data.
    orthogonal : "weights" or "components"
        The first gives each row one component, and the second each column.
    soft : float or None
        Penalises overlap instead of forbidding it, with a strength from 0 to 1.
    beta_loss : "frobenius" or "kullback-leibler"
    solver : str or None
        "alternation", "penalty", "gradient", "adagrad", "adam", "lagrangian" or
        "multiplicative". None chooses one that suits the other parameters.
    batch_size : int or None
        Makes a gradient solver step on this many rows at a time.
    l2 : float
        A penalty that is free of units.
    init, clip_negative, n_init, tol, max_iter, time_limit, error_target, factor_change
    missing, device, checkpoint, checkpoint_interval, random_state, verbose, n_threads
        As for `NMF`.

    Attributes
    ----------
    labels_ : array of integers
        The cluster of each row, or of each column if the components are orthogonal. It
        is -1 where no component explains anything.
    orthogonality_error_ : float
        ‖WᵀW − I‖ or ‖HHᵀ − I‖.
    weights_ : array of shape (n_samples, n_components_)
        For a soft fit only: its own weights, which the penalty keeps apart.
    components_, reconstruction_err_, relative_error_, n_iter_, converged_, report_
        As for `NMF`, but it is the orthogonal factor that has unit norms.
    """

    orthogonal: str = "weights"
    soft: float | None = None
    beta_loss: str | float = "frobenius"
    solver: str | None = None
    batch_size: int | None = None
    l2: float = 0.0
    clip_negative: bool = False

    _rules = (
        Targeted._rules
        | FullBatch._rules
        | {
            "orthogonal": one_of(["weights", "components"]),
            "soft": number(0, 1) | NONE,
            "beta_loss": one_of(["frobenius", "kullback-leibler"]) | integer(1, 2),
            "solver": one_of(SOLVERS) | NONE,
            "batch_size": integer(1) | NONE,
            "l2": number(),
            "clip_negative": FLAG,
        }
    )

    def predict(self, X: Any) -> Array:
        """The component that explains most of each row, or -1 if none explains any."""
        return self._apply("predict", self._new_rows(X))

    def fit_predict(self, X: Any, y: None = None) -> Array:
        """The same as `fit` and then `predict`."""
        return self.fit(X).predict(X)

    @property
    def _is_coupled(self) -> bool:
        return self.soft is not None

    @property
    def _family(self) -> str:
        return to_json("orthogonal")

    def _create_request(
        self, shape: Shape, options: dict[str, Any], **start: Any
    ) -> Request:
        names = ("orthogonal", "soft", "solver", "batch_size", "l2", "clip_negative")
        specific = {name: getattr(self, name) for name in names}
        return self._request(
            options | specific | {"loss": loss_option(self.beta_loss)}, **start
        )

    def _describe(self, details: Any, arrays: dict[str, Array]) -> None:
        self.labels_ = arrays["labels"]
        self.orthogonality_error_: float = details.orthogonality_error
