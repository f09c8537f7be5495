"""One tuning run: measure the start, search, and measure the result afresh."""

import math
import random
from collections.abc import Mapping
from itertools import chain, islice

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, each
from gdcli.solve.loop import descend
from gdcli.solve.methods.approximation import approximate
from gdcli.solve.methods.calibration import calibrate, least_budget, repeats_for
from gdcli.solve.methods.experiment import successful
from gdcli.solve.methods.root_finding import robbins_monro
from gdcli.solve.methods.table import METHODS
from gdcli.solve.options import RowsShown
from gdcli.solve.plan import Plan
from gdcli.solve.solution import Solution
from gdcli.solve.trace import Observer
from gdcli.tuning.experiment import KeepsFailing, ProgramExperiment
from gdcli.tuning.hidden_noise import hidden_noise
from gdcli.tuning.polish import polish
from gdcli.tuning.replicates import Replicates
from gdcli.verdict.status import Status

_FEW_REPEATS = 3  # enough to see whether a program repeats itself
_OPENING_PARTS = 5  # one of so many parts of the budget goes to wide probes, before polishing


class Session:
    """`start` and `end` hold what is known so far, so that a run cut short can be reported."""

    start: Replicates
    end: Replicates

    def __init__(self, experiment: ProgramExperiment, method: str, seed: int) -> None:
        self.experiment, self.method = experiment, method
        self._rng, self._repeats = random.Random(seed), repeats_for(experiment.budget)
        self.spent: list[int] = []  # evaluations by the end of each cycle
        self.search: Solution | None = None
        self.status = Status.COMPLETED
        self.is_repeatable = False  # the same setting always gives the same output

    def run(self, given: Mapping[str, float], rows: RowsShown, observer: Observer) -> None:
        experiment = self.experiment
        try:
            self._measure_start(given)
            self._estimate_noise()
            experiment.problem.objective.latest = self.start.mean
            reserve = _FEW_REPEATS if self.is_repeatable else self._repeats
            reserve = min(reserve, experiment.remaining)
            experiment.remaining -= reserve
            plan = Plan(
                self.method, self._steps, None, experiment.budget, rows=rows, stochastic=True
            )
            self.search = descend(experiment.problem, self.start.x, plan, observer)
            experiment.remaining += reserve
            if self.search.was_interrupted:
                self.status = Status.INTERRUPTED
            if self.status is Status.COMPLETED:
                self._measure_end(reserve)
        except KeepsFailing:
            self.status = Status.UNDEFINED
        except KeyboardInterrupt:
            if not experiment.history:
                raise
            self.status = Status.INTERRUPTED
        if not self.end.values and self.is_repeatable:
            self.end = self._best_seen()

    def _measure_start(self, given: Mapping[str, float]) -> None:
        """The middle of the bounds, or random points for as long as the program fails."""
        space, box = self.experiment.space, self.experiment.box
        guess = box.lower + box.span / 2
        values: list[float] = []
        while not values:
            if self.experiment.remaining < 1:
                raise KeepsFailing
            x = space.rounded(space.with_given(guess, given))
            self.start = self.end = Replicates(x, [])
            values, guess = self._measured(x, 1), self._random_point()
        self.start = Replicates(x, values + self._measured(x, _FEW_REPEATS - 1))
        if self.start.deviation != 0:
            more = max(self._repeats - _FEW_REPEATS, _FEW_REPEATS - len(self.start.values))
            self.start = Replicates(x, self.start.values + self._measured(x, more))

    def _estimate_noise(self) -> None:
        experiment = self.experiment
        if self.start.deviation > 0:
            experiment.deviation = self.start.deviation
        elif experiment.remaining > least_budget(len(experiment.space)):
            noise = hidden_noise(experiment, self.start, self._random_point, 2 * self._repeats)
            experiment.deviation, self.is_repeatable = noise
        else:
            self.is_repeatable = True

    def _steps(self, oracle: Oracle, first: Sample) -> Steps:
        try:
            for x, value, gradient, rate in self._steps_of_method(oracle, first):
                self.end = Replicates(x, [])
                self.spent.append(len(self.experiment.history))
                yield x, value, gradient, rate
        except KeepsFailing:
            self.status = Status.UNDEFINED

    def _steps_of_method(self, oracle: Oracle, first: Sample) -> Steps:
        experiment = self.experiment
        if self.method == "rm":
            yield from robbins_monro(oracle, first, experiment)
            return
        estimator = METHODS[self.method].steps(experiment, oracle, self._rng)
        calibration = calibrate(oracle, experiment, first.x, first.value)
        steps = approximate(oracle, first, experiment, estimator, calibration)
        if not self.is_repeatable:
            yield from steps
            return
        # Wide probes find the valley even on a rough function, and take over if polishing fails.
        opening = islice(steps, experiment.remaining // estimator.evaluations // _OPENING_PARTS)
        for _ in chain(opening, polish(experiment, calibration.curvature), steps):
            yield experiment.best.x, experiment.best.value, first.gradient, math.nan

    def _measure_end(self, count: int) -> None:
        """Afresh, since the lowest of many noisy values is lower than it should be."""
        x = self.end.x
        if self.is_repeatable:
            self.experiment.measure([x])
            x, count = self._best_seen().x, count - 1
        self.end = Replicates(x, self._measured(x, count))

    def _best_seen(self) -> Replicates:
        best = self.experiment.best
        if self.method == "rm":
            trials = (trial for trial in self.experiment.history if not math.isnan(trial.value))
            best = min(trials, key=lambda trial: abs(trial.value))
        return Replicates(best.x, [best.value])

    def _measured(self, x: Point, times: int) -> list[float]:
        return successful(self.experiment.measure([x] * times))

    def _random_point(self) -> Point:
        box = self.experiment.box
        return box.lower + each(lambda span: span * self._rng.random(), box.span)
