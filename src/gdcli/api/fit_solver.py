"""Where each run of a fit starts, and what `auto` does when a start leads nowhere."""

from dataclasses import replace

import numpy as np

from gdcli.api.job import Job, best_of, interrupted
from gdcli.api.settings import by_name
from gdcli.core.result import Result
from gdcli.objectives.least_squares import LeastSquares
from gdcli.problem.space import Point
lazy from gdcli.search.fit_start import StartSearch
lazy from gdcli.search.robust import despiked, robust_fit


class FitSolver:
    def __init__(self, job: Job) -> None:
        assert isinstance(job.objective, LeastSquares)
        self.job, self.objective = job, job.objective
        self._searches: dict[str, tuple[StartSearch, list[Point]]] = {}
        self._robust_start: Point | None = None

    def __call__(self, job: Job, cycles: int | None) -> Result:
        is_auto = job.settings.methods == ["auto"]
        if is_auto and self._robust_start is not None:
            return job.run(self._robust_start, cycles)
        if not is_auto or self.objective.is_linear:
            return job.run(self.start(job), cycles)
        given = self._given(job)
        if len(given) < len(self.objective.names):
            return self._from_search(job, given, cycles)
        first = self._run(job, self.start(job), cycles)
        if job.settings.max_iter or first.status == "interrupted" or self._is_sound(first):
            return first
        try:
            second = self._from_search(job, {}, cycles)
        except KeyboardInterrupt:
            return interrupted(first)
        if second.converged and second.loss < first.loss * (1 - 1e-9):
            second.message += " The given start led nowhere, so start values were searched for."
            return second
        return first

    def start(self, job: Job) -> Point:
        """Given values; 0 for the rest of a linear model; searched ones for any other."""
        given, objective = self._given(job), self.objective
        if objective.is_linear or len(given) == len(objective.names):
            return objective.clip(objective.point([given.get(n, 0.0) for n in objective.names]))
        return self._search(given)[1][0]

    def robust_objective(self) -> LeastSquares:
        """Huber's loss, with its threshold set from the residuals of its own best fit."""
        job = self.job.quiet().changed(method=None, lr=None, max_iter=None, sweep=False)
        starts, given = [self.start(job)], self._given(job)
        is_searched = not self.objective.is_linear and len(given) < len(self.objective.names)
        if is_searched and (smooth := despiked(self.objective)):
            starts.append(FitSolver(replace(job, objective=smooth)).start(job))
        objective, self._robust_start = robust_fit(self.objective, starts)
        return objective

    def _from_search(self, job: Job, given: dict[str, float], cycles: int | None) -> Result:
        starts = self._search(given)[1]
        if len(starts) > 1:  # close rivals are told apart by fitting them
            trial = replace(job.quiet(), objective=self.objective.sketch())
            results = [trial.run(x, 2_000) for x in starts]
            ends = [self._end(result) for result in results]
            best = min(results, key=lambda result: result.loss)
            if best_of(results).loss <= best.loss * (1 + 1e-6):
                best = best_of(results)
            starts = [self._search(given)[0].natural(ends[results.index(best)])]
        return self._run(job, starts[0], cycles)

    def _run(self, job: Job, start: Point, cycles: int | None) -> Result:
        """Most of the way on a sample of the rows, and the rest on all of them."""
        x = start
        if self.objective.is_large and not job.settings.max_iter and self._is_well_sampled(start):
            sketched = replace(job.quiet(), objective=self.objective.sketch()).run(start, 500)
            x = self._end(sketched)
            if not (self._is_sound(sketched) and np.isfinite(self.objective.evaluate(x)[0])):
                x = start
        return replace(job.run(x, cycles), start=self.objective.named(start))

    def _is_well_sampled(self, x: Point) -> bool:
        """Whether the sample has many rows for each parameter, as it may not for a narrow peak."""
        shares = self.objective.sketch().block(x, slice(None))[:-1] ** 2
        return bool((shares.sum(axis=1) > 50 * shares.max(axis=1)).all())

    def _search(self, given: dict[str, float]) -> tuple[StartSearch, list[Point]]:
        if repr(given) not in self._searches:
            search = StartSearch(self.objective, given, self.job.settings.seed)
            best, *others = search.starts()
            self._searches[repr(given)] = search, [search.natural(best), *others]
        return self._searches[repr(given)]

    def _given(self, job: Job) -> dict[str, float]:
        return by_name("--x0", job.settings.x0, self.objective.names)

    def _end(self, result: Result) -> Point:
        if result.status == "interrupted":
            raise KeyboardInterrupt
        return self.objective.point(list(result.solution.values()))

    def _is_sound(self, result: Result) -> bool:
        """A minimum at which some parameter has lost its effect is rarely the one wanted."""
        if not result.converged:
            return False
        x = self._end(result)
        return result.objective.linearize(x).rank() == len(x)
