"""Ask for a setting, and tell its result. Any runs may be told, whoever chose them."""

import math
from collections.abc import Sequence

import numpy as np

from gdcli.problem.space import Array
from gdcli.tuning.parameters import Domain, Setting
from gdcli.tuning.replicates import Replicates
from gdcli.tuning.surrogate.confirmation import Confirmation
from gdcli.tuning.surrogate.cube import Cube, squared_distances
from gdcli.tuning.surrogate.exploration import Exploration
from gdcli.tuning.surrogate.noise import can_rank, is_smooth, site_to_test
from gdcli.tuning.surrogate.record import Record, Site
from gdcli.tuning.surrogate.regression import Regression
from gdcli.tuning.surrogate.trust_region import TrustRegion, is_settled, other_basin

_SPARE_POINTS = 3  # in the opening design, beyond one for each parameter
_MARGIN = 0.2  # of each side, which the design leaves clear
_FEWEST_ROWS = 3  # for a model
_ROUND = 4  # steps, of which one explores
_CANDIDATES = 50


class Tuner:
    def __init__(self, domain: Domain, start: Setting, budget: int, seed: int) -> None:
        self._cube = cube = Cube(domain)
        self._rng = rng = np.random.default_rng(seed)
        self.record = record = Record(cube)
        self._start, self._budget, self._settings = start, budget, domain.setting_count
        wanted = max([cube.size + _SPARE_POINTS, *(len(c.levels) for c in domain.choices)])
        design = cube.scattered(min(wanted, max(budget // 2, 2)), rng)
        self._design = cube.snapped(design + (1 - 2 * design) * cube.is_number * _MARGIN)
        self._exploration, self._regression = Exploration(record, rng), Regression(record, rng)
        self._region, self._rival = TrustRegion(record, rng), TrustRegion(record, rng)
        self._confirmation = Confirmation(record, self._regression, budget)

    def tell(self, setting: Setting, value: float) -> None:
        """A lower value is better, and NaN is a failure."""
        self.record.add(setting, value)

    def ask(self, pending: Sequence[Setting] = ()) -> Setting | None:
        """None if no run is of use beside those under way."""
        record, cube = self.record, self._cube
        record.pending = np.array([*map(cube.point, pending)]).reshape(-1, cube.width)
        if record.is_new(cube.point(self._start))[0]:
            return self._start
        for source in (self._confirming, self._testing, self._opening, self._modelled, self._any):
            if (point := source()) is not None:
                is_new = record.is_new(point)[0]
                return cube.setting(point if is_new else cube.twin(point, self._rng))
        return None

    def start_and_result(self) -> tuple[Replicates[Setting], Replicates[Setting]]:
        record, start = self.record, self._working_start()
        if record.is_noisy:
            return self._confirmation.estimates(start, self._budget - self._asked)
        best = min(record.working, key=lambda site: site.value)
        # Once it is shown that there is no noise, each output is as good as repeated.
        times = 2 if record.agreements or is_smooth(record) else 1
        first, last = (Replicates(site.setting, [site.value] * times) for site in (start, best))
        return first, last

    @property
    def _asked(self) -> int:
        return len(self.record.order) + len(self.record.pending)

    def _working_start(self) -> Site:
        site = self.record.site_at(self._cube.point(self._start))
        return site if site and site.values else self.record.working[0]

    def _confirming(self) -> Array | None:
        if not self.record.is_noisy:
            return None
        return self._confirmation.step(self._working_start(), self._budget - self._asked)

    def _testing(self) -> Array | None:
        """For noise, once there is a good run to test: early, unless that takes a repeat."""
        record, budget, has_twins = self.record, self._budget, self._cube.is_continuous.any()
        early, late = min(len(self._design) + 1, budget // 2), min(2 * budget // 3, self._settings)
        if self._asked < max(early if has_twins else late, 2):
            return None
        if record.working:
            return site_to_test(record)
        is_last_chance = has_twins and self._asked == budget - 1 and len(record.pending)
        return record.pending[-1] if is_last_chance else None

    def _opening(self) -> Array | None:
        record = self.record
        if len(record.sites) + len(record.pending) > len(self._design):
            return None
        return next(iter(self._design[record.is_new(self._design)]), None)

    def _modelled(self) -> Array | None:
        record = self.record
        if len(record.working) < _FEWEST_ROWS:
            return None
        rows = record.by_site()
        if record.is_noisy and not can_rank(record, rows):
            return self._regression.step()
        best, turn, point = rows.points[np.argmin(rows.values)], self._asked % _ROUND, None
        if turn == 1 or (turn and not is_settled(record, rows, best)):
            point = self._region.step(rows, best)
        elif turn and (other := other_basin(record, rows)) is not None:
            point = self._rival.step(rows, other)
        return self._exploration.step() if point is None else point

    def _any(self) -> Array | None:
        """Far from all that was tried. Once that is everything, only chance is worth a repeat."""
        record, cube = self.record, self._cube
        points = cube.scattered(_CANDIDATES, self._rng)
        if len(points := points[record.is_new(points)]):
            tried = np.vstack([record.tried(), record.pending])
            return np.asarray(max(points, key=lambda point: squared_distances(tried, point).min()))
        for point in () if math.isinf(self._settings) else cube.grid():
            if record.is_new(point)[0]:
                return point
        if record.working and not record.is_noisy:
            return None
        sites = record.working or list(record.sites.values())
        return min(sites, key=lambda site: site.runs).point if sites else None
