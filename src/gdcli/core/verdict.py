"""From how a run ended, and what is found there, to a status and a sentence."""

import math
from typing import NamedTuple

from gdcli.core.finding import Finding, Kind
from gdcli.core.guard import Ending, Guard
from gdcli.core.inspection import inspect
from gdcli.core.objective import Objective
from gdcli.core.plan import Plan
from gdcli.core.rays import floorless_direction
from gdcli.core.trace import RawRow
from gdcli.problem.errors import listing
from gdcli.problem.space import Point, length, listed

_DOWN = {"minimum": "minimum", "maximum": "maximum", "falls": "falls", "floor": "floor"}
_UP = {"minimum": "maximum", "maximum": "minimum", "falls": "rises", "floor": "ceiling"}

_FOUND = {
    Kind.SMOOTH: "Found a smooth {minimum} at {at}.",
    Kind.FLAT: "Found a flat {minimum} at {at}, checked by probing around it.",
    Kind.VALLEY: "Found a flat {minimum} at {at}. Other points are as good.",
    Kind.KINK: "Found a {minimum} on a kink at {at}.",
    Kind.BOUND: "Found a {minimum} on a bound at {at}.",
    Kind.EDGE: "Found a {minimum} on the bound of the function's domain at {at}.",
}
_STATIONARY = {
    Kind.MAXIMUM: "It stopped at {at}, which is a {maximum}: the slope is 0 there too.",
    Kind.SADDLE: "It stopped at {at}, which is a saddle: level, yet it {falls} in one direction.",
    Kind.INFLECTION: "It stopped at {at}, an inflection: level, yet it {falls} to one side.",
    Kind.PLATEAU: "It stopped on a plateau at {at}: the function levels off without a {minimum}.",
}


class Run(NamedTuple):
    ending: Ending
    guard: Guard
    last: RawRow
    best: Point
    lowest: float
    best_cycle: int


class Verdict(NamedTuple):
    status: str
    message: str
    x: Point
    value: float
    rate_fault: bool = False


def no_floor(objective: Objective, heading: Point) -> str:
    moves = zip(objective.names, listed(heading), strict=True)
    ways = listing(f"{name} {'grows' if move > 0 else 'decreases'}" for name, move in moves if move)
    if len(objective.names) == 1:
        ways += f" (to the {'right' if listed(heading)[0] > 0 else 'left'})"
    words = _UP if objective.factor < 0 else _DOWN
    return f"The function has no {words['floor']}: it {words['falls']} without limit as {ways}."


def judge(objective: Objective, plan: Plan, run: Run) -> Verdict:
    referee = _Referee(objective, plan, run)
    try:
        return referee.verdict()
    except KeyboardInterrupt:
        return referee.interrupted()


