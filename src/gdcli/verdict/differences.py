"""Evidence in doubles, for a sum of more terms than can be examined in high precision.

Newton's step must be negligible, and well past its end the gradient must change as the bowl says.
"""

import math

import numpy as np

from gdcli.problem.objective import Sample
from gdcli.problem.oracle import Oracle
from gdcli.problem.quadratic import Quadratic, decompose
from gdcli.problem.space import EPSILON, Array, Point, largest, like, vector
from gdcli.verdict.terrain import Inspection, Terrain
from gdcli.verdict.tolerance import slack, step_to_bottom

_CLEAR_OF_ROUNDING = 30  # times the way over which the value is lost in it
_WELL_PAST = 4  # times the way to the model's minimum
_MOST_MISFIT = 0.25  # of the change in gradient that the bowl predicts
_LEAST_CURVATURE = 1e-3  # of what the bowl predicts; differences cannot vouch for less
_DIFFERENCE, _MOST_DIFFERENCED = 1e-5, 32  # of each parameter's size, and so many parameters
_SHORTER_STEPS = 12  # each a quarter of the last


def as_if_smooth(oracle: Oracle, here: Sample, model: Quadratic) -> Inspection:
    size = oracle.size(here.x)
    if (step := step_to_bottom(oracle, here, model)) is not None:
        if (lower := _lower_along(oracle, here, step)) is not None:
            return Inspection(Terrain.SLOPE, lower)
        return Inspection(Terrain.DEGENERATE)
    minimum = Inspection(Terrain.VALLEY if model.valley else Terrain.SMOOTH)
    if model.exact or not np.size(model.slopes):
        return minimum
    differences = _Differences(oracle, here, model)
    if any(map(differences.agree, dict.fromkeys([oracle.thinned(), oracle]))):
        return minimum
    for side in (1, -1):
        curvature, way = differences.least_curvature(side)
        if not curvature > _LEAST_CURVATURE:
            ways = (like(here.x, sign * way / largest(way / size)) for sign in (1, -1))
            lowers = (_lower_along(oracle, here, each) for each in ways)
            lower = next((point for point in lowers if point is not None), None)
            return Inspection(Terrain.DEGENERATE if lower is None else Terrain.SADDLE, lower)
    return minimum


def is_bowl_by_differences(oracle: Oracle, here: Sample) -> bool:
    """With the whole Hessian, of which a fit's Jacobian gives only a part."""
    size = vector(oracle.size(here.x))
    if len(size) > _MOST_DIFFERENCED:
        return False
    moves = np.diag(_DIFFERENCE * size)
    changes = [oracle.evaluate(here.x + m)[1] - oracle.evaluate(here.x - m)[1] for m in moves]
    hessian = np.array(changes) / (2 * _DIFFERENCE * size[:, None])
    model = decompose((hessian + hessian.T) / 2, here.gradient, size, oracle.held(here))
    if model is None or not model.lowest() > _LEAST_CURVATURE:
        return False
    return as_if_smooth(oracle, here, model).is_minimum


def _lower_along(oracle: Oracle, here: Sample, step: Point) -> Point | None:
    level = here.value - slack(oracle, here)
    trials = (oracle.clip(here.x + step / 4**cut) for cut in range(_SHORTER_STEPS))
    return next((trial for trial in trials if -math.inf < oracle.value(trial) < level), None)


class _Differences:
    """Of the exact gradient, in units in which the bowl's Hessian is the identity."""

    def __init__(self, oracle: Oracle, here: Sample, model: Quadratic) -> None:
        self.oracle, self.here = oracle, here
        self.basis = np.atleast_2d(model.basis * model.curvatures**-0.5)
        slopes, units = vector(model.slopes * model.curvatures**-0.5), vector(model.units())
        resolution = EPSILON * float(np.sum(abs(vector(here.x))[units > 0] / units[units > 0]))
        least = _CLEAR_OF_ROUNDING * (math.sqrt(oracle.noise(here.x)) + resolution)
        self.reach = -np.copysign(np.maximum(_WELL_PAST * abs(slopes), least), slopes)

    def agree(self, witness: Oracle) -> bool:
        """Whether a move in all modes at once changes the gradient as the bowl says."""
        sides = (1, -1) if self.oracle.problem.has_kinks else (1,)
        moves = [side * self.reach for side in sides]
        return all(largest(self._change(witness, m) / m - 1) <= _MOST_MISFIT for m in moves)

    def least_curvature(self, side: int) -> tuple[float, Array]:
        """The true Hessian's least eigenvalue, and its direction."""
        moves = side * np.diag(self.reach)
        hessian = np.array([self._change(self.oracle, move) / move.sum() for move in moves])
        if not np.isfinite(hessian).all():
            return math.nan, self.basis[:, 0]
        curvatures, modes = np.linalg.eigh((hessian + hessian.T) / 2)
        return float(curvatures[0]), self.basis @ modes[:, 0]

    def _change(self, witness: Oracle, move: Array) -> Array:
        x = self.here.x
        change = vector(
            witness.evaluate(x + like(x, self.basis @ move))[1] - witness.evaluate(x)[1]
        )
        return np.asarray(np.where(self.oracle.held(self.here), 0.0, change) @ self.basis)
