"""Reading unknowns off a standard curve. The interval inverts the band, as Fieller's does."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gdcli.problem.finding import Finding, finding
from gdcli.problem.space import EPSILON, Array, Flags, Indexes
from gdcli.verdict.study import Predicted

type OnRows = Callable[[Array, Indexes], Array]  # at a value of the unknown for each of some rows

_CELLS = 1_000_000  # rows times grid points in one go
_EVEN_POINTS, _DECADES, _PER_DECADE = 257, 12, 10
_CHORDS, _HALVINGS = 16, 64
_RESOLUTION = 2 * EPSILON  # of the unknown
_GENUINE = 1e-6  # of the miss at a bracket's ends; around a pole it grows instead
_LEVEL = 1e-12  # relative: a smaller change of the curve is rounding
_FIRST_STRIDE, _GROWTH, _STRIDES = 1e-4, 1.5, 150  # the first, of the unknown's size
_NEAR_ZERO = 1e-15  # of a stride: the edge of a model's domain is mostly at 0


class Unknowns(NamedTuple):
    values: Array  # NaN where there is no one answer
    findings: dict[int, list[Finding]]  # by row


def solved(curve: OnRows, readings: Array, span: tuple[float, float], is_limit: bool) -> Unknowns:
    """An answer within the standards' `span` comes first, and then one on the same branch of the
    curve beyond them, unless the span `is_limit`."""
    grid = _grid(*span)
    grid = grid[(grid >= span[0]) & (grid <= span[1])] if is_limit else grid
    unknowns = Unknowns(np.full(len(readings), np.nan), {})
    present = np.flatnonzero(np.isfinite(readings))
    for block in np.array_split(present, 1 + len(present) * len(grid) // _CELLS):
        heights = np.atleast_2d(curve(grid[None], block[:, None]))
        heights = np.broadcast_to(heights, (len(heights), len(grid)))
        rows, cells, roots = _roots(curve, grid, heights - readings[block, None], block, readings)
        is_inside = (roots >= span[0]) & (roots <= span[1])
        on_branch = np.broadcast_to(_branch(grid, heights, span), (len(block), len(grid)))
        counts = np.bincount(rows[is_inside], minlength=len(block))
        is_answer = np.where(counts[rows] > 0, is_inside, on_branch[rows, cells])
        is_plain = (counts == 1) & (np.bincount(rows, minlength=len(block)) == 1)
        unknowns.values[block[rows[is_plain[rows]]]] = roots[is_plain[rows]]
        edges = np.searchsorted(rows, np.arange(len(block) + 1))
        is_defined = np.broadcast_to(~np.isnan(heights).all(axis=1), len(block))
        for place in np.flatnonzero(~is_plain & is_defined):
            own, row = slice(edges[place], edges[place + 1]), int(block[place])
            answers, others = (
                roots[own][each].tolist() for each in (is_answer[own], ~is_answer[own])
            )
            unknowns.findings[row] = _findings(answers, others, bool(counts[place]))
            unknowns.values[row] = answers[0] if len(answers) == 1 else np.nan
    return unknowns


def band_ends(covers: OnRows, values: Array, size: float) -> Array:
    """How far each unknown can go either way while the band `covers` its reading (by 0 or more).
    Two rows, which are infinite where the band never lets go."""
    ends = np.full((2, len(values)), np.nan)
    for end, side in zip(ends, (-1, 1), strict=True):
        rows = np.flatnonzero(np.isfinite(values))
        rows = rows[np.isfinite(covers(values[rows], rows))] if len(rows) else rows
        inside, outside = values.copy(), np.full(len(values), side * np.inf)
        strides, walking = _FIRST_STRIDE * np.where(values == 0, size, abs(values)), rows
        for count in range(_STRIDES):
            if not len(walking):
                break
            trial = values[walking] + side * strides[walking] * _GROWTH**count
            holds = covers(trial, walking) >= 0
            inside[walking[holds]], outside[walking[~holds]] = trial[holds], trial[~holds]
            walking = walking[holds]
        end[walking], rows = side * np.inf, np.setdiff1d(rows, walking)
        if len(rows):
            found = _last_inside(partial(_among, covers, rows), inside[rows], outside[rows])
            end[rows] = np.where(abs(found) < _NEAR_ZERO * abs(values[rows]), 0, found)
    return ends


def _among(function: OnRows, rows: Indexes, x: Array, chosen: Indexes) -> Array:
    return function(x, rows[chosen])


def _findings(answers: list[float], others: list[float], is_inside: bool) -> list[Finding]:
    if len(answers) > 1:
        return [finding(Predicted.SEVERAL_ANSWERS, answers=answers)]
    if not answers:
        return [finding(Predicted.BEYOND_CURVE)]
    found = [] if is_inside else [finding(Predicted.EXTRAPOLATED)]
    return [*found, finding(Predicted.ANOTHER_ANSWER, answers=others)] if others else found


def _grid(low: float, high: float) -> Array:
    """Even within the span, and by ratios towards 0 and away from both ends."""
    ratios = np.logspace(-_DECADES, _DECADES, 2 * _DECADES * _PER_DECADE + 1)
    low, high = (end if np.isfinite(end) else 0.0 for end in (low, high))
    size, steps = max(abs(low), abs(high)) or 1.0, (high - low) * ratios[len(ratios) // 3 :: 2]
    parts = np.linspace(low, high, _EVEN_POINTS), low - steps, high + steps, size * ratios
    return np.unique(np.concatenate([*parts, -size * ratios[::2], [0]]))


def _roots(
    curve: OnRows, grid: Array, misses: Array, block: Indexes, readings: Array
) -> tuple[Indexes, Indexes, Array]:
    """Each one's row in the block, the grid point below it, and its value."""
    above, below = misses > 0, misses < 0
    crosses = (above[:, :-1] & below[:, 1:]) | (below[:, :-1] & above[:, 1:])
    hits = np.pad(misses == 0, ((0, 0), (1, 1)))
    touches = hits[:, 1:-1] & ~hits[:, :-2] & ~hits[:, 2:]  # and is not a plateau
    rows, cells = np.nonzero(np.pad(crosses, ((0, 0), (0, 1))) | touches)
    nexts, wanted = np.where(touches[rows, cells], cells, cells + 1), readings[block[rows]]

    sides = np.where(above[rows, cells], 1.0, -1.0)

    def before(x: Array, chosen: Indexes) -> Array:
        return np.asarray(sides[chosen] * (curve(x, block[rows[chosen]]) - wanted[chosen]))

    roots = _last_inside(before, grid[cells], grid[nexts])
    around = np.nan_to_num(abs(misses[rows, cells]), posinf=0) + abs(misses[rows, nexts])
    left = abs(curve(roots, block[rows]) - wanted)
    is_root = left <= _GENUINE * np.nan_to_num(around, posinf=0) + _LEVEL * abs(wanted)
    return rows[is_root], cells[is_root], roots[is_root]


