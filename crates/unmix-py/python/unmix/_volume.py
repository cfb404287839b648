"""Volume-regularised NMF."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from ._base import Request, to_json
from ._input import Array
from ._nonnegative import FullBatch, Shape
from ._online import Online
from ._rules import FLAG, NONE, number, one_of


@dataclass(repr=False, eq=False, kw_only=True)
class Volume(Online, FullBatch):
    alpha: float | None = None
    delta: float | None = None
    fixed_components: Any = None

    _rules = (
        FullBatch._rules
        | Online._rules
        | {
            "alpha": number(1e-9, 1e9) | NONE,
            "delta": number(1e-9, 1e9) | NONE,
        }
    )

    @abstractmethod
    def _criterion(self) -> dict[str, Any]:
        """The options that tell the models apart."""

    @property
    def _family(self) -> str:
        return to_json("volume")

    def _create_request(
        self, shape: Shape, options: dict[str, Any], **start: Any
    ) -> Request:
        specific = self._criterion() | {"lambda": self.alpha, "delta": self.delta}
        return self._request(
            options | specific, fixed_components=self.fixed_components, **start
        )

    def _describe(self, details: Any, arrays: dict[str, Array]) -> None:
        self.diagnostics_ = details.diagnostics


@dataclass(repr=False, eq=False, kw_only=True)
class MinVolNMF(Volume):
    """NMF whose components enclose the least volume, with weights that sum to one.

    Parameters
    ----------
    n_components : int or None
        k. By default the shorter side of the data.
    alpha, delta : float or None
        The weight λ of the volume, and what is added to the diagonal inside its
        determinant. Both are free of units, and None takes the model's default.
    half_life : float or None
        For `partial_fit`, the rows after which a batch counts half. With None the memory
        grows with the stream. The first 500·k rows decide the start and λ.
    init, fixed_components, n_init, tol, max_iter, time_limit
    missing, device, checkpoint, checkpoint_interval, random_state, verbose, n_threads
        As for `NMF`. The default start is "spa".

    Attributes
    ----------
    components_, reconstruction_err_, relative_error_, n_iter_, converged_, report_
        As for `NMF`. The components are in the units of the data.
    diagnostics_ : Bunch
        The objective's two terms, the condition of the components, and whether the
        weights are scattered enough for the solution to be unique.
    """

    def _criterion(self) -> dict[str, Any]:
        return {"criterion": "min_vol"}


@dataclass(repr=False, eq=False, kw_only=True)
class MaxVolNMF(Volume):
    """NMF whose weights span the greatest volume. The rest is as for `MinVolNMF`.

    Parameters
    ----------
    normalize : bool
        True measures the volume of the normalised weights, which need not then sum to
        one. It suits scenes of uneven brightness.
    solver : "gradient" or "admm"
        ADMM is slower, and only for `normalize=False`.

    Attributes
    ----------
    weights_ : array of shape (n_samples, n_components_)
        The weights of the fit itself, which are sparser than those of `transform`.
    """

    normalize: bool = False
    solver: str = "gradient"

    _rules = Volume._rules | {"normalize": FLAG, "solver": one_of(["gradient", "admm"])}

    @property
    def _is_coupled(self) -> bool:
        return True

    def _criterion(self) -> dict[str, Any]:
        criterion = "normalized_max_vol" if self.normalize else "max_vol"
        return {"criterion": criterion, "solver": self.solver}
