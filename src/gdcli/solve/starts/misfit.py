"""Where a fit misses a feature of the data, which a sample of the rows can skip altogether."""

import numpy as np

from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import FitObjective
from gdcli.problem.space import Array

_SIGNIFICANT = 5.5  # standard deviations, which noise rarely reaches in millions of rows
_ROWS = 90


def worst_stretch(objective: FitObjective[FormulaModel], x: Array) -> np.ndarray:
    """Rows in and around the stretch whose residuals add up to most, or none if that is chance."""
    residuals = np.concatenate(
        objective.over_blocks(lambda rows: rows.residuals(objective.model.predict(x, rows.inputs)))
    )
    order = np.argsort(objective.rows.inputs[0], kind="stable")
    noise = 1.48 * np.median(abs(residuals[:: 1 + len(order) // 9_973]))
    sums = np.append(0, np.cumsum(residuals[order]))
    least = max(
        _SIGNIFICANT * noise, 1e-7 * np.ptp(objective.rows.weighted(objective.rows.observed))
    )
    found = order[:0]
    for width in (4**power for power in range(6) if 4**power < len(order) / 8):
        windows = abs(sums[width:] - sums[:-width])
        start = int(np.argmax(windows))
        if (score := windows[start] / width**0.5) > least:
            places = start + width / 2 + np.linspace(-1.2, 1.2, _ROWS) * max(width, 8)
            least, found = score, order[places.astype(int).clip(0, len(order) - 1)]
    return np.unique(found)
