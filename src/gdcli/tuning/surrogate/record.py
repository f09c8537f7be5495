"""What the tuner has been told, gathered by the place where it was run."""

import math
from collections import Counter
from itertools import islice
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array, Flags
from gdcli.tuning.parameters import Setting
from gdcli.tuning.surrogate.cube import Cube, cells, nearest

HUGE = 10  # times the usual difference between outputs
_NEGLIGIBLE = 1e-5  # of that difference: more than a smooth output changes within a cell


class Rows(NamedTuple):
    """Points, each with the mean of so many outputs."""

    points: Array
    values: Array
    counts: Array

    def only(self, kept: np.ndarray) -> Rows:
        return Rows(*(field[kept] for field in self))

    def thinned(self, most: int) -> Rows:
        """Evenly, so that luck has no part in which are kept."""
        return self.only(np.unique(np.linspace(0, len(self.values) - 1, most).astype(int)))


class Site:
    """A setting and its twins."""

    def __init__(self, setting: Setting, point: Array) -> None:
        self.setting, self.point = setting, point
        self.values: list[float] = []  # without the failures
        self.failures = 0
        self.kept: list[float] = []  # without the outliers too
        self.value = math.nan  # what those come to

    @property
    def runs(self) -> int:
        return len(self.values) + self.failures


class Record:
    def __init__(self, cube: Cube) -> None:
        self.cube = cube
        self.sites: dict[bytes, Site] = {}  # by cell
        self.working: list[Site] = []
        self.order: list[Site] = []  # of each run
        self.pending = np.empty((0, cube.width))
        self.is_noisy = False
        self.failures_in_a_row = 0
        self.agreements = 0  # second runs that gave the output of the first

    def add(self, setting: Setting, value: float) -> None:
        point = self.cube.point(setting)
        site = self.sites.setdefault(cells(point)[0], Site(setting, point))
        self.order.append(site)
        self.failures_in_a_row = self.failures_in_a_row + 1 if math.isnan(value) else 0
        if math.isnan(value):
            site.failures += 1
        elif not site.values:
            site.values, site.kept, site.value = [value], [value], value
            self.working.append(site)
        else:
            site.values.append(value)
            agrees = abs(value - site.values[0]) <= _NEGLIGIBLE * self.spread
            self.agreements += agrees
            self.is_noisy |= not agrees
            if self.is_noisy:
                site.kept = self.without_outliers(site.values, self.spread)
                site.value = fmean(site.kept)

    @property
    def spread(self) -> float:
        """The usual difference between outputs, while the runs were still far apart."""
        values = [site.values[0] for site in islice(self.working, 2 * self.cube.size + 2)]
        middle = median(values)
        return median([abs(value - middle) for value in values if value != middle] or [0.0])

    def without_outliers(self, values: list[float], usual: float) -> list[float]:
        # Between two middle values, the other sites have the casting vote.
        others = median(site.values[0] for site in self.working[-25:])
        middle = median(values if len(values) % 2 else [*values, others])
        middle = min(values, key=lambda value: abs(value - middle))
        distances = sorted(abs(value - middle) for value in values)
        reach = HUGE * max(usual, distances[(len(values) - 1) // 2])
        return [value for value in values if abs(value - middle) <= (reach or math.inf)]

    def chance_of_tie(self) -> float:
        """That two sites have the same output."""
        count, ties = len(self.working), Counter(site.value for site in self.working).values()
        return sum(tied * (tied - 1) for tied in ties) / max(count * (count - 1), 1)

    def by_site(self) -> Rows:
        columns = zip(*((s.point, s.value, len(s.kept)) for s in self.working), strict=True)
        return Rows(*(np.array(column, float) for column in columns))

    def by_run(self) -> Rows:
        columns = zip(*((s.point, v, 1) for s in self.working for v in s.kept), strict=True)
        return Rows(*(np.array(column, float) for column in columns))

    def tried(self) -> Array:
        return np.array([site.point for site in self.sites.values()]).reshape(-1, self.cube.width)

    def unanswered(self, centre: Array, most_failures: int) -> Array:
        """The runs under way and the nearest failures: nothing more is to be learnt there."""
        failed = self.tried()[[not site.values for site in self.sites.values()]]
        near = nearest(failed, centre, most_failures)
        return np.vstack([self.pending, failed[near]])

    def site_at(self, point: Array) -> Site | None:
        return self.sites.get(cells(point)[0])

    def under_way_at(self, point: Array) -> int:
        return cells(self.pending).count(cells(point)[0])

    def is_new(self, points: Array) -> Flags:
        pending = set(cells(self.pending))
        return np.array([cell not in self.sites and cell not in pending for cell in cells(points)])
