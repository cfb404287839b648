"""Plain NMF."""

import warnings
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar

from . import _input
from ._base import Request, to_json
from ._iterative import Targeted
from ._nonnegative import FullBatch, NonNegative, Shape
from ._rules import FLAG, NONE, Rule, integer, number, one_of

LOSSES = ("frobenius", "kullback-leibler", "itakura-saito")
FRACTION = number(0, 1)
FRACTIONS = Rule(
    "a pair of them",
    lambda pair: (
        isinstance(pair, tuple | list) and [*map(FRACTION.allows, pair)] == [True] * 2
    ),
)


def loss_option(beta_loss: str | float) -> Any:
    return beta_loss if isinstance(beta_loss, str) else {"beta": beta_loss}


@dataclass(repr=False, eq=False)
class Penalised(NonNegative):
    """The objective of scikit-learn's two NMFs."""

    n_components: int | str | None = "auto"
    _: KW_ONLY
    beta_loss: str | float = "frobenius"
    alpha_W: float = 0.0
    alpha_H: float | str = "same"
    l1_ratio: float | tuple[float, float] = 0.0
    penalty_units: str = "absolute"
    fixed_components: Any = None
    clip_negative: bool = False

    _rules: ClassVar[dict[str, Rule]] = NonNegative._rules | {
        "beta_loss": one_of(LOSSES) | number(-10, 10),
        "alpha_W": number(),
        "alpha_H": number() | one_of(["same"]),
        "l1_ratio": FRACTION | FRACTIONS,
        "penalty_units": one_of(["absolute", "relative"]),
        "clip_negative": FLAG,
    }

    def __sklearn_is_fitted__(self) -> bool:
        """Scripts also set `components_` on a new estimator, to use known ones."""
        return super().__sklearn_is_fitted__() or "components_" in vars(self)

    def _require_model(self) -> None:
        if "_model" not in vars(self) and "components_" in vars(self):
            known = _input.checked(self.components_, self._name)
            objective = {
                field.name: getattr(self, field.name) for field in fields(Penalised)
            }
            objective |= {"n_components": len(known), "fixed_components": known}
            objective |= {"init": None, "random_state": 0, "solver": "mu"}
            with warnings.catch_warnings(action="ignore"):
                donor = NMF(**objective).fit(known)
            self.n_features_in_, self._dtype = known.shape[1], known.dtype.name
            self._publish(donor._model)
        super()._require_model()

    @property
    def _family(self) -> str:
        return to_json({"plain": "accelerated"})

    def _get_default_component_count(self, shape: tuple[int, int]) -> int:
        return shape[1]

    def _create_request(
        self, shape: Shape, options: dict[str, Any], **start: Any
    ) -> Request:
        options = options | self._objective(shape)
        return self._request(options, fixed_components=self.fixed_components, **start)

    def _objective(self, shape: Shape) -> dict[str, Any]:
        alpha_h = self.alpha_W if isinstance(self.alpha_H, str) else self.alpha_H
        ratio = self.l1_ratio
        ratios = ratio if isinstance(ratio, tuple | list) else (ratio, ratio)
        # scikit-learn multiplies each factor's alpha by the other's long side.
        rows, cols = shape if self.penalty_units == "absolute" else (1, 1)
        weights, components = (
            {"l1": alpha * float(ratio), "l2": alpha * (1 - float(ratio))}
            for alpha, ratio in zip(
                [cols * float(self.alpha_W), rows * float(alpha_h)], ratios
            )
        )
        return {
            "loss": loss_option(self.beta_loss),
            "penalty": {
                "weights": weights,
                "components": components,
                "units": self.penalty_units,
            },
            "clip_negative": self.clip_negative,
        }


