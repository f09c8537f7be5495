"""Steps where noise hides the differences between good runs, so that only a model can rank them."""

import numpy as np

from gdcli.problem.space import Array
from gdcli.tuning.surrogate.acquisition import expected_improvement, knowledge_gain, lowest_mean
from gdcli.tuning.surrogate.cube import nearest
from gdcli.tuning.surrogate.model import Kind, Model
from gdcli.tuning.surrogate.record import Record
from gdcli.tuning.surrogate.safety import safety
from gdcli.tuning.surrogate.trust_region import neighbourhood

_MOST_ROWS = 400  # past which runs repeat earlier ones, so that the model stays this size
_RUNS_PER_STEP = 40  # a model of many runs is dear and changes slowly, so it chooses several
_CANDIDATES, _RIVALS, _MOST_FAILURES = 200, 60, 50
_SHARE = 10  # candidates, at least, for each run that is chosen
_WIDEST = 0.4  # of the cube's side: the spread of the farthest candidates
_ROUND = 3  # steps, of which one seeks a better basin, and the others the bottom of this one
_SEARCHED = 160  # runs, with each of which a better basin is less likely, and a round longer
_AS_SAFE = 0.9  # of the weight of the best run
_CLEAR = 30  # deviations above the lowest output, where a run is no longer needed for averaging
_CAUTION = 0.5  # deviations of the model's doubt that count against a result
_UNLIMITED = 1e3  # as a radius


class Regression:
    def __init__(self, record: Record, rng: np.random.Generator) -> None:
        self._record, self._cube, self._rng = record, record.cube, rng
        self._model: Model | None = None
        self._chosen: list[Array] = []
        self._steps = 0

    def fitted(self) -> Model:
        """On the runs around the best, out to where they stand clear of the noise."""
        record, last = self._record, self._model
        rows = record.by_run() if len(record.order) <= _MOST_ROWS else record.by_site()
        kind = Kind(is_local=True, is_noisy=True)
        if last is None:
            last = Model(
                rows.thinned(_MOST_ROWS),
                self._cube.is_number / 2,
                Kind(is_local=False, is_noisy=True),
            )
        centre = last.lowest_row()
        hidden = np.sum(rows.values < last.outputs(centre[None]) + _CLEAR * last.deviation)
        count = min(max(2 * int(hidden), 2 * neighbourhood(self._cube.size)), _MOST_ROWS)
        near = nearest(rows.points, centre, count)
        self._model = Model(rows.only(near), centre, kind, self._model, steps=2)
        return self._model

    def step(self) -> Array:
        if not self._chosen:
            self._chosen = self._choose(max(len(self._record.order) // _RUNS_PER_STEP, 1))
        return self._chosen.pop()

    def recommendation(self) -> Array:
        """Between the best run and the model's minimum, as far as the model can be trusted."""
        model = self.fitted()
        best = model.lowest_row()
        lowest = lowest_mean(model, self._cube, best, _UNLIMITED)
        points = self._cube.snapped(best + (lowest - best) * np.linspace(0, 1, 11)[:, None])
        mean, variance = model.process.predict(model.placed(points))
        weights = safety(self._record, best)(points)
        is_safe, feared = weights >= _AS_SAFE * weights[0], mean + _CAUTION * np.sqrt(variance)
        return np.asarray(points[np.argmin(np.where(is_safe, feared, np.inf))])

    def _choose(self, count: int) -> list[Array]:
        """Each the best of its own share of the candidates."""
        record, cube, model = self._record, self._cube, self.fitted()
        best, process = (
            model.lowest_row(),
            model.believing(record.unanswered(model.centre, _MOST_FAILURES)),
        )
        lowest = lowest_mean(model, cube, best, _UNLIMITED)
        extent = min(2 * np.sqrt(np.mean((model.rows.points - best) ** 2)), _WIDEST)
        near = self._cloud(lowest, _CANDIDATES + _SHARE * count, extent / 40, extent)
        points = np.vstack([lowest, near, cube.scattered(_CANDIDATES // 4, self._rng)])
        if len(record.working) >= _MOST_ROWS:
            points = model.rows.points
        self._steps += 1
        if self._steps % (_ROUND * (1 + len(record.order) // _SEARCHED)) == 0:
            level = float(model.mean(best[None])[0])
            worth = expected_improvement(*process.predict(model.placed(points)), level)
        else:
            rivals = self._cloud(lowest, _RIVALS, extent / 130, extent / 2)
            worth = knowledge_gain(process, *map(model.placed, (points, lowest, rivals)))
        worth *= safety(record, best)(points)
        shares = np.array_split(
            self._rng.permutation(len(points)), min(count, len(points) // _SHARE + 1)
        )
        return [points[share[np.argmax(worth[share])]] for share in shares]

    def _cloud(self, point: Array, count: int, least: float, most: float) -> Array:
        """Around a point and its neighbours, at every scale in a range."""
        cube, rng = self._cube, self._rng
        bases = np.where(
            rng.random((count, 1)) < 0.5, point, rng.choice(cube.neighbours(point), count)
        )
        return cube.around(bases, np.geomspace(least, most, count)[:, None], rng)
