"""Where each run of a fit starts, and what `auto` does when a start leads nowhere."""

from dataclasses import replace

import numpy as np

from gdcli.losses.loss import RobustLoss
from gdcli.losses.squared import SQUARED
from gdcli.losses.typed import TYPED
from gdcli.objectives.fit import FitObjective, fit_in
from gdcli.problem.errors import RowError
from gdcli.problem.space import Array, vector
from gdcli.solve.job import Job
from gdcli.solve.solution import Advice, Solution
from gdcli.solve.solver import solve
from gdcli.solve.starts.fits.plain import noting_plain_start, plain_start, plain_values
from gdcli.verdict.finding import Remark
from gdcli.verdict.status import Status
from gdcli.verdict.terrain import Terrain
lazy from gdcli.solve.comparison import best_of, lowest_of
lazy from gdcli.solve.starts.feasible import mirrored
lazy from gdcli.solve.starts.fits.counts import CountSearch
lazy from gdcli.solve.starts.fits.likelihood import likelihood_search
lazy from gdcli.solve.starts.fits.robust import despiked, robust_fit
lazy from gdcli.solve.starts.fits.searches import Search, least_squares_search
lazy from gdcli.solve.unbounded import with_cause_named

_RIVAL_CYCLES, _SAMPLE_CYCLES = 2_000, 500
_CLEARLY_LOWER = 1e-9  # of the loss
_AS_LOW = 1e-6  # of the loss: within this, a run that converged beats one that did not
_ROWS_PER_PARAMETER = 50  # that a sample must hold of those that the parameter acts on


def solve_fit(job: Job) -> Solution:
    objective = fit_in(job.problem)
    run = _solve(job, objective)
    is_stuck = run.status is Status.STALLED and job.options.is_auto and not run.advice
    if is_stuck and (centred := objective.centred()) is not objective:
        trial = _solve(job.on(centred).quiet(), centred)
        if trial.converged and trial.loss <= run.loss + _AS_LOW * abs(run.loss):
            return replace(run, advice=Advice(None, job.options, is_centred=True))
    return run


def _solve(job: Job, objective: FitObjective) -> Solution:
    if not isinstance(objective.loss, RobustLoss):
        strategy = FitStrategy(job, objective)
        return noting_plain_start(job, solve(job, strategy, strategy.start))
    strategy = FitStrategy(job, plain := objective.with_loss(SQUARED))
    robust, start = robust_fit(job.problem.on(plain), objective.loss, strategy.robust_starts())

    def from_robust_start(job: Job) -> Solution:
        return job.run(start if job.options.is_auto else strategy.start(job))

    return noting_plain_start(job, solve(job.on(robust), from_robust_start, strategy.start))


def refit(job: Job, start: Array) -> Solution:
    """From a start that is lower than where an earlier run ended."""
    objective = fit_in(job.problem)
    if isinstance(objective.loss, RobustLoss):
        plain = job.problem.on(objective.with_loss(SQUARED))
        objective, start = robust_fit(plain, objective.loss, [start])
    return FitStrategy(job.quiet(), objective).from_start(start)


