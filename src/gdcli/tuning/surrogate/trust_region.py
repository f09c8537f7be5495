"""Steps near one good run, by a model of the nearest runs alone."""

import numpy as np

from gdcli.problem.space import Array
from gdcli.tuning.surrogate.acquisition import expected_improvement, lowest_mean
from gdcli.tuning.surrogate.cube import nearest, squared_distances
from gdcli.tuning.surrogate.exploration import spread_out
from gdcli.tuning.surrogate.model import Kind, Model
from gdcli.tuning.surrogate.record import Record, Rows
from gdcli.tuning.surrogate.safety import safety

_MOST_ROWS = 120
_ROWS_PER_TERM = 0.5  # of a quadratic; the prior makes up for the rest
_FLATTEST = 1e-3  # of the largest curvature
_ADAPTATION = 0.1  # of the way to each model's Hessian
_CANDIDATES = 100
_SETTLED = 1e-4  # of the usual difference between outputs
_BASIN = 0.15  # of each side: a run with a better one so near is in that one's basin


def neighbourhood(size: int) -> int:
    """The rows of a local model in so many parameters."""
    terms = (size + 1) * (size + 2) // 2
    return min(int(_ROWS_PER_TERM * terms) + 2 * size + 4, max(_MOST_ROWS, 2 * size))


class TrustRegion:
    """Its radius is the distance to the nearest runs, so failed steps shrink it with no rule.

    Its shape follows the curvature that the models find, so that it lies along a valley.
    """

    def __init__(self, record: Record, rng: np.random.Generator) -> None:
        self._record, self._cube, self._rng = record, record.cube, rng
        self._axes = np.eye(record.cube.width)
        self.model: Model | None = None

    def step(self, rows: Rows, centre: Array) -> Array | None:
        record, cube = self._record, self._cube
        count = neighbourhood(cube.size)
        near = nearest(rows.points @ self._axes, centre @ self._axes, count)
        kind = Kind(is_local=True, is_noisy=record.is_noisy)
        model = self.model = Model(rows.only(near), centre, kind, self.model, self._axes)
        distances = np.sort(np.linalg.norm(model.placed(record.tried()), axis=1))
        radius = float(distances[: cube.size + 2][-1])
        process, level = (
            model.believing(record.unanswered(centre, cube.size)),
            float(model.mean(centre[None])[0]),
        )
        safe = safety(record, centre, count)

        def best_of(points: Array) -> Array:
            mean, variance = process.predict(model.placed(points))
            gain = expected_improvement(mean, variance, level)
            worth = np.where(record.is_new(points), gain * safe(points), -1)
            return np.asarray(points[np.argmax(worth)])

        lowest = lowest_mean(model, cube, centre, radius)
        shares = np.linspace(0, 1, _CANDIDATES)[:, None]
        candidates = [
            cube.snapped(centre + (lowest - centre) * np.linspace(0.1, 1, 10)[:, None]),
            self._at_distances(model, lowest, radius / 2 * 0.02**shares),
            self._at_distances(model, centre, radius * np.sqrt(shares)),
        ]
        best = best_of(np.vstack(candidates))
        best = best_of(np.vstack([best, self._at_distances(model, best, radius * shares / 7)]))
        if len(rows.values) > 2 * cube.size + 2:
            self._reshape(model.derivatives(centre)[1])
        return best if record.is_new(best)[0] else None

    def _at_distances(self, model: Model, point: Array, distances: Array) -> Array:
        moves = self._rng.normal(size=(len(distances), len(point))) * self._cube.is_number
        moves *= distances / (np.linalg.norm(moves, axis=1, keepdims=True) + 1e-300)
        return self._cube.snapped(point + moves @ np.linalg.inv(model.axes))

    def _reshape(self, hessian: Array) -> None:
        """Move the metric a little towards the Hessian, both with a determinant of 1."""
        numbers = np.ix_(self._cube.is_number, self._cube.is_number)
        if not hessian[numbers].any():
            return
        curvatures, directions = np.linalg.eigh(hessian[numbers])
        curvatures = abs(curvatures) / abs(curvatures).max() + _FLATTEST
        aim = (directions * _balanced(curvatures)) @ directions.T
        metric = self._axes[numbers] @ self._axes[numbers]
        curvatures, directions = np.linalg.eigh(metric + _ADAPTATION * (aim - metric))
        self._axes[numbers] = (directions * np.sqrt(_balanced(curvatures))) @ directions.T


def is_settled(record: Record, rows: Rows, point: Array) -> bool:
    """Whether the runs nearest a point hardly differ any more."""
    near = nearest(rows.points, point, record.cube.size + 3)
    return bool(np.ptp(rows.values[near]) <= _SETTLED * record.spread)


def other_basin(record: Record, rows: Rows) -> Array | None:
    """The best run that has no better one near it, and is not yet settled."""
    points = spread_out(rows, _MOST_ROWS).points
    for index, point in enumerate(points[1:], 1):
        is_apart = squared_distances(points[:index], point).min() > _BASIN**2 * record.cube.size
        if is_apart and not is_settled(record, rows, point):
            return np.asarray(point)
    return None


def _balanced(values: Array) -> Array:
    return np.asarray(values / np.exp(np.log(values).mean()))
