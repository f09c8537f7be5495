"""Several runs side by side: repeated methods or rates, and the sweep."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gdcli.problem.space import Point, quietly, significant
from gdcli.solve.job import Job
from gdcli.solve.methods.table import METHODS
from gdcli.solve.planning import natural_rate
from gdcli.solve.solution import Pace, Solution
from gdcli.verdict.finding import Remark
from gdcli.verdict.status import Status

SWEEP_CYCLES = 10_000
_DECADES = range(-3, 3)  # around the natural rate
_WITHIN_A_DECADE = 0.2, 0.5, 2, 5
# Runs are equally low within a share of the value, or of the drop where the value is 0.
_EQUAL_OF_VALUE, _EQUAL_OF_DROP = 1e-12, 1e-20


def any_interrupted(runs: Iterable[Solution]) -> bool:
    return any(run.was_interrupted for run in runs)


def lowest_of(runs: Iterable[Solution]) -> Solution:
    return min(runs, key=lambda run: run.loss)


def best_of(runs: Sequence[Solution]) -> Solution:
    """The lowest successful run; among equally low ones, the one that took the fewest cycles."""
    successes = [run for run in runs if run.status.is_success]
    if not successes:
        return lowest_of(runs)
    lowest = lowest_of(successes)
    with quietly(lowest.start):
        drop = abs(lowest.problem.objective.value(lowest.start) - lowest.loss)
    level = lowest.loss + _EQUAL_OF_VALUE * abs(lowest.loss) + _EQUAL_OF_DROP * drop
    equals = [run for run in successes if run.loss <= level]
    return min(equals, key=lambda run: (not run.converged, max(run.cycles, 1)))


def compared(runs: Sequence[Solution]) -> Solution:
    best = replace(best_of(runs), runs=runs)
    return best.interrupted() if any_interrupted(runs) else best


def sweep(job: Job, start: Point) -> Solution:
    """Rates by orders of magnitude, then ever closer around the best."""
    runs: dict[float, Solution] = {}
    job = job.limited(None if job.options.max_iter else SWEEP_CYCLES)

    def best_with(rates: Iterable[float]) -> float:
        for rate in (significant(rate, 2) for rate in rates):
            if rate not in runs and not any_interrupted(runs.values()):
                runs[rate] = job.with_options(lr=(rate,), sweep=False).run(start)
        winner = best_of(list(runs.values()))
        return next(rate for rate, run in runs.items() if run is winner)

    middle = round(math.log10(natural_rate(job.problem, start, METHODS[job.options.methods[0]])))
    best = best_with(10.0 ** (middle + decade) for decade in _DECADES)
    best = best_with([best * share for share in _WITHIN_A_DECADE])
    for sides in ((-1, 1), (1,), (-1, 1)):  # halfway to the rates on either side
        rates = sorted(runs)
        beside = (rates[min(max(rates.index(best) + s, 0), len(rates) - 1)] for s in sides)
        best = best_with([math.sqrt(best) * math.sqrt(other) for other in beside])
    swept = compared([replace(runs[r], pace=_pace(runs[r], r == best)) for r in sorted(runs)])
    return swept.noting(Remark.NO_RATE_CONVERGED) if swept.status is Status.MAX_ITER else swept


def _pace(run: Solution, is_best: bool) -> Pace:
    if run.converged and is_best:
        return Pace.FASTEST
    if run.status in (Status.DIVERGED, Status.UNDEFINED):
        return Pace.DIVERGENT
    is_astray = run.status in (Status.OSCILLATING, Status.NOT_A_MINIMUM)
    return Pace.OVERSHOOTING if run.overshot or is_astray else Pace.SLOW