class FitStrategy:
    def __init__(self, job: Job, objective: FitObjective) -> None:
        self.job, self.objective, self.names = job.on(objective), objective, job.problem.names
        self._searches: dict[str, tuple[Search, list[Array]]] = {}

    def __call__(self, job: Job) -> Solution:
        return self._named(job, self._solved(job))

    def from_start(self, start: Array) -> Solution:
        run = self.job.run(start)
        if run.converged and not self.objective.is_linear and not self.job.problem.constraints:
            x = self._new_search({}).canonical(vector(run.x))
            run = run if (x == run.x).all() else self.job.run(x)
        return self._named(self.job, run)

    def _named(self, job: Job, run: Solution) -> Solution:
        if not (self.objective.loss.link or self.objective.loss is TYPED):
            return run
        return with_cause_named(job, run)

    def _solved(self, job: Job) -> Solution:
        if not job.options.is_auto or self.objective.is_quadratic:
            return job.run(self.start(job))
        if self._needs_search(job):
            return self._from_search(job, job.given_start())
        first = self._run(job, self.start(job))
        if job.options.max_iter or first.was_interrupted or _is_sound(first):
            return first
        try:
            second = self._from_search(job, {})
        except KeyboardInterrupt:
            return first.interrupted()
        if second.converged and second.loss < first.loss - _CLEARLY_LOWER * abs(first.loss):
            return second.noting(Remark.SEARCHED_INSTEAD)
        return first

    def start(self, job: Job) -> Array:
        """Given values; 0 for the rest of a linear model; searched ones for any other."""
        if plain_values(job):
            return plain_start(job)
        given = job.given_start()
        if self._needs_search(job):
            return self._search(given)[1][0]
        start = vector(job.problem.clip(np.array([given.get(name, 0.0) for name in self.names])))
        return self._in_range(start)

    def robust_starts(self) -> list[Array]:
        """The usual start, and one from data in which outliers cannot pose as features."""
        job = self.job.with_options(lr=(), sweep=False)  # the scale comes from the best fit
        starts = [self.start(job)]
        if self._needs_search(job) and (smooth := despiked(self.objective)):
            starts.append(FitStrategy(job, smooth).start(job))
        return starts

    def _needs_search(self, job: Job) -> bool:
        # Descent at a given rate shows its way from 0, where the model allows that.
        is_plain = self.objective.is_linear and (job.options.lr or not self.objective.loss.link)
        return not is_plain and len(job.given_start()) < len(self.names)

    def _in_range(self, start: Array) -> Array:
        if not (link := self.objective.loss.link) or np.isfinite(
            self.objective.thinned.value(start)
        ):
            return start
        means, observed = self.objective.predictions(start), self.objective.rows.observed
        is_impossible = ((means <= 0) | (means >= link.ceiling)) & (means != observed)
        if not is_impossible.any():
            return start
        row, place = int(np.argmax(is_impossible)), self.job.problem.parameters.place(start)
        allowed = "between 0 and 1" if link.ceiling == 1 else "above 0"
        raise RowError(
            row,
            f"the model gives a mean of {means[row]:.4g} at the start, {place}, "
            f"and it must be {allowed}. Change the model, or give other values with --x0.",
        )

    def _from_search(self, job: Job, given: dict[str, float]) -> Solution:
        search, starts = self._search(given)
        if len(starts) == 1:
            return self._run(job, starts[0])
        trial = job.on(self.objective.thinned).quiet().limited(_RIVAL_CYCLES)
        rivals = [trial.run(start).unless_interrupted() for start in starts]
        best, lowest = best_of(rivals), lowest_of(rivals)
        winner = best if best.loss <= lowest.loss * (1 + _AS_LOW) else lowest
        x = vector(winner.x)
        return self._run(job, x if job.problem.constraints else search.canonical(x))

    def _run(self, job: Job, start: Array) -> Solution:
        """Most of the way on a sample of the rows, and the rest on all of them."""
        if self.objective.is_large and not job.options.max_iter and self._is_well_sampled(start):
            trial = job.on(self.objective.thinned).quiet().limited(_SAMPLE_CYCLES)
            rough = trial.run(start).unless_interrupted()
            is_sound = _is_sound(rough) and self._is_well_sampled(vector(rough.x))
            if is_sound and np.isfinite(self.objective.evaluate(rough.x)[0]):
                return replace(job.run(rough.x), start=start)
        return job.run(start)

    def _is_well_sampled(self, x: Array) -> bool:
        """Whether the sample has many rows for each parameter, as it may not for a narrow peak."""
        sample = self.objective.thinned
        shares = sample.system(x, sample.rows)[:-1] ** 2
        return bool((shares.sum(axis=1) > _ROWS_PER_PARAMETER * shares.max(axis=1)).all())

    def _search(self, given: dict[str, float]) -> tuple[Search, list[Array]]:
        """Kept, since a comparison and its advice ask again."""
        if repr(given) not in self._searches:
            search = self._new_search(given)
            best, *others = search.starts()
            best = search.canonical(self._in_range(best))
            if self.job.problem.constraints and not given:
                others += self._mirrored_starts(best)
            self._searches[repr(given)] = search, [best, *others]
        return self._searches[repr(given)]

    def _mirrored_starts(self, best: Array) -> list[Array]:
        """The search knows no constraints, so it may have found the answer's mirror image."""
        image = mirrored(self.job.problem, best)
        if image is None:
            return []
        moved = zip(self.names, image.tolist(), image != best, strict=True)
        given = {name: value for name, value, is_moved in moved if is_moved}
        return [image, *self._search(given)[1][:1]] if 0 < len(given) < len(best) else [image]

    def _new_search(self, given: dict[str, float]) -> Search:
        problem, fit, seed = self.job.problem, self.objective, self.job.options.seed
        if fit.loss is TYPED:
            return likelihood_search(problem.on(fit), given, seed)
        if fit.loss.link:
            return CountSearch(fit, problem.box, given, seed)
        return least_squares_search(fit, problem.box, given, seed)


def _is_sound(run: Solution) -> bool:
    """A minimum at which some parameter has lost its effect is rarely the one wanted, unless
    the model itself is redundant, which the verdict calls a valley."""
    objective = fit_in(run.problem)
    if not run.converged:
        return False
    is_valley = any(kind is Terrain.VALLEY for kind, _ in run.findings)
    return is_valley or objective.linearize(run.x).rank() == len(run.problem.names)
