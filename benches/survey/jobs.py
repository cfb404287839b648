"""The rows of the survey: every solver, start and option, on every input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from inputs import SHAPES, SPARSE, parts, sources, traits, with_missing
from unmix._nonnegative import STARTS

KL: dict[str, Any] = {"solver": "mu", "beta_loss": "kullback-leibler"}
ORTHOGONAL = ("penalty", "gradient", "adagrad", "adam", "lagrangian", "multiplicative")
ICA = ("picard-o", "picard", "infomax", "jade")
ROTATIONS = ("oblimin", "geomin", "promax")
RANKS = (1, 3, 17, 100)


@dataclass
class Job:
    """One estimator on one input.

    The peer is its namesake in scikit-learn, with the same parameters. Where that has no
    such job, `baseline` names the nearest estimator, which runs with its defaults on
    complete data.
    """

    estimator: str
    make: Callable[[str], Any]
    data: str
    rank: int
    parameters: dict[str, Any] = field(default_factory=dict)
    baseline: str | None = None
    # Also time `transform`, and the same fit by these words of the command.
    command: str | None = None

    @property
    def label(self) -> str:
        options = ", ".join(
            f"{name}={value}" for name, value in self.parameters.items()
        )
        return f"{self.estimator}({options}) | {self.data} | {self.rank}"


def jobs() -> Iterator[Job]:
    for data, rank in product([*SHAPES, *SPARSE], RANKS):
        if rank < min((SHAPES | SPARSE)[data][:2]):
            yield from _defaults(data, rank)
    for data, rank in [("tall", 3), ("wide", 3), ("usual", 17), ("sparse", 17)]:
        yield from _nmf_options(data, rank)
    for data, rank in [("tall", 5), ("usual", 17)]:
        yield from _other_options(data, rank)


def _defaults(data: str, rank: int) -> Iterator[Job]:
    def words(command: str) -> str | None:
        return command if rank == 3 else None

    yield Job("NMF", parts, data, rank, command=words("nmf"))
    if rank < 100 and data != "ten times":
        yield Job("NMF", parts, data, rank, KL, command=words("nmf --loss kl"))
    yield Job("OrthogonalNMF", parts, data, rank, {}, "NMF", words("onmf"))
    if data in SPARSE:
        return
    if rank == 3:
        yield Job("MinVolNMF", parts, data, rank, {}, "NMF", "minvol")
        yield Job("MaxVolNMF", parts, data, rank, {}, "NMF", "maxvol")
    yield Job("FactorAnalysis", traits, data, rank, command=words("fa"))
    # Forty samples do not determine any sources.
    if data not in ("tiny", "wide"):
        rule = {"tol": 1e-5, "max_iter": 1000, "whiten_solver": "eigh"}
        yield Job("FastICA", sources, data, rank, rule, None, words("ica"))


def _nmf_options(data: str, rank: int) -> Iterator[Job]:
    def nmf(baseline: str | None = None, **parameters: Any) -> Job:
        return Job("NMF", parts, data, rank, parameters, baseline)

    shared = ("random", "nndsvd", "nndsvda", "nndsvdar")
    for start in sorted(STARTS.keys() - {"custom"}):
        yield nmf(None if start in shared else "NMF", init=start)
    yield nmf(solver="mu")
    yield nmf("NMF", accelerate=False)
    yield nmf(alpha_W=1e-3, l1_ratio=0.5)
    yield nmf(alpha_W=1e-4, l1_ratio=0.5, **KL)
    yield Job("MiniBatchNMF", parts, data, rank)
    orthogonal: list[dict[str, Any]] = [
        {"orthogonal": "components"},
        {"soft": 0.1},
        {"beta_loss": 1},
    ]
    for options in [*orthogonal, *({"solver": solver} for solver in ORTHOGONAL)]:
        yield Job("OrthogonalNMF", parts, data, rank, options, "NMF")
    if data in SPARSE:
        return
    yield nmf(solver="mu", beta_loss="itakura-saito")
    yield nmf(solver="mu", beta_loss=1.5)
    yield Job("NMF", with_missing(parts), data, rank, {"missing": "nan"}, "NMF")
    yield Job("MaxVolNMF", parts, data, 3, {"normalize": True}, "NMF")
    yield Job("MaxVolNMF", parts, data, 3, {"solver": "admm"}, "NMF")


def _other_options(data: str, rank: int) -> Iterator[Job]:
    rule = {"tol": 1e-5, "max_iter": 1000, "whiten_solver": "eigh"}
    for options in [{"algorithm": "deflation"}, {"fun": "exp"}, {"fun": "cube"}]:
        yield Job("FastICA", sources, data, rank, rule | options)
    for method in ICA:
        yield Job("ICA", sources, data, rank, {"method": method}, "FastICA")

    def analysis(make: Callable[[str], Any] = traits, **parameters: Any) -> Job:
        return Job("FactorAnalysis", make, data, rank, parameters, "FactorAnalysis")

    yield Job("FactorAnalysis", traits, data, rank, {"rotation": "varimax"})
    yield Job("PPCA", traits, data, rank, {}, "FactorAnalysis")
    yield from (analysis(method=name) for name in ("em", "minres", "principal-axis"))
    yield from (analysis(rotation=name) for name in ROTATIONS)
    for missing in ("full-information", "pairwise"):
        yield analysis(with_missing(traits), missing=missing)
