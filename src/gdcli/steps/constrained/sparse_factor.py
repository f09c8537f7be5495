"""A sparse LDLᵀ factorization of the KKT matrix, whose inertia tells whether it is convex."""

import weakref
from collections import deque
from collections.abc import Callable

import feral
import numpy as np

from gdcli.problem.space import Array
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.matrices import row_maxima

_DENSE = 10  # times the root of the order: more entries than this make a row dense, as in AMD
_LARGE = 20_000  # an order at which idle factors take memory that counts
_FAINT = 1e-5  # its weight, lest every small pivot beside it be delayed into one dense block

# Ordering a matrix costs four factorizations, so a solver whose factors are no longer wanted waits
# here for another matrix of its pattern. The key is only a hint: a solver checks the pattern.
_idle: deque[tuple[tuple[int, int], feral.Solver]] = deque(maxlen=3)


def factor_sparse(
    matrix: Entries, variables: int, give: float
) -> tuple[Callable[[Array], Array], bool]:
    """A solver for the system, and whether it has a positive eigenvalue for each variable."""
    lower = np.flatnonzero(matrix.rows >= matrix.columns)
    rows, columns, values = matrix.rows[lower], matrix.columns[lower], matrix.values[lower]
    if not np.isfinite(values).all():
        return np.zeros_like, False
    values[columns >= variables] -= give
    weights = _weights(matrix, variables)
    values *= weights[rows] * weights[columns]
    compressed = feral.CscMatrix.from_triplet(matrix.shape[0], rows, columns, values)
    key = compressed.n, compressed.nnz
    solver = _solver_for(key)

    def solve(target: Array) -> Array:
        solution: Array = weights * solver.solve(weights * target)
        return solution

    weakref.finalize(solve, _idle.append, (key, solver))
    status, inertia = solver.factor(compressed)
    if status != feral.FactorStatus.SUCCESS:
        return np.zeros_like, False
    return solve, inertia.n_pos >= variables  # more only by rounding, in rows that repeat others


def _weights(matrix: Entries, variables: int) -> Array:
    """A variable with only tiny entries is scaled up, or its pivot would be taken for 0."""
    largest = row_maxima(matrix, np.ones(matrix.shape[0]))[:variables]
    is_dense = np.bincount(matrix.rows)[variables:] > _DENSE * matrix.shape[0] ** 0.5
    return np.append(np.where(largest > 0, largest, 1) ** -0.5, np.where(is_dense, _FAINT, 1.0))


def _solver_for(key: tuple[int, int]) -> feral.Solver:
    for entry in list(_idle):
        if entry[0] == key:
            _idle.remove(entry)
            return entry[1]
    for entry in list(_idle):  # a large problem seldom returns to a face that it has left
        if _LARGE < entry[0][0] != key[0]:
            _idle.remove(entry)
    return feral.Solver(ordering="amd", scaling="none", parallel=False)
