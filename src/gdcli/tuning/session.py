"""One tuning run: measure the start, search, and measure the result afresh."""

import math
import random
import statistics
from collections.abc import Mapping
from itertools import chain, islice
from typing import NamedTuple

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, each, like, listed
from gdcli.solve.loop import descend
from gdcli.solve.methods.approximation import approximate
from gdcli.solve.methods.calibration import calibrate, finite, repeats_for
from gdcli.solve.methods.root_finding import robbins_monro
from gdcli.solve.methods.table import METHODS
from gdcli.solve.options import RowsShown
from gdcli.solve.plan import Plan
from gdcli.solve.solution import Solution
from gdcli.solve.trace import Observer
from gdcli.tuning.gauge import KeepsFailing, ProgramGauge
from gdcli.tuning.polish import polish


class Measured(NamedTuple):
    x: Point
    values: list[float]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.values) if self.values else math.nan

    @property
    def spread(self) -> float:
        return statistics.stdev(self.values) if self.values[1:] else math.nan

    @property
    def stderr(self) -> float:
        return self.spread / math.sqrt(len(self.values) or 1)


class Session:
    """`start` and `end` hold what is known so far, so that a run cut short can be reported."""

    start: Measured
    end: Measured

    def __init__(self, gauge: ProgramGauge, method: str, seed: int) -> None:
        self.gauge, self.problem, self.method = gauge, gauge.problem, method
        self.rng = random.Random(seed)
        self.repeats = repeats_for(gauge.budget)
        self.spent: list[int] = []  # evaluations by the end of each cycle
        self.result: Solution | None = None
        self.status = "completed"
        self.is_exact = False  # the same setting always gives the same output

    def run(self, given: Mapping[str, float], rows: RowsShown, observer: Observer) -> None:
        try:
            self._measure_start(given)
            reserve = 3 if self.is_exact else self.repeats
            self.gauge.remaining -= reserve
            plan = Plan(
                self.method, self._steps, None, self.gauge.budget, rows=rows, stochastic=True
            )
            self.result = descend(self.problem, self.start.x, plan, observer)
            self.gauge.remaining += reserve
            if self.result.was_interrupted:
                self.status = "interrupted"
            if self.status == "completed":
                self._measure_end(reserve)
        except KeepsFailing:
            self.status = "undefined"
        except KeyboardInterrupt:
            if not self.gauge.history:
                raise
            self.status = "interrupted"
        if not self.end.values and self.is_exact:
            self.end = self._best_seen()

    def _measure_start(self, given: Mapping[str, float]) -> None:
        """The middle of the bounds, or random points if the program fails there."""
        gauge = self.gauge
        known = {
            p.name: p.coordinate(given[p.name])
            for p in gauge.space.each_parameter
            if p.name in given
        }
        guess, values = gauge.box.lower + gauge.box.span / 2, list[float]()
        while not values:
            if gauge.remaining < 1:
                raise KeepsFailing
            x = gauge.snapped(
                like(guess, list(map(known.get, gauge.space.names, listed(guess), strict=True)))
            )
            self.start = self.end = Measured(x, [])
            values, guess = finite(gauge.measure([x])), self._random_point()
        values += finite(gauge.measure([x] * 2))
        self.start = Measured(x, values)
        if self.start.spread != 0:
            values += finite(gauge.measure([x] * max(self.repeats - 3, 3 - len(values))))
        if self.start.spread > 0:
            gauge.scatter = self.start.spread
        elif gauge.remaining > 4 * len(gauge.space.names) + 12:
            self._look_for_scatter(x)
        else:
            self.is_exact = True
        gauge.objective.latest = self.start.mean

    def _look_for_scatter(self, x: Point) -> None:
        """Equal repeats may yet be rough, as with a fixed seed, or chance, as with yes or no."""
        gauge = self.gauge
        nudge = 1e-5 * (self._random_point() - x)
        row = [self.start.mean, *gauge.measure([x + step * nudge for step in (1, 2, 3, 4)])]
        jerks = finite([row[i] - 3 * row[i + 1] + 3 * row[i + 2] - row[i + 3] for i in (0, 1)])
        gauge.scatter = max(map(abs, jerks), default=0.0) / math.sqrt(20)
        is_coarse = len(set(row)) < len(row) and self._is_whole(row)
        for index in range(2 * self.repeats * is_coarse):
            pair = Measured(x, finite(gauge.measure([self._random_point() if index else x] * 2)))
            if pair.spread > 0:
                gauge.scatter = pair.spread
                return
            if not self._is_whole(pair.values) or len({v for _, v in gauge.history}) > 3:
                break
        seen = set(finite([value for _, value in gauge.history]))
        self.is_exact = not (is_coarse and len(seen) == 2)
        if not self.is_exact:
            gauge.scatter = (max(seen) - min(seen)) / 2

    def _is_whole(self, values: list[float]) -> bool:
        return all(round(self.problem.shown(value), 9).is_integer() for value in finite(values))

    def _random_point(self) -> Point:
        box, span = self.gauge.box, self.gauge.box.span
        return box.lower + each(lambda width: width * self.rng.random(), span)

    def _steps(self, oracle: Oracle, first: Sample) -> Steps:
        try:
            for step in self._search(oracle, first):
                self.end = Measured(step[0], [])
                self.spent.append(len(self.gauge.history))
                yield step
        except KeepsFailing:
            self.status = "undefined"

    def _search(self, oracle: Oracle, first: Sample) -> Steps:
        gauge = self.gauge
        if self.method == "rm":
            yield from robbins_monro(oracle, first, gauge)
            return
        estimator = METHODS[self.method].steps(gauge, oracle, self.rng)
        known = calibrate(oracle, gauge, first.x, first.value)
        steps = approximate(oracle, first, gauge, estimator, known)
        if not self.is_exact:
            yield from steps
            return
        # Wide probes find the valley even on a rough function, and take over if polishing fails.
        opening = islice(steps, gauge.remaining // estimator.evaluations // 5)
        for _ in chain(opening, polish(gauge, known.curvature), steps):
            yield *gauge.best, first.gradient, math.nan

    def _measure_end(self, count: int) -> None:
        """Afresh, since the lowest of many noisy values is lower than it should be."""
        gauge, x = self.gauge, self.end.x
        if self.is_exact:
            gauge.measure([x])
            x, count = self._best_seen().x, count - 1
        self.end = Measured(x, finite(gauge.measure([x] * count)))

    def _best_seen(self) -> Measured:
        x, value = self.gauge.best
        if self.method == "rm":
            seen = (pair for pair in self.gauge.history if not math.isnan(pair[1]))
            x, value = min(seen, key=lambda pair: abs(pair[1]))
        return Measured(x, [value])
