"""Counts of events."""

from typing import override

import numpy as np

from gdcli.losses.counts import CountLoss, best_log_likelihoods, divergences, is_fractional, scored
from gdcli.losses.links import LOG
from gdcli.losses.loss import Faults
from gdcli.problem.rows import Rows
from gdcli.problem.space import Array


class Poisson(CountLoss):
    link = LOG

    @override
    def total(self, predicted: Array, rows: Rows) -> float:
        return rows.total(divergences(rows.observed, predicted))

    @override
    def linearized(self, predicted: Array, rows: Rows) -> tuple[Array, Array]:
        means = np.exp(predicted)
        return scored(means - rows.observed, means, rows)

    @override
    def log_likelihood(self, total: float, rows: Rows, is_scaled: bool) -> float | None:
        return None if is_scaled else rows.total(best_log_likelihoods(rows.observed)) - total

    @override
    def faults(self, rows: Rows) -> Faults:
        yield rows.observed < 0, "is negative, and so no count."
        if not self.has_dispersion:
            remedy = "For a rate, predict the count, as in 'cases = people*exp(a+b*x)'."
            yield is_fractional(rows.observed), f"is not whole, and so no count. {remedy}"

    @override
    def smoothed(self, rows: Rows) -> Array:
        return rows.observed + min(float(rows.observed.mean()) or 1, 1) / 2

    @override
    def scatter(self, means: Array) -> Array:
        return means


class QuasiPoisson(Poisson):
    has_dispersion = True
