"""A function that can only be measured, with noise, a limited number of times."""

import math
import random
from collections.abc import Iterable, Sequence

from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, each


class Experiment:
    """What stochastic approximation works from. A measurement that fails is NaN."""

    jobs = 1  # how many measurements are made at once
    deviation = 0.0  # the standard deviation of a measurement, once it is known
    resolution = 0.0  # the smallest difference that a measurement can show

    def __init__(self, budget: int) -> None:
        self.remaining = budget

    @property
    def noise(self) -> float:
        """How far a measurement may be off, by chance or by its rounding."""
        return max(self.deviation, self.resolution / 2)

    def measure(self, points: Sequence[Point]) -> list[float]:
        raise NotImplementedError

    def measure_gradient(self, x: Point) -> Point:
        raise NotImplementedError

    def value_to_show(self, x: Point) -> float:
        """The value for a trace row. It costs no measurement."""
        raise NotImplementedError

    def spacing(self, x: Point) -> Point:
        """From each variable's value to the next that it can take; 0 if it is continuous."""
        return 0 * x

    def rounded(self, x: Point) -> Point:
        """The point that is really measured when x is asked for."""
        return x


class SimulatedExperiment(Experiment):
    """An exact objective, with normal noise added to each measurement."""

    def __init__(self, oracle: Oracle, noise: float, budget: int, rng: random.Random) -> None:
        super().__init__(budget)
        self._oracle, self._added, self._rng = oracle, noise, rng

    def measure(self, points: Sequence[Point]) -> list[float]:
        self.remaining -= len(points)
        noise = self._added / abs(self._oracle.problem.factor)
        return [self._oracle.value(x) + self._rng.gauss(0, noise) for x in points]

    def measure_gradient(self, x: Point) -> Point:
        self.remaining -= 1
        _, gradient = self._oracle.evaluate(x)
        return each(lambda slope: self._rng.gauss(slope, self._added), gradient)

    def value_to_show(self, x: Point) -> float:
        return self._oracle.objective.value(x)


def successful(measurements: Iterable[float]) -> list[float]:
    return [value for value in measurements if math.isfinite(value)]
