"""Learning from one batch of rows after another."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ._base import to_json
from ._native import Model, Stream
from ._nonnegative import NonNegative, Shape
from ._rules import NONE, Rule, number


@dataclass(repr=False, eq=False, kw_only=True)
class Online(NonNegative):
    """An NMF with `partial_fit`. Its `_stream` holds the running sums."""

    half_life: float | None = None

    _rules: ClassVar[dict[str, Rule]] = NonNegative._rules | {
        "half_life": number() | NONE
    }

    def partial_fit(self, X: Any, y: None = None, W: Any = None, H: Any = None) -> Self:
        """Learns from a batch of rows. The first should be a fair sample of them all.

        After `fit`, `load` or an edit, it carries on from `components_`.
        """
        is_first = not self.__sklearn_is_fitted__()
        with self._fitting(X, reset=is_first) as x:
            x = x.astype(self._dtype, copy=False)
            if is_first:
                options, start = self._starting(x, W, H)
                self._open_stream(x.shape, options, start, x.shape[0])
            else:
                self._resume_stream(x.shape)
            self._publish_update(self._stream.partial_fit(self._lend(x), self._threads))
            self.n_steps_: int = vars(self).get("n_steps_", 0) + 1
            for stale in ("reconstruction_err_", "relative_error_", "weights_"):
                self.__dict__.pop(stale, None)
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if isinstance(state.get("_stream"), Stream):
            state["_stream"] = state["_stream"].save()
        return state

    def _starting(
        self, x: Any, W: Any, H: Any
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        for earlier in ("_stream", "_first_rows"):
            self.__dict__.pop(earlier, None)
        return super()._starting(x, W, H)

    def _half_life(self, rows: int) -> float | None:
        """In rows, for data or a first batch of this many."""
        return self.half_life

    def _open_stream(
        self,
        batch: Shape,
        options: dict[str, Any],
        start: dict[str, Any],
        rows: int,
        saved: bytes | None = None,
    ) -> None:
        self._first_rows = rows
        self._stream_settings: str = self._settings(batch, options)
        request, half_life = (
            self._create_request(batch, options, **start),
            self._half_life(rows),
        )
        is_single = self._dtype == "float32"
        self._stream: Any = Stream(request, self._family, is_single, half_life, saved)

    def _resume_stream(self, batch: Shape) -> None:
        """Makes the stream fit the parameters, which may have changed since."""
        self._current_model()
        if "seed_" not in vars(self):
            self.seed_ = self._draw_seed()
        rank, rows = len(self.components_), vars(self).get("_first_rows", int(batch[0]))
        options, stream = self._options(rank), vars(self).get("_stream")
        if isinstance(stream, Stream):
            if self._settings(batch, options) == self._stream_settings:
                return
            stream = stream.save()
        if stream is not None:
            # The sums are rejected if they are of another loss or release.
            with suppress(ValueError):
                return self._open_stream(batch, options, {}, rows, stream)
        self._open_stream(
            batch, options, {"W": np.ones((1, rank)), "H": self.components_}, rows
        )

    def _settings(self, batch: Shape, options: dict[str, Any]) -> str:
        half_life = self._half_life(vars(self).get("_first_rows", 1))
        return to_json(
            [self._create_request(batch, options).options, self._family, half_life]
        )

    def _adopt_edit(self, model: Model) -> None:
        super()._adopt_edit(model)
        self.__dict__.pop("_stream", None)
