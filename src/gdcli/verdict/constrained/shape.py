"""What a point turned out to be under constraints."""

from typing import NamedTuple

from gdcli.problem.constraints import Duals
from gdcli.steps.constrained.iterate import Iterate
from gdcli.verdict.finding import Shape


class Inspection(NamedTuple):
    shape: Shape
    duals: Duals
    lower: Iterate | None = None  # a lower feasible point, where one was seen

    @property
    def is_minimum(self) -> bool:
        return self.shape in (Shape.STRICT, Shape.FLAT, Shape.VALLEY, Shape.KINK, Shape.LEVEL)
