"""A point on a kink is a minimum if minima of the rounded problem lead to it."""

from collections.abc import Callable

import numpy as np

from gdcli.problem.constraints import Duals
from gdcli.steps.constrained.descent import balance
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.kinks import sharpened
from gdcli.steps.constrained.restoration import restore, zeroed
from gdcli.verdict.constrained.shape import Inspection
from gdcli.verdict.finding import Shape

_INSPECTED = 1e-5  # a width at which Newton's method can still follow a curved kink
_SHARPER = 1e-6, 1e-7, 1e-8, 1e-10, 1e-12, 1e-14, 1e-16
_PRICED = 3  # so many of those, where multipliers are as good as rounding lets them be
_ACROSS = 1e-7  # of the variables' sizes: far enough to cross a jump that the point is at
_JUMP = 1e4  # times what the slope explains
_AT = 1e-12  # of the variables' sizes: a point so near a minimum on a kink is at it


def inspect_kink(here: Iterate, inspect_smooth: Callable[[Iterate], Inspection]) -> Inspection:
    unknown = Duals(here.active, np.full(len(here.rows), np.nan))
    blunt = next(sharpened(here, [_INSPECTED]), None)
    if blunt is None:
        return Inspection(Shape.UNCLEAR, unknown)
    shape, _, lower = found = inspect_smooth(blunt)
    if shape in (Shape.FLOORLESS, Shape.POLE):
        return Inspection(shape, unknown, lower and Iterate(here.program, lower.x))
    path = [blunt, *sharpened(Iterate(here.program, (lower or blunt).x), _SHARPER)]
    priced, sharp = path[: 1 + _PRICED][-1], path[-1]
    duals = Duals(priced.active, balance(priced).downhill.multipliers)
    end = on_kink(Iterate(here.program, sharp.x))
    noise = here.noise(duals.multipliers) + _AT * priced.scales.size @ abs(here.gradient)
    if end is not None and end.value < here.value - noise:
        return Inspection(Shape.SLOPE, duals, end)
    if _is_at_jump(here, blunt):
        return Inspection(Shape.UNCLEAR, duals)
    if found.is_minimum:
        return Inspection(Shape.KINK if shape is Shape.STRICT else shape, duals)
    return Inspection(shape, duals)


def _is_at_jump(here: Iterate, blunt: Iterate) -> bool:
    """There the least value may be a limit that no point has."""
    size = np.maximum(blunt.scales.size, here.program.scale)
    nudge = _ACROSS * size * np.linspace(1, 2, len(here.x))
    sides = here.moved(here.x + nudge), here.moved(here.x - nudge)
    explained = sum(abs(side.gradient) @ nudge for side in sides) + here.noise(0 * here.rows)
    return any(abs(side.value - here.value) > _JUMP * explained for side in sides)


def on_kink(near: Iterate) -> Iterate | None:
    """The feasible point that the last rounded minimum stands for, with its zeros exact."""
    points = (restore(at, near.program.is_equality) for at in (zeroed(near, _AT), near))
    return min(filter(None, points), key=lambda at: at.value, default=None)
