"""Why a point is not feasible: which rows contradict each other there, and whether everywhere."""

from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array, Indexes
from gdcli.steps.constrained.descent import balance, descend, last_of
from gdcli.steps.constrained.elastic import relaxed
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.kinks import rounded
from gdcli.steps.constrained.kkt import KKT
from gdcli.steps.constrained.matrices import magnitudes, product, submatrix, transposed
from gdcli.verdict.constrained.inspection import inspect

_MOST_STEPS = 15
_KINK_WIDTH = 1e-6
_TAKES_PART = 1e-7  # of the greatest force
_CANCELS = 1e-12  # of the forces on a variable
_LEAST_CURVATURE = 1e-24  # for a straight sum, which must then be level


class Conflict(NamedTuple):
    nearest: Iterate  # where the violation is locally least
    rows: Indexes
    is_certain: bool


def conflict_at(here: Iterate) -> Conflict | None:
    """None if the violation still falls near this point."""
    elastic, nearest, multipliers = _least_violation(here)
    if nearest.is_feasible:
        return None
    is_certain = _is_certain(nearest, multipliers)
    if not (is_certain or inspect(elastic).is_minimum):
        return None
    return Conflict(nearest, np.flatnonzero(multipliers), is_certain)


def is_certainly_infeasible(here: Iterate) -> bool:
    assert here.program.constraints is not None
    violated = (here.violation > here.tolerance)[: here.program.typed]
    if not here.program.constraints.is_quadratic[violated].all():
        return False
    return _is_certain(*_least_violation(here)[1:])


def _least_violation(here: Iterate) -> tuple[Iterate, Iterate, Array]:
    """As a point of the elastic problem and of the real one, with the multipliers that count."""
    elastic = relaxed(rounded(here, _KINK_WIDTH) if here.program.has_kinks else here)
    elastic = last_of(descend(elastic), elastic, _MOST_STEPS)
    nearest = Iterate(here.program, elastic.x[: len(here.x)])
    multipliers = balance(elastic).downhill.multipliers
    forces = abs(multipliers) * nearest.norms
    return elastic, nearest, np.where(forces > _TAKES_PART * forces.max(), multipliers, 0.0)


def _is_certain(at: Iterate, multipliers: Array) -> bool:
    """Farkas's lemma. The rows' weighted sum is at most 0 at any feasible point. So there is none
    if that sum is a convex quadratic whose least value is positive."""
    program, height = at.program, float(multipliers @ at.rows)
    assert program.constraints is not None
    is_quadratic = program.constraints.is_quadratic[multipliers[: program.typed] != 0].all()
    if not is_quadratic or not height > abs(multipliers) @ at.tolerance:
        return False
    no_rows = submatrix(at.jacobian, np.zeros(len(at.rows), bool), np.ones(len(at.x), bool))
    hessian = program.rows_hessian(at.x, multipliers)
    bowl = KKT(hessian, no_rows, np.zeros(0), at.scales.reach, height, _LEAST_CURVATURE)
    pulls = transposed(at.jacobian)
    slope = product(pulls, multipliers)
    slope *= abs(slope) > _CANCELS * product(magnitudes(pulls), abs(multipliers))
    return bowl.is_convex and float(slope @ bowl.solve(slope, np.zeros(0))[0]) < height
