"""Plain NMF, learned in batches."""

import math
from dataclasses import dataclass
from typing import Any

from ._nmf import Penalised
from ._online import Online
from ._rules import FLAG, NONE, Rule, integer, number


@dataclass(repr=False, eq=False, kw_only=True)
class MiniBatchNMF(Penalised, Online):
    """Online NMF, in place of `sklearn.decomposition.MiniBatchNMF`.

    Parameters
    ----------
    batch_size : int
        The rows in each batch of `fit`.
    forget_factor : float or None
        What is left of the past after as many rows as `fit`, or the first `partial_fit`,
        was given. With None the memory grows, and spans the last sixth of the rows seen.
    half_life : float or None
        The same in other words: the rows after which a batch counts half.
    beta_loss : "frobenius", "kullback-leibler", "itakura-saito" or a number
        Only the first two are learned online. For the others `fit` takes all the rows
        as one batch, and `partial_fit` rejects.
    tol, max_iter
        As for `NMF`. An iteration is a pass over the data.
    max_no_improvement, fresh_restarts, fresh_restarts_max_iter, transform_max_iter
        Have no effect.
    n_components, init, alpha_W, alpha_H, l1_ratio, penalty_units, fixed_components
    clip_negative, time_limit, random_state, verbose, n_threads
        As for `NMF`.

    Attributes
    ----------
    n_steps_ : int
        The batches learned from. The others are those of `NMF`.
    """

    batch_size: int = 1024
    forget_factor: float | None = None
    tol: float | None = 1e-4
    max_iter: int | None = 500
    max_no_improvement: int | None = 10
    fresh_restarts: bool = False
    fresh_restarts_max_iter: int = 30
    transform_max_iter: int | None = None

    _rules = (
        Online._rules
        | Penalised._rules
        | {
            "batch_size": integer(1),
            "forget_factor": number(0, 1) | NONE,
            "n_init": Rule("1", integer(1, 1).allows),
            "max_no_improvement": integer(1) | NONE,
            "fresh_restarts": FLAG,
            "fresh_restarts_max_iter": integer(1),
            "transform_max_iter": integer(1) | NONE,
        }
    )

    def _half_life(self, rows: int) -> float | None:
        if self.forget_factor is None:
            return self.half_life
        if self.half_life is not None:
            raise ValueError("give forget_factor or half_life, not both")
        if self.forget_factor in (0, 1):
            return 1e300 * float(self.forget_factor)
        return rows / -math.log2(self.forget_factor)

    def _solve(self, x: Any, options: dict[str, Any], start: dict[str, Any]) -> Any:
        if self.beta_loss not in ("frobenius", "kullback-leibler", 1, 2):
            self._batches = 1
            return super()._solve(x, options, start)
        rows, cols = x.shape
        self._batches = -(-rows // int(self.batch_size))
        # The penalty on H is paid for each batch.
        self._open_stream((rows / self._batches, cols), options, start, rows)
        return self._stream.fit(self._lend(x), self.batch_size, self._request({}))

    def _describe(self, details: Any, arrays: Any) -> None:
        self.n_steps_ = self.n_iter_ * self._batches
