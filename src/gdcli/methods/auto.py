"""The default: a fast method, then a way off whatever it stops on that is not a minimum."""

import math
from collections.abc import Callable
from itertools import islice

lazy import numpy as np

from gdcli.core.finding import Kind
from gdcli.core.inspection import inspect
from gdcli.core.newton import follow_kinks, newton
from gdcli.core.objective import MANY_VARIABLES, Objective, Sample, Steps
from gdcli.methods.searching import lbfgs
from gdcli.problem.space import largest
lazy from gdcli.methods.least_squares import choose_for_data

_MAX_ESCAPES = 200
_CREEP = 2_000  # Newton steps; past this it is creeping along a valley that has no end
_ROUND = 500  # L-BFGS steps between fresh looks at the curvature

Method = Callable[[Objective, Sample], Steps]


def persistent(method: Method) -> Method:
    """Run `method`, and again from each lower point that inspecting its end point finds."""

    def steps(objective: Objective, here: Sample) -> Steps:
        for _ in range(max(2, min(_MAX_ESCAPES, 20_000 // objective.cost))):
            for step in method(objective, here):
                here = Sample(*step[:3])
                yield step
            finding = inspect(objective, here.x)
            if finding.lower is None or finding.kind is Kind.FLOORLESS:
                return
            there = objective.sample(finding.lower)
            if not -math.inf < there.value < here.value:
                return
            here = there
            yield *here, 1.0

    return steps


def smoothing(objective: Objective, here: Sample) -> Steps:
    """Newton's method on kinks: round them off, then sharpen them step by step."""
    for x in follow_kinks(objective, here.x, widest=2):
        there = objective.sample(x)
        if -math.inf < there.value <= here.value and largest(x - here.x) > 0:
            here = there
            yield *here, 1.0


def scaled_lbfgs(objective: Objective, here: Sample) -> Steps:
    """L-BFGS in the units of the curvature, with Newton's method for the last digits."""
    idle, patience = 0, _ROUND
    while idle < 10:
        diagonal = abs(np.diagonal(objective.hessian(here.x)))
        typical = np.median(diagonal * objective.size(here.x) ** 2) or 1.0
        # A curvature that happens to pass through 0 says nothing of its variable's scale.
        usable = np.isfinite(diagonal) & (diagonal * objective.size(here.x) ** 2 > 1e-30 * typical)
        metric = np.where(usable, 1 / diagonal, objective.size(here.x) ** 2 / typical)
        for count, step in enumerate(lbfgs(objective, here, metric=metric)):
            idle = idle + 1 if here.value - step[1] <= 1e-15 * abs(step[1]) else 0
            here = Sample(*step[:3])
            yield step
            if idle >= 10 or count >= patience:
                break
        else:
            break
        if 4 * patience >= len(here.x):  # by now a Newton step costs no more than the last round
            for step in islice(newton(objective, here), 1):
                here = Sample(*step[:3])
                yield step
        patience *= 4
    yield from newton(objective, here)


def choose(objective: Objective) -> tuple[str, Method]:
    """The method that suits an objective, and its name."""
    if objective.has_data:
        name, method = choose_for_data(objective)
        return name, persistent(method)
    if objective.has_kinks:
        return "newton", persistent(smoothing)
    if len(objective.names) > MANY_VARIABLES:
        return "lbfgs", persistent(scaled_lbfgs)
    return "newton", lambda objective, here: islice(persistent(newton)(objective, here), _CREEP)
