"""Repeated measurements at one point, and what chance can do to their mean."""

import math
from statistics import fmean, stdev
from typing import NamedTuple

from gdcli.inference.student import t_reach


class Replicates[X](NamedTuple):
    x: X
    values: list[float]  # without the failures and the outliers
    outliers: int = 0

    @property
    def mean(self) -> float:
        return fmean(self.values) if self.values else math.nan

    @property
    def deviation(self) -> float:
        return stdev(self.values) if len(self.values) > 1 else math.nan

    @property
    def stderr(self) -> float:
        return self.deviation / math.sqrt(len(self.values) or 1)


def margin_of_error[X](*groups: Replicates[X]) -> float:
    """What one mean, or the difference of two, stays within by chance 95 times in 100 (Welch)."""
    total = sum(group.stderr**2 for group in groups)
    if math.isnan(total):
        return math.inf
    if total == 0:
        return 0.0
    freedom = 1 / sum((group.stderr**2 / total) ** 2 / (len(group.values) - 1) for group in groups)
    return t_reach(0.95, max(round(freedom), 1)) * math.sqrt(total)
