"""One typed example: a layer of weights with prediction = inputs · weights."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

lazy import numpy as np

from gdcli.core.objective import Objective
from gdcli.problem.space import EPSILON, Point, listed

START_WEIGHT = 10.0


def decimals_for(targets: Sequence[float | str]) -> int:
    """2, or as many more as keep each target's typed decimals and three significant digits."""
    numbers = [Decimal(str(target).strip()) for target in targets]
    typed = [-int(number.as_tuple().exponent) for number in numbers]
    return max(2, *typed, *(2 - number.adjusted() for number in numbers if number))


class ExampleObjective(Objective):
    """Half the squared error, whose gradient is the halved derivative input · miss."""

    factor = 2.0

    def __init__(
        self, inputs: Sequence[float], targets: Sequence[float], decimals: int | None = None
    ) -> None:
        self.inputs, self.targets, self.decimals = list(inputs), list(targets), decimals
        outputs, ins = (
            [str(index + 1) for index in range(len(group))] if len(group) > 1 else [""]
            for group in (targets, inputs)
        )
        super().__init__(["w" + "_".join(filter(None, (o, i))) for o in outputs for i in ins])

    def predictions(self, x: Point) -> list[float]:
        exact = [sum(terms) for terms in self._terms(x)]
        return exact if self.decimals is None else [round(p, self.decimals) for p in exact]

    def evaluate(self, x: Point) -> tuple[float, Point]:
        self.evaluations += 1
        misses = self._misses(x)
        gradient = [value * miss for miss in misses for value in self.inputs]
        return sum(miss * miss for miss in misses) / 2, self.point(gradient)

    def landscape(self, points: Any) -> Any:
        """Without the rounding."""
        layer = points.reshape(len(self.targets), len(self.inputs), -1)
        return sum((self.inputs @ w - t) ** 2 for w, t in zip(layer, self.targets, strict=True)) / 2

    def hessian(self, x: Point) -> Any:
        if len(self.names) == 1:
            return self.inputs[0] * self.inputs[0]
        return np.kron(np.eye(len(self.targets)), np.outer(self.inputs, self.inputs))

    def rounding(self, x: Point) -> float:
        pairs = zip(self._misses(x), self._blurs(x), strict=True)
        return sum((abs(miss) + blur) * blur for miss, blur in pairs)

    def goal_met(self, x: Point) -> str | None:
        pairs = zip(self._misses(x), self._blurs(x), strict=True)
        if self.decimals is None:
            met = all(abs(miss) <= 1e3 * blur < math.inf for miss, blur in pairs)
            return "the prediction matches the target" if met else None
        met = not any(self._misses(x))
        return f"the prediction matches the target to {self.decimals} decimals" if met else None

    def row_details(self, before: Point) -> dict[str, Any]:
        value, gradient = self.evaluate(before)
        self.evaluations -= 1
        predictions, single = self.predictions(before), len(self.names) == 1
        return {
            "weight": before if single else self.named(before),
            "prediction": predictions[0] if len(predictions) == 1 else predictions,
            "error": 2 * value,
            "derivative": gradient if single else self.named(gradient),
        }

    def _terms(self, x: Point) -> list[list[float]]:
        weights = iter(listed(x))
        return [[value * next(weights) for value in self.inputs] for _ in self.targets]

    def _misses(self, x: Point) -> list[float]:
        return [p - target for p, target in zip(self.predictions(x), self.targets, strict=True)]

    def _blurs(self, x: Point) -> list[float]:
        return [EPSILON * sum(map(abs, terms)) for terms in self._terms(x)]
