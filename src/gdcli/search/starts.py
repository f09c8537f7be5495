"""Seeded start points inside a function's domain and bounds."""

import math
import random
from collections.abc import Iterator, Mapping

from gdcli.core.objective import Objective
from gdcli.problem.space import Point, listed, quietly

_ATTEMPTS = 3_000


def valid_starts(objective: Objective, given: Mapping[str, float], seed: int) -> Iterator[Point]:
    """First 1 or the middle of the bounds, then random points ever further afield."""
    rng, size = random.Random(seed), len(objective.names)
    box = objective.box
    lower, upper = map(listed, box) if box else ([-math.inf] * size, [math.inf] * size)
    for attempt in range(max(20, _ATTEMPTS // objective.cost * 4)):
        decades = 1 + min(attempt / 30, 14)
        shared = 10 ** rng.uniform(-decades, decades)
        values = []
        for name, low, high in zip(objective.names, lower, upper, strict=True):
            # Alike in size and sign as often as not, which many variables rarely are by chance.
            distance = 10 ** rng.uniform(-decades, decades) if attempt % 4 < 2 else shared
            distance = distance * rng.uniform(0.5, 1) if attempt else 1.0
            if name in given:
                values.append(given[name])
            elif high - low < math.inf:
                values.append(low + (high - low) * (rng.random() if attempt else 0.5))
            elif low > -math.inf or high < math.inf:
                values.append(low + distance if low > -math.inf else high - distance)
            else:
                values.append(-distance if attempt % 2 and rng.random() < 0.7 else distance)
        x = objective.point(values)
        with quietly(x):
            valid = objective.is_valid(objective.sample(x))
        if valid:
            yield x
