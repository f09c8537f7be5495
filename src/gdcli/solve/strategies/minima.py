"""Runs from several starts, and the distinct minima that they reach."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from gdcli.problem.space import TINY, Point, largest, magnitude, quietly
from gdcli.solve.comparison import any_interrupted, best_of
from gdcli.solve.job import Job
from gdcli.solve.solution import Minimum, Solution
from gdcli.verdict.status import Status
lazy from gdcli.solve.starts.feasible import is_feasible_below

_SAME_POINT = 1e-7  # about the root of the precision, which is how well a value fixes a point
_BESIDE = 0.01  # of the way between two points: how far from it a feasible point may lie
_BETWEEN = 0.382, 0.707  # shares of the way that no row of evenly spaced minima falls on


def run_from_each(job: Job, starts: Sequence[Point], most_effort: float = inf) -> list[Solution]:
    runs = []
    for start in starts:
        runs.append(job.run(start))
        # A run is infeasible only after it has tried other starts of its own.
        if runs[-1].was_interrupted or runs[0].status is Status.INFEASIBLE:
            break
        if job.has_spent(most_effort):
            break
    return runs


def with_minima(runs: Sequence[Solution], hits: Sequence[int]) -> Solution:
    """The best run, with the minima of all. Each run stands for so many `hits` of its basin."""
    best, minima = best_of(runs), list[Minimum]()
    ranked = sorted(zip(runs, hits, strict=False), key=lambda p: (p[0] is not best, p[0].loss))
    for run, count in ranked:
        if not run.converged:
            continue
        same = next((i for i, known in enumerate(minima) if _is_same(run, known)), None)
        if same is None:
            minima.append(Minimum(run.x, run.value, count))
        else:
            minima[same] = minima[same]._replace(found=minima[same].found + count)
    best = replace(best, minima=minima)
    return best.interrupted() if any_interrupted(runs) else best


def _is_same(run: Solution, known: Minimum) -> bool:
    """Two ends are one minimum if they nearly coincide, or no ridge lies between them."""
    oracle, a, b, level = run.oracle(), run.x, known.x, max(run.loss, known.value)
    with quietly(a):
        if largest((a - b) / (magnitude(a) + magnitude(b) + TINY)) < _SAME_POINT:
            return True
        between = [a + share * (b - a) for share in _BETWEEN]
        if run.problem.constraints:
            return all(
                is_feasible_below(oracle, x, level, _BESIDE * largest(a - b)) for x in between
            )
        return all(oracle.value(x) <= level + oracle.noise(x) for x in between)
