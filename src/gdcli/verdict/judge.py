"""From how a run ended, and what is found there, to a status and its findings."""

import math
from enum import Enum
from typing import NamedTuple

from gdcli.problem.constraints import Duals
from gdcli.problem.objective import HasGoal
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import HUGE, Point, length
from gdcli.verdict.finding import Finding, Outcome, finding
from gdcli.verdict.inspection import inspect
from gdcli.verdict.record import Ending, RunRecord
from gdcli.verdict.status import Status
from gdcli.verdict.terrain import STATIONARY, Inspection, Terrain
lazy from gdcli.verdict.rays import PAST_A_POLE, floorless_direction

_LONG_RUN = 1_000  # cycles; a shorter run that is cut off says nothing of its fate
_SETTLING = 0.9  # of a run: if its best point came later, it may yet settle
_NOISY_RISE = 1e6  # times the start's value: no noise explains so much
# With --precision, a minimum counts as near within so many steps, and so much of the way come.
_NEAR_IN_STEPS, _NEAR_OF_THE_WAY = 1_000, 0.02
_MOST_REFINEMENTS = 60


class Verdict(NamedTuple):
    status: Status
    findings: tuple[Finding, ...]
    x: Point
    value: float
    rate_fault: bool = False  # another rate might have done better
    duals: Duals | None = None  # at a minimum under constraints


def judge(oracle: Oracle, run: RunRecord) -> Verdict:
    referee = _Referee(oracle.aside(), run)
    try:
        return referee.verdict()
    except KeyboardInterrupt:
        return referee.interrupted()


