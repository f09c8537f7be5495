"""Points on a profile: the best fit while a spring pulls one quantity towards an aim.

Wherever that comes to rest is on the profile, and the spring's pull is the profile's slope there.
So a parameter and a derived value are profiled alike. Many lanes, each a fit with a quantity and
an aim of its own, are solved together as arrays. Heights are in units of the negative
log-likelihood, above the best fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gdcli.objectives.fit import FitObjective
from gdcli.problem.box import Box
from gdcli.problem.constraints import Constraints
from gdcli.problem.space import TINY, Array, Flags, Indexes

# From points, each a row, and the fit that each belongs to: the loss, its gradient and Hessian.
type Surface = Callable[[Array, Indexes], tuple[Array, Array, Array]]
# From points, each a column: a derived value, and then its slope by each parameter.
type Quantity = Callable[[Array], Sequence[Array] | Array]

_STEPS = 24
_PATIENCE = 2  # steps uphill, since a curved valley is left before it is met again
_RIDGE = 1e-13  # just above rounding, so that a flat direction can be solved
_FIRST_DAMPING, _DAMPING_FACTOR = 1e-4, 30
_PASSES = 3  # to find the bounds and constraints that a step meets
_CONSTRAINT_GIVE = 1e-4  # standard errors: a constraint is a very stiff spring


def surface_of(fits: Sequence[FitObjective], points: Array) -> tuple[Array, Array, Array]:
    """What a `Surface` gives, with each point on a fit of its own."""
    parts = ((*fit.evaluate(x), fit.curvature(x)) for fit, x in zip(fits, points, strict=True))
    rows = np.array([len(fit.rows) for fit in fits])
    values, gradients, curvatures = (
        (np.array(each).T * rows).T for each in zip(*parts, strict=True)
    )
    return values, gradients, curvatures


class Limits(NamedTuple):
    box: Box | None = None
    constraints: Constraints | None = None


class ByLane:
    """Arrays whose first axis is the lane."""

    def __getitem__(self, chosen: Indexes | Flags) -> Self:
        places = chosen.nonzero()[0] if chosen.dtype == bool else chosen
        return type(self)(*[values.take(places, axis=0) for values in vars(self).values()])

    def __setitem__(self, chosen: Indexes | Flags, other: Self) -> None:
        for own, new in zip(vars(self).values(), vars(other).values(), strict=True):
            own[chosen] = new


@dataclass(eq=False, repr=False)
class Lanes(ByLane):
    fit: Indexes
    quantity: Indexes  # a parameter, or past those a derived value
    side: Array  # ±1, which multiplies the quantity so that every lane heads up
    floor: Array  # the loss at the best fit
    variance: Array  # a rise of the loss by this much is a height of 1
    errors: Array  # roughly, of each parameter while the others are held


@dataclass(eq=False, repr=False)
class Spring(ByLane):
    aim: Array
    give: Array  # the stretch that costs as much as one standard error


@dataclass(eq=False, repr=False)
class Station(ByLane):
    x: Array
    place: Array  # of the quantity
    height: Array
    pull: Array  # the height's slope by the place
    tangent: Array  # the point's slope by the place
    is_settled: Flags


@dataclass(eq=False, repr=False)
class Local(ByLane):
    """A point, with the derivatives there."""

    x: Array
    height: Array
    gradient: Array
    hessian: Array
    place: Array
    normal: Array  # the place's gradient
    gaps: Array  # of the constraints, in units of their give
    gap_slopes: Array


class Tether(NamedTuple):
    surface: Surface
    limits: Limits
    derived: Sequence[Quantity]

    def settle(self, lanes: Lanes, spring: Spring, start: Local, tolerance: Array) -> Station:
        """Levenberg–Marquardt, until the height that is left to gain is within the tolerance."""
        count = len(start.x)
        active, damping, uphill = np.arange(count), np.zeros(count), np.zeros(count, int)
        best, here, lowest = start[active], start, self._energy(start, spring)
        found = Station(start.x, start.place, start.place, start.place, start.x, uphill > 0)[active]
        own, pulled = lanes, spring  # of the active lanes
        for steps_left in reversed(range(_STEPS)):
            step, tangent = self._step(own, pulled, here, damping[active])
            gain = lowest[active] - self._energy(_moved(here, step), pulled)
            is_settled = (uphill[active] == 0) & (abs(gain) < tolerance[active])
            is_done = is_settled if steps_left else np.full(len(active), True)
            if (done := active[is_done]).size:
                # Without damping, the last step is worth taking on trust.
                is_trusted = is_settled[is_done] & (damping[done] == 0)
                last = _moved(best[done], np.where(is_trusted[:, None], step[is_done], 0))
                pull = (spring.aim[done] - last.place) / spring.give[done] ** 2
                ends = last.place, last.height, pull, tangent[is_done], is_trusted
                found[done] = Station(last.x, *ends)
                own, pulled = own[~is_done], pulled[~is_done]
            active, points = active[~is_done], (here.x + step)[~is_done]
            if not len(active):
                break
            here = self.local(own, points)
            energy = self._energy(here, pulled)
            gains = energy < lowest[active]
            best[active[gains]], lowest[active[gains]] = here[gains], energy[gains]
            uphill[active] = np.where(gains, 0, uphill[active] + 1)
            is_lost = (uphill[active] > _PATIENCE) | ~np.isfinite(energy)
            if is_lost.any():
                here[is_lost], uphill[active[is_lost]] = best[active[is_lost]], 0
            damping[active] = _adapted(damping[active], gains, is_lost)
        return found

    def local(self, lanes: Lanes, points: Array) -> Local:
        """Its height is infinite where anything is undefined."""
        if box := self.limits.box:
            points = points.clip(box.lower, box.upper)
        loss, gradient, hessian = self.surface(points, lanes.fit)
        place, normal = self.quantities(points, lanes.quantity)
        gaps, gap_slopes = self._gaps(points, lanes.errors)
        height = (loss - lanes.floor) / lanes.variance
        everything = height + place + normal.sum(1) + hessian.sum((1, 2)) + gap_slopes.sum((1, 2))
        return Local(
            points,
            np.where(np.isfinite(everything + gaps.sum(1)), height, np.inf),
            gradient / lanes.variance[:, None],
            hessian / lanes.variance[:, None, None],
            lanes.side * place,
            lanes.side[:, None] * normal,
            gaps,
            gap_slopes,
        )

    def quantities(self, points: Array, chosen: Indexes) -> tuple[Array, Array]:
        """Each point's own quantity, with its gradient."""
        size = points.shape[1]
        slopes = (chosen[:, None] == np.arange(size)).astype(float)
        values = np.vecdot(points, slopes)
        for index, quantity in enumerate(self.derived, size):
            if (lanes := chosen == index).any():
                table = np.array(np.broadcast_arrays(*quantity(points[lanes].T), values[lanes]))
                values[lanes], slopes[lanes] = table[0], table[1:-1].T
        return values, slopes

    def tangent(self, lanes: Lanes, at: Local) -> Array:
        """The covariance times the quantity's gradient, as if there were no bounds."""
        hessian = at.hessian + _products(at.gap_slopes, self._binding(at.gaps) & self._equalities)
        ridge = _RIDGE * _stiffness(lanes, at)
        return _solved(hessian, ridge, at.normal[:, :, None], np.isnan(at.x))[:, :, 0]

    def _step(self, lanes: Lanes, spring: Spring, at: Local, damping: Array) -> tuple[Array, Array]:
        """The step to the quadratic model's minimum within the limits, and the tangent there."""
        normal, stretch = at.normal / spring.give[:, None], (at.place - spring.aim) / spring.give
        own_hessian = at.hessian + normal[:, :, None] * normal[:, None, :]
        own_gradient = at.gradient + normal * stretch[:, None]
        ridge = (damping[:, None] + _RIDGE) * _stiffness(lanes, at)
        box, binding = self.limits.box, self._binding(at.gaps)
        is_pinned = np.asarray(box.blocks(at.x, -own_gradient)) if box else np.isnan(at.x)
        pinned = np.zeros_like(at.x)
        for _ in range(_PASSES):
            hessian = own_hessian + _products(at.gap_slopes, binding)
            gradient = own_gradient + np.vecmat(at.gaps * binding, at.gap_slopes)
            sides = np.stack([-gradient - np.matvec(hessian, pinned), at.normal], axis=2)
            step, tangent = np.moveaxis(_solved(hessian, ridge, sides, is_pinned), 2, 0)
            wanted = step + pinned
            step = wanted.clip(box.lower - at.x, box.upper - at.x) if box else wanted
            met = self._binding(at.gaps + np.matvec(at.gap_slopes, step))
            if (step == wanted).all() and (met == binding).all():
                break
            is_pinned, binding = is_pinned | (step != wanted), met
            pinned = np.where(is_pinned, step, 0)
        return step, _finite(tangent / np.vecdot(tangent, at.normal)[:, None])

    def _energy(self, at: Local, spring: Spring) -> Array:
        stretch, gaps = (at.place - spring.aim) / spring.give, at.gaps * self._binding(at.gaps)
        energy: Array = at.height + (stretch**2 + np.vecdot(gaps, gaps)) / 2
        return np.where(np.isnan(energy), np.inf, energy)

    @property
    def _equalities(self) -> Flags:
        constraints = self.limits.constraints
        return constraints.is_equality if constraints else np.empty(0, bool)

    def _binding(self, gaps: Array) -> Flags:
        return self._equalities | (gaps > 0)

    def _gaps(self, points: Array, errors: Array) -> tuple[Array, Array]:
        constraints = self.limits.constraints
        if not constraints:
            return points[:, :0], np.empty((len(points), 0, points.shape[1]))
        values = np.array([constraints.values(x) for x in points])
        slopes = np.array([constraints.jacobian(x).dense() for x in points])
        give = _CONSTRAINT_GIVE * np.linalg.norm(slopes * errors[:, None], axis=2) + TINY
        return values / give, slopes / give[:, :, None]


