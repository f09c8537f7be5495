"""Stops a run as soon as its fate is certain, and no sooner."""

import math

from gdcli.problem.objective import Sample
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import EPSILON, Point, dot, largest, length, where
from gdcli.solve.plan import Plan
from gdcli.verdict.inspection import inspect
from gdcli.verdict.record import Ending
from gdcli.verdict.terrain import Terrain
from gdcli.verdict.tolerance import VANISHED
lazy from gdcli.solve.crawl import Crawl
lazy from gdcli.verdict.rays import floorless_direction

_MEMORY = 4096  # steps remembered, which is the longest cycle that can be seen
_PATIENCE = 8  # pauses or repeats in a row, for a method that has more state than its point
_FAR = 1e3  # times the starting scale
_LONG_STEP = 1e-6  # of the starting scale; a shorter one may be rounding at a minimum
_CREEPING = 500  # cycles after which a line search on a kink has had its chance
_SWINGS_AHEAD = 24  # each three times as wide, which reaches 1e11 times as far


class Guard:
    """The loop calls `check` after each step that is short or sets no record, and `review` at
    widening intervals. Most steps need neither, which keeps a cycle cheap."""

    def __init__(self, oracle: Oracle, start: Sample, plan: Plan) -> None:
        self.oracle, self.start, self.plan = oracle, start, plan
        self.first_scale = oracle.scale
        self.short = max(plan.precision, EPSILON * length(self.first_scale))
        self.overshot = False
        self.heading: Point | None = None  # where the function falls without limit
        self._long = _LONG_STEP * length(self.first_scale)
        self._patience = _PATIENCE if plan.remembers else 1
        self._seen: set[object] = set()
        self._repeats = self._pauses = self._last_pause = self._rises = 0
        self._last_rise = (-1, start.value, 0.0)  # the latest step that ended above the start
        self._first_step = 0.0
        self._far = _FAR
        self._next_inspection, self._next_idle_check = 0, 32.0
        self._lowest_checked = self._least_steepness = math.inf
        is_open = oracle.box is None and not oracle.problem.has_kinks  # nothing can end it early
        self._crawl = Crawl(oracle, plan) if plan.may_crawl and is_open else None

    def check(
        self, cycle: int, x: Point, before: Point, value: float, step: float
    ) -> Ending | None:
        if not -math.inf < value < math.inf:
            return Ending.INVALID
        if self.plan.stochastic:
            return None
        if step <= self.plan.precision:
            if self._has_paused(cycle):
                return Ending.PRECISION if step else Ending.AT_REST
        elif step <= self.short and self._fades_away(cycle, x, before):
            return Ending.AT_REST
        if self._repeats_itself(x, step):
            return Ending.CYCLE
        if value > self.start.value and self._runs_away(cycle, x, before, value, step):
            return Ending.RUNAWAY
        return None

    def review(self, cycle: int, here: Sample, before: Point, lowest: float) -> Ending | None:
        if self.plan.stochastic:
            return None
        move = here.x - before
        self._first_step = self._first_step or length(move)
        if here.value <= lowest:
            if _is_doubling(cycle):
                self.oracle.scale = self.oracle.size(here.x)
            if self._has_no_floor(here.x, move):
                return Ending.FLOORLESS
        if not self.overshot and length(move) > self._long:
            self.overshot = dot(here.gradient, move) > 0
        if cycle >= self._next_idle_check:
            self._next_idle_check = 1.25 * cycle + 32  # often enough to waste a quarter at most
            if self._stirs_at_minimum(here, move, lowest) or self._creeps(cycle, move):
                return Ending.AT_REST
        return Ending.CRAWL if self._crawl and self._crawl.is_endless(cycle, here) else None

    def _has_paused(self, cycle: int) -> bool:
        self._pauses = self._pauses + 1 if self._last_pause == cycle - 1 else 1
        self._last_pause = cycle
        return self._pauses >= self._patience

    def _fades_away(self, cycle: int, x: Point, before: Point) -> bool:
        """Near 0 a float can shrink for thousands of cycles after it has ceased to matter."""
        scale, moves = self.oracle.scale, x != before
        if cycle < self._next_inspection or largest(where(moves, x, 0.0) / scale) > EPSILON:
            return False
        self._next_inspection = int(1.1 * cycle) + 4  # often enough to waste a tenth at most
        inspection = inspect(self.oracle, x)
        if inspection.terrain is Terrain.SADDLE and inspection.lower is not None:
            # It can leave a saddle only by a variable that still moves.
            return largest(where(moves & (x != 0), inspection.lower - x, 0.0) / scale) <= VANISHED
        return inspection.is_minimum

    def _repeats_itself(self, x: Point, step: float) -> bool:
        # Adding the scale hides a coordinate that fades towards 0 while the others swing.
        mark = x + self.first_scale if step > self._long else x
        state = (mark if isinstance(mark, float) else hash(mark.tobytes()), step)
        if state in self._seen:
            self._repeats += 1
            return self._repeats >= (_PATIENCE if self.plan.rate is None else self._patience)
        if len(self._seen) > _MEMORY:
            self._seen.clear()
        self._seen.add(state)
        self._repeats = 0
        return False

    def _has_no_floor(self, x: Point, move: Point) -> bool:
        """Looks again each time that the run has gone ten times as far."""
        if (reach := largest(x / self.first_scale)) > self._far:
            self._far = 10 * reach
            self.heading = floorless_direction(self.oracle.aside(), x, move)
        return self.heading is not None

    def _stirs_at_minimum(self, here: Sample, move: Point, lowest: float) -> bool:
        """Rounding can keep a run moving there without its ever repeating."""
        steepness = length(self.oracle.downhill(here))
        is_idle = lowest >= self._lowest_checked and steepness >= self._least_steepness
        self._lowest_checked = lowest
        self._least_steepness = min(steepness, self._least_steepness)
        return is_idle and length(move) <= self._long and inspect(self.oracle, here.x).is_minimum

    def _creeps(self, cycle: int, move: Point) -> bool:
        """As a line search does that is caught on a kink."""
        is_prone = self.plan.rate is None and self.oracle.problem.has_kinks
        return is_prone and cycle > _CREEPING and length(move) < self._long

    def _runs_away(self, cycle: int, x: Point, before: Point, value: float, step: float) -> bool:
        last_cycle, last_value, last_step = self._last_rise
        self._last_rise = (cycle, value, step)
        grows = last_cycle == cycle - 1 and value > last_value and step > last_step
        self._rises = self._rises + 1 if grows else 0
        plan = self.plan
        if self._rises < 3 or not _is_doubling(self._rises) or plan.rate is None or plan.decays:
            return False
        if plan.remembers and step < _FAR * self._first_step:
            return False
        return all(self._stays_unstable(x, side * (x - before), plan.rate) for side in (1, -1))

    def _stays_unstable(self, x: Point, move: Point, rate: Point) -> bool:
        """Whether the rate is too large for the curvature however far out the swings reach."""
        objective, limit = self.oracle.objective, 1 if self.plan.remembers else 2
        gradient = objective.evaluate(x)[1]
        for reach in (3.0**power for power in range(1, _SWINGS_AHEAD + 1)):
            far = x + reach * move
            if largest(self.oracle.clip(far) - far) > 0:
                return False
            change = rate * (objective.evaluate(far)[1] - gradient)
            if not dot(change, move) > limit * reach * dot(move, move):
                return not math.isfinite(length(change)) and not objective.undefined_step(far)
        return True


def _is_doubling(count: int) -> bool:
    """True at 0, 1, 3, 7, 15 and so on, which keeps a costly look to a logarithmic number."""
    return (count + 1).bit_count() == 1
