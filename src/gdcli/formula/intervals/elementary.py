"""The elementary functions on intervals."""

import math
from functools import reduce
from typing import NamedTuple

from gdcli.formula.intervals.ends import INF, LARGEST, LIBRARY_ERROR, Ends, ends_of
from gdcli.formula.intervals.interval import Interval, decorated, lifted, number

PI = number("pi")
_ERROR_OF_ERF = 1e-12  # SciPy's erfc loses a few digits far out in the tail

type _Pair = tuple[float, float]
_REALS: _Pair = (-INF, INF)


class Monotone(NamedTuple):
    """A function that only rises or only falls, so that its extremes are at the ends."""

    name: str
    exact: _Pair = (0.0, 0.0)  # an argument, and its value, which needs no rounding
    domain: _Pair = _REALS
    image: _Pair = _REALS
    has_poles: bool = False  # at the ends of its domain
    falls: bool = False
    error: float = LIBRARY_ERROR

    def over(self, argument: Interval | float) -> Interval:
        argument = lifted(argument)
        a, b, decoration = argument.low, argument.high, argument.decoration
        ends = ends_of(a)
        if self.domain != _REALS:
            decoration = decoration & self._decoration(ends, a, b)
            a, b = (ends.min(ends.max(end, self.domain[0]), self.domain[1]) for end in (a, b))
        if self.falls:
            a, b = b, a
        low = ends.max(ends.below(ends.call(self.name, a), self.error), self.image[0])
        high = ends.min(ends.above(ends.call(self.name, b), self.error), self.image[1])
        place, value = self.exact
        return Interval(
            ends.where(a == place, value, low), ends.where(b == place, value, high), decoration
        )

    def _decoration(self, ends: Ends, a: float, b: float) -> int:
        first, last = self.domain
        if self.has_poles:
            is_inside = (a > first) & ((b < last) | (last == INF))
            return decorated(ends, is_inside, (b <= first) | (a >= last))
        return decorated(ends, (a >= first) & (b <= last), (b < first) | (a > last))


_POSITIVE, _UNIT, _RIGHT_ANGLES = (0.0, INF), (-1.0, 1.0), (-PI.high / 2, PI.high / 2)
MONOTONE: dict[str, Monotone] = {
    function.name: function
    for function in (
        Monotone("exp", (0.0, 1.0), image=_POSITIVE),
        Monotone("expm1", image=(-1.0, INF)),
        Monotone("log", (1.0, 0.0), _POSITIVE, has_poles=True),
        Monotone("log2", (1.0, 0.0), _POSITIVE, has_poles=True),
        Monotone("log10", (1.0, 0.0), _POSITIVE, has_poles=True),
        Monotone("log1p", domain=(-1.0, INF), has_poles=True),
        Monotone("sqrt", domain=_POSITIVE, image=_POSITIVE),
        Monotone("cbrt"),
        Monotone("asin", domain=_UNIT, image=_RIGHT_ANGLES),
        Monotone("acos", (1.0, 0.0), _UNIT, (0.0, PI.high), falls=True),
        Monotone("atan", image=_RIGHT_ANGLES),
        Monotone("sinh"),
        Monotone("tanh", image=_UNIT),
        Monotone("asinh"),
        Monotone("acosh", (1.0, 0.0), (1.0, INF), _POSITIVE),
        Monotone("atanh", domain=_UNIT, has_poles=True),
        Monotone("erf", image=_UNIT, error=_ERROR_OF_ERF),
        Monotone("erfc", (0.0, 1.0), image=(0.0, 2.0), falls=True, error=_ERROR_OF_ERF),
        Monotone("sigmoid", (0.0, 0.5), image=(0.0, 1.0)),
        Monotone("softplus", (-INF, 0.0), image=_POSITIVE),
    )
}
_RISING_COSH = Monotone("cosh", (0.0, 1.0), image=(1.0, INF))
_DIP = 1 / number("e")
_BRANCH_OF_TAN = Monotone("tan")


def cosh(x: Interval) -> Interval:
    return _RISING_COSH.over(abs(x))


def xlogx(x: Interval) -> Interval:
    """It is convex, is least at 1/e, and tends to 0 at 0, where its factors alone say nothing."""
    ends, log = ends_of(x.low), MONOTONE["log"].over
    points = (Interval(end, end) for end in (ends.max(x.low, 0.0), ends.min(x.high, LARGEST)))
    first, last = (point * log(point) for point in points)
    low = ends.where(x.high < _DIP.low, last.low, -_DIP.high)
    low = ends.where(x.low > _DIP.high, first.low, low)
    high = ends.where(x.high < INF, ends.max(first.high, last.high), INF)
    return Interval(low, high, log(x).decoration)


