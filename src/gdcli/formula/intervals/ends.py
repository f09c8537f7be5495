"""What the rules do to the ends of intervals: floats for one box, or arrays for many at once.

The rules are typed for floats, and arrays stand in for them. So they join truth values with & and
|, and choose with `where`.
"""

import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Protocol, cast

lazy import numpy as np

from gdcli.formula.primitives import on_arrays, on_floats
from gdcli.problem.space import EPSILON

INF: float = math.inf
LARGEST = sys.float_info.max
# NumPy's and the C library's elementary functions are good to 4 units in the last place.
LIBRARY_ERROR = 8 * EPSILON
_UNDERFLOW_ERROR = sys.float_info.min


class _Choice(Protocol):
    def __call__[T](self, condition: bool, first: T, second: T, /) -> T: ...


class Ends:
    """On floats. Nothing raises: a failure is inf or NaN, and `min` and `max` pass over a NaN."""

    def __init__(self) -> None:
        self.min: Callable[[float, float], float] = math.fmin
        self.max: Callable[[float, float], float] = math.fmax
        self.next: Callable[[float, float], float] = math.nextafter
        self.floor: Callable[[float], float] = lambda x: x // 1 if math.isfinite(x) else x
        self.invert: Callable[[float], float] = lambda x: 1 / x if x else INF
        self.where: _Choice = lambda condition, first, second: first if condition else second

    def call(self, name: str, *arguments: float) -> float:
        try:
            return on_floats(name)(*arguments)
        except OverflowError:
            return math.copysign(INF, arguments[0])
        except ValueError, ZeroDivisionError:
            return INF if name == "pow" else math.nan  # no rule takes a power of less than 0

    def below(self, value: float, error: float = LIBRARY_ERROR) -> float:
        """At most the true value, given one that was computed with this relative error."""
        value = self.min(self.max(value, -INF), LARGEST)
        return value - (abs(value) * error + _UNDERFLOW_ERROR)

    def above(self, value: float, error: float = LIBRARY_ERROR) -> float:
        return -self.below(-value, error)


class _ArrayEnds(Ends):
    def __init__(self) -> None:
        self.min, self.max, self.next, self.floor = np.fmin, np.fmax, np.nextafter, np.floor
        self.invert = np.reciprocal
        self.where = cast("_Choice", np.where)

    def call(self, name: str, *arguments: float) -> float:
        return cast("float", on_arrays(name)(*arguments))


_FLOATS = Ends()
_arrays = cache(_ArrayEnds)


def ends_of(first: float, second: float = 0.0) -> Ends:
    return _FLOATS if isinstance(first, float) and isinstance(second, float) else _arrays()
