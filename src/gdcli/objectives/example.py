"""One typed example: a layer of weights with prediction = inputs · weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import override

lazy import numpy as np

from gdcli.problem.objective import Objective
from gdcli.problem.parameters import Parameters
from gdcli.problem.space import EPSILON, Array, Matrix, Point, listed, point, times

START_WEIGHT = 10.0
_LEAST_DECIMALS = 2
_MATCHED = 1e3  # times its rounding: a miss that descent at any sensible rate can get below


def decimals_for(targets: Sequence[float | str]) -> int:
    """2, or as many more as keep each target's typed decimals and three significant digits."""
    numbers = [Decimal(str(target).strip()) for target in targets]
    typed = [-int(number.as_tuple().exponent) for number in numbers]
    return max(_LEAST_DECIMALS, *typed, *(2 - number.adjusted() for number in numbers if number))


@dataclass(frozen=True)
class ExampleObjective(Objective):
    """Half the squared error, whose gradient is the halved derivative input · miss."""

    inputs: tuple[float, ...]
    targets: tuple[float, ...]
    decimals: int | None = None  # that predictions are rounded to

    @cached_property
    def parameters(self) -> Parameters:
        outputs, inputs = (
            [str(index + 1) for index in range(len(group))] if len(group) > 1 else [""]
            for group in (self.targets, self.inputs)
        )
        names = ("w" + "_".join(filter(None, (o, i))) for o in outputs for i in inputs)
        return Parameters(tuple(names))

    def predictions(self, x: Point) -> list[float]:
        exact = [sum(terms) for terms in self._terms(x)]
        return exact if self.decimals is None else [round(p, self.decimals) for p in exact]

    @override
    def evaluate(self, x: Point) -> tuple[float, Point]:
        misses = self._misses(x)
        gradient = [value * miss for miss in misses for value in self.inputs]
        return sum(miss * miss for miss in misses) / 2, point(gradient)

    def values(self, points: Array) -> Array:
        """Without the rounding."""
        layer = points.reshape(len(self.targets), len(self.inputs), -1)
        misses = np.array(self.inputs) @ layer - np.array(self.targets)[:, None]
        values: Array = np.sum(misses**2, axis=0) / 2
        return values

    def hessian(self, x: Point) -> Matrix:
        if isinstance(x, float):
            return self.inputs[0] * self.inputs[0]
        return np.kron(np.eye(len(self.targets)), np.outer(self.inputs, self.inputs))

    def hessian_product(self, x: Point, direction: Point) -> Point:
        return times(self.hessian(x), direction)

    @override
    def rounding(self, x: Point) -> float:
        pairs = zip(self._misses(x), self._roundings(x), strict=True)
        return sum((abs(miss) + error) * error for miss, error in pairs)

    def meets_goal(self, x: Point) -> bool:
        if self.decimals is not None:
            return not any(self._misses(x))
        pairs = zip(self._misses(x), self._roundings(x), strict=True)
        return all(abs(miss) <= _MATCHED * error < math.inf for miss, error in pairs)

    def row_details(self, x: Point) -> dict[str, object]:
        (value, gradient), predictions = self.evaluate(x), self.predictions(x)
        named = self.parameters.named
        return {
            "weight": x if isinstance(x, float) else named(x),
            "prediction": predictions[0] if len(predictions) == 1 else predictions,
            "error": 2 * value,
            "derivative": gradient if isinstance(x, float) else named(gradient),
        }

    def _terms(self, x: Point) -> list[list[float]]:
        weights = iter(listed(x))
        return [[value * next(weights) for value in self.inputs] for _ in self.targets]

    def _misses(self, x: Point) -> list[float]:
        return [p - target for p, target in zip(self.predictions(x), self.targets, strict=True)]

    def _roundings(self, x: Point) -> list[float]:
        return [EPSILON * sum(map(abs, terms)) for terms in self._terms(x)]
