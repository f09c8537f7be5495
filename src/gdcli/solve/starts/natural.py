"""Among the points that predict the same, the one that people would write down."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import FitObjective
from gdcli.problem.box import Box
from gdcli.problem.space import Array
from gdcli.solve.starts.candidates import Candidates
from gdcli.solve.starts.projection import Projection

_MOST_PAIRED = 12


def natural(
    part: FitObjective[FormulaModel], box: Box | None, candidates: Candidates, x: Array
) -> Array:
    """Few negative values, above all among widths and rates, and phases within ±π."""
    # Fitted to the predictions of x, an equivalent point leaves no residual at all.
    exact = part.with_observed(part.predictions(x))
    twins = Projection(exact, box, candidates.linear, candidates.unknown)
    level = 1e-7 * np.ptp(exact.residuals(x) + exact.rows.weighted(exact.rows.observed))
    unknown = np.isin(part.model.names, candidates.unknown)
    is_phase = np.full(len(x), False)
    for index in twins.unknown if candidates.waves else ():
        turned = x + 2 * np.pi * (np.arange(len(x)) == index)
        unchanged = abs(exact.residuals(turned)).max() <= level
        is_phase[index] = unchanged and not candidates.aliased(turned[unknown, None])[0]
    weights = np.select([is_phase, unknown], [0, 3], 1)

    def oddness(points: np.ndarray) -> np.ndarray:
        return np.asarray(weights @ (points < 0) + 0.5 * is_phase @ (abs(points) > np.pi))

    while moves := list(_moves(x, twins.unknown, is_phase)):
        points, losses = twins.solve(np.array(moves).T)
        equal = (losses <= level**2 * len(part.rows)) & ~candidates.aliased(points[unknown])
        scores = np.where(equal, oddness(points), np.inf)
        if not scores.min() < oddness(x):
            break
        x = points[:, np.argmin(scores)]
    return x


def _moves(x: Array, unknown: list[int], is_phase: np.ndarray) -> Iterator[Array]:
    """Each sign flipped, alone and in pairs, and each phase turned into ±π."""
    places = np.arange(len(x))
    for chosen in (*combinations(unknown, 1), *combinations(unknown[:_MOST_PAIRED], 2)):
        yield np.where(np.isin(places, chosen), -x, x)
    for index in np.flatnonzero(is_phase):
        for shift in (0, np.pi):
            yield np.where(places == index, (x + shift + np.pi) % (2 * np.pi) - np.pi, x)
