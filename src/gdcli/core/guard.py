"""Stops a run as soon as its fate is certain, and no sooner."""

import math
from enum import Enum, auto

from gdcli.core.finding import Kind
from gdcli.core.inspection import inspect
from gdcli.core.objective import Objective, Sample
from gdcli.core.plan import Plan
from gdcli.core.rays import floorless_direction
from gdcli.problem.space import EPSILON, Point, dot, each, largest, length, listed

_MEMORY = 4096  # steps remembered, which is the longest cycle that can be seen
_FAR = 1e3  # times the starting scale


class Ending(Enum):
    AT_REST = auto()
    PRECISION = auto()
    CYCLE = auto()
    RUNAWAY = auto()
    FLOORLESS = auto()
    INVALID = auto()
    BUDGET = auto()
    INTERRUPTED = auto()


class Guard:
    """The loop calls `doubt` after each step that is short or sets no record, and `review` at
    widening intervals. Most steps need neither, which keeps a cycle cheap."""

    def __init__(self, objective: Objective, start: Sample, plan: Plan) -> None:
        self.objective, self.start, self.plan = objective, start, plan
        self.origin = objective.scale
        self.short = max(plan.precision, EPSILON * length(self.origin))
        self.overshot = False
        self.heading: Point = None  # where the function falls without limit
        self._long = 1e-6 * length(self.origin)
        self._patience = 8 if plan.remembers else 1
        self._seen: set[object] = set()
        self._repeats = self._pauses = self._last_pause = self._rises = 0
        self._last = (-1, start.value, 0.0)  # the latest step that ended above the start
        self._first_step = 0.0
        self._far = _FAR
        self._next_inspection = 0
        self._reviewed = (0, math.inf, math.inf)

    def doubt(
        self, cycle: int, x: Point, before: Point, value: float, step: float
    ) -> Ending | None:
        if not -math.inf < value < math.inf:
            return Ending.INVALID
        if self.plan.stochastic:
            return None
        if step <= self.short and (ending := self._short_step(cycle, x, before, step)):
            return ending
        # Adding the scale hides a coordinate that fades towards 0 while the others swing.
        mark = x + self.origin if step > self._long else x
        key = (mark if isinstance(mark, float) else hash(mark.tobytes()), step > self._long, step)
        if key in self._seen:
            self._repeats += 1
            if self._repeats >= (8 if self.plan.rate is None else self._patience):
                return Ending.CYCLE
        else:
            self._repeats = 0
            if len(self._seen) > _MEMORY:
                self._seen.clear()
            self._seen.add(key)
        if value > self.start.value and self._runs_away(cycle, x, before, value, step):
            return Ending.RUNAWAY
        return None

    def review(self, cycle: int, here: Sample, before: Point, lowest: float) -> Ending | None:
        objective, move = self.objective, here.x - before
        if self.plan.stochastic:
            return None
        self._first_step = self._first_step or length(move)
        if here.value <= lowest:
            if cycle & (cycle + 1) == 0:
                objective.scale = objective.size(here.x)
            if (reach := largest(here.x / self.origin)) > self._far:
                self._far = 10 * reach
                spent = objective.evaluations
                self.heading = floorless_direction(objective, here.x, move)
                objective.evaluations = spent
                if self.heading is not None:
                    return Ending.FLOORLESS
        if not self.overshot and length(move) > self._long:
            self.overshot = bool(dot(here.gradient, move) > 0)
        if cycle >= 1.25 * self._reviewed[0] + 32:
            # Rounding can keep a run stirring at a minimum without its ever repeating.
            steepness = length(objective.downhill(here))
            idle = lowest >= self._reviewed[1] and steepness >= self._reviewed[2]
            self._reviewed = (cycle, lowest, min(steepness, self._reviewed[2]))
            if idle and inspect(objective, here.x).is_minimum:
                return Ending.AT_REST
            if (
                self.plan.rate is None
                and objective.has_kinks
                and cycle > 500
                and length(move) < self._long
            ):
                return Ending.AT_REST  # a line search that is caught on a kink only creeps
        return None

    def _short_step(self, cycle: int, x: Point, before: Point, step: float) -> Ending | None:
        if step <= self.plan.precision:
            self._pauses = self._pauses + 1 if self._last_pause == cycle - 1 else 1
            self._last_pause = cycle
            if self._pauses >= self._patience:
                return Ending.PRECISION if step else Ending.AT_REST
        elif cycle >= self._next_inspection:
            # Near 0 a float can shrink for thousands of cycles after it has ceased to matter.
            moving = each(lambda now, then: now if now != then else 0.0, x, before)
            if max(listed(abs(moving) / self.objective.scale)) <= EPSILON:
                self._next_inspection = int(1.1 * cycle) + 4
                finding = inspect(self.objective, x)
                if finding.is_minimum:
                    return Ending.AT_REST
                if finding.kind is Kind.SADDLE:  # which it can leave only by a variable that moves
                    way_off = abs(finding.lower - x) / self.objective.scale
                    if largest(way_off * (moving != 0)) <= 8 * EPSILON:
                        return Ending.AT_REST
        return None

    def _runs_away(self, cycle: int, x: Point, before: Point, value: float, step: float) -> bool:
        last_cycle, last_value, last_step = self._last
        self._last = (cycle, value, step)
        grows = last_cycle == cycle - 1 and value > last_value and step > last_step
        self._rises = self._rises + 1 if grows else 0
        if self._rises < 3 or self._rises & (self._rises + 1):  # look at 3, 7, 15, ...
            return False
        plan = self.plan
        if plan.rate is None or plan.decays or (plan.remembers and step < _FAR * self._first_step):
            return False
        spent = self.objective.evaluations
        certain = all(self._stays_unstable(x, side * (x - before)) for side in (1, -1))
        self.objective.evaluations = spent
        return certain

    def _stays_unstable(self, x: Point, move: Point) -> bool:
        """Whether the rate is too large for the curvature however far out the swings reach."""
        objective, limit = self.objective, 1 if self.plan.remembers else 2
        gradient = objective.evaluate(x)[1]
        for power in range(1, 25):
            far = x + 3.0**power * move
            if largest(objective.clip(far) - far) > 0:
                return False
            change = self.plan.rate * (objective.evaluate(far)[1] - gradient)
            if not dot(change, move) > limit * 3.0**power * dot(move, move):
                return not math.isfinite(length(change)) and not objective.undefined_step(far)
        return True
