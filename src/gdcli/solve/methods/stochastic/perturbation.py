"""Where stochastic approximation measures: around which centre, and how far to each side."""

from typing import NamedTuple

from gdcli.problem.box import Box
from gdcli.problem.space import Point, each, largest, where
from gdcli.solve.methods.stochastic.estimators import Estimator
from gdcli.solve.methods.stochastic.experiment import Experiment

_DECAY = 0.101  # Spall's γ
_LARGEST = 1.5  # of a variable's scale, however flat the function is
_REACHES_NEIGHBOUR = 0.501  # of the spacing: the two sides then round to different whole numbers


class Perturbation(NamedTuple):
    centre: Point
    size: Point  # Spall's c, for each variable


def perturbation_size(
    k: int, curvature: Point, scale: Point, experiment: Experiment, estimator: Estimator
) -> Point:
    """Every variable is moved until the function rises as much, so that a step runs along its
    perturbation. A large one beats the noise, and a small one the bias of a lopsided valley."""
    unit = curvature**-0.5  # in which the curvature is 1
    first = max(experiment.noise**0.5, estimator.least_perturbation / largest(unit / scale))
    return each(min, first / (k + 1) ** _DECAY * unit, _LARGEST * scale)


def within_bounds(wanted: Perturbation, box: Box | None, experiment: Experiment) -> Perturbation:
    """Shrunk to fit, by half at most, and then moved inward."""
    if box is None:
        return wanted
    x, spacing = wanted.centre, experiment.spacing(wanted.centre)
    room = each(min, x - box.lower, box.upper - x)
    size = each(_shrunk, wanted.size, room, box.span)
    size = each(max, size, _REACHES_NEIGHBOUR * spacing)
    centre = each(min, each(max, x, box.lower + size), box.upper - size)
    if not largest(spacing):
        return Perturbation(centre, size)
    # On a log scale the spacing below is the wider, so the two sides may yet round alike.
    is_too_small = experiment.rounded(centre - size) == experiment.rounded(centre + size)
    size = where(is_too_small, each(max, size, spacing), size)
    low, high = experiment.rounded(centre - size), experiment.rounded(centre + size)
    return Perturbation((low + high) / 2, (high - low) / 2)


def _shrunk(size: float, room: float, span: float) -> float:
    return min(max(room, size / 2), size, span / 2)
