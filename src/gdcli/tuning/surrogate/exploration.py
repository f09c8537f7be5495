"""Steps that may go anywhere: expected improvement, by a model of the whole cube."""

import numpy as np

from gdcli.problem.space import Array
from gdcli.tuning.surrogate.acquisition import expected_improvement
from gdcli.tuning.surrogate.cube import squared_distances
from gdcli.tuning.surrogate.model import Kind, Model
from gdcli.tuning.surrogate.record import Record, Rows
from gdcli.tuning.surrogate.safety import safety

_MOST_ROWS = 100
_APART = 0.03  # of the cube's side: a cluster of runs would teach the model its detail alone
_CANDIDATES = 200
_NEAR = 0.15  # of the cube's side: the spread of the candidates around the best run
_SPREADS = (0.1, 0.05, 0.02)  # of the rounds in which the best candidates are varied


class Exploration:
    def __init__(self, record: Record, rng: np.random.Generator) -> None:
        self._record, self._rng = record, rng
        self._model: Model | None = None

    def step(self) -> Array | None:
        record, cube, rng = self._record, self._record.cube, self._rng
        rows = spread_out(record.by_site(), _MOST_ROWS)
        middle, kind = cube.is_number / 2, Kind(is_local=False, is_noisy=record.is_noisy)
        model = self._model = Model(rows, middle, kind, self._model)
        process, lowest = (
            model.believing(record.unanswered(middle, _MOST_ROWS)),
            model.mean(model.rows.points).min(),
        )
        safe = safety(record, rows.points[0])

        def best_of(points: Array, count: int) -> Array:
            gain = expected_improvement(*process.predict(model.placed(points)), lowest)
            worth = np.where(record.is_new(points), gain * safe(points), -1)
            return points[np.argsort(-worth)[:count]]

        beside = cube.neighbours(rows.points[0])
        near = cube.around(rng.choice(beside, _CANDIDATES), _NEAR, rng)
        points = np.vstack([cube.scattered(_CANDIDATES, rng), beside, near])
        for spread in _SPREADS:
            top = best_of(points, 5)
            points = np.vstack([top, cube.around(np.repeat(top, 20, axis=0), spread, rng)])
        best = best_of(points, 1)
        return best[0] if record.is_new(best)[0] else None


def spread_out(rows: Rows, most: int) -> Rows:
    """The lowest row of each cluster, lowest first. Clusters grow until there are few enough."""
    rows = rows.only(np.argsort(rows.values, kind="stable"))
    reach = _APART
    while True:
        kept, left = list[int](), np.arange(len(rows.values))
        while len(left) and len(kept) < most:
            kept.append(int(left[0]))
            left = left[squared_distances(rows.points[left], rows.points[left[0]]) > reach**2]
        if not len(left):
            return rows.only(np.array(kept))
        reach *= 1.5 * (len(rows.values) / most) ** 0.2
