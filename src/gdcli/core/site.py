"""The derivatives at a point, and how far they can be believed."""

import math

from gdcli.core.finding import Finding, Kind
from gdcli.core.objective import Objective
from gdcli.core.quadratic import Quadratic
from gdcli.problem.space import EPSILON, Point, dot, each, largest, listed

TOLERANCE = 1e-11  # a point this near a minimum, relative to each coordinate, is at it


class Site:
    def __init__(self, objective: Objective, x: Point) -> None:
        self.objective, self.x = objective, x
        self.here = here = objective.sample(x)
        self.size = objective.size(x)
        self.held = objective.held(here)
        if any(listed(self.held * 1.0)):  # a slope that turns just inside the bound holds nothing
            inward = each(lambda g, held: math.copysign(held, g), here.gradient, self.held * 1.0)
            inside = objective.sample(objective.clip(x + 1e-9 * self.size * inward))
            self.held = self.held & (inside.gradient * inward > 0)
        self.model = objective.quadratic(here, self.held)
        self.downhill = each(lambda g: g if math.isfinite(g) else 0.0, objective.downhill(here))
        self.noise = objective.noise(x)
        self.slack = self.noise + TOLERANCE * float(dot(abs(self.downhill), abs(x)))
        self.misfits: list[float] = []  # how far each mode strays from the model

    def is_trusted(self, model: Quadratic) -> bool:
        witnesses = dict.fromkeys([self.objective.sketch(), self.objective])
        return model.exact or any(self._follows(witness, model) for witness in witnesses)

    def _follows(self, objective: Objective, model: Quadratic) -> bool:
        """Whether the gradient is as the model says, well past its minimum and past rounding."""
        units = model.curvatures**-0.5
        blur = each(abs, dot(abs(self.x) * EPSILON, self._stiffness(model)))
        least = 30 * (math.sqrt(self.noise) + largest(blur))
        reach = each(lambda s: -math.copysign(max(4 * abs(s), least), s), model.slopes * units)
        here = self.here if objective is self.objective else objective.sample(self.x)
        for side in (1, -1) if objective.has_kinks else (1,):
            there = objective.sample(self.x + dot(model.basis, side * reach * units))
            change = each(
                lambda g, held: 0.0 if held else g, there.gradient - here.gradient, self.held
            )
            misfits = abs(dot(change, model.basis) * units / (side * reach) - 1)
            self.misfits = [m if m < math.inf else math.inf for m in listed(misfits)]
            if max(self.misfits, default=0) > 0.25 and largest(model.basis) > 0:
                return False
        return True

    def _stiffness(self, model: Quadratic) -> Point:
        """Roughly, the root of the curvature along each axis."""
        if isinstance(model.basis, float):
            return 1 / model.basis if model.basis else 0.0
        lengths = (model.basis**2).sum(axis=1) ** 0.5
        return each(lambda size: 1 / size if size else 0.0, lengths)

    def is_on_bound(self) -> bool:
        box = self.objective.box
        return bool(box and largest(((self.x <= box.lower) | (self.x >= box.upper)) * 1.0))

    def minimum(self, kind: Kind) -> Finding:
        return Finding(Kind.BOUND if self.is_on_bound() else kind)
