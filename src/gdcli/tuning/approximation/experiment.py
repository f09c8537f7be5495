"""A program as an experiment: what stochastic approximation measures."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple, override

from gdcli.problem.problem import Problem
from gdcli.problem.space import Point
from gdcli.solve.methods.stochastic.experiment import Experiment, successful
from gdcli.tuning.approximation.search_space import LatestOutput, SearchSpace
from gdcli.tuning.ledger import Ledger
from gdcli.tuning.parameters import Parameter, Setting


class Trial(NamedTuple):
    x: Point
    value: float  # as it is minimized; NaN if it failed


class ProgramExperiment(Experiment):
    """A recorded run stands in, once, for a new one at the same setting."""

    def __init__(self, ledger: Ledger, parameters: Sequence[Parameter]) -> None:
        super().__init__(max(ledger.budget - len(ledger.runs), 0))
        self.ledger, self.jobs = ledger, ledger.jobs
        self.space = space = SearchSpace.of(parameters)
        self.box, (factor, offset) = space.box, ledger.scale
        self.problem = Problem(space, LatestOutput(), self.box, factor=factor, offset=offset)
        self.resolution = ledger.resolution
        self.best = Trial(self.box.lower * math.nan, math.inf)
        self.recorded: dict[tuple[object, ...], list[float]] = defaultdict(list)
        for setting, value, _ in ledger.runs:
            if not math.isnan(value):
                self.recorded[*setting.values()].append(value)
                self._note(space.at(setting), value)

    @override
    def measure(self, points: Sequence[Point]) -> list[float]:
        settings: list[Setting] = [{**self.space.named(x)} for x in points]
        values = [self._recalled(setting) for setting in settings]
        missing = [i for i, value in enumerate(values) if math.isnan(value)]
        affordable = missing[: max(self.remaining, 0)]
        self.remaining -= len(affordable)
        runs = self.ledger.run_all([settings[index] for index in affordable])
        for index, run in zip(affordable, runs, strict=True):
            values[index] = run.value
            self._note(points[index], run.value)
        self.resolution = self.ledger.resolution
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

    def _recalled(self, setting: Setting) -> float:
        values = self.recorded.get((*setting.values(),))
        return values.pop() if values else math.nan

    def _note(self, x: Point, value: float) -> None:
        if value < self.best.value:
            self.best = Trial(self.rounded(x), value)
