"""A fit's second-order model, from its Jacobian."""

import numpy as np

from gdcli.problem.linearization import RANK_TOLERANCE, resolved
from gdcli.problem.objective import OnRows
from gdcli.problem.oracle import Oracle
from gdcli.problem.quadratic import Quadratic
from gdcli.problem.rows import uniform
from gdcli.problem.space import Array, Flags, Mask, Point, vector

_NEARBY = 1e-2, 1e-5, 1e-8  # shares of each parameter's size
_MOST_PULLED_BACK = 8  # of the largest parameters


def gauss_newton_model(oracle: Oracle, x: Point, held: Mask) -> Quadratic | None:
    objective, free = oracle.objective, ~np.asarray(held)
    assert isinstance(objective, OnRows)
    linearization = objective.linearize(x, precise=True)
    if not linearization.is_finite:
        return None
    singular, residuals, basis = (part[..., ::-1] for part in linearization.modes(free))
    lost = int((~resolved(singular)).sum())
    is_valley = lost > 0 and _is_always_lost(oracle, vector(x), free, lost)
    kept = slice(lost if is_valley else 0, None)
    return Quadratic(
        basis[:, kept],
        (singular * residuals)[kept],
        singular[kept] ** 2,
        resolution=(RANK_TOLERANCE * singular.max(initial=0)) ** 2,
        exact=objective.is_quadratic,
        valley=is_valley,
    )


def _is_always_lost(oracle: Oracle, x: Array, free: Flags, lost: int) -> bool:
    """Whether so many directions change nothing at other points too, as in a*b*x."""
    objective, sample = oracle.objective, oracle.thinned().objective
    assert isinstance(objective, OnRows) and isinstance(sample, OnRows)
    if objective.is_linear:
        return True
    jitter = 0.2 + 0.8 * uniform(len(x), seed=0)
    points = [x + share * jitter * oracle.size(x) for share in _NEARBY]
    # A parameter that has run off towards infinity regains its effect on the way back.
    for index in np.argsort(-abs(x))[:_MOST_PULLED_BACK]:
        points += [np.where(np.arange(len(x)) == index, x / cut, x) for cut in (3, abs(x) + 1)]
    for nearby in map(sample.linearize, points):
        if nearby.is_finite and nearby.rank(free) > free.sum() - lost:
            return False
    return not oracle.objective.underflows(x)