@dataclass(repr=False, eq=False, kw_only=True)
class NMF(Penalised, Targeted, FullBatch):
    """Non-negative matrix factorisation, in place of `sklearn.decomposition.NMF`.

    Parameters
    ----------
    n_components : int, "auto" or None
        k. By default one for each column, or for each row of a custom `H`.
    init : str or None
        "random", "nndsvd", "nndsvda", "nndsvdar" or "custom"; also "nndsvd-margins",
        "mean", "svd-abs", "svd-projection", "pca", "random-convex", "spa",
        "spa-normalized" and "vca". None chooses one that suits the solver.
    solver : "cd" or "mu"
        HALS, for the squared error, or the fastest solver for any `beta_loss`.
    accelerate : bool
        False gives the plain rule: HALS without momentum, or multiplicative updates.
    beta_loss : "frobenius", "kullback-leibler", "itakura-saito" or a number
    alpha_W, alpha_H, l1_ratio
        The penalties, as in scikit-learn. `l1_ratio` can be a pair, for W and for H.
    penalty_units : "absolute" or "relative"
        "relative" frees the alphas of the data's units and size; try 0.01 to 0.3.
    fixed_components : array of shape (m, n_features), or None
        Known components, held as the first m.
    missing : None, "nan" or "unstored"
        Which entries are left out of the fit: none, NaN, or also those that a sparse
        matrix does not store. For the Frobenius and Kullback–Leibler losses.
    clip_negative : bool
        Takes negative values for zero instead of rejecting them.
    tol, max_iter, time_limit, error_target, factor_change
        The stop rules: the relative decrease of an iteration, their number, the seconds,
        ‖X − WH‖/‖X‖, and the relative change of the factors. With None, `tol` is 1e-4
        and `max_iter` is 500, or for small data 1e-5 and up to 2000.
    final_solve : bool
        False keeps the solver's own last weights, as `weights_`.
    n_init : int or None
        The number of starts to keep the best of. None takes a few for small data.
    checkpoint, checkpoint_interval
        A file that the fit is saved to after this many seconds each, and when it is cut
        short. Fitting again carries on from it. It is removed once the fit converges.
    device : "cpu", "gpu" or "gpu:N"
        Where the fit runs; N is the index of an adapter. The data and the results are
        NumPy's and SciPy's either way, and `transform` needs no GPU.
    shuffle : bool
        Has no effect.
    random_state, verbose, n_threads
        The source of the seed; 1 or 2 to print progress; and the threads, by default
        the limit that joblib sets or else all.

    Attributes
    ----------
    components_ : array of shape (n_components_, n_features_in_)
    reconstruction_err_, relative_error_ : float
        √(2·loss), and ‖X − WH‖/‖X‖.
    n_iter_, converged_, report_, seed_
        How the fit went. `report_.history` has the objective at each iteration.
    """

    solver: str = "cd"
    accelerate: bool = True
    n_init: int | None = None
    final_solve: bool = True
    shuffle: bool = False

    _rules = (
        Targeted._rules
        | FullBatch._rules
        | Penalised._rules
        | {
            "solver": one_of(["cd", "mu"]),
            "accelerate": FLAG,
            "final_solve": FLAG,
            "shuffle": FLAG,
            "n_init": integer(1) | NONE,
        }
    )

    @property
    def _is_coupled(self) -> bool:
        return not self.final_solve

    @property
    def _family(self) -> str:
        plain = {"cd": "hals", "mu": "multiplicative"}[self.solver]
        return super()._family if self.accelerate else to_json({"plain": plain})

    def _create_request(
        self, shape: Shape, options: dict[str, Any], **start: Any
    ) -> Request:
        if self.solver == "cd" and self.beta_loss not in (2, "frobenius"):
            raise ValueError(
                "Invalid beta_loss parameter: solver 'cd' does not handle "
                f"beta_loss = {self.beta_loss!r}; use solver='mu'"
            )
        specified = {
            "starts": self.n_init is not None,
            "tolerance": self.tol is not None,
            "max_iterations": self.max_iter is not None,
        }
        options = options | {"final_solve": self.final_solve, "specified": specified}
        return super()._create_request(shape, options, **start)
