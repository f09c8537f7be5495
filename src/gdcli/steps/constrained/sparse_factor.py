"""A sparse LDLᵀ factorization of the KKT matrix, whose pivots tell whether it is convex.

SuperLU gives one if it is kept to the diagonal. That is safe once no pivot is 0 by structure: rows
that must hold exactly are added to H, as in an augmented Lagrangian, and are eliminated after
their variables (Bridson's ordering).
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy.sparse import coo_array, csc_array, csr_array, diags_array
from scipy.sparse.linalg import SuperLU, splu

from gdcli.problem.space import Array, Flags, Indexes
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.matrices import with_values

_SHORT_ROW = 16  # entries; a longer row would fill H with their square
_DENSE = 10  # times the root of the order: more neighbours than this make a node dense, as in AMD


def factor_sparse(
    hessian: Entries, jacobian: Entries, softness: Array, give: float
) -> tuple[Callable[[Array], Array], bool]:
    """A solver for the equilibrated system, and whether it is convex."""
    count, exact = hessian.shape[0], softness == 0
    slopes = _compressed(jacobian).tocsr()
    weights = _weights(slopes, exact)
    # Adding weights·J·step to the multipliers is a congruence, and so keeps the inertia.
    shear = diags_array(weights) @ slopes
    corner = (_compressed(hessian) + (2 - give) * (slopes.T @ shear)).tocoo()
    coupling = jacobian.values * (1 - give * weights[jacobian.rows])
    below = np.arange(count, count + len(softness))
    rows = np.concatenate([corner.row, jacobian.rows + count, jacobian.columns, below])
    columns = np.concatenate([corner.col, jacobian.columns, jacobian.rows + count, below])
    values = np.concatenate([corner.data, coupling, coupling, -softness - give])

    place = _elimination_order(_Pattern(hessian, jacobian, exact.tobytes()))
    try:
        factors = _on_diagonal(
            _compressed(Entries(place[rows], place[columns], values, (len(place), len(place)))),
            "NATURAL",
        )
    except RuntimeError:  # it is singular
        return np.zeros_like, False
    order = np.argsort(place)

    def solve(target: Array) -> Array:
        top, bottom = target[:count], target[count:]
        sheared = np.concatenate([top + shear.T @ bottom, bottom])
        solution: Array = factors.solve(sheared[order])[place]
        solution[count:] += shear @ solution[:count]
        return solution

    is_symmetric = np.array_equal(factors.perm_r, factors.perm_c)
    return solve, is_symmetric and np.count_nonzero(factors.U.diagonal() > 0) == count


def _weights(jacobian: csr_array[np.float64], exact: Flags) -> Array:
    """1 for each row that is added to H."""
    return np.where(exact & (np.diff(jacobian.indptr) <= _SHORT_ROW), 1.0, 0.0)


class _Pattern:
    """Where the entries are. Systems with the same pattern share an ordering."""

    def __init__(self, hessian: Entries, jacobian: Entries, exact: bytes) -> None:
        self.hessian, self.jacobian, self.exact = hessian, jacobian, np.frombuffer(exact, bool)
        places = hessian.columns.tobytes(), jacobian.columns.tobytes()
        self._key = hessian.shape[0], jacobian.shape[0], hash((*places, exact))

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Pattern) and self._key == other._key


@lru_cache(maxsize=2)
def _elimination_order(pattern: _Pattern) -> Indexes:
    """Each unknown's place: by minimum degree, with exact rows delayed and dense nodes last."""
    hessian, jacobian = pattern.hessian, pattern.jacobian
    count, total = hessian.shape[0], sum(jacobian.shape)
    links = _compressed(with_values(jacobian, np.ones(len(jacobian.rows)))).tocsr()
    joined = (links.T @ diags_array(_weights(links, pattern.exact)) @ links).tocoo()
    rows = np.concatenate([hessian.rows, joined.row, jacobian.rows + count, jacobian.columns])
    columns = np.concatenate([hessian.columns, joined.col, jacobian.columns, jacobian.rows + count])
    graph = _compressed(Entries(rows, columns, np.ones(len(rows)), (total, total)))
    degrees = np.diff(graph.indptr)
    is_dense = degrees > _DENSE * total**0.5
    thin = diags_array(1.0 * ~is_dense)
    graph = thin @ graph @ thin
    dominant = csc_array(diags_array(graph.sum(axis=0) + 1) + graph)
    rank = _on_diagonal(dominant, "MMD_AT_PLUS_A").perm_c.astype(float)
    rank[is_dense] += total
    waits = pattern.exact[jacobian.rows] & (
        ~is_dense[jacobian.columns] | is_dense[jacobian.rows + count]
    )
    np.maximum.at(rank, jacobian.rows[waits] + count, rank[jacobian.columns[waits]] + 0.5)
    return np.argsort(np.argsort(rank, kind="stable"))


def _compressed(matrix: Entries) -> csc_array[np.float64]:
    return coo_array((matrix.values, (matrix.rows, matrix.columns)), matrix.shape).tocsc()


def _on_diagonal(
    matrix: csc_array[np.float64], ordering: Literal["NATURAL", "MMD_AT_PLUS_A"]
) -> SuperLU[np.float64]:
    options = {"SymmetricMode": True, "Equil": False}
    return splu(matrix, ordering, diag_pivot_thresh=0, relax=1, panel_size=1, options=options)
