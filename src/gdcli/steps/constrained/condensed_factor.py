"""The KKT matrix of many soft rows on few variables, by its normal equations.

A variable that stands alone in one row, as a slack does, only makes that row softer. Each soft row
is then a spring on the other variables, which leaves one small dense matrix.
"""

from collections.abc import Callable

import numpy as np

from gdcli.problem.space import Array
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.matrices import diagonal, product, submatrix, transposed

_MOST_COUPLED = 400  # variables
_SPARSEST = 8  # places in their dense Jacobian, for each entry of the whole matrix
_LEAST_PIVOT = 1e-9  # a smaller one loses more digits than refinement wins back


def factor_condensed(
    hessian: Entries, jacobian: Entries, softness: Array
) -> Callable[[Array], Array] | None:
    """None unless it has that form, and is plainly convex."""
    (rows, count), stiffness = jacobian.shape, diagonal(hessian)
    is_coupled = (np.bincount(jacobian.columns, minlength=count) > 1) | (stiffness < _LEAST_PIVOT)
    is_coupled[hessian.rows[hessian.rows != hessian.columns]] = True
    coupled, entries = int(is_coupled.sum()), len(hessian.rows) + len(jacobian.rows)
    if coupled > _MOST_COUPLED or coupled * max(rows, coupled) > _SPARSEST * entries:
        return None
    every = np.full(rows, True)
    slacks, stiffness = submatrix(jacobian, every, ~is_coupled), stiffness[~is_coupled]
    softness = softness + product(slacks._replace(values=slacks.values**2), 1 / stiffness)
    if not (softness > _LEAST_PIVOT).all():
        return None
    normals = submatrix(jacobian, every, is_coupled).dense()
    springs = normals.T / softness
    matrix = submatrix(hessian, is_coupled, is_coupled).dense() + springs @ normals
    try:  # which tests its least eigenvalue
        np.linalg.cholesky(matrix - _LEAST_PIVOT * np.diag(abs(matrix.diagonal())))
        inverse = np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        return None

    def solve(target: Array) -> Array:
        top, step = target[:count], np.empty(count)
        bottom = target[count:] - product(slacks, top[~is_coupled] / stiffness)
        step[is_coupled] = inverse @ (top[is_coupled] + springs @ bottom)
        multipliers = (normals @ step[is_coupled] - bottom) / softness
        step[~is_coupled] = (
            top[~is_coupled] - product(transposed(slacks), multipliers)
        ) / stiffness
        return np.append(step, multipliers)

    return solve if np.isfinite(inverse).all() else None