class _Referee:
    def __init__(self, oracle: Oracle, run: RunRecord) -> None:
        self.oracle, self.run = oracle, run
        self.cycle, _, self.step, self.x, self.value, self.before = run.last

    def verdict(self) -> Verdict:
        run, objective = self.run, self.oracle.objective
        if run.ending is Ending.INTERRUPTED:
            return self.interrupted()
        if run.ending is Ending.FLOORLESS and run.heading is not None:
            return self._no_floor(run.heading)
        if run.ending is Ending.RUNAWAY:
            return self._blow_up()
        if not math.isfinite(self.value):
            return self._invalid()
        if run.is_stochastic:
            return self._spent()
        if isinstance(objective, HasGoal) and objective.meets_goal(self.x):
            return self._goal_met(objective.decimals)
        inspection = inspect(self.oracle, self.x)
        if inspection.is_minimum:
            return self._success(inspection.terrain)
        if run.ending is Ending.PRECISION and (distance := self._within_precision()):
            return self._success(Outcome.WITHIN_PRECISION, distance=distance)
        return self._short_of_it(inspection)

    def interrupted(self) -> Verdict:
        return self._failure(Status.INTERRUPTED, Outcome.INTERRUPTED, best=self.run.best.x)

    def _goal_met(self, decimals: int | None) -> Verdict:
        if self.oracle.problem.has_rows:
            return self._success(Outcome.MATCHES_ROWS)
        kind = Outcome.MATCHES_TARGET if decimals is None else Outcome.MATCHES_ROUNDED
        return self._success(kind, decimals=decimals)

    def _short_of_it(self, inspection: Inspection) -> Verdict:
        run, terrain, lower = self.run, inspection.terrain, inspection.lower
        if terrain is Terrain.POLE:
            return self._failure(Status.DIVERGED, terrain)
        if self.value < -HUGE:
            return self._no_floor(self.x - run.start.x)
        if terrain is Terrain.NOISE:
            return self._failure(Status.STALLED, terrain)
        if run.ending is Ending.CYCLE and self.step > 0 and run.has_rate:
            return self._rate_fault(Status.OSCILLATING, Outcome.CYCLES, before=self.before)
        if run.ending is Ending.INVALID:
            return self._invalid()
        heading = lower - self.x if terrain is Terrain.FLOORLESS and lower is not None else None
        if run.ending is Ending.BUDGET:
            return self._out_of_cycles(heading)
        if run.ending is Ending.CRAWL:
            return self._failure(Status.MAX_ITER, Outcome.CRAWLS)
        if terrain in STATIONARY:
            return self._failure(Status.NOT_A_MINIMUM, terrain)
        if terrain in (Terrain.DEGENERATE, Terrain.LIMIT, Terrain.UNCONFIRMED):
            return self._failure(Status.STALLED, terrain)
        if terrain is Terrain.CORNERED:
            return self._failure(Status.UNDEFINED, terrain)
        if heading is not None and not run.has_rate:
            return self._no_floor(heading)
        return self._stalled()

    def _stalled(self) -> Verdict:
        verdict = self._rate_fault(Status.STALLED, Terrain.SLOPE)
        if not self.run.has_rate:
            return verdict
        cause = finding(Outcome.SHORT_STEP if self.step else Outcome.NO_STEP)
        return verdict._replace(findings=(*verdict.findings, cause))

    def _out_of_cycles(self, floorless: Point | None) -> Verdict:
        cycles, best = self.cycle + 1, self.run.best
        swings = self.run.overshot and self.value > best.value and best.cycle < _SETTLING * cycles
        if cycles > _LONG_RUN and swings:
            return self._rate_fault(Status.OSCILLATING, Outcome.NEVER_SETTLES, cycles=cycles)
        if cycles > _LONG_RUN and floorless is not None:
            return self._no_floor(floorless)
        return self._rate_fault(Status.MAX_ITER, Outcome.OUT_OF_CYCLES, cycles=cycles)

    def _invalid(self) -> Verdict:
        if step := self.oracle.objective.undefined_step(self.x):
            return self._rate_fault(Status.UNDEFINED, Outcome.LEFT_DOMAIN, step=step)
        move, is_bottomless = self.x - self.before, self.value == -math.inf
        if is_bottomless and math.isfinite(self.oracle.value(self.x + PAST_A_POLE * move)):
            return self._failure(Status.DIVERGED, Terrain.POLE)
        was_falling = self.run.best.cycle >= self.cycle - 1 >= 0
        if is_bottomless or was_falling:
            heading = floorless_direction(self.oracle, self.before, move)
            if heading is not None or is_bottomless:
                return self._no_floor(move if heading is None else heading)
        if math.isfinite(self.value) and self.value <= self.run.start.value:
            return self._failure(Status.UNDEFINED, Outcome.NO_GRADIENT)
        return self._blow_up()

    def _blow_up(self) -> Verdict:
        return self._rate_fault(Status.DIVERGED, Outcome.BLOWS_UP)

    def _no_floor(self, heading: Point) -> Verdict:
        return self._failure(Status.DIVERGED, Outcome.NO_FLOOR, heading=heading)

    def _spent(self) -> Verdict:
        run, start = self.run, self.run.start.value
        leeway = 1 if run.in_epochs and run.has_rate else _NOISY_RISE
        if run.ending is Ending.INVALID or self.value - start > leeway * abs(start) > 0:
            return self._blow_up()
        findings = (finding(Outcome.SPENT_BUDGET, at=self.x),)
        return Verdict(Status.COMPLETED, findings, self.x, self.value)

    def _within_precision(self) -> float | None:
        """How far the minimum is, if it is as near as a step of --precision suggests."""
        precision, travelled = self.run.precision, length(self.x - self.run.start.x)
        allowed = max(precision, min(_NEAR_IN_STEPS * precision, _NEAR_OF_THE_WAY * travelled))
        x = self.x
        for _ in range(_MOST_REFINEMENTS):
            inspection = inspect(self.oracle, x)
            if inspection.is_minimum:
                return length(x - self.x)
            if inspection.lower is None or length(inspection.lower - self.x) > 2 * allowed:
                break
            x = inspection.lower
        return None

    def _success(self, kind: Enum, **facts: object) -> Verdict:
        findings = [finding(kind, at=self.x, **facts)]
        if self.run.overshot and self.run.has_rate:
            findings.append(finding(Outcome.OVERSHOT))
        return Verdict(Status.CONVERGED, tuple(findings), self.x, self.value)

    def _failure(self, status: Status, kind: Enum, **facts: object) -> Verdict:
        best = self.run.best
        return Verdict(status, (finding(kind, at=self.x, **facts),), best.x, best.value)

    def _rate_fault(self, status: Status, kind: Enum, **facts: object) -> Verdict:
        return self._failure(status, kind, **facts)._replace(rate_fault=True)
