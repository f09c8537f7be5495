"""One search: measure the start, descend, and measure the result afresh."""

import math
import random
from itertools import chain, islice

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, each
from gdcli.solve.loop import descend
from gdcli.solve.methods.stochastic.approximation import approximate
from gdcli.solve.methods.stochastic.calibration import calibrate, least_budget, repeats_for
from gdcli.solve.methods.stochastic.experiment import successful
from gdcli.solve.methods.stochastic.root_finding import robbins_monro
from gdcli.solve.methods.table import METHODS
from gdcli.solve.options import RowsShown
from gdcli.solve.plan import Plan
from gdcli.solve.trace import Observer, described
from gdcli.tuning.approximation.experiment import ProgramExperiment
from gdcli.tuning.approximation.hidden_noise import hidden_noise
from gdcli.tuning.approximation.polish import polish
from gdcli.tuning.ledger import KeepsFailing, Ledger
from gdcli.tuning.parameters import Domain, Setting
from gdcli.tuning.replicates import Replicates
from gdcli.tuning.search import Search
from gdcli.verdict.status import Status
lazy from gdcli.tuning.surrogate.tuner import Tuner

_FEW_REPEATS = 3  # enough to see whether a program repeats itself
_OPENING_PARTS = 5  # one of so many parts of the budget goes to wide probes, before polishing


class Session(Search):
    def __init__(
        self, ledger: Ledger, domain: Domain, start: Setting, method: str, seed: int
    ) -> None:
        super().__init__(ledger, method, start)
        self._domain, self._experiment = domain, ProgramExperiment(ledger, domain.numbers)
        self._space = self._experiment.space
        self._rng, self._repeats = random.Random(seed), repeats_for(ledger.budget)
        self._spent: list[int] = []  # evaluations by the end of each cycle
        groups = (Replicates(None, values) for values in self._experiment.recorded.values())
        self._recorded_noise = max(successful(group.deviation for group in groups), default=0.0)

    def run(self, rows: RowsShown, observer: Observer) -> Search:
        experiment = self._experiment
        with self.stoppable():
            self._measure_start()
            self._estimate_noise()
            reserve = _FEW_REPEATS if self.is_repeatable else self._repeats
            withheld = min(reserve, experiment.remaining)
            experiment.remaining -= withheld
            if experiment.remaining or not self.ledger.resumed:
                self._descend(rows, observer)
            else:
                self.end = Replicates(self._origin(), [])
            experiment.remaining += withheld
            if self.status is Status.COMPLETED:
                self._measure_end(reserve)
        if not self.end.values and self.is_repeatable:
            self.end = self._best_seen()
        return self

    def _measure_start(self) -> None:
        """Or random points, for as long as the program fails."""
        recorded = (run.setting for run in self.ledger.runs if not math.isnan(run.value))
        others = (self._named(self._random_point()) for _ in range(self.ledger.budget))
        for start in chain([self.given_start], recorded, others):
            self.start = self.end = Replicates(start, [])
            if values := self._measured(start, 1):
                break
        else:
            raise KeepsFailing
        self.start = Replicates(start, values + self._measured(start, _FEW_REPEATS - 1))
        if self.start.deviation != 0:
            more = max(self._repeats - _FEW_REPEATS, _FEW_REPEATS - len(self.start.values))
            self.start = Replicates(start, self.start.values + self._measured(start, more))

    def _estimate_noise(self) -> None:
        experiment = self._experiment
        if deviation := self.start.deviation if self.start.deviation > 0 else self._recorded_noise:
            experiment.deviation = deviation
        elif experiment.remaining > least_budget(len(self._space)):
            start = Replicates(self._space.at(self.start.x), self.start.values)
            noise = hidden_noise(experiment, start, self._random_point, 2 * self._repeats)
            experiment.deviation, self.is_repeatable = noise
        else:
            self.is_repeatable = True

    def _origin(self) -> Setting:
        """Where the descent begins: at the start, or where the recorded runs have got to."""
        recorded = self.ledger.runs[: self.ledger.resumed]
        working = [run for run in recorded if not math.isnan(run.value)]
        if not working or (self.method == "rm" and self.is_repeatable):
            return self.start.x  # bisection then passes through the recorded runs at no cost
        if self.method == "rm":
            return working[-1].setting
        tuner = Tuner(self._domain, self.start.x, self.ledger.budget, 0)
        for setting, value, _ in recorded:
            tuner.tell(setting, value)
        return tuner.start_and_result()[1].x

    def _descend(self, rows: RowsShown, observer: Observer) -> None:
        problem, origin = self._experiment.problem, self._origin()
        self.end, problem.objective.latest = Replicates(origin, []), self.start.mean
        if origin != self.start.x:
            self._measured(origin, 1 if self.is_repeatable else _FEW_REPEATS)
        plan = Plan(self.method, self._steps, None, self.ledger.budget, rows=rows, stochastic=True)
        descent = descend(problem, self._space.at(origin), plan, observer)
        self.cycles = descent.cycles
        self.rows = [
            described(problem, row) | {"evaluations": self._spent[row.cycle]}
            for row in descent.rows
        ]
        if descent.was_interrupted:
            raise KeyboardInterrupt

    def _steps(self, oracle: Oracle, first: Sample) -> Steps:
        with self.stoppable():
            for x, value, gradient, rate in self._steps_of_method(oracle, first):
                self.end = Replicates(self._named(x), [])
                self._spent.append(len(self.ledger.runs))
                yield x, value, gradient, rate

    def _steps_of_method(self, oracle: Oracle, first: Sample) -> Steps:
        experiment = self._experiment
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
        setting = self.end.x
        if self.is_repeatable:
            self._measured(setting, 1)
            setting, count = self._best_seen().x, count - 1
        self.end = Replicates(setting, self._measured(setting, count))

    def _best_seen(self) -> Replicates[Setting]:
        working = (run for run in self.ledger.runs if not math.isnan(run.value))
        best = min(working, key=lambda run: abs(run.value) if self.method == "rm" else run.value)
        return Replicates(best.setting, [best.value])

    def _measured(self, setting: Setting, times: int) -> list[float]:
        return successful(self._experiment.measure([self._space.at(setting)] * times))

    def _named(self, x: Point) -> Setting:
        return {**self._space.named(x)}

    def _random_point(self) -> Point:
        box = self._experiment.box
        return box.lower + each(lambda span: span * self._rng.random(), box.span)
