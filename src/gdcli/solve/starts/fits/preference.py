"""Which of several equal fits to report: the same one whatever the seed, and in every group."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from gdcli.problem.space import TINY, Array, Flags, Indexes

_SAME = 1e-5  # relative: a smaller difference is a search's tolerance
_DIGITS = 5  # of a distance from --x0
_ORDERED = [("bottom", "top"), ("bot", "top"), ("low", "high"), ("lo", "hi"), ("min", "max")]
_ORDERED += [("lower", "upper"), ("floor", "ceiling")]
_TIMES = ("t", "half")  # a fast one is smaller; of a rate, a fast one is larger
_NUMBERED = re.compile(r"(\D*)(\d+)(\D*)")


def are_same(first: Array, second: Array) -> Flags:
    return abs(first - second) <= _SAME * (abs(first) + abs(second))


def ranked(
    points: Array, names: Sequence[str], linear: Flags, given: Mapping[str, float]
) -> Indexes:
    """`points` are by parameter, group and candidate, with NaN for none. The first candidate is
    the fit that was found. Gives each group's candidates, best first."""
    nonlinear = np.flatnonzero(~linear).tolist()
    swapped = [pair for pair in combinations(nonlinear, 2) if _trade_places(points, *pair)]
    rising = [order for pair in swapped if (order := _by_number(names, *pair))]
    stems = [_NUMBERED.sub(r"\1\3", name) for name in names]
    rising.sort(key=lambda order: stems.index(stems[order[0]]))  # all centres before any width
    faults = [
        np.isnan(points).any(axis=0),
        _distance(points, names, given),
        *(points[low] > points[high] for low, high in _implied_orders(names)),
        (points[~linear] < 0).sum(axis=0),
        *(points[low] > points[high] for low, high in rising),
        (points[linear] < 0).sum(axis=0),
        *(points[first] < points[second] for first, second in swapped),
        *(-_change(points[index]) for index in nonlinear),
    ]
    return np.asarray(np.lexsort(np.array(faults[::-1], float)))


def _distance(points: Array, names: Sequence[str], given: Mapping[str, float]) -> Array:
    total = np.zeros(points.shape[1:])
    for name, start in given.items():
        values = points[names.index(name)]
        total += abs(values - start) / (abs(values) + abs(start) + TINY)
    return total.round(_DIGITS)


def _implied_orders(names: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of the lesser and the greater, as in Emin and Emax."""
    folded = [name.casefold() for name in names]
    for first, one in enumerate(folded):
        speeds = ("fast", "slow") if one.startswith(_TIMES) else ("slow", "fast")
        greater = {one.replace(low, high) for low, high in (*_ORDERED, speeds) if low in one}
        yield from ((first, second) for second, other in enumerate(folded) if other in greater)


def _trade_places(points: Array, first: int, second: int) -> bool:
    one, other = abs(points[first]), abs(points[second])
    trades = are_same(one, other[:, :1]) & are_same(other, one[:, :1])
    return bool((trades & ~are_same(one, other)).any())


def _by_number(names: Sequence[str], first: int, second: int) -> tuple[int, int] | None:
    one, other = (_NUMBERED.fullmatch(names[index]) for index in (first, second))
    if not (one and other and one.group(1, 3) == other.group(1, 3)):
        return None
    return (first, second) if int(one[2]) < int(other[2]) else (second, first)


def _change(values: Array) -> Array:
    """From the fit that was found: -1, 0 or 1."""
    return np.where(are_same(values, values[:, :1]), 0, np.sign(values - values[:, :1]))
