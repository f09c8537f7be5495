"""What a run at each point is worth, by a model."""

import math

import numpy as np

from gdcli.problem.space import Array, Flags
from gdcli.tuning.surrogate.cube import Cube
from gdcli.tuning.surrogate.model import Model
from gdcli.tuning.surrogate.process import Process

_NEWTON_STEPS = 8
_SHIFTS = np.geomspace(1e-8, 1e3, 23)  # of Levenberg's, relative to the largest curvature
_FAR_TAIL = -25.0  # deviations, past which the normal tail nearly underflows

_erfc = np.vectorize(math.erfc, otypes=[float])


def normal_cdf(z: Array) -> Array:
    return np.asarray(_erfc(-z / math.sqrt(2)) / 2)


def normal_density(z: Array) -> Array:
    return np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)


def expected_improvement(mean: Array, variance: Array, record: float) -> Array:
    deviation = np.sqrt(variance)
    z = np.maximum((record - mean) / deviation, _FAR_TAIL)
    return deviation * (z * normal_cdf(z) + normal_density(z))


def knowledge_gain(process: Process, points: Array, best: Array, rivals: Array) -> Array:
    """How much a noisy run would lower the regret of choosing `best` over each of `rivals`.

    This is the knowledge gradient, to first order in the variance that the run removes.
    """
    both = np.vstack([best, rivals])
    (mean, _), among = process.predict(both), process.covariance(both, both)
    variances = among.diagonal()[1:] - 2 * among[0, 1:] + among[0, 0]
    doubt = np.sqrt(np.maximum(variances, 1e-9 * among.max()) + 1e-300)
    weights = normal_density((mean[1:] - mean[0]) / doubt) / doubt
    across = process.covariance(both, points)
    return np.asarray(
        weights @ (across[1:] - across[0]) ** 2 / (process.predict(points)[1] + process.noise)
    )


def lowest_mean(model: Model, cube: Cube, point: Array, radius: float) -> Array:
    """The model's minimum near a point: first with whole numbers free, then with them rounded."""
    point = _descended(model, point, cube.is_number, radius)
    if cube.is_continuous.all():
        return point
    return _descended(model, cube.snapped(point[None])[0], cube.is_continuous, radius)


def _descended(model: Model, point: Array, is_free: Flags, radius: float) -> Array:
    """Levenberg's descent from a point, within the cube and `radius` of the model's centre."""
    for _ in range(_NEWTON_STEPS):
        gradient, hessian = model.derivatives(point)
        is_held = np.where(gradient > 0, point <= 0, point >= 1)
        moving = is_free & ~is_held
        if not gradient[moving].any():
            break
        curvatures, directions = np.linalg.eigh(hessian[np.ix_(moving, moving)])
        shifts = _SHIFTS[:, None] * max(abs(curvatures).max(), np.linalg.norm(gradient))
        trials = np.tile(point, (len(shifts) + 1, 1))
        trials[1:, moving] -= (
            gradient[moving] @ directions / (abs(curvatures) + shifts)
        ) @ directions.T
        offsets = (trials - model.centre) * is_free
        lengths = np.linalg.norm(offsets @ model.axes, axis=1, keepdims=True)
        trials = (trials - offsets * (1 - radius / np.maximum(lengths, radius))).clip(0, 1)
        means = model.mean(trials)
        point = trials[np.argmin(means)]
        if means[0] - means.min() < 1e-3 * abs(means.min()):
            break
    return point
