"""What values the parameters can take. Rust checks those that depend on the data."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Rule:
    """A set of values, and its description. `a | b` allows either."""

    description: str
    allows: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            f"{self.description} or {other.description}",
            lambda value: self.allows(value) or other.allows(value),
        )


def _is_number(value: Any, kinds: Any) -> bool:
    return isinstance(value, kinds) and not isinstance(value, bool)


def integer(minimum: int, maximum: int = 2**63 - 1) -> Rule:
    bounds = (
        f"{minimum} or more" if maximum == 2**63 - 1 else f"from {minimum} to {maximum}"
    )
    return Rule(
        f"a whole number, {bounds}",
        lambda value: (
            _is_number(value, int | np.integer) and minimum <= int(value) <= maximum
        ),
    )


def number(minimum: float = 0.0, maximum: float = 1e300) -> Rule:
    bounds = (
        f"{minimum:g} or more"
        if maximum == 1e300
        else f"from {minimum:g} to {maximum:g}"
    )
    return Rule(
        f"a finite number, {bounds}",
        lambda value: (
            _is_number(value, float | int | np.floating | np.integer)
            and minimum <= float(value) <= maximum
        ),
    )


def one_of(names: Iterable[str]) -> Rule:
    names = list(names)
    return Rule(
        ", ".join(map(repr, names)),
        lambda value: isinstance(value, str) and value in names,
    )


def instance(description: str, *types: type) -> Rule:
    return Rule(description, lambda value: isinstance(value, types))


NONE = Rule("None", lambda value: value is None)
FLAG = instance("a bool", bool, np.bool_)


def check(owner: Any, rules: Mapping[str, Rule]) -> None:
    """Rejects the first attribute of `owner` that breaks its rule."""
    for name, rule in rules.items():
        value = getattr(owner, name)
        if not rule.allows(value):
            raise ValueError(
                f"The {name!r} parameter of {type(owner).__name__} must be "
                f"{rule.description}. Got {value!r} instead."
            )