def _moved(at: Local, step: Array) -> Local:
    """As the derivatives predict."""
    rise = np.vecdot(step, at.gradient + np.matvec(at.hessian, step) / 2)
    place, gaps = at.place + np.vecdot(at.normal, step), at.gaps + np.matvec(at.gap_slopes, step)
    return Local(
        at.x, at.height + rise, at.gradient, at.hessian, place, at.normal, gaps, at.gap_slopes
    )


def _adapted(damping: Array, has_gained: Flags, is_lost: Flags) -> Array:
    eased = np.where(damping > _FIRST_DAMPING, damping / _DAMPING_FACTOR**0.5, 0)
    raised = np.maximum(damping * _DAMPING_FACTOR, _FIRST_DAMPING)
    return np.where(has_gained, eased, np.where(is_lost, raised, damping))


def _stiffness(lanes: Lanes, at: Local) -> Array:
    """Marquardt's scaling, with a floor for a parameter that has lost its effect."""
    return np.maximum(at.hessian.diagonal(0, 1, 2), 1 / (at.x**2 + lanes.errors**2))


def _products(slopes: Array, chosen: Flags) -> Array | float:
    return (slopes * chosen[:, :, None]).mT @ slopes if chosen.any() else 0.0


def _finite(values: Array) -> Array:
    """With 0 for any that is not, in place."""
    values[~np.isfinite(values)] = 0
    return values


def _solved(hessians: Array, ridge: Array, sides: Array, is_pinned: Flags) -> Array:
    """With 0 for the pinned parameters."""
    diagonal = hessians.diagonal(0, 1, 2) * (1 + _RIDGE) + ridge
    units = _finite(np.where(is_pinned, 0, 1 / np.sqrt(diagonal)))[:, :, None]
    scaled = _finite(hessians * units * units.mT)
    np.einsum("lii->li", scaled)[:] = 1
    return units * np.linalg.solve(scaled, units * sides)
