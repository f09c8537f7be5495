"""A robust loss for a fit: its threshold, and a start that outliers have not led astray."""

from dataclasses import replace
from itertools import islice

import numpy as np

from gdcli.losses.loss import RobustLoss
from gdcli.objectives.fit import FitObjective
from gdcli.problem.oracle import Oracle
from gdcli.problem.problem import Problem
from gdcli.problem.space import Array, vector
from gdcli.solve.methods.least_squares import lm

_MAD = 0.6744897501960817  # the median absolute value of a standard normal
_FAR = 1e6  # thresholds


def robust_fit(
    problem: Problem[FitObjective], loss: RobustLoss, starts: list[Array]
) -> tuple[FitObjective, Array]:
    """Of the fits from each start, the one that explains most rows, however it misses the rest."""
    plain, fits = problem.objective, [_reweighted(problem, loss, x) for x in starts]
    cap = 3 * min(threshold for *_, threshold in fits)
    return min(fits, key=lambda fit: abs(plain.residuals(fit[1])).clip(max=cap).sum())[:2]


def despiked(plain: FitObjective) -> FitObjective | None:
    """A running median of the data, in which an outlier cannot pose as a peak."""
    if len(plain.rows) < 15 or len(plain.rows.inputs) > 1:
        return None
    order, smooth = np.argsort(plain.rows.inputs[0]), plain.rows.observed.copy()
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(smooth[order], 2, "reflect"), 5)
    smooth[order] = np.median(windows, axis=1)
    return plain.with_observed(smooth)


def _reweighted(
    problem: Problem[FitObjective], loss: RobustLoss, x: Array
) -> tuple[FitObjective, Array, float]:
    """Set the threshold from the residuals, step, and repeat until it settles."""
    plain = problem.objective
    sizes = abs(plain.rows.weighted(plain.rows.observed))
    floor = 1e-10 * float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
    objective = plain
    for _ in range(max(20, min(200, 2_000_000 // plain.cost))):
        residuals = plain.residuals(x)
        threshold = max(loss.tuning_constant / _MAD * float(np.median(abs(residuals))), floor)
        if abs(threshold / loss.threshold - 1) < 1e-5:
            break
        # How far out an outlier lies changes nothing, but 9.9e37 would drown the rest in rounding.
        reach = _FAR * threshold / plain.rows.weighted(np.ones(1))
        nearer = plain.predictions(x) - np.sign(residuals) * reach
        observed = np.where(abs(residuals) > _FAR * threshold, nearer, plain.rows.observed)
        loss = replace(loss, threshold=threshold)
        objective = plain.with_observed(observed).with_loss(loss)
        oracle = Oracle.starting(problem.on(objective), x)
        for step in islice(lm(oracle, oracle.sample(x), np.inf if plain.is_linear else None), 2):
            x = vector(step[0])
    return objective, x, loss.threshold
