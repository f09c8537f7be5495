"""A typed formula as an objective."""

import math
import random
from collections.abc import Sequence
from functools import cached_property
from typing import override

lazy import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.formula.program import Program
from gdcli.problem.objective import Objective
from gdcli.problem.space import EPSILON, Array, Flags, Matrix, Point, axis, each, listed, point
from gdcli.problem.sparse import Entries
lazy from gdcli.formula.families.layout import single
lazy from gdcli.formula.families.system import System
lazy from gdcli.objectives.indexed import IndexedObjective, indexed_objective

_FEW = 16  # up to this many variables, floats give the Hessian faster than arrays do
_COLUMNS = 500  # of a large Hessian at a time
_OPERATIONS_PER_MICROSECOND, _ARRAY_OVERHEAD = 8, 5
_NUDGE = 1e-3  # of each variable's size: short enough for a kink's argument to be linear
_NEAR, _FAR = 1e-12, 1e-7  # of a variable: across a kink, the slope changes as much over both


type TypedObjective = FormulaObjective | IndexedObjective


def objective_of_program(program: Program) -> TypedObjective:
    if isinstance(program.objective, Formula):
        return objective_of(program.objective)
    return indexed_objective(program.objective, program)


def objective_of(formula: Formula) -> FormulaObjective:
    return KinkedObjective(formula) if formula.kinks else FormulaObjective(formula)


class FormulaObjective(Objective):
    """`others` are the values of the formula's inputs that are not variables."""

    def __init__(self, formula: Formula, others: Sequence[float] = ()) -> None:
        self.formula, self.others = formula, list(others)
        self._gradient = formula.gradient
        is_scalar = len(formula.variables) == 1 and not others
        self._on_one_float = formula.gradient.on_floats if is_scalar else None

    @property
    @override
    def cost(self) -> int:
        overhead = _ARRAY_OVERHEAD if len(self.formula.variables) > 1 else 0
        return 1 + self.formula.effort // _OPERATIONS_PER_MICROSECOND + overhead

    @override
    def evaluate(self, x: Point) -> tuple[float, Point]:
        if (on_one_float := self._on_one_float) is not None:
            try:
                return on_one_float(x)  # type: ignore[return-value]
            except ArithmeticError, ValueError:
                pass
        value, *gradient = self._gradient(*self._inputs(x))
        return value, point(gradient)

    @override
    def value(self, x: Point) -> float:
        value: float = self.formula.value(*self._inputs(x))[0]
        return value

    def values(self, points: Array) -> Array:
        return np.broadcast_to(self.formula.value.on_arrays(*points)[0], points.shape[1:])

    def evaluate_batch(self, points: Array) -> tuple[Array, Array]:
        """Values and gradients at many points, which are the columns of an array."""
        table = np.empty((len(points) + 1, points.shape[1]))
        for row, output in zip(table, self._gradient.on_arrays(*points), strict=True):
            row[:] = output
        return table[0], table[1:]

    def hessian(self, x: Point) -> Matrix:
        if isinstance(x, float):
            return self.hessian_product(x, 1.0)
        product, inputs, hessian = self.formula.hessian_product, self._inputs(x), np.eye(len(x))
        if len(x) <= _FEW:
            return np.array([product(*inputs, *direction) for direction in hessian.tolist()])
        for block in np.array_split(hessian, math.ceil(len(x) / _COLUMNS), axis=1):
            for row, output in zip(block, product(*inputs, *block.copy()), strict=True):
                row[:] = output
        return hessian

    def sparse_hessian(self, x: Array) -> Entries:
        return self._system.hessian(x, np.ones(1))

    def restricted(self, x: Array, free: Flags) -> Objective:
        return IndexedObjective(self._system.restricted(x, free))

    def hessian_product(self, x: Point, direction: Point) -> Point:
        return point(self.formula.hessian_product(*self._inputs(x), *listed(direction)))

    def slopes(self, x: Point) -> list[float]:
        """The gradient, with NaN where the function has no slope."""
        return listed(self.evaluate(x)[1] + 0.0)

    @override
    def rounding(self, x: Point) -> float:
        bound: float = self.formula.rounding(*self._inputs(x))[0]
        return EPSILON * bound

    @override
    def undefined_step(self, x: Point) -> str | None:
        values = dict(zip(self.formula.variables, listed(x), strict=True))
        return self.formula.undefined_step(values)

    @override
    def underflows(self, x: Point) -> bool:
        return self.formula.underflows(*self._inputs(x))

    def written_out(self, most_terms: int) -> Formula | None:
        return None if self.others else self.formula

    @cached_property
    def _system(self) -> System:
        return single(self.formula, self.others)

    def _inputs(self, x: Point) -> list[float]:
        return listed(x) + self.others


class KinkedObjective(FormulaObjective):
    def smoothed(self, x: Point, size: Point, width: float) -> Objective:
        # A kink's own scale is how far its argument moves when the variables move a little.
        rng = random.Random(0)
        nudge = each(lambda length: _NUDGE * length * rng.uniform(0.2, 1), size)
        gaps = (self.formula.kink_gaps(*self._inputs(x + move)) for move in (0.0, nudge, -nudge))
        moves = (
            next((move for move in (abs(up - at), abs(down - at)) if move > 0), _NUDGE)
            for at, up, down in zip(*gaps, strict=True)
        )
        return FormulaObjective(self.formula.smoothed, [1 / _NUDGE * width * m for m in moves])

    @override
    def slopes(self, x: Point) -> list[float]:
        slopes = super().slopes(x)
        if 0 not in self.formula.kink_gaps(*self._inputs(x)):
            return slopes
        return [math.nan if self._jumps(x, i) else slope for i, slope in enumerate(slopes)]

    def _jumps(self, x: Point, index: int) -> bool:
        """Whether the value or the slope changes as much over a short way as over a long one."""

        def changes(share: float) -> tuple[float, float]:
            move = share * axis(x, index) * (abs(listed(x)[index]) or 1)
            (high, rising), (low, falling) = self.evaluate(x + move), self.evaluate(x - move)
            rounding = self.rounding(x + move) + self.rounding(x - move)
            return max(0, abs(high - low) - rounding), abs(listed(rising - falling)[index])

        return any(
            near > far / 2 > 0 for near, far in zip(changes(_NEAR), changes(_FAR), strict=True)
        )
