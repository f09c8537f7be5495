"""With noise, the start and the result are each run several times, so that they can be compared."""

from collections import Counter

from gdcli.problem.space import Array
from gdcli.tuning.parameters import Setting
from gdcli.tuning.replicates import Replicates
from gdcli.tuning.surrogate.record import Record, Site
from gdcli.tuning.surrogate.regression import Regression

_STRAGGLERS = 8  # runs that may end among the last repeats, though they began before them
_NO_ACCIDENT = 3  # repeats of one setting at the end of a record
_LEAST_USUAL = 1 / 3  # of the outputs' spread: only what is huge beside that is an outlier


class Confirmation:
    """The result's runs are the last, and fresh: those that got it chosen may have been lucky."""

    def __init__(self, record: Record, regression: Regression, budget: int) -> None:
        self._record, self._regression = record, regression
        self._repeats = max(round(budget ** (1 / 3)), 2)
        self._finalist: Array | None = None
        self._earlier = 0  # of the finalist's outputs, which had a part in its choice

    def step(self, start: Site, left: int) -> Array | None:
        record, regression = self._record, self._regression
        if left > self._repeats:
            is_known = start.runs + record.under_way_at(start.point) >= self._repeats
            return None if is_known else start.point
        self._take_over(start, left)
        if self._finalist is None:
            self._choose(regression.recommendation())
        elif (site := record.site_at(self._finalist)) and not site.values:
            self._choose(regression.fitted().lowest_row())  # which is known to work
        return self._finalist

    def estimates(self, start: Site, left: int) -> tuple[Replicates[Setting], Replicates[Setting]]:
        """Of the start and the result. A result with no fresh runs has the model's value."""
        record, model = self._record, self._regression.fitted()
        usual = max(model.deviation, _LEAST_USUAL * record.spread)

        def measured(site: Site, values: list[float]) -> Replicates[Setting]:
            kept = record.without_outliers(values, usual)
            return Replicates(site.setting, kept, outliers=len(values) - len(kept))

        self._take_over(start, left)
        site = None if self._finalist is None else record.site_at(self._finalist)
        if site and (fresh := site.values[self._earlier :]):
            return measured(start, start.values), measured(site, fresh)
        best = model.lowest_row()
        predicted = model.outputs(best[None]).tolist()
        site = record.site_at(best) or start
        return measured(start, start.values), Replicates(site.setting, predicted)

    def _choose(self, finalist: Array) -> None:
        site = self._record.site_at(finalist)
        self._finalist, self._earlier = finalist, len(site.values) if site else 0

    def _take_over(self, start: Site, left: int) -> None:
        """The result that an earlier search was measuring when it ended."""
        if self._finalist is not None or left >= self._repeats:
            return
        latest = self._record.order[::-1][: self._repeats + _STRAGGLERS]
        times = Counter(site for site in latest if site.values and site is not start)
        wanted = max(min(self._repeats - left, _NO_ACCIDENT), 2)
        if site := next((site for site in times if times[site] >= wanted), None):
            self._finalist, self._earlier = site.point, max(len(site.values) - times[site], 0)
