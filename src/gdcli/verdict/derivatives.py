"""The derivatives at a point, and how far they can be believed."""

import math

from gdcli.problem.oracle import Oracle
from gdcli.problem.quadratic import Quadratic
from gdcli.problem.space import (
    EPSILON,
    Point,
    any_true,
    dot,
    each,
    largest,
    listed,
    magnitude,
    times,
    where,
)
from gdcli.steps.curvature import quadratic_model
from gdcli.verdict.terrain import Inspection, Terrain

TOLERANCE = 1e-11  # a point this near a minimum, relative to each coordinate, is at it
_JUST_INSIDE = 1e-9  # of a variable's size
_CLEAR_OF_ROUNDING = 30  # times the way over which the value is lost in it
_WELL_PAST = 4  # times the way to the model's minimum
_MOST_MISFIT = 0.25  # of the change in gradient that the model predicts


class Derivatives:
    def __init__(self, oracle: Oracle, x: Point) -> None:
        self.oracle, self.x = oracle, x
        self.here = here = oracle.sample(x)
        self.size = oracle.size(x)
        self.held = oracle.held(here)
        if any_true(self.held):  # a slope that turns just inside the bound holds nothing
            inward = each(lambda g, held: math.copysign(held, g), here.gradient, self.held)
            inside = oracle.sample(oracle.clip(x + _JUST_INSIDE * self.size * inward))
            self.held = self.held & (inside.gradient * inward > 0)
        self.model = quadratic_model(oracle, here, self.held)
        self.downhill = each(lambda g: g if math.isfinite(g) else 0.0, oracle.downhill(here))
        self.noise = oracle.noise(x)
        self.slack = self.noise + TOLERANCE * dot(magnitude(self.downhill), magnitude(x))
        self.misfits: list[float] = []  # how far each mode strays from the model

    def is_trusted(self, model: Quadratic) -> bool:
        witnesses = dict.fromkeys([self.oracle.thinned(), self.oracle])
        return model.exact or any(self._follows(witness, model) for witness in witnesses)

    def is_on_bound(self) -> bool:
        return bool(self.oracle.box and self.oracle.box.touches(self.x))

    def minimum(self, terrain: Terrain) -> Inspection:
        return Inspection(Terrain.BOUND if self.is_on_bound() else terrain)

    def _follows(self, oracle: Oracle, model: Quadratic) -> bool:
        """Whether the gradient is as the model says, well past its minimum and past rounding."""
        units = model.curvatures**-0.5
        resolution = abs(dot(magnitude(self.x) * EPSILON, _stiffness(model)))
        least = _CLEAR_OF_ROUNDING * (math.sqrt(self.noise) + resolution)
        reach = each(
            lambda slope: -math.copysign(max(_WELL_PAST * abs(slope), least), slope),
            model.slopes * units,
        )
        here = self.here if oracle is self.oracle else oracle.sample(self.x)
        for side in (1, -1) if oracle.problem.has_kinks else (1,):
            there = oracle.sample(self.x + times(model.basis, side * reach * units))
            change = where(self.held, 0.0, there.gradient - here.gradient)
            misfits = abs(times(change, model.basis) * units / (side * reach) - 1)
            self.misfits = [m if m < math.inf else math.inf for m in listed(misfits)]
            if max(self.misfits, default=0) > _MOST_MISFIT and largest(model.basis) > 0:
                return False
        return True


def _stiffness(model: Quadratic) -> Point:
    """Roughly, the root of the curvature along each axis."""
    basis = model.basis
    lengths = basis if isinstance(basis, float) else (basis**2).sum(axis=1) ** 0.5
    return each(lambda size: 1 / size if size else 0.0, lengths)
