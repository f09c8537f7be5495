"""Huber's loss for a fit: its threshold, and a start that outliers have not led astray."""

from itertools import islice

import numpy as np

from gdcli.methods.least_squares import lm
from gdcli.objectives.least_squares import LeastSquares
from gdcli.problem.space import Point

_HUBER = 1.345  # standard deviations: 95% as efficient as least squares where errors are normal
_MAD = 0.6744897501960817  # the median absolute value of a standard normal
_FAR = 1e6  # thresholds


def robust_fit(plain: LeastSquares, starts: list[Point]) -> tuple[LeastSquares, Point]:
    """Of the fits from each start, the one that explains most rows, however it misses the rest."""
    fits = [_reweighted(plain, x) for x in starts]
    cap = 3 * min(objective.huber or 0 for objective, _ in fits)
    return min(fits, key=lambda fit: abs(plain.residuals(fit[1])).clip(max=cap).sum())


def despiked(plain: LeastSquares) -> LeastSquares | None:
    """A running median of the data, in which an outlier cannot pose as a peak."""
    if plain.rows < 15 or len(plain.inputs) > 1:
        return None
    order, smooth = np.argsort(plain.inputs[0]), plain.observed.copy()
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(smooth[order], 2, "reflect"), 5)
    smooth[order] = np.median(windows, axis=1)
    return plain.with_observed(smooth)


def _reweighted(plain: LeastSquares, x: Point) -> tuple[LeastSquares, Point]:
    """Set the threshold from the residuals, step, and repeat until it settles."""
    sizes = abs(plain.weighted(plain.observed))
    floor = 1e-10 * float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
    objective = plain
    for _ in range(max(20, min(200, 2_000_000 // plain.cost))):
        residuals = plain.residuals(x)
        threshold = max(_HUBER / _MAD * float(np.median(abs(residuals))), floor)
        if objective.huber and abs(threshold / objective.huber - 1) < 1e-5:
            break
        # How far out an outlier lies changes nothing, but 9.9e37 would drown the rest in rounding.
        nearer = plain.predictions(x) - np.sign(residuals) * _FAR * threshold / plain.weighted(1.0)
        observed = np.where(abs(residuals) > _FAR * threshold, nearer, plain.observed)
        objective = plain.with_observed(observed).with_huber(threshold)
        objective.set_scale(x)
        for step in islice(
            lm(objective, objective.sample(x), np.inf if plain.is_linear else None), 2
        ):
            x = step[0]
    return objective, x
