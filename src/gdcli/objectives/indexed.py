"""A formula with sums or products as an objective."""

from typing import override

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.formula.families.system import System
from gdcli.formula.program import Program
from gdcli.problem.objective import Objective
from gdcli.problem.space import Array, Flags, Matrix, Point, like, vector
from gdcli.problem.sparse import Entries

_WEIGHT = np.ones(1)  # of the system's only output
_STAGE_OVERHEAD, _STEPS_PER_MICROSECOND = 40, 300
_MOST_SLOTS = 1_000_000  # terms times points in one batch, which bounds its memory


def indexed_objective(system: System, program: Program | None = None) -> IndexedObjective:
    return (KinkedIndexedObjective if system.has_kinks else IndexedObjective)(system, program)


class IndexedObjective(Objective):
    is_indexed = True

    def __init__(self, system: System, program: Program | None = None) -> None:
        self.system, self._program = system, program
        self._terms = sum(len(stage.writes) for stage in system.stages)

    def written_out(self, most_terms: int) -> Formula | None:
        """The same function as a flat formula, if its sums are short."""
        return self._program.written_out() if self._program and self._terms <= most_terms else None

    @property
    @override
    def cost(self) -> int:
        steps = (stage.formula.length * len(stage.writes) for stage in self.system.stages)
        return sum(_STAGE_OVERHEAD + count // _STEPS_PER_MICROSECOND for count in steps)

    @override
    def evaluate(self, x: Point) -> tuple[float, Point]:
        values, gradient = self.system.gradient(vector(x), _WEIGHT)
        return float(values[0]), like(x, gradient)

    @override
    def value(self, x: Point) -> float:
        return float(self.system.values(vector(x))[0])

    def values(self, points: Array) -> Array:
        return np.concatenate([self.system.values(batch)[:, 0] for batch in self._batches(points)])

    def evaluate_batch(self, points: Array) -> tuple[Array, Array]:
        """Values and gradients at many points, which are the columns of an array."""
        parts = [self.system.gradient(b, np.ones((len(b), 1))) for b in self._batches(points)]
        values, gradients = map(np.concatenate, zip(*parts, strict=True))
        return values[:, 0], gradients.T

    def sparse_hessian(self, x: Array) -> Entries:
        return self.system.hessian(x, _WEIGHT)

    def restricted(self, x: Array, free: Flags) -> IndexedObjective:
        return IndexedObjective(self.system.restricted(x, free))

    def hessian(self, x: Point) -> Matrix:
        matrix = self.sparse_hessian(vector(x)).dense()
        return float(matrix[0, 0]) if isinstance(x, float) else matrix

    def hessian_product(self, x: Point, direction: Point) -> Point:
        return like(x, self.system.hessian_product(vector(x), _WEIGHT, vector(direction)))

    @override
    def rounding(self, x: Point) -> float:
        return float(self.system.rounding(vector(x))[0])

    @override
    def undefined_step(self, x: Point) -> str | None:
        return self.system.undefined_step(vector(x))

    @override
    def underflows(self, x: Point) -> bool:
        return self.system.underflows(vector(x))

    def _batches(self, points: Array) -> list[Array]:
        count = points.shape[1]
        return np.array_split(points.T, max(1, min(count, count * self._terms // _MOST_SLOTS)))


class KinkedIndexedObjective(IndexedObjective):
    def smoothed(self, x: Point, size: Point, width: float) -> Objective:
        return IndexedObjective(self.system.smoothed(vector(x), vector(size), width))
