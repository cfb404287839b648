"""Consensus over many starts, and the choice of k or a penalty."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Bunch

from . import _native, _rules
from ._base import Estimator, RandomState, Request, from_json
from ._nmf import NMF
from ._nonnegative import NonNegative, Weighted
from ._rules import NONE, instance, integer, number
from ._warnings import warn

ANY_NMF = instance("an NMF of unmix", NonNegative) | NONE


class Trials(NamedTuple):
    """Mirrors `selection.rs`."""

    candidates: list[tuple[Request, str]]
    folds: int
    stability_starts: int
    seed: int
    is_open_ended: bool


@dataclass(repr=False, eq=False, kw_only=True)
class Refitting(Weighted):
    """Fits another NMF many times."""

    estimator: NonNegative | None = None

    _rules = Estimator._rules | {"estimator": ANY_NMF}

    @property
    def _base(self) -> NonNegative:
        return self.estimator if isinstance(self.estimator, NonNegative) else NMF()

    @property
    def _missing_mode(self) -> str | None:
        return self._base._missing_mode

    @property
    def _clips(self) -> bool:
        return self._base._clips

    def _create_request_for(
        self, estimator: NonNegative, x: Any
    ) -> tuple[Request, str]:
        """What `estimator` would ask of Rust, with the seed, threads and voice of this."""
        _rules.check(estimator, estimator._rules)
        scratch = copy.copy(estimator)
        scratch.seed_ = self.seed_
        request = scratch._create_request(
            x.shape, scratch._options(scratch._get_component_count(x.shape))
        )
        progress = self._show_study_progress if self.verbose else None
        return request._replace(
            threads=self._threads, progress=progress
        ), scratch._family

    def _show_study_progress(self, done: int, total: int) -> None:
        print(f"[{self._name}] {done} of {total} fits done", flush=True)


@dataclass(repr=False, eq=False, kw_only=True)
class ConsensusNMF(Refitting):
    """The components that many random starts of an NMF agree on.

    Parameters
    ----------
    n_components : int or None
        k. By default that of `estimator`.
    estimator : NMF, OrthogonalNMF, MinVolNMF, MaxVolNMF or None
        The model to fit, with its loss and other parameters. By default `NMF()`.
    n_init : int
        The number of starts.
    outlier_distance : float
        Drops a component of a start whose mean distance to its nearest neighbours is
        above this. Components have unit norm, so 2 drops none.
    random_state, verbose, n_threads
        As for `NMF`. The starts run side by side.

    Attributes
    ----------
    components_, relative_error_, seed_
        As for `NMF`.
    labels_ : array of shape (n_samples,)
        The cluster of each row in the consensus, or -1 if it has no weight.
    stability_ : Bunch
        `silhouette` and `cophenetic`, which are 1 if all starts agree; and for each
        component its `silhouettes` and `support`.
    """

    n_init: int = 20
    outlier_distance: float = 0.5

    _rules = Refitting._rules | {"n_init": integer(2), "outlier_distance": number()}

    def fit(self, X: Any, y: None = None) -> Self:
        """Runs the starts, and takes the median of each cluster of their components."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: None = None) -> Any:
        """The same as `fit` and then `transform`."""
        return self._fit(X)

    def _fit(self, X: Any) -> Any:
        with self._fitting(X) as x:
            base = clone(self._base)
            base.n_components = self.n_components or base.n_components
            model, arrays, text, warnings = _native.fit_consensus(
                self._lend(x),
                *self._create_request_for(base, x),
                self.n_init,
                self.outlier_distance,
                self.seed_,
            )
            details = from_json(text)
            self._publish(model)
            self.labels_, self.relative_error_ = (
                arrays["labels"],
                details.relative_error,
            )
            self.stability_ = stability = details.stability
            stability.starts = [start.get("Ok") for start in stability.starts]
            _emit_warnings(warnings)
            return arrays["weights"]


