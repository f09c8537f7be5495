"""The default: a fast method, then a way off whatever it stops on that is not a minimum."""

import math
from collections.abc import Callable
from itertools import islice

lazy import numpy as np

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.problem import Problem
from gdcli.problem.space import Array, Point, largest
from gdcli.solve.methods.searching import lbfgs
from gdcli.steps.curvature import MANY_VARIABLES, hessian
from gdcli.steps.newton import newton, until_blocked
from gdcli.steps.valley import striding_newton
from gdcli.verdict.inspection import inspect
from gdcli.verdict.terrain import Terrain
lazy from gdcli.solve.methods import least_squares
lazy from gdcli.steps.smoothing import follow_kinks

_MAX_ESCAPES, _ESCAPE_EFFORT = 200, 20_000  # the effort is escapes times an evaluation's cost
_MOST_SLOPES = 8  # in a row on which the method gives up, as it does along an endless valley
_CREEP = 500  # Newton steps and strides; past this it is creeping along a valley that has no end
_ROUND = 500  # L-BFGS steps between fresh looks at the curvature, at first
_PATIENCE, _NO_GAIN = 10, 1e-15  # so many steps in a row that gain so little of the value
# Kinks are rounded over these decades. With few variables, the inspection can do the rest.
_FEW_VARIABLES, _ROUGH_WIDTHS, _FINE_WIDTHS = 8, range(2, 5), range(2, 19)
_OFF_KINKS = 4  # plain Newton steps, which finish a minimum that is on none of them
_ACCIDENTALLY_FLAT = 1e-30  # of the typical curvature

type Descent = Callable[[Oracle, Sample], Steps]


def choose(problem: Problem) -> tuple[str, Descent]:
    """The method that suits a problem, and its name."""
    if problem.has_rows:
        name, method = least_squares.choose(problem)
        return name, persistent(method)
    if problem.has_kinks:
        return "newton", persistent(smoothing)
    if len(problem.names) > MANY_VARIABLES:
        return "lbfgs", persistent(scaled_lbfgs)
    return "newton", persistent(lambda oracle, here: islice(striding_newton(oracle, here), _CREEP))


def persistent(method: Descent) -> Descent:
    """Run `method`, and again from each lower point that inspecting its end point finds."""

    def steps(oracle: Oracle, here: Sample) -> Steps:
        is_level, slopes = False, 0
        for _ in range(max(2, min(_MAX_ESCAPES, _ESCAPE_EFFORT // oracle.objective.cost))):
            for step in until_blocked(oracle, here, method(oracle, here)):
                here = Sample(*step[:3])
                yield step
            inspection = inspect(oracle, here.x, has_crept=slopes > 0)
            if inspection.lower is None or largest(inspection.lower - here.x) == 0:
                return
            there = oracle.sample(inspection.lower)
            # High precision can point to a better place that doubles find no lower.
            was_level, is_level = is_level, not there.value < here.value
            is_stuck = was_level and is_level and not inspection.is_minimum
            if is_stuck or inspection.terrain is Terrain.FLOORLESS:
                return
            here = there
            yield *here, 1.0
            slopes = slopes + 1 if inspection.terrain is Terrain.SLOPE else 0
            if inspection.is_minimum or oracle.is_exhausted or slopes == _MOST_SLOPES:
                return

    return steps


def smoothing(oracle: Oracle, here: Sample) -> Steps:
    """Newton's method on kinks: round them off, then sharpen them step by step."""
    is_small = len(oracle.problem.names) <= _FEW_VARIABLES
    widths = _ROUGH_WIDTHS if is_small else _FINE_WIDTHS
    stride = 3 if len(oracle.problem.names) > MANY_VARIABLES else 1
    for x in follow_kinks(oracle, here.x, widths[::stride]):
        there = oracle.sample(x)
        if -math.inf < there.value <= here.value and largest(x - here.x) > 0:
            here = there
            yield *here, 1.0
    yield from islice(newton(oracle, here), _OFF_KINKS)


def scaled_lbfgs(oracle: Oracle, here: Sample) -> Steps:
    """L-BFGS in the units of the curvature, with Newton's method for the last digits."""
    idle, length = 0, _ROUND
    while idle < _PATIENCE:
        for count, step in enumerate(lbfgs(oracle, here, metric=_jacobi(oracle, here.x))):
            idle = idle + 1 if here.value - step[1] <= _NO_GAIN * abs(step[1]) else 0
            here = Sample(*step[:3])
            yield step
            if idle >= _PATIENCE or count >= length:
                break
        else:
            break
        length *= 4
        if length >= len(oracle.problem.names):  # a Newton step costs no more than the next round
            for step in islice(newton(oracle, here), 1):
                here = Sample(*step[:3])
                yield step
    yield from newton(oracle, here)


def _jacobi(oracle: Oracle, x: Point) -> Array:
    """The inverse of the Hessian's diagonal."""
    diagonal, squares = abs(np.diagonal(hessian(oracle, x))), oracle.size(x) ** 2
    typical = np.median(diagonal * squares) or 1.0
    # A curvature that happens to pass through 0 says nothing of its variable's scale.
    usable = np.isfinite(diagonal) & (diagonal * squares > _ACCIDENTALLY_FLAT * typical)
    return np.where(usable, 1 / diagonal, squares / typical)
