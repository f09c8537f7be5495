"""Whether the value falls without limit through feasible points."""

import math
from collections.abc import Iterable
from itertools import islice, pairwise

from gdcli.problem.space import Array
from gdcli.steps.constrained.descent import descend, extent, has_run_away
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.restoration import restore, zeroed
from gdcli.verdict.finding import Shape

_SHRUNK = 1e-6  # of its first scale: a variable that may be on its way to a pole at 0
_STAGE = 1e10  # the growth over which each fall is measured
_STAGES = 4
_APPROACH = 1e-4, 1e-6, 1e-8, 1e-10  # of the variables' sizes
_MEASURABLE = 1e-10  # of the value
_MOST_STEPS = 100
_BOTTOMLESS = -1e100  # a linear fall gets here while its variables can still be squared
_UNDIMINISHED = 0.9  # a curve that levels off gives ever smaller falls


def is_pole(here: Iterate, downhill: Array) -> bool:
    """Whether the point is as near to a pole as floats can get, or nears one at 0."""
    shrinking = here.x - zeroed(here, _SHRUNK).x
    if shrinking.any():
        stages = (here.x - shrinking + shrinking * _STAGE**-power for power in range(2 * _STAGES))
        if _sinks(here, stages):
            return True
    uphill = -downhill / (abs(downhill) / here.scales.size).max()
    return _sinks(here, (here.x + distance * uphill for distance in _APPROACH))


def _sinks(here: Iterate, approach: Iterable[Array]) -> bool:
    """Whether each stage of an approach loses as much as the one before."""
    points = (restore(here.moved(x), here.program.is_equality) for x in approach)
    fall = _MEASURABLE * abs(here.value)
    for before, after in pairwise(points):
        if before is None or after is None or not before.value - after.value > _UNDIMINISHED * fall:
            return False
        fall = before.value - after.value
    return True


def outlook(here: Iterate) -> tuple[Shape, Iterate]:
    """Where Newton's method leads from a point that is far out, and a point much further on.
    If each stage falls as much as the last there is no floor; if ever less, an asymptote."""
    mark, falls = here, list[float]()
    for there, _ in islice(descend(here), _MOST_STEPS if has_run_away(here) else 0):
        if there.value < _BOTTOMLESS:
            return Shape.FLOORLESS, there
        growth = math.log(extent(there) / extent(mark))
        if growth >= math.log(_STAGE):
            falls.append((mark.value - there.value) / growth)
            mark = there
        if len(falls) == _STAGES:
            is_steady = all(later > _UNDIMINISHED * sooner for sooner, later in pairwise(falls))
            return Shape.FLOORLESS if is_steady else Shape.PLATEAU, there
    return Shape.SLOPE, mark


def floor_missing(here: Iterate) -> Iterate | None:
    """A point far below, if Newton's method would fall for ever from here."""
    path = (there for there, _ in islice(descend(here), _MOST_STEPS))
    shape, far = outlook(next(filter(has_run_away, path), here))
    return far if shape is Shape.FLOORLESS else None
