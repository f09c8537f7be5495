"""What a formula and its slopes can be, over each of many boxes."""

from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.formula.function import Run
from gdcli.formula.intervals.interval import Interval, number
from gdcli.formula.intervals.primitives import INTERVALS
from gdcli.problem.space import EPSILON, TINY, Array, Flags

_STEPS_OF_A_GRADIENT = 3  # for each step of the value
_CALL_OVERHEAD = 500  # a step takes as long for no box at all as it does for so many more


class Ranges(NamedTuple):
    low: Array
    high: Array
    is_continuous: Flags

    def take(self, chosen: Flags) -> Ranges:
        return Ranges(
            self.low[..., chosen], self.high[..., chosen], self.is_continuous[..., chosen]
        )


class Enclosure:
    """It counts its `work`, in steps of the formula times boxes."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self.work = 0

    def over_one(self, low: Array, high: Array) -> Interval:
        return self._value(*map(Interval, low.tolist(), high.tolist(), strict=True))[0]

    def values(self, low: Array, high: Array) -> Ranges:
        """Both ends are infinite, and positive, in a box where it has no value."""
        found = self._run(self._value, low, high, steps=self.formula.length)[0]
        return _ranges(found, low.shape[1], if_empty=(np.inf, np.inf))

    def slopes(self, low: Array, high: Array) -> Ranges:
        """A row for each variable. They are unbounded where the function may jump or end."""
        steps = _STEPS_OF_A_GRADIENT * self.formula.length
        value, *slopes = self._run(self._gradient, low, high, steps)
        rows = [_ranges(slope, low.shape[1], if_empty=(-np.inf, np.inf)) for slope in slopes]
        is_continuous = np.broadcast_to(value.is_continuous, low.shape[1])
        return Ranges(
            np.where(is_continuous, [row.low for row in rows], -np.inf),
            np.where(is_continuous, [row.high for row in rows], np.inf),
            is_continuous,
        )

    @cached_property
    def _value(self) -> Run[Interval]:
        return self.formula.value.bind(INTERVALS, number)

    @cached_property
    def _gradient(self) -> Run[Interval]:
        return self.formula.gradient.bind(INTERVALS, number)

    def _run(self, run: Run[Interval], low: Array, high: Array, steps: int) -> tuple[Interval, ...]:
        self.work += steps * (low.shape[1] + _CALL_OVERHEAD)
        sides = map(Interval, cast("list[float]", low), cast("list[float]", high), strict=True)
        return run(*sides)


def _ranges(found: Interval, size: int, if_empty: tuple[float, float]) -> Ranges:
    is_empty = np.broadcast_to(found.is_empty, size)
    return Ranges(
        np.where(is_empty, if_empty[0], found.low),
        np.where(is_empty, if_empty[1], found.high),
        np.broadcast_to(found.is_continuous, size),
    )


def baumann_centre(low: Array, high: Array, slopes: Ranges) -> Array:
    """The point about which the mean-value form gives the highest lower bound."""
    share = (slopes.low / (slopes.low - slopes.high)).clip(0, 1)
    share = np.where(np.isfinite(slopes.high - slopes.low) & ~np.isnan(share), share, 0.5)
    return ((1 - share) * low + share * high).clip(low, high)


def mean_value_bound(at_centre: Ranges, slopes: Ranges, behind: Array, ahead: Array) -> Array:
    """f(x) lies in f(centre) + slopes·(x − centre), where x − centre is from −behind to ahead."""
    forwards, backwards = slopes.low * ahead, -slopes.high * behind
    falls = np.fmin(np.fmin(forwards, backwards), 0)
    # No term is positive, so the sum's rounding is a known share of it.
    fall = falls.sum(axis=0) * (1 + (len(ahead) + 2) * EPSILON) - TINY
    return np.where(slopes.is_continuous, np.nextafter(at_centre.low + fall, -np.inf), -np.inf)
