"""The Karush–Kuhn–Tucker system, which every step solves:

[ H + shift·M    Jᵀ ] [step       ]   [top   ]
[ J             −D  ] [multipliers] = [bottom]

M is the identity in the problem's own units. D is diagonal, and 0 for a row that must hold exactly.
"""

import math
from collections.abc import Callable

import numpy as np

from gdcli.problem.space import Array
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.matrices import (
    added,
    diagonal,
    from_diagonal,
    product,
    row_maxima,
    scaled,
    symmetric_blocks,
)
lazy from gdcli.steps.constrained.condensed_factor import factor_condensed
lazy from gdcli.steps.constrained.sparse_factor import factor_sparse

_MOST_DENSE = 60  # unknowns; about here, dense algebra comes to cost more than sparse
_GIVE = 1e-14  # in each row, so that rows which repeat each other leave the system regular
_REGULAR = 1e-10  # with no eigenvalue below this, the rows need no give
_REFINEMENTS = 8
_ACCURACY = 1e-14
_LEAST_EFFECT = 1e-6  # of the residual: less, and the rows truly contradict each other

type Solver = Callable[[Array], Array]


class KKT:
    """`is_convex` says whether H + shift·M curves up in every direction that the rows allow."""

    def __init__(
        self,
        hessian: Entries,
        jacobian: Entries,
        softness: Array,
        reach: Array,
        unit: float,
        shift: float,
    ) -> None:
        # Equilibrate: no diagonal entry of H exceeds 1, and each row's largest entry is 1.
        root = math.sqrt(unit)
        stiffness = np.maximum(abs(diagonal(hessian)) * (reach / root) ** 2, max(shift, 1))
        columns = reach / root / np.sqrt(stiffness)
        norms = np.maximum(row_maxima(jacobian, columns), np.sqrt(softness))
        rows = 1 / np.where(norms > 0, norms, 1)
        hessian = added(scaled(hessian, columns, columns), from_diagonal(shift / stiffness))
        jacobian = scaled(jacobian, rows, columns)
        softness = softness * rows * rows

        count = len(columns)
        self._units = np.concatenate([columns, rows])
        self._matrix = symmetric_blocks(hessian, jacobian, -softness)
        if len(self._units) <= _MOST_DENSE:
            self._solver, self.is_convex = _factor_dense(self._matrix.dense(), count)
        elif condensed := factor_condensed(hessian, jacobian, softness):
            self._solver, self.is_convex = condensed, True
        else:
            self._solver, self.is_convex = factor_sparse(self._matrix, count, _GIVE)

    def solve(self, top: Array, bottom: Array) -> tuple[Array, Array]:
        solution = self._refined(np.concatenate([top, bottom]) * self._units) * self._units
        return solution[: len(top)], solution[len(top) :]

    def _refined(self, target: Array) -> Array:
        """By conjugate residuals, which undo the rows' give in the few modes that feel it."""
        solution = self._solver(target)
        residual = target - product(self._matrix, solution)
        error = math.sqrt(residual @ residual)
        goal = _ACCURACY * math.sqrt(target @ target)
        earlier: list[tuple[Array, Array]] = []
        while error > goal and len(earlier) < _REFINEMENTS:
            change = self._solver(residual)
            effect = product(self._matrix, change)
            for old_change, old_effect in earlier:
                overlap = effect @ old_effect
                change, effect = change - overlap * old_change, effect - overlap * old_effect
            length = math.sqrt(effect @ effect)
            if not length > _LEAST_EFFECT * error:
                break
            earlier.append((change / length, effect / length))
            refined = solution + change * (effect @ residual) / length**2
            residual = target - product(self._matrix, refined)
            before, error = error, math.sqrt(residual @ residual)
            solution = refined if error < before else solution
            if not error < before / 2:
                break
        return solution


def _factor_dense(matrix: Array, variables: int) -> tuple[Solver, bool]:
    """It is convex if it has a positive eigenvalue for each variable."""
    rows = np.arange(variables, len(matrix))
    yielding = matrix.copy()
    yielding[rows, rows] -= _GIVE
    try:
        eigenvalues = np.linalg.eigvalsh(yielding)
        inverse = np.linalg.inv(matrix if (abs(eigenvalues) > _REGULAR).all() else yielding)
    except np.linalg.LinAlgError:
        return np.zeros_like, False
    return inverse.dot, bool(np.count_nonzero(eigenvalues > 0) == variables)
