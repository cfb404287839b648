"""The parameters of fits that iterate."""

import os
from dataclasses import dataclass
from typing import Any, ClassVar

from ._base import Estimator
from ._rules import NONE, Rule, instance, integer, number


@dataclass(repr=False, eq=False, kw_only=True)
class Iterative(Estimator):
    """An estimator that runs one or more starts until a stop rule holds."""

    tol: float | None = None
    max_iter: int | None = None
    time_limit: float | None = None
    n_init: int | None = 1

    _rules: ClassVar[dict[str, Rule]] = Estimator._rules | {
        "tol": number() | NONE,
        "max_iter": integer(1) | NONE,
        "time_limit": number(0, 1e9) | NONE,
        "n_init": integer(1),
    }

    def _stop_rule(self) -> dict[str, Any]:
        limit = None
        if self.time_limit is not None:
            seconds, rest = divmod(float(self.time_limit), 1)
            limit = {"secs": int(seconds), "nanos": int(rest * 1e9)}
        return {
            "tolerance": self.tol,
            "max_iterations": self.max_iter,
            "time_limit": limit,
        }

    def _conclude(self, outcome: Any, expects_convergence: bool = True) -> Any:
        # With tol=0 the caller has asked for all the iterations.
        return super()._conclude(outcome, expects_convergence and self.tol != 0)


@dataclass(repr=False, eq=False, kw_only=True)
class Targeted(Iterative):
    """With two more stop rules."""

    error_target: float | None = None
    factor_change: float | None = None

    _rules: ClassVar[dict[str, Rule]] = Iterative._rules | {
        "error_target": number() | NONE,
        "factor_change": number() | NONE,
    }

    def _stop_rule(self) -> dict[str, Any]:
        others = {
            "error_target": self.error_target,
            "factor_change": self.factor_change,
        }
        return super()._stop_rule() | others


@dataclass(repr=False, eq=False, kw_only=True)
class Resumable(Iterative):
    """With a file that a long fit is saved to, and carries on from."""

    checkpoint: str | os.PathLike[str] | None = None
    checkpoint_interval: float = 60.0

    _rules: ClassVar[dict[str, Rule]] = Iterative._rules | {
        "checkpoint": instance("a path", str, os.PathLike) | NONE,
        "checkpoint_interval": number(0, 1e9),
    }

    @property
    def _checkpoint(self) -> tuple[str, float] | None:
        if self.checkpoint is None:
            return None
        if not integer(0, 2**64).allows(self.random_state):
            raise ValueError(
                "a checkpoint needs a number as random_state, to resume with"
            )
        return os.fspath(self.checkpoint), float(self.checkpoint_interval)
