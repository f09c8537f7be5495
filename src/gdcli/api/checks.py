"""Checks on one argument, with messages that name its option."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from gdcli.problem.errors import InputError, listing, nearest, quoted

_LARGEST_COUNT = 10**15  # a float still holds it exactly


def several(value: Any) -> list[Any]:
    """An option that may be given once or repeated, as a list."""
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(value)
    return [] if value is None else [value]


def choose(option: str, word: str, choices: Iterable[str]) -> None:
    if word not in choices:
        guess = nearest(word, choices)
        hint = f"Do you mean {guess}?" if guess else f"Choose from {listing(choices, 20)}."
        raise InputError(f"{option} does not know {quoted(word)}. {hint}")


def check(
    option: str,
    value: object,
    least: float = -math.inf,
    above: float = -math.inf,
    below: float = math.inf,
) -> None:
    """One number, or one for each name."""
    if value is None:
        return
    for number in value.values() if isinstance(value, Mapping) else [value]:
        if not (
            isinstance(number, Real) and least <= float(number) < below and above < float(number)
        ):
            limits = {"at least": least, "above": above, "below": below}
            wanted = [f"{word} {edge:g}" for word, edge in limits.items() if math.isfinite(edge)]
            raise InputError(
                f"{option} must be {', '.join(['a finite number', *wanted])}, not {number!r}."
            )


def check_fixed(fix: Mapping[str, float] | None) -> dict[str, float]:
    if fix is not None and not (isinstance(fix, Mapping) and all(isinstance(n, str) for n in fix)):
        raise InputError("--fix takes a value for each name, as in {'n': 10}.")
    check("--fix", fix)
    return {name: float(value) for name, value in (fix or {}).items()}


def check_count(option: str, value: object, least: int) -> None:
    is_count = isinstance(value, Integral) and least <= int(value) <= _LARGEST_COUNT
    if value is not None and not is_count:
        raise InputError(f"{option} must be a whole number from {least} to 1e15, not {value}.")


def check_bounds(bounds: object) -> None:
    def is_pair(sides: list[object]) -> bool:
        return len(sides) == 2 and all(side is None or isinstance(side, Real) for side in sides)

    if bounds and not (
        isinstance(bounds, Mapping) and all(is_pair(several(pair)) for pair in bounds.values())
    ):
        raise InputError("Bounds are a pair for each name, as in {'x': (0, 1), 'y': (0, None)}.")


def formula_of(option: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str | Real):
        raise InputError(f"{option} takes the name of a column, a formula or a number.")
    return None if value is None else str(value)
