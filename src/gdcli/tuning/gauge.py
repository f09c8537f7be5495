"""A program as a gauge: within its budget, from the journal where possible, several at once."""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass
from decimal import Decimal

from gdcli.problem.box import Box
from gdcli.problem.objective import Objective
from gdcli.problem.parameters import Parameters
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point, like, listed
from gdcli.solve.methods.measured import Gauge
from gdcli.tuning.journal import Journal
from gdcli.tuning.parameters import Parameter
from gdcli.tuning.program import Function, Outcome, Program

PERSISTENT = 10  # failures in a row


class KeepsFailing(Exception):
    pass


class Tuned(Objective):
    """It cannot be evaluated at will, so its value is the latest measured."""

    latest = math.nan

    def evaluate(self, x: Point) -> tuple[float, Point]:
        return self.latest, 0 * x


@dataclass(frozen=True)
class SearchSpace(Parameters):
    each_parameter: Sequence[Parameter] = ()

    def named(self, x: Point) -> dict[str, float]:
        return dict(zip(self.names, self.each(Parameter.value, x), strict=True))

    def each(self, function: Callable[[Parameter, float], float], x: Point) -> list[float]:
        return list(map(function, self.each_parameter, listed(x), strict=True))


def tuning_problem(parameters: Sequence[Parameter], factor: float, target: float) -> Problem[Tuned]:
    space = SearchSpace(tuple(p.name for p in parameters), each_parameter=parameters)
    box = Box(
        space.point([p.coordinate(p.low) for p in parameters]),
        space.point([p.coordinate(p.high) for p in parameters]),
    )
    return Problem(space, Tuned(), box, factor=factor, offset=target)


class ProgramGauge(Gauge):
    def __init__(
        self,
        problem: Problem[Tuned],
        program: Program | Function,
        journal: Journal,
        budget: int,
        jobs: int,
        pool: Executor,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        super().__init__(budget)
        assert isinstance(problem.parameters, SearchSpace) and problem.box
        self.problem, self.space, self.box = problem, problem.parameters, problem.box
        self.objective, self.program, self.journal = problem.objective, program, journal
        self.budget, self.jobs, self._pool, self._progress = budget, jobs, pool, progress
        self.resolution = math.inf
        self.history: list[tuple[Point, float]] = []
        self.best: tuple[Point, float] = (self.box.lower * math.nan, math.inf)
        self.resumed = self._streak = 0
        self.last_error: str | None = None

    def measure(self, points: Sequence[Point]) -> list[float]:
        values = [math.nan] * len(points)
        afforded = points[: max(self.remaining, 0)]
        for index, outcome in self._outcomes(afforded):
            values[index] = self._read(outcome, points[index])
            self.remaining -= 1
            self.history.append((points[index], values[index]))
            if self._progress:
                self._progress(len(self.history), self.budget)
            if self._streak >= PERSISTENT:
                self.journal.retract(self._streak)
                raise KeepsFailing
        for x, value in zip(points, values, strict=True):
            if value < self.best[1]:
                self.best = self.snapped(x), value
        if found := [value for value in values if not math.isnan(value)]:
            self.objective.latest = statistics.fmean(found)
        return values

    def value_to_show(self, x: Point) -> float:
        return self.objective.latest

    def grain(self, x: Point) -> Point:
        return like(x, self.space.each(Parameter.grain, x))

    def snapped(self, x: Point) -> Point:
        return like(x, self.space.each(Parameter.snapped, x))

    def _outcomes(self, points: Sequence[Point]) -> Iterator[tuple[int, Outcome]]:
        """In the order in which they end."""
        fresh = {}
        for index, setting in enumerate(map(self.space.named, points)):
            if outcome := self.journal.recall(setting):
                self.resumed += 1
                yield index, outcome
            else:
                fresh[index] = setting
        ended = ((index, self.program.run(setting)) for index, setting in fresh.items())
        if self.jobs > 1:
            started = {self._pool.submit(self.program.run, s): i for i, s in fresh.items()}
            ended = ((started[future], future.result()) for future in as_completed(started))
        for index, outcome in ended:
            self.journal.record(fresh[index], outcome)
            yield index, outcome

    def _read(self, outcome: Outcome, x: Point) -> float:
        if outcome.output is None:
            self._streak += 1
            self.last_error = f"at {self.space.place(x)}, {outcome.error}"
            return math.nan
        self._streak = 0
        last_digit = int(Decimal(outcome.output).as_tuple().exponent)
        self.resolution = min(self.resolution, 10.0 ** min(last_digit, 0))
        return (float(outcome.output) - self.problem.offset) / self.problem.factor
