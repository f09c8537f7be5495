"""A program's parameters, and the smooth coordinates in which they are searched."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from gdcli.problem.errors import InputError

_WIDEST = 1e100  # so that a span can still be squared


class Parameter(NamedTuple):
    name: str
    low: float
    high: float
    integer: bool
    log: bool

    def coordinate(self, value: float) -> float:
        return math.log(value) if self.log else float(value)

    def value(self, coordinate: float) -> float:
        """What the program is given: never outside the bounds, whatever rounding does."""
        # To the digits that a double is sure of, or exp(log(0.1)) would not be 0.1.
        value = float(f"{math.exp(coordinate):.15g}") if self.log else coordinate
        value = min(max(value, self.low), self.high)
        return round(value) if self.integer else float(value) + 0.0  # which makes -0 into 0

    def rounded(self, coordinate: float) -> float:
        return self.coordinate(self.value(coordinate)) if self.integer else coordinate

    def spacing(self, coordinate: float) -> float:
        if not self.integer:
            return 0.0
        value = self.value(coordinate)
        return self.coordinate(value + 1) - self.coordinate(value)


def read_parameters(
    bounds: Mapping[str, tuple[float | None, float | None]],
    integer: Collection[str],
    log: Collection[str],
) -> list[Parameter]:
    parameters = []
    for name, (low, high) in bounds.items():
        if low is None or high is None or not max(abs(low), abs(high)) <= _WIDEST:
            raise InputError(f"--bounds needs both sides of {name}, each within ±1e100.")
        if not low < high:
            raise InputError(f"--bounds for {name}: the lower one must be below the upper.")
        if name in integer:
            low, high = math.ceil(low), math.floor(high)
            if low >= high:
                raise InputError(f"--bounds for {name} must hold at least two whole numbers.")
        if name in log and low <= 0:
            raise InputError(f"--log {name} needs bounds above 0.")
        parameters.append(Parameter(name, low, high, name in integer, name in log))
    return parameters
