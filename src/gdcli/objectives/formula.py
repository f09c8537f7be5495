"""A typed formula as an objective."""

import math
import random
from collections.abc import Sequence
from typing import Any

lazy import numpy as np

from gdcli.core.objective import MANY_VARIABLES, Objective, Sample
from gdcli.core.quadratic import Quadratic
from gdcli.formula.compiled import Formula
from gdcli.problem.space import EPSILON, Point, each, largest, listed

_FEW = 16  # up to this many variables, floats give the Hessian faster than arrays do
_COLUMNS = 500  # of a large Hessian at a time


class FormulaObjective(Objective):
    """`others` are the values of the formula's inputs that are not variables."""

    def __init__(self, formula: Formula, factor: float = 1.0, others: Sequence[float] = ()) -> None:
        super().__init__(formula.variables)
        self.formula, self.factor, self.others = formula, factor, list(others)
        self.has_kinks = bool(formula.kinks)
        self.cost = 1 + formula.length // 8 + 5 * (len(self.names) > 1)
        self._last_model: tuple[Quadratic | None, Point] = None, None
        self._gradient = formula.gradient
        self._fast = formula.gradient.on_floats if len(self.names) == 1 and not others else None

    def evaluate(self, x: Point) -> tuple[float, Point]:
        self.evaluations += 1
        if self._fast:
            try:
                return self._fast(x)  # type: ignore[return-value]
            except ArithmeticError, ValueError:
                pass
        value, *gradient = self._gradient(*self._inputs(x))
        return value, self.point(gradient)

    def value(self, x: Point) -> float:
        self.evaluations += 1
        return self.formula.value(*self._inputs(x))[0]

    def evaluate_batch(self, points: Any) -> tuple[Any, Any]:
        """Values and gradients at many points, which are the columns of an array."""
        self.evaluations += points.shape[1]
        table = np.empty((len(points) + 1, points.shape[1]))
        for row, output in zip(table, self._gradient.on_arrays(*points), strict=True):
            row[:] = output
        return table[0], table[1:]

    def landscape(self, points: Any) -> Any:
        return self.formula.value.on_arrays(*points)[0] + 0 * points[0]

    def hessian(self, x: Point) -> Any:
        product, inputs, count = self.formula.hessian_product, self._inputs(x), len(self.names)
        if count == 1:
            return product(*inputs, 1.0)[0]
        hessian = np.eye(count)
        if count <= _FEW:
            return np.array([product(*inputs, *direction) for direction in hessian.tolist()])
        for block in np.array_split(hessian, math.ceil(count / _COLUMNS), axis=1):
            for row, output in zip(block, product(*inputs, *block.copy()), strict=True):
                row[:] = output
        return hessian

    def quadratic(self, here: Sample, held: Point) -> Quadratic | None:
        """With many variables the last one is reused, for as long as it still fits."""
        if len(self.names) <= MANY_VARIABLES:
            return super().quadratic(here, held)
        model, was_held = self._last_model
        if model and (held == was_held).all() and model.lowest() > 1e-6:
            rng = random.Random(0)
            mix = each(lambda curvature: rng.gauss() / curvature**0.5, model.curvatures)
            product = self.formula.hessian_product(
                *self._inputs(here.x), *listed(model.basis @ mix)
            )
            misfit = (
                self.point(product) @ model.basis - model.curvatures * mix
            ) / model.curvatures**0.5
            if largest(misfit) < 1e-4:
                return model._replace(slopes=(here.gradient * ~held) @ model.basis)
        self._last_model = super().quadratic(here, held), held
        return self._last_model[0]

    def rounding(self, x: Point) -> float:
        return EPSILON * self.formula.rounding(*self._inputs(x))[0]

    def smoothed(self, x: Point, width: float) -> Objective:
        # A kink's own scale is how far its argument moves when the variables move a little.
        rng = random.Random(0)
        nudge = each(lambda size: 1e-3 * size * rng.uniform(0.2, 1), self.size(x))
        gaps = (self.formula.kink_gaps(*self._inputs(x + move)) for move in (0.0, nudge, -nudge))
        widths = [
            1e3 * width * next((m for m in (abs(up - at), abs(down - at)) if m > 0), 1e-3)
            for at, up, down in zip(*gaps, strict=True)
        ]
        smooth = FormulaObjective(self.formula.smoothed, self.factor, widths)
        smooth.box, smooth.scale = self.box, self.scale
        return smooth

    def undefined_step(self, x: Point) -> str | None:
        return self.formula.undefined_step(self.named(x))

    def underflows(self, x: Point) -> bool:
        return self.formula.underflows(*self._inputs(x))

    def _inputs(self, x: Point) -> list[float]:
        return listed(x) + self.others
