"""The problem of violating the constraints least. It is always feasible:

least ½ Σ r², with each row c(x) − weight·r = 0 or ≤ 0, and x within its bounds.
"""

from dataclasses import dataclass

import numpy as np

from gdcli.problem.box import Box
from gdcli.problem.constraints import Constraints, Statement
from gdcli.problem.objective import Objective
from gdcli.problem.oracle import Oracle
from gdcli.problem.parameters import Parameters
from gdcli.problem.problem import Problem
from gdcli.problem.space import EPSILON, Array, Flags, Point, vector
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.matrices import added, from_diagonal
from gdcli.steps.constrained.program import NonlinearProgram


def relaxed(here: Iterate) -> Iterate:
    """The same point in the elastic problem. Its first variables are the original ones."""
    program, typed = here.program, here.program.typed
    assert program.constraints is not None
    weights, unbounded = here.norms[:typed], np.full(typed, np.inf)
    lower, upper = program.box
    problem = Problem(
        Parameters(("",) * (len(here.x) + typed)),
        _Violation(program),
        Box(np.concatenate([lower, -unbounded]), np.concatenate([upper, unbounded])),
        _Stretched(program.constraints, weights),
    )
    scale = np.concatenate([here.scales.size, np.ones(typed)])
    stretch = (np.sign(here.rows) * here.violation)[:typed] / weights
    return Iterate(NonlinearProgram(Oracle(problem, scale)), np.concatenate([here.x, stretch]))


class _Violation(Objective):
    """It is undefined wherever the original objective is, so that no step ends there."""

    def __init__(self, program: NonlinearProgram) -> None:
        self._program, self._count = program, len(program.scale)

    def evaluate(self, x: Point) -> tuple[float, Point]:
        original, stretch = np.split(vector(x), [self._count])
        is_defined = np.isfinite(self._program.evaluate(original)[0])
        value = float(stretch @ stretch) / 2 if is_defined else np.nan
        return value, np.concatenate([np.zeros(self._count), stretch])

    def rounding(self, x: Point) -> float:
        return EPSILON * float((vector(x)[self._count :] ** 2).sum())

    def sparse_hessian(self, x: Array) -> Entries:
        return from_diagonal(np.where(np.arange(len(x)) < self._count, 0.0, 1.0))


@dataclass(frozen=True)
class _Stretched:
    original: Constraints
    weights: Array

    @property
    def statements(self) -> list[Statement]:
        return self.original.statements

    @property
    def is_equality(self) -> Flags:
        return self.original.is_equality

    @property
    def is_linear(self) -> Flags:
        return self.original.is_linear

    @property
    def is_quadratic(self) -> Flags:
        return self.original.is_quadratic

    @property
    def has_kinks(self) -> bool:
        return False  # they are rounded before they are stretched

    def smoothed(self, x: Array, size: Array, width: float) -> Constraints:
        return self

    def undefined_step(self, x: Array) -> str | None:
        return self.original.undefined_step(x[: -len(self.weights)])

    @property
    def signs(self) -> Array:
        return self.original.signs

    def label(self, row: int) -> str:
        return self.original.label(row)

    def values(self, x: Array) -> Array:
        count = len(x) - len(self.weights)
        return self.original.values(x[:count]) - self.weights * x[count:]

    def jacobian(self, x: Array) -> Entries:
        count = len(x) - len(self.weights)
        return added(self.original.jacobian(x[:count]), from_diagonal(-self.weights), across=count)

    def hessian(self, x: Array, multipliers: Array) -> Entries:
        hessian = self.original.hessian(x[: -len(self.weights)], multipliers)
        return hessian._replace(shape=(len(x), len(x)))

    def rounding(self, x: Array) -> Array:
        return self.original.rounding(x[: -len(self.weights)])
