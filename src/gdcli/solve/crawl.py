"""Tells when a descent has slowed to a power law, as it does towards a flat minimum."""

import math
from itertools import pairwise

from gdcli.problem.objective import Sample
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import length
from gdcli.solve.plan import Plan

_FIRST_MARK, _MARKS = 64, 5  # each at twice the cycle of the last
# Were the error to fall geometrically in the end, a law as steady as this would mean a time
# constant of tens of times the cycles so far, and it takes thirty of those to converge.
_STEADY = 0.02


class Crawl:
    def __init__(self, oracle: Oracle, plan: Plan) -> None:
        self._oracle, self._plan = oracle, plan
        self._marks: list[Sample] = []
        self._next_mark = _FIRST_MARK

    def is_endless(self, cycle: int, here: Sample) -> bool:
        """Whether at this pace it would still be gaining, by long steps, at the last cycle."""
        if cycle < self._next_mark:
            return False
        self._next_mark *= 2
        self._marks = [*self._marks[1 - _MARKS :], here]
        ways = [length(after.x - before.x) for before, after in pairwise(self._marks)]
        gains = [before.value - after.value for before, after in pairwise(self._marks)]
        if len(self._marks) < _MARKS or not min(*ways, *gains) > 0:
            return False
        shares = [after / before for before, after in pairwise(ways)]
        if not max(shares) < min(1, (1 + _STEADY) * min(shares)):
            return False
        limit = self._plan.max_iter
        doublings = math.log2(limit / cycle)
        last_step = ways[-1] * shares[-1] ** doublings / limit
        last_gain = gains[-1] * (gains[-1] / gains[-2]) ** doublings
        return bool(last_step > self._plan.precision and last_gain > self._oracle.noise(here.x))