def _branch(grid: Array, heights: Array, span: tuple[float, float]) -> Flags:
    """The cells that the curve reaches from the span without turning, or passing a pole."""
    rises = np.diff(heights, append=np.nan)
    is_level = abs(rises) <= _LEVEL * np.minimum(abs(heights), abs(heights + rises))
    trends = np.where(is_level, 0, np.sign(rises))
    first, last = np.searchsorted(grid, span)
    reached = np.full(trends.shape, True)
    for outward in (np.arange(last, len(grid)), np.arange(first)[::-1]):
        part = trends[:, outward]
        has_turned = np.fmax.accumulate(part, axis=1) * np.fmin.accumulate(part, axis=1) < 0
        reached[:, outward] = ~np.logical_or.accumulate(has_turned | np.isnan(part), axis=1)
    return reached


@np.errstate(all="ignore")
def _last_inside(margin: OnRows, inside: Array, outside: Array) -> Array:
    """The last point at which a margin is at least 0, by false position with the Illinois rule.
    A bracket that this narrows too slowly, as at the edge of a domain, is halved."""
    rows, found = np.arange(len(inside)), inside.copy()
    high, low = margin(inside, rows), margin(outside, rows)
    was_inside = np.full(len(rows), False)
    for count in range(_CHORDS + _HALVINGS):
        width = outside - inside
        least = _RESOLUTION * np.minimum(abs(inside), abs(outside)) / abs(width)
        share = np.clip(high / (high - low), least, 1 - least)
        is_sound = np.isfinite(high - low) & (share > 0) & (share < 1) & (count < _CHORDS)
        x = inside + np.where(is_sound & (least < 0.5), share, 0.5) * width
        is_inside = (value := margin(x, rows)) >= 0
        kept = np.where((is_inside == was_inside) & (count > 0), 0.5, 1.0)
        high, low = np.where(is_inside, [value, kept * low], [kept * high, value])
        inside, outside = np.where(is_inside, [x, outside], [inside, x])
        found[rows] = inside
        going = np.flatnonzero((value != 0) & (abs(outside - inside) > 2 * _RESOLUTION * abs(x)))
        if not len(going):
            break
        rows, was_inside = rows[going], is_inside[going]
        inside, outside, high, low = inside[going], outside[going], high[going], low[going]
    return found
