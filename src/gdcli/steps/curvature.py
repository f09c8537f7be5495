"""An objective's second-order model: from its Hessian, or for a fit from its Jacobian."""

import math
import random
from typing import NamedTuple

lazy import numpy as np

from gdcli.problem.objective import Curved, OnRows, Sample, SparselyCurved
from gdcli.problem.oracle import Oracle
from gdcli.problem.quadratic import Quadratic, decompose
from gdcli.problem.space import (
    Mask,
    Matrix,
    Point,
    each,
    is_finite,
    largest,
    listed,
    times,
    vector,
    where,
)
lazy from gdcli.steps.gauss_newton import gauss_newton_model

MANY_VARIABLES = 100  # beyond this, a Newton step costs more than it saves
_MODEL_COST = 200  # of a small one, in the units of an objective's cost
_WELL_CURVED = 1e-6  # the least scaled curvature at which an old model can be told to still fit
_STILL_FITS = 1e-4  # so that a Newton step on it gains four digits


class _Kept(NamedTuple):
    model: Quadratic
    held: list[float]


def quadratic_model(oracle: Oracle, here: Sample, held: Mask) -> Quadratic | None:
    """In the variables that are not `held`. None if it is not finite."""
    if oracle.problem.has_rows:
        assert isinstance(oracle.objective, OnRows)
        return gauss_newton_model(oracle.objective, here.x, held)
    oracle.besides.cost += _MODEL_COST
    is_costly = len(oracle.problem.names) > MANY_VARIABLES
    earlier = oracle.recall(_Kept)
    if earlier and earlier.held == listed(held) and _still_fits(oracle, earlier.model, here.x):
        slopes = times(where(held, 0.0, here.gradient), earlier.model.basis)
        return earlier.model._replace(slopes=slopes)
    model = decompose(hessian(oracle, here.x), here.gradient, oracle.size(here.x), held)
    if is_costly and model:
        oracle.keep(_Kept(model, listed(held)))
    return model


def hessian(oracle: Oracle, x: Point) -> Matrix:
    """For a fit it is Gauss and Newton's, which is exact for a linear model and near a good fit."""
    objective = oracle.objective
    if oracle.problem.has_rows:
        assert isinstance(objective, OnRows)
        return objective.linearize(x).curvature
    assert isinstance(objective, Curved)
    return objective.hessian(x)


def curvature_range(oracle: Oracle, x: Point) -> tuple[float, float]:
    """The Hessian's least and greatest eigenvalue, in the variables' own units."""
    if oracle.problem.is_programme and isinstance(oracle.objective, SparselyCurved):
        rows, _, values, _ = oracle.objective.sparse_hessian(vector(x))
        return 0.0, float(np.bincount(rows, abs(values)).max(initial=0))  # Gershgorin's bound
    matrix = hessian(oracle, x)
    if not is_finite(matrix):
        return math.nan, math.nan
    if isinstance(matrix, float):
        return matrix, matrix
    eigenvalues = np.linalg.eigvalsh(matrix)
    return float(eigenvalues[0]), float(eigenvalues[-1])


def _still_fits(oracle: Oracle, model: Quadratic, x: Point) -> bool:
    """Whether the Hessian at x acts on a random direction as an earlier model does."""
    if not model.lowest() > _WELL_CURVED:
        return False
    assert isinstance(oracle.objective, Curved)
    rng = random.Random(0)
    mix = each(lambda curvature: rng.gauss() / curvature**0.5, model.curvatures)
    product = times(oracle.objective.hessian_product(x, times(model.basis, mix)), model.basis)
    return largest((product - model.curvatures * mix) / model.curvatures**0.5) < _STILL_FITS
