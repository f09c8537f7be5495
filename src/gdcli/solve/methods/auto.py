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
from gdcli.steps.newton import newton
from gdcli.verdict.inspection import inspect
from gdcli.verdict.terrain import Terrain
lazy from gdcli.solve.methods import least_squares
lazy from gdcli.steps.smoothing import follow_kinks

_MAX_ESCAPES, _ESCAPE_EFFORT = 200, 20_000  # the effort is escapes times an evaluation's cost
_CREEP = 2_000  # Newton steps; past this it is creeping along a valley that has no end
_ROUND = 500  # L-BFGS steps between fresh looks at the curvature, at first
_PATIENCE, _NO_GAIN = 10, 1e-15  # so many steps in a row that gain so little of the value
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
    return "newton", lambda oracle, here: islice(persistent(newton)(oracle, here), _CREEP)


def persistent(method: Descent) -> Descent:
    """Run `method`, and again from each lower point that inspecting its end point finds."""

    def steps(oracle: Oracle, here: Sample) -> Steps:
        for _ in range(max(2, min(_MAX_ESCAPES, _ESCAPE_EFFORT // oracle.objective.cost))):
            for step in method(oracle, here):
                here = Sample(*step[:3])
                yield step
            terrain, lower = inspect(oracle, here.x)
            if lower is None or terrain is Terrain.FLOORLESS:
                return
            there = oracle.sample(lower)
            if not -math.inf < there.value < here.value:
                return
            here = there
            yield *here, 1.0

    return steps


def smoothing(oracle: Oracle, here: Sample) -> Steps:
    """Newton's method on kinks: round them off, then sharpen them step by step."""
    for x in follow_kinks(oracle, here.x, widest=2):
        there = oracle.sample(x)
        if -math.inf < there.value <= here.value and largest(x - here.x) > 0:
            here = there
            yield *here, 1.0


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
