"""A robust loss for a fit: its threshold, and a start that outliers have not led astray."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gdcli.losses.loss import RobustLoss
from gdcli.objectives.fit import FitObjective
from gdcli.problem.oracle import Oracle
from gdcli.problem.problem import Problem
from gdcli.problem.space import Array
from gdcli.solve.methods.least_squares import descended

_MAD = 0.6744897501960817  # the median absolute value of a standard normal
_LEAST_THRESHOLD = 1e-10  # of the data's size, for where most rows are matched exactly
_SETTLED = 1e-5  # the relative change of the threshold
_FEWEST_ROUNDS, _MOST_ROUNDS, _EFFORT = 20, 200, 2_000_000  # the last is rounds times a fit's cost
_STEPS_PER_ROUND = 2  # more would be wasted on a threshold that is about to change
_MISSED, _FAR = 3, 1e6  # thresholds: a row that is not explained, and one that is moved in
_WINDOW = 5  # rows: the median of so many is proof against two outliers in a row
_FEWEST_TO_SMOOTH = 3 * _WINDOW


class _RobustFit(NamedTuple):
    objective: FitObjective
    x: Array
    threshold: float


def robust_fit(
    problem: Problem[FitObjective], loss: RobustLoss, starts: list[Array]
) -> tuple[FitObjective, Array]:
    """Of the fits from each start, the one that explains most rows, however it misses the rest."""
    fits = [_with_settled_threshold(problem, loss, x) for x in starts]
    cap = _MISSED * min(fit.threshold for fit in fits)
    best = min(fits, key=lambda fit: abs(problem.objective.residuals(fit.x)).clip(max=cap).sum())
    return best.objective, best.x


def despiked(plain: FitObjective) -> FitObjective | None:
    """A running median of the data, in which an outlier cannot pose as a peak."""
    if len(plain.rows) < _FEWEST_TO_SMOOTH or len(plain.rows.inputs) > 1:
        return None
    order, smooth = np.argsort(plain.rows.inputs[0]), plain.rows.observed.copy()
    padded = np.pad(smooth[order], _WINDOW // 2, "reflect")
    smooth[order] = np.median(sliding_window_view(padded, _WINDOW), axis=1)
    return plain.with_observed(smooth)


def _with_settled_threshold(
    problem: Problem[FitObjective], loss: RobustLoss, x: Array
) -> _RobustFit:
    """Set the threshold from the residuals' median, step, and repeat until it settles."""
    plain = objective = problem.objective
    sizes = abs(plain.rows.weighted(plain.rows.observed))
    least = _LEAST_THRESHOLD * float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
    for _ in range(max(_FEWEST_ROUNDS, min(_MOST_ROUNDS, _EFFORT // plain.cost))):
        residuals = plain.residuals(x)
        threshold = max(loss.tuning_constant / _MAD * float(np.median(abs(residuals))), least)
        if abs(threshold / loss.threshold - 1) < _SETTLED:
            break
        loss = replace(loss, threshold=threshold)
        objective = _winsorized(plain, x, residuals, _FAR * threshold).with_loss(loss)
        oracle = Oracle.starting(problem.on(objective), x)
        x = descended(oracle, x, _STEPS_PER_ROUND, np.inf if plain.is_linear else None)
    return _RobustFit(objective, x, loss.threshold)


def _winsorized(fit: FitObjective, x: Array, residuals: Array, limit: float) -> FitObjective:
    """How far out an outlier lies changes nothing, but 9.9e37 would drown the rest in rounding."""
    weights = 1.0 if fit.rows.weights is None else fit.rows.weights
    at_limit = fit.predictions(x) - np.sign(residuals) * limit / weights
    return fit.with_observed(np.where(abs(residuals) > limit, at_limit, fit.rows.observed))
