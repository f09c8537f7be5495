"""Coordinates in which a fit's loss is a round bowl, so that one rate suits every direction."""

import math

import numpy as np

from gdcli.objectives.fit import FitObjective
from gdcli.problem.linearization import Linearization, resolved
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Array, Flags
from gdcli.solve.methods.table import Method

_REDUNDANT = 1e-7  # of a column's length: what is left of it below this is rounding
_NO_EFFECT = 1e-150  # a length whose reciprocal can still be squared
_SHARE_OF_RESIDUAL = 0.3  # for a step of fixed length: the minimum is no farther than the residual
_SHARE_OF_NEWTON = 0.5  # a quarter of the rate at which descent turns unstable


def whitening(
    oracle: Oracle[FitObjective], x: Array, batch_size: int, method: Method
) -> tuple[Array, float]:
    """A basis for steps from x, with a direction in each column, and a rate that suits it."""
    fit, box = oracle.objective, oracle.box
    linearization = fit.linearize(x)
    if not linearization.is_finite:
        return np.eye(len(x)), 0.0
    free = np.full(len(x), True)
    if box:
        free &= np.isinf(box.lower) & np.isinf(box.upper)
    basis = _basis(linearization, free)
    _, distance = linearization.full_step(free)
    basis /= _overreach(basis, x, ~fit.predictor.linear, distance)
    if method.rate_is_length:
        return basis, _SHARE_OF_RESIDUAL * math.sqrt(2 * fit.scatter(x)) or 1.0
    # A batch's curvature exceeds the mean, which is 1, by the leverage of its rows.
    curvature = 1 + _typical_leverage(fit, x, basis) / batch_size
    return basis, _SHARE_OF_NEWTON * (1 - method.constants.get("momentum", 0)) / curvature


def _basis(linearization: Linearization, free: Flags) -> Array:
    """The free parameters move along their singular vectors. A bounded one keeps an axis of its
    own, along which the free ones make up for as much of it as they can."""
    triangle, bounded = linearization.triangle, ~free
    singular, _, modes = linearization.modes(free)
    modes = modes * np.where(resolved(singular), 1 / singular, 0)
    basis = np.eye(len(free))
    basis[:, free] = modes
    basis[:, bounded] -= modes @ (triangle @ modes).T @ triangle[:, bounded]
    # The bounded axes may all point the same way, so that their curvatures add up.
    lengths = np.hypot.reduce(triangle @ basis[:, bounded], axis=0) * math.sqrt(bounded.sum())
    shortest = _REDUNDANT * linearization.lengths[bounded] + _NO_EFFECT
    basis[:, bounded] /= np.maximum(lengths, shortest)
    return basis


def _overreach(basis: Array, x: Array, nonlinear: Flags, distance: float) -> Array:
    """What to shorten each direction by, so that going `distance` along it changes no nonlinear
    parameter by more than its own size."""
    watched = nonlinear & (x != 0)
    change: Array = (abs(basis[watched]) / abs(x[watched, None])).max(axis=0, initial=0)
    return np.maximum(1, change * distance)


def _typical_leverage(fit: FitObjective, x: Array, basis: Array) -> float:
    """The mean of the rows' leverages, weighted by themselves."""
    jacobian = fit.system(x, fit.rows)[:-1]
    leverage = ((basis.T @ jacobian) ** 2).sum(axis=0)
    return float(leverage @ leverage / (leverage.sum() or 1))
