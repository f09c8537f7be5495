"""A pull towards a point, alone or added to an objective."""

from dataclasses import dataclass
from typing import override

from gdcli.problem.objective import Objective
from gdcli.problem.space import EPSILON, Array, Point, like, vector
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.matrices import added, from_diagonal
from gdcli.steps.constrained.program import NonlinearProgram


@dataclass(frozen=True, eq=False)
class Anchor(Objective):
    """½ Σ stiffness·(x − centre)²"""

    centre: Array
    stiffness: Array

    @override
    def evaluate(self, x: Point) -> tuple[float, Point]:
        offset = vector(x) - self.centre
        return float(offset @ (self.stiffness * offset)) / 2, like(x, self.stiffness * offset)

    def sparse_hessian(self, x: Array) -> Entries:
        return from_diagonal(self.stiffness)


@dataclass(frozen=True, eq=False)
class Anchored(Objective):
    program: NonlinearProgram  # whose objective it is
    anchor: Anchor

    @override
    def evaluate(self, x: Point) -> tuple[float, Point]:
        (value, gradient), (energy, pull) = self._plain.evaluate(x), self.anchor.evaluate(x)
        return value + energy, gradient + pull

    @override
    def rounding(self, x: Point) -> float:
        return self._plain.rounding(x) + EPSILON * self.anchor.value(x)

    def sparse_hessian(self, x: Array) -> Entries:
        return added(self.program.objective_hessian(x), self.anchor.sparse_hessian(x))

    @property
    def _plain(self) -> Objective:
        return self.program.oracle.objective
