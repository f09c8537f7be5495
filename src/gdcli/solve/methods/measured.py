"""Objectives that can only be measured, with noise, a limited number of times."""

import random
from collections.abc import Sequence

from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, each


class Gauge:
    """What stochastic approximation works from. A measurement that fails is NaN."""

    jobs = 1  # how many measurements are made at once
    scatter = 0.0  # the standard deviation of a measurement, once it is known
    resolution = 0.0  # the smallest difference that a measurement can show

    def __init__(self, budget: int) -> None:
        self.remaining = budget

    def measure(self, points: Sequence[Point]) -> list[float]:
        raise NotImplementedError

    def measure_gradient(self, x: Point) -> Point:
        raise NotImplementedError

    def value_to_show(self, x: Point) -> float:
        """The value for a trace row. It costs no measurement."""
        raise NotImplementedError

    def grain(self, x: Point) -> Point:
        """The smallest change of each variable that has an effect."""
        return 0 * x

    def snapped(self, x: Point) -> Point:
        """The point that is really measured when x is asked for."""
        return x

    @property
    def noise(self) -> float:
        return max(self.scatter, self.resolution / 2)


class NoisyGauge(Gauge):
    """An exact objective, with normal noise added to each measurement."""

    def __init__(self, oracle: Oracle, noise: float, budget: int, rng: random.Random) -> None:
        super().__init__(budget)
        self.oracle, self.added, self.rng = oracle, noise, rng

    def measure(self, points: Sequence[Point]) -> list[float]:
        self.remaining -= len(points)
        noise = self.added / abs(self.oracle.problem.factor)
        return [self.oracle.value(x) + self.rng.gauss(0, noise) for x in points]

    def measure_gradient(self, x: Point) -> Point:
        self.remaining -= 1
        return each(lambda slope: self.rng.gauss(slope, self.added), self.oracle.evaluate(x)[1])

    def value_to_show(self, x: Point) -> float:
        return self.oracle.objective.value(x)
