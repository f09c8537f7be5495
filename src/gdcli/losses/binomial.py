"""Yes or no, and the proportion of so many trials that succeed."""

from typing import override

import numpy as np

from gdcli.losses.counts import CountLoss, best_log_likelihoods, divergences, is_fractional, scored
from gdcli.losses.links import LOGIT
from gdcli.losses.loss import Faults
from gdcli.problem.rows import Rows
from gdcli.problem.space import Array, Flags

_DECIMALS = range(2, 9)  # to which a column of proportions may have been rounded


class Binomial(CountLoss):
    """A row's weight, squared, is its number of trials times any weight that it was given."""

    link = LOGIT

    @override
    def total(self, predicted: Array, rows: Rows) -> float:
        if rows.weights is None and not self.has_dispersion:  # so each row is 0 or 1
            return rows.total(_softplus(predicted * (1 - 2 * rows.observed)))
        successes = divergences(rows.observed, -_softplus(-predicted))
        return rows.total(successes + divergences(1 - rows.observed, -_softplus(predicted)))

    @override
    def linearized(self, predicted: Array, rows: Rows) -> tuple[Array, Array]:
        odds = np.exp(-abs(predicted))
        rarer = odds / (1 + odds)  # the lesser of p and 1 − p, which keeps all its digits
        misses = (predicted >= 0) - rows.observed - np.copysign(rarer, predicted + 0.0)
        return scored(misses, rarer * (1 - rarer), rows)

    @override
    def log_likelihood(self, total: float, rows: Rows, is_scaled: bool) -> float | None:
        if is_scaled:
            return None
        if rows.weights is None:
            return -total
        trials = _trials(rows)
        parts = trials * rows.observed, trials * (1 - rows.observed), trials
        successes, failures, both = map(best_log_likelihoods, parts)
        return rows.total((successes + failures - both) / trials) - total

    @override
    def faults(self, rows: Rows) -> Faults:
        observed = rows.observed
        remedy = "For counts, write as in 'dead/total = ...' with --trials total."
        yield (observed < 0) | (observed > 1), f"is no proportion from 0 to 1. {remedy}"
        if self.has_dispersion:
            return
        if rows.weights is None:
            yield is_fractional(observed), "is neither 0 nor 1: say of how many with --trials."
        else:
            yield _is_impossible(observed, _trials(rows)), "is no whole number of its trials."

    @override
    def smoothed(self, rows: Rows) -> Array:
        trials = _trials(rows)
        return (trials * rows.observed + 0.5) / (trials + 1)

    @override
    def scatter(self, means: Array) -> Array:
        return means * (1 - means)


class QuasiBinomial(Binomial):
    has_dispersion = True


def _softplus(values: Array) -> Array:
    return np.maximum(values, 0) + np.log1p(np.exp(-abs(values)))


def _trials(rows: Rows) -> Array:
    """Without --trials, any weights stand for them."""
    return rows.counted(np.ones(len(rows))) if rows.trials is None else rows.trials


def _is_impossible(proportions: Array, trials: Array) -> Flags:
    """Which are no count out of their trials, even allowing for how the column was rounded."""
    counts = proportions * trials
    rounded = (d for d in _DECIMALS if (proportions.round(d) == proportions).all())
    slack = 0.5 * 10.0 ** -next(rounded, _DECIMALS[-1])
    is_off = is_fractional(counts) & (abs(counts - counts.round()) > slack * trials * (1 + slack))
    return is_off & is_fractional(proportions)
