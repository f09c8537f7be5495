"""How near a point must be to a minimum to be at it."""

import math

from gdcli.problem.objective import Sample
from gdcli.problem.oracle import Oracle
from gdcli.problem.quadratic import Quadratic
from gdcli.problem.space import EPSILON, Point, any_true, dot, each, largest, magnitude, where

TOLERANCE = 1e-11  # of each coordinate
VANISHED = 8 * EPSILON  # of a variable's scale: so small a coordinate counts as 0
SHORT_STEP = 1e-6  # of a variable's size; a longer Newton step is never just rounding


def is_at(oracle: Oracle, x: Point, minimum: Point) -> bool:
    return not any_true(magnitude(x - minimum) > _leeway(oracle, x))


def slack(oracle: Oracle, here: Sample) -> float:
    """The drop that is too small to count: rounding, and what that nearness is worth."""
    slopes = each(lambda g: abs(g) if math.isfinite(g) else 0.0, oracle.downhill(here))
    return oracle.noise(here.x) + dot(slopes, _leeway(oracle, here.x))


def step_to_bottom(oracle: Oracle, here: Sample, model: Quadratic) -> Point | None:
    """Newton's step in a bowl, unless the point is at its bottom already."""
    size = oracle.size(here.x)
    step, gap = model.newton(size), dot(model.slopes, model.slopes / model.curvatures) / 2
    return step if gap > slack(oracle, here) or largest(step / size) > SHORT_STEP else None


def fine_scale(oracle: Oracle) -> Point:
    """A start of 1e20 is no reason to take 1000 for 0."""
    return where(oracle.scale < 1, oracle.scale, 1.0)


def _leeway(oracle: Oracle, x: Point) -> Point:
    lengths = magnitude(x)
    return where(lengths > VANISHED * fine_scale(oracle), TOLERANCE * lengths, 2 * lengths)
