"""Stops a constrained run. Its values need not fall, since a step may buy feasibility."""

import math

import numpy as np

from gdcli.problem.objective import Sample
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, length, vector
from gdcli.solve.plan import Plan
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.program import NonlinearProgram
from gdcli.verdict.constrained.floor import floor_missing
from gdcli.verdict.constrained.inspection import inspect
from gdcli.verdict.record import Ending

_SETTLED = 1e-12  # of the point's length: after so short a step it may be at a minimum
_PATIENCE = 8  # pauses in a row, for a method that has more state than its point
_DIGITS = np.float32  # points that agree to its precision, after equal long steps, repeat
_LONG_STEP = 1e-4  # of the point's length
_MEMORY = 4096
_FIRST_LOOK = 100  # cycles before it first asks whether there is a floor


class ConstrainedGuard:
    """It has the calls of `Guard`."""

    short = math.inf  # so that every step is checked
    overshot = False
    heading = None

    def __init__(self, oracle: Oracle, plan: Plan) -> None:
        self.oracle, self.plan = oracle, plan
        self._size = length(oracle.scale)
        self._seen: set[tuple[int, float]] = set()
        self._pauses = self._next_inspection = 0
        self._next_look = _FIRST_LOOK

    def check(
        self, cycle: int, x: Point, before: Point, value: float, step: float
    ) -> Ending | None:
        if not math.isfinite(value):
            return Ending.INVALID
        if self.plan.precision and 0 < step <= self.plan.precision and self._at(x).is_feasible:
            return Ending.PRECISION
        if self.plan.stops_itself:
            return None
        self._pauses = 0 if step else self._pauses + 1
        if self._pauses >= (_PATIENCE if self.plan.remembers else 1):
            return Ending.AT_REST
        size = max(self._size, length(x))
        if step <= _SETTLED * size and cycle >= self._next_inspection:
            self._next_inspection = int(1.1 * cycle) + 4  # often enough to waste a tenth at most
            here = self._at(x)
            if here.is_feasible and inspect(here).is_minimum:
                return Ending.AT_REST
        return Ending.CYCLE if step > _LONG_STEP * size and self._repeats(x, step) else None

    def review(self, cycle: int, here: Sample, before: Point, lowest: float) -> Ending | None:
        if self.plan.stops_itself or cycle < self._next_look:
            return None
        self._next_look *= 10
        at = self._at(here.x)
        is_falling = at.value < self.oracle.objective.value(before) and at.is_feasible
        return Ending.FLOORLESS if is_falling and floor_missing(at) else None

    def _repeats(self, x: Point, step: float) -> bool:
        if len(self._seen) > _MEMORY:
            self._seen.clear()
        state = hash((vector(x) + self._size).astype(_DIGITS).tobytes()), float(f"{step:.12g}")
        is_known = state in self._seen
        self._seen.add(state)
        return is_known and not self.plan.decays

    def _at(self, x: Point) -> Iterate:
        return Iterate(NonlinearProgram(self.oracle.aside()), vector(x))
