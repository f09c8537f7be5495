"""Kinks, comparisons and branches on intervals. A condition that is not settled is [0, 1]."""

from gdcli.formula.intervals.ends import INF, Ends, ends_of
from gdcli.formula.intervals.interval import DOUBTFUL, EMPTY, Interval, decorated, lifted


def minimum(a: Interval | float, b: Interval | float) -> Interval:
    a, b = lifted(a), lifted(b)
    ends = ends_of(a.low, b.low)
    return Interval(ends.min(a.low, b.low), ends.min(a.high, b.high), a.decoration & b.decoration)


def maximum(a: Interval | float, b: Interval | float) -> Interval:
    return -minimum(-a, -b)


def sign(x: Interval) -> Interval:
    ends = ends_of(x.low)
    low, high = ends.call("sign", x.low), ends.call("sign", x.high)
    return Interval(low, high, x.decoration & decorated(ends, low == high))


def less(a: Interval, b: Interval) -> Interval:
    return _compared(a, b, holds=a.high < b.low, fails=a.low >= b.high)


def less_equal(a: Interval, b: Interval) -> Interval:
    return _compared(a, b, holds=a.high <= b.low, fails=a.low > b.high)


def equal(a: Interval, b: Interval) -> Interval:
    holds = (a.high <= b.low) & (b.high <= a.low)
    return _compared(a, b, holds, fails=(a.high < b.low) | (b.high < a.low))


def is_finite(x: Interval) -> Interval:
    """Whether it has a value. Real numbers do not overflow."""
    return _condition(ends_of(x.low), holds=x.is_continuous, fails=x.is_empty)


def where(condition: Interval, first: Interval, second: Interval) -> Interval:
    """A branch that is not taken need not have a value."""
    ends = ends_of(condition.low + first.low, second.low)
    has_first = (condition.high > 0) & (first.decoration != EMPTY)
    has_second = (condition.low < 1) & (second.decoration != EMPTY)
    low = ends.min(ends.where(has_first, first.low, INF), ends.where(has_second, second.low, INF))
    high = ends.max(
        ends.where(has_first, first.high, -INF), ends.where(has_second, second.high, -INF)
    )
    taken = ends.where(has_first, first.decoration, second.decoration)
    decoration = ends.where(condition.low == condition.high, taken, DOUBTFUL)
    has_value = has_first | has_second
    return Interval(
        ends.where(has_value, low, -INF),
        ends.where(has_value, high, INF),
        ends.where(has_value, condition.decoration & decoration, EMPTY),
    )


def _compared(a: Interval, b: Interval, holds: bool, fails: bool) -> Interval:
    truth = _condition(ends_of(a.low, b.low), holds, fails)
    return Interval(truth.low, truth.high, truth.decoration & a.decoration & b.decoration)


def _condition(ends: Ends, holds: bool, fails: bool) -> Interval:
    low, high = ends.where(holds, 1.0, 0.0), ends.where(fails, 0.0, 1.0)
    return Interval(low, high, decorated(ends, holds | fails))
