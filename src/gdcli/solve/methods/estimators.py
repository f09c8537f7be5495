"""Four ways to estimate a gradient from noisy measurements."""

import math
import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, axis, dot, each, like
from gdcli.solve.methods.measured import Gauge

# Given a centre, each variable's probe width and the part of the gradient that is known already:
# the gradient, and the value there if it was measured.
Estimate = Callable[[Point, Point, Point], tuple[Point, float]]


class Estimator(NamedTuple):
    estimate: Estimate
    evaluations: int  # for each estimate
    gain: float  # the largest safe step, as a share of Newton's
    seen: float = 1.0  # the share of the directions that one estimate looks along
    least_width: float = 0.01  # of the spread
    longest_step: float = math.inf  # in probe widths


def rm(gauge: Gauge, oracle: Oracle, rng: random.Random) -> Estimator:
    """Robbins–Monro: the gradient itself is measured."""
    return Estimator(lambda x, *_: (gauge.measure_gradient(x), math.nan), 1, 0.5, least_width=0.0)


def kw(gauge: Gauge, oracle: Oracle, rng: random.Random) -> Estimator:
    """Kiefer–Wolfowitz: a central difference along each axis."""
    size = len(oracle.problem.names)

    def estimate(x: Point, width: Point, known: Point) -> tuple[Point, float]:
        return _differences(gauge, oracle, x, width, known, [axis(x, i) for i in range(size)], 1)

    return Estimator(estimate, 2 * size, 0.8)


def sf(gauge: Gauge, oracle: Oracle, rng: random.Random) -> Estimator:
    """Katkovnik–Kulchitsky: one measurement at a random offset, against the running mean."""
    mean = math.nan

    def estimate(x: Point, width: Point, known: Point) -> tuple[Point, float]:
        nonlocal mean
        offset = each(lambda _: rng.gauss(), x)
        (value,) = gauge.measure([oracle.clip(x + width * offset)])
        surprise = value - mean - dot(known, width * offset)
        if math.isfinite(value):
            mean = value if math.isnan(mean) else mean + 0.5 * surprise
        return known + surprise * offset / width, math.nan

    return Estimator(
        estimate, 1, 0.3 / len(oracle.problem.names), least_width=0.2, longest_step=0.5
    )


def spsa(gauge: Gauge, oracle: Oracle, rng: random.Random) -> Estimator:
    """Spall: one central difference, with every variable moved up or down at once."""
    size = len(oracle.problem.names)
    signs, pairs = _orthogonal_signs(size, rng), max(gauge.jobs // 2, 1)
    seen = min(pairs / size, 1)

    def estimate(x: Point, width: Point, known: Point) -> tuple[Point, float]:
        directions = [like(x, next(signs)) for _ in range(pairs)]
        return _differences(gauge, oracle, x, width, known, directions, pairs)

    return Estimator(estimate, 2 * pairs, seen, seen)


def _differences(
    gauge: Gauge,
    oracle: Oracle,
    x: Point,
    width: Point,
    known: Point,
    ways: list[Point],
    over: int,
) -> tuple[Point, float]:
    values = gauge.measure([oracle.clip(x + s * width * way) for way in ways for s in (1, -1)])
    surprises = [
        ((up - down) / 2 - dot(known, width * way)) * way
        for way, up, down in zip(ways, values[::2], values[1::2], strict=True)
        if math.isfinite(up - down)
    ]
    gradient = known + sum(surprises) / over / width if surprises else x * math.nan
    return gradient, sum(values) / len(values)


def _orthogonal_signs(size: int, rng: random.Random) -> Iterator[list[float]]:
    """Rows of shuffled Hadamard matrices: random signs whose errors cancel within each round."""
    order = 1 << (size - 1).bit_length()
    while True:
        columns = [(column, rng.choice((-1, 1))) for column in rng.sample(range(order), size)]
        for row in rng.sample(range(order), order):
            yield [flip * (-1.0) ** (row & column).bit_count() for column, flip in columns]