def select_rank(
    X: Any,
    n_components: Iterable[int] | None = None,
    estimator: NonNegative | None = None,
    **options: Any,
) -> Bunch:
    """Chooses k for an NMF, by default `NMF()`, by its loss on entries held out.

    By default the range starts as 1 to 10, and grows up to 50 while its end is chosen.
    The `options` and the result are those of `select_model`.
    """
    if not ANY_NMF.allows(estimator):
        raise ValueError(f"estimator must be {ANY_NMF.description}, not {estimator!r}")
    base = NMF() if estimator is None else estimator
    ranks = [1] if n_components is None else sorted(set(n_components))
    candidates = [clone(base).set_params(n_components=k) for k in ranks]
    return _select(X, candidates, n_components is None, **options)


def select_model(
    X: Any,
    estimators: Iterable[NonNegative],
    *,
    folds: int = 3,
    stability_starts: int = 0,
    refit: bool = True,
    random_state: RandomState = 0,
    verbose: int = 0,
    n_threads: int | None = None,
) -> Bunch:
    """Chooses among NMFs of one kind and loss, by their loss on entries held out.

    Put the simplest first, such as the lowest k or the strongest penalty: the first that
    is within a standard error of the best is chosen. Each is fitted `folds` times, without
    a tenth of the data each time. `stability_starts` adds the agreement between that many
    random starts.

    Returns a Bunch with `best_estimator_`, `best_index_`, `n_components_` and `results_`,
    which `pandas.DataFrame` makes a table of. With `refit`, the best estimator is fitted
    to all of `X`, and its `components_` are there too.
    """
    return _select(
        X,
        list(estimators),
        False,
        folds=folds,
        stability_starts=stability_starts,
        refit=refit,
        random_state=random_state,
        verbose=verbose,
        n_threads=n_threads,
    )


def _select(
    X: Any,
    candidates: list[NonNegative],
    is_open_ended: bool,
    *,
    folds: int = 3,
    stability_starts: int = 0,
    refit: bool = True,
    random_state: RandomState = 0,
    verbose: int = 0,
    n_threads: int | None = None,
) -> Bunch:
    if not candidates or not all(isinstance(each, NonNegative) for each in candidates):
        raise ValueError(
            "there must be at least one candidate, and each an NMF of unmix"
        )
    if len({(each._missing_mode, each._device) for each in candidates}) > 1:
        raise ValueError("the candidates must agree on `missing` and `device`")
    for name, value in [("folds", folds), ("stability_starts", stability_starts)]:
        if not integer(0).allows(value):
            raise ValueError(f"{name} must be {integer(0).description}, not {value!r}")
    runner = Selection(
        estimator=candidates[0],
        random_state=random_state,
        verbose=verbose,
        n_threads=n_threads,
    )
    with runner._fitting(X) as x:
        requests = [runner._create_request_for(each, x) for each in candidates]
        trials = Trials(requests, folds, stability_starts, runner.seed_, is_open_ended)
        text, warnings = _native.compare_nonnegative(
            runner._lend(x), requests[0][0], trials
        )

    comparison = from_json(text)
    results = [_row(candidate) for candidate in comparison.candidates]
    _emit_warnings(warnings)
    component_count = results[comparison.choice]["n_components"]
    best = clone(candidates[0 if is_open_ended else comparison.choice])
    best.set_params(n_components=component_count, random_state=runner.seed_)
    chosen = Bunch(
        best_estimator_=best,
        best_index_=comparison.choice,
        n_components_=component_count,
        results_=results,
        held_out_=comparison.held_out,
        dispersion_=comparison.get("dispersion"),
    )
    if refit:
        chosen.components_ = (
            best.set_params(n_threads=n_threads or best.n_threads).fit(X).components_
        )
    return chosen


class Selection(Refitting):
    """Checks the data and holds the seed, for `select_model`."""


def _row(candidate: Any) -> dict[str, Any]:
    failed = {"loss": np.nan, "standard_error": np.nan, "unconverged": 0}
    row = {"n_components": candidate.rank, **candidate.score.get("Ok", failed)}
    if candidate.stability:
        row |= {
            name: candidate.stability[name] for name in ("silhouette", "cophenetic")
        }
    return row | {"failure": candidate.score.get("Err")}


def _emit_warnings(warnings: list[tuple[str, bool]]) -> None:
    for message, is_about_convergence in warnings:
        if is_about_convergence:
            warn(f"{message}; raise max_iter or tol.", ConvergenceWarning)
        else:
            warn(message)
