"""How a rate decays."""

import math
from collections.abc import Callable, Iterator
from itertools import count, repeat

from gdcli.problem.space import Point

_DEFAULT_DECAY = 0.01

# The share of the rate that is left at step k, given the decay and the number of steps planned.
SCHEDULES: dict[str, Callable[[int, float, int], float]] = {
    "inverse": lambda k, decay, total: 1 / (1 + decay * k),
    "sqrt": lambda k, decay, total: 1 / math.sqrt(1 + decay * k),
    "exponential": lambda k, decay, total: (1 - decay) ** k,
    "cosine": lambda k, decay, total: (1 + math.cos(math.pi * min(k / total, 1))) / 2,
}


def scheduled(
    rate: Point, schedule: str | None, decay: float | None, total: int
) -> Iterator[Point]:
    if schedule is None:
        return repeat(rate)
    decay = _DEFAULT_DECAY if decay is None else decay
    return (rate * SCHEDULES[schedule](k, decay, total) for k in count())
