"""Whether a fit's residuals are only noise, and if not, where it misses the data most."""

import numpy as np

from gdcli.problem.space import Array, Indexes
from gdcli.solve.starts.fits.structure import FormulaFit

EXACT = 1e-7  # of the data's range: a smaller residual is rounding, or a search's own tolerance
_AUTOCORRELATED = 1.5  # standard errors: a low bar, since a false alarm only costs time
_SIGNIFICANT = 5.5  # standard deviations, which noise rarely reaches in millions of rows
_DEVIATIONS_PER_MEDIAN = 1.48  # of a normal's absolute value
_ROWS_FOR_NOISE = 9_973  # plenty for a median
_WIDTHS = (1, 4, 16, 64, 256, 1024)  # of a stretch, in rows: any sample sees a wider one
_LEAST_STRETCHES = 8  # that the rows must hold, for one to be a local feature
_ROWS_RETURNED = 90
_SURROUNDINGS, _LEAST_WIDTH = 1.2, 8  # in widths to each side, so that a feature's flanks are seen


def leaves_only_noise(fit: FormulaFit, x: Array) -> bool:
    """Whether the residuals have no size, or no correlation from one row to the next."""
    residuals = fit.residuals(x)
    if abs(residuals).max() < EXACT * np.ptp(residuals - fit.residuals(0 * x)):
        return True
    residuals = residuals[np.argsort(fit.rows.inputs[0])]
    by_chance = _AUTOCORRELATED / len(residuals) ** 0.5
    return bool(residuals[1:] @ residuals[:-1] < by_chance * (residuals @ residuals))


def worst_stretch(fit: FormulaFit, x: Array) -> Indexes:
    """Rows in and around the stretch whose residuals add up to most (a scan statistic), or none
    if that is chance."""
    blocks = fit.over_blocks(lambda rows: rows.residuals(fit.model.predict(x, rows.inputs)))
    # Keeping the order of ties takes five times as long, and among so many rows it hardly counts.
    residuals, order = np.concatenate(blocks), fit.rows.inputs[0].argsort(stable=not fit.is_large)
    stride = 1 + len(order) // _ROWS_FOR_NOISE
    noise = _DEVIATIONS_PER_MEDIAN * np.median(abs(residuals[::stride]))
    highest = max(_SIGNIFICANT * noise, EXACT * np.ptp(fit.rows.weighted(fit.rows.observed)))
    cumulative = np.append(0, np.cumsum(residuals[order]))
    places: Indexes = np.empty(0, int)
    for width in _WIDTHS:
        if width * _LEAST_STRETCHES >= len(order):
            break
        sums = abs(cumulative[width:] - cumulative[:-width])
        start = int(np.argmax(sums))
        if (score := sums[start] / width**0.5) > highest:
            highest, places = score, _around(start, width).clip(0, len(order) - 1)
    return np.unique(order[places])


def _around(start: int, width: int) -> Indexes:
    offsets = np.linspace(-_SURROUNDINGS, _SURROUNDINGS, _ROWS_RETURNED) * max(width, _LEAST_WIDTH)
    return (start + width / 2 + offsets).astype(np.intp)
