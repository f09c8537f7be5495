"""Among the points that predict the same, the one that people would write down."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from gdcli.problem.box import Box
from gdcli.problem.space import Array, Flags
from gdcli.solve.starts.fits.candidates import Candidates
from gdcli.solve.starts.fits.misfit import EXACT
from gdcli.solve.starts.fits.projection import Projection
from gdcli.solve.starts.fits.structure import FormulaFit

_MOST_PAIRED = 12  # unknowns, since their pairs grow as the square
# Penalties. A negative width or rate is worse than two negative amplitudes.
_NEGATIVE_UNKNOWN, _NEGATIVE_LINEAR, _PHASE_PAST_PI = 3, 1, 0.5


def canonical(sample: FormulaFit, box: Box | None, candidates: Candidates, x: Array) -> Array:
    """Few negative values, above all among widths and rates, and phases within ±π."""
    # Fitted to the predictions of x, an equivalent point leaves no residual at all.
    exact = sample.with_observed(sample.predictions(x))
    projection = Projection(exact, box, candidates.structure)
    tolerance = EXACT * np.ptp(exact.residuals(x) + exact.rows.weighted(exact.rows.observed))
    is_unknown = np.isin(sample.model.names, candidates.structure.unknown)
    is_phase = _phases(projection, candidates, x, tolerance)
    if_negative = np.select([is_phase, is_unknown], [0, _NEGATIVE_UNKNOWN], _NEGATIVE_LINEAR)

    def penalty(points: Array) -> Array:
        total: Array = if_negative @ (points < 0) + _PHASE_PAST_PI * is_phase @ (
            abs(points) > np.pi
        )
        return total

    while neighbours := list(_symmetries(x, projection.unknown, is_phase)):
        fits = projection.solve(np.array(neighbours).T)
        is_equivalent = fits.losses <= tolerance**2 * len(sample.rows)
        is_equivalent &= ~candidates.aliased(fits.points[is_unknown])
        penalties = np.where(is_equivalent, penalty(fits.points), np.inf)
        if not penalties.min() < penalty(x):
            break
        x = fits.points[:, np.argmin(penalties)]
    return x


def _phases(exact: Projection, candidates: Candidates, x: Array, tolerance: float) -> Flags:
    """The unknowns to which a whole turn can be added with no effect."""
    is_phase = np.full(len(x), False)
    if not candidates.structure.wave_angles:
        return is_phase
    for index in exact.unknown:
        turned = x.copy()
        turned[index] += 2 * np.pi
        is_unchanged = abs(exact.fit.residuals(turned)).max() <= tolerance
        is_phase[index] = is_unchanged and not candidates.aliased(turned[exact.unknown, None])[0]
    return is_phase


def _symmetries(x: Array, unknown: list[int], is_phase: Flags) -> Iterator[Array]:
    """Points that may be equivalent: each sign flipped, alone and in pairs, and each phase
    wrapped into ±π, as it is and half a turn on."""
    places = np.arange(len(x))
    for flipped in (*combinations(unknown, 1), *combinations(unknown[:_MOST_PAIRED], 2)):
        yield np.where(np.isin(places, flipped), -x, x)
    for index in np.flatnonzero(is_phase):
        for shift in (0, np.pi):
            yield np.where(places == index, (x + shift + np.pi) % (2 * np.pi) - np.pi, x)
