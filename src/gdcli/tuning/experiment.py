"""A program as an experiment: within its budget, from the journal if possible, several at once."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from decimal import Decimal
from statistics import fmean
from typing import NamedTuple, override

from gdcli.problem.problem import Problem
from gdcli.problem.space import Point
from gdcli.solve.methods.experiment import Experiment, successful
from gdcli.tuning.journal import Journal
from gdcli.tuning.program import Function, Outcome, Program
from gdcli.tuning.search_space import LatestOutput, SearchSpace

MOST_FAILURES = 10  # in a row: by then it is no chance


class KeepsFailing(Exception):
    pass


class Trial(NamedTuple):
    x: Point
    value: float  # as it is minimized; NaN if it failed


class Failure(NamedTuple):
    at: Point
    cause: str | None


class ProgramExperiment(Experiment):
    def __init__(
        self,
        problem: Problem[LatestOutput],
        program: Program | Function,
        journal: Journal,
        budget: int,
        jobs: int,
        pool: Executor,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        super().__init__(budget)
        assert isinstance(problem.parameters, SearchSpace)
        self.problem, self.space, self.box = problem, problem.parameters, problem.parameters.box
        self.budget, self.jobs = budget, jobs
        self._program, self._journal, self._pool, self._progress = program, journal, pool, progress
        self.resolution = math.inf
        self.history: list[Trial] = []
        self.failures: list[Failure] = []
        self.best = Trial(self.box.lower * math.nan, math.inf)
        self.resumed = 0  # trials that came from the journal
        self._failures_in_a_row = 0

    @override
    def measure(self, points: Sequence[Point]) -> list[float]:
        values = [math.nan] * len(points)
        affordable = points[: max(self.remaining, 0)]
        for index, outcome in self._outcomes(affordable):
            values[index] = self._record(points[index], outcome)
        for x, value in zip(points, values, strict=True):
            if value < self.best.value:
                self.best = Trial(self.rounded(x), value)
        if found := successful(values):
            self.problem.objective.latest = fmean(found)
        return values

    @override
    def value_to_show(self, x: Point) -> float:
        return self.problem.objective.latest

    @override
    def spacing(self, x: Point) -> Point:
        return self.space.spacing(x)

    @override
    def rounded(self, x: Point) -> Point:
        return self.space.rounded(x)

    def _outcomes(self, points: Sequence[Point]) -> Iterator[tuple[int, Outcome]]:
        """Each with its place among the points, in the order in which they end."""
        fresh = {}
        for index, setting in enumerate(map(self.space.named, points)):
            if outcome := self._journal.recall(setting):
                self.resumed += 1
                yield index, outcome
            else:
                fresh[index] = setting
        if self.jobs > 1:
            started = {self._pool.submit(self._program.run, s): i for i, s in fresh.items()}
            ended = ((started[future], future.result()) for future in as_completed(started))
        else:
            ended = ((index, self._program.run(setting)) for index, setting in fresh.items())
        for index, outcome in ended:
            self._journal.record(fresh[index], outcome)
            yield index, outcome

    def _record(self, x: Point, outcome: Outcome) -> float:
        if outcome.output is None:
            value = math.nan
            self.failures.append(Failure(x, outcome.error))
            self._failures_in_a_row += 1
        else:
            value = (float(outcome.output) - self.problem.offset) / self.problem.factor
            self.resolution = min(self.resolution, _last_digit(outcome.output))
            self._failures_in_a_row = 0
        self.remaining -= 1
        self.history.append(Trial(x, value))
        if self._progress:
            self._progress(len(self.history), self.budget)
        if self._failures_in_a_row >= MOST_FAILURES:
            self._journal.retract(self._failures_in_a_row)
            raise KeepsFailing
        return value


def _last_digit(printed: str) -> float:
    """What a 1 in a number's last printed place is worth, or 1 if that is more."""
    return 10.0 ** min(int(Decimal(printed).as_tuple().exponent), 0)
