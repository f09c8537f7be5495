"""Gamma and Bessel functions on intervals. An order is a constant."""

import math

from gdcli.formula.intervals.choices import less, maximum, where
from gdcli.formula.intervals.elementary import MONOTONE, PI, sin
from gdcli.formula.intervals.ends import INF, ends_of
from gdcli.formula.intervals.interval import DOUBTFUL, Interval, decorated, lifted

_ERROR = 1e-11  # what the libraries may lose on these, as a share of 1 + |value|
# Gamma falls up to a point between these two, and rises from there.
_DIP = (1.461632144968, 1.461632144969)
_LEAST = {"gamma": 0.885603194410, "lgamma": -0.121486290536}
_MOST_ORDER = 1_000
_UNKNOWN = Interval(-INF, INF, DOUBTFUL)


def gamma(x: Interval) -> Interval:
    reflected = PI / (sin(PI * x) * _on_positives("gamma", 1 - x))
    return where(less(lifted(0), x), _on_positives("gamma", x), reflected)


def lgamma(x: Interval) -> Interval:
    reflected = MONOTONE["log"].over(PI / abs(sin(PI * x))) - _on_positives("lgamma", 1 - x)
    return where(less(lifted(0), x), _on_positives("lgamma", x), reflected)


def polygamma(order: Interval, x: Interval) -> Interval:
    if not order.is_point:
        return _UNKNOWN
    ends, n = ends_of(x.low), order.low
    first, last = _at("polygamma", n, x.low), _at("polygamma", n, x.high)
    if n % 2 == 0:  # it rises from each pole to the next
        low, high = first.low, last.high
    else:  # it is positive and convex, so above its tangent, and falls beyond the last pole
        tangent = first + _at("polygamma", n + 1, x.low) * (x - _point(x.low))
        low = ends.max(ends.where(x.low > 0, last.low, tangent.low), 0.0)
        high = ends.max(first.high, last.high)
    is_smooth = (x.low > 0) | (ends.floor(x.high) < x.low)
    return Interval(
        ends.where(is_smooth, low, -INF),
        ends.where(is_smooth, high, INF),
        x.decoration & decorated(ends, is_smooth),
    )


def besselj(order: Interval, x: Interval) -> Interval:
    if not order.is_point or abs(order.low) > _MOST_ORDER:
        return _UNKNOWN
    n = order.low
    if n.is_integer():
        return _by_taylor(n, x)
    # Down from two orders that are high enough for Taylor's form, by the recurrence.
    top = n + max(math.ceil(2 - n), 0)
    current, above = _by_taylor(top, x), _by_taylor(top + 1, x)
    for step in range(round(top - n), 0, -1):
        current, above = 2 * (order + step) / x * current - above, current
    is_real = decorated(ends_of(x.low), x.low > 0, x.high < 0)
    return Interval(current.low, current.high, x.decoration & is_real)


def _by_taylor(order: float, x: Interval) -> Interval:
    """For whole orders, and others from 2, the function and its curvature lie within ±1."""
    ends = ends_of(x.low)
    middle = ends.where(x.high - x.low < INF, x.low / 2 + x.high / 2, 0.0)
    offset = x - _point(middle)
    slope = (_at("besselj", order - 1, middle) - _at("besselj", order + 1, middle)) / 2
    value = _at("besselj", order, middle) + slope * offset + Interval(-0.5, 0.5) * offset**2
    return Interval(ends.max(value.low, -1.0), ends.min(value.high, 1.0), x.decoration)


def _on_positives(name: str, x: Interval) -> Interval:
    ends, x = ends_of(x.low), maximum(x, 0)
    first, last = _at(name, x.low), _at(name, x.high)
    low = ends.where(x.high < _DIP[0], last.low, ends.where(x.low > _DIP[1], first.low, -INF))
    return Interval(ends.max(low, _LEAST[name]), ends.max(first.high, last.high), x.decoration)


def _at(name: str, *arguments: float) -> Interval:
    ends = ends_of(arguments[-1])
    value = ends.call(name, *arguments)
    return Interval(ends.below(value - _ERROR, _ERROR), ends.above(value + _ERROR, _ERROR))


def _point(x: float) -> Interval:
    ends = ends_of(x)
    return Interval(ends.below(x), ends.above(x))
