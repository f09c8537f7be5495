"""Four ways to estimate a gradient from noisy measurements."""

import math
import random
from collections.abc import Callable, Iterator
from itertools import batched
from typing import NamedTuple

from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, axis, dot, each, like
from gdcli.solve.methods.stochastic.experiment import Experiment

# Given a centre, the size of each variable's perturbation and the part of the gradient that is
# known already: the gradient, and the value there if it was measured.
type Estimate = Callable[[Point, Point, Point], tuple[Point, float]]

# Gains, as shares of Newton's step.
_RM_GAIN = 0.5  # it measures no values, so nothing would catch a step that is too long
_KW_GAIN = 0.8  # the curvature is only known along the axes
_SF_GAIN = 0.3  # for one variable: a single measurement makes a far noisier estimate
# An estimate from one measurement divides by the perturbation, so that must stay large, and no
# step may leave the place for which the baseline holds.
_SF_LEAST_PERTURBATION, _SF_LONGEST_STEP = 0.2, 0.5
_SF_BASELINE_RATE = 0.5  # it must keep up with a falling value


class Estimator(NamedTuple):
    estimate: Estimate
    evaluations: int  # for each estimate
    gain: float  # the largest safe step, as a share of Newton's
    coverage: float = 1.0  # the share of the directions that one estimate looks along
    least_perturbation: float = 0.01  # of the scale, for a function with no noise
    longest_step: float = math.inf  # in perturbations


def rm(experiment: Experiment, oracle: Oracle, rng: random.Random) -> Estimator:
    """Robbins–Monro: the gradient itself is measured."""

    def estimate(x: Point, size: Point, known: Point) -> tuple[Point, float]:
        return experiment.measure_gradient(x), math.nan

    return Estimator(estimate, evaluations=1, gain=_RM_GAIN, least_perturbation=0.0)


def kw(experiment: Experiment, oracle: Oracle, rng: random.Random) -> Estimator:
    """Kiefer–Wolfowitz: a central difference along each axis."""
    variables = len(oracle.problem.names)

    def estimate(x: Point, size: Point, known: Point) -> tuple[Point, float]:
        axes = [axis(x, index) for index in range(variables)]
        change, value = _central_differences(experiment, oracle, x, size, known, axes)
        return known + change / size, value

    return Estimator(estimate, evaluations=2 * variables, gain=_KW_GAIN)


def sf(experiment: Experiment, oracle: Oracle, rng: random.Random) -> Estimator:
    """Katkovnik–Kulchitsky: one measurement at a random offset, against a running baseline."""
    baseline = math.nan

    def estimate(x: Point, size: Point, known: Point) -> tuple[Point, float]:
        nonlocal baseline
        offset = each(lambda _: rng.gauss(), x)
        (value,) = experiment.measure([oracle.clip(x + size * offset)])
        innovation = value - baseline - dot(known, size * offset)
        if math.isfinite(value):
            baseline = value if math.isnan(baseline) else baseline + _SF_BASELINE_RATE * innovation
        return known + innovation * offset / size, math.nan

    return Estimator(
        estimate,
        evaluations=1,
        gain=_SF_GAIN / len(oracle.problem.names),
        least_perturbation=_SF_LEAST_PERTURBATION,
        longest_step=_SF_LONGEST_STEP,
    )


def spsa(experiment: Experiment, oracle: Oracle, rng: random.Random) -> Estimator:
    """Spall: a central difference with every variable moved up or down at once."""
    variables = len(oracle.problem.names)
    signs = _orthogonal_signs(variables, rng)
    pairs = max(experiment.jobs // 2, 1)  # as many as can be measured at the same time
    coverage = min(pairs / variables, 1)

    def estimate(x: Point, size: Point, known: Point) -> tuple[Point, float]:
        directions = [like(x, next(signs)) for _ in range(pairs)]
        change, value = _central_differences(experiment, oracle, x, size, known, directions)
        return known + change / pairs / size, value

    return Estimator(estimate, evaluations=2 * pairs, gain=coverage, coverage=coverage)


def _central_differences(
    experiment: Experiment,
    oracle: Oracle,
    x: Point,
    size: Point,
    known: Point,
    directions: list[Point],
) -> tuple[Point, float]:
    """The sum of each direction times the change along it that `known` leaves unexplained, or NaN
    if none could be measured; and the mean of the values."""
    points = [oracle.clip(x + side * size * way) for way in directions for side in (1, -1)]
    values = experiment.measure(points)
    changes = [
        ((up - down) / 2 - dot(known, size * way)) * way
        for way, (up, down) in zip(directions, batched(values, 2, strict=True), strict=True)
        if math.isfinite(up - down)
    ]
    return (sum(changes) if changes else x * math.nan), sum(values) / len(values)


def _orthogonal_signs(variables: int, rng: random.Random) -> Iterator[list[float]]:
    """Rows of shuffled Hadamard matrices: random signs whose errors cancel within each round."""
    order = 1 << (variables - 1).bit_length()  # the next power of 2
    while True:
        columns = rng.sample(range(order), variables)
        flips = [rng.choice((-1, 1)) for _ in columns]
        for row in rng.sample(range(order), order):
            yield [
                flip * _hadamard(row, column) for column, flip in zip(columns, flips, strict=True)
            ]


def _hadamard(row: int, column: int) -> float:
    """An entry of Sylvester's matrix."""
    return -1.0 if (row & column).bit_count() % 2 else 1.0
