"""What a method and the verdict may ask of the thing being minimized."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

lazy import numpy as np

from gdcli.core.quadratic import Quadratic, decompose
from gdcli.problem.errors import listing
from gdcli.problem.space import EPSILON, Box, Point, each, is_finite, listed, point

MANY_VARIABLES = 100  # beyond this, a Newton step costs more than it saves


class Sample(NamedTuple):
    x: Point
    value: float
    gradient: Point


# What a method yields: the new point, its value, its gradient, and the rate that led there.
type Step = tuple[Point, float, Point, Point]
type Steps = Iterator[Step]


class Objective:
    """Where it is undefined it returns NaN, and where it overflows inf; it never raises."""

    factor = 1.0  # the value that users see is this times the one minimized
    has_kinks = False
    has_data = False  # it is a sum over rows, which least squares and minibatches need
    cost = 1  # of an evaluation, very roughly in microseconds
    box: Box | None = None
    scale: Point  # each variable's size in the current run, as the loop has seen it

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self.evaluations = 0

    def evaluate(self, x: Point) -> tuple[float, Point]:
        """The value and the gradient."""
        raise NotImplementedError

    def hessian(self, x: Point) -> Any:
        raise NotImplementedError

    def value(self, x: Point) -> float:
        return self.evaluate(x)[0]

    def landscape(self, points: Any) -> Any:
        """Values to draw, at points that are the columns of an array."""
        return [self.value(self.point(column)) for column in points.T.tolist()]

    def rounding(self, x: Point) -> float:
        """A bound on the rounding error of the value."""
        return EPSILON * abs(self.value(x))

    def quadratic(self, here: Sample, held: Point) -> Quadratic | None:
        """The second-order model in the variables not `held`, if it is finite."""
        return decompose(self.hessian(here.x), here.gradient, self.size(here.x), held)

    def curvature_range(self, x: Point) -> tuple[float, float]:
        """The Hessian's least and greatest eigenvalue, in the variables' own units."""
        hessian = self.hessian(x)
        if not is_finite(hessian):
            return math.nan, math.nan
        if isinstance(hessian, float):
            return hessian, hessian
        eigenvalues = np.linalg.eigvalsh(hessian)
        return float(eigenvalues[0]), float(eigenvalues[-1])

    def sketch(self) -> Objective:
        """Much the same function, but cheaper, if there is such a one."""
        return self

    def smoothed(self, x: Point, width: float) -> Objective:
        """The same with its kinks rounded, over a fraction `width` of the variables' sizes."""
        raise NotImplementedError

    def undefined_step(self, x: Point) -> str | None:
        """The step that has no real value at x, such as "log(-3)"; None if it only overflows."""
        return None

    def underflows(self, x: Point) -> bool:
        """Whether some part is too small to be held, and so may hide a slope."""
        return False

    def goal_met(self, x: Point) -> str | None:
        """Why x is a minimum, where that is plain without derivatives."""
        return None

    def row_details(self, before: Point) -> dict[str, Any]:
        """More fields for a trace row, given the point that its step began at."""
        return {}

    def point(self, values: Sequence[float]) -> Point:
        return point(values)

    def named(self, x: Point) -> dict[str, float]:
        return dict(zip(self.names, listed(x), strict=True))

    def place(self, x: Point) -> str:
        return listing((f"{name} = {value:.10g}" for name, value in self.named(x).items()), 4)

    def shown(self, value: float) -> float:
        """A minimized value as users know it."""
        return self.factor * float(value) + 0.0

    def sample(self, x: Point) -> Sample:
        return Sample(x, *self.evaluate(x))

    def clip(self, x: Point) -> Point:
        return x if self.box is None else self.box.clip(x)

    def held(self, here: Sample) -> Point:
        """Which variables a bound keeps from going downhill."""
        if self.box is None:
            return here.x != here.x
        return self.box.blocks(here.x, -here.gradient)

    def downhill(self, here: Sample) -> Point:
        """Minus the gradient, in the variables that are free to follow it."""
        if self.box is None:
            return -here.gradient
        return each(lambda g, held: 0.0 if held else -g, here.gradient, self.held(here))

    def set_scale(self, start: Point) -> None:
        self.scale = each(lambda value: abs(value) or 1.0, start)

    def size(self, x: Point) -> Point:
        return each(max, abs(x), self.scale)

    def noise(self, x: Point) -> float:
        """The least change of value at x that is surely not rounding."""
        rounding = self.rounding(x)
        if not rounding < math.inf:
            rounding = EPSILON * abs(self.value(x))
        return 4 * rounding + 1e-300

    def is_blurred(self, x: Point) -> bool:
        """Whether cancellation has ruined the value at x, as in (1-cos(x))/x^2 near 0."""
        value, noise = self.value(x), self.noise(x)
        around = [self.clip(x + side * self.size(x) / 7) for side in (1, -1)]
        changes = [change for y in around if math.isfinite(change := abs(self.value(y) - value))]
        return noise > 1e-3 * max(changes, default=0) > 0 and noise > 1e6 * max(
            map(self.noise, around)
        )

    def is_valid(self, here: Sample) -> bool:
        return math.isfinite(here.value) and is_finite(self.downhill(here))
