"""A proof, by interval arithmetic, that a smooth strict minimum lies in a tiny box around a point.

If the Hessian is at least μ all over the box, and the gradient at its centre is shorter than μ/2
times its radius, then the function is higher all round its edge. An asymptote or rounding noise
can never pass.
"""

import math

from gdcli.formula.compiled import Formula
from gdcli.formula.intervals.interval import Interval, number
from gdcli.formula.intervals.primitives import INTERVALS
from gdcli.problem.objective import Sample
from gdcli.problem.oracle import Oracle
from gdcli.problem.quadratic import Quadratic
from gdcli.problem.space import listed

_WIDEST = 1e-6  # of a variable's size: a larger box is no longer "at" the point


def is_certified(formula: Formula, oracle: Oracle, here: Sample, model: Quadratic) -> bool:
    """`model` gives the units, and the least curvature in them."""
    if formula.curved_pairs is None:
        return False
    gradient = formula.gradient.bind(INTERVALS, number)
    x, held = here.x, oracle.held(here)
    centre, units = listed(x), listed(model.units())
    value, *slopes = gradient(*map(Interval, centre, centre, strict=True))
    if not all(part.is_continuous for part in (value, *slopes)):
        return False
    if any(
        is_held and g.low <= 0 <= g.high for g, is_held in zip(slopes, listed(held), strict=True)
    ):
        return False
    least = (model.lowest() - model.resolution) / 2
    steepness = math.hypot(*(max(-g.low, g.high) * u for g, u in zip(slopes, units, strict=True)))
    reach = 4 * steepness / least
    radii, sizes = [reach * unit for unit in units], listed(oracle.size(x))
    is_tiny = all(radius <= _WIDEST * size for radius, size in zip(radii, sizes, strict=True))
    if not (is_tiny or reach * reach <= oracle.noise(x)):  # or the value cannot tell its ends apart
        return False
    box = [_around(middle, radius) for middle, radius in zip(centre, radii, strict=True)]
    curvatures = formula.second_derivatives.bind(INTERVALS, number)(*box)
    if not all(part.is_continuous for part in (*gradient(*box), *curvatures)):
        return False
    # By Gershgorin's theorem, no eigenvalue moves by more than the widths of a row add up to.
    widths = [0.0] * len(centre)
    for (row, column), entry in zip(formula.curved_pairs, curvatures, strict=True):
        for index in {row, column}:
            widths[index] += (entry.high - entry.low) * units[row] * units[column]
    return all(width < least for width in widths)


def _around(middle: float, radius: float) -> Interval:
    low, high = middle - radius, middle + radius
    return Interval(math.nextafter(low, -math.inf), math.nextafter(high, math.inf))