def sin(x: Interval) -> Interval:
    return _wave("sin", x, crest=0.25, at_zero=0.0)


def cos(x: Interval) -> Interval:
    return _wave("cos", x, crest=0.0, at_zero=1.0)


def tan(x: Interval) -> Interval:
    ends, branch = ends_of(x.low), _BRANCH_OF_TAN.over(x)
    is_smooth = _misses(ends, _in_periods(x, math.pi), phase=0.5)
    return Interval(
        ends.where(is_smooth, branch.low, -INF),
        ends.where(is_smooth, branch.high, INF),
        x.decoration & decorated(ends, is_smooth),
    )


def _wave(name: str, x: Interval, crest: float, at_zero: float) -> Interval:
    ends, turns = ends_of(x.low), _in_periods(x, math.tau)
    first, last = ends.call(name, x.low), ends.call(name, x.high)
    low = ends.min(
        ends.where(x.low == 0, at_zero, ends.below(first)),
        ends.where(x.high == 0, at_zero, ends.below(last)),
    )
    high = ends.max(
        ends.where(x.low == 0, at_zero, ends.above(first)),
        ends.where(x.high == 0, at_zero, ends.above(last)),
    )
    return Interval(
        ends.where(_misses(ends, turns, crest + 0.5), ends.max(low, -1.0), -1.0),
        ends.where(_misses(ends, turns, crest), ends.min(high, 1.0), 1.0),
        x.decoration,
    )


def _in_periods(x: Interval, period: float) -> _Pair:
    """With a margin for the rounding of the period, of the division, and of a shift in phase."""
    first, last = x.low / period, x.high / period
    return first - (abs(first) + 1) * LIBRARY_ERROR, last + (abs(last) + 1) * LIBRARY_ERROR


def _misses(ends: Ends, periods: _Pair, phase: float) -> bool:
    return ends.floor(periods[1] - phase) < periods[0] - phase


def hypot(x: Interval, y: Interval) -> Interval:
    ends, x, y = ends_of(x.low, y.low), abs(x), abs(y)
    low, high = ends.call("hypot", x.low, y.low), ends.call("hypot", x.high, y.high)
    return Interval(
        ends.max(ends.below(low), 0.0),
        ends.where(high == 0, 0.0, ends.above(high)),
        x.decoration & y.decoration,
    )


def atan2(y: Interval, x: Interval) -> Interval:
    ends = ends_of(x.low, y.low)
    low, high = _at_corners(ends, "atan2", y, x)
    crosses_cut = (x.low < 0) & (y.low < 0) & (y.high >= 0)
    return Interval(
        ends.where(crosses_cut, -PI.high, low),
        ends.where(crosses_cut, PI.high, high),
        x.decoration & y.decoration & decorated(ends, (x.low > 0) | (y.low > 0) | (y.high < 0)),
    )


def power(base: Interval, exponent: Interval | float) -> Interval:
    exponent = lifted(exponent)
    decoration = base.decoration & exponent.decoration
    if exponent.is_point and exponent.low.is_integer():
        return Interval(base.low, base.high, decoration) ** exponent.low
    ends = ends_of(base.low, exponent.low)
    right = Interval(ends.max(base.low, 0.0), ends.max(base.high, 0.0))
    low, high = _at_corners(ends, "pow", right, exponent)
    high = ends.where((base.high == 0) & (exponent.low > 0), 0.0, high)
    # A negative number has only whole powers, of either sign.
    has_no_whole = ends.floor(exponent.high) < exponent.low
    is_one_sided = has_no_whole | (base.low >= 0)
    _, largest = _at_corners(ends, "pow", abs(base), exponent)
    is_continuous = (base.low > 0) | (base.low == 0) & (exponent.low > 0)
    return Interval(
        ends.where(is_one_sided, ends.max(low, 0.0), -largest),
        ends.where(is_one_sided, high, largest),
        decoration & decorated(ends, is_continuous, has_no_whole & (base.high < 0)),
    )


def _at_corners(ends: Ends, name: str, a: Interval, b: Interval) -> _Pair:
    """The extremes of a function that is monotone in each argument. Adding 0 turns -0 into 0."""
    values = [ends.call(name, x + 0.0, y + 0.0) for x in (a.low, a.high) for y in (b.low, b.high)]
    return ends.below(reduce(ends.min, values)), ends.above(reduce(ends.max, values))
