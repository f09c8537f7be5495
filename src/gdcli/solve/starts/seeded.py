"""Seeded start points inside a function's domain and bounds."""

import math
import random
from collections.abc import Iterator, Mapping
from functools import cache, partial

from gdcli.objectives.typed import Typed
from gdcli.problem.oracle import Oracle
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point, listed, quietly
lazy from gdcli.solve.starts.domain import Domain

_EFFORT, _LEAST_ATTEMPTS = 3_000, 20  # the effort is in fours of attempts, times their cost
_ATTEMPTS_PER_DECADE, _MOST_DECADES = 30, 15  # how fast and how far they spread
_HELPED, _MOST_TERMS = range(12, 60), 200  # these attempts are moved into the domain
_VAST = 1e4  # times the nearer bound, or 1: so wide a range may be meant as no bound at all
_NEGATIVE = 0.7  # the chance of a minus sign, in every other attempt


def valid_starts(problem: Problem, given: Mapping[str, float], seed: int) -> Iterator[Point]:
    """First 1 or the middle of the bounds, then random points ever further afield."""
    rng, domain = random.Random(seed), cache(partial(_domain, problem))
    for attempt in range(max(_LEAST_ATTEMPTS, _EFFORT // problem.objective.cost * 4)):
        x = problem.parameters.point(list(_draw(problem, given, attempt, rng)))
        oracle = Oracle(problem, x)
        with quietly(x):
            is_valid = oracle.is_valid(oracle.sample(x))
            if not is_valid and not given and attempt in _HELPED and (edges := domain()):
                x = edges.entered(problem, x)
                is_valid = oracle.is_valid(oracle.sample(x))
        if is_valid:
            yield x


def _domain(problem: Problem) -> Domain | None:
    objective = problem.objective
    formula = objective.written_out(_MOST_TERMS) if isinstance(objective, Typed) else None
    return Domain(formula) if formula else None


def _draw(
    problem: Problem, given: Mapping[str, float], attempt: int, rng: random.Random
) -> Iterator[float]:
    size, box = len(problem.names), problem.box
    lower, upper = map(listed, box) if box else ([-math.inf] * size, [math.inf] * size)
    decades = min(1 + attempt / _ATTEMPTS_PER_DECADE, _MOST_DECADES)
    shared = 10 ** rng.uniform(-decades, decades)
    for name, low, high in zip(problem.names, lower, upper, strict=True):
        # Alike in size and sign as often as not, which many variables rarely are by chance.
        distance = 10 ** rng.uniform(-decades, decades) if attempt % 4 < 2 else shared
        distance = distance * rng.uniform(0.5, 1) if attempt else 1.0
        nearest = min(max(low, 0), high)  # to 0
        if name in given:
            yield given[name]
        elif attempt % 3 == 1 and math.inf > high - low > _VAST * max(abs(nearest), 1):
            yield min(max(nearest + (distance if high > nearest else -distance), low), high)
        elif high - low < math.inf:
            yield low + (high - low) * (rng.random() if attempt else 0.5)
        elif low > -math.inf or high < math.inf:
            yield low + distance if low > -math.inf else high - distance
        else:
            yield -distance if attempt % 2 and rng.random() < _NEGATIVE else distance