class _Referee:
    def __init__(self, objective: Objective, plan: Plan, run: Run) -> None:
        self.objective, self.plan, self.run = objective, plan, run
        self.cycle, _, self.step, self.x, self.value, self.before = run.last

    def verdict(self) -> Verdict:
        ending = self.run.ending
        if ending is Ending.INTERRUPTED:
            return self.interrupted()
        if ending is Ending.FLOORLESS:
            return self._floorless(self.run.guard.heading)
        if ending is Ending.RUNAWAY:
            return self._blow_up()
        if not math.isfinite(self.value):
            return self._invalid()
        if self.plan.stochastic:
            return self._spent()
        if reason := self.objective.goal_met(self.x):
            return self._success("Found a {minimum} at {at}: {reason}.", reason=reason)
        finding = inspect(self.objective, self.x)
        if finding.is_minimum:
            return self._success(_FOUND[finding.kind])
        if ending is Ending.PRECISION and (distance := self._within_precision()):
            message = "Stopped by --precision at {at}, {distance:.2g} from a {minimum}."
            return self._success(message, distance=distance)
        return self._short_of_it(finding)

    def interrupted(self) -> Verdict:
        return self._failure("interrupted", "Interrupted. The best point so far is {best}.")

    def _short_of_it(self, finding: Finding) -> Verdict:
        ending, kind = self.run.ending, finding.kind
        if kind is Kind.POLE:
            return self._pole()
        if self.value < -1e300:
            return self._floorless(self.x - self.run.guard.start.x)
        if kind is Kind.BLURRED:
            message = (
                "It stalled at {at}, where rounding errors swamp the formula. The best values may "
                "be a limit, such as 0 or infinity, that it cannot reach."
            )
            return self._failure("stalled", message)
        if ending is Ending.CYCLE and self.step > 0 and self.plan.rate is not None:
            message = "It overshoots for ever, swinging between points such as {before} and {at}."
            return self._failure("oscillating", message, rate_fault=True)
        if ending is Ending.INVALID:
            return self._invalid()
        if ending is Ending.BUDGET:
            return self._out_of_cycles(finding)
        if kind in _STATIONARY:
            return self._failure("not_a_minimum", _STATIONARY[kind])
        if kind is Kind.UNCLEAR:
            message = (
                "It stalled at {at}, where some parameters have almost no effect, so a minimum "
                "cannot be confirmed. Drop a term from the model, or give --x0 or --fix."
            )
            return self._failure("stalled", message)
        if kind is Kind.CORNERED:
            message = (
                "It stopped at {at}, against the edge of the function's domain, and cannot see "
                "along it. Use variables in which --bounds can keep the function defined."
            )
            return self._failure("undefined", message)
        if kind is Kind.FLOORLESS and self.plan.rate is None:
            return self._floorless(finding.lower - self.x)
        cause = "A step fell below --precision" if self.step else "Its steps no longer move it"
        message = "It stalled at {at}, where the function still {falls}."
        return self._failure(
            "stalled", f"{message} {cause}." if self.plan.rate is not None else message, True
        )

    def _out_of_cycles(self, finding: Finding) -> Verdict:
        cycles = self.cycle + 1
        swings = self.run.guard.overshot and self.value > self.run.lowest
        if swings and cycles > 1000 and self.run.best_cycle < 0.9 * cycles:
            message = "It overshoots and never settles: after {cycles:,} cycles it still swings."
            return self._failure("oscillating", message, True, cycles=cycles)
        if cycles > 1000 and finding.kind is Kind.FLOORLESS:
            return self._floorless(finding.lower - self.x)
        message = (
            "At the limit of --max-iter {cycles}, its last point, {at}, is short of a {minimum}."
        )
        return self._failure("max_iter", message, True, cycles=cycles)

    def _invalid(self) -> Verdict:
        if step := self.objective.undefined_step(self.x):
            message = "It left the function's domain: at {at} it needs {step}."
            return self._failure("undefined", message, True, step=step)
        beyond = self.objective.value(self.x + 1e-6 * (self.x - self.before))
        if self.value == -math.inf and math.isfinite(beyond):
            return self._pole()
        if self.value == -math.inf or (self.run.best_cycle >= self.cycle - 1 >= 0):
            heading = floorless_direction(self.objective, self.before, self.x - self.before)
            if heading is not None or self.value == -math.inf:
                return self._floorless(self.x - self.before if heading is None else heading)
        if math.isfinite(self.value) and self.value <= self.run.guard.start.value:
            return self._failure("undefined", "The gradient is undefined at {at}.")
        return self._blow_up()

    def _pole(self) -> Verdict:
        message = "The function has no {floor}: it {falls} without limit at a pole near {at}."
        return self._failure("diverged", message)

    def _blow_up(self) -> Verdict:
        message = "It blows up: the rate is too large, so each step overshoots by more."
        return self._failure("diverged", message, rate_fault=True)

    def _floorless(self, heading: Point) -> Verdict:
        return Verdict(
            "diverged", no_floor(self.objective, heading), self.run.best, self.run.lowest
        )

    def _spent(self) -> Verdict:
        start = self.run.guard.start.value
        leeway = 1 if self.plan.in_epochs and self.plan.rate is not None else 1e6
        if self.run.ending is Ending.INVALID or self.value - start > leeway * abs(start) > 0:
            return self._blow_up()
        message = self._say("It spent its budget and ended at {at}. Convergence is not checked.")
        return Verdict("completed", message, self.x, self.value)

    def _within_precision(self) -> float | None:
        """How far the minimum is, if it is as near as a step of --precision suggests."""
        travelled = length(self.x - self.run.guard.start.x)
        allowed = max(self.plan.precision, min(1000 * self.plan.precision, 0.02 * travelled))
        x = self.x
        for _ in range(60):
            finding = inspect(self.objective, x)
            if finding.is_minimum:
                return length(x - self.x)
            if finding.lower is None or length(finding.lower - self.x) > 2 * allowed:
                break
            x = finding.lower
        return None

    def _success(self, template: str, **details: object) -> Verdict:
        if self.run.guard.overshot and self.plan.rate is not None:
            template += " It overshot on the way."
        return Verdict("converged", self._say(template, **details), self.x, self.value)

    def _failure(
        self, status: str, template: str, rate_fault: bool = False, **details: object
    ) -> Verdict:
        message = self._say(template, **details)
        return Verdict(status, message, self.run.best, self.run.lowest, rate_fault)

    def _say(self, template: str, **details: object) -> str:
        points = {"at": self.x, "before": self.before, "best": self.run.best}
        places = {name: self.objective.place(x) for name, x in points.items()}
        words = _UP if self.objective.factor < 0 else _DOWN
        return template.format(**words, **places, **details)
